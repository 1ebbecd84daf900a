//! Linters whose configuration is read by the patterns in their stack's file.

use std::ops::Range;

use super::{RuleState, by_default, stated};
use crate::catalog::Linter;
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::graph::{Invocation, flag_values};
use crate::parse::code::closing;
use crate::parse::text::line_at;
use crate::pattern::{Pattern, any_wildcard};

/// A file has one list or a few. The limit keeps a damaged one cheap.
const MAX_LISTS: usize = 20;

pub(super) fn rule<'a>(facts: &Facts<'a>, part: &Part<'a>, linter: &Linter, rule: &str) -> RuleState {
    let tools = [linter.tool.as_str()];
    let nearest = || part.upward().into_iter().find_map(|dir| facts.tree.first(dir, &linter.files));
    let config = facts.config_named(part, &tools, &linter.config_flags).or_else(nearest);
    let config = config.filter(|path| !facts.is_blank(path));
    let used = facts.in_use(part, &tools, config.map(|path| Link::new(path, 1, "")))?;

    let runs = facts.runs_over(part, &tools);
    if !runs.is_empty() && runs.iter().all(|run| leaves_out(linter, run, rule)) {
        return Some(Err(runs[0].last_link().unwrap_or(used)));
    }
    let is_default = any_wildcard(&linter.defaults, rule);
    let Some(path) = config else { return Some(by_default(is_default, used, rule)) };

    let code = facts.code(path);
    let offsets = |pattern: &Pattern| -> Vec<usize> {
        pattern.finds(&code).filter(|name| name.as_str() == rule).map(|name| name.start()).collect()
    };
    let link = |offset: usize| Link::new(path, line_at(&code, offset), rule);
    let named = offsets(&linter.rule);
    let off_lists = lists(&code, linter.off_list.as_ref());
    let in_off_list = named.iter().copied().find(|offset| off_lists.iter().any(|list| list.contains(offset)));
    let turned_off = linter.off.as_ref().and_then(|pattern| offsets(pattern).pop()).or(in_off_list);
    if let Some(offset) = turned_off.or(named.first().copied()) {
        return Some(stated(turned_off.is_none(), link(offset)));
    }
    let keeps_defaults = lists(&code, linter.only_list.as_ref()).is_empty();
    Some(by_default(is_default && keeps_defaults, used, rule))
}

/// Whether a command's flags keep the rule from running. Their values are pieces of rules' names.
fn leaves_out(linter: &Linter, run: &Invocation<'_>, rule: &str) -> bool {
    let rule = rule.to_ascii_lowercase();
    let names_it = |values: &[&str]| {
        values.iter().flat_map(|list| list.split(',')).any(|piece| rule.contains(&piece.to_ascii_lowercase()))
    };
    let only = flag_values(&run.words, &linter.only_flags);
    names_it(&flag_values(&run.words, &linter.skip_flags)) || (!only.is_empty() && !names_it(&only))
}

/// The bracketed lists that begin where `opening` matches.
fn lists(code: &str, opening: Option<&Pattern>) -> Vec<Range<usize>> {
    let starts = opening.into_iter().flat_map(|pattern| pattern.finds(code)).map(|found| found.start());
    starts.take(MAX_LISTS).filter_map(|start| Some(start..closing(code.as_bytes(), start, b'[', b']')?)).collect()
}
