//! What a change made worse or better. The rules lean one way: an innocent change is never a regression.

mod apps;
pub(crate) mod edits;
mod place;

use std::collections::{BTreeMap, BTreeSet};

use crate::evidence::{Link, Location};
use crate::report::unread::UnreadKind;
use crate::report::{Change, ChangeKind, Finding, Item, Report, SignalReport};
use crate::rubric::Cause;
use edits::Edits;

/// Without `edits`, as for two saved reports, a regression stays where its finding is.
pub(crate) fn changes(base: &Report, head: &Report, edits: Option<&Edits<'_>>) -> Vec<Change> {
    let former_paths = apps::former_paths(base, head, edits);
    let comparison = Comparison { base, head, edits, former_paths, newly_unread: newly_unread(base, head) };
    let before: BTreeSet<_> = base.findings.iter().map(|it| identity(it, it.app.as_deref())).collect();
    let after: BTreeSet<_> = head.findings.iter().map(|it| identity(it, comparison.former_app(it))).collect();
    let appeared = head.findings.iter().filter(|it| !before.contains(&identity(it, comparison.former_app(it))));
    let mut changes: Vec<Change> = appeared.map(|finding| comparison.appeared(finding)).collect();
    // A gap that left with its app was not mended.
    let remains = |app: &String| comparison.former_paths.values().any(|former| former == app);
    let mended = base
        .findings
        .iter()
        .filter(|it| !after.contains(&identity(it, it.app.as_deref())) && it.app.as_ref().is_none_or(remains));
    let is_replaced =
        |old: &&Finding| old.subject.is_none() && old.app.is_none() && head.findings_of(&old.signal).next().is_some();
    changes.extend(mended.filter(|it| !is_replaced(it)).map(|it| Change {
        kind: ChangeKind::Improvement,
        finding: it.clone(),
        deleted: None,
    }));
    changes.sort_by_key(|change| change.kind);
    changes
}

/// The kinds of unreadable things that the change itself brings.
fn newly_unread(base: &Report, head: &Report) -> Vec<UnreadKind> {
    let known: BTreeSet<&String> = base.unread.iter().flat_map(|unread| &unread.fingerprints).collect();
    let brought = head.unread.iter().filter(|unread| unread.fingerprints.iter().any(|it| !known.contains(it)));
    let mut kinds: Vec<UnreadKind> = brought.map(|unread| unread.kind).collect();
    kinds.dedup();
    kinds
}

/// What makes a finding the same one on both sides.
fn identity<'f>(finding: &'f Finding, app: Option<&'f str>) -> [Option<&'f str>; 4] {
    [Some(&finding.signal), app, finding.stack.as_deref(), finding.subject.as_deref()]
}

struct Comparison<'c> {
    base: &'c Report,
    head: &'c Report,
    edits: Option<&'c Edits<'c>>,
    /// The path that each app of the head had at the base.
    former_paths: BTreeMap<&'c str, &'c str>,
    newly_unread: Vec<UnreadKind>,
}

impl<'c> Comparison<'c> {
    /// A new app keeps a path that matches nothing at the base.
    fn former_app(&self, finding: &Finding) -> Option<&'c str> {
        finding.app.as_deref().map(|app| self.former_paths.get(app).copied().unwrap_or("\0"))
    }

    fn appeared(&self, finding: &Finding) -> Change {
        let new_gap = || Change { kind: ChangeKind::NewGap, finding: finding.clone(), deleted: None };
        let finding = self.without_old_excuses(finding);
        let Some(proof) = self.what_worked(&finding) else { return new_gap() };
        match self.edits {
            Some(edits) => place::regression(&finding, &proof, edits).unwrap_or_else(new_gap),
            None => Change { kind: ChangeKind::Regression, finding, deleted: None },
        }
    }

    /// What could not be read at the base either did not take the work over.
    fn without_old_excuses(&self, finding: &Finding) -> Finding {
        match &finding.hidden {
            Some(hidden) if !hidden.by.iter().any(|kind| self.newly_unread.contains(kind)) => {
                Finding { cause: hidden.cause_otherwise, hidden: None, ..finding.clone() }
            }
            _ => finding.clone(),
        }
    }

    /// The places that made it work at the base. `None` where the requirement is new or the answer is unknown.
    fn what_worked(&self, finding: &Finding) -> Option<Vec<Location>> {
        let before = self
            .base
            .signal(&finding.signal)
            .filter(|it| it.ratio().is_some() && finding.cause != Cause::Undetermined)?;
        let after = self.head.signal(&finding.signal)?;
        let places = |chain: &[Link]| chain.iter().map(Link::location).collect();
        if let Some(app) = self.former_app(finding) {
            let verdict = before.apps.iter().find(|it| it.path == app)?;
            let stack = finding.stack.as_deref();
            let passed = stack.map_or(verdict.pass, |stack| verdict.stacks.get(stack) == Some(&true));
            // A verdict on the whole app asks for something else once it leaves the root or has another main stack.
            let main_stack = |report: &Report, path: Option<&str>| {
                report.apps.iter().find(|it| Some(&*it.path) == path).map(|it| it.main_stack.clone())
            };
            let left_root = app == "." && finding.app.as_deref() != Some(".");
            let asks_for_more = stack.is_none()
                && (left_root || main_stack(self.base, Some(app)) != main_stack(self.head, finding.app.as_deref()));
            let was_waived = verdict.waived.iter().any(|it| Some(it.as_str()) == stack.or(Some("")));
            return (passed && !was_waived && !asks_for_more)
                .then(|| places(if verdict.pass { &verdict.chain } else { &verdict.proof }));
        }
        let lost = || before.items.iter().filter(|item| after.items.iter().all(|it| it.subject != item.subject));
        if let Some(subject) = &finding.subject {
            let held =
                before.items.iter().find(|item| item.subject == *subject).map(|item| vec![item.location.clone()]);
            // A dead command or a broken skill that spoils a passing signal, or takes the place of a working one,
            // breaks something. A new variable does not.
            let spoils = before.passes() || lost().any(|item| Some(&item.location) == finding.location.as_ref());
            return held.or_else(|| (finding.cause == Cause::Broken && spoils).then(Vec::new));
        }
        if before.items.is_empty() {
            return (before.passes() && self.lost_a_pass(before, after)).then(|| places(&before.chain));
        }
        // A directory that was removed together with its description is no loss.
        let is_tidied = |item: &&Item| {
            self.edits.is_some_and(|it| it.is_gone(&item.subject) && it.is_modified(&item.location.path))
        };
        let lost: Vec<Location> = lost().filter(|item| !is_tidied(item)).map(|item| item.location.clone()).collect();
        (before.passes() && !lost.is_empty()).then_some(lost)
    }

    /// A repo signal with a row per stack can also fail because the main stack changed or an app was removed.
    fn lost_a_pass(&self, before: &SignalReport, after: &SignalReport) -> bool {
        before.apps.is_empty()
            || after.apps.iter().any(|now| {
                let then =
                    before.apps.iter().find(|it| self.former_paths.get(now.path.as_str()) == Some(&it.path.as_str()));
                then.is_some_and(|then| {
                    (then.pass && !now.pass && now.stacks.is_empty())
                        || now.stacks.iter().any(|(stack, passes)| !passes && then.stacks.get(stack) == Some(&true))
                })
            })
    }
}
