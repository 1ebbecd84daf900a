//! Every extra setup step is a place where an agent in a fresh sandbox can go wrong.

use std::collections::BTreeSet;

use super::setup::{installs, is_whole, names_only_own_files, prepares};
use crate::catalog::{Role, grammar};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::docs::{Document, Section};
use crate::facts::graph::{Invocation, Kind, Origin};
use crate::pattern::regex;
use crate::rubric::clauses::{Attempt, Miss, Nearness, first_passing, found};
use crate::rubric::{Case, Gap, Outcome, Proof, Verdict};
use crate::support::paths;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let examples = case.facts.example_configs();
    let whole = outcome(case.facts, &examples);
    // A first example file adds a step to a setup that still works as it did.
    let installing = if examples.is_empty() { whole.clone() } else { outcome(case.facts, &[]) };
    let steps = [
        ("installing", installing.as_ref().ok()),
        ("configuring", whole.as_ref().ok().filter(|_| !examples.is_empty())),
    ];
    let passing_items =
        steps.into_iter().filter_map(|(step, proof)| Some((step.to_owned(), proof?.chain()[0].clone()))).collect();
    Verdict::with_items(whole, passing_items)
}

fn outcome(facts: &Facts<'_>, examples: &[&str]) -> Outcome {
    let graph = facts.graph();
    let entry_points = graph.entries.iter().filter_map(|entry| {
        let name = match &entry.origin {
            Origin::Script(path)
                if regex!(
                    r"^(?:(?:bin|scripts?|tools|dev)/)?(?:(?:dev[-_])?setup(?:[-_]dev\w*)?|bootstrap)(?:\.\w+)?$"
                )
                .is_match(path) =>
            {
                (*path).to_owned()
            }
            Origin::Task { runner, dir, name }
                if is_top(facts, dir)
                    && regex!(r"^(?:[\w-]+:|dev[-_])?(?:setup|bootstrap|init)(?:[-_:]dev)?$").is_match(name) =>
            {
                format!("`{} {name}`", runner.command())
            }
            Origin::Devcontainer(path) if !entry.invocations.is_empty() => format!("the create command of {path}"),
            _ => return None,
        };
        Some(entry_point(facts, &name, graph.run_by(entry), examples))
    });
    let pages = facts
        .docs()
        .contributor
        .iter()
        .filter(|page| is_top(facts, facts.apps().owner(page.path).map_or("", |app| app.path)));
    let sections = pages.flat_map(|page| {
        setup_sections(page).into_iter().map(|lines| section(facts, page, &lines, examples)).collect::<Vec<_>>()
    });
    first_passing(entry_points.chain(sections)).map_err(|Miss(nearest)| {
        nearest.map_or_else(
            || Gap::missing("no setup script, setup task, devcontainer command or one-command setup section"),
            |(_, gap)| gap,
        )
    })
}

/// The root, or the directory of the only app. Setting up one app of several is not setting up the repository.
fn is_top(facts: &Facts<'_>, dir: &str) -> bool {
    dir.is_empty() || matches!(&facts.apps().list[..], [only] if only.path == dir)
}

fn entry_point<'a>(facts: &Facts<'a>, name: &str, run: &[Invocation<'a>], examples: &[&str]) -> Attempt {
    let miss = |message: String, at: Option<&Invocation<'a>>| {
        let mut chain = at.map(Invocation::chain).unwrap_or_default();
        // A script that runs nothing is itself the place to look.
        if chain.is_empty() {
            chain.extend(at.filter(|it| it.kind == Kind::Script).map(|it| Link::new(it.program(), 1, "")));
        }
        Miss::near(Nearness::Runs, Gap::missing(message).along(chain))
    };
    let install = run
        .iter()
        .find(|it| installs(facts, it))
        .ok_or_else(|| miss(format!("{name} installs no dependencies from a committed manifest"), run.last()))?;
    if let Some(dead) = run.iter().find(|it| {
        !is_whole(std::slice::from_ref(it)) || (it.has_role(Role::Install) && !names_only_own_files(facts, it))
    }) {
        return Err(miss(format!("{name} needs a task, script or file that is not there"), Some(dead)));
    }
    let proof = Proof::of_chain(install.chain()).ok_or_else(Miss::default)?;
    match (examples.first(), run.iter().find(|it| prepares(facts, it, examples))) {
        (Some(example), None) => {
            Err(miss(format!("{name} installs dependencies, but does not copy {example}"), Some(install)))
        }
        (_, prepare) => Ok(proof.then(prepare.and_then(Invocation::last_link))),
    }
}

/// The sections on setting up or running from source, each with its subsections where those are its steps.
fn setup_sections(page: &Document<'_>) -> Vec<std::ops::Range<usize>> {
    let from_source =
        |it: &Section| regex!(r"(?i)from (?:\w+ )?source|\blocal(?:ly)?\b|dev\w* (?:env|set)").is_match(&it.title);
    let is_setup = |it: &Section| {
        from_source(it) || regex!(r"(?i)\bset(?:ting)?[ -]?up\b|getting started|get started|quick ?start|\binstall|bootstrap|^\W*(?:how to )?(?:build(?:ing)?|run(?:ning)?)(?: (?:and|&) run\w*| it| the (?:app|project)\w*)?\W*$|^building \w+$").is_match(&it.title)
    };
    let is_about_a_part = |it: &Section| {
        regex!(r"(?i)\b(?:tests?|testing|doc(?:s|umentation)|website|hooks?|editor|ide|database|benchmarks?|release|deploy\w*|examples?|debug\w*)\b").is_match(&it.title)
    };
    let mut found = Vec::new();
    for section in &page.sections {
        let outer: Vec<&Section> = page
            .sections_around(section.lines.start)
            .filter(|it| !std::ptr::eq(*it, section) && it.level > 1)
            .collect();
        let is_a_step =
            outer.iter().any(|it| is_setup(it)) && !regex!(r"(?i)from (?:\w+ )?source").is_match(&section.title);
        if is_a_step || is_about_a_part(section) || outer.iter().any(|it| is_about_a_part(it)) {
            continue;
        }
        if is_setup(section) {
            found.push(section.lines.clone());
        } else if regex!(r"(?i)^\W*(?:develop(?:ment|ing)|contributing|hacking)\W*$").is_match(&section.title) {
            found.push(section.own_lines.clone());
        }
    }
    found
}

fn section<'a>(facts: &Facts<'a>, page: &Document<'a>, lines: &std::ops::Range<usize>, examples: &[&str]) -> Attempt {
    let graph = facts.graph();
    let mut steps: Vec<&[Invocation<'a>]> = Vec::new();
    for (index, entry) in
        graph.documented_in(page.path).filter(|(index, _)| lines.contains(&page.commands[*index].line))
    {
        let commands = graph.run_by(entry).chunk_by(|a, b| a.statement == b.statement);
        steps.extend(
            commands.filter(|run| is_step(run, page.commands[index].is_marked || page.commands[index].block.is_some())),
        );
    }
    // Asked only whether it installs, the copying of an example is left out.
    steps.retain(|run| {
        !examples.is_empty()
            || !run[0].words.iter().any(|word| regex!(r"\.(?:example|sample|template)$").is_match(word))
    });
    // The same command again, or the same step with another tool, is an alternative and no further step.
    let kinds: BTreeSet<String> = steps.iter().map(|run| step_kind(run)).collect();
    let mut tools: Vec<(&str, String)> = steps
        .iter()
        .map(|run| (run[0].program(), run[0].last_link().map(|it| it.text.clone()).unwrap_or_default()))
        .collect();
    tools.sort();
    tools.dedup();
    // After `docker compose up`, more container commands are other ways to deploy.
    let is_compose_alone = steps.first().is_some_and(|run| run[0].program() == "docker" && run[0].has_role(Role::Run))
        && steps.iter().all(|run| {
            matches!(run[0].program(), "docker" | "kubectl" | "helm")
                && !run[0].fetched
                && (run[0].tools.is_empty() || run[0].has_role(Role::Run))
        });
    let is_one = is_compose_alone || (kinds.len() == 1 && tools.windows(2).all(|pair| pair[0].0 != pair[1].0));
    let sets_up = |run: &&&[Invocation<'a>]| {
        is_whole(run)
            && run.iter().any(|it| installs(facts, it) || (starts_from_source(facts, it) && facts.resolves(it)))
    };
    let Some(command) = steps.iter().find(sets_up) else { return found(None) };
    let title = &page.section_at(lines.start).title;
    let miss = |message: String| {
        Err(Miss::near(Nearness::Configured, Gap::missing(message).at(Link::new(page.path, lines.start, title))))
    };
    if !is_one {
        return miss(format!("the section \"{title}\" takes {} commands", tools.len()));
    }
    // Where the page has the reader copy a file in another section, that is a second step all the same.
    match examples.iter().find(|example| page.text.contains(paths::name(example))) {
        Some(example) if !command.iter().any(|it| prepares(facts, it, examples)) => {
            miss(format!("the section \"{title}\" has one command, but it does not copy {example}"))
        }
        _ => found(command[0].chain().into_iter().next())
            .map(|proof| proof.noting(format!("the section \"{title}\" has one command"))),
    }
}

/// Builds or starts what is in this repository, fetching its dependencies on the way.
fn starts_from_source<'a>(facts: &Facts<'a>, invocation: &Invocation<'a>) -> bool {
    if invocation.program() == "docker" {
        return invocation.has_role(Role::Run)
            && facts.compose_services().iter().any(|it| it.context.is_some() || !it.mounts.is_empty());
    }
    let fetches = matches!(
        invocation.program(),
        "mvn" | "gradle" | "cargo" | "go" | "dotnet" | "make" | "cmake" | "cc" | "swift" | "zig" | "sbt"
    );
    fetches
        && names_only_own_files(facts, invocation)
        && (invocation.has_role(Role::Build) || invocation.has_role(Role::Run))
}

/// Cloning, changing directory, checking a version and running the tests are not counted.
fn is_step(run: &[Invocation<'_>], is_in_block: bool) -> bool {
    let text = run[0].words.join(" ");
    let is_free = grammar().idioms.not_a_setup_step.is_match(&text);
    let is_test =
        run.iter().any(|it| it.has_role(Role::Test)) && !run.iter().any(|it| it.depth == 0 && it.has_role(Role::Build));
    let is_recognised = run[0].kind != Kind::Program || !run[0].tools.is_empty();
    !is_free && !is_test && (is_in_block || is_recognised)
}

fn step_kind(run: &[Invocation<'_>]) -> String {
    let role = [Role::Run, Role::Install, Role::Build].into_iter().find(|role| run.iter().any(|it| it.has_role(*role)));
    role.map_or_else(|| run[0].words.join(" "), |role| format!("{role:?}"))
}
