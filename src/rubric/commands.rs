//! The `command` clause: a declared command that runs a tool over the app.

use super::clauses::{Attempt, Miss, Nearness, all_passing, found, matching, needs_of};
use super::{Gap, Proof};
use crate::catalog::{CommandClause, Tool, grammar};
use crate::evidence::Link;
use crate::facts::apps::Part;
use crate::facts::graph::Invocation;
use crate::pattern::any_wildcard;
use crate::rubric::known::RubricFacts;
use crate::support::paths;

pub(super) fn evaluate<'a>(
    facts: &RubricFacts<'_, 'a>,
    part: &Part<'a>,
    clause: &CommandClause,
    what: Option<&str>,
) -> Attempt {
    let is_meant =
        |tool: &&Tool| clause.tools.contains(&tool.id) || clause.role.is_some_and(|role| tool.has_role(role));
    let find_tools = || facts.catalog.tools().filter(is_meant).filter(|tool| tool.handles(part.extension)).collect();
    let tools = facts.caches.tools_meant.get((std::ptr::from_ref(clause).addr(), part.extension), find_tools);
    all_passing(
        facts,
        tools.iter().map(|tool| {
            let mut seen = foldhash::HashSet::default();
            let is_new =
                |it: &&Invocation<'a>| likeness(facts, part, clause, tool, it).is_none_or(|it| seen.insert(it));
            let runs = facts
                .running_near(tool, part.app)
                .filter(is_new)
                .map(|it| attempt(facts, part, clause, what, tool, it));
            all_passing(facts, runs).map_err(|miss| {
                if miss.0.is_some() || what.is_some() { miss } else { only_installed(facts, part, tool, clause.checks) }
            })
        }),
    )
}

/// Runs that are alike in this miss a clause alike, and only the first miss is shown.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    LacksTheArguments,
    Command { id: usize, fetched: bool, language: Option<&'a str>, covers: bool },
}

/// `None` where the clause also asks what starts the run.
fn likeness<'a>(
    facts: &RubricFacts<'_, 'a>,
    part: &Part<'a>,
    clause: &CommandClause,
    tool: &Tool,
    run: &Invocation<'a>,
) -> Option<Likeness<'a>> {
    let covers = facts.covers(run, tool, part);
    if covers && clause.matches.as_ref().is_some_and(|pattern| !pattern.is_match(&run.arguments())) {
        return Some(Likeness::LacksTheArguments);
    }
    let asks_for_more = facts.wants_all_proofs || clause.in_ci || clause.can_fail || clause.checks;
    (!asks_for_more).then(|| Likeness::Command {
        id: run.command_id(),
        fetched: run.fetched,
        language: run.language,
        covers,
    })
}

fn only_installed<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>, tool: &Tool, checks: bool) -> Miss {
    let declared = facts
        .declaration_of(&part.upward(), tool)
        .filter(|_| !tool.toolchain && tool.commands.iter().all(|it| !it.contains(' ')));
    let gap =
        |link: Link| Gap::missing(format!("{} is installed, but no declared command runs it", link.text)).at(link);
    Miss(declared.map(|link| (Nearness::Installed, Gap { next: check_advice(tool).filter(|_| checks), ..gap(link) })))
}

fn check_advice(tool: &Tool) -> Option<String> {
    tool.check_command.as_ref().map(|command| format!("Run `{command}` from a task or CI."))
}

fn attempt<'a>(
    facts: &RubricFacts<'_, 'a>,
    part: &Part<'a>,
    clause: &CommandClause,
    what: Option<&str>,
    tool: &Tool,
    invocation: &Invocation<'a>,
) -> Attempt {
    let covers = facts.covers(invocation, tool, part);
    // A sibling's command is no near miss.
    if !covers && (what.is_some() || !facts.apps().is_near(part.app, &invocation.directory)) {
        return found(None);
    }
    let name = invocation.name_for(tool);
    let miss = |nearness, message: String| Err(Miss::near(nearness, Gap::missing(message).along(invocation.chain())));
    if !covers {
        if let Some(off) = facts.turned_off(&tool.id, part, Some(invocation)) {
            let chain = invocation.chain().into_iter().chain([off.link]).collect();
            let gap = Gap::missing(format!("{name} runs, but {}", off.reason)).along(chain);
            return Err(Miss::near(Nearness::Ineffective, gap));
        }
        return miss(Nearness::Related, format!("{name} runs, but not over this app's sources"));
    }
    let Some(proof) = Proof::of_chain(invocation.chain()) else { return found(None) };
    let proof = matching(&invocation.arguments(), clause.matches.as_ref(), clause.at_least, &proof).or_else(
        |nearest| match (nearest.0, what) {
            (None, Some(what)) => miss(Nearness::Related, format!("{name} runs, but with no {what}")),
            (nearest, _) => Err(Miss(nearest)),
        },
    )?;
    let mut dirs = part.upward();
    dirs.extend(paths::upward(&invocation.directory));
    // Where tools are installed per project, one that is not declared cannot run, whatever the clause asks.
    let must_resolve = clause.resolves
        || part.stack.is_some_and(|stack| stack.local_tools && (invocation.language.is_some() || !tool.handles("*")));
    if must_resolve && !invocation.fetched && facts.tool_source(&dirs, tool).is_none() {
        let gap = Gap::broken(format!("{name} is run, but is not a declared dependency"), proof.chain()[0].clone());
        return Err(Miss::near(
            Nearness::Runs,
            gap.along(invocation.chain()).next(format!(
                "Declare {} as a development dependency.",
                if tool.commands.len() > 1 { invocation.program() } else { &tool.package_names()[0] }
            )),
        ));
    }
    let is_given_config = facts.config_named(part, &[&tool.id], &grammar().common.config_flags).is_some();
    let config = if is_given_config { None } else { needs_of(facts, part, tool, invocation.chain())? };
    let graph = facts.graph();
    if clause.in_ci && !graph.is_in_ci(invocation) {
        return miss(Nearness::Runs, format!("{name} is declared, but CI does not run it"));
    }
    if clause.can_fail
        && let Some(loss) = graph.loss(invocation)
    {
        return miss(Nearness::Runs, format!("{name} runs, but its failure is swallowed {loss}"));
    }
    let mut noticed = None;
    if clause.checks && !tool.only_checks(&invocation.arguments()) {
        noticed = graph.change_check(invocation);
        let is_hook_in_ci = invocation.is_hook && graph.is_in_ci(invocation) && graph.can_fail(invocation);
        if noticed.is_none() && !is_hook_in_ci {
            let flag = invocation.words.iter().find(|word| any_wildcard(&grammar().common.rewrite_flags, word));
            let form = flag.map_or_else(|| "a form that rewrites files".to_owned(), |flag| format!("`{flag}`"));
            let gap =
                Gap::missing(format!("{name} is installed, but only {form} is declared")).along(invocation.chain());
            return Err(Miss::near(Nearness::Runs, Gap { next: check_advice(tool), ..gap }));
        }
    }
    Ok(proof.then(noticed).then(config.iter().flat_map(|config| config.chain().to_vec())))
}
