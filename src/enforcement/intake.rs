//! What one run takes in of a part: its paths, its ignore lists and its filters on tests.

use std::rc::Rc;

use super::candidates::Candidate;
use super::subject::Subject;
use crate::catalog::{CheckRole, CheckSpec, Tool};
use crate::facts::graph::{Selection, flag_values};
use crate::pattern::{Pattern, regex};
use crate::support::paths;

#[derive(Default)]
pub(super) struct Intake {
    selection: Rc<Selection>,
    /// A test is taken in only where its file holds one of these, in lower case.
    names: Option<Vec<String>>,
    /// The arguments that pick some tests.
    pub(super) filter: Option<String>,
    pub(super) takes_few: bool,
    pub(super) is_only_end_to_end: bool,
    /// What it takes in cannot be told by files.
    is_beyond_files: bool,
}

impl Intake {
    /// `None` where the command has nothing to do with the part in this role.
    pub(super) fn of<'a>(subject: &Subject<'_, 'a>, role: CheckRole, candidate: &Candidate<'_, 'a>) -> Option<Self> {
        let (facts, part, command) = (subject.facts, subject.part, candidate.command);
        let Some(tool) = candidate.tool else { return Some(Self::default()) };
        let spec = facts.catalog.check(&tool.id);
        if !candidate.is_carried && spec.and_then(|it| it.roles.as_deref()) == Some(&[CheckRole::E2e]) {
            let drives_it = drives(subject, tool, &command.directory);
            return drives_it.then(|| Self { is_only_end_to_end: true, is_beyond_files: true, ..Self::default() });
        }
        let selection = subject.selection(command, tool)?;
        if candidate.is_carried && !role.is_test() {
            let reaches = selection.is_whole() || facts.covers(command, tool, part);
            return reaches.then(Self::default);
        }
        let mut intake = Self { selection, ..Self::default() };
        if let Some(spec) = spec {
            intake.read_arguments(spec, &command.words, role)?;
        }
        if role.is_test() && intake.selection.is_given_paths && !intake.selection.is_whole() {
            let mut taken = subject.tests().iter().filter(|test| intake.selection.takes(test)).peekable();
            intake.is_only_end_to_end |= taken.peek().is_some() && taken.all(|test| subject.is_end_to_end(test));
        }
        (role != CheckRole::Tests || !intake.is_only_end_to_end).then_some(intake)
    }

    fn read_arguments(&mut self, spec: &CheckSpec, words: &[String], role: CheckRole) -> Option<()> {
        let arguments = words[1..].join(" ");
        let matches = |pattern: &Option<Pattern>| pattern.as_ref().is_some_and(|it| it.is_match(&arguments));
        if role == CheckRole::E2e && matches(&spec.no_e2e_with) {
            return None;
        }
        self.is_only_end_to_end = matches(&spec.e2e_with);
        self.takes_few = matches(&spec.few_with) && !matches(&spec.most_with);
        let by_name = flag_values(words, &spec.name_filters);
        let otherwise = spec.filters_with.iter().flat_map(|it| it.finds(&arguments)).map(|it| it.as_str().trim());
        let filters: Vec<&str> = by_name.iter().copied().chain(otherwise).collect();
        self.filter = (!filters.is_empty()).then(|| filters.join(" "));
        self.names = names_in(&by_name);
        Some(())
    }

    fn is_unfiltered(&self) -> bool {
        self.names.is_none() && !self.takes_few
    }

    /// Whether it takes in what its tool does when it is given no paths.
    pub(super) fn is_default(&self) -> bool {
        (!self.selection.is_given_paths || self.selection.is_whole()) && self.is_unfiltered()
    }

    /// Whether `takes` holds for every file.
    pub(super) fn takes_all(&self) -> bool {
        self.selection.is_whole() && self.is_unfiltered()
    }

    pub(super) fn surely_covers(&self) -> bool {
        let has_all_paths = self.selection.is_whole() || self.selection.follows_imports;
        self.is_beyond_files || (has_all_paths && self.is_unfiltered())
    }

    /// Filters on tests aside.
    pub(super) fn could_take(&self, file: &str) -> bool {
        self.selection.takes(file)
    }

    pub(super) fn takes(&self, subject: &Subject<'_, '_>, file: &str) -> bool {
        let has_a_name = |names: &Vec<String>| {
            let has_one = |text: &str| {
                let text = text.to_ascii_lowercase();
                names.iter().any(|name| text.contains(name))
            };
            subject.facts.tree.ask(file, has_one) == Some(true) || has_one(file)
        };
        // A compiler's project for the tests is often a second one, which says nothing of the sources.
        let is_beside_project = self.selection.follows_imports && subject.tests().binary_search(&file).is_ok();
        !self.takes_few
            && (is_beside_project || self.selection.takes(file))
            && self.names.as_ref().is_none_or(has_a_name)
    }
}

/// A browser's tests are those of the app that they are started in or above, whatever language that has.
fn drives(subject: &Subject<'_, '_>, tool: &Tool, directory: &str) -> bool {
    let (apps, part) = (subject.facts.apps(), subject.part);
    if !subject.is_scored {
        return apps.owner(directory).is_none() && part.app == directory;
    }
    let parts = apps.owner(part.app).map_or(&[][..], |app| &app.parts);
    let has_its_language = parts.iter().any(|it| tool.handles(it.extension));
    let is_meant = if has_its_language { tool.handles(part.extension) } else { part.is_main };
    let starts_above = paths::is_within(part.app, directory) && has_its_language;
    is_meant && (starts_above || apps.owns(part.app, directory))
}

/// The plain words that filters ask for. `None` where there is no filter, or one that says more than "this or that".
fn names_in(filters: &[&str]) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for name in filters.iter().flat_map(|filter| filter.split('|')).flat_map(|it| it.split(" or ")) {
        let name = name.trim().trim_start_matches('^').trim_end_matches('$');
        if !regex!(r"^\w*$").is_match(name) {
            return None;
        }
        names.extend((!name.is_empty()).then(|| name.to_ascii_lowercase()));
    }
    // `^$` matches no test, and an empty filter every one.
    filters.iter().any(|filter| !filter.is_empty()).then_some(names)
}
