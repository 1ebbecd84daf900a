//! How strong one run is, going by what starts it and what becomes of its failure.

use super::{Flaw, FlawKind, JobName, Run, Strength};
use crate::evidence::Location;
use crate::facts::Facts;
use crate::facts::ci::{Call, Event, Events, Job, Occasions};
use crate::facts::graph::{Invocation, Origin};
use crate::facts::loss::Loss;

/// Says whether the path filters of a step let the changes that matter start it.
pub(super) type Starts<'s> = &'s dyn Fn(&Occasions) -> bool;

pub(super) fn job_name(job: &Job<'_>) -> JobName {
    (job.pipeline.to_owned(), job.id.clone())
}

/// Whether a change to half of the files would be stopped.
pub(super) fn stops_most(occasions: &Occasions, files: &[&str]) -> bool {
    let stopped = files.iter().filter(|file| occasions.stops_a_change_of(file));
    !files.is_empty() && stopped.take(files.len().div_ceil(2)).count() * 2 >= files.len()
}

impl Flaw {
    pub(super) fn of_loss(loss: &Loss) -> Self {
        Self::lost(loss.reason(), Some(loss.place.clone()))
    }

    pub(super) fn lost(reason: String, place: Option<Location>) -> Self {
        Self { kind: FlawKind::LostFailure, reason, place }
    }
}

/// How strong a run is, and what keeps it from being stronger.
pub(super) type Standing = (Strength, Option<Flaw>);

pub(super) fn of_command<'a>(
    facts: &Facts<'a>,
    command: &Invocation<'a>,
    starts: Starts<'_>,
    lost: impl FnOnce() -> Option<Flaw>,
) -> Run {
    let (strength, flaw) = standing(facts, command, starts, lost);
    Run::of_command(facts, command, Some(strength), flaw)
}

/// `lost` is asked only where it matters, since it may run a script on paper.
pub(super) fn standing<'a>(
    facts: &Facts<'a>,
    command: &Invocation<'a>,
    starts: Starts<'_>,
    lost: impl FnOnce() -> Option<Flaw>,
) -> Standing {
    if let Some(step) = facts.ci_step_of(command) {
        return in_ci(&step.occasions, starts, lost());
    }
    match facts.graph().origin(command) {
        Origin::HostedHooks => lost().map_or((Strength::Blocking, None), |it| (Strength::Advisory, Some(it))),
        Origin::Hook => lost().map_or((Strength::Local, None), |it| (Strength::Declared, Some(it))),
        _ => (Strength::Declared, None),
    }
}

impl Run {
    pub(super) fn of_command<'a>(
        facts: &Facts<'a>,
        command: &Invocation<'a>,
        strength: Option<Strength>,
        flaw: Option<Flaw>,
    ) -> Self {
        Self { strength, flaw, chain: command.chain(), job: facts.ci_job_of(command).map(job_name), filter: None }
    }
}

pub(super) fn of_call(facts: &Facts<'_>, call: &Call<'_>, starts: Starts<'_>, lost: Option<Flaw>) -> Option<Run> {
    let job = Some(job_name(facts.ci().jobs.get(call.job)?));
    let (strength, flaw) = in_ci(&call.step.occasions, starts, call.step.loss.as_ref().map(Flaw::of_loss).or(lost));
    Some(Run { strength: Some(strength), flaw, chain: call.chain(), job, filter: None })
}

fn in_ci(occasions: &Occasions, starts: Starts<'_>, lost: Option<Flaw>) -> Standing {
    let later = |reason: String| (Strength::Later, Some(Flaw { kind: FlawKind::Events, reason, place: None }));
    let events = occasions.unforgiven().events();
    if lost.is_some() {
        (Strength::Advisory, lost)
    } else if !events.stops_a_pull_request() && occasions.events().stops_a_pull_request() {
        later("`continue-on-error` loses its failure on pull requests".to_owned())
    } else if !events.stops_a_pull_request() {
        later(format!("it runs only {}", when(events)))
    } else if occasions.has_path_filter() && !starts(occasions) {
        later("a path filter keeps changes to these sources from starting it".to_owned())
    } else {
        (Strength::Blocking, None)
    }
}

fn when(events: Events) -> String {
    let phrases = [
        (Event::GatedPullRequest, "on some pull requests"),
        (Event::DefaultPush, "after the merge"),
        (Event::NamedBranch, "on named branches"),
        (Event::TagPush, "on a tag"),
        (Event::Release, "on a release"),
        (Event::Schedule, "on a schedule"),
        (Event::Manual, "by hand"),
    ];
    let named: Vec<&str> = phrases.iter().filter(|(event, _)| events.has(*event)).map(|(_, text)| *text).collect();
    match &named[..] {
        [] => "on other events".to_owned(),
        [only] => (*only).to_owned(),
        [first, .., last] => format!("{first} or {last}"),
    }
}
