//! Which statements of a script run, with which variables. What is known never to run is left out.

use std::sync::Arc;

use super::failure::always_succeeds;
use super::is_unknown;
use super::walker::{Function, Shell, Walker};
use crate::catalog::grammar;
use crate::evidence::shorten;
use crate::parse::shell::{Assignment, Block, Command, Connector, Part, Statement, Word, literal};
use crate::pattern::{regex, wildcard};

const MAX_LOOP_ITEMS: usize = 1000;

/// How a statement is sure to end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Succeeds,
    Fails,
    /// By `exit`, `return` or `exec`, so that the rest of its block never runs.
    Leaves,
    Unknown,
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn block(&mut self, block: &[Statement], shell: &mut Shell<'a>) -> Ending {
        let mut ending = Ending::Unknown;
        for statement in block {
            if ending == Ending::Leaves {
                break;
            }
            ending = self.statement(statement, shell);
        }
        ending
    }

    fn statement(&mut self, statement: &Statement, shell: &mut Shell<'a>) -> Ending {
        if !self.may_continue(shell) {
            return Ending::Leaves;
        }
        match statement {
            Statement::Command(command) => {
                if !is_chatter(command, shell) {
                    self.command(command, shell);
                }
                return match command.program() {
                    Some("exit" | "return") => Ending::Leaves,
                    Some("exec") if replaces_the_shell(command) => Ending::Leaves,
                    Some("false") => Ending::Fails,
                    Some(program) if always_succeeds(program) => Ending::Succeeds,
                    _ => Ending::Unknown,
                };
            }
            Statement::List(items) => return self.list(items, shell),
            Statement::Group(block) => return self.block(block, shell),
            Statement::If { condition, then, otherwise } => return self.branch(condition, then, otherwise, shell),
            Statement::Not(inner) => {
                return match self.statement(inner, shell) {
                    Ending::Succeeds => Ending::Fails,
                    Ending::Fails => Ending::Succeeds,
                    other => other,
                };
            }
            Statement::Assign(assignment) => self.assign(assignment, shell),
            Statement::Pipeline(stages) => stages.iter().for_each(|stage| _ = self.statement(stage, shell)),
            Statement::Background(job) => _ = self.statement(job, &mut shell.clone()),
            Statement::Subshell(block) => _ = self.block(block, &mut shell.clone()),
            Statement::While { condition, body } => _ = self.branch(condition, body, &[], shell),
            Statement::For { offset, name, items, body } => self.each_turn(*offset, name, items, body, shell),
            Statement::Case { subject, arms } => self.case(subject, arms, shell),
            Statement::Function { name, body } => {
                let (body, source) = (Arc::clone(body), Arc::clone(&shell.source));
                let function = Function { body, path: shell.path, line: shell.line, source };
                Arc::make_mut(&mut shell.functions).insert(name.clone(), function);
            }
            Statement::Arithmetic(_) => {}
        }
        Ending::Unknown
    }

    fn assign(&mut self, Assignment { name, values, appends, .. }: &Assignment, shell: &mut Shell<'a>) {
        let mut words: Vec<String> = values.iter().map(|word| self.expand(word, shell).join(" ")).collect();
        if *appends {
            words.splice(..0, shell.variables.get(name).map(str::to_owned));
        }
        shell.variables.set(name, within_limit(words.join(" ")));
    }

    fn list(&mut self, items: &[(Connector, Statement)], shell: &mut Shell<'a>) -> Ending {
        let mut so_far = Ending::Succeeds;
        for (connector, statement) in items {
            let skips_on = if *connector == Connector::Or { Ending::Succeeds } else { Ending::Fails };
            if so_far == skips_on || so_far == Ending::Leaves {
                continue;
            }
            // A fallback is not the usual way, so what it sets does not stand.
            let own = match connector {
                Connector::And => self.statement(statement, shell),
                Connector::Or => self.statement(statement, &mut shell.clone()),
            };
            so_far = if so_far == Ending::Unknown && own != skips_on { Ending::Unknown } else { own };
        }
        so_far
    }

    fn branch(
        &mut self,
        condition: &[Statement],
        then: &[Statement],
        otherwise: &[Statement],
        shell: &mut Shell<'a>,
    ) -> Ending {
        match self.lockfile_test(condition, shell).unwrap_or_else(|| self.block(condition, shell)) {
            Ending::Succeeds => return self.block(then, shell),
            Ending::Fails => return self.block(otherwise, shell),
            Ending::Leaves => return Ending::Leaves,
            Ending::Unknown => {}
        }
        let first = self.block(then, shell);
        if otherwise.is_empty() {
            return Ending::Unknown;
        }
        // What the first branch set stands: it is the usual case more often than not.
        let mut alternative = shell.clone();
        let second = self.block(otherwise, &mut alternative);
        shell.variables.add_new_of(&alternative.variables);
        if first == second { first } else { Ending::Unknown }
    }

    /// The answer to `[ -f package-lock.json ]`, by which a script picks how to install.
    fn lockfile_test(&mut self, condition: &[Statement], shell: &Shell<'a>) -> Option<Ending> {
        let [Statement::Command(command)] = condition else { return None };
        let [_, flag, file] = &command.words[..] else { return None };
        let asks_for_a_file = matches!(literal(flag), Some("-f" | "-e" | "-s"));
        if command.program() != Some("test") || !asks_for_a_file {
            return None;
        }
        let path = self.expand(file, shell).join(" ");
        if !regex!(r"^[\w./-]*(?:[.-]lock|shrinkwrap)[\w.]*$").is_match(&path) {
            return None;
        }
        Some(if self.facts.tree.file_at(&shell.directory, &path).is_some() { Ending::Succeeds } else { Ending::Fails })
    }

    fn each_turn(&mut self, offset: usize, name: &str, items: &[Word], body: &[Statement], shell: &mut Shell<'a>) {
        let words = self.expand_all(items, shell);
        let mut values: Vec<String> =
            words.into_iter().flat_map(|word| self.expand_glob(word, shell)).take(MAX_LOOP_ITEMS).collect();
        if values.is_empty() {
            values.push(format!("${name}"));
        }
        let (directory, in_last_turn, in_earlier_turn) =
            (shell.directory.clone(), shell.position.clone(), shell.position_inside(offset));
        for (index, value) in values.iter().enumerate() {
            // Without `set -e`, only the last turn decides the loop's status.
            shell.position = if index + 1 == values.len() { in_last_turn.clone() } else { in_earlier_turn.clone() };
            shell.variables.set(name, value.clone());
            self.block(body, shell);
            shell.directory.clone_from(&directory);
        }
    }

    fn case(&mut self, subject: &Word, arms: &[(Vec<String>, Block)], shell: &Shell<'a>) {
        let subject = self.expand(subject, shell).join(" ");
        let matching = arms
            .iter()
            .filter(|(patterns, _)| is_unknown(&subject) || patterns.iter().any(|it| wildcard(it, &subject)));
        for (_, body) in matching.take(if is_unknown(&subject) { usize::MAX } else { 1 }) {
            self.block(body, &mut shell.clone());
        }
    }
}

/// Half of the commands of a long script only print a message or steer the shell, and nothing asks about those.
fn is_chatter(command: &Command, shell: &Shell<'_>) -> bool {
    let Some(program) = command.program().filter(|it| grammar().common.chatter.has(it)) else { return false };
    let is_no_file = |target: &Word| literal(target).is_some_and(|it| matches!(it, "1" | "2" | "/dev/null"));
    shell.is_in_script_file
        && !shell.functions.contains_key(program)
        && command.environment.is_empty()
        && command.redirects.iter().all(is_no_file)
        && !command.words.iter().any(starts_a_command)
}

fn starts_a_command(word: &Word) -> bool {
    word.iter().any(|part| match part {
        Part::Literal(_) => false,
        Part::Variable { operand, .. } => starts_a_command(operand),
        Part::Output(_) => true,
    })
}

/// With only redirections, or with a variable that may be empty, `exec` lets the script go on.
fn replaces_the_shell(exec: &Command) -> bool {
    let program = exec.words.get(1).and_then(literal);
    program.is_some_and(|it| it.starts_with(|first: char| first.is_alphabetic() || matches!(first, '.' | '/')))
}

/// A list that grows in a loop loses its last words, which leaves no credential cut in two.
fn within_limit(mut value: String) -> String {
    const MAX_BYTES: usize = 20_000;
    if value.len() > MAX_BYTES {
        let Some(end) = memchr::memrchr(b' ', &value.as_bytes()[..MAX_BYTES]) else {
            return shorten(&value, MAX_BYTES);
        };
        value.truncate(end);
    }
    value
}
