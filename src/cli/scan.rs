//! `readylint scan`.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use jiff::civil::Date;

use super::arguments::ScanArguments;
use super::fix::{self, Fixed, Job};
use super::{gates, output};
use crate::catalog::Catalog;
use crate::checks::Checker;
use crate::config::Gates;
use crate::evidence::{list, shorten};
use crate::fix::{Request, Subject};
use crate::git::{Git, Untracked};
use crate::report::shown::printable;
use crate::report::{Allowance, Change, ChangeKind, Report};
use crate::scan::{self, Policy, Rules, Scanner};
use crate::snapshot::{Selection, Target};
use crate::support::freeing;

const ALLOW_TRAILER: &str = "Readylint-Allow";

/// Says whether every gate passed.
pub(super) fn run(arguments: &ScanArguments) -> Result<bool> {
    let (reading, asked) = (&arguments.reading, &arguments.gates);
    anyhow::ensure!(arguments.base.is_some() || asked.fail_on.is_empty(), "--fail-on needs --base");
    anyhow::ensure!(
        arguments.base.is_some() || !asked.check,
        "--check needs --base, such as `--base origin/main`; without one there is nothing to compare"
    );
    let (path, selection, as_of) = (&*arguments.path, reading.selection(), reading.as_of());
    let outputs = output::files(&arguments.output, as_of)?;
    let policy = &Policy::read(asked.policy.as_deref())?;
    let checker = arguments.run_checks.then(|| checker(path, arguments.check_timeout)).transpose()?;
    let (fixing, checker) = (&arguments.fixing, checker.as_ref());
    freeing::leave_to_the_exit();
    let Fixed { mut report, gates: configured, refusals } = if fixing.fix {
        anyhow::ensure!(
            fixing.dry_run || matches!(selection, Selection::Head),
            "--fix builds on HEAD; --rev, --staged and --worktree go only with --dry-run"
        );
        let request = Request {
            group: arguments.group,
            accepted: fixing.accept.iter().map(|id| Subject::named(id)).collect::<Result<_>>()?,
            dry_run: fixing.dry_run,
            no_branch: fixing.no_branch,
            outputs,
            ..Request::default()
        };
        Job { path, selection, as_of, checker, policy, request, open_prs: fixing.open_prs, access: None }.run()?
    } else {
        let (report, gates) = score(path, selection, arguments.base.as_deref(), as_of, checker, policy)?;
        Fixed { report, gates, refusals: Vec::new() }
    };
    gates::apply(&mut report, &asked.over(&configured), policy);
    // Asked before the reports are written, which may be tracked files.
    let is_head = matches!(selection, Selection::Head | Selection::Revision("HEAD"));
    let unjudged = if is_head && !report.gates.is_empty() { uncommitted_edits(path) } else { Vec::new() };
    let passed = output::deliver(&report, &arguments.output, arguments.group)?;
    if !unjudged.is_empty() {
        let edits = list(&unjudged, 3);
        let message =
            format!("the gates judged HEAD, and not the uncommitted edits to {edits}; `--worktree` judges those");
        output::tell("warning", &printable(&message));
    }
    freeing::discard(report);
    fix::fail_for(&refusals).map(|()| passed)
}

/// None where there is no work tree, or no git to ask.
fn uncommitted_edits(path: &Path) -> Vec<String> {
    let Some((top, true)) = Target::at(path).ok().and_then(|target| target.top()) else { return Vec::new() };
    if crate::snapshot::ensure_no_pipe_of_rules(&top).is_err() {
        return Vec::new();
    }
    Git::reading(&top).uncommitted(Untracked::IsIgnored, &[]).unwrap_or_default()
}

pub(super) fn checker(path: &Path, seconds: u64) -> Result<Checker> {
    Ok(Checker { repository: Target::at(path)?.top().map(|(top, _)| top), timeout: Duration::from_secs(seconds) })
}

/// The report, and the gates that the configuration sets.
pub(super) fn score(
    path: &Path,
    selection: Selection<'_>,
    base: Option<&str>,
    as_of: Date,
    checker: Option<&Checker>,
    policy: &Policy,
) -> Result<(Report, Gates)> {
    let open = || {
        let target = Target::at(path)?;
        let open_base = || base.map(|revision| target.open_base(selection, revision)).transpose();
        let (snapshot, before) = rayon::join(|| target.open(selection), open_base);
        anyhow::Ok((snapshot?, before?, target))
    };
    let (opened, catalog) = rayon::join(open, Catalog::built_in_with_its_tables);
    let (snapshot, before, target) = opened?;
    let scanner = Scanner { name: &target.name, as_of, checker };
    let (mut report, rules) = match before.as_ref().and_then(Option::as_deref) {
        Some(before) => scan::scan_against(before, &*snapshot, catalog, policy, scanner)?,
        None => {
            let rules = Rules::of(&*snapshot, catalog)?.under(policy);
            (scanner.scan(&*snapshot, &rules)?, rules)
        }
    };
    // A merge is not to blame for what the merged branch already lacked.
    let is_commit = matches!(selection, Selection::Staged | Selection::Worktree) && base.is_some();
    if let Some(merged) = is_commit.then(|| target.open(Selection::Revision("MERGE_HEAD")).ok()).flatten() {
        let theirs = match before.as_ref().and_then(Option::as_deref) {
            Some(before) => scan::scan_against(before, &*merged, catalog, policy, scanner)?.0,
            None => scanner.scan(&*merged, &rules)?,
        };
        let findings = || theirs.findings.iter().chain(theirs.changes.iter().flatten().map(|change| &change.finding));
        let is_theirs = |change: &Change| findings().any(|it| it.fingerprint == change.finding.fingerprint);
        if let Some(changes) = &mut report.changes {
            changes.retain(|it| it.kind == ChangeKind::Improvement || !is_theirs(it));
        }
    }
    let is_worse = report.changes.iter().flatten().any(|it| it.kind != ChangeKind::Improvement)
        || report.base.is_some_and(|base| base.percent > report.score.percent);
    if let Some(before) = before.as_ref().and_then(Option::as_deref).filter(|_| is_worse) {
        let trailers = target.trailers(before, &*snapshot, ALLOW_TRAILER).into_iter();
        report.allowed_by = trailers
            .map(|(commit, reason)| Allowance { commit: commit.to_string(), reason: shorten(&reason, 300) })
            .collect();
    }
    // Before the first commit there is nothing to regress from.
    if base.is_some() {
        report.changes.get_or_insert_default();
    }
    let gates = rules.config.gates.clone();
    // Freeing all that was parsed takes long enough to notice, and nothing has to wait for it.
    rayon::spawn(move || {
        freeing::discard(rules);
        drop((snapshot, before));
    });
    Ok((report, gates))
}
