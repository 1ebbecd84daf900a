//! Lists the files on disk that no `.gitignore` in the folder ignores. The host's git settings change nothing here.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail};
use foldhash::HashSet;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::MAX_FILE_BYTES;
use super::store::Stamp;
use crate::evidence::Warning;
use crate::parse::text::decode;
use crate::support::paths;

#[derive(Default)]
pub(super) struct Listing {
    /// All but the directories.
    pub(super) files: Vec<Found>,
    pub(super) unlisted: Vec<Warning>,
}

pub(super) struct Found {
    /// As a snapshot names it.
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) mode: Option<u32>,
    pub(super) stamp: Option<Stamp>,
}

/// A directory on the way down. Rules are slow to compile, and only what git does not track is held against them.
struct Level<'l> {
    above: Option<&'l Level<'l>>,
    name: &'l str,
    path: &'l Path,
    rules: OnceLock<Option<Gitignore>>,
    is_ignored: OnceLock<bool>,
}

/// `tracked` has the files of the index and their directories, which are listed whatever the rules say.
pub(super) fn list(root: &Path, tracked: &HashSet<&str>) -> Listing {
    Level::new(None, "", root).list(tracked, |_| true)
}

impl<'l> Level<'l> {
    fn new(above: Option<&'l Self>, name: &'l str, path: &'l Path) -> Self {
        Self { above, name, path, rules: OnceLock::new(), is_ignored: OnceLock::new() }
    }

    fn ignores(&self, path: &Path, is_dir: bool) -> bool {
        let levels = std::iter::successors(Some(self), |it| it.above);
        let rules = levels.filter_map(|it| it.rules.get_or_init(|| rules_in(it.path)).as_ref());
        *self.is_ignored.get_or_init(|| self.above.is_some_and(|above| above.ignores(self.path, true)))
            || rules.map(|it| it.matched(path, is_dir)).find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }

    fn list(&self, tracked: &HashSet<&str>, is_wanted: fn(&str) -> bool) -> Listing {
        let (mut listing, mut directories) = (Listing::default(), Vec::new());
        let entries = match fs::read_dir(self.path) {
            Ok(entries) => entries,
            Err(error) => {
                let message = format!("cannot be listed: {}", error.kind());
                listing.unlisted.push(Warning { path: self.name.to_owned(), line: 1, message });
                return listing;
            }
        };
        for entry in entries.flatten().filter(|entry| entry.file_name() != ".git") {
            let name = paths::child(self.name, &paths::from_bytes(entry.file_name().as_encoded_bytes()));
            let (path, is_dir) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            if !is_dir && !is_wanted(&name) {
                continue;
            }
            let is_another_repository = || is_dir && path.join(".git").exists();
            if !tracked.contains(name.as_str()) && (self.ignores(&path, is_dir) || is_another_repository()) {
                continue;
            }
            if is_dir {
                directories.push((name, path));
            } else if let Ok(metadata) = entry.metadata() {
                listing.files.push(Found { name, path, mode: mode_of(&metadata), stamp: Stamp::of(&metadata) });
            }
        }
        let below =
            directories.par_iter().map(|(name, path)| Level::new(Some(self), name, path).list(tracked, is_wanted));
        let below: Vec<Listing> = below.collect();
        listing.files.reserve_exact(below.iter().map(|inner| inner.files.len()).sum());
        for mut inner in below {
            listing.files.append(&mut inner.files);
            listing.unlisted.append(&mut inner.unlisted);
        }
        listing
    }
}

/// As git has it. `None` for pipes and devices, which a read could block on.
fn mode_of(metadata: &fs::Metadata) -> Option<u32> {
    #[cfg(unix)]
    let permissions = std::os::unix::fs::PermissionsExt::mode(&metadata.permissions());
    #[cfg(not(unix))]
    let permissions = 0o644;
    if metadata.is_symlink() { Some(0o120_000) } else { metadata.is_file().then_some(0o100_000 | permissions) }
}

/// Like git, this follows no symlink. One could lead to a device that never ends, or a pipe that never answers.
fn rules_in(dir: &Path) -> Option<Gitignore> {
    let file = dir.join(".gitignore");
    file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES as u64)?;
    let mut rules = GitignoreBuilder::new(dir);
    for line in decode(&fs::read(&file).ok()?)?.lines() {
        // Git passes over a pattern that it cannot read, too.
        let _ = rules.add_line(None, line);
    }
    rules.build().ok()
}

/// Git opens these files wherever it looks at a work tree, and waits for ever on a pipe.
pub(crate) fn ensure_no_pipe_of_rules(root: &Path) -> Result<()> {
    let has_rules = |path: &str| matches!(paths::name(path), ".gitignore" | ".gitattributes");
    for Found { name, mode, .. } in Level::new(None, "", root).list(&HashSet::default(), has_rules).files {
        if mode.is_none() {
            bail!("{name} is a pipe or a device, which git cannot read; remove it");
        }
    }
    Ok(())
}
