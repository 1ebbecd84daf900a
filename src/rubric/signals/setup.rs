//! What the two setup signals both ask of a command.

use crate::catalog::Role;
use crate::facts::Facts;
use crate::facts::graph::{Invocation, Kind, flag_values, locate};
use crate::paths;
use crate::pattern::regex;

/// Whether it installs this repository's dependencies, from files that are there.
pub(super) fn installs<'a>(facts: &Facts<'a>, invocation: &Invocation<'a>) -> bool {
    let lists = flag_values(&invocation.words, &["-r", "--requirement"]);
    let is_there = |list: &&str| !list.ends_with(".txt") || locate(&invocation.directory, list).is_none_or(|it| facts.tree.file(&it).is_some());
    let has_manifest = |tool: &&crate::catalog::Tool| {
        let stack = facts.catalog.stacks.iter().find(|stack| stack.tools.iter().any(|it| it.id == tool.id));
        stack.is_none_or(|stack| !lists.is_empty() || facts.tree.nearest(&invocation.directory, &stack.manifests).is_some() || facts.apps().parts().any(|it| it.stack_id() == stack.id))
    };
    invocation.tools.iter().filter(|tool| tool.has_role(Role::Install)).any(|tool| has_manifest(&tool)) && lists.iter().all(is_there)
}

/// Whether it copies an example configuration, makes a key, migrates or seeds.
pub(super) fn prepares(invocation: &Invocation<'_>, examples: &[&str]) -> bool {
    let names_example = invocation.words.iter().any(|word| examples.iter().any(|example| paths::name(example) == paths::name(word)) || regex!(r"\.(?:example|sample)$").is_match(word));
    let is_named_so = matches!(invocation.kind, Kind::Task | Kind::Script) && regex!(r"migrat|seed|db:(?:setup|prepare|push)").is_match(&invocation.words.join(" "));
    invocation.has_role(Role::Prepare) || names_example || is_named_so
}

/// Whether everything that a command names directly is there.
pub(super) fn is_whole(run: &[Invocation<'_>]) -> bool {
    run.iter().all(|it| it.kind != Kind::Dangling || it.depth > 1)
}
