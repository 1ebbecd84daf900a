//! A snapshot made of strings, for tests and fuzzers.

use jiff::civil::Date;

use super::{Entry, LastChange, ObjectId, Snapshot, Source};

pub(crate) struct MemorySnapshot {
    entries: Vec<Entry>,
    contents: Vec<Vec<u8>>,
}

impl MemorySnapshot {
    pub(crate) fn new(files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>) -> Self {
        let (entries, contents) =
            files.into_iter().map(|(path, bytes)| (Entry::new(path.into(), 0o100_644), bytes.into())).unzip();
        Self { entries, contents }
    }

    #[cfg(test)]
    pub(crate) fn with_symlink(mut self, path: &str, target: &str) -> Self {
        self.entries.push(Entry::new(path.to_owned(), 0o120_000));
        self.contents.push(target.into());
        self
    }
}

impl Snapshot for MemorySnapshot {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn read(&self, index: usize) -> Result<Vec<u8>, String> {
        Ok(self.contents[index].clone())
    }

    fn stored_id(&self, index: usize) -> Option<ObjectId> {
        ObjectId::of_blob(&self.contents[index], None)
    }

    fn source(&self) -> Source {
        Source::Worktree
    }

    fn commit(&self) -> Option<(ObjectId, Date)> {
        None
    }

    fn last_change(&self, _: &[String], _: Date) -> LastChange {
        LastChange::NoHistory
    }
}
