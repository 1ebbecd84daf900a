//! Dependency audits, code scans and secret scans, by the rules of `programs/scanners.toml`.

use std::collections::BTreeMap;

use super::subject::Subject;
use super::{Check, Flaw, Run, strength};
use crate::catalog::CheckRole;
use crate::facts::Facts;
use crate::facts::ci::Call;
use crate::facts::graph::{Invocation, Kind};
use crate::facts::runs::{self, RunRule};
use crate::pattern::any_wildcard;

pub(super) struct Scan<'f, 'a> {
    rule: &'static RunRule,
    started_by: Starter<'f, 'a>,
    directory: String,
    /// Whether its own settings let what it finds fail it.
    fails: bool,
}

enum Starter<'f, 'a> {
    Command(&'f Invocation<'a>),
    Action(&'f Call<'a>),
}

/// The rules of scanners that no stack file has as a tool.
fn rules(facts: &Facts<'_>) -> Vec<&'static RunRule> {
    runs::scanners().iter().filter(|rule| facts.catalog.tool(&rule.name).is_none()).collect()
}

pub(super) fn is_scanner(command: &Invocation<'_>) -> bool {
    runs::scanners().iter().any(|rule| rule.names(&command.words))
}

pub(super) fn is_scanning_action(call: &Call<'_>) -> bool {
    runs::scanners().iter().any(|rule| any_wildcard(&rule.uses, &call.name))
}

pub(super) fn all<'f, 'a>(facts: &'f Facts<'a>) -> Vec<Scan<'f, 'a>> {
    let (rules, graph) = (rules(facts), facts.graph());
    let programs: foldhash::HashSet<&str> =
        rules.iter().flat_map(|rule| &rule.commands).filter_map(|it| it.split(' ').next()).collect();
    let mut scans = Vec::new();
    let is_program =
        |it: &&Invocation<'a>| matches!(it.kind, Kind::Program | Kind::Utility) && programs.contains(it.program());
    for command in graph.invocations.iter().filter(is_program) {
        let named: Vec<_> = rules.iter().copied().filter(|rule| rule.names(&command.words)).collect();
        if !named.is_empty() {
            let run = runs::Run::of_command(facts, command);
            let fails = |rule: &RunRule| rule.fails(&run, graph.later_in_job(command).map(|it| &it.words[..]));
            scans.extend(scan(facts, &named, &run, fails, Starter::Command(command)));
        }
    }
    for call in facts.ci().calls.iter().filter(|call| is_scanning_action(call)) {
        let run = runs::Run::of_call(call);
        scans.extend(scan(facts, &rules, &run, |rule| rule.fails(&run, std::iter::empty()), Starter::Action(call)));
    }
    scans
}

fn scan<'f, 'a>(
    facts: &Facts<'a>,
    rules: &[&'static RunRule],
    run: &runs::Run<'_>,
    fails: impl Fn(&RunRule) -> bool,
    started_by: Starter<'f, 'a>,
) -> Option<Scan<'f, 'a>> {
    let applying: Vec<_> = rules.iter().copied().filter(|rule| rule.applies(facts, run)).collect();
    let fails = applying.iter().any(|rule| fails(rule));
    Some(Scan { rule: applying.first()?, started_by, directory: run.directory.clone(), fails })
}

pub(super) fn checks<'a>(subject: &Subject<'_, 'a>, scans: &[Scan<'_, 'a>]) -> Vec<Check> {
    let (facts, part) = (subject.facts, subject.part);
    let mut found: BTreeMap<(CheckRole, &str), Vec<Run>> = BTreeMap::new();
    for scan in scans.iter().filter(|_| subject.is_scored) {
        let is_its_stack = scan.rule.stack.as_ref().is_none_or(|id| id == part.stack_id());
        let Some(role) = scan.rule.role.filter(|_| is_its_stack && facts.apps().is_near(part.app, &scan.directory))
        else {
            continue;
        };
        // An audit rightly runs only when what it reads changes.
        let starts = |occasions: &_| role != CheckRole::CodeScan || subject.stops_most_changes(occasions);
        let forgives = |link: Option<&crate::evidence::Link>| {
            let reason = "its settings let it succeed whatever it finds".to_owned();
            (!scan.fails).then(|| Flaw::lost(reason, link.map(crate::evidence::Link::location)))
        };
        let run = match scan.started_by {
            Starter::Command(command) => {
                let lost = || {
                    facts.graph().loss(command).map(Flaw::of_loss).or_else(|| forgives(command.last_link().as_ref()))
                };
                Some(strength::of_command(facts, command, &starts, lost))
            }
            Starter::Action(call) => strength::of_call(facts, call, &starts, forgives(Some(&call.link))),
        };
        found.entry((role, &scan.rule.name)).or_default().extend(run);
    }
    found.into_iter().filter_map(|((role, name), runs)| Check::of_runs(role, name, Some(part), runs)).collect()
}
