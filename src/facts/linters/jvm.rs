//! Checkstyle, PMD, detekt and ktlint.

use super::{RuleState, by_default, stated};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::parse::Node;
use crate::pattern::{any_wildcard, regex, wildcard};
use crate::support::paths;

/// The committed files with one of the extensions that the build names, or else those at the tool's default places.
fn configs<'a>(facts: &Facts<'a>, part: &Part<'a>, extensions: &[&str], defaults: &[&str]) -> Vec<&'a str> {
    let named = facts.files_named_by(part);
    let files = named.iter().copied().filter(|path| extensions.contains(&paths::extension(path)));
    files.chain(facts.config_of(part, defaults)).collect()
}

/// Maven runs a plugin that is not bound to a phase when a command names its goal.
fn goal<'a>(facts: &Facts<'a>, part: &Part<'a>, plugin: &str) -> Option<Link> {
    facts
        .runs_over(part, &["jvm-lint"])
        .into_iter()
        .find(|run| run.arguments().starts_with(&format!("{plugin}:")))?
        .last_link()
}

pub(super) fn checkstyle<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let used = facts.in_build(part, regex!(r#"checkstyle-plugin:check\b|(?m)(?:^|[{;])\s*`?checkstyle`?\s*(?:$|[{};])|['"]checkstyle['"]|CheckstylePlugin"#));
    let used = used.or_else(|| goal(facts, part, "checkstyle"))?;
    let mut own = configs(facts, part, &["xml"], &["config/checkstyle/checkstyle.xml"]);
    own.retain(|path| facts.tree.text(path).contains("Checker"));
    let in_file =
        |&path: &&'a str| facts.checkstyle_modules.get((path, rule.to_owned()), || module_in(facts, path, rule));
    if let Some(link) = own.iter().find_map(in_file) {
        return Some(Ok(link));
    }
    let is_google = facts.in_build(part, regex!(r"google_checks")).is_some();
    let is_sun = !facts.maven_poms(part.roots[0]).is_empty()
        && facts.in_build(part, regex!(r"<configLocation>")).is_none()
        || facts.in_build(part, regex!(r"sun_checks")).is_some();
    let preset = if is_google {
        "google_checks"
    } else if is_sun {
        "sun_checks"
    } else {
        ""
    };
    Some(own.first().map_or_else(
        || by_default(facts.preset_enables(part, preset, rule) == Some(true), used, rule),
        |path| Err(Link::new(path, 1, "")),
    ))
}

/// Where a Checkstyle file turns a rule on.
fn module_in(facts: &Facts<'_>, path: &str, rule: &str) -> Option<Link> {
    let is_ignored = |module: &Node| {
        module.select("property").iter().any(|it| it["@name"].str() == "severity" && it["@value"].str() == "ignore")
    };
    facts.tree.data(path).select("**.module").into_iter().find_map(|module| {
        let name = module["@name"].str().rsplit('.').next().unwrap_or_default().trim_end_matches("Check");
        (wildcard(rule, name) && !is_ignored(module)).then(|| Link::new(path, module.line, name))
    })
}

/// A rule is written `category/Name`.
pub(super) fn pmd<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let used = facts
        .in_build(part, regex!(r#"pmd-plugin:check\b|(?m)(?:^|[{;])\s*`?pmd`?\s*(?:$|[{};])|['"]pmd['"]|PmdPlugin"#));
    let used = used.or_else(|| goal(facts, part, "pmd"))?;
    let (category, name) = rule.split_once('/')?;
    let whole = format!("*/{category}.xml");
    let mut own = configs(facts, part, &["xml"], &[]);
    own.retain(|path| facts.tree.text(path).contains("<ruleset"));
    for &path in &own {
        let data = facts.tree.data(path);
        let takes_in = |it: &&Node| {
            let is_excluded = it.select("exclude.@name").iter().any(|it| it.str() == name);
            paths::name(it["@ref"].str()) == name || (wildcard(&whole, it["@ref"].str()) && !is_excluded)
        };
        if let Some(reference) = data.select("rule").into_iter().find(takes_in) {
            return Some(Ok(Link::new(path, reference.line, reference["@ref"].str())));
        }
    }
    let in_build = facts.build_of(part).iter().find_map(|file| Some(file.link(file.text.find(&whole[1..])?)));
    let has_defaults =
        !facts.maven_poms(part.roots[0]).is_empty() && facts.in_build(part, regex!(r"<ruleset>")).is_none();
    Some(in_build.map_or_else(|| by_default(has_defaults && name.starts_with("Unused"), used, name), Ok))
}

/// A rule is written `ruleset/Name`. All that the rubric names are active by default.
pub(super) fn detekt<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let wired = facts.in_build(part, regex!(r"arturbosch\.detekt|dev\.detekt|detekt-maven-plugin:check|DetektPlugin"));
    let used = wired.or_else(|| facts.runs_over(part, &["detekt"]).first()?.last_link())?;
    let (set, name) = rule.split_once('/')?;
    let mut own = configs(facts, part, &["yml", "yaml"], &["config/detekt/detekt.yml"]);
    own.retain(|path| any_wildcard(&["*detekt*"], path));
    let Some(&path) = own.first() else { return Some(by_default(true, used, name)) };
    let data = facts.tree.data(path);
    let (group, node) = (&data[set], &data[set][name]);
    let builds_on_defaults = facts.in_build(part, regex!(r"buildUponDefaultConfig\W+(?:set\W+)?true")).is_some();
    let is_on = data.exists()
        && !group["active"].is_false()
        && (node["active"].is_true() || (builds_on_defaults && !node["active"].is_false()));
    Some(stated(is_on, Link::new(path, node.or(group).line, name)))
}

pub(super) fn ktlint<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let wired =
        facts.in_build(part, regex!(r"\bktlint\s*\(|gradle\.ktlint|\.kotlinter|ktlint-maven-plugin:check|<ktlint"));
    let used =
        wired.or_else(|| facts.runs_over(part, &["ktlint"]).first()?.last_link()).filter(|_| part.extension == "kt")?;
    let turns_off = |path: &&'a str| {
        let data = facts.tree.data(path);
        data.entries().iter().any(|(_, section)| {
            [format!("ktlint_standard_{rule}"), "ktlint_standard".to_owned()]
                .iter()
                .any(|key| section[key.as_str()].str() == "disabled")
        })
    };
    let off = part.upward().into_iter().filter_map(|dir| facts.tree.file_at(dir, ".editorconfig")).find(turns_off);
    Some(off.map_or_else(|| by_default(true, used, rule), |path| Err(Link::new(path, 1, rule))))
}
