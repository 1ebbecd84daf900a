//! The collection-only form of each part's declared test command, and the reading of its result.

use std::collections::BTreeMap;

use super::doubts::{self, is_in_own_environment};
use super::process::{Ending, Finished, quote};
use crate::catalog::Role;
use crate::catalog::grammar;
use crate::facts::graph::{Invocation, Origin, ROOT, is_unknown, locate};
use crate::parse::shell;
use crate::pattern::regex;
use crate::recipe::{Collection, Project, Weight};
use crate::support::paths;

pub(super) struct Command<'p, 'a> {
    /// The projects whose tests it loads.
    pub(super) projects: Vec<&'p Project<'p, 'a>>,
    pub(super) dir: String,
    pub(super) text: String,
    pub(super) environment: Vec<(String, String)>,
    /// Why an error of it would prove nothing.
    pub(super) doubt: Option<String>,
    pub(super) form: &'static Collection,
}

pub(super) fn commands<'p, 'a>(projects: &'p [Project<'p, 'a>]) -> Vec<Command<'p, 'a>> {
    let mut found: Vec<Command<'p, 'a>> = Vec::new();
    // A small nested package does not speak for the app, so its errors would prove nothing.
    let tested = projects.iter().filter(|project| project.package.has_tests && project.package.weight != Weight::Side);
    for command in tested.filter_map(command) {
        match found.iter_mut().find(|known| (&known.dir, &known.text) == (&command.dir, &command.text)) {
            Some(known) => known.projects.extend(command.projects),
            None => found.push(command),
        }
    }
    found
}

fn command<'p, 'a>(project: &'p Project<'p, 'a>) -> Option<Command<'p, 'a>> {
    let (facts, graph) = (project.facts, project.facts.graph());
    let mut runs: Vec<&Invocation<'a>> = graph
        .with_role(Role::Test)
        .filter(|it| !graph.is_documented(it) && facts.covers_in_role(it, Role::Test, project.part))
        .collect();
    runs.sort_by_key(|it| {
        (is_in_own_environment(it), !matches!(graph.origin(it), Origin::Task { name, .. } if name == "test"))
    });
    let plain = |form: &'static Collection, dir: &str, arguments: &str| {
        let text = project.fill_with(&form.run, &[("arguments", arguments)])?.trim().to_owned();
        Some(Command { projects: vec![project], dir: dir.to_owned(), text, environment: Vec::new(), doubt: None, form })
    };
    if runs.is_empty() {
        let runners = project.part.stack?.tests.runners.iter().filter_map(|id| facts.catalog.tool(id));
        let mut usable = runners.filter(|tool| tool.toolchain || project.depends_on(tool));
        return usable.find_map(|tool| {
            plain(project.recipe.collect.get(&tool.id).filter(|it| it.program.is_none())?, project.root, "")
        });
    }
    runs.into_iter().find_map(|run| {
        let mut forms = run.tools.iter().filter_map(|tool| project.recipe.collect.get(&tool.id));
        let form = forms.find(|it| it.program.as_ref().is_none_or(|program| program == run.program()))?;
        let command = match form.keeps {
            Some(_) => plain(form, facts.tree.directory(&run.directory)?, &kept_arguments(project, run, form))?,
            None => plain(form, project.root, "")?,
        };
        Some(Command { environment: environment(run, form), doubt: doubts::of_command(facts, run, form), ..command })
    })
}

/// The variables of the declared command, as far as they are known. `ROOT` stands for the checkout in them.
fn environment(run: &Invocation<'_>, form: &Collection) -> Vec<(String, String)> {
    let known = run.environment.iter().map(|(name, value)| (name.to_owned(), doubts::without_itself(name, value)));
    let is_usable = |(name, value): &(String, String)| {
        regex!(r"^[A-Z][A-Z0-9_]*$").is_match(name) && !is_unknown(value) && name != "PATH"
    };
    let mut variables: BTreeMap<String, String> = known.filter(is_usable).collect();
    let typed = run.last_link().map(|it| it.text.clone()).unwrap_or_default();
    if let Some(flags) = regex!(r"\bnode((?: --\S+)+) \S*node_modules/").captures(&typed) {
        variables.entry("NODE_OPTIONS".to_owned()).or_default().push_str(&flags[1]);
    }
    if !regex!(r"\b(?:python[\d.]*|coverage) .*-m ").is_match(&typed) {
        variables.extend(form.unless_module.clone());
    }
    variables.into_iter().collect()
}

/// What decides which tests there are and how they load: the paths, and the flags that the recipe names.
fn kept_arguments(project: &Project<'_, '_>, run: &Invocation<'_>, form: &Collection) -> String {
    let (mut kept, mut words) = (Vec::<&String>::new(), run.words[1..].iter().peekable());
    let is_literal = |word: &&String| !is_unknown(word) && !word.contains(ROOT);
    let is_kept = |name: &str| form.keeps_flag(name);
    let is_path = |word: &str| {
        word.contains('*') || locate(&run.directory, word).is_some_and(|it| project.facts.tree.resolve(&it).is_some())
    };
    while let Some(word) = words.next() {
        if is_kept(word) {
            kept.extend(words.next().filter(is_literal).into_iter().flat_map(|value| [word, value]));
        } else if form.drops.contains(word)
            || grammar().program(run.program()).value_flags().contains(word)
            || (!word.contains('=') && !form.switches.contains(word) && doubts::may_affect_loading(word))
        {
            words.next_if(|value| !value.starts_with('-'));
        } else if is_literal(&word) {
            let is_kept_flag =
                form.switches.contains(word) || word.split_once('=').is_some_and(|(name, _)| is_kept(name));
            kept.extend((is_kept_flag || (!word.starts_with('-') && is_path(word))).then_some(word));
        }
    }
    // A bare glob is the shell's to expand, as it was in the declared command, unless it has `**`.
    let written = |word: &String| {
        if word.contains("**") {
            format!(" '{}'", word.replace('\'', r"'\''"))
        } else {
            format!(" {}", shell::quote(word))
        }
    };
    kept.into_iter().map(written).collect()
}

impl<'p, 'a> Command<'p, 'a> {
    /// The line that says why the tests did not load.
    pub(super) fn error_in(&self, finished: &Finished) -> Option<String> {
        let output = &finished.output;
        let has_failed = !matches!(finished.ending, Ending::Code(0 | 127) | Ending::TimedOut(_) | Ending::Stopped);
        let may_be_the_hosts = self.form.innocent.as_ref().is_some_and(|it| it.is_match(output));
        let sign = self.form.error.finds(output).next().filter(|_| has_failed && !may_be_the_hosts)?;
        let line = crate::parse::text::line_around(output, sign.start());
        Some(quote(&regex!(r"^\s*(?:E|#) +").replace(line, "")))
    }

    /// Where one command serves several apps, those whose files its errors name, or else all.
    pub(super) fn blamed(&self, finished: &Finished) -> Vec<&'p Project<'p, 'a>> {
        let apps = self.projects[0].facts.apps();
        let lines = finished.output.lines().filter(|line| self.form.error.is_match(line));
        let named = lines.flat_map(|line| regex!(r"[\w@.-]+(?:/[\w@.-]+)+").find_iter(line));
        let owners: Vec<&str> = named
            .filter_map(|it| apps.owner(self.projects[0].facts.tree.file(&paths::join(&self.dir, it.as_str())?)?))
            .map(|app| app.path)
            .collect();
        let blamed: Vec<_> = self.projects.iter().copied().filter(|it| owners.contains(&it.part.app)).collect();
        if blamed.is_empty() { self.projects.clone() } else { blamed }
    }
}
