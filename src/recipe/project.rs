//! One package of an app, with its package manager and the words that fill a recipe's templates.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::packages::{self, Package};
use super::version::{self, Standing, Version};
use super::{Manager, Recipe, python, rust};
use crate::catalog::Tool;
use crate::evidence::Link;
use crate::facts::apps::Part;
use crate::facts::{Facts, layout};
use crate::pattern::{Captures, regex};
use crate::support::paths;

pub(crate) struct Project<'f, 'a> {
    pub(crate) facts: &'f Facts<'a>,
    pub(crate) part: &'f Part<'a>,
    pub(crate) package: Package<'a>,
    /// The roots of the part's other projects.
    pub(super) neighbours: Vec<&'a str>,
    pub(crate) recipe: &'static Recipe,
    pub(crate) manager: Option<&'static Manager>,
    /// Where its own manifest is.
    pub(crate) root: &'a str,
    /// Where it is installed from: its root, or its workspace's.
    pub(crate) top: &'a str,
    pub(crate) version: Option<Version>,
    words: BTreeMap<&'static str, String>,
}

/// Those of one part stand together.
pub(crate) fn projects<'f, 'a>(facts: &'f Facts<'a>) -> Vec<Project<'f, 'a>> {
    let of_part = |part| {
        let packages = packages::of(facts, part);
        let roots: Vec<&str> = packages.iter().map(|package| package.root).collect();
        packages.into_iter().map(move |package| {
            let neighbours = roots.iter().copied().filter(|root| *root != package.root).collect();
            Project::new(facts, part, package, neighbours)
        })
    };
    let mut projects: Vec<_> = Vec::from_iter(facts.apps().parts()).into_par_iter().flat_map_iter(of_part).collect();
    // One runtime builds a whole workspace, so where nothing is pinned it needs the highest that a member asks for.
    let is_loose = |it: &Version| it.standing != Standing::Pinned;
    let mut highest: BTreeMap<(&str, &str), Version> = BTreeMap::new();
    for project in &projects {
        let Some(version) = project.version.as_ref().filter(|it| is_loose(it)) else { continue };
        let known = highest.entry((project.top, project.part.stack_id())).or_insert_with(|| version.clone());
        if version::numbers(&version.number) > version::numbers(&known.number) {
            known.clone_from(version);
        }
    }
    let mut exclusions: BTreeMap<&str, String> = BTreeMap::new();
    for project in &mut projects {
        if project.version.as_ref().is_none_or(is_loose) {
            project.version = highest.get(&(project.top, project.part.stack_id())).cloned();
        }
        let measured = project.measured_words();
        project.words.extend(measured);
        if let Some(flag) = project.words.get_mut("workspace").filter(|it| !it.is_empty()) {
            *flag += exclusions.entry(project.top).or_insert_with(|| rust::exclusions(facts, project.top));
        }
    }
    projects
}

/// The pnpm that is declared, or else one that reads the lockfile. A later one refuses an old format.
fn pnpm_major(facts: &Facts<'_>, top: &str) -> String {
    let declared = facts.tree.data(&paths::child(top, "package.json"));
    if let Some(found) = regex!(r"^pnpm@(\d+)").captures(declared["packageManager"].str()) {
        return found[1].to_owned();
    }
    let lockfile = facts.tree.text(&paths::child(top, "pnpm-lock.yaml"));
    let format = regex!(r"\AlockfileVersion: \W?(\d)").captures(&lockfile).map(|found| found[1].to_owned());
    match format.as_deref() {
        Some("5") => "7",
        Some("6") => "8",
        _ => "10",
    }
    .to_owned()
}

/// Bundler installs such a gem only when it is asked for.
fn is_in_an_optional_group(facts: &Facts<'_>, declared: &Link) -> bool {
    if paths::name(&declared.path) != "Gemfile" {
        return false;
    }
    let text = facts.tree.text(&declared.path);
    let above = text.lines().take(declared.line);
    let last_edge = above.filter(|line| regex!(r"^(?:group|end)\b").is_match(line)).last();
    last_edge.is_some_and(|line| regex!(r"optional\W+true").is_match(line))
}

/// A word that a shell reads back unchanged, and never as a flag.
pub(crate) fn quoted(word: &str) -> String {
    let word = if word.starts_with('-') { format!("./{word}") } else { word.to_owned() };
    if regex!(r"^[\w./:@,+-]+$").is_match(&word) { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl<'f, 'a> Project<'f, 'a> {
    fn new(facts: &'f Facts<'a>, part: &'f Part<'a>, package: Package<'a>, neighbours: Vec<&'a str>) -> Self {
        let (recipe, root) = (Recipe::of(part.stack_id()), package.root);
        let declares_it = |dir: &&str| {
            let mut workspaces =
                facts.workspaces().iter().filter(|it| it.dir == *dir && it.stack.id == part.stack_id());
            workspaces
                .any(|it| it.members.iter().any(|member| *member == root || facts.is_workspace_above(member, root)))
        };
        let mut dirs: Vec<&'a str> =
            paths::upward(root).filter(|dir| *dir == root || recipe.looks_up || declares_it(dir)).collect();
        // A workspace's lockfile governs its members, but the nearest solution is the one that is meant.
        if !recipe.looks_up {
            dirs.reverse();
        }
        let found = recipe.managers.iter().find_map(|manager| {
            let is_marker = |path: &&str| {
                manager.matches.as_ref().is_none_or(|it| it.is_match(&facts.tree.text(path)))
                    && manager.needs.as_ref().is_none_or(|it| facts.tree.file_at(paths::parent(path), it).is_some())
            };
            let marker =
                dirs.iter().find_map(|dir| facts.tree.find_all(dir, &manager.markers()).into_iter().find(is_marker));
            Some((manager, marker?))
        });
        let manager = found.map(|(it, _)| it).or_else(|| recipe.managers.iter().find(|it| it.markers().is_empty()));
        let top = found.map_or(dirs[0], |(_, marker)| paths::parent(marker));
        let version = version::of(facts, part, recipe);
        let words = found.map(|(_, marker)| ("marker", marker.to_owned())).into_iter().collect();
        Self { facts, part, package, neighbours, recipe, manager, root, top, version, words }
    }

    /// Over many packages, or some that stand apart, a tool with no configuration reports more noise than findings.
    fn is_small_and_whole(&self) -> bool {
        const FEW: usize = 8;
        let (facts, workspaces) = (self.facts, self.facts.workspaces());
        let stands_apart = |path: &&str| {
            let dir = paths::parent(path);
            self.part.stack.is_some_and(|stack| stack.is_manifest(paths::name(path)))
                && dir != self.top
                && workspaces.iter().all(|it| !it.members.contains(&dir))
        };
        facts.apps().list.len() <= FEW
            && workspaces.iter().all(|it| it.members.len() <= FEW)
            && !facts.tree.under(self.top).iter().any(stands_apart)
    }

    fn measured_words(&self) -> BTreeMap<&'static str, String> {
        let (facts, tree) = (self.facts, &self.facts.tree);
        let mut words = BTreeMap::from([("sources", self.outermost(self.root, &self.package.sources))]);
        let mut add = |name, value: Option<String>| words.extend(value.map(|value| (name, value)));
        let is_workspace =
            facts.workspaces().iter().any(|it| it.dir == self.top && it.stack.id == self.part.stack_id());
        add(
            "workspace",
            Some(self.recipe.words.get("all_members").filter(|_| is_workspace).cloned().unwrap_or_default()),
        );
        let usual = &self.part.stack.unwrap_or(&facts.catalog.catch_all).tests.directories;
        let tests = usual.iter().find(|name| tree.directory(&paths::child(self.root, name)).is_some());
        add("python", Some(super::PYTHON.to_owned()));
        add("venv", Some(super::VENV_PROGRAMS.to_owned()));
        add("tests", tests.cloned());
        add("and_tests", Some(tests.map(|name| format!(" {}", quoted(name))).unwrap_or_default()));
        add("sole_tests", tests.filter(|name| self.has_all_tests_in(name)).cloned());
        let has_manager_field = tree.data(&paths::child(self.top, "package.json"))["packageManager"].exists();
        add("unless_declared", (!has_manager_field).then(String::new));
        let targets: BTreeSet<&str> =
            tree.find_all(self.top, &self.recipe.targets).into_iter().map(paths::stem).collect();
        add("unless_ambiguous", (targets.len() < 2).then(String::new));
        let composer = tree.data(&paths::child(self.root, "composer.json"));
        add(
            "bin",
            Some(
                composer["config"]["bin-dir"]
                    .text()
                    .map_or_else(|| "vendor/bin".to_owned(), |it| quoted(it.trim_end_matches('/'))),
            ),
        );
        add("unless_large", self.is_small_and_whole().then(String::new));
        add("in_workspace", is_workspace.then(String::new));
        add("member_path", paths::strip(self.root, self.top).filter(|it| is_workspace && !it.is_empty()).map(quoted));
        add("top", Some(paths::child(self.top, "")));
        let manifests = self.part.stack.iter().flat_map(|stack| &stack.manifests);
        let name = manifests.into_iter().find_map(|manifest| facts.package_name(self.root, manifest));
        add("name", name.filter(|_| is_workspace && self.root != self.top).map(|name| quoted(&name)));
        add("pnpm_major", Some(pnpm_major(facts, self.top)));
        // The floor of a range says what may work, and not what anybody uses.
        let oldest = self.recipe.words.get("oldest_in_ci").map(|it| version::numbers(it)).unwrap_or_default();
        let is_current = |it: &Version| it.standing == Standing::Pinned || version::numbers(&it.number) >= oldest;
        if let Some(version) = self.version.as_ref().filter(|it| it.standing != Standing::Least && is_current(it)) {
            add("version", Some(version.number.clone()));
            add("version_source", Some(version.path.clone()));
        }
        let file = self.version.as_ref().filter(|it| it.standing == Standing::Pinned && it.is_own_file);
        let can_run = |it: &&Version| it.standing != Standing::Least || version::numbers(&it.number) >= oldest;
        let number = self.version.as_ref().filter(can_run).map(|it| &it.number).or(self.recipe.words.get("newest"));
        add("version_file", file.map(|it| it.path.clone()));
        add("version_in_ci", number.filter(|_| file.is_none()).cloned());
        add("version_to_run", number.cloned());
        if self.part.extension.starts_with("py") {
            words.extend(python::words(facts, self.top, self.root));
        }
        words
    }

    /// To give a runner one folder where tests lie elsewhere too would leave those out.
    fn has_all_tests_in(&self, folder: &str) -> bool {
        let dir = paths::child(self.root, folder);
        self.package.tests.iter().all(|test| paths::is_within(test, &dir))
    }

    /// The directories directly in `dir` that hold the files, tests aside, and a glob for those that lie loose.
    pub(crate) fn outermost(&self, dir: &str, files: &[&str]) -> String {
        let product = files.iter().filter(|path| !layout::is_test(self.facts.catalog, path));
        let name = |path: &str| match path.split_once('/') {
            Some((first, _)) => quoted(first),
            None => format!("./*.{}", paths::extension(path)),
        };
        let names: BTreeSet<String> = product.filter_map(|path| paths::strip(path, dir)).map(name).collect();
        if names.is_empty() { ".".to_owned() } else { Vec::from_iter(names).join(" ") }
    }

    /// A word of the package manager, the stack or the project itself.
    pub(crate) fn word(&self, name: &str) -> Option<String> {
        let written = || self.manager.and_then(|it| it.words.get(name)).or(self.recipe.words.get(name));
        self.words.get(name).cloned().or_else(|| self.fill_with(written()?, &[]))
    }

    pub(crate) fn fill(&self, template: &str) -> Option<String> {
        self.fill_with(template, &[]).map(|text| text.trim_start_matches(' ').to_owned())
    }

    pub(crate) fn fill_with(&self, template: &str, more: &[(&str, &str)]) -> Option<String> {
        let mut is_whole = true;
        let text = regex!(r"\{([a-z_]+)\}").replace_all(template, |found: &Captures<'_>| {
            let given = more.iter().find(|(name, _)| *name == &found[1]).map(|(_, value)| (*value).to_owned());
            let word = given.or_else(|| self.word(&found[1]));
            is_whole &= word.is_some();
            word.unwrap_or_default()
        });
        // A wrapper that was committed without its executable bit.
        let wrapper = text
            .split(' ')
            .next()
            .filter(|it| it.starts_with("./"))
            .and_then(|it| self.facts.tree.file_at(self.top, it));
        let shell = if wrapper.is_some_and(|it| !self.facts.tree.is_executable(it)) { "sh " } else { "" };
        is_whole.then(|| format!("{shell}{text}"))
    }

    /// The directories whose manifests its install reads.
    fn installed_from(&self) -> Vec<&'a str> {
        paths::upward(self.root).filter(|dir| paths::is_within(dir, self.top)).collect()
    }

    /// Whether the project's own install brings the tool.
    pub(crate) fn depends_on(&self, tool: &Tool) -> bool {
        self.is_declared_in(&self.installed_from(), tool)
    }

    /// Whether the tool is the whole workspace's. A member's own may lack its configuration at the top.
    pub(crate) fn is_shared(&self, tool: &Tool) -> bool {
        tool.toolchain || self.is_declared_in(&[self.top], tool)
    }

    fn is_declared_in(&self, dirs: &[&str], tool: &Tool) -> bool {
        // A manifest in a folder such as vendor-bin/ has an install of its own.
        let is_apart = |path: &str| {
            self.part.stack.is_some_and(|stack| stack.local_tools && stack.is_manifest(paths::name(path)))
                && !dirs.contains(&paths::parent(path))
        };
        let found = self.facts.dependency(dirs, tool.package_names(), &[self.part.stack_id().to_owned()]);
        found.is_some_and(|link| !is_apart(&link.path) && !is_in_an_optional_group(self.facts, &link))
    }

    /// Whether its install brings one of the packages, directly or through another.
    pub(super) fn installs(&self, packages: &[impl AsRef<str>]) -> bool {
        let own_stack = [self.part.stack_id().to_owned()];
        self.facts.dependency(&self.installed_from(), packages, &own_stack).is_some()
            || self.facts.locked_provider(self.top, packages, &own_stack).is_some()
    }

    /// Whether a new CI job can be given its runtime.
    pub(crate) fn can_run_in_ci(&self) -> bool {
        self.manager.is_some() || self.recipe.preinstalled.iter().any(|extension| extension == self.part.extension)
    }

    /// Whether a declared command runs the tool over it.
    pub(crate) fn runs(&self, tool: &Tool) -> bool {
        !self.facts.runs_over(self.part, &[&tool.id]).is_empty()
    }

    /// The install that fails where the lockfile is out of date, or else the ordinary one.
    pub(crate) fn strict_install(&self) -> Option<String> {
        self.word("frozen").or_else(|| self.word("install"))
    }
}

impl Facts<'_> {
    /// Whether `dir` is a nested workspace that `root` lies in, as Maven's modules can be.
    fn is_workspace_above(&self, dir: &str, root: &str) -> bool {
        paths::is_within(root, dir) && self.workspaces().iter().any(|it| it.dir == dir)
    }
}
