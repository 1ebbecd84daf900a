//! Azure Pipelines: stages, jobs, steps and local templates.

use super::{
    Ci, Environment, Job, MAX_DEPTH, MAX_ITEMS, Step, Triggers, excludes_default_branch, names_default_branch,
    substitute, variables,
};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::graph::ROOT;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::paths;
use crate::pattern::regex;

pub(super) fn read<'a>(facts: &Facts<'a>, ci: &mut Ci<'a>) {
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
    for file in conventional.into_iter().chain(in_folders).filter(|file| !facts.code(file).trim().is_empty()) {
        ci.files.push(file);
        let pipeline = facts.tree.data(file);
        let push = &pipeline["trigger"];
        let branches = push["branches"]["include"].or(push).texts();
        let only_tags = push["tags"].exists() && !push["branches"].exists();
        // Both triggers are on until they are turned off.
        let triggers = Triggers {
            pull_request: pipeline["pr"].str() != "none",
            default_push: (branches.is_empty() || names_default_branch(&branches))
                && !only_tags
                && !excludes_default_branch(&push["branches"]["exclude"].texts()),
        };
        let scope =
            Scope { file, parameters: parameters(&pipeline["parameters"]), step: Step { triggers, ..Step::default() } };
        let mut reader = Reader { facts, ci, pipeline: file, visited: 0 };
        let mut implicit = Job::new(file, Link::new(file, pipeline["steps"].line, "job"));
        reader.visit(&pipeline, &scope, &mut implicit, 0);
        ci.jobs.push(implicit);
    }
}

#[derive(Clone)]
struct Scope<'a> {
    file: &'a str,
    parameters: Environment,
    step: Step<'a>,
}

impl Scope<'_> {
    fn expand(&self, text: &str) -> String {
        let value = |name: &str| match name {
            "Build.SourcesDirectory" | "System.DefaultWorkingDirectory" | "Build.Repository.LocalPath" => {
                Some(ROOT.to_owned())
            }
            "pwd" => Some("$(pwd)".to_owned()),
            _ => name
                .strip_prefix("parameters.")
                .map_or_else(
                    || self.step.environment.get(name.trim_start_matches("variables.")),
                    |it| self.parameters.get(it),
                )
                .cloned(),
        };
        substitute(text, regex!(r"\$\{\{(.*?)\}\}|\$\(([\w.]+)\)"), value)
    }
}

/// Variables and parameters are a map, or a list of named entries.
fn parameters(node: &Node) -> Environment {
    let named =
        |item: &Node| Some((item["name"].text()?.to_owned(), item["value"].or(&item["default"]).text()?.to_owned()));
    if node.is_list() { node.items().iter().filter_map(named).collect() } else { variables(node) }
}

/// The script that one of Azure's built-in tasks stands for.
fn task_script(task: &str, inputs: &Node) -> Option<String> {
    let input = |name: &str, default: &str| inputs[name].text().unwrap_or(default).to_owned();
    Some(match task.split('@').next()?.to_ascii_lowercase().as_str() {
        "bash" | "powershell" | "cmdline" => {
            input("script", &format!("./{} {}", input("filePath", ""), input("arguments", "")))
        }
        "dotnetcorecli" => format!(
            "dotnet {} {} {}",
            input("custom", &input("command", "build")),
            input("projects", "").replace('\n', " "),
            input("arguments", "")
        ),
        "vstest" => "dotnet test".to_owned(),
        "npm" => format!("npm {}", input("customCommand", &input("command", "install"))),
        "maven" => format!(
            "mvn -f {} {} {}",
            input("mavenPomFile", "pom.xml"),
            input("goals", "package"),
            input("options", "")
        ),
        "gradle" => format!("./gradlew {} {}", input("tasks", "build"), input("options", "")),
        "go" => format!("go {} {}", input("customCommand", &input("command", "get")), input("arguments", "")),
        "sonarcloudanalyze" | "sonarqubeanalyze" => "sonar-scanner".to_owned(),
        _ => return None,
    })
}

struct Reader<'r, 'a> {
    facts: &'r Facts<'a>,
    ci: &'r mut Ci<'a>,
    pipeline: &'a str,
    visited: usize,
}

impl<'a> Reader<'_, 'a> {
    /// Reads a pipeline, stage, job, step or template call. Steps go to `job`.
    fn visit(&mut self, node: &Node, outer: &Scope<'a>, job: &mut Job<'a>, depth: usize) {
        self.visited += 1;
        if node["condition"].is_false() || node["enabled"].is_false() || self.visited > MAX_ITEMS * 4 {
            return;
        }
        let mut scope = outer.clone();
        scope.step.environment.extend(parameters(&node["variables"]).into_iter().chain(variables(&node["env"])));
        if node["continueOnError"].is_true() {
            scope.step.loss = Some(Loss::by_setting("continueOnError", scope.file, node["continueOnError"].line));
        }
        let is_powershell = node["pwsh"].or(&node["powershell"]).exists();
        scope.step.shell = if is_powershell { ShellOptions::POWERSHELL } else { ShellOptions::PLAIN };
        if regex!(r"ne\(variables\W+Build.Reason\W+PullRequest").is_match(node["condition"].str()) {
            scope.step.triggers.pull_request = false;
        }
        if let Some(template) = node["template"].text() {
            return self.template(template, node, scope, job, depth);
        }
        if let Some(name) = node["job"].text() {
            let mut job = Job::new(self.pipeline, Link::new(scope.file, node.line, name));
            job.name = node["displayName"].text().unwrap_or(name).to_owned();
            self.children(node, &scope, &mut job, depth);
            return self.ci.jobs.push(job);
        }
        self.children(node, &scope, job, depth);
        let inline = ["script", "bash", "pwsh", "powershell"].iter().map(|key| &node[*key]).find(|it| it.exists());
        let (task, inputs) = (node["task"].str(), &node["inputs"]);
        if task.starts_with("Cache@") {
            job.cache = Some(Link::new(scope.file, node.line, task));
        }
        if let Some(script) = inline.map(|it| it.str().to_owned()).or_else(|| task_script(task, inputs)) {
            let directory =
                scope.expand(node["workingDirectory"].or(&inputs["workingDirectory"]).or(&inputs["workingDir"]).str());
            let script = ShellText::new(scope.file, inline.unwrap_or(node).text_line, &scope.expand(&script));
            job.steps.push(Step {
                scripts: vec![script],
                directory,
                fetched: inline.is_none() && task.starts_with("Sonar"),
                ..scope.step
            });
        }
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
            if matches!(key.as_str(), "stages" | "jobs" | "steps" | "extends") || key.starts_with("${{") {
                children.items().iter().for_each(|child| self.visit(child, scope, job, depth));
            }
        }
    }

    fn template(&mut self, name: &str, call: &Node, mut scope: Scope<'a>, job: &mut Job<'a>, depth: usize) {
        let (link, local) = (Link::new(scope.file, call.line, name), name.trim_end_matches("@self"));
        let base = if local.starts_with('/') { "" } else { paths::parent(scope.file) };
        match self.facts.tree.file_at(base, local.trim_start_matches('/')) {
            Some(file) if depth < MAX_DEPTH => {
                let template = self.facts.tree.data(file);
                let given: Environment =
                    variables(&call["parameters"]).into_iter().map(|(name, it)| (name, scope.expand(&it))).collect();
                scope.parameters = parameters(&template["parameters"]).into_iter().chain(given).collect();
                scope.step.via.push(link);
                self.visit(&template, &Scope { file, ..scope }, job, depth + 1);
            }
            Some(_) => {}
            None => {
                job.steps.extend(self.ci.external_steps(self.facts, link, &scope.step));
                // A template that is extended is handed the pipeline's own stages or steps.
                self.children(&call["parameters"], &scope, job, depth);
            }
        }
    }
}
