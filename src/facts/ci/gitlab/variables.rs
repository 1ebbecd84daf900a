//! The kinds of pipeline that GitLab makes, and the predefined variables of each.

use crate::facts::ci::Event;
use crate::facts::ci::condition::Value;
use crate::facts::ci::occasions::{GitRef, Occasion, Occasions};

const MERGE_REQUEST: &str = "merge_request_event";
pub(super) const CHILD: &str = "parent_pipeline";

pub(super) fn all_occasions() -> Occasions {
    let mut occasions = Occasion::pushes("push");
    occasions.extend([
        Occasion::new(Event::PullRequest, MERGE_REQUEST, GitRef::ordinary()),
        Occasion::new(Event::GatedPullRequest, MERGE_REQUEST, GitRef::ordinary()),
        Occasion::new(Event::Schedule, "schedule", GitRef::Any),
        Occasion::new(Event::Manual, "web", GitRef::Any),
    ]);
    for source in ["api", "trigger", "pipeline", "chat", "external_pull_request_event"] {
        occasions.push(Occasion::new(Event::Other, source, GitRef::Any));
    }
    occasions.into_iter().collect()
}

/// The pipeline's own variables are not known here, since a project's settings or a schedule may set them anew.
pub(super) fn value(occasion: &Occasion, name: &str) -> Value {
    let is_request = occasion.is_pull_request();
    let is_ordinary = occasion.event == Event::PullRequest;
    match name {
        "CI_PIPELINE_SOURCE" => Value::text(&occasion.source),
        "CI_DEFAULT_BRANCH" => occasion.default_branch(),
        "CI_COMMIT_BRANCH" if is_request => Value::Null,
        "CI_COMMIT_BRANCH" => occasion.git_ref.branch_or(Value::Null),
        "CI_COMMIT_TAG" => occasion.git_ref.tag_or(Value::Null),
        "CI_COMMIT_REF_NAME" | "CI_COMMIT_REF_SLUG" => occasion.git_ref.name(),
        "CI_OPEN_MERGE_REQUESTS" if occasion.event == Event::DefaultPush => Value::Null,
        // The push to an ordinary branch stands for one that a merge request is open for.
        "CI_OPEN_MERGE_REQUESTS" if is_request || occasion.event == Event::BranchPush => Value::CountsAs(true),
        _ if name.starts_with("CI_MERGE_REQUEST_") && !is_request => Value::Null,
        "CI_MERGE_REQUEST_ID" | "CI_MERGE_REQUEST_IID" | "CI_MERGE_REQUEST_TARGET_BRANCH_NAME" => Value::CountsAs(true),
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME" if is_ordinary => occasion.git_ref.name(),
        "CI_MERGE_REQUEST_LABELS" if is_ordinary => Value::Null,
        _ => Value::Unknown,
    }
}
