//! What the types alone cannot check in a stack or signal file.

use super::{Catalog, Clause, Stack, Test, suggestion};
use crate::pattern::Pattern;

/// The names that Rust code gives meaning to.
pub(crate) struct Vocabulary {
    pub(crate) linters: Vec<&'static str>,
    pub(crate) predicates: Vec<&'static str>,
}

pub(super) fn stack(stack: &Stack, catalog: &Catalog, vocabulary: &Vocabulary) -> Result<(), String> {
    let is_catch_all = std::ptr::eq(stack, catalog.catch_all.as_ref());
    if stack.id.is_empty() || stack.name.is_empty() {
        return Err("a stack needs an `id` and a `name`".to_owned());
    }
    if !is_catch_all && (stack.manifests.is_empty() || stack.sources.is_empty()) {
        return Err("a stack needs `manifests` and `sources`".to_owned());
    }
    let environment = &stack.environment;
    let schemas = environment.schemas.iter().flat_map(|schema| schema.marker.iter().chain([&schema.field]));
    let extracts = [&stack.workspaces, &stack.dependencies, &stack.locked_packages].into_iter().flatten();
    (environment
        .reads
        .iter()
        .chain(&environment.writes)
        .chain(schemas)
        .chain(&environment.ends_at)
        .chain(&stack.tests.inline))
    .chain(extracts.flat_map(|extract| &extract.pattern))
    .try_for_each(Pattern::validate)?;
    for (index, tool) in stack.tools.iter().enumerate() {
        if tool.id.is_empty() || stack.tools[..index].iter().any(|other| other.id == tool.id) {
            return Err(format!("tool {} needs an `id` of its own", index + 1));
        }
        [&tool.when, &tool.unless, &tool.checks_with, &tool.rewrites_with]
            .into_iter()
            .flatten()
            .chain(tool.paths_from.iter().chain(&tool.ignores_from).flat_map(|extract| &extract.pattern))
            .try_for_each(Pattern::validate)?;
        tool.needs.iter().try_for_each(|needs| clause(needs, catalog, vocabulary, true))?;
    }
    for (id, settings) in &stack.settings {
        known("tool", id, check_ids(catalog))?;
        settings.patterns().into_iter().try_for_each(Pattern::validate)?;
    }
    checks(stack, catalog)?;
    let imported = environment.imported_reads.iter().flat_map(|it| [&it.import, &it.read]);
    let loaders = environment.schemas.iter().flat_map(|schema| &schema.loads_with);
    imported.chain(loaders).chain(&stack.coverage.commands).try_for_each(Pattern::validate)?;
    for setting in &stack.coverage.settings {
        clause(setting, catalog, vocabulary, false)?;
        if asks_for_coverage(setting) {
            return Err("`coverage.settings` cannot name a tool, a command or a coverage predicate".to_owned());
        }
    }
    stack.tests.runners.iter().try_for_each(|id| known("tool", id, catalog.tools().map(|it| &*it.id)))?;
    for linter in stack.linters.values() {
        known("tool", &linter.tool, stack.tools.iter().map(|tool| &*tool.id))?;
        linter.patterns().try_for_each(Pattern::validate)?;
    }
    let per_stack = || catalog.signals.iter().filter(|signal| signal.per_stack).map(|signal| signal.id.as_str());
    for (id, row) in &stack.rows {
        known("row", id, per_stack())?;
        row.any.iter().try_for_each(|it| clause(it, catalog, vocabulary, false))?;
    }
    Ok(())
}

fn check_ids(catalog: &Catalog) -> impl Iterator<Item = &str> {
    let carried = catalog.checks().filter(|check| !check.through.is_empty());
    catalog.tools().map(|tool| &*tool.id).chain(carried.map(|check| &*check.id))
}

fn scanner_names() -> Vec<String> {
    let file: toml::Value = toml::from_str(super::SCANNERS).expect("the embedded data is valid");
    let scanners = file["scanner"].as_array().into_iter().flatten();
    scanners.filter_map(|scanner| Some(scanner["name"].as_str()?.to_owned())).collect()
}

fn checks(stack: &Stack, catalog: &Catalog) -> Result<(), String> {
    let scanners = scanner_names();
    for (id, check) in &stack.checks {
        known("tool", id, check_ids(catalog))?;
        check.tools().try_for_each(|id| known("tool", id, catalog.tools().map(|it| &*it.id)))?;
        let named = check.includes.iter().flat_map(|it| &it.checks).chain(&check.bars_of);
        for id in named {
            known("check", id, check_ids(catalog).chain(scanners.iter().map(String::as_str)))?;
        }
        check.patterns().into_iter().try_for_each(Pattern::validate)?;
    }
    let tests = &stack.tests;
    let markers = [&tests.declaration, &tests.skip, &tests.skip_statement, &tests.skip_ending, &tests.focus]
        .into_iter()
        .flatten();
    let suppressions = stack.suppressions.iter().flat_map(|it| it.until.iter().chain([&it.matches]));
    markers.chain(suppressions).try_for_each(Pattern::validate)
}

/// Whether it can lead back to `coverage.settings`, directly or through what a tool needs.
fn asks_for_coverage(clause: &Clause) -> bool {
    match &clause.test {
        Test::All(clauses) | Test::Any(clauses) => clauses.iter().any(asks_for_coverage),
        Test::Predicate(name) => name.starts_with("coverage-"),
        Test::Tool(_) | Test::Command(_) => true,
        _ => false,
    }
}

fn clause(it: &Clause, catalog: &Catalog, vocabulary: &Vocabulary, in_needs: bool) -> Result<(), String> {
    let tools = |ids: &[String]| ids.iter().try_for_each(|id| known("tool", id, catalog.tools().map(|it| &*it.id)));
    match &it.test {
        Test::All(clauses) | Test::Any(clauses) if clauses.is_empty() => Err("`all` or `any` is empty".to_owned()),
        Test::All(clauses) | Test::Any(clauses) => {
            clauses.iter().try_for_each(|it| clause(it, catalog, vocabulary, in_needs))
        }
        // Both ask for a tool's `needs` in turn, which would never end.
        Test::Tool(_) | Test::Command(_) if in_needs => Err("`needs` cannot name a tool or command".to_owned()),
        Test::File(file) => {
            tools(file.read_by.as_slice())?;
            file.matches.iter().chain(&file.unless).try_for_each(Pattern::validate)
        }
        Test::Dependency(_) => Ok(()),
        Test::Tool(ids) => tools(ids),
        Test::Command(command) => tools(&command.tools).and(command.matches.iter().try_for_each(Pattern::validate)),
        Test::Rule { linter, .. } => {
            let declared = catalog.files().flat_map(|stack| stack.linters.keys()).map(String::as_str);
            known("linter", linter, declared.chain(vocabulary.linters.iter().map(|name| &**name)))
        }
        Test::Predicate(name) => known("predicate", name, vocabulary.predicates.iter().copied()),
    }
}

fn known<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let names: Vec<&str> = names.collect();
    if names.contains(&name) {
        return Ok(());
    }
    let hint = suggestion(name, names).map(|hint| format!("; {hint}"));
    Err(format!("unknown {kind} `{name}`{}", hint.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::{FixClass, Group};
    use crate::rubric::vocabulary;

    /// An error in the TOML names its line, which one in the embedded JSON cannot.
    #[test]
    fn the_sources_of_stacks_and_signals_have_only_known_keys() {
        use crate::catalog::{SIGNAL_FILES, STACK_FILES, Signal, read};
        let source = |path| std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let stacks = STACK_FILES.iter().filter_map(|(path, _)| read::<Stack>(path, &source(path)).err());
        let signals = SIGNAL_FILES.iter().filter_map(|(path, _)| read::<Signal>(path, &source(path)).err());
        assert_eq!(stacks.chain(signals).map(|error| error.to_string()).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn the_embedded_files_are_valid() {
        let catalog = Catalog::built_in();
        for file in catalog.files() {
            assert_eq!(stack(file, catalog, &vocabulary()), Ok(()), "{}", file.id);
        }
        for signal in &catalog.signals {
            for it in signal.catch_all.iter().flat_map(|catch_all| &catch_all.any) {
                assert_eq!(clause(it, catalog, &vocabulary(), false), Ok(()), "{}", signal.id);
            }
        }
    }

    #[test]
    fn the_registry_has_the_shape_of_the_rubric() {
        let signals = &Catalog::built_in().signals;
        let count = |keep: &dyn Fn(&crate::catalog::Signal) -> bool| signals.iter().filter(|it| keep(it)).count();
        assert_eq!(Group::ALL.map(|group| count(&|signal| signal.group == group)), [7, 9, 7, 7]);
        assert_eq!(count(&|signal| signal.skipped_when.is_some()), 6);
        assert_eq!(count(&|signal| signal.fix == FixClass::Safe), 8);
        assert_eq!(count(&|signal| signal.determinism.is_some()), 1);
    }

    #[test]
    fn every_stack_has_every_row_and_agrees_with_its_language() {
        let catalog = Catalog::built_in();
        let rows: Vec<_> = catalog.signals.iter().filter(|it| it.per_stack).map(|it| &it.id).collect();
        for stack in &catalog.stacks {
            assert_eq!(stack.rows.keys().collect::<Vec<_>>(), rows, "{}", stack.id);
        }
        for language in &catalog.catch_all.languages {
            if let Some(stack) = language.stack.as_ref().and_then(|id| catalog.stack(id)) {
                assert_eq!((&stack.sources, &stack.manifests), (&language.sources, &language.manifests));
            }
        }
    }
}
