//! The pipelines of six CI providers, as jobs and steps in one shape.

mod azure;
mod buildkite;
mod circleci;
mod condition;
mod github;
mod github_matrix;
mod github_steps;
mod gitlab;
mod gitlab_pipelines;
mod jenkins;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use gitlab_pipelines::{GitlabPipelines, Presence};

use super::Facts;
use super::loss::Loss;
use super::tasks::ShellText;
use crate::config;
use crate::evidence::Link;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::parse::text::line_at;
use crate::pattern::{Captures, Regex, wildcard};

pub(crate) const DEFAULT_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// How deep includes, templates and composite actions are followed.
const MAX_DEPTH: usize = 8;

/// More steps than this in one job, or jobs in one repository, come only from expansion run wild.
const MAX_ITEMS: usize = 5000;
const TOO_MANY_JOBS: &str = "it has more than the limit of 5,000 jobs; the rest are not read";

pub(crate) type Environment = BTreeMap<String, String>;

#[derive(Default)]
pub(crate) struct Ci<'a> {
    /// The committed pipeline files.
    pub(crate) files: Vec<&'a str>,
    pub(crate) jobs: Vec<Job<'a>>,
    /// Undeclared workflows and templates from other repositories that run on a pull request or push.
    pub(crate) unknown: Vec<Unknown>,
    /// The tools that setup actions install.
    pub(crate) installed: Vec<Link>,
    pub(crate) calls: Vec<Call<'a>>,
}

/// A pipeline whose commands cannot be read.
#[derive(PartialEq)]
pub(crate) struct Unknown {
    pub(crate) link: Link,
    pub(crate) triggers: Triggers,
    /// What it is given, which may decide what it runs. For a provider that is not read, its whole file.
    pub(crate) arguments: String,
}

/// A use of an action or a workflow from another repository.
pub(crate) struct Call<'a> {
    /// Without its version.
    pub(crate) name: String,
    pub(crate) link: Link,
    pub(crate) inputs: Environment,
    pub(crate) step: Step<'a>,
    /// An index into the jobs.
    pub(crate) job: usize,
    /// Whether it is a whole workflow, whose steps are not known.
    pub(crate) is_unread: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Triggers {
    pub(crate) pull_request: bool,
    pub(crate) default_push: bool,
}

impl Triggers {
    const BOTH: Self = Self { pull_request: true, default_push: true };

    fn and(self, other: Self) -> Self {
        Self {
            pull_request: self.pull_request && other.pull_request,
            default_push: self.default_push && other.default_push,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Job<'a> {
    /// Where it is defined, with its id.
    pub(crate) link: Link,
    /// The name under which its check is shown.
    pub(crate) name: String,
    /// The file whose triggers start it, and that pipeline's own name.
    pub(crate) pipeline: &'a str,
    pub(crate) pipeline_name: String,
    pub(crate) timeout_minutes: Option<f64>,
    pub(crate) parallel: Option<Link>,
    pub(crate) cache: Option<Link>,
    pub(crate) steps: Vec<Step<'a>>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Step<'a> {
    /// The calls of workflows and actions that lead to it.
    pub(crate) via: Vec<Link>,
    /// Run one after another in one shell.
    pub(crate) scripts: Vec<ShellText<'a>>,
    pub(crate) directory: String,
    pub(crate) environment: Environment,
    pub(crate) triggers: Triggers,
    /// The setting by which its failure does not fail the pipeline.
    pub(crate) loss: Option<Loss>,
    pub(crate) shell: ShellOptions,
    /// The variables and outputs that its condition and its script read, by their bare names.
    pub(crate) asks_about: BTreeSet<String>,
    /// Whether an action or image brings the tool along.
    pub(crate) fetched: bool,
}

impl<'a> Job<'a> {
    fn new(pipeline: &'a str, link: Link) -> Self {
        let name = link.text.clone();
        Self {
            link,
            name,
            pipeline,
            pipeline_name: String::new(),
            timeout_minutes: None,
            parallel: None,
            cache: None,
            steps: Vec::new(),
        }
    }
}

impl<'a> Facts<'a> {
    pub(crate) fn ci(&self) -> &Ci<'a> {
        self.jobs.get_or_init(|| {
            let mut ci = Ci::default();
            github::read(self, &mut ci);
            gitlab::read(self, &mut ci);
            circleci::read(self, &mut ci);
            azure::read(self, &mut ci);
            buildkite::read(self, &mut ci);
            jenkins::read(self, &mut ci);
            // These are CI too, although what they run is not read.
            let others = [
                ".travis.yml",
                "appveyor.yml",
                ".appveyor.yml",
                "bitbucket-pipelines.yml",
                ".drone.yml",
                ".woodpecker.y*ml",
                ".woodpecker/*.y*ml",
                ".cirrus.yml",
            ];
            for path in self.tree.find_all("", &others) {
                ci.files.push(path);
                let link = Link::new(path, 1, "a CI provider that is not read");
                ci.unknown.push(Unknown { link, triggers: Triggers::BOTH, arguments: self.code(path).to_string() });
            }
            ci.unknown.sort_by_key(|unknown| unknown.link.location());
            ci.unknown.dedup();
            ci
        })
    }

    /// The steps that `.readylint.toml` declares for something from another repository.
    fn declared_steps(&self, call: &Link, template: &Step<'a>) -> Option<Vec<Step<'a>>> {
        let unversioned = |name: &str| name.rsplit_once('@').map_or(name, |(name, _)| name).to_ascii_lowercase();
        let external =
            self.config.external.iter().find(|it| unversioned(it.uses.get_ref()) == unversioned(&call.text))?;
        let text = self.tree.text(config::FILE);
        let step = |run: &toml::Spanned<String>| Step {
            via: [template.via.clone(), vec![call.clone()]].concat(),
            scripts: vec![ShellText::new(config::FILE, line_at(&text, run.span().start), run.get_ref())],
            fetched: true,
            ..template.clone()
        };
        Some(external.runs.iter().map(step).collect())
    }
}

impl<'a> Ci<'a> {
    /// Like `declared_steps`, noting what is not declared as unknown.
    fn external_steps(&mut self, facts: &Facts<'a>, call: Link, template: &Step<'a>) -> Vec<Step<'a>> {
        facts.declared_steps(&call, template).unwrap_or_else(|| {
            // What runs only on a schedule or by hand checks no change.
            if template.triggers != Triggers::default() {
                let arguments = arguments_of(&facts.tree.data(&call.path), call.line);
                self.unknown.push(Unknown { link: call, triggers: template.triggers, arguments });
            }
            Vec::new()
        })
    }

    /// A job that consists of something from another repository.
    fn add_external(&mut self, facts: &Facts<'a>, pipeline: &'a str, call: Link, triggers: Triggers) {
        let steps = self.external_steps(facts, call.clone(), &Step { triggers, ..Step::default() });
        self.jobs.push(Job { steps, ..Job::new(pipeline, call) });
    }
}

/// The inputs of the call on a line of a pipeline's file, as one text.
fn arguments_of(file: &Node, line: usize) -> String {
    const INPUT_KEYS: [&str; 5] = ["with", "inputs", "parameters", "file", "ref"];
    let nodes = file.select("**");
    let call = nodes.iter().rev().find(|node| node.entries().iter().any(|(_, value)| value.line == line));
    let entries = call.map_or(&[][..], |node| node.entries()).iter();
    let inputs = entries.filter(|(key, value)| value.line == line || INPUT_KEYS.contains(&key.as_str()));
    let mut words = Vec::new();
    for node in inputs.flat_map(|(_, value)| value.select("**")) {
        words.extend(node.texts());
        words.extend(node.entries().iter().map(|(key, _)| key.as_str()));
    }
    words.join("\n")
}

/// The literal entries of a map of variables.
fn variables(node: &Node) -> Environment {
    let literal = |(name, node): &(String, Node)| Some((name.clone(), node["value"].or(node).text()?.to_owned()));
    node.entries().iter().filter_map(literal).collect()
}

/// Whether a default branch matches one of the wildcards.
fn names_default_branch(patterns: &[&str]) -> bool {
    let patterns = patterns.iter().map(|pattern| pattern.trim_start_matches("refs/heads/"));
    patterns.into_iter().any(|pattern| DEFAULT_BRANCHES.iter().any(|branch| wildcard(pattern, branch)))
}

/// Whether a list of branches to leave out leaves out the default one, whichever that is.
fn excludes_default_branch(patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| ["main", "master"].iter().any(|branch| wildcard(pattern, branch)))
}

/// Replaces each match of `reference`, whose first group is a name. An unknown name becomes an unset shell variable.
fn substitute(text: &str, reference: &Regex, value: impl Fn(&str) -> Option<String>) -> String {
    const MAX_VALUE: usize = 20_000;
    let replace = |found: &Captures<'_>| {
        let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str().trim());
        value(name).filter(|value| value.len() <= MAX_VALUE && !crate::secrets::is_held_by(name, value)).unwrap_or_else(
            || {
                format!(
                    "${{{}}}",
                    crate::pattern::regex!(r"[^A-Za-z0-9]+")
                        .replace_all(&format!("_{name}"), "_")
                        .trim_end_matches('_')
                )
            },
        )
    };
    reference.replace_all(text, replace).into_owned()
}
