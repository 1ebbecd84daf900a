//! The four-part safe test. Each part is decided from this repository's files, and doubt fails it.

mod readers;
mod strictness;

pub(super) use readers::Searches;
pub(super) use strictness::warnings_are_errors;

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::drafts::{Draft, NewCheck};
use super::patch::File;
use crate::catalog::Role;
use crate::facts::Facts;
use crate::facts::docs::is_page;
use crate::facts::graph::{Invocation, Kind, Origin};
use crate::facts::variables::is_env_example;
use crate::pattern::any_wildcard;
use crate::report::fixes::{Condition, Part};
use crate::support::paths;

/// Packages that read `.env.example` without being told its name.
const EXAMPLE_LOADERS: [&str; 2] = ["dotenv-safe", "dotenv-webpack"];
const EXAMPLE_CHECKERS: [&str; 3] = ["dotenv-linter", "sync-dotenv", "dotenv-diff"];

pub(super) struct Candidate<'c, 'a, 'b> {
    pub(super) draft: &'c Draft,
    pub(super) before: &'c Facts<'a>,
    pub(super) searches: &'c Searches<'a>,
    pub(super) after: &'c Facts<'b>,
    pub(super) local_rules: LocalRules<'c>,
}

/// For each of some paths that a rule of this clone or this user ignores, that rule. None of them is committed.
pub(super) type LocalRules<'r> = &'r (dyn Fn(&[&str]) -> BTreeMap<String, String> + Sync);

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Document,
    EnvExample,
    Script,
    Configuration,
}

fn sort_of(path: &str, file: &File) -> Sort {
    match () {
        () if is_page(path) || any_wildcard(&[".*rules"], paths::name(path)) => Sort::Document,
        () if is_env_example(path) => Sort::EnvExample,
        () if file.after.starts_with("#!") => Sort::Script,
        () => Sort::Configuration,
    }
}

impl<'b> Candidate<'_, '_, 'b> {
    pub(super) fn test(&self) -> Vec<Condition> {
        let files = || self.draft.patch.files.iter().map(|(path, file)| (path.as_str(), file));
        let is_all_documents = files().all(|(path, file)| sort_of(path, file) == Sort::Document);
        let condition = |part, objection: Option<String>, otherwise: &str| Condition {
            part,
            passed: objection.is_none(),
            reason: objection.unwrap_or_else(|| otherwise.to_owned()),
        };
        let unchecked = match self.draft.check {
            NewCheck::None => "it adds no rule or checker",
            NewCheck::Reports => "it only reports, and no build runs it",
            NewCheck::CanFail => "it cannot fail a build, and warnings are not errors here",
        };
        let untouched = if is_all_documents {
            "it is a document"
        } else {
            "no script, task or CI step names it or runs it by a glob"
        };
        vec![
            condition(Part::NewFile, self.is_not_new(), "the path is free and not ignored"),
            condition(Part::Advisory, self.can_fail_a_build(), unchecked),
            condition(
                Part::NoRuntimeChange,
                files().find_map(|(path, file)| self.changes_runtime(path, file)),
                "the code does not load it",
            ),
            condition(Part::NoToolActs, files().find_map(|(path, file)| self.is_acted_on(path, file)), untouched),
        ]
    }

    fn is_not_new(&self) -> Option<String> {
        let files = &self.draft.patch.files;
        // Git is asked once, since a draft can have a file for each of hundreds of apps.
        let local = LazyCell::new(|| (self.local_rules)(&Vec::from_iter(files.keys().map(String::as_str))));
        files.iter().find_map(|(path, file)| {
            if file.before.is_some() {
                return Some(format!("it edits {path}"));
            }
            let committed = self.before.rule_ignoring(path).map(|(list, rule)| format!("`{rule}` in {list}"));
            let rule = committed.or_else(|| Some(format!("`{}` in this clone", local.get(path)?)))?;
            Some(format!("{path} is ignored by {rule}, so adding it is the maintainer's decision"))
        })
    }

    fn can_fail_a_build(&self) -> Option<String> {
        // A script that only reports, and that nothing calls, is out of the reach of any policy on warnings.
        if self.draft.check != NewCheck::CanFail {
            return None;
        }
        if let Some(policy) = warnings_are_errors(self.before, self.searches) {
            return Some(format!(
                "warnings are errors here (`{}` in {}), so no new check is advisory",
                policy.text,
                policy.location()
            ));
        }
        let is_only_a_task =
            self.draft.patch.files.keys().all(|path| matches!(paths::name(path), "package.json" | "composer.json"))
                && gates(self.after) == gates(self.before);
        (!is_only_a_task).then(|| "it adds a rule, limit or job that can fail on today's code".to_owned())
    }

    fn changes_runtime(&self, path: &str, file: &File) -> Option<String> {
        let facts = self.before;
        let sort = sort_of(path, file);
        if sort == Sort::Configuration {
            return selects_runtime(facts, path).then(|| format!("{path} selects the runtime for everyone"));
        }
        let loader = || (sort == Sort::EnvExample).then(|| self.package(&EXAMPLE_LOADERS)).flatten();
        let named =
            || (sort != Sort::Document).then(|| self.searches.in_product(facts, &self.draft.patch, path)).flatten();
        let link = readers::embedding(facts, path).or_else(named).or_else(loader)?;
        Some(format!("the code would load {path} ({link})"))
    }

    fn is_acted_on(&self, path: &str, file: &File) -> Option<String> {
        let graph = self.after.graph();
        let link = match sort_of(path, file) {
            Sort::Document if file.before.is_some() => None,
            Sort::Document => self.searches.header_check_of_all_files(self.before),
            Sort::Configuration => return Some(format!("tools find {path} by its name and act on it")),
            Sort::EnvExample => self
                .searches
                .in_automation(self.before, &self.draft.patch, path)
                .or_else(|| self.package(&EXAMPLE_CHECKERS))
                .or_else(|| self.searches.header_check_of_all_files(self.before)),
            Sort::Script => {
                let calls = |it: &&Invocation<'b>| {
                    it.kind == Kind::Script
                        && it.program() == path
                        && *graph.origin(it) != Origin::Script(path)
                        && !graph.is_documented(it)
                };
                let called = graph.invocations.iter().find(calls).and_then(Invocation::last_link);
                called
                    .or_else(|| self.searches.in_automation(self.before, &self.draft.patch, path))
                    .or_else(|| self.searches.header_check(self.before))
            }
        }?;
        Some(format!("something already reads or runs {path} ({link})"))
    }

    fn package(&self, names: &'static [&'static str]) -> Option<crate::evidence::Link> {
        self.searches.packages.get(names, || self.before.provider(&self.before.directories_in_reach(""), names))
    }
}

/// Whether a file does nothing but name the version of a runtime.
pub(super) fn selects_runtime(facts: &Facts<'_>, path: &str) -> bool {
    let name = paths::name(path);
    facts.catalog.files().any(|stack| any_wildcard(&stack.runtime.version_files, name) && !stack.is_manifest(name))
}

/// How many checks CI and the hooks run that can fail.
fn gates(facts: &Facts<'_>) -> usize {
    let graph = facts.graph();
    let is_check = |it: &Invocation<'_>| it.tools.iter().any(|tool| !tool.has_role(Role::Install));
    graph
        .invocations
        .iter()
        .filter(|it| is_check(it) && graph.can_fail(it) && (graph.is_in_ci(it) || *graph.origin(it) == Origin::Hook))
        .count()
}
