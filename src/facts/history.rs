//! What the history says of the instruction files.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::Declarations;
use crate::snapshot::{LastChange, Source};

impl Declarations<'_> {
    /// The instruction files, and the links that lead to them.
    pub(crate) fn instruction_paths(&self) -> Vec<String> {
        let docs = self.root_pages();
        let names = docs.instruction_names.iter().copied().chain(docs.instructions.iter().map(|page| page.path));
        Vec::from_iter(names.map(str::to_owned).collect::<BTreeSet<_>>())
    }

    /// Looks no further back than `since`.
    pub(crate) fn last_change_of_instructions(&self, since: Date) -> LastChange {
        self.tree.snapshot().last_change(&self.instruction_paths(), since)
    }

    /// The date of the last commit. `None` where there is none, or where one is being made.
    pub(crate) fn last_activity(&self) -> Option<Date> {
        let snapshot = self.tree.snapshot();
        snapshot.commit().map(|(_, date)| date).filter(|_| snapshot.source() != Source::Staged)
    }
}
