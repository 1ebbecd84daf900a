//! ESLint, oxlint and Biome.

use std::sync::Arc;

use super::{RuleState, stated};
use crate::evidence::Link;
use crate::facts::apps::{Part, PartKey};
use crate::facts::{Facts, Memo};
use crate::parse::text::line_at;
use crate::parse::{Format, Node};
use crate::pattern::{Match, PathSet, has_word, regex, wildcard};
use crate::support::paths;

const MAX_CONFIGS: usize = 50;
const SUFFIXES: [&str; 10] =
    ["", ".js", ".mjs", ".cjs", ".ts", ".mts", ".json", "/index.js", "/index.mjs", "/index.ts"];
const ESLINT_TOOLS: [&str; 4] = ["eslint", "oxlint", "vp-lint", "xo"];

/// What a file imports or extends, each with its file where that is committed.
type Bases<'a> = Arc<[(Link, Option<&'a str>)]>;

/// Many apps share their configurations.
#[derive(Default)]
pub(in crate::facts) struct Caches<'a> {
    configs: Memo<PartKey<'a>, (Vec<&'a str>, Vec<Link>)>,
    bases: Memo<&'a str, Bases<'a>>,
    /// By the file and the rule.
    settings: Memo<(&'a str, String), Arc<[RuleSetting]>>,
}

struct RuleSetting {
    name: String,
    value: Node,
    /// The `files` of its block.
    files: Node,
}

/// The configuration files that apply to a part, those that it builds on first, and the presets that they name.
fn eslint_configs<'a>(facts: &Facts<'a>, part: &Part<'a>) -> (Vec<&'a str>, Vec<Link>) {
    let mut pending = Vec::from_iter(
        facts
            .settings_named(part, "eslint")
            .or_else(|| facts.settings_named(part, "oxlint"))
            .or_else(|| facts.config_of(part, &["eslint.config.*", "xo.config.*"])),
    );
    let dirs = part.upward();
    // One flat configuration replaces the whole cascade of older files.
    let reads_cascade = facts.config_of(part, &["eslint.config.*"]).is_none();
    let has_oxlint = resolves(facts, part, "oxlint") || resolves(facts, part, "vp-lint");
    for (index, &dir) in dirs.iter().enumerate() {
        if reads_cascade && let Some((path, _)) = facts.settings_file("eslint", &dirs[index..]) {
            let is_read = paths::parent(path) == dir && facts.why_unread("eslint", path, part).is_none();
            if is_read {
                pending.push(path);
            }
        }
        if has_oxlint {
            pending.extend(facts.tree.find_all(dir, &[".oxlintrc.json*", "oxlint.config.*"]));
        }
        pending.extend(facts.tree.first(dir, &["vite.config.*"]).filter(|it| facts.code(it).contains("vite-plus")));
    }
    let (mut presets, mut next) = (Vec::new(), 0);
    while let Some(&config) = pending.get(next).filter(|_| next < MAX_CONFIGS) {
        for (link, file) in facts.eslint.bases.get(config, || bases_of(facts, config)).iter() {
            match file {
                Some(file) if !pending.contains(file) => pending.push(file),
                Some(_) => {}
                None => presets.push(link.clone()),
            }
        }
        next += 1;
    }
    pending.reverse();
    (pending, presets)
}

/// A configuration may import a whole plugin, whose sources are slow to parse and have none of the wanted keys.
fn data_with(facts: &Facts<'_>, config: &str, may_have_it: impl Fn(&str) -> bool) -> Option<Arc<Node>> {
    let is_module = Format::of(config, "") == Some(Format::JavaScript);
    (!is_module || may_have_it(&facts.tree.text(config))).then(|| facts.tree.data(config))
}

fn bases_of<'a>(facts: &Facts<'a>, config: &'a str) -> Bases<'a> {
    let code = facts.code(config);
    let imports = regex!(r#"(?:\bfrom|\brequire(?:\.resolve)?\(|\bimport\()\s*['"]([^'"]+)"#).captures_iter(&code);
    let link = |it: Match<'_>| Link::new(config, line_at(&code, it.start()), it.as_str());
    let mut named: Vec<Link> = imports.filter_map(|it| it.get(1)).map(link).collect();
    if let Some(data) = data_with(facts, config, |text| regex!(r#"extends['"]?\s*:"#).is_match(text)) {
        let extended = data.select("**.extends").into_iter().flat_map(Node::scalars);
        named.extend(extended.map(|it| Link::new(config, it.line, it.str())));
    }
    let resolved = |link: Link| {
        let as_package = link.text.split_once('/').map(|(scope, rest)| format!("{scope}/eslint-config-{rest}"));
        let spellings = [Some(link.text.clone()), Some(format!("eslint-config-{}", link.text)), as_package];
        let file = spellings.iter().flatten().find_map(|it| facts.resolve_module(config, it, &SUFFIXES));
        (link, file)
    };
    named.into_iter().map(resolved).collect()
}

fn is_rule(rule: &str, name: &str) -> bool {
    wildcard(rule, name) || name.match_indices('/').any(|(at, _)| wildcard(rule, &name[at + 1..]))
}

fn settings_of(facts: &Facts<'_>, config: &str, rule: &str) -> Arc<[RuleSetting]> {
    let data = data_with(facts, config, |text| text.contains("rules") && rule.split('*').all(|it| text.contains(it)));
    let mut found = Vec::new();
    for block in data.iter().flat_map(|data| data.select("**")) {
        for (name, value) in block["rules"].entries().iter().filter(|(name, _)| is_rule(rule, name)) {
            found.push(RuleSetting { name: name.clone(), value: value.clone(), files: block["files"].clone() });
        }
    }
    found.into()
}

fn resolves<'a>(facts: &Facts<'a>, part: &Part<'a>, tool: &str) -> bool {
    facts.catalog.tool(tool).is_some_and(|tool| facts.tool_source(&part.upward(), tool).is_some())
}

/// The tool whose configuration or command stands at `link`.
pub(super) fn linter_name<'a>(facts: &Facts<'a>, part: &Part<'a>, link: &Link) -> &'static str {
    let file = paths::name(&link.path);
    let is_named = |tool: &str| has_word(&link.text, tool) || file.trim_start_matches('.').starts_with(tool);
    let has_only_oxlint =
        || !resolves(facts, part, "eslint") && (resolves(facts, part, "oxlint") || resolves(facts, part, "vp-lint"));
    if is_named("eslint") {
        "eslint"
    } else if is_named("xo") {
        "xo"
    } else if is_named("oxlint") || file.starts_with("vite.config") || has_only_oxlint() {
        "oxlint"
    } else {
        "eslint"
    }
}

/// A rule's last setting that bears on the part: its file and its value. `None` where the linter is not in use.
pub(crate) fn eslint_setting<'a>(
    facts: &Facts<'a>,
    part: &Part<'a>,
    rule: &str,
) -> Option<Result<(Link, Vec<Node>), Link>> {
    let (configs, mut presets) = facts.eslint.configs.get(part.key(), || eslint_configs(facts, part));
    let used = facts.in_use(part, &ESLINT_TOOLS, configs.last().map(|path| Link::new(path, 1, "")))?;
    presets.extend(facts.runs_over(part, &["xo"]).first().and_then(|it| it.last_link()).map(|it| it.saying("xo")));
    let preset = presets.into_iter().find(|preset| facts.preset_enables(part, &preset.text, rule) == Some(true));
    let mut state = preset.map(|link| (link, Vec::new())).ok_or(used);
    for config in configs {
        let settings = facts.eslint.settings.get((config, rule.to_owned()), || settings_of(facts, config, rule));
        for RuleSetting { name, value, files } in settings.iter() {
            let link = Link::new(config, value.line, name);
            if !matches!(value.items().first().map_or("off", Node::str), "off" | "0" | "allow" | "OFF") {
                state = Ok(state.map_or_else(
                    |_| (link, vec![value.clone()]),
                    |(first, values)| (first, [values, vec![value.clone()]].concat()),
                ));
            } else if state.as_ref().is_ok_and(|(on, _)| on.text == *name || !is_rule(rule, &on.text))
                && applies_to_all(config, files, part)
            {
                state = Err(link);
            }
        }
    }
    Some(state)
}

/// Whether a block's `files` take in the part's main sources, and are not an exception for tests or scripts.
fn applies_to_all(config: &str, files: &Node, part: &Part<'_>) -> bool {
    let patterns =
        files.texts().into_iter().map(|it| if it.contains('/') { it.to_owned() } else { format!("**/{it}") });
    let set = PathSet::new(patterns.filter_map(|it| paths::join(paths::parent(config), &it)).collect());
    !files.exists() || part.main_sources.iter().any(|sources| sources.iter().all(|path| set.contains(path)))
}

pub(super) fn eslint<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    Some(eslint_setting(facts, part, rule)?.map(|(link, _)| link))
}

/// Like `eslint_setting`. None of the rules that the rubric names is recommended, so each must be named.
pub(crate) fn biome_setting<'a>(
    facts: &Facts<'a>,
    part: &Part<'a>,
    rule: &str,
) -> Option<Result<(Link, Vec<Node>), Link>> {
    let mut configs: Vec<&str> =
        part.upward().into_iter().filter_map(|dir| facts.tree.first(dir, &["biome.json", "biome.jsonc"])).collect();
    let used = facts.in_use(part, &["biome-lint"], Some(Link::new(configs.first()?, 1, "")))?;
    for config in configs.clone() {
        configs.extend(
            facts.tree.data(config)["extends"]
                .texts()
                .into_iter()
                .filter_map(|it| facts.resolve_module(config, it, &[""])),
        );
    }
    let setting = configs.into_iter().find_map(|config| {
        let data = facts.tree.data(config);
        let is_on = |value: &Node| value["level"].or(value).str() != "off" && !data["linter"]["enabled"].is_false();
        let overridden = data.select(&format!("overrides.linter.rules.*.{rule}")).into_iter().find(|it| is_on(it));
        let value = overridden.or(data.select(&format!("linter.rules.*.{rule}")).pop())?;
        Some(stated(is_on(value), Link::new(config, value.line, rule)).map(|link| (link, vec![value.clone()])))
    });
    Some(setting.unwrap_or(Err(used)))
}

pub(super) fn biome<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    Some(biome_setting(facts, part, rule)?.map(|(link, _)| link))
}
