//! The apps of a repository, and the stacks that carry code in each.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{Projects, discovery, layout};
use crate::catalog::Stack;
use crate::support::paths;

pub(crate) struct Apps<'a> {
    /// Sorted by path.
    pub(crate) list: Vec<App<'a>>,
    /// Every source file of the repository, sorted.
    pub(crate) sources: Vec<&'a str>,
    /// Code that is not scored and can still have checks: a stack with few files in its app, or a docs site.
    pub(crate) unscored: Vec<Part<'a>>,
    /// Those of the parts.
    pub(crate) extensions: BTreeSet<&'a str>,
    pub(crate) has_a_part_without_sources: bool,
    by_path: HashMap<&'a str, usize>,
    /// The roots of all parts, sorted, each with its place in the parts' order.
    roots: Vec<(&'a str, usize)>,
}

pub(crate) struct App<'a> {
    pub(crate) path: &'a str,
    /// One per code-bearing stack, sorted by id. A part without a stack holds a main language outside the stacks, or
    /// all the sources where no stack bears code.
    pub(crate) parts: Vec<Part<'a>>,
}

/// One stack's share of one app: what a verdict is about.
pub(crate) struct Part<'a> {
    pub(crate) app: &'a str,
    pub(crate) stack: Option<&'a Stack>,
    /// The directories whose manifests hold most of its code, largest first.
    pub(crate) roots: Vec<&'a str>,
    pub(crate) sources: Vec<&'a str>,
    /// The sources in the main source directory of each root, tests aside.
    pub(crate) main_sources: Vec<Vec<&'a str>>,
    /// Its commonest file extension.
    pub(crate) extension: &'a str,
    pub(crate) is_main: bool,
    pub(super) upward: Vec<&'a str>,
}

impl<'a> Apps<'a> {
    pub(super) fn new(list: Vec<App<'a>>, unscored: Vec<Part<'a>>, sources: Vec<&'a str>) -> Self {
        let parts = || list.iter().flat_map(|app| &app.parts);
        let mut roots: Vec<_> = parts().flat_map(|part| part.roots.iter().copied()).zip(0..).collect();
        roots.sort_unstable();
        Self {
            extensions: parts().map(|part| part.extension).collect(),
            has_a_part_without_sources: parts().any(|part| part.sources.is_empty()),
            by_path: list.iter().enumerate().map(|(index, app)| (app.path, index)).collect(),
            roots,
            list,
            sources,
            unscored,
        }
    }

    /// The roots of the parts at and below a directory, in the parts' order.
    pub(crate) fn roots_within(&self, dir: &str) -> Vec<&'a str> {
        let from = self.roots.partition_point(|(root, _)| *root < dir);
        let alike = self.roots[from..].iter().take_while(|(root, _)| dir.is_empty() || root.starts_with(dir));
        let mut inside: Vec<_> = alike.filter(|(root, _)| paths::is_within(root, dir)).collect();
        inside.sort_by_key(|(_, place)| *place);
        inside.into_iter().map(|(root, _)| *root).collect()
    }

    /// The innermost app that contains a file or directory.
    pub(crate) fn owner(&self, path: &str) -> Option<&App<'a>> {
        paths::upward(path).find_map(|dir| self.by_path.get(dir)).map(|&index| &self.list[index])
    }

    pub(crate) fn owns(&self, app: &str, path: &str) -> bool {
        self.owner(path).is_some_and(|owner| owner.path == app)
    }

    /// Whether a directory is above an app or its own, and so not a sibling's.
    pub(crate) fn is_near(&self, app: &str, dir: &str) -> bool {
        paths::is_within(app, dir) || (paths::is_within(dir, app) && self.owns(app, dir))
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.list.iter().flat_map(|app| &app.parts)
    }

    /// The parts of the stack with the most source files.
    pub(crate) fn main_parts(&self) -> Vec<&Part<'a>> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for part in self.parts() {
            *counts.entry(part.stack_id()).or_default() += part.sources.len();
        }
        let main = most(counts).unwrap_or_default();
        self.parts().filter(|part| part.stack_id() == main).collect()
    }
}

impl<'a> App<'a> {
    pub(crate) fn main_part(&self) -> &Part<'a> {
        self.parts.iter().find(|part| part.is_main).unwrap_or(&self.parts[0])
    }
}

/// The app's path and the stack's id.
pub(crate) type PartKey<'a> = (&'a str, &'a str);

impl<'a> Part<'a> {
    /// For a question about the manifests of a directory that need not be an app.
    /// It must not be given to `covers`, which knows a part by its address.
    pub(crate) fn without_sources(dir: &'a str, stack: &'a Stack) -> Self {
        Self {
            app: dir,
            stack: Some(stack),
            roots: vec![dir],
            sources: Vec::new(),
            main_sources: vec![Vec::new()],
            extension: stack.sources.first().map_or("", String::as_str),
            is_main: false,
            upward: upward_of(&[dir]),
        }
    }

    /// Empty for the part without a stack.
    pub(crate) fn stack_id(&self) -> &'a str {
        self.stack.map_or("", |stack| &stack.id)
    }

    /// What tells it from every other part.
    pub(crate) fn key(&self) -> PartKey<'a> {
        (self.app, self.stack_id())
    }

    /// Each root and every directory above, nearest first.
    pub(crate) fn upward(&self) -> Vec<&'a str> {
        self.upward.clone()
    }
}

pub(super) fn upward_of<'a>(roots: &[&'a str]) -> Vec<&'a str> {
    let mut dirs: Vec<&str> = roots.iter().flat_map(|root| paths::upward(root)).collect();
    dirs.sort_by_key(|dir| (std::cmp::Reverse(dir.len()), *dir));
    dirs.dedup();
    dirs
}

/// The key with the highest count; the first such key on a tie.
pub(super) fn most<K: Ord>(counts: BTreeMap<K, usize>) -> Option<K> {
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(key, _)| key)
}

impl<'a> Projects<'a> {
    pub(crate) fn apps(&self) -> &Apps<'a> {
        self.apps.get_or_init(|| discovery::apps(self))
    }

    /// The files of an app at any depth, outside nested apps, vendored code and samples.
    pub(crate) fn files_of(&self, app: &'a str) -> impl Iterator<Item = &'a str> {
        let files = self.own_files.get(app, || {
            let runs = self.tree.under(app).chunk_by(|a, b| paths::parent(a) == paths::parent(b));
            let is_own = |path: &str| {
                self.apps().owns(app, path) && !layout::is_foreign(paths::strip(path, app).unwrap_or(path))
            };
            runs.filter(|run| is_own(run[0])).flatten().copied().collect()
        });
        (0..files.len()).map(move |index| files[index])
    }
}
