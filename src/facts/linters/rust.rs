//! Lint levels in Rust: `[lints]` tables, command-line flags and crate attributes.
//!
//! A rule is written with the groups that contain it, as in `dead_code<unused`.

use std::sync::Arc;

use super::{RuleState, stated};
use crate::evidence::Link;
use crate::facts::apps::{Part, PartKey};
use crate::facts::graph::Invocation;
use crate::facts::{Facts, Memo};
use crate::parse::Format;
use crate::parse::text::line_at;
use crate::pattern::regex;
use crate::support::paths;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Allow,
    Warn,
    Deny,
}

#[derive(Default)]
pub(crate) struct Caches<'a> {
    /// By a crate's directory, as are `attributes`.
    configured: Memo<&'a str, Arc<[Setting]>>,
    attributes: Memo<&'a str, Arc<[Setting]>>,
    runs: Memo<PartKey<'a>, Arc<Vec<Vec<Setting>>>>,
}

type Setting = Arc<Stated>;

#[derive(PartialEq)]
struct Stated {
    name: String,
    level: Level,
    link: Link,
}

fn setting(name: &str, level: &str, path: &str, line: usize) -> Setting {
    let (level, word) = match level {
        "deny" | "forbid" | "D" | "F" => (Level::Deny, "deny"),
        "warn" | "W" => (Level::Warn, "warn"),
        _ => (Level::Allow, "allow"),
    };
    Arc::new(Stated { name: name.replace('-', "_"), level, link: Link::new(path, line, format!("{word} {name}")) })
}

fn flags(text: &str, path: &str, line: usize) -> Vec<Setting> {
    let found = regex!(r"(?:^|\s)(?:-([DFWA])\s*|--(deny|forbid|warn|allow)[ =])([\w:-]+)").captures_iter(text);
    found.map(|it| setting(&it[3], it.get(1).or(it.get(2)).map_or("", |level| level.as_str()), path, line)).collect()
}

/// The `[lints]` table that applies to a crate, with its file.
pub(crate) fn lints_table<'a>(facts: &Facts<'a>, root: &str) -> Option<(&'a str, crate::parse::Node)> {
    let own = facts.tree.file_at(root, "Cargo.toml")?;
    let data = facts.tree.data(own);
    if !data["lints"]["workspace"].is_true() {
        return Some((own, data["lints"].clone()));
    }
    let shared = facts.tree.file_at(facts.cargo_workspace(root)?, "Cargo.toml")?;
    Some((shared, facts.tree.data(shared)["workspace"]["lints"].clone()))
}

/// Every setting that applies when `invocation` compiles the part, the one that wins last.
fn settings<'a>(facts: &Facts<'a>, part: &Part<'a>, invocation: Option<&Invocation<'a>>) -> Vec<Setting> {
    let root = part.roots[0];
    let configured = facts.rust_lints.configured.get(root, || configured(facts, part).into());
    let attributes = facts.rust_lints.attributes.get(root, || attributes(facts, root).into());
    let given = invocation.map(given_to).unwrap_or_default();
    configured.iter().chain(&given).chain(&*attributes).cloned().collect()
}

fn configured<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Vec<Setting> {
    let (root, mut found) = (part.roots[0], Vec::new());
    if let Some((path, lints)) = lints_table(facts, root) {
        let tables = [("", &lints["rust"]), ("clippy::", &lints["clippy"])];
        let mut entries: Vec<_> = tables
            .iter()
            .flat_map(|(prefix, table)| table.entries().iter().map(move |(name, it)| (format!("{prefix}{name}"), it)))
            .collect();
        entries.sort_by_key(|(_, node)| node["priority"].str().parse::<i32>().unwrap_or_default());
        found.extend(entries.iter().map(|(name, node)| setting(name, node["level"].or(node).str(), path, node.line)));
    }
    if let Some(path) = facts.config_of(part, &[".cargo/config.toml", ".cargo/config"]) {
        for node in facts.tree.data_as(path, Some(Format::Toml)).select("**.rustflags") {
            found.extend(flags(&node.texts().join(" "), path, node.line));
        }
    }
    found
}

fn given_to(invocation: &Invocation<'_>) -> Vec<Setting> {
    let variable = |name: &str| invocation.environment.get(name).unwrap_or_default();
    let arguments = invocation.arguments();
    let after_dashes = arguments.split_once("-- ").filter(|_| invocation.words.iter().any(|it| it == "clippy"));
    let by_cargo = if variable("CARGO_BUILD_WARNINGS") == "deny" { "-D warnings" } else { "" };
    let text = format!("{} {} {by_cargo}", variable("RUSTFLAGS"), after_dashes.map_or("", |(_, rest)| rest));
    invocation.last_link().map(|link| flags(&text, &link.path, link.line)).unwrap_or_default()
}

fn attributes(facts: &Facts<'_>, root: &str) -> Vec<Setting> {
    let manifest = facts.tree.data(&paths::child(root, "Cargo.toml"));
    let declared = manifest.select("lib.path").into_iter().chain(manifest.select("bin.path")).map(|it| it.str());
    let path = declared.chain(["src/lib.rs", "src/main.rs"]).find_map(|it| facts.tree.file_at(root, it));
    let Some(path) = path.filter(|path| facts.tree.ask(path, |text| text.contains("#![")) == Some(true)) else {
        return Vec::new();
    };
    let read = |code: &str| {
        let mut found = Vec::new();
        for attribute in regex!(r"(?m)^#!\[\s*(deny|forbid|warn|allow)\s*\(([^)]*)\)").captures_iter(code) {
            let line = line_at(code, attribute.get(0).map_or(0, |it| it.start()));
            found.extend(attribute[2].split(',').map(|name| setting(name.trim(), &attribute[1], path, line)));
        }
        Some(found)
    };
    facts.ask_of_code(path, read).unwrap_or_default()
}

fn last<'s>(settings: &'s [Setting], rule: &str) -> Option<&'s Setting> {
    let names: Vec<&str> = rule.split('<').collect();
    settings.iter().rfind(|setting| names.contains(&&*setting.name))
}

/// Where a lint that warns by default is made an error in one run.
fn denial(settings: &[Setting], rule: &str) -> Option<Link> {
    let own = last(settings, rule);
    let deciding = if own.is_none_or(|it| it.level == Level::Warn) { last(settings, "warnings") } else { own };
    deciding.filter(|setting| setting.level == Level::Deny).map(|setting| setting.link.clone())
}

/// Where a clippy run turns its warnings into errors.
pub(crate) fn clippy_denial<'a>(facts: &Facts<'a>, part: &Part<'a>, invocation: &Invocation<'a>) -> Option<Link> {
    let settings = settings(facts, part, Some(invocation));
    denial(&settings, "warnings").or_else(|| denial(&settings, "clippy::all"))
}

/// Where a run makes an error of one of the lints or groups.
pub(crate) fn denial_of<'a>(
    facts: &Facts<'a>,
    part: &Part<'a>,
    run: &Invocation<'a>,
    lints: &[String],
) -> Option<Link> {
    let settings = settings(facts, part, Some(run));
    lints.iter().find_map(|lint| denial(&settings, lint))
}

/// The settings with no command, then under each command that compiles the part.
fn runs<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Arc<Vec<Vec<Setting>>> {
    facts.rust_lints.runs.get(part.key(), || Arc::new(settings_of_runs(facts, part)))
}

fn settings_of_runs<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Vec<Vec<Setting>> {
    let has_flags = |it: &Invocation<'a>| {
        it.words.iter().any(|it| it == "clippy")
            || ["RUSTFLAGS", "CARGO_BUILD_WARNINGS"].iter().any(|name| it.environment.get(name).is_some())
    };
    let commands =
        facts.runs_over_where(part, &["clippy", "cargo-build", "cargo-check", "cargo-test"], &has_flags).into_iter();
    std::iter::once(None).chain(commands.map(Some)).map(|invocation| settings(facts, part, invocation)).collect()
}

/// Whether one of the compiler's own lints is an error.
pub(super) fn denied<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let runs = runs(facts, part);
    let weaker = || runs.iter().find_map(|settings| last(settings, rule)).map(|setting| Err(setting.link.clone()));
    runs.iter().find_map(|settings| denial(settings, rule)).map(Ok).or_else(weaker)
}

/// Whether a clippy lint that is allowed by default warns.
pub(super) fn clippy<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let runs = runs(facts, part);
    let states = || {
        runs.iter()
            .filter_map(|settings| last(settings, rule))
            .map(|it| stated(it.level >= Level::Warn, it.link.clone()))
    };
    states()
        .find(Result::is_ok)
        .or_else(|| states().next())
        .or_else(|| facts.runs_over(part, &["clippy"]).first()?.last_link().map(Err))
}
