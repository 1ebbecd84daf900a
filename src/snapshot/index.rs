//! What the next commit will hold.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use git2::{Index, IndexEntryExtendedFlag, Oid, Repository};

use super::{Entry, Kind};

pub(super) fn entries(repository: &Repository) -> Result<(Vec<Entry>, Vec<Oid>)> {
    let index = match index_of_running_commit(repository) {
        Some(path) if !path.is_file() => bail!("GIT_INDEX_FILE names {}, which does not exist", path.display()),
        Some(path) => Index::open(&path),
        None => repository.index(),
    };
    let index = index.context("cannot read the index; a sparse or split one is not supported")?;
    if index.has_conflicts() {
        bail!("the index has unmerged files; resolve them and stage the result");
    }
    // `git add -N` leaves an empty entry that is not committed.
    let staged = index.iter().filter(|it| it.flags_extended & IndexEntryExtendedFlag::INTENT_TO_ADD.bits() == 0);
    let entry = |it: git2::IndexEntry| {
        (Entry { path: String::from_utf8_lossy(&it.path).into_owned(), kind: Kind::of_mode(it.mode) }, it.id)
    };
    Ok(staged.map(entry).unzip())
}

/// `git commit -a` and `git commit PATH` give their hooks a temporary index, and the usual one is then stale.
/// It belongs to the repository that the hook was started in, which need not be the one that is scanned.
fn index_of_running_commit(repository: &Repository) -> Option<PathBuf> {
    let named = std::path::absolute(std::env::var_os("GIT_INDEX_FILE")?).ok()?;
    let real = |path: &Path| path.canonicalize().ok();
    (real(Repository::discover(".").ok()?.path()) == real(repository.path())).then_some(named)
}
