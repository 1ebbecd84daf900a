//! Changes to CI, on the provider in use: a new job, a trigger or a timeout.

use std::collections::{BTreeMap, BTreeSet};

use super::settings::{block_indent, splice};
use super::{Draft, Ground, NewCheck, gitlab};
use crate::catalog::{Role, Signal};
use crate::fix::patch::{Patch, is_plain};
use crate::parse::Format;
use crate::pattern::regex;
use crate::recipe::{self, Project, Purpose, Seat, Weight};
use crate::rubric::{LIMIT_MINUTES, pull_request_jobs};
use crate::support::paths;

const WORKFLOWS: &str = ".github/workflows";
pub(super) const GITLAB: &str = ".gitlab-ci.yml";
const CHECKOUT: &str = "actions/checkout@v7";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Provider {
    GitHub,
    GitLab,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trigger {
    PullRequest,
    Push,
}

#[derive(Clone)]
pub(super) struct Job<'p, 'a> {
    pub(super) project: &'p Project<'p, 'a>,
    pub(super) dir: String,
    pub(super) command: String,
}

/// `None` where the checks run on a provider for which no job can be written.
pub(super) fn provider(ground: &Ground<'_, '_>) -> Option<Provider> {
    *ground.provider.get_or_init(|| find_provider(ground))
}

fn find_provider(ground: &Ground<'_, '_>) -> Option<Provider> {
    let (ci, graph) = (ground.facts.ci(), ground.facts.graph());
    let testing: Vec<&str> =
        graph.with_role(Role::Test).filter_map(|it| graph.job_of(it)).map(|(job, _)| ci.jobs[job].pipeline).collect();
    // A workflow that only labels issues does not make GitHub the provider of a project that tests elsewhere.
    let files = if testing.is_empty() { &ci.files } else { &testing };
    match () {
        () if files.contains(&GITLAB) => Some(Provider::GitLab),
        () if files.iter().any(|path| paths::is_within(path, WORKFLOWS)) => Some(Provider::GitHub),
        () if !files.is_empty() => None,
        () if ground.forge.is_gitlab || ground.facts.tree.directory(".gitlab").is_some() => Some(Provider::GitLab),
        () => Some(Provider::GitHub),
    }
}

/// A scalar that YAML reads back as the same string.
pub(super) fn scalar(text: &str) -> String {
    let is_bare = regex!(r"^[A-Za-z.][\w ./@=*'-]*$").is_match(text)
        && !regex!(r"(?i)^(?:y|n|yes|no|on|off|null|\.\d+)$| $").is_match(text);
    match () {
        () if is_bare => text.to_owned(),
        () if text.contains('"') && !text.contains('\'') => format!("'{text}'"),
        () => serde_json::Value::from(text).to_string(),
    }
}

/// A pipeline that runs the commands on pull requests and on the default branch, with a job for each install.
pub(super) fn add(
    ground: &Ground<'_, '_>,
    patch: &mut Patch,
    name: &str,
    title: &str,
    jobs: &[Job<'_, '_>],
) -> Option<()> {
    let (facts, provider) = (ground.facts, provider(ground)?);
    let mut by_install: BTreeMap<(&str, &str), Vec<&Job<'_, '_>>> = BTreeMap::new();
    for job in jobs {
        // The tools of a small nested module fetch what it needs, so it shares the app's job.
        let project = job.project;
        let top = if project.package.weight == Weight::Side { project.part.app } else { project.top };
        by_install.entry((top, project.part.stack_id())).or_default().push(job);
    }
    let mut texts = Vec::new();
    for (index, jobs) in by_install.values().enumerate() {
        let (project, mut seen) = (jobs[0].project, BTreeSet::new());
        let install = project.strict_install().map(|command| (project.top, command));
        let all = install.into_iter().chain(jobs.iter().map(|job| (job.dir.as_str(), job.command.clone())));
        let commands: Vec<(&str, String)> = all.filter(|it| seen.insert(it.clone())).collect();
        commands.iter().all(|(dir, command)| is_plain(dir) && is_plain(&command.replace('"', ""))).then_some(())?;
        let id = if index == 0 { name.to_owned() } else { format!("{name}-{}", index + 1) };
        texts.push(match provider {
            Provider::GitHub => github_job(ground, project, &id, &commands),
            Provider::GitLab => gitlab::job(ground, project, &id, &commands)?,
        });
    }
    if provider == Provider::GitLab {
        return patch.append(facts, GITLAB, 2, &texts.join("\n"));
    }
    add_workflow(ground, patch, name, title, &texts.join("\n"))
}

pub(super) fn add_workflow(
    ground: &Ground<'_, '_>,
    patch: &mut Patch,
    name: &str,
    title: &str,
    jobs: &str,
) -> Option<()> {
    let (facts, branch) = (ground.facts, scalar(&ground.forge.default_branch));
    let head = format!(
        "name: {title}\n\non:\n  pull_request:\n  push:\n    branches: [{branch}]\n\npermissions:\n  contents: read\n\njobs:\n"
    );
    let mut names = [name.to_owned(), format!("{name}-checks")].into_iter();
    let free = names.find(|it| facts.tree.find(WORKFLOWS, &format!("{it}.y*ml")).is_empty())?;
    patch.create(facts, &format!("{WORKFLOWS}/{free}.yml"), head + jobs)
}

/// A step with the repository's own pin of an action, where it has one.
pub(super) fn uses(ground: &Ground<'_, '_>, default: &str) -> String {
    let name = default.split('@').next().unwrap_or(default);
    // An old release lacks inputs that the job gives it.
    let major = |text: &str| regex!(r"[@ #]v(\d+)").captures(text).and_then(|it| it[1].parse::<u32>().ok());
    let is_recent = |pin: &str| major(pin).zip(major(default)).is_none_or(|(own, usual)| own + 2 >= usual);
    let pinned = ground.facts.ci().files.iter().find_map(|path| {
        let text = ground.facts.tree.text(path);
        let mut found = regex!(r"uses: +(([\w./-]+)@[\w.-]+(?: +# *[\w.-]+)?)").captures_iter(&text);
        found.find(|it| it[2].eq_ignore_ascii_case(name) && is_recent(&it[1])).map(|it| it[1].to_owned())
    });
    format!("      - uses: {}", pinned.as_deref().unwrap_or(default))
}

/// A job up to its checkout.
pub(super) fn job_head(ground: &Ground<'_, '_>, id: &str) -> String {
    let checkout = uses(ground, CHECKOUT);
    format!(
        "  {id}:\n    runs-on: ubuntu-latest\n    timeout-minutes: {LIMIT_MINUTES}\n    steps:\n{checkout}\n        with:\n          persist-credentials: false"
    )
}

fn github_job(ground: &Ground<'_, '_>, project: &Project<'_, '_>, id: &str, commands: &[(&str, String)]) -> String {
    let mut lines = vec![job_head(ground, id)];
    for step in project.manager.iter().flat_map(|manager| &manager.setup) {
        lines.push(uses(ground, &step.uses));
        let filled = step
            .with
            .iter()
            .filter_map(|(key, value)| Some(format!("          {key}: {}", scalar(&project.fill(value)?))));
        let inputs: Vec<String> = filled.collect();
        lines.extend((!inputs.is_empty()).then(|| "        with:".to_owned()).into_iter().chain(inputs));
    }
    lines.extend(project.word("before_on_github").map(|command| format!("      - run: {}", scalar(&command))));
    for (dir, command) in commands {
        lines.push(format!("      - run: {}", scalar(command)));
        lines.extend((!dir.is_empty()).then(|| format!("        working-directory: {}", scalar(dir))));
    }
    lines.join("\n") + "\n"
}

/// The trigger on the workflow that has the tests, or else a new pipeline for them.
pub(super) fn run_tests(ground: &Ground<'_, '_>, signal: &Signal, trigger: Trigger) -> Vec<Option<Draft>> {
    let (facts, graph) = (ground.facts, ground.facts.graph());
    let draft = |patch: Patch| Draft { check: NewCheck::CanFail, ..patch.into() };
    let with_trigger = || {
        let testing =
            graph.with_role(Role::Test).filter_map(|it| graph.job_of(it)).map(|(job, _)| facts.ci().jobs[job].pipeline);
        // Another trigger on a workflow that publishes would publish more often.
        let publishes = regex!(r"(?i)secrets\b|deploy|publish|release|environment:|: *write");
        let path = testing
            .filter(|path| paths::is_within(path, WORKFLOWS))
            .find(|path| !publishes.is_match(&facts.code(path)))?;
        let mut patch = Patch::default();
        patch.edit(facts, path, |text| add_trigger(text, trigger, &ground.forge.default_branch)).map(|()| draft(patch))
    };
    let new_pipeline = || {
        let mut projects =
            if trigger == Trigger::Push { ground.failing(signal) } else { ground.projects.iter().collect() };
        projects.retain(|project| project.can_run_in_ci());
        let jobs = |purpose| -> Vec<Job<'_, '_>> {
            let steps = recipe::by_part(&projects, purpose, Seat::Ci).into_iter().flatten();
            steps.map(|(project, step)| Job { project, dir: step.dir, command: step.text }).collect()
        };
        let jobs = Some(jobs(Purpose::Test)).filter(|it| !it.is_empty()).unwrap_or_else(|| jobs(Purpose::Lint));
        let mut patch = Patch::default();
        jobs.first()?;
        add(ground, &mut patch, "tests", "Tests", &jobs)?;
        Some(Draft { caveats: vec!["Add any service or variable that the tests need.".to_owned()], ..draft(patch) })
    };
    vec![with_trigger(), new_pipeline()]
}

fn add_trigger(text: &str, trigger: Trigger, branch: &str) -> Option<String> {
    let data = Format::Yaml.parse(text).ok()?;
    let (on, name) = (&data["on"], if trigger == Trigger::Push { "push" } else { "pull_request" });
    let entry = |indent: &str| match trigger {
        Trigger::PullRequest => format!("{indent}{name}:\n"),
        Trigger::Push => format!("{indent}{name}:\n{indent}{indent}branches: [{}]\n", scalar(branch)),
    };
    if on.is_map() {
        return Some(splice(text, on.line + 1, 0, &entry(&block_indent(text, on)?))).filter(|_| !on[name].exists());
    }
    let key =
        regex!(r#"^(["']?on["']?): *(?:\w+|\[[\w ,]+\]) *$"#).captures(text.lines().nth(on.line.checked_sub(1)?)?)?;
    let indent = block_indent(text, &data["jobs"])?;
    let others: String = on.texts().iter().map(|it| format!("{indent}{it}:\n")).collect();
    Some(splice(text, on.line, 1, &format!("{}:\n{others}{}", &key[1], entry(&indent))))
}

pub(super) fn timeouts(ground: &Ground<'_, '_>) -> Option<Draft> {
    let (facts, mut patch) = (ground.facts, Patch::default());
    let jobs = pull_request_jobs(facts).into_keys().map(|index| &facts.ci().jobs[index]);
    let slow: Vec<_> = jobs.filter(|job| job.timeout_minutes.is_none_or(|minutes| minutes > LIMIT_MINUTES)).collect();
    // A longer limit that somebody set says that the job needs it.
    slow.iter().all(|job| job.timeout_minutes.is_none()).then_some(())?;
    // From the end of each file, so that the lines above keep their numbers.
    for place in slow.iter().map(|job| job.link.location()).collect::<BTreeSet<_>>().into_iter().rev() {
        let (key, unit) = match &place.path {
            path if paths::is_within(path, WORKFLOWS) => ("timeout-minutes", ""),
            path if path.contains("gitlab") => ("timeout", "m"),
            _ => return None,
        };
        patch.edit(facts, &place.path, |text| {
            let data = Format::Yaml.parse(text).ok()?;
            let (_, job) = data["jobs"].or(&data).entries().iter().find(|(_, job)| job.line == place.line)?;
            let line = format!("{}{key}: {LIMIT_MINUTES}{unit}\n", block_indent(text, job)?);
            let is_own =
                |it: &&crate::parse::Node| it.line > job.line && it.text().is_some() && it.text_line == it.line;
            let after = Some(&job["runs-on"]).filter(is_own).map_or(job.line, |it| it.line);
            (!job["uses"].exists() && !job[key].exists()).then(|| splice(text, after + 1, 0, &line))
        })?;
    }
    let caveat =
        format!("A job that takes longer than {LIMIT_MINUTES} minutes will fail, so look at recent runs first.");
    Some(Draft { patch, check: NewCheck::CanFail, caveats: vec![caveat], doubt: None })
}
