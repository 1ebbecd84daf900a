//! The newest commit that touched some paths, as `git log -1 -- PATHS` finds it.

use std::path::Path;

use git2::{Commit, Oid, Repository};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::LastChange;

pub(super) fn date_of(commit: &Commit<'_>) -> Date {
    let time = Timestamp::from_second(commit.time().seconds()).unwrap_or(Timestamp::UNIX_EPOCH);
    Offset::UTC.to_datetime(time).date()
}

pub(super) fn last_change(
    repository: &Repository,
    start: Oid,
    paths: &[String],
    since: Date,
) -> Result<LastChange, git2::Error> {
    let mut commit = repository.find_commit(start)?;
    let wanted = versions(&commit, paths)?;
    'walk: loop {
        if date_of(&commit) < since {
            return Ok(LastChange::Earlier);
        }
        // A shallow boundary reports no parents and so seems to add every file. Its header still names them.
        if commit.parent_count() == 0 && commit.header_field_bytes("parent").is_ok() {
            return Ok(LastChange::Hidden);
        }
        for index in 0..commit.parent_count() {
            let parent = commit.parent(index)?;
            if versions(&parent, paths)? == wanted {
                commit = parent;
                continue 'walk;
            }
        }
        return Ok(LastChange::On(date_of(&commit)));
    }
}

pub(super) fn versions(commit: &Commit<'_>, paths: &[String]) -> Result<Vec<Option<Oid>>, git2::Error> {
    let tree = commit.tree()?;
    Ok(paths.iter().map(|path| tree.get_path(Path::new(path)).ok().map(|entry| entry.id())).collect())
}
