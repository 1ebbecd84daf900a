//! What the `github` context holds in a sample run.

use crate::facts::ci::Event;
use crate::facts::ci::condition::Value;
use crate::facts::ci::occasions::{GitRef, ORDINARY_BRANCH, Occasion};

/// `name` comes without its leading `github.`.
pub(super) fn value(occasion: &Occasion, name: &str) -> Value {
    let is_on_merge_ref = occasion.is_pull_request() && occasion.source == "pull_request";
    match name {
        "event_name" => Value::text(&occasion.source),
        "ref" if is_on_merge_ref => Value::text("refs/pull/1/merge"),
        "ref_name" if is_on_merge_ref => Value::text("1/merge"),
        "ref" => occasion.git_ref.full_name(),
        "ref_name" => occasion.git_ref.name(),
        "event.ref" if occasion.source == "push" => occasion.git_ref.full_name(),
        "ref_type" => match occasion.git_ref {
            GitRef::Tag => Value::text("tag"),
            GitRef::Any if !occasion.is_pull_request() => Value::Unknown,
            _ => Value::text("branch"),
        },
        "event.repository.default_branch" => occasion.default_branch(),
        _ => match occasion.event {
            Event::PullRequest => in_ordinary_pull_request(name),
            // Whatever a condition asks of a pull request, some pull request has it.
            Event::GatedPullRequest | Event::Other => Value::Unknown,
            _ => outside_pull_requests(name),
        },
    }
}

/// An open pull request by a person, with no labels, that is not a draft.
fn in_ordinary_pull_request(name: &str) -> Value {
    match name {
        "head_ref" | "event.pull_request.head.ref" => Value::text(ORDINARY_BRANCH),
        "base_ref" | "event.pull_request" | "event.pull_request.number" | "event.number" => Value::CountsAs(true),
        "event.pull_request.draft" | "event.pull_request.merged" => Value::Bool(false),
        "event.pull_request.labels.*.name" => Value::List(Vec::new()),
        "event.label.name" => Value::Null,
        "actor" | "triggering_actor" | "event.pull_request.user.login" => Value::text("ordinary-contributor"),
        _ => Value::Unknown,
    }
}

fn outside_pull_requests(name: &str) -> Value {
    let is_of_pull_request = matches!(name, "head_ref" | "base_ref" | "event.number" | "event.label.name")
        || name.starts_with("event.pull_request");
    if is_of_pull_request { Value::Null } else { Value::Unknown }
}
