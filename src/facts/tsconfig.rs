//! TypeScript projects: options through `extends`, the files they take in, and their references.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Projects;
use super::workspaces::Workspace;
use crate::evidence::{Link, Literal};
use crate::parse::{Format, Node};
use crate::pattern::{PathSet, fixed_start};
use crate::support::paths;

pub(crate) const JAVASCRIPT: &str = "typescript-javascript";
const MAX_CONFIGS: usize = 500;

/// Where an option's value comes from.
pub(crate) enum Setting {
    On(Link),
    Off(Link),
    /// An `extends` that is not committed may set it.
    FromPackage(Link),
    Unset,
}

pub(super) struct Project<'a> {
    config: &'a str,
    parses: bool,
    references: Vec<&'a str>,
    /// The directories and paths outside of which it takes nothing in.
    places: Vec<Arc<str>>,
}

/// The projects of one compiler run.
pub(crate) struct Build<'a> {
    configs: Vec<&'a str>,
    /// With indices into `configs`.
    by_place: BTreeMap<Arc<str>, Vec<usize>>,
}

impl<'a> Build<'a> {
    fn of<'p>(projects: impl Iterator<Item = &'p Arc<Project<'a>>>) -> Self
    where
        'a: 'p,
    {
        let mut build = Self { configs: Vec::new(), by_place: BTreeMap::new() };
        for (index, project) in projects.enumerate() {
            build.configs.push(project.config);
            project.places.iter().for_each(|place| build.by_place.entry(Arc::clone(place)).or_default().push(index));
        }
        build
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = &str> {
        self.by_place.keys().map(AsRef::as_ref)
    }

    /// The configs that may take in a file below `dir`, in their order.
    pub(crate) fn reaching(&self, dir: &str) -> Vec<&'a str> {
        let from_dir = self.by_place.range::<str, _>((Bound::Excluded(dir), Bound::Unbounded));
        let below = from_dir.take_while(|(place, _)| place.starts_with(dir)).map(|(_, indices)| indices);
        let above = paths::upward(dir).filter_map(|it| self.by_place.get(it));
        let indices: BTreeSet<usize> = below.chain(above).flatten().copied().collect();
        indices.into_iter().map(|index| self.configs[index]).collect()
    }
}

impl<'a> Projects<'a> {
    /// The file that a relative path or a workspace package's name stands for, as Node would find it.
    pub(crate) fn resolve_module(&self, from: &str, specifier: &str, suffixes: &[&str]) -> Option<&'a str> {
        let with_suffix = |base: &str| {
            suffixes.iter().find_map(|suffix| self.tree.file(format!("{base}{suffix}").trim_start_matches('/')))
        };
        if specifier.starts_with('.') {
            let base = paths::join(paths::parent(from), specifier)?;
            return with_suffix(&base).or_else(|| with_suffix(base.strip_suffix(".js")?));
        }
        let packages = self.packages_of(self.workspace_around(from, JAVASCRIPT)?);
        let members: BTreeSet<&str> =
            paths::upward(specifier).filter_map(|name| packages.get(name)).flatten().copied().collect();
        members.into_iter().find_map(|member| {
            let manifest = self.tree.data(&paths::child(member, "package.json"));
            let inside = paths::strip(specifier, manifest["name"].text().filter(|name| !name.is_empty())?)?;
            let export = if inside.is_empty() { ".".to_owned() } else { format!("./{inside}") };
            let entry = manifest["exports"][&*export].or(if inside.is_empty() {
                manifest["exports"].or(&manifest["main"])
            } else {
                Node::absent()
            });
            let mut targets = entry.select("**").into_iter().filter_map(Node::text).chain([inside]);
            targets.find_map(|target| with_suffix(&paths::join(member, target)?))
        })
    }

    /// A workspace's members by the names of their packages.
    fn packages_of(&self, workspace: &Workspace<'a>) -> Arc<HashMap<String, Vec<&'a str>>> {
        self.packages.get(workspace.dir, || {
            let mut packages: HashMap<String, Vec<&str>> = HashMap::default();
            for &member in &workspace.members {
                let manifest = self.tree.data(&paths::child(member, "package.json"));
                packages.entry(manifest["name"].str().to_owned()).or_default().push(member);
            }
            Arc::new(packages)
        })
    }

    /// A config and all that it extends, the one that wins first. `Err` is a base that is not committed.
    fn tsconfig_chain(&self, config: &'a str) -> Vec<Result<&'a str, Literal>> {
        self.tsconfig_chains.get(config, || self.follow_extends(config))
    }

    fn follow_extends(&self, config: &'a str) -> Vec<Result<&'a str, Literal>> {
        let (mut chain, mut pending) = (Vec::new(), vec![Ok(config)]);
        while let Some(current) = pending.pop().filter(|_| chain.len() < MAX_CONFIGS) {
            if chain.contains(&current) {
                continue;
            }
            if let Ok(path) = current {
                pending.extend(self.tsconfig(path)["extends"].scalars().into_iter().map(|base| {
                    let resolved = self.resolve_module(path, base.str(), &["", ".json", "/tsconfig.json"]);
                    resolved.ok_or_else(|| Literal::new(path, base.line, base.str()))
                }));
            }
            chain.push(current);
        }
        chain
    }

    fn tsconfig(&self, path: &str) -> std::sync::Arc<Node> {
        self.tree.data_as(path, Some(Format::Json))
    }

    /// `is_preset` says which uncommitted bases are known to set the option.
    pub(crate) fn compiler_option(&self, config: &'a str, option: &str, is_preset: impl Fn(&str) -> bool) -> Setting {
        for current in self.tsconfig_chain(config) {
            match current {
                Ok(path) => {
                    let node = &self.tsconfig(path)["compilerOptions"][option];
                    if let Some(value) = node.text() {
                        let link = Link::new(path, node.line, format!("{option}: {value}"));
                        return if node.is_true() { Setting::On(link) } else { Setting::Off(link) };
                    }
                }
                Err(base) if is_preset(&base.value) => return Setting::FromPackage(base.link()),
                Err(_) => {}
            }
        }
        Setting::Unset
    }

    /// A config, and with `references` every project that it builds first.
    pub(crate) fn tsconfig_build(&self, config: &'a str, references: bool) -> Arc<Build<'a>> {
        self.tsconfig_builds.get((config, references), || {
            let (mut projects, mut next) = (vec![self.tsconfig_project(config)], 0);
            let mut seen = HashSet::from_iter([config]);
            while let Some(current) = projects.get(next).filter(|_| references && projects.len() < MAX_CONFIGS) {
                let new: Vec<&str> = current.references.iter().copied().filter(|it| seen.insert(*it)).collect();
                projects.extend(new.into_iter().map(|it| self.tsconfig_project(it)));
                next += 1;
            }
            Arc::new(Build::of(projects.iter().filter(|it| it.parses)))
        })
    }

    fn tsconfig_project(&self, config: &'a str) -> Arc<Project<'a>> {
        self.tsconfig_projects.get(config, || {
            let (data, dir) = (self.tsconfig(config), paths::parent(config));
            let referenced = |it: &&Node| self.tsconfig_at(&paths::join(dir, it.str())?);
            let references = data.select("references.path").iter().filter_map(referenced).collect();
            let named = ["files", "include"].iter().filter_map(|key| self.tsconfig_patterns(config, key)).flatten();
            let places = named.map(|it| fixed_start(&it).into()).chain([dir.into()]).collect();
            Arc::new(Project { config, parses: data.exists(), references, places })
        })
    }

    /// The config that a `--project` argument names.
    pub(crate) fn tsconfig_at(&self, path: &str) -> Option<&'a str> {
        self.tree.file(path).or_else(|| self.tree.first(path, &["tsconfig.json", "jsconfig.json"]))
    }

    /// Whether a project takes in at least half of `files`, or names one of them as an entry point.
    pub(crate) fn tsconfig_takes_in(&self, config: &'a str, files: &[&'a str]) -> bool {
        // Each set of main sources belongs to one part, so its first file names it.
        files.first().is_some_and(|first| self.taken_in.get((config, first), || self.takes_in(config, files)))
    }

    /// The paths and globs under a key of a config, or of the one that it has the key from.
    fn tsconfig_patterns(&self, config: &'a str, key: &str) -> Option<Vec<String>> {
        let path = self.tsconfig_chain(config).into_iter().flatten().find(|path| self.tsconfig(path)[key].exists())?;
        let absolute = |pattern: &str| match pattern.strip_prefix("${configDir}") {
            Some(rest) => paths::join(paths::parent(config), rest.trim_start_matches('/')),
            None => paths::join(paths::parent(path), pattern),
        };
        Some(self.tsconfig(path)[key].texts().into_iter().filter_map(absolute).collect())
    }

    /// What a project takes in and leaves out. `None` where it names one of `files` as an entry point.
    pub(crate) fn tsconfig_files(&self, config: &'a str, files: &[&str]) -> Option<(PathSet, PathSet)> {
        let patterns = |key| self.tsconfig_patterns(config, key);
        let entry_points = patterns("files");
        let everything = || Vec::from_iter(entry_points.is_none().then(|| paths::parent(config).to_owned()));
        let included = patterns("include").unwrap_or_else(everything);
        let is_entry_point = |path: &String| files.contains(&path.as_str()) && !path.ends_with(".d.ts");
        if entry_points.iter().flatten().chain(&included).any(is_entry_point) {
            return None;
        }
        Some((PathSet::new(included), PathSet::new(patterns("exclude").unwrap_or_default())))
    }

    fn takes_in(&self, config: &'a str, files: &[&str]) -> bool {
        let Some((included, excluded)) = self.tsconfig_files(config, files) else { return true };
        let taken = files.iter().filter(|file| included.contains(file) && !excluded.contains(file)).count();
        taken > 0 && taken * 2 >= files.len()
    }

    /// A config and the committed ones that it extends.
    pub(crate) fn tsconfig_bases(&self, config: &'a str) -> Vec<&'a str> {
        self.tsconfig_chain(config).into_iter().flatten().collect()
    }
}
