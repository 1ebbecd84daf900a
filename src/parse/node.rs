//! One tree for JSON, YAML, TOML, XML, INI and JavaScript configuration.

use std::ops::Index;

use crate::pattern::wildcard;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// The line of the node's key, or of the node where it has none.
    pub(crate) line: usize,
    /// The line on which a scalar's text starts.
    pub(crate) text_line: usize,
    pub(crate) value: Value,
}

/// Scalars stay text, so that `3.10` is not 3.1 and `on` is not true.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Absent,
    Null,
    Text(String),
    List(Vec<Node>),
    /// In file order. XML repeats keys.
    Map(Vec<(String, Node)>),
}

static ABSENT: Node = Node { line: 0, text_line: 0, value: Value::Absent };

/// Looking up a key that is not there gives an absent node, so that lookups chain.
impl Index<&str> for Node {
    type Output = Node;

    fn index(&self, key: &str) -> &Node {
        self.entries().iter().rev().find(|(name, _)| name == key).map_or(&ABSENT, |(_, node)| node)
    }
}

impl Node {
    pub(crate) fn new(line: usize, value: Value) -> Self {
        Self { line, text_line: line, value }
    }

    pub(crate) fn absent() -> &'static Self {
        &ABSENT
    }

    pub(super) fn keyed_at(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub(crate) fn exists(&self) -> bool {
        !matches!(self.value, Value::Absent)
    }

    /// This node, or `other` where it is absent.
    pub(crate) fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.exists() { self } else { other }
    }

    /// Whether any scalar stands in or below this node, a `$schema` aside.
    pub(crate) fn has_content(&self) -> bool {
        match &self.value {
            Value::Absent | Value::Null => false,
            Value::Text(text) => !text.trim().is_empty(),
            Value::List(items) => items.iter().any(Self::has_content),
            Value::Map(entries) => entries.iter().any(|(key, node)| key != "$schema" && node.has_content()),
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            Value::Map(_) => self["#text"].text(),
            _ => None,
        }
    }

    /// The scalar's text, or the empty string.
    pub(crate) fn str(&self) -> &str {
        self.text().unwrap_or_default()
    }

    pub(crate) fn is_true(&self) -> bool {
        ["true", "yes", "on"].iter().any(|word| self.str().trim().eq_ignore_ascii_case(word))
    }

    pub(crate) fn is_false(&self) -> bool {
        ["false", "no", "off"].iter().any(|word| self.str().trim().eq_ignore_ascii_case(word))
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.str().trim().trim_end_matches('%').parse().ok()
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub(crate) fn entries(&self) -> &[(String, Node)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// A list's items. A lone value is a list of one, as most configuration formats allow.
    pub(crate) fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Absent | Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The scalars of a list, nested lists included.
    pub(crate) fn scalars(&self) -> Vec<&Node> {
        match &self.value {
            Value::List(items) => items.iter().flat_map(Self::scalars).collect(),
            _ => self.text().map(|_| self).into_iter().collect(),
        }
    }

    pub(crate) fn texts(&self) -> Vec<&str> {
        self.scalars().into_iter().map(Self::str).collect()
    }

    /// The words of a list, or of a scalar that is separated by commas or white space.
    pub(crate) fn words(&self) -> Vec<&str> {
        let texts = self.texts().into_iter();
        texts.flat_map(|text| text.split([',', ' ', '\n', '\t'])).filter(|word| !word.is_empty()).collect()
    }

    /// The nodes at a dotted path. A segment may hold `*`, `**` is any depth, and lists are looked through.
    pub(crate) fn select(&self, path: &str) -> Vec<&Node> {
        let mut found = Vec::new();
        self.collect(first_segment(path), &mut found);
        found
    }

    fn collect<'a>(&'a self, (segment, rest): (&str, &str), found: &mut Vec<&'a Node>) {
        match &self.value {
            _ if segment.is_empty() => found.push(self),
            Value::List(items) => items.iter().for_each(|item| item.collect((segment, rest), found)),
            _ if segment == "**" => self.collect_at_any_depth(first_segment(rest), found),
            _ => {
                let named = self.entries().iter().filter(|(key, _)| wildcard(segment, key));
                named.for_each(|(_, node)| node.collect(first_segment(rest), found));
            }
        }
    }

    fn collect_at_any_depth<'a>(&'a self, path: (&str, &str), found: &mut Vec<&'a Node>) {
        if let Value::List(items) = &self.value {
            return items.iter().for_each(|item| item.collect_at_any_depth(path, found));
        }
        self.collect(path, found);
        self.entries().iter().for_each(|(_, node)| node.collect_at_any_depth(path, found));
    }
}

/// The first segment of a dotted path, and the rest.
fn first_segment(path: &str) -> (&str, &str) {
    let path = &path[path.bytes().take_while(|it| *it == b'.').count()..];
    path.split_at(path.bytes().position(|it| it == b'.').unwrap_or(path.len()))
}
