//! One way in which a run of a script may stand.

use std::collections::{BTreeMap, BTreeSet};

use crate::facts::loss::LossCause;

pub(super) const FAILED_JOB: &str = "%failed";
pub(super) const PASSED_JOB: &str = "%passed";

/// A word's text where that is known, and whether it would be another had the command not failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Value {
    pub(super) text: Option<String>,
    pub(super) is_affected: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Status {
    pub(super) fails: bool,
    pub(super) is_affected: bool,
}

impl Status {
    pub(super) const THE_FAILURE: Self = Self { fails: true, is_affected: true };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Jump {
    #[default]
    None,
    Exit,
    Return,
    /// `break` or `continue`.
    Loop,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct State {
    /// The command in question has run, and failed.
    pub(super) has_failed: bool,
    pub(super) status: Status,
    pub(super) jump: Jump,
    pub(super) errexit: bool,
    pub(super) pipefail: bool,
    /// The failure kept the run from an `exit` or a `break`, so all that follows is its doing.
    pub(super) has_diverged: bool,
    pub(super) variables: BTreeMap<String, Value>,
    /// The files that hold its output or a note of it.
    pub(super) files: BTreeSet<String>,
    /// The names under which it was noted for later steps.
    pub(super) handed_on: BTreeSet<String>,
    /// It failed in a pipe, which `PIPESTATUS` still tells, or in a job, which `wait` does.
    pub(super) failed_aside: bool,
    /// The text of the traps on `ERR` and `EXIT`.
    pub(super) on_error: Option<String>,
    pub(super) on_exit: Option<String>,
    /// The first thing that dropped the failing status, and its row.
    pub(super) dropped_by: Option<(LossCause, Option<usize>)>,
}

impl State {
    pub(super) fn with_status(mut self, fails: bool, is_affected: bool) -> Self {
        self.status = Status { fails, is_affected };
        self
    }

    pub(super) fn note_drop(&mut self, cause: LossCause, row: Option<usize>) {
        if self.status == Status::THE_FAILURE {
            self.dropped_by.get_or_insert((cause, row));
        }
    }
}

/// Without repeats. A script with many unknown branches has too many ways, and what tells them apart matters least.
pub(super) fn merged(mut states: Vec<State>) -> Vec<State> {
    const MAX_STATES: usize = 16;
    if states.len() > MAX_STATES {
        states.iter_mut().for_each(|state| state.variables.retain(|_, value| value.is_affected));
    }
    states.sort();
    states.dedup();
    states
}

/// Of the ways in which the command failed, whether one ends in failure because of it, or all end in failure.
pub(super) fn failure_gets_through(states: &[State]) -> bool {
    let mut failed = states.iter().filter(|state| state.has_failed);
    failed.clone().any(|state| state.status == Status::THE_FAILURE) || failed.all(|state| state.status.fails)
}
