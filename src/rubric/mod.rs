//! Turns facts into verdicts with evidence. Nothing here touches git, the disk, the clock or the environment.

mod clauses;
mod commands;
mod lockfiles;
mod locking;
mod predicates;
mod rows;
mod signals;
mod verdict;

use jiff::civil::Date;

pub(crate) use clauses::has_what_it_needs;
pub(crate) use locking::{Locking, lists_every_dependency, locking, pins_every_requirement};
pub(crate) use signals::{LIMIT_MINUTES, fresh_since, history_question, pull_request_jobs};
pub(crate) use verdict::{Cause, Gap, Judged, Outcome, Proof, Verdict};

use crate::catalog::{Signal, Vocabulary};
use crate::facts::Facts;
use crate::facts::linters::LINTERS;

/// One signal put to one repository.
pub(crate) struct Case<'f, 'a> {
    pub(crate) facts: &'f Facts<'a>,
    pub(crate) signal: &'a Signal,
    pub(crate) as_of: Date,
    pub(crate) collection_errors: &'f [CollectionError],
}

/// A part whose tests were really loaded, under `--run-checks`, and did not load.
#[derive(Clone)]
pub(crate) struct CollectionError {
    pub(crate) app: String,
    pub(crate) stack: String,
    pub(crate) message: String,
}

pub(crate) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict<'a> {
    signals::hand_written(&case.signal.id).unwrap_or(rows::judge)(case)
}

/// Whether it needs the sources or the history, which other threads read meanwhile.
pub(crate) fn waits_for_bulk_work(signal: &Signal) -> bool {
    matches!(&*signal.id, "env_vars_documented" | "service_dependencies_documented" | "instructions_freshness")
}

/// The linters and predicates that stack files may name.
pub(crate) fn vocabulary() -> Vocabulary {
    Vocabulary {
        linters: LINTERS.iter().map(|(name, _)| *name).collect(),
        predicates: predicates::PREDICATES.iter().map(|(name, _)| *name).collect(),
    }
}
