//! Paths, bytes and history of a commit, the index or a folder. Nothing here parses content.

mod commit;
mod folder;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod memory;
mod open;
mod overlay;
mod store;
mod walk;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::evidence::Warning;
pub(crate) use open::{Revision, Selection, Target, is_in_repository, tracked_in};
pub(crate) use overlay::Overlay;
pub(crate) use store::ObjectId;
pub(crate) use store::work_tree_around;
pub(crate) use walk::ensure_no_pipe_of_rules;

/// Files larger than this are not read. The largest lockfiles in use stay well below it.
pub(crate) const MAX_FILE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Symlink,
    Submodule,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) path: String,
    pub(crate) kind: Kind,
    pub(crate) executable: bool,
}

impl Entry {
    /// From a mode as git stores it.
    fn new(path: String, mode: u32) -> Self {
        let kind = match mode & 0o170_000 {
            0o120_000 => Kind::Symlink,
            0o160_000 => Kind::Submodule,
            _ => Kind::File,
        };
        Self { path, kind, executable: kind == Kind::File && mode & 0o100 != 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    Commit,
    Staged,
    Worktree,
}

/// When some paths last changed, as far as the history tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LastChange {
    On(Date),
    /// They differ from the last commit.
    Uncommitted,
    /// Not on or after the date that was asked about.
    Earlier,
    /// The history ends before the answer.
    Hidden,
    NoHistory,
}

pub(crate) trait Snapshot: Send + Sync {
    /// Most often sorted by path. Only speed may depend on that.
    fn entries(&self) -> &[Entry];

    /// The bytes of `entries()[index]`, or why they cannot be had. A symlink gives its target.
    fn read(&self, index: usize) -> Result<Vec<u8>, String>;

    /// The id of an entry, where that is known without reading it.
    fn stored_id(&self, _index: usize) -> Option<ObjectId> {
        None
    }

    /// The same for two entries of a repository exactly when their bytes are.
    fn content_id(&self, index: usize) -> Option<ObjectId> {
        self.stored_id(index).or_else(|| ObjectId::of_blob(&self.read(index).ok()?, self.commit().map(|(id, _)| id)))
    }

    /// What was left out of the entries because it could not be listed.
    fn warnings(&self) -> &[Warning] {
        &[]
    }

    fn source(&self) -> Source;

    /// The full id and the UTC committer date of the commit that this is, or stands on.
    fn commit(&self) -> Option<(ObjectId, Date)>;

    /// Looks no further back than `since`.
    fn last_change(&self, paths: &[String], since: Date) -> LastChange;
}

/// A tree can name one subtree many times, so a few objects can stand for billions of paths.
fn ensure_room(paths: usize, bytes: usize) -> anyhow::Result<()> {
    const MAX_PATHS: usize = 3_000_000;
    const MAX_BYTES: usize = 400 << 20;
    let fits = paths <= MAX_PATHS && bytes <= MAX_BYTES;
    anyhow::ensure!(fits, "its tree is past the limit of 3,000,000 paths or {} MiB of names", MAX_BYTES >> 20);
    Ok(())
}

fn too_large() -> String {
    format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
}
