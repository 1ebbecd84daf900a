//! CircleCI. Its pipelines run on every push, so a job that no filter keeps to named branches checks pull requests.

use super::{
    Ci, Environment, Job, MAX_DEPTH, MAX_ITEMS, Step, Triggers, excludes_default_branch, names_default_branch,
    substitute, variables,
};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::tasks::ShellText;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::regex;

pub(super) fn read<'a>(facts: &Facts<'a>, ci: &mut Ci<'a>) {
    for file in facts.tree.find_all("", &[".circleci/*.yml", ".circleci/*.yaml"]) {
        if facts.code(file).trim().is_empty() {
            continue;
        }
        ci.files.push(file);
        let config = facts.tree.data(file);
        let mut reader = Reader { facts, ci, file, config: &config, visited: 0 };
        for (_, workflow) in config["workflows"].entries() {
            for call in workflow["jobs"].items() {
                let (name, options) = named(call);
                let triggers = if workflow["triggers"].exists() {
                    Triggers::default()
                } else {
                    triggers(&options["filters"]["branches"])
                };
                reader.job(name, call.line, options, triggers);
            }
        }
        if !config["workflows"].exists() && config["jobs"]["build"].exists() {
            reader.job("build", 1, Node::absent(), Triggers::BOTH);
        }
    }
}

/// A job or step is its name alone, or a map from its name to its options.
fn named(node: &Node) -> (&str, &Node) {
    node.entries().first().map_or((node.str(), Node::absent()), |(name, options)| (name, options))
}

fn triggers(branches: &Node) -> Triggers {
    let (only, ignored) = (branches["only"].texts(), branches["ignore"].texts());
    let is_everything = |patterns: &[&str]| patterns.iter().any(|it| matches!(*it, "/.*/" | "/^.*$/" | "/.+/"));
    let is_open = (only.is_empty() || is_everything(&only)) && !is_everything(&ignored);
    Triggers {
        pull_request: is_open || only.iter().any(|it| it.contains("pull")),
        default_push: (is_open || names_default_branch(&only)) && !excludes_default_branch(&ignored),
    }
}

fn parameters(declared: &Node, given: &Node, outer: &Environment) -> Environment {
    let defaults =
        declared.entries().iter().filter_map(|(name, it)| Some((name.clone(), it["default"].text()?.to_owned())));
    defaults.chain(variables(given)).map(|(name, value)| (name, expand(&value, outer))).collect()
}

fn expand(text: &str, parameters: &Environment) -> String {
    let text = regex!(r"<<\s*[#/^]\s*parameters\.[\w-]+\s*>>").replace_all(text, "");
    substitute(&text, regex!(r"<<\s*((?:parameters|pipeline|matrix)\.[\w.-]+)\s*>>"), |name| {
        parameters.get(name.split_once('.')?.1).cloned()
    })
}

/// What the jobs and commands of CircleCI's own language orbs run.
fn orb_command(name: &str, options: &Node) -> Option<String> {
    let option = |name: &str, default: &str| options[name].text().unwrap_or(default).to_owned();
    Some(match name {
        "node/test" => format!("npm run {}", option("run-command", "test")),
        "node/run" => format!("npm run {}", option("npm-run", &option("yarn-run", &option("pnpm-run", "")))),
        "node/install-packages" => "npm ci".to_owned(),
        "python/install-packages" => "pip install -r requirements.txt".to_owned(),
        "python/test" => format!("python -m {}", option("test-tool", "unittest")),
        "ruby/install-deps" => "bundle install".to_owned(),
        "ruby/rspec-test" => "bundle exec rspec".to_owned(),
        "ruby/rubocop-check" => "bundle exec rubocop".to_owned(),
        "go/test" => "go test ./...".to_owned(),
        "rust/test" | "rust/clippy" | "rust/build" => format!("cargo {}", &name[5..]),
        "maven/test" => format!("mvn {}", option("command", "verify")),
        "gradle/test" => "gradle test".to_owned(),
        _ => return None,
    })
}

struct Reader<'r, 'a> {
    facts: &'r Facts<'a>,
    ci: &'r mut Ci<'a>,
    file: &'a str,
    config: &'r Node,
    visited: usize,
}

impl<'a> Reader<'_, 'a> {
    fn job(&mut self, name: &str, line: usize, options: &Node, triggers: Triggers) {
        let definition = &self.config["jobs"][name];
        let mut job =
            Job::new(self.file, Link::new(self.file, if definition.exists() { definition.line } else { line }, name));
        let mut template = Step {
            triggers,
            shell: ShellOptions::STRICT,
            environment: variables(&definition["environment"]),
            ..Step::default()
        };
        let matrix = &options["matrix"]["parameters"];
        let is_parallel =
            definition["parallelism"].or(&options["parallelism"]).number().is_some_and(|count| count >= 2.0);
        job.parallel =
            (is_parallel || matrix.entries().iter().any(|(_, axis)| axis.items().len() > 1)).then(|| job.link.clone());
        if definition.exists() {
            let base = parameters(&definition["parameters"], options, &Environment::new());
            let axes = matrix
                .entries()
                .iter()
                .flat_map(|(name, axis)| axis.texts().into_iter().map(move |it| (name.clone(), it.to_owned())));
            let mut cells: Vec<Environment> =
                axes.map(|value| base.clone().into_iter().chain([value]).collect()).collect();
            if cells.is_empty() {
                cells.push(base);
            }
            // A job works in a subdirectory when it checks out above its working directory.
            let checkout =
                definition.select("steps.checkout.path").first().map(|path| path.str().trim_end_matches('/'));
            let inside = checkout.and_then(|root| crate::paths::strip(definition["working_directory"].str(), root));
            inside.unwrap_or_default().clone_into(&mut template.directory);
            for cell in &cells {
                self.steps(&definition["steps"], cell, &template, &mut job, 0);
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
                    let (script, mut step) = (options["command"].or(options), template.clone());
                    step.scripts.push(ShellText::new(self.file, script.text_line, &expand(script.str(), values)));
                    step.environment.extend(variables(&options["environment"]));
                    if let Some(directory) = options["working_directory"].text() {
                        step.directory = regex!(r"^~/[\w-]+/?").replace(&expand(directory, values), "").into_owned();
                    }
                    job.steps.push(step);
                }
                "restore_cache" => job.cache = Some(Link::new(self.file, node.line, name)),
                "when" if options["condition"].is_false() => {}
                "when" | "unless" => self.steps(&options["steps"], values, template, job, depth + 1),
                _ if command.exists() => {
                    let values = parameters(&command["parameters"], options, values);
                    self.steps(&command["steps"], &values, template, job, depth + 1);
                }
                _ if name.contains('/') => self.orb(name, node.line, options, template, job, false),
                _ => {}
            }
        }
    }

    fn orb(&mut self, name: &str, line: usize, options: &Node, template: &Step<'a>, job: &mut Job<'a>, is_job: bool) {
        let call = Link::new(self.file, line, name);
        let caches = regex!(
            r"^(?:node/(?:test|run|install-packages)|python/(?:test|install-packages)|ruby/install-deps|go/load-cache|(?:maven|gradle)/(?:test|with_cache))$"
        );
        if caches.is_match(name) && !options["with-cache"].is_false() {
            job.cache = Some(call.clone());
        }
        if let Some(script) = orb_command(name, options) {
            let directory = options["app-dir"].text().unwrap_or(&template.directory).to_owned();
            job.steps.push(Step {
                scripts: vec![ShellText::new(self.file, line, &script)],
                directory,
                ..template.clone()
            });
        } else if is_job {
            job.steps.extend(self.ci.external_steps(self.facts, call, template));
        } else {
            job.steps.extend(self.facts.declared_steps(&call, template).unwrap_or_default());
            self.steps(&options["steps"], &Environment::new(), template, job, MAX_DEPTH - 1);
        }
    }
}
