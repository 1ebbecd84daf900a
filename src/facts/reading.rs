//! What one file says: its code without comments, the names that it lists, and whether it is whole.

use std::sync::Arc;

use super::Projects;
use crate::catalog::{Catalog, Extract, LockfileSyntax, PackageManager, is_lockfile};
use crate::evidence::Literal;
use crate::parse::code::Syntax;
use crate::parse::text::{LineIndex, line_at};
use crate::parse::{Format, ParseError};
use crate::pattern::{Regex, compile};

const MAX_LISTED: usize = 100_000;

impl<'a> Projects<'a> {
    /// A file's text with its comments blanked.
    pub(crate) fn code(&self, path: &'a str) -> Arc<str> {
        self.code.get(path, || {
            let text = self.tree.text(path);
            self.tree.once_per_file(path, &self.tree.shared.code, || self.without_comments(path, &text))
        })
    }

    /// Like `Tree::ask`, of a source file without its comments.
    pub(crate) fn ask_of_code<T: PartialEq>(&self, path: &str, examine: impl Fn(&str) -> Option<T>) -> Option<T> {
        let shared = self.tree.shared;
        self.tree.ask_with(path, |file| {
            let code = |text: Arc<str>| shared.code.get(file, || self.without_comments(file.path(), &text));
            Ok(shared.text(file)?.and_then(|text| examine(&code(text))))
        })
    }

    fn without_comments(&self, path: &str, text: &str) -> Arc<str> {
        // A script without an extension says on its first line what it is.
        let interpreter = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
        let named = if interpreter.contains("node") { "script.js" } else { path };
        syntax_of(self.catalog, named).without_comments(text).into()
    }

    /// Whether a file holds nothing but comments and white space.
    pub(crate) fn is_blank(&self, path: &'a str) -> bool {
        self.code(path).trim().is_empty()
    }

    /// The names that an `Extract` finds in `dir`.
    pub(crate) fn extract(&self, dir: &str, extract: &Extract) -> Vec<Literal> {
        self.extract_where(dir, extract, None)
    }

    /// `may_be_wanted` can rule a pattern's match out by its text, before it is taken apart.
    pub(super) fn extract_where(
        &self,
        dir: &str,
        extract: &Extract,
        may_be_wanted: Option<&dyn Fn(&str) -> bool>,
    ) -> Vec<Literal> {
        let mut found = Vec::new();
        let mut add = |path: &str, line, text: &str| {
            let text = if extract.negated {
                text.strip_prefix('!').map(|it| it.trim_start_matches('!'))
            } else {
                Some(text.trim())
            };
            let text = text.map(|text| [text, &extract.suffix].concat());
            found.extend(text.map(|text| Literal::new(path, line, text)));
        };
        for path in self.tree.find_all(dir, &extract.files) {
            if let Some(pattern) = &extract.pattern {
                // A lockfile is long, and nobody comments a line of it out.
                let code = if is_lockfile(path) { self.tree.text(path) } else { self.code(path) };
                let lines = LineIndex::new(&code);
                let names =
                    may_be_wanted.map_or_else(|| pattern.finds(&code).collect(), |it| pattern.finds_where(&code, it));
                for name in names {
                    match &extract.item {
                        Some(item) => item
                            .finds(name.as_str())
                            .for_each(|it| add(path, lines.line(name.start() + it.start()), it.as_str())),
                        None => add(path, lines.line(name.start()), name.as_str()),
                    }
                }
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
        if let Some(excess) = found.get(MAX_LISTED).map(|it| &it.place).filter(|it| !is_lockfile(&it.path)) {
            self.tree.warn(
                &excess.path,
                excess.line,
                "it lists more than the limit of 100,000 names; the rest are not read",
            );
            found.truncate(MAX_LISTED);
        }
        found
    }

    /// The line of the first marker that a merge left in a file.
    pub(crate) fn conflict_marker(&self, path: &str) -> Option<usize> {
        let find = |text: &str| {
            let starts_line = |at: &usize| *at == 0 || text.as_bytes()[at - 1] == b'\n';
            let marker = memchr::memmem::find_iter(text.as_bytes(), "<<<<<<< ").find(starts_line)?;
            Some(line_at(text, marker))
        };
        self.conflict_markers.get(path.to_owned(), || self.tree.ask(path, find).flatten())
    }

    /// Whether a lockfile lacks the mark of its kind. Nothing is parsed, which keeps a plain scan fast.
    pub(crate) fn lacks_lockfile_mark(&self, path: &str) -> bool {
        let Some(manager) = PackageManager::of_lockfile(path) else { return false };
        !self.marked_lockfiles.get(path.to_owned(), || match self.tree.try_text(path) {
            Some(text) => manager.mark.is_match(&text),
            None => manager.is_binary,
        })
    }

    /// Why a lockfile does not parse from start to end.
    pub(crate) fn lockfile_error(&self, path: &str) -> Option<Arc<ParseError>> {
        let format = match PackageManager::of_lockfile(path)?.syntax? {
            LockfileSyntax::Json => Format::Json,
            LockfileSyntax::Toml => Format::Toml,
            LockfileSyntax::Yaml => Format::Yaml,
        };
        self.lockfile_errors.get(path.to_owned(), || format.parse(&self.tree.text(path)).err().map(Arc::new))
    }

    /// A pattern that is written in the repository, or built from it. `None` where it is not valid.
    pub(crate) fn compiled(&self, source: &str) -> Option<Arc<Regex>> {
        self.patterns.get(source.to_owned(), || compile(source).ok().map(Arc::new))
    }
}

pub(crate) fn syntax_of<'c>(catalog: &'c Catalog, path: &str) -> &'c Syntax {
    let stack = catalog.stack_of_source(path).filter(|stack| !stack.file_is_missing);
    stack.map_or_else(|| Syntax::of_config(path), |stack| &stack.syntax)
}
