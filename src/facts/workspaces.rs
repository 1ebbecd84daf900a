//! Directories that declare members, and those members.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Projects, layout};
use crate::catalog::{Extract, Stack};
use crate::parse::code::{closing, string_literals};
use crate::pattern::{any_wildcard, fixed_start, is_glob, path_glob, regex};
use crate::support::paths;

pub(crate) const GRADLE_SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];

pub(crate) struct Workspace<'a> {
    pub(crate) dir: &'a str,
    pub(crate) stack: &'a Stack,
    pub(crate) members: BTreeSet<&'a str>,
}

impl<'a> Projects<'a> {
    pub(crate) fn workspaces(&self) -> &[Workspace<'a>] {
        self.workspaces.get_or_init(|| {
            let mut found: BTreeMap<(&str, &str), Workspace<'a>> = BTreeMap::new();
            let files: Vec<&str> = self.tree.files_outside(layout::is_excluded_directory).collect();
            for declared in files.into_par_iter().flat_map_iter(|path| self.declared_in(path)).collect::<Vec<_>>() {
                let empty = Workspace { members: BTreeSet::new(), ..declared };
                found.entry((declared.dir, &declared.stack.id)).or_insert(empty).members.extend(declared.members);
            }
            found.into_values().filter(|workspace| !workspace.members.is_empty()).collect()
        })
    }

    fn declared_in(&self, path: &'a str) -> Vec<Workspace<'a>> {
        let (name, mut found) = (paths::name(path), Vec::new());
        for stack in self.catalog.stacks.iter().map(AsRef::as_ref) {
            for extract in stack.workspaces.iter().filter(|it| any_wildcard(&it.files, name)) {
                let dir = paths::parent(path);
                let members = self.declared_members(dir, name, stack, extract).into_iter().collect();
                found.push(Workspace { dir, stack, members });
            }
        }
        found
    }

    /// The nearest workspace of a stack that has `dir` as its root or inside it.
    pub(crate) fn workspace_around(&self, dir: &str, stack_id: &str) -> Option<&Workspace<'a>> {
        let around = self.workspaces().iter().filter(|it| it.stack.id == stack_id && paths::is_within(dir, it.dir));
        around.max_by_key(|workspace| workspace.dir.len())
    }

    fn declared_members(&self, dir: &'a str, name: &str, stack: &Stack, extract: &Extract) -> Vec<&'a str> {
        let path = paths::child(dir, name);
        if GRADLE_SETTINGS.contains(&name) {
            return self.gradle_projects(dir).values().copied().collect();
        }
        if name == "nx.json" {
            let projects = self.tree.under(dir).iter().filter(|path| paths::name(path) == "project.json");
            return projects.map(|path| paths::parent(path)).collect();
        }
        let mut patterns: Vec<String> = self.extract(dir, extract).into_iter().map(|it| it.value).collect();
        if name == "lerna.json" && patterns.is_empty() && self.tree.data(&path).is_map() {
            patterns.push("packages/*".to_owned());
        }
        for key in &extract.except {
            let data = self.tree.data(&path);
            patterns.extend(data.select(key).iter().flat_map(|it| it.texts()).map(|it| format!("!{it}")));
        }
        let has_manifest = |member: &&str| self.tree.first(member, &stack.manifests).is_some();
        let expanded = |negated: bool| -> BTreeSet<&'a str> {
            let chosen = patterns.iter().filter(|pattern| pattern.starts_with('!') == negated);
            chosen.flat_map(|pattern| self.directories_matching(dir, pattern.trim_start_matches('!'))).collect()
        };
        expanded(false).difference(&expanded(true)).copied().filter(has_manifest).collect()
    }

    /// The directories that a path or glob names from `dir`. A path to a manifest names its directory.
    pub(crate) fn directories_matching(&self, dir: &str, pattern: &str) -> Vec<&'a str> {
        let Some(pattern) = paths::join(dir, pattern) else { return Vec::new() };
        if let Some(real) = self.tree.resolve(&pattern) {
            return vec![self.tree.directory(real).unwrap_or_else(|| paths::parent(real))];
        }
        let base = self.tree.directory(fixed_start(&pattern)).filter(|_| is_glob(&pattern));
        let Some(glob) = base.and_then(|_| path_glob(&pattern)) else { return Vec::new() };
        let depth_limit =
            if pattern.contains(['{']) || pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(base));
        while let Some(current) = pending.pop() {
            // `a/**` takes in `a` itself, as the package managers read it.
            if glob.is_match(current) || (pattern.ends_with("/**") && glob.is_match(format!("{current}/"))) {
                found.push(current);
            }
            if current.is_empty() || current.split('/').count() < depth_limit {
                let is_real = |it: &&str| self.tree.directory(it) == Some(it) && paths::name(it) != "node_modules";
                pending.extend(self.tree.subdirectories(current).into_iter().filter(is_real));
            }
        }
        found.sort_unstable();
        found
    }

    /// The projects that the Gradle settings in `dir` include, by their `a:b` path.
    pub(crate) fn gradle_projects(&self, dir: &str) -> Arc<BTreeMap<String, &'a str>> {
        self.gradle.projects.get(dir.to_owned(), || Arc::new(self.find_gradle_projects(dir)))
    }

    fn find_gradle_projects(&self, dir: &str) -> BTreeMap<String, &'a str> {
        let Some(code) = self.tree.first(dir, &GRADLE_SETTINGS).map(|path| self.code(path)) else {
            return BTreeMap::new();
        };
        let mut directories = BTreeMap::new();
        for call in regex!(r"\binclude(\w*)[ \t]*(\(|(?:['\x22][^\n]*,[ \t]*\n\s*)*['\x22][^\n]*)").captures_iter(&code)
        {
            let Some(start) =
                call.get(2).filter(|_| !matches!(&call[1], "Build" | "Flat") && !call[1].starts_with("Group"))
            else {
                continue;
            };
            let end = if start.as_str() == "(" { closing(code.as_bytes(), start.start(), b'(', b')') } else { None };
            for name in string_literals(&code[start.start()..end.unwrap_or(start.end())]) {
                directories
                    .insert(name.trim_start_matches(':').to_owned(), name.trim_start_matches(':').replace(':', "/"));
            }
        }
        let moved =
            regex!(r#"roject\(\s*['"]:?([^'"]+)['"]\s*\)\??\.projectDir\s*=[^'"\n]*['"](?:\$\{?\w+\}?/)?([^'"]+)['"]"#);
        directories.extend(moved.captures_iter(&code).map(|it| (it[1].to_owned(), it[2].to_owned())));
        let existing =
            |(name, relative): (String, String)| Some((name, self.tree.directory(&paths::join(dir, &relative)?)?));
        directories.into_iter().filter_map(existing).collect()
    }

    /// `buildSrc`, and the included builds that make Gradle plugins.
    pub(crate) fn gradle_build_logic(&self) -> Vec<&'a str> {
        self.gradle.logic_directories.get_or_init(|| self.find_build_logic()).clone()
    }

    fn find_build_logic(&self) -> Vec<&'a str> {
        let mut found = Vec::new();
        for &path in
            self.tree.files().iter().filter(|it| paths::name(it).contains(".gradle") && !layout::is_excluded(it))
        {
            let dir = paths::parent(path);
            found.extend(self.tree.directory(&paths::child(dir, "buildSrc")));
            if !GRADLE_SETTINGS.contains(&paths::name(path)) {
                continue;
            }
            for included in regex!(r#"includeBuild\s*\(?\s*['"]([^'"]+)"#).captures_iter(&self.code(path)) {
                let Some(build) = paths::join(dir, &included[1]).and_then(|it| self.tree.directory(&it)) else {
                    continue;
                };
                let plugins = regex!(r"kotlin-dsl|gradle-plugin|gradlePlugin\s*\{");
                let scripts = self.tree.find_all(build, &["build.gradle*", "*/build.gradle*"]);
                if !paths::is_within(dir, build) && scripts.into_iter().any(|it| plugins.is_match(&self.code(it))) {
                    found.push(build);
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The name under which the package in `dir` is published or imported.
    pub(crate) fn package_name(&self, dir: &str, manifest: &str) -> Option<String> {
        let data = self.tree.data(&paths::child(dir, manifest));
        let tables = [&*data, &data["package"], &data["project"], &data["tool"]["poetry"]];
        let named = tables.into_iter().map(|it| &it["name"]).chain([&data["artifactId"]]);
        named.into_iter().find_map(|node| node.text()).map(str::to_owned)
    }
}
