//! The two reports of a comparison, with no more work on either than the change calls for.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Rules, Scanner};
use crate::compare::{self, edits::Edits};
use crate::enforcement::{self, Depth};
use crate::facts::watch::Watch;
use crate::facts::{Facts, layout};
use crate::report::Report;
use crate::rubric;
use crate::snapshot::{Snapshot, Source};
use crate::support::freeing::discard;

#[derive(Clone, Copy)]
pub(super) struct Sides<'s> {
    pub(super) base: &'s dyn Snapshot,
    pub(super) head: &'s dyn Snapshot,
    pub(super) rules: &'s Rules,
    pub(super) scanner: Scanner<'s>,
    pub(super) edits: &'s Edits<'s>,
}

/// The report of one side, and the facts from which it can be given more detail.
struct Side<'s> {
    facts: Facts<'s>,
    report: Report,
}

impl<'s> Sides<'s> {
    /// The reports of the base and the head. The first is `None` where it would be the second.
    pub(super) fn judge(self) -> Result<(Option<Report>, Report)> {
        let (rules, scanner, touched) = (self.rules, self.scanner, &self.edits.touched(&self.rules.catalog));
        if scanner.checker.is_some() {
            // Two test runs at once would fight over ports and caches.
            let scan = |side| {
                let facts = rules.facts(side);
                let report = scanner.run_and_judge(&facts, rules, (Depth::Comparison, touched))?;
                anyhow::Ok(Side { facts, report })
            };
            return Ok(self.with_causes(scan(self.base)?, scan(self.head)?));
        }
        let judge = |facts, depth, gives_way| {
            let report = scanner.judge_in_turn(&facts, &[], (depth, touched), gives_way);
            Side { facts, report }
        };
        let in_full = |side, gives_way| judge(rules.facts(side), Depth::Comparison, gives_way);
        let Some(watch) = self.source_edits() else {
            let (before, after) = rayon::join(|| in_full(self.base, false), || in_full(self.head, true));
            return Ok(self.with_causes(before, after));
        };
        let mut after = judge(rules.watched_facts(self.head, watch), Depth::Report, false);
        if !after.facts.tree.watch.has_seen_an_edit() {
            discard(after.facts);
            return Ok((self.dormant_base(&after.report), after.report));
        }
        let (before, inventory) =
            rayon::join(|| in_full(self.base, false), || enforcement::inventory(&after.facts, Depth::Comparison));
        after.report.inventory = Some(inventory);
        Ok(self.with_causes(before, after))
    }

    /// Many commits only edit sources, of which a scan takes little notice, and then one scan answers for both sides.
    fn source_edits(self) -> Option<Watch<'s>> {
        // The history must give both sides the same answer.
        self.base.commit().filter(|it| Some(*it) == self.head.commit() && self.head.warnings().is_empty())?;
        let is_code = |path| layout::is_code(&self.rules.catalog, path);
        Watch::between(self.base, self.head).filter(|watch| watch.edited().all(is_code))
    }

    /// The base's report, where the commit ends a dormancy. Old instructions passed until then, and all else is the same.
    fn dormant_base(self, after: &Report) -> Option<Report> {
        let as_of = self.scanner.as_of;
        self.head
            .commit()
            .filter(|(_, date)| self.head.source() == Source::Staged && *date < rubric::fresh_since(as_of))?;
        let signal = self.rules.catalog.signal(rubric::AGES)?;
        let facts = self.rules.facts(self.base);
        facts.root_instructions().first()?;
        Some(after.with_other_verdict(&facts, signal, rubric::judge_some(&facts, vec![signal], as_of).settle(&facts)))
    }

    /// Few changes put a check in doubt, and only then must the edit be found that may have weakened it.
    fn with_causes(self, mut before: Side<'s>, mut after: Side<'s>) -> (Option<Report>, Report) {
        let units = compare::units_in_doubt(&before.report, &after.report, &self.rules.catalog, self.edits);
        let units: BTreeSet<_> = units.iter().map(|(app, stack)| (app.as_deref(), stack.as_deref())).collect();
        if !units.is_empty() {
            let add = |Side { facts, report }: &mut Side<'s>| {
                report.inventory = Some(enforcement::with_causes(facts, &units));
                // That read more files, and one that cannot be read may have taken the check's work over.
                (report.warnings, report.unread) = (facts.tree.warnings(), rubric::unread::list(facts));
            };
            rayon::join(|| add(&mut before), || add(&mut after));
        }
        discard((before.facts, after.facts));
        (Some(before.report), after.report)
    }
}
