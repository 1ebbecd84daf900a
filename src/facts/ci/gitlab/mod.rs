//! GitLab CI: jobs, their scripts and child pipelines.

mod config;
mod pipelines;
mod policy;
mod rules;
mod variables;

use config::{ENTRY_FILES, Pipeline, Placed, Sources};
pub(crate) use pipelines::{GitlabPipelines, Presence};
use rules::Share;

use super::occasions::Occasion;
use super::{Ci, Environment, Job, MAX_ITEMS, Provider, Step, TOO_MANY_JOBS};
use crate::evidence::Link;
use crate::facts::Declarations;
use crate::facts::graph::ROOT;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::regex;

/// GitLab's own limit on children of children.
const MAX_CHILD_DEPTH: usize = 2;

pub(super) fn read<'a>(facts: &Declarations<'a>, ci: &mut Ci<'a>) {
    let Some(entry) = facts.tree.first("", &ENTRY_FILES) else { return };
    if facts.is_blank(entry) {
        return;
    }
    ci.files.push(entry);
    let outer = Step { occasions: variables::all_occasions(), shell: ShellOptions::STRICT, ..Step::default() };
    Reader { facts, ci, entry, visited: 0 }.pipeline(&Sources::of(facts, entry), &outer, 0);
}

struct Reader<'r, 'a> {
    facts: &'r Declarations<'a>,
    ci: &'r mut Ci<'a>,
    entry: &'a str,
    visited: usize,
}

impl<'a> Reader<'_, 'a> {
    /// `outer` is what each step inherits. For a child pipeline, that comes from the job which triggers it.
    fn pipeline(&mut self, sources: &Sources<'a>, outer: &Step<'a>, depth: usize) {
        let pipeline = Pipeline::of(sources);
        for include in &sources.external {
            self.ci.add_external(self.facts, Job::new(Provider::GitLab, self.entry, include.clone()), outer);
        }
        for (name, shares) in rules::shares_of_jobs(&pipeline, &outer.occasions, sources.is_incomplete()) {
            self.visited += 1;
            if self.visited > MAX_ITEMS {
                return self.facts.tree.warn(self.entry, 1, TOO_MANY_JOBS);
            }
            let step_for = |share: Share| Step {
                occasions: share.occasions,
                loss: share.loss.or(outer.loss.clone()),
                environment: environment(&pipeline, name, &outer.environment),
                ..outer.clone()
            };
            let templates: Vec<Step<'a>> = shares.into_iter().map(step_for).collect();
            match pipeline.key(name, "trigger") {
                Some(trigger) if depth < MAX_CHILD_DEPTH => {
                    templates.into_iter().for_each(|template| self.child(trigger, template, depth));
                }
                _ if templates.is_empty() => {}
                _ => self.ci.jobs.extend(job(&pipeline, self.entry, name, &templates)),
            }
        }
    }

    fn child(&mut self, (file, trigger): Placed<'_, 'a>, mut outer: Step<'a>, depth: usize) {
        let in_child = |occasion: &Occasion| Occasion { source: variables::CHILD.to_owned(), ..occasion.clone() };
        outer.occasions = outer.occasions.iter().map(in_child).collect();
        // Without a strategy, the job passes as soon as the child is created.
        if !trigger["strategy"].exists() {
            outer.loss.get_or_insert(Loss::by_setting("trigger", file, trigger.line));
        }
        self.pipeline(&Sources::of_child(self.facts, file, &trigger["include"]), &outer, depth + 1);
    }
}

/// What a parent pipeline passes down wins over the child's own variables.
fn environment(pipeline: &Pipeline<'_, '_>, name: &str, passed_down: &Environment) -> Environment {
    let global = pipeline.entries.get("variables").into_iter().flatten().rev().map(|(_, node)| *node);
    let own = pipeline.layers(name).into_iter().rev().map(|(_, node)| &node["variables"]);
    let mut environment: Environment = global.chain(own).flat_map(super::variables).collect();
    environment.extend(passed_down.iter());
    environment.set("CI_PROJECT_DIR", ROOT.to_owned());
    environment
}

fn job<'a>(pipeline: &Pipeline<'_, 'a>, entry: &'a str, name: &str, templates: &[Step<'a>]) -> Option<Job<'a>> {
    let &(file, node) = pipeline.entries.get(name)?.first()?;
    let lines = |key: Option<Placed<'_, 'a>>| -> Vec<ShellText<'a>> {
        pipeline.items(key).into_iter().map(|(file, line)| ShellText::of(file, line)).collect()
    };
    let scripts =
        [lines(pipeline.inherited(name, "before_script")), lines(Some(pipeline.key(name, "script")?))].concat();
    let after_script = pipeline.inherited(name, "after_script");
    // A job's image often is its tool.
    let fetched = pipeline.key(name, "image").is_some_and(|(_, image)| {
        !regex!(r"^(?:node|python|ruby|php|golang|rust|alpine|ubuntu|debian)\b").is_match(image["name"].or(image).str())
    });
    let mut job = Job::new(Provider::GitLab, entry, Link::new(file, node.line, name));
    let parallel = pipeline.node(name, "parallel");
    let cells = matrix_cells(&parallel["matrix"]);
    if parallel.number().is_some_and(|count| count >= 2.0) || cells.len() > 1 {
        job.parallel = Some(Link::new(file, parallel.line, "parallel"));
    }
    let cache = pipeline.inherited(name, "cache").filter(|(_, cache)| cache.has_content());
    job.cache = cache.map(|(file, cache)| Link::new(file, cache.line, "cache"));
    job.timeout_minutes = pipeline.inherited(name, "timeout").and_then(|(_, timeout)| minutes(timeout.str()));
    for template in templates {
        for cell in &cells {
            let mut step = Step { fetched, ..template.clone() };
            step.environment.extend(cell.iter());
            job.steps.push(Step { scripts: scripts.clone(), ..step.clone() });
            // It has a shell of its own, whose status does not count.
            if let Some((file, node)) = after_script {
                let loss = Some(Loss::by_setting("after_script", file, node.line));
                job.steps.push(Step { scripts: lines(after_script), loss, ..step });
            }
        }
    }
    Some(job)
}

fn matrix_cells(matrix: &Node) -> Vec<Environment> {
    const MAX_CELLS: usize = 200;
    let of_entry = |entry: &Node| {
        entry.entries().iter().fold(vec![Environment::default()], |cells, (name, values)| {
            let with = |cell: &Environment, value: &str| cell.iter().chain([(name.as_str(), value)]).collect();
            cells
                .iter()
                .flat_map(|cell| values.texts().into_iter().map(move |it| with(cell, it)))
                .take(MAX_CELLS)
                .collect()
        })
    };
    let cells: Vec<_> = matrix.items().iter().flat_map(of_entry).take(MAX_CELLS).collect();
    if cells.is_empty() { vec![Environment::default()] } else { cells }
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
