//! Regular expressions that compile on first use, name wildcards and path globs.

mod engine;
mod expression;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

pub(crate) use expression::{Captures, Match, Regex};

use crate::support::paths;

/// A regular expression literal, compiled once.
macro_rules! regex {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<crate::pattern::Regex> =
            std::sync::LazyLock::new(|| crate::pattern::compile($source).expect("a built-in pattern is valid"));
        &*COMPILED
    }};
}
pub(crate) use regex;

/// Compiles with ASCII meanings for `\w`, `\d`, `\s` and `\b`: the Unicode ones take milliseconds each to build.
pub(crate) fn compile(source: &str) -> Result<Regex, String> {
    let mut ascii = String::with_capacity(source.len() * 2);
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            ascii.push(character);
            continue;
        }
        match characters.next() {
            Some('w') => ascii.push_str("[[:word:]]"),
            Some('W') => ascii.push_str("[[:^word:]]"),
            Some('d') => ascii.push_str("[[:digit:]]"),
            Some('D') => ascii.push_str("[[:^digit:]]"),
            Some('s') => ascii.push_str("[[:space:]]"),
            Some('S') => ascii.push_str("[[:^space:]]"),
            Some('b') => ascii.push_str(r"(?-u:\b)"),
            escaped => ascii.extend(std::iter::once('\\').chain(escaped)),
        }
    }
    Regex::new(&ascii)
}

/// A regular expression from a data file. One that does not compile matches nothing; validation reports it.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct Pattern {
    source: String,
    compiled: OnceLock<Option<Regex>>,
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.source.fmt(out)
    }
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Pattern {
    pub(crate) fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| compile(&self.source).ok()).as_ref()
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text))
    }

    /// The first group that took part in each match, or else the whole match.
    pub(crate) fn finds<'t>(&self, text: &'t str) -> impl Iterator<Item = Match<'t>> {
        self.regex()
            .into_iter()
            .flat_map(move |regex| regex.captures_iter(text))
            .filter_map(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)))
    }

    /// Like `finds`, for the few matches whose whole text is wanted.
    pub(crate) fn finds_where<'t>(&self, text: &'t str, is_wanted: impl Fn(&str) -> bool) -> Vec<Match<'t>> {
        let Some(regex) = self.regex() else { return Vec::new() };
        let wanted = regex.find_iter(text).filter(|it| is_wanted(it.as_str())).map(|it| regex.groups_of(it));
        wanted.filter_map(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0))).collect()
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        compile(&self.source).map(drop).map_err(|error| format!("the pattern `{}` is invalid: {error}", self.source))
    }
}

/// Matches a name against a pattern in which `*` stands for any text, ignoring ASCII case.
#[inline]
pub(crate) fn wildcard(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    // Nearly every name is told from a pattern by its first or last byte.
    let fits =
        |wanted: Option<&u8>, found: Option<&u8>| wanted.zip(found).is_none_or(|(a, b)| *a == b'*' || a | 32 == b | 32);
    fits(pattern.last(), name.last()) && fits(pattern.first(), name.first()) && matches_with_stars(pattern, name)
}

fn matches_with_stars(pattern: &[u8], name: &[u8]) -> bool {
    let (mut p, mut n, mut retry) = (0, 0, None);
    while n < name.len() {
        if pattern.get(p) == Some(&b'*') {
            p += 1;
            retry = Some((p, n));
        } else if pattern.get(p).is_some_and(|byte| byte.eq_ignore_ascii_case(&name[n])) {
            (p, n) = (p + 1, n + 1);
        } else if let Some((after_star, from)) = retry {
            (p, n) = (after_star, from + 1);
            retry = Some((p, n));
        } else {
            return false;
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}

pub(crate) fn any_wildcard(patterns: &[impl AsRef<str>], name: &str) -> bool {
    patterns.iter().any(|pattern| wildcard(pattern.as_ref(), name))
}

pub(crate) fn is_glob(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'{' | b'['))
}

/// A path, or the directory in which a glob starts to vary.
pub(crate) fn fixed_start(glob: &str) -> &str {
    paths::upward(glob).find(|it| !is_glob(it)).unwrap_or_default()
}

/// A path glob in which only `**` crosses directories.
pub(crate) fn path_glob(pattern: &str) -> Option<Arc<GlobMatcher>> {
    // Compiling panics past the regex size limit, which no real glob comes near.
    if pattern.len() > 1000 || pattern.matches('{').count() > 20 {
        return None;
    }
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Option<Arc<GlobMatcher>>>> = RefCell::default();
    }
    let compile = || Some(Arc::new(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher()));
    COMPILED.with_borrow_mut(|compiled| compiled.entry(pattern.to_owned()).or_insert_with(compile).clone())
}

/// Files named by directories, paths and globs.
pub(crate) struct PathSet {
    prefixes: Vec<String>,
    /// Each with its fixed start taken off, so that the apps of a monorepo share what is compiled.
    globs: Vec<(String, Arc<GlobMatcher>)>,
}

impl PathSet {
    pub(crate) fn new(patterns: Vec<String>) -> Self {
        let (globs, prefixes): (Vec<_>, Vec<_>) = patterns.into_iter().partition(|pattern| is_glob(pattern));
        let split = |glob: &String| {
            let start = fixed_start(glob);
            Some((start.to_owned(), path_glob(paths::strip(glob, start)?)?))
        };
        Self { prefixes, globs: globs.iter().filter_map(split).collect() }
    }

    pub(crate) fn contains(&self, path: &str) -> bool {
        let matches = |(start, glob): &(String, Arc<GlobMatcher>)| {
            paths::strip(path, start)
                .is_some_and(|rest| paths::upward(rest).any(|it| !it.is_empty() && glob.is_match(it)))
        };
        self.prefixes.iter().any(|prefix| paths::is_within(path, prefix)) || self.globs.iter().any(matches)
    }
}

/// Rules in the form of `.gitignore`, which most tools' ignore lists share.
pub(crate) struct IgnoreRules(Gitignore);

impl IgnoreRules {
    pub(crate) fn new<'r>(rules: impl IntoIterator<Item = &'r str>) -> Self {
        let mut builder = GitignoreBuilder::new("");
        for rule in rules {
            // A rule that is no valid glob ignores nothing, as in git.
            builder.add_line(None, rule).ok();
        }
        Self(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    /// The rule that ignores a file, as it is written.
    pub(crate) fn rule_for(&self, path: &str) -> Option<&str> {
        let found = self.0.matched_path_or_any_parents(path.trim_start_matches('/'), false);
        found.inner().copied().filter(|_| found.is_ignore()).map(|rule| rule.original())
    }
}

/// The offsets at which `word` stands in `text` with no letter, digit or underscore beside it.
pub(crate) fn word_offsets<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_word_byte = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |&at| {
        !word.is_empty()
            && !is_word_byte(at.checked_sub(1).and_then(|before| text.as_bytes().get(before)))
            && !is_word_byte(text.as_bytes().get(at + word.len()))
    })
}

pub(crate) fn has_word(text: &str, word: &str) -> bool {
    word_offsets(text, word).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_backtrack_and_ignore_case() {
        assert!(wildcard("requirements*.txt", "Requirements-dev.txt"));
        assert!(wildcard("*.config.*", "a.b.config.js"));
        assert!(!wildcard("*.csproj", "a.csproj.user"));
    }

    #[test]
    fn a_word_is_not_part_of_a_longer_one() {
        assert!(has_word("set `PORT`.", "PORT"));
        assert!(!has_word("SMTP_PORT and PORTS", "PORT"));
    }
}
