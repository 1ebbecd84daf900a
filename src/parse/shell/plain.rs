//! Commands of plain words, as most are. They need no parser, which costs more than all else that is done with them.

use super::{Block, Command, Connector, Part, Statement};

/// As a first word, each starts more than a command.
const RESERVED: [&str; 24] = [
    "if", "then", "elif", "else", "fi", "for", "select", "in", "do", "done", "while", "until", "case", "esac",
    "function", "time", "coproc", "export", "local", "declare", "typeset", "readonly", "unset", "unsetenv",
];

pub(super) fn statements(text: &str) -> Option<Block> {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:=,@&\n".contains(&byte)).then_some(())?;
    let (mut block, mut start) = (Vec::new(), 0);
    for (row, line) in text.split('\n').enumerate() {
        if !line.trim_start().is_empty() {
            block.push(list(line, row, start)?);
        }
        start += line.len() + 1;
    }
    Some(block)
}

fn list(line: &str, row: usize, mut start: usize) -> Option<Statement> {
    let mut items = Vec::new();
    for piece in line.split(" && ") {
        items.push((Connector::And, command(piece.trim_end(), row, start)?));
        start += piece.len() + " && ".len();
    }
    Some(if items.len() == 1 { items.remove(0).1 } else { Statement::List(items) })
}

fn command(text: &str, row: usize, start: usize) -> Option<Statement> {
    let program = text.split(' ').next().filter(|it| it.starts_with(|first: char| first.is_ascii_alphabetic()))?;
    if program.contains(['=', '@']) || RESERVED.contains(&program) || text.contains(" =") || text.contains('&') {
        return None;
    }
    let words = text.split_ascii_whitespace().map(|word| vec![Part::Literal(word.to_owned())]).collect();
    Some(Statement::Command(Command { row, span: start..start + text.len(), words, ..Command::default() }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::lowering::with_parser;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn it_gives_what_the_parser_gives(text in "((npm|test|a[a1_./:,-]{0,3})( {1,2}[a1_./:=,@-]{1,5}){0,4} ?( && |\n|\n\n|)){1,3}") {
            if let Some(plain) = super::statements(&text) {
                prop_assert_eq!(format!("{:?}", plain), format!("{:?}", with_parser(&text).statements));
            }
        }
    }
}
