//! Why tests that did not load here might load under the declared command. A doubt leaves the static verdict.

use crate::catalog::{Role, grammar};
use crate::facts::Facts;
use crate::facts::graph::{Invocation, Kind, is_unknown};
use crate::pattern::{has_word, regex};
use crate::recipe::{Collection, Project};
use crate::support::paths;

pub(super) fn is_in_own_environment(run: &Invocation<'_>) -> bool {
    let idioms = &grammar().idioms;
    let makes_one = |link: &crate::evidence::Link| {
        idioms.makes_environment.is_match(link.written()) || idioms.environment_files.is_match(&link.path)
    };
    run.fetched || run.chain().iter().any(makes_one)
}

/// Whether a flag may decide which tests there are, or how they load.
pub(super) fn may_affect_loading(flag: &str) -> bool {
    let idioms = &grammar().idioms;
    idioms.loading_flags.is_match(flag) && !idioms.reporting_flags.is_match(flag)
}

/// What the collection-only form leaves out of the declared command.
pub(super) fn of_command<'a>(facts: &Facts<'a>, run: &Invocation<'a>, form: &Collection) -> Option<String> {
    if is_in_own_environment(run) {
        return Some("the declared command makes an environment of its own".to_owned());
    }
    let has_unknown_value = run.words.windows(2).any(|pair| form.keeps_flag(&pair[0]) && is_unknown(&pair[1]));
    let is_unknown_setting = |(name, value): (&str, &str)| {
        regex!(r"\w(?:PATH|OPTIONS|OPTS|FLAGS)$|SETTINGS").is_match(name) && is_unknown(&without_itself(name, value))
    };
    if has_unknown_value || run.environment.iter().any(is_unknown_setting) {
        return Some("the declared command has a setting that only its caller knows".to_owned());
    }
    let mut flags = run.words.iter().map(|word| word.split('=').next().unwrap_or(word));
    let is_kept = |flag: &str| form.keeps_flag(flag) || form.switches.iter().any(|it| it == flag);
    if let Some(flag) = flags.find(|flag| form.keeps.is_some() && may_affect_loading(flag) && !is_kept(flag)) {
        return Some(format!("the declared command also has `{flag}`"));
    }
    let earlier = earlier_than(facts, run).find(|it| may_make_files(it))?;
    Some(format!("the declared command first runs `{}`", earlier.last_link()?.text))
}

/// A value such as `$NODE_OPTIONS --flag`, for a variable that was not set before.
pub(super) fn without_itself(name: &str, value: &str) -> String {
    value.replace(&format!("${{{name}}}"), "").replace(&format!("${name}"), "")
}

/// What its task, or its CI job, runs before it.
fn earlier_than<'g, 'a>(facts: &'g Facts<'a>, run: &'g Invocation<'a>) -> impl Iterator<Item = &'g Invocation<'a>> {
    let graph = facts.graph();
    let job = |it: &Invocation<'a>| graph.job_of(it).map(|(job, _)| job);
    let before = graph.invocations.iter().take_while(move |it| !std::ptr::eq(*it, run));
    before.filter(move |it| it.entry == run.entry || (job(it).is_some() && job(it) == job(run)))
}

fn may_make_files(invocation: &Invocation<'_>) -> bool {
    let only_reads = [Role::Install, Role::Lint, Role::Format, Role::Analyze, Role::Test];
    match invocation.kind {
        Kind::Utility => grammar().idioms.makes_files.has(invocation.program()),
        // What a task or a shell script runs is in the graph by itself.
        Kind::Task | Kind::Dangling => false,
        Kind::Script => !matches!(paths::extension(invocation.program()), "" | "sh" | "bash"),
        Kind::Program => !only_reads.iter().any(|role| invocation.has_role(*role)),
    }
}

/// A module that the error misses, where the repository shows that something else makes or installs it.
pub(super) fn of_error(project: &Project<'_, '_>, error: &str) -> Option<String> {
    let facts = project.facts;
    let missing =
        regex!(r#"(?:No module named|Cannot find (?:module|package)|resolve import|load url) ['"]?([^'"\s]+)"#);
    let module = missing.captures(error)?.get(1)?.as_str();
    if !module.starts_with('.') && !module.contains('.') {
        let declared = facts.provider(&project.part.upward(), &[module]);
        if let Some(link) = declared.filter(|it| it.path.ends_with(".txt") || facts.ci().files.contains(&&*it.path)) {
            return Some(format!("{} installs it", link.path));
        }
    }
    let is_name =
        |it: &&str| it.len() > 2 && !matches!(*it, "index" | "src" | "lib" | "json" | "mjs" | "cjs" | "tsx" | "jsx");
    let names: Vec<&str> = module.split(['/', '.']).filter(is_name).collect();
    let lists = paths::upward(project.root).filter_map(|dir| facts.tree.file_at(dir, ".gitignore"));
    let mut ignoring = lists.filter(|list| {
        let text = facts.code(list);
        let last_parts = text.lines().map(|rule| paths::name(rule.trim().trim_end_matches(['/', '*'])));
        last_parts
            .map(paths::stem)
            .any(|stem| names.iter().any(|name| stem == *name || (stem.contains('*') && has_word(stem, name))))
    });
    ignoring.next().map(|list| format!("{list} ignores it, so something must generate it"))
}
