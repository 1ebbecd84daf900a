//! Whether any declared command measures coverage. Without that, a floor or a status has nothing to judge.

use crate::catalog::{Role, Stack};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::graph::Invocation;
use crate::rubric::clauses::{self, Attempt, Miss, Nearness, first_passing, found};
use crate::rubric::known::RubricFacts;
use crate::rubric::{Gap, Proof};

/// A command that measures the part's coverage, and that a floor can fail.
pub(super) fn in_part<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let stack = part.stack.ok_or_else(Miss::default)?;
    let graph = facts.graph();
    let is_for_part = |run: &&Invocation<'a>| {
        if run.has_role(Role::Test) {
            facts.covers_in_role(run, Role::Test, part)
        } else {
            facts.apps().is_near(part.app, &run.directory)
        }
    };
    let measuring = facts.caches.measuring.get(stack.id.clone(), || {
        (0..graph.invocations.len()).filter(|&index| measures(stack, &graph.invocations[index])).collect()
    });
    let mut runs: Vec<_> = measuring.iter().map(|&index| &graph.invocations[index]).filter(is_for_part).collect();
    if runs.iter().all(|run| !graph.can_fail(run)) && clauses::any(facts, part, &stack.coverage.settings).is_ok() {
        runs.extend(facts.tests_near(part.app).filter(is_for_part));
    }
    first_passing(runs.into_iter().map(|run| match graph.loss(run) {
        None => Proof::of_chain(run.chain()).ok_or_else(Miss::default),
        Some(loss) => {
            let gap = Gap::missing(format!("coverage is measured, but a failure is swallowed {loss}"));
            Err(Miss::near(Nearness::Runs, gap.along(run.chain())))
        }
    }))
}

/// A hosted status judges whatever is uploaded, so a measurement anywhere in the repository feeds it.
pub(super) fn is_anywhere(facts: &RubricFacts<'_, '_>) -> bool {
    let graph = facts.graph();
    *facts.caches.measures_anywhere.get_or_init(|| {
        let mut commands = graph.typed.iter().chain(&graph.invocations);
        commands.any(|run| measures(&facts.catalog.catch_all, run))
            || facts.apps().parts().any(|part| in_part(facts, part).is_ok())
    })
}

/// Whether the part's configuration has every run of its tests measure coverage.
pub(crate) fn is_always_measured<'a>(facts: &Facts<'a>, part: &Part<'a>) -> bool {
    part.stack.is_some_and(|stack| clauses::any(&RubricFacts::new(facts), part, &stack.coverage.settings).is_ok())
}

pub(crate) fn measures(stack: &Stack, run: &Invocation<'_>) -> bool {
    !run.only_prints_text() && stack.coverage.commands.as_ref().is_some_and(|it| it.is_match(&run.words.join(" ")))
}

/// Coverlet's `CollectCoverage` in a test project of the part.
pub(super) fn by_dotnet_project<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let is_on = |(dir, _): (&str, Link)| facts.msbuild_property_is(dir, "CollectCoverage", &["true"]);
    found(facts.dotnet_test_projects(part).into_iter().find_map(is_on))
}
