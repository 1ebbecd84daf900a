//! Buildkite. Whether pull requests build is a setting outside the repository, and on by default.

use std::sync::Arc;

use super::condition::{Condition, Dialect, Value};
use super::occasions::{GitRef, Occasion, Occasions};
use super::path_filter::PathFilter;
use super::{Ci, DEFAULT_BRANCHES, Event, Job, Provider, Step, variables};
use crate::evidence::Link;
use crate::facts::Declarations;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::{Captures, any_wildcard, regex};

pub(super) fn read<'a>(facts: &Declarations<'a>, ci: &mut Ci<'a>) {
    for file in facts.tree.find_all("", &[".buildkite/*.y*ml", "buildkite.y*ml", "buildkite/pipeline.y*ml"]) {
        if !facts.is_blank(file) {
            ci.files.push(file);
            let pipeline = facts.tree.data(file);
            let outer = Step {
                environment: variables(&pipeline["env"]).into_iter().collect(),
                occasions: all_occasions(),
                shell: ShellOptions::ERREXIT,
                ..Step::default()
            };
            read_steps(ci, file, pipeline["steps"].or(&pipeline), &outer);
        }
    }
}

fn all_occasions() -> Occasions {
    let mut occasions = Occasion::pushes("webhook");
    occasions.extend([
        Occasion::new(Event::PullRequest, "webhook", GitRef::ordinary()),
        Occasion::new(Event::GatedPullRequest, "webhook", GitRef::ordinary()),
        Occasion::new(Event::Schedule, "schedule", GitRef::Any),
        Occasion::new(Event::Manual, "ui", GitRef::Any),
        Occasion::new(Event::Other, "api", GitRef::Any),
        Occasion::new(Event::Other, "trigger_job", GitRef::Any),
    ]);
    occasions.into_iter().collect()
}

fn read_steps<'a>(ci: &mut Ci<'a>, file: &'a str, steps: &Node, outer: &Step<'a>) {
    // The `block` steps so far, each with its key and the occasions on which it surely stops the build.
    let mut blocks: Vec<(&str, Occasions)> = Vec::new();
    for node in steps.items().iter().filter(|node| !node["skip"].exists() || node["skip"].is_false()) {
        let condition = node["if"].text().map(|text| Condition::parse(Dialect::Plain, text));
        let mut occasions = on_branches(&outer.occasions, &node["branches"]);
        if node["block"].exists() || node.str() == "block" {
            let is_sure = |run: &Occasion| {
                condition.as_ref().is_none_or(|condition| condition.holds(&|name| value(run, name)) == Some(true))
            };
            blocks.push((node["key"].str(), occasions.filter(is_sure)));
            continue;
        }
        if let Some(condition) = &condition {
            occasions = occasions.when(condition, value);
        }
        let paths = changed_paths(&node["if_changed"]);
        let depends_on = &node["depends_on"];
        let waits_for = |key: &str| !depends_on.exists() || depends_on.texts().contains(&key);
        let start = |run: &Occasion| {
            let is_blocked = blocks.iter().any(|(key, blocked)| waits_for(key) && blocked.has(run));
            if is_blocked { run.waiting_for(Event::Manual) } else { run.clone().with_paths(paths.as_ref()) }
        };
        let mut step = Step { occasions: occasions.iter().map(start).collect(), ..outer.clone() };
        step.environment.extend(variables(&node["env"]));
        let is_soft = node["soft_fail"].is_true()
            || node.select("soft_fail.exit_status").iter().any(|status| matches!(status.str(), "*" | "1"));
        step.loss = is_soft.then(|| Loss::by_setting("soft_fail", file, node["soft_fail"].line));
        if !step.occasions.is_empty() {
            read_steps(ci, file, &node["steps"], &step);
            ci.jobs.push(job(file, node, &step));
        }
    }
}

fn job<'a>(file: &'a str, node: &Node, template: &Step<'a>) -> Job<'a> {
    let label = node["label"].or(&node["name"]);
    let mut job = Job::new(Provider::Buildkite, file, Link::new(file, node.line, node["key"].or(label).str()));
    label.str().clone_into(&mut job.name);
    job.timeout_minutes = node["timeout_in_minutes"].number();
    let matrix = &node["matrix"];
    let has_cells = matrix.scalars().len() > 1
        || matrix.select("setup").iter().chain(&matrix.select("setup.*")).any(|axis| axis.scalars().len() > 1);
    if has_cells || node["parallelism"].number().is_some_and(|count| count >= 2.0) {
        job.parallel = Some(job.link.clone());
    }
    let mut plugins = node["plugins"].items().iter().flat_map(Node::entries);
    let cache = plugins.find(|(name, _)| name.contains("cache")).map_or(&node["cache"], |(_, plugin)| plugin);
    job.cache = cache.exists().then(|| Link::new(file, cache.line, "cache"));
    let cells = if matrix.is_list() { matrix.texts() } else { vec!["${matrix}"] };
    for cell in cells {
        let script = |line: &Node| {
            let text = regex!(r"\{\{\s*matrix[^}]*\}\}").replace_all(line.str(), |_: &Captures<'_>| cell);
            ShellText::new(file, line.text_line, &text.replace("$$", "$"))
        };
        let scripts = node["command"].or(&node["commands"]).scalars().into_iter().map(script).collect();
        job.steps.push(Step { scripts, ..template.clone() });
    }
    job
}

fn changed_paths(if_changed: &Node) -> Option<Arc<PathFilter>> {
    let excluded: Vec<String> = if_changed["exclude"].texts().iter().map(|pattern| format!("!{pattern}")).collect();
    let mut patterns = if_changed["include"].or(if_changed).texts();
    patterns.extend(excluded.iter().map(String::as_str));
    PathFilter::only(&patterns)
}

/// `branches` holds wildcards, of which those with a leading `!` leave branches out.
fn on_branches(occasions: &Occasions, branches: &Node) -> Occasions {
    let (negated, named): (Vec<&str>, Vec<&str>) = branches.words().into_iter().partition(|it| it.starts_with('!'));
    let excluded: Vec<&str> = negated.iter().map(|pattern| &pattern[1..]).collect();
    let passes = |branch: &str| (named.is_empty() || any_wildcard(&named, branch)) && !any_wildcard(&excluded, branch);
    let names_only_defaults = !named.is_empty() && named.iter().all(|name| DEFAULT_BRANCHES.contains(name));
    occasions.filter(|occasion| match occasion.git_ref {
        GitRef::OtherBranch | GitRef::Tag => !names_only_defaults,
        _ => occasion.git_ref.may_pass(passes),
    })
}

fn value(occasion: &Occasion, name: &str) -> Value {
    match name {
        "build.source" => Value::text(&occasion.source),
        "build.branch" => occasion.git_ref.name(),
        "build.tag" => occasion.git_ref.tag_or(Value::Null),
        "pipeline.default_branch" => occasion.default_branch(),
        _ if name.starts_with("build.pull_request.") && !occasion.is_pull_request() => Value::Null,
        "build.pull_request.id" | "build.pull_request.base_branch" => Value::CountsAs(true),
        "build.pull_request.labels" if occasion.event == Event::PullRequest => Value::List(Vec::new()),
        "build.pull_request.draft" if occasion.event == Event::PullRequest => Value::Bool(false),
        _ => Value::Unknown,
    }
}
