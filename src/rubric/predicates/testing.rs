//! Tests, and the commands that run them.

use crate::catalog::Role;
use crate::facts::apps::Part;
use crate::facts::graph::{Invocation, Kind, Origin};
use crate::facts::tasks::Runner;
use crate::rubric::clauses::{Attempt, Miss, Nearness, first_passing, found};
use crate::rubric::known::RubricFacts;
use crate::rubric::{Gap, Proof};

pub(super) fn has_test<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    found(facts.test_of(part))
}

pub(super) fn dotnet_project<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    found(facts.dotnet_test_projects(part).into_iter().next().map(|(_, reference)| reference))
}

/// A `test` script in the part's own package.json or composer.json that runs something.
pub(super) fn test_script<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let graph = facts.graph();
    let runner = if part.extension == "php" { Runner::Composer } else { Runner::Npm };
    first_passing(part.roots.iter().map(|&dir| {
        let run = graph.task(runner, dir, "test").map(|entry| graph.run_by(entry)).unwrap_or_default();
        let works =
            |it: &&Invocation<'a>| it.is_unread || matches!(it.kind, Kind::Program | Kind::Script | Kind::Dangling);
        match (run.iter().find(|it| it.has_role(Role::Test)).or_else(|| run.iter().find(works)), run.last()) {
            (Some(real), _) => Proof::of_chain(real.chain()).ok_or_else(Miss::default),
            (None, Some(last)) => {
                Err(Miss::near(Nearness::Runs, Gap::missing("the `test` script is a placeholder").along(last.chain())))
            }
            (None, None) => found(None),
        }
    }))
}

/// A CI step or a task named `test` that runs tests over the part.
pub(super) fn are_run<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let graph = facts.graph();
    first_passing(facts.tests_near(part.app).filter(|it| facts.covers_in_role(it, Role::Test, part)).map(
        |invocation| {
            let is_declared = match graph.origin(invocation) {
                Origin::Task { name, .. } => matches!(name.as_str(), "test" | "tests"),
                origin => matches!(origin, Origin::Ci { .. }),
            };
            let gap = Gap::missing("tests are run only by something that is neither a CI step nor a task named `test`");
            Proof::of_chain(invocation.chain())
                .filter(|_| is_declared)
                .ok_or_else(|| Miss::near(Nearness::Related, gap.along(invocation.chain())))
        },
    ))
}
