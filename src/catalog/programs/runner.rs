//! Task runners: where their tasks are defined, and how those are run.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Words, grammar};
use crate::pattern::Pattern;

/// Each named variant has a reader in `facts::tasks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Runner {
    Npm,
    Deno,
    Composer,
    Make,
    Just,
    Task,
    Mise,
    Tox,
    Nox,
    Invoke,
    Poe,
    Pdm,
    Pixi,
    Hatch,
    Rake,
    Cargo,
    /// One whose file is read by the patterns of its `table`. The number is its place in the grammar.
    Declared(usize),
}

/// Their ids in the data. Where two define a task of one name, the earlier is shown.
const WITH_READER: [(&str, Runner); 16] = [
    ("npm", Runner::Npm),
    ("deno", Runner::Deno),
    ("composer", Runner::Composer),
    ("make", Runner::Make),
    ("just", Runner::Just),
    ("task", Runner::Task),
    ("mise", Runner::Mise),
    ("tox", Runner::Tox),
    ("nox", Runner::Nox),
    ("invoke", Runner::Invoke),
    ("poe", Runner::Poe),
    ("pdm", Runner::Pdm),
    ("pixi", Runner::Pixi),
    ("hatch", Runner::Hatch),
    ("rake", Runner::Rake),
    ("cargo", Runner::Cargo),
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RunnerFacts {
    id: String,
    command: String,
    files: Words,
    language: Option<String>,
    looks_up: bool,
    appends_arguments: bool,
    expands_in_place: bool,
    supplied_by: Option<String>,
    table: Option<TaskTable>,
}

/// Tasks that stand in source code as a bracketed list of `name: steps`. Each step is a command of the runner itself.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TaskTable {
    /// It ends with the list's opening bracket.
    pub(crate) opens: Pattern,
    /// It finds the name at the start of an item.
    pub(crate) name: Pattern,
    /// It finds each step in the rest of the item.
    pub(crate) step: Pattern,
}

static RUNNERS: LazyLock<Vec<(Runner, &RunnerFacts)>> = LazyLock::new(|| {
    let described = &grammar().runners;
    let mut runners = Vec::new();
    for (id, runner) in WITH_READER {
        runners.push((runner, described.iter().find(|facts| facts.id == id).expect("each reader has its data")));
    }
    for (index, facts) in described.iter().enumerate() {
        if WITH_READER.iter().all(|(id, _)| *id != facts.id) {
            runners.push((Runner::Declared(index), facts));
        }
    }
    runners
});

impl Runner {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        RUNNERS.iter().map(|(runner, _)| *runner)
    }

    pub(crate) fn named(id: &str) -> Option<Self> {
        RUNNERS.iter().find(|(_, facts)| facts.id == id).map(|(runner, _)| *runner)
    }

    fn facts(self) -> &'static RunnerFacts {
        RUNNERS.iter().find(|(runner, _)| *runner == self).expect("every runner is listed").1
    }

    /// The files that it reads, in its own order.
    pub(crate) fn files(self) -> &'static [String] {
        &self.facts().files
    }

    /// What a person types before a task's name.
    pub(crate) fn command(self) -> &'static str {
        &self.facts().command
    }

    /// An extension of the one language that its tasks work on, if there is one.
    pub(crate) fn language(self) -> Option<&'static str> {
        self.facts().language.as_deref()
    }

    /// Whether it looks for its file in the directories above.
    pub(crate) fn looks_up(self) -> bool {
        self.facts().looks_up
    }

    /// Whether the arguments after a task's name go to the end of its last command.
    pub(crate) fn appends_arguments(self) -> bool {
        self.facts().appends_arguments
    }

    /// Whether a task only stands for other words, and so runs where it is typed and not beside its file.
    pub(crate) fn expands_in_place(self) -> bool {
        self.facts().expands_in_place
    }

    /// The program whose own commands are the tasks that its file loads without defining them.
    pub(crate) fn supplied_by(self) -> Option<&'static str> {
        self.facts().supplied_by.as_deref()
    }

    pub(crate) fn table(self) -> Option<&'static TaskTable> {
        self.facts().table.as_ref()
    }
}
