//! The files and lines that differ between two snapshots.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::{Bound, Range};

use similar::{DiffTag, TextDiff};

use crate::parse::text::decode;
use crate::snapshot::{ObjectId, Snapshot};
use crate::support::paths;

pub(crate) struct Edits<'s> {
    base: Side<'s>,
    head: Side<'s>,
}

struct Side<'s> {
    snapshot: &'s dyn Snapshot,
    indices: OnceCell<BTreeMap<String, usize>>,
}

/// Lines of the base that were replaced by lines of the head. Either may be empty; both count from 1.
pub(super) struct Hunk {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

impl<'s> Side<'s> {
    fn new(snapshot: &'s dyn Snapshot) -> Self {
        Self { snapshot, indices: OnceCell::new() }
    }

    /// Most comparisons find no change, and never ask.
    fn indices(&self) -> &BTreeMap<String, usize> {
        let entries = self.snapshot.entries().iter().enumerate();
        self.indices.get_or_init(|| entries.map(|(index, it)| (it.path.clone(), index)).collect())
    }

    fn id(&self, path: &str) -> Option<ObjectId> {
        self.snapshot.content_id(*self.indices().get(path)?)
    }

    fn text(&self, path: &str) -> String {
        self.indices().get(path).and_then(|&index| decode(&self.snapshot.read(index).ok()?)).unwrap_or_default()
    }

    fn under(&self, app: &str) -> impl Iterator<Item = (&'s str, &'s str)> {
        let dir = if app == "." { "" } else { app };
        let from = self
            .indices()
            .range::<str, _>((Bound::Included(dir), Bound::Unbounded))
            .map(|(_, index)| self.snapshot.entries()[*index].path.as_str());
        from.take_while(move |path| path.starts_with(dir))
            .filter_map(move |path| Some((path, paths::strip(path, dir)?)))
    }
}

impl<'s> Edits<'s> {
    pub(crate) fn new(base: &'s dyn Snapshot, head: &'s dyn Snapshot) -> Self {
        Self { base: Side::new(base), head: Side::new(head) }
    }

    pub(super) fn is_deleted(&self, path: &str) -> bool {
        self.base.indices().contains_key(path) && !self.head.indices().contains_key(path)
    }

    /// Whether a file or directory of the base is wholly absent from the head.
    pub(super) fn is_gone(&self, path: &str) -> bool {
        self.base.under(path).next().is_some() && self.head.under(path).next().is_none()
    }

    pub(super) fn is_added(&self, path: &str) -> bool {
        !self.base.indices().contains_key(path) && self.head.indices().contains_key(path)
    }

    pub(super) fn is_modified(&self, path: &str) -> bool {
        self.base.indices().contains_key(path)
            && self.head.indices().contains_key(path)
            && self.base.id(path) != self.head.id(path)
    }

    pub(crate) fn is_changed(&self, path: &str) -> bool {
        self.is_deleted(path) || self.is_added(path) || self.is_modified(path)
    }

    /// Whether the change deletes or edits any file.
    pub(super) fn takes_away(&self) -> bool {
        self.base.indices().keys().any(|path| self.is_changed(path))
    }

    pub(super) fn deleted(&self) -> impl Iterator<Item = &str> {
        self.base.indices().keys().map(String::as_str).filter(|path| self.is_deleted(path))
    }

    pub(super) fn hunks(&self, path: &str) -> Vec<Hunk> {
        let (old, new) = (self.base.text(path), self.head.text(path));
        let last_line = new.lines().count().max(1);
        let from_one = |range: Range<usize>| range.start + 1..range.end + 1;
        let diff = TextDiff::from_lines(&old, &new);
        let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        changed
            .map(|op| Hunk {
                old: from_one(op.old_range()),
                new: (op.new_range().start + 1).min(last_line)..op.new_range().end + 1,
            })
            .collect()
    }

    /// The percentage of the files that left `old` which arrived in `new`, by content or by their place in the app.
    pub(super) fn share_moved(&self, old: &str, new: &str) -> usize {
        let arrived: Vec<_> = self.head.under(new).filter(|(path, _)| self.is_added(path)).collect();
        let ids: HashSet<_> = arrived.iter().filter_map(|(path, _)| self.head.id(path)).collect();
        let places: HashSet<_> = arrived.iter().map(|(_, inside)| inside).collect();
        let left: Vec<_> = self.base.under(old).filter(|(path, _)| self.is_deleted(path)).collect();
        let has_same_content = |path: &str| self.base.id(path).is_some_and(|id| ids.contains(&id));
        // Every app has a manifest and an entry point by the same names, so names alone prove nothing.
        let by_content = left.iter().filter(|(path, _)| has_same_content(path)).count();
        let by_either = left.iter().filter(|(path, inside)| has_same_content(path) || places.contains(inside)).count();
        if by_content == 0 { 0 } else { by_either * 100 / left.len() }
    }
}
