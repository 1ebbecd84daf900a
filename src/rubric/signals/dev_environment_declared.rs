//! A declared environment is one that an agent can recreate without guessing.

use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::graph::Invocation;
use crate::pattern::{Regex, regex};
use crate::rubric::clauses::{Attempt, Miss, Nearness, first_passing, found, has_substance};
use crate::rubric::{Case, Gap, Proof, Verdict};

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let facts = case.facts;
    let dirs: Vec<&str> = std::iter::once("")
        .chain(facts.apps().list.iter().map(|app| app.path).filter(|_| facts.apps().list.len() == 1))
        .collect();
    let with_content = |names: &[&str]| {
        dirs.iter()
            .flat_map(|dir| facts.tree.find_all(dir, names))
            .find(|path| has_substance(&facts.code(path)))
            .map(|path| Link::new(path, 1, ""))
    };
    let attempts = facts.devcontainers().into_iter().map(|path| devcontainer(facts, path)).chain([
        found(with_content(&["flake.nix", "shell.nix", "devbox.json", "devenv.nix", "Vagrantfile"])),
        found(dirs.iter().find_map(|dir| facts.managed_tools(dir).into_iter().next()).map(|tool| tool.link)),
        started_in_docs(
            facts,
            with_content(&["Procfile*"]),
            regex!(r"(?i)\b(?:foreman|overmind|hivemind|honcho|goreman|forego|heroku local)\b|bin/dev\b"),
        ),
        started_in_docs(facts, with_content(&["skaffold.y*ml"]), regex!(r"\bskaffold (?:dev|run)\b")),
        started_in_docs(facts, with_content(&["Tiltfile"]), regex!(r"\btilt up\b")),
        started_in_docs(
            facts,
            app_service(facts),
            regex!(r"\b(?:docker|podman)[ -]compose\b[^\n`]*\b(?:up|watch)\b|\bsail up\b"),
        ),
    ]);
    first_passing(attempts)
        .map_err(|Miss(nearest)| {
            nearest.map_or_else(
                || {
                    Gap::missing(
                        "no devcontainer, Nix, mise, .tool-versions, Procfile or compose file declares the environment",
                    )
                },
                |(_, gap)| gap,
            )
        })
        .into()
}

fn devcontainer<'a>(facts: &Facts<'a>, path: &'a str) -> Attempt {
    let data = facts.tree.data(path);
    let is_whole = data["image"].has_content()
        || facts.devcontainer_dockerfile(path).is_some()
        || !facts.devcontainer_services(path).is_empty();
    let link =
        Link::new(path, data["image"].or(&data["build"]).or(&data["dockerComposeFile"]).line, data["image"].str());
    let gap = Gap::broken(format!("{path} names no image, committed Dockerfile or compose file"), link.clone());
    is_whole.then(|| Proof::new(link)).ok_or_else(|| Miss::near(Nearness::Broken, gap))
}

/// A compose service that builds the app, or runs it from the mounted tree.
fn app_service(facts: &Facts<'_>) -> Option<Link> {
    let holds_app = |dir: &str| facts.apps().list.iter().any(|app| crate::support::paths::is_within(app.path, dir));
    let services = facts.compose_services().iter();
    services
        .into_iter()
        .find(|it| it.context.is_some_and(holds_app) || it.mounts.iter().any(|(dir, _)| holds_app(dir)))
        .map(|it| it.link())
}

/// A definition counts when the contributor docs say how to start it, directly or through a task.
fn started_in_docs<'a>(facts: &Facts<'a>, definition: Option<Link>, start: &Regex) -> Attempt {
    let definition = definition.ok_or_else(Miss::default)?;
    let graph = facts.graph();
    let through_task = || {
        graph
            .invocations
            .iter()
            .find(|it: &&Invocation<'a>| graph.is_documented(it) && start.is_match(&it.words.join(" ")))?
            .chain()
            .into_iter()
            .next()
    };
    let gap =
        Gap::missing(format!("{} is there, but the contributor docs do not say how to start it", definition.path))
            .at(definition.clone());
    let documented = facts.docs().contributor.iter().find_map(|page| page.find(start)).or_else(through_task);
    documented
        .map(|link| Proof::new(definition).then([link]))
        .ok_or_else(|| Miss::near(Nearness::Configured, gap.next("Give its start command in the README.")))
}
