//! What the two setup signals both ask of a command.

use crate::catalog::{Role, Tool};
use crate::facts::Facts;
use crate::facts::graph::{Invocation, Kind, flag_values, locate};
use crate::pattern::regex;
use crate::support::paths;

/// Whether it installs this repository's dependencies, from files that are there.
pub(super) fn installs<'a>(facts: &Facts<'a>, invocation: &Invocation<'a>) -> bool {
    let lists = flag_values(&invocation.words, &crate::catalog::grammar().common.requirements.list_flags);
    let has_manifest = |tool: &&Tool| {
        let stack = facts.catalog.stacks.iter().find(|stack| stack.tools.iter().any(|it| it.id == tool.id));
        stack.is_none_or(|stack| {
            !lists.is_empty()
                || facts.tree.nearest(&invocation.directory, &stack.manifests).is_some()
                || facts.apps().parts().any(|it| it.stack_id() == stack.id)
        })
    };
    invocation.tools.iter().filter(|tool| tool.has_role(Role::Install)).any(has_manifest)
        && names_only_own_files(facts, invocation)
}

/// A command on a file that is not committed, like a tutorial's `go run main.go`, is about the reader's project.
pub(super) fn names_only_own_files<'a>(facts: &Facts<'a>, invocation: &Invocation<'a>) -> bool {
    let files =
        invocation.words[1..].iter().filter(|word| regex!(r"^[^-][^*=]*\.(?:txt|go|c|\w+proj|slnx?)$").is_match(word));
    files.filter_map(|word| locate(&invocation.directory, word)).all(|path| {
        // Some pages stay in the folder above the clone.
        let in_clone = path
            .split_once('/')
            .filter(|(first, _)| facts.tree.directory(first).is_none() && !first.starts_with("req"));
        facts.tree.file(&path).or_else(|| facts.tree.file(in_clone?.1)).is_some()
    })
}

/// Whether it copies an example configuration, makes a key, migrates or seeds.
pub(super) fn prepares(facts: &Facts<'_>, invocation: &Invocation<'_>, examples: &[&str]) -> bool {
    let names_example = invocation.words.iter().any(|word| {
        examples.iter().any(|example| paths::name(example) == paths::name(word))
            || regex!(r"\.(?:example|sample)$").is_match(word)
    });
    let is_named_so = matches!(invocation.kind, Kind::Task | Kind::Script)
        && regex!(r"migrat|seed|db:(?:setup|prepare|push)").is_match(&invocation.words.join(" "));
    // A script in another language often builds the paths that it copies, so they are in no command.
    let script =
        facts.tree.file(invocation.program()).filter(|_| invocation.kind == Kind::Script).map(|path| facts.code(path));
    let copies_it = script.is_some_and(|code| {
        examples.iter().any(|example| code.contains(paths::name(example)))
            && regex!(r"(?i)copy\w*\(|\.cp\b|put_contents|write_?(?:file|text)").is_match(&code)
    });
    invocation.has_role(Role::Prepare) || names_example || is_named_so || copies_it
}

/// Whether everything that a command names directly is there.
pub(super) fn is_whole(run: &[Invocation<'_>]) -> bool {
    run.iter().all(|it| it.kind != Kind::Dangling || it.depth > 1)
}
