//! The proposals that are for no signal: making checks block, and mending the instructions.

use super::drafts::{Ground, blocking};
use super::mends;
use super::patch::Patch;
use super::trial::{Bench, lowered};
use crate::catalog::{Group, Rule};
use crate::report::Report;
use crate::report::fixes::Proposal;

const MAX_LISTED: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum Extra {
    BlockingChecks,
    Instructions(Rule),
}

impl Extra {
    /// What matters most comes first.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let rules = Rule::ALL.into_iter().filter(|rule| rule.is_of_instructions());
        std::iter::once(Self::BlockingChecks).chain(rules.map(Self::Instructions))
    }

    pub(super) fn named(id: &str) -> Option<Self> {
        Self::all().find(|extra| extra.id() == id)
    }

    pub(super) fn id(self) -> &'static str {
        match self {
            Self::BlockingChecks => "blocking-checks",
            Self::Instructions(rule) => rule.id(),
        }
    }

    pub(super) fn group(self) -> Group {
        match self {
            Self::BlockingChecks => Group::Feedback,
            Self::Instructions(_) => Group::Instructions,
        }
    }
}

impl Bench<'_> {
    /// One sentence or two for each thing that it would mend.
    pub(super) fn open_items(&self, report: &Report, extra: Extra) -> Vec<String> {
        match extra {
            Extra::BlockingChecks => {
                let item = |check: &crate::enforcement::Check| {
                    let app = check.app.as_ref().filter(|app| *app != ".").map(|app| format!(" for {app}"));
                    let why = check.flaw.as_ref().map_or("CI does not run it", |flaw| &flaw.reason);
                    format!("Make {} block pull requests{}: {why}.", check.tool, app.unwrap_or_default())
                };
                blocking::weak_checks(report, self.focus).into_iter().map(item).collect()
            }
            Extra::Instructions(rule) => {
                let problems = mends::open_problems(report, self.focus, rule).into_iter();
                problems.map(|it| format!("{}: {}. {}", it.place, it.message, it.advice())).collect()
            }
        }
    }

    /// A patch that a scan shows to mend something and break nothing, with the items that it leaves.
    pub(super) fn try_extra(&self, ground: &Ground<'_, '_>, extra: Extra) -> Option<(Patch, Vec<String>)> {
        let before = self.open_items(ground.report, extra).len();
        (before > 0).then_some(())?;
        let patch = match extra {
            Extra::BlockingChecks => blocking::patch(ground),
            Extra::Instructions(rule) => {
                mends::patch(ground.facts, &mends::open_problems(ground.report, self.focus, rule))
            }
        };
        (!patch.files.is_empty() && !patch.spreads_a_credential()).then_some(())?;
        let after = self.judge_patched(ground, &patch, &self.rules.facts(&patch.over(ground.facts.tree.snapshot())));
        let left = self.open_items(&after, extra);
        let is_broken = super::trial::breaks_a_file(ground.report, &after, &patch);
        // The first job of a repository brings requirements that did not apply before.
        let is_worse = matches!(extra, Extra::Instructions(_)) && !lowered(ground.report, &after).is_empty();
        (left.len() < before && !is_broken && !is_worse).then_some((patch, left))
    }

    pub(super) fn proposal_for_extra(&self, ground: &Ground<'_, '_>, extra: Extra) -> Option<Proposal> {
        let open = self.open_items(ground.report, extra);
        let more = |count: usize| if count > 1 { format!(" And {} more.", count - 1) } else { String::new() };
        let summary = format!("{}{}", open.first()?, more(open.len()));
        let tried = self.try_extra(ground, extra).and_then(|(patch, left)| Some((patch.diff()?, patch.paths(), left)));
        let proposal = Proposal { summary, ..Proposal::new(extra.id(), extra.group()) };
        let Some((diff, files, left)) = tried else {
            return Some(Proposal { checklist: Some(first_of(open)), ..proposal });
        };
        let mut caveats: Vec<String> = first_of(left).iter().map(|item| format!("Left to you: {item}")).collect();
        if matches!(extra, Extra::BlockingChecks) {
            caveats.insert(0, "Today's code may not pass, so run each check first.".to_owned());
        }
        Some(Proposal { diff: Some(diff), files, caveats, reason: super::trial::DECISION.to_owned(), ..proposal })
    }
}

fn first_of(mut items: Vec<String>) -> Vec<String> {
    let rest = items.split_off(items.len().min(MAX_LISTED)).len();
    items.extend((rest > 0).then(|| format!("And {rest} more.")));
    items
}
