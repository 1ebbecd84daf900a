//! One signal's judgements in a sentence or two.

use crate::config;
use crate::evidence::{Link, list, shorten};
use crate::rubric::judgement::{Judgement, State, all_pass, by_app};

pub(super) const MAX_RATIONALE: usize = 500;

pub(super) fn rationale(judgements: &[Judgement], remark: &str) -> String {
    let of_repository: Vec<&Judgement> = judgements.iter().filter(|it| it.topic.app.is_none()).collect();
    let gaps: Vec<String> = of_repository.iter().filter(|it| it.state.gap().is_some()).map(|it| text(it)).collect();
    let summary = match of_repository.first() {
        None => apps_text(judgements),
        Some(first) if gaps.is_empty() => text(first),
        Some(_) if gaps.len() > 3 => format!("{}; and {} more.", gaps[..3].join("; "), gaps.len() - 3),
        Some(_) => format!("{}.", gaps.join("; ")),
    };
    if remark.is_empty() {
        return shorten(summary.trim(), MAX_RATIONALE);
    }
    let room = MAX_RATIONALE - remark.chars().count().min(300) - 1;
    shorten(&format!("{} {remark}", shorten(&summary, room)), MAX_RATIONALE)
}

pub(super) fn chain_text(chain: &[Link]) -> String {
    let shown = |link: &Link| if link.path == config::FILE { format!("{link} (declared)") } else { link.to_string() };
    chain.iter().map(shown).collect::<Vec<_>>().join(" → ")
}

fn text(judgement: &Judgement) -> String {
    match &judgement.state {
        State::Skipped(reason) => format!("Skipped: {reason}."),
        State::Pass(proof) | State::Waived(proof) if proof.note.is_empty() => chain_text(proof.chain()),
        State::Pass(proof) | State::Waived(proof) => format!("{}: {}", proof.note, chain_text(proof.chain())),
        State::Fail(gap) | State::Undetermined(gap, _) => match gap.chain.last() {
            Some(link) => format!("{} ({})", gap.message, link.location()),
            None => gap.message.clone(),
        },
    }
}

fn apps_text(judgements: &[Judgement]) -> String {
    let Some(shown) = judgements.iter().find(|it| !it.state.passes()).or(judgements.first()) else {
        return String::new();
    };
    let failing: Vec<&str> = by_app(judgements).filter(|(_, own)| !all_pass(own)).map(|(app, _)| app).collect();
    let example = format!("{}: {}", shown.topic.app.as_deref().unwrap_or_default(), text(shown));
    match by_app(judgements).count() {
        1 if judgements.len() == 1 => text(shown),
        1 => {
            let of_stack = |it: &Judgement| {
                format!("{}: {}", it.topic.stack.as_deref().unwrap_or_default(), shorten(&text(it), 220))
            };
            judgements.iter().map(of_stack).collect::<Vec<_>>().join("; ")
        }
        all if failing.is_empty() => format!("All {all} apps pass. {example}"),
        all => format!("{} of {all} apps fail ({}). {example}", failing.len(), list(&failing, 5)),
    }
}
