//! An agent runs what the instructions name, so each command must be there and none may be dead.

use std::sync::Arc;

use crate::catalog::{BuildStep, Role};
use crate::evidence::Link;
use crate::facts::docs::Document;
use crate::facts::graph::{Invocation, Kind, Origin, purpose_of};
use crate::pattern::regex;
use crate::rubric::known::RubricFacts;
use crate::rubric::{Case, Gap, Proof, Verdict, rows};

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let (facts, graph) = (case.facts, case.facts.graph());
    let mut pages = facts.docs().instructions.clone();
    let Some(first) = pages.first().map(|page| Link::new(page.path, 1, "")) else {
        return Err(super::no_instruction_file()).into();
    };
    let is_contributing = |page: &Arc<Document<'a>>| regex!(r"(?i)contribut|develop|hacking").is_match(page.path);
    let linked: Vec<_> = pages.iter().flat_map(|page| facts.linked_guides(page)).filter(is_contributing).collect();
    pages.extend(linked);
    let (mut gaps, mut passing_items, mut named) = (Vec::<Gap>::new(), Vec::new(), Vec::<&Invocation<'a>>::new());
    for page in &pages {
        for (index, entry) in graph.documented_in(page.path) {
            named.extend(graph.run_by(entry));
            for call in graph
                .run_by(entry)
                .iter()
                .filter(|it| it.depth == 0 && matches!(it.kind, Kind::Task | Kind::Script | Kind::Dangling))
            {
                let (subject, link) = (
                    facts.name_of_call(call),
                    Link::new(page.path, page.commands[index].line, &page.commands[index].text),
                );
                if call.kind != Kind::Dangling {
                    passing_items.push((subject, link));
                } else if facts.is_offered(page, &page.commands[index], call)
                    && gaps.iter().all(|gap| gap.subject != subject)
                {
                    gaps.push(dangling(&subject, link).about(subject));
                }
            }
        }
    }
    let (mut serving_links, dead_count) = (Vec::new(), gaps.len());
    for (kind, roles) in wanted(facts) {
        let mut serving = named.iter().filter(|it| roles.iter().any(|role| it.has_role(*role)));
        if let Some(link) = serving.clone().find(|it| facts.resolves(it)).and_then(|it| it.chain().into_iter().next()) {
            serving_links.push(link.clone());
            passing_items.push((format!("<{kind}>"), link));
        } else if !gaps[..dead_count].iter().any(|gap| is_meant_as(&gap.subject, &roles)) {
            let unresolved = serving.next().map(|it| {
                Gap::broken(
                    format!("the {kind} command runs {}, which is not a declared dependency", it.program()),
                    first.clone(),
                )
                .along(it.chain())
            });
            let absent = || {
                Gap::missing(format!("{} names no {kind} command that resolves", first.path))
                    .at(first.clone())
                    .next(suggestion(facts, kind, &roles, &first.path))
            };
            gaps.push(unresolved.unwrap_or_else(absent).about(format!("<{kind}>")));
        }
    }
    let proof = Proof::new(serving_links.first().cloned().unwrap_or(first)).then(serving_links);
    Verdict::itemised(Some(proof), gaps, passing_items, String::new())
}

/// A dead `npm run lint` is one thing to mend, and not also a missing lint command.
fn is_meant_as(subject: &str, roles: &[Role]) -> bool {
    let name = subject.rsplit([' ', '/']).next().unwrap_or(subject);
    purpose_of(name).is_some_and(|role| roles.contains(&role))
}

/// Each kind of command that must be named, with the roles that serve as it.
fn wanted(facts: &RubricFacts<'_, '_>) -> Vec<(&'static str, Vec<Role>)> {
    let parts = facts.apps().main_parts();
    let is_wired = parts.iter().any(|part| {
        !facts.build_of(part).is_empty()
            && ["lint_configured", "format_check_available"].iter().any(|id| rows::outcome_of(facts, id, part).is_ok())
    });
    let lint = [Role::Lint, Role::Format].into_iter().chain(is_wired.then_some(Role::WiredChecks)).collect();
    let builds = parts.iter().any(|part| match part.stack.map(|stack| stack.build_step) {
        Some(BuildStep::Never) => false,
        Some(BuildStep::IfDeclared) => facts.graph().with_role(Role::Build).any(|it| {
            it.language.is_some()
                && !it.tools.iter().any(|tool| tool.handles("*"))
                && facts.covers_in_role(it, Role::Build, part)
        }),
        Some(BuildStep::Always) | None => true,
    });
    [("test", vec![Role::Test]), ("lint or format", lint)]
        .into_iter()
        .chain(builds.then(|| ("build", vec![Role::Build])))
        .collect()
}

/// Names a task of this repository that would do.
fn suggestion(facts: &RubricFacts<'_, '_>, kind: &str, roles: &[Role], page: &str) -> String {
    let graph = facts.graph();
    let serving =
        || graph.invocations.iter().filter(|it| roles.iter().any(|role| it.has_role(*role)) && facts.resolves(it));
    let task = serving().find_map(|it| match graph.origin(it) {
        Origin::Task { runner, dir: "", name } if purpose_of(name).is_some_and(|role| roles.contains(&role)) => {
            Some(format!("{} {name}", runner.command()))
        }
        _ => None,
    });
    match task.or_else(|| serving().find_map(|it| Some(it.chain().into_iter().next()?.text.clone()))) {
        Some(command) => format!("Name the {kind} command in {page}, such as `{command}`."),
        None => format!("Add a {kind} command, and name it in {page}."),
    }
}

fn dangling(subject: &str, link: Link) -> Gap {
    let what = if subject.contains(' ') { "a task that is not defined" } else { "a script that is not committed" };
    let next = format!("Correct the command in {}, or restore what it runs.", link.path);
    Gap::broken(format!("`{}` names {what}", link.text), link).next(next)
}
