//! A Gradle script, what its parents configure for it, and the convention plugins that it applies.

use std::collections::{HashMap, HashSet};

use super::BuildFile;
use crate::facts::Projects;
use crate::facts::workspaces::GRADLE_SETTINGS;
use crate::parse::code::{blank, closing_brace, string_literals};
use crate::pattern::{Captures, has_word, regex};
use crate::support::paths;

const SCRIPTS: [&str; 2] = ["build.gradle", "build.gradle.kts"];

impl<'a> Projects<'a> {
    /// Leaves out plugins that are only put on the class path, and writes out version catalog aliases.
    pub(super) fn gradle_build(&self, dir: &'a str) -> Vec<BuildFile<'a>> {
        let settings = self.tree.nearest(dir, &GRADLE_SETTINGS);
        let named_after_project = format!("{}.gradle*", paths::name(dir));
        let own = self.tree.first(dir, &[SCRIPTS[0], SCRIPTS[1], &named_after_project]);
        if own.is_none() && (settings.is_none() || self.tree.file_at(dir, "pom.xml").is_some()) {
            return Vec::new();
        }
        let root = settings.map_or(dir, paths::parent);
        let aliases = self.gradle_aliases(root);
        let file = |path: &'a str, text: &str| BuildFile { path, text: effective(text, &aliases).into() };
        let mut files = Vec::from_iter(own.map(|path| file(path, &self.code(path))));
        for above in paths::upward(dir).skip(1).take_while(|above| paths::is_within(above, root)) {
            files.extend(self.tree.first(above, &SCRIPTS).map(|path| file(path, &for_subprojects(&self.code(path)))));
        }
        files.extend(settings.map(|path| file(path, &for_subprojects(&self.code(path)))));
        let logic: Vec<&str> = self.gradle_build_logic().iter().flat_map(|dir| self.tree.under(dir)).copied().collect();
        let mut seen: HashSet<&str> = files.iter().map(|file| file.path).collect();
        let mut next = 0;
        while let Some(current) = files.get(next).cloned() {
            let applied = self.gradle_applied(&current, root, &logic, &aliases);
            files.extend(applied.into_iter().filter(|path| seen.insert(path)).map(|it| file(it, &self.code(it))));
            next += 1;
        }
        files
    }

    /// The scripts, convention plugins and helper functions that one file brings in.
    fn gradle_applied(
        &self,
        file: &BuildFile<'a>,
        root: &str,
        logic: &[&'a str],
        aliases: &HashMap<String, String>,
    ) -> Vec<&'a str> {
        let mut found = Vec::new();
        for applied in
            regex!(r#"apply\s*\(?\s*from\s*[:=][^'"\n]*['"](?:\$\{?[\w.]+\}?/)?([^'"]+)"#).captures_iter(&file.text)
        {
            found.extend([paths::parent(file.path), root].iter().find_map(|dir| self.tree.file_at(dir, &applied[1])));
        }
        let literals = string_literals(&file.text);
        let class_file =
            |class: &str| logic.iter().copied().find(|it| Some(paths::stem(it)) == class.rsplit('.').next());
        for &path in logic {
            let name = paths::name(path);
            if SCRIPTS.contains(&name) {
                let code = effective(&self.code(path), aliases);
                let registered =
                    regex!(r#"\bid\s*=[^'"\n]*['"]([^'"]+)['"][^{}]*?implementationClass\s*=\s*['"]([^'"]+)"#);
                let applied = registered.captures_iter(&code).filter(|it| literals.contains(&&it[1]));
                found.extend(applied.filter_map(|it| class_file(&it[2])));
            } else if let Some(id) = name.strip_suffix(".gradle.kts").or(name.strip_suffix(".gradle")) {
                let is_named =
                    |literal: &&str| *literal == id || literal.strip_suffix(id).is_some_and(|it| it.ends_with('.'));
                found.extend(literals.iter().any(is_named).then_some(path));
            } else if matches!(paths::extension(path), "kt" | "java" | "groovy") {
                let code = self.code(path);
                let mut helpers = regex!(r"(?m)^(?:internal |public )?fun (?:<[^>]*> )?(?:[\w<>*, ]+\.)?(\w+)\(")
                    .captures_iter(&code);
                let is_used = has_word(&file.text, paths::stem(path))
                    || helpers.any(|it| !matches!(&it[1], "configure" | "apply") && has_word(&file.text, &it[1]));
                found.extend(is_used.then_some(path));
            }
        }
        found
    }

    /// Each accessor of the version catalog, such as `libs.plugins.detekt`, with what it stands for.
    fn gradle_aliases(&self, root: &str) -> HashMap<String, String> {
        let mut aliases = HashMap::new();
        for path in self.tree.find(root, "gradle/*.versions.toml") {
            let (data, catalog) = (self.tree.data(path), paths::name(path).split('.').next().unwrap_or_default());
            for (table, prefix) in [("libraries", ""), ("plugins", "plugins.")] {
                for (alias, node) in data[table].entries() {
                    let coordinates = node["module"].or(&node["id"]).or(node).text().map(str::to_owned);
                    let coordinates =
                        coordinates.unwrap_or_else(|| format!("{}:{}", node["group"].str(), node["name"].str()));
                    aliases.insert(format!("{catalog}.{prefix}{}", alias.replace(['-', '_'], ".")), coordinates);
                }
            }
        }
        aliases
    }
}

fn effective(code: &str, aliases: &HashMap<String, String>) -> String {
    let unapplied = regex!(r"(?m)^.*(?:\bapply\s*\(?\s*false|\bclasspath\s*[('\x22l]).*$|^\s*import\s.*$");
    let applied = blank(code, unapplied.find_iter(code).map(|found| found.range()));
    let written_out = |found: &Captures<'_>| {
        let mut accessors =
            std::iter::successors(Some(&found[0]), |it| it.rsplit_once('.').map(|(shorter, _)| shorter));
        accessors.find_map(|it| aliases.get(it)).map_or_else(|| found[0].to_owned(), |it| format!("\"{it}\""))
    };
    regex!(r"\b\w*[lL]ibs\.[\w.]+").replace_all(&applied, written_out).into_owned()
}

/// Keeps only the blocks through which a parent's script configures the projects below it.
fn for_subprojects(code: &str) -> String {
    let blocks = regex!(
        r"\b(?:subprojects|allprojects|beforeProject|spotless|configure\s*\([^{\n]*\))\s*\{|\b(?:sub|all)projects\b[^\n{]*\{"
    );
    let (mut dropped, mut kept_until) = (Vec::new(), 0);
    for start in blocks.find_iter(code) {
        let end = closing_brace(code.as_bytes(), start.start()).unwrap_or(code.len());
        // Spotless in a parent reaches down only through a recursive target.
        let reaches_down = !start.as_str().starts_with("spotless") || code[start.start()..end].contains("**");
        if start.start() >= kept_until && reaches_down {
            dropped.push(kept_until..start.start());
            kept_until = end;
        }
    }
    dropped.push(kept_until..code.len());
    blank(code, dropped)
}
