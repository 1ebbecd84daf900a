//! Files on disk: a work tree, or a folder that is no repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use rayon::prelude::*;

use super::store::{Commit, Store, Tracked};
use super::walk::{self, Found, Listing};
use super::{Entry, Kind, LastChange, MAX_FILE_BYTES, ObjectId, Snapshot, Source, too_large};
use crate::evidence::Warning;
use crate::parse::text::decode;
use crate::support::paths;

pub(super) struct FolderSnapshot {
    entries: Vec<Entry>,
    contents: Vec<Content>,
    store: Option<Arc<dyn Store>>,
    head: Option<Commit>,
    unlisted: Vec<Warning>,
}

enum Content {
    OnDisk(PathBuf),
    /// A file that is as the index has it, one that a sparse checkout leaves out, or a submodule.
    Stored(ObjectId),
}

impl FolderSnapshot {
    pub(super) fn new(root: &Path, store: Option<Arc<dyn Store>>) -> Result<Self> {
        fs::read_dir(root).with_context(|| format!("cannot read {}", root.display()))?;
        let index = store.as_ref().and_then(|store| store.index().ok()).unwrap_or_default();
        let by_path: HashMap<&str, &Tracked> = index.iter().map(|it| (it.entry.path.as_str(), it)).collect();
        let mut tracked = HashSet::default();
        for file in index.iter().filter(|it| it.entry.kind != Kind::Submodule) {
            for path in paths::upward(&file.entry.path) {
                if !tracked.insert(path) {
                    break;
                }
            }
        }
        let Listing { files, unlisted } = walk::list(root, &tracked);
        let submodules: Vec<&str> =
            index.iter().filter(|it| it.entry.kind == Kind::Submodule).map(|it| it.entry.path.as_str()).collect();
        let on_disk = |Found { name, path, mode, stamp }| {
            let mode = mode.filter(|_| !submodules.contains(&name.as_str()))?;
            let unchanged = by_path.get(name.as_str()).filter(|it| stamp.is_some() && it.stamp == stamp);
            Some((Entry::new(name, mode), unchanged.map_or(Content::OnDisk(path), |it| Content::Stored(it.id))))
        };
        let mut found: Vec<_> = files.into_par_iter().filter_map(on_disk).collect();
        let may_be_absent = by_path.into_values().filter(|it| it.entry.kind == Kind::Submodule || it.is_left_out);
        found.extend(may_be_absent.map(|it| (it.entry.clone(), Content::Stored(it.id))));
        // The sort is stable, so of two entries with one path, that on the disk is kept.
        found.par_sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));
        found.dedup_by(|(one, _), (other, _)| one.path == other.path);
        let head = store.as_ref().and_then(|store| store.head().ok()?);
        let (entries, contents) = found.into_iter().unzip();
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

    fn stored_id(&self, index: usize) -> Option<ObjectId> {
        match self.contents[index] {
            Content::Stored(id) => Some(id),
            Content::OnDisk(_) => None,
        }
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
