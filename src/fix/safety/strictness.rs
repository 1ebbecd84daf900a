//! Whether a repository turns warnings into errors anywhere.

use super::readers::{automation_files, first_line};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::pattern::regex;
use crate::support::paths;

/// The setting that does, as the text of its link.
pub(super) fn warnings_are_errors(facts: &Facts<'_>) -> Option<Link> {
    let policy = regex!(
        r#"(?xi)
        --max-warnings[\x20=]+0\b | maxWarnings\W+0\b | --error-on-warnings | --deny-warnings | --warnings-as-errors
        | (?-i:-Werror)\b | [-/]warnaserror(?:$|[^-]) | (?:(?-i:-[DF])|--deny|--forbid)[\x20="',]*warnings\b
        | \bwarnings["']?\s*[=:]\s*(?:\{\s*level\s*=\s*)?["']?(?:deny|forbid)\b | CARGO_BUILD_WARNINGS\W+deny
        | (?:(?:Treat|all)?WarningsAsErrors|failOnWarnings?|fail-on-warnings?|COMPILE_WARNING_AS_ERROR|\bwerror)(?:\x20[^>]*>|\.set)?[\s>=:("']+(?:true|on)\b
        | violationSeverity\W+warning | --fail-on-warnings?(?:$|\s)
        | \b(?:swiftlint|credo|mypy|\w*lint)\b[^\n&|;]*\x20--strict\b"#
    );
    let in_automation = || {
        first_line(facts, &automation_files(facts), |_, _, line| {
            Some(policy.find(line)?.as_str().trim().replace('>', "="))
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
    in_automation().or_else(in_crates).or_else(strict_linter)
}
