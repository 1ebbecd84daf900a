//! What a GitHub step inherits from its workflow, job and callers, and the values that its expressions can name.

use super::context;
use super::matrix::COMPLETE;
use crate::evidence::Link;
use crate::facts::ci::condition::{Condition, Value};
use crate::facts::ci::occasions::{Occasion, Occasions};
use crate::facts::ci::{Call, Ci, Environment, Step, shell_of, substitute, variables};
use crate::facts::graph::ROOT;
use crate::facts::loss::Loss;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::regex;

#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub(super) step: Step<'a>,
    /// The matrix cell and the inputs, under their full names.
    pub(super) values: Environment,
    /// The `shell` that is set, as it is written.
    pub(super) shell: Option<String>,
    /// `runner.os`, where the runner's labels tell.
    system: Option<&'static str>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(occasions: Occasions) -> Self {
        let step = Step { occasions, shell: ShellOptions::ERREXIT, ..Step::default() };
        Self { step, values: Environment::default(), shell: None, system: None }
    }

    /// What a name stands for in every run.
    fn value(&self, name: &str) -> Value {
        let known = match name.split_once('.') {
            Some(("env", variable)) => self.step.environment.get(variable).map(Value::text),
            Some(("github", "workspace")) => Some(Value::text(ROOT)),
            Some(("matrix", _)) => self.matrix_value(name),
            _ => self.values.get(name).map(Value::of_scalar),
        };
        known.unwrap_or(Value::Unknown)
    }

    fn matrix_value(&self, name: &str) -> Option<Value> {
        if let Some(text) = self.values.get(name) {
            return Some(Value::of_scalar(text));
        }
        let is_object =
            self.values.iter().any(|(key, _)| key.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')));
        (self.values.get(COMPLETE).is_some() && !is_object).then_some(Value::Null)
    }

    /// What a name in a condition stands for in one run.
    pub(super) fn value_in(&self, occasion: &Occasion, name: &str) -> Value {
        match name.strip_prefix("github.") {
            Some(property) => context::value(occasion, property),
            None => self.value_in_condition(name),
        }
    }

    fn value_in_condition(&self, name: &str) -> Value {
        match self.system {
            Some(system) if name == "runner.os" => Value::text(system),
            _ => self.value(name).if_literal(),
        }
    }

    pub(super) fn expand(&self, text: &str) -> String {
        if !text.contains("${{") {
            return text.to_owned();
        }
        let reference = regex!(r"(?s)\$\{\{(.*?)\}\}");
        let evaluate = |expression: &str| {
            let expression = Condition::of_github(expression);
            // A value that holds an unknown variable can be passed on, but not compared.
            let is_lone_name = matches!(expression, Condition::Name(_));
            let value = |name: &str| if is_lone_name { self.value(name) } else { self.value(name).if_literal() };
            expression.value(&value).written()
        };
        let expanded = substitute(text, reference, evaluate);
        if !expanded.contains("${{") {
            return expanded;
        }
        // A matrix value can itself hold an expression.
        substitute(&expanded, reference, |expression| evaluate(expression).filter(|value| !value.contains("${{")))
    }

    pub(super) fn with_environment(&self, node: &Node) -> Self {
        let mut scope = self.clone();
        scope.step.environment.extend(variables(node).into_iter().map(|(name, value)| (name, self.expand(&value))));
        scope
    }

    /// Under a step's own `working-directory` and `shell`, or those of `defaults.run`.
    pub(super) fn running_as(mut self, node: &Node) -> Self {
        if let Some(directory) = node["working-directory"].text() {
            directory.clone_into(&mut self.step.directory);
        }
        if let Some(shell) = node["shell"].text() {
            self.shell = Some(shell.to_owned());
        }
        self
    }

    /// The shell of a `run` step. `None` where its script is in another language.
    pub(super) fn script_shell(&self) -> Option<ShellOptions> {
        let Some(written) = &self.shell else {
            let is_windows = self.system == Some("Windows");
            return Some(if is_windows { ShellOptions::POWERSHELL } else { ShellOptions::ERREXIT });
        };
        match self.expand(written).trim() {
            "bash" => Some(ShellOptions::STRICT),
            "sh" => Some(ShellOptions::ERREXIT),
            command if matches!(command.split(' ').next(), Some("python" | "node" | "ruby" | "perl")) => None,
            command => Some(shell_of(command)),
        }
    }

    /// The scope inside a step. `None` where its `if` never holds.
    pub(super) fn for_step(&self, file: &str, step: &Node) -> Option<Self> {
        let mut scope = self.with_environment(&step["env"]);
        if let Some(written) = step["if"].text() {
            let condition = Condition::of_github(written);
            // Most conditions ask about the matrix alone, and need not be tried on each run.
            let depends_on_run = condition.reads(&|name| name.starts_with("github.") || name.ends_with("()"));
            if depends_on_run {
                scope.step.occasions = scope.step.occasions.when(&condition, |run, name| scope.value_in(run, name));
            }
            if scope.step.occasions.is_empty() || !condition.may_hold(&|name| scope.value_in_condition(name)) {
                return None;
            }
        }
        scope.note_continue_on_error(file, step);
        Some(scope)
    }

    /// The scope inside one cell of a job that runs on these occasions.
    pub(super) fn for_job(&self, file: &str, job: &Node, cell: &Environment, occasions: &Occasions) -> Self {
        let mut scope = self.clone();
        scope.values.extend(cell.iter());
        scope.step.occasions = occasions.clone();
        scope.system = scope.system_of(&job["runs-on"]);
        let mut scope = scope.with_environment(&job["env"]);
        scope.note_continue_on_error(file, job);
        scope.running_as(&job["defaults"]["run"])
    }

    fn system_of(&self, runs_on: &Node) -> Option<&'static str> {
        let labels = self.expand(&runs_on["labels"].or(runs_on).texts().join(" ")).to_ascii_lowercase();
        // The name of an unknown value says nothing of the runner.
        if labels.contains('$') {
            return None;
        }
        let systems = [("windows", "Windows"), ("macos", "macOS"), ("ubuntu", "Linux"), ("linux", "Linux")];
        systems.into_iter().find(|(label, _)| labels.contains(label)).map(|(_, system)| system)
    }

    fn note_continue_on_error(&mut self, file: &str, node: &Node) {
        let setting = &node["continue-on-error"];
        let Some(written) = setting.text() else { return };
        let condition = Condition::of_github(written);
        let holds_in = |occasion: &Occasion| condition.holds(&|name| self.value_in(occasion, name)) == Some(true);
        if setting.is_true() || self.step.occasions.iter().all(holds_in) {
            self.step.loss = Some(Loss::by_setting("continue-on-error", file, setting.line));
        } else if self.step.occasions.iter().any(holds_in) {
            self.step.occasions = self.step.occasions.forgiving(holds_in);
        }
    }

    /// Notes a step or a job that `uses` something, for the job that is being read.
    pub(super) fn note_call(&self, ci: &mut Ci<'a>, link: &Link, node: &Node, is_unread: bool) {
        let name = node["uses"].str().split('@').next().unwrap_or_default().to_owned();
        let inputs = variables(&node["with"]).into_iter().map(|(name, value)| (name, self.expand(&value))).collect();
        let step = self.step.clone();
        ci.calls.push(Call { name, link: link.clone(), inputs, step, job: ci.jobs.len(), is_unread });
    }

    /// The scope inside a called workflow or action.
    pub(super) fn calling(&self, call: Link, declared: &Node, given: &Node) -> Self {
        let defaults = declared.entries().iter().map(|(name, input)| (name.clone(), input["default"].str().to_owned()));
        let inputs =
            defaults.chain(variables(given)).map(|(name, value)| (format!("inputs.{name}"), self.expand(&value)));
        let mut scope = Self { values: inputs.collect(), ..self.clone() };
        scope.step.via.push(call);
        scope
    }
}
