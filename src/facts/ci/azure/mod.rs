//! Azure Pipelines: stages, jobs, steps and local templates.

mod scope;
mod skips;
mod triggers;

use scope::{Scope, named_values, template_expression};
use skips::Skips;

use super::condition::{Condition, Dialect, SUCCESS, Value};
use super::occasions::{Occasion, Occasions};
use super::packaged::Packaged;
use super::{Ci, Event, Job, MAX_DEPTH, MAX_ITEMS, Provider, Step, variables};
use crate::evidence::Link;
use crate::facts::Declarations;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::support::paths;

pub(super) fn read<'a>(facts: &Declarations<'a>, ci: &mut Ci<'a>) {
    let conventional = facts.tree.find_all("", &["azure-pipelines*.y*ml", ".azure-pipelines*.y*ml", ".vsts-ci.y*ml"]);
    let folders = [
        ".azure-pipelines/*.y*ml",
        "azure-pipelines/*.y*ml",
        ".azure/*.y*ml",
        ".azuredevops/*.y*ml",
        ".pipelines/*.y*ml",
        "*/azure-pipelines*.y*ml",
        "eng/pipelines/*.y*ml",
    ];
    // In a folder, only a file with a trigger is a pipeline. The others are its templates.
    let has_trigger = |file: &&str| {
        !conventional.contains(file) && ["trigger", "pr"].iter().any(|key| facts.tree.data(file)[*key].exists())
    };
    let in_folders: Vec<_> = facts.tree.find_all("", &folders).into_iter().filter(has_trigger).collect();
    for file in conventional.into_iter().chain(in_folders).filter(|file| !facts.is_blank(file)) {
        ci.files.push(file);
        let pipeline = facts.tree.data(file);
        let scope = Scope {
            file,
            parameters: named_values(&pipeline["parameters"]),
            are_parameters_sure: true,
            is_on_windows: false,
            step: Step { occasions: triggers::occasions(&pipeline), ..Step::default() },
        };
        let mut reader =
            Reader { facts, ci, pipeline: file, visited: 0, stages: Skips::default(), jobs: Skips::default() };
        let mut implicit = Job::new(Provider::Azure, file, Link::new(file, pipeline["steps"].line, "job"));
        reader.visit(&pipeline, &scope, &mut implicit, 0);
        ci.jobs.push(implicit);
    }
}

struct Reader<'r, 'a> {
    facts: &'r Declarations<'a>,
    ci: &'r mut Ci<'a>,
    pipeline: &'a str,
    visited: usize,
    stages: Skips,
    jobs: Skips,
}

impl<'a> Reader<'_, 'a> {
    /// Reads a pipeline, stage, job, step or template call. Steps go to `job`.
    fn visit(&mut self, node: &Node, outer: &Scope<'a>, job: &mut Job<'a>, depth: usize) {
        self.visited += 1;
        if node["enabled"].is_false() || self.visited > MAX_ITEMS * 4 {
            return;
        }
        let mut scope = outer.clone();
        scope.step.environment.extend(named_values(&node["variables"]).iter());
        scope.step.environment.extend(variables(&node["env"]));
        scope.note_pool(node);
        scope.step.occasions = self.occasions(node, &scope);
        if scope.step.occasions.is_empty() {
            return;
        }
        let goes_on = &node["continueOnError"];
        if goes_on.is_true() || scope.expand(goes_on.str()).eq_ignore_ascii_case("true") {
            scope.step.loss = Some(Loss::by_setting("continueOnError", scope.file, goes_on.line));
        }
        if let Some(template) = node["template"].text() {
            return self.template(template, node, scope, job, depth);
        }
        if let Some(name) = node["job"].or(&node["deployment"]).text() {
            let mut job = Job::new(Provider::Azure, self.pipeline, Link::new(scope.file, node.line, name));
            job.name = node["displayName"].text().unwrap_or(name).to_owned();
            self.children(node, &scope, &mut job, depth);
            return self.ci.jobs.push(job);
        }
        self.children(node, &scope, job, depth);
        add_step(node, scope, job);
    }

    /// Those of the scope on which a stage, job or step runs, going by its `condition` and its `dependsOn`.
    fn occasions(&mut self, node: &Node, scope: &Scope<'a>) -> Occasions {
        let present = &scope.step.occasions;
        let is_stage = node["stage"].exists();
        if is_stage {
            self.jobs = Skips::default();
        }
        let skips = if is_stage { &mut self.stages } else { &mut self.jobs };
        let ready = skips.ready(present, &node["dependsOn"], is_stage);
        // A condition replaces the default one, which is `succeeded()`.
        let mut runs = match node["condition"].text() {
            None => ready,
            Some(text) => {
                let condition = Condition::parse(Dialect::Azure, template_expression(text).unwrap_or(text));
                present.when(&condition, |occasion, name| match name {
                    SUCCESS if !ready.has(occasion) => Value::Bool(false),
                    _ => scope.value(occasion, name),
                })
            }
        };
        if let Some(name) = node["stage"].or(&node["job"]).or(&node["deployment"]).text() {
            skips.note(&scope.expand(name), present, &runs);
        }
        if is_stage && node["trigger"].str() == "manual" {
            runs = runs.iter().map(|occasion| occasion.waiting_for(Event::Manual)).collect();
        }
        runs
    }

    fn children(&mut self, node: &Node, scope: &Scope<'a>, job: &mut Job<'a>, depth: usize) {
        let strategy = &node["strategy"];
        if strategy["matrix"].entries().len() > 1 || strategy["parallel"].number().is_some_and(|count| count >= 2.0) {
            job.parallel = Some(Link::new(scope.file, strategy.line, "strategy"));
        }
        if node["steps"].exists() {
            // Zero asks for the longest time that the agent allows.
            job.timeout_minutes =
                job.timeout_minutes.or(node["timeoutInMinutes"].number().filter(|minutes| *minutes > 0.0));
        }
        for (key, children) in node.entries() {
            if matches!(key.as_str(), "stages" | "jobs" | "steps" | "extends") {
                self.list(children, scope, job, depth);
            }
        }
        // A deployment job has its steps in the hooks of its strategy, such as `runOnce.deploy`.
        for steps in strategy.select("*.*.steps") {
            self.list(steps, scope, job, depth);
        }
        self.insertions(node, scope, &mut scope.step.occasions.clone(), job, depth);
    }

    fn list(&mut self, list: &Node, scope: &Scope<'a>, job: &mut Job<'a>, depth: usize) {
        let mut undecided = scope.step.occasions.clone();
        for item in list.items() {
            if item.entries().iter().all(|(key, _)| key.starts_with("${{")) {
                self.insertions(item, scope, &mut undecided, job, depth);
            } else {
                self.visit(item, scope, job, depth);
            }
        }
    }

    /// Reads what stands under keys such as `${{ if … }}`. `undecided` holds the occasions on which no branch of the
    /// current `if` was surely taken, and carries over to the next item of a list.
    fn insertions(
        &mut self,
        node: &Node,
        outer: &Scope<'a>,
        undecided: &mut Occasions,
        job: &mut Job<'a>,
        depth: usize,
    ) {
        for (key, children) in node.entries() {
            let Some(expression) = template_expression(key) else { continue };
            let mut scope = outer.clone();
            let mut is_certain = false;
            match expression.split_once(char::is_whitespace).unwrap_or((expression, "")) {
                (keyword @ ("if" | "elseif"), text) => {
                    if keyword == "if" {
                        *undecided = outer.step.occasions.clone();
                    }
                    let condition = Condition::parse(Dialect::Azure, text);
                    let holds = |occasion: &Occasion| condition.holds(&|name| outer.value(occasion, name));
                    scope.step.occasions = undecided.filter(|occasion| holds(occasion) != Some(false));
                    is_certain = undecided.iter().all(|occasion| holds(occasion).is_some());
                    *undecided = undecided.filter(|occasion| holds(occasion) != Some(true));
                }
                ("else", _) => scope.step.occasions = undecided.clone(),
                _ => {}
            }
            if !scope.step.occasions.is_empty() {
                self.list(children, &scope, job, depth);
                if !is_certain && !children.select("stage").is_empty() {
                    self.stages.forget_previous();
                }
            }
        }
    }

    fn template(&mut self, name: &str, call: &Node, mut scope: Scope<'a>, job: &mut Job<'a>, depth: usize) {
        let (link, local) = (Link::new(scope.file, call.line, name), name.trim_end_matches("@self"));
        let base = if local.starts_with('/') { "" } else { paths::parent(scope.file) };
        match self.facts.tree.file_at(base, local.trim_start_matches('/')) {
            Some(file) if depth < MAX_DEPTH => {
                let template = self.facts.tree.data(file);
                let given = call["parameters"].entries();
                let mut parameters = named_values(&template["parameters"]);
                for (name, value) in given {
                    match value.text() {
                        Some(text) => parameters.set(name, scope.expand(text)),
                        None => parameters.remove(name),
                    };
                }
                scope.parameters = parameters;
                scope.are_parameters_sure &= !given.iter().any(|(name, _)| name.starts_with("${{"));
                scope.step.via.push(link);
                self.visit(&template, &Scope { file, ..scope }, job, depth + 1);
            }
            Some(_) => {}
            None => {
                self.stages.forget_previous();
                job.steps.extend(self.ci.external_steps(self.facts, link, &scope.step));
                // A template that is extended is handed the pipeline's own stages or steps.
                self.children(&call["parameters"], &scope, job, depth);
            }
        }
    }
}

/// Adds the script that a step holds, or that its task stands for.
fn add_step<'a>(node: &Node, scope: Scope<'a>, job: &mut Job<'a>) {
    let inputs = &node["inputs"];
    let mut step = scope.step.clone();
    let mut directory = node["workingDirectory"].text();
    let (script, line);
    if let Some(key) = ["script", "bash", "pwsh", "powershell"].into_iter().find(|key| node[*key].exists()) {
        (script, line) = (node[key].str().to_owned(), node[key].text_line);
        step.shell = scope.shell(key);
    } else {
        let Some(task) = node["task"].text().and_then(Packaged::azure_task) else { return };
        if task.caches(inputs) {
            job.cache = Some(Link::new(scope.file, node.line, node["task"].str()));
        }
        let Some(command) = task.script(inputs) else { return };
        let inline = &inputs["script"];
        (script, line) = (command, inline.or(node).text_line);
        // A path to a script is called the same way from every shell.
        if let Some(key) = task.shell.as_deref().filter(|_| inline.exists()) {
            step.shell = scope.shell(key);
        }
        directory = directory.or(task.directory(inputs));
        step.fetched = task.fetched;
    }
    let ignores_status = node["ignoreLASTEXITCODE"].or(&inputs["ignoreLASTEXITCODE"]);
    // A script that ignores the last status may still end with one of its own.
    if ignores_status.is_true() && !script.contains("exit") && !script.contains("throw") {
        step.loss = Some(Loss::by_setting("ignoreLASTEXITCODE", scope.file, ignores_status.line));
    }
    step.directory = scope.expand(directory.unwrap_or_default());
    step.scripts = vec![ShellText::new(scope.file, line, &scope.expand(&script))];
    job.steps.push(step);
}
