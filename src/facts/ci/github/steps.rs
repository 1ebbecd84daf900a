//! The steps of a GitHub Actions job: scripts, composite actions and the published actions that stand for a command.

use std::collections::BTreeSet;

use super::scope::Scope;
use crate::catalog::{Action, Cache};
use crate::evidence::Link;
use crate::facts::Declarations;
use crate::facts::ci::{Ci, Environment, Job, MAX_DEPTH, MAX_ITEMS, Step};
use crate::facts::graph::ROOT;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::pattern::{Captures, regex};
use crate::support::paths;

/// What the name of a published action tells.
#[derive(Clone)]
pub(in crate::facts) struct Published<'a> {
    action: Option<&'a Action>,
    cache: Option<&'a Cache>,
    installs: Option<String>,
}

pub(super) struct StepReader<'r, 'a> {
    facts: &'r Declarations<'a>,
    ci: &'r mut Ci<'a>,
    job: &'r mut Job<'a>,
    visited: usize,
}

impl<'r, 'a> StepReader<'r, 'a> {
    pub(super) fn new(facts: &'r Declarations<'a>, ci: &'r mut Ci<'a>, job: &'r mut Job<'a>) -> Self {
        Self { facts, ci, job, visited: 0 }
    }

    /// Gives the variables that the steps export.
    pub(super) fn read(&mut self, file: &'a str, steps: &Node, mut outer: Scope<'a>, depth: usize) -> Environment {
        let mut exported = Environment::default();
        let mut checkout = String::new();
        for (index, node) in steps.items().iter().enumerate() {
            self.visited += 1;
            let Some(mut scope) = outer.for_step(file, node).filter(|_| self.visited < MAX_ITEMS * 4) else { continue };
            if is_raised_again(node, &steps.items()[index + 1..]) {
                scope.step.loss.clone_from(&outer.step.loss);
                scope.step.occasions = outer.step.occasions.after(&scope.step.occasions);
            }
            let (uses, with) = (&node["uses"], &node["with"]);
            if uses.str().starts_with("actions/checkout@") && !with["repository"].exists() {
                checkout = scope.expand(with["path"].str());
            }
            let exports = if let Some(script) = node["run"].text() {
                let mut scope = scope.running_as(node);
                let shell = scope.script_shell();
                let directory = scope.expand(&scope.step.directory);
                scope.step.directory =
                    paths::strip(directory.trim_start_matches("./"), &checkout).unwrap_or(&directory).to_owned();
                scope.step.is_for_some_cells = node["if"].str().contains("matrix.");
                let text = ShellText::new(file, node["run"].text_line, &scope.expand(script));
                let exports = exports_of(&text.text);
                if let Some(step) = shell.and_then(|shell| self.push(Step { shell, ..scope.step }, text)) {
                    step.asks_about = names_read_in([script, node["if"].str()]);
                }
                exports
            } else {
                self.action(file, node, scope, depth)
            };
            outer.step.environment.extend(exports.iter());
            exported.extend(exports.iter());
        }
        exported
    }

    /// `None` where the job has such a step already.
    fn push(&mut self, step: Step<'a>, script: ShellText<'a>) -> Option<&mut Step<'a>> {
        let step = Step { scripts: vec![script], ..step };
        // Matrix cells mostly differ in variables that change no command.
        let is_used = |name: &str| {
            step.scripts[0].text.contains(name) || regex!(r"^(?:RUST|CARGO|TOX|NOX|SKIP|PREK)").is_match(name)
        };
        let is_repeat = |known: &Step<'a>| {
            let has_it_too = |(name, value): (&str, &str)| known.environment.get(name) == Some(value) || !is_used(name);
            known.scripts == step.scripts
                && (&known.directory, &known.occasions, &known.loss, known.shell)
                    == (&step.directory, &step.occasions, &step.loss, step.shell)
                && step.environment.iter().all(has_it_too)
        };
        if self.job.steps.len() >= MAX_ITEMS || self.job.steps.iter().any(is_repeat) {
            return None;
        }
        self.job.steps.push(step);
        self.job.steps.last_mut()
    }

    fn action(&mut self, file: &'a str, node: &Node, mut scope: Scope<'a>, depth: usize) -> Environment {
        let (uses, with) = (node["uses"].str(), &node["with"]);
        let call = Link::new(file, node["uses"].line, uses);
        // `defaults.run` does not apply to actions.
        scope.step.directory.clear();
        if let Some(local) = uses.strip_prefix("./").or(uses.strip_prefix("$/")) {
            let dir = paths::join("", local).unwrap_or_default();
            let Some(definition) =
                self.facts.tree.first(&dir, &["action.yml", "action.yaml"]).filter(|_| depth < MAX_DEPTH)
            else {
                return Environment::default();
            };
            let data = self.facts.tree.data(definition);
            // An action in JavaScript or a container is not read.
            if !data["runs"]["steps"].exists() {
                scope.note_call(self.ci, &call, node, false);
            }
            let mut inner = scope.calling(call, &data["inputs"], with);
            let own_path = paths::child(ROOT, &dir);
            inner.values.set("github.action_path", own_path.clone());
            inner.step.environment.set("GITHUB_ACTION_PATH", own_path);
            return self.read(definition, &data["runs"]["steps"], inner, depth + 1);
        }
        scope.note_call(self.ci, &call, node, false);
        if let Some(declared) = self.facts.declared_steps(&call, &scope.step) {
            for mut step in declared {
                let script = step.scripts.remove(0);
                self.push(step, script);
            }
        }
        let (name, reference) = uses.split_once('@').unwrap_or((uses, ""));
        let input = |input: &str| with[input].text().map(|text| scope.expand(text));
        let major = || self.major_version(file, call.line, reference);
        let known = self.known_by_name(name);
        let caches = || {
            known.cache.is_some_and(|cache| is_caching(cache, major(), &input))
                || (name == "actions/setup-node" && self.node_caches_unasked(major(), with))
        };
        if self.job.cache.is_none() && caches() {
            self.job.cache = Some(call.clone().saying(name));
        }
        // This one takes the tool's name in place of a version.
        self.ci.installed.extend(name.ends_with("/install-action").then(|| call.stating(reference)));
        self.ci.installed.extend(known.installs.map(|tool| call.stating(tool)));
        known.action.map(|action| self.known_action(action, file, call, with, &scope)).unwrap_or_default()
    }

    fn known_by_name(&self, name: &str) -> Published<'a> {
        self.facts.published_actions.get(name.to_owned(), || {
            let installs = regex!(r"(?i)/(?:setup|install)-([\w-]+)$|/([\w-]+)-(?:action|setup)$").captures(name);
            let installs = installs.and_then(|it| it.get(1).or(it.get(2))).map(|it| it.as_str().to_owned());
            Published { action: self.facts.catalog.action(name), cache: self.facts.catalog.cache(name), installs }
        })
    }

    fn known_action(
        &mut self,
        action: &Action,
        file: &'a str,
        call: Link,
        with: &Node,
        scope: &Scope<'a>,
    ) -> Environment {
        let input = |name: &str| with[name].text().map(|text| scope.expand(text));
        let fill = |template: &str| {
            let value = |found: &Captures<'_>| {
                input(&found[1]).unwrap_or_else(|| found.get(2).map_or("", |it| it.as_str()).to_owned())
            };
            regex!(r"\{([\w-]+)(?:=([^}]*))?\}").replace_all(template, value).into_owned()
        };
        let tools = action.installs.as_deref().and_then(input).unwrap_or_default();
        self.ci.installed.extend(tools.split([',', ' ', '\n']).map(|tool| call.stating(tool)));
        let (script, is_idle) =
            (fill(&action.runs), action.idle_with.as_ref().is_some_and(|name| with[name].is_true()));
        if !script.trim().is_empty() && !is_idle {
            // An action that only runs a script from its inputs brings no tool.
            let is_wrapper = action.runs.starts_with('{');
            let directory = action.directory.as_deref().and_then(input).unwrap_or_default();
            let script = if is_wrapper { script } else { script.replace('\n', " ") };
            self.push(
                Step { directory, fetched: !is_wrapper, ..scope.step.clone() },
                ShellText::new(file, call.line, &script),
            );
        }
        let unset = action.exports.iter().filter(|(name, _)| scope.step.environment.get(name).is_none());
        unset.map(|(name, template)| (name.clone(), fill(template))).collect()
    }

    /// From the reference, or from the comment beside a pinned commit. Unknown counts as the newest.
    fn major_version(&self, file: &str, line: usize, reference: &str) -> u32 {
        let major =
            |text: &str| regex!(r"(?:^|#.*?\b)v?(\d{1,2})(?:\.|\s|$)").captures(text).and_then(|it| it[1].parse().ok());
        let comment = || {
            let text = self.facts.tree.text(file);
            let lines = self.facts.line_index(file);
            major(text[lines.start(line)?..].lines().next()?.split_once('#')?.1.trim())
        };
        major(reference).or_else(comment).unwrap_or(u32::MAX)
    }

    /// setup-node caches by itself when `packageManager` is set: in v5 for any manager, from v6 only for npm.
    fn node_caches_unasked(&self, major: u32, with: &Node) -> bool {
        if major < 5 || with["package-manager-cache"].is_false() {
            return false;
        }
        let manifest = self.facts.tree.data("package.json");
        let manager = manifest["packageManager"].or(&manifest["devEngines"]["packageManager"]["name"]).str();
        let manager = manager.split('@').next().unwrap_or_default();
        manager == "npm" || (major == 5 && matches!(manager, "yarn" | "pnpm"))
    }
}

/// The variables that a script hands on to later steps.
fn exports_of(script: &str) -> Environment {
    if !script.contains("GITHUB_ENV") {
        return Environment::default();
    }
    let written = regex!(r#"(?m)echo\s+["']?(\w+)=([^"'\n>]*)["']?\s*>>\s*"?\$\{?GITHUB_ENV"#).captures_iter(script);
    written.map(|found| (found[1].to_owned(), found[2].trim().to_owned())).collect()
}

fn names_read_in(texts: [&str; 2]) -> BTreeSet<String> {
    let read = regex!(r"(?:\$\{?|\b(?:env|outputs)\.)([\w-]+)");
    let texts = texts.into_iter().filter(|text| ["$", "env.", "outputs."].iter().any(|it| text.contains(it)));
    texts.flat_map(|text| read.captures_iter(text)).map(|found| found[1].to_owned()).collect()
}

fn is_caching(cache: &Cache, major: u32, input: &dyn Fn(&str) -> Option<String>) -> bool {
    if cache.disabled_by.as_deref().and_then(input).is_some_and(|value| matches!(&*value, "true" | "yes" | "1")) {
        return false;
    }
    match cache.input.as_deref().and_then(input) {
        Some(value) => !matches!(value.trim(), "" | "false"),
        None => cache.default_from.is_some_and(|first| major >= first),
    }
}

/// Whether a later step fails the job on this step's outcome.
fn is_raised_again(step: &Node, later: &[Node]) -> bool {
    let Some(outcome) = step["id"].text().map(|id| format!("steps.{id}.outcome")) else { return false };
    later.iter().filter(|it| !it["continue-on-error"].is_true()).any(|it| {
        let texts: Vec<&str> = it.select("**").into_iter().filter_map(Node::text).collect();
        let fails = regex!(r#"\bexit\s+(?:[1-9]|"?\$)|(?m)^\s*(?:false|test |\[)|setFailed"#);
        texts.iter().any(|text| text.contains(&outcome)) && fails.is_match(it["run"].or(&it["with"]["script"]).str())
    })
}
