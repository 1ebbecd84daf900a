//! The tests that lie outside an app and import it.

use std::collections::BTreeSet;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;

use super::apps::{Part, PartKey};
use super::shared::{ByFile, Read};
use super::test_files::{is_dotnet, is_test_directory};
use super::{Memo, Once, Projects, layout, syntax_of};
use crate::evidence::Link;
use crate::parse::code::string_literals;
use crate::parse::text::{LineIndex, line_around};
use crate::pattern::regex;
use crate::support::paths;

/// So many tests are indexed at a time, since the first ones often settle it.
const BATCH: usize = 32;

#[derive(Default)]
pub(super) struct Caches<'a> {
    found: Memo<PartKey<'a>, Option<Link>>,
    import_names: Memo<PartKey<'a>, Arc<[String]>>,
    /// By the stack.
    names: Memo<&'a str, Arc<Names>>,
    /// By the directory and the stack.
    batches: Memo<(&'a str, &'a str), Arc<[Batch<'a>]>>,
    imports: Memo<&'a str, Arc<[Import]>>,
}

/// What code writes to import any app of one stack.
pub(super) struct Names {
    all: Vec<String>,
    /// It also finds `../`, as the pattern after the last name.
    searcher: Option<AhoCorasick>,
    /// The patterns that each test holds.
    mentioned: ByFile<Read<BTreeSet<usize>>>,
}

/// Asking every test about every app would take quadratic time, so each test is read once for all of them.
struct Batch<'a> {
    tests: Vec<&'a str>,
    /// By an import name or the path of an app, the indices of the tests that may import it.
    index: Once<HashMap<String, Vec<usize>>>,
}

impl<'a> Projects<'a> {
    /// A test in a test directory above the app, or in a test module beside it, that imports the app directly.
    pub(crate) fn outside_test_of(&self, part: &Part<'a>) -> Option<Link> {
        self.outside_tests.found.get(part.key(), || {
            // There a test reaches code only through its project's references.
            if is_dotnet(part) {
                return None;
            }
            let names = self.import_names(part);
            let in_batch = |batch: &Batch<'a>| {
                let index = batch.index.get_or_init(|| self.index_imports(&batch.tests, part));
                let keys = names.iter().map(String::as_str).chain([part.app]);
                let likely: BTreeSet<usize> = keys.filter_map(|key| index.get(key)).flatten().copied().collect();
                let mut outside = likely.iter().map(|&at| batch.tests[at]).filter(|it| !paths::is_within(it, part.app));
                outside.find_map(|test| self.import_of(test, part, &names))
            };
            paths::upward(part.app).skip(1).find_map(|above| self.tests_beside(above, part).iter().find_map(in_batch))
        })
    }

    /// The tests of the part's stack in those directories of `dir` that are named for tests.
    fn tests_beside(&self, dir: &'a str, part: &Part<'a>) -> Arc<[Batch<'a>]> {
        self.outside_tests.batches.get((dir, part.stack_id()), || {
            let dirs = self.tree.subdirectories(dir).into_iter().filter(|it| is_test_directory(it));
            let is_test = |path: &&str| {
                self.is_test_code(part, path) && !layout::is_foreign(path) && layout::is_test(self.catalog, path)
            };
            let tests: Vec<&str> = dirs.flat_map(|dir| self.tree.under(dir)).copied().filter(is_test).collect();
            tests.chunks(BATCH).map(|tests| Batch { tests: tests.to_vec(), index: Once::default() }).collect()
        })
    }

    fn index_imports(&self, tests: &[&'a str], part: &Part<'a>) -> HashMap<String, Vec<usize>> {
        let names = self.names_of_stack(part.stack_id());
        let mentioned = |text: &str| -> BTreeSet<usize> {
            match &names.searcher {
                Some(searcher) => searcher.find_overlapping_iter(text).map(|it| it.pattern().as_usize()).collect(),
                None => (0..=names.all.len()).collect(),
            }
        };
        // Threads that need the same batch then share its files, and do not wait for each other at each one.
        for file in self.tree.all_stored(tests) {
            names.mentioned.start(file, || self.tree.shared.examined(file, mentioned));
        }
        let mut index: HashMap<String, Vec<usize>> = HashMap::default();
        for (at, &test) in tests.iter().enumerate() {
            for pattern in self.tree.ask_once(test, &names.mentioned, mentioned).unwrap_or_default() {
                let keys = match names.all.get(pattern) {
                    Some(name) => vec![name.as_str()],
                    None => self.imports(test).iter().filter_map(|it| self.app_at(test, &it.name)).collect(),
                };
                keys.into_iter().for_each(|key| index.entry(key.to_owned()).or_default().push(at));
            }
        }
        index
    }

    fn names_of_stack(&self, stack: &'a str) -> Arc<Names> {
        self.outside_tests.names.get(stack, || {
            let parts = self.apps().parts().chain(&self.apps().unscored).filter(|part| part.stack_id() == stack);
            let all: BTreeSet<String> = parts.flat_map(|part| self.import_names(part).to_vec()).collect();
            self.tree.shared.import_names.get(all.clone(), || {
                let searcher = AhoCorasick::new(all.iter().map(String::as_str).chain(["../"])).ok();
                Arc::new(Names { all: all.into_iter().collect(), searcher, mentioned: ByFile::default() })
            })
        })
    }

    /// The app that an import by a relative path leads to.
    fn app_at(&self, test: &str, written: &str) -> Option<&'a str> {
        let path = paths::join(paths::parent(test), written).filter(|_| written.starts_with("../"))?;
        Some(self.apps().owner(&path)?.path)
    }

    fn imports(&self, test: &'a str) -> Arc<[Import]> {
        let find = |text: &str| imports_in(&syntax_of(self.catalog, test).without_comments(text));
        let ask = || self.tree.ask_once(test, &self.tree.shared.imports, find).unwrap_or_default();
        self.outside_tests.imports.get(test, ask)
    }

    /// What code elsewhere writes to import the part.
    pub(crate) fn import_names(&self, part: &Part<'a>) -> Arc<[String]> {
        self.outside_tests.import_names.get(part.key(), || self.find_import_names(part).into())
    }

    fn find_import_names(&self, part: &Part<'a>) -> Vec<String> {
        let mut names = Vec::new();
        for (root, sources) in part.roots.iter().zip(&part.main_sources) {
            names.extend(self.package_name(root, "package.json"));
            names.extend(
                ["Cargo.toml", "pyproject.toml"]
                    .iter()
                    .filter_map(|it| self.package_name(root, it))
                    .map(|it| it.replace('-', "_")),
            );
            let Some(&first) = sources.first() else { continue };
            let declaration = match part.extension {
                "go" => self.tree.file_at(root, "go.mod"),
                "java" | "kt" | "php" => Some(first),
                _ => None,
            };
            let declared = regex!(r"(?m)^(?:module|package|namespace)\s+([\w./\\-]+)");
            names.extend(
                declaration
                    .and_then(|path| self.ask_of_code(path, |code| Some(declared.captures(code)?[1].to_owned()))),
            );
            if part.extension == "py" {
                let packages = paths::directories(paths::strip(first, root).unwrap_or(first));
                names.extend(packages.filter(|it| *it != "src").take(1).map(str::to_owned));
            }
        }
        names
    }

    fn import_of(&self, test: &'a str, part: &Part<'a>, names: &[String]) -> Option<Link> {
        let is_of_the_part = |written: &str| {
            let is_named = |name: &String| {
                written
                    .strip_prefix(name.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.', ':', '\\']))
            };
            if written.starts_with("../") {
                self.app_at(test, written) == Some(part.app)
            } else {
                names.iter().any(is_named)
            }
        };
        self.imports(test).iter().find(|it| is_of_the_part(&it.name)).map(|it| Link::new(test, it.line, &it.text))
    }
}

/// The first import of one name in a file.
#[derive(PartialEq)]
pub(super) struct Import {
    name: String,
    line: usize,
    text: String,
}

fn imports_in(code: &str) -> Arc<[Import]> {
    let imports = regex!(
        r#"(?m)^\s*(?:use|import|from|extern crate)\s+[\w\\.]+|(?:from|import|require\w*)\s*\(?\s*['"][^'"\n]+['"]|^\s*(?:\w+ )?"[^"\n]+"$|\b\w+::"#
    );
    let (lines, mut seen) = (LineIndex::new(code), BTreeSet::new());
    let first_of_each = imports.find_iter(code).filter_map(|found| {
        let name = string_literals(found.as_str()).pop().or(found.as_str().split_whitespace().last())?;
        seen.insert(name).then(|| Import {
            name: name.to_owned(),
            line: lines.line(found.end()),
            text: line_around(code, found.end()).to_owned(),
        })
    });
    first_of_each.collect()
}
