//! Walks shell statements as a shell would run them, keeping track of the directory and the variables.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::failure::{Failure, Losses, Position, Process, Route};
use super::programs::losing_flag;
use super::repeats::Repeats;
use super::statements::Ending;
use super::{Graph, Invocation, Kind, Trail, Words, locate};
use crate::evidence::Span;
use crate::facts::loss::Loss;
use crate::facts::tasks::hooks::FileFilter;
use crate::facts::tasks::{Runner, ShellText};
use crate::facts::{Declarations, Environment, Memo};
use crate::parse::shell::{Block, Command, Dialect, Script, ShellOptions};
use crate::support::paths;

/// How deep calls are followed.
pub(super) const MAX_CALL_DEPTH: usize = 32;

/// The commands that one entry may run, and that all entries together may.
const MAX_COMMANDS_PER_ENTRY: usize = 50_000;
pub(super) const MAX_COMMANDS: usize = 1_000_000;

/// What the walkers of one graph share.
#[derive(Default)]
pub(super) struct WalkCaches<'a> {
    /// The workspace members that some filters select from a directory.
    pub(super) selections: Memo<String, Vec<&'a str>>,
    pub(super) repeats: Repeats<'a>,
    /// The commands that each script in another language starts.
    pub(super) embedded: Memo<&'a str, Arc<[ShellText<'a>]>>,
    /// The pieces of each PowerShell file that is sourced, and the words of each that sources one.
    pub(super) libraries: Memo<&'a str, Arc<[super::windows::Piece]>>,
    pub(super) names: Memo<&'a str, Arc<HashSet<String>>>,
}

/// What follows from the texts of scripts alone, and so holds for every snapshot.
#[derive(Default)]
pub(in crate::facts) struct ScriptCaches {
    losses: Arc<Losses>,
    pub(super) pieces: Memo<Vec<String>, Arc<[super::windows::Piece]>>,
}

pub(super) struct Walker<'f, 'a> {
    pub(super) facts: &'f Declarations<'a>,
    pub(super) graph: Graph<'a>,
    pub(super) caches: &'f WalkCaches<'a>,
    /// Each with its file and line. They count only if this walk becomes part of a graph.
    warnings: Vec<(&'a str, usize, String)>,
    /// The calls that the current entry has made, each with what became of its failure where that matters.
    called: HashMap<Call<'a>, Option<Failure<'a>>>,
    /// Whether the current entry is part of CI.
    is_in_ci: bool,
    pub(super) statement: usize,
    entry_commands: usize,
    pub(super) commands: usize,
}

/// What tells one call from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Call<'a> {
    Function { words: Words, directory: String },
    Source { path: &'a str, by: &'a str },
    Script { words: Words, knows_arguments: bool, directory: String },
    Task { runner: Runner, path: &'a str, name: String, arguments: Vec<String> },
    Hooks { words: Words, directory: String },
}

/// A function's body, with the text that defines it and where that starts.
#[derive(Clone)]
pub(super) struct Function<'a> {
    pub(super) body: Arc<Block>,
    pub(super) path: &'a str,
    pub(super) line: usize,
    pub(super) source: Arc<str>,
}

/// The state of one shell, and what it inherited from its callers.
#[derive(Clone, Default)]
pub(super) struct Shell<'a> {
    pub(super) directory: String,
    pub(super) variables: Environment,
    /// `None` where they are not known, as in a script that nothing calls.
    pub(super) arguments: Option<Arc<Vec<String>>>,
    /// The file that the running text stands in, and the line of its first row.
    pub(super) path: &'a str,
    pub(super) line: usize,
    pub(super) source: Arc<str>,
    /// The script that `$0` names.
    pub(super) script: &'a str,
    /// Whether the running text is that of a script file, and its output is not taken by `$(…)`.
    pub(super) is_in_script_file: bool,
    pub(super) trail: Trail<'a>,
    pub(super) depth: usize,
    /// Like `depth`, with wrappers and functions counted too.
    pub(super) nesting: usize,
    /// What a failure here must get through, outside the running text.
    pub(super) failure: Failure<'a>,
    /// Where in its process the running block stands.
    pub(super) position: Option<Position>,
    /// The options that `bash -e FILE` gives a script, in place of those on its first line.
    pub(super) interpreter: Option<ShellOptions>,
    pub(super) fetched: bool,
    pub(super) filter: Option<Arc<FileFilter>>,
    pub(super) is_hook: bool,
    pub(super) language: Option<&'a str>,
    pub(super) functions: Arc<HashMap<String, Function<'a>>>,
    pub(super) pushed: Vec<String>,
}

impl<'a> Shell<'a> {
    /// Says that a setting of the command that is being run loses the failure of all that it starts.
    pub(super) fn lose_by(&mut self, setting: &str) {
        self.failure = self.failure.lost(Some(Loss::by_setting(setting, self.path, self.line)));
    }

    /// The position of what runs inside the command or loop at `offset`.
    pub(super) fn position_inside(&self, offset: usize) -> Option<Position> {
        let mut position = self.position.clone()?;
        position.route.push(offset);
        Some(position)
    }

    /// The shell of a task or script that this one calls.
    pub(super) fn called(&self, arguments: Option<&[String]>) -> Self {
        let arguments = arguments.map(|words| Arc::new(words.to_vec()));
        Self {
            arguments,
            depth: self.depth + 1,
            nesting: self.nesting + 1,
            fetched: false,
            functions: Arc::default(),
            interpreter: None,
            is_in_script_file: false,
            ..self.clone()
        }
    }
}

impl<'f, 'a> Walker<'f, 'a> {
    pub(super) fn new(facts: &'f Declarations<'a>, caches: &'f WalkCaches<'a>) -> Self {
        Self {
            facts,
            graph: Graph::default(),
            caches,
            warnings: Vec::new(),
            called: HashMap::default(),
            is_in_ci: false,
            statement: 0,
            entry_commands: 0,
            commands: 0,
        }
    }

    /// Frees on this thread what only the walk needed. The walks are joined on one.
    pub(super) fn forget_calls(&mut self) {
        self.called = HashMap::default();
    }

    pub(super) fn finish(self) -> Graph<'a> {
        for (path, line, message) in self.warnings {
            self.facts.tree.warn(path, line, message);
        }
        self.graph
    }

    pub(super) fn has_warned(&self) -> bool {
        !self.warnings.is_empty()
    }

    fn warn(&mut self, path: &'a str, line: usize, message: impl Into<String>) {
        let warning = (path, line, message.into());
        if self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Records what `walk` runs as one entry.
    pub(super) fn entry(&mut self, origin: super::Origin<'a>, walk: impl FnOnce(&mut Self)) {
        let start = self.graph.invocations.len();
        self.called.clear();
        self.is_in_ci = matches!(origin, super::Origin::Ci { .. } | super::Origin::HostedHooks);
        (self.entry_commands, self.statement) = (0, 0);
        walk(self);
        let invocations = start..self.graph.invocations.len();
        self.graph.entries.push(super::Entry { origin, invocations, asks_about: Default::default() });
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
            self.warn(shell.path, shell.line, "it leads to too many commands; the rest are not followed");
        }
    }

    /// Whether another command may be followed.
    pub(super) fn may_continue(&mut self, shell: &Shell<'a>) -> bool {
        // A command may keep a copy of the variables, so a crowd of them weighs as several commands.
        self.spend(1 + shell.variables.len() / 50, shell);
        let is_over = self.is_exhausted();
        if shell.nesting > MAX_CALL_DEPTH && !is_over {
            self.warn(
                shell.path,
                shell.line,
                format!("calls are nested more than {MAX_CALL_DEPTH} deep; the rest are not followed"),
            );
        }
        !is_over && shell.nesting <= MAX_CALL_DEPTH
    }

    /// Whether a call adds anything: it is the first, or the first whose failure is not lost. This ends every cycle.
    pub(super) fn is_new_call(&mut self, call: Call<'a>, failure: &Failure<'a>) -> bool {
        let is_lost = |failure: &Failure<'a>| failure.loss(|_| false).is_some();
        let is_new =
            self.called.get(&call).is_none_or(|earlier| earlier.as_ref().is_some_and(is_lost) && !is_lost(failure));
        if is_new {
            // Finding out runs the script on paper, which is worth it only where the answer can stop a change.
            self.called.insert(call, self.is_in_ci.then(|| failure.clone()));
        }
        is_new
    }

    fn parsed(&mut self, script: &ShellText<'a>) -> Arc<Script> {
        let parsed = self.facts.tree.shared.script(&script.text);
        if let Some(error) = &parsed.error {
            self.warn(script.path, script.line + error.line - 1, &error.message);
        }
        parsed
    }

    /// Runs a text in a process of its own.
    pub(super) fn run_text(&mut self, script: &ShellText<'a>, shell: &mut Shell<'a>) {
        self.run_texts(std::slice::from_ref(script), script.shell, shell);
    }

    /// Runs texts one after another in one process.
    pub(super) fn run_texts(&mut self, scripts: &[ShellText<'a>], options: ShellOptions, shell: &mut Shell<'a>) {
        if options.dialect != Dialect::Posix {
            return self.run_windows_texts(scripts, shell);
        }
        let (path, line, failure, position) = (shell.path, shell.line, shell.failure.clone(), shell.position.take());
        let parsed: Vec<Arc<Script>> = scripts.iter().map(|script| self.parsed(script)).collect();
        let losses = Arc::clone(&self.facts.tree.shared.of_scripts.losses);
        let process = Arc::new(Process { options, scripts: parsed, sourced: Default::default(), losses });
        for (index, script) in scripts.iter().enumerate() {
            (shell.path, shell.line, shell.failure) = (script.path, script.line, failure.lost(script.loss.clone()));
            shell.source = Arc::clone(&process.scripts[index].source);
            shell.position = Some(Position { process: Arc::clone(&process), script: index, route: Route::new() });
            if self.block(&process.scripts[index].statements, shell) == Ending::Leaves {
                break;
            }
        }
        (shell.path, shell.line, shell.failure, shell.position) = (path, line, failure, position);
    }

    /// Runs text that a command was given as an argument.
    pub(super) fn run_inline(&mut self, text: &str, shell: &Shell<'a>) {
        let mut inner = Shell { nesting: shell.nesting + 1, interpreter: None, ..shell.clone() };
        let script = ShellText::new(shell.path, shell.line, text).in_shell(shell.interpreter.unwrap_or_default());
        self.run_text(&script, &mut inner);
    }

    pub(super) fn command(&mut self, command: &Command, shell: &mut Shell<'a>) {
        let words: Words = self.expand_all(&command.words, shell).into();
        let Some(program) = words.first() else { return };
        self.statement += usize::from(shell.nesting == 0);
        let line = (shell.line + command.row).max(1);
        let span = Span { source: Arc::clone(&shell.source), bytes: command.span.clone() };
        let trail = shell.trail.then_command(shell.path, line, span, &words);
        let mut inner = Shell { line, trail, position: shell.position_inside(command.span.start), ..shell.clone() };
        for (name, value) in &command.environment {
            let value = self.expand(value, shell).join(" ");
            inner.variables.set(name, value);
        }
        let failure =
            inner.position.clone().map(|position| shell.failure.in_shell(position, shell.path, line, command.row));
        let failure = failure.unwrap_or_else(|| shell.failure.clone());
        // A function and a sourced file run in this process, so their commands have positions of their own in it.
        if let Some(Function { body, path, line, source }) = shell.functions.get(program).cloned() {
            let call = Call::Function { words: Arc::clone(&words), directory: shell.directory.clone() };
            let start = self.graph.invocations.len();
            if self.is_new_call(call.clone(), &failure) {
                let arguments = Some(Arc::new(words[1..].to_vec()));
                let mut inner = Shell { arguments, path, line, source, nesting: shell.nesting + 1, ..inner };
                self.block(&body, &mut inner);
                shell.variables = inner.variables;
                if self.graph.invocations[start..].iter().all(|it| it.tools.is_empty()) {
                    self.called.insert(call, None);
                }
            }
        } else if let ("source" | ".", Some(target)) = (program.as_str(), words.get(1)) {
            self.source(target, command, inner, shell);
        } else if !self.builtin(&words, shell) {
            inner.failure = failure;
            if program == "eval" {
                return self.run_inline(&words[1..].join(" "), &inner);
            }
            let targets = self.expand_all(&command.redirects, shell);
            // A file that is redirected is as good as an argument to a utility, as in `cat a > b`.
            let takes_them = !targets.is_empty() && crate::catalog::grammar().is_utility(program);
            self.run(if takes_them { words.iter().cloned().chain(targets).collect() } else { words }, &inner);
        }
    }

    fn source(&mut self, target: &str, command: &Command, inner: Shell<'a>, shell: &mut Shell<'a>) {
        let Some(path) = self.script_at(target, shell) else { return };
        if !self.is_new_call(Call::Source { path, by: shell.script }, &shell.failure) {
            return;
        }
        if paths::extension(path) == "ps1" {
            let caller = if shell.script.is_empty() { shell.path } else { shell.script };
            return self.source_powershell(path, caller, &mut Shell { nesting: shell.nesting + 1, ..inner });
        }
        let parsed = self.parsed(&ShellText::new(path, 1, &self.facts.tree.text(path)));
        if let Some(position) = &inner.position {
            position.process.sourced.write().insert(command.span.start, Arc::clone(&parsed));
        }
        let mut sourced =
            Shell { path, line: 1, source: Arc::clone(&parsed.source), nesting: shell.nesting + 1, ..inner };
        self.block(&parsed.statements, &mut sourced);
        (shell.variables, shell.functions, shell.directory) = (sourced.variables, sourced.functions, sourced.directory);
    }

    /// Runs a command that changes the shell itself, and says whether it was one.
    fn builtin(&mut self, words: &[String], shell: &mut Shell<'a>) -> bool {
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
                shell.arguments = shell.arguments.take().map(|words| Arc::new(words.iter().skip(1).cloned().collect()))
            }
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

    /// Notes a command as it was typed, before any wrapper or runner is looked through. Only the programs of CI are asked about.
    pub(super) fn keep(&mut self, words: &Words, shell: &Shell<'a>) {
        if self.is_in_ci && !matches!(words[0].as_str(), "test" | "exit") {
            let loss = losing_flag(words, shell);
            let typed = self.record(Kind::Program, Arc::clone(words), shell);
            typed.failure = typed.failure.lost(loss);
            self.graph.typed.extend(self.graph.invocations.pop());
        }
    }

    pub(super) fn record(&mut self, kind: Kind, words: impl Into<Words>, shell: &Shell<'a>) -> &mut Invocation<'a> {
        let index = self.graph.invocations.len();
        self.graph.invocations.push(Invocation {
            kind,
            words: words.into(),
            tools: Vec::new(),
            purpose: None,
            language: shell.language,
            directory: shell.directory.clone(),
            environment: shell.variables.clone(),
            entry: self.graph.entries.len(),
            depth: shell.depth,
            statement: self.statement,
            failure: shell.failure.clone(),
            fetched: shell.fetched,
            filter: shell.filter.clone(),
            is_hook: shell.is_hook,
            failure_outside: shell.failure.clone(),
            is_unread: false,
            trail: shell.trail.clone(),
            known: Default::default(),
            ci_step: None,
        });
        &mut self.graph.invocations[index]
    }
}
