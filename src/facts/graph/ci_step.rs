//! What the CI step behind an invocation says about it.

use super::Invocation;
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::ci::{Events, Job, Occasions, Step};

impl<'a> Facts<'a> {
    /// Its CI job, which knows the provider.
    pub(crate) fn ci_job_of(&self, invocation: &Invocation<'a>) -> Option<&Job<'a>> {
        self.ci().jobs.get(invocation.ci_step?.job)
    }

    pub(crate) fn ci_step_of(&self, invocation: &Invocation<'a>) -> Option<&Step<'a>> {
        self.ci_job_of(invocation)?.steps.get(invocation.ci_step?.step)
    }

    /// The events at which a change to the part's sources starts it, and no setting for that event forgives a failure.
    pub(crate) fn events_for(&self, invocation: &Invocation<'a>, part: &Part<'a>) -> Events {
        let step = self.ci_step_of(invocation);
        step.map(|step| step.occasions.unforgiven().events_on_change_of(&part.sources)).unwrap_or_default()
    }

    /// Like `events_for`, for a change that passes every path filter.
    pub(crate) fn failing_events(&self, invocation: &Invocation<'a>) -> Events {
        self.ci_step_of(invocation).map(|step| step.occasions.unforgiven().events()).unwrap_or_default()
    }

    /// False where path filters keep every change to the part from starting it.
    pub(super) fn can_start(&self, invocation: &Invocation<'a>, part: &Part<'a>) -> bool {
        let Some(step) = self.ci_step_of(invocation).filter(|step| step.occasions.has_path_filter()) else {
            return true;
        };
        self.started.get((step.occasions.id(), part.key()), || self.passes_filters(&step.occasions, part))
    }

    fn passes_filters(&self, occasions: &Occasions, part: &Part<'a>) -> bool {
        if !occasions.events_on_change_of(&part.sources).is_empty() {
            return true;
        }
        // A check of dependencies rightly runs only when a manifest changes.
        let Some(stack) = part.stack else { return false };
        let manifests: Vec<&str> =
            part.roots.iter().flat_map(|root| self.tree.find_all(root, &stack.manifests)).collect();
        !manifests.is_empty() && !occasions.events_on_change_of(&manifests).is_empty()
    }
}
