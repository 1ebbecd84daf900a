//! The search for one project's command for one purpose. Each candidate is traced before it is named.

use super::packages::tools_stop_at_manifests;
use super::{Project, Purpose, Recipe, Step, Usual, quoted};
use crate::catalog::{BuildStep, Reach, Role, Tool, grammar};
use crate::facts::graph::{Invocation, Kind, locate, purpose_of};
use crate::facts::tasks::Runner;
use crate::pattern::regex;
use crate::rubric::has_what_it_needs;
use crate::support::paths;

/// Where a command will be typed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seat {
    /// At the repository's root, where one that serves many projects is best.
    Root,
    /// In the app, where its own is best.
    App,
    /// Like `Root`, on a CI machine that has only the runtime and what the project's install brings.
    Ci,
}

/// Whether it would watch or ask, where an agent waits for it to end.
fn waits(invocation: &Invocation<'_>, purpose: Purpose) -> bool {
    let (idioms, line) = (&grammar().idioms, invocation.words.join(" "));
    purpose != Purpose::Run && idioms.waits.is_match(&line) && !idioms.runs_once.is_match(&line)
}

impl<'a> Project<'_, 'a> {
    pub(crate) fn step(&self, purpose: Purpose, seat: Seat) -> Option<Step> {
        match purpose {
            Purpose::Install => {
                self.setup_in_use().or_else(|| Some(Step::new(purpose, self.top, self.install_in_use()?)))
            }
            _ if self.needs_a_published_build() => None,
            _ if self.root != self.top && super::rust::needs_nightly(self.facts, self.root) => None,
            _ => self.search(purpose, seat).map(|step| self.in_its_environment(step)),
        }
    }

    fn search(&self, purpose: Purpose, seat: Seat) -> Option<Step> {
        match purpose {
            Purpose::Build if self.part.stack.is_some_and(|stack| stack.build_step == BuildStep::Never) => return None,
            Purpose::Test if !self.package.has_tests => return None,
            _ => {}
        }
        let mut dirs = vec!["", self.top, self.part.app, self.root];
        dirs.sort_by_key(|dir| dir.len());
        dirs.dedup();
        if seat == Seat::App {
            dirs.reverse();
        }
        let seen = if purpose == Purpose::Run { Vec::new() } else { self.seen(purpose, seat) };
        let tasks: Vec<Step> = dirs.iter().flat_map(|dir| self.tasks_in(dir, purpose, seat)).collect();
        let is_member = seat == Seat::App && self.root != self.top;
        let own_tasks = || tasks.iter().filter(|task| !is_member || task.dir == self.root);
        let working = || seen.iter().chain(own_tasks()).filter(|step| self.is_served_by(step));
        let runs_tests = |step: &Step| self.facts.trace(&step.dir, &step.text).iter().any(|it| it.has_role(Role::Test));
        let only_checks =
            |step: &&Step| purpose != Purpose::Lint || !(step.mends_files(self.facts) || runs_tests(step));
        let as_it_is = working().find(only_checks).or_else(|| working().next()).cloned();
        if let Some(step) = as_it_is.or_else(|| own_tasks().find_map(|step| self.running_once(step))) {
            return Some(step);
        }
        // What the project declares has the flags that it needs, which a stock command would lack.
        for task in tasks.iter().filter(|task| task.dir == self.root) {
            let run = self.facts.trace(&task.dir, &task.text);
            if run.iter().any(|it| waits(it, purpose)) {
                return None;
            }
            let is_named_for_it = purpose.names().first().is_some_and(|name| task.text.ends_with(name));
            if is_named_for_it && run.iter().any(|it| it.is_unread) && !run.iter().any(|it| self.would_fail(it)) {
                return Some(task.clone());
            }
        }
        if let Some(step) = self.under_another_name(purpose, seat, if is_member { &dirs[..1] } else { &dirs }) {
            return Some(step);
        }
        if purpose == Purpose::Test && self.declares_only_special_tests() {
            return None;
        }
        if purpose == Purpose::Build && seat == Seat::Root && self.is_left_out_of_a_workspace() {
            return None;
        }
        // With no solution, only the test project itself runs the tests.
        if self.recipe.looks_up && purpose == Purpose::Test && self.word("marker").is_none() {
            let (dir, _) = self.facts.dotnet_test_projects(self.part).into_iter().next()?;
            return Some(Step::new(purpose, "", format!("dotnet test {}", quoted(paths::shown(dir)))));
        }
        // A project's tests may lie in a sibling, which only the solution above both reaches.
        let only_top = self.recipe.looks_up && purpose == Purpose::Test;
        dirs.retain(|dir| *dir == self.top || (*dir == self.root && !only_top));
        // Tasks at the top say how the workspace is checked there.
        dirs.retain(|dir| *dir == self.root || tasks.iter().all(|task| task.dir != *dir));
        let is_ready = |tool: &Tool| match purpose {
            Purpose::Build | Purpose::Test => tool.toolchain || self.depends_on(tool),
            // Code is unlikely to follow a formatter that CI was never given.
            Purpose::CheckFormat | Purpose::Format if !self.facts.ci().jobs.is_empty() => false,
            _ => !tool.toolchain && self.depends_on(tool),
        };
        let stock = |candidates, is_wanted: &dyn Fn(&Tool) -> bool| {
            self.first_usual(candidates, purpose, seat, &dirs, is_wanted)
        };
        stock(&self.recipe.usual, &|tool| self.runs(tool))
            .or_else(|| stock(&self.recipe.usual, &is_ready))
            .or_else(|| stock(&self.recipe.always, &|tool| self.runs(tool)))
            .or_else(|| stock(&Recipe::catch_all().usual, &|_| true))
            .or_else(|| {
                let is_in_use =
                    |it: &&Usual| !it.files.is_empty() || seat == Seat::Ci || self.facts.ci().jobs.is_empty();
                self.recipe.always.iter().filter(is_in_use).find_map(|it| stock(std::slice::from_ref(it), &|_| true))
            })
            .or_else(|| tasks.iter().filter(|_| is_member).find(|task| self.is_served_by(task)).cloned())
    }

    /// Such a package is often for another system or toolchain, and is no part of an ordinary build.
    fn is_left_out_of_a_workspace(&self) -> bool {
        let mut workspaces = self.facts.workspaces().iter().filter(|it| it.stack.id == self.part.stack_id());
        workspaces.any(|it| it.dir != self.top && paths::is_within(self.top, it.dir))
    }

    /// Whether a task such as `test:e2e` runs its tests, which then need more than the stock command sets up.
    fn declares_only_special_tests(&self) -> bool {
        let Some(file) = self.facts.task_file(self.root, Runner::Npm) else { return false };
        let is_special =
            |name: &str| purpose_of(name) == Some(Role::Test) && grammar().idioms.picks_some_tests.is_match(name);
        !file.defines("test") && file.tasks.iter().any(|task| is_special(&task.name))
    }

    /// A command that would watch, with the flag that keeps it from that.
    fn running_once(&self, step: &Step) -> Option<Step> {
        let run = self.facts.trace(&step.dir, &step.text);
        let last = run.last().filter(|last| waits(last, step.purpose))?;
        let flag = self.recipe.run_once.get(last.program())?;
        let gap = if run.len() == 1 { String::new() } else { self.word("before_arguments")? };
        Some(Step { text: format!("{}{gap} {flag}", step.text), ..step.clone() }).filter(|once| self.is_served_by(once))
    }

    /// A member's command as it is typed at the top of its workspace, where its manager has a form for that.
    pub(crate) fn at_the_top(&self, step: &Step) -> Step {
        let by_flag =
            || self.word("one_member").filter(|flag| step.text.contains(flag.as_str())).map(|_| step.text.clone());
        let by_starter = || {
            let (script, in_member) = (self.word("script")?, self.word("in_member")?);
            Some(format!("{in_member} run{}", step.text.strip_prefix(&script)?))
        };
        // A task that the workspace's runner orders needs what that builds first.
        let by_runner = || {
            let task = step.text.strip_prefix(&self.word("script")?)?.trim();
            let orders_it = self.facts.tree.first(self.top, &["turbo.json", "turbo.jsonc"]).is_some_and(|path| {
                let config = self.facts.tree.data(path);
                config["tasks"].or(&config["pipeline"])[task]["dependsOn"].has_content()
            });
            self.fill_with(self.recipe.words.get("ordered_in_member").filter(|_| orders_it)?, &[("task", task)])
        };
        let moved =
            by_flag().or_else(by_runner).or_else(by_starter).map(|text| Step::new(step.purpose, self.top, text));
        moved.filter(|it| step.dir == self.root && self.is_served_by(it)).unwrap_or_else(|| step.clone())
    }

    fn first_usual(
        &self,
        candidates: &[Usual],
        purpose: Purpose,
        seat: Seat,
        dirs: &[&str],
        is_wanted: &dyn Fn(&Tool) -> bool,
    ) -> Option<Step> {
        for usual in candidates.iter().filter(|usual| !usual.only_tests || purpose == Purpose::Test) {
            let member = self.word("one_member").filter(|_| seat == Seat::App);
            let is_for_a_member = member.is_some();
            let Some(text) =
                self.fill(&member.map_or(usual.run.clone(), |flag| usual.run.replace("{workspace}", &flag)))
            else {
                continue;
            };
            let is_from_top = is_for_a_member && self.word("members_from_top").is_some();
            let dirs = if is_from_top { std::slice::from_ref(&self.top) } else { dirs };
            for &dir in dirs.iter().filter(|dir| self.can_run_in(usual, dir)) {
                let fits = |tool: &Tool| {
                    is_wanted(tool)
                        && (tool.toolchain || !usual.starts_an_installed_tool() || self.depends_on(tool))
                        && (dir == self.root || self.is_shared(tool))
                        && has_what_it_needs(self.facts, self.part, tool)
                };
                let step = Step::new(purpose, dir, text.clone());
                if self.is_served_with(&step, &fits) {
                    return Some(step);
                }
            }
        }
        None
    }

    /// Whether the files and packages are there that a stack's usual command takes for granted.
    fn can_run_in(&self, usual: &Usual, dir: &str) -> bool {
        let facts = self.facts;
        let is_fit = |path: &'a str| usual.matches.as_ref().is_none_or(|pattern| pattern.is_match(&facts.code(path)));
        let config = facts.tree.nearest(dir, &usual.configured_by);
        let is_unfit = |path: &'a str| usual.unless.as_ref().is_some_and(|pattern| pattern.is_match(&facts.code(path)));
        (dir == self.root || !usual.names_own_paths())
            && config.is_none_or(|path| paths::parent(path) == dir && !is_unfit(path))
            && (usual.files.is_empty() || facts.tree.find_all(dir, &usual.files).into_iter().any(is_fit))
            && (usual.packages.is_empty() || self.installs(&usual.packages))
    }

    /// Whether a command works, and does its job for this project.
    pub(super) fn is_served_by(&self, step: &Step) -> bool {
        self.is_served_with(step, &|_| true)
    }

    fn is_served_with(&self, step: &Step, is_wanted: &dyn Fn(&Tool) -> bool) -> bool {
        let run = self.facts.trace(&step.dir, &step.text);
        let serves = |invocation: &Invocation<'a>| {
            self.serves(invocation, step.purpose)
                && (invocation.tools.is_empty() || invocation.tools.iter().any(|tool| is_wanted(tool)))
        };
        let publishes = |it: &Invocation<'a>| grammar().idioms.publishes.is_match(&it.words.join(" "));
        // A task at the top may run in hundreds of packages, and what serves this one most likely runs in it.
        let mut likely = run.iter().filter(|it| it.directory == self.root);
        let is_served = likely.any(serves) || run.iter().any(serves);
        is_served && !run.iter().any(|it| self.would_fail(it) || waits(it, step.purpose) || publishes(it))
    }

    fn would_fail(&self, invocation: &Invocation<'a>) -> bool {
        if invocation.kind == Kind::Dangling {
            // A Makefile's conditions are not evaluated, so a target that an inner make lacks may never be asked for.
            return invocation.depth == 0 || invocation.program() != "make";
        }
        // A linter stops at a folder that is gone, as in `eslint src examples`.
        let is_folder =
            |word: &str| locate(&invocation.directory, word).is_some_and(|it| self.facts.tree.resolve(&it).is_some());
        let is_gone =
            |pair: &[String]| regex!(r"^[a-z]+$").is_match(&pair[1]) && is_folder(&pair[0]) && !is_folder(&pair[1]);
        if invocation.has_role(Role::Lint) && invocation.words[1..].windows(2).any(is_gone) {
            return true;
        }
        // Where tools are installed per project, one that is not declared is not on the machine either.
        let Some(stack) = self.part.stack.filter(|stack| stack.local_tools) else { return false };
        let is_the_stacks = invocation.tools.iter().any(|tool| tool.packages_from == [stack.id.as_str()]);
        is_the_stacks && invocation.own_loss().is_none() && !self.facts.resolves(invocation)
    }

    pub(super) fn serves(&self, invocation: &Invocation<'a>, purpose: Purpose) -> bool {
        let facts = self.facts;
        let covering: Vec<&Tool> =
            invocation.tools.iter().copied().filter(|tool| self.is_covered(invocation, tool)).collect();
        let checks =
            covering.iter().any(|tool| tool.has_role(Role::Format) && tool.only_checks(&invocation.arguments()));
        let has_role = covering.iter().any(|tool| tool.has_role(purpose.role()))
            || facts.covers_in_role(invocation, purpose.role(), self.part);
        let does_the_job = match purpose {
            Purpose::CheckFormat => checks,
            Purpose::Format => has_role && !checks && !invocation.tools.is_empty(),
            Purpose::Analyze => {
                // In a task that is named for it, a compiler's run checks types whatever else it does.
                let checks_types =
                    |tool: &&Tool| tool.reach == Reach::Tsconfig && (tool.roles.is_empty() || invocation.depth > 0);
                has_role || covering.iter().any(checks_types)
            }
            _ => has_role,
        };
        does_the_job && facts.resolves(invocation) && self.is_aimed_here(invocation, purpose)
    }

    fn is_covered(&self, invocation: &Invocation<'a>, tool: &Tool) -> bool {
        // A scan asks only about the packages with most of the code, and these tools take in no other.
        let is_in_smaller_package = !self.part.roots.contains(&self.root)
            && invocation.directory == self.root
            && matches!(tool.reach, Reach::Go | Reach::Cargo | Reach::Modules)
            && tool.handles(self.part.extension);
        is_in_smaller_package || self.facts.covers(invocation, tool, self.part)
    }

    /// Where the part has several packages, whether the invocation is for this one.
    fn is_aimed_here(&self, invocation: &Invocation<'a>, purpose: Purpose) -> bool {
        let dir = invocation.directory.as_str();
        if self.neighbours.is_empty() || dir == self.top {
            return true;
        }
        if paths::is_within(dir, self.root) {
            let mut nested = self.neighbours.iter().filter(|other| paths::is_within(other, self.root));
            return !nested.any(|other| paths::is_within(dir, other));
        }
        if self.part.stack.is_some_and(|stack| tools_stop_at_manifests(self.facts, stack)) {
            return false;
        }
        let arguments = invocation.words[1..].iter().filter_map(|word| locate(dir, word));
        let named: Vec<String> =
            arguments.filter(|path| path != dir && self.facts.tree.directory(path).is_some()).collect();
        if named.is_empty() {
            // A linter walks down into the package, but its tests need its own install.
            return paths::is_within(self.root, dir) && purpose != Purpose::Test;
        }
        named.iter().any(|path| paths::is_within(path, self.root) || paths::is_within(self.root, path))
    }
}
