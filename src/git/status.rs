//! What a work tree holds that its last commit does not, found without running a filter.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;

use super::Git;
use crate::pattern::regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Untracked {
    Counts,
    IsIgnored,
}

/// The `--porcelain` state of a file that was edited and is not staged.
const EDITED_ON_DISK: &str = " M ";

impl Git {
    /// The paths with uncommitted changes. `outputs` are the run's own reports, which count only where they are tracked.
    pub(crate) fn uncommitted(&self, untracked: Untracked, outputs: &[PathBuf]) -> Result<Vec<String>> {
        let listing = if untracked == Untracked::Counts { "--untracked-files=all" } else { "--untracked-files=no" };
        // Inside a submodule git would run that one's filters.
        let arguments = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", listing];
        let status = self.without_filters().bytes(&arguments, b"")?;
        let status = String::from_utf8_lossy(&status);
        let mut entries: Vec<(&str, &str)> =
            status.split_terminator('\0').filter_map(|entry| entry.split_at_checked(3)).collect();
        let edited: Vec<&str> = entries.iter().filter(|(state, _)| *state == EDITED_ON_DISK).map(|it| it.1).collect();
        let untouched = self.filtered_and_untouched(&edited)?;
        let streams = [same_file::Handle::stdout(), same_file::Handle::stderr()];
        let files = outputs.iter().filter(|path| path.is_file()).map(same_file::Handle::from_path);
        let outputs: Vec<_> = files.chain(streams).flatten().collect();
        let is_output =
            |path: &Path| path.is_file() && same_file::Handle::from_path(path).is_ok_and(|it| outputs.contains(&it));
        entries.retain(|(state, path)| {
            let is_own_output = *state == "?? " && is_output(&self.path.join(path));
            !untouched.contains(*path) && !is_own_output
        });
        Ok(entries.into_iter().map(|(_, path)| path.to_owned()).collect())
    }

    /// Git compares the content of a file that is as new as the index, and without its filter a Git LFS file then
    /// differs from its pointer. Such a file is unchanged while it has the time that the index recorded.
    fn filtered_and_untouched(&self, paths: &[&str]) -> Result<HashSet<String>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let attributes = self.given(&["check-attr", "-z", "--stdin", "filter"], paths.join("\0").as_bytes())?;
        let fields: Vec<&str> = attributes.split('\0').collect();
        let has_filter = |record: &&[&str]| !matches!(record[2], "unspecified" | "unset");
        let filtered: HashSet<&str> = fields.chunks_exact(3).filter(has_filter).map(|record| record[0]).collect();
        if filtered.is_empty() {
            return Ok(HashSet::new());
        }
        let index = self.run(&["ls-files", "-z", "--debug"])?;
        let record = regex!(r"(?m)^([^\n\x00]+)\x00.*\n\s*mtime: (\d+:\d+)");
        let mut untouched = HashSet::new();
        for found in record.captures_iter(&index).filter(|found| filtered.contains(&found[1])) {
            if modified_at(&self.path.join(&found[1])).as_deref() == Some(&found[2]) {
                untouched.insert(found[1].to_owned());
            }
        }
        Ok(untouched)
    }
}

/// As `git ls-files --debug` writes it.
fn modified_at(file: &Path) -> Option<String> {
    let time = file.symlink_metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{}:{}", time.as_secs(), time.subsec_nanos()))
}
