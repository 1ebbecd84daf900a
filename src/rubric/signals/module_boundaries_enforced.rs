//! A layering rule that only a doc states is one that an agent will break without noticing.

use crate::evidence::Link;
use crate::facts::Facts;
use crate::pattern::regex;
use crate::rubric::{Case, Verdict, rows};
use crate::support::paths;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let (mut best, parts) = rows::best_of(case, &case.facts.apps().main_parts());
    if let Err(gap) = &mut best {
        match stated_rule(case.facts) {
            Some(rule) if gap.chain.is_empty() => {
                "the docs state an import rule, but no check enforces it".clone_into(&mut gap.message);
                gap.chain.push(rule);
            }
            None if case.facts.apps().list.len() == 1 => {
                return Verdict::skipped("there is one app, and the docs state no import rule");
            }
            _ => {}
        }
    }
    Verdict::from(best).beside(parts)
}

/// A line that says which part of this repository may import or depend on which.
fn stated_rule(facts: &Facts<'_>) -> Option<Link> {
    let rule = regex!(
        r"(?i)\b(?:(?:must|should|may|can|do|does|shall)\W*(?:not|n't|never|only)|cannot|can't|never|no|only)\W+(?:\w+\W+){0,2}?(?:imports?|importing|imported|depends? on|depending on)\b|\b(?:imports?|depends?) only\b|dependencies (?:must |only |always )*(?:point|flow)"
    );
    let is_own_part =
        |name: &str| {
            facts.apps().sources.iter().any(|path| {
                paths::directories(path).any(|it| it.eq_ignore_ascii_case(name)) || paths::stem(path) == name
            })
        };
    facts.docs().contributor.iter().find_map(|page| {
        let (line, _) = page.all_lines().filter(|(line, text)| !page.is_in_block(*line) && rule.is_match(text)).find(|(_, text)| {
            let after = rule.find(text).map_or("", |found| &text[found.end()..]).split(". ").next().unwrap_or_default();
            let mut named = regex!(r"`([\w@./*\\:-]+)`|([\w-]+/)").captures_iter(after).filter_map(|it| it.get(1).or(it.get(2)));
            let names_own = named.any(|it| it.as_str().split(['/', '.', '\\', ':']).any(|piece| !piece.is_empty() && is_own_part(piece)));
            names_own || regex!(r"(?i)\blayers?\b|\b(?:each other|one another|other (?:modules|features|packages)|inward|downward)").is_match(after)
        })?;
        Some(page.link(line))
    })
}
