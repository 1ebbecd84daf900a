//! Puts a regression at the line that changed or went stale.

use super::edits::Edits;
use crate::evidence::{Link, Location};
use crate::facts::docs::is_page;
use crate::report::{Change, ChangeKind, Finding};
use crate::rubric::Cause;

/// `proof` is where it worked at the base. `None` where the change only adds files that have no part in the finding.
pub(super) fn regression(finding: &Finding, proof: &[Location], edits: &Edits<'_>) -> Option<Change> {
    let now: Vec<Location> = finding.chain.iter().map(Link::location).collect();
    let added = now.iter().rev().find(|place| edits.is_added(&place.path)).cloned();
    if !edits.takes_away() && added.is_none() {
        return None;
    }
    let mut finding = finding.clone();
    let is_stale = finding.cause == Cause::Broken && finding.location.is_some();
    let edited = touched_line(proof, edits).filter(|_| !is_stale);
    let script = edits.deleted().find(|path| finding.subject.as_deref() == Some(path));
    let deleted = script.or_else(|| {
        proof.iter().rev().map(|place| place.path.as_str()).find(|path| edited.is_none() && edits.is_deleted(path))
    });
    // A page that proved it, and that the change left alone, now says something untrue.
    let stale_page = || {
        proof
            .iter()
            .find(|place| {
                is_page(&place.path) && !edits.is_changed(&place.path) && proof.iter().all(|it| is_page(&it.path))
            })
            .cloned()
    };
    if let Some(path) = deleted {
        finding.message = format!("{path} was deleted: {}", finding.message);
    } else if !is_stale {
        finding.location = edited
            .or_else(stale_page)
            .or_else(|| nearest_change(proof, edits))
            .or(added)
            .or_else(|| nearest_change(&now, edits))
            .or(finding.location);
    }
    Some(Change { kind: ChangeKind::Regression, deleted: deleted.map(str::to_owned), finding })
}

/// The line of the head that replaced one of the base's places.
fn touched_line(places: &[Location], edits: &Edits<'_>) -> Option<Location> {
    places.iter().filter(|place| edits.is_modified(&place.path)).find_map(|place| {
        let hunk = edits.hunks(&place.path).into_iter().find(|hunk| hunk.old.contains(&place.line))?;
        let line =
            (hunk.new.start + place.line - hunk.old.start).min(hunk.new.end.saturating_sub(1)).max(hunk.new.start);
        Some(Location { path: place.path.clone(), line })
    })
}

/// The changed line closest to one of the places, as when `continue-on-error` is added beside a step.
fn nearest_change(places: &[Location], edits: &Edits<'_>) -> Option<Location> {
    let changes = places.iter().filter(|place| edits.is_modified(&place.path)).flat_map(|place| {
        edits.hunks(&place.path).into_iter().map(|hunk| {
            (hunk.old.start.abs_diff(place.line), Location { path: place.path.clone(), line: hunk.new.start })
        })
    });
    changes.min().map(|(_, location)| location)
}
