//! The text of a GitLab pipeline: local includes, `extends` and `!reference`.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::evidence::Link;
use crate::facts::Declarations;
use crate::facts::ci::{MAX_DEPTH, MAX_ITEMS};
use crate::parse::Node;
use crate::pattern::{PathSet, is_glob};

/// GitLab itself refuses `extends` past eleven levels.
const MAX_PARENTS: usize = 40;

const KEYWORDS: [&str; 11] = [
    "stages",
    "variables",
    "workflow",
    "default",
    "include",
    "image",
    "services",
    "cache",
    "before_script",
    "after_script",
    "spec",
];

/// A value with the file that it stands in.
pub(super) type Placed<'n, 'a> = (&'a str, &'n Node);

pub(super) const ENTRY_FILES: [&str; 2] = [".gitlab-ci.yml", ".gitlab-ci.yaml"];

/// The entry file, and all that it includes.
#[derive(Default)]
pub(super) struct Sources<'a> {
    files: Vec<(&'a str, Arc<Node>)>,
    /// The includes from outside the repository.
    pub(super) external: Vec<Link>,
    /// Whether a local include matches no file, as one with a variable in its path.
    has_missing: bool,
    /// Whether an include has rules of its own.
    has_conditional: bool,
}

impl<'a> Sources<'a> {
    pub(super) fn of(facts: &Declarations<'a>, entry: &'a str) -> Self {
        Self { files: vec![(entry, facts.tree.data(entry))], ..Self::default() }.with_includes(facts)
    }

    /// The files of a child pipeline, from the `trigger:include` that stands in `file`.
    pub(super) fn of_child(facts: &Declarations<'a>, file: &str, includes: &Node) -> Self {
        let mut sources = Self::default();
        for include in includes.items() {
            sources.add(facts, file, include);
        }
        sources.with_includes(facts)
    }

    fn with_includes(mut self, facts: &Declarations<'a>) -> Self {
        let mut next = 0;
        while let Some((file, data)) = self.files.get(next).cloned() {
            for include in data.select("include").into_iter().flat_map(Node::items) {
                self.add(facts, file, include);
            }
            next += 1;
        }
        self
    }

    /// Whether a part that is not read may add jobs, or keys to the jobs that are read.
    pub(super) fn is_incomplete(&self) -> bool {
        !self.external.is_empty() || self.has_missing || self.has_conditional
    }

    fn add(&mut self, facts: &Declarations<'a>, file: &str, include: &Node) {
        self.has_conditional |= include["rules"].exists();
        let Some(local) = include["local"].or(include).text().filter(|it| !it.contains("://")) else {
            let name =
                ["project", "component", "template", "remote"].iter().fold(include, |it, key| include[*key].or(it));
            self.external.push(Link::new(file, include.line, name.str()));
            return;
        };
        let local = local.trim_start_matches("./").trim_start_matches('/');
        let set = PathSet::new(vec![local.replace("**.", "**/*.")]);
        let matching: Vec<&str> = if is_glob(local) {
            facts.tree.files().iter().copied().filter(|it| set.contains(it)).collect()
        } else {
            Vec::from_iter(facts.tree.file(local))
        };
        self.has_missing |= matching.is_empty();
        for path in matching {
            if self.files.iter().all(|(known, _)| *known != path) {
                self.files.push((path, facts.tree.data(path)));
            }
        }
    }
}

pub(super) struct Pipeline<'n, 'a> {
    /// Each top-level key's definitions, the one that wins first.
    pub(super) entries: BTreeMap<&'n str, Vec<Placed<'n, 'a>>>,
}

impl<'n, 'a> Pipeline<'n, 'a> {
    pub(super) fn of(sources: &'n Sources<'a>) -> Self {
        let mut pipeline = Self { entries: BTreeMap::new() };
        for (file, data) in &sources.files {
            for (name, node) in data.items().iter().flat_map(Node::entries) {
                pipeline.entries.entry(name).or_default().push((file, node));
            }
        }
        pipeline
    }

    pub(super) fn job_names(&self) -> impl Iterator<Item = &'n str> {
        self.entries.keys().copied().filter(|name| !name.starts_with('.') && !KEYWORDS.contains(name))
    }

    /// A job's definitions and all that they extend, the one that wins first.
    pub(super) fn layers(&self, name: &str) -> Vec<Placed<'n, 'a>> {
        let (mut layers, mut pending, mut seen) = (Vec::new(), vec![name], Vec::new());
        while let Some(name) = pending.pop().filter(|_| seen.len() < MAX_PARENTS) {
            for &(file, node) in self.entries.get(name).into_iter().flatten().filter(|_| !seen.contains(&name)) {
                layers.push((file, node));
                pending.extend(node["extends"].texts());
            }
            seen.push(name);
        }
        layers
    }

    pub(super) fn key(&self, name: &str, key: &str) -> Option<Placed<'n, 'a>> {
        self.layers(name).into_iter().map(|(file, node)| (file, &node[key])).find(|(_, node)| node.exists())
    }

    /// A job's key, which is an absent node where it is not set.
    pub(super) fn node(&self, name: &str, key: &str) -> &'n Node {
        self.key(name, key).map_or(Node::absent(), |(_, node)| node)
    }

    /// A job's key, or the default for it.
    pub(super) fn inherited(&self, name: &str, key: &str) -> Option<Placed<'n, 'a>> {
        self.key(name, key).or_else(|| self.key("default", key)).or_else(|| self.entries.get(key)?.first().copied())
    }

    /// The items of a list, with nested lists and `!reference`s opened.
    fn flatten(&self, (file, node): Placed<'n, 'a>, depth: usize, items: &mut Vec<Placed<'n, 'a>>) {
        if depth > MAX_DEPTH || items.len() > MAX_ITEMS {
            return;
        }
        if let [name, key, rest @ ..] = &node["!reference"].texts()[..] {
            if let Some((file, node)) = self.key(name, key) {
                self.flatten((file, rest.iter().fold(node, |node, key| &node[*key])), depth + 1, items);
            }
        } else if node.is_list() {
            node.items().iter().for_each(|item| self.flatten((file, item), depth + 1, items));
        } else {
            items.push((file, node));
        }
    }

    pub(super) fn items(&self, placed: Option<Placed<'n, 'a>>) -> Vec<Placed<'n, 'a>> {
        let mut items = Vec::new();
        placed.into_iter().for_each(|placed| self.flatten(placed, 0, &mut items));
        items
    }
}
