//! What a change made worse or better. The rules lean one way: an innocent change is never a regression.

mod apps;
mod bars;
mod blame;
mod checks;
pub(crate) mod edits;
mod files;
mod instructions;
mod place;
mod signals;
mod suspects;
mod touched;
mod units;
mod weakening;

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::{Catalog, CheckRole, Rule};
use crate::report::{Change, ChangeKind, Report};
use crate::rubric::judgement::of_signal;
use crate::rubric::unread::Unread;
use blame::Blame;
use edits::Edits;

struct Comparison<'c> {
    base: &'c Report,
    head: &'c Report,
    catalog: &'c Catalog,
    edits: Option<&'c Edits<'c>>,
    /// The path that each app of the head had at the base.
    former_paths: BTreeMap<&'c str, &'c str>,
    newly_unread: Vec<&'c Unread>,
}

/// The apps and stacks in which a check may be weaker. `changes` needs both inventories `with_causes` for them.
pub(crate) fn units_in_doubt(
    base: &Report,
    head: &Report,
    catalog: &Catalog,
    edits: &Edits<'_>,
) -> BTreeSet<(Option<String>, Option<String>)> {
    let Some((before, after)) = base.inventory.as_ref().zip(head.inventory.as_ref()) else { return BTreeSet::new() };
    checks::units_in_doubt(&Comparison::new(base, head, catalog, Some(edits)), before, after)
}

/// Without `edits`, as for two saved reports, the rules that read the changed files find nothing.
pub(crate) fn changes(base: &Report, head: &Report, catalog: &Catalog, edits: Option<&Edits<'_>>) -> Vec<Change> {
    let comparison = Comparison::new(base, head, catalog, edits);
    let mut weakenings = Vec::new();
    let inventories = base.inventory.as_ref().zip(head.inventory.as_ref());
    if let Some((before, after)) = inventories.filter(|_| !std::ptr::eq(base, head)) {
        weakenings.extend(checks::weakenings(&comparison, before, after));
    }
    if let Some(edits) = edits {
        weakenings.extend(files::weakenings(base, head, catalog, edits));
    }
    weakenings.extend(comparison.new_silencers());
    let mut causes = weakening::fold(&weakenings, base);
    let mut changes = Vec::new();
    if inventories.is_some() && !std::ptr::eq(base, head) {
        for change in comparison.instruction_changes() {
            match change.finding.location.clone().filter(|_| change.kind != ChangeKind::Improvement) {
                Some(place) => causes.push((change, Blame::at(place))),
                None => changes.push(change),
            }
        }
    }
    let mut of_signals = comparison.signal_changes();
    of_signals
        .retain(|(change, _)| causes.iter().all(|(known, _)| known.finding.fingerprint != change.finding.fingerprint));
    of_signals.sort_by_key(|(change, _)| (change.kind, change.finding.rule));
    for (mut change, blame) in of_signals {
        if inventories.is_none() && is_all_there_is_to_go_by(&change, catalog) {
            change.kind = ChangeKind::Regression;
        }
        let is_untouched = |blame: &Blame| edits.is_some_and(|edits| !edits.is_changed(&blame.place.path));
        let explaining = causes.iter_mut().filter(|(known, _)| may_explain(known, &change)).find(|(known, cause)| {
            blame.as_ref().is_some_and(|it| has_cause(known, cause, &change, it))
                || (blame.as_ref().is_none_or(is_untouched) && follows_from(known, &change))
        });
        match (explaining, blame) {
            (Some((known, _)), _) => known.explains.push(change.finding.fingerprint),
            (None, Some(blame)) => causes.push((change, blame)),
            (None, None) => changes.push(change),
        }
    }
    changes.retain(|change| change.kind != ChangeKind::Improvement || comparison.is_earned(change, &causes));
    changes.extend(causes.into_iter().map(|(change, _)| change));
    changes.sort_by_key(|change| (change.kind, change.finding.rule));
    changes
}

/// A report without an inventory shows a weakened check only as a lost signal of CI.
fn is_all_there_is_to_go_by(change: &Change, catalog: &Catalog) -> bool {
    let is_of_a_check = |id: &str| catalog.signal(id).is_some_and(|it| it.reads_ci) && id != "ci_feedback_fast";
    change.kind == ChangeKind::Loosened && is_of_a_check(&change.finding.signal)
}

/// Nothing that gates is hidden behind a finding that does not.
fn may_explain(known: &Change, lost: &Change) -> bool {
    let is_only_muted = known.finding.muted.is_some() && lost.finding.muted.is_none();
    known.kind <= lost.kind && !(is_only_muted && lost.kind == ChangeKind::Regression)
}

/// Whether a lost signal that has no edit of its own is about the check that a finding is about.
fn follows_from(known: &Change, lost: &Change) -> bool {
    let is_of_tests = known.finding.signal == weakening::signal_of(CheckRole::Tests);
    let needs_tests =
        lost.finding.signal.starts_with("test_command_") || lost.finding.signal == "instructions_document_commands";
    known.finding.is_of_the_gate()
        && lost.finding.rule == Some(Rule::SignalLost)
        && (known.finding.signal == lost.finding.signal || (is_of_tests && needs_tests))
}

/// Whether a lost signal has the cause of a finding that is listed already.
fn has_cause(known: &Change, cause: &Blame, lost: &Change, blame: &Blame) -> bool {
    let is_of_a_check = known.finding.is_of_the_gate();
    let is_on_its_way =
        |path: &str| cause.place.path == path || known.finding.chain.iter().any(|link| link.path == path);
    let is_same_cause = cause.cause() == blame.cause()
        && (lost.finding.rule != Some(Rule::DeadCommand) || cause.place == blame.place || cause.is_deleted_file);
    is_same_cause || (lost.kind == ChangeKind::Loosened && is_of_a_check && is_on_its_way(&blame.place.path))
}

impl<'c> Comparison<'c> {
    fn new(base: &'c Report, head: &'c Report, catalog: &'c Catalog, edits: Option<&'c Edits<'c>>) -> Self {
        let former_paths = apps::former_paths(base, head, edits);
        Self { base, head, catalog, edits, former_paths, newly_unread: newly_unread(base, head) }
    }

    /// Beside a regression, an improvement must rest on a line that the change wrote for another reason.
    fn is_earned(&self, improvement: &Change, causes: &[(Change, Blame)]) -> bool {
        let mut regressions = causes.iter().filter(|(change, _)| change.kind == ChangeKind::Regression).peekable();
        if regressions.peek().is_none() {
            return true;
        }
        let blamed: BTreeSet<&str> = regressions.map(|(_, blame)| blame.place.path.as_str()).collect();
        let now = of_signal(&self.head.judgements, &improvement.finding.signal).iter().filter(|it| it.state.passes());
        let mut proofs = now.filter(|it| it.topic.app == improvement.finding.app).flat_map(|it| it.state.chain());
        proofs.any(|link| {
            !blamed.contains(link.path.as_str()) && self.edits.is_none_or(|edits| edits.is_changed(&link.path))
        })
    }
}

/// The unreadable things that the change itself brings.
fn newly_unread<'r>(base: &Report, head: &'r Report) -> Vec<&'r Unread> {
    let known: BTreeSet<&String> = base.unread.iter().flat_map(|unread| &unread.fingerprints).collect();
    head.unread.iter().filter(|unread| unread.fingerprints.iter().any(|it| !known.contains(it))).collect()
}
