//! A repository's objects, refs and index: through libgit2, or through the `git` program where that cannot read them.

mod delta;
mod discovery;
mod history;
mod index;
mod library;
mod objects;
mod packs;
mod program;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::{Entry, LastChange};
use crate::evidence::ABSENT;
pub(crate) use discovery::work_tree_around;
pub(super) use discovery::{discover, inside, is_tracked};

/// A SHA-1 or SHA-256 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectId {
    bytes: [u8; 32],
    length: u8,
}

impl ObjectId {
    fn from_bytes(given: &[u8]) -> Self {
        let mut id = Self { bytes: [0; 32], length: 0 };
        for (byte, value) in id.bytes.iter_mut().zip(given) {
            (*byte, id.length) = (*value, id.length + 1);
        }
        id
    }

    fn parse(hex: &str) -> Option<Self> {
        let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?;
        matches!(bytes.len(), 20 | 32).then(|| Self::from_bytes(&bytes))
    }

    fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }

    /// The id that a repository gives to a file, where `sample` is another of its ids. Without one it is SHA-1.
    pub(super) fn of_blob(bytes: &[u8], sample: Option<Self>) -> Option<Self> {
        use sha2::{Digest, Sha256};
        if sample.is_some_and(|it| it.length == 32) {
            return Some(Self::from_bytes(
                &Sha256::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize(),
            ));
        }
        git2::Oid::hash_object(git2::ObjectType::Blob, bytes).ok().map(Self::from)
    }
}

impl From<git2::Oid> for ObjectId {
    fn from(id: git2::Oid) -> Self {
        Self::from_bytes(id.as_bytes())
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bytes().iter().try_for_each(|byte| write!(out, "{byte:02x}"))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Commit {
    pub(super) id: ObjectId,
    /// The committer's, in UTC.
    pub(super) date: Date,
}

fn date_at(seconds: i64) -> Date {
    Offset::UTC.to_datetime(Timestamp::from_second(seconds).unwrap_or(Timestamp::UNIX_EPOCH)).date()
}

pub(super) struct Places {
    pub(super) git_dir: PathBuf,
    /// `None` in a bare repository.
    pub(super) work_tree: Option<PathBuf>,
}

/// An entry of the index.
pub(super) struct Tracked {
    pub(super) entry: Entry,
    pub(super) id: ObjectId,
    pub(super) is_unmerged: bool,
    /// From `git add -N`, and so no part of the next commit.
    pub(super) is_only_intended: bool,
    /// A sparse checkout leaves it off the disk.
    pub(super) is_left_out: bool,
    /// While the file on disk has this stamp, it holds the blob.
    pub(super) stamp: Option<Stamp>,
}

/// What git compares to know that a file is unchanged without reading it, cut to 32 bits as the index has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    size: u32,
    /// Seconds and nanoseconds.
    modified: (u32, u32),
    changed: (u32, u32),
}

impl Stamp {
    #[cfg(unix)]
    pub(super) fn of(file: &std::fs::Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let (modified, changed) =
            ((file.mtime() as u32, file.mtime_nsec() as u32), (file.ctime() as u32, file.ctime_nsec() as u32));
        Some(Self { size: file.len() as u32, modified, changed })
    }

    #[cfg(not(unix))]
    pub(super) fn of(_: &std::fs::Metadata) -> Option<Self> {
        None
    }
}

const DAMAGED: &str = "its blob is damaged; `git fsck` says more";

/// Neither kind ever fetches what a partial clone lacks.
pub(super) trait Store: Send + Sync {
    fn places(&self) -> &Places;

    /// `None` before the first commit.
    fn head(&self) -> Result<Option<Commit>>;

    fn commit(&self, revision: &str) -> Result<Commit>;

    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Option<Commit>;

    fn is_shallow(&self) -> bool;

    /// The commits that `head` has and `base` lacks, newest first, each with its message.
    fn messages(&self, base: ObjectId, head: ObjectId) -> Result<Vec<(ObjectId, String)>>;

    /// From `head` along the first parents, each with its subject, down to the first that is no later than `since`.
    fn first_parents(&self, head: ObjectId, since: Date) -> Result<Vec<(Commit, String)>>;

    fn tree(&self, commit: ObjectId) -> Result<(Vec<Entry>, Vec<ObjectId>)>;

    fn read_index(&self, file: &Path) -> Result<Vec<Tracked>>;

    /// The index of the commit that is being made, or else the usual one.
    fn index(&self) -> Result<Vec<Tracked>> {
        self.read_index(&index::file_in_use(self.places())?)
    }

    fn blob(&self, id: ObjectId) -> Result<Vec<u8>, String>;

    /// What a commit has at each of the paths.
    fn versions(&self, commit: ObjectId, paths: &[String]) -> Result<Vec<Option<ObjectId>>>;

    /// As `git log -1 -- PATHS` finds it, looking no further back than `since`.
    fn last_change(&self, commit: ObjectId, paths: &[String], since: Date) -> Result<LastChange>;
}
