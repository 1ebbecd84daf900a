//! CircleCI. Its pipelines run on every push, so a job that no filter keeps to named branches checks pull requests.

mod workflow;

use super::occasions::{Occasion, Occasions};
use super::packaged::Packaged;
use super::{Ci, Environment, Event, Job, MAX_DEPTH, MAX_ITEMS, Provider, Step, shell_of, substitute, variables};
use crate::evidence::Link;
use crate::facts::Declarations;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::regex;

pub(super) fn read<'a>(facts: &Declarations<'a>, ci: &mut Ci<'a>) {
    for file in facts.tree.find_all("", &[".circleci/*.yml", ".circleci/*.yaml"]) {
        if facts.is_blank(file) {
            continue;
        }
        ci.files.push(file);
        let config = facts.tree.data(file);
        // A setup pipeline passes parameters of its own choice to the configuration that it continues with.
        let is_continued = facts.tree.data(".circleci/config.yml")["setup"].is_true();
        let declared = if is_continued { Node::absent() } else { &config["parameters"] };
        let pipeline_parameters = parameters(declared, Node::absent(), &Environment::default());
        let mut reader = Reader { facts, ci, file, config: &config, pipeline_parameters, visited: 0 };
        for (_, workflow) in config["workflows"].entries() {
            let occasions = workflow::occasions_of_jobs(workflow, &reader.pipeline_parameters);
            for (call, occasions) in workflow["jobs"].items().iter().zip(occasions) {
                let (name, options) = named(call);
                if !occasions.is_empty() {
                    reader.job(name, call.line, options, occasions);
                }
            }
        }
        if !config["workflows"].exists() && config["jobs"]["build"].exists() {
            reader.job("build", 1, Node::absent(), workflow::all_occasions());
        }
    }
}

/// A job or step is its name alone, or a map from its name to its options.
fn named(node: &Node) -> (&str, &Node) {
    node.entries().first().map_or((node.str(), Node::absent()), |(name, options)| (name, options))
}

fn parameters(declared: &Node, given: &Node, outer: &Environment) -> Environment {
    let defaults =
        declared.entries().iter().filter_map(|(name, it)| Some((name.clone(), it["default"].text()?.to_owned())));
    defaults.chain(variables(given)).map(|(name, value)| (name, expand(&value, outer))).collect()
}

fn expand(text: &str, parameters: &Environment) -> String {
    let text = regex!(r"<<\s*[#/^]\s*parameters\.[\w-]+\s*>>").replace_all(text, "");
    substitute(&text, regex!(r"<<\s*((?:parameters|pipeline|matrix)\.[\w.-]+)\s*>>"), |name| {
        parameters.get(name.split_once('.')?.1).map(str::to_owned)
    })
}

/// The parameters of each job that a matrix makes.
fn matrix_cells(matrix: &Node, base: Environment) -> Vec<Environment> {
    // CircleCI's own limit.
    const MAX_CELLS: usize = 128;
    let mut cells = vec![base];
    for (name, axis) in matrix.entries().iter().filter(|(_, axis)| !axis.texts().is_empty()) {
        let mut extended = Vec::new();
        for value in axis.texts().into_iter().take(MAX_CELLS) {
            for mut cell in cells.iter().cloned() {
                cell.set(name, value.to_owned());
                extended.push(cell);
            }
        }
        extended.truncate(MAX_CELLS);
        cells = extended;
    }
    cells
}

struct Reader<'r, 'a> {
    facts: &'r Declarations<'a>,
    ci: &'r mut Ci<'a>,
    file: &'a str,
    config: &'r Node,
    /// Their defaults, which hold on a push.
    pipeline_parameters: Environment,
    visited: usize,
}

impl<'a> Reader<'_, 'a> {
    fn job(&mut self, name: &str, line: usize, options: &Node, occasions: Occasions) {
        let definition = &self.config["jobs"][name];
        let mut job = Job::new(
            Provider::CircleCi,
            self.file,
            Link::new(self.file, if definition.exists() { definition.line } else { line }, name),
        );
        let mut template = Step {
            occasions,
            shell: self.shell(definition),
            environment: variables(&definition["environment"]).into_iter().collect(),
            ..Step::default()
        };
        let matrix = &options["matrix"]["parameters"];
        let is_parallel =
            definition["parallelism"].or(&options["parallelism"]).number().is_some_and(|count| count >= 2.0);
        job.parallel =
            (is_parallel || matrix.entries().iter().any(|(_, axis)| axis.items().len() > 1)).then(|| job.link.clone());
        if definition.exists() {
            let base = parameters(&definition["parameters"], options, &Environment::default());
            let cells = matrix_cells(matrix, base);
            // A job works in a subdirectory when it checks out above its working directory.
            let checkout =
                definition.select("steps.checkout.path").first().map(|path| path.str().trim_end_matches('/'));
            let inside =
                checkout.and_then(|root| crate::support::paths::strip(definition["working_directory"].str(), root));
            inside.unwrap_or_default().clone_into(&mut template.directory);
            for cell in &cells {
                for steps in [&options["pre-steps"], &definition["steps"], &options["post-steps"]] {
                    self.steps(steps, cell, &template, &mut job, 0);
                }
            }
        } else if name.contains('/') {
            self.orb(name, line, options, &template, &mut job, true);
        }
        self.ci.jobs.push(job);
    }

    fn steps(&mut self, steps: &Node, values: &Environment, template: &Step<'a>, job: &mut Job<'a>, depth: usize) {
        for node in steps.items().iter().filter(|_| depth < MAX_DEPTH) {
            self.visited += 1;
            let (name, options) = named(node);
            let command = &self.config["commands"][name];
            match name {
                _ if self.visited > MAX_ITEMS * 4 => return,
                "run" => {
                    let step = self.run(options, values, template);
                    if !job.steps.contains(&step) {
                        job.steps.push(step);
                    }
                }
                "restore_cache" => job.cache = Some(Link::new(self.file, node.line, name)),
                "when" | "unless" => {
                    let condition = workflow::logic(&options["condition"]);
                    let condition = if name == "unless" { condition.negated() } else { condition };
                    let value =
                        |run: &Occasion, name: &str| workflow::value(run, name, &self.pipeline_parameters, values);
                    let inner = Step { occasions: template.occasions.when(&condition, value), ..template.clone() };
                    if !inner.occasions.is_empty() {
                        self.steps(&options["steps"], values, &inner, job, depth + 1);
                    }
                }
                _ if command.exists() => {
                    let values = parameters(&command["parameters"], options, values);
                    self.steps(&command["steps"], &values, template, job, depth + 1);
                }
                _ if name.contains('/') => self.orb(name, node.line, options, template, job, false),
                _ => {}
            }
        }
    }

    fn run(&self, options: &Node, values: &Environment, template: &Step<'a>) -> Step<'a> {
        let (script, mut step) = (options["command"].or(options), template.clone());
        step.scripts.push(ShellText::new(self.file, script.text_line, &expand(script.str(), values)));
        step.environment.extend(variables(&options["environment"]));
        if let Some(directory) = options["working_directory"].text() {
            step.directory = regex!(r"^~/[\w-]+/?").replace(&expand(directory, values), "").into_owned();
        }
        if let Some(shell) = options["shell"].text() {
            step.shell = shell_of(&expand(shell, values));
        }
        if options["background"].is_true() {
            step.loss = Some(Loss::by_setting("background", self.file, options["background"].line));
        }
        if options["when"].str() == "on_fail" {
            step.occasions = step.occasions.iter().map(|occasion| occasion.waiting_for(Event::Other)).collect();
        }
        step
    }

    /// The shell that a job or its executor sets, or else the default of its system.
    fn shell(&self, job: &Node) -> ShellOptions {
        let executor_name = job["executor"]["name"].or(&job["executor"]).str();
        let executor = &self.config["executors"][executor_name];
        if let Some(shell) = job["shell"]
            .or(&job["executor"]["shell"])
            .or(&job["machine"]["shell"])
            .or(&executor["shell"])
            .or(&executor["machine"]["shell"])
            .text()
        {
            return shell_of(shell);
        }
        let orb = executor_name.split_once('/').map_or("", |(orb, _)| self.config["orbs"][orb].str());
        let image = job["machine"].or(&executor["machine"])["image"].str();
        if orb.starts_with("circleci/windows@") || image.starts_with("windows") {
            return ShellOptions::POWERSHELL;
        }
        ShellOptions::STRICT
    }

    fn orb(&mut self, name: &str, line: usize, options: &Node, template: &Step<'a>, job: &mut Job<'a>, is_job: bool) {
        let call = Link::new(self.file, line, name);
        let known = Packaged::orb(name);
        if known.is_some_and(|orb| orb.caches(options)) {
            job.cache = Some(call.clone());
        }
        if let Some(script) = known.and_then(|orb| orb.script(options)) {
            let directory = known.and_then(|orb| orb.directory(options)).unwrap_or(&template.directory).to_owned();
            job.steps.push(Step {
                scripts: vec![ShellText::new(self.file, line, &script)],
                directory,
                ..template.clone()
            });
        } else if is_job {
            job.steps.extend(self.ci.external_steps(self.facts, call, template));
        } else {
            job.steps.extend(self.facts.declared_steps(&call, template).unwrap_or_default());
            self.steps(&options["steps"], &Environment::default(), template, job, MAX_DEPTH - 1);
        }
    }
}
