//! Which rules a linter has on for an app, through its configuration, its groups and its defaults.

mod declared;
pub(crate) mod dotnet;
mod go;
pub(crate) mod javascript;
mod jvm;
mod php;
pub(crate) mod python;
mod ruby;
pub(crate) mod rust;

pub(crate) use go::golangci_config;

use super::Facts;
use super::apps::Part;
use super::graph::{Invocation, flag_values, locate};
use crate::catalog::Tool;
use crate::evidence::Link;
use crate::pattern::{any_wildcard, wildcard};

/// `None` where the linter is not in use. Otherwise where the rule is turned on, or where it could be.
pub(crate) type RuleState = Option<Result<Link, Link>>;

type Reader = for<'a> fn(&Facts<'a>, &Part<'a>, &str) -> RuleState;

pub(crate) const LINTERS: [(&str, Reader); 19] = [
    ("biome", javascript::biome),
    ("checkstyle", jvm::checkstyle),
    ("clippy", rust::clippy),
    ("detekt", jvm::detekt),
    ("dotnet", dotnet::analyzer),
    ("eslint", javascript::eslint),
    ("flake8", python::flake8),
    ("golangci-lint", go::golangci),
    ("ktlint", jvm::ktlint),
    ("mago", php::mago),
    ("phpcs", php::phpcs),
    ("phpmd", php::phpmd),
    ("phpstan", php::phpstan),
    ("pmd", jvm::pmd),
    ("pylint", python::pylint),
    ("rubocop", ruby::rubocop),
    ("ruff", python::ruff),
    ("rustc", rust::denied),
    ("standardrb", ruby::standard),
];

impl<'a> Facts<'a> {
    pub(crate) fn rule(&self, part: &Part<'a>, linter: &str, rule: &str) -> RuleState {
        if let Some(declared) = part.stack.and_then(|stack| stack.linters.get(linter)) {
            return declared::rule(self, part, declared, rule);
        }
        LINTERS.iter().find(|(name, _)| *name == linter).and_then(|(_, read)| read(self, part, rule))
    }

    /// What to call the linter that `link` was found for. Several tools have ESLint's rules.
    pub(crate) fn linter_name<'n>(&self, part: &Part<'a>, linter: &'n str, link: &Link) -> &'n str {
        if linter == "eslint" { javascript::linter_name(self, part, link) } else { linter }
    }

    /// The declared commands that run one of the tools over the part.
    pub(crate) fn runs_over(&self, part: &Part<'a>, tools: &[&str]) -> Vec<&Invocation<'a>> {
        let (all, mut runs) = (&self.graph().invocations, Vec::new());
        for tool in tools.iter().filter_map(|id| self.catalog.tool(id)) {
            let near = || self.indices_near(tool, part.app).into_iter();
            let covering = || near().filter(|&index| self.covers(&all[index], tool, part)).collect();
            runs.extend(self.covering.get((part.key(), &tool.id), covering).iter().map(|&index| &all[index]));
        }
        runs
    }

    /// Like `runs_over`. `is_wanted` is asked first, being the cheaper question.
    fn runs_over_where(
        &self,
        part: &Part<'a>,
        tools: &[&str],
        is_wanted: &dyn Fn(&Invocation<'a>) -> bool,
    ) -> Vec<&Invocation<'a>> {
        let tools = tools.iter().filter_map(|id| self.catalog.tool(id));
        let runs =
            |tool| self.running_near(tool, part.app).filter(move |it| is_wanted(it) && self.covers(it, tool, part));
        tools.flat_map(runs).collect()
    }

    /// The configuration that a command over the part names, or else the one that the tool finds by itself.
    fn settings_in_use(&self, part: &Part<'a>, tool: &str) -> Option<&'a str> {
        self.settings_named(part, tool).or_else(|| Some(self.settings_file(tool, &part.upward())?.0))
    }

    /// Like `config_named`, with the flags that the tool's stack file lists.
    fn settings_named(&self, part: &Part<'a>, tool: &str) -> Option<&'a str> {
        self.config_named(part, &[tool], &self.catalog.settings(tool)?.named_by)
    }

    /// The committed file that a command over the part gives a tool as its configuration.
    pub(crate) fn config_named(&self, part: &Part<'a>, tools: &[&str], flags: &[impl AsRef<str>]) -> Option<&'a str> {
        let named = |it: &Invocation<'a>| {
            flag_values(&it.words, flags).into_iter().find_map(|file| self.tree.file(&locate(&it.directory, file)?))
        };
        // It is asked once for each command that is judged.
        let question = tools.iter().copied().chain(flags.iter().map(AsRef::as_ref)).map(str::to_owned).collect();
        self.named_configs.get((part.key(), question), || {
            self.runs_over_where(part, tools, &|it| named(it).is_some()).into_iter().find_map(named)
        })
    }

    /// A tool is in use when it resolves and is configured or run. Being installed is not enough.
    fn in_use(&self, part: &Part<'a>, tools: &[&str], config: Option<Link>) -> Option<Link> {
        let dirs = part.upward();
        let used = config.or_else(|| self.runs_over(part, tools).first()?.last_link())?;
        // A command can turn on again what the configuration turns off.
        let is_on = |tool: &Tool| {
            self.turned_off(&tool.id, part, None).is_none() || !self.runs_over(part, &[&tool.id]).is_empty()
        };
        tools
            .iter()
            .filter_map(|id| self.catalog.tool(id))
            .any(|tool| self.tool_source(&dirs, tool).is_some() && !self.ignores(tool, part) && is_on(tool))
            .then_some(used)
    }

    /// The file nearest to the part with one of the names.
    pub(crate) fn config_of(&self, part: &Part<'a>, names: &[&str]) -> Option<&'a str> {
        part.upward().into_iter().find_map(|dir| self.tree.first(dir, names))
    }

    /// Whether the stack's file lists a preset as turning a rule on. `None` for a preset that it does not list.
    pub(crate) fn preset_enables(&self, part: &Part<'a>, preset: &str, rule: &str) -> Option<bool> {
        let (_, rules) = part.stack?.presets.iter().find(|(name, _)| wildcard(name, preset))?;
        Some(any_wildcard(rules, rule))
    }
}

/// The state of a rule that no line of the configuration names.
fn by_default(is_on: bool, used: Link, rule: &str) -> Result<Link, Link> {
    if is_on { Ok(used.saying(format!("{rule}, by default"))) } else { Err(used) }
}

fn stated(is_on: bool, link: Link) -> Result<Link, Link> {
    if is_on { Ok(link) } else { Err(link) }
}
