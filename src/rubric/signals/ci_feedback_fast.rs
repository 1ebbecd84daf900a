//! Durations are not in the tree, so this looks for what keeps them short: timeouts, or parallel cached tests.

use std::collections::BTreeMap;

use super::ci_runs_on_pull_requests::checks_code;
use crate::catalog::Role;
use crate::evidence::{Link, list};
use crate::facts::Facts;
use crate::facts::ci::Job;
use crate::pattern::{has_word, regex};
use crate::rubric::{Case, Gap, Outcome, Proof, Verdict};

pub(crate) const LIMIT_MINUTES: f64 = 15.0;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    if case.facts.ci().files.is_empty() {
        return Verdict::skipped("no CI configuration is committed");
    }
    let mut passing_items = Vec::new();
    Verdict::with_items(outcome(case.facts, &mut passing_items), passing_items)
}

/// The index of each pull request job, and whether it runs tests.
pub(crate) fn pull_request_jobs(facts: &Facts<'_>) -> BTreeMap<usize, bool> {
    let (graph, mut indices) = (facts.graph(), BTreeMap::new());
    for invocation in &graph.invocations {
        let job = graph.job_of(invocation).filter(|(_, events)| events.on_pull_requests());
        if let Some((job, _)) = job.filter(|_| invocation.has_role(Role::Build) || checks_code(facts, invocation)) {
            *indices.entry(job).or_default() |= invocation.has_role(Role::Test);
        }
    }
    indices
}

/// `passing_items` gets what keeps the feedback fast.
fn outcome(facts: &Facts<'_>, passing_items: &mut Vec<(String, Link)>) -> Outcome {
    let (ci, indices) = (facts.ci(), pull_request_jobs(facts));
    let jobs: Vec<&Job<'_>> = indices.keys().map(|&index| &ci.jobs[index]).collect();
    let first = jobs.first().ok_or_else(|| {
        Gap::missing("no pull request job runs a test, lint or build command")
            .at(Link::new(ci.files[0], 1, ""))
            .next("Run the tests on pull requests, in a job with a timeout of at most 15 minutes.")
    })?;
    let slow: Vec<_> =
        jobs.iter().filter(|job| job.timeout_minutes.is_none_or(|minutes| minutes > LIMIT_MINUTES)).collect();
    let bounded = jobs.iter().filter(|job| job.timeout_minutes.is_some_and(|minutes| minutes <= LIMIT_MINUTES));
    // Numbered, not named, so that renaming a job loses nothing.
    passing_items
        .extend((1..).zip(bounded).map(|(number, job): (usize, _)| (format!("timeout {number}"), job.link.clone())));
    let Some(slowest) = slow.first() else {
        return Ok(Proof::new(first.link.clone()).noting(format!(
            "every pull request job ({}) has a timeout of at most {LIMIT_MINUTES} minutes",
            jobs.len()
        )));
    };
    let testing: Vec<&Job<'_>> =
        indices.iter().filter(|(_, tests)| **tests).map(|(&index, _)| &ci.jobs[index]).collect();
    let quick = testing.iter().find_map(|job| {
        Some(
            Proof::new(job.link.clone())
                .then([job.parallel.clone()?, job.cache.clone()?])
                .noting("the tests run in parallel, with cached dependencies"),
        )
    });
    let otherwise = quick.or_else(|| documented_target(facts, &jobs).map(Proof::new));
    passing_items.extend(
        otherwise
            .iter()
            .map(|proof| ("parallel cached tests or a documented target".to_owned(), proof.chain()[0].clone())),
    );
    otherwise.ok_or_else(|| {
        let mut names: Vec<String> = slow.iter().map(|job| format!("`{}`", job.link.text)).collect();
        names.dedup();
        let tests =
            match (testing.iter().find(|job| job.parallel.is_some()), testing.iter().find(|job| job.cache.is_some())) {
                (Some(job), _) => format!("`{}` is parallel but caches nothing", job.link.text),
                (None, Some(job)) => format!("`{}` caches but is not parallel", job.link.text),
                (None, None) => "no test job is parallel and cached".to_owned(),
            };
        Gap::missing(format!("no timeout of at most {LIMIT_MINUTES} minutes on {}, and {tests}", list(&names, 3)))
            .at(slowest.link.clone())
    })
}

/// A line that gives a pull request job a short target, or tells a quick job from a slow one.
fn documented_target(facts: &Facts<'_>, jobs: &[&Job<'_>]) -> Option<Link> {
    let names = |text: &str, job: &Job<'_>| {
        [&job.link.text, &job.name]
            .iter()
            .any(|name| text.contains(&format!("`{name}`")) || has_word(text, &format!("{name} job")))
    };
    facts.docs().contributor.iter().find_map(|page| {
        let (line, _) = page.all_lines().find(|(_, text)| {
            let minutes = regex!(r"(?i)\b(\d+)\s*min").captures(text).and_then(|it| it[1].parse::<f64>().ok());
            let is_target = minutes.is_some_and(|it| it <= LIMIT_MINUTES)
                && regex!(r"(?i)\b(?:job|CI|check|pipeline|workflow)").is_match(text);
            let is_split = || {
                regex!(r"(?i)\b(?:quick|fast)\b.*\b(?:slow|full|nightly)\b").is_match(text)
                    && facts.ci().jobs.iter().filter(|job| names(text, job)).count() >= 2
            };
            (is_target || is_split()) && jobs.iter().any(|job| names(text, job))
        })?;
        Some(page.link(line))
    })
}
