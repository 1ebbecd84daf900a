//! The cooldowns of Dependabot and Renovate.

use super::cooldown::{Cooldown, KNOWN, days_of};
use super::locking::Project;
use crate::evidence::Link;
use crate::facts::Facts;
use crate::parse::{Format, Node};
use crate::pattern::wildcard;
use crate::support::paths;

/// Renovate reads the first that it finds.
const RENOVATE_FILES: [&str; 5] =
    ["renovate.json*", ".github/renovate.json*", ".gitlab/renovate.json*", ".renovaterc", ".renovaterc.json*"];

pub(super) fn cooldowns(facts: &Facts<'_>, projects: &[Project<'_>]) -> Vec<Cooldown> {
    let mut found = Vec::new();
    if let Some(path) = facts.tree.first(".github", &["dependabot.yml", "dependabot.yaml"]) {
        found.extend(facts.tree.data(path)["updates"].items().iter().filter_map(|it| dependabot(path, it, projects)));
    }
    found.extend(with_renovate(facts, |path, config| renovate(path, config, projects)));
    found
}

fn with_renovate<T>(facts: &Facts<'_>, read: impl FnOnce(&str, &Node) -> T) -> T {
    match facts.tree.first("", &RENOVATE_FILES) {
        Some(path) => read(path, &facts.tree.data_as(path, Some(Format::Json))),
        None => read("package.json", &facts.tree.data("package.json")["renovate"]),
    }
}

/// A preset of Renovate's that lies in another repository or package.
pub(super) fn unread_preset(facts: &Facts<'_>) -> Option<Link> {
    let is_shared = |name: &str| name.contains(['>', '@']) || name.starts_with("http") || !name.contains(':');
    with_renovate(facts, |path, config| {
        let presets = config["extends"].scalars();
        let preset = presets.iter().find(|it| is_shared(it.str()) && !config["enabled"].is_false())?;
        Some(Link::new(path, preset.line, preset.str()))
    })
}

fn indices(projects: &[Project<'_>], is_covered: impl Fn(&Project<'_>) -> bool) -> Vec<usize> {
    (0..projects.len()).filter(|&index| is_covered(&projects[index])).collect()
}

fn stack_of(ecosystem: &str) -> Option<String> {
    KNOWN.ecosystems.iter().find(|(_, names)| names.iter().any(|it| it == ecosystem)).map(|(stack, _)| stack.clone())
}

fn names_every_package(names: &Node) -> bool {
    names.texts().iter().any(|it| matches!(*it, "*" | "**" | "/.*/" | ".*" | "/.+/"))
}

/// A list that only leaves some packages out takes the rest.
fn takes_every_package(names: &Node) -> bool {
    names_every_package(names) || names.texts().iter().all(|it| it.starts_with('!'))
}

/// The shortest wait of any kind of update.
fn dependabot(path: &str, update: &Node, projects: &[Project<'_>]) -> Option<Cooldown> {
    let (cooldown, stack) = (&update["cooldown"], stack_of(update["package-ecosystem"].str())?);
    let wait = |kind: &str| cooldown[kind].or(&cooldown["default-days"]).number().unwrap_or_default();
    let days = wait("semver-major-days").min(wait("semver-minor-days")).min(wait("semver-patch-days"));
    let dirs = update["directories"].or(&update["directory"]).texts();
    let is_listed = |dir: &str| {
        dirs.is_empty()
            || dirs
                .iter()
                .any(|it| wildcard(it.trim_start_matches("./").trim_matches(['/', '.']).trim_start_matches("**/"), dir))
    };
    let covers = indices(projects, |it| it.stack.id == stack && paths::upward(it.dir).any(is_listed));
    (cooldown.exists() && takes_every_package(&cooldown["include"]) && !names_every_package(&cooldown["exclude"])).then(
        || Cooldown { tool: "Dependabot".to_owned(), days, covers, link: Link::new(path, cooldown.line, "cooldown") },
    )
}

/// For each stack, what stands last among the top level, its manager's section, the presets' rules and the own rules.
fn renovate(path: &str, config: &Node, projects: &[Project<'_>]) -> Vec<Cooldown> {
    let age = |node: &Node| {
        let (written, old) = (&node["minimumReleaseAge"], &node["stabilityDays"]);
        let days = if written.exists() { days_of(written.str(), Some("ms")) } else { old.number() };
        written.or(old).exists().then(|| (days.unwrap_or_default(), written.or(old).line))
    };
    let of_stack = |stack: &String| {
        let presets = config["extends"].scalars();
        let preset =
            presets.iter().find(|it| KNOWN.renovate_presets.get(it.str()) == Some(stack)).map(|it| (3.0, it.line));
        let rules = config["packageRules"].items().iter().filter(|rule| is_for_whole(rule, stack)).filter_map(age);
        let names = &KNOWN.ecosystems[stack];
        let sections = names.iter().filter_map(|name| age(&config[&**name]));
        let (days, line) = age(config).into_iter().chain(sections).chain(preset).chain(rules).next_back()?;
        let managers = config["enabledManagers"].texts();
        let is_managed = (managers.is_empty() || names.iter().any(|it| managers.contains(&&**it)))
            && !names.iter().any(|name| config[&**name]["enabled"].is_false());
        let covers = indices(projects, |it| is_managed && it.stack.id == *stack);
        Some(Cooldown { tool: "Renovate".to_owned(), days, covers, link: Link::new(path, line, "") })
    };
    KNOWN.ecosystems.keys().filter(|_| !config["enabled"].is_false()).filter_map(of_stack).collect()
}

/// Whether a package rule takes in a stack's everyday updates, and not only some packages.
fn is_for_whole(rule: &Node, stack: &str) -> bool {
    rule.entries().iter().all(|(key, value)| match &**key {
        "matchDatasources" | "matchManagers" | "matchCategories" => {
            value.texts().iter().any(|it| stack_of(it).as_deref() == Some(stack))
        }
        "matchUpdateTypes" => ["minor", "patch"].iter().all(|it| value.texts().contains(it)),
        "matchDepTypes" => {
            value.texts().iter().any(|it| matches!(*it, "dependencies" | "require" | "project.dependencies"))
        }
        other => !other.starts_with("match") || takes_every_package(value),
    })
}
