//! How a lockfile is told from another file of its name.

use serde::Deserialize;

use crate::pattern::Pattern;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LockfileFormat {
    pub(crate) names: Vec<String>,
    /// What every text file of this kind holds.
    pub(crate) mark: Pattern,
    pub(crate) syntax: Option<LockfileSyntax>,
    #[serde(default)]
    pub(crate) is_binary: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LockfileSyntax {
    Json,
    Toml,
    Yaml,
}
