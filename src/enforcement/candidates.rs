//! The commands that may run each check over a part: by its own tool, or through another's.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::subject::Subject;
use crate::catalog::{Carrier, CheckRole, CheckSpec, Role, Tool};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::builds::BuildFile;
use crate::facts::graph::Invocation;
use crate::pattern::Pattern;
use crate::rubric;
use crate::support::paths;

#[derive(Clone)]
pub(super) struct Candidate<'f, 'a> {
    pub(super) command: &'f Invocation<'a>,
    /// The tool that the command starts. `None` for a home-made test runner.
    pub(super) tool: Option<&'a Tool>,
    /// Whether the check is another than that tool.
    pub(super) is_carried: bool,
    /// Where the build wires it in.
    pub(super) wiring: Option<Link>,
}

/// The role, the check's id and, for an id that stands for several programs, the program.
type Key<'f> = (CheckRole, &'f str, Option<&'f str>);

/// Each list is in the graph's order.
pub(super) type Candidates<'f, 'a> = BTreeMap<Key<'f>, Vec<Candidate<'f, 'a>>>;

/// What holds for the commands whatever the part.
pub(super) struct Carriers<'a> {
    /// By the id of a command, the checks that its words let it carry.
    carried: HashMap<usize, Vec<Carried<'a>>>,
    /// For each invocation. A generated pipeline has hundreds of installs, which lie near every part.
    may_check: Vec<bool>,
}

struct Carried<'a> {
    tool: &'a Tool,
    check: &'a CheckSpec,
    ways: Vec<&'a Carrier>,
}

impl<'a> Carriers<'a> {
    pub(super) fn of(facts: &Facts<'a>) -> Self {
        let (mut carried, mut may_check) = (HashMap::default(), Vec::new());
        for command in &facts.graph().invocations {
            let carries = !command.tools.is_empty()
                && !carried.entry(command.command_id()).or_insert_with(|| carried_by(facts, command)).is_empty();
            may_check.push(carries || command.purpose == Some(Role::Test) || super::others::has_a_role(facts, command));
        }
        Self { carried, may_check }
    }
}

fn carried_by<'a>(facts: &Facts<'a>, command: &Invocation<'a>) -> Vec<Carried<'a>> {
    let (text, mut all) = (command.words.join(" "), Vec::new());
    let matches = |pattern: &Option<Pattern>| pattern.as_ref().map(|it| it.is_match(&text));
    for &tool in &command.tools {
        let fits = |way: &&Carrier| {
            way.tools.contains(&tool.id) && matches(&way.when) != Some(false) && matches(&way.unless) != Some(true)
        };
        let carried = |check: &'a CheckSpec| Carried { tool, check, ways: check.through.iter().filter(fits).collect() };
        all.extend(facts.catalog.checks_through(tool).map(carried).filter(|it| !it.ways.is_empty()));
    }
    all
}

pub(super) fn all<'f, 'a>(subject: &Subject<'f, 'a>, carriers: &Carriers<'a>) -> Candidates<'f, 'a> {
    let (facts, part) = (subject.facts, subject.part);
    let (mut slots, mut lists) = (BTreeMap::<Key<'f>, usize>::new(), Vec::<Vec<Candidate<'f, 'a>>>::new());
    let mut slot_of = |key, lists: &mut Vec<_>| {
        *slots.entry(key).or_insert_with(|| {
            lists.push(Vec::new());
            lists.len() - 1
        })
    };
    let mut by_command: HashMap<usize, Vec<(usize, Candidate<'f, 'a>)>> = HashMap::default();
    for index in facts.all_indices_near(part.app).into_iter().filter(|&index| carriers.may_check[index]) {
        let command = &facts.graph().invocations[index];
        if command.purpose == Some(Role::Test) && facts.covers_in_role(command, Role::Test, part) {
            let slot = slot_of((CheckRole::Tests, command.program(), None), &mut lists);
            lists[slot].push(Candidate { command, tool: None, is_carried: false, wiring: None });
        }
        let known = by_command.entry(command.command_id()).or_insert_with(|| {
            of_command(subject, carriers, command).into_iter().map(|(key, it)| (slot_of(key, &mut lists), it)).collect()
        });
        known.iter().for_each(|(slot, it)| lists[*slot].push(Candidate { command, ..it.clone() }));
    }
    slots.into_iter().map(|(key, slot)| (key, std::mem::take(&mut lists[slot]))).collect()
}

fn of_command<'f, 'a>(
    subject: &Subject<'f, 'a>,
    carriers: &Carriers<'a>,
    command: &'f Invocation<'a>,
) -> Vec<(Key<'f>, Candidate<'f, 'a>)> {
    let (catalog, mut found) = (subject.facts.catalog, Vec::new());
    for &tool in &command.tools {
        let is_several = catalog.check(&tool.id).is_some_and(|check| check.by_program);
        for role in own_roles(subject, command, tool) {
            let candidate = Candidate { command, tool: Some(tool), is_carried: false, wiring: None };
            found.push(((role, tool.id.as_str(), is_several.then(|| command.program())), candidate));
        }
        let carried = carriers.carried.get(&command.command_id()).into_iter().flatten();
        for Carried { check, ways, .. } in carried.filter(|it| it.tool.id == tool.id && reads(subject, it.check, tool))
        {
            let Some(wiring) = ways.iter().find_map(|way| wiring(subject, way, command)) else { continue };
            let candidate = Candidate { command, tool: Some(tool), is_carried: true, wiring };
            let roles = check.roles.clone().or_else(|| catalog.tool(&check.id).map(CheckRole::of_tool));
            found.extend(roles.into_iter().flatten().map(|role| ((role, check.id.as_str(), None), candidate.clone())));
        }
    }
    found
}

fn own_roles<'a>(subject: &Subject<'_, 'a>, command: &Invocation<'a>, tool: &Tool) -> Vec<CheckRole> {
    let (facts, part) = (subject.facts, subject.part);
    let named = facts.catalog.check(&tool.id).and_then(|check| check.roles.clone());
    let mut roles = named.unwrap_or_else(|| CheckRole::of_tool(tool));
    // What runs over any language is counted for the code that is scored.
    if tool.handles("*") && !subject.is_scored {
        return Vec::new();
    }
    if tool.id == "codeql" {
        let language = facts.catalog.language_by_extension(part.extension);
        roles.retain(|_| language.is_some_and(|language| rubric::scans_language(command, language)));
    }
    // A runner of unit tests may run the end-to-end ones as well.
    if roles == [CheckRole::Tests] {
        roles.push(CheckRole::E2e);
    }
    roles
}

fn reads(subject: &Subject<'_, '_>, check: &CheckSpec, carrier: &Tool) -> bool {
    let extension = subject.part.extension;
    carrier.handles(extension) && (check.handles.is_empty() || check.handles.has(extension))
}

/// `None` where the command does not run the check. Otherwise where the build wires it in, if it has to.
fn wiring<'a>(subject: &Subject<'_, 'a>, carrier: &Carrier, command: &Invocation<'a>) -> Option<Option<Link>> {
    let (facts, part) = (subject.facts, subject.part);
    let address = std::ptr::from_ref(carrier).addr();
    if carrier.measures_coverage {
        let by_itself = part.stack.is_some_and(|stack| rubric::measures_coverage(stack, command));
        if !by_itself && !subject.always_measures_coverage() {
            return None;
        }
    }
    if let Some(goal) = &carrier.maven {
        let phase = carrier.phase.as_deref().unwrap_or("verify");
        let run = command.words.get(1)?;
        let bound = || facts.maven_binding(part, goal, phase, run);
        return subject.wirings.get((address, run.clone()), bound).map(Some);
    }
    let Some(plugin) = &carrier.gradle else { return Some(None) };
    let in_gradle = |pattern: &Pattern| {
        let is_it = |file: &&BuildFile<'a>| facts.may_match(file, Some(pattern)) && paths::name(file.path) != "pom.xml";
        let link = |file: &BuildFile<'a>| Some(file.link(pattern.finds(&file.text).next()?.start()));
        part.roots.iter().find_map(|root| facts.build_in(root).iter().filter(is_it).find_map(link))
    };
    let applied = || in_gradle(plugin).filter(|_| carrier.gradle_unless.as_ref().and_then(in_gradle).is_none());
    subject.wirings.get((address, String::new()), applied).map(Some)
}
