//! Justfiles: recipes, aliases, variables, imports and modules.

use std::collections::HashMap;

use super::{ShellText, Task, TaskFile};
use crate::facts::Declarations;
use crate::facts::graph::ROOT;
use crate::parse::code::string_literals;
use crate::parse::shell::ShellOptions;
use crate::parse::text::logical_lines;
use crate::pattern::{Captures, regex};
use crate::support::paths;

pub(super) fn read<'a>(facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
    // Each file with the prefix of its recipes' names and their directory.
    let (mut pending, mut seen) = (vec![(file.path, String::new(), String::new())], Vec::new());
    while let Some((path, prefix, directory)) = pending.pop() {
        if seen.contains(&path) {
            continue;
        }
        seen.push(path);
        let (dir, text) = (paths::parent(path), facts.tree.text(path));
        for found in regex!(r#"(?m)^(?:import\??|mod\??\s+([\w-]+))[ \t]*(?:['"]([^'"]+)['"])?"#).captures_iter(&text) {
            let module = found.get(1).map_or("", |name| name.as_str());
            let places = found.get(2).map_or(module, |it| it.as_str());
            let places = [
                places.to_owned(),
                format!("{places}.just"),
                format!("{places}/mod.just"),
                format!("{places}/justfile"),
            ];
            match places.iter().find_map(|place| facts.tree.file_at(dir, place)) {
                Some(next) if module.is_empty() => pending.push((next, prefix.clone(), directory.clone())),
                Some(next) => {
                    pending.push((next, format!("{prefix}{module}::"), paths::child(ROOT, paths::parent(next))))
                }
                None => file.is_open = true,
            }
        }
        recipes(path, &text, &prefix, &directory, file);
    }
    file.default.extend(
        file.tasks.iter().find(|task| !task.scripts.is_empty() || task.needs.len() > 1).map(|it| it.name.clone()),
    );
}

fn recipes<'a>(path: &'a str, text: &str, prefix: &str, directory: &str, file: &mut TaskFile<'a>) {
    let mut values: HashMap<String, String> = HashMap::new();
    for assignment in regex!(r#"(?m)^(export\s+)?([\w-]+)\s*:=\s*(.*)"#).captures_iter(text) {
        if let Some(value) = string_literals(&assignment[3]).pop().filter(|_| !assignment[3].starts_with('`')) {
            values.insert(assignment[2].to_owned(), value.to_owned());
            file.environment.extend(assignment.get(1).map(|_| (assignment[2].to_owned(), value.to_owned())));
        }
    }
    let setting = regex!(r"(?m)^set shell\s*:=(.*)").captures(text).and_then(|found| found.get(1));
    let shell = ShellOptions::of_command(string_literals(setting.map_or("", |it| it.as_str())));
    let (mut locals, mut moved, mut is_script, mut in_recipe) = (values.clone(), None, false, false);
    for (number, line) in logical_lines(text) {
        if let Some(task) = file.tasks.last_mut().filter(|_| in_recipe && line.starts_with([' ', '\t'])) {
            let value = |found: &Captures<'_>| match found[1].trim() {
                "justfile_directory()" | "justfile_dir()" => paths::child(ROOT, file.dir),
                "just_executable()" => "just".to_owned(),
                name => crate::secrets::substitute(name, locals.get(name).map_or("${just_value}", String::as_str)),
            };
            let line = regex!(r"\{\{(.*?)\}\}").replace_all(line.trim(), value);
            is_script |= task.scripts.is_empty() && line.starts_with("#!");
            match task.scripts.last_mut().filter(|_| is_script) {
                Some(open) => open.text.extend([
                    "\n".repeat((number - open.line).saturating_sub(open.text.matches('\n').count())),
                    line.into_owned(),
                ]),
                None if is_script => {
                    let own = ShellOptions::of_command(line.split_whitespace());
                    task.scripts.push(ShellText::new(path, number, &line).in_shell(own));
                }
                None => task.scripts.push(ShellText::recipe(path, number, &line).in_shell(shell)),
            }
        } else if let Some(alias) = regex!(r"^alias\s+([\w-]+)\s*:=\s*([\w:-]+)").captures(&line) {
            file.tasks.push(Task::alias(
                &format!("{prefix}{}", &alias[1]),
                &format!("{prefix}{}", &alias[2]),
                path,
                number,
            ));
            in_recipe = false;
        } else if line.starts_with('[') && line.contains("working-directory") {
            moved = string_literals(&line).pop().map(str::to_owned);
        } else if let Some(head) = regex!(r#"^@?([\w-]+)((?:[^:'"]|'[^']*'|"[^"]*")*):([^=][^#]*|$)"#).captures(&line) {
            locals = values.clone();
            for (position, parameter) in
                regex!(r#"([*+]?)\$?([\w-]+)(?:=(?:'([^']*)'|"([^"]*)"|\S+))?"#).captures_iter(&head[2]).enumerate()
            {
                let default = parameter.get(3).or(parameter.get(4)).map_or("", |it| it.as_str());
                let default = if crate::secrets::is_held_by(&parameter[2], default) { "***" } else { default };
                let argument = if parameter[1].is_empty() { (position + 1).to_string() } else { "@".to_owned() };
                locals.insert(parameter[2].to_owned(), format!("${{{argument}:-{default}}}"));
            }
            let needs = regex!(r#"\(\s*([\w:-]+)[^)]*\)|([\w:-]+)"#)
                .captures_iter(&head[3])
                .filter_map(|it| it.get(1).or(it.get(2)));
            file.tasks.push(Task {
                needs: needs.map(|need| format!("{prefix}{}", need.as_str())).collect(),
                directory: moved.take().unwrap_or_else(|| directory.to_owned()),
                ..Task::new(&format!("{prefix}{}", &head[1]), path, number)
            });
            (is_script, in_recipe) = (false, true);
        }
    }
}
