//! Every command and action that CI runs, in one shape for the rules of `ars/` to match.

use serde::Deserialize;

use crate::ars::measurement::Measurement;
use crate::catalog::grammar;
use crate::evidence::Link;
use crate::facts::ci::{Environment, Events};
use crate::facts::graph::{CommandLine, flag_values, locate};
use crate::facts::{Facts, layout};
use crate::pattern::{Pattern, any_wildcard, wildcard};
use crate::support::paths;

pub(super) struct Run<'r> {
    /// A program and its arguments. Empty for an action.
    pub(super) words: &'r [String],
    /// An action or a reusable workflow, without its version.
    uses: &'r str,
    /// Its variables, then its arguments or inputs, each between spaces.
    text: String,
    /// Where it works, which a flag may move.
    pub(super) directory: String,
    pub(super) job: Option<usize>,
    pub(super) events: Events,
    pub(super) checks_a_change: bool,
    /// Its failure cannot fail the job.
    pub(super) is_advisory: bool,
    pub(super) is_hook: bool,
    pub(super) chain: Vec<Link>,
}

/// Within a job the actions come first, since those that install are set-up steps.
pub(super) fn all<'r>(facts: &'r Facts<'_>) -> Vec<Run<'r>> {
    let pairs = |map: &Environment| map.iter().map(|(name, value)| format!("{name}={value} ")).collect::<String>();
    let actions = facts.ci().calls.iter().map(|call| Run {
        words: &[],
        uses: &call.name,
        text: format!(" {}{} {}", pairs(&call.step.environment), call.name, pairs(&call.inputs)).replace('\n', " "),
        directory: call
            .inputs
            .get("working-directory")
            .map_or("", |it| it.trim_start_matches("./").trim_matches(['.', '/']))
            .to_owned(),
        job: Some(call.job),
        events: call.step.occasions.events(),
        checks_a_change: call.step.occasions.events().checks_a_change(),
        is_advisory: call.step.loss.is_some(),
        is_hook: false,
        chain: [&call.step.via[..], std::slice::from_ref(&call.link)].concat(),
    });
    let graph = facts.graph();
    let optional_dry_run = grammar().common.optional_dry_run.regex().expect("a built-in pattern is valid");
    let commands = graph.typed.iter().filter(|it| graph.is_in_ci(it)).map(|it| Run {
        words: &it.words,
        uses: "",
        text: format!(" {}{} ", pairs(&it.environment), optional_dry_run.replace_all(&it.arguments(), "")),
        directory: directory_of(facts, &it.words, &it.directory),
        job: graph.job_of(it).map(|(job, _)| job),
        events: graph.job_of(it).map(|(_, events)| events).unwrap_or_default(),
        checks_a_change: graph.job_of(it).is_none_or(|(_, events)| events.checks_a_change()),
        is_advisory: !graph.can_fail(it),
        is_hook: it.is_hook,
        chain: it.chain(),
    });
    let mut runs: Vec<Run<'r>> = actions.chain(commands).collect();
    runs.sort_by_key(|run| run.job);
    runs
}

fn directory_of(facts: &Facts<'_>, words: &[String], start: &str) -> String {
    let program = grammar().program(&words[0]);
    let mut named = flag_values(words, &program.directory_flags);
    named.extend(flag_values(words, &program.project_flags));
    named.extend(words.get(2).map(String::as_str).filter(|_| program.project_follows_verb));
    let place = |written: &&str| {
        let path = locate(start, &written.replace('\\', "/"))?;
        facts.tree.directory(&path).or_else(|| facts.tree.file(&path).map(paths::parent))
    };
    named.iter().find_map(place).unwrap_or(start).to_owned()
}

impl Run<'_> {
    pub(super) fn is_one_of(&self, commands: &[impl AsRef<str>], actions: &[impl AsRef<str>]) -> bool {
        let Some(program) = self.words.first() else { return any_wildcard(actions, self.uses) };
        commands.iter().any(|command| {
            let mut wanted = command.as_ref().split(' ');
            if !wanted.next().is_some_and(|name| wildcard(name, program)) {
                return false;
            }
            let mut given = self.operands().into_iter();
            if grammar().program(program).tasks_in_any_order {
                return wanted.all(|task| given.any(|it| wildcard(task, it)));
            }
            wanted.all(|word| given.next().map_or(word == "$", |it| wildcard(word, it)))
        })
    }

    /// A variable that is not known most often holds flags.
    pub(super) fn operands(&self) -> Vec<&str> {
        CommandLine::parse(self.words).operands.into_iter().filter(|word| !word.starts_with('$')).collect()
    }

    pub(super) fn matches(&self, pattern: Option<&Pattern>) -> Option<bool> {
        pattern.map(|pattern| pattern.is_match(&self.text))
    }

    pub(super) fn name(&self) -> String {
        // A word after a flag is most often that flag's value.
        let verbs = || {
            let first = self.operands().first().and_then(|first| self.words.iter().skip(1).position(|it| it == first));
            let words = self.words.iter().skip(first.map_or(usize::MAX, |at| at + 1)).map(String::as_str);
            words.take_while(|it| it.bytes().all(|it| it.is_ascii_lowercase())).take(2)
        };
        let command = || std::iter::once(&*self.words[0]).chain(verbs());
        let name = if self.words.is_empty() { self.uses.to_owned() } else { command().collect::<Vec<_>>().join(" ") };
        format!("`{}`", Link::new("", 1, name).text)
    }

    pub(super) fn place(&self) -> String {
        self.chain.last().map(|it| it.location().to_string()).unwrap_or_default()
    }
}

/// A pattern to be found in a file at or above a command's directory.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InFile {
    files: Vec<String>,
    pattern: Pattern,
    /// Files below it count too, as those of a workspace's members do.
    #[serde(default)]
    below: bool,
}

impl InFile {
    pub(super) fn holds_in(&self, facts: &Facts<'_>, dir: &str) -> bool {
        let below = if self.below { facts.tree.under(dir) } else { &[] };
        let below =
            below.iter().copied().filter(|it| any_wildcard(&self.files, paths::name(it)) && !layout::is_excluded(it));
        let mut files = paths::upward(dir).flat_map(|dir| facts.tree.find_all(dir, &self.files)).chain(below);
        files.any(|path| self.pattern.is_match(&facts.code(path)))
    }

    #[cfg(test)]
    pub(super) fn pattern(&self) -> &Pattern {
        &self.pattern
    }
}

/// A failure, or else deleting CI would raise the score.
pub(super) fn without_ci(facts: &Facts<'_>) -> Option<Measurement> {
    facts.ci().files.is_empty().then(|| Measurement::fail("No CI is committed."))
}

/// A failure, unless the answer may lie in a part of CI that cannot be read.
pub(super) fn not_found(facts: &Facts<'_>, note: &str) -> Measurement {
    match unread_part(facts) {
        Some(unread) => Measurement::unknown(note)
            .noting([format!("The answer may lie in {}, which cannot be read here.", unread.text)])
            .citing([unread]),
        None => Measurement::fail(note),
    }
}

/// A pipeline that does not parse is not among these, since it runs nothing.
fn unread_part(facts: &Facts<'_>) -> Option<Link> {
    let ci = facts.ci();
    let workflows = ci.calls.iter().filter(|call| call.is_unread).map(|call| &call.link);
    if let Some(link) = ci.unknown.iter().map(|unknown| &unknown.link).chain(workflows).next() {
        return Some(link.clone());
    }
    let path = facts.tree.unreadable().into_iter().find(|path| ci.files.contains(path))?;
    Some(Link::new(path, 1, path))
}
