//! The places from which commands start: CI steps, hooks, tasks, scripts, devcontainers and docs.

use std::collections::BTreeSet;

use super::walker::{Shell, Walker};
use super::{Origin, Trail};
use crate::catalog::grammar;
use crate::facts::ci::StepId;
use crate::facts::docs::Document;
use crate::facts::tasks::hooks::{Hook, PRE_COMMIT_FILES};
use crate::facts::tasks::{Runner, ShellText};
use crate::facts::{Declarations, layout};
use crate::parse::{Node, shell};
use crate::pattern::{any_wildcard, regex};
use crate::support::paths;

const SCRIPT_FOLDERS: [&str; 8] = ["bin", "script", "scripts", "tools", "hack", "ci", ".ci", "dev"];

/// A share of the entries that can be walked without the others.
pub(super) enum Start<'f, 'a> {
    CiJob(usize),
    Hooks(Vec<(Origin<'a>, Hook<'a>)>),
    Tasks(&'a str),
    Script(&'a str),
    Devcontainers,
    Page(&'f Document<'a>),
}

/// In the graph's order, which has the pages last.
pub(super) fn starts<'f, 'a>(facts: &'f Declarations<'a>) -> Vec<Start<'f, 'a>> {
    let files: Vec<&'a str> = facts.tree.files_outside(layout::is_foreign_directory).collect();
    let names: Vec<&str> =
        Runner::all().flat_map(|runner| runner.files()).map(|it| paths::name(it)).chain(PRE_COMMIT_FILES).collect();
    let with_tasks =
        files.iter().filter(|path| any_wildcard(&names, paths::name(path))).map(|path| paths::parent(path));
    let mut dirs: BTreeSet<&'a str> = with_tasks.chain([""]).collect();
    dirs.extend(facts.apps().list.iter().map(|app| app.path));

    let mut starts: Vec<Start> = (0..facts.ci().jobs.len()).map(Start::CiJob).collect();
    starts.push(Start::Hooks(hooks(facts, &dirs)));
    starts.extend(dirs.into_iter().filter(|dir| !layout::is_test_subject(dir)).map(Start::Tasks));
    starts.extend(files.into_iter().filter(|path| is_script(facts, path)).map(Start::Script));
    starts.push(Start::Devcontainers);
    starts.extend(facts.docs().contributor.iter().map(|page| Start::Page(page)));
    starts
}

fn hooks<'a>(facts: &Declarations<'a>, dirs: &BTreeSet<&'a str>) -> Vec<(Origin<'a>, Hook<'a>)> {
    let (mut hosted, mut local) = (Vec::new(), facts.lefthook_hooks());
    for dir in dirs {
        for config in facts.tree.find_all(dir, &PRE_COMMIT_FILES) {
            let (data, configured) = (facts.tree.data(config), facts.pre_commit_hooks(config));
            let is_hosted = |hook: &&Hook<'a>| {
                data["ci"].exists() && !data["ci"]["skip"].texts().contains(&&*hook.id) && hook.stages != ["manual"]
            };
            hosted.extend(configured.iter().filter(is_hosted).map(|hook| (Origin::HostedHooks, hook.clone())));
            local.extend(configured);
        }
        local.extend(facts.script_hooks(dir).into_iter().chain(facts.lint_staged_hooks(dir)));
    }
    // Git never starts a hook of the manual stage.
    let origin =
        |hook: &Hook<'a>| if hook.stages == ["manual"] { Origin::Script(hook.script.path) } else { Origin::Hook };
    hosted.into_iter().chain(local.into_iter().map(|hook| (origin(&hook), hook))).collect()
}

fn is_script(facts: &Declarations<'_>, path: &str) -> bool {
    let (dir, name) = (paths::parent(path), paths::name(path));
    let is_in_script_folder = SCRIPT_FOLDERS.contains(&paths::name(dir));
    match paths::extension(path) {
        "sh" | "bash" | "ps1" => true,
        "" => {
            (is_in_script_folder || dir.is_empty())
                && name != "configure"
                && !grammar().is_committed_launcher(name)
                && facts.tree.text(path).starts_with("#!")
        }
        _ => {
            is_in_script_folder
                && any_wildcard(&["setup", "bootstrap"], paths::stem(path))
                && layout::is_code(facts.catalog, &format!("script.{}", paths::extension(path)))
        }
    }
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn walk(&mut self, start: &Start<'_, 'a>) {
        match start {
            Start::CiJob(index) => self.ci_job(*index),
            Start::Hooks(hooks) => {
                for (origin, hook) in hooks {
                    self.entry(origin.clone(), |walker| walker.run_hook(hook, &Shell::default()));
                }
            }
            Start::Tasks(dir) => self.tasks(dir),
            Start::Script(path) => self.script(path),
            Start::Devcontainers => self.devcontainers(),
            Start::Page(page) => self.page(page),
        }
    }

    fn ci_job(&mut self, index: usize) {
        for (position, step) in self.facts.ci().jobs[index].steps.iter().enumerate() {
            for directory in self.step_directories(&step.directory) {
                let mut shell = Shell { directory, ..Shell::default() };
                shell.variables = step.environment.clone();
                shell.trail = step.via.iter().fold(Trail::default(), |trail, link| trail.then(link.clone()));
                (shell.failure, shell.fetched) = (shell.failure.lost(step.loss.clone()), step.fetched);
                self.entry(Origin::Ci { job: index, events: step.occasions.events() }, |walker| {
                    walker.run_texts(&step.scripts, step.shell, &mut shell);
                });
                if let Some(entry) = self.graph.entries.last_mut() {
                    entry.asks_about.clone_from(&step.asks_about);
                    for invocation in &mut self.graph.invocations[entry.invocations.clone()] {
                        invocation.ci_step = Some(StepId { job: index, step: position });
                    }
                }
            }
        }
    }

    /// `packages/${{ matrix.name }}`, with a matrix that is computed, stands for each app in `packages`.
    fn step_directories(&self, written: &str) -> Vec<String> {
        let mut each = Vec::new();
        if let Some(parent) = regex!(r"^(?:\./)?([\w./-]+)/\$\{_matrix\w*\}$").captures(written) {
            let apps = self.facts.apps().list.iter().filter(|app| paths::parent(app.path) == &parent[1]);
            each.extend(apps.map(|app| app.path.to_owned()));
        }
        if each.is_empty() { vec![self.directory_at(written, &Shell::default())] } else { each }
    }

    fn tasks(&mut self, dir: &'a str) {
        for runner in Runner::all() {
            let Some(file) = self.facts.task_file(dir, runner) else { continue };
            let mut shell = Shell::default();
            dir.clone_into(&mut shell.directory);
            let mut seen = BTreeSet::new();
            for task in file
                .tasks
                .iter()
                .filter(|task| !task.is_variant && !task.name.contains(['*', '$']) && seen.insert(&task.name))
            {
                (shell.path, shell.line) = (task.path, task.line);
                self.entry(Origin::Task { runner, dir, name: task.name.clone() }, |walker| {
                    walker.call(runner, Some(&file), &task.name, &[], &shell)
                });
            }
        }
    }

    /// A script is run from the top of the project that it belongs to.
    fn script(&mut self, path: &'a str) {
        let facts = self.facts;
        let has_manifest =
            |dir: &&str| facts.catalog.stacks.iter().any(|stack| facts.tree.first(dir, &stack.manifests).is_some());
        let mut shell = Shell::default();
        paths::upward(paths::parent(path)).find(has_manifest).unwrap_or_default().clone_into(&mut shell.directory);
        (shell.path, shell.line) = (path, 1);
        self.entry(Origin::Script(path), |walker| walker.call_script(path, None, &shell));
    }

    fn devcontainers(&mut self) {
        for path in self.facts.devcontainers() {
            let data = self.facts.tree.data(path);
            let hooks = ["onCreateCommand", "updateContentCommand", "postCreateCommand"].map(|key| &data[key]);
            let commands = hooks.into_iter().flat_map(|it| if it.is_map() { it.select("*") } else { vec![it] });
            let script = |node: &Node| {
                let text = if node.is_list() { shell::join(&node.texts()) } else { node.str().to_owned() };
                ShellText::new(path, node.line, &text.replace("${containerWorkspaceFolder}", super::ROOT))
            };
            let scripts: Vec<_> = commands.map(script).collect();
            self.entry(Origin::Devcontainer(path), |walker| {
                scripts.iter().for_each(|it| walker.run_text(it, &mut Shell::default()))
            });
        }
    }
}
