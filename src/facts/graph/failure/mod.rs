//! What becomes of a command's failure on its way up through scripts, tasks and a CI step.
//!
//! The walker only notes where each command stands. Few commands are checks, so the answer is worked out when asked for.

mod flow;
mod programs;
mod state;
#[cfg(all(test, unix))]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use smallvec::SmallVec;

use crate::evidence::Location;
use crate::facts::loss::{Loss, LossCause};
use crate::parse::shell::{Script, ShellOptions};
pub(super) use programs::always_succeeds;

/// One run of a shell.
pub(super) struct Process {
    pub(super) options: ShellOptions,
    /// It runs these one after another.
    pub(super) scripts: Vec<Arc<Script>>,
    /// What `source` read, by the offset of that command.
    pub(super) sourced: RwLock<BTreeMap<usize, Arc<Script>>>,
    /// Shared by all processes, since many CI jobs run the same text.
    pub(super) losses: Arc<Losses>,
}

pub(super) type Losses = crate::facts::Memo<flow::Question, Option<flow::Lost>>;

/// Every command has one, and nearly all are short.
pub(super) type Route = SmallVec<[usize; 3]>;

/// A command in a process.
#[derive(Clone)]
pub(super) struct Position {
    pub(super) process: Arc<Process>,
    pub(super) script: usize,
    /// The offsets of what leads to it, and then its own: calls of functions, `source`, and loops with turns to come.
    pub(super) route: Route,
}

/// Everything that a failure must get through, the innermost first.
#[derive(Clone, Default)]
pub(super) struct Failure<'a>(Option<Arc<Hurdle<'a>>>);

struct Hurdle<'a> {
    kind: HurdleKind<'a>,
    outer: Failure<'a>,
    verdict: OnceLock<Box<Verdict>>,
}

enum HurdleKind<'a> {
    Lost(Box<Loss>),
    /// With the file and line of the command, and its row in its script.
    Shell {
        position: Position,
        path: &'a str,
        line: usize,
        row: usize,
        /// The command only prints what it finds, so something else has to fail on that.
        only_reports: bool,
    },
}

#[derive(Default)]
struct Verdict {
    loss: Option<Loss>,
    /// What the script wrote down of the failure for later steps, by name.
    handed_on: Vec<String>,
}

impl<'a> Failure<'a> {
    fn behind(&self, kind: HurdleKind<'a>) -> Self {
        Self(Some(Arc::new(Hurdle { kind, outer: self.clone(), verdict: OnceLock::new() })))
    }

    pub(super) fn lost(&self, loss: Option<Loss>) -> Self {
        loss.map_or_else(|| self.clone(), |loss| self.behind(HurdleKind::Lost(Box::new(loss))))
    }

    pub(super) fn in_shell(&self, position: Position, path: &'a str, line: usize, row: usize) -> Self {
        self.behind(HurdleKind::Shell { position, path, line, row, only_reports: false })
    }

    /// For a command that succeeds whatever it prints, as `gofmt -l` does.
    pub(super) fn only_reported(&self) -> Self {
        let Some(hurdle) = &self.0 else { return self.clone() };
        let HurdleKind::Shell { ref position, path, line, row, .. } = hurdle.kind else { return self.clone() };
        hurdle.outer.behind(HurdleKind::Shell { position: position.clone(), path, line, row, only_reports: true })
    }

    /// Whether anything on the way that stands in this file loses it.
    pub(super) fn is_lost_in(&self, file: &str) -> bool {
        self.hurdles().any(|hurdle| match &hurdle.kind {
            HurdleKind::Lost(loss) => loss.place.path == file,
            HurdleKind::Shell { path, .. } => *path == file && hurdle.verdict().loss.is_some(),
        })
    }

    fn hurdles(&self) -> impl Iterator<Item = &Hurdle<'a>> {
        std::iter::successors(self.0.as_deref(), |hurdle| hurdle.outer.0.as_deref())
    }

    /// The first loss on the way. `is_raised_again` is asked about each name under which a script handed the failure on.
    pub(super) fn loss(&self, is_raised_again: impl Fn(&str) -> bool) -> Option<&Loss> {
        for verdict in self.hurdles().map(Hurdle::verdict) {
            if verdict.loss.is_some() {
                return verdict.loss.as_ref().filter(|_| !verdict.handed_on.iter().any(|name| is_raised_again(name)));
            }
        }
        None
    }
}

impl Hurdle<'_> {
    fn verdict(&self) -> &Verdict {
        self.verdict.get_or_init(|| Box::new(self.kind.verdict()))
    }
}

impl HurdleKind<'_> {
    fn verdict(&self) -> Verdict {
        let (position, path, own_line, own_row, only_reports) = match *self {
            Self::Lost(ref loss) => return Verdict { loss: Some(Loss::clone(loss)), handed_on: Vec::new() },
            Self::Shell { ref position, path, line, row, only_reports } => (position, path, line, row, only_reports),
        };
        let Some(lost) = flow::loss_of(position, only_reports) else { return Verdict::default() };
        if only_reports {
            let loss =
                Loss { cause: LossCause::OnlyReports, place: Location { path: path.to_owned(), line: own_line } };
            return Verdict { loss: Some(loss), handed_on: lost.handed_on };
        }
        // Rows count only within one script, and a function's caller may stand in another.
        let is_direct = position.route.len() == 1;
        let row = lost.row.filter(|_| is_direct).unwrap_or(own_row);
        let line = (own_line + row).saturating_sub(own_row).max(1);
        let place = Location { path: path.to_owned(), line };
        Verdict { loss: Some(Loss { cause: lost.cause, place }), handed_on: lost.handed_on }
    }
}
