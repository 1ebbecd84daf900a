//! How to tell from its configuration which rules a linter has on, where patterns are enough for that.

use serde::Deserialize;

use crate::pattern::Pattern;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Linter {
    /// The id of its tool.
    pub(crate) tool: String,
    /// The nearest of these is its configuration, unless one of `config_flags` names another.
    pub(crate) files: Vec<String>,
    #[serde(default)]
    pub(crate) config_flags: Vec<String>,
    /// The rules that are on where nothing names them.
    #[serde(default)]
    pub(crate) defaults: Vec<String>,
    /// It finds the name of each rule that the configuration mentions.
    pub(crate) rule: Pattern,
    /// It finds the name of each rule that is turned off in place.
    pub(crate) off: Option<Pattern>,
    /// It finds the start of a bracketed list of rules that are off.
    pub(crate) off_list: Option<Pattern>,
    /// It finds the start of a bracketed list that replaces the defaults.
    pub(crate) only_list: Option<Pattern>,
    /// Flags that limit a run to some rules, and flags that take some out.
    #[serde(default)]
    pub(crate) only_flags: Vec<String>,
    #[serde(default)]
    pub(crate) skip_flags: Vec<String>,
}

impl Linter {
    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        [&self.off, &self.off_list, &self.only_list].into_iter().flatten().chain([&self.rule])
    }
}
