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

/// A command in a process.
#[derive(Clone)]
pub(super) struct Position {
    pub(super) process: Arc<Process>,
    pub(super) script: usize,
    /// The offsets of what leads to it, and then its own: calls of functions, `source`, and loops with turns to come.
    pub(super) route: Vec<usize>,
}

/// Everything that a failure must get through, the innermost first.
#[derive(Clone, Default)]
pub(super) struct Failure(Option<Arc<Hurdle>>);

struct Hurdle {
    kind: HurdleKind,
    outer: Failure,
    verdict: OnceLock<Box<Verdict>>,
}

enum HurdleKind {
    Lost(Loss),
    /// With the file and line of the command, and its row in its script.
    Shell {
        position: Position,
        place: Location,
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

impl Failure {
    fn behind(&self, kind: HurdleKind) -> Self {
        Self(Some(Arc::new(Hurdle { kind, outer: self.clone(), verdict: OnceLock::new() })))
    }

    pub(super) fn lost(&self, loss: Option<Loss>) -> Self {
        loss.map_or_else(|| self.clone(), |loss| self.behind(HurdleKind::Lost(loss)))
    }

    pub(super) fn in_shell(&self, position: Position, place: Location, row: usize) -> Self {
        self.behind(HurdleKind::Shell { position, place, row, only_reports: false })
    }

    /// For a command that succeeds whatever it prints, as `gofmt -l` does.
    pub(super) fn only_reported(&self) -> Self {
        let Some(hurdle) = &self.0 else { return self.clone() };
        let HurdleKind::Shell { position, place, row, .. } = &hurdle.kind else { return self.clone() };
        let (position, place) = (position.clone(), place.clone());
        hurdle.outer.behind(HurdleKind::Shell { position, place, row: *row, only_reports: true })
    }

    /// Whether anything on the way that stands in this file loses it.
    pub(super) fn is_lost_in(&self, path: &str) -> bool {
        self.hurdles().any(|hurdle| match &hurdle.kind {
            HurdleKind::Lost(loss) => loss.place.path == path,
            HurdleKind::Shell { place, .. } => place.path == path && hurdle.verdict().loss.is_some(),
        })
    }

    fn hurdles(&self) -> impl Iterator<Item = &Hurdle> {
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

impl Hurdle {
    fn verdict(&self) -> &Verdict {
        self.verdict.get_or_init(|| Box::new(self.kind.verdict()))
    }
}

impl HurdleKind {
    fn verdict(&self) -> Verdict {
        let (position, place, own_row, only_reports) = match self {
            Self::Lost(loss) => return Verdict { loss: Some(loss.clone()), handed_on: Vec::new() },
            Self::Shell { position, place, row, only_reports } => (position, place, *row, *only_reports),
        };
        let Some(lost) = flow::loss_of(position, only_reports) else { return Verdict::default() };
        if only_reports {
            let loss = Loss { cause: LossCause::OnlyReports, place: place.clone() };
            return Verdict { loss: Some(loss), handed_on: lost.handed_on };
        }
        // Rows count only within one script, and a function's caller may stand in another.
        let is_direct = position.route.len() == 1;
        let row = lost.row.filter(|_| is_direct).unwrap_or(own_row);
        let line = (place.line + row).saturating_sub(own_row).max(1);
        let place = Location { path: place.path.clone(), line };
        Verdict { loss: Some(Loss { cause: lost.cause, place }), handed_on: lost.handed_on }
    }
}
