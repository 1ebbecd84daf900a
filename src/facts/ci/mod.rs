//! The pipelines of six CI providers, as jobs and steps in one shape.

mod azure;
mod buildkite;
mod circleci;
mod condition;
mod events;
mod github;
mod gitlab;
mod jenkins;
mod job_order;
mod occasions;
mod packaged;
mod path_filter;

use std::collections::BTreeSet;

pub(crate) use events::{Event, Events};
pub(super) use github::Published;
pub(crate) use gitlab::{GitlabPipelines, Presence};
pub(crate) use occasions::Occasions;

use super::loss::Loss;
use super::tasks::ShellText;
use super::{Declarations, Environment};
use crate::config;
use crate::evidence::{Link, Literal};
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::parse::text::line_at;
use crate::pattern::{Captures, Regex};

pub(crate) const DEFAULT_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// How deep includes, templates and composite actions are followed.
const MAX_DEPTH: usize = 8;

/// More steps than this in one job, or jobs in one repository, come only from expansion run wild.
const MAX_ITEMS: usize = 5000;
const TOO_MANY_JOBS: &str = "it has more than the limit of 5,000 jobs; the rest are not read";

#[derive(Default)]
pub(crate) struct Ci<'a> {
    /// The committed pipeline files.
    pub(crate) files: Vec<&'a str>,
    pub(crate) jobs: Vec<Job<'a>>,
    /// Undeclared workflows and templates from other repositories that run on a pull request or push.
    pub(crate) unknown: Vec<Unknown>,
    /// The tools that setup actions install.
    pub(crate) installed: Vec<Literal>,
    pub(crate) calls: Vec<Call<'a>>,
}

/// A pipeline whose commands cannot be read.
#[derive(PartialEq)]
pub(crate) struct Unknown {
    pub(crate) link: Link,
    pub(crate) events: Events,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provider {
    GitHub,
    GitLab,
    CircleCi,
    Azure,
    Buildkite,
    Jenkins,
}

/// Where a step stands in `Ci::jobs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StepId {
    pub(crate) job: usize,
    pub(crate) step: usize,
}

#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub(crate) provider: Provider,
    pub(crate) id: String,
    /// Where it is defined.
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
    /// What starts it, with the path filters on the way. A step that nothing starts is left out of its job.
    pub(crate) occasions: Occasions,
    /// The setting by which its failure does not fail the pipeline.
    pub(crate) loss: Option<Loss>,
    pub(crate) shell: ShellOptions,
    /// The variables and outputs that its condition and its script read, by their bare names.
    pub(crate) asks_about: BTreeSet<String>,
    /// Whether its condition picks among the cells of a matrix.
    pub(crate) is_for_some_cells: bool,
    /// Whether an action or image brings the tool along.
    pub(crate) fetched: bool,
}

impl Call<'_> {
    pub(crate) fn chain(&self) -> Vec<Link> {
        [&self.step.via[..], std::slice::from_ref(&self.link)].concat()
    }
}

impl<'a> Job<'a> {
    fn new(provider: Provider, pipeline: &'a str, link: Link) -> Self {
        let name = link.text.clone();
        Self {
            provider,
            id: name.clone(),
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

impl<'a> Declarations<'a> {
    pub(crate) fn ci(&self) -> &Ci<'a> {
        self.jobs.get_or_init(|| {
            let mut ci = Ci::default();
            github::read(self, &mut ci);
            gitlab::read(self, &mut ci);
            circleci::read(self, &mut ci);
            azure::read(self, &mut ci);
            buildkite::read(self, &mut ci);
            jenkins::read(self, &mut ci);
            for job in &mut ci.jobs {
                job.steps.retain(|step| !step.occasions.is_empty());
            }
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
            for path in self.tree.find_all("", &others).into_iter().filter(|path| !self.is_blank(path)) {
                ci.files.push(path);
                let link = Link::new(path, 1, "a CI provider that is not read");
                let events = Events::only(Event::PullRequest).with(Event::DefaultPush);
                ci.unknown.push(Unknown { link, events, arguments: self.code(path).to_string() });
            }
            ci.unknown.sort_by_key(|unknown| unknown.link.location());
            ci.unknown.dedup();
            ci
        })
    }

    /// The steps that a policy or `.readylint.toml` declares for something from another repository.
    fn declared_steps(&self, call: &Link, template: &Step<'a>) -> Option<Vec<Step<'a>>> {
        let unversioned = |name: &str| name.rsplit_once('@').map_or(name, |(name, _)| name).to_ascii_lowercase();
        let is_it = |it: &&config::External| unversioned(it.uses.get_ref()) == unversioned(&call.text);
        if let Some(shared) = self.config.shared_external.iter().find(is_it) {
            // The policy is no file of the tree, so its commands stand at the call.
            let path = self.tree.file(&call.path)?;
            let marked = Link::new(path, call.line, format!("{} {}", call.text, config::BY_THE_POLICY));
            let step = |run: &toml::Spanned<String>| Step {
                via: [template.via.clone(), vec![marked.clone()]].concat(),
                scripts: vec![ShellText::new(path, call.line, run.get_ref())],
                fetched: true,
                ..template.clone()
            };
            return Some(shared.runs.iter().map(step).collect());
        }
        let external = self.config.external.iter().find(is_it)?;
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
    fn external_steps(&mut self, facts: &Declarations<'a>, call: Link, template: &Step<'a>) -> Vec<Step<'a>> {
        facts.declared_steps(&call, template).unwrap_or_else(|| {
            // What runs only on a schedule or by hand checks no change.
            let events = template.occasions.events();
            if events.checks_a_change() {
                let arguments = arguments_of(&facts.tree.data(&call.path), call.line);
                self.unknown.push(Unknown { link: call, events, arguments });
            }
            Vec::new()
        })
    }

    /// A job that consists of something from another repository.
    fn add_external(&mut self, facts: &Declarations<'a>, job: Job<'a>, template: &Step<'a>) {
        let steps = self.external_steps(facts, job.link.clone(), template);
        self.jobs.push(Job { steps, ..job });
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
fn variables(node: &Node) -> Vec<(String, String)> {
    let literal = |(name, node): &(String, Node)| Some((name.clone(), node["value"].or(node).text()?.to_owned()));
    node.entries().iter().filter_map(literal).collect()
}

/// The options of a shell that is given as a command line, such as `bash -eo pipefail {0}`.
fn shell_of(command: &str) -> ShellOptions {
    const SHELLS: [&str; 8] = ["bash", "sh", "zsh", "dash", "ash", "pwsh", "powershell", "cmd"];
    let words: Vec<&str> = command.split_whitespace().collect();
    match words.iter().position(|word| SHELLS.contains(&crate::support::paths::stem(word))) {
        Some(start) => ShellOptions::of_command(words[start..].iter().copied()),
        // A wrapper such as `msys2 {0}` sets options of its own, so no failure is called lost in it.
        None => ShellOptions::STRICT,
    }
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
