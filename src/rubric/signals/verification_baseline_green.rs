//! An agent that sees a failing test must be able to tell whether it broke it.

use rayon::prelude::*;

use crate::catalog::Role;
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::apps::App;
use crate::facts::ci::{DEFAULT_BRANCHES, Event, Job, Provider};
use crate::facts::graph::Invocation;
use crate::pattern::regex;
use crate::rubric::known::RubricFacts;
use crate::rubric::{AppOutcome, Case, Gap, Outcome, Proof, Verdict};
use crate::support::paths;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    Verdict::per_app(
        case.facts
            .apps()
            .list
            .par_iter()
            .map(|app| AppOutcome { app: app.path, stack: None, outcome: outcome(case.facts, app) })
            .collect(),
    )
}

fn outcome<'a>(facts: &RubricFacts<'_, 'a>, app: &App<'a>) -> Outcome {
    facts.any_test_of(app).ok_or_else(|| {
        Gap::missing("the app has no tests").next("Add a first test, and run it in CI on pushes to the default branch.")
    })?;
    let graph = facts.graph();
    let covers = |run: &Invocation<'a>, part| facts.covers_in_role(run, Role::Test, part);
    let runs: Vec<_> =
        facts.tests_near(app.path).filter(|run| app.parts.iter().any(|part| covers(run, part))).collect();
    let in_ci: Vec<_> = runs.iter().filter_map(|run| Some((*run, graph.job_of(run)?))).collect();
    let blocking = || in_ci.iter().filter(|(run, _)| graph.can_fail(run));
    let proof = |run: &Invocation<'a>| Proof::of_chain(run.chain());
    let main_part = app.main_part();
    let passing_on = |event: Event, note: &str| {
        let starts = |run: &Invocation<'a>| covers(run, main_part) && facts.events_for(run, main_part).has(event);
        let (run, _) = blocking().find(|(run, (_, events))| events.has(event) && starts(run))?;
        Some(proof(run)?.noting(note))
    };
    let vouched = || {
        blocking().find_map(|(run, (job, _))| {
            let by_job = || required(facts, &facts.ci().jobs[*job]).or_else(|| badge(facts, &facts.ci().jobs[*job]));
            let link = facts.caches.vouched_jobs.get(*job, by_job).or_else(|| known_failures(facts, run))?;
            Some(proof(run)?.then([link]))
        })
    };
    passing_on(Event::DefaultPush, "runs on pushes to the default branch")
        .or_else(|| passing_on(Event::MergeQueue, "runs in the merge queue"))
        .or_else(vouched)
        .or_else(|| runs.iter().find_map(|run| documented_result(facts, run)).map(Proof::new))
        .ok_or_else(|| match (blocking().next(), in_ci.first()) {
            (Some((run, (_, events))), _)
                if events.guards_default_branch() && !facts.failing_events(run).guards_default_branch() =>
            {
                let gap = Gap::missing(
                    "its tests run in CI, but `continue-on-error` swallows their failure on the default branch",
                );
                gap.along(run.chain()).next("Let a failing test fail the job.")
            }
            (Some((run, (_, events))), _) if events.guards_default_branch() && covers(run, main_part) => {
                let gap = Gap::missing("its tests run in CI, but a path filter keeps its sources from starting them");
                gap.along(run.chain()).next("Add the app's sources to the path filter.")
            }
            (Some((run, (_, events))), _) if events.guards_default_branch() => {
                Gap::missing("CI runs its tests, but not those of its main stack").along(run.chain())
            }
            (Some((run, _)), _) => {
                Gap::missing("its tests run in CI, but not on pushes to the default branch").along(run.chain())
            }
            (None, Some((run, _))) => {
                let loss = graph.loss(run).map(ToString::to_string).unwrap_or_default();
                let gap = Gap::missing(format!("its tests run in CI, but their failure is swallowed {loss}"));
                gap.along(run.chain()).next("Let the test step fail its job.")
            }
            (None, None) => Gap::missing("CI does not run its tests"),
        })
}

/// A committed ruleset or repository setting that requires the job.
fn required(facts: &Facts<'_>, job: &Job<'_>) -> Option<Link> {
    let files = facts
        .tree
        .find_all("", &[".github/settings.y*ml", ".github/rulesets/*.json", ".github/*ruleset*.json", ".asf.yaml"]);
    files.into_iter().find_map(|path| {
        let data = facts.tree.data(path);
        let contexts = ["**.required_status_checks.context*", "**.required_status_checks.checks.context"]
            .into_iter()
            .flat_map(|key| data.select(key));
        let names_job = |context: &str| {
            context
                .split(" / ")
                .map(|it| it.split(" (").next().unwrap_or(it))
                .any(|it| it == job.link.text || job.name.split(" (").next() == Some(it))
        };
        let context = contexts
            .flat_map(|it| it.scalars())
            .find(|it| names_job(it.str()))
            .filter(|_| data["enforcement"].str() != "disabled")?;
        Some(Link::new(path, context.line, format!("requires {}", context.str())))
    })
}

fn badge(facts: &Facts<'_>, job: &Job<'_>) -> Option<Link> {
    let readme = facts.docs().readme.as_ref()?;
    let github = regex!(
        r"github\.com/([^/]+/[^/]+)/(?:actions/)?workflows/([^/]+)/badge\.svg|/github/(?:actions/)?workflow/status/([^/]+/[^/]+)/([^/?]+)"
    );
    let is_for_job = |target: &str| {
        let Some(found) = github.captures(target) else {
            return match job.provider {
                Provider::CircleCi => target.contains("circleci.com"),
                Provider::GitLab => target.contains("/pipeline.svg"),
                Provider::Azure => target.contains("_apis/build/status"),
                Provider::Buildkite => target.contains("badge.buildkite.com"),
                Provider::GitHub | Provider::Jenkins => false,
            };
        };
        let [slug, workflow] =
            [1, 2].map(|group| found.get(group).or(found.get(group + 2)).map_or("", |it| it.as_str()));
        let workflow = workflow.replace("%20", " ").replace('+', " ");
        (workflow == paths::name(job.pipeline) || workflow.eq_ignore_ascii_case(&job.pipeline_name))
            && facts.is_own_repository(slug)
    };
    let is_for_default = |target: &str| {
        regex!(r"(?:branch=|/tree/|/badges/)([\w.-]+?)(?:\.svg|[&/]|$)")
            .captures(target)
            .is_none_or(|it| DEFAULT_BRANCHES.contains(&&it[1]))
    };
    let link = readme.links.iter().find(|link| is_for_job(&link.target) && is_for_default(&link.target))?;
    Some(Link::new(readme.path, link.line, "status badge"))
}

fn known_failures<'a>(facts: &RubricFacts<'_, 'a>, run: &Invocation<'a>) -> Option<Link> {
    let is_list = |word: &&str| regex!(r"(?i)(?:known|expected)[-_]?fail|xfail|quarantine").is_match(word);
    let step = facts.graph().run_by(&facts.graph().entries[run.entry]);
    let lists = facts.caches.failure_lists.get(run.entry, || {
        let words = step.iter().flat_map(|it| it.words.iter().map(|word| (it.statement, word)));
        let values = words.filter_map(|(statement, word)| Some((statement, word.rsplit('=').next().filter(is_list)?)));
        values.map(|(statement, value)| (statement, value.to_owned())).collect()
    });
    let mut beside =
        lists.iter().filter(|(statement, _)| *statement == run.statement || statement + 1 == run.statement);
    let path = beside.find_map(|(_, list)| facts.tree.file_at(&run.directory, list))?;
    Some(Link::new(path, 1, "known failures"))
}

/// The lines around a documented test command give its result, and when that was so.
fn documented_result<'a>(facts: &RubricFacts<'_, 'a>, run: &Invocation<'a>) -> Option<Link> {
    facts.graph().is_documented(run).then_some(())?;
    let start = run.first_link()?;
    let (path, line) = (facts.tree.file(&start.path)?, start.line);
    facts.caches.documented_results.get((path, line), || states_result(facts, path, line)).then_some(start)
}

fn states_result<'a>(facts: &Facts<'a>, path: &'a str, line: usize) -> bool {
    let page = facts.document(path);
    let around = page.numbered(line.saturating_sub(2)..line + 6).map(|(_, text)| text).collect::<Vec<_>>().join(" ");
    let has_result =
        regex!(r"(?i)\b\d+ (?:\w+ )?(?:pass|fail|examples)|\ball (?:\d+ )?(?:tests )?(?:pass|green)|\bno failures")
            .is_match(&around);
    has_result && regex!(r"\b20\d\d-\d\d|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w* (?:\d+,? )?20\d\d|(?i:\bv|version |as of )\d+\.\d+").is_match(&around)
}
