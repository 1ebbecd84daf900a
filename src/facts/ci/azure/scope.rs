//! What an Azure step inherits, and the values that its expressions can name.

use super::triggers::predefined;
use crate::facts::ci::condition::{Condition, Dialect, Value};
use crate::facts::ci::occasions::Occasion;
use crate::facts::ci::{Environment, Event, Step, substitute, variables};
use crate::facts::graph::ROOT;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::regex;

#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub(super) file: &'a str,
    pub(super) parameters: Environment,
    /// False where a template's caller sets its parameters under conditions of its own.
    pub(super) are_parameters_sure: bool,
    pub(super) is_on_windows: bool,
    pub(super) step: Step<'a>,
}

impl Scope<'_> {
    pub(super) fn expand(&self, text: &str) -> String {
        let value = |name: &str| match name {
            "Build.SourcesDirectory" | "System.DefaultWorkingDirectory" | "Build.Repository.LocalPath" => {
                Some(ROOT.to_owned())
            }
            "pwd" => Some("$(pwd)".to_owned()),
            _ => match name.strip_prefix("parameters.") {
                Some(parameter) => self.parameters.get(parameter).map(str::to_owned),
                None => self.step.environment.get(name.trim_start_matches("variables.")).map(str::to_owned),
            },
        };
        substitute(text, regex!(r"\$\{\{(.*?)\}\}|\$\(([\w.]+)\)"), value)
    }

    /// What a name in a condition stands for in one run. Names are in lowercase.
    pub(super) fn value(&self, occasion: &Occasion, name: &str) -> Value {
        let written = |values: &'_ Environment, name: &str| {
            values.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, text)| text.to_owned())
        };
        match name.split_once('.') {
            // Whoever starts a run by hand may choose its parameters.
            Some(("parameters", parameter)) if self.are_parameters_sure && occasion.event != Event::Manual => {
                written(&self.parameters, parameter).map_or(Value::Unknown, |text| Value::of_scalar(&text).if_literal())
            }
            Some(("variables", variable)) => predefined(occasion, variable)
                .or_else(|| computed(occasion, &written(&self.step.environment, variable)?))
                .unwrap_or(Value::Unknown),
            _ => Value::Unknown,
        }
    }

    /// Under a `pool`, whose image may come from each cell of the job's matrix.
    pub(super) fn note_pool(&mut self, node: &Node) {
        let pool = &node["pool"];
        if !pool.exists() {
            return;
        }
        let image = pool["vmImage"].or(&pool["name"]).or(pool).str();
        let is_windows = |image: &str| !image.contains('$') && image.to_ascii_lowercase().contains("windows");
        let cells = node["strategy"]["matrix"].entries();
        let variable = image.trim_start_matches("$(").trim_end_matches(')');
        self.is_on_windows = is_windows(&self.expand(image))
            || (!cells.is_empty() && cells.iter().all(|(_, cell)| is_windows(cell[variable].str())));
    }

    /// The shell behind a step's key. None of them stops at a failure.
    pub(super) fn shell(&self, key: &str) -> ShellOptions {
        match key {
            "pwsh" | "powershell" => ShellOptions::POWERSHELL,
            "script" if self.is_on_windows => ShellOptions::CMD,
            _ => ShellOptions::PLAIN,
        }
    }
}

/// The value of a variable such as `$[eq(variables['Build.Reason'], 'Manual')]`. One with a plain value is not known,
/// since a script may set it anew.
fn computed(occasion: &Occasion, written: &str) -> Option<Value> {
    let at_run_time = written.strip_prefix("$[").and_then(|rest| rest.strip_suffix(']'));
    let expression = at_run_time.or_else(|| template_expression(written))?;
    let value = |name: &str| {
        name.strip_prefix("variables.").and_then(|variable| predefined(occasion, variable)).unwrap_or(Value::Unknown)
    };
    Some(Condition::parse(Dialect::Azure, expression).value(&value))
}

/// What stands inside `${{ }}`.
pub(super) fn template_expression(text: &str) -> Option<&str> {
    Some(text.trim().strip_prefix("${{")?.strip_suffix("}}")?.trim())
}

/// Variables and parameters are a map, or a list of named entries.
pub(super) fn named_values(node: &Node) -> Environment {
    let named =
        |item: &Node| Some((item["name"].text()?.to_owned(), item["value"].or(&item["default"]).text()?.to_owned()));
    if node.is_list() { node.items().iter().filter_map(named).collect() } else { variables(node).into_iter().collect() }
}
