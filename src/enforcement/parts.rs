//! The checks of one part: each tool's runs, and the strength that they reach together.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::candidates::{self, Candidate, Carriers};
use super::intake::Intake;
use super::subject::Subject;
use super::{Check, Depth, Flaw, FlawKind, Run, Strength, Unlisted, bars, lost, strength};
use crate::catalog::{CheckRole, CheckSpec};
use crate::facts::ci::Occasions;
use crate::facts::graph::Origin;
use crate::support::paths;

/// A candidate that comes near the part.
struct Judged<'c, 'a> {
    candidate: &'c Candidate<'c, 'a>,
    /// `None` where it checks nothing.
    strength: Option<Strength>,
    flaw: Option<Flaw>,
    intake: Rc<Intake>,
}

/// What all runs of one command have in common.
struct Command {
    intake: Rc<Intake>,
    turned_off: Option<Flaw>,
    /// That of its strongest run so far.
    best: Option<Strength>,
}

/// One check of one part, while it is worked out.
struct Question<'q, 'a> {
    subject: &'q Subject<'q, 'a>,
    role: CheckRole,
    id: &'q str,
    spec: Option<&'a CheckSpec>,
    /// Whether several tools run the part's tests, so that none is measured on all of them.
    shares_tests: bool,
    depth: Depth,
}

pub(super) fn checks<'a>(subject: &Subject<'_, 'a>, carriers: &Carriers<'a>, depth: Depth) -> Vec<Check> {
    let all = candidates::all(subject, carriers);
    let is_runner = |(role, ..): &(CheckRole, &str, Option<&str>), found: &[Candidate<'_, '_>]| {
        let reaches = |it: &Candidate<'_, '_>| it.tool.is_some_and(|tool| tool.handles(subject.part.extension));
        role.is_test() && found.iter().any(reaches)
    };
    let mut runners: Vec<(&str, Option<&str>)> =
        all.iter().filter(|(key, found)| is_runner(key, found)).map(|(key, _)| (key.1, key.2)).collect();
    runners.sort_unstable();
    runners.dedup();
    let mut checks: Vec<(Check, bool)> = Vec::new();
    for (&(role, id, program), found) in &all {
        let spec = subject.facts.catalog.check(id);
        let question = Question { subject, role, id, spec, shares_tests: runners.len() > 1, depth };
        let with_repeats = depth == Depth::Causes || question.reads_variables();
        let Some(mut check) = question.answer(found, with_repeats) else { continue };
        if let Some(program) = program {
            check.id = format!("{id} {program}");
        }
        checks.push((check, found[0].tool.is_none()));
    }
    // Beside a known runner, a home-made script is one of the other checks.
    let is_known_runner =
        |(check, is_home_made): &(Check, bool)| !is_home_made && check.role == CheckRole::Tests && check.is_listed();
    let best_known = checks.iter().filter(|it| is_known_runner(it)).map(|(check, _)| check.strength).max();
    checks.retain(|(check, is_home_made)| !is_home_made || Some(check.strength) > best_known);
    checks.into_iter().map(|(check, _)| check).chain(bars::written_floor(subject)).collect()
}

impl<'q, 'a> Question<'q, 'a> {
    fn answer(&self, candidates: &'q [Candidate<'q, 'a>], with_repeats: bool) -> Option<Check> {
        let mut judged = self.judge_all(candidates, with_repeats);
        let has_runs = !judged.is_empty();
        let mut unlisted = self.why_unlisted(&judged).filter(|_| has_runs);
        let bars_of =
            |it: &Judged<'q, 'a>| self.spec.map(|spec| bars::of_run(self.subject, spec, it.candidate.command));
        if self.needs_bar() {
            let has_bar = |it: &Judged<'q, 'a>| bars_of(it).iter().flatten().any(|bar| bar.strictness != Some(0.0));
            let (with, without): (Vec<_>, Vec<_>) = judged.into_iter().partition(has_bar);
            // What lost its bar tells more than a task that still has one.
            let is_run = |it: &Judged<'_, '_>| it.strength > Some(Strength::Declared);
            let lost_its_bar = with.is_empty() || (!with.iter().any(is_run) && without.iter().any(is_run));
            unlisted = lost_its_bar.then_some(Unlisted::NoBar);
            judged = if lost_its_bar { without } else { with };
        }
        let covering = self.covering(&judged);
        let best = covering.or_else(|| judged.iter().rev().max_by_key(|it| it.strength))?;
        // A stronger run that takes in too little may be repeated at this strength, and then its bars count.
        if !with_repeats && judged.iter().any(|it| it.strength > best.strength) {
            return self.answer(candidates, true);
        }
        let mut check =
            Check::new(self.role, self.id, self.name(best.candidate), Some(self.subject.part), self.run(best));
        check.detail.unlisted = if covering.is_none() { Some(Unlisted::Uncovered) } else { unlisted };
        // A matrix repeats one command many times.
        let (mut seen, reads_variables) = (HashSet::default(), self.reads_variables());
        let is_new = |it: &&Judged<'q, 'a>| {
            let command = it.candidate.command;
            seen.insert((command.command_id(), reads_variables.then(|| Vec::from_iter(command.environment.iter()))))
        };
        let at_best = judged.iter().filter(|it| it.strength == best.strength).filter(is_new);
        check.bars = bars::strictest(at_best.filter_map(bars_of).flatten());
        if check.strength == Strength::Blocking {
            check.includes = self.includes();
        }
        if self.depth.is_for_comparing() {
            self.add_reach(&mut check, &judged);
        }
        if self.depth == Depth::Causes {
            self.add_runs(&mut check, &judged);
        }
        Some(check)
    }

    fn needs_bar(&self) -> bool {
        self.spec.is_some_and(|spec| spec.needs_bar)
    }

    fn name(&self, candidate: &Candidate<'_, 'a>) -> String {
        match (self.spec.and_then(|spec| spec.name.clone()), candidate.tool) {
            (Some(name), _) => name,
            (None, Some(tool)) if !candidate.is_carried => candidate.command.name_for(tool),
            _ => self.id.to_owned(),
        }
    }

    fn why_unlisted(&self, judged: &[Judged<'_, 'a>]) -> Option<Unlisted> {
        let has_tests = match self.role {
            CheckRole::Tests => self.subject.has_tests() && judged.iter().any(|it| !it.intake.is_only_end_to_end),
            CheckRole::E2e => judged.iter().any(|it| it.intake.is_only_end_to_end),
            _ => true,
        };
        (!has_tests).then_some(Unlisted::NoTests)
    }

    fn reads_variables(&self) -> bool {
        self.spec.is_some_and(|spec| bars::read_variables(self.subject.facts, spec))
    }

    /// Unless it is `with_repeats`, a command is judged only until it is as strong as it can be.
    fn judge_all(&self, candidates: &'q [Candidate<'q, 'a>], with_repeats: bool) -> Vec<Judged<'q, 'a>> {
        let (mut judged, mut commands, mut is_settled) = (Vec::new(), HashMap::default(), false);
        for candidate in candidates {
            let is_only_written = !matches!(
                self.subject.facts.graph().origin(candidate.command),
                Origin::Ci { .. } | Origin::HostedHooks | Origin::Hook
            );
            // The graph has CI first, so a task or a doc can then add nothing.
            if is_only_written && is_settled && !self.needs_bar() {
                continue;
            }
            let key = (candidate.command.command_id(), candidate.tool.map(|tool| &tool.id));
            let Some(command) = commands.entry(key).or_insert_with(|| self.command(candidate)) else { continue };
            let at_most = if is_only_written { Strength::Declared } else { Strength::Blocking };
            if with_repeats || command.best < Some(at_most) {
                let run = self.judge(candidate, command);
                command.best = command.best.max(run.strength);
                is_settled |= run.strength.is_some() && run.intake.is_default();
                judged.push(run);
            }
        }
        judged
    }

    fn command(&self, candidate: &Candidate<'q, 'a>) -> Option<Command> {
        let intake = Rc::new(Intake::of(self.subject, self.role, candidate)?);
        let off = self.subject.facts.turned_off(self.id, self.subject.part, Some(candidate.command));
        let turned_off =
            off.map(|it| Flaw { kind: FlawKind::TurnedOff, reason: it.reason, place: Some(it.link.location()) });
        Some(Command { intake, turned_off, best: None })
    }

    fn judge(&self, candidate: &'q Candidate<'q, 'a>, command: &Command) -> Judged<'q, 'a> {
        let (subject, intake) = (self.subject, Rc::clone(&command.intake));
        if command.turned_off.is_some() {
            return Judged { candidate, strength: None, flaw: command.turned_off.clone(), intake };
        }
        let starts = |occasions: &Occasions| {
            subject.stops_most_changes(occasions)
                || (!intake.is_default() && strength::stops_most(occasions, &self.taken_by(&intake)))
                || (self.role == CheckRole::E2e
                    && subject.part.sources.iter().any(|it| occasions.stops_a_change_of(it)))
        };
        let lost = || lost::failure_of(subject, self.role, self.id, candidate);
        let (strength, flaw) = strength::standing(subject.facts, candidate.command, &starts, lost);
        Judged { candidate, strength: Some(strength), flaw, intake }
    }

    fn run(&self, judged: &Judged<'q, 'a>) -> Run {
        let mut run =
            Run::of_command(self.subject.facts, judged.candidate.command, judged.strength, judged.flaw.clone());
        run.chain.extend(judged.candidate.wiring.clone());
        run.filter.clone_from(&judged.intake.filter);
        run
    }

    fn taken_by(&self, intake: &Intake) -> Vec<&'a str> {
        self.subject.files(self.role).into_iter().filter(|file| intake.takes(self.subject, file)).collect()
    }

    /// The files of which half must be taken in.
    fn core(&self, judged: &[Judged<'_, 'a>]) -> Vec<&'a str> {
        let mut core = self.subject.core(self.role);
        core.retain(|file| self.handles(judged, file));
        // Tests that its own configuration leaves out, or that another runner has, are not this one's.
        if self.role.is_test() && (self.shares_tests || judged.iter().any(|it| it.intake.is_default())) {
            core.retain(|file| judged.iter().any(|it| it.intake.could_take(file)));
        }
        core
    }

    fn handles(&self, judged: &[Judged<'_, 'a>], file: &str) -> bool {
        judged.first().and_then(|it| it.candidate.tool).is_none_or(|tool| tool.handles(paths::extension(file)))
    }

    /// The first run at the highest strength at which the runs, taken together, cover the part.
    fn covering<'j>(&self, judged: &'j [Judged<'q, 'a>]) -> Option<&'j Judged<'q, 'a>> {
        let mut strengths: Vec<Strength> = judged.iter().filter_map(|it| it.strength).collect();
        strengths.sort_unstable_by(|a, b| b.cmp(a));
        strengths.dedup();
        let core = std::cell::LazyCell::new(|| self.core(judged));
        strengths.into_iter().find_map(|strength| {
            let runs = || judged.iter().filter(move |it| it.strength >= Some(strength));
            if let Some(whole) = runs().find(|it| it.intake.surely_covers()) {
                return Some(whole);
            }
            let taken = core.iter().filter(|file| runs().any(|it| it.intake.takes(self.subject, file)));
            let covers = match core.len() {
                0 => self.role.is_test() && self.subject.tests().is_empty() && runs().any(|it| !it.intake.takes_few),
                all => taken.take(all.div_ceil(2)).count() * 2 >= all,
            };
            let takes_some =
                |it: &&Judged<'_, 'a>| core.is_empty() || core.iter().any(|file| it.intake.takes(self.subject, file));
            runs().filter(|it| covers && it.strength == Some(strength)).find(takes_some)
        })
    }

    fn includes(&self) -> Vec<String> {
        let (facts, part) = (self.subject.facts, self.subject.part);
        let included = self.spec.iter().flat_map(|spec| &spec.includes).filter(|it| {
            (it.rules.is_empty() && it.shown_by.is_empty())
                || facts.first_extracted(&part.upward(), &it.shown_by).is_some()
                || it.rules.iter().any(|rule| matches!(facts.rule(part, self.id, rule), Some(Ok(_))))
        });
        included.flat_map(|it| it.checks.clone()).collect()
    }

    fn add_reach(&self, check: &mut Check, judged: &[Judged<'q, 'a>]) {
        let blocking: Vec<&Intake> =
            judged.iter().filter(|it| it.strength == Some(Strength::Blocking)).map(|it| &*it.intake).collect();
        check.detail.filters = blocking.iter().map(|it| it.filter.clone()).collect();
        if blocking.is_empty() || blocking.iter().any(|it| it.takes_all()) {
            return;
        }
        let is_taken = |file: &str| blocking.iter().any(|it| it.takes(self.subject, file));
        let files = self.subject.files(self.role).into_iter().filter(|file| self.handles(judged, file));
        check.detail.left_out = files.filter(|file| !is_taken(file)).map(str::to_owned).collect();
    }

    fn add_runs(&self, check: &mut Check, judged: &[Judged<'q, 'a>]) {
        if judged.iter().any(|it| it.strength == Some(Strength::Blocking)) {
            let core = self.subject.core(self.role).into_iter().filter(|file| self.handles(judged, file));
            check.detail.core_taken = core.filter(|file| !check.detail.left_out.contains(*file)).count();
        }
        let blocks = check.strength == Strength::Blocking && check.detail.unlisted != Some(Unlisted::Uncovered);
        let (mut commands, mut settings) = (HashSet::default(), BTreeSet::new());
        for it in judged.iter().filter(|it| it.strength != Some(Strength::Declared) || it.flaw.is_some()) {
            let mut run = self.run(it);
            if !blocks && run.strength == Some(Strength::Blocking) {
                let reason =
                    format!("it takes in under half of the {}", if self.role.is_test() { "tests" } else { "sources" });
                run.flaw = Some(Flaw { kind: FlawKind::TooFewFiles, reason, place: None });
            }
            check.detail.runs.push(run);
            if commands.insert((it.candidate.command.command_id(), it.candidate.tool.map(|tool| &tool.id))) {
                settings.extend(bars::settings_files(self.subject, self.id, it.candidate));
            }
            check
                .detail
                .carriers
                .extend(it.candidate.tool.filter(|_| it.candidate.is_carried).map(|tool| tool.id.clone()));
        }
        check.detail.settings = settings.into_iter().map(str::to_owned).collect();
    }
}
