//! GitLab CI: local includes, `extends`, `!reference` and rules.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::condition::evaluate;
use super::{
    Ci, Environment, Job, MAX_DEPTH, MAX_ITEMS, Step, TOO_MANY_JOBS, Triggers, names_default_branch, variables,
};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::{PathSet, is_glob, regex};

/// GitLab itself refuses `extends` past eleven levels.
const MAX_PARENTS: usize = 40;

const KEYWORDS: [&str; 11] = [
    "stages",
    "variables",
    "workflow",
    "default",
    "include",
    "image",
    "services",
    "cache",
    "before_script",
    "after_script",
    "spec",
];

/// A value with the file that it stands in.
pub(super) type Placed<'n, 'a> = (&'a str, &'n Node);

pub(super) const ENTRY_FILES: [&str; 2] = [".gitlab-ci.yml", ".gitlab-ci.yaml"];

pub(super) fn read<'a>(facts: &Facts<'a>, ci: &mut Ci<'a>) {
    let Some(entry) = facts.tree.first("", &ENTRY_FILES) else { return };
    if facts.code(entry).trim().is_empty() {
        return;
    }
    ci.files.push(entry);
    let sources = Sources::of(facts, entry, &["include", "*.trigger.include"]);
    for include in &sources.external {
        ci.add_external(facts, entry, include.clone(), Triggers::BOTH);
    }
    let pipeline = Pipeline::of(&sources);
    for name in pipeline.job_names() {
        if ci.jobs.len() >= MAX_ITEMS {
            return facts.tree.warn(entry, 1, TOO_MANY_JOBS);
        }
        ci.jobs.extend(pipeline.job(entry, name));
    }
}

/// The entry file, and all that it includes.
#[derive(Default)]
pub(super) struct Sources<'a> {
    files: Vec<(&'a str, Arc<Node>)>,
    /// The includes from outside the repository.
    pub(super) external: Vec<Link>,
    /// Whether a local include matches no file, as one with a variable in its path.
    pub(super) has_missing: bool,
    /// Whether an include has rules of its own.
    pub(super) has_conditional: bool,
}

impl<'a> Sources<'a> {
    /// `keys` are where the includes stand.
    pub(super) fn of(facts: &Facts<'a>, entry: &'a str, keys: &[&str]) -> Self {
        let mut sources = Self { files: vec![(entry, facts.tree.data(entry))], ..Self::default() };
        let mut next = 0;
        while let Some((file, data)) = sources.files.get(next).cloned() {
            for include in keys.iter().flat_map(|key| data.select(key)).flat_map(Node::items) {
                sources.add(facts, file, include);
            }
            next += 1;
        }
        sources
    }

    fn add(&mut self, facts: &Facts<'a>, file: &str, include: &Node) {
        self.has_conditional |= include["rules"].exists();
        let Some(local) = include["local"].or(include).text().filter(|it| !it.contains("://")) else {
            let name =
                ["project", "component", "template", "remote"].iter().fold(include, |it, key| include[*key].or(it));
            self.external.push(Link::new(file, include.line, name.str()));
            return;
        };
        let local = local.trim_start_matches("./").trim_start_matches('/');
        let set = PathSet::new(vec![local.replace("**.", "**/*.")]);
        let matching: Vec<&str> = if is_glob(local) {
            facts.tree.files().iter().copied().filter(|it| set.contains(it)).collect()
        } else {
            Vec::from_iter(facts.tree.file(local))
        };
        self.has_missing |= matching.is_empty();
        for path in matching {
            if self.files.iter().all(|(known, _)| *known != path) {
                self.files.push((path, facts.tree.data(path)));
            }
        }
    }
}

pub(super) struct Pipeline<'n, 'a> {
    /// Each top-level key's definitions, the one that wins first.
    pub(super) entries: BTreeMap<&'n str, Vec<Placed<'n, 'a>>>,
}

impl<'n, 'a> Pipeline<'n, 'a> {
    pub(super) fn of(sources: &'n Sources<'a>) -> Self {
        let mut pipeline = Self { entries: BTreeMap::new() };
        for (file, data) in &sources.files {
            for (name, node) in data.items().iter().flat_map(Node::entries) {
                pipeline.entries.entry(name).or_default().push((file, node));
            }
        }
        pipeline
    }

    pub(super) fn job_names(&self) -> impl Iterator<Item = &'n str> {
        self.entries.keys().copied().filter(|name| !name.starts_with('.') && !KEYWORDS.contains(name))
    }

    /// A job's definitions and all that they extend, the one that wins first.
    fn layers(&self, name: &str) -> Vec<Placed<'n, 'a>> {
        let (mut layers, mut pending, mut seen) = (Vec::new(), vec![name], Vec::new());
        while let Some(name) = pending.pop().filter(|_| seen.len() < MAX_PARENTS) {
            for &(file, node) in self.entries.get(name).into_iter().flatten().filter(|_| !seen.contains(&name)) {
                layers.push((file, node));
                pending.extend(node["extends"].texts());
            }
            seen.push(name);
        }
        layers
    }

    pub(super) fn key(&self, name: &str, key: &str) -> Option<Placed<'n, 'a>> {
        self.layers(name).into_iter().map(|(file, node)| (file, &node[key])).find(|(_, node)| node.exists())
    }

    /// A job's key, or the default for it.
    pub(super) fn inherited(&self, name: &str, key: &str) -> Option<Placed<'n, 'a>> {
        self.key(name, key).or_else(|| self.key("default", key)).or_else(|| self.entries.get(key)?.first().copied())
    }

    /// The items of a list, with nested lists and `!reference`s opened.
    fn flatten(&self, (file, node): Placed<'n, 'a>, depth: usize, items: &mut Vec<Placed<'n, 'a>>) {
        if depth > MAX_DEPTH || items.len() > MAX_ITEMS {
            return;
        }
        if let [name, key, rest @ ..] = &node["!reference"].texts()[..] {
            if let Some((file, node)) = self.key(name, key) {
                self.flatten((file, rest.iter().fold(node, |node, key| &node[*key])), depth + 1, items);
            }
        } else if node.is_list() {
            node.items().iter().for_each(|item| self.flatten((file, item), depth + 1, items));
        } else {
            items.push((file, node));
        }
    }

    pub(super) fn items(&self, placed: Option<Placed<'n, 'a>>) -> Vec<Placed<'n, 'a>> {
        let mut items = Vec::new();
        placed.into_iter().for_each(|placed| self.flatten(placed, 0, &mut items));
        items
    }

    fn job(&self, entry: &'a str, name: &str) -> Option<Job<'a>> {
        let &(file, node) = self.entries.get(name)?.first()?;
        let key = |key: &str| self.key(name, key).map_or(Node::absent(), |(_, node)| node);
        let lines =
            [self.items(self.inherited(name, "before_script")), self.items(Some(self.key(name, "script")?))].concat();
        let global = self.entries.get("variables").into_iter().flatten().rev().map(|(_, node)| *node);
        let own = self.layers(name).into_iter().rev().map(|(_, node)| &node["variables"]);
        let mut environment: Environment = global.chain(own).flat_map(variables).collect();
        environment.insert("CI_PROJECT_DIR".to_owned(), crate::facts::graph::ROOT.to_owned());
        let template = Step {
            scripts: lines.into_iter().map(|(file, line)| ShellText::of(file, line)).collect(),
            triggers: self.triggers(name),
            loss: (key("allow_failure").is_true()
                || (key("when").str() == "manual" && !key("allow_failure").is_false()))
            .then(|| Loss::by_setting("allow_failure", file, key("allow_failure").or(key("when")).line)),
            shell: ShellOptions::STRICT,
            environment,
            // A job's image often is its tool.
            fetched: self.key(name, "image").is_some_and(|(_, image)| {
                !regex!(r"^(?:node|python|ruby|php|golang|rust|alpine|ubuntu|debian)\b")
                    .is_match(image["name"].or(image).str())
            }),
            ..Step::default()
        };
        let mut job = Job::new(entry, Link::new(file, node.line, name));
        let parallel = key("parallel");
        let cells = matrix_cells(&parallel["matrix"]);
        job.parallel = (parallel.number().is_some_and(|count| count >= 2.0) || cells.len() > 1)
            .then(|| Link::new(file, parallel.line, "parallel"));
        job.cache = self
            .inherited(name, "cache")
            .filter(|(_, it)| it.has_content())
            .map(|(file, it)| Link::new(file, it.line, "cache"));
        job.timeout_minutes = self.inherited(name, "timeout").and_then(|(_, it)| minutes(it.str()));
        job.steps = cells
            .into_iter()
            .map(|cell| Step {
                environment: template.environment.clone().into_iter().chain(cell).collect(),
                ..template.clone()
            })
            .collect();
        (key("when").str() != "never").then_some(job)
    }

    fn triggers(&self, name: &str) -> Triggers {
        let (workflow, rules) = (self.items(self.key("workflow", "rules")), self.items(self.key(name, "rules")));
        let refs = |key: &str| self.key(name, key).map_or(Vec::new(), |(_, node)| node["refs"].or(node).texts());
        let (only, except) = (refs("only"), refs("except"));
        let runs = |request: bool| {
            let is_named = |refs: &[&str]| {
                if request {
                    refs.contains(&"merge_requests")
                } else {
                    refs.contains(&"branches") || refs.contains(&"pushes") || names_default_branch(refs)
                }
            };
            // Without rules, nothing runs in a merge request's pipeline.
            let is_asked = !request || !workflow.is_empty() || !rules.is_empty() || !only.is_empty();
            is_asked
                && allows(&workflow, request)
                && allows(&rules, request)
                && (only.is_empty() || is_named(&only))
                && !is_named(&except)
        };
        Triggers { pull_request: runs(true), default_push: runs(false) }
    }
}

/// Whether rules let a merge request's pipeline, or else a push to the default branch, go ahead.
fn allows(rules: &[Placed<'_, '_>], request: bool) -> bool {
    rules.is_empty()
        || super::DEFAULT_BRANCHES.iter().any(|branch| {
            let value = |name: &str| {
                let (on_request, on_push) = match name.trim_matches(['$', '{', '}']) {
                    "CI_PIPELINE_SOURCE" => ("merge_request_event", "push"),
                    "CI_MERGE_REQUEST_ID" | "CI_MERGE_REQUEST_IID" | "CI_OPEN_MERGE_REQUESTS" => ("1", ""),
                    "CI_COMMIT_BRANCH" => ("", *branch),
                    "CI_COMMIT_REF_NAME" | "CI_COMMIT_REF_SLUG" => ("feature", *branch),
                    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME" => (*branch, ""),
                    "CI_DEFAULT_BRANCH" => (*branch, *branch),
                    "CI_COMMIT_TAG" => ("", ""),
                    _ => return None,
                };
                Some(if request { on_request } else { on_push }.to_owned())
            };
            let decision = rules.iter().find_map(|(_, rule)| {
                let runs = !matches!(rule["when"].str(), "never" | "manual");
                match rule["if"].text().map_or(Some(true), |condition| evaluate(condition, &value)) {
                    Some(true) if runs || !(rule["changes"].exists() || rule["exists"].exists()) => Some(runs),
                    None if runs => Some(true),
                    _ => None,
                }
            });
            decision.unwrap_or(false)
        })
}

fn matrix_cells(matrix: &Node) -> Vec<Environment> {
    const MAX_CELLS: usize = 200;
    let of_entry = |entry: &Node| {
        entry.entries().iter().fold(vec![Environment::new()], |cells, (name, values)| {
            let with = |cell: &Environment, value: &str| {
                cell.clone().into_iter().chain([(name.clone(), value.to_owned())]).collect()
            };
            cells
                .iter()
                .flat_map(|cell| values.texts().into_iter().map(move |it| with(cell, it)))
                .take(MAX_CELLS)
                .collect()
        })
    };
    let cells: Vec<_> = matrix.items().iter().flat_map(of_entry).take(MAX_CELLS).collect();
    if cells.is_empty() { vec![Environment::new()] } else { cells }
}

/// Reads `1h 30m`, `10 minutes` or a number of seconds.
fn minutes(duration: &str) -> Option<f64> {
    let parts = regex!(r"(\d+(?:\.\d+)?)\s*([dhms]?)").captures_iter(duration).map(|part| {
        let unit = match &part[2] {
            "d" => 1440.0,
            "h" => 60.0,
            "m" => 1.0,
            _ => 1.0 / 60.0,
        };
        part[1].parse::<f64>().unwrap_or_default() * unit
    });
    parts.reduce(|sum, part| sum + part)
}
