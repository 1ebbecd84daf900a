//! Every command and action that CI runs, in one shape for rules in data to match.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::catalog::{CheckRole, grammar};
use crate::evidence::Link;
use crate::facts::ci::{Call, Events};
use crate::facts::graph::{CommandLine, Invocation, flag_values, locate};
use crate::facts::{Environment, Facts, layout};
use crate::pattern::{Pattern, any_wildcard, wildcard};
use crate::support::paths;

pub(crate) struct Run<'r> {
    /// A program and its arguments. Empty for an action.
    pub(crate) words: &'r [String],
    /// An action or a reusable workflow, without its version.
    uses: &'r str,
    /// Its variables, then its arguments or inputs, each between spaces.
    text: String,
    /// Where it works, which a flag may move.
    pub(crate) directory: String,
    pub(crate) job: Option<usize>,
    pub(crate) events: Events,
    pub(crate) checks_a_change: bool,
    /// Its failure cannot fail the job.
    pub(crate) is_advisory: bool,
    pub(crate) is_hook: bool,
    pub(crate) chain: Vec<Link>,
}

/// Within a job the actions come first, since those that install are set-up steps.
pub(crate) fn in_ci<'r>(facts: &'r Facts<'_>) -> Vec<Run<'r>> {
    let graph = facts.graph();
    let commands = graph.typed.iter().filter(|it| graph.is_in_ci(it)).map(|it| Run::of_command(facts, it));
    let mut runs: Vec<Run<'r>> = facts.ci().calls.iter().map(Run::of_call).chain(commands).collect();
    runs.sort_by_key(|run| run.job);
    runs
}

fn pairs(variables: &Environment) -> String {
    variables.iter().map(|(name, value)| format!("{name}={value} ")).collect()
}

impl<'r> Run<'r> {
    pub(crate) fn of_call(call: &'r Call<'_>) -> Self {
        let directory = call.inputs.get("working-directory");
        Self {
            words: &[],
            uses: &call.name,
            text: format!(" {}{} {}", pairs(&call.step.environment), call.name, pairs(&call.inputs)).replace('\n', " "),
            directory: directory.map_or("", |it| it.trim_start_matches("./").trim_matches(['.', '/'])).to_owned(),
            job: Some(call.job),
            events: call.step.occasions.events(),
            checks_a_change: call.step.occasions.events().checks_a_change(),
            is_advisory: call.step.loss.is_some(),
            is_hook: false,
            chain: call.chain(),
        }
    }

    pub(crate) fn of_command<'a>(facts: &Facts<'a>, command: &'r Invocation<'a>) -> Self {
        let graph = facts.graph();
        let optional_dry_run = grammar().common.optional_dry_run.regex().expect("a built-in pattern is valid");
        let job = graph.job_of(command);
        Self {
            words: &command.words,
            uses: "",
            text: format!(
                " {}{} ",
                pairs(&command.environment),
                optional_dry_run.replace_all(&command.arguments(), "")
            ),
            directory: directory_of(facts, &command.words, &command.directory),
            job: job.map(|(job, _)| job),
            events: job.map(|(_, events)| events).unwrap_or_default(),
            checks_a_change: job.is_none_or(|(_, events)| events.checks_a_change()),
            is_advisory: !graph.can_fail(command),
            is_hook: command.is_hook,
            chain: command.chain(),
        }
    }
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

/// A variable that is not known most often holds flags.
fn operands(words: &[String]) -> Vec<&str> {
    CommandLine::parse(words).operands.into_iter().filter(|word| !word.starts_with('$')).collect()
}

/// Whether the words start with one of the commands, in which `$` stands for the end.
fn is_one_of(words: &[String], commands: &[impl AsRef<str>]) -> bool {
    commands.iter().any(|command| {
        let mut wanted = command.as_ref().split(' ');
        if !wanted.next().is_some_and(|name| wildcard(name, &words[0])) {
            return false;
        }
        let mut given = operands(words).into_iter();
        if grammar().program(&words[0]).tasks_in_any_order {
            return wanted.all(|task| given.any(|it| wildcard(task, it)));
        }
        wanted.all(|word| given.next().map_or(word == "$", |it| wildcard(word, it)))
    })
}

impl Run<'_> {
    pub(crate) fn is_one_of(&self, commands: &[impl AsRef<str>], actions: &[impl AsRef<str>]) -> bool {
        if self.words.is_empty() { any_wildcard(actions, self.uses) } else { is_one_of(self.words, commands) }
    }

    pub(crate) fn operands(&self) -> Vec<&str> {
        operands(self.words)
    }

    pub(crate) fn matches(&self, pattern: Option<&Pattern>) -> Option<bool> {
        pattern.map(|pattern| pattern.is_match(&self.text))
    }

    pub(crate) fn name(&self) -> String {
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

    pub(crate) fn place(&self) -> String {
        self.chain.last().map(|it| it.location().to_string()).unwrap_or_default()
    }
}

/// A pattern to be found in a file at or above a command's directory.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct InFile {
    files: Vec<String>,
    pattern: Pattern,
    /// Files below it count too, as those of a workspace's members do.
    #[serde(default)]
    below: bool,
}

impl InFile {
    pub(crate) fn holds_in(&self, facts: &Facts<'_>, dir: &str) -> bool {
        let below = if self.below { facts.tree.under(dir) } else { &[] };
        let below =
            below.iter().copied().filter(|it| any_wildcard(&self.files, paths::name(it)) && !layout::is_excluded(it));
        let mut files = paths::upward(dir).flat_map(|dir| facts.tree.find_all(dir, &self.files)).chain(below);
        files.any(|path| self.pattern.is_match(&facts.code(path)))
    }

    #[cfg(test)]
    pub(crate) fn pattern(&self) -> &Pattern {
        &self.pattern
    }
}

/// Picks runs out by their command or action. `programs/scanners.toml` explains the keys.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunRule {
    pub(crate) commands: Vec<String>,
    pub(crate) uses: Vec<String>,
    when: Option<Pattern>,
    unless: Option<Pattern>,
    in_file: Option<InFile>,
    fails_with: Option<Pattern>,
    forgives_with: Option<Pattern>,
    judged_by: Vec<String>,
    pub(crate) with_oidc: bool,
    /// For a scanner: its name, its role, and the stack that it is for.
    pub(crate) name: String,
    pub(crate) role: Option<CheckRole>,
    pub(crate) stack: Option<String>,
}

pub(crate) fn scanners() -> &'static [RunRule] {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        scanner: Vec<RunRule>,
    }
    static FILE: LazyLock<File> =
        LazyLock::new(|| toml::from_str(crate::catalog::SCANNERS).expect("the embedded data is valid"));
    &FILE.scanner
}

impl RunRule {
    pub(crate) fn names(&self, words: &[String]) -> bool {
        is_one_of(words, &self.commands)
    }

    pub(crate) fn applies(&self, facts: &Facts<'_>, run: &Run<'_>) -> bool {
        run.is_one_of(&self.commands, &self.uses)
            && !run.words.iter().any(|word| grammar().common.only_prints.has(word))
            && run.matches(self.when.as_ref()) != Some(false)
            && run.matches(self.unless.as_ref()) != Some(true)
            && self.in_file.as_ref().is_none_or(|it| it.holds_in(facts, &run.directory))
    }

    /// Whether what it finds makes it fail. `later` are the commands that follow it in its job.
    pub(crate) fn fails<'w>(&self, run: &Run<'_>, mut later: impl Iterator<Item = &'w [String]>) -> bool {
        run.matches(self.fails_with.as_ref()) != Some(false)
            && run.matches(self.forgives_with.as_ref()) != Some(true)
            && (self.judged_by.is_empty() || later.any(|words| !words.is_empty() && is_one_of(words, &self.judged_by)))
    }

    #[cfg(test)]
    pub(crate) fn validate(&self) {
        let patterns = [&self.when, &self.unless, &self.fails_with, &self.forgives_with].into_iter().flatten();
        patterns.chain(self.in_file.as_ref().map(InFile::pattern)).for_each(|pattern| pattern.validate().unwrap());
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_scanner_has_a_name_a_role_and_valid_patterns() {
        for scanner in super::scanners() {
            scanner.validate();
            assert!(!scanner.name.is_empty() && scanner.role.is_some(), "{:?}", scanner.commands);
            assert!(scanner.stack.iter().all(|id| crate::catalog::Catalog::built_in().stack(id).is_some()));
        }
    }
}
