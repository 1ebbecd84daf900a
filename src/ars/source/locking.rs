//! Each directory's manifests, and whether what they ask for is locked.

use std::collections::BTreeMap;

use serde_json::json;

use crate::ars::inventory::{Inventory, NODE};
use crate::ars::measurement::Measurement;
use crate::catalog::Stack;
use crate::evidence::{Link, list};
use crate::facts::{Facts, layout};
use crate::parse::Format;
use crate::pattern::{any_wildcard, regex};
use crate::rubric::{self, Locking};
use crate::support::paths;

/// One stack's manifests in one directory, with sources or without.
pub(super) struct Project<'a> {
    pub(super) dir: &'a str,
    pub(super) stack: &'a Stack,
    pub(super) manifests: Vec<&'a str>,
    pub(super) locking: Locking,
}

impl Project<'_> {
    pub(super) fn has_dependencies(&self) -> bool {
        !matches!(self.locking, Locking::Needless)
    }

    /// What a generator copies for its users is not installed here, so it has no lockfile on purpose.
    fn is_scaffold(&self) -> bool {
        let is_template = |name| any_wildcard(&["template", "templates", "template-*", "*{{*}}*"], name);
        self.lock().is_none() && paths::segments(self.dir).any(is_template)
    }

    /// Where its package manager is run: beside its lockfile, or else at the root of its workspace.
    pub(super) fn home<'s>(&'s self, facts: &'s Facts<'_>) -> &'s str {
        let workspace = || facts.workspace_around(self.dir, &self.stack.id).filter(|it| it.members.contains(self.dir));
        self.lockfile().map(paths::parent).or_else(|| workspace().map(|it| it.dir)).unwrap_or(self.dir)
    }

    /// `None` also where it is locked by exact versions.
    pub(super) fn lockfile(&self) -> Option<&str> {
        self.lock().filter(|lock| lock.text.is_empty()).map(|lock| &*lock.path)
    }

    pub(super) fn lock(&self) -> Option<&Link> {
        if let Locking::By(link) = &self.locking { Some(link) } else { None }
    }
}

pub(super) fn projects<'a>(facts: &Facts<'a>) -> Vec<Project<'a>> {
    let mut found: BTreeMap<(&str, &str), (&Stack, Vec<&str>)> = BTreeMap::new();
    for path in facts.tree.files_outside(layout::is_excluded_directory) {
        let is_only_a_module =
            || paths::name(path) == "setup.py" && !regex!(r"setuptools|distutils|skbuild").is_match(&facts.code(path));
        for stack in
            facts.catalog.stacks.iter().filter(|stack| stack.is_manifest(paths::name(path)) && !is_only_a_module())
        {
            found.entry((paths::parent(path), &stack.id)).or_insert((stack, Vec::new())).1.push(path);
        }
    }
    let project =
        |((dir, _), (stack, manifests))| Project { dir, stack, manifests, locking: rubric::locking(facts, dir, stack) };
    found.into_iter().map(project).filter(|it| !it.is_scaffold()).collect()
}

const NO_MANIFEST: &str = "There is no manifest of a known stack.";

/// For a check of dependencies where nothing declares any. It fails where a lockfile or the code shows that a manifest
/// is due, or else deleting that manifest would raise the score.
pub(super) fn without_manifest(facts: &Facts<'_>, inventories: &[Inventory<'_>]) -> Measurement {
    if let Some(inventory) = inventories.first() {
        return Measurement::fail(format!("{} has no manifest.", inventory.lockfile));
    }
    let sources = &facts.apps().sources;
    let of_known_stack = sources.iter().filter(|path| facts.catalog.stack_of_source(path).is_some()).count();
    if of_known_stack * 2 > sources.len() {
        return Measurement::fail("No manifest declares what the code depends on.");
    }
    Measurement::unknown(NO_MANIFEST)
}

pub(super) fn manifests<'a>(facts: &Facts<'a>, projects: &[Project<'a>]) -> Measurement {
    let parses = |path: &&str| match Format::of(path, "") {
        Some(_) => facts.tree.data(path).is_map(),
        None => facts.tree.try_text(path).is_some(),
    };
    let (sound, broken): (Vec<&str>, Vec<&str>) =
        projects.iter().flat_map(|it| it.manifests.iter().copied()).partition(parses);
    let complaint = (!broken.is_empty()).then(|| format!("Does not parse: {}.", list(&broken, 5)));
    match (sound.is_empty(), complaint) {
        (true, None) => Measurement::unknown(NO_MANIFEST),
        (true, Some(complaint)) => Measurement::fail(complaint),
        (false, complaint) => Measurement::pass(format!("Parses: {}.", list(&sound, 5))).noting(complaint),
    }
    .with_value(json!({ "manifests": sound, "broken": broken }))
}

pub(super) fn pinning(facts: &Facts<'_>, projects: &[Project<'_>], inventories: &[Inventory<'_>]) -> Measurement {
    let needing: Vec<_> = projects.iter().filter(|it| it.has_dependencies()).collect();
    let mut locks: Vec<Link> = needing.iter().filter_map(|it| it.lock().cloned()).collect();
    let unlocked = needing.iter().filter_map(|it| match &it.locking {
        Locking::Missing(reason) => Some(format!("{}: {reason}.", it.manifests[0])),
        _ => None,
    });
    let note = format!("Locked: {} of {} manifests with dependencies.", locks.len(), needing.len());
    let verdict = match (locks.len(), needing.len()) {
        _ if projects.is_empty() => without_manifest(facts, inventories),
        (_, 0) => Measurement::pass("No manifest has dependencies."),
        (0, _) => Measurement::fail(note),
        (locked, all) if locked == all => Measurement::pass(note),
        // One of a thousand is still not none, nor all.
        (locked, all) => Measurement::scoring(((locked * 200 + all) / (all * 2)).clamp(1, 99) as u8, note),
    };
    locks.sort_by_key(Link::location);
    locks.dedup();
    let counts_unparsed =
        |inventory: &Inventory<'_>| !inventory.parsed && locks.iter().any(|lock| lock.path == inventory.lockfile);
    let is_heuristic = inventories.iter().any(counts_unparsed);
    verdict
        .noting(inventories.iter().filter_map(|it| it.note.clone()).chain(unlocked))
        .citing(locks)
        .heuristic_if(is_heuristic)
        .with_value(json!({ "inventory": inventories.first(), "inventories": inventories }))
}

pub(super) fn other_ecosystems(projects: &[Project<'_>]) -> Measurement {
    let mut is_locked: BTreeMap<&str, bool> = BTreeMap::new();
    for project in projects.iter().filter(|it| it.stack.id != NODE) {
        *is_locked.entry(&project.stack.name).or_insert(true) &= !matches!(project.locking, Locking::Missing(_));
    }
    let named =
        |wanted: bool| is_locked.iter().filter(|(_, it)| **it == wanted).map(|(name, _)| *name).collect::<Vec<_>>();
    let (locked, unlocked) = (named(true), named(false));
    match (locked.is_empty(), unlocked.is_empty()) {
        (true, true) => Measurement::unknown("There is no manifest beside those of Node.js."),
        (false, true) => Measurement::pass(format!("Locked: {}.", list(&locked, 8))),
        (has_none, false) => {
            Measurement::scoring(if has_none { 0 } else { 50 }, format!("Not locked: {}.", list(&unlocked, 8)))
        }
    }
    .with_value(json!({ "locked": locked, "unlocked": unlocked }))
}
