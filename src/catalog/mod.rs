//! The data in `programs/`, `signals/` and `stacks/`: loaded, typed and validated.

mod added;
mod agents;
mod checks;
mod clause;
mod linter;
mod package_managers;
mod programs;
mod rule;
mod settings;
mod signal;
mod stack;
mod validate;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use foldhash::HashMap;
use serde::de::DeserializeOwned;

pub(crate) use agents::{Agent, Budget, Fallback, RuleFolder, Unguarded, agents};
pub(crate) use checks::{BarSource, BarSpec, Carrier, CheckRole, CheckSpec, RuleSettings};
pub(crate) use clause::{Clause, CommandClause, FileClause, Look, Test};
pub(crate) use linter::Linter;
pub(crate) use package_managers::{LockfileSyntax, Lockfiles, PackageManager, is_lockfile};
pub(crate) use programs::{HookReader, Program, Runner, Takes, TaskCall, TaskTable, Wrapper, grammar};
pub(crate) use rule::{Rule, RulePage};
pub(crate) use settings::{Release, SettingsFile, Switch, ToolSettings};
pub(crate) use signal::{FixClass, Group, Scope, Signal};
pub(crate) use stack::{Action, BuildStep, Cache, Extract, Language, Pin, Reach, Role, Stack, Tool};
pub(crate) use validate::Vocabulary;

use crate::parse::text::line_at;
use crate::support::paths;

mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}
pub(crate) use embedded::{RECIPE_FILES, SIGNAL_FILES, STACK_FILES};

const CATCH_ALL: &str = "catch-all";
pub(crate) const SCANNERS: &str = include_str!("../../programs/scanners.toml");

#[derive(Clone)]
pub(crate) struct Catalog {
    /// Sorted by id.
    pub(crate) signals: Vec<Arc<Signal>>,
    /// Sorted by id.
    pub(crate) stacks: Vec<Arc<Stack>>,
    /// The tools and languages that belong to no stack.
    pub(crate) catch_all: Arc<Stack>,
    tools_by_program: HashMap<String, Vec<Arc<Tool>>>,
    tools_by_id: HashMap<String, Arc<Tool>>,
    /// The stack whose file has a tool's settings.
    settings_by_tool: HashMap<String, Arc<Stack>>,
    checks_by_id: HashMap<String, Arc<CheckSpec>>,
    /// By the id of a tool, the checks that can run through it.
    checks_by_carrier: HashMap<String, Vec<Arc<CheckSpec>>>,
    /// The name of each action, with the stack whose file has it.
    actions: Vec<(String, Arc<Stack>)>,
    /// The indices of each extension's stack and language.
    by_extension: HashMap<String, (Option<usize>, Option<usize>)>,
}

impl Catalog {
    /// A test validates the embedded files, so a scan does not pay for that.
    pub(crate) fn built_in() -> &'static Self {
        static CATALOG: OnceLock<Catalog> = OnceLock::new();
        CATALOG.get_or_init(|| Self::load(SIGNAL_FILES, STACK_FILES).expect("the embedded data is valid"))
    }

    /// Also loads what else every scan asks for, which a core can do while another lists the tree.
    pub(crate) fn built_in_with_its_tables() -> &'static Self {
        let _ = (grammar(), agents(), PackageManager::all());
        Self::built_in()
    }

    pub(crate) fn load(signal_files: &[(&str, &str)], stack_files: &[(&str, &str)]) -> Result<Self> {
        let read_signal = |(path, json): &(&str, &str)| {
            Ok(Arc::new(Signal { id: paths::stem(path).to_owned(), ..read_embedded(path, json)? }))
        };
        let read_stack = |(path, json): &(&str, &str)| Ok(Arc::new(completed(read_embedded(path, json)?)));
        let signals = signal_files.iter().map(read_signal).collect::<Result<_>>()?;
        let mut stacks: Vec<Arc<Stack>> = stack_files.iter().map(read_stack).collect::<Result<_>>()?;
        let position = stacks.iter().position(|stack| stack.id == CATCH_ALL);
        let catch_all = stacks.remove(position.ok_or_else(|| anyhow!("stacks/{CATCH_ALL}.toml is missing"))?);
        // Without its file a stack is still found, so that it is judged and reported instead of vanishing.
        for language in &catch_all.languages {
            if let Some(id) = &language.stack
                && stacks.iter().all(|stack| stack.id != *id)
            {
                stacks.push(Arc::new(Stack::without_file(id, language)));
            }
        }
        Ok(Self::assemble(signals, stacks, catch_all))
    }

    /// The built-in stack that is used in place of a repository's own file for the same language, if there is one.
    pub(crate) fn replacement_for(&self, path: &str, text: &str) -> Result<Option<&Stack>> {
        let added: Stack = read(path, text)?;
        let overlaps =
            |stack: &Stack| stack.id == added.id || added.sources.iter().any(|it| stack.sources.contains(it));
        Ok(self.files().find(|stack| stack.replaces_added && !stack.is_added && overlaps(stack)))
    }

    /// This catalog with one more stack, which may not replace another: that would change a criterion.
    pub(crate) fn with_stack(&self, path: &str, text: &str, vocabulary: &Vocabulary) -> Result<Self> {
        let mut stack = completed(read(path, text)?);
        added::confine(&mut stack, self).map_err(|problem| anyhow!("{path}: {problem}"))?;
        let stack = Arc::new(stack);
        let stacks = self.stacks.iter().cloned().chain([Arc::clone(&stack)]).collect();
        let catalog = Self::assemble(self.signals.clone(), stacks, Arc::clone(&self.catch_all));
        validate::stack(&stack, &catalog, vocabulary).map_err(|problem| anyhow!("{path}: {problem}"))?;
        Ok(catalog)
    }

    fn assemble(mut signals: Vec<Arc<Signal>>, mut stacks: Vec<Arc<Stack>>, catch_all: Arc<Stack>) -> Self {
        signals.sort_by(|a, b| a.id.cmp(&b.id));
        stacks.sort_by(|a, b| a.id.cmp(&b.id));
        let mut tools_by_program: HashMap<String, Vec<Arc<Tool>>> = HashMap::default();
        for tool in stacks.iter().chain([&catch_all]).flat_map(|stack| &stack.tools) {
            for program in tool.programs() {
                let tools = tools_by_program.entry(program.to_owned()).or_default();
                if !tools.iter().any(|known| Arc::ptr_eq(known, tool)) {
                    tools.push(Arc::clone(tool));
                }
            }
        }
        // From the last to the first, so that the first wins.
        let tools = stacks.iter().chain([&catch_all]).flat_map(|stack| &stack.tools).rev();
        let tools_by_id = tools.map(|tool| (tool.id.clone(), Arc::clone(tool))).collect();
        let mut by_extension: HashMap<String, (_, _)> = HashMap::default();
        for (index, stack) in stacks.iter().enumerate().rev() {
            stack.sources.iter().for_each(|it| by_extension.entry(it.clone()).or_default().0 = Some(index));
        }
        for (index, language) in catch_all.languages.iter().enumerate().rev() {
            language.sources.iter().for_each(|it| by_extension.entry(it.clone()).or_default().1 = Some(index));
        }
        let mut settings_by_tool = HashMap::default();
        for stack in stacks.iter().chain([&catch_all]).rev() {
            settings_by_tool.extend(stack.settings.keys().map(|tool| (tool.clone(), Arc::clone(stack))));
        }
        let mut checks_by_id = HashMap::default();
        let mut checks_by_carrier: HashMap<String, Vec<Arc<CheckSpec>>> = HashMap::default();
        for (id, check) in stacks.iter().chain([&catch_all]).flat_map(|stack| &stack.checks) {
            checks_by_id.insert(id.clone(), Arc::clone(check));
            for tool in check.through.iter().flat_map(|carrier| &carrier.tools).collect::<BTreeSet<_>>() {
                checks_by_carrier.entry(tool.clone()).or_default().push(Arc::clone(check));
            }
        }
        let mut actions = Vec::new();
        for stack in stacks.iter().chain([&catch_all]) {
            actions.extend(stack.actions.keys().map(|name| (name.clone(), Arc::clone(stack))));
        }
        Self {
            actions,
            signals,
            stacks,
            catch_all,
            tools_by_program,
            tools_by_id,
            settings_by_tool,
            checks_by_id,
            checks_by_carrier,
            by_extension,
        }
    }

    /// Every stack, then the catch-all.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Stack> {
        self.stacks.iter().chain([&self.catch_all]).map(AsRef::as_ref)
    }

    pub(crate) fn signal(&self, id: &str) -> Option<&Signal> {
        self.signals.iter().map(AsRef::as_ref).find(|signal| signal.id == id)
    }

    /// Like `signal`, for an id that a person typed.
    pub(crate) fn signal_named(&self, id: &str) -> Result<&Signal> {
        self.signal(id).ok_or_else(|| {
            let hint = suggestion(id, self.signals.iter().map(|signal| signal.id.as_str()));
            anyhow!("unknown signal `{id}`; {}", hint.as_deref().unwrap_or("`readylint explain` lists them"))
        })
    }

    pub(crate) fn stack(&self, id: &str) -> Option<&Stack> {
        self.stacks.iter().map(AsRef::as_ref).find(|stack| stack.id == id)
    }

    pub(crate) fn stack_of_source(&self, path: &str) -> Option<&Stack> {
        Some(&self.stacks[self.by_extension.get(paths::extension(path))?.0?])
    }

    pub(crate) fn language_of(&self, path: &str) -> Option<&Language> {
        self.language_by_extension(paths::extension(path))
    }

    pub(crate) fn language_by_extension(&self, extension: &str) -> Option<&Language> {
        Some(&self.catch_all.languages[self.by_extension.get(extension)?.1?])
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.files().flat_map(|stack| &stack.tools).map(AsRef::as_ref)
    }

    pub(crate) fn tool(&self, id: &str) -> Option<&Tool> {
        self.tools_by_id.get(id).map(AsRef::as_ref)
    }

    pub(crate) fn tools_of(&self, program: &str) -> impl Iterator<Item = &Tool> {
        self.tools_by_program.get(program).into_iter().flatten().map(AsRef::as_ref)
    }

    pub(crate) fn action(&self, name: &str) -> Option<&Action> {
        let (known, stack) = self.actions.iter().find(|(known, _)| crate::pattern::wildcard(known, name))?;
        stack.actions.get(known)
    }

    pub(crate) fn settings(&self, tool: &str) -> Option<&ToolSettings> {
        self.settings_by_tool.get(tool)?.settings.get(tool)
    }

    pub(crate) fn check(&self, id: &str) -> Option<&CheckSpec> {
        self.checks_by_id.get(id).map(AsRef::as_ref)
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &CheckSpec> {
        self.files().flat_map(|stack| stack.checks.values()).map(AsRef::as_ref)
    }

    pub(crate) fn checks_through(&self, tool: &Tool) -> impl Iterator<Item = &CheckSpec> + use<'_> {
        self.checks_by_carrier.get(&tool.id).into_iter().flatten().map(AsRef::as_ref)
    }

    pub(crate) fn cache(&self, name: &str) -> Option<&Cache> {
        self.files().flat_map(|stack| &stack.caches).find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, it)| it)
    }

    /// The command behind the id of a published pre-commit hook.
    pub(crate) fn hook(&self, id: &str) -> Option<&str> {
        self.files().find_map(|stack| stack.hooks.get(id)).map(String::as_str)
    }
}

/// Reads a data file as `build.rs` embeds it.
pub(crate) fn read_embedded<T: DeserializeOwned>(path: &str, json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| anyhow!("{path}, read as JSON: {error}"))
}

/// Reads a TOML data file, naming the file, the line and the nearest known key on an error.
pub(crate) fn read<T: DeserializeOwned>(path: &str, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| line_at(text, span.start));
        let message = error.message();
        let mut quoted = message.split('`').skip(1).step_by(2);
        let hint = quoted.next().filter(|_| message.starts_with("unknown ")).and_then(|unknown| {
            let known: Vec<&str> = quoted.collect();
            let is_key = message.starts_with("unknown field");
            Some(match suggestion(unknown, known.iter().copied()) {
                _ if known.is_empty() => return None,
                Some(hint) => format!("unknown {} `{unknown}`; {hint}", if is_key { "key" } else { "value" }),
                None if is_key => format!("unknown key `{unknown}`; the keys here are {}", known.join(", ")),
                // A value that is close to no known one may be a credential in the wrong place, and is not repeated.
                None => format!("the value must be one of {}", known.join(", ")),
            })
        });
        // Serde names Rust's types.
        let plain = crate::pattern::regex!(r"expected (?:f64|[iu]\d+|usize)$").replace(message, "expected a number");
        anyhow!("{path}:{line}: {}", hint.as_deref().unwrap_or(&plain))
    })
}

/// Only where a known word is near: a typo of it, or its start.
pub(crate) fn suggestion<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const NEAR: f64 = 0.8;
    let scored = known.into_iter().map(|it| (strsim::jaro_winkler(word, it), it));
    let (_, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(likeness, _)| *likeness >= NEAR)?;
    Some(format!("did you mean `{nearest}`?"))
}

/// Fills in what a stack's file leaves to be understood.
fn completed(mut stack: Stack) -> Stack {
    stack.locked_packages.extend(package_managers::locked_packages(&stack.id));
    for (id, check) in &mut stack.checks {
        if let Some(check) = Arc::get_mut(check) {
            check.id.clone_from(id);
        }
    }
    for tool in stack.tools.iter_mut().filter_map(Arc::get_mut) {
        if tool.handles.is_empty() {
            tool.handles.clone_from(&stack.sources);
        }
        if tool.packages_from.is_empty() {
            tool.packages_from.clone_from(&stack.packages_from);
        }
    }
    stack
}
