//! The inventory of checks: which tool, in which role, can stop a change to which sources.

mod bars;
mod candidates;
mod handoffs;
mod intake;
mod lost;
mod others;
mod parts;
mod scanners;
mod strength;
mod subject;

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::catalog::CheckRole;
use crate::evidence::{Link, Location};
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::support::paths;
pub(crate) use handoffs::Handoff;
pub(crate) use others::{GATE_HOOK, GATE_STEP};

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Strength {
    /// A task or a doc names it, and nothing runs it.
    Declared,
    /// CI runs it, and its failure is lost.
    Advisory,
    /// Only a git hook runs it.
    Local,
    /// It can fail CI only after the merge, on a schedule, by hand or under a label.
    Later,
    Blocking,
}

impl Strength {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Declared => "declared",
            Self::Advisory => "advisory",
            Self::Local => "local",
            Self::Later => "later",
            Self::Blocking => "blocking",
        }
    }
}

/// One tool, in one role, over the sources of one stack in one app.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) role: CheckRole,
    /// What people call it.
    pub(crate) tool: String,
    /// What makes it the same check in two reports, whichever command starts it.
    pub(crate) id: String,
    /// `None` for a check of the whole repository.
    pub(crate) app: Option<String>,
    pub(crate) stack: Option<String>,
    pub(crate) strength: Strength,
    pub(crate) chain: Vec<Link>,
    /// What keeps a check in CI from blocking.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) flaw: Option<Flaw>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) bars: Vec<Bar>,
    /// The ids of other checks whose work it does too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) includes: Vec<String>,
    #[serde(skip)]
    pub(crate) detail: Detail,
}

/// What only a comparison needs to know of a check. A saved report has none of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Detail {
    /// Why the report does not list it.
    pub(crate) unlisted: Option<Unlisted>,
    /// The files that no blocking run takes in, where there is such a run.
    pub(crate) left_out: BTreeSet<String>,
    /// The `filter` of each blocking run of a tool over a part.
    pub(crate) filters: BTreeSet<Option<String>>,
    /// Every run of it in CI or a hook. This and the rest can be relied on only at `Depth::Causes`.
    pub(crate) runs: Vec<Run>,
    /// The files that decide whether it covers the app, and that blocking runs take in.
    pub(crate) core_taken: usize,
    /// Its configuration files.
    pub(crate) settings: Vec<String>,
    /// The tools through which it runs, if it is none itself.
    pub(crate) carriers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unlisted {
    /// No run covers the app. Its strength means nothing.
    Uncovered,
    /// It runs without the bar that would make it a check.
    NoBar,
    /// The app has no tests for it.
    NoTests,
}

/// One way in which a check is started.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    /// `None` where it checks nothing.
    pub(crate) strength: Option<Strength>,
    pub(crate) flaw: Option<Flaw>,
    pub(crate) chain: Vec<Link>,
    pub(crate) job: Option<JobName>,
    /// Its arguments that pick some tests.
    pub(crate) filter: Option<String>,
}

/// A pipeline's file, and the id of a job that it starts.
pub(crate) type JobName = (String, String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Flaw {
    pub(crate) kind: FlawKind,
    /// A sentence about the check, without its full stop.
    pub(crate) reason: String,
    pub(crate) place: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FlawKind {
    LostFailure,
    /// An ordinary pull request does not start it.
    Events,
    TurnedOff,
    TooFewFiles,
}

/// A setting that a check fails by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bar {
    pub(crate) name: String,
    pub(crate) value: String,
    /// Higher is stricter, and 0 is as good as no bar. `None` for a value that is computed.
    pub(crate) strictness: Option<f64>,
    /// `None` for the tool's default.
    pub(crate) place: Option<Location>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Inventory {
    pub(crate) checks: Vec<Check>,
    /// Filled only for a comparison.
    pub(crate) units: Vec<Unit>,
    /// These two are filled only `with_causes`.
    pub(crate) handoffs: Vec<Handoff>,
    pub(crate) jobs: BTreeSet<JobName>,
}

/// The files of one stack in one app.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unit {
    pub(crate) app: String,
    pub(crate) stack: Option<String>,
    pub(crate) sources: Vec<String>,
    pub(crate) tests: Vec<String>,
    /// Those of both that decide whether a check covers the app. This and the rest are filled only at `Depth::Causes`.
    pub(crate) core: BTreeSet<String>,
    /// The ids of the checking tools that its manifests declare.
    pub(crate) installed: Vec<String>,
}

/// An app and a stack. Both are `None` for the whole repository.
pub(crate) type UnitKey<'r> = (Option<&'r str>, Option<&'r str>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// The signals and the instructions alone. The inventory stays empty.
    Score,
    Report,
    /// A report in which each pass has all its proofs.
    Explanation,
    /// Enough to tell that a change leaves a check as strong as it was.
    Comparison,
    /// Also all that it takes to find the edit which weakened one.
    Causes,
}

impl Depth {
    fn is_for_comparing(self) -> bool {
        matches!(self, Self::Comparison | Self::Causes)
    }
}

impl Check {
    fn new(role: CheckRole, id: &str, tool: String, part: Option<&Part<'_>>, best: Run) -> Self {
        Self {
            role,
            tool,
            id: id.to_owned(),
            app: part.map(|part| paths::shown(part.app).to_owned()),
            stack: part.and_then(|part| Some(part.stack?.id.clone())),
            strength: best.strength.unwrap_or(Strength::Declared),
            chain: best.chain,
            flaw: best.flaw,
            bars: Vec::new(),
            includes: Vec::new(),
            detail: Detail::default(),
        }
    }

    /// The check that some runs make, each of which takes in everything.
    fn of_runs(role: CheckRole, id: &str, part: Option<&Part<'_>>, runs: Vec<Run>) -> Option<Self> {
        let best = runs.iter().rev().max_by_key(|run| run.strength)?.clone();
        let detail = Detail { runs, ..Detail::default() };
        Some(Self { detail, ..Self::new(role, id, id.to_owned(), part, best) })
    }

    pub(crate) fn is_listed(&self) -> bool {
        self.detail.unlisted.is_none()
    }
}

pub(crate) fn inventory(facts: &Facts<'_>, depth: Depth) -> Inventory {
    if depth == Depth::Score { Inventory::default() } else { gather(facts, &|_| depth) }
}

/// For a comparison that has to explain a loss in some units. A generated pipeline has too many runs to list for all.
pub(crate) fn with_causes(facts: &Facts<'_>, units: &BTreeSet<UnitKey<'_>>) -> Inventory {
    let depth_of = |part: &Part<'_>| {
        let key = (Some(paths::shown(part.app)), part.stack.map(|stack| stack.id.as_str()));
        if units.contains(&key) { Depth::Causes } else { Depth::Comparison }
    };
    let (inventory, handoffs) = rayon::join(|| gather(facts, &depth_of), || handoffs::all(facts));
    Inventory { handoffs, jobs: facts.ci().jobs.iter().map(strength::job_name).collect(), ..inventory }
}

fn gather(facts: &Facts<'_>, depth_of: &(dyn Fn(&Part<'_>) -> Depth + Sync)) -> Inventory {
    let (scans, carriers) = (scanners::all(facts), candidates::Carriers::of(facts));
    let apps = facts.apps();
    let scored = apps.parts().map(|part| (part, true));
    let all: Vec<_> = scored.chain(apps.unscored.iter().map(|part| (part, false))).collect();
    let of_part = |(part, is_scored)| {
        let (subject, depth) = (subject::Subject::new(facts, part, is_scored), depth_of(part));
        let mut checks = parts::checks(&subject, &carriers, depth);
        checks.extend(scanners::checks(&subject, &scans));
        (checks, depth.is_for_comparing().then(|| subject.unit(depth)))
    };
    let mut inventory = Inventory::default();
    for (checks, unit) in all.into_par_iter().map(of_part).collect::<Vec<_>>() {
        inventory.checks.extend(checks);
        inventory.units.extend(unit);
    }
    inventory.checks.extend(others::checks(facts));
    inventory
}
