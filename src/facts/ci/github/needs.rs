//! When each job of a workflow runs, going by its `if` and by the jobs that it `needs`.

use std::collections::BTreeMap;

use super::scope::Scope;
use crate::facts::ci::condition::{ALWAYS, CANCELLED, Condition, FAILURE, SUCCESS, Value};
use crate::facts::ci::job_order::{Needs, needed_first};
use crate::facts::ci::occasions::{Occasion, Occasions};
use crate::parse::Node;

struct Decided {
    runs: Occasions,
    /// Where neither it nor any job before it is skipped. A skip passes down the whole chain, even through a job that
    /// runs `always()`.
    unbroken: Occasions,
}

/// In the order of `jobs`.
pub(super) fn occasions_of_jobs(jobs: &[(String, Node)], workflow: &Scope<'_>) -> Vec<Occasions> {
    let needs: Vec<Needs<'_>> = jobs.iter().map(|(name, job)| Needs { name, needs: job["needs"].texts() }).collect();
    let mut decided: BTreeMap<&str, Decided> = BTreeMap::new();
    for index in needed_first(&needs) {
        let mut ready = workflow.step.occasions.clone();
        for needed in needs[index].needs.iter().filter_map(|name| decided.get(name)) {
            ready = ready.after(&needed.unbroken);
        }
        let runs = match jobs[index].1["if"].text() {
            None => ready.clone(),
            Some(written) => {
                let condition = Condition::of_github(written);
                let value = |occasion: &Occasion, name: &str| {
                    let is_skipped = |job: &str| decided.get(job).is_some_and(|job| !job.runs.has(occasion));
                    match name.strip_prefix("needs.").and_then(|rest| rest.split_once('.')) {
                        Some((job, "result")) if is_skipped(job) => Value::text("skipped"),
                        Some((job, _)) if is_skipped(job) => Value::Null,
                        _ if name == SUCCESS && !ready.has(occasion) => Value::Bool(false),
                        _ => workflow.value_in(occasion, name),
                    }
                };
                // Without a status function, a condition is read as `success() && …`.
                let candidates = if asks_for_status(written, &condition) { &workflow.step.occasions } else { &ready };
                candidates.when(&condition, value)
            }
        };
        decided.insert(needs[index].name, Decided { unbroken: runs.after(&ready), runs });
    }
    needs.iter().map(|job| decided[job.name].runs.clone()).collect()
}

/// What was not understood of a condition may hold a status function too, so its text is asked as well.
fn asks_for_status(written: &str, condition: &Condition) -> bool {
    let functions = [SUCCESS, FAILURE, CANCELLED, ALWAYS];
    condition.reads(&|name| functions.contains(&name)) || functions.iter().any(|function| written.contains(function))
}
