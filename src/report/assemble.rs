//! Puts verdicts into the report's shape.

use std::collections::BTreeSet;

use jiff::civil::Date;
use sha2::{Digest, Sha256};

use super::unread::{self, UnreadKind};
use super::{AppReport, AppVerdict, Finding, Hidden, Item, Report, SCHEMA, Score, SignalReport};
use crate::catalog::Signal;
use crate::config;
use crate::evidence::{Link, Location, list, shorten};
use crate::facts::Facts;
use crate::paths;
use crate::rubric::{Cause, Gap, Judged, Proof, Verdict};

const MAX_RATIONALE: usize = 500;
const MAX_EVIDENCE: usize = 20;

pub(crate) fn assemble<'a>(
    facts: &Facts<'a>,
    verdicts: Vec<(&Signal, Verdict<'a>)>,
    name: &str,
    as_of: Date,
) -> Report {
    let mut findings = Vec::new();
    let signals: Vec<SignalReport> = verdicts
        .into_iter()
        .map(|(signal, verdict)| Assembly { facts, signal, as_of, findings: &mut findings }.signal(verdict))
        .collect();
    let stack_ids =
        |app: &crate::facts::apps::App<'a>| app.parts.iter().filter_map(|part| Some(part.stack?.id.clone())).collect();
    let package_name = |dir| {
        ["package.json", "Cargo.toml", "pyproject.toml", "composer.json", "pom.xml"]
            .iter()
            .find_map(|it| facts.package_name(dir, it))
    };
    let anchor = facts.docs().readme.as_ref().map(|readme| readme.path).or(facts
        .tree
        .files()
        .iter()
        .copied()
        .min_by_key(|it| (it.contains('/'), it.starts_with('.'))));
    Report {
        schema: SCHEMA.to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        repository: name.to_owned(),
        source: facts.tree.snapshot().source(),
        run_checks: false,
        as_of,
        commit: facts.tree.snapshot().commit().map(|(id, _)| id.to_string()),
        apps: facts
            .apps()
            .list
            .iter()
            .map(|app| AppReport {
                path: paths::shown(app.path).to_owned(),
                stacks: stack_ids(app),
                main_stack: app.main_part().stack.map(|stack| stack.id.clone()),
                name: package_name(app.path),
            })
            .collect(),
        score: Score::of(signals.iter().map(SignalReport::ratio)),
        signals,
        findings,
        gates: Vec::new(),
        warnings: facts.tree.warnings(),
        notes: notes(facts, as_of),
        unread: unread::list(facts),
        anchor: anchor.map(str::to_owned),
        base: None,
        changes: None,
        checks: None,
        branches: None,
        proposals: None,
    }
}

/// Made of nothing that changes when lines move.
fn fingerprint(signal: &str, app: Option<&str>, stack: Option<&str>, subject: &str) -> String {
    short_hash(&[signal, app.unwrap_or_default(), stack.unwrap_or_default(), subject])
}

pub(super) fn short_hash(parts: &[&str]) -> String {
    // A short password could be guessed from its hash.
    let masked: Vec<_> = parts.iter().map(|part| crate::secrets::redact(part)).collect();
    Sha256::digest(masked.join("\0")).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

struct Assembly<'r, 'a> {
    facts: &'r Facts<'a>,
    signal: &'r Signal,
    as_of: Date,
    findings: &'r mut Vec<Finding>,
}

impl<'a> Assembly<'_, 'a> {
    fn signal(mut self, verdict: Verdict<'a>) -> SignalReport {
        let signal = self.signal;
        let mut report = SignalReport {
            id: signal.id.clone(),
            group: signal.group,
            scope: signal.scope,
            numerator: None,
            denominator: None,
            rationale: String::new(),
            evidence: Vec::new(),
            apps: Vec::new(),
            chain: Vec::new(),
            items: Vec::new(),
            determinism: signal.determinism.clone(),
            muted: self.muted(),
        };
        let rationale = match verdict {
            Verdict::Skipped(reason) => format!("Skipped: {reason}."),
            Verdict::Repo { result, parts, held, remark } => {
                (report.numerator, report.denominator) = (Some(u32::from(result.is_ok())), Some(1));
                report.apps = app_verdicts(&parts);
                report.items =
                    held.into_iter().map(|(subject, link)| Item { subject, location: link.location() }).collect();
                report.items.sort_by(|a, b| a.subject.cmp(&b.subject));
                report.items.dedup_by(|a, b| a.subject == b.subject);
                let summary = match &result {
                    Ok(proof) => proof_text(proof),
                    Err(gaps) => gaps_text(gaps),
                };
                result.as_ref().err().into_iter().flatten().for_each(|gap| self.add_finding(None, gap));
                report.chain = result.map_or_else(
                    |gaps| gaps.into_iter().next().map(|gap| gap.chain).unwrap_or_default(),
                    |proof| proof.chain().to_vec(),
                );
                format!("{} {remark}", shorten(&summary, MAX_RATIONALE - remark.chars().count().min(300) - 1))
            }
            Verdict::Apps(parts) => {
                report.apps = app_verdicts(&parts);
                let count = |apps: usize| Some(u32::try_from(apps).unwrap_or(u32::MAX));
                (report.numerator, report.denominator) =
                    (count(report.apps.iter().filter(|app| app.pass).count()), count(report.apps.len()));
                for (part, gap) in parts.iter().filter_map(|part| Some((part, part.outcome.as_ref().err()?))) {
                    self.add_finding(Some(part), gap);
                }
                apps_text(&parts, &report.apps)
            }
        };
        report.rationale = shorten(rationale.trim(), MAX_RATIONALE);
        let deciding = report.apps.iter().filter(|_| report.chain.is_empty()).flat_map(|app| &app.chain);
        let of_findings = self.findings.iter().filter(|it| it.signal == signal.id).filter_map(|it| it.chain.last());
        let mut seen = BTreeSet::new();
        report.evidence = report
            .chain
            .iter()
            .chain(deciding)
            .chain(of_findings)
            .map(Link::location)
            .filter(|it| seen.insert(it.clone()))
            .take(MAX_EVIDENCE)
            .collect();
        report
    }

    fn muted(&self) -> Option<String> {
        let mute = self.facts.config.mute.iter().find(|it| it.signal == self.signal.id && it.holds_on(self.as_of));
        mute.map(|mute| mute.reason.clone())
    }

    fn add_finding(&mut self, part: Option<&Judged<'a>>, gap: &Gap) {
        let (facts, signal) = (self.facts, self.signal);
        let (app, stack) =
            (part.map(|part| paths::shown(part.app)), part.and_then(|part| part.stack).map(|stack| stack.id.as_str()));
        let manifest = || {
            let (part, stack) = (part?, part?.stack?);
            let roots = (facts.apps().owner(part.app)?.parts.iter())
                .filter(|it| it.stack_id() == stack.id)
                .flat_map(|it| &it.roots);
            roots
                .into_iter()
                .find_map(|root| facts.tree.first(root, &stack.manifests))
                .map(|path| Link::new(path, 1, ""))
        };
        // A report points at the file that a symlink leads to, since that is the one to edit.
        let real = |link: Link| Location {
            path: facts.tree.file(&link.path).map_or(link.path, str::to_owned),
            line: link.line,
        };
        // Only the signals that search the sources can have missed something in a source file.
        let may_hide = |path: &&str| {
            let is_in_reach = signal.reads_sources || !crate::facts::layout::is_code(facts.catalog, path);
            gap.chain.iter().any(|link| link.path == *path) || (is_in_reach && !signal.self_contained)
        };
        let mut by = Vec::new();
        if facts.tree.unreadable().iter().any(may_hide) {
            by.push(UnreadKind::File);
        }
        if signal.reads_ci && gap.cause == Cause::Missing && unread::pipelines(facts).next().is_some() {
            by.push(UnreadKind::Pipeline);
        }
        let hidden = (!by.is_empty()).then_some(Hidden { by, cause_otherwise: gap.cause });
        self.findings.push(Finding {
            fingerprint: fingerprint(&signal.id, app, stack, &gap.subject),
            signal: signal.id.clone(),
            app: app.map(str::to_owned),
            stack: stack.map(str::to_owned),
            cause: if hidden.is_some() { Cause::Undetermined } else { gap.cause },
            hidden,
            message: shorten(&gap.message, MAX_RATIONALE),
            location: gap.chain.last().cloned().or_else(manifest).map(real),
            subject: Some(gap.subject.clone()).filter(|subject| !subject.is_empty()),
            next: gap.next.clone().unwrap_or_else(|| signal.next.clone()),
            fix: Some(signal.fix),
            chain: gap.chain.clone(),
            muted: self.muted(),
        });
    }
}

fn app_verdicts(parts: &[Judged<'_>]) -> Vec<AppVerdict> {
    let verdict = |parts: &[Judged<'_>]| {
        let pass = parts.iter().all(|part| part.outcome.is_ok());
        // A failing app shows what fell short, not what its other stacks did well.
        let chains = parts
            .iter()
            .filter(|part| part.outcome.is_ok() == pass)
            .map(|part| part.outcome.as_ref().map_or_else(|gap| &gap.chain[..], Proof::chain));
        AppVerdict {
            path: paths::shown(parts[0].app).to_owned(),
            pass,
            stacks: parts.iter().filter_map(|part| Some((part.stack?.id.clone(), part.outcome.is_ok()))).collect(),
            chain: chains.flatten().cloned().collect(),
            proof: parts
                .iter()
                .filter(|_| !pass)
                .filter_map(|part| part.outcome.as_ref().ok())
                .flat_map(Proof::chain)
                .cloned()
                .collect(),
            waived: parts
                .iter()
                .filter(|part| part.outcome.as_ref().is_ok_and(|it| it.is_waiver))
                .map(|part| part.stack.map(|it| it.id.clone()).unwrap_or_default())
                .collect(),
        }
    };
    parts.chunk_by(|a, b| a.app == b.app).map(verdict).collect()
}

pub(super) fn chain_text(chain: &[Link]) -> String {
    let shown = |link: &Link| if link.path == config::FILE { format!("{link} (declared)") } else { link.to_string() };
    chain.iter().map(shown).collect::<Vec<_>>().join(" → ")
}

fn proof_text(proof: &Proof) -> String {
    let chain = chain_text(proof.chain());
    if proof.note.is_empty() { chain } else { format!("{}: {chain}", proof.note) }
}

fn gap_text(gap: &Gap) -> String {
    gap.chain.last().map_or_else(|| gap.message.clone(), |link| format!("{} ({})", gap.message, link.location()))
}

fn gaps_text(gaps: &[Gap]) -> String {
    let texts: Vec<String> = gaps.iter().take(3).map(gap_text).collect();
    let rest =
        if gaps.len() > texts.len() { format!("; and {} more", gaps.len() - texts.len()) } else { String::new() };
    format!("{}{rest}.", texts.join("; "))
}

fn apps_text(parts: &[Judged<'_>], apps: &[AppVerdict]) -> String {
    let text = |part: &Judged<'_>| part.outcome.as_ref().map_or_else(gap_text, proof_text);
    let failing: Vec<&str> = apps.iter().filter(|app| !app.pass).map(|app| app.path.as_str()).collect();
    let shown = parts.iter().find(|part| part.outcome.is_err()).or(parts.first());
    match (apps.len(), shown) {
        (1, Some(only)) if parts.len() == 1 => text(only),
        (1, _) => parts
            .iter()
            .map(|part| format!("{}: {}", part.stack.map_or("", |it| &it.id), shorten(&text(part), 220)))
            .collect::<Vec<_>>()
            .join("; "),
        (all, Some(part)) if failing.is_empty() => {
            format!("All {all} apps pass. {}: {}", paths::shown(part.app), text(part))
        }
        (all, Some(part)) => format!(
            "{} of {all} apps fail ({}). {}: {}",
            failing.len(),
            list(&failing, 5),
            paths::shown(part.app),
            text(part)
        ),
        (_, None) => String::new(),
    }
}

fn notes(facts: &Facts<'_>, as_of: Date) -> Vec<String> {
    let mut notes = Vec::new();
    if facts.tree.files().is_empty() && facts.tree.snapshot().source() == crate::snapshot::Source::Commit {
        notes.push("Nothing is committed yet; `--worktree` reads the files on disk.".to_owned());
    }
    if facts.config.corrects_discovery() {
        notes.push(format!("App discovery is corrected by {}.", config::FILE));
    }
    let stackless: Vec<&str> =
        facts.apps().parts().filter(|part| part.stack.is_none()).map(|part| paths::shown(part.app)).collect();
    if !stackless.is_empty() {
        notes.push(format!(
            "No known stack carries the code of {}, so the catch-all rules alone decide.",
            list(&stackless, 5)
        ));
    }
    let in_use: BTreeSet<&str> = facts.apps().parts().map(|part| part.stack_id()).collect();
    for stack in in_use.into_iter().filter_map(|id| facts.catalog.stack(id)) {
        let without_row: Vec<&str> = facts
            .catalog
            .signals
            .iter()
            .filter(|it| it.per_stack && !stack.rows.contains_key(&it.id))
            .map(|it| it.id.as_str())
            .collect();
        if stack.file_is_missing {
            notes.push(format!("The stack file of {} is missing, so the catch-all rules alone decide.", stack.id));
        } else if !without_row.is_empty() {
            notes.push(format!(
                "The stack {} has no row for {}, so the catch-all rules decide there.",
                stack.id,
                without_row.join(", ")
            ));
        }
    }
    let absent = facts.tree.warnings().iter().filter(|warning| warning.is_of_absent_blob()).count();
    if absent > 0 {
        notes
            .push(format!("This clone lacks {absent} of the files that were needed, so the true score may be higher."));
    }
    let mut unknown: Vec<String> =
        unread::pipelines(facts).map(|call| format!("{} ({})", call.link.text, call.link.location())).collect();
    unknown.dedup();
    if !unknown.is_empty() {
        notes.push(format!(
            "What runs in {} is unknown and earns nothing; `[[external]]` in {} can declare it.",
            list(&unknown, 2),
            config::FILE
        ));
    }
    for mute in &facts.config.mute {
        let state = match mute.expires {
            Some(last_day) if mute.holds_on(as_of) => format!("is muted until {last_day}"),
            Some(last_day) => format!("was muted until {last_day}"),
            None => "is muted".to_owned(),
        };
        notes.push(format!("{} {state}: {}", mute.signal, mute.reason));
    }
    notes
}
