//! PHP_CodeSniffer, PHPMD and Mago.

use super::{RuleState, by_default, stated};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::graph::flag_values;
use crate::pattern::wildcard;

/// A rule is a sniff, or a wildcard over sniffs.
pub(super) fn phpcs<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let path = facts.config_named(part, &["phpcs"], &["--standard"]).or_else(|| facts.config_of(part, &["phpcs.xml*", ".phpcs.xml*"]));
    let used = facts.in_use(part, &["phpcs"], path.map(|path| Link::new(path, 1, "")))?;
    let data = facts.tree.data(path.unwrap_or_default());
    let mut references: Vec<Link> = data.select("rule").into_iter().filter(|it| it["severity"].str() != "0").map(|it| Link::new(&used.path, it.line, it["@ref"].str())).collect();
    for (invocation, link) in facts.runs_over(part, &["phpcs"]).into_iter().filter_map(|it| Some((it, it.last_link()?))) {
        references.extend(flag_values(&invocation.words, &["--standard"]).into_iter().map(|it| Link { text: it.to_owned(), ..link.clone() }));
    }
    let is_excluded = data.select("rule.exclude.@name").iter().any(|it| rule.starts_with(it.str()));
    let turns_on = |link: &Link| wildcard(rule, &link.text) || (!is_excluded && facts.preset_enables(part, &link.text, rule) == Some(true));
    Some(references.into_iter().find(turns_on).ok_or(used))
}

/// A rule is a rule set, such as `codesize`.
pub(super) fn phpmd<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let path = facts.config_of(part, &["phpmd*.xml*", ".phpmd*.xml*"]);
    let used = facts.in_use(part, &["phpmd"], path.map(|path| Link::new(path, 1, "")))?;
    let data = facts.tree.data(path.unwrap_or_default());
    let in_file = data.select("rule").into_iter().find(|it| it["@ref"].str().contains(rule)).map(|it| Link::new(&used.path, it.line, it["@ref"].str()));
    let in_command = || facts.runs_over(part, &["phpmd"]).into_iter().find(|it| crate::pattern::has_word(&it.arguments(), rule))?.last_link();
    Some(in_file.or_else(in_command).ok_or(used))
}

/// All the rules that the rubric names are on by default.
pub(super) fn mago<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let path = facts.config_of(part, &["mago.toml"]).unwrap_or_default();
    let data = facts.tree.data(path);
    let used = facts.in_use(part, &["mago-lint"], data["linter"].exists().then(|| Link::new(path, data["linter"].line, "")))?;
    let node = &data["linter"]["rules"][rule];
    Some(if node.exists() { stated(!node["enabled"].is_false(), Link::new(path, node.line, rule)) } else { by_default(true, used, rule) })
}
