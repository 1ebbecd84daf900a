//! `--fix`: for each group, drafts → the stub rule → the safe test → one commit → a scan of that commit.

pub(crate) mod adoption;
mod bundle;
mod commits;
mod drafts;
mod extras;
mod line_endings;
mod mends;
mod patch;
mod repository;
mod safety;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};

#[cfg(feature = "online")]
pub(crate) use commits::{branch_name, subject};
pub(crate) use repository::Repository;

use crate::catalog::{Catalog, Group, suggestion};
use crate::report::fixes::Proposal;
use crate::report::fixes::{Branch, Status};
use crate::report::{Focus, Report};
use crate::scan::{Rules, Scanner};
use crate::snapshot::{Selection, Snapshot, Target};
use crate::support::freeing::discard;
use bundle::{Baseline, Bundle, Order};
use drafts::Ground;
use extras::Extra;
use trial::{Bench, has_gap, lowered};

/// Where the scan of the base leaves more than this in memory, two trials beside it would pass 300 MB.
const MAX_BYTES_FOR_TWO_TRIALS: usize = 150_000_000;

/// What a proposal can be for: a signal, a rule of the instructions, or making checks block.
#[derive(Clone, Copy)]
pub(crate) struct Subject {
    pub(crate) id: &'static str,
    group: Group,
}

impl Subject {
    pub(crate) fn named(id: &str) -> Result<Self> {
        if let Some(extra) = Extra::named(id) {
            return Ok(Self { id: extra.id(), group: extra.group() });
        }
        let catalog = Catalog::built_in();
        let Some(signal) = catalog.signal(id) else {
            let known = catalog.signals.iter().map(|it| it.id.as_str()).chain(Extra::all().map(Extra::id));
            let hint = suggestion(id, known).unwrap_or_else(|| "`readylint --fix --dry-run` lists them".to_owned());
            bail!("unknown signal or proposal `{id}`; {hint}");
        };
        Ok(Self { id: &signal.id, group: signal.group })
    }
}

#[derive(Default)]
pub(crate) struct Request {
    pub(crate) group: Option<Group>,
    pub(crate) accepted: Vec<Subject>,
    /// A folder inside the repository, to whose apps the proposals are narrowed.
    pub(crate) folder: String,
    pub(crate) dry_run: bool,
    pub(crate) no_branch: bool,
    /// The files that the run writes its reports to.
    pub(crate) outputs: Vec<PathBuf>,
    /// With `--open-prs`, the commit that the remote has for each of our branches.
    pub(crate) published: BTreeMap<String, String>,
}

/// Where the fixes go, or why they go nowhere. It stops a run that may not start, before any change.
pub(crate) fn destination<'r>(
    repository: Option<&'r Repository>,
    base: &dyn Snapshot,
    request: &Request,
) -> Result<Result<&'r Repository, &'static str>> {
    if let Some(other) = request.accepted.iter().find(|it| request.group.is_some_and(|group| group != it.group)) {
        bail!("`--accept {}` is in group {}, which `--group` leaves out", other.id, other.group.number());
    }
    let repository = match repository {
        _ if request.dry_run => return Ok(Err("this is a dry run")),
        None => return Ok(Err("this folder is no git repository")),
        Some(_) if base.commit().is_none() => return Ok(Err("the repository has no commit yet")),
        Some(repository) if !repository.is_writable()? => return Ok(Err("the repository is read-only")),
        Some(repository) => repository,
    };
    repository.ensure_clean(&request.outputs)?;
    ensure!(
        !request.no_branch || repository.current_branch().is_some(),
        "`--no-branch` needs a current branch, and HEAD is detached"
    );
    Ok(Ok(repository))
}

pub(crate) struct Fixer<'f> {
    pub(crate) scanner: Scanner<'f>,
    pub(crate) rules: &'f Rules,
    pub(crate) repository: Option<&'f Repository>,
    pub(crate) request: &'f Request,
}

/// A commit or other snapshot that fixes are made on, with its verdicts.
struct Base {
    snapshot: Arc<dyn Snapshot>,
    report: Report,
}

#[derive(Default)]
struct Progress {
    branches: Vec<Branch>,
    notes: Vec<String>,
    /// The signals that pass on their own group's branch.
    closed: BTreeSet<String>,
    /// By signal, why its fix is on no branch.
    held_back: BTreeMap<String, String>,
    withdrawn: BTreeMap<String, String>,
    moves: Vec<(String, String, Option<String>)>,
    /// With `--no-branch`, the last commit so far.
    advanced: Option<Base>,
    /// With `--run-checks`, how the commands did without any fix.
    base_checks: Option<Vec<crate::report::fixes::Check>>,
}

impl Fixer<'_> {
    /// The report of the base, with its branches and proposals.
    pub(crate) fn run(&self, snapshot: Box<dyn Snapshot>, destination: Result<&Repository, &str>) -> Result<Report> {
        let observed =
            self.scanner.checker.map(|checker| checker.run(&self.rules.facts(&*snapshot), &[])).transpose()?;
        let collection_errors = observed.as_ref().map_or(&[][..], |it| &it.collection_errors);
        let snapshot: Arc<dyn Snapshot> = snapshot.into();
        let base_facts = self.rules.facts(&*snapshot);
        let base = Base { report: self.scanner.judge(&base_facts, collection_errors), snapshot: Arc::clone(&snapshot) };
        let bench = Bench {
            focus: &Focus::on(&base.report, &self.request.folder),
            scanner: self.scanner,
            rules: self.rules,
            forge: &Repository::forge(self.repository),
            local_rules: &|paths| self.repository.map(|it| it.rules_ignoring(paths)).unwrap_or_default(),
            collection_errors,
        };
        let groups = Group::ALL.into_iter().filter(|group| self.request.group.is_none_or(|only| only == *group));
        let mut progress = Progress::default();
        match destination {
            Ok(repository) => self.commit_all(&bench, repository, &base, groups.clone(), &mut progress)?,
            Err(cause) => progress.notes.push(format!("Nothing was written, since {cause}; every fix is a proposal.")),
        }
        // A proposal's diff is for the commit that the user now stands on.
        let last = progress.advanced.as_ref().unwrap_or(&base);
        let advanced_facts = progress.advanced.as_ref().map(|it| self.rules.facts(&*it.snapshot));
        let facts = advanced_facts.as_ref().unwrap_or(&base_facts);
        let searches = Arc::default();
        let waiting = Mutex::new(groups);
        let propose = || -> Vec<Proposal> {
            let mut ground = bench.ground(facts, &last.report);
            ground.searches = Arc::clone(&searches);
            let taken = std::iter::from_fn(|| waiting.lock().ok()?.next());
            taken.flat_map(|group| self.proposals(&bench, &ground, group, &progress, destination.err())).collect()
        };
        // Much of drafting runs on one core, so two workers share the groups. Each holds a scan in memory.
        let has_room = memory_stats::memory_stats().is_some_and(|it| it.physical_mem <= MAX_BYTES_FOR_TWO_TRIALS);
        let (mut all, others) = if has_room { rayon::join(propose, propose) } else { (propose(), Vec::new()) };
        all.extend(others);
        all.sort_by_key(|it| it.group);
        let (mut proposals, of_signals): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| Extra::named(&it.id).is_some());
        proposals.sort_by_key(|it| Extra::all().position(|extra| extra.id() == it.id));
        let extras = proposals.len();
        proposals.extend(of_signals);
        let by_gain = last.report.gaps_by_gain();
        let gain = |id: &str| by_gain.iter().position(|signal| signal.id == id).unwrap_or(usize::MAX);
        // The gate keeps all the rest from being lost again, and a diff is less work than a checklist.
        proposals[extras..]
            .sort_by_key(|it| (it.diff.is_none(), it.id != "instructions_validated_in_ci", gain(&it.id)));
        discard(base_facts);
        let mut report = base.report;
        report.shows_diffs = destination.is_err();
        report.notes.extend(progress.notes);
        (report.branches, report.proposals) = (Some(progress.branches), Some(proposals));
        (report.run_checks, report.checks) =
            (observed.is_some(), progress.base_checks.or(observed.as_ref().map(|it| it.checks.clone())));
        Ok(report)
    }

    /// For what is still open in a group. `unwritten` is why no fix went onto a branch.
    fn proposals(
        &self,
        bench: &Bench<'_>,
        ground: &Ground<'_, '_>,
        group: Group,
        progress: &Progress,
        unwritten: Option<&str>,
    ) -> Vec<Proposal> {
        let extras = Extra::all().filter(|it| it.group() == group && !progress.closed.contains(it.id()));
        let mut proposals: Vec<Proposal> = extras.filter_map(|extra| bench.proposal_for_extra(ground, extra)).collect();
        let everywhere = unwritten.map(|cause| format!("It is safe, but {cause}."));
        for signal in self.rules.catalog.signals.iter().filter(|it| it.group == group) {
            if bench.has_gap_in_focus(ground.report, signal) && !progress.closed.contains(&signal.id) {
                let held_back = everywhere.as_ref().or(progress.held_back.get(&signal.id));
                let mut proposal = bench.proposal(ground, signal, held_back.map(String::as_str));
                progress.withdrawn.get(&signal.id).into_iter().for_each(|reason| proposal.reason.clone_from(reason));
                proposals.push(proposal);
            }
        }
        proposals
    }

    /// Makes every commit first and moves the branches last, so that an error or a kill leaves none half made.
    fn commit_all(
        &self,
        bench: &Bench<'_>,
        repository: &Repository,
        head: &Base,
        groups: impl Iterator<Item = Group>,
        progress: &mut Progress,
    ) -> Result<()> {
        let mut baseline = None;
        for group in groups {
            let advanced = progress.advanced.take();
            let made = self.commit_group(
                bench,
                repository,
                advanced.as_ref().unwrap_or(head),
                group,
                &mut baseline,
                progress,
            )?;
            progress.advanced = made.filter(|_| self.request.no_branch).or(advanced);
        }
        progress.base_checks = baseline.map(|it| it.checks);
        match (&head.report.commit, progress.advanced.as_ref().and_then(|it| it.report.commit.as_ref())) {
            (Some(from), Some(to)) => repository.advance(from, to),
            _ if progress.moves.is_empty() => Ok(()),
            _ => repository.move_branches(&progress.moves),
        }
    }

    fn commit_group<'c>(
        &'c self,
        bench: &Bench<'_>,
        repository: &Repository,
        base: &Base,
        group: Group,
        baseline: &mut Option<Baseline<'c>>,
        progress: &mut Progress,
    ) -> Result<Option<Base>> {
        let (git, request) = (&repository.git, self.request);
        let name = if request.no_branch {
            repository.current_branch().unwrap_or_default()
        } else {
            commits::branch_name(group)
        };
        let local = repository.tip(&name).filter(|_| !request.no_branch);
        let tips: Vec<&String> = request.published.get(&name).into_iter().chain(&local).collect();
        let ours: Vec<_> = tips.iter().filter_map(|tip| commits::read(git, tip)).collect();
        let signals = || self.rules.catalog.signals.iter().filter(|it| it.group == group);
        let mut hold_back = |cause: &str| {
            progress.notes.push(format!("{name} {cause}, so it is left as it is."));
            progress.held_back.extend(signals().map(|it| (it.id.clone(), format!("It is safe, but {name} {cause}."))));
            Ok(None)
        };
        if ours.len() < tips.len() {
            return hold_back("has changes that readylint did not make");
        }
        let asked = request.accepted.iter().filter(|it| it.group == group).map(|it| it.id.to_owned());
        let mut accepted: BTreeSet<String> = ours.iter().flat_map(|it| it.accepted.clone()).chain(asked).collect();
        accepted.retain(|id| match Extra::named(id) {
            Some(extra) => !bench.open_items(&base.report, extra).is_empty(),
            None => signals().any(|it| it.id == *id && has_gap(&base.report, it)),
        });
        let order = Order { base: &*base.snapshot, report: &base.report, group, accepted: &accepted };
        let mut bundle = order.gather(bench, None)?;
        if let Some(id) = bundle.impossible.iter().find(|id| request.accepted.iter().any(|it| it.id == **id)) {
            bail!(
                "{id} has a checklist and no diff, so it cannot be accepted, and nothing was done; `--fix --dry-run` shows the list"
            );
        }
        if let Some(id) = bundle.impossible.first() {
            return hold_back(&format!("holds the accepted {id}, which no longer has a diff"));
        }
        if local.is_some()
            && let Some(state) = repository.use_of(&name)?
        {
            return hold_back(state);
        }
        if let Some(checker) = self.scanner.checker.filter(|_| !bundle.fixes.is_empty()) {
            if baseline.is_none() {
                *baseline = Some(Baseline::of(bench, checker, &*base.snapshot)?);
            }
            bundle = order.verify(bench, baseline.as_ref().context("no baseline")?, bundle)?;
        }
        progress.withdrawn.append(&mut bundle.withdrawn);
        let needless = request.accepted.iter().filter(|it| it.group == group && !accepted.contains(it.id));
        progress.notes.extend(needless.map(|it| format!("{} has no gap, so there is nothing to accept.", it.id)));
        accepted.retain(|id| !progress.withdrawn.contains_key(id));
        if bundle.fixes.is_empty() {
            progress.notes.extend(
                (!tips.is_empty()).then(|| format!("{name} is from an earlier run and no longer applies; delete it.")),
            );
            return Ok(None);
        }
        let parent = base.report.commit.as_deref().context("there is no commit to build on")?;
        let commit = commits::write(git, parent, group, &bundle, &accepted, &ours.iter().collect::<Vec<_>>())?;
        let status = match () {
            () if request.no_branch => Status::Committed,
            () if tips.contains(&&commit) => Status::Unchanged,
            () if tips.is_empty() => Status::Created,
            () => Status::Refreshed,
        };
        progress.moves.extend((local.as_ref() != Some(&commit)).then(|| (name.clone(), commit.clone(), local.clone())));
        let made = self.rescan(repository, &commit, &bundle)?;
        progress.closed.extend(signals().filter(|it| !has_gap(&made.report, it)).map(|it| it.id.clone()));
        let is_done = |extra: &Extra| extra.group() == group && bench.open_items(&made.report, *extra).is_empty();
        progress.closed.extend(Extra::all().filter(is_done).map(|extra| extra.id().to_owned()));
        // Only a new commit's date can do this: it ends the waiver of a dormant repository.
        let lower = lowered(&base.report, &made.report);
        progress
            .notes
            .extend(lower.iter().map(|id| format!("On {name}, {id} fails, as it will after any new commit.")));
        progress.branches.push(Branch {
            name,
            group,
            files: bundle.patch.paths(),
            before: base.report.score.percent,
            after: made.report.score.percent,
            commit,
            status,
            fixes: bundle.fixes,
            checks: bundle.observed.checks,
            pull_request: None,
        });
        Ok(Some(made))
    }

    /// Reads the commit back from the repository, as `--rev` would.
    fn rescan(&self, repository: &Repository, commit: &str, bundle: &Bundle) -> Result<Base> {
        let snapshot = Target::at(repository.git.path())?.open(Selection::Revision(commit))?;
        Ok(Base {
            report: self.scanner.judge(&self.rules.facts(&*snapshot), &bundle.observed.collection_errors),
            snapshot: snapshot.into(),
        })
    }
}
