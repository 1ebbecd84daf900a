//! A change that no pipeline checks before it merges gets its first feedback from users.

use crate::catalog::{Reach, Role};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::graph::Invocation;
use crate::rubric::{Case, Gap, Outcome, Proof, Verdict};

pub(super) fn judge(case: &Case<'_, '_>) -> Verdict {
    outcome(case.facts).into()
}

/// Whether an invocation tests or lints the code. Checks of workflows, prose or supply chain do not.
pub(super) fn checks_code(facts: &Facts<'_>, invocation: &Invocation<'_>) -> bool {
    const ROLES: [Role; 4] = [Role::Test, Role::Lint, Role::Format, Role::Analyze];
    let apps = facts.apps();
    let is_for_code = |tool: &&crate::catalog::Tool| {
        (ROLES.iter().any(|role| tool.has_role(*role))
            || tool.reach == Reach::Tsconfig && !invocation.has_role(Role::Build))
            && (apps.has_a_part_without_sources || apps.extensions.iter().any(|extension| tool.handles(extension)))
    };
    invocation.purpose.is_some_and(|role| ROLES.contains(&role)) || invocation.tools.iter().any(is_for_code)
}

fn outcome(facts: &Facts<'_>) -> Outcome {
    let (ci, graph) = (facts.ci(), facts.graph());
    let file = ci.files.first().ok_or_else(|| Gap::missing("no CI configuration is committed"))?;
    let mut checks: Vec<_> = graph
        .invocations
        .iter()
        .filter_map(|it| Some((graph.job_of(it)?.1, it)))
        .filter(|(_, it)| checks_code(facts, it))
        .collect();
    if checks.iter().any(|(events, _)| events.on_pull_requests()) {
        checks.retain(|(events, _)| events.on_pull_requests());
    }
    // A test run is the most telling proof.
    checks.sort_by_key(|(_, it)| !it.has_role(Role::Test));
    let best = checks.iter().find(|(_, it)| graph.can_fail(it)).or(checks.first());
    match best.and_then(|(events, it)| Some((events, Proof::of_chain(it.chain())?))) {
        Some((events, proof)) if events.on_pull_requests() => Ok(proof.noting("runs on pull requests")),
        Some((_, proof)) => {
            let gap = Gap::missing("CI runs tests or linters, but not on pull requests").at(proof.chain()[0].clone());
            Err(gap.next(trigger_advice(&proof.chain()[0].path)))
        }
        None => Err(Gap::missing("no CI job runs a test or lint command").at(Link::new(file, 1, ""))),
    }
}

fn trigger_advice(path: &str) -> String {
    if path.contains("gitlab") {
        // GitLab checks a merge request's own pipeline alone, however few jobs are in it.
        return format!(
            "Turn on merge request pipelines with `workflow:rules` in {path}, and see that every check runs in them; \
             a rule on one job takes the others out of the merge check."
        );
    }
    format!("Add a pull or merge request trigger to {path}.")
}
