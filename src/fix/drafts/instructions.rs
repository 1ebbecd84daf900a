//! Instruction files: the commands and their directories, and nothing else, since agents pay for every line.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::markdown::{Page, code, inert};
use super::{Draft, Ground, architecture, descriptions, environment, scripts};
use crate::catalog::Signal;
use crate::facts::Facts;
use crate::facts::apps::App;
use crate::facts::docs::Section;
use crate::fix::patch::Patch;
use crate::pattern::regex;
use crate::recipe::{self, Project, Purpose, Seat, Step};
use crate::support::paths;

const MAX_COMMANDS: usize = 20;

/// With more apps than this, they share a table in the root file. An agent takes the nearest file over the root's.
const MAX_OWN_FILES: usize = 8;

/// A new root file gets no longer a table, since an agent reads all of it for every task.
const MAX_ROWS: usize = 60;
const MAX_CELL: usize = 100;

/// A new `AGENTS.md`, or the commands that the root file does not name yet.
pub(super) fn root_file(ground: &Ground<'_, '_>) -> Option<Draft> {
    ground.root_file.get_or_init(|| write_root_file(ground)).clone()
}

fn write_root_file(ground: &Ground<'_, '_>) -> Option<Draft> {
    let (facts, mut page, mut patch) = (ground.facts, Page::default(), Patch::default());
    let existing = facts.docs().instructions.first();
    if existing.is_some_and(|page| turns_agents_away(&page.text)) {
        return None;
    }
    let projects = Vec::from_iter(&ground.projects);
    let mut steps = recipe::steps_within(&projects, &Purpose::FOR_AGENTS, Seat::Root, MAX_COMMANDS);
    drop_repeats_for_members(ground, &mut steps);
    steps.retain(|step| existing.is_none_or(|page| page.commands.iter().all(|it| it.text != step.from(""))));
    steps.iter().find(|step| step.purpose != Purpose::Install)?;
    if existing.is_none() {
        page.heading(1, "Agent instructions");
        policy_on_ai(facts).into_iter().for_each(|it| page.paragraph(&format!("Read {it} first, and follow it.")));
    }
    let is_taken =
        existing.is_some_and(|page| page.sections.iter().any(|it| it.title.eq_ignore_ascii_case("commands")));
    page.heading(2, if is_taken { "Checking a change" } else { "Commands" });
    let reasons: BTreeSet<Option<String>> = projects.iter().map(|it| it.word("why_no_install")).collect();
    match Vec::from_iter(reasons).as_slice() {
        [Some(reason)] => page.paragraph(&format!("{reason} Run these from the repository root.")),
        _ => page.paragraph("Run these from the repository root."),
    }
    page.commands(facts, &steps, "");
    match existing {
        Some(existing) => patch.append(facts, existing.path, 2, &page.text(facts))?,
        None => {
            let apps: Vec<&App<'_>> = facts.apps().list.iter().filter(|app| !app.path.is_empty()).collect();
            let preparations = environment::prerequisites(ground).into_iter().chain(copies_in_use(ground));
            let main_directories = directories(ground);
            let title = if main_directories.is_some() { "Other packages" } else { "Packages" };
            preparations.chain(main_directories).for_each(|it| page.paragraph(&it));
            if (2..=MAX_ROWS).contains(&facts.apps().list.len()) {
                add_table(ground, &mut page, title, &apps);
            }
            patch.create(facts, "AGENTS.md", page.text(facts))?;
        }
    }
    let is_shipped = existing.is_none() && scripts::would_be_exported(facts, "AGENTS.md");
    let caveat = "To keep it out of releases, add `/AGENTS.md export-ignore` to .gitattributes.";
    Some(Draft { caveats: Vec::from_iter(is_shipped.then(|| caveat.to_owned())), ..patch.into() })
}

/// One purpose for many members of a workspace buries the rest, and the table has a check for each.
fn drop_repeats_for_members(ground: &Ground<'_, '_>, steps: &mut Vec<Step>) {
    const FEW: usize = 2;
    let is_a_members = |step: &Step| ground.projects.iter().any(|it| it.root == step.dir && it.root != it.top);
    let is_an_aside =
        |dir: &str| regex!(r"(?:^|[/_-])(?:tests?|playground|examples?|bench\w*|fixtures)(?:$|[/_-])").is_match(dir);
    steps.retain(|step| matches!(step.purpose, Purpose::Install | Purpose::Test) || !is_an_aside(&step.dir));
    let flags: BTreeSet<String> = ground.projects.iter().filter_map(|it| it.word("all_members")).collect();
    let is_for_all_members = |step: &Step| flags.iter().any(|flag| step.text.contains(flag));
    let all = steps.clone();
    steps.retain(|step| {
        let mut alike = all.iter().filter(|other| other.purpose == step.purpose);
        let is_few = alike.clone().count() <= FEW && !alike.clone().any(is_for_all_members);
        !is_a_members(step) || is_few || (step.purpose == Purpose::Test && alike.all(is_a_members))
    });
}

/// Where the project says what it expects of work that is done with AI.
fn policy_on_ai(facts: &Facts<'_>) -> Option<String> {
    let own_file = facts.tree.first("", &["AI_POLICY.md", "AI-POLICY.md", ".github/AI_POLICY.md"]).and_then(code);
    own_file.or_else(|| {
        let title = regex!(r"(?i)^[\w ]*\b(?:ai|llms?)\b[\w -]*\b(?:policy|usage|contributions?|guidelines)$");
        let mut guides = facts.docs().contributor.iter().filter(|page| regex!(r"(?i)contribut").is_match(page.path));
        guides.find_map(|page| {
            let rule = regex!(r"(?i)\b(?:generative ai|an llm|ai[- ](?:generated|assisted|coding assistants?))\b");
            let has_a_rule = |it: &&Section| page.numbered(it.own_lines.clone()).any(|(_, line)| rule.is_match(line));
            let section = page.sections.iter().find(|it| title.is_match(&it.title));
            let section = section.or_else(|| page.sections.iter().find(has_a_rule))?;
            Some(format!("\"{}\" in {}", inert(&section.title)?, code(page.path)?))
        })
    })
}

/// Some projects keep an instruction file only to say that they take no work from agents.
pub(super) fn turns_agents_away(text: &str) -> bool {
    regex!(r"(?i)\b(?:llm|ai)\b[\w -]{0,30}contributions (?:are|is) (?:\w+ )?(?:forbidden|prohibited|banned|not (?:accepted|allowed))")
        .is_match(text)
}

/// A sentence for each sample of settings that CI or the docs copy before they run anything.
fn copies_in_use(ground: &Ground<'_, '_>) -> Vec<String> {
    let facts = ground.facts;
    let sentence = |(from, to): (String, String)| {
        let mut invocations = facts.graph().invocations.iter();
        invocations.find(|it| it.directory.is_empty() && *it.words == ["cp", &from, &to])?;
        // Tests empty their database, and the copy would point them at the one for development.
        let names_a_database = regex!(r"(?im)^\w*(?:database|db|mongo|postgres|mysql)\w* *= *\S");
        let has_tests = ground.projects.iter().any(|project| project.package.has_tests);
        (!(has_tests && names_a_database.is_match(&facts.tree.text(&from)))).then_some(())?;
        let has_blanks = regex!(r#"(?m)^\w+ *= *(?:''|"")? *\r?$"#).is_match(&facts.tree.text(&from));
        let then = if has_blanks { " and fill in its values" } else { "" };
        Some(format!("If there is no {} yet, first copy {} to it{then}.", code(&to)?, code(&from)?))
    };
    environment::copies(facts).0.into_iter().filter_map(sentence).collect()
}

/// Where the app at the root has its main sources and its tests.
fn directories(ground: &Ground<'_, '_>) -> Option<String> {
    let (project, fullest) = ground.main_directory()?;
    let is_larger = |other: &Project<'_, '_>| other.package.sources.len() > project.package.sources.len();
    let sources = code(&format!("{fullest}/")).filter(|_| !ground.projects.iter().any(is_larger))?;
    // Maven's layout keeps them beside the main sources.
    let beside = || fullest.strip_prefix("src/main/").map(|rest| format!("src/test/{rest}"));
    let tests = project
        .word("tests")
        .or_else(|| beside().filter(|it| ground.facts.tree.directory(it).is_some()))
        .and_then(|it| code(&format!("{}/", paths::child(project.root, &it))));
    Some(format!(
        "The main sources are in {sources}{}.",
        tests.map(|it| format!(", and tests in {it}")).unwrap_or_default()
    ))
}

/// The commands that are for this app alone.
fn own_steps<'g, 'a>(
    all: &'g [Project<'g, 'a>],
    app: &App<'_>,
    purposes: &[Purpose],
) -> Vec<(&'g Project<'g, 'a>, Step)> {
    let projects: Vec<_> = all.iter().filter(|project| project.part.app == app.path).collect();
    let chosen = purposes.iter().flat_map(|purpose| recipe::by_part(&projects, *purpose, Seat::App)).flatten();
    let is_own = |(project, step): &(&Project<'_, '_>, Step)| {
        // Without the member's flag, a command such as `cargo fmt --all` is the workspace's wherever it runs.
        let by_flag = project.word("one_member").map(|flag| step.text.contains(&flag));
        by_flag.unwrap_or_else(|| paths::is_within(&step.dir, app.path))
    };
    let mut steps: Vec<(&Project<'_, '_>, Step)> = Vec::new();
    for found in chosen.filter(is_own).take(MAX_COMMANDS) {
        if steps.iter().all(|(_, known)| !known.is_same_command(&found.1)) {
            steps.push(found);
        }
    }
    steps
}

/// The one command that checks an app best, as typed at the root.
fn check_of(projects: &[Project<'_, '_>], app: &App<'_>) -> Option<String> {
    let useful = [Purpose::Test, Purpose::Analyze, Purpose::Build, Purpose::Lint];
    useful.into_iter().find_map(|purpose| {
        let mut steps = own_steps(projects, app, &[purpose]);
        steps.retain(|(project, _)| project.part.is_main && project.root == app.path);
        // A cell has room for one command, which must then do for all of the app's packages.
        let [(project, step)] = &steps[..] else { return None };
        code(&project.at_the_top(step).from("")).filter(|cell| !cell.contains('|'))
    })
}

/// A row for each app, if most have a description or a command of their own.
fn add_table(ground: &Ground<'_, '_>, page: &mut Page, title: &str, apps: &[&App<'_>]) {
    let (mut described, projects) = (descriptions::of_apps(ground.facts), &ground.projects);
    let checks: Vec<Option<String>> = apps.par_iter().map(|app| check_of(projects, app)).collect();
    // The map of the same run says what each is.
    let is_mapped = ground.report.signal("architecture_documented").is_some_and(|it| it.passes());
    if !is_mapped && checks.iter().all(Option::is_some) && architecture::map(ground).is_some() {
        described.clear();
    }
    let row = |(app, check): (&&App<'_>, Option<String>)| {
        // Every row is padded to the longest.
        let fits = |text: &&String| {
            !text.contains('|') && (text.len() <= MAX_CELL || check.is_none() || apps.len() <= 2 * MAX_OWN_FILES)
        };
        let about = described.get(app.path).filter(fits).cloned();
        let cells = [code(&format!("{}/", app.path)).filter(|it| !it.contains('|')), about, check];
        cells[0].is_some().then(|| cells.map(Option::unwrap_or_default))
    };
    let mut rows: Vec<[String; 3]> = apps.iter().zip(checks).filter_map(row).collect();
    // A column that is nearly empty only widens the table.
    for column in [1, 2] {
        if rows.iter().filter(|row| !row[column].is_empty()).count() * 4 < rows.len() {
            rows.iter_mut().for_each(|row| row[column].clear());
        }
    }
    let telling = rows.iter().filter(|row| row[1..].iter().any(|cell| !cell.is_empty())).count();
    let (above, written) = (page.text(ground.facts), &ground.facts.docs().instructions);
    let is_named = |check: &str| above.contains(check) || written.iter().any(|it| it.text.contains(check));
    if telling * 2 > rows.len() && rows.iter().any(|row| !row[1].is_empty() || !is_named(&row[2])) {
        page.heading(2, title);
        page.table(["Directory", "What it is", "To check it alone"], &rows);
    }
}

/// A file in each of a few apps that lack one, or else a table of the apps in the root file.
pub(super) fn for_apps(ground: &Ground<'_, '_>, signal: &Signal) -> Vec<Option<Draft>> {
    let facts = ground.facts;
    let failing: BTreeSet<&str> = ground.failing(signal).iter().map(|it| it.part.app).collect();
    let mut apps: Vec<&App<'_>> = facts.apps().list.iter().filter(|app| failing.contains(app.path)).collect();
    let needs_root = facts.docs().instructions.is_empty() || apps.iter().any(|app| app.path.is_empty());
    let root = if needs_root { root_file(ground) } else { Some(Draft::default()) };
    apps.retain(|app| !app.path.is_empty());
    let own_files = || {
        let mut draft = root.clone().filter(|_| apps.len() <= MAX_OWN_FILES)?;
        add_own_files(ground, &mut draft.patch, &apps).map(|()| draft)
    };
    let in_a_table = || {
        let (mut page, mut draft) = (Page::default(), root.clone().filter(|_| !apps.is_empty())?);
        let is_whole = facts.apps().list.iter().filter(|app| !app.path.is_empty()).count() == apps.len();
        add_table(ground, &mut page, if is_whole { "Apps in this repository" } else { "Further apps" }, &apps);
        draft.patch.append(facts, facts.docs().instructions.first()?.path, 2, &page.text(facts)).map(|()| draft)
    };
    vec![root.clone(), own_files(), in_a_table()]
}

/// `None` where a file would only repeat another, or the root's.
fn add_own_files(ground: &Ground<'_, '_>, patch: &mut Patch, apps: &[&App<'_>]) -> Option<()> {
    let (facts, described) = (ground.facts, descriptions::of_apps(ground.facts));
    let has = |name: &str| facts.docs().instruction_names.iter().any(|it| paths::name(it) == name);
    let mut lists = BTreeSet::new();
    for app in apps {
        let mut steps: Vec<Step> =
            own_steps(&ground.projects, app, &Purpose::FOR_AGENTS).into_iter().map(|(_, step)| step).collect();
        steps.retain(|step| {
            !facts.docs().instructions.iter().any(|page| page.text.contains(&format!("`{}`", step.from(""))))
        });
        steps.iter().find(|step| step.purpose != Purpose::Install)?;
        lists.insert(steps.iter().map(|step| step.from(app.path)).collect::<Vec<_>>()).then_some(())?;
        let mut page = Page::default();
        page.heading(1, &code(app.path)?);
        described.get(app.path).into_iter().for_each(|it| page.paragraph(it));
        page.paragraph(&format!("In {}, run:", code(&format!("{}/", app.path))?));
        page.commands(facts, &steps, app.path);
        // Beside a CLAUDE.md at the root, Claude Code reads an AGENTS.md only through an import.
        let (shared, claude) = (paths::child(app.path, "AGENTS.md"), paths::child(app.path, "CLAUDE.md"));
        match (has("CLAUDE.md"), has("AGENTS.md")) {
            (true, false) => patch.create(facts, &claude, page.text(facts))?,
            (true, true) => patch.create(facts, &shared, page.text(facts)).and(patch.create(
                facts,
                &claude,
                "@AGENTS.md\n".to_owned(),
            ))?,
            (false, _) => patch.create(facts, &shared, page.text(facts))?,
        }
    }
    Some(())
}

/// Front matter for each skill that has none, from its folder's name and its first sentence.
pub(super) fn skill_headers(ground: &Ground<'_, '_>, signal: &Signal) -> Option<Draft> {
    let mut patch = Patch::default();
    for finding in ground.findings_of(signal) {
        let path = &finding.location.as_ref().filter(|it| paths::name(&it.path) == "SKILL.md")?.path;
        let name = Some(paths::name(paths::parent(path))).filter(|name| regex!(r"^[a-z][a-z0-9-]*$").is_match(name))?;
        patch.edit(ground.facts, path, |text| {
            let description = descriptions::opening(text).filter(|_| !text.trim_start().starts_with("---"))?;
            Some(format!("---\nname: {name}\ndescription: {}\n---\n\n{text}", serde_json::Value::from(description)))
        })?;
    }
    let caveat = "An agent picks a skill by its description, so check that each says when to use it.";
    Some(Draft { caveats: vec![caveat.to_owned()], ..patch.into() })
}
