//! Exactly which files of a part a run takes in, where `reach.rs` only asks whether that is most of them.

use std::sync::Arc;

use super::arguments::flag_values;
use super::{Invocation, is_unknown, locate};
use crate::catalog::{CheckSpec, Extract, Reach, Role, Tool};
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::tasks::hooks::FileFilter;
use crate::parse::code::string_literals;
use crate::pattern::{IgnoreRules, PathSet, Regex, fixed_start};
use crate::support::paths;

#[derive(Default)]
pub(crate) struct Selection {
    /// Each pair is what one project takes in and leaves out again. With none, it is the whole part.
    projects: Vec<(PathSet, PathSet)>,
    hook: Option<Arc<FileFilter>>,
    ignored: Vec<Arc<Ignored>>,
    /// Its command names the paths, and not its configuration.
    pub(crate) is_given_paths: bool,
    /// It follows imports, so it checks the part however few files it starts from.
    pub(crate) follows_imports: bool,
}

/// What a tool leaves out below one directory.
pub(crate) struct Ignored {
    dir: String,
    globs: IgnoreRules,
    patterns: Vec<Arc<Regex>>,
}

impl Ignored {
    pub(super) fn has(&self, path: &str) -> bool {
        paths::strip(path, &self.dir).is_some_and(|inside| {
            // Tools differ in whether the path that a pattern sees starts with a slash.
            let matches = |pattern: &Arc<Regex>| pattern.is_match(inside) || pattern.is_match(&format!("/{inside}"));
            self.globs.rule_for(inside).is_some() || self.patterns.iter().any(matches)
        })
    }
}

impl Selection {
    pub(crate) fn is_whole(&self) -> bool {
        self.projects.is_empty() && self.hook.is_none() && self.ignored.is_empty()
    }

    pub(crate) fn takes(&self, path: &str) -> bool {
        let is_in = |(included, excluded): &(PathSet, PathSet)| included.contains(path) && !excluded.contains(path);
        (self.projects.is_empty() || self.projects.iter().any(is_in))
            && self.hook.as_ref().is_none_or(|filter| filter.accepts(path))
            && !self.ignored.iter().any(|ignored| ignored.has(path))
    }

    /// `None` where no target lies in the part.
    fn of_targets(mut targets: Vec<String>, part: &Part<'_>) -> Option<Self> {
        if targets.iter().any(|target| paths::is_within(part.app, target)) {
            return Some(Self::default());
        }
        targets.retain(|target| {
            let fixed = fixed_start(target);
            paths::is_within(part.app, fixed) || paths::is_within(fixed, part.app)
        });
        let projects = (!targets.is_empty()).then(|| vec![(PathSet::new(targets), PathSet::new(Vec::new()))])?;
        Some(Self { projects, ..Self::default() })
    }
}

impl<'a> Facts<'a> {
    /// `None` where the run does not come near the part.
    pub(crate) fn selection(&self, run: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> Option<Selection> {
        if !self.is_for_language(run, tool, part) {
            return None;
        }
        let check = self.catalog.check(&tool.id);
        let mut selection = match tool.reach {
            Reach::Paths => self.path_selection(run, tool, check, part)?,
            Reach::Go => self.go_selection(run, tool, part)?,
            _ if !self.reaches(run, tool, part) => return None,
            Reach::Tsconfig => {
                let configs = self.typescript_projects(run, part);
                let projects: Option<Vec<_>> =
                    configs.iter().map(|it| self.tsconfig_files(it, &part.sources)).collect();
                Selection { projects: projects.unwrap_or_default(), follows_imports: true, ..Selection::default() }
            }
            _ if check.is_some_and(|it| it.takes_test_paths) => {
                let given = self.given_targets(run, tool);
                if given.is_empty() {
                    Selection::default()
                } else {
                    Selection { is_given_paths: true, ..Selection::of_targets(given, part)? }
                }
            }
            _ => Selection::default(),
        };
        // A hook's files only start a test runner, which then finds its tests itself.
        selection.hook = run.filter.clone().filter(|it| it.narrows() && !tool.has_role(Role::Test));
        selection.ignored = self.ignore_lists_of(run, tool, check, part);
        Some(selection)
    }

    fn path_selection(
        &self,
        run: &Invocation<'a>,
        tool: &Tool,
        check: Option<&CheckSpec>,
        part: &Part<'a>,
    ) -> Option<Selection> {
        let is_test = tool.has_role(Role::Test);
        if is_test && !self.reaches(run, tool, part) {
            return None;
        }
        let mut targets = self.targets(run, tool).to_vec();
        let is_default = targets == [run.directory.as_str()];
        let is_given_paths = !is_default && !self.given_targets(run, tool).is_empty();
        if let Some(check) = check.filter(|it| is_default && !it.takes.is_empty())
            && self.given_targets(run, tool).is_empty()
        {
            let configured = self.configured_targets(&run.directory, &check.takes);
            targets = if configured.is_empty() { targets } else { configured };
        }
        // Tests are often run from what a build makes of them, or from a directory beside the app.
        let is_committed = |target: &String| {
            let fixed = fixed_start(target);
            self.tree.resolve(fixed).is_some() && !target.contains('(')
        };
        if is_test && !targets.iter().all(is_committed) {
            return Some(Selection::default());
        }
        let selection = Selection::of_targets(targets, part).or_else(|| is_test.then(Selection::default))?;
        Some(Selection { is_given_paths, ..selection })
    }

    fn go_selection(&self, run: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> Option<Selection> {
        let Some(targets) = self.go_targets(run, part, tool.has_role(Role::Test)) else {
            return Some(Selection::default());
        };
        Some(Selection { is_given_paths: true, ..Selection::of_targets(targets, part)? })
    }

    fn ignore_lists_of(
        &self,
        run: &Invocation<'a>,
        tool: &Tool,
        check: Option<&CheckSpec>,
        part: &Part<'a>,
    ) -> Vec<Arc<Ignored>> {
        let (globs, patterns) = check.map_or((&[][..], &[][..]), |it| (&it.ignores, &it.ignore_patterns));
        let extracts = || tool.ignores_from.iter().chain(globs).chain(patterns);
        let mut lists = Vec::new();
        // A configuration nearer to the command hides those above it.
        let has_file = |dir: &&str| extracts().any(|extract| self.tree.first(dir, &extract.files).is_some());
        let top = paths::upward(&run.directory).find(has_file).unwrap_or(&run.directory);
        let named = self.catalog.settings(&tool.id).is_some_and(|it| !flag_values(&run.words, &it.named_by).is_empty());
        for dir in part.upward().into_iter().filter(|dir| paths::is_within(dir, top) && !named) {
            lists.extend(self.ignored_by(dir, &tool.ignores_from, &[]));
            lists.extend(self.ignored_by(dir, globs, patterns));
        }
        lists.extend(check.and_then(|check| self.ignored_by_flags(run, check)));
        lists
    }

    fn ignored_by_flags(&self, run: &Invocation<'a>, check: &CheckSpec) -> Option<Arc<Ignored>> {
        let mut globs = Vec::new();
        for value in flag_values(&run.words, &check.ignore_flags) {
            let pieces = if value.contains('{') { vec![value] } else { value.split(',').collect() };
            globs.extend(pieces.into_iter().filter(|it| !is_unknown(it)).map(|it| it.trim_start_matches("./")));
        }
        let sources = flag_values(&run.words, &check.ignore_pattern_flags).into_iter();
        let patterns: Vec<_> = sources.filter_map(|source| self.path_pattern(source)).collect();
        let dir = locate(&run.directory, ".")?;
        (!globs.is_empty() || !patterns.is_empty())
            .then(|| Arc::new(Ignored { dir, globs: IgnoreRules::new(globs), patterns }))
    }

    /// `None` where the configuration in `dir` leaves nothing out.
    pub(super) fn ignored_by(&self, dir: &str, globs: &[Extract], patterns: &[Extract]) -> Option<Arc<Ignored>> {
        if globs.is_empty() && patterns.is_empty() {
            return None;
        }
        self.ignore_lists.get((globs.as_ptr().addr(), patterns.as_ptr().addr(), dir.to_owned()), || {
            let rules: Vec<String> = globs.iter().flat_map(|extract| self.ignore_globs(dir, extract)).collect();
            let patterns: Vec<_> = patterns.iter().flat_map(|extract| self.ignore_patterns(dir, extract)).collect();
            let globs = || IgnoreRules::new(rules.iter().map(String::as_str));
            (!rules.is_empty() || !patterns.is_empty())
                .then(|| Arc::new(Ignored { dir: dir.to_owned(), globs: globs(), patterns }))
        })
    }

    fn ignore_globs(&self, dir: &str, extract: &Extract) -> Vec<String> {
        let mut rules = Vec::new();
        for found in self.extract(dir, extract) {
            let text = found.value.as_str();
            let written = match text {
                _ if text.contains(['"', '\'']) => string_literals(text),
                _ if text.contains('{') => vec![text],
                _ => text.split(',').map(str::trim).collect(),
            };
            for rule in written.into_iter().map(|it| it.trim_start_matches("./")).filter(|it| !it.is_empty()) {
                let is_bare = !rule.trim_end_matches('/').contains('/') && !rule.starts_with(['!', '#']);
                rules.push(if extract.anchored && is_bare { format!("/{rule}") } else { rule.to_owned() });
            }
        }
        rules
    }

    fn ignore_patterns(&self, dir: &str, extract: &Extract) -> Vec<Arc<Regex>> {
        let lines: Vec<String> = self.extract(dir, extract).into_iter().map(|it| it.value).collect();
        // One verbose pattern over several lines.
        if lines.first().is_some_and(|first| first.starts_with("(?x)") || first.ends_with('(')) {
            return Vec::from_iter(self.path_pattern(&format!("(?x){}", lines.join("\n"))));
        }
        lines.iter().filter_map(|line| self.path_pattern(line)).collect()
    }

    /// One that matches the empty text was not understood, unless it plainly means everything.
    fn path_pattern(&self, source: &str) -> Option<Arc<Regex>> {
        let source = source.replace("<rootDir>/", "^").replace("\\\\", "\\");
        self.compiled(&source).filter(|pattern| !pattern.is_match("") || source.trim_matches(['^', '$']) == ".*")
    }
}
