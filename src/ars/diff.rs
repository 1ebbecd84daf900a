//! What changed between two artifacts, and which kinds of regression that is.

use clap::ValueEnum;

use super::artifact::{Artifact, Check, Outcome, Summary, Verdict};
use super::gates::rank;
use super::markdown::out_of_100;
use super::scoring::summarise;
use crate::report::shown::printable;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FailOn {
    /// The tier is lower
    TierDrop,
    /// A gate that passed no longer does
    GateRegression,
    /// The final score is lower
    ScoreDrop,
    /// The supply-chain or the runtime safety score is lower
    SafetyDrop,
    /// A check that passed no longer does, or is now unknown
    CheckRegression,
}

type Score = fn(&Summary) -> Option<u8>;

const SAFETY: [(&str, Score); 2] = [
    ("Supply chain", |it| it.safety.build_time_supply_chain),
    ("Runtime safety", |it| it.safety.runtime_agent_interaction),
];

/// Each gate whose outcome differs. None where either side has no gates.
fn changed_gates<'s>(before: &'s Summary, after: &'s Summary) -> impl Iterator<Item = (&'s str, Outcome, Outcome)> {
    let pairs = before.gates.iter().flatten().zip(after.gates.iter().flatten());
    pairs.filter(|(old, new)| old.outcome != new.outcome).map(|(old, new)| (&*old.gate, old.outcome, new.outcome))
}

/// How a score fell, if it did. A failing check that turns unknown leaves the mean and lifts it, which must hide no fall.
fn drop_of(old: &Artifact, new: &Artifact, score: Score) -> Option<String> {
    let before = score(&old.summary)?;
    let Some(after) = score(&new.summary) else { return Some(format!("{before} → not assessed")) };
    if after < before {
        return Some(format!("{before} → {after}"));
    }
    let is_known = |check: &&Check| check.result != Verdict::Unknown;
    let mut checks: Vec<Check> = new.checks.iter().filter(is_known).cloned().collect();
    let mut lost = Vec::new();
    for check in old.checks.iter().filter(is_known) {
        if checks.iter().all(|known| known.id != check.id) {
            lost.push(&check.id);
            checks.push(check.clone());
        }
    }
    // Both are computed here, since another program may have written either summary.
    let (before, after) = (score(&summarise(&old.checks))?, score(&summarise(&checks))?);
    if lost.is_empty() || after >= before {
        return None;
    }
    Some(format!(
        "{before} → {after}, with the earlier result of what is now unknown: {}",
        crate::evidence::list(&lost, 5)
    ))
}

impl FailOn {
    /// How it came about, if it did.
    pub(crate) fn between(self, old: &Artifact, new: &Artifact) -> Option<String> {
        let (before, after) = (&old.summary, &new.summary);
        match self {
            Self::TierDrop => {
                (rank(&after.tier) < rank(&before.tier)).then(|| format!("tier-drop: {} → {}", before.tier, after.tier))
            }
            Self::GateRegression => changed_gates(before, after)
                .find(|(_, old, _)| *old == Outcome::Pass)
                .map(|(gate, _, new)| format!("gate-regression: {gate} went from pass to {}", new.word())),
            Self::ScoreDrop => {
                drop_of(old, new, |it| it.measured(it.ars_final)).map(|how| format!("score-drop: {how}"))
            }
            Self::SafetyDrop => SAFETY.iter().find_map(|(name, score)| {
                Some(format!("safety-drop: {} {}", name.to_lowercase(), drop_of(old, new, *score)?))
            }),
            Self::CheckRegression => {
                let passes = |it: &&Check| it.result == Verdict::Pass;
                let is_lost = |check: &&Check| !new.checks.iter().filter(passes).any(|it| it.id == check.id);
                let lost: Vec<&String> = old.checks.iter().filter(passes).filter(is_lost).map(|it| &it.id).collect();
                (!lost.is_empty()).then(|| format!("check-regression: {}", crate::evidence::list(&lost, 5)))
            }
        }
    }
}

pub(crate) fn render(before: &Artifact, after: &Artifact) -> String {
    let (old, new) = (&before.summary, &after.summary);
    let line = |name: &str, old: String, new: String| {
        let change = if old == new { old } else { format!("{old} → {new}") };
        printable(&format!("{name:<15} {change}")) + "\n"
    };
    let scored = |name: &str, score: Score| line(name, out_of_100(score(old)), out_of_100(score(new)));
    let mut text = line("Tier", old.tier.clone(), new.tier.clone());
    text += &scored("Final", |it| it.measured(it.ars_final));
    text += &scored("Readiness", |it| it.measured(it.ars_readiness));
    text.extend(SAFETY.map(|(name, score)| scored(name, score)));
    text.extend(changed_gates(old, new).map(|(gate, old, new)| line(gate, old.word(), new.word())));
    if old.gates.is_none() || new.gates.is_none() {
        text += "The gates are not compared, since one side has none.\n";
    }
    // A check that was not run is as unknown as one that says so.
    let result = |side: &Artifact, id: &str| {
        side.checks.iter().find(|it| it.id == id).map_or_else(|| "unknown".to_owned(), Check::shown_result)
    };
    let ids: std::collections::BTreeSet<&str> = before.checks.iter().chain(&after.checks).map(|it| &*it.id).collect();
    let changed =
        ids.into_iter().map(|id| (id, result(before, id), result(after, id))).filter(|(_, old, new)| old != new);
    let changed: String = changed.map(|(id, old, new)| line(&format!("  {id}:"), old, new)).collect();
    text + if changed.is_empty() { "No check changed.\n" } else { "Checks that changed\n" } + &changed
}
