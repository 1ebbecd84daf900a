//! The tasks and scripts that a project declares, as a person would start them.

use super::{Project, Purpose, Seat, Step, quoted};
use crate::catalog::{Role, grammar};
use crate::facts::graph::{Invocation, Origin};
use crate::facts::tasks::Runner;
use crate::support::paths;

impl<'a> Project<'_, 'a> {
    /// The tasks and scripts in `dir` whose name announces the purpose.
    pub(super) fn tasks_in(&self, dir: &str, purpose: Purpose, seat: Seat) -> Vec<Step> {
        let mut commands = Vec::new();
        let runners: Vec<Runner> =
            Runner::all().filter(|runner| self.facts.task_file(dir, *runner).is_some()).collect();
        for name in purpose.names() {
            for &runner in runners.iter().filter(|runner| self.has_task(dir, **runner, name)) {
                // Cargo's alias `dev` is by custom a tool of the maintainers, and no way to start the product.
                if runner == Runner::Cargo && purpose == Purpose::Run {
                    continue;
                }
                if let Some(starter) = self.starter(runner, seat) {
                    commands.push(format!("{starter} {name}"));
                }
            }
            let patterns = ["script", "scripts", "bin"].map(|it| [format!("{it}/{name}"), format!("{it}/{name}.sh")]);
            let scripts = self.facts.tree.find_all(dir, patterns.as_flattened());
            commands.extend(scripts.into_iter().filter_map(|path| self.script_call(dir, path)));
        }
        commands.into_iter().map(|text| Step::new(purpose, dir, text)).collect()
    }

    fn script_call(&self, dir: &str, path: &str) -> Option<String> {
        let relative = quoted(paths::strip(path, dir).filter(|it| it.contains('/'))?);
        if self.facts.tree.is_executable(path) {
            return Some(relative);
        }
        path.ends_with(".sh").then(|| format!("bash {relative}"))
    }

    /// The smallest task or script that does a check and no more than checks, such as `test:types` or `fix:format`.
    pub(super) fn under_another_name(&self, purpose: Purpose, seat: Seat, dirs: &[&str]) -> Option<Step> {
        (purpose.is_a_check() && purpose != Purpose::Test).then_some(())?;
        let (graph, mut found) = (self.facts.graph(), Vec::new());
        for entry in &graph.entries {
            let (dir, name) = match &entry.origin {
                Origin::Task { dir, name, .. } => (*dir, name.as_str()),
                Origin::Script(path) => (paths::parent(paths::parent(path)), paths::stem(path)),
                _ => continue,
            };
            let run = graph.run_by(entry);
            let does_more = |it: &Invocation<'a>| {
                it.has_role(Role::Test)
                    || it.has_role(Role::Run)
                    || (it.has_role(Role::Build) && !self.serves(it, purpose))
            };
            if !dirs.contains(&dir)
                || !run.iter().any(|it| self.serves(it, purpose))
                || run.iter().any(does_more)
                || grammar().idioms.special_tasks.is_match(name)
            {
                continue;
            }
            let text = match &entry.origin {
                Origin::Task { runner, .. } if self.has_task(dir, *runner, name) => {
                    self.starter(*runner, seat).map(|starter| format!("{starter} {}", quoted(name)))
                }
                Origin::Script(path) => self.script_call(dir, path),
                _ => None,
            };
            let tools = run.iter().filter(|it| !it.tools.is_empty()).count();
            found.extend(text.map(|text| (tools, Step::new(purpose, dir, text))));
        }
        found.retain(|(_, step)| {
            self.is_served_by(step) && (purpose == Purpose::Format || !step.mends_files(self.facts))
        });
        found.into_iter().min_by_key(|(tools, step)| (*tools, step.text.len())).map(|(_, step)| step)
    }

    /// Whether the runner itself would find the task in a fresh clone.
    fn has_task(&self, dir: &str, runner: Runner, name: &str) -> bool {
        let Some(file) = self.facts.task_file(dir, runner).filter(|file| file.defines(name)) else { return false };
        match runner {
            // The targets of nx are read as scripts too.
            Runner::Npm => self.facts.tree.data(&paths::child(dir, "package.json"))["scripts"][name].exists(),
            // A template is no Makefile until the project is configured.
            Runner::Make => paths::extension(file.path).is_empty(),
            _ => true,
        }
    }

    /// Whether the program that starts a task is one that this project's people, or a new CI job, have.
    pub(super) fn can_start(&self, program: &str, seat: Seat) -> bool {
        let first_word = |text: &str| text.split(' ').next() == Some(program);
        Runner::all().filter_map(|runner| self.starter(runner, seat)).chain(self.word("exec")).any(|it| first_word(&it))
    }

    /// What a person types before a task's name in this project.
    fn starter(&self, runner: Runner, seat: Seat) -> Option<String> {
        let program = runner.command().split(' ').next().unwrap_or_default();
        let packages = [program, &program.replace("poe", "poethepoet")];
        match runner {
            Runner::Npm => self.word("script"),
            Runner::Composer => Some("composer run".to_owned()),
            Runner::Tox | Runner::Nox | Runner::Invoke | Runner::Poe | Runner::Rake if self.installs(&packages) => {
                self.fill(&format!("{{exec}} {}", runner.command()))
            }
            Runner::Make | Runner::Cargo | Runner::Declared(_) => Some(runner.command().to_owned()),
            _ if seat == Seat::Ci && self.word("exec").as_deref() != Some(runner.command()) => None,
            _ => Some(runner.command().to_owned()),
        }
    }
}
