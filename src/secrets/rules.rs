//! `masking/credentials.toml`, typed.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::Deserialize;

use crate::pattern::{Match, Pattern};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rules {
    pub(super) names: Names,
    pub(super) issued: Form,
    pub(super) forms: Vec<Form>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Names {
    pub(super) secret: Vec<String>,
    pub(super) secret_endings: Vec<String>,
    pub(super) doubtful: Vec<String>,
    pub(super) key_kinds: Vec<String>,
    pub(super) about: Vec<String>,
    pub(super) switches: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    signs: Vec<String>,
    pattern: Pattern,
}

impl Form {
    pub(super) fn finds<'t>(&self, text: &'t str) -> Vec<Match<'t>> {
        if !self.signs.iter().any(|sign| text.contains(sign)) {
            return Vec::new();
        }
        self.pattern.finds(text).collect()
    }
}

pub(super) static RULES: LazyLock<Rules> = LazyLock::new(|| {
    toml::from_str(include_str!("../../masking/credentials.toml")).expect("the embedded data is valid")
});

/// Every string of a report is masked, and nearly all are ruled out by one search for the words that could matter.
pub(super) static ANY_SIGN: LazyLock<AhoCorasick> =
    LazyLock::new(|| searcher(RULES.forms.iter().chain([&RULES.issued]).flat_map(|form| &form.signs)));

pub(super) static ANY_NAME: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let Names { secret, secret_endings, doubtful, .. } = &RULES.names;
    searcher(secret.iter().chain(secret_endings).chain(doubtful))
});

fn searcher<'w>(words: impl Iterator<Item = &'w String>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA)).prefilter(false);
    builder.build(words).expect("a few short words fit")
}

#[cfg(test)]
mod tests {
    use super::RULES;

    #[test]
    fn every_pattern_compiles() {
        for form in RULES.forms.iter().chain([&RULES.issued]) {
            assert_eq!(form.pattern.validate(), Ok(()));
        }
    }
}
