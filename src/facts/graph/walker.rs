//! Walks shell statements as a shell would run them, keeping track of the directory, variables and swallowed failures.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::status::Status;
use super::{Graph, Invocation, Kind, ROOT, Trail, is_unknown, locate};
use crate::evidence::Link;
use crate::facts::ci::Environment;
use crate::facts::tasks::ShellText;
use crate::facts::tasks::hooks::FileFilter;
use crate::facts::{Facts, Memo};
use crate::parse::shell::{self, Block, Command, Statement};
use crate::paths;
use crate::pattern::{regex, wildcard};

/// How deep calls are followed.
pub(super) const MAX_CALL_DEPTH: usize = 32;

/// The commands that one entry may run, and that all entries together may.
const MAX_COMMANDS_PER_ENTRY: usize = 50_000;
const MAX_COMMANDS: usize = 1_000_000;
const MAX_LOOP_ITEMS: usize = 1000;

pub(super) struct Walker<'f, 'a> {
    pub(super) facts: &'f Facts<'a>,
    pub(super) graph: Graph<'a>,
    /// The workspace members that some filters select from a directory.
    pub(super) selections: Memo<String, Vec<&'a str>>,
    /// The calls that the current entry has made. A repeat adds nothing, and this ends every cycle.
    pub(super) called: HashSet<String>,
    pub(super) statement: usize,
    entry_commands: usize,
    commands: usize,
}

/// A function's body, with the file and the first line of the text that defines it.
type Function<'a> = (Arc<Block>, &'a str, usize);

/// The state of one shell, and what it inherited from its callers.
#[derive(Clone, Default)]
pub(super) struct Shell<'a> {
    pub(super) directory: String,
    pub(super) variables: Rc<Environment>,
    /// `None` where they are not known, as in a script that nothing calls.
    pub(super) arguments: Option<Rc<Vec<String>>>,
    /// The file that the running text stands in, and the line of its first row.
    pub(super) path: &'a str,
    pub(super) line: usize,
    /// The script that `$0` names.
    pub(super) script: &'a str,
    pub(super) trail: Trail,
    pub(super) depth: usize,
    /// Like `depth`, with wrappers and functions counted too.
    pub(super) nesting: usize,
    pub(super) advisory: bool,
    pub(super) fetched: bool,
    pub(super) filter: Option<Rc<FileFilter>>,
    pub(super) is_hook: bool,
    pub(super) language: Option<&'a str>,
    pub(super) functions: Rc<HashMap<String, Function<'a>>>,
    pub(super) pushed: Vec<String>,
    /// Whether the running text exits with a status that it saved.
    pub(super) reraises: bool,
    pub(super) status: Status,
}

impl<'a> Shell<'a> {
    pub(super) fn set(&mut self, name: &str, value: String) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), value);
    }

    /// The shell of a task or script that this one calls.
    pub(super) fn called(&self, arguments: Option<&[String]>) -> Self {
        let arguments = arguments.map(|words| Rc::new(words.to_vec()));
        Self {
            arguments,
            depth: self.depth + 1,
            nesting: self.nesting + 1,
            fetched: false,
            functions: Rc::default(),
            status: self.status.called(),
            ..self.clone()
        }
    }
}

impl<'f, 'a> Walker<'f, 'a> {
    pub(super) fn new(facts: &'f Facts<'a>) -> Self {
        Self {
            facts,
            graph: Graph::default(),
            selections: Memo::default(),
            called: HashSet::default(),
            statement: 0,
            entry_commands: 0,
            commands: 0,
        }
    }

    /// Records what `walk` runs as one entry.
    pub(super) fn entry(&mut self, origin: super::Origin<'a>, walk: impl FnOnce(&mut Self)) {
        let start = self.graph.invocations.len();
        self.called.clear();
        (self.entry_commands, self.statement) = (0, 0);
        walk(self);
        self.graph.entries.push(super::Entry { origin, invocations: start..self.graph.invocations.len() });
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.entry_commands > MAX_COMMANDS_PER_ENTRY || self.commands > MAX_COMMANDS
    }

    /// Counts work as so many commands. Past a limit, the place is named in a warning.
    pub(super) fn spend(&mut self, commands: usize, shell: &Shell<'a>) {
        if self.is_exhausted() {
            return;
        }
        (self.entry_commands, self.commands) = (self.entry_commands + commands, self.commands + commands);
        if self.is_exhausted() {
            self.facts.tree.warn(shell.path, shell.line, "it leads to too many commands; the rest are not followed");
        }
    }

    /// Whether another command may be followed.
    pub(super) fn may_continue(&mut self, shell: &Shell<'a>) -> bool {
        // A command may keep a copy of the variables, so a crowd of them weighs as several commands.
        self.spend(1 + shell.variables.len() / 50, shell);
        let is_over = self.is_exhausted();
        if shell.nesting > MAX_CALL_DEPTH && !is_over {
            self.facts.tree.warn(
                shell.path,
                shell.line,
                format!("calls are nested more than {MAX_CALL_DEPTH} deep; the rest are not followed"),
            );
        }
        !is_over && shell.nesting <= MAX_CALL_DEPTH
    }

    pub(super) fn run_text(&mut self, script: &ShellText<'a>, shell: &mut Shell<'a>) {
        let parsed = self.facts.tree.shared.script(&script.text);
        if let Some(error) = &parsed.error {
            self.facts.tree.warn(script.path, script.line + error.line - 1, &error.message);
        }
        let outer = (shell.path, shell.line, shell.advisory, shell.reraises);
        let reraises =
            script.text.contains("exit") && regex!(r#"\b(?:exit|return)\s+(?:"?\$|[1-9])"#).is_match(&script.text);
        (shell.path, shell.line, shell.advisory, shell.reraises) =
            (script.path, script.line, shell.advisory || script.advisory, reraises);
        // After `set +e`, a script that never exits with a saved status forgives everything.
        shell.advisory |= !reraises && script.text.contains("set +e") && script.text.contains("exit 0");
        shell.status.is_examined = self.facts.keeps_every_command
            && (reraises || script.text.contains("$?") || script.text.contains("PIPESTATUS"));
        let statements = until_exit(&parsed.statements);
        let (before, last) = statements.split_at(statements.len().saturating_sub(1));
        self.block(before, shell);
        // The last status is the script's own.
        shell.status.goes_on = false;
        self.block(last, shell);
        (shell.path, shell.line, shell.advisory, shell.reraises) = outer;
    }

    /// Runs text that a command was given as an argument.
    pub(super) fn run_inline(&mut self, text: &str, shell: &Shell<'a>) {
        let mut inner = Shell { nesting: shell.nesting + 1, ..shell.clone() };
        self.run_text(&ShellText::new(shell.path, shell.line, text), &mut inner);
    }

    pub(super) fn block(&mut self, block: &[Statement], shell: &mut Shell<'a>) {
        for statement in block {
            if !self.may_continue(shell) {
                return;
            }
            self.run_statement(statement, shell);
        }
    }

    fn run_statement(&mut self, statement: &Statement, shell: &mut Shell<'a>) {
        match statement {
            Statement::Command(command) => self.command(command, shell),
            Statement::Assign { name, values, appends } => {
                let mut words: Vec<String> = values.iter().map(|word| self.expand(word, shell).join(" ")).collect();
                words.splice(..0, shell.variables.get(name).filter(|_| *appends).cloned());
                shell.set(name, crate::evidence::shorten(&words.join(" "), 20_000));
            }
            Statement::Or(first, fallback) => {
                let outer = shell.advisory;
                shell.advisory |= swallows(fallback, shell.reraises);
                self.block(first, shell);
                shell.advisory = outer;
                self.block(fallback, &mut shell.clone());
            }
            Statement::Subshell(block) => self.block(block, &mut shell.clone()),
            Statement::If { condition, then, otherwise } => {
                if let Some(is_there) = self.lockfile_test(condition, shell) {
                    return self.block(if is_there { then } else { otherwise }, shell);
                }
                if !matches!(&condition[..], [only] if program_of(only) == Some("false")) {
                    let outer = shell.advisory;
                    shell.advisory |= !shell.reraises;
                    self.block(condition, shell);
                    shell.advisory = outer;
                    self.block(then, shell);
                }
                // What the first branch set stands: it is the usual case more often than not.
                let mut alternative = shell.clone();
                self.block(otherwise, &mut alternative);
                let unset: Vec<_> =
                    alternative.variables.iter().filter(|(name, _)| !shell.variables.contains_key(*name)).collect();
                unset.into_iter().for_each(|(name, value)| shell.set(name, value.clone()));
            }
            Statement::For { name, items, body } => {
                let words: Vec<String> = items.iter().flat_map(|word| self.expand(word, shell)).collect();
                let mut values: Vec<String> =
                    words.into_iter().flat_map(|word| self.expand_glob(word, shell)).take(MAX_LOOP_ITEMS).collect();
                if values.is_empty() {
                    values.push(format!("${name}"));
                }
                let directory = shell.directory.clone();
                for value in values {
                    shell.set(name, value);
                    self.block(body, shell);
                    shell.directory.clone_from(&directory);
                }
            }
            Statement::Case { subject, arms } => {
                let subject = self.expand(subject, shell).join(" ");
                let matching = arms
                    .iter()
                    .filter(|(patterns, _)| is_unknown(&subject) || patterns.iter().any(|it| wildcard(it, &subject)));
                for (_, body) in matching.take(if is_unknown(&subject) { usize::MAX } else { 1 }) {
                    self.block(body, &mut shell.clone());
                }
            }
            Statement::Function { name, body } => {
                Rc::make_mut(&mut shell.functions).insert(name.clone(), (Arc::clone(body), shell.path, shell.line));
            }
        }
    }

    /// The answer to `[ -f package-lock.json ]`, by which a script picks how to install.
    fn lockfile_test(&mut self, condition: &[Statement], shell: &Shell<'a>) -> Option<bool> {
        let ([Statement::Command(command)], true) = (condition, self.facts.keeps_every_command) else { return None };
        (program_of(&condition[0]) == Some("test")).then_some(())?;
        let words: Vec<String> = command.words[1..].iter().flat_map(|word| self.expand(word, shell)).collect();
        let test = words.join(" ");
        let path = regex!(r"^[\[ ]*-[fes] *([\w./-]*(?:[.-]lock|shrinkwrap)[\w.]*)[\] ]*$").captures(&test)?;
        Some(self.facts.tree.file_at(&shell.directory, &path[1]).is_some())
    }

    fn command(&mut self, command: &Command, shell: &mut Shell<'a>) {
        let (first_line, outer_trail) = (shell.line, shell.trail.clone());
        let words: Vec<String> = command.words.iter().flat_map(|word| self.expand(word, shell)).collect();
        let Some(program) = words.first() else { return };
        self.statement += usize::from(shell.nesting == 0);
        let mut shown = crate::secrets::join_words(&words);
        if shown.contains(ROOT) {
            shown = shown.replace(&format!("{ROOT}//"), "").replace(&format!("{ROOT}/"), "").replace(ROOT, ".");
        }
        let link = Link::new(shell.path, first_line + command.row, shown);
        let mut inner = Shell { line: link.line, trail: outer_trail.then(link), ..shell.clone() };
        if self.facts.keeps_every_command {
            let sets_pipefail = || shell.depth > 0 && self.facts.tree.text(shell.path).contains("pipefail");
            inner.status = shell.status.of(command, sets_pipefail);
            if program == "set" {
                shell.status.set(&words[1..]);
            }
        }
        for (name, value) in &command.environment {
            let value = self.expand(value, shell).join(" ");
            inner.set(name, value);
        }
        if let Some((body, path, line)) = shell.functions.get(program).cloned() {
            if self.called.insert(format!("function {words:?} {} {}", shell.directory, shell.advisory)) {
                let arguments = Some(Rc::new(words[1..].to_vec()));
                let mut inner = Shell { arguments, path, line, nesting: shell.nesting + 1, ..inner };
                self.block(&body, &mut inner);
                shell.variables = inner.variables;
            }
        } else if !self.builtin(&words, &inner, shell) {
            let targets: Vec<String> = command.redirects.iter().flat_map(|word| self.expand(word, shell)).collect();
            // A file that is redirected is as good as an argument to a utility, as in `cat a > b`.
            let words = if super::programs::is_utility(program) { [words, targets].concat() } else { words };
            self.run(&words, inner);
        }
    }

    /// Runs a command that changes the shell itself, and says whether it was one.
    fn builtin(&mut self, words: &[String], inner: &Shell<'a>, shell: &mut Shell<'a>) -> bool {
        let operand = words[1..].iter().find(|word| !word.starts_with('-') || *word == "-").map(String::as_str);
        match (words[0].as_str(), operand) {
            ("cd", Some("-")) | ("popd" | "Pop-Location", _) => {
                shell.directory = shell.pushed.pop().unwrap_or_else(|| shell.directory.clone())
            }
            ("cd" | "pushd" | "Push-Location" | "Set-Location", Some(target)) => {
                shell.pushed.push(shell.directory.clone());
                shell.directory = self.directory_at(target, shell);
            }
            ("shift", _) => {
                shell.arguments = shell.arguments.take().map(|words| Rc::new(words.iter().skip(1).cloned().collect()))
            }
            ("source" | ".", Some(target)) => {
                let Some(path) = self
                    .script_at(target, shell)
                    .filter(|path| self.called.insert(format!("source {path} {}", shell.script)))
                else {
                    return true;
                };
                let mut sourced = Shell { nesting: shell.nesting + 1, ..inner.clone() };
                self.run_text(&ShellText::new(path, 1, &self.facts.tree.text(path)), &mut sourced);
                (shell.variables, shell.functions, shell.directory) =
                    (sourced.variables, sourced.functions, sourced.directory);
            }
            ("eval", _) => self.run_inline(&words[1..].join(" "), inner),
            _ => return false,
        }
        true
    }

    /// Where `cd` leads. A directory that is not known is most often the repository's own, so nothing moves.
    pub(super) fn directory_at(&self, written: &str, shell: &Shell<'a>) -> String {
        let after_variable = || {
            paths::join("", written.rsplit_once('$')?.1.split_once('/')?.1)
                .filter(|it| self.facts.tree.directory(it).is_some())
        };
        match locate(&shell.directory, written).or_else(after_variable) {
            Some(path) => self.facts.tree.directory(&path).map_or(path, str::to_owned),
            None => shell.directory.clone(),
        }
    }

    /// Notes a command as it was typed, where every command is kept.
    pub(super) fn keep(&mut self, program: &str, arguments: &[String], shell: &Shell<'a>) {
        if self.facts.keeps_every_command {
            self.record(Kind::Program, super::arguments::line(&[program], arguments), shell);
            self.graph.typed.extend(self.graph.invocations.pop());
        }
    }

    pub(super) fn record(&mut self, kind: Kind, words: Vec<String>, shell: &Shell<'a>) -> &mut Invocation<'a> {
        let index = self.graph.invocations.len();
        self.graph.invocations.push(Invocation {
            kind,
            words,
            tools: Vec::new(),
            purpose: None,
            language: shell.language,
            directory: shell.directory.clone(),
            environment: Rc::clone(&shell.variables),
            entry: self.graph.entries.len(),
            depth: shell.depth,
            statement: self.statement,
            advisory: shell.advisory,
            is_status_dropped: shell.status.is_dropped,
            fetched: shell.fetched,
            filter: shell.filter.clone(),
            is_hook: shell.is_hook,
            trail: shell.trail.clone(),
            reach: super::reach::Known::default(),
        });
        &mut self.graph.invocations[index]
    }
}

fn program_of(statement: &Statement) -> Option<&str> {
    let Statement::Command(command) = statement else { return None };
    match &command.words.first()?[..] {
        [shell::Part::Literal(program)] => Some(program),
        _ => None,
    }
}

/// What comes after an `exit` on a line of its own never runs.
fn until_exit(script: &[Statement]) -> &[Statement] {
    let row =
        |statement: &Statement| if let Statement::Command(command) = statement { Some(command.row) } else { None };
    let ends = |index: &usize| {
        let starts_line = index
            .checked_sub(1)
            .is_none_or(|before| row(&script[before]).is_some_and(|it| Some(it) < row(&script[*index])));
        program_of(&script[*index]) == Some("exit") && starts_line
    };
    (0..script.len()).find(ends).map_or(script, |index| &script[..=index])
}

/// Whether the right side of `||` turns a failure into a success for good.
fn swallows(fallback: &[Statement], reraises: bool) -> bool {
    fallback.iter().all(|statement| match statement {
        Statement::Assign { .. } => !reraises,
        Statement::Subshell(block) => swallows(block, reraises),
        Statement::Command(command) if program_of(statement) == Some("exit") => {
            matches!(command.words.get(1).map(Vec::as_slice), Some([shell::Part::Literal(status)]) if status == "0")
        }
        _ => matches!(program_of(statement), Some("true" | ":" | "echo" | "printf" | "cat")),
    })
}
