//! The command lines of task runners: which tasks they name.

use super::arguments::{CommandLine, flag_values, has_flag, line, operands, setting_among, split_dashes, split_flags};
use super::walker::{Shell, Walker};
use super::{is_unknown, purpose_of};
use crate::catalog::{Program, Role, Takes, TaskCall, grammar};
use crate::facts::tasks::Runner;
use crate::pattern::{any_wildcard, regex};
use crate::support::paths;

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_task_runner(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        if program.tasks.is_empty() {
            return false;
        }
        let own = split_dashes(words).0;
        if CommandLine::parse(own).only_prints() || has_flag(own, &grammar().common.lists_tasks) {
            return false;
        }
        let from_verb = split_flags(&words[1..], program).1;
        let verb = from_verb.first().map_or("", String::as_str);
        for call in &program.tasks {
            let Some(runner) = Runner::named(&call.runner) else { continue };
            let fits = (call.verbs.is_empty() || call.verbs.has(verb))
                && (call.names.is_empty() || any_wildcard(&call.names, verb));
            if !fits {
                continue;
            }
            let arguments = if call.verbs.is_empty() { &words[1..] } else { &from_verb[1..] };
            // What follows the name of a single task is that task's.
            let own = match call.takes {
                Takes::Each | Takes::ByFlag | Takes::Targets | Takes::None => own,
                _ => &words[..words.len() - split_flags(arguments, program).1.len()],
            };
            let mut shell = self.moved(own, program, shell);
            if call.needs_file && self.facts.task_file_for(&shell.directory, runner).is_none() {
                continue;
            }
            if let Some(flag) = setting_among(own, &program.loses_failure) {
                shell.lose_by(flag);
            }
            if call.takes == Takes::None {
                self.own_command(runner, call, words, &shell);
                return true;
            }
            return self.named_tasks(runner, call, arguments, program, &shell);
        }
        false
    }

    /// Calls the tasks that the arguments name, and says whether the command is thereby dealt with.
    fn named_tasks(
        &mut self,
        runner: Runner,
        call: &TaskCall,
        arguments: &[String],
        program: &Program,
        shell: &Shell<'a>,
    ) -> bool {
        let from_name = split_flags(arguments, program).1;
        match call.takes {
            Takes::Each => self.each_operand(runner, arguments, program, shell),
            Takes::ByFlag => self.named_by_flag(runner, call, arguments, shell),
            Takes::Targets => self.make(arguments, program, shell),
            Takes::Recipes => self.just(from_name, program, shell),
            Takes::One => return self.one_task(runner, from_name, shell, true),
            Takes::OneIfDefined => return self.one_task(runner, from_name, shell, false),
            Takes::OneIfLikely => {
                let role = from_name.first().and_then(|name| purpose_of(name));
                return self.one_task(runner, from_name, shell, role.is_some_and(|role| role != Role::Run));
            }
            Takes::OneOrCommand => self.task_or_command(runner, from_name, shell),
            Takes::None => return false,
        }
        true
    }

    /// The shell in the directory that the program's flags among `words` name.
    pub(super) fn moved(&self, words: &[String], program: &Program, shell: &Shell<'a>) -> Shell<'a> {
        match flag_values(words, &program.directory_flags).pop() {
            Some(written) => Shell { directory: self.directory_at(written, shell), ..shell.clone() },
            None => shell.clone(),
        }
    }

    /// A command of the runner itself, such as `composer install`.
    fn own_command(&mut self, runner: Runner, call: &TaskCall, words: &[String], shell: &Shell<'a>) {
        self.record_program(words.to_vec(), shell);
        let file = self.facts.task_file(&shell.directory, runner);
        if let (Some(name), Some(file)) = (&call.then, file)
            && file.defines(name)
        {
            self.call(runner, Some(&file), name, &[], &Shell { depth: shell.depth + 1, ..shell.clone() });
        }
    }

    fn make(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) {
        let other = flag_values(words, &program.file_flags).pop().and_then(|it| self.script_at(it, shell));
        let dir = self.facts.tree.directory(&shell.directory);
        let file = match other.zip(dir) {
            Some((path, dir)) => self.facts.read_tasks(dir, path, Runner::Make).map(std::sync::Arc::new),
            None => self.facts.task_file(&shell.directory, Runner::Make),
        };
        let is_target = |word: &&str| !word.contains('=') && word.parse::<u32>().is_err() && *word != "$(…)";
        let mut targets: Vec<&str> = operands(words, program).into_iter().filter(is_target).collect();
        let generators = ["CMakeLists.txt", "configure", "configure.ac", "Makefile.PL", "meson.build"];
        let is_generated = match &file {
            Some(file) => file.path.ends_with(".am"),
            None => dir.is_none() || self.facts.tree.nearest(&shell.directory, &generators).is_some(),
        };
        let is_defined = |target: &&str| file.as_ref().is_some_and(|file| file.defines(target));
        if !is_generated || targets.iter().any(is_defined) {
            return self.call_all(Runner::Make, file.as_deref(), &targets, &[], shell);
        }
        // What a generated Makefile's standard targets do is known without it.
        let committed = paths::upward(&shell.directory).find_map(|dir| self.facts.tree.directory(dir));
        let shell = Shell { directory: committed.unwrap_or_default().to_owned(), ..shell.clone() };
        if targets.is_empty() {
            targets.push("all");
        }
        for target in targets {
            self.record_program(line(&[Runner::Make.command(), target], &[]), &shell);
        }
    }

    fn just(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) {
        let mut given: Vec<String> = words.iter().skip_while(|word| word.contains('=')).cloned().collect();
        // `just infra/apply` is the recipe `apply` of the justfile in `infra`.
        if let Some((dir, name)) = given.first().and_then(|first| first.rsplit_once('/')) {
            let (shell, name) = (Shell { directory: self.directory_at(dir, shell), ..shell.clone() }, name.to_owned());
            given.splice(..1, (!name.is_empty()).then_some(name));
            let file = self.facts.task_file_for(&shell.directory, Runner::Just);
            return self.call_all(
                Runner::Just,
                file.as_deref(),
                &operands(&given[..given.len().min(1)], program),
                &[],
                &shell,
            );
        }
        let file = self.facts.task_file_for(&shell.directory, Runner::Just);
        let defines = |name: &str| file.as_ref().is_some_and(|file| file.defines(name));
        match &given[..] {
            [module, name, rest @ ..] if defines(&format!("{module}::{name}")) => {
                self.call(Runner::Just, file.as_deref(), &format!("{module}::{name}"), rest, shell)
            }
            [name, rest @ ..] if !rest.iter().all(|it| defines(it)) => {
                self.call(Runner::Just, file.as_deref(), name, rest, shell)
            }
            names => self.call_all(Runner::Just, file.as_deref(), &operands(names, program), &[], shell),
        }
    }

    /// Calls the task that the first word names. Unless `must_exist`, says no where there is none.
    fn one_task(&mut self, runner: Runner, words: &[String], shell: &Shell<'a>, must_exist: bool) -> bool {
        let [name, rest @ ..] = words else { return false };
        let file = self.facts.task_file_for(&shell.directory, runner);
        // In `test: ["migrate", "test"]`, the second step is the runner's own command and no call of the task.
        let is_its_own_step = runner.table().is_some()
            && shell.variables.get("task_name") == Some(name.as_str())
            && file.as_ref().is_some_and(|file| file.path == shell.path);
        let is_defined = file.as_ref().is_some_and(|file| file.defines(name));
        if is_its_own_step || !(must_exist || is_defined) {
            return false;
        }
        let arguments: Vec<String> =
            rest.iter().filter(|word| runner.expands_in_place() || *word != "--").cloned().collect();
        self.call(runner, file.as_deref(), name, &arguments, shell);
        true
    }

    fn task_or_command(&mut self, runner: Runner, words: &[String], shell: &Shell<'a>) {
        if self.one_task(runner, words, shell, false) {
            return;
        }
        if let [first, rest @ ..] = words {
            // Hatch puts the environment before the command, as in `lint:ruff`.
            self.run_inner(&line(&[first.rsplit(':').next().unwrap_or(first)], rest), shell);
        }
    }

    fn each_operand(&mut self, runner: Runner, words: &[String], program: &Program, shell: &Shell<'a>) {
        let (own, passed) = split_dashes(words);
        let names = operands(own, program).into_iter().filter(|it| !it.contains('=') && !it.contains('/'));
        let names: Vec<&str> = names.map(|it| it.split('[').next().unwrap_or(it)).collect();
        let file = self.facts.task_file_for(&shell.directory, runner);
        self.call_all(runner, file.as_deref(), &names, passed, shell);
    }

    fn named_by_flag(&mut self, runner: Runner, call: &TaskCall, words: &[String], shell: &Shell<'a>) {
        let (own, passed) = split_dashes(words);
        let mut lists = flag_values(own, &call.flags);
        // A short flag may have its value attached, as in `-elint`.
        for flag in call.flags.iter().filter(|flag| flag.len() == 2) {
            let attached = own.iter().filter_map(|word| word.strip_prefix(flag.as_str()));
            lists.extend(attached.filter(|value| !value.is_empty() && !value.starts_with('=')));
        }
        if lists.is_empty() {
            lists.extend(call.variable.as_ref().and_then(|name| shell.variables.get(name)));
        }
        // nox adds the Python version and parameters to a session's name; tox has one base for all such names.
        let plain = |name: &str| match runner {
            Runner::Nox => regex!(r"-(?:\d|\$|pypy).*|\(.*").replace(name, "").into_owned(),
            _ if is_unknown(name) => "py".to_owned(),
            _ => name.to_owned(),
        };
        let names: Vec<String> = lists.iter().flat_map(|list| list.split(',')).map(plain).collect();
        let names: Vec<&str> =
            names.iter().map(String::as_str).filter(|it| !it.is_empty() && !is_unknown(it)).collect();
        let file = self.facts.task_file_for(&shell.directory, runner);
        self.call_all(runner, file.as_deref(), &names, passed, shell);
    }
}
