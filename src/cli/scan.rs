//! `readylint scan`.

use std::path::Path;

use anyhow::Result;
use jiff::civil::Date;

use super::arguments::ScanArguments;
use super::{gates, output};
use crate::catalog::Catalog;
use crate::config::Gates;
use crate::report::{Change, ChangeKind, Report};
use crate::scan;
use crate::snapshot::{self, Selection};

/// Says whether every gate passed.
pub(super) fn run(arguments: &ScanArguments) -> Result<bool> {
    let (reading, asked) = (&arguments.reading, &arguments.gates);
    anyhow::ensure!(arguments.base.is_some() || asked.fail_on.is_empty(), "--fail-on needs --base");
    let (mut report, configured) =
        score(&arguments.path, reading.selection(), arguments.base.as_deref(), reading.as_of())?;
    report.gates = gates::check(&report, &asked.over(&configured));
    output::deliver(&report, &arguments.output, arguments.group)
}

/// The report, and the gates that the configuration sets.
pub(super) fn score(path: &Path, selection: Selection<'_>, base: Option<&str>, as_of: Date) -> Result<(Report, Gates)> {
    let (opened, catalog) = (snapshot::open(path, selection)?, Catalog::built_in());
    let before = base.map(|revision| snapshot::open_base(path, revision, &*opened.snapshot)).transpose()?;
    let (mut report, rules) = match before.as_ref().and_then(Option::as_deref) {
        Some(before) => scan::scan_against(before, &*opened.snapshot, catalog, &opened.name, as_of)?,
        None => scan::scan(&*opened.snapshot, catalog, &opened.name, as_of)?,
    };
    // A merge is not to blame for what the merged branch already lacked.
    let is_commit = matches!(selection, Selection::Staged) && base.is_some();
    if let Some(merged) = is_commit.then(|| snapshot::open(path, Selection::Revision("MERGE_HEAD")).ok()).flatten() {
        let theirs = scan::scan_with(&*merged.snapshot, &rules, &opened.name, as_of).findings;
        let is_theirs = |change: &Change| theirs.iter().any(|it| it.fingerprint == change.finding.fingerprint);
        report
            .changes
            .iter_mut()
            .for_each(|changes| changes.retain(|it| it.kind == ChangeKind::Improvement || !is_theirs(it)));
    }
    // Before the first commit there is nothing to regress from.
    if base.is_some() {
        report.changes.get_or_insert_default();
    }
    Ok((report, rules.config.gates))
}
