//! GitHub Actions workflows: triggers, jobs and calls of reusable workflows.

use std::collections::BTreeSet;

use super::github_matrix::cells;
use super::github_steps::{Scope, StepReader};
use super::{Ci, DEFAULT_BRANCHES, Job, MAX_DEPTH, MAX_ITEMS, Step, TOO_MANY_JOBS, Triggers, excludes_default_branch};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::{is_glob, wildcard};

pub(super) fn read<'a>(facts: &Facts<'a>, ci: &mut Ci<'a>) {
    let files = facts.tree.find_all("", &[".github/workflows/*.yml", ".github/workflows/*.yaml"]);
    let mut branches: BTreeSet<String> = DEFAULT_BRANCHES.map(str::to_owned).into();
    for file in &files {
        let workflow = facts.tree.data(file);
        let targeted = workflow.select("on.pull_request*.branches").into_iter().flat_map(Node::texts);
        branches.extend(targeted.filter(|it| !matches!(*it, "*" | "**") && !it.starts_with('!')).map(str::to_owned));
    }
    for &file in &files {
        let workflow = facts.tree.data(file);
        if facts.code(file).trim().is_empty() {
            continue;
        }
        ci.files.push(file);
        let events = &workflow["on"];
        let has = |event: &str| events[event].exists() || events.texts().contains(&event);
        // A workflow that is only called runs as part of its callers.
        if has("workflow_call") && events.entries().len() + events.texts().len() == 1 {
            continue;
        }
        let triggers = Triggers {
            pull_request: ["pull_request", "pull_request_target", "merge_group"]
                .into_iter()
                .any(|event| has(event) && events[event]["types"].texts() != ["closed"]),
            default_push: has("push") && pushes_default_branch(&events["push"], &branches),
        };
        let mut template = Job::new(file, Link::new(file, 1, ""));
        template.pipeline_name = workflow["name"].str().to_owned();
        let scope = Scope::new(Step { triggers, shell: ShellOptions::ERREXIT, ..Step::default() }, &branches);
        read_jobs(facts, ci, file, &template, &scope, 0);
    }
}

fn pushes_default_branch(push: &Node, defaults: &BTreeSet<String>) -> bool {
    let (negated, named): (Vec<&str>, Vec<&str>) =
        push["branches"].texts().into_iter().partition(|it| it.starts_with('!'));
    let ignored: Vec<&str> = negated.iter().map(|it| &it[1..]).chain(push["branches-ignore"].texts()).collect();
    if named.is_empty() {
        let only_tags = (push["tags"].exists() || push["tags-ignore"].exists()) && !push["branches-ignore"].exists();
        return !only_tags && !excludes_default_branch(&ignored);
    }
    let matches = |pattern: &str, branch: &str| pattern == branch || (!is_glob(branch) && wildcard(pattern, branch));
    named.iter().any(|pattern| defaults.iter().any(|branch| matches(pattern, branch)))
        && !excludes_default_branch(&ignored)
}

fn read_jobs<'a>(
    facts: &Facts<'a>,
    ci: &mut Ci<'a>,
    file: &'a str,
    caller: &Job<'a>,
    outer: &Scope<'a, '_>,
    depth: usize,
) {
    let workflow = facts.tree.data(file);
    let outer = outer.with_environment(&workflow["env"]).running_as(&workflow["defaults"]["run"]);
    for (id, node) in workflow["jobs"].entries() {
        if ci.jobs.len() >= MAX_ITEMS {
            return facts.tree.warn(file, node.line, TOO_MANY_JOBS);
        }
        let mut job = Job { link: Link::new(file, node.line, id), ..caller.clone() };
        job.name = node["name"].text().unwrap_or(id).to_owned();
        let matrix = &node["strategy"]["matrix"];
        let (cells, is_parallel) = cells(matrix);
        job.parallel = job.parallel.or(is_parallel.then(|| Link::new(file, matrix.line, "matrix")));
        let scopes: Vec<Scope<'a, '_>> = cells.iter().filter_map(|cell| outer.for_job(file, node, cell)).collect();
        let needs_absent_job =
            !node["if"].exists() && node["needs"].texts().iter().any(|it| workflow["jobs"][*it]["if"].is_false());
        if scopes.is_empty() || needs_absent_job {
            continue;
        }
        if node["uses"].exists() {
            call_workflow(facts, ci, node, job, &scopes, depth);
            continue;
        }
        let timeouts = scopes.iter().map(|scope| scope.expand(node["timeout-minutes"].str()).parse::<f64>().ok());
        job.timeout_minutes = timeouts.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().reduce(f64::max));
        let mut reader = StepReader::new(facts, ci, &mut job);
        for scope in scopes {
            reader.read(file, &node["steps"], scope, 0);
        }
        ci.jobs.push(job);
    }
}

fn call_workflow<'a>(
    facts: &Facts<'a>,
    ci: &mut Ci<'a>,
    node: &Node,
    mut job: Job<'a>,
    scopes: &[Scope<'a, '_>],
    depth: usize,
) {
    let call = Link::new(&job.link.path, node["uses"].line, node["uses"].str());
    let target = node["uses"].str();
    // A repository may call its own workflow by its full name.
    let own = target
        .split_once("/.github/")
        .filter(|(slug, _)| *slug == "." || *slug == "$" || facts.is_own_repository(slug));
    let local = own.and_then(|(_, rest)| facts.tree.file_at(".github", rest.split('@').next()?));
    let Some(called) = local else {
        if target.starts_with("./") {
            facts.tree.warn(&call.path, call.line, format!("the workflow {target} is not committed"));
        } else {
            job.steps = ci.external_steps(facts, call.clone(), &scopes[0].step);
            scopes[0].note_call(ci, &call, node, job.steps.is_empty());
            ci.jobs.push(job);
        }
        return;
    };
    let declared = facts.tree.data(called);
    let mut seen = Vec::new();
    for scope in scopes.iter().filter(|_| depth < MAX_DEPTH) {
        let mut inner = scope.calling(call.clone(), &declared["on"]["workflow_call"]["inputs"], &node["with"]);
        // A called workflow inherits neither variables nor the working directory.
        (inner.step.environment, inner.step.directory) = Default::default();
        if !seen.contains(&inner.values) {
            read_jobs(facts, ci, called, &job, &inner, depth + 1);
            seen.push(inner.values);
        }
    }
}
