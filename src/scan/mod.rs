//! The one way through: a snapshot and a date become a report.

mod against_base;
pub(crate) mod history;
mod policy;
mod rules;
mod sides;

use anyhow::Result;
use jiff::civil::Date;

pub(crate) use against_base::scan_against;
pub(crate) use policy::Policy;
pub(crate) use rules::Rules;

use crate::catalog::Catalog;
use crate::checks::Checker;
use crate::enforcement::{self, Depth};
use crate::facts::Facts;
use crate::instructions::{self, Touched};
use crate::report::{self, Report};
use crate::rubric::{self, CollectionError};
use crate::snapshot::Snapshot;
use crate::support::freeing::discard;

/// Scans with the snapshot's own configuration, and finds every proof of each pass.
pub(crate) fn scan(snapshot: &dyn Snapshot, built_in: &Catalog, name: &str, as_of: Date) -> Result<(Report, Rules)> {
    let rules = Rules::of(snapshot, built_in)?;
    let scanner = Scanner { name, as_of, checker: None };
    Ok((scanner.scan_to(Depth::Explanation, snapshot, &rules)?, rules))
}

/// What all the scans of one run share.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'s> {
    pub(crate) name: &'s str,
    pub(crate) as_of: Date,
    /// With `--run-checks`.
    pub(crate) checker: Option<&'s Checker>,
}

impl Scanner<'_> {
    pub(crate) fn scan(self, snapshot: &dyn Snapshot, rules: &Rules) -> Result<Report> {
        self.scan_to(Depth::Report, snapshot, rules)
    }

    fn scan_to(self, depth: Depth, snapshot: &dyn Snapshot, rules: &Rules) -> Result<Report> {
        let facts = rules.facts(snapshot);
        let report = self.run_and_judge(&facts, rules, (depth, &Touched::default()));
        discard(facts);
        report
    }

    fn run_and_judge(self, facts: &Facts<'_>, rules: &Rules, extent: (Depth, &Touched)) -> Result<Report> {
        // Facts of their own, so that what the checks read adds no warning to the report.
        let observed = self.checker.map(|checker| checker.run(&rules.facts(facts.tree.snapshot()), &[])).transpose()?;
        let errors = observed.as_ref().map_or(&[][..], |it| &it.collection_errors);
        let mut report = self.judge_in_turn(facts, errors, extent, false);
        (report.run_checks, report.checks) = (observed.is_some(), observed.map(|it| it.checks));
        Ok(report)
    }

    /// Runs nothing.
    pub(crate) fn judge(self, facts: &Facts<'_>, collection_errors: &[CollectionError]) -> Report {
        self.judge_in_turn(facts, collection_errors, (Depth::Report, &Touched::default()), false)
    }

    /// Like `judge`, for a tree whose checks are those of `known`, as after an edit to a page.
    pub(crate) fn judge_beside(
        self,
        known: &Report,
        facts: &Facts<'_>,
        collection_errors: &[CollectionError],
    ) -> Report {
        let report = self.judge_in_turn(facts, collection_errors, (Depth::Score, &Touched::default()), false);
        Report { inventory: known.inventory.clone(), ..report }
    }

    /// Judges one signal alone, and leaves the facts ready for the others.
    pub(crate) fn has_gap(self, facts: &Facts<'_>, signal: &str) -> bool {
        facts.build_what_all_need();
        let verdicts = rubric::judge_some(facts, Vec::from_iter(facts.catalog.signal(signal)), self.as_of);
        verdicts.ratios().any(|(_, ratio)| ratio.is_some_and(|(passing, all)| passing < all))
    }

    /// Of two scans side by side, the one that `gives_way` first does the work that both would otherwise wait for.
    fn judge_in_turn(
        self,
        facts: &Facts<'_>,
        collection_errors: &[CollectionError],
        (depth, touched): (Depth, &Touched),
        gives_way: bool,
    ) -> Report {
        let ((inventory, audit), verdicts) = rayon::in_place_scope(|scope| {
            let (snapshot, as_of) = (facts.tree.snapshot(), self.as_of);
            facts.parse_ahead(scope);
            let (paths, since) = (facts.instruction_paths(), rubric::fresh_since(as_of));
            if !paths.is_empty() {
                scope.spawn(move |_| _ = snapshot.last_change(&paths, since));
            }
            while gives_way && rayon::yield_local() == Some(rayon::Yield::Executed) {}
            facts.read_ahead(scope);
            facts.build_what_a_whole_scan_needs();
            let rest = || rayon::join(|| enforcement::inventory(facts, depth), || instructions::audit(facts, touched));
            rayon::join(rest, || rubric::judge(facts, as_of, collection_errors, depth == Depth::Explanation))
        });
        report::assemble(facts, verdicts.settle(facts), Some(inventory), audit, self.name, self.as_of)
    }
}

#[cfg(test)]
pub(crate) mod tests;
