//! Whether a scan saw anything that an edit changed. If not, scanning the tree before the edit would repeat it.

use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;

use super::shared::File;
use crate::snapshot::{Kind, Snapshot};

#[derive(Default)]
pub(crate) struct Watch<'a> {
    /// The earlier version of each edited file.
    earlier: HashMap<&'a str, File<'a>>,
    has_seen_an_edit: AtomicBool,
}

impl<'a> Watch<'a> {
    /// `None` unless the two list the same files, modes and links in the same order, and differ only in content.
    pub(crate) fn between(before: &'a dyn Snapshot, after: &dyn Snapshot) -> Option<Self> {
        let (old, new) = (before.entries(), after.entries());
        (old.len() == new.len()).then_some(())?;
        let mut earlier = HashMap::default();
        for (index, (entry, now)) in old.iter().zip(new).enumerate() {
            (entry == now).then_some(())?;
            if before.stored_id(index)? != after.content_id(index)? {
                (entry.kind == Kind::File).then_some(())?;
                earlier.insert(entry.path.as_str(), File { snapshot: before, index });
            }
        }
        Some(Self { earlier, has_seen_an_edit: AtomicBool::new(false) })
    }

    pub(crate) fn edited(&self) -> impl Iterator<Item = &'a str> {
        self.earlier.keys().copied()
    }

    pub(crate) fn has_seen_an_edit(&self) -> bool {
        self.has_seen_an_edit.load(Ordering::Relaxed)
    }

    /// Notes that something was taken from a file. `is_same` says whether the earlier version gives that too.
    pub(super) fn note(&self, path: &str, is_same: impl FnOnce(File<'a>) -> bool) {
        if self.earlier.get(path).is_some_and(|file| !is_same(*file)) {
            self.has_seen_an_edit.store(true, Ordering::Relaxed);
        }
    }
}
