//! Whether each check of the base still does at the head what it did.

use std::collections::BTreeSet;

use super::blame::Blame;
use super::suspects::{self, Suspicion};
use super::units::{Units, key_of};
use super::weakening::{Weakening, signal_of};
use super::{Comparison, bars};
use crate::catalog::{CheckRole, Rule};
use crate::enforcement::{Check, FlawKind, GATE_HOOK, GATE_STEP, Inventory, Strength, UnitKey, Unlisted};
use crate::evidence::list;
use crate::pattern::{has_word, regex};
use crate::report::ChangeKind;
use crate::support::paths;

/// A check of the base, and what stands over its sources on both sides.
pub(super) struct Pair<'r> {
    pub(super) comparison: &'r Comparison<'r>,
    units: &'r Units<'r>,
    pub(super) before: &'r Check,
    /// The checks over the same sources.
    siblings: &'r [&'r Check],
    successors: Vec<UnitKey<'r>>,
    now: Vec<&'r Check>,
    /// Of those, the ones that are this check or do its work.
    pub(super) same: Vec<&'r Check>,
}

pub(super) fn weakenings(comparison: &Comparison<'_>, base: &Inventory, head: &Inventory) -> Vec<Weakening> {
    let units = Units::new(comparison, base, head);
    doubtful_pairs(comparison, &units, base).flat_map(|pair| pair.weakenings()).collect()
}

/// The units of both sides of which `weakenings` needs the causes.
pub(super) fn units_in_doubt<'r>(
    comparison: &Comparison<'r>,
    base: &'r Inventory,
    head: &'r Inventory,
) -> BTreeSet<(Option<String>, Option<String>)> {
    let units = Units::new(comparison, base, head);
    let keys = doubtful_pairs(comparison, &units, base).flat_map(|pair| [vec![key_of(pair.before)], pair.successors]);
    keys.flatten().map(|(app, stack)| (app.map(str::to_owned), stack.map(str::to_owned))).collect()
}

fn doubtful_pairs<'r>(
    comparison: &'r Comparison<'r>,
    units: &'r Units<'r>,
    base: &'r Inventory,
) -> impl Iterator<Item = Pair<'r>> {
    let is_a_check = |check: &&Check| !matches!(check.detail.unlisted, Some(Unlisted::NoBar | Unlisted::NoTests));
    let pair = move |before| {
        let successors = units.successors(key_of(before));
        let now: Vec<&Check> = successors.iter().flat_map(|key| units.head.checks(*key)).copied().collect();
        let same = now.iter().copied().filter(|it| does_the_work(it, before)).collect();
        Pair { comparison, units, before, siblings: units.base.checks(key_of(before)), successors, now, same }
    };
    base.checks.iter().filter(is_a_check).map(pair).filter(|it| !it.successors.is_empty() && it.is_in_doubt())
}

fn does_the_work(check: &Check, other: &Check) -> bool {
    let is_other_kind_of_test = check.role.is_test() && other.role.is_test() && check.role != other.role;
    (check.id == other.id && check.role == other.role) || (check.includes.contains(&other.id) && !is_other_kind_of_test)
}

/// `None` for one that covers nothing, or lacks the bar that makes it a check.
pub(super) fn strength_of(check: &Check) -> Option<Strength> {
    (!matches!(check.detail.unlisted, Some(Unlisted::Uncovered | Unlisted::NoBar))).then_some(check.strength)
}

impl<'r> Pair<'r> {
    /// The checks that do its work and are as strong.
    fn holding(&self) -> Vec<&'r Check> {
        let before = self.before;
        // A run that never covered the app can only be narrowed further.
        let rank = |check: &Check| if before.is_listed() { strength_of(check) } else { Some(check.strength) };
        self.same.iter().copied().filter(|it| rank(it) >= Some(before.strength)).collect()
    }

    /// False where it surely is no weaker. It reads only what `Depth::Comparison` fills.
    fn is_in_doubt(&self) -> bool {
        let (before, holding) = (self.before, self.holding());
        if holding.is_empty() {
            return before.strength != Strength::Declared;
        }
        let may_take_less = || {
            holding.iter().all(|it| it.detail.filters != before.detail.filters)
                || !self.newly_left_out(&holding).is_empty()
        };
        before.bars.iter().any(|bar| bars::is_lower(bar, &holding))
            || (before.strength == Strength::Blocking && may_take_less())
    }

    fn weakenings(&self) -> Vec<Weakening> {
        let holding = self.holding();
        if holding.is_empty() {
            return self.loss();
        }
        let mut found = bars::lowered(self, &holding, false);
        if self.before.strength == Strength::Blocking {
            found.extend(self.narrowing(&holding));
        }
        found
    }

    pub(super) fn is_the_gate(&self) -> bool {
        self.before.app.is_none() && matches!(self.before.id.as_str(), GATE_STEP | GATE_HOOK)
    }

    /// Whether losing it is a regression.
    pub(super) fn blocks(&self) -> bool {
        let before = self.before;
        match before.role {
            CheckRole::Other => self.is_the_gate() && matches!(before.strength, Strength::Blocking | Strength::Local),
            _ => before.strength == Strength::Blocking && (before.is_listed() || self.are_the_last_tests()),
        }
    }

    /// However few they were, without them no test at all stops a pull request.
    fn are_the_last_tests(&self) -> bool {
        let has_blocking_test = |it: &&Check| {
            it.role.is_test() && it.detail.runs.iter().any(|run| run.strength == Some(Strength::Blocking))
        };
        self.before.role == CheckRole::Tests
            && self.before.detail.core_taken > 0
            && !self.now.iter().any(has_blocking_test)
    }

    /// Whether a pipeline from another repository, which is named for this tool or its role, runs on pull requests.
    pub(super) fn is_run_by_remote_pipeline(&self) -> bool {
        let is_for_it = |name: &str| {
            let name = paths::name(name).to_ascii_lowercase();
            has_word(&name, &self.before.tool)
                || (self.before.role == CheckRole::Types
                    && regex!(r"static.?analys|type.?check|\btypes\b").is_match(&name))
        };
        self.comparison.base.unread.iter().any(|it| it.is_on_pull_requests && is_for_it(&it.name))
    }

    fn loss(&self) -> Vec<Weakening> {
        let without_bar =
            |it: &&Check| it.detail.unlisted == Some(Unlisted::NoBar) && it.strength >= self.before.strength;
        let still_running: Vec<&Check> = self.same.iter().copied().filter(without_bar).collect();
        if !still_running.is_empty() && self.blocks() {
            let moved_to = self.replacements(self.before);
            return bars::lowered(self, &[still_running, moved_to].concat(), false);
        }
        if self.has_lost_its_tests() || self.is_only_outgrown() {
            return Vec::new();
        }
        let Some(suspicion) = suspects::of_loss(self) else { return Vec::new() };
        let replacements = self.replacements(self.before);
        if !replacements.is_empty() && !suspicion.is_still_written {
            return if self.blocks() { bars::lowered(self, &replacements, true) } else { Vec::new() };
        }
        let mut weakening = self.weakening(&suspicion);
        if let Some(handoff) = suspects::handoff(self, &suspicion) {
            weakening.verb = ["may no longer run", "may no longer run"];
            weakening.reason = format!("this change hands the work to `{handoff}`, which cannot be read");
            weakening.next = Some("Check that it runs the check and can fail. `[[external]]` in .readylint.toml can declare what it runs.".to_owned());
            (weakening.kind, weakening.is_undetermined) = (ChangeKind::Loosened, true);
        } else if self.is_carrier_swapped() {
            (weakening.kind, weakening.rule) = (ChangeKind::Loosened, Rule::BarLowered);
        }
        vec![weakening]
    }

    pub(super) fn weakening(&self, suspicion: &Suspicion) -> Weakening {
        let before = self.before;
        let rule = match suspicion.is_still_written {
            _ if self.is_the_gate() => Rule::GateWeakened,
            _ if !self.blocks() && !before.is_listed() && before.strength == Strength::Blocking => Rule::ScopeNarrowed,
            true => Rule::CheckWeakened,
            false => Rule::CheckRemoved,
        };
        let verb = match before.strength {
            Strength::Blocking => ["no longer blocks pull requests", "no longer block pull requests"],
            Strength::Later => ["can no longer fail CI", "can no longer fail CI"],
            Strength::Local => ["no longer stops a commit", "no longer stop a commit"],
            _ => ["no longer runs in CI", "no longer run in CI"],
        };
        let signal = match suspicion.flaw {
            _ if self.is_the_gate() => "instructions_validated_in_ci",
            Some(FlawKind::Events) => "ci_runs_on_pull_requests",
            _ => signal_of(before.role),
        };
        Weakening {
            kind: if self.blocks() { ChangeKind::Regression } else { ChangeKind::Loosened },
            subject: before.tool.clone(),
            verb,
            reason: suspicion.reason.clone(),
            app: self.successors[0].0.map(str::to_owned),
            stack: before.stack.clone(),
            chain: before.chain.clone(),
            next: suspicion.flaw.map(|flaw| advice(flaw).to_owned()),
            ..Weakening::warning(rule, signal, suspicion.blame.clone(), String::new())
        }
    }

    /// The checks that take over another's role: each came with this change, or stays while the other leaves.
    fn replacements(&self, old: &Check) -> Vec<&'r Check> {
        let is_as_strong = |it: &Check| strength_of(it) >= Some(old.strength) && it.is_listed();
        let is_new = |it: &Check| {
            !self.siblings.iter().any(|known| known.id == it.id && known.role == it.role && is_as_strong(known))
        };
        let is_installed =
            |key: &UnitKey<'r>| self.units.head.unit(*key).is_some_and(|unit| unit.installed.contains(&old.id));
        let is_started = |it: &&Check| {
            it.id == old.id && it.chain.first().is_some_and(|link| !crate::facts::docs::is_page(&link.path))
        };
        let has_left = !self.successors.iter().any(is_installed) && !self.now.iter().any(is_started);
        let takes_over = |it: &&Check| match old.role {
            CheckRole::Other if self.is_the_gate() => it.id == GATE_STEP && is_new(it),
            // These have nothing in common, so only a new one can stand for an old one.
            CheckRole::Other => is_new(it),
            role => it.role == role && (is_new(it) || has_left),
        };
        self.now.iter().copied().filter(|it| it.id != old.id && is_as_strong(it)).filter(takes_over).collect()
    }

    /// Whether it ran through a tool that another has replaced, as a coverage floor does with its test runner.
    fn is_carrier_swapped(&self) -> bool {
        let mut carriers =
            self.siblings.iter().filter(|it| self.before.detail.carriers.contains(&it.id) && it.is_listed());
        let is_gone = |old: &Check| !self.now.iter().any(|it| it.id == old.id && it.strength > Strength::Declared);
        self.before.role == CheckRole::Coverage
            && carriers.any(|old| is_gone(old) && !self.replacements(old).is_empty())
    }

    /// Whether the tests that it ran are gone, which `test-removed` speaks of.
    fn has_lost_its_tests(&self) -> bool {
        let (Some(edits), Some(unit)) = (self.comparison.edits, self.units.base.unit(key_of(self.before))) else {
            return false;
        };
        let is_its_kind =
            |test: &&String| self.before.role == CheckRole::Tests || crate::facts::layout::is_end_to_end(test);
        let taken: Vec<_> =
            unit.tests.iter().filter(is_its_kind).filter(|it| !self.before.detail.left_out.contains(*it)).collect();
        self.before.role.is_test() && !taken.is_empty() && taken.iter().all(|test| edits.new_path(test).is_none())
    }

    /// Whether it takes in all that it did, and falls short only because files were added beside those.
    fn is_only_outgrown(&self) -> bool {
        let is_partial = |it: &&Check| {
            it.detail.unlisted == Some(Unlisted::Uncovered)
                || it.detail.runs.iter().any(|run| run.strength == Some(Strength::Blocking))
        };
        let partial: Vec<&Check> =
            self.same.iter().copied().filter(is_partial).filter(|it| !it.detail.left_out.is_empty()).collect();
        self.before.strength == Strength::Blocking && !partial.is_empty() && self.lost_files(&partial).is_empty()
    }

    /// The old and new path of each file that it took in, and that all of `checks` leave out.
    fn newly_left_out(&self, checks: &[&'r Check]) -> Vec<(&'r str, &'r str)> {
        let (Some(edits), Some(unit)) = (self.comparison.edits, self.units.base.unit(key_of(self.before))) else {
            return Vec::new();
        };
        let Some((first, others)) = checks.split_first() else { return Vec::new() };
        let was_taken = |old: &&str| {
            let is_among = |files: &Vec<String>| files.binary_search_by(|it| it.as_str().cmp(old)).is_ok();
            !self.before.detail.left_out.contains(*old) && (is_among(&unit.sources) || is_among(&unit.tests))
        };
        let left_out =
            first.detail.left_out.iter().filter(|new| others.iter().all(|it| it.detail.left_out.contains(*new)));
        left_out.filter_map(|new| Some((edits.old_path(new).filter(was_taken)?, new.as_str()))).collect()
    }

    /// The files of the base that it took in, that are still there, and that nothing takes in for it now.
    fn lost_files(&self, checks: &[&'r Check]) -> Vec<&'r str> {
        let is_peer = |it: &Check| it.role == self.before.role || (it.role.is_test() && self.before.role.is_test());
        let takes = |it: &Check, path: &str| {
            it.detail.runs.iter().any(|run| run.strength == Some(Strength::Blocking))
                && !it.detail.left_out.contains(path)
                && (it.role != CheckRole::E2e || crate::facts::layout::is_end_to_end(path))
        };
        let is_handed_on = |old: &str, new: &str| {
            let took_it = |other: &Check| {
                self.siblings.iter().any(|it| it.id == other.id && it.role == other.role && takes(it, old))
            };
            self.now.iter().any(|other| is_peer(other) && other.is_listed() && takes(other, new) && !took_it(other))
        };
        self.newly_left_out(checks)
            .into_iter()
            .filter(|(old, new)| !is_handed_on(old, new))
            .map(|(old, _)| old)
            .collect()
    }

    fn narrowing(&self, holding: &[&'r Check]) -> Option<Weakening> {
        let (before, edits) = (self.before, self.comparison.edits?);
        let lost = self.lost_files(holding);
        let warning = |blame: Blame, reason: String| Weakening {
            kind: ChangeKind::Loosened,
            rule: Rule::ScopeNarrowed,
            verb: ["takes in less", "take in less"],
            next: None,
            ..self.weakening(&Suspicion { blame, reason, flaw: None, is_still_written: true })
        };
        if lost.is_empty() {
            let (run, filter) = new_filter(before, holding)?;
            let blame = run.chain.iter().rev().find_map(|link| edits.written(&link.location()))?;
            return Some(warning(blame, format!("it now picks its tests by `{filter}`")));
        }
        let blame = suspects::of_narrowing(self, &lost)?;
        let unit = self.units.base.unit(key_of(before))?;
        let is_core = |path: &&&str| {
            before.role == CheckRole::E2e
                || (unit.core.contains(**path) && unit.tests.iter().any(|it| it == **path) == before.role.is_test())
        };
        let reason = format!("it leaves out {}", list(&lost, 3));
        if self.blocks()
            && before.detail.core_taken > 0
            && lost.iter().filter(is_core).count() * 2 > before.detail.core_taken
        {
            return Some(self.weakening(&Suspicion {
                blame,
                reason,
                flaw: Some(FlawKind::TooFewFiles),
                is_still_written: true,
            }));
        }
        // A file that moves out of reach was not filtered out by anybody.
        lost.iter().any(|path| edits.new_path(path) == Some(path)).then(|| warning(blame, reason))
    }
}

/// The one filter that every blocking run now has. Several are taken for a split.
fn new_filter<'c>(before: &Check, holding: &[&'c Check]) -> Option<(&'c crate::enforcement::Run, &'c str)> {
    let is_blocking = |run: &&crate::enforcement::Run| run.strength == Some(Strength::Blocking);
    let mut runs = holding.iter().flat_map(|check| &check.detail.runs).filter(is_blocking);
    let first = runs.next()?;
    let filter = first.filter.as_deref().filter(|filter| !filter.contains('$'))?;
    let was_wider = before.detail.runs.iter().filter(is_blocking).any(|run| {
        run.filter.as_deref().is_none_or(|old| old != filter && filter.contains(old.trim_matches(['"', '\''])))
    });
    (was_wider && runs.all(|run| run.filter == first.filter)).then_some((first, filter))
}

fn advice(flaw: FlawKind) -> &'static str {
    match flaw {
        FlawKind::LostFailure => "Let its failure fail the job again, and mend what it reports.",
        FlawKind::Events => "Run it on every pull request that changes these sources again.",
        FlawKind::TurnedOff => "Turn its checks on again, and mend what it reports.",
        FlawKind::TooFewFiles => "Let it take those files in again, and mend what it reports.",
    }
}
