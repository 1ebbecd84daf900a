//! Where a tool finds its configuration, and the settings that take its teeth out.

use serde::Deserialize;

use super::{Clause, Extract};
use crate::pattern::Pattern;

/// `[settings.<tool id>]` in a stack file.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolSettings {
    /// In the tool's own order. It reads only the first that a directory has.
    /// With none, its switches are looked for in the build files.
    pub(crate) files: Vec<SettingsFile>,
    /// Flags that name another file.
    pub(crate) named_by: Vec<String>,
    /// Settings with which it checks nothing.
    pub(crate) off: Vec<Switch>,
    /// Arguments that turn checks on again, whatever the file says.
    pub(crate) on_with: Option<Pattern>,
    /// Settings with which it succeeds whatever it finds.
    pub(crate) advisory: Vec<Switch>,
    pub(crate) removed_commands: Vec<RemovedCommand>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SettingsFile {
    pub(crate) name: String,
    /// The key path without which the tool passes the file over.
    pub(crate) section: Option<String>,
    pub(crate) removed_in: Option<Release>,
    /// The file is read only where one of these finds something, such as a plugin.
    #[serde(default)]
    pub(crate) only_with: Vec<Extract>,
}

/// A setting: a value at one of `keys` that `matches`, or with no keys a text that does.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Switch {
    /// The name of the file in which it has this meaning. The default is any.
    pub(crate) file: Option<String>,
    pub(crate) keys: Vec<String>,
    pub(crate) matches: Option<Pattern>,
    /// Text in the same file that takes it back.
    pub(crate) unless: Option<Pattern>,
    pub(crate) since: Option<Release>,
    /// Follows the file's name in a finding. The default is "turns every check off".
    pub(crate) what: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RemovedCommand {
    /// Over the program and its arguments.
    pub(crate) matches: Pattern,
    pub(crate) removed_in: Release,
}

/// A version of a package, and every later one.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Release {
    pub(crate) package: String,
    pub(crate) version: String,
    /// What selects such a version without declaring the package.
    #[serde(default)]
    pub(crate) shown_by: Vec<Extract>,
}

/// How a stack's tests come to measure coverage.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Coverage {
    /// Over a program and its arguments.
    pub(crate) commands: Option<Pattern>,
    /// Where one of these holds, any run of the tests measures it.
    pub(crate) settings: Vec<Clause>,
}

/// The folders in which a cross-platform app keeps the native projects that only launch it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AppShells {
    pub(crate) directories: Vec<String>,
    /// What marks such an app, in the directory that holds those.
    pub(crate) beside: Extract,
}

impl ToolSettings {
    pub(super) fn patterns(&self) -> Vec<&Pattern> {
        let mut patterns = Vec::from_iter(&self.on_with);
        let mut releases = Vec::new();
        for file in &self.files {
            patterns.extend(file.only_with.iter().flat_map(|extract| &extract.pattern));
            releases.extend(&file.removed_in);
        }
        for switch in self.off.iter().chain(&self.advisory) {
            patterns.extend(switch.matches.iter().chain(&switch.unless));
            releases.extend(&switch.since);
        }
        for command in &self.removed_commands {
            patterns.push(&command.matches);
            releases.push(&command.removed_in);
        }
        for release in releases {
            patterns.extend(release.shown_by.iter().flat_map(|extract| &extract.pattern));
        }
        patterns
    }
}
