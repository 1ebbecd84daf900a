//! What a repository contains. Each fact is worked out once, on demand, and names no signal.

mod ahead;
pub(crate) mod apps;
pub(crate) mod builds;
mod bundles;
pub(crate) mod ci;
pub(crate) mod containers;
pub(crate) mod dependencies;
mod discovery;
pub(crate) mod docs;
pub(crate) mod graph;
pub(crate) mod layout;
pub(crate) mod linters;
pub(crate) mod loss;
pub(crate) mod services;
pub(crate) mod settings;
pub(crate) mod shared;
pub(crate) mod tasks;
pub(crate) mod test_files;
pub(crate) mod tree;
pub(crate) mod tsconfig;
pub(crate) mod variables;
mod versions;
pub(crate) mod watch;
pub(crate) mod workspaces;

use std::any::{Any, TypeId};
use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use crate::catalog::{Catalog, Extract, is_lockfile};
use crate::config::Config;
use crate::evidence::Link;
use crate::parse::code::Syntax;
use crate::parse::text::LineIndex;
use tree::Tree;

const MAX_LISTED: usize = 10_000;

type EslintConfigs<'a> = (Vec<&'a str>, Vec<Link>);

pub(crate) struct Facts<'a> {
    pub(crate) tree: Tree<'a>,
    pub(crate) catalog: &'a Catalog,
    pub(crate) config: &'a Config,
    code: Memo<&'a str, Arc<str>>,
    workspaces: OnceCell<Vec<workspaces::Workspace<'a>>>,
    apps: OnceCell<apps::Apps<'a>>,
    compose: OnceCell<Vec<containers::Service<'a>>>,
    dependencies: Memo<String, Rc<Vec<dependencies::Dependency>>>,
    installed: OnceCell<Vec<dependencies::Dependency>>,
    builds: Memo<&'a str, Rc<Vec<builds::BuildFile<'a>>>>,
    documents: Memo<&'a str, Rc<docs::Document<'a>>>,
    docs: OnceCell<docs::Docs<'a>>,
    doc_texts: OnceCell<Vec<(&'a str, Arc<str>)>>,
    task_files: Memo<(String, tasks::Runner), Option<Rc<tasks::TaskFile<'a>>>>,
    jobs: OnceCell<ci::Ci<'a>>,
    graph: OnceCell<graph::Graph<'a>>,
    ignored: Memo<(String, &'a str), bool>,
    taken_in: Memo<(&'a str, &'a str), bool>,
    tests: Memo<(&'a str, String), Option<Link>>,
    test_files: OnceCell<Vec<&'a str>>,
    variables: OnceCell<variables::Variables<'a>>,
    variable_readers: OnceCell<Arc<[shared::File<'a>]>>,
    by_directory: OnceCell<graph::ByDirectory>,
    nearby: Memo<&'a str, Rc<[usize]>>,
    packages: Memo<&'a str, Rc<HashMap<String, Vec<&'a str>>>>,
    import_names: Memo<(&'a str, &'a str), Rc<[String]>>,
    answers: Memo<(TypeId, &'static str, String), Rc<dyn Any>>,
    member_names: Memo<&'a str, Rc<str>>,
    dotnet_tests: OnceCell<HashMap<&'a str, Vec<&'a str>>>,
    tests_beside: Memo<&'a str, Rc<[&'a str]>>,
    own_files: Memo<&'a str, Rc<[&'a str]>>,
    eslint_configs: Memo<(&'a str, &'a str), EslintConfigs<'a>>,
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
            test_files: OnceCell::new(),
            variables: OnceCell::new(),
            variable_readers: OnceCell::new(),
            by_directory: OnceCell::new(),
            nearby: Memo::default(),
            packages: Memo::default(),
            import_names: Memo::default(),
            answers: Memo::default(),
            member_names: Memo::default(),
            dotnet_tests: OnceCell::new(),
            tests_beside: Memo::default(),
            own_files: Memo::default(),
            eslint_configs: Memo::default(),
        }
    }

    /// What `compute` gave when this question was first asked about `subject`. Many apps ask the same ones.
    pub(crate) fn once<T: 'static>(&self, question: &'static str, subject: &str, compute: impl FnOnce() -> T) -> Rc<T> {
        let answer = self.answers.get((TypeId::of::<T>(), question, subject.to_owned()), || Rc::new(compute()));
        answer.downcast().expect("the type is part of the key")
    }

    /// A file's text with its comments blanked.
    pub(crate) fn code(&self, path: &'a str) -> Arc<str> {
        self.code.get(path, || {
            let text = self.tree.text(path);
            // A script without an extension says on its first line what it is.
            let interpreter = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
            let named = if interpreter.contains("node") { "script.js" } else { path };
            let blanked = || syntax_of(self.catalog, named).without_comments(&text).into();
            self.tree.stored(path).map_or_else(blanked, |file| self.tree.shared.code.get(file, blanked))
        })
    }

    /// The names that an `Extract` finds in `dir`, each as the text of a link to its place.
    pub(crate) fn extract(&self, dir: &str, extract: &Extract) -> Vec<Link> {
        self.extract_where(dir, extract, None)
    }

    /// `may_be_wanted` can rule a pattern's match out by its text, before it is taken apart.
    fn extract_where(&self, dir: &str, extract: &Extract, may_be_wanted: Option<&dyn Fn(&str) -> bool>) -> Vec<Link> {
        let mut found = Vec::new();
        let mut add = |path: &str, line, text: &str| {
            let text = if extract.negated {
                text.strip_prefix('!').map(|it| it.trim_start_matches('!'))
            } else {
                Some(text.trim())
            };
            let text = text.map(|text| [text, &extract.suffix].concat());
            found.extend(text.map(|text| Link { path: path.to_owned(), line, text, span: None }));
        };
        for path in self.tree.find_all(dir, &extract.files) {
            if let Some(pattern) = &extract.pattern {
                // A lockfile is long, and nobody comments a line of it out.
                let code = if is_lockfile(path) { self.tree.text(path) } else { self.code(path) };
                let lines = LineIndex::new(&code);
                let names =
                    may_be_wanted.map_or_else(|| pattern.finds(&code).collect(), |it| pattern.finds_where(&code, it));
                names.into_iter().for_each(|name| add(path, lines.line(name.start()), name.as_str()));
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
        // Lockfiles are rightly long, and their names are only looked up.
        if let Some(excess) = found.get(MAX_LISTED).filter(|it| !is_lockfile(&it.path)) {
            self.tree.warn(
                &excess.path,
                excess.line,
                "it lists more than the limit of 10,000 names; the rest are not read",
            );
            found.truncate(MAX_LISTED);
        }
        found
    }
}

pub(crate) fn syntax_of<'c>(catalog: &'c Catalog, path: &str) -> &'c Syntax {
    let stack = catalog.stack_of_source(path).filter(|stack| !stack.file_is_missing);
    stack.map_or_else(|| Syntax::of_config(path), |stack| &stack.syntax)
}
