//! Decides what a command line is: a wrapper, a task runner, a script, a known tool or something else.

use std::cell::LazyCell;
use std::sync::Arc;

use super::arguments::{CommandLine, has_flag, line, setting_among};
use super::walker::{Shell, Walker};
use super::{Kind, Words, is_unknown};
use crate::catalog::{Reach, Role, Tool, grammar};
use crate::facts::loss::Loss;
use crate::pattern::wildcard;

/// The name under which a program is known, however it is installed or spelled.
pub(super) fn program_name(written: &str) -> &str {
    if written.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return grammar().usual_name(written);
    }
    let name = written.rsplit(['/', '\\']).next().unwrap_or(written);
    let name =
        grammar().common.name_suffixes.iter().find_map(|suffix| name.strip_suffix(suffix.as_str())).unwrap_or(name);
    // A package's own entry point, as in `node node_modules/jest/bin/jest.js`.
    let name = name.strip_suffix(".js").filter(|_| written.contains("node_modules/")).unwrap_or(name);
    // A prefix variable, as in `${BIN}pytest`, leaves the name readable.
    let after_variable =
        name.strip_prefix('$').map(|it| it.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '_'));
    let is_readable = |rest: &&str| rest.len() + 1 < name.len() && rest.starts_with(|it: char| it.is_ascii_lowercase());
    let name = after_variable.filter(is_readable).unwrap_or(name);
    let unversioned = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.').trim_end_matches('-');
    grammar().usual_name(if grammar().common.versioned_names.has(unversioned) { unversioned } else { name })
}

/// How many operands the command pattern takes up, if the words match it.
pub(super) fn matched_length(pattern: &str, words: &[String], tool: &Tool) -> Option<usize> {
    let Some(space) = pattern.bytes().position(|it| it == b' ') else { return (pattern == words[0]).then_some(0) };
    let second = pattern[space + 1..].split_ascii_whitespace().next().filter(|word| !word.starts_with('-'));
    if pattern[..space] != words[0] || second.is_some_and(|verb| !words.iter().any(|word| wildcard(verb, word))) {
        return None;
    }
    let (flags, verbs): (Vec<&str>, Vec<&str>) = pattern.split(' ').partition(|word| word.starts_with('-'));
    let given = CommandLine::of_tool(words, tool).operands;
    let matches =
        verbs[1..].iter().enumerate().all(|(index, verb)| given.get(index).is_some_and(|word| wildcard(verb, word)))
            && flags.iter().all(|flag| has_flag(words, &[flag]));
    matches.then(|| verbs.len() - 1)
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn run(&mut self, typed: Words, shell: &Shell<'a>) {
        let Some(written) = typed.first().filter(|_| self.may_continue(shell)) else { return };
        let name = program_name(written);
        let words = if name == written { Arc::clone(&typed) } else { line(&[name], &typed[1..]).into() };
        self.keep(&words, shell);
        if self.run_script(&typed, name, shell) {
            return;
        }
        let program = grammar().program(&words[0]);
        let is_followed = self.run_sequence(&words, program, shell)
            || self.run_wrapped(&words, program, shell)
            || self.run_per_file(&words, program, shell)
            || self.run_dotnet(&words, shell)
            || self.run_interpreter(&words, program, shell)
            || self.run_node(&words, program, shell)
            || self.run_task_runner(&words, program, shell)
            || self.run_hook_runner(&words, program, shell)
            || self.run_jvm_build(&words, program, shell)
            || self.run_in_container(&words, program, shell);
        if !is_followed {
            self.record_program(words, shell);
        }
    }

    /// Runs the command that a wrapper was given.
    pub(super) fn run_inner(&mut self, words: &[String], shell: &Shell<'a>) {
        self.run(words.into(), &Shell { nesting: shell.nesting + 1, ..shell.clone() });
    }

    pub(super) fn tools_for(&self, words: &[String]) -> Vec<&'a Tool> {
        let is_started =
            |tool: &&Tool| tool.command_patterns().iter().any(|it| matched_length(it, words, tool).is_some());
        let mut tools: Vec<&Tool> = self.facts.catalog.tools_of(&words[0]).filter(is_started).collect();
        if tools.is_empty() {
            return tools;
        }
        let command = CommandLine::parse(words);
        if command.only_prints() {
            return Vec::new();
        }
        let (arguments, runs_no_tests) = (LazyCell::new(|| words[1..].join(" ")), command.runs_no_tests());
        let matches = |tool: &&Tool| {
            let claims_a_utility = tool.is_added && grammar().is_utility(&words[0]);
            let is_idle = runs_no_tests && tool.has_role(Role::Test);
            !claims_a_utility
                && !is_idle
                && tool.when.as_ref().is_none_or(|pattern| pattern.is_match(&arguments))
                && !tool.unless.as_ref().is_some_and(|pattern| pattern.is_match(&arguments))
        };
        tools.retain(matches);
        tools
    }

    pub(super) fn is_known_program(&self, program: &str) -> bool {
        self.facts.catalog.tools_of(program).next().is_some()
    }

    pub(super) fn record_program(&mut self, words: impl Into<Words>, shell: &Shell<'a>) {
        let words = words.into();
        let mut tools = self.tools_for(&words);
        tools.retain(|tool| {
            tool.reach != Reach::Tsconfig || !tool.has_role(Role::Build) || self.facts.emits(&words, &shell.directory)
        });
        tools.retain(|tool| !self.facts.lacks_manifest(&words[0], tool));
        tools.retain(|tool| !self.facts.is_removed_command(tool, &words, &shell.directory));
        let configured_loss =
            tools.iter().find_map(|tool| self.facts.configured_loss(&tool.id, &words, &shell.directory));
        let does_nothing = grammar().is_utility(&words[0])
            || is_unknown(&words[0])
            || self.is_known_program(&words[0]) && !is_launcher(&words);
        let kind = if tools.is_empty() && does_nothing { Kind::Utility } else { Kind::Program };
        let loss = losing_flag(&words, shell);
        let only_reports = tools.iter().any(|tool| {
            let fails_with = self.facts.catalog.check(&tool.id).and_then(|check| check.fails_with.as_ref());
            fails_with.is_some_and(|pattern| {
                let arguments = words[1..].join(" ");
                tool.only_checks(&arguments) && !pattern.is_match(&arguments)
            })
        });
        let invocation = self.record(kind, words, shell);
        invocation.tools = tools;
        if only_reports {
            invocation.failure = invocation.failure.only_reported();
        }
        invocation.failure = invocation.failure.lost(loss.or(configured_loss));
    }
}

/// A known program that is used to start something of the repository's own.
fn is_launcher(words: &[String]) -> bool {
    grammar().common.launchers.has(&words[0]) && words.len() > 1 && !grammar().common.only_prints.has(&words[1])
}

/// The flag with which a command succeeds whatever it finds.
pub(super) fn losing_flag(words: &[String], shell: &Shell<'_>) -> Option<Loss> {
    let settings = [&grammar().program(&words[0]).loses_failure, &grammar().common.loses_failure];
    settings
        .iter()
        .find_map(|it| setting_among(&words[1..], it))
        .map(|flag| Loss::by_setting(flag, shell.path, shell.line))
}
