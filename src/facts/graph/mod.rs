//! The command graph: every declared command, followed through its calls to the programs that really run.

mod arguments;
mod assembly;
mod calls;
mod change_check;
mod ci_step;
mod containers;
mod documented;
mod ecosystems;
mod entries;
mod expand;
mod failure;
mod hook_runners;
mod interpreters;
mod nearby;
mod pages;
mod programs;
mod project_files;
mod purpose;
mod reach;
mod repeats;
mod runners;
mod scripts;
mod selection;
mod statements;
mod trail;
mod walker;
mod windows;
mod wrappers;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

pub(crate) use arguments::{CommandLine, flag_values, has_flag};
pub(super) use nearby::ByDirectory;
pub(crate) use purpose::purpose_of;
pub(super) use selection::Ignored;
pub(crate) use selection::Selection;
use trail::Trail;
pub(super) use walker::ScriptCaches;

use super::ci::{Events, StepId};
use super::loss::Loss;
use super::tasks::hooks::FileFilter;
use super::tasks::{Runner, ShellText};
use super::{Environment, Facts};
use crate::catalog::{Role, Tool};
use crate::evidence::Link;
use crate::support::paths;

/// Stands for the checkout's absolute path, so that `$PWD` and `$(dirname "$0")` can be followed.
pub(crate) const ROOT: &str = "/@";

/// The path in the tree that a command in `directory` means by `written`.
pub(crate) fn locate(directory: &str, written: &str) -> Option<String> {
    match paths::strip(written, ROOT) {
        _ if is_unknown(written) => None,
        Some(inside) => paths::join("", inside.trim_start_matches('/')),
        None => paths::join(directory, written),
    }
}

/// Whether a word holds a variable whose value is not known.
pub(crate) fn is_unknown(word: &str) -> bool {
    word.contains('$')
}

#[derive(Default)]
pub(crate) struct Graph<'a> {
    pub(crate) entries: Vec<Entry<'a>>,
    /// In the order in which each entry runs them.
    pub(crate) invocations: Vec<Invocation<'a>>,
    /// Each command of CI with all its words, wrappers and task runners included.
    pub(crate) typed: Vec<Invocation<'a>>,
    by_tool: HashMap<&'a str, Vec<usize>>,
    /// The entries of each page's commands, and of the tasks in each directory.
    by_place: HashMap<&'a str, Vec<usize>>,
}

/// A place from which commands start.
pub(crate) struct Entry<'a> {
    pub(crate) origin: Origin<'a>,
    pub(crate) invocations: Range<usize>,
    /// For a CI step, the variables and outputs that its condition and its script read.
    asks_about: BTreeSet<String>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Origin<'a> {
    Ci {
        job: usize,
        events: Events,
    },
    /// pre-commit.ci.
    HostedHooks,
    Hook,
    Task {
        runner: Runner,
        dir: &'a str,
        name: String,
    },
    Script(&'a str),
    Devcontainer(&'a str),
    /// `command` is an index into the page's commands.
    Doc {
        page: &'a str,
        command: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A known tool, or a program that is not known.
    Program,
    /// A shell or host utility, which checks and builds nothing.
    Utility,
    Task,
    Script,
    /// A task that is not defined, or a script that is not committed.
    Dangling,
}

/// The words of a command, which its invocations and its trail share.
pub(crate) type Words = Arc<[String]>;

#[derive(Clone)]
pub(crate) struct Invocation<'a> {
    pub(crate) kind: Kind,
    /// The program's name and its arguments, after wrappers. For a script, its path comes first.
    pub(crate) words: Words,
    pub(crate) tools: Vec<&'a Tool>,
    /// What an unknown program is for, going by the name of the task or script that runs it.
    pub(crate) purpose: Option<Role>,
    /// An extension of the language that an unknown program works on, where its runner tells.
    pub(crate) language: Option<&'a str>,
    pub(crate) directory: String,
    pub(crate) environment: Environment,
    pub(crate) entry: usize,
    /// How many tasks and scripts lie between it and its entry.
    pub(crate) depth: usize,
    /// Which of its entry's own commands led to it.
    pub(crate) statement: usize,
    /// Whether what runs it also fetches it.
    pub(crate) fetched: bool,
    /// The files of the hook that runs it.
    pub(crate) filter: Option<Arc<FileFilter>>,
    /// Whether a hook runner runs it, and so fails when it changes a file.
    pub(crate) is_hook: bool,
    /// The CI step that leads to it.
    ci_step: Option<StepId>,
    /// Whether it is a task whose definition cannot be read, such as one from an included file that is not committed.
    pub(crate) is_unread: bool,
    failure: failure::Failure<'a>,
    /// The same without its tools' own settings.
    failure_outside: failure::Failure<'a>,
    trail: Trail<'a>,
    /// Shared by all that run the same command in the same place. Most invocations are never asked about.
    known: std::sync::OnceLock<Arc<reach::Known<'a>>>,
}

impl Invocation<'_> {
    /// From its entry to itself.
    pub(crate) fn chain(&self) -> Vec<Link> {
        let mut chain: Vec<Link> = self.trail.links().collect();
        chain.reverse();
        chain.dedup();
        chain
    }

    pub(crate) fn first_link(&self) -> Option<Link> {
        self.trail.first()
    }

    pub(crate) fn last_link(&self) -> Option<Link> {
        self.trail.links().next()
    }

    /// What loses its failure within its own step or hook.
    pub(crate) fn own_loss(&self) -> Option<&Loss> {
        self.failure.loss(|_| false)
    }

    pub(crate) fn has_role(&self, role: Role) -> bool {
        self.purpose == Some(role) || self.tools.iter().any(|tool| tool.has_role(role))
    }

    /// What to call a tool that goes by several commands: the one that this runs.
    pub(crate) fn name_for(&self, tool: &Tool) -> String {
        let length = tool
            .command_patterns()
            .iter()
            .find_map(|pattern| Some((pattern, programs::matched_length(pattern, &self.words, tool)?)));
        length.map_or(&tool.id, |(pattern, _)| pattern).replace('*', "")
    }

    /// Whatever its words say, it does none of it.
    pub(crate) fn only_prints_text(&self) -> bool {
        matches!(self.program(), "echo" | "printf")
    }

    pub(crate) fn program(&self) -> &str {
        &self.words[0]
    }

    pub(crate) fn arguments(&self) -> String {
        self.words[1..].join(" ")
    }
}

impl<'a> Graph<'a> {
    fn index(&mut self) {
        let mut first_of_each = HashMap::default();
        for (index, invocation) in self.invocations.iter().enumerate().filter(|(_, it)| !it.tools.is_empty()) {
            let command = (&invocation.words, &invocation.directory, invocation.filter.as_ref().map(Arc::as_ptr));
            let known: &mut Arc<reach::Known<'a>> = first_of_each.entry(command).or_default();
            invocation.known.get_or_init(|| Arc::clone(known));
            for tool in &invocation.tools {
                self.by_tool.entry(&tool.id).or_default().push(index);
            }
        }
        for (index, entry) in self.entries.iter().enumerate() {
            if let Origin::Doc { page: place, .. } | Origin::Task { dir: place, .. } = entry.origin {
                self.by_place.entry(place).or_default().push(index);
            }
        }
    }

    pub(crate) fn origin(&self, invocation: &Invocation<'a>) -> &Origin<'a> {
        &self.entries[invocation.entry].origin
    }

    pub(crate) fn run_by(&self, entry: &Entry<'a>) -> &[Invocation<'a>] {
        &self.invocations[entry.invocations.clone()]
    }

    /// Those in CI come first, then hooks, tasks, scripts and docs.
    pub(crate) fn running(&self, tool: &Tool) -> impl Iterator<Item = &Invocation<'a>> + use<'_, 'a> {
        self.by_tool.get(tool.id.as_str()).into_iter().flatten().map(|&index| &self.invocations[index])
    }

    pub(crate) fn with_role(&self, role: Role) -> impl Iterator<Item = &Invocation<'a>> {
        self.invocations.iter().filter(move |invocation| invocation.has_role(role))
    }

    pub(crate) fn is_in_ci(&self, invocation: &Invocation<'a>) -> bool {
        matches!(self.origin(invocation), Origin::Ci { .. } | Origin::HostedHooks)
    }

    pub(crate) fn is_documented(&self, invocation: &Invocation<'a>) -> bool {
        matches!(self.origin(invocation), Origin::Doc { .. })
    }

    /// The index of its CI job, and the events that reach it.
    pub(crate) fn job_of(&self, invocation: &Invocation<'a>) -> Option<(usize, Events)> {
        match self.origin(invocation) {
            Origin::Ci { job, events } => Some((*job, *events)),
            _ => None,
        }
    }

    fn entries_at(&self, place: &str) -> impl Iterator<Item = &Entry<'a>> + use<'_, 'a> {
        self.by_place.get(place).into_iter().flatten().map(|&index| &self.entries[index])
    }

    pub(crate) fn task(&self, runner: Runner, dir: &'a str, name: &str) -> Option<&Entry<'a>> {
        let origin = Origin::Task { runner, dir, name: name.to_owned() };
        self.entries_at(dir).find(|entry| entry.origin == origin)
    }

    /// The entries of a page's commands, each with the index of its command.
    pub(crate) fn documented_in<'g>(&'g self, path: &'g str) -> impl Iterator<Item = (usize, &'g Entry<'a>)> {
        self.entries_at(path).filter_map(move |entry| match entry.origin {
            Origin::Doc { page, command } if page == path => Some((command, entry)),
            _ => None,
        })
    }

    /// What keeps its failure from failing its job, hook or task. `None` where it can fail that.
    pub(crate) fn loss<'i>(&self, invocation: &'i Invocation<'a>) -> Option<&'i Loss> {
        invocation.failure.loss(|name| self.is_raised_again(invocation, name))
    }

    /// Like `loss`, for a check that the command runs beside its own tool, to which that tool's settings do not apply.
    pub(crate) fn loss_outside<'i>(&self, invocation: &'i Invocation<'a>) -> Option<&'i Loss> {
        invocation.failure_outside.loss(|name| self.is_raised_again(invocation, name))
    }

    /// What a task or script among the invocations goes on to run.
    pub(crate) fn run_inside(&self, index: usize) -> impl Iterator<Item = &Invocation<'a>> {
        let outer = &self.invocations[index];
        self.invocations[index + 1..].iter().take_while(|it| it.entry == outer.entry && it.depth > outer.depth)
    }

    pub(crate) fn can_fail(&self, invocation: &Invocation<'a>) -> bool {
        self.loss(invocation).is_none()
    }

    /// Whether a later step of the job can fail on a file or a variable in which a failure was noted.
    fn is_raised_again(&self, invocation: &Invocation<'a>, name: &str) -> bool {
        let Some((job, _)) = self.job_of(invocation) else { return false };
        let is_same_job = |entry: &&Entry<'a>| matches!(entry.origin, Origin::Ci { job: other, .. } if other == job);
        self.entries[invocation.entry + 1..].iter().take_while(is_same_job).any(|step| {
            let commands = self.run_by(step);
            let mut deciding = commands.iter().filter(|it| match it.program() {
                "exit" => it.arguments() != "0",
                "false" | "test" | "grep" => true,
                _ => false,
            });
            let reads_it = step.asks_about.contains(name)
                || commands
                    .iter()
                    .any(|it| matches!(it.program(), "test" | "grep") && it.words.iter().any(|word| word == name));
            reads_it && deciding.any(|it| it.own_loss().is_none())
        })
    }

    /// What its CI job runs after it.
    pub(crate) fn later_in_job<'g>(
        &'g self,
        invocation: &'g Invocation<'a>,
    ) -> impl Iterator<Item = &'g Invocation<'a>> {
        let job = self.job_of(invocation).map(|(job, _)| job);
        let from_entry = self.invocations[self.entries[invocation.entry].invocations.start..].iter();
        let later = from_entry.skip_while(move |it| !std::ptr::eq(*it, invocation)).skip(1);
        later.take_while(move |it| job.is_some() && self.job_of(it).map(|(job, _)| job) == job)
    }
}

impl<'a> Facts<'a> {
    pub(crate) fn graph(&self) -> &Graph<'a> {
        self.graph.get_or_init(|| assembly::build(self))
    }

    /// What a command would run if it were typed in `directory`. The result is no part of the graph.
    pub(crate) fn trace(&self, directory: &str, command: &str) -> Arc<[Invocation<'a>]> {
        self.traces.get((directory.to_owned(), command.to_owned()), || {
            let caches = walker::WalkCaches::default();
            let (mut walker, mut shell) = (walker::Walker::new(self, &caches), walker::Shell::default());
            directory.clone_into(&mut shell.directory);
            walker.run_text(&ShellText::new("", 1, command), &mut shell);
            walker.finish().invocations.into()
        })
    }

    /// Whether what an invocation runs is there to be run.
    pub(crate) fn resolves(&self, invocation: &Invocation<'a>) -> bool {
        match invocation.kind {
            Kind::Dangling => false,
            Kind::Program if !invocation.fetched && !invocation.tools.iter().any(|tool| tool.toolchain) => {
                let key = (Arc::clone(&invocation.words), invocation.directory.clone());
                self.resolving.get(key, || self.is_provided(invocation))
            }
            _ => true,
        }
    }

    fn is_provided(&self, invocation: &Invocation<'a>) -> bool {
        let (dirs, program) = (self.directories_in_reach(&invocation.directory), invocation.program());
        if invocation.tools.is_empty() {
            return self.provider(&dirs, &[program, &format!("*/{program}")]).is_some();
        }
        invocation.tools.iter().any(|tool| self.tool_source(&dirs, tool).is_some())
    }
}
