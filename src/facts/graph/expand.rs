//! Word expansion. What is not known stays in the word as `$NAME`.

use std::borrow::Cow;

use super::walker::{Shell, Walker};
use super::{ROOT, is_unknown, locate};
use crate::parse::shell::{Part, Statement, Word};
use crate::pattern::is_glob;
use crate::support::paths;

impl<'a> Walker<'_, 'a> {
    /// The words that one written word becomes.
    pub(super) fn expand(&mut self, word: &Word, shell: &Shell<'a>) -> Vec<String> {
        self.expand_all(std::slice::from_ref(word), shell)
    }

    pub(super) fn expand_all(&mut self, written: &[Word], shell: &Shell<'a>) -> Vec<String> {
        let mut words = Vec::with_capacity(written.len());
        for word in written {
            words.push(String::new());
            for part in word {
                let bytes = match part {
                    Part::Literal(text) => append(&mut words, [text]),
                    Part::Output(block) => append(&mut words, [self.output(block, shell)]),
                    Part::Variable { name, operator, operand, quoted } => {
                        let pieces = self.variable(name, operator, operand, shell);
                        if *quoted || name == "@" {
                            append(&mut words, pieces)
                        } else {
                            append(&mut words, pieces.iter().flat_map(|it| it.split_whitespace()))
                        }
                    }
                };
                // A variable that doubles itself makes a short command long.
                self.spend(bytes / 400, shell);
                if self.is_exhausted() {
                    return Vec::new();
                }
            }
        }
        words.retain(|word| !word.is_empty());
        words
    }

    fn variable<'s>(&mut self, name: &str, operator: &str, operand: &Word, shell: &'s Shell<'a>) -> Vec<Cow<'s, str>> {
        let arguments = shell.arguments.as_deref().map(|words| words.iter().map(Cow::from));
        let in_checkout = |path| Some(vec![paths::child(ROOT, path).into()]);
        let known: Option<Vec<Cow<'s, str>>> = match (name, name.parse::<usize>()) {
            ("@" | "*", _) => arguments.map(Iterator::collect),
            ("0" | "BASH_SOURCE", _) => in_checkout(shell.script),
            ("PSScriptRoot", _) => in_checkout(paths::parent(shell.script)),
            ("PWD", _) => in_checkout(&shell.directory),
            ("GITHUB_WORKSPACE", _) => Some(vec![ROOT.into()]),
            (_, Ok(position)) if position > 0 => arguments.map(|words| words.skip(position - 1).take(1).collect()),
            _ => shell.variables.for_command(name).map(|value| vec![value.into()]),
        };
        let is_set =
            known.as_ref().is_some_and(|words| words.iter().any(|word| !word.is_empty() && !word.starts_with('$')));
        match (operator, known) {
            (":-" | "-" | ":=" | "=", _) if !is_set => {
                let default = self.expand(operand, shell).join(" ");
                crate::secrets::substitute(name, &default).split_whitespace().map(|it| it.to_owned().into()).collect()
            }
            (":+" | "+", _) if is_set => self.expand(operand, shell).into_iter().map(Cow::from).collect(),
            (":+" | "+", _) => Vec::new(),
            ("%", Some(words)) if matches!(&self.expand(operand, shell)[..], [it] if it == "/*") => {
                words.iter().map(|it| paths::parent(it).to_owned().into()).collect()
            }
            (_, Some(words)) => words,
            (_, None) => vec![["$", name].concat().into()],
        }
    }

    /// Runs a command substitution. Its output is known for the usual ways of finding a directory or a program.
    fn output(&mut self, block: &[Statement], shell: &Shell<'a>) -> String {
        let mut inner = Shell { nesting: shell.nesting + 1, is_in_script_file: false, ..shell.clone() };
        let start = self.graph.invocations.len();
        self.block(block, &mut inner);
        let last =
            self.graph.invocations[start..].last().map(|it| it.words.iter().map(String::as_str).collect::<Vec<_>>());
        let operand = |words: &[&str]| words.iter().find(|word| !word.starts_with('-')).map(|it| (*it).to_owned());
        let known = match last.as_deref() {
            Some(["pwd", ..]) => Some(paths::child(ROOT, &inner.directory)),
            Some(["git", "rev-parse", "--show-toplevel", ..]) => Some(ROOT.to_owned()),
            Some(["dirname", rest @ ..]) => operand(rest)
                .map(|path| if path.contains('/') { paths::parent(&path).to_owned() } else { ".".to_owned() }),
            Some(["realpath" | "readlink", rest @ ..]) => {
                operand(rest).and_then(|it| locate(&inner.directory, &it)).map(|it| paths::child(ROOT, &it))
            }
            Some(["which" | "command", rest @ ..]) => operand(rest),
            _ => None,
        };
        known.unwrap_or_else(|| "$(…)".to_owned())
    }

    /// The paths that a glob in a `for` list matches.
    pub(super) fn expand_glob(&self, word: String, shell: &Shell<'a>) -> Vec<String> {
        let Some(pattern) = locate(&shell.directory, &word).filter(|_| is_glob(&word) && !is_unknown(&word)) else {
            return vec![word];
        };
        let found = self.facts.directories_matching("", &pattern).into_iter().chain(self.facts.tree.find("", &pattern));
        found
            .map(|path| paths::strip(path, &shell.directory).map_or_else(|| paths::child(ROOT, path), str::to_owned))
            .collect()
    }
}

/// The first piece goes on with the last word, and each other starts one. Gives the memory that they take.
fn append(words: &mut Vec<String>, pieces: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    let mut bytes = 0;
    for (index, piece) in pieces.into_iter().enumerate() {
        let piece = piece.as_ref();
        match words.last_mut().filter(|_| index == 0) {
            Some(open) => open.push_str(piece),
            None => words.push(piece.to_owned()),
        }
        bytes += piece.len() + size_of::<String>();
    }
    bytes
}
