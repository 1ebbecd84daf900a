//! The environments of tox, as tasks.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::python::with_default_arguments;
use super::{MAX_TASKS, ShellText, Task, TaskFile};
use crate::facts::Declarations;
use crate::parse::text::logical_lines;
use crate::parse::{Node, shell};
use crate::pattern::{Captures, regex};

pub(super) fn read<'a>(facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
    let data = facts.tree.data(file.path);
    let table = if file.path.ends_with("pyproject.toml") { &data["tool"]["tox"] } else { &data };
    if let Some(legacy) = table["legacy_tox_ini"].text() {
        let padded = "\n".repeat(table["legacy_tox_ini"].text_line - 1) + legacy;
        crate::parse::Format::Ini.parse(&padded).iter().for_each(|ini| tox_ini(ini, file));
    } else if file.path.ends_with(".ini") {
        tox_ini(table, file);
    } else {
        tox_toml(table, file);
    }
    if file.default.is_empty() {
        file.default.push("py".to_owned());
    }
}

fn tox_toml(table: &Node, file: &mut TaskFile<'_>) {
    file.default = table["env_list"].texts().into_iter().map(str::to_owned).collect();
    let base = &table["env_run_base"];
    let named = table["env"].entries().iter().map(|(name, node)| (name.as_str(), node));
    for (name, node) in named.chain(base.exists().then_some(("*", base))) {
        let script = |command: &Node| {
            let words = command.items().iter().map(|word| {
                word.text().map_or_else(
                    || format!("{{posargs:{}}}", word["default"].texts().join(" ")),
                    |it| if it.contains('{') { it.to_owned() } else { shell::quote(it) },
                )
            });
            ShellText::recipe(file.path, command.line, &with_default_arguments(&words.collect::<Vec<_>>().join(" ")))
        };
        let scripts = node["commands"].or(&base["commands"]).items().iter().map(script).collect();
        let directory = with_default_arguments(node["change_dir"].or(&base["change_dir"]).str());
        file.tasks.push(Task { scripts, directory, ..Task::new(name, file.path, node.line) });
    }
}

/// A line of `commands`. `lint: flake8` runs only in environments with that factor.
struct Command<'a> {
    /// It runs where the name has all the factors of one of these.
    conditions: Vec<Vec<Factor>>,
    script: ShellText<'a>,
}

struct Factor {
    name: String,
    is_negated: bool,
}

/// The commands of one section. A generated one has hundreds, and as many environments.
struct Section<'a> {
    commands: Vec<Command<'a>>,
    directory: String,
    /// By a factor, the commands that run only where the name has it. `None` has those that need none.
    by_factor: HashMap<Option<String>, Vec<usize>>,
}

impl<'a> Section<'a> {
    fn new(commands: Vec<Command<'a>>, directory: String) -> Self {
        let mut by_factor: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, command) in commands.iter().enumerate() {
            let needed = command.conditions.iter().map(|all| all.iter().rfind(|it| !it.is_negated));
            for factor in needed.chain(command.conditions.is_empty().then_some(None)) {
                by_factor.entry(factor.map(|it| it.name.clone())).or_default().push(index);
            }
        }
        Self { commands, directory, by_factor }
    }

    /// The indices of the commands that run in an environment.
    fn chosen(&self, name: &str) -> Vec<usize> {
        let factors: Vec<&str> = name.split('-').collect();
        let keys = factors.iter().map(|&it| Some(it.to_owned())).chain([None]);
        let likely: BTreeSet<usize> = match name {
            "*" => (0..self.commands.len()).collect(),
            _ => keys.filter_map(|key| self.by_factor.get(&key)).flatten().copied().collect(),
        };
        likely.into_iter().filter(|&index| self.commands[index].runs_in(&factors)).collect()
    }
}

impl Command<'_> {
    fn runs_in(&self, factors: &[&str]) -> bool {
        let holds = |Factor { name, is_negated }: &Factor| {
            factors.contains(&name.as_str()) != *is_negated
                || (factors == ["*"] && !is_negated && name.starts_with("py"))
        };
        self.conditions.is_empty() || self.conditions.iter().any(|all| all.iter().rev().all(holds))
    }
}

fn commands_of<'a>(ini: &Node, commands: &Node, path: &'a str) -> Vec<Command<'a>> {
    let mut found = Vec::new();
    for (number, line) in logical_lines(commands.str()) {
        let borrowed = |found: &Captures<'_>| ini[&found[1]][&found[2]].str().to_owned();
        for line in regex!(r"\{\[([^\]]+)\](\w+)\}").replace_all(&line, borrowed).lines() {
            let (conditions, text) = regex!(r"^([\w!{},.-]+): +(.*)")
                .captures(line)
                .map_or((Vec::new(), line.to_owned()), |it| (environment_names(&it[1]), it[2].to_owned()));
            let script = ShellText::recipe(path, commands.line + number - 1, &with_default_arguments(&text));
            let factor =
                |it: &str| Factor { name: it.trim_start_matches('!').to_owned(), is_negated: it.starts_with('!') };
            let conditions = conditions.iter().map(|all| all.split('-').map(factor).collect()).collect();
            found.push(Command { conditions, script });
        }
    }
    found
}

fn tox_ini(ini: &Node, file: &mut TaskFile<'_>) {
    file.default = environment_names(ini["tox"]["envlist"].or(&ini["tox"]["env_list"]).str());
    let base = &ini["testenv"];
    let sections = ini.entries().iter().filter_map(|(name, node)| Some((name.strip_prefix("testenv:")?, node)));
    let mut environments: Vec<(String, &Node)> =
        sections.flat_map(|(names, node)| environment_names(names).into_iter().map(move |it| (it, node))).collect();
    let factors =
        regex!(r"(?m)^([\w{},.-]+): ").captures_iter(base["commands"].str()).flat_map(|it| environment_names(&it[1]));
    let mut names: BTreeSet<String> = file.default.iter().cloned().chain(factors).chain(["*".to_owned()]).collect();
    environments.iter().for_each(|(name, _)| _ = names.remove(name));
    environments.extend(names.into_iter().filter(|_| base.exists()).map(|name| (name, base)));

    // A matrix of versions makes hundreds of environments, which share their section and most often their commands.
    let mut sections: HashMap<usize, Section<'_>> = HashMap::new();
    let mut seen: HashMap<(usize, Vec<usize>), usize> = HashMap::new();
    let mut kinds: HashMap<String, usize> = HashMap::new();
    for (name, node) in environments {
        let section = sections.entry(node.line).or_insert_with(|| {
            let directory = with_default_arguments(node["changedir"].or(&node["change_dir"]).str());
            Section::new(commands_of(ini, node["commands"].or(&base["commands"]), file.path), directory)
        });
        let chosen = section.chosen(&name);
        let scripts = chosen.iter().map(|index| section.commands[*index].script.clone()).collect();
        let is_versioned = !name.contains('*') && name.bytes().any(|it| it.is_ascii_digit());
        let first =
            if is_versioned { *seen.entry((node.line, chosen)).or_insert(file.tasks.len()) } else { file.tasks.len() };
        let is_variant = first != file.tasks.len();
        kinds.insert(name.clone(), first);
        file.tasks.push(Task {
            scripts,
            directory: section.directory.clone(),
            is_variant,
            ..Task::new(&name, file.path, node.line)
        });
    }
    let mut run = HashSet::new();
    file.default.retain(|name| kinds.get(name).is_none_or(|first| run.insert(*first)));
}

/// Expands `py3{11,12}-unit, lint`. It stops past the limit on tasks, of which their reader then warns.
fn environment_names(list: &str) -> Vec<String> {
    let mut pending: Vec<String> =
        regex!(r"(?:[^\s,{]|\{[^}]*\})+").find_iter(list).map(|it| it.as_str().to_owned()).collect();
    pending.reverse();
    let mut names = Vec::new();
    while let Some(name) = pending.pop().filter(|_| names.len() <= MAX_TASKS) {
        let group = name.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
        match group {
            Some((before, (choices, after))) => {
                pending.extend(choices.rsplit(',').map(|it| format!("{before}{}{after}", it.trim())));
            }
            None => names.push(name),
        }
    }
    names
}
