//! Whether a repository turns warnings into errors anywhere.

use super::readers::{Searches, first_line};
use crate::catalog::grammar;
use crate::evidence::Link;
use crate::facts::Facts;
use crate::pattern::regex;
use crate::support::paths;

/// The setting that does, as the text of its link.
pub(in crate::fix) fn warnings_are_errors<'a>(facts: &Facts<'a>, searches: &Searches<'a>) -> Option<Link> {
    let policy = &grammar().idioms.warnings_are_errors;
    let in_automation = || {
        first_line(facts, searches.with_policies(facts), |_, _, line| {
            Some(policy.finds(line).next()?.as_str().trim().replace('>', "="))
        })
    };
    let in_crates = || {
        let roots: Vec<&str> =
            facts.apps().sources.iter().copied().filter(|it| matches!(paths::name(it), "lib.rs" | "main.rs")).collect();
        first_line(facts, &roots, |_, _, line| {
            Some(regex!(r"\b(?:deny|forbid)\([^)]*\bwarnings\b[^)]*\)").find(line)?.as_str().to_owned())
        })
    };
    let strict_linter = || {
        let names = ["pyproject.toml", "mypy.ini", ".mypy.ini", "setup.cfg", ".swiftlint.yml"];
        facts.directories_in_reach("").into_iter().flat_map(|dir| facts.tree.find_all(dir, &names)).find_map(|path| {
            let data = facts.tree.data(path);
            let set = ["tool.mypy.strict", "tool.*lint*.strict", "mypy.strict", "strict"]
                .iter()
                .flat_map(|key| data.select(key))
                .find(|it| it.is_true())?;
            Some(Link::new(path, set.line, "strict = true"))
        })
    };
    searches.warnings_are_errors.get_or_init(|| in_automation().or_else(in_crates).or_else(strict_linter)).clone()
}
