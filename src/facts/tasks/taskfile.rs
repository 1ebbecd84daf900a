//! Taskfiles of go-task, with their local includes.

use super::{ShellText, Task, TaskFile};
use crate::facts::Declarations;
use crate::facts::graph::ROOT;
use crate::facts::loss::Loss;
use crate::parse::Node;
use crate::parse::shell::ShellOptions;
use crate::pattern::{Captures, regex};
use crate::support::paths;

const MAX_FILES: usize = 200;

pub(super) fn read<'a>(facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
    file.default.push("default".to_owned());
    // Each file with the prefix of its tasks' names and their directory.
    let (mut files, mut next) = (vec![(file.path, String::new(), String::new())], 0);
    while let Some((path, prefix, directory)) = files.get(next).cloned().filter(|_| next < MAX_FILES) {
        let data = facts.tree.data(path);
        for (namespace, include) in data["includes"].entries() {
            let target = paths::join(paths::parent(path), include["taskfile"].or(include).str());
            let found = target
                .and_then(|it| facts.tree.file(&it).or_else(|| facts.tree.first(&it, super::Runner::Task.files())));
            let prefix = if include["flatten"].is_true() { prefix.clone() } else { format!("{prefix}{namespace}:") };
            file.is_open |= found.is_none();
            files.extend(found.map(|found| (found, prefix, include["dir"].text().unwrap_or(&directory).to_owned())));
        }
        for (name, node) in data["tasks"].entries() {
            let expand = |text: &str| {
                let value = |found: &Captures<'_>| match found[1].trim().trim_start_matches('.') {
                    "CLI_ARGS" => "$@".to_owned(),
                    "ROOT_DIR" => paths::child(ROOT, file.dir),
                    "TASKFILE_DIR" => paths::child(ROOT, paths::parent(path)),
                    name => {
                        let written = node["vars"][name].or(&data["vars"][name]).text();
                        let literal = written.filter(|it| !it.contains("{{"));
                        crate::secrets::substitute(name, literal.unwrap_or("${task_value}"))
                    }
                };
                regex!(r"\{\{(.*?)\}\}").replace_all(text, value).into_owned()
            };
            let qualified =
                |name: &str| name.strip_prefix(':').map_or_else(|| format!("{prefix}{name}"), str::to_owned);
            let mut task = Task::new(&qualified(name), path, node.line);
            let commands = if node.is_map() { node["cmds"].or(&node["cmd"]) } else { node };
            let called = node["deps"].items().iter().map(|it| it["task"].or(it)).chain(commands.select("task"));
            task.needs = called.filter_map(Node::text).map(qualified).collect();
            for command in commands.items().iter().filter(|it| it["cmd"].or(it).text().is_some()) {
                let script = command["cmd"].or(command);
                let ignoring = [&command["ignore_error"], &node["ignore_error"]].into_iter().find(|it| it.is_true());
                let loss = ignoring.map(|setting| Loss::by_setting("ignore_error", path, setting.line));
                // Task's own interpreter always has `errexit`.
                let options = [&data["set"], &node["set"], &command["set"]].into_iter().flat_map(Node::texts);
                let shell = ShellOptions::ERREXIT.after_set(options);
                task.scripts.push(ShellText {
                    loss,
                    shell,
                    ..ShellText::new(path, script.text_line, &expand(script.str()))
                });
            }
            task.directory = node["dir"].text().map_or_else(|| directory.clone(), expand);
            let aliases =
                node["aliases"].texts().into_iter().map(|it| Task::alias(&qualified(it), &task.name, path, node.line));
            file.tasks.extend(aliases.collect::<Vec<_>>().into_iter().chain([task]));
        }
        next += 1;
    }
}
