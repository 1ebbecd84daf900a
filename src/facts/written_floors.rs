//! Coverage floors that a script or a CI step enforces by comparing a figure with a number.

use rayon::prelude::*;

use super::Facts;
use super::graph::{Graph, Invocation, Kind, Origin};
use super::loss::Loss;
use crate::catalog::grammar;
use crate::pattern::regex;

/// Its fields are indices of invocations.
pub(crate) struct WrittenFloor {
    pub(crate) reads: usize,
    pub(crate) compares: usize,
    /// The `exit` commands through which the comparison may fail its script.
    exits: Vec<usize>,
    /// `None` where the script decides something by the figure, and no floor can be read from it.
    pub(crate) value: Option<f64>,
    /// The variable that holds the value.
    pub(crate) variable: Option<String>,
}

impl WrittenFloor {
    pub(crate) fn loss<'g>(&self, graph: &'g Graph<'_>) -> Option<&'g Loss> {
        let losses = self.exits.iter().chain([&self.compares]).map(|&index| graph.loss(&graph.invocations[index]));
        losses.collect::<Option<Vec<_>>>()?.first().copied()
    }
}

impl<'a> Facts<'a> {
    pub(crate) fn written_floors(&self) -> &[WrittenFloor] {
        self.written_floors.get_or_init(|| {
            let entries = self.graph().entries.par_iter().filter(|entry| !matches!(entry.origin, Origin::Doc { .. }));
            entries.filter_map(|entry| self.written_floor(entry.invocations.clone())).collect()
        })
    }

    fn written_floor(&self, entry: std::ops::Range<usize>) -> Option<WrittenFloor> {
        let all = &self.graph().invocations;
        let reads_coverage = |it: &Invocation<'a>| {
            it.program() == "cover" || grammar().idioms.reads_coverage.is_match(&it.words.join(" "))
        };
        let reads = entry.clone().find(|&index| reads_coverage(&all[index]))?;
        let exits: Vec<usize> =
            entry.clone().filter(|&index| all[index].program() == "exit" && all[index].arguments() != "0").collect();
        let stated = entry.clone().find_map(|index| Some((index, self.compared_number(&all[index])?)));
        if let Some((compares, (value, variable))) = stated {
            return Some(WrittenFloor { reads, compares, exits, value: Some(value), variable });
        }
        let may_decide = |&index: &usize| {
            let it = &all[index];
            matches!(it.program(), "exit" | "test" | "awk") || (it.kind != Kind::Utility && it.tools.is_empty())
        };
        let compares = (reads..entry.end).find(may_decide)?;
        Some(WrittenFloor { reads, compares, exits, value: None, variable: None })
    }

    /// The number that a command's line compares a coverage figure with, and the variable that holds it.
    fn compared_number(&self, command: &Invocation<'a>) -> Option<(f64, Option<String>)> {
        let comparison = regex!(
            r#"(?ix) (?:cov|total|percent|pct)\w*\}?"?\)? \s* (?:<=?|-lt|-le|-ge|-gt|>=) \s* "?\$?\{?(\w+(?:\.\d+)?)
            | \$(?:3|NF) (?:\s*\+\s*0)? \s* (?:<|>=) \s* (\d+)"#
        );
        let link = command.last_link()?;
        let text = self.tree.text(&link.path);
        let found = comparison.captures(text[self.line_index(&link.path).start(link.line)?..].lines().next()?)?;
        let operand = found.get(1).or(found.get(2))?.as_str();
        if let Ok(value) = operand.parse() {
            return Some((value, None));
        }
        // A task runner fills its own variables in before the shell sees them.
        let filled_in = || regex!(r"(?:<=?|-lt|-le|-ge|-gt|>=) ?(\d+)").captures(&command.arguments())?[1].parse().ok();
        let value = command.environment.get(operand).and_then(|value| value.parse().ok()).or_else(filled_in)?;
        Some((value, Some(operand.to_owned())))
    }
}
