//! The `regex` crate, but for one thing: a group that took no part in a match is empty, where that crate panics.

use std::borrow::Cow;
use std::ops::{Deref, Index};

pub(crate) use regex::Match;

pub(crate) struct Regex(pub(super) regex::Regex);

pub(crate) struct Captures<'t>(Vec<Option<Match<'t>>>);

impl<'t> From<&regex::Captures<'t>> for Captures<'t> {
    fn from(groups: &regex::Captures<'t>) -> Self {
        Self(groups.iter().collect())
    }
}

impl<'t> Captures<'t> {
    pub(crate) fn get(&self, index: usize) -> Option<Match<'t>> {
        *self.0.get(index)?
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Option<Match<'t>>> {
        self.0.iter().copied()
    }
}

impl Index<usize> for Captures<'_> {
    type Output = str;

    fn index(&self, index: usize) -> &str {
        self.get(index).map_or("", |group| group.as_str())
    }
}

/// Text in which `$1` stands for a group, or a function of the groups.
pub(crate) trait Replacement {
    fn append(&mut self, groups: &regex::Captures<'_>, to: &mut String);
}

impl Replacement for &str {
    fn append(&mut self, groups: &regex::Captures<'_>, to: &mut String) {
        groups.expand(self, to);
    }
}

impl Replacement for String {
    fn append(&mut self, groups: &regex::Captures<'_>, to: &mut String) {
        groups.expand(self, to);
    }
}

impl<F: FnMut(&Captures<'_>) -> T, T: AsRef<str>> Replacement for F {
    fn append(&mut self, groups: &regex::Captures<'_>, to: &mut String) {
        to.push_str(self(&groups.into()).as_ref());
    }
}

struct Replacer<R>(R);

impl<R: Replacement> regex::Replacer for Replacer<R> {
    fn replace_append(&mut self, groups: &regex::Captures<'_>, to: &mut String) {
        self.0.append(groups, to);
    }
}

impl Deref for Regex {
    type Target = regex::Regex;

    fn deref(&self) -> &regex::Regex {
        &self.0
    }
}

impl Regex {
    pub(crate) fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.captures_at(text, 0)
    }

    pub(crate) fn captures_at<'t>(&self, text: &'t str, start: usize) -> Option<Captures<'t>> {
        self.0.captures_at(text, start).as_ref().map(Captures::from)
    }

    pub(crate) fn captures_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        self.0.captures_iter(text).map(|groups| Captures::from(&groups))
    }

    pub(crate) fn replace<'t>(&self, text: &'t str, with: impl Replacement) -> Cow<'t, str> {
        self.0.replace(text, Replacer(with))
    }

    pub(crate) fn replace_all<'t>(&self, text: &'t str, with: impl Replacement) -> Cow<'t, str> {
        self.0.replace_all(text, Replacer(with))
    }
}
