//! The ratios of some signals at one moment, without the rest of a report, and with each blob read once.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::Moment;
use crate::catalog::{Catalog, Signal};
use crate::facts::Facts;
use crate::report::Ratio;
use crate::rubric;
use crate::scan::{Policy, Rules};
use crate::snapshot::{Revision, Selection, Target};

/// By the id of a signal.
pub(super) type Ratios = BTreeMap<String, Ratio>;

pub(super) struct Probe<'p> {
    target: &'p Target,
    pub(super) line: &'p [Revision],
    policy: &'p Policy,
    /// Those of the last commit, for what they know of its files.
    rules: Option<Rules>,
}

impl<'p> Probe<'p> {
    pub(super) fn new(target: &'p Target, line: &'p [Revision], policy: &'p Policy) -> Self {
        Self { target, line, policy, rules: None }
    }

    /// All signals. `of_same_commit` is what that commit had on an earlier day.
    pub(super) fn point(&mut self, moment: Moment, of_same_commit: Option<&Ratios>) -> Result<Ratios> {
        let mut ratios = of_same_commit.cloned().unwrap_or_default();
        let is_wanted = |id: &str| of_same_commit.is_none() || id == rubric::AGES;
        ratios.extend(self.with_facts(moment, true, |facts| judge(facts, moment, &is_wanted))?);
        Ok(ratios)
    }

    pub(super) fn some(&mut self, moment: Moment, ids: &[&str]) -> Result<Ratios> {
        self.with_facts(moment, false, |facts| judge(facts, moment, &|id| ids.contains(&id)))
    }

    /// This needs no command graph, and so costs a fraction of any signal.
    pub(super) fn count_apps(&mut self, moment: Moment) -> Result<usize> {
        self.with_facts(moment, false, |facts| facts.apps().list.len())
    }

    fn with_facts<T>(&mut self, moment: Moment, is_a_point: bool, ask: impl FnOnce(&Facts<'_>) -> T) -> Result<T> {
        let snapshot = self.target.open(Selection::Revision(&self.line[moment.commit].id))?;
        let rules = Rules::of(&*snapshot, Catalog::built_in())?.under(self.policy).after(self.rules.take());
        let rules = self.rules.insert(rules);
        if is_a_point {
            rules.forget_all_but(&*snapshot);
        }
        let facts = rules.facts(&*snapshot);
        let answer = ask(&facts);
        // The score of a clone that lacks its files would say nothing of the repository.
        let is_whole = !facts.tree.warnings().iter().any(|warning| warning.is_of_absent_blob());
        ensure!(is_whole, "this partial clone lacks files of that commit; clone without `--filter`");
        Ok(answer)
    }
}

fn judge(facts: &Facts<'_>, moment: Moment, is_wanted: &dyn Fn(&str) -> bool) -> Ratios {
    let signals: Vec<&Signal> =
        facts.catalog.signals.iter().map(AsRef::as_ref).filter(|it| is_wanted(&it.id)).collect();
    if signals.iter().any(|signal| signal.id != rubric::AGES) {
        facts.build_what_all_need();
    }
    let verdicts = rubric::judge_some(facts, signals, moment.date);
    verdicts.ratios().map(|(signal, ratio)| (signal.id.clone(), ratio)).collect()
}
