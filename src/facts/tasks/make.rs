//! Makefiles: rules, variables and includes. Both sides of every conditional count.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::{ShellText, Task, TaskFile};
use crate::evidence::Location;
use crate::facts::Declarations;
use crate::facts::graph::ROOT;
use crate::facts::loss::Loss;
use crate::parse::code::closing;
use crate::parse::shell::ShellOptions;
use crate::parse::text::logical_lines;
use crate::pattern::{Captures, regex};
use crate::support::paths;

const MAX_DEPTH: usize = 20;

/// The bytes that expansion may produce for one Makefile.
const MAX_EXPANSION: usize = 16 << 20;

pub(super) fn read<'a>(facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
    let here = paths::child(ROOT, file.dir);
    let built_in = [("MAKE", "make"), ("CC", "cc"), ("CXX", "c++"), ("RM", "rm -f"), ("CURDIR", &here), ("PWD", &here)];
    let mut makefile = Makefile {
        variables: built_in.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect(),
        spent: Cell::new(0),
        files: Vec::new(),
        special_targets: HashMap::new(),
        has_computed_phony: false,
        sometimes_empty: Vec::new(),
    };
    makefile.read(facts, file.path, file);
    // Recipes are expanded last, when every variable has its final value.
    for task in &mut file.tasks {
        let lines = std::mem::take(&mut task.scripts);
        for line in lines {
            let expanded = makefile.expand(&makefile.without_optional_wrapper(&line.text), 0);
            match task.scripts.last_mut().filter(|_| makefile.special_targets.contains_key(".ONESHELL")) {
                Some(open) => open.text.extend(["\n", &ShellText::recipe(line.path, line.line, &expanded).text]),
                None => task
                    .scripts
                    .extend(logical_lines(&expanded).iter().map(|(_, it)| ShellText::recipe(line.path, line.line, it))),
            }
        }
    }
    let shell = makefile.shell();
    file.scripts_mut().for_each(|script| script.shell = shell);
    makefile.ignore_errors(file);
    makefile.skip_satisfied_targets(facts, file);
    if makefile.spent.get() > MAX_EXPANSION {
        facts.tree.warn(file.path, 1, format!("its variables expand to more than {} MiB", MAX_EXPANSION >> 20));
    }
    let first = file.tasks.iter().map(|task| task.name.clone()).find(|name| !name.contains('*'));
    file.default.extend(makefile.variables.get(".DEFAULT_GOAL").cloned().or(first));
    // Automake and configure add the standard targets.
    file.is_open |= matches!(paths::extension(file.path), "am" | "in");
}

struct Makefile<'a> {
    variables: HashMap<String, String>,
    spent: Cell<usize>,
    files: Vec<&'a str>,
    /// The prerequisites of targets such as `.PHONY`, with the place of the first.
    special_targets: HashMap<String, (Vec<String>, Location)>,
    has_computed_phony: bool,
    /// The variables that a conditional sets to nothing.
    sometimes_empty: Vec<String>,
}

impl<'a> Makefile<'a> {
    fn shell(&self) -> ShellOptions {
        let is_posix = self.special_targets.contains_key(".POSIX") && !self.variables.contains_key(".SHELLFLAGS");
        let command = self.expand("$(SHELL) $(.SHELLFLAGS)", 0);
        let options = ShellOptions::PLAIN.after_set(command.split_whitespace());
        ShellOptions { errexit: options.errexit || is_posix, ..options }
    }

    /// In `$(IN_DOCKER) pytest`, where the variable may be empty, pytest runs whichever way the condition goes.
    fn without_optional_wrapper(&self, recipe: &str) -> String {
        if self.sometimes_empty.is_empty() {
            return recipe.to_owned();
        }
        let wrapper = regex!(r"((?:^[\s@+-]*|(?:&&|;|\bthen|\bdo)[\s\\]+))\$[({]([\w.-]+)[)}] +(\w)");
        let without = |found: &Captures<'_>| match self.sometimes_empty.iter().any(|name| *name == found[2]) {
            true => format!("{}{}", &found[1], &found[3]),
            false => found[0].to_owned(),
        };
        wrapper.replace_all(recipe, without).into_owned()
    }

    /// `.IGNORE` does for the targets that it names, or else for all, what `-` does for a line.
    fn ignore_errors(&self, file: &mut TaskFile<'a>) {
        let Some((names, place)) = self.special_targets.get(".IGNORE") else { return };
        let tasks = file.tasks.iter_mut().filter(|task| names.is_empty() || names.contains(&task.name));
        for script in tasks.flat_map(|task| &mut task.scripts) {
            script.loss = Some(Loss::by_setting(".IGNORE", &place.path, place.line));
        }
    }

    /// A target with no prerequisite is up to date where a file or folder has its name, unless it is phony.
    fn skip_satisfied_targets(&self, facts: &Declarations<'a>, file: &mut TaskFile<'a>) {
        let phony = self.special_targets.get(".PHONY").map_or(&[][..], |(names, _)| names);
        // A list that is computed, or a file that is not read, may make any target phony.
        let always_makes = regex!(r"--always-make|(?:^| )-\w*B").is_match(&self.expand("$(MAKEFLAGS)", 0));
        if file.is_open || always_makes || self.has_computed_phony {
            return;
        }
        let dir = file.dir;
        let with_needs: HashSet<String> =
            file.tasks.iter().filter(|task| !task.needs.is_empty()).map(|task| task.name.clone()).collect();
        for task in file.tasks.iter_mut().filter(|task| !phony.contains(&task.name) && !with_needs.contains(&task.name))
        {
            if paths::join(dir, &task.name).is_some_and(|path| facts.tree.resolve(&path).is_some()) {
                task.scripts.clear();
            }
        }
    }

    fn read(&mut self, facts: &Declarations<'a>, path: &'a str, file: &mut TaskFile<'a>) {
        self.files.push(path);
        let mut lines = logical_lines(&facts.tree.text(path)).into_iter();
        let (mut rule, mut conditionals) = (0..0, 0_usize);
        while let Some((number, line)) = lines.next() {
            if line.starts_with('\t') && !rule.is_empty() {
                file.tasks[rule.clone()]
                    .iter_mut()
                    .for_each(|task| task.scripts.push(ShellText::new(path, number, &line)));
                continue;
            }
            let line = regex!(r"(?:^|[^\\])#.*")
                .replace(&line, |it: &Captures<'_>| it[0].split('#').next().unwrap_or_default().to_owned());
            let (keyword, rest) = line.trim().split_once([' ', '\t', '(']).unwrap_or((line.trim(), ""));
            match keyword {
                "" | "else" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" | "if" => conditionals += 1,
                "endif" => conditionals = conditionals.saturating_sub(1),
                "define" => {
                    let body: Vec<_> =
                        lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "endef").collect();
                    self.variables.insert(rest.trim_end_matches(['=', ':', ' ']).to_owned(), body.join("\n"));
                }
                "include" | "-include" | "sinclude" => {
                    self.include(facts, &self.expand(rest, 0), keyword == "include", file)
                }
                _ if self.assign(&line, conditionals > 0, file) => {}
                _ => {
                    let start = file.tasks.len();
                    self.rule(path, number, &line, file);
                    rule = start..file.tasks.len();
                }
            }
        }
    }

    fn include(&mut self, facts: &Declarations<'a>, names: &str, is_required: bool, file: &mut TaskFile<'a>) {
        for name in names.split_whitespace() {
            let path = crate::facts::graph::locate(file.dir, name).unwrap_or_default();
            let found = facts.tree.find(paths::parent(&path), paths::name(&path));
            file.is_open |= found.is_empty() && is_required;
            for included in found {
                if !self.files.contains(&included) && self.files.len() < 200 {
                    self.read(facts, included, file);
                }
            }
        }
    }

    /// Whether the line is an assignment. One under a conditional yields to an earlier value.
    fn assign(&mut self, line: &str, is_conditional: bool, file: &mut TaskFile<'a>) -> bool {
        let Some(parts) = regex!(r"^\s*((?:export|override)\s+)*([\w.-]+)\s*(\?|\+|:+|!)?=\s*(.*?)\s*$").captures(line)
        else {
            return false;
        };
        let (name, operator, known) =
            (&parts[2], parts.get(3).map_or("", |it| it.as_str()), self.variables.get(&parts[2]));
        // `GO :=` with a value further down names a program, and wraps none.
        if is_conditional && parts[4].is_empty() && known.is_some_and(|value| value.contains(' ')) {
            self.sometimes_empty.push(name.to_owned());
        }
        let value = match (operator, known) {
            ("+", Some(known)) => format!("{known} {}", &parts[4]),
            (_, Some(known)) if operator == "?" || (is_conditional && !known.is_empty()) => return true,
            ("!", _) => format!("$(shell {})", &parts[4]),
            (":" | "::", _) => self.expand(&parts[4], 0).replace('$', "$$"),
            _ => parts[4].to_owned(),
        };
        if line.trim_start().starts_with("export") {
            file.environment.set(name, self.expand(&value, 0));
        }
        self.variables.insert(name.to_owned(), value);
        true
    }

    fn rule(&mut self, path: &'a str, number: usize, line: &str, file: &mut TaskFile<'a>) {
        let (head, recipe) = line.split_once(';').unwrap_or((line, ""));
        let head = self.expand(head, 0);
        let Some((targets, needs)) = head.split_once(':') else {
            // A bare function call can define rules.
            file.is_open |= line.contains("$(eval");
            return;
        };
        if regex!(r"^:?\s*(?:export\s+)?[\w.-]+\s*[?+:]*=").is_match(needs) {
            self.assign(needs, true, file);
            return;
        }
        let needs: Vec<String> =
            needs.rsplit(':').next().unwrap_or_default().split_whitespace().map(str::to_owned).collect();
        if regex!(r"^\.[A-Z_]+$").is_match(targets.trim()) {
            self.has_computed_phony |=
                targets.trim() == ".PHONY" && regex!(r"\$[({](?:shell|MAKECMDGOALS)").is_match(line);
            let place = Location { path: path.to_owned(), line: number };
            self.special_targets
                .entry(targets.trim().to_owned())
                .or_insert((Vec::new(), place))
                .0
                .extend(needs.clone());
        }
        for target in
            targets.split_whitespace().filter(|it| !regex!(r"^\.[A-Z_]+$").is_match(it) || *it == ".DEFAULT").take(500)
        {
            let name = if target == ".DEFAULT" { "*".to_owned() } else { target.replace('%', "*") };
            let scripts = Vec::from_iter((!recipe.trim().is_empty()).then(|| ShellText::new(path, number, recipe)));
            file.tasks.push(Task { needs: needs.clone(), scripts, ..Task::new(&name, path, number) });
        }
    }

    fn expand(&self, text: &str, depth: usize) -> String {
        self.expand_with(text, &[], depth)
    }

    /// `locals` are the arguments of a `call` and the variables of a `foreach`.
    fn expand_with(&self, text: &str, locals: &[(String, String)], depth: usize) -> String {
        self.spent.set(self.spent.get() + text.len() + 1);
        if depth > MAX_DEPTH || self.spent.get() > MAX_EXPANSION {
            return String::new();
        }
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let end = match after.chars().next() {
                Some('(') => closing(after.as_bytes(), 0, b'(', b')'),
                Some('{') => closing(after.as_bytes(), 0, b'{', b'}'),
                other => other.map(char::len_utf8),
            };
            let Some(end) = end else { return expanded };
            let reference = if after.starts_with(['(', '{']) { &after[1..end - 1] } else { &after[..end] };
            expanded.push_str(&self.reference(reference, locals, depth + 1));
            rest = &after[end..];
        }
        expanded + rest
    }

    fn reference(&self, reference: &str, locals: &[(String, String)], depth: usize) -> String {
        let expand = |text: &str| self.expand_with(text, locals, depth);
        let Some((function, rest)) = reference.split_once([' ', '\t']) else {
            return match expand_name(reference, &expand).as_str() {
                "$" => "$".to_owned(),
                "@" => "${task_name}".to_owned(),
                "*" => "${task_stem}".to_owned(),
                "<" | "^" | "?" => "${prerequisites}".to_owned(),
                "MAKEFILE_LIST" => paths::child(ROOT, self.files.last().unwrap_or(&"")),
                name => {
                    locals.iter().rev().find(|(local, _)| local == name).map(|(_, value)| value.clone()).unwrap_or_else(
                        || {
                            let value = self.variables.get(name).map(|it| expand(it)).unwrap_or_default();
                            crate::secrets::substitute(name, &value)
                        },
                    )
                }
            };
        };
        let arguments = split_arguments(rest);
        let with = |added: Vec<(String, String)>, body: &str| {
            self.expand_with(body, &[locals.to_vec(), added].concat(), depth)
        };
        match (function, &arguments[..]) {
            ("shell", _) => format!("$({})", expand(rest)),
            ("call", [name, values @ ..]) => {
                let numbered = (1..).zip(values).map(|(number, value): (usize, _)| (number.to_string(), expand(value)));
                with(numbered.collect(), self.variables.get(name.trim()).map_or("", String::as_str))
            }
            ("foreach", [name, list, body]) => {
                let each = |item: &str| with(vec![(name.trim().to_owned(), item.to_owned())], body);
                expand(list).split_whitespace().map(each).collect::<Vec<_>>().join(" ")
            }
            ("if", [condition, then, otherwise @ ..]) => {
                expand(if expand(condition).trim().is_empty() { otherwise.first().unwrap_or(&"") } else { then })
            }
            ("or", _) => arguments.iter().map(|it| expand(it)).find(|it| !it.trim().is_empty()).unwrap_or_default(),
            ("dir", _) => format!("{}/", paths::parent(expand(rest).trim())),
            ("strip" | "abspath" | "realpath" | "wildcard" | "sort" | "firstword" | "lastword", _) => expand(rest),
            ("info" | "warning" | "error" | "eval", _) => String::new(),
            _ => format!("${{make_{}}}", function.replace(|it: char| !it.is_ascii_alphanumeric(), "_")),
        }
    }
}

/// A name can be computed, and `NAME:a=b` is near enough to `NAME`.
fn expand_name(reference: &str, expand: &dyn Fn(&str) -> String) -> String {
    let name = reference.split(':').next().unwrap_or(reference);
    if name.len() > 1 && name.contains('$') { expand(name) } else { name.to_owned() }
}

fn split_arguments(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character: char| {
        depth += i32::from("({".contains(character)) - i32::from(")}".contains(character));
        character == ',' && depth == 0
    };
    text.split(is_separator).collect()
}
