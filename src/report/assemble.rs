//! The report's fields, derived from the judgements; and the judgements of a saved report, derived from its fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::civil::Date;
use rayon::prelude::*;

use super::notes::notes;
use super::rationale::{MAX_RATIONALE, rationale};
use super::{AppReport, AppVerdict, Finding, Item, Report, SCHEMA, Score, SignalReport};
use crate::catalog::{Rule, Scope, Signal};
use crate::config::Mute;
use crate::enforcement::Inventory;
use crate::evidence::{Link, Location, short_hash, shorten};
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::instructions::Audit;
use crate::rubric::judgement::{Judgement, State, Topic, all_pass, by_app, of_signal, ratio};
use crate::rubric::{Cause, Gap, Judgements, Proof, unread};
use crate::support::paths;

const MAX_EVIDENCE: usize = 20;

pub(crate) fn assemble<'a>(
    facts: &Facts<'a>,
    judgements: Judgements,
    inventory: Option<Inventory>,
    audit: Audit,
    name: &str,
    as_of: Date,
) -> Report {
    let mutes: Vec<Mute> = facts.config.mute.iter().filter(|mute| mute.holds_on(as_of)).cloned().collect();
    let of_one = |signal: &Arc<Signal>| fold(facts, signal, &judgements, &mutes);
    let (signals, findings): (Vec<_>, Vec<_>) = facts.catalog.signals.par_iter().with_max_len(1).map(of_one).unzip();
    let mut findings: Vec<Finding> = findings.into_iter().flatten().collect();
    findings.extend(super::instructions::findings(&audit, &findings));
    for finding in &mut findings {
        finding.muted = finding.mute_among(&mutes).or_else(|| super::instructions::silenced(&audit.silencers, finding));
    }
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
            .par_iter()
            .map(|app| AppReport {
                path: paths::shown(app.path).to_owned(),
                stacks: stack_ids(app),
                main_stack: app.main_part().stack.map(|stack| stack.id.clone()),
                compiler_checks_types: app.main_part().stack.is_some_and(|stack| stack.compiler_checks_types),
                name: package_name(app.path),
                sizes: app.parts.iter().map(|part| (part.stack_id().to_owned(), size_of(facts, part))).collect(),
            })
            .collect(),
        score: Score::of(signals.iter().map(SignalReport::ratio)),
        signals,
        findings,
        inventory,
        audit,
        mutes,
        gates: Vec::new(),
        warnings: facts.tree.warnings(),
        notes: notes(facts, as_of),
        judgements: judgements.list,
        unread: unread::list(facts),
        anchor: anchor.map(str::to_owned),
        base: None,
        changes: None,
        allowed_by: Vec::new(),
        refuses_trailers: false,
        at_base: None,
        under_own_configuration: None,
        allow_label: None,
        checks: None,
        branches: None,
        proposals: None,
        shows_diffs: false,
        warnings_of_the_change: None,
    }
}

fn fold(facts: &Facts<'_>, signal: &Signal, all: &Judgements, mutes: &[Mute]) -> (SignalReport, Vec<Finding>) {
    let judgements = of_signal(&all.list, &signal.id);
    let muted = mutes.iter().find(|mute| mute.target() == signal.id).map(|mute| mute.reason.clone());
    // How each app did is only shown beside a repo signal, and is nothing to mend by itself.
    let counting = judgements.iter().filter(|it| signal.scope == Scope::App || it.topic.app.is_none());
    let findings: Vec<Finding> = counting.filter_map(|it| finding(facts, signal, it)).collect();
    let remark = all.remarks.get(&signal.id).map_or("", String::as_str);
    (SignalReport { muted, ..signal_report(signal, judgements, remark, &findings) }, findings)
}

/// The language of a part's sources, and their number.
fn size_of(facts: &Facts<'_>, part: &Part<'_>) -> (String, usize) {
    let language = facts.catalog.language_of(&format!("source.{}", part.extension));
    (language.map_or(part.stack_id(), |it| &it.name).to_owned(), part.sources.len())
}

fn signal_report(signal: &Signal, judgements: &[Judgement], remark: &str, findings: &[Finding]) -> SignalReport {
    let (numerator, denominator) = ratio(judgements).unzip();
    let apps: Vec<AppVerdict> = by_app(judgements).map(|(app, own)| app_verdict(app, own)).collect();
    let deciding = judgements.iter().find(|it| it.topic.app.is_none() && (it.is_of_the_whole() || !it.state.passes()));
    let chain = deciding.map(|it| it.state.chain().to_vec()).unwrap_or_default();
    let mut items: Vec<Item> = judgements.iter().filter_map(item).collect();
    items.sort_by(|a, b| a.subject.cmp(&b.subject));
    items.dedup_by(|a, b| a.subject == b.subject);
    let of_apps = apps.iter().filter(|_| chain.is_empty()).flat_map(|app| &app.chain);
    let places =
        chain.iter().chain(of_apps).chain(findings.iter().filter_map(|it| it.chain.last())).map(Link::location);
    let mut seen = BTreeSet::new();
    SignalReport {
        id: signal.id.clone(),
        group: signal.group,
        scope: signal.scope,
        numerator,
        denominator,
        rationale: rationale(judgements, remark),
        evidence: places.filter(|place| seen.insert(place.clone())).take(MAX_EVIDENCE).collect(),
        apps,
        chain,
        items,
        determinism: signal.determinism.clone(),
        muted: None,
    }
}

fn item(judgement: &Judgement) -> Option<Item> {
    let location = judgement.state.proof()?.chain()[0].location();
    Some(Item { subject: judgement.topic.subject.clone()?, location })
}

fn app_verdict(app: &str, judgements: &[Judgement]) -> AppVerdict {
    let pass = all_pass(judgements);
    let chains = |passing: bool| {
        judgements.iter().filter(|it| it.state.passes() == passing).flat_map(|it| it.state.chain()).cloned().collect()
    };
    let waived = judgements.iter().filter(|it| matches!(it.state, State::Waived(_)));
    AppVerdict {
        path: app.to_owned(),
        pass,
        stacks: judgements.iter().filter_map(|it| Some((it.topic.stack.clone()?, it.state.passes()))).collect(),
        // A failing app shows what fell short, not what its other stacks did well.
        chain: chains(pass),
        proof: if pass { Vec::new() } else { chains(true) },
        waived: waived.map(|it| it.topic.stack.clone().unwrap_or_default()).collect(),
    }
}

fn finding(facts: &Facts<'_>, signal: &Signal, judgement: &Judgement) -> Option<Finding> {
    let (gap, cause, hidden) = match &judgement.state {
        State::Fail(gap) => (gap, gap.cause, None),
        State::Undetermined(gap, hidden) => (gap, Cause::Undetermined, hidden.clone()),
        _ => return None,
    };
    let Topic { app, stack, subject, .. } = judgement.topic.clone();
    // A report points at the file that a symlink leads to, since that is the one to edit.
    let real =
        |place: Location| Location { path: facts.tree.file(&place.path).map_or(place.path, str::to_owned), ..place };
    let [app_name, stack_name, subject_name] = [&app, &stack, &subject].map(|it| it.as_deref().unwrap_or_default());
    // A subject such as `<test>` is a kind of command that is lacking.
    let is_dead_command = signal.id == "instructions_document_commands"
        && cause == Cause::Broken
        && !matches!(subject_name.chars().next(), None | Some('<'));
    Some(Finding {
        // Made of nothing that changes when lines move.
        fingerprint: short_hash(&[&signal.id, app_name, stack_name, subject_name]),
        location: gap.chain.last().map(Link::location).or_else(|| manifest(facts, app_name, stack_name)).map(real),
        signal: signal.id.clone(),
        rule: is_dead_command.then_some(Rule::DeadCommand),
        is_unscored: false,
        app,
        stack,
        subject,
        cause,
        hidden,
        message: shorten(&gap.message, MAX_RATIONALE),
        next: gap.next.clone().unwrap_or_else(|| signal.next.clone()),
        fix: Some(signal.fix),
        chain: gap.chain.clone(),
        excerpt: None,
        muted: None,
    })
}

fn manifest(facts: &Facts<'_>, app: &str, stack_id: &str) -> Option<Location> {
    let part = facts.apps().owner(app)?.parts.iter().find(|part| part.stack_id() == stack_id)?;
    let path = part.roots.iter().find_map(|root| facts.tree.first(root, &part.stack?.manifests))?;
    Some(Location { path: path.to_owned(), line: 1 })
}

impl Report {
    /// The base of a comparison, where that differs from this head in nothing but one signal's judgements.
    pub(crate) fn with_other_verdict(&self, facts: &Facts<'_>, signal: &Signal, judgements: Judgements) -> Self {
        let (mut other, (verdict, findings)) = (self.clone(), fold(facts, signal, &judgements, &self.mutes));
        other.signals.iter_mut().filter(|it| it.id == signal.id).for_each(|it| it.clone_from(&verdict));
        other.score = Score::of(other.signals.iter().map(SignalReport::ratio));
        other.findings.retain(|it| it.signal != signal.id || it.is_unscored);
        other.findings.extend(findings);
        other.judgements.retain(|it| it.topic.signal != signal.id);
        other.judgements.extend(judgements.list);
        other.judgements.sort_by(|a, b| a.topic.signal.cmp(&b.topic.signal));
        other
    }

    /// For a report that was read from a file, as far as that tells: each pass has only its first proof.
    pub(crate) fn restore_judgements(&mut self) {
        self.judgements = self.signals.iter().flat_map(saved_judgements).collect();
        self.judgements.sort_by(|a, b| a.topic.signal.cmp(&b.topic.signal));
        self.audit.problems = self.findings.iter().filter_map(super::instructions::saved_problem).collect();
        let of_signal = |it: &SignalReport| {
            Some(Mute { signal: Some(it.id.clone()), reason: it.muted.clone()?, ..Mute::default() })
        };
        self.mutes.extend(self.signals.iter().filter_map(of_signal).filter(|_| self.inventory.is_none()));
    }
}

fn saved_judgements(signal: &SignalReport) -> Vec<Judgement> {
    let whole = Topic { signal: signal.id.clone(), ..Topic::default() };
    if signal.ratio().is_none() {
        return vec![Judgement { topic: whole, state: State::Skipped(signal.rationale.clone()) }];
    }
    let state = |passes: bool, chain: &[Link]| match Proof::of_chain(chain.to_vec()).filter(|_| passes) {
        Some(proof) => State::Pass(proof),
        None => State::Fail(Gap::missing(&signal.rationale)),
    };
    let mut judgements = Vec::new();
    if signal.scope == Scope::Repo {
        judgements.push(Judgement { topic: whole.clone(), state: state(signal.passes(), &signal.chain) });
    }
    for Item { subject, location } in &signal.items {
        let topic = Topic { subject: Some(subject.clone()), ..whole.clone() };
        judgements.push(Judgement { topic, state: state(true, &[Link::new(&location.path, location.line, "")]) });
    }
    for app in &signal.apps {
        let mut stacks: Vec<_> = app.stacks.iter().map(|(stack, passes)| (Some(stack.clone()), *passes)).collect();
        if stacks.is_empty() {
            stacks.push((None, app.pass));
        }
        for (stack, passes) in stacks {
            let state = match state(passes, if app.pass { &app.chain } else { &app.proof }) {
                State::Pass(proof) if app.waived.contains(&stack.clone().unwrap_or_default()) => State::Waived(proof),
                other => other,
            };
            judgements.push(Judgement { topic: Topic { app: Some(app.path.clone()), stack, ..whole.clone() }, state });
        }
    }
    judgements
}
