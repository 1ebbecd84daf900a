//! The words of a command, lowered from the syntax tree.

use tree_sitter::Node as Syntax;

use super::lowering::{Lowering, children};
use super::{Part, Word};

impl Lowering<'_> {
    /// Nodes with no space between them are one word, which the grammar does not always see.
    pub(super) fn words(&self, nodes: Vec<Syntax<'_>>, depth: usize) -> Vec<Word> {
        let (mut words, mut end) = (Vec::<Word>::new(), None);
        for node in nodes.into_iter().filter(|node| node.kind() != "comment") {
            let word = self.word(node, false, depth + 1);
            match words.last_mut().filter(|_| end == Some(node.start_byte())) {
                Some(open) => continue_word(open, word),
                None => words.push(word),
            }
            end = Some(node.end_byte());
        }
        // Most have one part and room for four, and every script is kept to the end.
        words.iter_mut().for_each(Vec::shrink_to_fit);
        words
    }

    pub(super) fn word(&self, syntax: Syntax<'_>, quoted: bool, depth: usize) -> Word {
        if self.is_too_deep(syntax, depth) {
            return Vec::new();
        }
        let source = self.source(syntax);
        let part = match syntax.kind() {
            "raw_string" | "ansi_c_string" => {
                Part::Literal(source.trim_start_matches('$').trim_matches('\'').to_owned())
            }
            "simple_expansion" | "expansion" => {
                let inner = source.trim_start().trim_start_matches(['$', '{']);
                let length = inner.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(inner.len());
                let name = if length == 0 { inner.chars().take(1).collect() } else { inner[..length].to_owned() };
                let operator = syntax.child_by_field_name("operator");
                let after = children(syntax)
                    .into_iter()
                    .filter(|it| operator.is_some_and(|op| it.start_byte() > op.start_byte()));
                let operand = after.flat_map(|node| self.word(node, quoted, depth + 1)).collect();
                let operator = operator.map_or("", |it| self.source(it)).to_owned();
                // An array gives its items as separate words even in quotes.
                let quoted = quoted && name != "@" && !source.contains("[@]");
                Part::Variable { name, operator, operand, quoted }
            }
            "command_substitution" | "process_substitution" => Part::Output(self.inside(syntax, depth)),
            _ if syntax.named_child_count() == 0 && syntax.kind() != "string" => {
                Part::Literal(unescape(source, quoted))
            }
            kind => return self.parts_with_gaps(syntax, quoted || kind == "string", depth),
        };
        vec![part]
    }

    /// The parts of a string or concatenation, with the text between its named children.
    fn parts_with_gaps(&self, syntax: Syntax<'_>, quoted: bool, depth: usize) -> Word {
        let gap = |from: usize, to: usize| Part::Literal(self.text.get(from..to).unwrap_or_default().replace('"', ""));
        let (mut word, mut at) = (Vec::new(), syntax.start_byte());
        for child in children(syntax) {
            // In a string, the grammar counts the space before an expansion as part of it.
            let leading = self.source(child).len() - self.source(child).trim_start().len();
            word.push(gap(at, child.start_byte() + if child.kind() == "string_content" { 0 } else { leading }));
            word.extend(self.word(child, quoted, depth + 1));
            at = child.end_byte();
        }
        word.push(gap(at, syntax.end_byte()));
        word.retain(|part| !matches!(part, Part::Literal(text) if text.is_empty()));
        word
    }
}

/// Where the grammar cut a word between a `$` and its name, the two are a variable again.
fn continue_word(word: &mut Word, mut rest: Word) {
    if let (Some(Part::Literal(before)), Some(Part::Literal(after))) = (word.last_mut(), rest.first_mut())
        && before.ends_with('$')
        && after.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
    {
        before.pop();
        let length = after.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(after.len());
        let name = after.drain(..length).collect();
        word.push(Part::Variable { name, operator: String::new(), operand: Vec::new(), quoted: true });
    }
    word.extend(rest);
}

fn unescape(source: &str, quoted: bool) -> String {
    let mut text = String::with_capacity(source.len());
    let mut characters = source.chars().peekable();
    while let Some(character) = characters.next() {
        // A backslash before a letter is kept: it is a Windows path or a pattern far more often than an escape.
        let escapes = |next: &char| if quoted { "\"$`\\\n".contains(*next) } else { !next.is_alphanumeric() };
        match if character == '\\' { characters.next_if(escapes) } else { None } {
            Some('\n') => {}
            escaped => text.push(escaped.unwrap_or(character)),
        }
    }
    text
}
