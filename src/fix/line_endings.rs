//! The line ending that a new file must have to fit its repository.

use crate::facts::Facts;
use crate::pattern::{regex, wildcard};
use crate::support::paths;

/// Whether the formatter wants CRLF, and the files are stored with it and not converted by git.
pub(super) fn stores_crlf(facts: &Facts<'_>) -> bool {
    let asks_for_it = regex!(r"(?i)(?:end_of_line|endOfLine)\W+crlf");
    let configs = facts.tree.find_all("", &[".editorconfig", ".prettierrc*", "prettier.config.*", "package.json"]);
    let is_stored_so =
        |path: &&str| facts.tree.bytes(path).is_some_and(|it| memchr::memmem::find(&it, b"\r\n").is_some());
    let others = facts.tree.find_all("", &["*.md", "*.json", "*.y*ml", "*.toml"]);
    configs.iter().any(|path| asks_for_it.is_match(&facts.code(path)))
        && others.iter().copied().filter(is_stored_so).count() * 2 > others.len()
}

/// Whether `.gitattributes` would give a file CRLF on every checkout, with which no shell script runs.
pub(super) fn is_checked_out_with_crlf(facts: &Facts<'_>, path: &str) -> bool {
    let lists = paths::upward(paths::parent(path)).filter_map(|dir| facts.tree.file_at(dir, ".gitattributes"));
    let mut endings = lists.filter_map(|list| {
        facts.tree.text(list).lines().rev().find_map(|line| {
            let rule = regex!(r"^(\S+)\s.*\beol=(\w+)").captures(line)?;
            wildcard(paths::name(&rule[1]), paths::name(path)).then(|| &rule[2] == "crlf")
        })
    });
    endings.next().unwrap_or_default()
}
