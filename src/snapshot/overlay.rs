//! Another snapshot with some files laid over it.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::{Entry, Kind, LastChange, ObjectId, Snapshot, Source};

pub(crate) struct Overlay<'s> {
    under: &'s dyn Snapshot,
    /// Those of `under` keep their indices, and the new ones follow.
    entries: Vec<Entry>,
    laid: BTreeMap<usize, (Vec<u8>, Option<ObjectId>)>,
}

impl<'s> Overlay<'s> {
    /// Each file is its path, its bytes and whether it is executable.
    pub(crate) fn new<'p>(
        under: &'s dyn Snapshot,
        renames: impl IntoIterator<Item = (&'p str, &'p str)>,
        files: impl IntoIterator<Item = (String, Vec<u8>, bool)>,
    ) -> Self {
        let (mut entries, mut laid) = (under.entries().to_vec(), BTreeMap::new());
        for (from, to) in renames {
            entries.iter_mut().filter(|entry| entry.path == from).for_each(|entry| to.clone_into(&mut entry.path));
        }
        for (path, bytes, executable) in files {
            let index = entries.iter().position(|entry| entry.path == path).unwrap_or(entries.len());
            entries.splice(index..entries.len().min(index + 1), [Entry { path, kind: Kind::File, executable }]);
            let id = ObjectId::of_blob(&bytes, under.commit().map(|(id, _)| id));
            laid.insert(index, (bytes, id));
        }
        Self { under, entries, laid }
    }
}

impl Snapshot for Overlay<'_> {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn read(&self, index: usize) -> Result<Vec<u8>, String> {
        self.laid.get(&index).map_or_else(|| self.under.read(index), |(bytes, _)| Ok(bytes.clone()))
    }

    fn stored_id(&self, index: usize) -> Option<ObjectId> {
        self.laid.get(&index).map_or_else(|| self.under.stored_id(index), |(_, id)| *id)
    }

    fn source(&self) -> Source {
        self.under.source()
    }

    fn commit(&self) -> Option<(ObjectId, Date)> {
        self.under.commit()
    }

    fn last_change(&self, paths: &[String], since: Date) -> LastChange {
        if self.laid.keys().any(|&index| paths.contains(&self.entries[index].path)) {
            return LastChange::Uncommitted;
        }
        self.under.last_change(paths, since)
    }
}
