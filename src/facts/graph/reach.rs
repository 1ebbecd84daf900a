//! Whether an invocation takes in an app, going by its directory and arguments.

use std::sync::Arc;

use super::arguments::CommandLine;
use super::programs::matched_length;
use super::{Invocation, is_unknown, locate};
use crate::catalog::{Extract, Reach, Role, Tool, grammar};
use crate::facts::apps::Part;
use crate::facts::{Facts, Memo, Once, layout};
use crate::pattern::{PathSet, fixed_start, is_glob, regex};
use crate::support::paths;

/// What has been worked out for one command in one place. Tools and parts never move, so their addresses name them.
#[derive(Default)]
pub(super) struct Known<'a> {
    covered: Memo<(usize, usize), bool>,
    reached: Memo<(usize, usize), bool>,
    targets: Memo<usize, Arc<[String]>>,
    pub(super) dotnet_directories: Once<Vec<String>>,
    pub(super) tsconfigs: Once<Vec<&'a str>>,
}

impl<'a> Invocation<'a> {
    pub(super) fn known(&self) -> &Known<'a> {
        self.known.get_or_init(Arc::default)
    }

    /// The same for all runs of a tool with the same words, directory and hook filter. A monorepo repeats most.
    pub(crate) fn command_id(&self) -> usize {
        address(self.known())
    }
}

fn address<T>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

impl<'a> Facts<'a> {
    /// Whether the invocation runs `tool` over the part: the right language, and its main source directory.
    pub(crate) fn covers(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        let may_handle = part.stack.is_none() || tool.handles(part.extension);
        may_handle
            && invocation.known().covered.get((address(tool), address(part)), || self.find_out(invocation, tool, part))
            && self.can_start(invocation, part)
    }

    fn find_out(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        let accepted =
            |files: &Vec<&str>| invocation.filter.as_ref().is_none_or(|filter| is_most(files, |it| filter.accepts(it)));
        self.is_for_language(invocation, tool, part)
            && self.reaches(invocation, tool, part)
            && (part.main_sources.iter().any(accepted) || part.sources.is_empty())
            && !self.ignores(tool, part)
            && self.turned_off(&tool.id, part, Some(invocation)).is_none()
    }

    pub(super) fn is_for_language(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        let handles = tool.handles(part.extension)
            || (part.stack.is_none()
                && part.sources.iter().any(|it| tool.handles(paths::extension(it)))
                && tool.handles.iter().any(|it| it == "c"));
        handles && !self.builds_another_language(invocation.program(), tool, part.extension)
    }

    /// Going by its directory and arguments alone.
    pub(super) fn reaches(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        invocation.known().reached.get((address(tool), address(part)), || match tool.reach {
            Reach::Repository => true,
            Reach::Directory => self.directory_covers(&invocation.directory, part),
            Reach::Paths if tool.has_role(Role::Test) => {
                self.tests_cover(invocation, &self.targets(invocation, tool), part)
            }
            Reach::Paths => paths_cover(&self.targets(invocation, tool), part),
            Reach::Modules => part.roots.iter().any(|root| {
                *root == invocation.directory
                    || (paths::is_within(root, &invocation.directory)
                        && self.is_built_from_above(root, part.stack_id()))
            }),
            Reach::Cargo => self.cargo_covers(invocation, part),
            Reach::Go => self.go_covers(invocation, tool, part),
            Reach::Dotnet => self.dotnet_covers(invocation, part),
            Reach::Tsconfig => !self.typescript_projects(invocation, part).is_empty(),
        })
    }

    fn is_built_from_above(&self, root: &'a str, stack: &'a str) -> bool {
        self.built_from_above.get((root, stack), || {
            let is_member = self.workspaces().iter().any(|it| it.stack.id == stack && it.members.contains(root));
            // Where no member could be read, the build is taken to include all that lies below it.
            is_member || self.workspace_around(root, stack).is_none()
        })
    }

    /// Like `covers`, for any tool with the role or for an unknown program with that purpose.
    pub(crate) fn covers_in_role(&self, invocation: &Invocation<'a>, role: Role, part: &Part<'a>) -> bool {
        if invocation.purpose != Some(role) {
            return invocation.tools.iter().any(|tool| tool.has_role(role) && self.covers(invocation, tool, part));
        }
        let is_its_language = match (invocation.language, part.stack) {
            (Some(extension), Some(stack)) => stack.sources.iter().any(|it| it == extension),
            _ => part.is_main,
        };
        // Nothing says what an unknown program reaches, so it counts for the app that it is run in.
        let owner = self.apps().owner(&invocation.directory);
        is_its_language
            && owner.map_or_else(|| paths::is_within(part.app, &invocation.directory), |app| app.path == part.app)
            && !layout::is_foreign_directory(&invocation.directory)
            && self.can_start(invocation, part)
    }

    /// Whether a tool's configuration leaves out all of the part's main sources.
    pub(crate) fn ignores(&self, tool: &Tool, part: &Part<'a>) -> bool {
        !tool.ignores_from.is_empty()
            && self.ignored.get((tool.id.clone(), part.roots[0]), || {
                part.upward().into_iter().any(|dir| {
                    let Some(ignored) = self.ignored_by(dir, &tool.ignores_from, &[]) else { return false };
                    let mut sources =
                        part.main_sources.iter().flatten().filter(|path| paths::is_within(path, dir)).peekable();
                    sources.peek().is_some() && sources.all(|path| ignored.has(path))
                })
            })
    }

    pub(super) fn directory_covers(&self, directory: &str, part: &Part<'a>) -> bool {
        part.roots.iter().any(|root| paths::is_within(root, directory)) || paths_cover(&[directory], part)
    }

    /// The paths and globs that a tool is given, or that its configuration names, or else its directory.
    pub(super) fn targets(&self, invocation: &Invocation<'a>, tool: &Tool) -> Arc<[String]> {
        invocation.known().targets.get(address(tool), || self.find_targets(invocation, tool).into())
    }

    fn find_targets(&self, invocation: &Invocation<'a>, tool: &Tool) -> Vec<String> {
        let mut targets = self.given_targets(invocation, tool);
        if targets.is_empty() {
            targets = self.configured_targets(&invocation.directory, &tool.paths_from);
        }
        if targets.is_empty() { vec![invocation.directory.clone()] } else { targets }
    }

    pub(super) fn given_targets(&self, invocation: &Invocation<'a>, tool: &Tool) -> Vec<String> {
        let (words, directory) = (&invocation.words, invocation.directory.as_str());
        let verbs = tool
            .command_patterns()
            .iter()
            .filter_map(|pattern| matched_length(pattern, words, tool))
            .max()
            .unwrap_or_default();
        let mut value_flags = tool.value_flags.clone();
        if let Some(check) = self.catalog.check(&tool.id) {
            value_flags.extend([&check.ignore_flags[..], &check.ignore_pattern_flags, &check.name_filters].concat());
        }
        let given = CommandLine::with_paths(words, &value_flags)
            .operands
            .into_iter()
            .skip(verbs)
            .filter(|word| !word.starts_with('!'));
        let mut targets = Vec::new();
        for word in given.flat_map(|word| if word.contains('{') { vec![word] } else { word.split(',').collect() }) {
            let word = word.split("::").next().unwrap_or(word).trim_end_matches("/...");
            let Some(path) = locate(directory, word) else {
                targets.extend((is_unknown(word) && !word.contains('/')).then(|| directory.to_owned()));
                continue;
            };
            let module = || {
                [path.clone(), paths::child(directory, &format!("src/{word}"))]
                    .into_iter()
                    .find_map(|it| self.tree.directory(&it.replace('.', "/")))
            };
            match self.tree.resolve(&path).or_else(module) {
                Some(real) if self.is_flag_value(real, word, words) => {}
                Some(real) => targets.push(real.to_owned()),
                // The shell's extended globs are read as far as their fixed beginning.
                None if word.contains('(') => {
                    targets.extend(paths::upward(&path).find(|it| !is_glob(it) && !it.contains('(')).map(str::to_owned))
                }
                None if is_glob(word)
                    || regex!(r"\.[a-z]{1,4}$").is_match(word) && !follows_flag(word, words)
                    || word.contains('/') && !word.contains(':') =>
                {
                    targets.push(path)
                }
                None => {}
            }
        }
        targets
    }

    pub(super) fn configured_targets(&self, directory: &str, extracts: &[Extract]) -> Vec<String> {
        let mut targets = Vec::new();
        let configured = extracts.iter().flat_map(|extract| self.extract(directory, extract));
        for written in configured.map(|it| it.value.replace("<rootDir>", ".")) {
            let named = written
                .split(|it| it == ' ' || it == ',' && !written.contains('{'))
                .filter(|it| !it.is_empty() && !it.starts_with('!'));
            targets.extend(
                named
                    .filter_map(|it| locate(directory, it))
                    .filter(|it| is_glob(it) || self.tree.resolve(it).is_some()),
            );
        }
        targets
    }

    /// A file that is not code, right after a flag, is that flag's value.
    fn is_flag_value(&self, real: &str, word: &str, words: &[String]) -> bool {
        follows_flag(word, words) && self.tree.file(real).is_some() && !layout::is_code(self.catalog, real)
    }

    /// A test runner is given tests, not sources: it covers the app whose tests those are.
    fn tests_cover(&self, invocation: &Invocation<'a>, targets: &[String], part: &Part<'a>) -> bool {
        let is_apart = |dir: &str| layout::is_foreign_directory(paths::strip(dir, part.app).unwrap_or(dir));
        targets.iter().map(|target| fixed_start(target)).any(|target| {
            let has_outside_test = || {
                self.outside_test_of(part).is_some_and(|test| {
                    paths::is_within(&test.path, target) || paths::is_within(target, paths::parent(&test.path))
                })
            };
            let starts_above = paths::is_within(part.app, &invocation.directory);
            (paths::is_within(part.app, target) && starts_above)
                || (self.apps().owns(part.app, target) && !is_apart(target))
                || has_outside_test()
        })
    }
}

/// Whether a word comes right after a flag that may take a value.
fn follows_flag(word: &str, words: &[String]) -> bool {
    let takes_none = &grammar().common.switches;
    words.windows(2).any(|pair| pair[1] == word && pair[0].starts_with('-') && !takes_none.is_match(&pair[0]))
}

fn is_most(files: &[&str], is_taken: impl Fn(&str) -> bool) -> bool {
    let taken = files.iter().filter(|file| is_taken(file)).count();
    taken > 0 && taken * 2 >= files.len()
}

pub(super) fn paths_cover(targets: &[impl AsRef<str>], part: &Part<'_>) -> bool {
    // Most targets lie in other apps, and compiling their globs would be wasted.
    let may_reach = |target: &&str| {
        let fixed = fixed_start(target);
        paths::is_within(part.app, fixed) || paths::is_within(fixed, part.app)
    };
    let targets: Vec<String> = targets.iter().map(AsRef::as_ref).filter(may_reach).map(str::to_owned).collect();
    if targets.is_empty() {
        return false;
    }
    let (takes_whole_app, set) = (targets.iter().any(|it| paths::is_within(part.app, it)), PathSet::new(targets));
    takes_whole_app || part.main_sources.iter().any(|files| is_most(files, |file| set.contains(file)))
}
