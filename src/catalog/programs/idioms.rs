//! `programs/idioms.toml`, where each key is explained.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Words;
use crate::pattern::Pattern;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Idioms {
    pub(crate) fails_on_changes: Pattern,
    pub(crate) asks_for_changes: Pattern,
    pub(crate) lists_changes: Pattern,
    pub(crate) output_flags: Pattern,
    pub(crate) makes_its_operands: Words,
    pub(crate) makes_its_last_operand: Words,
    pub(crate) reads_next_word: Pattern,
    pub(crate) takes_no_local_paths: Pattern,
    pub(crate) names_a_check: Pattern,
    pub(crate) names_a_chore: Pattern,
    pub(crate) may_name_a_check: Pattern,
    pub(crate) raises_reports: Words,
    pub(crate) raises_test_reports: Pattern,
    pub(crate) forgives_test_reports: Pattern,
    pub(crate) counts_lines: Flagged,
    pub(crate) not_a_setup_step: Pattern,
    pub(crate) reads_coverage: Pattern,
    pub(crate) makes_environment: Pattern,
    pub(crate) environment_files: Pattern,
    pub(crate) loading_flags: Pattern,
    pub(crate) reporting_flags: Pattern,
    pub(crate) warnings_are_errors: Pattern,
    pub(crate) language_flags: Words,
    pub(crate) makes_files: Words,
    pub(crate) waits: Pattern,
    pub(crate) runs_once: Pattern,
    pub(crate) only_for_ci: Pattern,
    pub(crate) not_for_people: Pattern,
    pub(crate) installs_for_release: Pattern,
    pub(crate) installs_machine_wide: Pattern,
    pub(crate) env_loaders: Words,
    pub(crate) picks_a_member: Pattern,
    pub(crate) publishes: Pattern,
    pub(crate) plain_runners: Words,
    pub(crate) special_tasks: Pattern,
    pub(crate) mends_files: Pattern,
    pub(crate) publishes_locally: Words,
    pub(crate) picks_some_tests: Pattern,
    pub(crate) framework_variables: Words,
    pub(crate) host_variables: Pattern,
    pub(crate) nx_executors: BTreeMap<String, String>,
}

/// A program with one of its flags.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Flagged {
    program: String,
    flag: String,
}

impl Flagged {
    pub(crate) fn is(&self, words: &[String]) -> bool {
        words[0] == self.program && words.iter().any(|word| word.contains(&self.flag))
    }
}
