//! Sample runs of a pipeline. A reader starts from those that the pipeline's triggers allow, and tries each filter and
//! condition on each of them. Those that are left at a step tell its events.

use std::sync::Arc;

use super::DEFAULT_BRANCHES;
use super::condition::{CANCELLED, Condition, FAILURE, Value};
use super::events::{Event, Events};
use super::path_filter::PathFilter;
use crate::pattern::is_glob;

/// Stands for the branch of an everyday change. No filter asks for it by name.
pub(super) const ORDINARY_BRANCH: &str = "ordinary-change";

/// The branch or tag that a run is for.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum GitRef {
    Branch(String),
    /// Some branch that is not the default one.
    OtherBranch,
    Tag,
    Any,
}

impl GitRef {
    pub(super) fn ordinary() -> Self {
        Self::Branch(ORDINARY_BRANCH.to_owned())
    }

    /// `main` or `v1`.
    pub(super) fn name(&self) -> Value {
        self.name_after("")
    }

    /// `refs/heads/main` or `refs/tags/v1`.
    pub(super) fn full_name(&self) -> Value {
        self.name_after(if *self == Self::Tag { "refs/tags/" } else { "refs/heads/" })
    }

    fn name_after(&self, prefix: &'static str) -> Value {
        match self {
            Self::Branch(name) if !is_glob(name) => Value::Text(format!("{prefix}{name}")),
            Self::Any => Value::Unknown,
            _ => Value::OtherRef(prefix),
        }
    }

    /// The branch's name, or `absent` for a tag.
    pub(super) fn branch_or(&self, absent: Value) -> Value {
        if *self == Self::Tag { absent } else { self.name() }
    }

    /// The tag's name, or `absent` for a branch.
    pub(super) fn tag_or(&self, absent: Value) -> Value {
        if matches!(self, Self::Tag | Self::Any) { self.name() } else { absent }
    }

    /// Whether the branch passes a filter. One whose name is not known may pass any.
    pub(super) fn may_pass(&self, filter: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Branch(name) => filter(name),
            _ => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Occasion {
    pub(super) event: Event,
    /// The provider's own name for the event.
    pub(super) source: String,
    pub(super) git_ref: GitRef,
    /// What the step has to wait for after the event: a person, or a failure.
    pub(super) waits_for: Option<Event>,
    /// A setting lets the step fail in this run, and not in all.
    pub(super) is_forgiven: bool,
    /// The change has to pass each of them.
    pub(super) paths: Vec<Arc<PathFilter>>,
}

impl Occasion {
    pub(super) fn new(event: Event, source: &str, git_ref: GitRef) -> Self {
        Self { event, source: source.to_owned(), git_ref, waits_for: None, is_forgiven: false, paths: Vec::new() }
    }

    /// A push to each likely default branch, to an ordinary branch, to some other branch and to a tag.
    pub(super) fn pushes(source: &str) -> Vec<Self> {
        let to_default = |name: &str| Self::new(Event::DefaultPush, source, GitRef::Branch(name.to_owned()));
        let mut pushes = Vec::from(DEFAULT_BRANCHES.map(to_default));
        pushes.push(Self::new(Event::BranchPush, source, GitRef::ordinary()));
        pushes.push(Self::new(Event::NamedBranch, source, GitRef::OtherBranch));
        pushes.push(Self::new(Event::TagPush, source, GitRef::Tag));
        pushes
    }

    pub(super) fn is_pull_request(&self) -> bool {
        matches!(self.event, Event::PullRequest | Event::GatedPullRequest)
    }

    /// The name of the default branch in this run.
    pub(super) fn default_branch(&self) -> Value {
        if self.event == Event::DefaultPush { self.git_ref.name() } else { Value::text(DEFAULT_BRANCHES[0]) }
    }

    pub(super) fn waiting_for(&self, event: Event) -> Self {
        Self { waits_for: Some(event), ..self.clone() }
    }

    /// Path filters apply only where there is a change to compare with.
    pub(super) fn with_paths(mut self, filter: Option<&Arc<PathFilter>>) -> Self {
        if Events::only(self.event).checks_a_change() || self.event == Event::NamedBranch {
            self.paths.extend(filter.cloned());
        }
        self
    }

    fn is_same_run(&self, other: &Self) -> bool {
        self.event == other.event && self.source == other.source && self.git_ref == other.git_ref
    }
}

/// The sample runs that reach a job or a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Occasions(Arc<Vec<Occasion>>);

impl FromIterator<Occasion> for Occasions {
    fn from_iter<I: IntoIterator<Item = Occasion>>(occasions: I) -> Self {
        Self(Arc::new(occasions.into_iter().collect()))
    }
}

impl Occasions {
    /// The same for its copies, for as long as one of them is kept.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn events(&self) -> Events {
        events_of(self.iter())
    }

    /// The events at which a change to one of the files gets past the path filters.
    pub(crate) fn events_on_change_of(&self, files: &[&str]) -> Events {
        // The same filter stands on many occasions, and a pass over the files is the costly part.
        let mut answers: Vec<(&[Arc<PathFilter>], bool)> = Vec::new();
        let mut started = Vec::new();
        for occasion in self.iter() {
            let filters = occasion.paths.as_slice();
            let known = answers.iter().find(|(other, _)| *other == filters).map(|(_, answer)| *answer);
            let passes = |file: &&str| filters.iter().all(|filter| filter.accepts(file));
            let starts = known.unwrap_or_else(|| files.is_empty() || files.iter().any(passes));
            answers.push((filters, starts));
            if starts {
                started.push(occasion);
            }
        }
        events_of(started.into_iter())
    }

    /// Whether an ordinary pull request that changes only this file gets here.
    pub(crate) fn stops_a_change_of(&self, file: &str) -> bool {
        let stops = |it: &&Occasion| Events::only(it.waits_for.unwrap_or(it.event)).stops_a_pull_request();
        self.iter().filter(stops).any(|it| !it.is_forgiven && it.paths.iter().all(|filter| filter.accepts(file)))
    }

    /// Those in which a failure counts, as far as that differs between them.
    pub(crate) fn unforgiven(&self) -> Self {
        if self.iter().any(|it| it.is_forgiven) { self.filter(|it| !it.is_forgiven) } else { self.clone() }
    }

    pub(super) fn forgiving(&self, is_forgiven: impl Fn(&Occasion) -> bool) -> Self {
        self.iter().map(|it| Occasion { is_forgiven: it.is_forgiven || is_forgiven(it), ..it.clone() }).collect()
    }

    pub(crate) fn has_path_filter(&self) -> bool {
        self.iter().any(|occasion| !occasion.paths.is_empty())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Occasion> {
        self.0.iter()
    }

    /// The same run among these, if it gets here.
    pub(super) fn find(&self, occasion: &Occasion) -> Option<&Occasion> {
        self.iter().find(|other| other.is_same_run(occasion))
    }

    pub(super) fn has(&self, occasion: &Occasion) -> bool {
        self.find(occasion).is_some()
    }

    pub(super) fn filter(&self, keep: impl Fn(&Occasion) -> bool) -> Self {
        self.iter().filter(|occasion| keep(occasion)).cloned().collect()
    }

    /// Those that also reach a job which has to come first. What that job waits for, its followers wait for too.
    pub(super) fn after(&self, earlier: &Self) -> Self {
        let follow = |occasion: &Occasion| {
            let waits_for = occasion.waits_for.or(earlier.find(occasion)?.waits_for);
            earlier.has(occasion).then(|| Occasion { waits_for, ..occasion.clone() })
        };
        self.iter().filter_map(follow).collect()
    }

    /// Those on which a condition may hold. `value` gives what a name stands for in a run.
    pub(super) fn when(&self, condition: &Condition, value: impl Fn(&Occasion, &str) -> Value) -> Self {
        let asks_for_trouble = condition.reads(&|name| name == FAILURE || name == CANCELLED);
        let try_on = |occasion: &Occasion| {
            let in_green_run = |name: &str| match name {
                FAILURE | CANCELLED => Value::Bool(false),
                _ => value(occasion, name),
            };
            if condition.may_hold(&in_green_run) {
                return Some(occasion.clone());
            }
            let holds_after_trouble = asks_for_trouble && condition.may_hold(&|name| value(occasion, name));
            holds_after_trouble.then(|| occasion.waiting_for(Event::Other))
        };
        self.iter().filter_map(try_on).collect()
    }
}

fn events_of<'o>(occasions: impl Iterator<Item = &'o Occasion>) -> Events {
    let mut events = Events::default();
    let (mut has_main, mut has_master) = (false, false);
    for occasion in occasions {
        let event = occasion.waits_for.unwrap_or(occasion.event);
        events = events.with(event);
        if let (Event::DefaultPush, GitRef::Branch(name)) = (event, &occasion.git_ref) {
            has_main |= name == "main";
            has_master |= name == "master";
        }
    }
    // Which branch is the default is not in the tree. "Every branch but `main`" says that `main` is.
    if events.has(Event::BranchPush) && !(has_main && has_master) {
        events = events.without(Event::DefaultPush);
    }
    if events.has(Event::PullRequest) {
        events = events.without(Event::GatedPullRequest);
    }
    events
}
