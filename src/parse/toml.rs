//! TOML 1.1.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::text::LineIndex;
use super::{Node, ParseError, Value};

pub(super) fn parse(text: &str) -> Result<Node, ParseError> {
    let source = Source { text, lines: LineIndex::new(text) };
    let table = DeTable::parse(text).map_err(|error| ParseError {
        line: error.span().map_or(1, |span| source.lines.line(span.start)),
        message: error.message().to_owned(),
    })?;
    Ok(Node::new(1, source.table(table.get_ref())))
}

struct Source<'a> {
    text: &'a str,
    lines: LineIndex,
}

impl Source<'_> {
    fn table(&self, table: &DeTable<'_>) -> Value {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entries = entries.into_iter().map(|(key, value)| {
            (key.get_ref().to_string(), self.node(value).keyed_at(self.lines.line(key.span().start)))
        });
        Value::Map(entries.collect())
    }

    fn node(&self, spanned: &Spanned<DeValue<'_>>) -> Node {
        let raw = self.text.get(spanned.span()).unwrap_or_default();
        let value = match spanned.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Array(items) => Value::List(items.iter().map(|item| self.node(item)).collect()),
            DeValue::Table(table) => self.table(table),
            _ => Value::Text(raw.to_owned()),
        };
        let line = self.lines.line(spanned.span().start);
        let starts_below = raw.starts_with("\"\"\"\n") || raw.starts_with("'''\n");
        Node { line, text_line: line + usize::from(starts_below), value }
    }
}
