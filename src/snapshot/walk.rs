//! Lists the files on disk that no `.gitignore` in the folder ignores. The host's git settings change nothing here.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::MAX_FILE_BYTES;
use super::store::inside;
use crate::evidence::Warning;
use crate::parse::text::decode;

#[derive(Default)]
pub(super) struct Listing {
    /// All but the directories.
    pub(super) paths: Vec<PathBuf>,
    pub(super) unlisted: Vec<Warning>,
}

pub(super) fn list(root: &Path) -> Listing {
    let mut listing = Listing::default();
    // Each directory comes with the rules of those above it, the outermost first.
    let mut pending: Vec<(PathBuf, Vec<Rc<Gitignore>>)> = vec![(root.to_owned(), Vec::new())];
    while let Some((dir, mut rules)) = pending.pop() {
        let entries = match fs::read_dir(&dir) {
            Ok(entries) => entries,
            Err(error) => {
                let message = format!("cannot be listed: {}", error.kind());
                listing.unlisted.push(Warning { path: inside(root, &dir), line: 1, message });
                continue;
            }
        };
        rules.extend(rules_in(&dir).map(Rc::new));
        for entry in entries.flatten().filter(|entry| entry.file_name() != ".git") {
            let (path, is_dir) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let deciding = rules.iter().rev().map(|it| it.matched(&path, is_dir)).find(|it| !it.is_none());
            if deciding.is_some_and(|rule| rule.is_ignore()) {
                continue;
            }
            if !is_dir {
                listing.paths.push(path);
            } else if !path.join(".git").exists() {
                pending.push((path, rules.clone()));
            }
        }
    }
    listing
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
    for path in list(root).paths.iter().filter(|it| it.ends_with(".gitignore") || it.ends_with(".gitattributes")) {
        if path.symlink_metadata().is_ok_and(|it| !it.is_file() && !it.is_symlink()) {
            bail!("{} is a pipe or a device, which git cannot read; remove it", inside(root, path));
        }
    }
    Ok(())
}
