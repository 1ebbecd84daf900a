//! Drafts from the remedies in `recipes/`: a script, a task, a CI step or a setting for each part that fails.

use super::pipelines::{self, Job};
use super::scripts::Script;
use super::searched_code::fill_for_all;
use super::{Draft, Ground, NewCheck, settings};
use crate::catalog::{Role, Scope, Signal};
use crate::facts::layout;
use crate::facts::linters::{golangci_config, python::ruff_layers, rust::lints_table};
use crate::pattern::any_wildcard;
use crate::recipe::{Action, Place, Project, Recipe, Remedy, Weight};
use crate::support::paths;

/// How far down each part's list of remedies the drafts go.
const ROUNDS: usize = 3;

#[derive(Clone, Default)]
struct Work<'p, 'a> {
    draft: Draft,
    script: Script,
    jobs: Vec<Job<'p, 'a>>,
    output: Option<String>,
}

/// The stack's own come before those of the catch-all.
pub(super) fn applicable<'p>(
    project: &'p Project<'_, '_>,
    signal: &'p Signal,
) -> impl Iterator<Item = &'static Remedy> + 'p {
    let (facts, catch_all) = (project.facts, Recipe::catch_all());
    let recipes =
        std::iter::once(project.recipe).chain((!std::ptr::eq(project.recipe, catch_all)).then_some(catch_all));
    recipes.filter_map(|recipe| recipe.fixes.get(&signal.id)).flatten().filter(move |remedy| {
        let mut tools = remedy.with.iter().filter_map(|id| facts.catalog.tool(id));
        // A hook or `npx` fetches a tool for itself, which does not help a new task or job to find it.
        let starts_it = matches!(remedy.action, Action::Task { .. } | Action::Ci(_));
        (remedy.with.is_empty() || tools.any(|tool| project.depends_on(tool) || (!starts_it && project.runs(tool))))
            && remedy
                .in_ci
                .as_ref()
                .is_none_or(|word| facts.ci().files.iter().any(|path| facts.code(path).contains(word)))
            && facts.tree.nearest(project.root, &remedy.unless).is_none()
    })
}

pub(super) fn drafts(ground: &Ground<'_, '_>, signal: &Signal) -> Vec<Option<Draft>> {
    let failing = ground.failing(signal);
    let round = |skipped: usize| {
        let mut work = Work::default();
        for project in &failing {
            let attempt = |remedy| {
                let mut next = work.clone();
                next.apply(ground, project, remedy).map(|()| next)
            };
            // A smaller package is checked along with the others, but gets no settings of its own.
            let is_main = project.package.weight == Weight::Main;
            let suits = |remedy: &&Remedy| {
                let is_a_check = matches!(remedy.action, Action::Script { .. } | Action::Ci(_));
                is_main || (is_a_check && !project.package.sources.is_empty())
            };
            match applicable(project, signal).take_while(suits).filter_map(attempt).take(skipped + 1).last() {
                Some(next) => work = next,
                None if signal.scope == Scope::App && is_main => return None,
                None => {}
            }
        }
        work.finish(ground, signal)
    };
    (0..ROUNDS).map(round).collect()
}

impl<'p, 'a> Work<'p, 'a> {
    fn apply(&mut self, ground: &Ground<'_, 'a>, project: &'p Project<'p, 'a>, remedy: &Remedy) -> Option<()> {
        let facts = ground.facts;
        let mut tools = remedy.with.iter().filter_map(|id| facts.catalog.tool(id));
        let dir = match remedy.at {
            Place::Workspace if remedy.with.is_empty() || tools.any(|it| project.is_shared(it)) => project.top,
            Place::App | Place::Workspace => project.root,
            Place::Repository => "",
        };
        let fill = |template: &String| {
            if dir.is_empty() && template.contains("{all_") {
                fill_for_all(ground, project, template)
            } else {
                project.fill(template)
            }
        };
        let patch = &mut self.draft.patch;
        let check = match &remedy.action {
            Action::Script { needs, prepare, run } => {
                self.script.needs(&fill(needs)?);
                prepare.iter().try_for_each(|line| fill(line).map(|line| self.script.prepare(line)))?;
                run.iter().try_for_each(|line| fill(line).map(|line| self.script.run_in(dir, line)))?;
                NewCheck::Reports
            }
            // A runner that finds no test fails.
            Action::Task { name, .. } if name == "test" && !project.package.has_tests => return None,
            Action::Task { name, run } => {
                let (manifest, run) = (facts.tree.first(dir, &project.part.stack?.manifests)?, fill(run)?);
                patch.edit(facts, manifest, |text| settings::set_json(text, &["scripts"], name, &run))?;
                NewCheck::CanFail
            }
            Action::Ci(run) => {
                pipelines::provider(ground)?;
                self.jobs.push(Job { project, dir: dir.to_owned(), command: fill(run)? });
                NewCheck::CanFail
            }
            Action::Create { file, text } => {
                patch.create(facts, &paths::child(dir, file), fill(text)?)?;
                if remedy.in_ci.is_some() { NewCheck::CanFail } else { NewCheck::None }
            }
            Action::Append { file, text } => {
                let path = facts.tree.nearest(dir, &[file]).map_or_else(|| paths::child(dir, file), str::to_owned);
                // The folder is named from the project, and in a file above would hide every other project's tests.
                if text.contains("{sole_tests}") && paths::parent(&path) != project.root {
                    return None;
                }
                patch.append(facts, &path, 2, &fill(text)?)?;
                NewCheck::CanFail
            }
            Action::Steps(_) => return None,
            rule => {
                turn_on(patch, project, dir, rule)?;
                NewCheck::CanFail
            }
        };
        self.draft.check = self.draft.check.max(check);
        let caveat = remedy.caveat.as_ref().and_then(fill).filter(|it| !self.draft.caveats.contains(it));
        self.draft.caveats.extend(caveat);
        self.draft.doubt = self.draft.doubt.take().or_else(|| doubt_about(remedy, project));
        self.output = self.output.take().or_else(|| remedy.output.clone());
        Some(())
    }

    fn finish(mut self, ground: &Ground<'_, '_>, signal: &Signal) -> Option<Draft> {
        let output = Recipe::catch_all().outputs.get(self.output.as_ref().unwrap_or(&signal.id));
        if !self.script.is_empty() {
            let purpose = format!("{}. It only reports: what it finds never makes it fail.", output?.title);
            self.script.write(ground.facts, &mut self.draft.patch, &output?.name, &purpose)?;
            let rival = output?.role.and_then(|role| installed_tool(ground, role)).filter(|id| !self.script.names(id));
            let doubt = rival.map(|id| format!("The project already depends on {id}, which does this job."));
            self.draft.doubt = self.draft.doubt.or(doubt);
        }
        if !self.jobs.is_empty() {
            pipelines::add(ground, &mut self.draft.patch, &output?.name, &output?.title, &self.jobs)?;
        }
        Some(self.draft)
    }
}

fn doubt_about(remedy: &Remedy, project: &Project<'_, '_>) -> Option<String> {
    let facts = project.facts;
    let is_in_such_a_folder = |path: &&str| {
        layout::is_code(facts.catalog, path)
            && paths::directories(path).any(|it| any_wildcard(&remedy.doubt_beside, it))
    };
    let holds = (remedy.doubt_with.is_empty() && remedy.doubt_beside.is_empty())
        || facts.dependency(&[project.root, project.top], &remedy.doubt_with, &[]).is_some()
        || (!remedy.doubt_beside.is_empty() && facts.tree.under(project.top).iter().any(is_in_such_a_folder));
    remedy.doubt.clone().filter(|_| holds)
}

/// The id of a tool that has only this role and that a project depends on.
fn installed_tool<'g>(ground: &'g Ground<'_, '_>, role: Role) -> Option<&'g str> {
    let tools = ground.facts.catalog.files().flat_map(|stack| &stack.tools);
    let mut rivals = tools.filter(|tool| tool.roles == [role] && !tool.toolchain);
    rivals.find(|tool| ground.projects.iter().any(|project| project.depends_on(tool))).map(|tool| tool.id.as_str())
}

/// Adds a rule to the configuration that is in force for the project.
fn turn_on(patch: &mut crate::fix::patch::Patch, project: &Project<'_, '_>, dir: &str, rule: &Action) -> Option<()> {
    let (facts, part) = (project.facts, project.part);
    match rule {
        Action::Ruff(codes) => {
            let absent = || {
                Some((facts.tree.file_at(project.root, "pyproject.toml")?, crate::parse::Node::absent().clone().into()))
            };
            let (path, ruff) = ruff_layers(facts, part).into_iter().next().or_else(absent)?;
            let mut tables = if path.ends_with("pyproject.toml") { vec!["tool", "ruff"] } else { Vec::new() };
            // Older files have these keys outside `lint`.
            let is_flat = ["select", "extend-select"].iter().any(|key| ruff[key].exists());
            tables.extend((!is_flat).then_some("lint"));
            let key = if ruff["lint"]["select"].or(&ruff["select"]).exists() { "select" } else { "extend-select" };
            patch.edit(facts, path, |text| settings::add_to_toml_list(text, &tables, key, codes))
        }
        Action::Golangci(name) => {
            let path = golangci_config(facts, part).filter(|it| paths::extension(it).starts_with('y'))?;
            patch.edit(facts, path, |text| settings::enable_golangci_linter(text, name))
        }
        Action::Eslint(rule) => {
            let path = facts.tree.nearest(dir, &["eslint.config.*", ".eslintrc.json"])?;
            patch.edit(facts, path, |text| match paths::extension(path) {
                "json" => settings::set_json(text, &["rules"], rule, "warn"),
                _ => settings::add_eslint_rule(text, rule),
            })
        }
        Action::Json { files, key, value } => {
            let names: Vec<&str> = key.split('.').collect();
            let (key, tables) = names.split_last()?;
            patch.edit(facts, facts.tree.nearest(dir, files)?, |text| settings::set_json(text, tables, key, value))
        }
        Action::CargoLint { tool, name, level } => {
            // A level that the workspace chose is a decision, even for a member that does not inherit it.
            if facts.tree.data(&paths::child(project.top, "Cargo.toml"))["workspace"]["lints"][&**tool][&**name]
                .exists()
            {
                return None;
            }
            let is_shared = facts.tree.data(&paths::child(project.root, "Cargo.toml"))["lints"]["workspace"].is_true();
            let tables = &["workspace", "lints", tool][usize::from(!is_shared)..];
            patch.edit(facts, lints_table(facts, project.root)?.0, |text| settings::set_toml(text, tables, name, level))
        }
        Action::Msbuild(properties) => {
            let add = |text: &str| settings::add_msbuild_properties(text, properties);
            match facts.tree.nearest(project.root, &["Directory.Build.props"]) {
                Some(path) => patch.edit(facts, path, add),
                None => {
                    patch.create(facts, &paths::child(dir, "Directory.Build.props"), add("<Project>\n</Project>\n")?)
                }
            }
        }
        _ => None,
    }
}
