//! Whether a file with the name of a lockfile is one, by the table of package managers.

use super::Gap;
use crate::catalog::{LockfileSyntax, PackageManager};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::parse::Format;

fn broken(path: &str, line: usize, cause: &str) -> Gap {
    let gap = Gap::broken(format!("{path} is no lockfile: {cause}"), Link::new(path, line, ""));
    gap.next(format!("Let the package manager write {path} again."))
}

/// The gap for a lockfile that lacks the mark of its kind. Nothing is parsed, which keeps a plain scan fast.
pub(super) fn unmarked(facts: &Facts<'_>, path: &str) -> Option<Gap> {
    let kind = PackageManager::of_lockfile(path)?;
    let is_marked = facts.once("lockfile mark", path, || match facts.tree.try_text(path) {
        Some(text) => kind.mark.is_match(&text),
        None => kind.is_binary,
    });
    if *is_marked { None } else { Some(broken(path, 1, "it is not in the format that its name stands for")) }
}

/// The gap for a lockfile that does not parse from start to end.
pub(super) fn malformed(facts: &Facts<'_>, path: &str) -> Option<Gap> {
    let format = match PackageManager::of_lockfile(path)?.syntax? {
        LockfileSyntax::Json => Format::Json,
        LockfileSyntax::Toml => Format::Toml,
        LockfileSyntax::Yaml => Format::Yaml,
    };
    let error = facts.once("lockfile syntax", path, || format.parse(&facts.tree.text(path)).err());
    let error = Option::as_ref(&error)?;
    Some(broken(path, error.line, &error.message))
}
