//! The conditions that turn a report into a failing exit code.

use crate::config::Gates;
use crate::report::{Gate, Report};

pub(super) fn check(report: &Report, gates: &Gates) -> Vec<Gate> {
    let score = report.score;
    let gate = |name: &str, passed, detail| Gate { name: name.to_owned(), passed, detail };
    let under = gates.fail_under.map(|least| {
        gate(
            "fail-under",
            score.percent >= least,
            format!("the score is {:.1}%, and {least}% is required", score.percent),
        )
    });
    let level = gates.fail_level.map(|least| {
        gate("fail-level", score.level >= least, format!("the level is {}, and {least} is required", score.level))
    });
    under.into_iter().chain(level).collect()
}
