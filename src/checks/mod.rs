//! `--run-checks`: the only place where a repository's own commands are run, always in a temporary checkout.

mod checkout;
mod collection;
mod doubts;
mod process;
mod version_managers;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::facts::Facts;
use crate::facts::dependencies::Dependency;
use crate::facts::graph::ROOT;
use crate::recipe::{self, Project, Purpose, Seat, Standing, Step, numbers};
use crate::report::fixes::{Check, Outcome};
use crate::rubric::CollectionError;
use crate::support::paths;
use checkout::Checkout;
use process::{Ending, Finished};

pub(crate) struct Checker {
    /// Lends its history to the checkout, since many builds take their version from it.
    pub(crate) repository: Option<PathBuf>,
    /// For each command.
    pub(crate) timeout: Duration,
}

#[derive(Default)]
pub(crate) struct Observed {
    pub(crate) checks: Vec<Check>,
    pub(crate) collection_errors: Vec<CollectionError>,
}

impl Checker {
    /// Installs, loads each part's tests, and then runs `steps`.
    pub(crate) fn run(&self, facts: &Facts<'_>, steps: &[Step]) -> Result<Observed> {
        let projects = recipe::projects(facts);
        let collections = collection::commands(&projects);
        if collections.is_empty() && steps.is_empty() {
            return Ok(Observed::default());
        }
        let _interruptible = crate::support::children::Interruptible::start()?;
        let checkout = Checkout::of(facts.tree.snapshot(), self.repository.as_deref())?;
        let settings = projects.iter().flat_map(|it| it.manager).flat_map(|manager| &manager.environment);
        let root = checkout.root.to_string_lossy();
        let environment = settings.map(|(name, value)| (name.clone(), value.replace("{checkout}", &root))).collect();
        let mut session = Session {
            facts,
            checkout,
            environment,
            timeout: self.timeout,
            installs: BTreeMap::new(),
            seen: Observed::default(),
        };
        for command in &collections {
            session.collect(command)?;
        }
        for step in steps {
            let needed: Vec<_> = projects
                .iter()
                .filter(|it| it.step(step.purpose, Seat::Root).is_some_and(|own| own.is_same_command(step)))
                .collect();
            match session.install(&needed)? {
                Ok(()) => drop(session.record(&step.dir, &step.text)?),
                Err(cause) => session.note(&step.dir, &step.text, Outcome::Inconclusive, cause),
            }
        }
        Ok(session.seen)
    }
}

struct Session<'s, 'a> {
    facts: &'s Facts<'a>,
    checkout: Checkout,
    environment: Vec<(String, String)>,
    timeout: Duration,
    /// Whether each install, by its directory and command, went through.
    installs: BTreeMap<(String, String), bool>,
    seen: Observed,
}

impl Session<'_, '_> {
    fn execute(&self, dir: &str, command: &str, more: &[(String, String)]) -> Result<Finished> {
        let mut process = version_managers::shell(self.facts, &self.checkout.root, dir, command);
        let root = self.checkout.root.to_string_lossy();
        process.envs(self.environment.iter().chain(more).map(|(name, value)| (name, value.replace(ROOT, &root))));
        process::run(process, &self.checkout, self.timeout)
    }

    fn note(&mut self, dir: &str, command: &str, outcome: Outcome, detail: String) {
        self.seen.checks.push(Check {
            directory: paths::shown(dir).to_owned(),
            command: command.to_owned(),
            outcome,
            detail,
        });
    }

    /// Runs a command for the report, and says whether it passed.
    fn record(&mut self, dir: &str, command: &str) -> Result<bool> {
        let finished = self.execute(dir, command, &[])?;
        let (outcome, detail) = finished.verdict();
        self.note(dir, command, outcome, detail);
        Ok(outcome == Outcome::Passed)
    }

    /// The inner error says why the projects are not ready.
    fn install(&mut self, projects: &[&Project<'_, '_>]) -> Result<Result<(), String>> {
        for project in projects {
            let locked = project.word("everything").or_else(|| project.word("frozen"));
            let is_own = |it: &Dependency| it.stack == project.part.stack_id();
            let has_dependencies =
                project.part.upward().iter().any(|dir| self.facts.dependencies_in(dir).iter().any(is_own));
            if locked.is_none() && has_dependencies && project.word("lock").is_some() {
                return Ok(Err(format!("{} has no lockfile to install from", paths::shown(project.top))));
            }
            let Some(command) = locked.or_else(|| project.word("bare")) else { continue };
            let key = (project.top.to_owned(), command.clone());
            if !self.installs.contains_key(&key) {
                let passed = self.record(project.top, &command)?;
                self.installs.insert(key.clone(), passed);
            }
            if !self.installs[&key] {
                return Ok(Err("it was not run, since the install did not go through".to_owned()));
            }
        }
        Ok(Ok(()))
    }

    fn collect(&mut self, command: &collection::Command<'_, '_>) -> Result<()> {
        let (dir, text) = (&command.dir, &command.text);
        if let Err(cause) = self.install(&command.projects)? {
            self.note(dir, text, Outcome::Inconclusive, cause);
            return Ok(());
        }
        let mut finished = self.execute(dir, text, &command.environment)?;
        let mut doubt = command.doubt.clone().or_else(|| self.checkout.lacks.clone());
        // Tests often import what a build makes.
        let build = command.projects[0].step(Purpose::Build, Seat::Root).filter(|_| command.form.unbuilt.is_some());
        if let Some(build) = build.filter(|_| command.error_in(&finished).is_some()) {
            if self.record(&build.dir, &build.text)? {
                finished = self.execute(dir, text, &command.environment)?;
            } else if command.form.unbuilt.as_ref().is_some_and(|it| it.is_match(&finished.output)) {
                doubt = Some("the build that the tests may need failed".to_owned());
            }
        }
        let Some(error) = command.error_in(&finished) else {
            let (outcome, detail) = finished.verdict();
            self.note(dir, text, if outcome == Outcome::Failed { Outcome::Inconclusive } else { outcome }, detail);
            return Ok(());
        };
        let doubt = doubt.or_else(|| doubts::of_error(command.projects[0], &error));
        if let Some(doubt) = doubt.or(self.other_runtime(command.projects[0])?) {
            self.note(dir, text, Outcome::Inconclusive, format!("{error}; but {doubt}"));
            return Ok(());
        }
        self.seen.collection_errors.extend(command.blamed(&finished).into_iter().map(|project| CollectionError {
            app: project.part.app.to_owned(),
            stack: project.part.stack_id().to_owned(),
            message: format!("`{text}` cannot load the tests: {error}"),
        }));
        self.note(dir, text, Outcome::Failed, error);
        Ok(())
    }

    /// An error under another runtime than the pinned one is the host's, and not the repository's.
    fn other_runtime(&self, project: &Project<'_, '_>) -> Result<Option<String>> {
        let (Some(wanted), Some(probe)) = (&project.version, project.word("probe")) else { return Ok(None) };
        let finished = self.execute(project.root, probe.trim(), &[])?;
        let found = crate::pattern::regex!(r"\d+(?:\.\d+)+").find(&finished.output).map_or("", |it| it.as_str());
        let mut expected = numbers(&wanted.number);
        // Node.js and Java count their releases in the first number, and the others in the second.
        expected.truncate(if expected.first().is_some_and(|major| *major > 8) { 1 } else { 2 });
        let fits = match wanted.standing {
            Standing::Pinned => numbers(found).starts_with(&expected),
            Standing::Used | Standing::Least => numbers(found) >= expected,
        };
        let fits = fits && finished.ending == Ending::Code(0);
        Ok((!fits)
            .then(|| format!("{} asks for version {}, which this machine did not use", wanted.path, wanted.number)))
    }
}
