//! In a monorepo, instructions for the root say little about each app.

use foldhash::HashMap;
use rayon::prelude::*;

use super::agent_instructions_present::over_floor;
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::apps::App;
use crate::facts::docs::layout_maps::Mention;
use crate::facts::graph::Kind;
use crate::pattern::has_word;
use crate::rubric::known::RubricFacts;
use crate::rubric::{AppOutcome, Case, Gap, Outcome, Proof, Verdict};
use crate::support::paths;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let facts = case.facts;
    let pages = facts.docs().instructions.iter();
    let mut mentions: HashMap<&str, Vec<(Link, Mention<'a>)>> = HashMap::default();
    for page in pages {
        for mention in facts.mentions(page, page.whole(), &[]) {
            let Some(app) = facts.apps().owner(mention.path) else { continue };
            mentions.entry(app.path).or_default().push((page.link(mention.line), mention));
        }
    }
    let of_app = |app: &App<'a>| {
        let outcome = outcome(facts, app, mentions.get(app.path).map_or(&[], Vec::as_slice));
        AppOutcome { app: app.path, stack: None, outcome }
    };
    Verdict::per_app(facts.apps().list.par_iter().map(of_app).collect())
}

fn outcome<'a>(facts: &RubricFacts<'_, 'a>, app: &App<'a>, mentions: &[(Link, Mention<'a>)]) -> Outcome {
    if app.path.is_empty() {
        return over_floor(facts, &facts.docs().instructions);
    }
    let own = facts.own_instructions(app.path);
    over_floor(facts, &own).or_else(|too_short| {
        // A path inside the app says something about it too, unless it is a file other than its entry point.
        let is_about_it = |mention: &Mention<'a>| {
            facts.tree.directory(mention.path).is_some()
                || matches!(paths::stem(mention.path), "index" | "main" | "lib" | "__init__")
        };
        let mut naming = mentions.iter().filter(|(_, mention)| is_about_it(mention));
        let described = naming.clone().find(|(_, mention)| mention.is_described).map(|(link, _)| link.clone());
        described.or_else(|| command_for(facts, app)).map(Proof::new).ok_or_else(|| match naming.next() {
            _ if !own.is_empty() => too_short,
            Some((link, _)) => {
                Gap::missing("the root instructions name its path, but with no description or command").at(link.clone())
            }
            None => Gap::missing("no AGENTS.md in the app, and no root instruction file names its path"),
        })
    })
}

/// A command in the root instructions that has the app's path in it or beside it, and resolves.
fn command_for<'a>(facts: &Facts<'a>, app: &App<'a>) -> Option<Link> {
    let (graph, spanned) = (facts.graph(), format!("`{}/`", app.path));
    facts.docs().instructions.iter().filter(|page| page.text.contains(app.path)).find_map(|page| {
        graph.documented_in(page.path).find_map(|(index, entry)| {
            let is_for_it = |it: &&crate::facts::graph::Invocation<'a>| {
                let is_given = it
                    .words
                    .iter()
                    .any(|word| paths::is_within(word.trim_start_matches("./"), app.path) && word.contains('/'));
                let is_entered = paths::is_within(&it.directory, app.path)
                    && has_word(&page.text, app.path)
                    && page.commands[..=index].iter().any(|it| it.text.contains(app.path));
                // As in a row of a table, where the command names the app by its package.
                let is_beside_its_path = page.line(page.commands[index].line).contains(&spanned);
                (is_given || is_entered || is_beside_its_path) && facts.resolves(it)
            };
            graph
                .run_by(entry)
                .iter()
                .filter(|it| it.depth == 0 && it.kind != Kind::Utility)
                .find(is_for_it)
                .map(|_| page.link(page.commands[index].line))
        })
    })
}
