//! The one way through: a snapshot and a date become a report.

mod against_base;

use anyhow::Result;
use jiff::civil::Date;

pub(crate) use against_base::scan_against;

use crate::catalog::Catalog;
use crate::config::{self, Config};
use crate::facts::Facts;
use crate::facts::tree::Tree;
use crate::report::{self, Report};
use crate::rubric::{self, Case};
use crate::snapshot::Snapshot;

/// The configuration of a tree, and the catalog with the stacks that it adds.
pub(crate) struct Rules {
    pub(crate) config: Config,
    pub(crate) catalog: Catalog,
}

impl Rules {
    pub(crate) fn of(snapshot: &dyn Snapshot, built_in: &Catalog) -> Result<Self> {
        if snapshot.entries().iter().all(|entry| entry.path != config::FILE) {
            return Ok(Self { config: Config::default(), catalog: built_in.clone() });
        }
        Config::read(&Tree::new(snapshot), built_in).map(|(config, catalog)| Self { config, catalog })
    }
}

/// Scans with the snapshot's own configuration.
pub(crate) fn scan(snapshot: &dyn Snapshot, built_in: &Catalog, name: &str, as_of: Date) -> Result<(Report, Rules)> {
    let rules = Rules::of(snapshot, built_in)?;
    Ok((scan_with(snapshot, &rules, name, as_of), rules))
}

pub(crate) fn scan_with(snapshot: &dyn Snapshot, rules: &Rules, name: &str, as_of: Date) -> Report {
    let facts = Facts::new(Tree::new(snapshot), &rules.catalog, &rules.config);
    let signals = rules.catalog.signals.iter().map(AsRef::as_ref);
    let verdicts = signals.map(|signal| (signal, rubric::judge(&Case { facts: &facts, signal, as_of }))).collect();
    report::assemble(&facts, verdicts, name, as_of)
}

#[cfg(test)]
mod tests;
