//! YAML with anchors, merge keys and tags, built from parser events so that scalars keep their spelling.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle};

use super::{MAX_DEPTH, Node, ParseError, Value};

/// The most bytes that anchors and aliases may copy in one file.
const MAX_ALIASED_BYTES: usize = 32 << 20;

/// A list or map whose end has not come yet.
struct Open {
    line: usize,
    is_map: bool,
    anchor: usize,
    tag: Option<String>,
    children: Vec<Node>,
}

/// Several documents give a list of them. A tagged list is a map from `!tag` to that list.
pub(super) fn parse(text: &str) -> Result<Node, ParseError> {
    let (mut documents, mut open) = (Vec::new(), Vec::<Open>::new());
    let mut anchors: HashMap<usize, Node> = HashMap::new();
    let mut aliased_bytes = 0;
    let mut copy = |bytes: usize, line: usize| {
        aliased_bytes += bytes;
        let message = || format!("its aliases expand to more than {} MiB", MAX_ALIASED_BYTES >> 20);
        if aliased_bytes > MAX_ALIASED_BYTES { Err(ParseError { line, message: message() }) } else { Ok(()) }
    };
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| ParseError { line: error.marker().line(), message: error.info() })?;
        let line = span.start.line();
        let start = |is_map, anchor, tag| Open { line, is_map, anchor, tag, children: Vec::new() };
        let (node, anchor) = match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } if open.len() >= MAX_DEPTH => {
                return Err(ParseError::too_deep(line));
            }
            Event::MappingStart { anchor_id, .. } => {
                open.push(start(true, anchor_id, None));
                continue;
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                open.push(start(
                    false,
                    anchor_id,
                    tag.filter(|tag| tag.suffix() == "reference").map(|it| it.original()),
                ));
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let Some(closed) = open.pop() else { continue };
                let anchor = closed.anchor;
                (close(closed), anchor)
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. }) && matches!(&*value, "" | "~" | "null");
                (Node::new(line, if is_null { Value::Null } else { Value::Text(value.into_owned()) }), anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let node = anchors.get(&anchor_id).cloned().unwrap_or(Node::new(line, Value::Null));
                let (bytes, depth) = measure(&node);
                copy(bytes, line)?;
                if depth + open.len() > MAX_DEPTH {
                    return Err(ParseError::too_deep(line));
                }
                (node, 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            copy(measure(&node).0, line)?;
            anchors.insert(anchor, node.clone());
        }
        open.last_mut().map_or(&mut documents, |parent| &mut parent.children).push(node);
    }
    documents.retain(|document| !matches!(document.value, Value::Null));
    Ok(match documents.len() {
        0 => Node::new(1, Value::Null),
        1 => documents.swap_remove(0),
        _ => Node::new(1, Value::List(documents)),
    })
}

/// Ruby's tools run their YAML through ERB first. This reads what stands around the tags.
pub(super) fn parse_template(text: &str) -> Option<Node> {
    let tags: Vec<_> = crate::pattern::regex!(r"(?s)<%.*?%>").find_iter(text).map(|tag| tag.range()).collect();
    (!tags.is_empty()).then(|| parse(&super::code::blank(text, tags)).ok())?
}

fn close(open: Open) -> Node {
    if !open.is_map {
        let list = Node::new(open.line, Value::List(open.children));
        return match open.tag {
            Some(tag) => Node::new(open.line, Value::Map(vec![(tag, list)])),
            None => list,
        };
    }
    let (mut entries, mut merged) = (Vec::with_capacity(open.children.len() / 2), Vec::new());
    let mut children = open.children.into_iter();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        match key.value {
            Value::Text(name) if name == "<<" => merged.extend(value.items().iter().flat_map(Node::entries).cloned()),
            Value::Text(name) => entries.push((name, value.keyed_at(key.line))),
            _ => entries.push((key.str().to_owned(), value.keyed_at(key.line))),
        }
    }
    if !merged.is_empty() {
        let mut taken: HashSet<String> = entries.iter().map(|(key, _)| key.clone()).collect();
        entries.extend(merged.into_iter().filter(|(key, _)| taken.insert(key.clone())));
    }
    Node::new(open.line, Value::Map(entries))
}

/// Roughly the bytes that a copy takes, and its depth.
fn measure(node: &Node) -> (usize, usize) {
    let children: Vec<(usize, &Node)> = match &node.value {
        Value::List(items) => items.iter().map(|item| (0, item)).collect(),
        _ => node.entries().iter().map(|(key, child)| (key.len(), child)).collect(),
    };
    children.into_iter().fold((size_of::<Node>() + node.str().len(), 1), |(bytes, depth), (key, child)| {
        let (child_bytes, child_depth) = measure(child);
        (bytes + key + child_bytes, depth.max(child_depth + 1))
    })
}
