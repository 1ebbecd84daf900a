//! Docs repeat a few commands that lead to hundreds of others, such as `tox`. Each is walked once, and then copied.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::trail::Move;
use super::walker::{MAX_COMMANDS, Shell, Walker};
use super::{Invocation, Origin};
use crate::facts::docs::Document;
use crate::facts::tasks::ShellText;

/// A shorter walk costs no more than its copy.
const MIN_INVOCATIONS: usize = 10;

#[derive(Default)]
pub(super) struct Repeats<'a> {
    /// The texts that stand in the docs more than once.
    texts: HashSet<String>,
    /// By the text and the directory.
    walks: Mutex<HashMap<(String, String), Arc<Walk<'a>>>>,
}

struct Walk<'a> {
    page: &'a str,
    line: usize,
    invocations: Vec<Invocation<'a>>,
    /// What it counts towards the limit.
    commands: usize,
    last_directory: String,
}

impl Repeats<'_> {
    pub(super) fn in_pages(pages: &[Arc<Document<'_>>]) -> Self {
        let mut seen = HashSet::default();
        let texts = pages.iter().flat_map(|page| &page.commands).map(|command| &command.text);
        Self { texts: texts.filter(|text| !seen.insert(*text)).cloned().collect(), walks: Mutex::default() }
    }
}

impl<'a> Walker<'_, 'a> {
    /// Runs a documented command as an entry, and gives the directory that it ends in.
    pub(super) fn try_from(&mut self, origin: &Origin<'a>, script: &ShellText<'a>, directory: &str) -> String {
        let repeats = &self.caches.repeats;
        let key = repeats.texts.contains(&script.text).then(|| (script.text.clone(), directory.to_owned()));
        let known = key.as_ref().and_then(|key| repeats.walks.lock().get(key).cloned());
        if let Some(walk) = known.filter(|walk| self.commands + walk.commands <= MAX_COMMANDS) {
            self.entry(origin.clone(), |walker| walker.copy(&walk, script));
            return walk.last_directory.clone();
        }
        let (start, commands_before) = (self.graph.invocations.len(), self.commands);
        let mut shell = Shell { directory: directory.to_owned(), ..Shell::default() };
        self.entry(origin.clone(), |walker| walker.run_text(script, &mut shell));
        let invocations = &self.graph.invocations[start..];
        let can_move = || !self.has_warned() && !invocations.iter().any(|it| it.is_tied_to(script.path));
        if let Some(key) = key.filter(|_| invocations.len() >= MIN_INVOCATIONS && can_move()) {
            let walk = Walk {
                page: script.path,
                line: script.line,
                invocations: invocations.to_vec(),
                commands: self.commands - commands_before,
                last_directory: shell.directory.clone(),
            };
            repeats.walks.lock().insert(key, Arc::new(walk));
        }
        shell.directory
    }

    fn copy(&mut self, walk: &Walk<'a>, script: &ShellText<'a>) {
        let (entry, to) =
            (self.graph.entries.len(), Move { from: (walk.page, walk.line), to: (script.path, script.line) });
        let moved = |it: &Invocation<'a>| Invocation { entry, trail: it.trail.moved(to), ..it.clone() };
        self.graph.invocations.extend(walk.invocations.iter().map(moved));
        self.commands += walk.commands;
    }
}

impl Invocation<'_> {
    /// Only the first link of a trail can be moved to another place, and not a later one or the place of a loss.
    fn is_tied_to(&self, page: &str) -> bool {
        self.trail.comes_back_to(page) || self.failure.is_lost_in(page) || self.failure_outside.is_lost_in(page)
    }
}

#[cfg(test)]
mod tests {
    use crate::catalog::Catalog;
    use crate::scan::Rules;
    use crate::snapshot::memory::MemorySnapshot;
    use crate::support::threads;

    fn places(command: &str) -> Vec<String> {
        let makefile = format!("test:\n{}\tpytest\n", "\tdate\n".repeat(super::MIN_INVOCATIONS));
        places_in([
            ("Makefile", makefile),
            ("README.md", format!("# Till\n\n```sh\n{command}\n{command}\n```\n")),
            ("CONTRIBUTING.md", format!("```sh\n{command}\n```\n")),
        ])
    }

    /// For each run of pytest from a page, the places of its chain and of what loses its failure.
    fn places_in<const N: usize>(files: [(&str, String); N]) -> Vec<String> {
        let snapshot = MemorySnapshot::new(files);
        let rules = Rules::of(&snapshot, Catalog::built_in()).unwrap();
        let facts = rules.facts(&snapshot);
        // On one thread, the first of the commands is surely the one that is walked.
        let graph = threads::pool(Some(1)).unwrap().install(|| facts.graph());
        let runs = graph.invocations.iter().filter(|it| graph.is_documented(it) && it.program() == "pytest");
        let places = runs.map(|run| {
            let chain = run.chain().into_iter().map(|link| link.location());
            let all = chain.chain(run.own_loss().map(|loss| loss.place.clone()));
            all.map(|place| place.to_string()).collect::<Vec<_>>().join(" ")
        });
        places.collect()
    }

    const STARTS: [&str; 3] = ["README.md:4", "README.md:5", "CONTRIBUTING.md:2"];

    #[test]
    fn each_copy_of_a_command_is_cited_where_it_stands() {
        assert_eq!(places("make test"), STARTS.map(|start| format!("{start} Makefile:12")));
    }

    #[test]
    fn a_page_that_is_also_a_script_keeps_its_own_lines() {
        let script =
            format!("#!/bin/sh\n# Run `./INSTALL --dev`.\n{}pytest\n", "date\n".repeat(super::MIN_INVOCATIONS));
        let page = "Run `./INSTALL --dev`.\n".to_owned();
        assert_eq!(
            places_in([("INSTALL", script), ("docs/SETUP.md", page)]),
            ["INSTALL:2 INSTALL:13", "docs/SETUP.md:1 INSTALL:13"]
        );
    }

    #[test]
    fn a_loss_in_a_repeated_command_is_cited_where_it_stands() {
        for command in ["make test || true", "make -i test"] {
            assert_eq!(places(command), STARTS.map(|start| format!("{start} Makefile:12 {start}")));
        }
    }
}
