//! Word expansion. What is not known stays in the word as `$NAME`.

use super::walker::{Shell, Walker};
use super::{ROOT, is_unknown, locate};
use crate::parse::shell::{Part, Statement, Word};
use crate::pattern::is_glob;
use crate::secrets::is_held_by;
use crate::support::paths;

impl<'a> Walker<'_, 'a> {
    /// The words that one written word becomes.
    pub(super) fn expand(&mut self, word: &Word, shell: &Shell<'a>) -> Vec<String> {
        let mut words = vec![String::new()];
        for part in word {
            let pieces = match part {
                Part::Literal(text) => vec![text.clone()],
                Part::Output(block) => vec![self.output(block, shell)],
                Part::Variable { name, operator, operand, quoted } => {
                    let pieces = self.variable(name, operator, operand, shell);
                    let split = |piece: &String| piece.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
                    if *quoted || name == "@" { pieces } else { pieces.iter().flat_map(split).collect() }
                }
            };
            // A variable that doubles itself makes a short command long.
            self.spend(pieces.iter().map(|it| it.len() + 24).sum::<usize>() / 400, shell);
            if self.is_exhausted() {
                return Vec::new();
            }
            let mut pieces = pieces.into_iter();
            words.last_mut().into_iter().zip(pieces.next()).for_each(|(open, first)| open.push_str(&first));
            words.extend(pieces);
        }
        words.retain(|word| !word.is_empty());
        words
    }

    fn variable(&mut self, name: &str, operator: &str, operand: &Word, shell: &Shell<'a>) -> Vec<String> {
        let arguments = shell.arguments.as_deref();
        let known: Option<Vec<String>> = match (name, name.parse::<usize>()) {
            ("@" | "*", _) => arguments.cloned(),
            ("0" | "BASH_SOURCE", _) => Some(vec![paths::child(ROOT, shell.script)]),
            ("PSScriptRoot", _) => Some(vec![paths::child(ROOT, paths::parent(shell.script))]),
            ("PWD", _) => Some(vec![paths::child(ROOT, &shell.directory)]),
            ("GITHUB_WORKSPACE", _) => Some(vec![ROOT.to_owned()]),
            (_, Ok(position)) if position > 0 => {
                arguments.map(|words| words.iter().skip(position - 1).take(1).cloned().collect())
            }
            _ => shell.variables.get(name).filter(|value| !is_held_by(name, value)).map(|value| vec![value.clone()]),
        };
        let is_set =
            known.as_ref().is_some_and(|words| words.iter().any(|word| !word.is_empty() && !word.starts_with('$')));
        match (operator, known) {
            (":-" | "-" | ":=" | "=", _) if !is_set => {
                let default = self.expand(operand, shell).join(" ");
                crate::secrets::substitute(name, &default).split_whitespace().map(str::to_owned).collect()
            }
            (":+" | "+", _) => {
                if is_set {
                    self.expand(operand, shell)
                } else {
                    Vec::new()
                }
            }
            ("%", Some(words)) if matches!(&self.expand(operand, shell)[..], [it] if it == "/*") => {
                words.iter().map(|it| paths::parent(it).to_owned()).collect()
            }
            (_, Some(words)) => words,
            (_, None) => vec![format!("${name}")],
        }
    }

    /// Runs a command substitution. Its output is known for the usual ways of finding a directory or a program.
    fn output(&mut self, block: &[Statement], shell: &Shell<'a>) -> String {
        let mut inner = Shell { nesting: shell.nesting + 1, ..shell.clone() };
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
