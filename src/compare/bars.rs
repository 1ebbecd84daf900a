//! Whether the settings that a check fails by are as strict as they were.

use super::blame::Blame;
use super::checks::Pair;
use super::suspects::Suspicion;
use super::weakening::Weakening;
use crate::catalog::Rule;
use crate::enforcement::{Bar, Check};
use crate::evidence::Location;
use crate::report::ChangeKind;

/// Whether a bar held something back, and none of the checks has it as high.
pub(super) fn is_lower(old: &Bar, now: &[&Check]) -> bool {
    old.strictness > Some(0.0) && !namesakes(old, now).any(|bar| bar.strictness >= old.strictness)
}

fn namesakes<'c>(old: &Bar, checks: &[&'c Check]) -> impl Iterator<Item = &'c Bar> {
    checks.iter().flat_map(|check| &check.bars).filter(|bar| bar.name == old.name)
}

/// `now` are the checks that do its work at the head. In a swap of tools, a lost bar is only a warning.
pub(super) fn lowered(pair: &Pair<'_>, now: &[&Check], is_swap: bool) -> Vec<Weakening> {
    let is_swap = is_swap || now.iter().all(|check| check.id != pair.before.id);
    let mut found: Vec<Weakening> = Vec::new();
    // Another tool's defaults are its own affair.
    for old in pair.before.bars.iter().filter(|bar| (!is_swap || bar.place.is_some()) && is_lower(bar, now)) {
        let new = namesakes(old, now)
            .max_by(|a, b| a.strictness.unwrap_or(f64::MAX).total_cmp(&b.strictness.unwrap_or(f64::MAX)));
        let Some(blame) = blame(pair, old, new, now) else { continue };
        let is_undetermined = new.is_some_and(|bar| bar.strictness.is_none());
        let reason = match new {
            _ if is_undetermined => format!("{} was {}, and is now a value that cannot be read", old.name, old.value),
            Some(new) => format!("{} goes from {} to {}", old.name, old.value, new.value),
            None if old.value.eq_ignore_ascii_case("true") => format!("{} is no longer set", old.name),
            None => format!("{} was {}, and is no longer set", old.name, old.value),
        };
        let mut weakening = pair.weakening(&Suspicion { blame, reason, flaw: None, is_still_written: true });
        if !pair.is_the_gate() {
            weakening.rule = Rule::BarLowered;
        }
        weakening.verb = if is_swap {
            ["gives way to a less strict tool", "give way to a less strict tool"]
        } else {
            ["is less strict", "are less strict"]
        };
        weakening.is_undetermined = is_undetermined;
        if pair.is_run_by_remote_pipeline() {
            weakening.kind = ChangeKind::Regression;
        }
        if is_swap || is_undetermined {
            weakening.kind = ChangeKind::Loosened;
        }
        // The flags that `strict` implies fall with it.
        if found.iter().all(|it| it.blame.cause() != weakening.blame.cause()) {
            found.push(weakening);
        }
    }
    found
}

fn blame(pair: &Pair<'_>, old: &Bar, new: Option<&Bar>, now: &[&Check]) -> Option<Blame> {
    let new_place = new.and_then(|bar| bar.place.as_ref());
    let Some(edits) = pair.comparison.edits else {
        return new_place
            .or(old.place.as_ref())
            .cloned()
            .or_else(|| Some(pair.before.chain.last()?.location()))
            .map(Blame::at);
    };
    let value = new.map_or(old.value.as_str(), |bar| &bar.value);
    let chain: Vec<Location> =
        pair.before.detail.runs.iter().flat_map(|run| &run.chain).map(|link| link.location()).collect();
    let settings = now.iter().copied().chain([pair.before]).flat_map(|check| &check.detail.settings);
    let files: Vec<Location> = settings.map(|path| Location { path: path.clone(), line: 1 }).collect();
    let about_it = crate::pattern::regex!(r"(?i)warn|strict|level|threshold|fail|extends|flags|coverage|config");
    let rank = |line: &str, _| about_it.is_match(line).then(|| u8::from(!line.contains(value)));
    (new_place.and_then(|place| edits.written(place)))
        .or_else(|| edits.taken_away(old.place.as_ref()?))
        .or_else(|| chain.iter().find_map(|place| edits.taken_away(place)))
        .or_else(|| edits.likeliest(&[&chain[..], &files].concat(), rank))
        .or_else(|| edits.likeliest(&chain, |line, _| line.contains(&old.value).then_some(0)))
        // A new file can hide the one that has the setting.
        .or_else(|| edits.written(files.iter().find(|file| edits.is_added(&file.path))?))
}
