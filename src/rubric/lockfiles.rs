//! Whether a file with the name of a lockfile is one, by the table of package managers.

use super::Gap;
use crate::evidence::Link;
use crate::facts::Facts;

fn broken(path: &str, line: usize, cause: &str) -> Gap {
    let gap = Gap::broken(format!("{path} is no lockfile: {cause}"), Link::new(path, line, ""));
    gap.next(format!("Let the package manager write {path} again."))
}

/// The gap for a lockfile that lacks the mark of its kind.
pub(super) fn unmarked(facts: &Facts<'_>, path: &str) -> Option<Gap> {
    facts.lacks_lockfile_mark(path).then(|| broken(path, 1, "it is not in the format that its name stands for"))
}

/// The gap for a lockfile that does not parse from start to end.
pub(super) fn malformed(facts: &Facts<'_>, path: &str) -> Option<Gap> {
    let error = facts.lockfile_error(path)?;
    Some(broken(path, error.line, &error.message))
}
