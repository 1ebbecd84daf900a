//! The stage after the facts: the same, with the answers that the rubric needs for many apps.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

use super::clauses::Attempt;
use crate::catalog::Tool;
use crate::evidence::Link;
use crate::facts::{Facts, Memo, Once};

pub(super) struct RubricFacts<'f, 'a> {
    facts: &'f Facts<'a>,
    /// Whether a pass is to have every proof, and not only the first.
    pub(super) wants_all_proofs: bool,
    pub(super) caches: Caches<'a>,
}

#[derive(Default)]
pub(super) struct Caches<'a> {
    /// By the address of a clause, the file, and the address of the part of it that takes effect.
    pub(super) in_files: Memo<(usize, &'a str, Option<usize>), Attempt>,
    /// By the address of a clause, and the extension of the sources.
    pub(super) tools_meant: Memo<(usize, &'a str), Arc<[&'a Tool]>>,
    /// By the index of a job, the rule or the badge that shows it to be green.
    pub(super) vouched_jobs: Memo<usize, Option<Link>>,
    /// By the index of an entry, the words that may name a list of known failures, each with its statement.
    pub(super) failure_lists: Memo<usize, Vec<(usize, String)>>,
    /// By the page and the line of a command.
    pub(super) documented_results: Memo<(&'a str, usize), bool>,
    pub(super) measures_anywhere: Once<bool>,
    /// By the paths of some pages.
    pub(super) substance: Memo<Vec<&'a str>, usize>,
    pub(super) own_modules: Once<HashSet<String>>,
    pub(super) naming_documented: Once<Attempt>,
    pub(super) markers_forbidden: Once<Attempt>,
    /// By the extension of the sources.
    pub(super) size_scripts: Memo<String, Attempt>,
    /// By the id of a stack, the indices of the invocations that measure its coverage.
    pub(super) measuring: Memo<String, Arc<[usize]>>,
    /// By the names of a service.
    pub(super) provisions: Memo<String, Option<Link>>,
}

impl<'f, 'a> RubricFacts<'f, 'a> {
    pub(super) fn new(facts: &'f Facts<'a>) -> Self {
        Self { facts, wants_all_proofs: false, caches: Caches::default() }
    }
}

impl<'a> Deref for RubricFacts<'_, 'a> {
    type Target = Facts<'a>;

    fn deref(&self) -> &Facts<'a> {
        self.facts
    }
}
