//! Whether an app has a test, and where.

use std::collections::BTreeSet;

use foldhash::HashMap;
use rayon::prelude::*;

use super::apps::{App, Part};
use super::builds::PROJECT_FILES;
use super::{Projects, layout, syntax_of};
use crate::evidence::Link;
use crate::parse::code::Syntax;
use crate::parse::text::{line_around, line_at};
use crate::pattern::{any_wildcard, regex};
use crate::support::paths;

/// Whether its name says that it holds tests, which may be those of the apps beside it.
pub(super) fn is_test_directory(dir: &str) -> bool {
    regex!(r"(?i)^(?:__)?(?:tests?|specs?|e2e)(?:__)?$|[-_]tests?$|^tests?[-_]").is_match(paths::name(dir))
}

pub(super) fn is_dotnet(part: &Part<'_>) -> bool {
    matches!(part.extension, "cs" | "fs" | "vb" | "razor")
}

/// The first lines nearly always settle it.
fn has_code(syntax: &Syntax, text: &str) -> bool {
    let opening = memchr::memchr_iter(b'\n', text.as_bytes()).nth(30).map(|end| &text[..end]);
    opening.into_iter().chain([text]).any(|text| !syntax.without_comments(text).trim().is_empty())
}

impl<'a> Projects<'a> {
    /// A test of any of an app's stacks.
    pub(crate) fn any_test_of(&self, app: &App<'a>) -> Option<Link> {
        std::iter::once(app.main_part())
            .chain(&app.parts)
            .find_map(|part| self.test_of(part).or_else(|| self.outside_test_of(part)))
    }

    /// A test file or an inline test in the app, or a .NET test project that references it.
    pub(crate) fn test_of(&self, part: &Part<'a>) -> Option<Link> {
        self.tests.get(part.key(), || {
            let stack = part.stack.filter(|stack| !stack.file_is_missing);
            let may_be_code = |path: &str| stack.is_none_or(|it| it.sources.iter().any(|it| path.ends_with(it)));
            let is_own_test = |path: &&'a str| {
                let inside = paths::strip(path, part.app).unwrap_or(path);
                may_be_code(path) && layout::is_test(self.catalog, inside) && self.is_test_code(part, path)
            };
            let is_written = |path: &&'a str| {
                self.tree.ask(path, |text| has_code(syntax_of(self.catalog, path), text)) == Some(true)
            };
            let file = self.files_of(part.app).filter(is_own_test).find(is_written);
            let in_project = || {
                self.dotnet_test_projects(part)
                    .into_iter()
                    .find_map(|(dir, _)| self.marked_test(part, self.tree.under(dir)))
            };
            file.map(|path| Link::new(path, 1, ""))
                .or_else(|| self.marked_test(part, &part.sources))
                .or_else(in_project)
        })
    }

    /// The part's files that are named as tests, or where none is, those in its test directories.
    pub(crate) fn tests_in(&self, part: &Part<'a>) -> Vec<&'a str> {
        let stack = part.stack.unwrap_or(&self.catalog.catch_all);
        let is_in_app = |path: &&'a str| self.apps().owner(path).is_none_or(|app| paths::is_within(part.app, app.path));
        let is_test = |path: &&'a str| {
            (part.stack.is_none() || stack.sources.iter().any(|it| it == paths::extension(path)))
                && layout::is_test(self.catalog, path)
                && self.is_test_code(part, path)
                && !layout::is_foreign(path)
        };
        let all: Vec<&str> = self.tree.under(part.app).iter().copied().filter(is_test).filter(is_in_app).collect();
        let named: Vec<&str> =
            all.iter().copied().filter(|it| any_wildcard(&stack.tests.files, paths::name(it))).collect();
        if named.is_empty() { all } else { named }
    }

    /// The tests of every app and language.
    pub(crate) fn test_files(&self) -> &[&'a str] {
        self.test_files.get_or_init(|| {
            let files = self.tree.files_outside(|dir| dir.starts_with('.') || layout::is_foreign_directory(dir));
            files.filter(|path| layout::is_code(self.catalog, path) && layout::is_test(self.catalog, path)).collect()
        })
    }

    pub(super) fn is_test_code(&self, part: &Part<'a>, path: &str) -> bool {
        let is_support = any_wildcard(
            &["__init__.py", "*.d.ts", "*_helper.*", "setup.*", "bootstrap.php", "TestCase.php", "Pest.php"],
            paths::name(path),
        );
        match part.stack.filter(|stack| !stack.file_is_missing) {
            Some(stack) => {
                !is_support
                    && layout::is_code(self.catalog, path)
                    && stack.sources.iter().any(|it| it == paths::extension(path))
            }
            None => {
                layout::is_code(self.catalog, path) || matches!(paths::extension(path), "sh" | "bats" | "test" | "t")
            }
        }
    }

    fn marked_test(&self, part: &Part<'a>, files: &[&'a str]) -> Option<Link> {
        let marker = part.stack?.tests.inline.as_ref()?;
        let is_own = |path: &&&str| self.catalog.stack_of_source(path).is_some_and(|it| it.id == part.stack_id());
        let marked = files.iter().filter(|path| !is_own(path) || self.may_mark_a_test(path));
        marked.filter(|path| self.tree.ask(path, |text| marker.is_match(text)) == Some(true)).find_map(|&path| {
            self.ask_of_code(path, |code| {
                let found = marker.finds(code).next()?;
                Some(Link::new(path, line_at(code, found.start()), line_around(code, found.start())))
            })
        })
    }

    /// The directories of the .NET projects that use a test framework.
    fn dotnet_test_directories(&self) -> Vec<&'a str> {
        let framework = regex!(r#"(?i)(?:Include|Sdk)="(?:xunit|nunit|mstest|tunit|expecto)(?:\.[\w.]+)?["/]"#);
        let is_project = |path: &&&str| {
            path.ends_with("proj") && any_wildcard(&PROJECT_FILES, paths::name(path)) && !layout::is_foreign(path)
        };
        let dirs: Vec<_> = self.tree.files().iter().filter(is_project).map(|path| paths::parent(path)).collect();
        let is_test = |dir: &&'a str| {
            // Shared props often add the framework under a condition on the project's name.
            let is_named = dir.to_ascii_lowercase().contains("test") || dir.to_ascii_lowercase().contains("spec");
            self.build_in(dir)
                .iter()
                .any(|file| (is_named || file.path.ends_with("proj")) && framework.is_match(&file.text))
        };
        dirs.into_par_iter().filter(is_test).collect()
    }

    pub(super) fn dotnet_project(&self, part: &Part<'a>) -> Option<&'a str> {
        is_dotnet(part).then(|| self.tree.first(part.roots[0], &PROJECT_FILES)).flatten()
    }

    pub(super) fn dotnet_tests_by_app(&self) -> &HashMap<&'a str, Vec<&'a str>> {
        self.dotnet_tests.get_or_init(|| {
            let mut by_app: HashMap<&str, Vec<&str>> = HashMap::default();
            for dir in self.dotnet_test_directories() {
                let referenced =
                    self.tree.first(dir, &PROJECT_FILES).into_iter().flat_map(|it| self.dotnet_projects_in(it));
                let apps: BTreeSet<&str> =
                    referenced.chain([dir]).filter_map(|it| Some(self.apps().owner(it)?.path)).collect();
                apps.into_iter().for_each(|app| by_app.entry(app).or_default().push(dir));
            }
            by_app
        })
    }

    /// The test projects that reference the part directly or lie in it, each with the place that says so.
    pub(crate) fn dotnet_test_projects(&self, part: &Part<'a>) -> Vec<(&'a str, Link)> {
        let Some(own) = self.dotnet_project(part) else {
            return Vec::new();
        };
        let reference = |dir: &'a str| {
            let project = self.tree.first(dir, &PROJECT_FILES)?;
            let code = self.code(project);
            let at = code.find(paths::name(own)).unwrap_or_default();
            Some((dir, Link::new(project, line_at(&code, at), line_around(&code, at))))
        };
        self.dotnet_tests_by_app().get(part.app).into_iter().flatten().copied().filter_map(reference).collect()
    }
}
