//! A call of a task, followed into the tasks that it needs and the commands that it runs.

use super::arguments::line;
use super::walker::{Call, Shell, Walker};
use super::{Kind, is_unknown};
use crate::facts::tasks::{Runner, ShellText, TaskFile};
use crate::parse::shell;
use crate::pattern::wildcard;

impl<'a> Walker<'_, 'a> {
    pub(super) fn call_all(
        &mut self,
        runner: Runner,
        file: Option<&TaskFile<'a>>,
        names: &[&str],
        arguments: &[String],
        shell: &Shell<'a>,
    ) {
        match file {
            Some(file) if names.is_empty() => {
                file.default.iter().for_each(|name| self.call(runner, Some(file), name, arguments, shell))
            }
            None if names.is_empty() => self.call(runner, None, "", arguments, shell),
            _ => names.iter().for_each(|name| self.call(runner, file, name, arguments, shell)),
        }
    }

    pub(super) fn run_task(&mut self, runner: Runner, name: &str, arguments: &[String], shell: &Shell<'a>) {
        let file = self.facts.task_file_for(&shell.directory, runner);
        self.call(runner, file.as_deref(), name, arguments, shell);
    }

    pub(super) fn call(
        &mut self,
        runner: Runner,
        file: Option<&TaskFile<'a>>,
        name: &str,
        arguments: &[String],
        shell: &Shell<'a>,
    ) {
        if self.is_exhausted() {
            return;
        }
        let words = line(&[runner.command(), name], &[]);
        let definitions = file.map(|file| file.definitions(name)).unwrap_or_default();
        let (Some(file), false) = (file, definitions.is_empty() || is_unknown(name)) else {
            let is_open = file.is_some_and(|file| file.is_open);
            if is_unknown(name) || name.contains('*') {
                self.record(Kind::Utility, words, shell);
            } else if !is_open {
                self.record(Kind::Dangling, words, shell);
            } else if let Some(program) = runner.supplied_by() {
                self.record_program(line(&[program, name], &[]), shell);
            } else {
                self.record(Kind::Task, words, shell).is_unread = true;
            }
            return;
        };
        let start = self.graph.invocations.len();
        self.record(Kind::Task, words, shell).directory = file.dir.to_owned();
        let call = Call::Task { runner, path: file.path, name: name.to_owned(), arguments: arguments.to_vec() };
        if crate::facts::layout::is_vendored(file.path)
            || !self.may_continue(shell)
            || !self.is_new_call(call, &shell.failure)
        {
            return;
        }
        let mut outer = Shell { language: runner.language().or(shell.language), ..shell.called(Some(arguments)) };
        if !runner.expands_in_place() {
            file.dir.clone_into(&mut outer.directory);
        }
        outer.variables.extend(file.environment.iter());
        outer.variables.set("task_name", name.to_owned());
        for task in definitions {
            let (before, after) = task.name.split_once('*').unwrap_or_default();
            outer.variables.set(
                "task_stem",
                name.strip_prefix(before).and_then(|it| it.strip_suffix(after)).unwrap_or(name).to_owned(),
            );
            let via = Shell {
                trail: outer.trail.then(crate::evidence::Link::new(task.path, task.line, name)),
                ..outer.clone()
            };
            for need in &task.needs {
                let matching = file.tasks.iter().take_while(|_| runner == Runner::Mise && need.contains('*'));
                let mut needed: Vec<&str> =
                    matching.map(|it| it.name.as_str()).filter(|it| wildcard(need, it)).collect();
                needed.extend(file.defines(need).then_some(need.as_str()));
                needed.extend(
                    file.definitions(need)
                        .iter()
                        .any(|it| it.name != "*" && !need.contains(['.', '$']))
                        .then_some(need.as_str()),
                );
                needed.dedup();
                needed.into_iter().for_each(|need| self.call(runner, Some(file), need, &[], &via));
            }
            let directory = self.directory_at(&task.directory, &outer);
            for (index, script) in task.scripts.iter().enumerate() {
                let takes_arguments =
                    runner.appends_arguments() && index + 1 == task.scripts.len() && !arguments.is_empty();
                let text = if takes_arguments {
                    format!("{} {}", script.text.trim_end(), shell::join(arguments))
                } else {
                    script.text.clone()
                };
                self.run_text(
                    &ShellText { text, ..script.clone() },
                    &mut Shell { directory: directory.clone(), ..outer.clone() },
                );
            }
        }
        self.assign_purpose(
            start,
            arguments.first().filter(|_| runner.expands_in_place()).map_or(name, String::as_str),
        );
    }
}
