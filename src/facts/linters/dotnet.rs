//! Severities of .NET analyzer rules: `.editorconfig`, global configs, rule sets and project properties.

use std::sync::Arc;

use super::{RuleState, stated};
use crate::evidence::{Link, Literal};
use crate::facts::apps::Part;
use crate::facts::{Facts, layout};
use crate::pattern::{has_word, regex, wildcard};
use crate::support::paths;

/// Every key that applies to the part's sources with its value, the one that wins last.
pub(crate) fn settings<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Arc<[(String, Literal)]> {
    facts.analyzer_settings.get(part.key(), || read_settings(facts, part).into())
}

fn read_settings<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Vec<(String, Literal)> {
    let mut files: Vec<&str> = Vec::new();
    let names = regex!(r"[\w.$()-]+\.(?:globalconfig|editorconfig|ruleset)\b");
    for build in facts.build_of(part).iter().filter(|file| facts.start_in(file, names).is_some()) {
        for named in names.find_iter(&build.text) {
            let pattern = regex!(r"\$\(\w+\)").replace_all(named.as_str(), "*");
            files.extend(
                facts
                    .tree
                    .with_extension(named.as_str().rsplit('.').next().unwrap_or_default())
                    .iter()
                    .filter(|path| wildcard(&pattern, paths::name(path)) && paths::name(path) != ".editorconfig")
                    .filter(|path| !layout::is_foreign(path)),
            );
        }
    }
    let mut nearest_first = Vec::new();
    for dir in part.upward() {
        files.extend(facts.tree.file_at(dir, ".globalconfig"));
        let is_closed = nearest_first.last().is_some_and(|path: &&str| facts.tree.data(path)["root"].is_true());
        nearest_first.extend(facts.tree.file_at(dir, ".editorconfig").filter(|_| !is_closed));
    }
    let mut found = Vec::new();
    for path in files.into_iter().chain(nearest_first.into_iter().rev()) {
        let data = facts.tree.data_as(path, (!path.ends_with(".ruleset")).then_some(crate::parse::Format::Ini));
        let applies = |section: &str| {
            section == "*"
                || (section.starts_with(['*', '{']) && has_word(section, part.extension) && !section.contains(".g."))
                || wildcard("src/*", section)
        };
        let in_sections =
            data.entries().iter().filter(|(name, _)| applies(name)).flat_map(|(_, section)| section.entries());
        let value = |node: &crate::parse::Node| {
            node.str().split(['#', '\n']).next().unwrap_or_default().trim().to_ascii_lowercase()
        };
        found.extend(
            data.entries()
                .iter()
                .chain(in_sections)
                .map(|(key, node)| (key.clone(), Literal::new(path, node.line, value(node)))),
        );
        for rule in data.select("Rules.Rule") {
            found.push((
                format!("dotnet_diagnostic.{}.severity", rule["@Id"].str()),
                Literal::new(path, rule.line, value(&rule["@Action"])),
            ));
        }
    }
    found
}

/// Where the project stops every analyzer, with no condition under which they run after all.
pub(crate) fn analyzers_off<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Option<Link> {
    // The first takes precedence over the second.
    let name = ["RunAnalyzers", "RunAnalyzersDuringBuild"]
        .into_iter()
        .find(|name| !facts.msbuild_property(part.roots[0], name).is_empty())?;
    let values = facts.msbuild_property(part.roots[0], name);
    let is_unconditional = |it: &Literal| {
        let data = facts.tree.data(&it.place.path);
        let groups = data.select("PropertyGroup");
        let mut plain = groups.iter().filter(|group| !group["@Condition"].exists()).map(|group| &group[name]);
        plain.any(|property| property.is_false() && !property["@Condition"].exists())
    };
    match &values[..] {
        [only] if is_unconditional(only) => Some(only.shown_as(format!("{name} is false"))),
        _ => None,
    }
}

pub(crate) fn is_enforced(severity: &str) -> bool {
    severity.ends_with("warning") || severity.ends_with("error")
}

/// A rule is a diagnostic's id, or a wildcard over whole keys. Defaults count only through the stack's presets.
pub(super) fn analyzer<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    // The compiler's own warnings need no analyzer.
    if !rule.starts_with("CS") && analyzers_off(facts, part).is_some() {
        return None;
    }
    let settings = settings(facts, part);
    let shown = |(key, it): &(String, Literal)| it.shown_as(format!("{key} = {}", it.value));
    if rule.contains('*') {
        let mut matching = settings.iter().filter(|(key, _)| wildcard(rule, key));
        return matching
            .clone()
            .find(|(_, it)| is_enforced(&it.value))
            .map(|it| Ok(shown(it)))
            .or_else(|| matching.next().map(|it| Err(shown(it))));
    }
    let listed_in = |property: &str| {
        facts
            .msbuild_property(part.roots[0], property)
            .into_iter()
            .find(|it| has_word(&it.value, rule))
            .map(|it| it.shown_as(format!("{property} has {rule}")))
    };
    let package = facts.in_build(part, regex!(r"SonarAnalyzer\.\w+"));
    if rule.starts_with('S') && package.is_none() {
        return None;
    }
    let explicit =
        settings.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(&format!("dotnet_diagnostic.{rule}.severity")));
    (listed_in("NoWarn").map(Err))
        .or(explicit.map(|it| stated(is_enforced(&it.1.value), shown(it))))
        .or_else(|| listed_in("WarningsAsErrors").map(Ok))
        .or_else(|| {
            package.map(|link| {
                super::by_default(facts.preset_enables(part, "SonarAnalyzer", rule) == Some(true), link, rule)
            })
        })
}
