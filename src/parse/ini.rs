//! INI as Python's configparser reads it, which also covers `.editorconfig` and `.properties`.
//!
//! The INI crates give no line numbers, which every piece of evidence needs.

use super::text::{indentation, numbered};
use super::{Node, Value};

/// Sections are maps under their name. Keys before the first section stand at the top.
pub(super) fn parse(text: &str) -> Node {
    let mut top = Vec::new();
    let mut sections: Vec<(String, usize, Vec<_>)> = Vec::new();
    let mut key_indentation = usize::MAX;
    for (number, line) in numbered(text) {
        let content = line.trim();
        let entries = sections.last_mut().map_or(&mut top, |(_, _, entries)| entries);
        let is_comment = content.is_empty() || content.starts_with(['#', ';']);
        if is_comment || indentation(line) > key_indentation {
            // Comments leave an empty line, so that each line of a value keeps its number.
            if let Some((_, Node { value: Value::Text(value), .. })) = entries.last_mut() {
                value.extend(["\n", if is_comment { "" } else { content }]);
            }
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            sections.push((name.to_owned(), number, Vec::new()));
            key_indentation = usize::MAX;
        } else if let Some((key, value)) = content.split_once(['=', ':']) {
            entries.push((key.trim().to_owned(), Node::new(number, Value::Text(value.trim().to_owned()))));
            key_indentation = indentation(line);
        }
    }
    let trimmed = |mut entries: Vec<(String, Node)>| {
        for (_, node) in &mut entries {
            if let Value::Text(value) = &mut node.value {
                value.truncate(value.trim_end().len());
            }
        }
        entries
    };
    let mut top = trimmed(top);
    top.extend(sections.into_iter().map(|(name, line, entries)| (name, Node::new(line, Value::Map(trimmed(entries))))));
    Node::new(1, Value::Map(top))
}
