//! Finds the apps of a repository, and divides the sources of each among its stacks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::apps::{App, Apps, Part, most, upward_of};
use super::builds::PROJECT_FILES;
use super::{Projects, layout};
use crate::catalog::Stack;
use crate::pattern::path_glob;
use crate::support::paths;

/// A stack with this many files in an app needs only 1% of the app's sources. With fewer it needs 10%.
const MANY_FILES: usize = 10;

pub(super) fn apps<'a>(facts: &Projects<'a>) -> Apps<'a> {
    Discovery::new(facts).apps()
}

struct Discovery<'f, 'a> {
    facts: &'f Projects<'a>,
    sources: Vec<&'a str>,
    /// The stacks that have a manifest in each directory.
    manifests: BTreeMap<&'a str, Vec<&'a Stack>>,
    dockerfiles: Vec<&'a str>,
    /// Docs sites and test suites with a manifest of their own, which are no apps.
    side_projects: Vec<(&'a str, &'a Stack)>,
}

impl<'f, 'a> Discovery<'f, 'a> {
    fn new(facts: &'f Projects<'a>) -> Self {
        let excluded: Vec<_> = facts.config.exclude.iter().filter_map(|it| path_glob(it.trim_matches('/'))).collect();
        let configured = facts.config.app_paths();
        let build_logic = facts.gradle_build_logic();
        let mut discovery = Self {
            facts,
            sources: Vec::new(),
            manifests: BTreeMap::new(),
            dockerfiles: Vec::new(),
            side_projects: Vec::new(),
        };
        let bundles = facts.minified_bundles();
        let mut last_directory = None;
        for &path in facts.tree.files() {
            let (dir, name) = (paths::parent(path), paths::name(path));
            let is_left_out = match last_directory {
                Some((last, answer)) if last == dir => answer,
                // An app that the configuration names is one wherever it lies.
                _ => {
                    let inside = configured.iter().filter_map(|app| paths::strip(dir, app)).min_by_key(|it| it.len());
                    layout::is_excluded_directory(inside.unwrap_or(dir))
                        || build_logic.iter().any(|logic| paths::is_within(dir, logic))
                        || paths::upward(dir).any(|dir| excluded.iter().any(|glob| glob.is_match(dir)))
                }
            };
            last_directory = Some((dir, is_left_out));
            if is_left_out && layout::may_be_side_project(dir) && !configured.iter().any(|app| app == dir) {
                let stack = facts.catalog.stacks.iter().find(|stack| stack.is_manifest(name));
                let is_new = |stack: &&'a Arc<Stack>| {
                    !discovery.side_projects.iter().any(|(known, it)| *known == dir && it.id == stack.id)
                };
                discovery.side_projects.extend(stack.filter(is_new).map(|stack| (dir, stack.as_ref())));
            }
            if is_left_out || excluded.iter().any(|glob| glob.is_match(path)) {
                continue;
            }
            if layout::is_code(facts.catalog, path) && !bundles.contains(path) {
                discovery.sources.push(path);
            }
            if name.eq_ignore_ascii_case("Dockerfile") {
                discovery.dockerfiles.push(dir);
            }
            for stack in facts.catalog.stacks.iter().filter(|stack| stack.is_manifest(name)) {
                discovery.manifests.entry(dir).or_default().push(stack);
            }
        }
        // A Gradle or nx member may be configured from outside, with no manifest of its own.
        for workspace in facts.workspaces() {
            for &member in &workspace.members {
                discovery.manifests.entry(member).or_default().push(workspace.stack);
            }
        }
        discovery
    }

    fn sources_under(&self, dir: &str) -> &[&'a str] {
        let prefix = paths::child(dir, "");
        let rest = &self.sources[self.sources.partition_point(|path| **path < *prefix)..];
        &rest[..rest.partition_point(|path| path.starts_with(&prefix))]
    }

    fn may_be_app(&self, dir: &str) -> bool {
        !self.sources_under(dir).is_empty() && !self.is_in_shell(dir)
    }

    /// Whether a directory lies in the native shell of a cross-platform app, such as Flutter's `android/`.
    fn is_in_shell(&self, dir: &str) -> bool {
        paths::upward(dir).any(|outer| {
            self.facts.catalog.catch_all.app_shells.iter().any(|shells| {
                shells.directories.iter().any(|name| name == paths::name(outer))
                    && !self.facts.extract(paths::parent(outer), &shells.beside).is_empty()
            })
        })
    }

    fn apps(self) -> Apps<'a> {
        let configured = self.facts.config.app_paths();
        let mut paths: BTreeSet<&'a str> = configured.iter().filter_map(|it| self.facts.tree.directory(it)).collect();
        if configured.is_empty() {
            paths = self.discovered();
        }
        if paths.is_empty() {
            paths.insert("");
        }
        let mut list: Vec<App<'a>> =
            paths.par_iter().map(|&path| App { path, parts: self.parts(path, &paths) }).collect();
        list.sort_by_key(|app| paths::shown(app.path));
        let mut unscored: Vec<Part<'a>> = list.par_iter().flat_map_iter(|app| self.minor_parts(app, &paths)).collect();
        unscored.extend(self.side_projects.iter().filter_map(|(dir, stack)| self.side_project(dir, stack)));
        Apps::new(list, unscored, self.sources)
    }

    /// The stacks that have sources in an app and no part.
    fn minor_parts(&self, app: &App<'a>, apps: &BTreeSet<&'a str>) -> Vec<Part<'a>> {
        let sources = self.sources_under(app.path);
        if sources.len() == app.parts.iter().map(|part| part.sources.len()).sum::<usize>() {
            return Vec::new();
        }
        let mut by_stack: BTreeMap<&str, (&'a Stack, Vec<_>)> = BTreeMap::new();
        for &path in sources {
            let Some(stack) = self.facts.catalog.stack_of_source(path) else { continue };
            let has_part =
                app.parts.iter().any(|part| part.stack_id() == stack.id || part.extension == paths::extension(path));
            if !has_part && innermost(path, app.path, apps) == app.path {
                let mut dirs = paths::upward(paths::parent(path)).take_while(|dir| paths::is_within(dir, app.path));
                let root = dirs.find(|dir| self.has_manifest(dir, stack)).unwrap_or(app.path);
                by_stack.entry(&stack.id).or_insert((stack, Vec::new())).1.push((root, path));
            }
        }
        by_stack.into_values().map(|(stack, files)| self.part(app.path, Some(stack), &files)).collect()
    }

    fn side_project(&self, dir: &'a str, stack: &'a Stack) -> Option<Part<'a>> {
        let catalog = self.facts.catalog;
        let is_its_code = |path: &str| {
            stack.sources.iter().any(|it| it == paths::extension(path))
                && layout::is_code(catalog, path)
                && !layout::is_foreign(path)
        };
        let files: Vec<_> =
            self.facts.tree.under(dir).iter().filter(|it| is_its_code(it)).map(|&it| (dir, it)).collect();
        (!files.is_empty()).then(|| self.part(dir, Some(stack), &files))
    }

    fn discovered(&self) -> BTreeSet<&'a str> {
        let mut declared: BTreeMap<&str, Vec<&Stack>> = BTreeMap::new();
        let mut members: BTreeSet<&'a str> = BTreeSet::new();
        for workspace in self.facts.workspaces() {
            // Members that are all dropped, like a docs site, leave an ordinary package and not a workspace root.
            for &member in workspace.members.iter().filter(|member| self.may_be_app(member)) {
                members.insert(member);
                if member != workspace.dir {
                    declared.entry(workspace.dir).or_default().push(workspace.stack);
                }
            }
        }
        let deployed = self.facts.deployed_directories();
        let candidates = self.manifests.keys().chain(&self.dockerfiles).chain(&deployed).copied();
        let mut apps = BTreeSet::new();
        for dir in candidates.filter(|dir| self.may_be_app(dir)).collect::<BTreeSet<_>>() {
            let is_folded = !members.contains(dir) && paths::upward(dir).any(|outer| apps.contains(outer));
            if !is_folded && declared.get(dir).is_none_or(|stacks| self.has_own_package(dir, stacks, &members)) {
                apps.insert(dir);
            }
        }
        apps
    }

    fn has_own_package(&self, dir: &'a str, declaring: &[&Stack], members: &BTreeSet<&'a str>) -> bool {
        let tree = &self.facts.tree;
        // A Python project's flat layout puts its package where others have `src/`.
        let flat_package = self.facts.package_name(dir, "pyproject.toml").map(|name| name.replace('-', "_"));
        let has_own_sources = ["src", "lib", "app"].into_iter().chain(flat_package.as_deref()).any(|name| {
            self.sources_under(&paths::child(dir, name)).iter().any(|path| {
                // What lies under a manifest of its own is that project's, listed as a member or not.
                paths::upward(paths::parent(path))
                    .take_while(|it| *it != dir)
                    .all(|it| !self.manifests.contains_key(it) && !self.dockerfiles.contains(&it))
            })
        });
        let has_other_stack = || {
            let stacks = self.parts(dir, members).into_iter().filter_map(|part| part.stack);
            stacks.filter(|stack| declaring.iter().all(|it| it.id != stack.id)).any(|it| self.has_manifest(dir, it))
        };
        has_own_sources
            || tree.file_at(dir, "go.mod").is_some()
            || tree.first(dir, &PROJECT_FILES).is_some()
            || tree.data(&paths::child(dir, "Cargo.toml"))["package"].exists()
            || has_other_stack()
    }

    fn has_manifest(&self, dir: &str, stack: &Stack) -> bool {
        self.manifests.get(dir).is_some_and(|stacks| stacks.iter().any(|it| it.id == stack.id))
    }

    fn parts(&self, app: &'a str, apps: &BTreeSet<&'a str>) -> Vec<Part<'a>> {
        let own: Vec<&str> =
            self.sources_under(app).iter().copied().filter(|it| innermost(it, app, apps) == app).collect();
        let mut by_stack: BTreeMap<&str, (&'a Stack, Vec<_>)> = BTreeMap::new();
        for &path in &own {
            let Some(stack) = self.facts.catalog.stack_of_source(path) else { continue };
            let mut dirs = paths::upward(paths::parent(path)).take_while(|dir| paths::is_within(dir, app));
            if let Some(root) = dirs.find(|dir| self.has_manifest(dir, stack)) {
                by_stack.entry(&stack.id).or_insert((stack, Vec::new())).1.push((root, path));
            }
        }
        by_stack.retain(|_, (_, files)| !self.is_incidental(files, own.len()));
        let mut parts: Vec<_> =
            by_stack.into_values().map(|(stack, files)| self.part(app, Some(stack), &files)).collect();
        if parts.is_empty() {
            parts.push(self.part(app, None, &own.iter().map(|&path| (app, path)).collect::<Vec<_>>()));
        } else if let Some(files) = self.main_language_outside_stacks(app, &own) {
            parts.insert(0, self.part(app, None, &files));
        }
        let largest = most(parts.iter().map(|part| part.sources.len()).enumerate().collect()).unwrap_or_default();
        parts[largest].is_main = true;
        parts
    }

    /// `files` are one stack's, each with the directory of its manifest, and `total` counts all the app's sources.
    fn is_incidental(&self, files: &[(&str, &str)], total: usize) -> bool {
        if files.len() >= MANY_FILES {
            return files.len() * 100 < total;
        }
        // The few files that a framework generates in a shell are no share of the app, however small that is.
        files.len() * 10 < total || files.iter().all(|(root, _)| self.is_in_shell(root))
    }

    /// The files of a language that has no stack, a manifest of its own and most of the app's sources.
    fn main_language_outside_stacks(&self, app: &'a str, own: &[&'a str]) -> Option<Vec<(&'a str, &'a str)>> {
        let catalog = self.facts.catalog;
        let others: Vec<&str> = own.iter().copied().filter(|path| catalog.stack_of_source(path).is_none()).collect();
        if others.len() * 2 <= own.len() {
            return None;
        }
        let name = most(tally(others.iter().filter_map(|path| Some(&catalog.language_of(path)?.name))))?;
        let language = catalog.catch_all.languages.iter().find(|language| language.name == *name)?;
        let manifests = [&language.manifests[..], &language.build_files].concat();
        let mut roots: BTreeMap<&str, Option<&'a str>> = BTreeMap::new();
        let mut files = Vec::new();
        for path in others.into_iter().filter(|path| language.sources.iter().any(|it| it == paths::extension(path))) {
            // The outermost, since CMake has a manifest in every directory of one project.
            let root = roots.entry(paths::parent(path)).or_insert_with(|| {
                let dirs = paths::upward(paths::parent(path)).take_while(|dir| paths::is_within(dir, app));
                dirs.filter(|dir| self.facts.tree.first(dir, &manifests).is_some()).last()
            });
            if let Some(root) = *root {
                files.push((root, path));
            }
        }
        (files.len() * 2 > own.len()).then_some(files)
    }

    /// `files` pairs each source file with the directory of its nearest manifest.
    fn part(&self, app: &'a str, stack: Option<&'a Stack>, files: &[(&'a str, &'a str)]) -> Part<'a> {
        let is_product = |path: &str| !layout::is_test(self.facts.catalog, path);
        let mut product: Vec<_> = files.iter().copied().filter(|(_, path)| is_product(path)).collect();
        if product.is_empty() {
            product = files.to_vec();
        }
        // A small side project, such as a website's package, does not speak for the app.
        let sizes = tally(product.iter().map(|(root, _)| *root));
        let largest = sizes.values().copied().max().unwrap_or_default();
        let mut roots: Vec<&str> =
            sizes.iter().filter(|(_, size)| **size * 3 >= largest).map(|(root, _)| *root).collect();
        roots.sort_by_key(|root| std::cmp::Reverse(sizes[root]));
        if roots.is_empty() {
            roots.push(app);
        }
        let main_sources = roots.iter().map(|&root| {
            let top = |path: &'a str| paths::strip(path, root).and_then(|it| it.split_once('/')).map(|(top, _)| top);
            let in_root = || product.iter().filter(|(it, _)| *it == root).map(|(_, path)| *path);
            let main = most(tally(in_root().map(top))).flatten();
            in_root().filter(|path| top(path) == main).collect()
        });
        Part {
            upward: upward_of(&roots),
            app,
            stack,
            main_sources: main_sources.collect(),
            roots,
            sources: files.iter().map(|(_, path)| *path).collect(),
            extension: most(tally(product.iter().map(|(_, path)| paths::extension(path)))).unwrap_or_default(),
            is_main: false,
        }
    }
}

/// The innermost of `apps` between `path` and `outer`, or `outer` itself.
fn innermost<'p>(path: &'p str, outer: &'p str, apps: &BTreeSet<&str>) -> &'p str {
    let mut between = paths::upward(paths::parent(path)).take_while(|dir| *dir != outer);
    between.find(|dir| apps.contains(dir)).unwrap_or(outer)
}

fn tally<K: Ord>(keys: impl IntoIterator<Item = K>) -> BTreeMap<K, usize> {
    let mut counts = BTreeMap::new();
    keys.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}
