//! Which invocations can bear on an app. Asking each about every app would take quadratic time in a monorepo.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Entry, Invocation, Kind, Origin};
use crate::catalog::{CheckRole, Reach, Role, Tool};
use crate::facts::Facts;
use crate::facts::apps::Apps;
use crate::facts::test_files::is_test_directory;
use crate::pattern::fixed_start;
use crate::support::paths;

/// By directory, the invocations that can bear on the apps at and below it. Those of the root can bear on any.
pub(crate) type ByDirectory<'a> = HashMap<String, Nearby<'a>>;

/// Indices of invocations, in the graph's order.
#[derive(Default)]
pub(crate) struct Nearby<'a> {
    all: Vec<usize>,
    tests: Vec<usize>,
    dangling: Vec<usize>,
    by_tool: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Nearby<'a> {
    fn add(&mut self, index: usize, invocation: &Invocation<'a>) {
        if self.all.last() == Some(&index) {
            return;
        }
        self.all.push(index);
        self.tests.extend(invocation.has_role(Role::Test).then_some(index));
        self.dangling.extend((invocation.kind == Kind::Dangling).then_some(index));
        invocation.tools.iter().for_each(|tool| self.by_tool.entry(&tool.id).or_default().push(index));
    }
}

impl<'a> Facts<'a> {
    /// In the graph's order: every invocation with a tool or a purpose that covers the app, or that runs in or above it.
    /// Of those that run above it and are given only other paths, there is one for each tool, as a near miss.
    pub(crate) fn all_indices_near(&self, app: &str) -> Vec<usize> {
        self.near(app, |it| Some(&it.all))
    }

    pub(crate) fn dangling_near(&self, app: &str) -> impl Iterator<Item = &Invocation<'a>> + use<'_, 'a> {
        self.near(app, |it| Some(&it.dangling)).into_iter().map(|index| &self.graph().invocations[index])
    }

    pub(crate) fn running_near(
        &self,
        tool: &Tool,
        app: &'a str,
    ) -> impl Iterator<Item = &Invocation<'a>> + use<'_, 'a> {
        self.indices_near(tool, app).into_iter().map(|index| &self.graph().invocations[index])
    }

    /// In the graph's order: the entries that run something in the app, or in an app around it.
    pub(crate) fn entries_near(&self, app: &str) -> Vec<&Entry<'a>> {
        let graph = self.graph();
        let by_app = self.entries_by_app.get_or_init(|| {
            let mut by_app: HashMap<&'a str, Vec<usize>> = HashMap::default();
            for (index, entry) in graph.entries.iter().enumerate() {
                let dirs: HashSet<&str> = graph.run_by(entry).iter().map(|it| it.directory.as_str()).collect();
                for dir in dirs {
                    by_app.entry(self.apps().owner(dir).map_or("", |app| app.path)).or_default().push(index);
                }
            }
            by_app
        });
        merged_upward(app, |dir| by_app.get(dir)).into_iter().map(|index| &graph.entries[index]).collect()
    }

    pub(in crate::facts) fn indices_near(&self, tool: &Tool, app: &'a str) -> Vec<usize> {
        let is_run_at_all = self.graph().running(tool).next().is_some();
        if is_run_at_all { self.near(app, |it| it.by_tool.get(tool.id.as_str())) } else { Vec::new() }
    }

    fn near(&self, app: &str, pick: impl for<'n> Fn(&'n Nearby<'a>) -> Option<&'n Vec<usize>>) -> Vec<usize> {
        let index = self.runs_by_directory();
        merged_upward(app, |dir| pick(index.get(dir)?))
    }

    pub(crate) fn tests_near(&self, app: &'a str) -> impl Iterator<Item = &Invocation<'a>> + use<'_, 'a> {
        self.near(app, |it| Some(&it.tests)).into_iter().map(|index| &self.graph().invocations[index])
    }

    pub(in crate::facts) fn runs_by_directory(&self) -> &ByDirectory<'a> {
        self.by_directory.get_or_init(|| self.index_by_directory())
    }

    fn index_by_directory(&self) -> ByDirectory<'a> {
        let graph = self.graph();
        let matters = |it: &Invocation<'a>| !it.tools.is_empty() || it.purpose.is_some() || it.kind == Kind::Dangling;
        let all: Vec<_> = graph.invocations.iter().enumerate().filter(|(_, it)| matters(it)).collect();
        let command = |it: &Invocation<'a>| (it.command_id(), it.has_role(Role::Test));
        let distinct: HashMap<_, _> = all.iter().map(|(_, it)| (command(it), *it)).collect();
        let homes = |(command, it): (_, &Invocation<'a>)| {
            let reached = it.tools.iter().flat_map(|tool| self.places_reached(it, tool));
            (command, (self.homes(it, reached), self.homes(it, [it.directory.clone()])))
        };
        let homes: HashMap<_, _> = Vec::from_iter(distinct).into_par_iter().map(homes).collect();

        let (mut index, mut seen) = (HashMap::<&str, Nearby>::default(), HashSet::default());
        for (number, it) in all {
            let tools = || Vec::from_iter(it.tools.iter().map(|tool| &tool.id));
            let is_another_miss =
                self.goes_by_paths(it) && !seen.insert((&it.directory, it.program(), tools(), graph.is_in_ci(it)));
            let (reached, own) = &homes[&command(it)];
            for dir in reached.iter().chain(own.iter().filter(|_| !is_another_miss)) {
                index.entry(dir).or_default().add(number, it);
            }
            if let (Origin::Task { dir, .. }, Kind::Dangling) = (graph.origin(it), it.kind) {
                homes_of(self.apps(), dir, it.has_role(Role::Test))
                    .for_each(|dir| index.entry(dir).or_default().add(number, it));
            }
        }
        index.into_iter().map(|(dir, nearby)| (dir.to_owned(), nearby)).collect()
    }

    fn homes(&self, invocation: &Invocation<'a>, places: impl IntoIterator<Item = String>) -> HashSet<String> {
        let mut homes = HashSet::default();
        let may_test_others =
            |tool: &&Tool| tool.has_role(Role::Test) && !matches!(tool.reach, Reach::Directory | Reach::Modules);
        let tests_others = invocation.tools.iter().any(may_test_others);
        for place in places {
            homes.extend(homes_of(self.apps(), &place, tests_others).map(str::to_owned));
        }
        homes
    }

    /// Whether its paths alone say what it takes in. A browser's tests are also those of the app that they start in.
    fn goes_by_paths(&self, invocation: &Invocation<'a>) -> bool {
        let by_paths = |tool: &&Tool| {
            let roles = self.catalog.check(&tool.id).and_then(|check| check.roles.as_deref());
            tool.reach == Reach::Paths && roles != Some(&[CheckRole::E2e])
        };
        invocation.purpose.is_none() && !invocation.tools.is_empty() && invocation.tools.iter().all(by_paths)
    }

    /// The places beside its own directory that `covers` may find a tool to take in. The root stands for any.
    fn places_reached(&self, invocation: &Invocation<'a>, tool: &Tool) -> Vec<String> {
        match tool.reach {
            Reach::Directory | Reach::Modules => Vec::new(),
            Reach::Paths => self.targets(invocation, tool).to_vec(),
            Reach::Tsconfig => self.typescript_places(invocation),
            Reach::Dotnet => self.dotnet_directories(invocation).to_vec(),
            Reach::Cargo => vec![self.cargo_place(invocation).to_owned()],
            Reach::Go => vec![self.go_place(invocation).to_owned()],
            Reach::Repository => vec![String::new()],
        }
    }
}

/// The indices that are listed under an app and the directories above it, in order and each once.
fn merged_upward<'l>(app: &str, listed: impl Fn(&str) -> Option<&'l Vec<usize>>) -> Vec<usize> {
    let mut found = Vec::new();
    paths::upward(app).filter_map(listed).for_each(|some| found.extend(some));
    found.sort();
    found.dedup();
    found
}

/// The directories under which a run that takes in `place` is indexed.
fn homes_of<'p>(apps: &Apps<'p>, place: &'p str, runs_tests: bool) -> impl Iterator<Item = &'p str> + use<'p> {
    let fixed = fixed_start(place);
    let home = apps.owner(fixed).map_or(fixed, |app| app.path);
    // Tests in a directory of their own may be those of any app beside it.
    let tests = paths::upward(fixed).filter(move |it| runs_tests && is_test_directory(it));
    tests.map(paths::parent).chain([home])
}
