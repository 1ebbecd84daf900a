//! Which stages and jobs are skipped, since that skips those which depend on them.

use std::collections::BTreeMap;

use crate::facts::ci::occasions::Occasions;
use crate::parse::Node;

/// For the stages of a pipeline or the jobs of a stage, the occasions on which each is there but does not run.
#[derive(Default)]
pub(super) struct Skips {
    by_name: BTreeMap<String, Occasions>,
    previous: Occasions,
}

impl Skips {
    /// Those of `present` on which nothing that it depends on is skipped. Only a stage follows the previous one unasked.
    pub(super) fn ready(&self, present: &Occasions, depends_on: &Node, is_stage: bool) -> Occasions {
        let mut skipped: Vec<&Occasions> =
            depends_on.texts().iter().filter_map(|name| self.by_name.get(*name)).collect();
        if is_stage && !depends_on.exists() {
            skipped.push(&self.previous);
        }
        present.filter(|occasion| !skipped.iter().any(|earlier| earlier.has(occasion)))
    }

    /// `present` is where `${{ if }}` leaves it in the pipeline. Elsewhere, what was noted before stands.
    pub(super) fn note(&mut self, name: &str, present: &Occasions, runs: &Occasions) {
        let update = |before: &Occasions| -> Occasions {
            let elsewhere = before.iter().filter(|occasion| !present.has(occasion));
            elsewhere.chain(present.iter().filter(|occasion| !runs.has(occasion))).cloned().collect()
        };
        self.previous = update(&self.previous);
        let named = self.by_name.entry(name.to_owned()).or_default();
        *named = update(named);
    }

    /// After something that is not known to be there, or that cannot be read, the previous stage is not known.
    pub(super) fn forget_previous(&mut self) {
        self.previous = Occasions::default();
    }
}
