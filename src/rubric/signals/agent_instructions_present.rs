//! A file that only has the right name teaches an agent nothing, so its content is measured.

use std::collections::HashSet;
use std::sync::Arc;

use crate::evidence::Link;
use crate::facts::docs::Document;
use crate::pattern::regex;
use crate::rubric::known::RubricFacts;
use crate::rubric::{Case, Gap, Outcome, Proof, Verdict};

const FLOOR: usize = 100;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    over_floor(case.facts, &case.facts.docs().instructions).into()
}

/// The characters of some pages, without white space, repeated lines and placeholder lines.
pub(super) fn substance<'a>(facts: &RubricFacts<'_, 'a>, pages: &[Arc<Document<'a>>]) -> usize {
    facts.caches.substance.get(pages.iter().map(|page| page.path).collect(), || count_characters(pages))
}

fn count_characters(pages: &[Arc<Document<'_>>]) -> usize {
    let placeholder =
        regex!(r"(?i)^\W*(?:\d+\W+)?(?:todo|tbd|fixme)\b|:\W*(?:todo|tbd)\W*$|lorem ipsum|^\s*@[\w./-]+\s*$");
    let lines: HashSet<&str> =
        pages.iter().flat_map(|page| page.text.lines()).map(str::trim).filter(|it| !placeholder.is_match(it)).collect();
    lines.into_iter().map(|line| line.chars().filter(|it| !it.is_whitespace()).count()).sum()
}

pub(super) fn over_floor<'a>(facts: &RubricFacts<'_, 'a>, pages: &[Arc<Document<'a>>]) -> Outcome {
    let largest = pages.iter().rev().max_by_key(|page| page.text.len()).ok_or_else(super::no_instruction_file)?;
    match substance(facts, pages) {
        size if size > FLOOR => {
            Ok(Proof::new(Link::new(largest.path, 1, format!("has {size} characters of instructions"))))
        }
        size => Err(Gap::missing(format!(
            "{} has {size} characters that are not placeholders or repeats; more than {FLOOR} are needed",
            largest.path
        ))
        .at(Link::new(largest.path, 1, ""))),
    }
}
