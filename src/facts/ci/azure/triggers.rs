//! The runs that an Azure pipeline asks for, and the predefined variables of each.

use crate::facts::ci::DEFAULT_BRANCHES;
use crate::facts::ci::Event;
use crate::facts::ci::condition::Value;
use crate::facts::ci::occasions::{GitRef, Occasion, Occasions};
use crate::facts::ci::path_filter::PathFilter;
use crate::parse::Node;
use crate::pattern::{any_wildcard, wildcard};

/// `trigger` and `pr` are both on until they are turned off.
pub(super) fn occasions(pipeline: &Node) -> Occasions {
    let is_off = |trigger: &Node| trigger.str() == "none" || trigger.is_false();
    let paths = |trigger: &Node| {
        PathFilter::of_directories(&trigger["paths"]["include"].texts(), &trigger["paths"]["exclude"].texts())
    };
    let mut occasions = vec![Occasion::new(Event::Manual, "Manual", GitRef::Any)];
    let (push, request) = (&pipeline["trigger"], &pipeline["pr"]);
    if !is_off(push) {
        let filter = paths(push);
        occasions.extend(pushes(push).into_iter().map(|occasion| occasion.with_paths(filter.as_ref())));
    }
    if !is_off(request) && !request["branches"]["exclude"].texts().contains(&"*") {
        let occasion = Occasion::new(Event::PullRequest, "PullRequest", GitRef::ordinary());
        occasions.push(occasion.with_paths(paths(request).as_ref()));
    }
    if pipeline["schedules"].exists() {
        occasions.push(Occasion::new(Event::Schedule, "Schedule", GitRef::Any));
    }
    if pipeline["resources"].exists() {
        occasions.push(Occasion::new(Event::Other, "ResourceTrigger", GitRef::Any));
    }
    occasions.into_iter().collect()
}

fn pushes(trigger: &Node) -> Vec<Occasion> {
    fn short_names(list: &Node) -> Vec<&str> {
        list.texts().into_iter().map(|name| name.trim_start_matches("refs/heads/")).collect()
    }
    let included = short_names(trigger["branches"]["include"].or(&trigger["branches"]).or(trigger));
    let excluded = short_names(&trigger["branches"]["exclude"]);
    let takes_branches = trigger["branches"].exists() || !trigger["tags"].exists();
    let takes_tags = trigger["tags"].exists() || included.iter().any(|name| wildcard("refs/tags/*", name));
    let names_other_branch = included.is_empty()
        || included.iter().any(|name| !DEFAULT_BRANCHES.contains(name) && !name.starts_with("refs/tags/"));
    let passes =
        |branch: &str| (included.is_empty() || any_wildcard(&included, branch)) && !any_wildcard(&excluded, branch);
    let mut pushes = Occasion::pushes(if trigger["batch"].is_true() { "BatchedCI" } else { "IndividualCI" });
    pushes.retain(|push| match &push.git_ref {
        GitRef::Branch(name) => takes_branches && passes(name),
        GitRef::Tag => takes_tags,
        GitRef::OtherBranch | GitRef::Any => takes_branches && names_other_branch,
    });
    pushes
}

/// `name` is in lowercase. `None` for a variable that is not among those known.
pub(super) fn predefined(occasion: &Occasion, name: &str) -> Option<Value> {
    let is_request = occasion.is_pull_request();
    Some(match name {
        "build.reason" => Value::text(&occasion.source),
        "build.sourcebranch" if is_request => Value::text("refs/pull/1/merge"),
        "build.sourcebranchname" if is_request => Value::text("merge"),
        "build.sourcebranch" => occasion.git_ref.full_name(),
        "build.sourcebranchname" => occasion.git_ref.name(),
        "system.pullrequest.isfork" => return None,
        _ if name.starts_with("system.pullrequest.") && !is_request => Value::Null,
        _ => return None,
    })
}
