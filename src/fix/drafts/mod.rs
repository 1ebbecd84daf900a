//! The changes that could close a signal's gaps, made only from what the repository shows.
//!
//! A draft is a guess until it has been scanned and put through the safe test. Nothing here knows a fix class.

mod architecture;
pub(super) mod blocking;
mod checklist;
mod descriptions;
mod environment;
mod gitlab;
mod instructions;
mod markdown;
pub(super) mod own_job;
mod pipelines;
mod readme;
mod remedies;
mod scripts;
mod searched_code;
pub(super) mod settings;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::sync::Arc;

pub(super) use checklist::checklist;

use super::patch::Patch;
use super::safety::Searches;
use super::trial::Trial;
use crate::catalog::{Scope, Signal};
use crate::facts::apps::Part;
use crate::facts::docs::count_invisible;
use crate::facts::{Facts, layout};
use crate::recipe::{self, Project};
use crate::report::{Finding, Focus, Report};
use crate::support::paths;

/// A tree, with its verdicts.
pub(super) struct Ground<'g, 'a> {
    pub(super) facts: &'g Facts<'a>,
    pub(super) report: &'g Report,
    pub(super) projects: Vec<Project<'g, 'a>>,
    pub(super) forge: &'g Forge,
    pub(super) focus: &'g Focus,
    pub(super) searches: Arc<Searches<'a>>,
    /// The last draft that was tried. Signals that follow each other often have the same one.
    pub(super) last_trial: RefCell<Option<(Draft, Rc<Trial>)>>,
    words_for_all: OnceCell<Option<searched_code::WordsForAll>>,
    root_file: OnceCell<Option<Draft>>,
    provider: OnceCell<Option<pipelines::Provider>>,
}

/// What the tree cannot tell about where the repository is kept.
pub(crate) struct Forge {
    pub(super) default_branch: String,
    pub(super) is_gitlab: bool,
    pub(super) is_github: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Draft {
    pub(super) patch: Patch,
    pub(super) check: NewCheck,
    /// What the maintainer should weigh before accepting it.
    pub(super) caveats: Vec<String>,
    /// Why it may be of little use here. Such a draft is only proposed, however safe it is.
    pub(super) doubt: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NewCheck {
    #[default]
    None,
    /// It exits with 0 whatever it finds.
    Reports,
    CanFail,
}

/// Best first.
pub(super) fn drafts(ground: &Ground<'_, '_>, signal: &Signal) -> Vec<Draft> {
    let found = match signal.id.as_str() {
        "agent_instructions_present" => vec![instructions::root_file(ground)],
        "architecture_documented" => vec![architecture::map(ground)],
        "ci_feedback_fast" => vec![pipelines::timeouts(ground)],
        "ci_runs_on_pull_requests" => pipelines::run_tests(ground, signal, pipelines::Trigger::PullRequest),
        "dev_environment_declared" => vec![environment::tool_list(ground)],
        "env_vars_documented" => vec![environment::example(ground, signal)],
        "instructions_document_commands" => vec![instructions::root_file(ground)],
        "instructions_scoped_per_app" => instructions::for_apps(ground, signal),
        "instructions_validated_in_ci" => vec![own_job::draft(ground, super::adoption::HOME)],
        "readme_setup_steps" => vec![readme::setup_steps(ground, signal)],
        "single_command_setup" => vec![environment::setup_script(ground)],
        "skills_or_prompt_library" => vec![instructions::skill_headers(ground, signal)],
        "verification_baseline_green" => pipelines::run_tests(ground, signal, pipelines::Trigger::Push),
        _ => remedies::drafts(ground, signal),
    };
    let mut found: Vec<Draft> = found.into_iter().flatten().filter(|it| !it.patch.files.is_empty()).collect();
    found.retain(|draft| !adds_invisible_text(&draft.patch));
    found.dedup();
    if let Some(doubt) = doubt_about_any(ground.facts) {
        found.iter_mut().for_each(|draft| draft.doubt = Some(doubt.clone()));
    }
    found
}

/// Why no new file may be welcome here.
fn doubt_about_any(facts: &Facts<'_>) -> Option<String> {
    let refusal = facts.docs().instructions.first().filter(|it| instructions::turns_agents_away(&it.text));
    let template = || facts.tree.file(".template.config/template.json");
    refusal
        .map(|page| format!("{} says that the project takes no work from agents.", page.path))
        .or_else(|| template().map(|path| format!("By {path}, a new file here goes into every project made from it.")))
}

/// An agent reads what a reviewer cannot see. Prose is cleaned where it is taken, but a name or a path cannot be.
fn adds_invisible_text(patch: &Patch) -> bool {
    let mut files = patch.files.values();
    files.any(|file| count_invisible(&file.after) > count_invisible(file.before.as_deref().unwrap_or_default()))
}

impl From<Patch> for Draft {
    fn from(patch: Patch) -> Self {
        Self { patch, ..Self::default() }
    }
}

impl<'g, 'a> Ground<'g, 'a> {
    pub(super) fn new(facts: &'g Facts<'a>, report: &'g Report, forge: &'g Forge, focus: &'g Focus) -> Self {
        Self {
            facts,
            report,
            projects: recipe::projects(facts),
            forge,
            focus,
            searches: Arc::default(),
            last_trial: RefCell::default(),
            words_for_all: OnceCell::new(),
            root_file: OnceCell::new(),
            provider: OnceCell::new(),
        }
    }

    /// Those that are to be mended.
    fn findings_of<'s>(&'s self, signal: &'s Signal) -> impl Iterator<Item = &'s Finding> {
        self.report.findings_of(&signal.id).filter(|finding| self.focus.has(finding))
    }

    /// The app at the root, and the directory that holds three quarters of its sources.
    fn main_directory(&self) -> Option<(&Project<'g, 'a>, &'a str)> {
        const MAX_DEPTH: usize = 3;
        let project = self.projects.iter().find(|it| it.part.is_main && it.part.app.is_empty())?;
        let main: Vec<&str> =
            project.part.sources.iter().copied().filter(|it| !layout::is_test(self.facts.catalog, it)).collect();
        let dirs: BTreeSet<&str> = main.iter().flat_map(|path| paths::upward(paths::parent(path))).collect();
        let held_by = |dir: &str| main.iter().filter(|it| paths::is_within(it, dir)).count();
        let dirs = dirs.into_iter().filter(|dir| !dir.is_empty() && dir.matches('/').count() < MAX_DEPTH);
        let fullest = dirs.max_by_key(|dir| (held_by(dir), dir.len()))?;
        (held_by(fullest) * 4 >= main.len() * 3).then_some((project, fullest))
    }

    /// The projects in which a signal must be mended. For a repo signal, those of the main stack.
    fn failing(&self, signal: &Signal) -> Vec<&Project<'g, 'a>> {
        if signal.scope == Scope::Repo {
            let main: HashSet<_> = self.facts.apps().main_parts().into_iter().map(Part::key).collect();
            return self.projects.iter().filter(|project| main.contains(&project.part.key())).collect();
        }
        let gaps: HashSet<_> = self.findings_of(signal).map(|it| (it.app.as_deref(), it.stack.as_deref())).collect();
        let fails = |project: &&Project<'g, 'a>| {
            let app = Some(paths::shown(project.part.app));
            gaps.contains(&(app, Some(project.part.stack_id()))) || gaps.contains(&(app, None))
        };
        self.projects.iter().filter(fails).collect()
    }
}
