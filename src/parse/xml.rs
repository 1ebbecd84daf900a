//! XML. An element is a map of its `@attributes`, its children and its `#text`; the root element is the document.

use roxmltree::{Document, ParsingOptions};

use super::text::{LineIndex, line_at};
use super::{MAX_DEPTH, Node, ParseError, Value};
use crate::pattern::regex;

pub(super) fn parse(text: &str) -> Result<Node, ParseError> {
    if text.trim().is_empty() {
        return Ok(Node::new(1, Value::Null));
    }
    refuse_deep_nesting(text)?;
    refuse_large_entities(text)?;
    // Checkstyle files have a DOCTYPE. No external entity is ever loaded.
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options)
        .map_err(|error| ParseError { line: error.pos().row as usize, message: error.to_string() })?;
    Ok(convert(document.root_element(), &LineIndex::new(text)))
}

/// The parser bounds how deep entities nest, but not how much text they bring in.
fn refuse_large_entities(text: &str) -> Result<(), ParseError> {
    const MAX_BYTES: usize = 1 << 20;
    let declared: usize =
        regex!(r#"<!ENTITY(?:"[^"]*"|'[^']*'|[^>"'])*>"#).find_iter(text).map(|it| it.range().len()).sum();
    if declared.saturating_mul(text.matches('&').count()) > MAX_BYTES {
        return Err(ParseError { line: 1, message: "its entities may expand to more than 1 MiB".to_owned() });
    }
    Ok(())
}

/// The parser recurses once per level, so the depth is measured before it runs.
fn refuse_deep_nesting(text: &str) -> Result<(), ParseError> {
    let mut depth = 0_usize;
    let tags = regex!(r#"(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|<[^!?<>](?:"[^"<]*"|'[^'<]*'|[^<>"'])*>"#);
    for tag in tags.find_iter(text) {
        if tag.as_str().starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !tag.as_str().starts_with("<!") && !tag.as_str().ends_with("/>") {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return Err(ParseError::too_deep(line_at(text, tag.start())));
        }
    }
    Ok(())
}

fn convert(element: roxmltree::Node<'_, '_>, lines: &LineIndex) -> Node {
    let line = lines.line(element.range().start);
    let scalar = |text: &str| Node::new(line, Value::Text(text.trim().to_owned()));
    let children = element.children().filter(roxmltree::Node::is_element);
    let mut entries = Vec::with_capacity(element.attributes().len() + children.clone().count());
    entries.extend(element.attributes().map(|it| (format!("@{}", it.name()), scalar(it.value()))));
    entries.extend(children.map(|child| (child.tag_name().name().to_owned(), convert(child, lines))));
    let text: String = element.children().filter(roxmltree::Node::is_text).filter_map(|it| it.text()).collect();
    if entries.is_empty() {
        return scalar(&text);
    }
    if !text.trim().is_empty() {
        entries.push(("#text".to_owned(), scalar(&text)));
    }
    Node::new(line, Value::Map(entries))
}
