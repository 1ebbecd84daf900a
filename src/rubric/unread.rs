//! What a scan could not read. It leaves findings undetermined, and excuses a change only where that brought it.

use serde::{Deserialize, Serialize};

use super::judgement::{Hidden, Judgement, State};
use super::outcome::Cause;
use crate::catalog::Signal;
use crate::evidence::short_hash;
use crate::facts::Facts;
use crate::facts::ci::Unknown;
use crate::paths;
use crate::pattern::regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum UnreadKind {
    /// An absent blob, or a file past a limit.
    File,
    /// A workflow from another repository, or a CI provider that is not read.
    Pipeline,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unread {
    pub(crate) kind: UnreadKind,
    pub(crate) path: String,
    pub(crate) line: usize,
    /// A pipeline has one for each event that starts it, made of its name and inputs and not of its place.
    pub(crate) fingerprints: Vec<String>,
}

/// Turns each failure whose answer may lie in something unread into an undetermined one.
pub(super) fn mark_hidden(facts: &Facts<'_>, signal: &Signal, judgements: &mut [Judgement]) {
    let (unreadable, has_unread_pipeline) = (facts.tree.unreadable(), pipelines(facts).next().is_some());
    for judgement in judgements {
        let Some(gap) = judgement.state.gap() else { continue };
        // Only the signals that search the sources can have missed something in a source file.
        let may_hide = |path: &&str| {
            let is_in_reach = signal.reads_sources || !crate::facts::layout::is_code(facts.catalog, path);
            gap.chain.iter().any(|link| link.path == *path) || (is_in_reach && !signal.self_contained)
        };
        let mut by = Vec::new();
        if unreadable.iter().any(may_hide) {
            by.push(UnreadKind::File);
        }
        if signal.reads_ci && gap.cause == Cause::Missing && has_unread_pipeline {
            by.push(UnreadKind::Pipeline);
        }
        if !by.is_empty() {
            judgement.state = State::Undetermined(gap.clone(), Some(Hidden { by, cause_otherwise: gap.cause }));
        }
    }
}

pub(crate) fn list(facts: &Facts<'_>) -> Vec<Unread> {
    let mut unread = Vec::new();
    for path in facts.tree.unreadable() {
        let fingerprints = vec![short_hash(&[path])];
        unread.push(Unread { kind: UnreadKind::File, path: path.to_owned(), line: 1, fingerprints });
    }
    for Unknown { link, events, arguments } in pipelines(facts) {
        let events = [("pull request", events.on_pull_requests()), ("push", events.on_pushes())];
        let started_by = events.into_iter().filter(|(_, starts)| *starts);
        let fingerprints = started_by.map(|(event, _)| short_hash(&[event, &link.text, arguments])).collect();
        unread.push(Unread { kind: UnreadKind::Pipeline, path: link.path.clone(), line: link.line, fingerprints });
    }
    unread
}

/// A pipeline from elsewhere that labels, releases or triages cannot be what a signal was looking for.
pub(crate) fn pipelines<'f>(facts: &'f Facts<'_>) -> impl Iterator<Item = &'f Unknown> {
    facts.ci().unknown.iter().filter(|unknown| {
    let chore = regex!(
        r"(?i)release|publish|deploy|label|stale|triage|issue|depend[ae]|renovate|scorecard|slsa|\bcla\b|title|auto-?merge|changelog|notify|docs"
    );
        let name = paths::name(&unknown.link.text);
        !chore.is_match(name) || regex!(r"(?i)build|test|lint|verify|\bci\b").is_match(name)
    })
}
