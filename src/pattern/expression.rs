//! The part of the `regex` crate's interface that is used here, over an engine that is cheap to build.

use std::borrow::Cow;
use std::ops::{Index, Range};

use regex_automata::util::interpolate;
use regex_automata::{Anchored, Input};

use super::engine::{Engine, Slot};

pub(crate) struct Regex(Box<Engine>);

#[derive(Clone, Copy)]
pub(crate) struct Match<'t> {
    text: &'t str,
    start: usize,
    end: usize,
}

pub(crate) struct Captures<'t> {
    text: &'t str,
    slots: Vec<Slot>,
}

impl<'t> Match<'t> {
    pub(crate) fn start(&self) -> usize {
        self.start
    }

    pub(crate) fn end(&self) -> usize {
        self.end
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn as_str(&self) -> &'t str {
        &self.text[self.range()]
    }
}

fn group<'t>(text: &'t str, slots: &[Slot], index: usize) -> Option<Match<'t>> {
    Some(Match { text, start: (*slots.get(2 * index)?)?.get(), end: (*slots.get(2 * index + 1)?)?.get() })
}

impl<'t> Captures<'t> {
    pub(crate) fn get(&self, index: usize) -> Option<Match<'t>> {
        group(self.text, &self.slots, index)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Option<Match<'t>>> {
        (0..self.slots.len() / 2).map(|index| self.get(index))
    }
}

/// A group that took no part is empty.
impl Index<usize> for Captures<'_> {
    type Output = str;

    fn index(&self, index: usize) -> &str {
        self.get(index).map_or("", |it| it.as_str())
    }
}

/// Text in which `$1` stands for a group, or a function of the groups.
pub(crate) trait Replacement {
    fn append(&mut self, groups: &Captures<'_>, to: &mut String);
}

impl Replacement for &str {
    fn append(&mut self, groups: &Captures<'_>, to: &mut String) {
        interpolate::string(self, |index, to| to.push_str(&groups[index]), |_| None, to);
    }
}

impl Replacement for String {
    fn append(&mut self, groups: &Captures<'_>, to: &mut String) {
        self.as_str().append(groups, to);
    }
}

impl<F: FnMut(&Captures<'_>) -> T, T: AsRef<str>> Replacement for F {
    fn append(&mut self, groups: &Captures<'_>, to: &mut String) {
        to.push_str(self(groups).as_ref());
    }
}

impl Regex {
    pub(super) fn new(source: &str) -> Result<Self, String> {
        Engine::new(source).map(|engine| Self(Box::new(engine)))
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.0.note_text(text);
        self.0.search(&Input::new(text), &mut [])
    }

    pub(crate) fn find<'t>(&self, text: &'t str) -> Option<Match<'t>> {
        self.find_iter(text).next()
    }

    pub(crate) fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.captures_iter(text).next()
    }

    pub(crate) fn find_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Match<'t>> {
        self.each(text, [None; 2]).filter_map(move |slots| group(text, &slots, 0))
    }

    pub(crate) fn captures_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        self.each(text, vec![None; self.0.slot_count()]).map(move |slots| Captures { text, slots })
    }

    /// The groups of a match that `find_iter` gave. They cost ten times what finding it did.
    pub(crate) fn groups_of<'t>(&self, found: Match<'t>) -> Captures<'t> {
        let mut slots = vec![None; self.0.slot_count()];
        self.0.search(&Input::new(found.text).range(found.range()).anchored(Anchored::Yes), &mut slots);
        Captures { text: found.text, slots }
    }

    /// The slots of each match. An empty match where the last one ended is none.
    fn each<S: AsMut<[Slot]> + Clone>(&self, text: &str, mut slots: S) -> impl Iterator<Item = S> {
        self.0.note_text(text);
        let (mut from, mut last_end) = (0, None);
        std::iter::from_fn(move || {
            loop {
                slots.as_mut().fill(None);
                (from <= text.len() && self.0.search(&Input::new(text).range(from..), slots.as_mut())).then_some(())?;
                let whole = group(text, slots.as_mut(), 0)?;
                if last_end.replace(whole.end) != Some(whole.end) {
                    from = whole.end;
                    return Some(slots.clone());
                }
                from += 1;
            }
        })
    }

    pub(crate) fn replace<'t>(&self, text: &'t str, with: impl Replacement) -> Cow<'t, str> {
        self.replace_first(text, 1, with)
    }

    pub(crate) fn replace_all<'t>(&self, text: &'t str, with: impl Replacement) -> Cow<'t, str> {
        self.replace_first(text, usize::MAX, with)
    }

    fn replace_first<'t>(&self, text: &'t str, count: usize, mut with: impl Replacement) -> Cow<'t, str> {
        let (mut replaced, mut end) = (String::new(), None);
        for groups in self.captures_iter(text).take(count) {
            let Some(whole) = groups.get(0) else { continue };
            replaced.push_str(&text[end.unwrap_or_default()..whole.start]);
            with.append(&groups, &mut replaced);
            end = Some(whole.end);
        }
        end.map_or(Cow::Borrowed(text), |end| Cow::Owned(replaced + &text[end..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_matches_never_repeat_or_split_a_character() {
        assert_eq!(Regex::new("a*").unwrap().replace_all("éaab", "<$0>"), "<>é<aa>b<>");
    }
}
