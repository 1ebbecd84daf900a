//! ruff, flake8 and pylint.

use std::sync::Arc;

use super::{RuleState, by_default, stated};
use crate::evidence::{Link, Literal};
use crate::facts::apps::{Part, PartKey};
use crate::facts::graph::flag_values;
use crate::facts::{Facts, Memo};
use crate::parse::Node;
use crate::support::paths;

const MAX_EXTENDS: usize = 20;

/// A file, with the part of it that is a tool's.
type Layer<'a> = (&'a str, Arc<Node>);

/// A part, a tool, and the flags that select its rules.
type SelectorQuery<'a> = (PartKey<'a>, &'a str, &'a [&'a str]);

/// Many apps share one file.
#[derive(Default)]
pub(in crate::facts) struct Caches<'a> {
    sections: Memo<(&'a str, &'a str), Option<Arc<Node>>>,
    ruff_layers: Memo<&'a str, Vec<Layer<'a>>>,
    ruff_rules: Memo<(&'a str, String), RuleState>,
    command_selectors: Memo<SelectorQuery<'a>, Vec<(bool, Literal)>>,
    pylint_selectors: Memo<&'a str, Arc<[(bool, Literal)]>>,
}

/// The file that a tool reads for the part, with the sections that are the tool's. `None` where those are empty.
fn settings<'a>(facts: &Facts<'a>, part: &Part<'a>, tool: &str) -> Option<Layer<'a>> {
    let (path, file) = facts.settings_file(tool, &part.upward())?;
    let key = file.section.as_deref().unwrap_or_default();
    let sections = facts.python_lints.sections.get((path, key), || {
        let data = facts.tree.data(path);
        let found: Vec<Node> = data.select(key).into_iter().filter(|section| section.has_content()).cloned().collect();
        Some(Arc::new(Node::new(found.first()?.line, crate::parse::Value::List(found))))
    });
    Some((path, sections?))
}

/// Ruff's settings for a part, each with its file: the nearest first, then those that it extends.
pub(crate) fn ruff_layers<'a>(facts: &Facts<'a>, part: &Part<'a>) -> Vec<Layer<'a>> {
    let read = |path: &'a str| {
        let data = facts.tree.data(path);
        (path, if path.ends_with("pyproject.toml") { Arc::new(data["tool"]["ruff"].clone()) } else { data })
    };
    let nearest = || settings(facts, part, "ruff").map(|(path, _)| path);
    let Some(first) = facts.settings_named(part, "ruff").or_else(nearest) else { return Vec::new() };
    let extended = |(path, node): &Layer<'a>| facts.tree.file_at(paths::parent(path), node["extend"].text()?).map(read);
    let layers = || std::iter::successors(Some(read(first)), extended).take(MAX_EXTENDS).collect();
    facts.python_lints.ruff_layers.get(first, layers)
}

/// How specific a selector is, if it takes in the rule: `C9` does `C901`, but `C4` does not, nor `F` `FIX001`.
fn specificity(selector: &str, rule: &str) -> Option<usize> {
    let letters = |code: &str| code.trim_end_matches(|it: char| it.is_ascii_digit()).len();
    let is_prefix = rule.starts_with(selector) && (letters(selector) == letters(rule) || selector == "PL");
    if selector == "ALL" { Some(0) } else { is_prefix.then_some(selector.len()) }
}

/// The most specific selector decides, and ignoring wins a tie. Each entry is whether it selects, and its place.
fn most_specific(entries: Vec<(bool, Literal)>, rule: &str) -> Option<Result<Link, Link>> {
    let matching = entries.into_iter().filter_map(|(selects, it)| Some((specificity(&it.value, rule)?, selects, it)));
    matching.max_by_key(|(rank, selects, _)| (*rank, !selects)).map(|(_, selects, it)| stated(selects, it.link()))
}

fn selectors(path: &str, node: &Node, keys: &[&str], selects: bool) -> Vec<(bool, Literal)> {
    let lists = keys.iter().flat_map(|key| node.select(key)).flat_map(Node::scalars);
    lists.flat_map(|it| it.words().into_iter().map(|word| (selects, Literal::new(path, it.line, word)))).collect()
}

/// What the commands over a part select on their command lines.
fn command_selectors<'a>(facts: &Facts<'a>, part: &Part<'a>, tool: &'a str, flags: &'a [&str]) -> Vec<(bool, Literal)> {
    facts.python_lints.command_selectors.get((part.key(), tool, flags), || {
        let mut found = Vec::new();
        for run in facts.runs_over(part, &[tool]) {
            let named = flag_values(&run.words, flags).into_iter().flat_map(|list| list.split(','));
            found.extend(named.filter_map(|selector| Some((true, run.last_link()?.stating(selector)))));
        }
        found
    })
}

pub(super) fn ruff<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let layers = ruff_layers(facts, part);
    let used = facts.in_use(part, &["ruff"], layers.first().map(|(path, node)| Link::new(path, node.line, "")))?;
    let mut state = by_default(rule.starts_with('F') && !rule.starts_with("FIX"), used.clone(), rule);
    for (path, node) in layers.iter().rev() {
        if node["select"].or(&node["lint"]["select"]).exists() {
            state = Err(used.clone());
        }
        let in_layer = || {
            let selected =
                selectors(path, node, &["select", "extend-select", "lint.select", "lint.extend-select"], true);
            let ignored =
                selectors(path, node, &["ignore", "extend-ignore", "lint.ignore", "lint.extend-ignore"], false);
            most_specific([selected, ignored].concat(), rule)
        };
        state = facts.python_lints.ruff_rules.get((path, rule.to_owned()), in_layer).unwrap_or(state);
    }
    Some(state.or_else(|off| {
        most_specific(command_selectors(facts, part, "ruff", &["--select", "--extend-select"]), rule)
            .unwrap_or(Err(off))
    }))
}

/// A plugin's rules are on once it is installed, and `C901` once it has a limit.
pub(super) fn flake8<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let found = settings(facts, part, "flake8");
    let used = facts.in_use(part, &["flake8"], found.as_ref().map(|(path, node)| Link::new(path, node.line, "")))?;
    let (path, node) = found.unwrap_or(("", Arc::new(Node::absent().clone())));
    let plugin = |names: &[&str]| {
        facts.provider(&part.upward(), names).or_else(|| {
            let hooks = facts.config_of(part, &crate::facts::tasks::hooks::PRE_COMMIT_FILES)?;
            names.iter().any(|name| facts.code(hooks).contains(name)).then(|| Link::new(hooks, 1, names[0]))
        })
    };
    let runs = facts.runs_over(part, &["flake8"]);
    let available = match rule.chars().next() {
        Some('C') => (node.select("max*complexity").first().map(|it| Link::new(path, it.line, "max-complexity")))
            .or_else(|| runs.iter().find(|it| !flag_values(&it.words, &["--max-complexity"]).is_empty())?.last_link()),
        Some('N') => plugin(&["pep8-naming"]),
        Some('T') => plugin(&["flake8-fixme", "flake8-todos"]),
        // The usual first run of two selects syntax errors only.
        _ if !runs.is_empty()
            && runs
                .iter()
                .all(|it| !facts.graph().can_fail(it) || !flag_values(&it.words, &["--select"]).is_empty()) =>
        {
            None
        }
        _ => by_default(true, used.clone(), rule).ok(),
    };
    let Some(available) = available else { return Some(Err(used)) };
    let listed = [
        selectors(path, &node, &["select", "extend*select"], true),
        selectors(path, &node, &["ignore", "extend*ignore"], false),
    ];
    Some(match most_specific(listed.concat(), rule) {
        Some(Err(off)) => Err(off),
        None if !node.select("select").is_empty() => Err(used),
        _ => Ok(available),
    })
}

/// A rule is written `name=CODE`. All that the rubric names are on by default.
pub(super) fn pylint<'a>(facts: &Facts<'a>, part: &Part<'a>, rule: &str) -> RuleState {
    let found = settings(facts, part, "pylint");
    let used = facts.in_use(part, &["pylint"], found.as_ref().map(|(path, node)| Link::new(path, node.line, "")))?;
    let (name, code) = rule.split_once('=').unwrap_or((rule, rule));
    let names_it = |(_, it): &(bool, Literal)| it.value == name || it.value == code;
    let takes_it_in =
        |(_, it): &(bool, Literal)| it.value == "all" || (it.value.len() == 1 && code.starts_with(&it.value));
    let in_file = found.map(|(path, node)| {
        let read = || [selectors(path, &node, &["**.enable"], true), selectors(path, &node, &["**.disable"], false)];
        facts.python_lints.pylint_selectors.get(path, || read().concat().into())
    });
    let mut given = command_selectors(facts, part, "pylint", &["--enable", "-e"]);
    given.extend(command_selectors(facts, part, "pylint", &["--disable", "-d"]).into_iter().map(|(_, it)| (false, it)));
    let entries: Vec<&(bool, Literal)> = in_file.iter().flat_map(|it| it.iter()).chain(&given).collect();
    let runs = facts.runs_over(part, &["pylint"]);
    let only_errors =
        !runs.is_empty() && runs.iter().all(|it| it.words.iter().any(|word| word == "-E" || word == "--errors-only"));
    let deciding = entries.iter().find(|it| names_it(it)).or_else(|| entries.iter().rfind(|it| takes_it_in(it)));
    Some(deciding.map_or_else(|| by_default(!only_errors, used, name), |(is_on, it)| stated(*is_on, it.link())))
}
