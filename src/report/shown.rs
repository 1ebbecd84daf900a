//! The way out for text from a repository or a site. Every format, every message and MCP pass through here.

use std::borrow::Cow;

use serde::Serialize;

use crate::secrets::redact;

/// Characters that move a cursor, reorder a line, or carry text that a person cannot see.
fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(character, '\u{e0000}'..='\u{e01ef}')
}

/// One line for people: credentials are masked, and hidden characters are written out.
pub(crate) fn printable(text: &str) -> String {
    let mut visible = String::with_capacity(text.len());
    for character in redact(text).chars() {
        if is_hidden(character) {
            visible.extend(character.escape_default());
        } else {
            visible.push(character);
        }
    }
    // GitHub's runner acts on `##[` anywhere in a line of a log, and on `::` at the start of one.
    let visible = visible.replace("##[", "##\\[");
    if visible.trim_start().starts_with("::") { visible.replacen("::", "\\::", 1) } else { visible }
}

/// A document for programs, with the credentials in its strings masked.
pub(crate) fn json(document: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(document).expect("every document has only string keys");
    masked_json(&text) + "\n"
}

/// JSON text with the credentials in its strings masked. Working on the text keeps the order of the fields.
pub(crate) fn masked_json(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<String>();
        let Some(Ok(string)) = strings.next() else { break };
        let end = start + strings.byte_offset();
        match redact(&string) {
            Cow::Borrowed(_) => masked.push_str(&rest[..end]),
            Cow::Owned(redacted) => masked.extend([&rest[..start], &serde_json::Value::String(redacted).to_string()]),
        }
        rest = &rest[end..];
    }
    masked + rest
}
