//! Buildkite. Whether pull requests build is a setting outside the repository, and on by default.

use super::condition::evaluate;
use super::{Ci, DEFAULT_BRANCHES, Job, Step, Triggers, excludes_default_branch, names_default_branch, variables};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;

pub(super) fn read<'a>(facts: &Facts<'a>, ci: &mut Ci<'a>) {
    for file in facts.tree.find_all("", &[".buildkite/*.y*ml", "buildkite.y*ml", "buildkite/pipeline.y*ml"]) {
        if !facts.code(file).trim().is_empty() {
            ci.files.push(file);
            let pipeline = facts.tree.data(file);
            let outer = Step {
                environment: variables(&pipeline["env"]),
                triggers: Triggers::BOTH,
                shell: ShellOptions::ERREXIT,
                ..Step::default()
            };
            read_steps(ci, file, pipeline["steps"].or(&pipeline), &outer);
        }
    }
}

fn read_steps<'a>(ci: &mut Ci<'a>, file: &'a str, steps: &Node, outer: &Step<'a>) {
    for node in steps
        .items()
        .iter()
        .filter(|node| !node["if"].is_false() && (!node["skip"].exists() || node["skip"].is_false()))
    {
        let mut step = Step { triggers: outer.triggers.and(triggers(node)), ..outer.clone() };
        step.environment.extend(variables(&node["env"]));
        let is_soft = node["soft_fail"].is_true()
            || node.select("soft_fail.exit_status").iter().any(|it| matches!(it.str(), "*" | "1"));
        step.loss = is_soft.then(|| Loss::by_setting("soft_fail", file, node["soft_fail"].line));
        read_steps(ci, file, &node["steps"], &step);
        let mut job =
            Job::new(file, Link::new(file, node.line, node["key"].or(&node["label"]).or(&node["name"]).str()));
        node["label"].or(&node["name"]).str().clone_into(&mut job.name);
        job.timeout_minutes = node["timeout_in_minutes"].number();
        let matrix = &node["matrix"];
        let has_cells = matrix.scalars().len() > 1
            || matrix.select("setup").iter().chain(&matrix.select("setup.*")).any(|it| it.scalars().len() > 1);
        job.parallel =
            (has_cells || node["parallelism"].number().is_some_and(|count| count >= 2.0)).then(|| job.link.clone());
        let mut plugins = node["plugins"].items().iter().flat_map(Node::entries);
        let cache = plugins.find(|(name, _)| name.contains("cache")).map_or(&node["cache"], |(_, plugin)| plugin);
        job.cache = cache.exists().then(|| Link::new(file, cache.line, "cache"));
        let values = if matrix.is_list() { matrix.texts() } else { vec!["${matrix}"] };
        for value in values {
            let script = |line: &Node| {
                let text = crate::pattern::regex!(r"\{\{\s*matrix[^}]*\}\}")
                    .replace_all(line.str(), |_: &crate::pattern::Captures<'_>| value);
                ShellText::new(file, line.text_line, &text.replace("$$", "$"))
            };
            job.steps.push(Step {
                scripts: node["command"].or(&node["commands"]).scalars().into_iter().map(script).collect(),
                ..step.clone()
            });
        }
        ci.jobs.push(job);
    }
}

fn triggers(step: &Node) -> Triggers {
    let (negated, named): (Vec<&str>, Vec<&str>) =
        step["branches"].words().into_iter().partition(|it| it.starts_with('!'));
    let is_open = named.is_empty() || named.contains(&"*");
    let may_hold = |branch: &str, request: &str| {
        let value = |name: &str| match name {
            "build.branch" => Some(branch.to_owned()),
            "build.pull_request.id" => Some(request.to_owned()),
            "pipeline.default_branch" => Some(if request.is_empty() { branch } else { "main" }.to_owned()),
            "build.tag" => Some(String::new()),
            _ => None,
        };
        step["if"].text().is_none_or(|condition| evaluate(condition, &value) != Some(false))
    };
    let excluded: Vec<&str> = negated.iter().map(|it| &it[1..]).collect();
    Triggers {
        pull_request: is_open && may_hold("feature", "1"),
        default_push: (is_open || names_default_branch(&named))
            && !excludes_default_branch(&excluded)
            && DEFAULT_BRANCHES.iter().any(|it| may_hold(it, "")),
    }
}
