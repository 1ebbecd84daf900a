//! Checks of the whole repository: spelling, links, workflow lint, home-made scripts, and readylint itself.

use std::collections::BTreeMap;

use super::{Check, Flaw, Run, Strength, bars, scanners, strength};
use crate::catalog::{CheckRole, Role, Tool, grammar};
use crate::facts::Facts;
use crate::facts::ci::Call;
use crate::facts::graph::{Invocation, Kind, Origin};
use crate::support::paths;

/// The ids of readylint's own two checks.
pub(crate) const GATE_STEP: &str = "readylint";
pub(crate) const GATE_HOOK: &str = "readylint hook";

/// The tool that lists the known checkers of prose and configuration.
const KNOWN_CHECKERS: &str = "prose-linter";

pub(super) fn checks(facts: &Facts<'_>) -> Vec<Check> {
    let graph = facts.graph();
    let mut found: BTreeMap<String, Vec<Run>> = BTreeMap::new();
    let mut gates: BTreeMap<&str, Vec<(Run, &Invocation<'_>)>> = BTreeMap::new();
    let mut next = 0;
    for (index, command) in graph.invocations.iter().enumerate() {
        let is_hook = *graph.origin(command) == Origin::Hook;
        if !is_hook && !graph.is_in_ci(command) {
            continue;
        }
        let run = || strength::of_command(facts, command, &|_| true, || graph.loss(command).map(Flaw::of_loss));
        if command.program() == GATE_STEP && command.kind != Kind::Task {
            gates.entry(if is_hook { GATE_HOOK } else { GATE_STEP }).or_default().push((run(), command));
        } else if index >= next
            && let Some(name) = name_of(facts, index)
        {
            found.entry(name).or_default().push(run());
            next = index + 1 + graph.run_inside(index).count();
        }
    }
    let mut by_action = BTreeMap::new();
    for call in facts.ci().calls.iter().filter(|it| !it.is_unread) {
        if let Some(name) = by_action.entry(&call.name).or_insert_with(|| name_of_call(facts, call)) {
            found.entry(name.clone()).or_default().extend(strength::of_call(facts, call, &|_| true, None));
        }
    }
    let others = found.into_iter().filter_map(|(name, runs)| Check::of_runs(CheckRole::Other, &name, None, runs));
    others.chain(gates.into_iter().filter_map(|(id, runs)| own_gate(facts, id, runs))).collect()
}

/// `None` where the action is no check, or one with a role of its own.
fn name_of_call(facts: &Facts<'_>, call: &Call<'_>) -> Option<String> {
    if facts.catalog.action(&call.name).is_some() || scanners::is_scanning_action(call) || is_chore(&call.name) {
        return None;
    }
    let lower_case = call.name.to_ascii_lowercase();
    let mut known = facts.catalog.tool(KNOWN_CHECKERS).into_iter().flat_map(Tool::programs);
    let name = known.find(|program| lower_case.contains(program));
    name.or_else(|| names_a_check(&call.name).then_some(&call.name)).map(str::to_owned)
}

fn own_gate<'a>(facts: &Facts<'a>, id: &str, runs: Vec<(Run, &Invocation<'a>)>) -> Option<Check> {
    let spec = facts.catalog.check(GATE_STEP)?;
    let mut armed = Vec::new();
    for (mut run, command) in runs {
        let bars = bars::outside_parts(facts, spec, command);
        if bars.iter().all(|bar| bar.strictness == Some(0.0)) {
            run.flaw = Some(Flaw::lost(
                "it is given no gate to fail by".to_owned(),
                command.last_link().map(|it| it.location()),
            ));
            run.strength = run.strength.map(|_| if id == GATE_HOOK { Strength::Declared } else { Strength::Advisory });
        }
        armed.push((run, bars));
    }
    let mut check = Check::of_runs(CheckRole::Other, id, None, armed.iter().map(|(run, _)| run.clone()).collect())?;
    let at_best = armed.into_iter().filter(|(run, _)| run.strength == Some(check.strength));
    check.bars = bars::strictest(at_best.flat_map(|(_, bars)| bars));
    Some(check)
}

/// `None` where the invocation is no check, or one with a role of its own.
fn name_of(facts: &Facts<'_>, index: usize) -> Option<String> {
    let graph = facts.graph();
    let command = &graph.invocations[index];
    let is_known_checker = |it: &Invocation<'_>| {
        it.tools.iter().any(|tool| tool.id == KNOWN_CHECKERS || tool.has_role(Role::Instructions))
    };
    if is_known_checker(command) {
        return Some(command.program().to_owned());
    }
    let name = match command.kind {
        Kind::Task => command.words.get(1)?.as_str(),
        Kind::Script => paths::name(command.program()),
        Kind::Program if command.tools.is_empty() => command.program(),
        _ => return None,
    };
    let is_check = (command.kind == Kind::Program && command.is_hook)
        || command.purpose == Some(Role::Test)
        || names_a_check(name);
    let has_name_of_its_own = |it: &Invocation<'_>| {
        has_a_role(facts, it) || is_known_checker(it) || it.program() == GATE_STEP || scanners::is_scanner(it)
    };
    if !is_check || scanners::is_scanner(command) || graph.run_inside(index).any(has_name_of_its_own) {
        return None;
    }
    Some(if command.kind == Kind::Task { command.words[..2].join(" ") } else { command.program().to_owned() })
}

/// Whether it runs a check that is counted for the apps.
pub(super) fn has_a_role(facts: &Facts<'_>, command: &Invocation<'_>) -> bool {
    command.tools.iter().any(|tool| facts.catalog.check(&tool.id).is_some() || !CheckRole::of_tool(tool).is_empty())
}

fn names_a_check(name: &str) -> bool {
    grammar().idioms.names_a_check.is_match(name)
}

pub(super) fn is_chore(name: &str) -> bool {
    grammar().idioms.names_a_chore.is_match(name)
}
