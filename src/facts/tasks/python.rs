//! Python's task runners: tox, nox, invoke, poe, pdm, pixi and hatch.

use super::{Runner, ShellText, Task, TaskFile, embedded, manifests};
use crate::facts::Declarations;
use crate::parse::code::string_literals;
use crate::parse::text::{LineIndex, logical_lines};
use crate::parse::{Node, shell};
use crate::pattern::{Captures, regex};

const MAX_ENVIRONMENTS: usize = 300;

pub(super) fn scripts<'a>(facts: &Declarations<'a>, runner: Runner, file: &mut TaskFile<'a>) {
    let data = facts.tree.data(file.path);
    let own = |tool: &str| {
        if file.path.ends_with("pyproject.toml") { &data["tool"][tool] } else { data["tool"][tool].or(&data) }
    };
    match runner {
        Runner::Poe => manifests::table(own("poe")["tasks"].or(&own("taskipy")["tasks"]), "", file),
        Runner::Pdm => manifests::table(own("pdm")["scripts"].or(&own("rye")["scripts"]), "", file),
        Runner::Pixi => own("pixi").select("**.tasks").into_iter().for_each(|tasks| manifests::table(tasks, "", file)),
        _ => {
            for (name, environment) in own("hatch")["envs"].entries() {
                manifests::table(
                    &environment["scripts"],
                    &if name == "default" { String::new() } else { format!("{name}:") },
                    file,
                );
            }
        }
    }
    for script in file.tasks.iter_mut().flat_map(|task| &mut task.scripts) {
        *script = ShellText::recipe(script.path, script.line, &with_default_arguments(&script.text));
    }
}

/// Writes tox's `{posargs:default}` and hatch's `{args:default}` as shell.
fn with_default_arguments(text: &str) -> String {
    let text = regex!(r"\{(?:tox_?root|toxinidir|root)\}")
        .replace_all(text, ".")
        .replace("{envpython}", "python")
        .replace("{env_python}", "python");
    let text = regex!(r"\{(?:pos)?args(?::([^{}]*))?\}").replace_all(&text, "$${@:-$1}");
    regex!(r"(^|[^$])\{[^{}\s]+\}").replace_all(&text, "$1$${value}").into_owned()
}

/// The sessions of a noxfile, or the tasks of invoke's `tasks.py`.
pub(super) fn functions<'a>(facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
    let code = facts.code(file.path);
    let lines = LineIndex::new(&code);
    if !regex!(r"(?m)^(?:import|from) (?:nox|invoke)").is_match(&code) {
        return;
    }
    let commands = embedded::commands(file.path, &code);
    let heads: Vec<_> = regex!(r"(?m)^((?:@(?s:.)*?\n)*?)def (\w+)\(").captures_iter(&code).collect();
    for (index, head) in heads.iter().enumerate() {
        let offset = |head: &Captures<'_>| head.get(0).map_or(0, |it| it.start());
        let (start, end) = (offset(head), heads.get(index + 1).map_or(code.len(), offset));
        let body = lines.line(start)..lines.line(end) + usize::from(end == code.len());
        let name =
            regex!(r#"\bname\s*=\s*['"]([^'"]+)"#).captures(&head[1]).map_or(head[2].to_owned(), |it| it[1].to_owned());
        let mut task = Task::new(&name, file.path, body.start);
        task.scripts = commands.iter().filter(|command| body.contains(&command.line)).cloned().collect();
        task.needs = regex!(r"\b(\w+)\((?:session|ctx|c)\b")
            .captures_iter(&code[start..end])
            .map(|it| it[1].to_owned())
            .collect();
        if head[1].contains("session") && !head[1].contains("default=False") {
            file.default.push(name.clone());
        }
        file.tasks
            .extend(name.contains('_').then(|| Task::alias(&name.replace('_', "-"), &name, file.path, body.start)));
        file.tasks.push(task);
    }
    if let Some(chosen) = regex!(r"options\.sessions\s*=\s*[\[(]([^\])]*)").captures(&code) {
        file.default = string_literals(&chosen[1]).into_iter().map(str::to_owned).collect();
    }
}

pub(super) fn tox<'a>(facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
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

fn tox_ini(ini: &Node, file: &mut TaskFile<'_>) {
    file.default = environment_names(ini["tox"]["envlist"].or(&ini["tox"]["env_list"]).str());
    let base = &ini["testenv"];
    let sections = ini.entries().iter().filter_map(|(name, node)| Some((name.strip_prefix("testenv:")?, node)));
    let mut environments: Vec<(String, &Node)> =
        sections.flat_map(|(names, node)| environment_names(names).into_iter().map(move |it| (it, node))).collect();
    let factors =
        regex!(r"(?m)^([\w{},.-]+): ").captures_iter(base["commands"].str()).flat_map(|it| environment_names(&it[1]));
    let names: std::collections::BTreeSet<String> =
        file.default.iter().cloned().chain(factors).chain(["*".to_owned()]).collect();
    let listed = names.into_iter().filter(|name| base.exists() && environments.iter().all(|(known, _)| known != name));
    environments.extend(listed.map(|name| (name, base)).collect::<Vec<_>>());
    for (name, node) in environments {
        let commands = node["commands"].or(&base["commands"]);
        let mut task = Task::new(&name, file.path, node.line);
        for (number, line) in logical_lines(commands.str()) {
            let borrowed = |found: &Captures<'_>| ini[&found[1]][&found[2]].str().to_owned();
            for line in regex!(r"\{\[([^\]]+)\](\w+)\}").replace_all(&line, borrowed).lines() {
                // `lint: flake8` runs only in environments with that factor.
                let (factors, command) = regex!(r"^([\w!{},.-]+): +(.*)")
                    .captures(line)
                    .map_or((Vec::new(), line.to_owned()), |it| (environment_names(&it[1]), it[2].to_owned()));
                let has = |factor: &str| {
                    name.split('-').any(|it| it == factor.trim_start_matches('!')) != factor.starts_with('!')
                };
                if factors.is_empty()
                    || factors
                        .iter()
                        .any(|all| all.split('-').all(|it| has(it) || (name == "*" && it.starts_with("py"))))
                {
                    task.scripts.push(ShellText::recipe(
                        file.path,
                        commands.line + number - 1,
                        &with_default_arguments(&command),
                    ));
                }
            }
        }
        task.directory = with_default_arguments(node["changedir"].or(&node["change_dir"]).str());
        file.tasks.push(task);
    }
}

/// Expands `py3{11,12}-unit, lint`.
fn environment_names(list: &str) -> Vec<String> {
    let mut pending: Vec<String> =
        regex!(r"(?:[^\s,{]|\{[^}]*\})+").find_iter(list).map(|it| it.as_str().to_owned()).collect();
    pending.reverse();
    let mut names = Vec::new();
    while let Some(name) = pending.pop().filter(|_| names.len() < MAX_ENVIRONMENTS) {
        match regex!(r"^([^{]*)\{([^}]*)\}(.*)$").captures(&name) {
            Some(parts) => {
                pending.extend(parts[2].rsplit(',').map(|it| format!("{}{}{}", &parts[1], it.trim(), &parts[3])))
            }
            None => names.push(name),
        }
    }
    names
}
