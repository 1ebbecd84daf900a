//! When the jobs of a CircleCI workflow run: schedules, `when`, filters, `requires` and approvals.

use std::collections::BTreeMap;

use super::named;
use crate::facts::ci::condition::{Comparison, Condition, Dialect, Value};
use crate::facts::ci::job_order::{Needs, needed_first};
use crate::facts::ci::occasions::{GitRef, Occasion, Occasions};
use crate::facts::ci::{Environment, Event};
use crate::parse::Node;
use crate::pattern::regex;

/// A pull request is checked by the pipeline of its branch, which for a fork is called `pull/1`.
pub(super) fn all_occasions() -> Occasions {
    let mut occasions = Occasion::pushes("webhook");
    occasions.extend([
        Occasion::new(Event::PullRequest, "webhook", GitRef::ordinary()),
        Occasion::new(Event::GatedPullRequest, "webhook", GitRef::Branch("pull/1".to_owned())),
        Occasion::new(Event::Schedule, "scheduled_pipeline", GitRef::Any),
        Occasion::new(Event::Manual, "api", GitRef::Any),
    ]);
    occasions.into_iter().collect()
}

/// The occasions of each item in the workflow's `jobs`. `pipeline` holds the pipeline's parameters on a push.
pub(super) fn occasions_of_jobs(workflow: &Node, pipeline: &Environment) -> Vec<Occasions> {
    let lookup = |occasion: &Occasion, name: &str| value(occasion, name, pipeline, &Environment::default());
    let mut started = all_occasions();
    if workflow["triggers"].exists() {
        started = started.filter(|occasion| occasion.event == Event::Schedule);
    }
    if workflow["when"].exists() {
        started = started.when(&logic(&workflow["when"]), lookup);
    }
    if workflow["unless"].exists() {
        started = started.when(&logic(&workflow["unless"]).negated(), lookup);
    }
    let calls = workflow["jobs"].items();
    let jobs: Vec<Needs<'_>> = calls.iter().map(needs).collect();
    let mut decided = vec![Occasions::default(); calls.len()];
    let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for index in needed_first(&jobs) {
        let (_, options) = named(&calls[index]);
        let mut occasions = match options["filters"].text() {
            Some(expression) => started.when(&Condition::parse(Dialect::Plain, expression), lookup),
            None => filtered(&started, &options["filters"]),
        };
        // A name that is not found comes from a matrix, and says nothing.
        let required: Option<Vec<&Vec<usize>>> = jobs[index].needs.iter().map(|name| by_name.get(name)).collect();
        if let Some(required) = required.filter(|required| !required.is_empty()) {
            let required: Vec<&Occasions> = required.into_iter().flatten().map(|&job| &decided[job]).collect();
            occasions = occasions.iter().filter_map(|occasion| after(occasion, &required)).collect();
        }
        if options["type"].str() == "approval" {
            occasions = occasions.iter().map(|occasion| occasion.waiting_for(Event::Manual)).collect();
        }
        decided[index] = occasions;
        by_name.entry(jobs[index].name).or_default().push(index);
    }
    decided
}

fn needs(call: &Node) -> Needs<'_> {
    let (job, options) = named(call);
    let needs = options["requires"].items().iter().map(|required| named(required).0).collect();
    Needs { name: options["name"].text().unwrap_or(job), needs }
}

/// A required job that is filtered out is ignored, unless all of them are.
fn after(occasion: &Occasion, required: &[&Occasions]) -> Option<Occasion> {
    let running: Vec<&Occasion> = required.iter().filter_map(|job| job.find(occasion)).collect();
    let waits_for = running.iter().find_map(|earlier| earlier.waits_for);
    (!running.is_empty()).then(|| Occasion { waits_for, ..occasion.clone() })
}

/// Under `filters.branches` and `filters.tags`. A tag builds only the jobs that have a filter for tags.
fn filtered(occasions: &Occasions, filters: &Node) -> Occasions {
    let (branches, tags) = (ref_filter(&filters["branches"]), ref_filter(&filters["tags"]));
    occasions.filter(|occasion| {
        let name = |_: &str| occasion.git_ref.name();
        match occasion.git_ref {
            GitRef::Tag => filters["tags"].exists() && tags.may_hold(&name),
            _ => branches.may_hold(&name),
        }
    })
}

fn ref_filter(filter: &Node) -> Condition {
    let is_named = |written: &str| match written.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        // This holds even for a name that is not known.
        Some(".*" | "^.*$" | ".+") => Condition::Literal(Value::Bool(true)),
        Some(pattern) => Condition::name("ref").matching_whole(pattern),
        None if written.contains("<<") => Condition::UNKNOWN,
        None => Condition::name("ref").compared(Comparison::Same, Condition::text(written)),
    };
    let is_listed = |key: &str| Condition::Any(filter[key].texts().into_iter().map(is_named).collect());
    let mut tests = vec![is_listed("ignore").negated()];
    if filter["only"].exists() {
        tests.push(is_listed("only"));
    }
    Condition::All(tests)
}

/// A logic statement, such as `equal: [main, << pipeline.git.branch >>]`, or an expression.
pub(super) fn logic(statement: &Node) -> Condition {
    if let Some(expression) = statement.text() {
        return Condition::parse(Dialect::Plain, expression);
    }
    let (operator, operands) = named(statement);
    match (operator, operands.items()) {
        ("and", items) => Condition::All(items.iter().map(logic).collect()),
        ("or", items) => Condition::Any(items.iter().map(logic).collect()),
        ("not", [operand]) => logic(operand).negated(),
        ("equal", [first, others @ ..]) => Condition::All(
            others.iter().map(|other| operand(first).compared(Comparison::Same, operand(other))).collect(),
        ),
        ("matches", _) if !operands["pattern"].str().contains("<<") => {
            let pattern = operands["pattern"].str();
            let bare = pattern.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
            operand(&operands["value"]).matching_whole(bare.unwrap_or(pattern))
        }
        _ => Condition::UNKNOWN,
    }
}

/// A literal, or one `<< name >>`.
fn operand(node: &Node) -> Condition {
    let Some(text) = node.text() else { return Condition::UNKNOWN };
    match regex!(r"^<<\s*([\w.-]+)\s*>>$").captures(text.trim()) {
        Some(reference) => Condition::name(&reference[1]),
        None if text.contains("<<") => Condition::UNKNOWN,
        None => Condition::Literal(Value::of_scalar(text)),
    }
}

/// `own` holds the parameters of the job or command.
pub(super) fn value(occasion: &Occasion, name: &str, pipeline: &Environment, own: &Environment) -> Value {
    let parameter = |values: &Environment, name: &str| {
        values.get(name).map_or(Value::Unknown, |text| Value::of_scalar(text).if_literal())
    };
    let is_pushed = occasion.source == "webhook";
    if let Some(name) = name.strip_prefix("pipeline.parameters.") {
        // A schedule or a call of the API may pass any value.
        return if is_pushed { parameter(pipeline, name) } else { Value::Unknown };
    }
    match name {
        "pipeline.git.branch" => occasion.git_ref.branch_or(Value::text("")),
        "pipeline.git.tag" => occasion.git_ref.tag_or(Value::text("")),
        "pipeline.git.branch.is_default" if is_pushed => Value::Bool(occasion.event == Event::DefaultPush),
        "pipeline.trigger_source" => Value::text(&occasion.source),
        "pipeline.schedule.name" if is_pushed => Value::text(""),
        _ => name.strip_prefix("parameters.").map_or(Value::Unknown, |name| parameter(own, name)),
    }
}
