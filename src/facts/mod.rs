//! What a repository contains. Each fact is worked out once, on demand, and names no signal.

pub(crate) mod apps;
pub(crate) mod builds;
pub(crate) mod ci;
pub(crate) mod containers;
pub(crate) mod dependencies;
pub(crate) mod docs;
pub(crate) mod graph;
pub(crate) mod layout;
pub(crate) mod linters;
pub(crate) mod services;
pub(crate) mod tasks;
pub(crate) mod test_files;
pub(crate) mod tree;
pub(crate) mod tsconfig;
pub(crate) mod variables;
pub(crate) mod workspaces;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use crate::catalog::{Catalog, Extract};
use crate::config::Config;
use crate::evidence::Link;
use crate::parse::code::Syntax;
use crate::parse::text::LineIndex;
use tree::Tree;

pub(crate) struct Facts<'a> {
    pub(crate) tree: Tree<'a>,
    pub(crate) catalog: &'a Catalog,
    pub(crate) config: &'a Config,
    code: Memo<&'a str, Rc<str>>,
    workspaces: OnceCell<Vec<workspaces::Workspace<'a>>>,
    apps: OnceCell<apps::Apps<'a>>,
    compose: OnceCell<Vec<containers::Service<'a>>>,
    dependencies: Memo<(String, bool), Rc<Vec<dependencies::Dependency>>>,
    installed: OnceCell<Vec<dependencies::Dependency>>,
    builds: Memo<&'a str, Rc<Vec<builds::BuildFile<'a>>>>,
    documents: Memo<&'a str, Rc<docs::Document<'a>>>,
    docs: OnceCell<docs::Docs<'a>>,
    doc_texts: OnceCell<Vec<(&'a str, String)>>,
    task_files: Memo<(String, tasks::Runner), Option<Rc<tasks::TaskFile<'a>>>>,
    jobs: OnceCell<ci::Ci<'a>>,
    graph: OnceCell<graph::Graph<'a>>,
    ignored: Memo<(String, &'a str), bool>,
    taken_in: Memo<(&'a str, &'a str), bool>,
    tests: Memo<(&'a str, String), Option<Link>>,
    variables: OnceCell<variables::Variables<'a>>,
}

/// A cache whose values may themselves be computed from the same cache.
pub(crate) struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub(crate) fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(value) = self.0.borrow().get(&key) {
            return value.clone();
        }
        let value = compute();
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}

impl<'a> Facts<'a> {
    pub(crate) fn new(tree: Tree<'a>, catalog: &'a Catalog, config: &'a Config) -> Self {
        Self {
            tree,
            catalog,
            config,
            code: Memo::default(),
            workspaces: OnceCell::new(),
            apps: OnceCell::new(),
            compose: OnceCell::new(),
            dependencies: Memo::default(),
            installed: OnceCell::new(),
            builds: Memo::default(),
            documents: Memo::default(),
            docs: OnceCell::new(),
            doc_texts: OnceCell::new(),
            task_files: Memo::default(),
            jobs: OnceCell::new(),
            graph: OnceCell::new(),
            ignored: Memo::default(),
            taken_in: Memo::default(),
            tests: Memo::default(),
            variables: OnceCell::new(),
        }
    }

    /// A file's text with its comments blanked.
    pub(crate) fn code(&self, path: &'a str) -> Rc<str> {
        self.code.get(path, || {
            let text = self.tree.text(path);
            // A script without an extension says on its first line what it is.
            let interpreter = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
            let named = if interpreter.contains("node") { "script.js" } else { path };
            syntax_of(self.catalog, named).without_comments(&text).into()
        })
    }

    /// The names that an `Extract` finds in `dir`, each as the text of a link to its place.
    pub(crate) fn extract(&self, dir: &str, extract: &Extract) -> Vec<Link> {
        let mut found = Vec::new();
        let mut add = |path: &str, line, text: &str| {
            let text = if extract.negated {
                text.strip_prefix('!').map(|it| it.trim_start_matches('!'))
            } else {
                Some(text.trim())
            };
            found.extend(text.map(|text| Link { path: path.to_owned(), line, text: text.to_owned() }));
        };
        for path in self.tree.find_all(dir, &extract.files) {
            if let Some(pattern) = &extract.pattern {
                let code = self.code(path);
                let lines = LineIndex::new(&code);
                pattern.finds(&code).for_each(|name| add(path, lines.line(name.start()), name.as_str()));
                continue;
            }
            let data = self.tree.data(path);
            for node in extract.keys.iter().flat_map(|key| data.select(key)) {
                node.entries().iter().for_each(|(name, entry)| add(path, entry.line, name));
                for scalar in node.scalars() {
                    let lines = (scalar.text_line..).zip(scalar.str().lines());
                    lines.filter(|(_, text)| !text.trim().is_empty()).for_each(|(line, text)| add(path, line, text));
                }
            }
        }
        found
    }
}

pub(crate) fn syntax_of<'c>(catalog: &'c Catalog, path: &str) -> &'c Syntax {
    let stack = catalog.stack_of_source(path).filter(|stack| !stack.file_is_missing);
    stack.map_or_else(|| Syntax::of_config(path), |stack| &stack.syntax)
}
