//! The files of a part that a check is measured on.

use std::cell::OnceCell;
use std::rc::Rc;

use super::bars::{InFiles, settings_directories};
use super::{Depth, Unit, strength};
use crate::catalog::{CheckRole, Tool};
use crate::evidence::Link;
use crate::facts::apps::Part;
use crate::facts::ci::Occasions;
use crate::facts::graph::{Invocation, Selection};
use crate::facts::{Facts, Memo, layout};
use crate::support::paths;

pub(super) struct Subject<'f, 'a> {
    pub(super) facts: &'f Facts<'a>,
    pub(super) part: &'f Part<'a>,
    pub(super) is_scored: bool,
    tests: OnceCell<Vec<&'a str>>,
    measures_coverage: OnceCell<bool>,
    stopped: Memo<usize, bool>,
    /// By the ids of a command and a tool. One command is often asked about for several checks.
    selections: Memo<(usize, &'a str), Option<Rc<Selection>>>,
    manifests: Memo<String, Vec<&'a str>>,
    pub(super) bars_in_files: InFiles<'a>,
    /// By the address of a carrier and Maven's phase, where the build wires the check in.
    pub(super) wirings: Memo<(usize, String), Option<Link>>,
}

impl<'f, 'a> Subject<'f, 'a> {
    pub(super) fn new(facts: &'f Facts<'a>, part: &'f Part<'a>, is_scored: bool) -> Self {
        Self {
            facts,
            part,
            is_scored,
            tests: OnceCell::new(),
            measures_coverage: OnceCell::new(),
            stopped: Memo::default(),
            selections: Memo::default(),
            manifests: Memo::default(),
            bars_in_files: InFiles::default(),
            wirings: Memo::default(),
        }
    }

    pub(super) fn tests(&self) -> &[&'a str] {
        self.tests.get_or_init(|| self.facts.tests_in(self.part))
    }

    pub(super) fn selection(&self, command: &Invocation<'a>, tool: &'a Tool) -> Option<Rc<Selection>> {
        let select = || self.facts.selection(command, tool, self.part).map(Rc::new);
        self.selections.get((command.command_id(), &tool.id), select)
    }

    /// The part's build, and the manifests of its stack in and above both the part and a directory.
    pub(super) fn manifests_above(&self, dir: &str) -> Vec<&'a str> {
        self.manifests.get(dir.to_owned(), || {
            let names = self.part.stack.map_or(&[][..], |stack| &stack.manifests);
            let dirs = settings_directories(dir, Some(self.part));
            let manifests = dirs.into_iter().flat_map(|it| self.facts.tree.find_all(it, names));
            self.facts.build_of(self.part).iter().map(|file| file.path).chain(manifests).collect()
        })
    }

    pub(super) fn has_tests(&self) -> bool {
        self.facts.test_of(self.part).or_else(|| self.facts.outside_test_of(self.part)).is_some()
    }

    pub(super) fn always_measures_coverage(&self) -> bool {
        *self.measures_coverage.get_or_init(|| crate::rubric::is_always_measured(self.facts, self.part))
    }

    /// Those of the largest project, where an app holds several.
    pub(super) fn main_sources(&self) -> &[&'a str] {
        self.part.main_sources.first().map_or(&[], Vec::as_slice)
    }

    /// Whether a change to half of the main sources gets past a step's path filters.
    pub(super) fn stops_most_changes(&self, occasions: &Occasions) -> bool {
        self.stopped.get(occasions.id(), || strength::stops_most(occasions, self.main_sources()))
    }

    /// The files of which a check must take in half to cover the part.
    pub(super) fn core(&self, role: CheckRole) -> Vec<&'a str> {
        let is_core = |path: &&str| match role {
            CheckRole::E2e => self.is_end_to_end(path),
            _ => !self.is_end_to_end(path) && !layout::is_integration_test(self.inside(path)),
        };
        if !role.is_test() {
            return self.main_sources().to_vec();
        }
        let core: Vec<&str> = self.tests().iter().copied().filter(is_core).collect();
        if core.is_empty() && role == CheckRole::Tests { self.tests().to_vec() } else { core }
    }

    /// All that a check in the role can take in.
    pub(super) fn files(&self, role: CheckRole) -> Vec<&'a str> {
        match role {
            CheckRole::E2e => self.core(role),
            CheckRole::Tests => self.tests().to_vec(),
            _ => [&self.part.sources, self.tests()].concat(),
        }
    }

    pub(super) fn is_end_to_end(&self, path: &str) -> bool {
        layout::is_end_to_end(self.inside(path))
    }

    fn inside<'p>(&self, path: &'p str) -> &'p str {
        paths::strip(path, self.part.app).unwrap_or(path)
    }

    pub(super) fn unit(&self, depth: Depth) -> Unit {
        let owned = |files: &[&str]| files.iter().map(|it| (*it).to_owned()).collect::<Vec<_>>();
        let mut unit = Unit {
            app: paths::shown(self.part.app).to_owned(),
            stack: self.part.stack.map(|stack| stack.id.clone()),
            sources: owned(&self.part.sources),
            tests: owned(self.tests()),
            ..Unit::default()
        };
        if depth == Depth::Causes {
            let dirs = self.part.upward();
            let tools = self.part.stack.iter().flat_map(|stack| &stack.tools).filter(|tool| !tool.toolchain);
            let installed = tools.filter(|tool| self.facts.declaration_of(&dirs, tool).is_some());
            unit.installed = installed.map(|tool| tool.id.clone()).collect();
            unit.core = owned(&[self.main_sources(), &self.core(CheckRole::Tests)].concat()).into_iter().collect();
        }
        unit
    }
}
