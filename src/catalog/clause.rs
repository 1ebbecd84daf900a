//! The small language in which rows and catch-alls say what passes.

use serde::Deserialize;

use super::{Lockfiles, Release, Role};
use crate::pattern::Pattern;

#[derive(Debug, Deserialize)]
#[serde(try_from = "Written")]
pub(crate) struct Clause {
    pub(crate) test: Test,
    /// What the clause asks for, to finish "… but there is no " in a near miss.
    pub(crate) what: Option<String>,
    /// Replaces the row's next step when this clause is the nearest miss.
    pub(crate) next: Option<String>,
}

#[derive(Debug)]
pub(crate) enum Test {
    All(Vec<Clause>),
    Any(Vec<Clause>),
    File(FileClause),
    /// One of these packages is a declared dependency.
    Dependency(Vec<String>),
    /// One of these tools resolves and has what it needs.
    Tool(Vec<String>),
    Command(CommandClause),
    Rule {
        linter: String,
        rules: Vec<String>,
    },
    Predicate(String),
}

/// A file with content, or with a value at one of `keys`, that matches.
#[derive(Debug)]
pub(crate) struct FileClause {
    pub(crate) names: Vec<String>,
    pub(crate) look: Look,
    pub(crate) keys: Vec<String>,
    /// The tool that must really read the file, and check something with it.
    pub(crate) read_by: Option<String>,
    /// The release from which the setting has no effect.
    pub(crate) removed_in: Option<Release>,
    /// Text in any of the files that takes the setting back.
    pub(crate) unless: Option<Pattern>,
    pub(crate) matches: Option<Pattern>,
    pub(crate) at_least: Option<f64>,
}

/// A declared command that runs one of the tools, or any tool with the role, over the app.
#[derive(Debug)]
pub(crate) struct CommandClause {
    pub(crate) tools: Vec<String>,
    pub(crate) role: Option<Role>,
    pub(crate) in_ci: bool,
    /// It must not rewrite files unnoticed.
    pub(crate) checks: bool,
    /// The tool must resolve. True unless a clause says otherwise.
    pub(crate) resolves: bool,
    /// Its failure must not be swallowed.
    pub(crate) can_fail: bool,
    pub(crate) matches: Option<Pattern>,
    pub(crate) at_least: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Look {
    /// Beside the manifest or in any directory above.
    #[default]
    Up,
    /// Beside the manifest.
    Here,
    /// Beside the manifest, or at the root of a workspace that has it as a member.
    Workspace,
    /// At any depth in the app.
    Inside,
    /// The app's build files, with what they inherit.
    Build,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    all: Option<Vec<Clause>>,
    any: Option<Vec<Clause>>,
    file: Option<Vec<String>>,
    lockfile_of: Option<Lockfiles>,
    dependency: Option<Vec<String>>,
    tool: Option<Vec<String>>,
    command: Option<Vec<String>>,
    role: Option<Role>,
    linter: Option<String>,
    predicate: Option<String>,
    look: Option<Look>,
    keys: Option<Vec<String>>,
    read_by: Option<String>,
    removed_in: Option<Release>,
    unless: Option<Pattern>,
    matches: Option<Pattern>,
    at_least: Option<f64>,
    in_ci: Option<bool>,
    checks: Option<bool>,
    can_fail: Option<bool>,
    resolves: Option<bool>,
    rules: Option<Vec<String>>,
    what: Option<String>,
    next: Option<String>,
}

impl TryFrom<Written> for Clause {
    type Error = String;

    fn try_from(mut it: Written) -> Result<Self, String> {
        if let Some(lockfiles) = it.lockfile_of.take() {
            it.file.get_or_insert_default().extend_from_slice(&lockfiles);
        }
        let test = if let Some(names) = it.file.take() {
            Test::File(FileClause {
                names,
                look: it.look.take().unwrap_or_default(),
                keys: it.keys.take().unwrap_or_default(),
                read_by: it.read_by.take(),
                removed_in: it.removed_in.take(),
                unless: it.unless.take(),
                matches: it.matches.take(),
                at_least: it.at_least.take(),
            })
        } else if it.command.is_some() || it.role.is_some() {
            Test::Command(CommandClause {
                tools: it.command.take().unwrap_or_default(),
                role: it.role.take(),
                in_ci: it.in_ci.take().unwrap_or_default(),
                checks: it.checks.take().unwrap_or_default(),
                resolves: it.resolves.take().unwrap_or(true),
                can_fail: it.can_fail.take().unwrap_or_default(),
                matches: it.matches.take(),
                at_least: it.at_least.take(),
            })
        } else if let Some(linter) = it.linter.take() {
            Test::Rule { linter, rules: it.rules.take().ok_or("`linter` needs `rules`")? }
        } else {
            (it.all.take().map(Test::All))
                .or_else(|| it.any.take().map(Test::Any))
                .or_else(|| it.dependency.take().map(Test::Dependency))
                .or_else(|| it.tool.take().map(Test::Tool))
                .or_else(|| it.predicate.take().map(Test::Predicate))
                .ok_or("a clause needs one of all, any, file, dependency, tool, command, role, linter, predicate")?
        };
        let left_over = [
            ("all", it.all.is_some()),
            ("any", it.any.is_some()),
            ("dependency", it.dependency.is_some()),
            ("tool", it.tool.is_some()),
            ("command", it.command.is_some()),
            ("role", it.role.is_some()),
            ("linter", it.linter.is_some()),
            ("predicate", it.predicate.is_some()),
            ("look", it.look.is_some()),
            ("keys", it.keys.is_some()),
            ("read_by", it.read_by.is_some()),
            ("removed_in", it.removed_in.is_some()),
            ("unless", it.unless.is_some()),
            ("matches", it.matches.is_some()),
            ("at_least", it.at_least.is_some()),
            ("in_ci", it.in_ci.is_some()),
            ("checks", it.checks.is_some()),
            ("can_fail", it.can_fail.is_some()),
            ("resolves", it.resolves.is_some()),
            ("rules", it.rules.is_some()),
        ];
        match left_over.iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) => Err(format!("`{key}` does not belong in this kind of clause")),
            None => Ok(Self { test, what: it.what, next: it.next }),
        }
    }
}
