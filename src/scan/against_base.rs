//! A scan that also scores a base, and says what changed.

use anyhow::{Result, ensure};

use super::sides::Sides;
use super::{Policy, Rules, Scanner};
use crate::catalog::Catalog;
use crate::compare::{self, edits::Edits};
use crate::config::{self, Config};
use crate::evidence::{Warning, list};
use crate::facts::layout;
use crate::report::Report;
use crate::snapshot::Snapshot;

/// Both sides are judged by the base's configuration, so that a change cannot switch off the check on itself.
pub(crate) fn scan_against(
    base: &dyn Snapshot,
    head: &dyn Snapshot,
    built_in: &Catalog,
    policy: &Policy,
    scanner: Scanner<'_>,
) -> Result<(Report, Rules)> {
    let at_base = Rules::of(base, built_in);
    // A change may not break the configuration, but may leave a broken one as it is.
    let version = |side: &dyn Snapshot| {
        side.entries().iter().position(|it| it.path == config::FILE).map(|it| side.content_id(it))
    };
    let is_edited = version(base) != version(head);
    let at_head = (is_edited || at_base.is_ok()).then(|| Rules::of(head, built_in)).transpose()?;
    let warning = at_base.as_ref().err().map(|error| Warning {
        path: config::FILE.to_owned(),
        line: 1,
        message: format!("it is broken at the base, so it is not used: {error}"),
    });
    let rules = at_base.unwrap_or_else(|_| Rules::new(Config::default(), built_in.clone())).under(policy);
    let edits = Edits::new(base, head);
    let (before, mut report) = Sides { base, head, rules: &rules, scanner, edits: &edits }.judge()?;
    if let Some(before) = &before {
        ensure_base_was_read(before, &edits, &rules.catalog)?;
    }
    report.changes = Some(compare::changes(before.as_ref().unwrap_or(&report), &report, &rules.catalog, Some(&edits)));
    report.set_base(before.as_ref());
    if let Some(own) = at_head.filter(|_| is_edited && policy.is_given) {
        let mut next = Scanner { checker: None, ..scanner }.scan(head, &own.under(policy))?;
        (next.base, next.at_base, next.changes) = (report.base, report.at_base.clone(), Some(Vec::new()));
        report.under_own_configuration = Some(Box::new(next));
    }
    report.warnings.extend(warning);
    report.warnings_of_the_change =
        Some(report.warnings.iter().filter(|it| edits.is_changed(&it.path)).cloned().collect());
    report.notes.extend(
        is_edited.then(|| format!("This change edits {}. Both sides are judged by the base's version.", config::FILE)),
    );
    Ok((report, rules))
}

/// In a partial clone, the base would seem never to have had the check that the change deletes.
fn ensure_base_was_read(before: &Report, edits: &Edits<'_>, catalog: &Catalog) -> Result<()> {
    let absent = before.warnings.iter().filter(|warning| warning.is_of_absent_blob());
    let changed: Vec<&str> = absent
        .map(|warning| warning.path.as_str())
        .filter(|path| !layout::is_code(catalog, path) && edits.is_changed(path))
        .collect();
    ensure!(
        changed.is_empty(),
        "this partial clone lacks the base's version of {}, so the change cannot be judged; `git diff --shortstat {} HEAD` fetches it",
        list(&changed, 3),
        before.commit.as_deref().unwrap_or_default()
    );
    Ok(())
}
