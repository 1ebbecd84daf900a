//! A test command helps only when its runner is there and it has something to run.

use rayon::prelude::*;

use crate::catalog::Role;
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::apps::{App, Part};
use crate::facts::graph::{Invocation, Origin};
use crate::rubric::{AppOutcome, Case, Gap, Outcome, Proof, Verdict, rows};

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let parts = case.facts.apps().list.par_iter().flat_map_iter(|app| app.parts.iter().map(move |part| (app, part)));
    Verdict::per_app(
        parts
            .map(|(app, part)| AppOutcome { app: app.path, stack: part.stack, outcome: outcome(case, app, part) })
            .collect(),
    )
}

fn outcome<'a>(case: &Case<'_, 'a>, app: &App<'a>, part: &Part<'a>) -> Outcome {
    let facts = case.facts;
    let declared = rows::outcome_of(facts, "test_command_declared", part)?;
    let runner = runner(facts, part, &declared)?;
    let test = facts.any_test_of(app).ok_or_else(|| {
        Gap::missing("a test command is declared, but the app has no test")
            .along(declared.chain().to_vec())
            .next("Add a first test that the declared command runs.")
    })?;
    if let Some(error) = case.collection_errors.iter().find(|it| it.app == part.app && it.stack == part.stack_id()) {
        let gap = Gap::broken(&error.message, test).along(runner.chain().to_vec());
        return Err(gap.next("Mend that error, so that every test file loads."));
    }
    Ok(runner.then([test]))
}

fn runner<'a>(facts: &Facts<'a>, part: &Part<'a>, declared: &Proof) -> Outcome {
    let graph = facts.graph();
    let dirs = part.upward();
    let resolves = |it: &Invocation<'a>| {
        facts.resolves(it)
            || it.tools.iter().any(|tool| facts.tool_source(&dirs, tool).is_some())
            || (it.tools.is_empty() && it.language.is_none())
    };
    // The declared command itself must work: another that does is no excuse for it.
    let is_declared = |it: &&Invocation<'a>| {
        matches!(graph.origin(it), Origin::Task { name, .. } if name == "test")
            && it.first_link().as_ref() == declared.chain().first()
    };
    if let Some(dead) = facts.dangling_near(part.app).find(is_declared) {
        let gap = Gap::broken(
            format!("the test command calls `{}`, which is not there", dead.words.join(" ")),
            declared.chain()[0].clone(),
        );
        return Err(gap.along(dead.chain()).next("Correct the test command, or restore what it calls."));
    }
    let runs: Vec<_> = facts
        .tests_near(part.app)
        .filter(|it| !graph.is_documented(it) && facts.covers_in_role(it, Role::Test, part))
        .collect();
    if let Some(proof) = runs.iter().find(|it| resolves(it)).and_then(|it| Proof::of_chain(it.chain())) {
        return Ok(proof);
    }
    if let Some(run) = runs.first() {
        let gap = Gap::broken(
            format!("the test runner {} is not a declared dependency", run.program()),
            declared.chain()[0].clone(),
        );
        return Err(gap.along(run.chain()).next(format!("Declare {} as a development dependency.", run.program())));
    }
    // With no command written down, the stack's usual runner is what a reader would reach for.
    let usual = part.stack.iter().flat_map(|stack| stack.tests.runners.iter()).filter_map(|id| facts.catalog.tool(id));
    let source: Option<Option<Link>> = usual.into_iter().find_map(|tool| facts.tool_source(&dirs, tool));
    source.map(|source| declared.clone().then(source)).ok_or_else(|| {
        Gap::missing("tests are configured, but no test runner is a declared dependency")
            .along(declared.chain().to_vec())
            .next("Declare the test runner as a development dependency.")
    })
}
