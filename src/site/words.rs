//! `site/words.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::ars::embedded;
use crate::pattern::Pattern;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Words {
    pub(super) version: String,
    pub(super) answering_agents: Vec<String>,
    pub(super) training_agents: Vec<String>,
    vague_names: Vec<String>,
    pub(super) actions: Vec<String>,
    pub(super) broad_scopes: Vec<String>,
    pub(super) capabilities: Capabilities,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Capabilities {
    pub(super) untrusted_input: Pattern,
    pub(super) private_data: Pattern,
    pub(super) side_effects: Pattern,
}

pub(super) static WORDS: LazyLock<Words> = LazyLock::new(|| embedded(include_str!("../../site/words.toml")));

impl Words {
    pub(super) fn ai_agents(&self) -> impl Iterator<Item = &String> {
        self.answering_agents.iter().chain(&self.training_agents)
    }

    /// Empty, only a symbol, or a stock phrase.
    pub(super) fn is_vague(&self, name: &str) -> bool {
        let words = name.trim_matches(|it: char| !it.is_alphanumeric()).to_lowercase();
        words.is_empty() || self.vague_names.contains(&words)
    }
}
