//! Instructions that nobody has touched while the code moved on are likely wrong.

use jiff::Span;
use jiff::civil::Date;

use super::agent_instructions_present::substance;
use crate::evidence::Link;
use crate::rubric::{Case, Gap, Outcome, Proof, Verdict};
use crate::snapshot::LastChange;

const WINDOW_DAYS: i64 = 180;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    // As long as there are instructions, only time can have made them stale, and time is never a regression.
    let present =
        case.facts.root_instructions().first().map(|page| ("instructions".to_owned(), Link::new(page.path, 1, "")));
    Verdict::with_items(outcome(case), Vec::from_iter(present))
}

pub(crate) fn fresh_since(as_of: Date) -> Date {
    as_of.saturating_sub(Span::new().days(WINDOW_DAYS))
}

fn outcome(case: &Case<'_, '_>) -> Outcome {
    let pages = case.facts.root_instructions();
    let path = pages.first().ok_or_else(super::no_instruction_file)?.path;
    let at = |text: String| Link::new(path, 1, text);
    if substance(case.facts, pages) == 0 {
        return Err(Gap::missing(format!("{path} holds no instructions to date")).at(at(String::new())));
    }
    let since = fresh_since(case.as_of);
    let dormant_since = case.facts.last_activity().filter(|date| *date < since);
    match (case.facts.last_change_of_instructions(since), dormant_since) {
        (LastChange::Uncommitted, _) => Ok(Proof::new(at("is changed and not yet committed".to_owned()))),
        (LastChange::On(date), _) => Ok(Proof::new(at(format!("an instruction file last changed on {date}")))),
        (_, Some(date)) => Ok(Proof::new(at(format!("the repository has been dormant since {date}")))),
        (LastChange::Earlier, None) => {
            Err(Gap::missing(format!("no commit since {since} has touched {path} or another instruction file"))
                .at(at(String::new()))
                .next(format!("Check {path} against the code, and commit what has changed.")))
        }
        (LastChange::Hidden, None) => {
            let gap = Gap::undetermined(format!(
                "this shallow clone ends before the last change to {path}; run `git fetch --unshallow`"
            ));
            Err(gap.at(at(String::new())).next("Run `git fetch --unshallow`, and scan again."))
        }
        (LastChange::NoHistory, None) => Err(Gap::undetermined("there is no git history to date the instructions by")
            .at(at(String::new()))
            .next("Scan a git clone in place of this folder.")),
    }
}
