//! Files on disk: a work tree, or a folder that is no repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::civil::Date;

use super::store::{Commit, Store, inside};
use super::walk::{self, Listing};
use super::{Entry, Kind, LastChange, MAX_FILE_BYTES, ObjectId, Snapshot, Source, too_large};
use crate::evidence::Warning;
use crate::parse::text::decode;

pub(super) struct FolderSnapshot {
    entries: Vec<Entry>,
    contents: Vec<Content>,
    store: Option<Arc<dyn Store>>,
    head: Option<Commit>,
    unlisted: Vec<Warning>,
}

enum Content {
    OnDisk(PathBuf),
    /// A submodule, or a file that a sparse checkout leaves out.
    Stored(ObjectId),
}

impl FolderSnapshot {
    pub(super) fn new(root: &Path, store: Option<Arc<dyn Store>>) -> Result<Self> {
        fs::read_dir(root).with_context(|| format!("cannot read {}", root.display()))?;
        let Listing { paths, unlisted } = walk::list(root);
        let mut found: BTreeMap<_, _> = paths.iter().filter_map(|path| describe(root, path)).collect();
        // A tracked file belongs to the work tree even where an ignore rule matches it.
        for tracked in store.iter().filter_map(|store| store.index().ok()).flatten() {
            let path = tracked.entry.path.clone();
            if tracked.entry.kind == Kind::Submodule || (tracked.is_left_out && !found.contains_key(&path)) {
                found.insert(path, (tracked.entry, Content::Stored(tracked.id)));
            } else if !found.contains_key(&path) && !is_behind_symlink(root, &path) {
                found.extend(describe(root, &root.join(&path)));
            }
        }
        let head = store.as_ref().and_then(|store| store.head().ok()?);
        let (entries, contents) = found.into_values().unzip();
        Ok(Self { entries, contents, store, head, unlisted })
    }

    /// Git's own test would run the repository's filters. Line ends aside, since git may convert those.
    fn differs_from(&self, store: &dyn Store, commit: ObjectId, paths: &[String]) -> bool {
        let Ok(versions) = store.versions(commit, paths) else { return false };
        paths.iter().zip(versions).any(|(path, version)| {
            let on_disk = self.entries.iter().position(|entry| entry.path == *path);
            match (on_disk.map(|index| self.read(index)), version.map(|id| store.blob(id))) {
                (Some(Ok(now)), Some(Ok(committed))) => decode(&now) != decode(&committed),
                (now, committed) => now.is_some() != committed.is_some(),
            }
        })
    }
}

fn is_behind_symlink(root: &Path, path: &str) -> bool {
    crate::support::paths::upward(crate::support::paths::parent(path))
        .any(|dir| !dir.is_empty() && root.join(dir).is_symlink())
}

/// `None` for directories, and for pipes and devices, which a read could block on.
fn describe(root: &Path, path: &Path) -> Option<(String, (Entry, Content))> {
    let metadata = fs::symlink_metadata(path).ok()?;
    #[cfg(unix)]
    let permissions = std::os::unix::fs::PermissionsExt::mode(&metadata.permissions());
    #[cfg(not(unix))]
    let permissions = 0o644;
    let mode = if metadata.is_symlink() { 0o120_000 } else { metadata.is_file().then_some(0o100_000 | permissions)? };
    let name = inside(root, path);
    Some((name.clone(), (Entry::new(name, mode), Content::OnDisk(path.to_owned()))))
}

impl Snapshot for FolderSnapshot {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn read(&self, index: usize) -> Result<Vec<u8>, String> {
        let path = match &self.contents[index] {
            Content::OnDisk(path) => path,
            Content::Stored(id) => return self.store.as_ref().ok_or("it is not on disk")?.blob(*id),
        };
        let unreadable = |error: std::io::Error| error.kind().to_string();
        if self.entries[index].kind == Kind::Symlink {
            return Ok(fs::read_link(path).map_err(unreadable)?.into_os_string().into_encoded_bytes());
        }
        if fs::metadata(path).map_err(unreadable)?.len() > MAX_FILE_BYTES as u64 {
            return Err(too_large());
        }
        fs::read(path).map_err(unreadable)
    }

    fn warnings(&self) -> &[Warning] {
        &self.unlisted
    }

    fn source(&self) -> Source {
        Source::Worktree
    }

    fn commit(&self) -> Option<(ObjectId, Date)> {
        self.head.map(|it| (it.id, it.date))
    }

    fn last_change(&self, paths: &[String], since: Date) -> LastChange {
        let Some(store) = &self.store else { return LastChange::NoHistory };
        let head = self.head.filter(|head| !self.differs_from(&**store, head.id, paths));
        head.map_or(LastChange::Uncommitted, |it| store.last_change(it.id, paths, since).unwrap_or(LastChange::Hidden))
    }
}
