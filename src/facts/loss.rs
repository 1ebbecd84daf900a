//! The ways in which a failure comes to nothing.

use std::fmt;

use crate::evidence::Location;

/// Where and how a command's failure stops short of failing its job or hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) cause: LossCause,
    pub(crate) place: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LossCause {
    /// `a || true`
    Fallback,
    /// `a | tee log`, with no `pipefail`.
    Pipe,
    /// The shell has no `-e`, or that does not apply, and a later command decides.
    GoesOn,
    /// `if a; then …`, or `! a`.
    Condition,
    /// `a &`, with nothing that waits for its status.
    Background,
    /// `echo "$(a)"`
    Substitution,
    /// A setting of the runner or the tool, as it is written: `continue-on-error`, `--exit-zero`.
    Setting(String),
}

impl Loss {
    pub(crate) fn by_setting(setting: &str, path: &str, line: usize) -> Self {
        Self { cause: LossCause::Setting(setting.to_owned()), place: Location { path: path.to_owned(), line } }
    }
}

/// Reads after "its failure is swallowed ".
impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            LossCause::Fallback => write!(out, "by `||`"),
            LossCause::Pipe => write!(out, "by a pipe without `pipefail`"),
            LossCause::GoesOn => write!(out, "by a shell that goes on after it"),
            LossCause::Condition => write!(out, "by a condition"),
            LossCause::Background => write!(out, "by `&`"),
            LossCause::Substitution => write!(out, "by `$(…)`"),
            LossCause::Setting(setting) => write!(out, "by `{setting}`"),
        }?;
        write!(out, " at {}", self.place)
    }
}
