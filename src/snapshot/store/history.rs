//! Trees and commits, walked as raw objects.

use anyhow::{Context, Result, anyhow};
use gix_hash::Kind::Sha1;
use gix_object::tree::{EntryKind, EntryMode};
use gix_object::{CommitRefIter, TreeRefIter};
use jiff::civil::Date;

use super::{ObjectId, date_at};
use crate::snapshot::{Entry, LastChange, ensure_room};
use crate::support::paths;

/// Gives an object's bytes.
pub(super) struct Reader<'r>(pub(super) &'r dyn Fn(ObjectId) -> Result<Vec<u8>, String>);

struct Commit {
    id: ObjectId,
    tree: ObjectId,
    parents: Vec<ObjectId>,
    date: Date,
}

const DAMAGED: &str = "an object is damaged; `git fsck` says more";

impl Reader<'_> {
    fn commit(&self, id: ObjectId) -> Result<Commit> {
        let bytes = self.0(id).map_err(|cause| anyhow!(cause))?;
        let fields = || CommitRefIter::from_bytes(&bytes, Sha1);
        Ok(Commit {
            id,
            tree: ObjectId::from_bytes(fields().tree_id().ok().context(DAMAGED)?.as_bytes()),
            parents: fields().parent_ids().map(|it| ObjectId::from_bytes(it.as_bytes())).collect(),
            date: date_at(fields().committer().map(|it| it.seconds()).unwrap_or_default()),
        })
    }

    /// In the order of the index, which is that of the paths' bytes.
    pub(super) fn listing(&self, commit: ObjectId) -> Result<(Vec<Entry>, Vec<ObjectId>)> {
        let (mut entries, mut blobs, mut seen) = (Vec::new(), Vec::new(), (0, 0));
        let mut pending = vec![(String::new(), self.commit(commit)?.tree, EntryMode::from(EntryKind::Tree))];
        while let Some((path, id, mode)) = pending.pop() {
            if !mode.is_tree() {
                entries.push(Entry::new(path, mode.value().into()));
                blobs.push(id);
                continue;
            }
            let (dir, first) = (path, pending.len());
            let bytes = self.0(id)
                .ok()
                .with_context(|| format!("the directory {} is absent from this clone", paths::shown(&dir)))?;
            for item in TreeRefIter::from_bytes(&bytes, Sha1) {
                let item = item.ok().context(DAMAGED)?;
                let (path, id) =
                    (paths::child(&dir, &paths::from_bytes(item.filename)), ObjectId::from_bytes(item.oid.as_bytes()));
                seen = (seen.0 + 1, seen.1 + path.len());
                ensure_room(seen.0, seen.1)?;
                pending.push((path, id, item.mode));
            }
            pending[first..].reverse();
        }
        Ok((entries, blobs))
    }

    pub(super) fn versions(&self, commit: ObjectId, paths: &[String]) -> Result<Vec<Option<ObjectId>>> {
        self.versions_in(&self.commit(commit)?, paths)
    }

    fn versions_in(&self, commit: &Commit, paths: &[String]) -> Result<Vec<Option<ObjectId>>> {
        let read = |id| self.0(id).map_err(|cause| anyhow!(cause));
        let entry = |tree: &[u8], name: &str| {
            let found = TreeRefIter::from_bytes(tree, Sha1).map_while(Result::ok).find(|it| it.filename == name)?;
            Some((ObjectId::from_bytes(found.oid.as_bytes()), found.mode.is_tree()))
        };
        let root = read(commit.tree)?;
        let version = |path: &String| {
            let mut names = path.split('/');
            let mut found = names.next().and_then(|name| entry(&root, name));
            for name in names {
                let Some((tree, true)) = found else { return Ok(None) };
                found = entry(&read(tree)?, name);
            }
            Ok(found.map(|(id, _)| id))
        };
        paths.iter().map(version).collect()
    }

    /// As `git log -1 -- PATHS` finds it. The history of a shallow clone ends at `boundary`.
    pub(super) fn last_change(
        &self,
        start: ObjectId,
        paths: &[String],
        since: Date,
        boundary: &[ObjectId],
    ) -> Result<LastChange> {
        let mut commit = self.commit(start)?;
        let wanted = self.versions_in(&commit, paths)?;
        'walk: loop {
            if commit.date < since {
                return Ok(LastChange::Earlier);
            }
            if !commit.parents.is_empty() && boundary.contains(&commit.id) {
                return Ok(LastChange::Hidden);
            }
            for &parent in &commit.parents {
                let parent = self.commit(parent)?;
                if self.versions_in(&parent, paths)? == wanted {
                    commit = parent;
                    continue 'walk;
                }
            }
            return Ok(LastChange::On(commit.date));
        }
    }
}
