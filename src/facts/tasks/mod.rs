//! The tasks that task runners define, in one shape.

mod declared;
pub(crate) mod embedded;
pub(crate) mod hooks;
mod just;
mod make;
mod manifests;
mod python;
mod rake;
mod taskfile;
mod tox;

use std::sync::Arc;

use super::loss::Loss;
use super::{Declarations, Environment};
pub(crate) use crate::catalog::Runner;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::wildcard;
use crate::support::paths;

const MAX_TASKS: usize = 5000;

/// Shell text and where it starts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ShellText<'a> {
    pub(crate) path: &'a str,
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) shell: ShellOptions,
    /// The setting by which its runner ignores its failure.
    pub(crate) loss: Option<Loss>,
}

impl<'a> ShellText<'a> {
    pub(crate) fn new(path: &'a str, line: usize, text: &str) -> Self {
        Self { path, line, text: text.to_owned(), shell: ShellOptions::PLAIN, loss: None }
    }

    pub(crate) fn in_shell(self, shell: ShellOptions) -> Self {
        Self { shell, ..self }
    }

    pub(crate) fn of(path: &'a str, node: &Node) -> Self {
        Self::new(path, node.text_line, node.str())
    }

    /// A line of a recipe, where a leading `@` silences it and a leading `-` ignores its failure.
    fn recipe(path: &'a str, line: usize, text: &str) -> Self {
        let command = text.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let is_ignored = text[..text.len() - command.len()].contains('-');
        Self { loss: is_ignored.then(|| Loss::by_setting("-", path, line)), ..Self::new(path, line, command) }
    }
}

#[derive(Default)]
pub(crate) struct TaskFile<'a> {
    pub(crate) path: &'a str,
    pub(crate) dir: &'a str,
    pub(crate) tasks: Vec<Task<'a>>,
    /// What runs when no task is named.
    pub(crate) default: Vec<String>,
    pub(crate) environment: Environment,
    /// Whether a framework, plugin or generator can supply tasks that are not listed.
    pub(crate) is_open: bool,
    /// The tasks by name, and under `*` those whose name is a pattern. It is filled when the file has been read.
    by_name: foldhash::HashMap<String, Vec<usize>>,
}

#[derive(Clone, Default)]
pub(crate) struct Task<'a> {
    /// A `*` stands for any text.
    pub(crate) name: String,
    pub(crate) path: &'a str,
    pub(crate) line: usize,
    /// The tasks that run first.
    pub(crate) needs: Vec<String>,
    /// Each runs in a shell of its own.
    pub(crate) scripts: Vec<ShellText<'a>>,
    /// Relative to the file's directory.
    pub(crate) directory: String,
    /// It runs the same as an earlier task, for another version, and so is followed only where it is called.
    pub(crate) is_variant: bool,
}

impl<'a> Task<'a> {
    fn new(name: &str, path: &'a str, line: usize) -> Self {
        Self { name: name.to_owned(), path, line, ..Self::default() }
    }

    fn alias(name: &str, of: &str, path: &'a str, line: usize) -> Self {
        Self { needs: vec![of.to_owned()], ..Self::new(name, path, line) }
    }
}

impl<'a> TaskFile<'a> {
    fn scripts_mut(&mut self) -> impl Iterator<Item = &mut ShellText<'a>> {
        self.tasks.iter_mut().flat_map(|task| &mut task.scripts)
    }

    /// The definitions of a task: those by its name, or else the most specific pattern.
    pub(crate) fn definitions(&self, name: &str) -> Vec<&Task<'a>> {
        let mut found: Vec<_> = self.named(name).collect();
        if found.iter().all(|task| task.scripts.is_empty()) {
            let patterns = self.listed_under("*").filter(|task| wildcard(&task.name, name));
            found.extend(patterns.max_by_key(|task| task.name.len()).filter(|it| found.is_empty() || it.name != "*"));
        }
        found
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    fn named<'f>(&'f self, name: &str) -> impl Iterator<Item = &'f Task<'a>> {
        self.listed_under(if name.contains('*') { "*" } else { name }).filter(move |task| task.name == name)
    }

    fn listed_under(&self, key: &str) -> impl Iterator<Item = &Task<'a>> + use<'_, 'a> {
        self.by_name.get(key).into_iter().flatten().map(|&index| &self.tasks[index])
    }
}

impl<'a> Declarations<'a> {
    /// The runner's file in `dir` itself.
    pub(crate) fn task_file(&self, dir: &str, runner: Runner) -> Option<Arc<TaskFile<'a>>> {
        let dir = self.tree.directory(dir)?;
        self.task_files.get((dir, runner), || {
            self.tree
                .find_all(dir, runner.files())
                .into_iter()
                .find_map(|path| self.read_tasks(dir, path, runner))
                .map(Arc::new)
        })
    }

    /// The file that the runner would use when started in `dir`.
    pub(crate) fn task_file_for(&self, dir: &str, runner: Runner) -> Option<Arc<TaskFile<'a>>> {
        paths::upward(dir)
            .take(if runner.looks_up() { usize::MAX } else { 1 })
            .find_map(|dir| self.task_file(dir, runner))
    }

    pub(crate) fn read_tasks(&self, dir: &'a str, path: &'a str, runner: Runner) -> Option<TaskFile<'a>> {
        let mut file = TaskFile { path, dir, ..TaskFile::default() };
        match runner {
            Runner::Npm => manifests::npm(self, &mut file),
            Runner::Deno => manifests::table(&self.tree.data(path)["tasks"], "", &mut file),
            Runner::Composer => manifests::composer(self, &mut file),
            Runner::Cargo => manifests::cargo_aliases(self, &mut file),
            Runner::Mise => manifests::mise(self, &mut file),
            Runner::Make => make::read(self, &mut file),
            Runner::Just => just::read(self, &mut file),
            Runner::Task => taskfile::read(self, &mut file),
            Runner::Rake => rake::read(self, &mut file),
            Runner::Nox | Runner::Invoke => python::functions(self, &mut file),
            Runner::Tox => tox::read(self, &mut file),
            Runner::Poe | Runner::Pdm | Runner::Pixi | Runner::Hatch => python::scripts(self, runner, &mut file),
            Runner::Declared(_) => declared::read(self, runner, runner.table()?, &mut file),
        }
        if let Some(first) = file.tasks.get(MAX_TASKS) {
            self.tree.warn(first.path, first.line, "it has more than the limit of 5,000 tasks; the rest are not read");
            file.is_open = true;
            file.tasks.truncate(MAX_TASKS);
        }
        // A file that cannot be read may define anything, so nothing dangles because of it.
        file.is_open |= self.tree.try_text(path).is_none();
        for (index, task) in file.tasks.iter().enumerate() {
            file.by_name
                .entry(if task.name.contains('*') { "*" } else { &task.name }.to_owned())
                .or_default()
                .push(index);
        }
        let is_shared_file = matches!(paths::name(path), "pyproject.toml" | "tasks.py" | "tox.ini");
        (!file.tasks.is_empty() || !is_shared_file).then_some(file)
    }
}
