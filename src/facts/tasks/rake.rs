//! Rakefiles, and the tasks that the usual gems add to them.

use super::{ShellText, Task, TaskFile, embedded};
use crate::facts::Declarations;
use crate::parse::text::{indentation, numbered};
use crate::pattern::regex;

/// What a line names, the task that this defines by default, and what that runs.
const PROVIDED: [(&str, &str, &str); 9] = [
    ("RSpec::Core::RakeTask", "spec", "rspec"),
    ("Rake::TestTask", "test", "minitest"),
    ("Minitest::TestTask", "test", "minitest"),
    ("RuboCop::RakeTask", "rubocop", "rubocop"),
    ("standard/rake", "standard", "standardrb"),
    ("Steep::RakeTask", "steep", "steep check"),
    ("Reek::Rake::Task", "reek", "reek"),
    ("FlayTask", "flay", "flay"),
    ("Cucumber::Rake::Task", "cucumber", "cucumber"),
];

pub(super) fn read<'a>(facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
    file.default.push("default".to_owned());
    let more = facts.tree.find_all(file.dir, &["lib/tasks/*.rake", "rakelib/*.rake", "tasks/*.rake"]);
    for path in std::iter::once(file.path).chain(more) {
        let code = facts.code(path);
        file.is_open |= regex!(r"(?m)^\s*(?:require|load|import)\b|load_tasks").is_match(&code);
        read_file(path, &code, file);
    }
    if let Some(line) =
        numbered(&facts.code(file.path)).find(|(_, text)| text.contains("load_tasks")).map(|(line, _)| line)
    {
        let has_rspec = facts.dependency(&[file.dir], &["rspec-rails"], &[]).is_some();
        let (name, runs) = if has_rspec { ("spec", "rspec") } else { ("test", "rails test") };
        file.tasks
            .push(Task { scripts: vec![ShellText::new(file.path, line, runs)], ..Task::new(name, file.path, line) });
        file.tasks.push(Task::alias("default", name, file.path, line));
    }
}

fn read_file<'a>(path: &'a str, code: &str, file: &mut TaskFile<'a>) {
    let mut commands = embedded::commands(path, code);
    commands.sort_by_key(|command| command.line);
    let names = |text: &str| -> Vec<String> {
        let text = regex!(r"%[iw][\[(]|\bdo\b.*|\{.*").replace_all(text, " ");
        regex!(r"[A-Za-z_][\w:-]*\w").find_iter(&text).map(|it| it.as_str().to_owned()).collect()
    };
    // Each open namespace with its indentation, and the open task with its.
    let mut namespaces: Vec<(usize, String)> = Vec::new();
    let mut open: Option<(usize, usize)> = None;
    for (number, line) in numbered(code).filter(|(_, line)| !line.trim().is_empty()) {
        let depth = indentation(line);
        while namespaces.pop_if(|(outer, _)| *outer >= depth).is_some() {}
        open = open.filter(|(outer, _)| *outer < depth);
        let prefix: String = namespaces.iter().map(|(_, name)| format!("{name}:")).collect();
        if let Some(found) = regex!(r#"^\s*namespace[\s(]+[:'"]([\w-]+)"#).captures(line) {
            namespaces.push((depth, found[1].to_owned()));
        } else if let Some(found) =
            regex!(r#"^\s*(?:multi)?task[\s(]+(?:['"]([\w:-]+)['"]|:?([\w-]+))(.*)"#).captures(line)
        {
            let name = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
            let needs = names(&found[3]).into_iter().flat_map(|need| [format!("{prefix}{need}"), need]);
            open = Some((depth, file.tasks.len()));
            file.tasks.push(Task { needs: needs.collect(), ..Task::new(&format!("{prefix}{name}"), path, number) });
        } else if let Some((class, default, runs)) = PROVIDED.iter().find(|(class, ..)| line.contains(class)) {
            let given = line.split_once(class).and_then(|(_, rest)| names(rest).into_iter().nth(1));
            let name = format!("{prefix}{}", given.as_deref().unwrap_or(default));
            file.tasks
                .push(Task { scripts: vec![ShellText::new(path, number, runs)], ..Task::new(&name, path, number) });
        }
        if let Some((_, index)) = open {
            let task = &mut file.tasks[index];
            let from_here = &commands[commands.partition_point(|command| command.line < number)..];
            task.scripts.extend(from_here.iter().take_while(|command| command.line == number).cloned());
            task.needs.extend(regex!(r#"Rake::Task\[[:'"]([\w:-]+)"#).captures_iter(line).map(|it| it[1].to_owned()));
        }
    }
}
