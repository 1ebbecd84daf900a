//! Finds the repository that a folder lies in.
//!
//! Git never tracks a path named `.git`, but it does track a folder that holds `HEAD`, `objects`, `refs` and `config`,
//! and then takes that folder for a repository. Its configuration can name programs to run, so it is never opened.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::{Store, library, program};
use crate::support::paths;

/// The nearest folder, from `folder` upward, that has a `.git`.
pub(crate) fn work_tree_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|dir| dir.join(".git").exists())
}

/// The repository that `folder` lies in, if any. The path is canonical.
pub(in crate::snapshot) fn discover(folder: &Path) -> Result<Option<Arc<dyn Store>>> {
    let Some(root) = work_tree_around(folder) else { return open(folder) };
    let between = folder.ancestors().take_while(|dir| *dir != root);
    let git_dirs: Vec<&Path> = between.filter(|dir| dir.join("HEAD").symlink_metadata().is_ok()).collect();
    if git_dirs.is_empty() {
        return open(folder);
    }
    let Some(outer) = open(root)? else { return open(folder) };
    for dir in git_dirs {
        if is_tracked(&*outer, &inside(root, dir))? {
            return Ok(Some(outer));
        }
        if dir.join("objects").is_dir() && dir.join("refs").is_dir() {
            return open(dir)
                .map(|found| found.filter(|it| it.places().git_dir.canonicalize().is_ok_and(|it| it == dir)));
        }
    }
    Ok(Some(outer))
}

/// A path below `root`, as a tree spells it.
pub(in crate::snapshot) fn inside(root: &Path, path: &Path) -> String {
    let names = path.strip_prefix(root).unwrap_or(path).iter();
    names.map(|name| paths::from_bytes(name.as_encoded_bytes())).collect::<Vec<_>>().join("/")
}

/// Whether the last commit or the index has the path, or anything below it.
pub(in crate::snapshot) fn is_tracked(store: &dyn Store, path: &str) -> Result<bool> {
    if let Some(head) = store.head()?
        && store.versions(head.id, &[path.to_owned()])?.iter().any(Option::is_some)
    {
        return Ok(true);
    }
    Ok(store
        .read_index(&store.places().git_dir.join("index"))?
        .iter()
        .any(|tracked| paths::is_within(&tracked.entry.path, path)))
}

fn open(folder: &Path) -> Result<Option<Arc<dyn Store>>> {
    match library::Library::discover(folder) {
        Ok(store) => Ok(Some(Arc::new(store))),
        Err(error) if error.code() == git2::ErrorCode::NotFound && !folder.join(".git").exists() => Ok(None),
        // Reftable, SHA-256 and later extensions; and another user's repository, on which git's own rule decides.
        Err(error) => Ok(Some(Arc::new(program::Program::discover(folder, error.message())?))),
    }
}
