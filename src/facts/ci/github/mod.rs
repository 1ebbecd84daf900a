//! GitHub Actions workflows: jobs and calls of reusable workflows.

mod context;
mod matrix;
mod needs;
mod scope;
mod steps;
mod triggers;

use matrix::cells;
use scope::Scope;
pub(in crate::facts) use steps::Published;
use steps::StepReader;

use super::{Ci, Job, MAX_DEPTH, MAX_ITEMS, Provider, TOO_MANY_JOBS};
use crate::evidence::Link;
use crate::facts::Declarations;
use crate::parse::Node;

pub(super) fn read<'a>(facts: &Declarations<'a>, ci: &mut Ci<'a>) {
    let files = facts.tree.find_all("", &[".github/workflows/*.yml", ".github/workflows/*.yaml"]);
    let targeted = triggers::targeted_branches(facts, &files);
    for &file in &files {
        let workflow = facts.tree.data(file);
        if !workflow.is_map() && facts.is_blank(file) {
            continue;
        }
        ci.files.push(file);
        let occasions = triggers::occasions(&workflow["on"], &targeted);
        // A workflow that is only called runs as part of its callers.
        if occasions.is_empty() {
            continue;
        }
        let mut template = Job::new(Provider::GitHub, file, Link::new(file, 1, ""));
        template.pipeline_name = workflow["name"].str().to_owned();
        read_jobs(facts, ci, file, &template, &Scope::new(occasions), 0);
    }
}

fn read_jobs<'a>(
    facts: &Declarations<'a>,
    ci: &mut Ci<'a>,
    file: &'a str,
    caller: &Job<'a>,
    outer: &Scope<'a>,
    depth: usize,
) {
    let workflow = facts.tree.data(file);
    let outer = outer.with_environment(&workflow["env"]).running_as(&workflow["defaults"]["run"]);
    let jobs = workflow["jobs"].entries();
    for ((id, node), occasions) in jobs.iter().zip(needs::occasions_of_jobs(jobs, &outer)) {
        if ci.jobs.len() >= MAX_ITEMS {
            return facts.tree.warn(file, node.line, TOO_MANY_JOBS);
        }
        if occasions.is_empty() {
            continue;
        }
        let mut job = Job { id: id.clone(), link: Link::new(file, node.line, id), ..caller.clone() };
        job.name = node["name"].text().unwrap_or(id).to_owned();
        let matrix = &node["strategy"]["matrix"];
        let (cells, is_parallel) = cells(matrix);
        job.parallel = job.parallel.or(is_parallel.then(|| Link::new(file, matrix.line, "matrix")));
        let scopes: Vec<Scope<'a>> = cells.iter().map(|cell| outer.for_job(file, node, cell, &occasions)).collect();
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
    facts: &Declarations<'a>,
    ci: &mut Ci<'a>,
    node: &Node,
    mut job: Job<'a>,
    scopes: &[Scope<'a>],
    depth: usize,
) {
    let call = Link::new(&job.link.path, node["uses"].line, node["uses"].str());
    let target = node["uses"].str();
    // A repository may call its own workflow by its full name.
    let own = target
        .split_once("/.github/")
        .filter(|(slug, _)| *slug == "." || *slug == "$" || facts.is_own_repository(slug));
    let local = own.and_then(|(_, rest)| facts.tree.file_at(".github", rest.split('@').next()?));
    // A workflow that cannot be called is not the one that a full name means.
    let is_callable = |path: &&'a str| target.starts_with("./") || facts.code(path).contains("workflow_call");
    let Some(called) = local.filter(is_callable) else {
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
        // A called workflow inherits neither variables nor `defaults`.
        (inner.step.environment, inner.step.directory, inner.shell) = Default::default();
        if !seen.contains(&inner.values) {
            read_jobs(facts, ci, called, &job, &inner, depth + 1);
            seen.push(inner.values);
        }
    }
}
