//! `readylint fleet`.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::civil::Date;

use super::arguments::{FleetArguments, FleetFormat, today};
use super::fleet_merge::merged;
use super::{gates, output, scan};
use crate::config::Gates;
use crate::report::fleet::{Fleet, Member, Shard};
use crate::report::shown::printable;
use crate::report::{Report, html};
use crate::snapshot::Selection;
use crate::support::threads;

/// Says whether every gate passed.
pub(super) fn run(arguments: &FleetArguments) -> Result<bool> {
    output::ensure_apart(arguments.format, arguments.output.as_deref(), &arguments.also)?;
    let (mut members, shard) = if arguments.merge { (merged(&arguments.paths)?, None) } else { scan_all(arguments)? };
    let asked = Gates { fail_under: arguments.fail_under, fail_level: arguments.fail_level, fail_on: None };
    let is_gated = asked.fail_under.is_some() || asked.fail_level.is_some();
    // A repository's own gates are for its own CI.
    for report in members.iter_mut().flat_map(|it| &mut it.report) {
        report.gates = gates::check(report, &asked);
    }
    let fleet = Fleet::new(members, shard);
    let render = |format| match format {
        FleetFormat::Text => fleet.text(),
        FleetFormat::Markdown => fleet.markdown(),
        FleetFormat::Json => fleet.to_json(),
        FleetFormat::Html => html::fleet(&fleet),
    };
    match &arguments.output {
        Some(file) => output::write(file, &render(arguments.format))?,
        None => output::print(&render(arguments.format))?,
    }
    arguments.also.iter().try_for_each(|(format, file)| output::write(file, &render(*format)))?;
    let reports: Vec<&Report> = fleet.repositories.iter().flat_map(|it| &it.report).collect();
    let failing = reports.iter().filter(|it| it.gates.iter().any(|gate| !gate.passed)).count();
    // The text report names these itself, but only where it is seen.
    if arguments.output.is_some() || arguments.format != FleetFormat::Text {
        let warn = |path: &str, text: &str| output::tell("warning", &printable(&format!("{path}: {text}")));
        fleet.warnings().iter().for_each(|(path, warning)| warn(path, warning));
        fleet.errors().for_each(|(path, error)| warn(path, error));
        if let Some(dates) = fleet.mixed_dates() {
            output::tell("warning", &format!("the repositories were scored on different dates: {dates}"));
        }
    }
    // A shard may hold nothing else, and its result is still wanted for the merge.
    ensure!(
        !reports.is_empty() || fleet.repositories.is_empty() || arguments.shard.is_some(),
        "no repository could be read"
    );
    // What could not be read has not met a gate.
    let failing = failing + if is_gated { fleet.errors().count() } else { 0 };
    if failing > 0 {
        output::tell("gate failed", &format!("by {failing} of {} repositories", fleet.repositories.len()));
    }
    Ok(failing == 0)
}

fn scan_all(arguments: &FleetArguments) -> Result<(Vec<Member>, Option<Shard>)> {
    // Sorted, so that every job of a matrix cuts the same list.
    let all: BTreeSet<&PathBuf> = arguments.paths.iter().collect();
    let mut seen = BTreeSet::new();
    let is_new =
        |path: &&PathBuf| seen.insert(path.components().filter(|it| *it != Component::CurDir).collect::<PathBuf>());
    let all: Vec<&PathBuf> = all.into_iter().filter(is_new).collect();
    let share = arguments.shard.map(|(number, of)| Shard { number, of, repositories: all.len() });
    let (shard, shards) = arguments.shard.unwrap_or((1, 1));
    let paths: Vec<&PathBuf> = all.into_iter().skip(shard - 1).step_by(shards).collect();
    let (as_of, next) = (arguments.as_of.unwrap_or_else(today), AtomicUsize::new(0));
    // It draws on stderr, and only on a terminal.
    let bar = ProgressBar::new(paths.len() as u64)
        .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?);
    let work = || {
        let taken = std::iter::from_fn(|| paths.get(next.fetch_add(1, Ordering::Relaxed)));
        let scanned = taken.map(|path| {
            bar.set_message(printable(&path.to_string_lossy()));
            let member = scan_one(path, as_of);
            bar.inc(1);
            member
        });
        scanned.collect::<Vec<_>>()
    };
    // A pool of one for each job, so that a thread that waits never starts another repository on top of its own.
    let jobs = arguments.jobs.map_or_else(threads::cores, usize::from).min(paths.len());
    let pools =
        (0..jobs).map(|_| threads::pool(Some(1))).collect::<Result<Vec<_>, _>>().context("cannot start the threads")?;
    let members = std::thread::scope(|scope| {
        let workers: Vec<_> = pools.iter().map(|pool| scope.spawn(|| pool.install(work))).collect();
        workers.into_iter().map(|it| it.join().map_err(|_| anyhow!("a thread failed"))).collect::<Result<Vec<_>>>()
    });
    bar.finish_and_clear();
    Ok((members?.into_iter().flatten().collect(), share))
}

fn scan_one(path: &Path, as_of: Date) -> Member {
    let scanned = std::panic::catch_unwind(|| scan::score(path, Selection::Head, None, as_of, None));
    let scanned = scanned.unwrap_or_else(|_| Err(anyhow!("readylint crashed on it, which is a bug in readylint")));
    Member::new(path.to_string_lossy().into_owned(), scanned.map(|(report, _)| report).map_err(|it| format!("{it:#}")))
}
