//! The packages of one part that need commands of their own: a root and the nested ones that it does not serve.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::{Reach, Stack};
use crate::facts::apps::Part;
use crate::facts::{Facts, layout};
use crate::support::paths;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Weight {
    /// It holds much of the part's code.
    Main,
    /// The app's own package, around nested ones that hold most of the code.
    Outer,
    /// A small nested package, whose tests no other package's command runs.
    Side,
}

pub(crate) struct Package<'a> {
    pub(crate) root: &'a str,
    pub(crate) weight: Weight,
    pub(crate) sources: Vec<&'a str>,
    pub(crate) tests: Vec<&'a str>,
    /// In those files, inline, or in a test project elsewhere.
    pub(crate) has_tests: bool,
}

/// Whether the stack's tools stop where another manifest begins, as Go's do at a nested module.
pub(super) fn tools_stop_at_manifests(facts: &Facts<'_>, stack: &Stack) -> bool {
    let mut runners = stack.tests.runners.iter().filter_map(|id| facts.catalog.tool(id));
    runners.any(|tool| matches!(tool.reach, Reach::Go | Reach::Cargo | Reach::Modules | Reach::Dotnet))
}

/// Outer ones first.
pub(super) fn of<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Vec<Package<'a>> {
    let has_tests = facts.test_of(part).is_some();
    let Some(stack) = part.stack else {
        let sources = part.sources.clone();
        return vec![Package { root: part.roots[0], weight: Weight::Main, sources, tests: Vec::new(), has_tests }];
    };
    let mut packages: BTreeMap<&'a str, Package<'a>> = BTreeMap::new();
    let roots = roots(facts, part, stack);
    for &root in &roots {
        let weight = if root == part.app { Weight::Outer } else { Weight::Side };
        packages.insert(root, Package { root, weight, sources: Vec::new(), tests: Vec::new(), has_tests: false });
    }
    for root in &part.roots {
        if let Some(package) = around(&mut packages, root) {
            package.weight = Weight::Main;
        }
    }
    for &path in &part.sources {
        if let Some(package) = around(&mut packages, path) {
            package.sources.push(path);
        }
    }
    for path in facts.files_of(part.app).filter(|path| is_test_of(facts, part, stack, path)) {
        if let Some(package) = around(&mut packages, path) {
            package.tests.push(path);
        }
    }
    let mut packages: Vec<Package<'a>> = packages.into_values().collect();
    for package in &mut packages {
        package.has_tests = has_tests && (roots.len() == 1 || holds_a_test(facts, stack, package));
    }
    // Tests that lie in none of them, such as a .NET test project beside the app, are those of the main ones.
    if packages.iter().all(|package| !package.has_tests) {
        for package in packages.iter_mut().filter(|package| package.weight == Weight::Main) {
            package.has_tests = has_tests;
        }
    }
    packages.retain(|package| match package.weight {
        Weight::Main => true,
        Weight::Outer => package.has_tests || !package.sources.is_empty(),
        Weight::Side => package.has_tests && tools_stop_at_manifests(facts, stack),
    });
    packages
}

/// The innermost package around a path.
fn around<'m, 'a>(packages: &'m mut BTreeMap<&'a str, Package<'a>>, path: &'a str) -> Option<&'m mut Package<'a>> {
    let root = paths::upward(path).find(|dir| packages.contains_key(dir))?;
    packages.get_mut(root)
}

/// The directories with a manifest, less those that are only a piece of the package around them.
fn roots<'a>(facts: &Facts<'a>, part: &Part<'a>, stack: &Stack) -> Vec<&'a str> {
    let mut with_manifest: BTreeSet<&'a str> = part.roots.iter().copied().collect();
    for path in facts.files_of(part.app) {
        if stack.is_manifest(paths::name(path)) && !layout::is_excluded(paths::strip(path, part.app).unwrap_or(path)) {
            with_manifest.insert(paths::parent(path));
        }
    }
    let is_outermost = |dir: &str| !paths::upward(dir).skip(1).any(|above| with_manifest.contains(above));
    let manifest_of = |path: &'a str| paths::upward(path).find(|dir| with_manifest.contains(dir));
    let with_sources: BTreeSet<&str> = part.sources.iter().filter_map(|path| manifest_of(path)).collect();
    let tests = facts.files_of(part.app).filter(|path| is_test_of(facts, part, stack, path));
    let with_tests: BTreeSet<&str> = tests.filter_map(manifest_of).collect();
    let has_outer_code = with_sources.iter().any(|dir| is_outermost(dir));
    // A template that a package ships declares tools too, but has neither a lockfile nor tests.
    let stands_alone = |dir: &str| {
        tools_stop_at_manifests(facts, stack)
            || has_lockfile(facts, stack, dir)
            || (declares_a_tool(facts, stack, dir) && (with_tests.contains(dir) || !has_outer_code))
    };
    with_manifest.iter().copied().filter(|dir| is_outermost(dir) || stands_alone(dir)).collect()
}

fn has_lockfile(facts: &Facts<'_>, stack: &Stack, dir: &str) -> bool {
    let mut languages = facts.catalog.catch_all.languages.iter();
    let language = languages.find(|language| language.stack.as_ref() == Some(&stack.id));
    language.is_some_and(|language| facts.tree.first(dir, &language.lockfiles).is_some())
}

fn declares_a_tool(facts: &Facts<'_>, stack: &Stack, dir: &str) -> bool {
    stack.tools.iter().any(|tool| !tool.toolchain && facts.declaration_of(&[dir], tool).is_some())
}

fn is_test_of(facts: &Facts<'_>, part: &Part<'_>, stack: &Stack, path: &str) -> bool {
    stack.sources.iter().any(|extension| extension == paths::extension(path))
        && layout::is_test(facts.catalog, paths::strip(path, part.app).unwrap_or(path))
}

fn holds_a_test(facts: &Facts<'_>, stack: &Stack, package: &Package<'_>) -> bool {
    let has_inline_test =
        |path: &&str| stack.tests.inline.as_ref().is_some_and(|marker| marker.is_match(&facts.tree.text(path)));
    !package.tests.is_empty() || package.sources.iter().any(has_inline_test)
}
