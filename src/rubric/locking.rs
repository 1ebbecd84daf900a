//! `dependencies_locked` put to one directory, whether or not it is an app.

use super::known::RubricFacts;
use super::predicates::locks;
use super::{lockfiles, rows};
use crate::catalog::Stack;
use crate::evidence::{Link, Literal};
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::dependencies::Dependency;
use crate::support::paths;

pub(crate) enum Locking {
    /// It has no dependencies.
    Needless,
    /// A lockfile, or versions that are all exact.
    By(Link),
    Missing(String),
}

pub(crate) fn locking<'a>(facts: &Facts<'a>, dir: &'a str, stack: &'a Stack) -> Locking {
    let facts = &RubricFacts::new(facts);
    let part = Part::without_sources(dir, stack);
    if locks::no_dependencies(facts, &part).is_ok() {
        return Locking::Needless;
    }
    match rows::outcome_of(facts, "dependencies_locked", &part) {
        Ok(proof) => {
            let link = &proof.chain()[0];
            match lockfiles::malformed(facts, &link.path) {
                Some(gap) => Locking::Missing(gap.message),
                None => Locking::By(link.clone()),
            }
        }
        Err(gap) => Locking::Missing(gap.message),
    }
}

/// Whether a requirements file, with those that it includes, gives every package one version.
pub(crate) fn pins_every_requirement<'a>(facts: &Facts<'a>, path: &'a str) -> bool {
    locks::requirements(facts, vec![path]).iter().all(locks::is_pinned)
}

/// Whether requirements files name all that the package in `dir` needs to run.
pub(crate) fn lists_every_dependency<'a>(facts: &Facts<'a>, files: Vec<&'a str>, dir: &str) -> bool {
    let name = |requirement: Literal| Dependency::new("", &requirement).map(|it| it.name);
    let listed: Vec<String> = locks::requirements(facts, files).into_iter().filter_map(name).collect();
    let manifest = facts.tree.data(&paths::child(dir, "pyproject.toml"));
    // One with a marker may be for another platform.
    let needed = manifest["project"]["dependencies"].texts().into_iter().filter(|it| !it.contains(';'));
    needed.filter_map(|it| name(Literal::new("", 1, it))).all(|it| listed.contains(&it))
}
