//! Turns facts into verdicts with evidence. Nothing here touches git, the disk, the clock or the environment.

mod clauses;
mod commands;
mod files;
pub(crate) mod judgement;
mod known;
mod lockfiles;
mod locking;
mod outcome;
mod predicates;
mod rows;
mod signals;
pub(crate) mod unread;

use std::collections::BTreeMap;

use jiff::civil::Date;
use rayon::prelude::*;

pub(crate) use clauses::has_what_it_needs;
use judgement::{AppOutcome, Judgement, Verdict};
use known::RubricFacts;
pub(crate) use locking::{Locking, lists_every_dependency, locking, pins_every_requirement};
pub(crate) use outcome::{Cause, Gap, Outcome, Proof};
pub(crate) use predicates::analysis::scans_language;
pub(crate) use predicates::collection::{is_always_measured, measures as measures_coverage};
pub(crate) use signals::{LIMIT_MINUTES, fresh_since, pull_request_jobs};

use crate::catalog::{Signal, Vocabulary};
use crate::facts::Facts;
use crate::facts::linters::LINTERS;

/// One signal put to one repository.
struct Case<'f, 'a> {
    pub(crate) facts: &'f RubricFacts<'f, 'a>,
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

/// All that the rubric says about a repository.
pub(crate) struct Judgements {
    /// Sorted by signal, and within one by app.
    pub(crate) list: Vec<Judgement>,
    /// By signal, what ends its rationale.
    pub(crate) remarks: BTreeMap<String, String>,
}

/// The verdict of each signal, sorted by id.
pub(crate) struct Verdicts<'a>(Vec<(&'a Signal, Verdict)>);

/// The one signal whose verdict changes with the date alone.
pub(crate) const AGES: &str = "instructions_freshness";

pub(crate) fn judge<'a>(
    facts: &Facts<'a>,
    as_of: Date,
    collection_errors: &[CollectionError],
    wants_all_proofs: bool,
) -> Verdicts<'a> {
    let mut known = RubricFacts::new(facts);
    known.wants_all_proofs = wants_all_proofs;
    verdicts(&known, facts.catalog.signals.iter().map(AsRef::as_ref).collect(), as_of, collection_errors)
}

/// No verdict depends on which others are asked for.
pub(crate) fn judge_some<'a>(facts: &Facts<'a>, signals: Vec<&'a Signal>, as_of: Date) -> Verdicts<'a> {
    verdicts(&RubricFacts::new(facts), signals, as_of, &[])
}

fn verdicts<'a>(
    facts: &RubricFacts<'_, 'a>,
    mut signals: Vec<&'a Signal>,
    as_of: Date,
    collection_errors: &[CollectionError],
) -> Verdicts<'a> {
    signals.sort_by_key(|signal| waits_for_bulk_work(signal));
    let verdict = |signal| {
        let case = Case { facts, signal, as_of, collection_errors };
        (signal, signals::hand_written(&signal.id).unwrap_or(rows::judge)(&case))
    };
    let mut verdicts: Vec<(&Signal, Verdict)> = signals.into_par_iter().with_max_len(1).map(verdict).collect();
    verdicts.sort_by_key(|(signal, _)| &signal.id);
    Verdicts(verdicts)
}

impl<'a> Verdicts<'a> {
    /// What is unread fails as a gap does, so these need no settling.
    pub(crate) fn ratios(&self) -> impl Iterator<Item = (&'a Signal, Option<(u32, u32)>)> {
        self.0.iter().map(|(signal, verdict)| (*signal, judgement::ratio(&verdict.judgements)))
    }

    /// Comes last in a scan, since only then is it known which files could not be read.
    pub(crate) fn settle(self, facts: &Facts<'_>) -> Judgements {
        let count = self.0.iter().map(|(_, verdict)| verdict.judgements.len()).sum();
        let (mut list, mut remarks) = (Vec::with_capacity(count), BTreeMap::new());
        for (signal, Verdict { mut judgements, remark }) in self.0 {
            judgements.iter_mut().for_each(|judgement| judgement.topic.signal.clone_from(&signal.id));
            unread::mark_hidden(facts, signal, &mut judgements);
            list.extend(judgements);
            remarks.insert(signal.id.clone(), remark);
        }
        Judgements { list, remarks }
    }
}

/// Whether it needs the sources or the history, which other threads read meanwhile.
fn waits_for_bulk_work(signal: &Signal) -> bool {
    matches!(&*signal.id, "env_vars_documented" | "service_dependencies_documented" | AGES)
}

/// The linters and predicates that stack files may name.
pub(crate) fn vocabulary() -> Vocabulary {
    Vocabulary {
        linters: LINTERS.iter().map(|(name, _)| *name).collect(),
        predicates: predicates::PREDICATES.iter().map(|(name, _)| *name).collect(),
    }
}
