//! `readylint scan`.

use anyhow::Result;

use super::arguments::ScanArguments;
use super::{gates, output};
use crate::catalog::Catalog;
use crate::config::Gates;
use crate::{scan, snapshot};

/// Says whether every gate passed.
pub(super) fn run(arguments: &ScanArguments) -> Result<bool> {
    let opened = snapshot::open(&arguments.path, arguments.reading.selection())?;
    let (mut report, rules) =
        scan::scan(&*opened.snapshot, Catalog::built_in(), &opened.name, arguments.reading.as_of())?;
    let asked = Gates { fail_under: arguments.fail_under, fail_level: arguments.fail_level, fail_on: None };
    report.gates = gates::check(&report, &asked.or(&rules.config.gates));
    output::warn_of(&report);
    output::deliver(&report, &arguments.output, arguments.group)?;
    Ok(report.gates.iter().all(|gate| gate.passed))
}
