//! The grammar of programs in `programs/`. `docs/programs.md` describes the format.

mod idioms;
mod program;
mod runner;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

pub(crate) use program::{HookReader, Program, Takes, TaskCall, Wrapper};
pub(crate) use runner::{Runner, TaskTable};

use super::embedded::GRAMMAR_FILES;
use crate::pattern::Pattern;
use idioms::Idioms;
use runner::RunnerFacts;

/// A list that is written as one string of words, which is shorter to read and faster to load than an array.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Words(Vec<String>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_ascii_whitespace().map(str::to_owned).collect())
    }
}

impl Deref for Words {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Words {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.0.iter().any(|listed| listed == word)
    }
}

/// `programs/common.toml`, where each key is explained.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Common {
    utilities: Words,
    pub(crate) chatter: Words,
    pub(crate) name_suffixes: Words,
    pub(crate) versioned_names: Words,
    pub(crate) package_programs: BTreeMap<String, String>,
    pub(crate) binstubs: Words,
    pub(crate) launchers: Words,
    value_flags: Words,
    pub(crate) value_flags_before_verbs: Words,
    pub(crate) only_prints: Words,
    pub(crate) only_prints_alone: Words,
    pub(crate) lists_tasks: Words,
    pub(crate) loses_failure: Words,
    pub(crate) config_flags: Words,
    pub(crate) rewrite_flags: Words,
    pub(crate) switches: Pattern,
    pub(crate) optional_dry_run: Pattern,
    pub(crate) requirements: RequirementFlags,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RequirementFlags {
    pub(crate) list_flags: Words,
    pub(crate) constraint_flags: Words,
    /// With these a package is installed without its dependencies.
    pub(crate) alone_flags: Words,
}

/// One file of `programs/grammar/`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GrammarFile {
    program: Vec<Program>,
    runner: Vec<RunnerFacts>,
}

pub(crate) struct Grammar {
    pub(crate) common: Common,
    pub(crate) idioms: Idioms,
    programs: Vec<Program>,
    runners: Vec<RunnerFacts>,
    /// Indices into `programs`.
    by_name: HashMap<String, usize>,
    /// From another name of a program to its usual one.
    aliases: HashMap<String, String>,
    utilities: HashSet<String>,
    /// Stands in for a program that no file describes.
    plain: Program,
}

pub(crate) fn grammar() -> &'static Grammar {
    static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::load().expect("the embedded grammar is valid"));
    &GRAMMAR
}

impl Grammar {
    fn load() -> anyhow::Result<Self> {
        let mut common: Common = super::read("programs/common.toml", include_str!("../../../programs/common.toml"))?;
        let (mut programs, mut runners) = (Vec::new(), Vec::new());
        for (path, text) in GRAMMAR_FILES {
            let file: GrammarFile = super::read_embedded(path, text)?;
            programs.extend(file.program);
            runners.extend(file.runner);
        }
        let (mut by_name, mut aliases) = (HashMap::default(), HashMap::default());
        for (index, program) in programs.iter().enumerate() {
            for name in program.names.iter() {
                anyhow::ensure!(by_name.insert(name.clone(), index).is_none(), "`{name}` is described twice");
            }
            for alias in program.aliases.iter().chain(program.committed_as.iter()) {
                aliases.insert(alias.clone(), program.names[0].clone());
            }
        }
        let utilities = std::mem::take(&mut common.utilities).0.into_iter().collect();
        let idioms = super::read("programs/idioms.toml", include_str!("../../../programs/idioms.toml"))?;
        Ok(Self { common, idioms, programs, runners, by_name, aliases, utilities, plain: Program::default() })
    }

    pub(crate) fn program(&self, name: &str) -> &Program {
        self.by_name.get(name).map_or(&self.plain, |&index| &self.programs[index])
    }

    /// `gradle` for `gradlew`.
    pub(crate) fn usual_name<'n>(&'n self, name: &'n str) -> &'n str {
        self.aliases.get(name).map_or(name, String::as_str)
    }

    pub(crate) fn is_utility(&self, name: &str) -> bool {
        self.utilities.contains(name)
    }

    /// Whether a file of this name is a build tool's launcher that projects commit, such as `gradlew`.
    pub(crate) fn is_committed_launcher(&self, file_name: &str) -> bool {
        self.program(self.usual_name(file_name)).committed_as.has(file_name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grammar_names_only_known_runners_and_valid_patterns() {
        let grammar = grammar();
        let mut patterns = vec![&grammar.common.switches, &grammar.common.optional_dry_run];
        let idioms = &grammar.idioms;
        patterns.extend([
            &idioms.fails_on_changes,
            &idioms.asks_for_changes,
            &idioms.lists_changes,
            &idioms.output_flags,
            &idioms.reads_next_word,
            &idioms.takes_no_local_paths,
            &idioms.names_a_check,
            &idioms.names_a_chore,
            &idioms.may_name_a_check,
            &idioms.raises_test_reports,
            &idioms.forgives_test_reports,
            &idioms.not_a_setup_step,
            &idioms.reads_coverage,
            &idioms.makes_environment,
            &idioms.environment_files,
            &idioms.loading_flags,
            &idioms.reporting_flags,
            &idioms.warnings_are_errors,
        ]);
        for program in &grammar.programs {
            for call in &program.tasks {
                assert!(Runner::named(&call.runner).is_some(), "{}", call.runner);
            }
            patterns.extend(program.wraps.iter().flat_map(|wrapper| &wrapper.only));
        }
        for runner in Runner::all() {
            assert_eq!(runner.table().is_some(), matches!(runner, Runner::Declared(_)), "{runner:?}");
            patterns.extend(runner.table().into_iter().flat_map(|table| [&table.opens, &table.name, &table.step]));
        }
        for pattern in patterns {
            assert_eq!(pattern.validate(), Ok(()));
        }
    }
}
