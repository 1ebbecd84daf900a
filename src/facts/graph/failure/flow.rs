//! Runs a script on paper with one command failing, to see whether the script then fails.
//!
//! Where a condition is not known, both ways are followed. `tests.rs` holds this to a real bash.

use std::sync::Arc;

use foldhash::HashMap;

use super::state::{FAILED_JOB, Jump, PASSED_JOB, State, Status, Value, failure_gets_through, merged};
use super::values::variable;
use super::{Position, Process, Route};
use crate::facts::loss::LossCause;
use crate::parse::shell::{self, Assignment, Block, Connector, ShellOptions, Statement};
use crate::pattern::wildcard;

/// Past either limit the failure is taken to get through, since a false loss would block an innocent change.
const MAX_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 120;

#[derive(Clone)]
pub(in crate::facts::graph) struct Lost {
    pub(super) cause: LossCause,
    pub(super) row: Option<usize>,
    pub(super) handed_on: Vec<String>,
}

pub(super) struct Run<'p> {
    pub(super) process: &'p Process,
    /// The command in question shows its findings in its output alone.
    pub(super) only_reports: bool,
    pub(super) functions: HashMap<String, Arc<Block>>,
    /// Counts the commands that read or made something which the failure affects.
    pub(super) affected_commands: usize,
    steps: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Context<'r> {
    /// What is left of the way to the failing command. Empty where that does not lie ahead.
    pub(super) route: &'r [usize],
    /// In a condition or before `&&` and `||`, where `set -e` does not apply.
    pub(super) is_tested: bool,
    /// It runs only because of the failure.
    pub(super) is_consequence: bool,
    /// Its input is output that the failure affects.
    pub(super) reads_the_output: bool,
    depth: usize,
}

impl Context<'_> {
    fn tested(self) -> Self {
        Self { is_tested: true, ..self }
    }

    fn after(self, decision: Status) -> Self {
        Self { is_consequence: self.is_consequence || decision.is_affected, ..self }
    }

    pub(super) fn along(self, route: &[usize]) -> Context<'_> {
        Context { route, ..self }
    }
}

/// All that decides what becomes of a failure.
#[derive(PartialEq, Eq, Hash)]
pub(in crate::facts::graph) struct Question {
    texts: Vec<Arc<str>>,
    options: ShellOptions,
    script: usize,
    route: Route,
    only_reports: bool,
    sourced: Vec<(usize, Arc<str>)>,
}

/// `None` where the script fails when the command does.
pub(super) fn loss_of(position: &Position, only_reports: bool) -> Option<Lost> {
    let process = &*position.process;
    if !only_reports && is_all_of_its_process(position) {
        return None;
    }
    let sourced = process.sourced.read().iter().map(|(at, script)| (*at, Arc::clone(&script.source))).collect();
    let (texts, options) = (process.scripts.iter().map(|it| Arc::clone(&it.source)).collect(), process.options);
    let question =
        Question { texts, options, script: position.script, route: position.route.clone(), only_reports, sourced };
    process.losses.get(question, || simulate(position, only_reports))
}

/// Most steps and tasks are one command, whose status is theirs.
fn is_all_of_its_process(position: &Position) -> bool {
    let [script] = &position.process.scripts[..] else { return false };
    matches!(&script.statements[..], [Statement::Command(command)] if position.route[..] == [command.span.start])
}

fn simulate(position: &Position, only_reports: bool) -> Option<Lost> {
    let process = &*position.process;
    let mut run = Run { process, only_reports, functions: HashMap::default(), affected_commands: 0, steps: 0 };
    let mut states =
        vec![State { errexit: process.options.errexit, pipefail: process.options.pipefail, ..State::default() }];
    for (index, script) in process.scripts.iter().enumerate() {
        let route = if index == position.script { &position.route[..] } else { &[] };
        states = run.sequence(&script.statements, states, Context { route, ..Context::default() });
    }
    let states: Vec<State> = states.into_iter().flat_map(|state| run.leave(state)).collect();
    if run.steps > MAX_STEPS || failure_gets_through(&states) {
        return None;
    }
    let failed = states.iter().filter(|state| state.has_failed);
    let (cause, row) = failed.clone().find_map(|state| state.dropped_by.clone()).unwrap_or((LossCause::GoesOn, None));
    Some(Lost { cause, row, handed_on: failed.flat_map(|state| state.handed_on.clone()).collect() })
}

impl Run<'_> {
    pub(super) fn sequence(&mut self, block: &[Statement], mut states: Vec<State>, context: Context<'_>) -> Vec<State> {
        for statement in block {
            if states.iter().all(|state| state.jump != Jump::None) {
                break;
            }
            let mut next = Vec::with_capacity(states.len());
            for mut state in states {
                if state.jump == Jump::None {
                    state.note_drop(LossCause::GoesOn, None);
                    next.extend(self.statement(statement, state, context));
                } else {
                    next.push(state);
                }
            }
            states = merged(next);
        }
        states
    }

    fn statement(&mut self, statement: &Statement, state: State, context: Context<'_>) -> Vec<State> {
        self.steps += if context.depth > MAX_DEPTH { MAX_STEPS } else { 1 };
        if self.steps > MAX_STEPS {
            return Vec::new();
        }
        let context = Context { depth: context.depth + 1, ..context };
        let ended = match statement {
            Statement::Command(command) => self.command(command, state, context),
            Statement::Assign(assignment) => vec![self.assign(assignment, state, context)],
            Statement::Pipeline(stages) => self.pipeline(stages, state, context),
            Statement::Subshell(block) => self.subshell(block, &state, context),
            Statement::Arithmetic(text) => arithmetic(text, state, context),
            // `set -e` has acted inside these, and does not look at them again as a whole.
            _ => return self.compound(statement, state, context),
        };
        if !ended.iter().any(|state| is_untested_error(state, context)) {
            return ended;
        }
        ended.into_iter().flat_map(|state| self.stop_on_error(state, context)).collect()
    }

    fn stop_on_error(&mut self, mut state: State, context: Context<'_>) -> Vec<State> {
        if !is_untested_error(&state, context) {
            return vec![state];
        }
        let (status, handler) = (state.status, state.on_error.take());
        let mut states = match &handler {
            Some(text) => self.sequence(&shell::parse(text).statements, vec![state], context.along(&[]).after(status)),
            None => vec![state],
        };
        for state in states.iter_mut().filter(|state| state.jump == Jump::None) {
            (state.status, state.on_error) = (status, handler.clone());
            if state.errexit {
                state.jump = Jump::Exit;
            }
        }
        states
    }

    /// Runs the trap on `EXIT`, which keeps the status unless it exits itself.
    fn leave(&mut self, mut state: State) -> Vec<State> {
        let Some(text) = state.on_exit.take() else { return vec![state] };
        let status = state.status;
        state.jump = Jump::None;
        let mut states = self.sequence(&shell::parse(&text).statements, vec![state], Context::default());
        states.iter_mut().filter(|state| state.jump != Jump::Exit).for_each(|state| state.status = status);
        states
    }

    fn compound(&mut self, statement: &Statement, mut state: State, context: Context<'_>) -> Vec<State> {
        match statement {
            Statement::List(items) => self.list(items, state, context),
            Statement::Group(block) => self.sequence(block, vec![state], context),
            Statement::Not(inner) => {
                let mut states = self.statement(inner, state, context.tested());
                for state in states.iter_mut().filter(|state| state.jump == Jump::None) {
                    state.note_drop(LossCause::Condition, inner.row());
                    state.status.fails = !state.status.fails;
                }
                states
            }
            Statement::Background(inner) => vec![self.background(inner, &state, context)],
            Statement::If { condition, then, otherwise } => self.branch(condition, then, otherwise, state, context),
            Statement::While { condition, body } => out_of_loop(self.branch(condition, body, &[], state, context)),
            Statement::For { offset, name, body, .. } => {
                state.variables.remove(name);
                let Some(route) = context.route.strip_prefix(&[*offset]) else {
                    return out_of_loop(self.sequence(body, vec![state], context));
                };
                let states = out_of_loop(self.sequence(body, vec![state], context.along(route)));
                out_of_loop(self.sequence(body, states, context.along(&[])))
            }
            Statement::Case { subject, arms } => self.case(subject, arms, state, context),
            Statement::Function { name, body } => {
                self.functions.insert(name.clone(), Arc::clone(body));
                vec![state.with_status(false, false)]
            }
            _ => vec![state],
        }
    }

    fn list(&mut self, items: &[(Connector, Statement)], state: State, context: Context<'_>) -> Vec<State> {
        let mut states = vec![state];
        for (index, (connector, statement)) in items.iter().enumerate() {
            let context = if index + 1 < items.len() { context.tested() } else { context };
            let mut next = Vec::new();
            for mut state in states {
                let decision = state.status;
                if index == 0 {
                    next.extend(self.statement(statement, state, context));
                } else if state.jump == Jump::None && decision.fails == (*connector == Connector::Or) {
                    let program = match statement {
                        Statement::Command(command) => command.program().map(str::to_owned),
                        _ => None,
                    };
                    state.note_drop(LossCause::Fallback(program), statement.row());
                    next.extend(self.statement(statement, state, context.after(decision)));
                } else {
                    state.has_diverged |= decision.is_affected && jumps(statement);
                    next.push(state);
                }
            }
            states = merged(next);
        }
        states
    }

    fn branch(
        &mut self,
        condition: &[Statement],
        then: &[Statement],
        otherwise: &[Statement],
        state: State,
        context: Context<'_>,
    ) -> Vec<State> {
        let decided = if condition.is_empty() {
            vec![state.clone().with_status(false, false), state.with_status(true, false)]
        } else {
            self.sequence(condition, vec![state], context.tested())
        };
        let mut states = Vec::new();
        for mut state in decided {
            let decision = state.status;
            let (taken, skipped) = if decision.fails { (otherwise, then) } else { (then, otherwise) };
            if state.jump == Jump::None {
                state.note_drop(LossCause::Condition, condition.first().and_then(Statement::row));
                state.has_diverged |= decision.is_affected && skipped.iter().any(jumps);
                state.status.fails &= !taken.is_empty();
            }
            states.extend(self.sequence(taken, vec![state], context.after(decision)));
        }
        merged(states)
    }

    fn case(
        &mut self,
        subject: &shell::Word,
        arms: &[(Vec<String>, Block)],
        mut state: State,
        context: Context<'_>,
    ) -> Vec<State> {
        let subject = self.value(subject, &mut state, context);
        let context = Context { is_consequence: context.is_consequence || subject.is_affected, ..context };
        let mut states = Vec::new();
        for (patterns, body) in arms {
            let matches = |text: &str| patterns.iter().any(|pattern| wildcard(pattern, text));
            let is_sure = subject.text.as_deref().map_or_else(|| patterns.iter().any(|it| it == "*"), matches);
            if is_sure || subject.text.is_none() {
                let start = if body.is_empty() { state.clone().with_status(false, false) } else { state.clone() };
                states.extend(self.sequence(body, vec![start], context));
            }
            if is_sure {
                return merged(states);
            }
        }
        states.push(state.with_status(false, false));
        merged(states)
    }

    fn assign(&mut self, assignment: &Assignment, mut state: State, context: Context<'_>) -> State {
        let mut values: Vec<Value> =
            assignment.values.iter().map(|word| self.value(word, &mut state, context)).collect();
        if assignment.appends {
            values.push(Value { text: None, ..variable(&assignment.name, &state) });
        }
        let is_affected = context.is_consequence || state.has_diverged || values.iter().any(|value| value.is_affected);
        let text = match &mut values[..] {
            [] => Some(String::new()),
            [only] => only.text.take(),
            _ => None,
        };
        // Only numbers and switches decide an exit status, and each other value would be one more way to follow.
        let is_switch = text.as_ref().is_some_and(|text| text.len() <= 7);
        if is_affected || is_switch {
            state.variables.insert(assignment.name.clone(), Value { text, is_affected });
        } else {
            state.variables.remove(&assignment.name);
        }
        let has_output = assignment.values.iter().flatten().any(|part| matches!(part, shell::Part::Output(_)));
        if has_output && !assignment.is_declaration {
            return state;
        }
        state.note_drop(LossCause::Substitution, None);
        state.with_status(false, false)
    }

    /// The ways out of a shell of its own, which changes none of this one's variables and options.
    fn subshell(&mut self, block: &[Statement], outer: &State, context: Context<'_>) -> Vec<State> {
        let inner = State { on_exit: None, on_error: None, ..outer.clone() };
        let mut ended = self.sequence(block, vec![inner], context);
        let failed_inside = !outer.has_failed && ended.iter().any(|state| state.has_failed);
        if failed_inside {
            let gets_through = failure_gets_through(&ended);
            ended.retain(|state| state.has_failed && state.status.fails == gets_through);
            ended.iter_mut().for_each(|state| state.status.is_affected = true);
        }
        let outside = |inner: State| State {
            has_failed: inner.has_failed,
            status: inner.status,
            files: inner.files,
            handed_on: inner.handed_on,
            dropped_by: inner.dropped_by,
            ..outer.clone()
        };
        merged(ended.into_iter().map(outside).collect())
    }

    /// Like `subshell`, where only one way is followed: that of the failure, or else that of success.
    fn aside(&mut self, block: &[Statement], outer: &State, context: Context<'_>) -> State {
        let ended = self.subshell(block, outer, context).into_iter();
        ended
            .min_by_key(|state| (state.status != Status::THE_FAILURE, state.status.fails))
            .unwrap_or_else(|| outer.clone())
    }

    /// Runs `$(…)`, and says whether the failure affects what it prints.
    pub(super) fn output(&mut self, block: &[Statement], state: &mut State, context: Context<'_>) -> bool {
        let (errexit, affected_before) = (state.errexit, self.affected_commands);
        // Bash turns `-e` off in there.
        state.errexit = false;
        *state = State { errexit, ..self.aside(block, state, context) };
        self.affected_commands > affected_before
    }

    fn background(&mut self, job: &Statement, outer: &State, context: Context<'_>) -> State {
        let mut state = self.aside(std::slice::from_ref(job), outer, context);
        state.failed_aside |= state.status == Status::THE_FAILURE;
        state.note_drop(LossCause::Background, job.row());
        // In place of a process id, `$!` holds how the job ends, which is what `wait` makes of it.
        let ending = if state.status.fails { FAILED_JOB } else { PASSED_JOB };
        let job = Value { text: Some(ending.to_owned()), is_affected: state.status.is_affected };
        state.variables.insert("!".to_owned(), job);
        state.with_status(false, false)
    }

    fn pipeline(&mut self, stages: &[Statement], mut state: State, mut context: Context<'_>) -> Vec<State> {
        let Some((last, earlier)) = stages.split_last() else { return vec![state] };
        let (before, mut first_failure) = (state.status, None);
        for stage in earlier {
            let affected_before = self.affected_commands;
            state = self.aside(std::slice::from_ref(stage), &state, context);
            context.reads_the_output |= self.affected_commands > affected_before;
            if state.status.fails {
                first_failure = first_failure.max(Some(state.status));
            }
            state.failed_aside |= state.status == Status::THE_FAILURE;
            if !state.pipefail {
                state.note_drop(LossCause::Pipe, stage.row());
            }
            state.status = before;
        }
        let mut states = self.subshell(std::slice::from_ref(last), &state, context);
        for state in states.iter_mut().filter(|state| state.pipefail) {
            state.status = state.status.max(first_failure.unwrap_or_default());
        }
        states
    }
}

/// What `set -e` and a trap on `ERR` act on.
fn is_untested_error(state: &State, context: Context<'_>) -> bool {
    state.status.fails && !context.is_tested && state.jump == Jump::None
}

/// `(( errors++ ))` or `(( errors > 0 ))`.
fn arithmetic(text: &str, mut state: State, context: Context<'_>) -> Vec<State> {
    let names: Vec<&str> = text
        .split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '_' | '?'))
        .filter(|it| !it.is_empty())
        .collect();
    let is_affected = context.is_consequence || names.iter().any(|name| variable(name, &state).is_affected);
    let assigns = ["++", "--", "+=", "|=", " = "].iter().any(|operator| text.contains(operator));
    if let Some(name) = names.first().filter(|_| assigns) {
        state.variables.insert((*name).to_owned(), Value { text: None, is_affected });
        return vec![state.with_status(false, false)];
    }
    vec![state.clone().with_status(false, is_affected), state.with_status(true, is_affected)]
}

fn out_of_loop(mut states: Vec<State>) -> Vec<State> {
    states.iter_mut().filter(|state| state.jump == Jump::Loop).for_each(|state| state.jump = Jump::None);
    states
}

fn jumps(statement: &Statement) -> bool {
    match statement {
        Statement::Command(command) => matches!(command.program(), Some("exit" | "return" | "break" | "continue")),
        _ => statement.children().into_iter().any(jumps),
    }
}
