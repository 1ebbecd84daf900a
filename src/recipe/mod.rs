//! How each stack is installed, run and mended: the data in `recipes/`, fitted to one repository.
//!
//! Only `--fix` and `--run-checks` read it, so a plain scan does not pay for it.

mod commands;
mod packages;
mod project;
mod python;
mod rust;
mod search;
mod seen;
mod selection;
mod tasks;
mod version;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub(crate) use commands::{Purpose, Step};
pub(crate) use packages::Weight;
pub(crate) use project::{Project, projects, quoted};
pub(crate) use search::Seat;
pub(crate) use selection::{by_part, steps, steps_within};
pub(crate) use version::{Standing, numbers};

use crate::catalog::{self, Extract, Lockfiles, Role};
use crate::pattern::Pattern;
use crate::support::paths;

const CATCH_ALL: &str = "catch-all";

/// Python as this system has it, for the commands that `--run-checks` runs.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
pub(crate) const VENV_PROGRAMS: &str = if cfg!(windows) { ".venv/Scripts" } else { ".venv/bin" };

/// Text with `{placeholders}`. One that a project has no word for makes the whole text void.
pub(crate) type Template = String;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recipe {
    words: BTreeMap<String, Template>,
    /// The first whose file is there is in use, and else the first without files.
    managers: Vec<Manager>,
    /// Files among which the stack's commands cannot choose, where one directory has several.
    targets: Vec<String>,
    /// Whether a manager's file counts in any directory above, and not only at a workspace's root.
    looks_up: bool,
    /// The commands to name where no task or script does the job, for tools that the repository has.
    usual: Vec<Usual>,
    /// Those that are worth naming although nothing runs them, in a new CI job, where there is no CI, or where
    /// their `files` show the tool to be set up.
    always: Vec<Usual>,
    /// By program, the flag with which it runs once where it would watch.
    run_once: BTreeMap<String, String>,
    /// The extensions of the languages whose tools a CI machine has with no setup step. Only in the catch-all file.
    preinstalled: Vec<String>,
    /// Only in the catch-all file.
    pub(crate) repetitive: Repetitive,
    versions: Versions,
    /// By the id of a test runner.
    pub(crate) collect: BTreeMap<String, Collection>,
    /// By signal, best first.
    pub(crate) fixes: BTreeMap<String, Vec<Remedy>>,
    /// By signal, the script or pipeline that gathers its remedies. Only in the catch-all file.
    pub(crate) outputs: BTreeMap<String, Output>,
}

/// Wildcards for the names of code that repeats itself by design.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Repetitive {
    pub(crate) folders: Vec<String>,
    pub(crate) files: Vec<String>,
    /// The flags that leave out a list of globs, and one folder. `{}` stands for that.
    pub(crate) ignored: String,
    pub(crate) excluded: String,
}

/// A stack's stock command, and what it takes for granted.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Usual {
    run: Template,
    /// One of these must be where it runs, and its text must match.
    files: Vec<String>,
    matches: Option<Pattern>,
    /// The nearest of these, if there is one, must be where it runs, and its text must not match `unless`.
    configured_by: Vec<String>,
    unless: Option<Pattern>,
    /// One of these must be installed, where only some of its tool's packages bring this very program.
    packages: Vec<String>,
    /// It is no build command, although it builds too.
    only_tests: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Output {
    pub(crate) name: String,
    pub(crate) title: String,
    /// Of the tools that do the same job.
    pub(crate) role: Option<Role>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Manager {
    /// It is in use where one of these lockfiles or files is.
    lockfile_of: Lockfiles,
    files: Vec<String>,
    matches: Option<Pattern>,
    /// A file that must lie beside it, as a wrapper script cannot start without its own files.
    needs: Option<String>,
    words: BTreeMap<String, Template>,
    /// The steps that set it up on GitHub Actions.
    pub(crate) setup: Vec<SetupStep>,
    /// What keeps a checked command inside its checkout, and from changing the install.
    pub(crate) environment: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SetupStep {
    pub(crate) uses: String,
    #[serde(default)]
    pub(crate) with: BTreeMap<String, Template>,
}

/// Where the runtime's version stands.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Versions {
    pinned: Vec<Extract>,
    used: Vec<Extract>,
    least: Vec<Extract>,
}

/// The form of a test command that loads the tests and runs none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Collection {
    /// The program that the declared command must start, where the tool goes by several.
    pub(crate) program: Option<String>,
    pub(crate) run: Template,
    /// The flags to take over from the declared command, with their values. Without this it runs in each app.
    pub(crate) keeps: Option<Vec<String>>,
    /// Like `keeps`, for flags that have no value.
    #[serde(default)]
    pub(crate) switches: Vec<String>,
    /// Flags that are left out with their values, which could otherwise be taken for paths.
    #[serde(default)]
    pub(crate) drops: Vec<String>,
    /// What the output of a true collection error has, and that of a missing tool or a wrong flag has not.
    pub(crate) error: Pattern,
    /// What the output has where the cause may be the host's all the same.
    pub(crate) innocent: Option<Pattern>,
    /// The variables that make `python -m` act as the tool's own program, where that is what is declared.
    #[serde(default)]
    pub(crate) unless_module: BTreeMap<String, String>,
    /// Where tests can import what a build makes: what the output has when that is what they lack.
    pub(crate) unbuilt: Option<Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Remedy {
    /// One of these tools must be a dependency or be run already.
    #[serde(default)]
    pub(crate) with: Vec<String>,
    /// A pipeline must have this word in it.
    pub(crate) in_ci: Option<String>,
    /// No such file may be in force.
    #[serde(default)]
    pub(crate) unless: Vec<String>,
    #[serde(default)]
    pub(crate) at: Place,
    #[serde(rename = "do")]
    pub(crate) action: Action,
    /// What the maintainer should weigh before accepting it.
    pub(crate) caveat: Option<Template>,
    /// Like `caveat`, and it keeps the remedy off the safe branch.
    pub(crate) doubt: Option<String>,
    /// Where either is given, the doubt holds only with one of these dependencies, or with code in such a folder.
    #[serde(default)]
    pub(crate) doubt_with: Vec<String>,
    #[serde(default)]
    pub(crate) doubt_beside: Vec<String>,
    /// The signal whose script or pipeline it goes into, where that gets the same command.
    pub(crate) output: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Place {
    /// Beside the app's own manifest.
    #[default]
    App,
    Workspace,
    Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Action {
    /// Lines of the signal's standalone script. `prepare` runs once, and `run` where the sources are.
    Script {
        needs: Template,
        #[serde(default)]
        prepare: Vec<Template>,
        run: Vec<Template>,
    },
    /// A script of package.json or composer.json.
    Task {
        name: String,
        run: Template,
    },
    /// A step of a new CI job.
    Ci(Template),
    /// Rules for the linter's configuration that is in force.
    Ruff(Vec<String>),
    Golangci(String),
    /// A core rule of ESLint, as a warning with its default options.
    Eslint(String),
    /// A dotted key of the nearest such JSON file, where it is not set.
    Json {
        files: Vec<String>,
        key: String,
        value: String,
    },
    CargoLint {
        tool: String,
        name: String,
        level: String,
    },
    Msbuild(Vec<(String, String)>),
    /// Lines for the end of the nearest such file, which is made if there is none.
    Append {
        file: String,
        text: Template,
    },
    Create {
        file: String,
        text: Template,
    },
    /// Steps for a person, where no diff is honest.
    Steps(Vec<Template>),
}

static RECIPES: LazyLock<BTreeMap<&str, Recipe>> = LazyLock::new(|| {
    let read = |(path, text): &(&'static str, &str)| {
        (paths::stem(path), catalog::read_embedded(path, text).expect("the embedded recipes are valid"))
    };
    catalog::RECIPE_FILES.iter().map(read).collect()
});

impl Manager {
    /// The files that show it to be in use.
    fn markers(&self) -> Vec<&String> {
        self.lockfile_of.iter().chain(&self.files).collect()
    }
}

impl Usual {
    /// Whether its program comes from the project's install, and not from the machine.
    fn starts_an_installed_tool(&self) -> bool {
        self.run.starts_with("{exec}") || self.run.starts_with("{bin}")
    }

    /// Whether it has paths that are written from the project's own directory.
    fn names_own_paths(&self) -> bool {
        self.run.contains("{sources}") || self.run.contains("{sole_tests}")
    }
}

impl Collection {
    pub(crate) fn keeps_flag(&self, flag: &str) -> bool {
        self.keeps.iter().flatten().any(|it| it == flag)
    }
}

impl Recipe {
    /// A stack without a recipe has only the catch-all.
    fn of(stack_id: &str) -> &'static Self {
        RECIPES.get(stack_id).unwrap_or_else(|| Self::catch_all())
    }

    pub(crate) fn catch_all() -> &'static Self {
        &RECIPES[CATCH_ALL]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn every_recipe_names_only_what_the_catalog_has() {
        let catalog = Catalog::built_in();
        assert_eq!(RECIPES.len(), catalog.files().count());
        for (id, recipe) in RECIPES.iter() {
            assert!(catalog.files().any(|stack| stack.id == *id), "{id}");
            let remedies = recipe.fixes.values().flatten();
            for tool in recipe.collect.keys().chain(remedies.flat_map(|remedy| &remedy.with)) {
                assert!(catalog.tool(tool).is_some(), "{id}: {tool}");
            }
            for signal in recipe.fixes.keys() {
                assert!(catalog.signal(signal).is_some(), "{id}: {signal}");
            }
            let versions = [&recipe.versions.pinned, &recipe.versions.used, &recipe.versions.least];
            let patterns = (versions.into_iter().flatten().flat_map(|it| &it.pattern))
                .chain(recipe.managers.iter().flat_map(|it| &it.matches))
                .chain(recipe.usual.iter().chain(&recipe.always).flat_map(|it| &it.matches))
                .chain(recipe.collect.values().flat_map(|it| it.unbuilt.iter().chain(&it.innocent).chain([&it.error])));
            patterns.for_each(|pattern| assert_eq!(pattern.validate(), Ok(()), "{id}"));
        }
    }
}
