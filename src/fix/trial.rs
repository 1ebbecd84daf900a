//! The stub rule: a draft counts only when a scan shows that its signal passes and that nothing broke.

use std::rc::Rc;

use super::drafts::{self, Draft, Forge, Ground, NewCheck};
use super::patch::{File, Patch};
use super::safety::{Candidate, LocalRules, selects_runtime, warnings_are_errors};
use crate::catalog::{FixClass, Signal};
use crate::compare;
use crate::facts::Facts;
use crate::facts::docs::is_page;
use crate::facts::variables::is_env_example;
use crate::report::fixes::{Condition, Proposal};
use crate::report::{ChangeKind, Focus, Report, SignalReport};
use crate::rubric::CollectionError;
use crate::scan::{Rules, Scanner};

pub(super) const DECISION: &str = "This is the maintainer's decision.";

/// What every trial of one run shares.
#[derive(Clone, Copy)]
pub(super) struct Bench<'b> {
    pub(super) scanner: Scanner<'b>,
    pub(super) rules: &'b Rules,
    pub(super) focus: &'b Focus,
    pub(super) forge: &'b Forge,
    pub(super) local_rules: LocalRules<'b>,
    /// What `--run-checks` saw at the base, which no draft mends.
    pub(super) collection_errors: &'b [CollectionError],
}

/// What a scan of the tree with one draft showed.
pub(super) struct Trial {
    /// The ids of the signals that then apply and have no gap in focus.
    without_gap: Vec<String>,
    lowered: Vec<String>,
    /// `None` where the draft does harm.
    safe_test: Option<Vec<Condition>>,
}

/// A draft that makes its signal pass.
pub(super) struct Tried {
    pub(super) draft: Draft,
    pub(super) safe_test: Vec<Condition>,
    /// Why it may not be applied unasked.
    pub(super) objection: Option<String>,
}

pub(super) fn has_gap(report: &Report, signal: &Signal) -> bool {
    report.signal(&signal.id).is_some_and(|it| it.ratio().is_some() && !it.passes())
}

/// The signals that stand lower in `after`, or that newly apply and fail.
pub(super) fn lowered<'r>(before: &Report, after: &'r Report) -> Vec<&'r str> {
    let lacking = |it: &SignalReport| it.ratio().map_or(0, |(passing, all)| all - passing);
    let pairs = before.signals.iter().zip(&after.signals);
    pairs.filter(|(old, new)| lacking(new) > lacking(old)).map(|(_, new)| new.id.as_str()).collect()
}

/// Whether a file of the patch draws a warning that it did not draw before.
pub(super) fn breaks_a_file(before: &Report, after: &Report, patch: &Patch) -> bool {
    let is_new = |path: &String| patch.files.contains_key(path) && before.warnings.iter().all(|old| old.path != *path);
    after.warnings.iter().any(|warning| is_new(&warning.path))
}

/// No check reads a page, an example or a runtime's version, and a new script can only add one.
fn cannot_weaken_a_check(facts: &Facts<'_>, path: &str, file: &File) -> bool {
    let is_new = file.before.is_none();
    is_page(path) || is_env_example(path) || (is_new && (file.after.starts_with("#!") || selects_runtime(facts, path)))
}

impl Bench<'_> {
    pub(super) fn judge(&self, facts: &Facts<'_>) -> Report {
        self.scanner.judge(facts, self.collection_errors)
    }

    /// `facts` are those of the ground with the patch. The inventory is a third of a scan, and most patches leave it alone.
    pub(super) fn judge_patched(&self, ground: &Ground<'_, '_>, patch: &Patch, facts: &Facts<'_>) -> Report {
        if patch.files.iter().all(|(path, file)| cannot_weaken_a_check(facts, path, file)) {
            return self.scanner.judge_beside(ground.report, facts, self.collection_errors);
        }
        self.judge(facts)
    }

    pub(super) fn ground<'g, 'a>(&'g self, facts: &'g Facts<'a>, report: &'g Report) -> Ground<'g, 'a> {
        Ground::new(facts, report, self.forge, self.focus)
    }

    pub(super) fn has_gap_in_focus(&self, report: &Report, signal: &Signal) -> bool {
        has_gap(report, signal) && report.findings_of(&signal.id).any(|finding| self.focus.has(finding))
    }

    /// The first draft that is safe, or else the first that works.
    pub(super) fn best(&self, ground: &Ground<'_, '_>, signal: &Signal) -> Option<Tried> {
        let mut working =
            drafts::drafts(ground, signal).into_iter().filter_map(|draft| self.try_out(ground, signal, draft));
        let first = working.next()?;
        let may_do_better = first.objection.is_some() && signal.fix == FixClass::Safe;
        may_do_better.then(|| working.find(|it| it.objection.is_none())).flatten().or(Some(first))
    }

    /// `None` where the draft leaves the signal's gap open, which takes no whole scan to see.
    fn trial(&self, ground: &Ground<'_, '_>, signal: &Signal, draft: &Draft) -> Option<Trial> {
        let (before, changed) = (ground.report, draft.patch.over(ground.facts.tree.snapshot()));
        let facts = self.rules.facts(&changed);
        if self.focus.is_whole() && self.scanner.has_gap(&facts, &signal.id) {
            return None;
        }
        let after = self.judge_patched(ground, &draft.patch, &facts);
        let has_same_apps =
            before.apps.iter().map(|it| (&it.path, &it.stacks)).eq(after.apps.iter().map(|it| (&it.path, &it.stacks)));
        let (searches, local_rules) = (&ground.searches, self.local_rules);
        let ground_facts = ground.facts;
        // The facts are freed there too, which takes about as long as the comparison.
        let test = move || Candidate { draft, before: ground_facts, searches, after: &facts, local_rules }.test();
        let (safe_test, changes) = rayon::join(test, || compare::changes(before, &after, &self.rules.catalog, None));
        let is_sound = has_same_apps
            && changes.iter().all(|it| it.kind > ChangeKind::Loosened)
            && !breaks_a_file(before, &after, &draft.patch)
            && !draft.patch.spreads_a_credential();
        let applies = |signal: &Signal| after.signal(&signal.id).is_some_and(|it| it.ratio().is_some());
        let without_gap =
            self.rules.catalog.signals.iter().filter(|it| applies(it) && !self.has_gap_in_focus(&after, it));
        Some(Trial {
            without_gap: without_gap.map(|it| it.id.clone()).collect(),
            lowered: lowered(before, &after).into_iter().map(str::to_owned).collect(),
            safe_test: is_sound.then_some(safe_test),
        })
    }

    fn try_out(&self, ground: &Ground<'_, '_>, signal: &Signal, mut draft: Draft) -> Option<Tried> {
        let known = ground.last_trial.take().filter(|(tried, _)| *tried == draft);
        let trial = known.map(|(_, trial)| trial).or_else(|| self.trial(ground, signal, &draft).map(Rc::new))?;
        ground.last_trial.replace(Some((draft.clone(), Rc::clone(&trial))));
        let safe_test = trial.safe_test.clone().filter(|_| trial.without_gap.contains(&signal.id))?;
        let lowered = trial.lowered.join(", ");
        let cost = (!lowered.is_empty()).then(|| format!("With it, {lowered} would ask for more and fail."));
        let unsafe_part = safe_test.iter().find(|it| !it.passed).map(|it| format!("Not safe: {}.", it.reason));
        let objection = match signal.fix {
            FixClass::Propose => Some(DECISION.to_owned()),
            FixClass::Safe => unsafe_part.or_else(|| cost.clone()).or_else(|| draft.doubt.clone()),
        };
        let may_warn = draft.check == NewCheck::CanFail && draft.patch.adds_a_warning();
        let strictness = may_warn.then(|| warnings_are_errors(ground.facts, &ground.searches)).flatten();
        let may_fail =
            strictness.map(|it| format!("Warnings are errors here ({}), so CI may fail with it.", it.location()));
        let others = cost.into_iter().chain(draft.doubt.clone()).chain(may_fail);
        draft.caveats.extend(others.filter(|it| Some(it) != objection.as_ref()));
        Some(Tried { draft, safe_test, objection })
    }

    /// `held_back` is why even a safe fix is on no branch.
    pub(super) fn proposal(&self, ground: &Ground<'_, '_>, signal: &Signal, held_back: Option<&str>) -> Proposal {
        let summary = crate::report::text::gap_in_brief(ground.report, &signal.id, self.focus);
        let mut proposal = Proposal { summary, ..Proposal::new(&signal.id, signal.group) };
        let Some(Tried { draft, safe_test, objection }) = self.best(ground, signal) else {
            proposal.checklist = Some(drafts::checklist(ground, signal));
            return proposal;
        };
        let reason = held_back.map(str::to_owned).filter(|_| objection.is_none()).or(objection);
        let diff = draft.patch.diff();
        if diff.is_none() {
            proposal.checklist = Some(vec![format!(
                "Run `readylint --fix --accept {}`. The diff is not shown, since the lines around it hold a credential.",
                signal.id
            )]);
        }
        Proposal {
            diff,
            reason: reason
                .unwrap_or_else(|| "It is safe by itself, but not beside the other fixes of its group.".to_owned()),
            files: draft.patch.paths(),
            caveats: draft.caveats,
            safe_test,
            ..proposal
        }
    }
}
