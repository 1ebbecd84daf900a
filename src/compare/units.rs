//! Where the sources that a check ran over are now, and which checks run over them on each side.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Comparison;
use crate::enforcement::{Check, Inventory, Unit, UnitKey};
use crate::report::AppReport;

pub(super) fn key_of(check: &Check) -> UnitKey<'_> {
    (check.app.as_deref(), check.stack.as_deref())
}

/// One side's inventory, by unit.
pub(super) struct Side<'r> {
    checks: HashMap<UnitKey<'r>, Vec<&'r Check>>,
    units: HashMap<UnitKey<'r>, &'r Unit>,
}

impl<'r> Side<'r> {
    pub(super) fn new(inventory: &'r Inventory) -> Self {
        let mut checks: HashMap<_, Vec<_>> = HashMap::default();
        inventory.checks.iter().for_each(|check| checks.entry(key_of(check)).or_default().push(check));
        let units =
            inventory.units.iter().map(|unit| ((Some(unit.app.as_str()), unit.stack.as_deref()), unit)).collect();
        Self { checks, units }
    }

    pub(super) fn checks(&self, key: UnitKey<'r>) -> &[&'r Check] {
        self.checks.get(&key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn unit(&self, key: UnitKey<'r>) -> Option<&'r Unit> {
        self.units.get(&key).copied()
    }
}

pub(super) struct Units<'r> {
    comparison: &'r Comparison<'r>,
    pub(super) base: Side<'r>,
    pub(super) head: Side<'r>,
    /// The unit of each source file of the head.
    owners: HashMap<&'r str, UnitKey<'r>>,
    successors: HashMap<UnitKey<'r>, Vec<UnitKey<'r>>>,
}

impl<'r> Units<'r> {
    pub(super) fn new(comparison: &'r Comparison<'r>, base: &'r Inventory, head: &'r Inventory) -> Self {
        let mut owners = HashMap::default();
        for unit in &head.units {
            owners.extend(
                unit.sources.iter().map(|path| (path.as_str(), (Some(unit.app.as_str()), unit.stack.as_deref()))),
            );
        }
        let mut units =
            Self { comparison, base: Side::new(base), head: Side::new(head), owners, successors: HashMap::default() };
        let mut heirs: HashMap<Option<&str>, Vec<&AppReport>> = HashMap::default();
        for app in &comparison.head.apps {
            heirs.entry(comparison.former_paths.get(app.path.as_str()).copied()).or_default().push(app);
        }
        units.successors = units.base.checks.keys().map(|&key| (key, units.find_successors(key, &heirs))).collect();
        units
    }

    /// The units of the head that hold the sources of one of the base. None where most of those are gone.
    pub(super) fn successors(&self, key: UnitKey<'r>) -> Vec<UnitKey<'r>> {
        self.successors.get(&key).cloned().unwrap_or_default()
    }

    /// `heirs` has the apps of the head by the paths that they had.
    fn find_successors(
        &self,
        key: UnitKey<'r>,
        heirs: &HashMap<Option<&'r str>, Vec<&'r AppReport>>,
    ) -> Vec<UnitKey<'r>> {
        match (key, self.base.unit(key), self.comparison.edits) {
            ((None, _), ..) => vec![key],
            (_, Some(unit), Some(edits)) => {
                let mut counts: BTreeMap<UnitKey<'r>, usize> = BTreeMap::new();
                for owner in unit.sources.iter().filter_map(|path| self.owners.get(edits.new_path(path)?)) {
                    *counts.entry(*owner).or_default() += 1;
                }
                let left: usize = counts.values().sum();
                let most = counts.values().copied().max().unwrap_or_default();
                // An app that keeps its place is the same after a larger rewrite than one that moves.
                let share = if counts.contains_key(&key) { 4 } else { 2 };
                let holds_a_share = |count: usize| left * share >= unit.sources.len() && count * 4 >= most;
                counts.into_iter().filter(|(_, count)| holds_a_share(*count)).map(|(owner, _)| owner).collect()
            }
            ((app, stack), ..) => {
                let apps = heirs.get(&app).into_iter().flatten();
                let with_stack = apps.filter(|it| stack.is_none_or(|stack| it.stacks.iter().any(|it| it == stack)));
                with_stack.map(|it| (Some(it.path.as_str()), stack)).collect()
            }
        }
    }
}
