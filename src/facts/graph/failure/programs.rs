//! How one simple command ends, in a run where another may have failed.

use std::sync::LazyLock;

use serde::Deserialize;

use super::flow::{Context, Run};
use super::state::{FAILED_JOB, Jump, PASSED_JOB, State, Status, Value};
use super::values::{file_name, test};
use crate::facts::loss::LossCause;
use crate::parse::shell::{Command, ShellOptions, Statement};
use crate::pattern::Pattern;
use crate::support::paths;

/// `programs/shell.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    always_succeed: Vec<String>,
    ask_a_question: Vec<String>,
    give_up: Pattern,
    pass_input_on: Pattern,
    notes_for_later_steps: Pattern,
}

static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../programs/shell.toml")).expect("the embedded data is valid")
});

pub(in crate::facts::graph) fn always_succeeds(program: &str) -> bool {
    KNOWN.always_succeed.iter().any(|it| it == program)
}

impl Run<'_> {
    pub(super) fn command(&mut self, command: &Command, mut state: State, context: Context<'_>) -> Vec<State> {
        let (status_before, had_failed) = (state.status, state.has_failed);
        let mut words = Vec::new();
        for word in command.words.iter().chain(command.environment.iter().map(|(_, value)| value)) {
            words.push(self.value(word, &mut state, context));
        }
        words.truncate(command.words.len());
        if state.has_failed && !had_failed {
            state.note_drop(LossCause::Substitution, Some(command.row));
        }
        state.status = status_before;
        let route = context.route.strip_prefix(&[command.span.start]);
        let is_the_one = route.is_some_and(<[usize]>::is_empty);
        let is_consequence = context.is_consequence || state.has_diverged;
        let reads_a_note = command.redirects.iter().any(|word| state.files.contains(&file_name(word)));
        let is_affected = context.reads_the_output || reads_a_note || words.iter().any(|word| word.is_affected);
        if is_the_one || is_affected || is_consequence {
            self.affected_commands += 1;
            note_files(command, &mut state);
        }
        if is_the_one {
            state.has_failed = true;
            state.status = if self.only_reports { Status::default() } else { Status::THE_FAILURE };
            state.jump = match command.program() {
                Some("exec" | "exit") => Jump::Exit,
                Some("return") => Jump::Return,
                _ => Jump::None,
            };
            return vec![state];
        }
        let program = words.first().and_then(|word| word.text.as_deref()).unwrap_or_default();
        let inner = context.along(route.unwrap_or_default());
        if let Some(body) = self.functions.get(program).cloned() {
            return self.call(&body, &words, state, inner);
        }
        if matches!(program, "source" | ".") {
            let script = self.process.sourced.read().get(&command.span.start).cloned();
            return self.call(script.as_ref().map_or(&[], |it| &it.statements), &words, state, inner);
        }
        let arguments = words.get(1..).unwrap_or_default();
        let cause = Cause { is_affected, is_consequence };
        if let Some(fails) = builtin(program, arguments, &mut state, cause) {
            let is_affected = state.status.is_affected;
            return vec![state.with_status(fails, is_affected)];
        }
        let is_affected = is_affected || is_consequence;
        match ending(paths::name(program), arguments, command, cause, context) {
            Some(fails) => vec![state.with_status(fails, is_affected)],
            None => vec![state.clone().with_status(false, is_affected), state.with_status(true, is_affected)],
        }
    }

    /// Runs a function or a sourced file.
    fn call(&mut self, body: &[Statement], words: &[Value], mut state: State, context: Context<'_>) -> Vec<State> {
        let is_argument = |name: &str| name.parse::<usize>().is_ok() || name == "@";
        let outer: Vec<_> = state
            .variables
            .iter()
            .filter(|(name, _)| is_argument(name))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        state.variables.retain(|name, _| !is_argument(name));
        for (position, word) in words.iter().enumerate().skip(1).filter(|(_, word)| word.is_affected) {
            state.variables.insert(position.to_string(), word.clone());
            state.variables.insert("@".to_owned(), Value { text: None, is_affected: true });
        }
        let mut states = self.sequence(body, vec![state], context);
        for state in &mut states {
            state.variables.retain(|name, _| !is_argument(name));
            state.variables.extend(outer.iter().cloned());
            if state.jump == Jump::Return {
                state.jump = Jump::None;
            }
        }
        states
    }
}

/// How the failure bears on a command.
#[derive(Clone, Copy)]
struct Cause {
    /// Through its arguments or its input.
    is_affected: bool,
    /// It would not run otherwise.
    is_consequence: bool,
}

/// Runs a command that changes the shell itself, and says whether it fails. `None` for any other.
fn builtin(program: &str, arguments: &[Value], state: &mut State, cause: Cause) -> Option<bool> {
    let texts = || arguments.iter().filter_map(|value| value.text.as_deref());
    let before = state.status;
    let mut is_affected = cause.is_affected || cause.is_consequence;
    let fails = match program {
        "exit" | "return" => {
            state.jump = if program == "exit" { Jump::Exit } else { Jump::Return };
            is_affected |= arguments.is_empty() && before.is_affected;
            match arguments.first() {
                None => before.fails,
                Some(code) => code.text.as_ref().map_or(is_affected, |text| text != "0"),
            }
        }
        "break" | "continue" => {
            state.jump = Jump::Loop;
            false
        }
        "set" => {
            let options = ShellOptions { errexit: state.errexit, pipefail: state.pipefail, ..ShellOptions::PLAIN };
            ShellOptions { errexit: state.errexit, pipefail: state.pipefail, .. } = options.after_set(texts());
            false
        }
        "trap" => {
            let handler = arguments.first().and_then(|value| value.text.clone()).filter(|text| text != "-");
            if texts().any(|signal| signal == "ERR") {
                state.on_error = handler;
            } else if texts().any(|signal| matches!(signal, "EXIT" | "0")) {
                state.on_exit = handler;
            }
            false
        }
        // A bare `wait` succeeds whatever the jobs did.
        "wait" => match arguments.last().map(|job| job.text.as_deref()) {
            None | Some(Some(PASSED_JOB)) => false,
            Some(Some(FAILED_JOB)) => true,
            Some(_) => {
                is_affected = state.failed_aside;
                is_affected
            }
        },
        _ => return None,
    };
    state.status.is_affected = is_affected;
    Some(fails)
}

/// Whether a program fails. `None` where it may or may not.
fn ending(program: &str, arguments: &[Value], command: &Command, cause: Cause, context: Context<'_>) -> Option<bool> {
    let passes_input_on = || KNOWN.pass_input_on.is_match(&written(command));
    match program {
        "false" => Some(true),
        "test" => test(arguments).map(|holds| !holds),
        _ if always_succeeds(program) => Some(false),
        _ if cause.is_affected => passes_input_on().then_some(false),
        _ if cause.is_consequence && KNOWN.give_up.is_match(program) => Some(true),
        _ if cause.is_consequence => (!KNOWN.ask_a_question.iter().any(|it| it == program)).then_some(false),
        _ if context.is_tested && !passes_input_on() => None,
        _ => Some(false),
    }
}

fn written(command: &Command) -> String {
    command.words.iter().map(file_name).collect::<Vec<_>>().join(" ")
}

/// Notes the files that a command writes, since a later command or step may read the failure from them.
fn note_files(command: &Command, state: &mut State) {
    let operands = command.words.iter().skip(1).filter(|_| matches!(command.program(), Some("tee" | "touch")));
    for file in command.redirects.iter().chain(operands).map(file_name) {
        if KNOWN.notes_for_later_steps.is_match(&file) {
            let text = written(command);
            let name = text.split_once('=').and_then(|(before, _)| before.rsplit(' ').next());
            state.handed_on.extend(name.map(str::to_owned));
        } else if !file.starts_with(['-', '&']) && !file.starts_with("/dev/") && file.parse::<u8>().is_err() {
            state.handed_on.insert(file.clone());
            state.files.insert(file);
        }
    }
}
