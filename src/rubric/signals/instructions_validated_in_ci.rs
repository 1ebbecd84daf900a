//! Instructions drift unless something that can fail reads them.

use std::collections::BTreeSet;

use memchr::memmem::Finder;

use crate::catalog::Role;
use crate::evidence::Link;
use crate::facts::graph::{Invocation, Kind, Origin};
use crate::parse::text::numbered;
use crate::pattern::regex;
use crate::rubric::known::RubricFacts;
use crate::rubric::{Case, Gap, Outcome, Proof, Verdict};
use crate::support::paths;

pub(super) fn judge(case: &Case<'_, '_>) -> Verdict {
    outcome(case.facts).into()
}

fn outcome<'a>(facts: &RubricFacts<'_, 'a>) -> Outcome {
    let (docs, graph) = (facts.docs(), facts.graph());
    let first = docs.instructions.first().ok_or_else(super::no_instruction_file)?.path;
    let names: Vec<&str> = docs.instruction_names.iter().map(|path| paths::name(path)).collect();
    let is_gate = |it: &&Invocation<'a>| match graph.origin(it) {
        Origin::Ci { events, .. } => events.checks_a_change(),
        origin => matches!(origin, Origin::Hook | Origin::HostedHooks),
    };
    let gates: Vec<&Invocation<'_>> = graph.invocations.iter().filter(is_gate).collect();
    let checks: Vec<_> = gates
        .iter()
        .filter_map(|it| {
            reading(facts, it, &names).and_then(|line| Some((graph.loss(it), Proof::of_chain(it.chain())?.then(line))))
        })
        .collect();
    if let Some((_, proof)) = checks.iter().find(|(loss, _)| loss.is_none()) {
        return Ok(proof.clone());
    }
    by_test(facts, &gates, &names).ok_or_else(|| match checks.first() {
        Some((Some(loss), proof)) => {
            Gap::missing(format!("a check reads {first}, but its failure is swallowed {loss}"))
                .along(proof.chain().to_vec())
        }
        _ => Gap::missing(format!("no CI step, hook or test checks {first} against the repository"))
            .at(Link::new(first, 1, "")),
    })
}

/// Whether an invocation checks an instruction file, with the line that shows it where that is elsewhere.
fn reading<'a>(facts: &RubricFacts<'_, 'a>, invocation: &Invocation<'a>, names: &[&str]) -> Option<Option<Link>> {
    if invocation.has_role(Role::Instructions) {
        return Some(None);
    }
    let is_given = || invocation.words[1..].iter().any(|word| names.contains(&paths::name(word)));
    match (invocation.kind, invocation.program()) {
        (Kind::Utility, "git") if is_given() => {
            let arguments = invocation.arguments();
            (regex!(r"^diff\b.*--(?:exit-code|quiet)").is_match(&arguments) && !arguments.contains(".."))
                .then_some(None)
        }
        (Kind::Utility, "diff" | "cmp") => is_given().then_some(None),
        (Kind::Utility, "grep" | "rg" | "awk" | "sed") if is_given() && invocation.depth > 0 => Some(None),
        (Kind::Script, path) => {
            let path = facts.tree.file(path)?;
            // Most scripts have nothing to do with the instructions, and taking their comments out would be wasted.
            let text = facts.tree.text(path);
            (is_given() || names.iter().any(|name| text.contains(name))).then_some(())?;
            let code = facts.code(path);
            let reads = regex!(r"(?i)read|open\(|\bcat\b|grep|awk|sed |file_get|diff").is_match(&code)
                && !regex!(r"(?i)prettier|markdownlint|spell|typos").is_match(paths::name(path));
            let can_fail = regex!(r"exit\W+[1-9$a-z]|exitCode|SystemExit|raise |throw |assert|abort|Fatal|set -\w*e")
                .is_match(&code);
            let opens = numbered(&code).find(|(_, line)| {
                names_as_path(line, names)
                    && !regex!(r"(?i)echo|print|console\.|ignore|exclude|skip|name-only").is_match(line)
            });
            let link = opens.map(|(line, text)| Link::new(path, line, text));
            let regenerates = || link.as_ref().and_then(|_| facts.graph().change_check(invocation));
            if reads && can_fail && (is_given() || link.is_some()) { Some(link) } else { regenerates().map(Some) }
        }
        _ => None,
    }
}

/// Whether a line has the root's file as a path of its own, and not in a sentence or in another directory.
fn names_as_path(line: &str, names: &[&str]) -> bool {
    let mut written = regex!(r#"(?:^|[\s"'=(\[]|[$}.]\w*/)((?:\.\w+/)?[\w.-]+)(?:$|["');\]]|\s+(?:$|[|>&;]|\S+\.md))"#)
        .captures_iter(line);
    written.any(|path| names.contains(&paths::name(&path[1])))
}

/// A test that opens the repository's own file, and a gate that runs that test's app.
fn by_test<'a>(facts: &RubricFacts<'_, 'a>, gates: &[&Invocation<'a>], names: &[&str]) -> Option<Proof> {
    let runs: Vec<_> = gates.iter().filter(|it| it.has_role(Role::Test) && facts.graph().can_fail(it)).collect();
    let catalog = facts.catalog;
    runs.first()?;
    let finders: Vec<Finder<'_>> = BTreeSet::from_iter(names).into_iter().map(Finder::new).collect();
    let opened = facts.tree.search_and_keep(facts.test_files(), |path, text| {
        if finders.iter().all(|finder| finder.find(text.as_bytes()).is_none()) {
            return None;
        }
        let code = crate::facts::syntax_of(catalog, path).without_comments(text);
        let named: Vec<_> = numbered(&code).filter(|(_, line)| names.iter().any(|name| line.contains(name))).collect();
        // A test that writes such a file, or keeps one in a scratch folder, uses it as data.
        let is_data = named.iter().any(|(_, line)| regex!(r"(?i)write|te?mp|mock|fixture|create").is_match(line));
        let is_own = regex!(r#"(?i)root|repo|__dirname|__file__|import\.meta|MANIFEST_DIR|\.\./|base_path|(?:read\w*|open|Path|include_str!)\(\s*["'](?:\./)?[A-Z.]"#);
        let (line, text) = named.into_iter().find(|(_, line)| is_own.is_match(line) && names_as_path(line, names)).filter(|_| !is_data && regex!(r"(?i)read|open|include_str|file_get").is_match(&code))?;
        Some(Link::new(path, line, text))
    });
    opened.into_iter().find_map(|link| {
        let parts =
            facts.apps().owner(&link.path).map_or_else(|| facts.apps().main_parts(), |app| app.parts.iter().collect());
        let run = runs.iter().find(|run| parts.iter().any(|part| facts.covers_in_role(run, Role::Test, part)))?;
        Some(Proof::of_chain(run.chain())?.then([link]))
    })
}
