//! Calls of task runners, followed into the tasks.

use super::arguments::{flag_values, has_flag, line, operands, split_dashes, split_flags};
use super::walker::{Shell, Walker};
use super::{Kind, is_unknown};
use crate::catalog::Role;
use crate::facts::tasks::{Runner, ShellText, TaskFile};
use crate::parse::shell;
use crate::paths;
use crate::pattern::wildcard;

const COMPOSER_COMMANDS: &str = "about archive audit browse bump check-platform-reqs clear-cache clearcache config create-project \
    depends diagnose dump-autoload dumpautoload fund global help init install i licenses list outdated prohibits reinstall \
    remove require search self-update selfupdate show status suggests update u upgrade validate why why-not normalize bin";

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_task_runner(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let rest = &words[1..];
        if has_flag(split_dashes(rest).0, &["--version", "--help", "--list", "--list-all", "--summary"]) {
            return false;
        }
        let verb = rest.first().map_or("", String::as_str);
        match (words[0].as_str(), verb) {
            ("make", _) if has_flag(rest, &["-n", "--dry-run"]) => return false,
            ("make", _) => self.make(rest, shell),
            ("just", _) if has_flag(rest, &["-l", "--fmt", "--choose"]) => return false,
            ("just", _) => self.just(rest, shell),
            ("task", _) if self.facts.task_file_for(&shell.directory, Runner::Task).is_none() => {
                return self.first_operand(Runner::Poe, rest, shell, false);
            }
            ("task", _) if has_flag(rest, &["-l", "-a"]) => return false,
            ("task", _) => self.each_operand(
                Runner::Task,
                rest,
                &["-d", "--dir", "-t", "--taskfile"],
                &self.moved(rest, &["-d", "--dir"], shell),
            ),
            ("rake", "-T") => return false,
            ("rake", _) => self.each_operand(Runner::Rake, rest, &["-f", "-C"], shell),
            ("rails", _) if verb.contains(':') || verb == "spec" => self.each_operand(Runner::Rake, rest, &[], shell),
            ("invoke" | "inv", _) => self.each_operand(Runner::Invoke, rest, &[], shell),
            ("tox", "list" | "l" | "config" | "-l" | "-a" | "-av" | "devenv") => return false,
            ("tox", _) => self.named_by_flag(Runner::Tox, rest, &["-e", "--env"], "TOXENV", shell),
            ("nox", "-l") => return false,
            ("nox", _) => {
                self.named_by_flag(Runner::Nox, rest, &["-s", "-e", "--session", "--sessions"], "NOXSESSION", shell)
            }
            ("composer", _) => return self.composer(words, shell),
            ("poe", _) => return self.first_operand(Runner::Poe, rest, shell, true),
            ("deno", "task") => return self.first_operand(Runner::Deno, &rest[1..], shell, true),
            ("mise", "run" | "r") => return self.first_operand(Runner::Mise, &rest[1..], shell, true),
            ("mise", _) => {
                return self.first_operand(
                    Runner::Mise,
                    rest,
                    shell,
                    super::purpose_of(verb).is_some_and(|it| it != Role::Run),
                );
            }
            ("pdm" | "rye", "run") => self.task_or_command(Runner::Pdm, &rest[1..], shell),
            ("pdm", _) => return self.first_operand(Runner::Pdm, rest, shell, false),
            ("pixi", "run") => self.task_or_command(Runner::Pixi, &rest[1..], shell),
            ("hatch", "run") => self.task_or_command(Runner::Hatch, &rest[1..], shell),
            ("cargo", _) => return self.first_operand(Runner::Cargo, rest, shell, false),
            _ => return false,
        }
        true
    }

    /// The shell in the directory that one of `flags` names.
    pub(super) fn moved(&self, words: &[String], flags: &[&str], shell: &Shell<'a>) -> Shell<'a> {
        let directory =
            flag_values(words, flags).pop().map_or_else(|| shell.directory.clone(), |it| self.directory_at(it, shell));
        Shell { directory, ..shell.clone() }
    }

    fn make(&mut self, words: &[String], shell: &Shell<'a>) {
        let mut shell = self.moved(words, &["-C", "--directory"], shell);
        if has_flag(words, &["-i", "--ignore-errors"]) {
            shell.lose_by("--ignore-errors");
        }
        let other = flag_values(words, &["-f", "--file"]).pop().and_then(|it| self.script_at(it, &shell));
        let dir = self.facts.tree.directory(&shell.directory);
        let file = match other.zip(dir) {
            Some((path, dir)) => self.facts.read_tasks(dir, path, Runner::Make).map(std::rc::Rc::new),
            None => self.facts.task_file(&shell.directory, Runner::Make),
        };
        let is_target = |word: &&str| !word.contains('=') && word.parse::<u32>().is_err() && *word != "$(…)";
        let targets: Vec<&str> =
            operands(words, &["-C", "-f", "--directory", "--file", "-I", "-o"]).into_iter().filter(is_target).collect();
        let generators = ["CMakeLists.txt", "configure", "configure.ac", "Makefile.PL", "meson.build"];
        let is_generated = file.as_ref().map_or_else(
            || dir.is_none() || self.facts.tree.nearest(&shell.directory, &generators).is_some(),
            |it| it.path.ends_with(".am"),
        );
        if is_generated && targets.iter().all(|target| file.as_ref().is_none_or(|file| !file.defines(target))) {
            // What a generated Makefile's standard targets do is known without it.
            let directory = paths::upward(&shell.directory)
                .find_map(|it| self.facts.tree.directory(it))
                .unwrap_or_default()
                .to_owned();
            let shell = Shell { directory, ..shell };
            return if targets.is_empty() { vec!["all"] } else { targets }
                .into_iter()
                .for_each(|it| self.record_program(line(&["make", it], &[]), &shell));
        }
        self.call_all(Runner::Make, file.as_deref(), &targets, &[], &shell);
    }

    fn just(&mut self, words: &[String], shell: &Shell<'a>) {
        let file = self.facts.task_file_for(&shell.directory, Runner::Just);
        let given: Vec<String> = split_flags(words, &["-f", "--justfile", "-d", "--working-directory"])
            .1
            .iter()
            .skip_while(|it| it.contains('='))
            .cloned()
            .collect();
        let defines = |name: &str| file.as_ref().is_some_and(|file| file.defines(name));
        match &given[..] {
            [module, name, rest @ ..] if defines(&format!("{module}::{name}")) => {
                self.call(Runner::Just, file.as_deref(), &format!("{module}::{name}"), rest, shell)
            }
            [name, rest @ ..] if !rest.iter().all(|it| defines(it)) => {
                self.call(Runner::Just, file.as_deref(), name, rest, shell)
            }
            names => self.call_all(Runner::Just, file.as_deref(), &operands(names, &[]), &[], shell),
        }
    }

    fn composer(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let shell = self.moved(words, &["-d", "--working-dir"], shell);
        let file = self.facts.task_file(&shell.directory, Runner::Composer);
        match split_flags(&words[1..], &["-d", "--working-dir"]).1 {
            [verb, rest @ ..] if matches!(verb.as_str(), "run" | "run-script") => {
                return self.first_operand(Runner::Composer, rest, &shell, true);
            }
            [verb, ..] if COMPOSER_COMMANDS.split(' ').any(|it| it == verb) => {
                self.record_program(words.to_vec(), &shell);
                if verb == "install" && file.as_ref().is_some_and(|file| file.defines("post-install-cmd")) {
                    self.call(
                        Runner::Composer,
                        file.as_deref(),
                        "post-install-cmd",
                        &[],
                        &Shell { depth: shell.depth + 1, ..shell },
                    );
                }
            }
            rest => return self.first_operand(Runner::Composer, rest, &shell, true),
        }
        true
    }

    /// Calls the task that the first operand names. Unless `must_exist`, says no where there is none.
    fn first_operand(&mut self, runner: Runner, words: &[String], shell: &Shell<'a>, must_exist: bool) -> bool {
        let [name, rest @ ..] = split_flags(words, &["-e", "--environment", "-C", "--cwd", "--timeout"]).1 else {
            return false;
        };
        let file = self.facts.task_file_for(&shell.directory, runner);
        let is_task = must_exist || file.as_ref().is_some_and(|file| file.defines(name));
        if is_task {
            let passes_dashes = runner == Runner::Cargo;
            let arguments: Vec<String> = rest.iter().filter(|word| passes_dashes || *word != "--").cloned().collect();
            self.call(runner, file.as_deref(), name, &arguments, shell);
        }
        is_task
    }

    fn task_or_command(&mut self, runner: Runner, words: &[String], shell: &Shell<'a>) {
        if !self.first_operand(runner, words, shell, false) {
            let mut command = split_flags(words, &["-e", "--environment"]).1.to_vec();
            // Hatch puts the environment before the command.
            command.iter_mut().take(1).for_each(|it| *it = it.rsplit(':').next().unwrap_or(it).to_owned());
            self.run_inner(&command, shell);
        }
    }

    fn each_operand(&mut self, runner: Runner, words: &[String], value_flags: &[&str], shell: &Shell<'a>) {
        let (own, passed) = split_dashes(words);
        let names = operands(own, value_flags).into_iter().filter(|it| !it.contains('=') && !it.contains('/'));
        let names: Vec<&str> = names.map(|it| it.split('[').next().unwrap_or(it)).collect();
        let file = self.facts.task_file_for(&shell.directory, runner);
        self.call_all(runner, file.as_deref(), &names, passed, shell);
    }

    fn named_by_flag(&mut self, runner: Runner, words: &[String], flags: &[&str], variable: &str, shell: &Shell<'a>) {
        let (own, passed) = split_dashes(words);
        let mut lists = flag_values(own, flags);
        lists.extend(
            own.iter().filter(|it| it.len() > 2 && !it.starts_with("--")).filter_map(|it| it.strip_prefix("-e")),
        );
        lists.extend(shell.variables.get(variable).map(String::as_str).filter(|_| lists.is_empty()));
        let file = self.facts.task_file_for(&shell.directory, runner);
        // nox adds the Python version and parameters to a session's name; tox has one base for all such names.
        let plain = |name: &'_ str| match runner {
            Runner::Nox => crate::pattern::regex!(r"-(?:\d|\$|pypy).*|\(.*").replace(name, "").into_owned(),
            _ => {
                if is_unknown(name) {
                    "py".to_owned()
                } else {
                    name.to_owned()
                }
            }
        };
        let names: Vec<String> = lists
            .iter()
            .flat_map(|list| list.split(','))
            .map(plain)
            .filter(|it| !it.is_empty() && !is_unknown(it))
            .collect();
        self.call_all(runner, file.as_deref(), &names.iter().map(String::as_str).collect::<Vec<_>>(), passed, shell);
    }

    fn call_all(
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
            return match file {
                _ if is_unknown(name) || name.contains('*') => drop(self.record(Kind::Utility, words, shell)),
                Some(file) if file.is_open && runner == Runner::Rake => {
                    self.record_program(line(&["rails", name], &[]), shell)
                }
                Some(file) if file.is_open => drop(self.record(Kind::Task, words, shell)),
                _ => drop(self.record(Kind::Dangling, words, shell)),
            };
        };
        let start = self.graph.invocations.len();
        self.record(Kind::Task, words, shell).directory = file.dir.to_owned();
        if crate::facts::layout::is_vendored(file.path)
            || !self.may_continue(shell)
            || !self.is_new_call(format!("task {runner:?} {} {name} {arguments:?}", file.path), &shell.failure)
        {
            return;
        }
        let mut outer = Shell { language: runner.language().or(shell.language), ..shell.called(Some(arguments)) };
        // A Cargo alias runs where it is typed; every other task runs beside its file.
        if runner != Runner::Cargo {
            file.dir.clone_into(&mut outer.directory);
        }
        file.environment.iter().for_each(|(name, value)| outer.set(name, value.clone()));
        outer.set("task_name", name.to_owned());
        for task in definitions {
            let (before, after) = task.name.split_once('*').unwrap_or_default();
            outer.set(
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
        self.assign_purpose(start, arguments.first().filter(|_| runner == Runner::Cargo).map_or(name, String::as_str));
    }
}
