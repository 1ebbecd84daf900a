//! The graph as a whole: its starts are walked on all cores, and joined in their order.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::repeats::Repeats;
use super::walker::{MAX_COMMANDS, WalkCaches, Walker};
use super::{Graph, entries};
use crate::facts::Declarations;

pub(super) fn build<'a>(facts: &Declarations<'a>) -> Graph<'a> {
    let (starts, mut caches) = (entries::starts(facts), WalkCaches::default());
    caches.repeats = Repeats::in_pages(&facts.docs().contributor);
    let walk = |start, commands_before| {
        let mut walker = Walker::new(facts, &caches);
        walker.commands = commands_before;
        walker.walk(start);
        walker.commands -= commands_before;
        walker.forget_calls();
        walker
    };
    // Only a repository that goes past the limit stops this early, so that its walks do not fill the memory.
    let spent = AtomicUsize::new(0);
    let walk_within_limit = |start| {
        let walker = (spent.load(Ordering::Relaxed) <= MAX_COMMANDS).then(|| walk(start, 0))?;
        spent.fetch_add(walker.commands, Ordering::Relaxed);
        Some(walker)
    };
    // The first pages are the longest walks, and would otherwise run alone at the end.
    let (others, pages) = starts.split_at(starts.len() - facts.docs().contributor.len());
    let mut walkers: Vec<_> = pages.par_iter().chain(others).with_max_len(1).map(walk_within_limit).collect();
    walkers.rotate_left(pages.len());

    let (mut graph, mut commands) = (Graph::default(), 0);
    graph.invocations.reserve(walkers.iter().flatten().map(|it| it.graph.invocations.len()).sum());
    graph.typed.reserve(walkers.iter().flatten().map(|it| it.graph.typed.len()).sum());
    for (start, walker) in starts.iter().zip(walkers) {
        // The limit must cut at the same command, whichever thread came first.
        let walker =
            walker.filter(|it| commands + it.commands <= MAX_COMMANDS).unwrap_or_else(|| walk(start, commands));
        commands += walker.commands;
        graph.append(walker.finish());
    }
    graph.index();
    graph
}

impl<'a> Graph<'a> {
    fn append(&mut self, mut other: Self) {
        let (entries, invocations) = (self.entries.len(), self.invocations.len());
        for invocation in other.invocations.iter_mut().chain(&mut other.typed) {
            invocation.entry += entries;
        }
        for entry in &mut other.entries {
            entry.invocations = entry.invocations.start + invocations..entry.invocations.end + invocations;
        }
        self.entries.append(&mut other.entries);
        self.invocations.append(&mut other.invocations);
        self.typed.append(&mut other.typed);
    }
}
