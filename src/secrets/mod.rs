//! Tells credentials by their names and their look, so that they are reported and never printed.

mod named;
mod rules;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use named::NameKind;
use rules::{ANY_SIGN, RULES};
pub(crate) use values::looks_live;

const MASK: &str = "***";

/// Where the credentials of a text stand, in order. They may overlap.
pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = named::find(text);
    if ANY_SIGN.is_match(text) {
        for form in RULES.forms.iter().chain([&RULES.issued]) {
            let literals = form.finds(text).into_iter().filter(|value| values::is_literal(value.as_str()));
            found.extend(literals.map(|value| value.range()));
        }
    }
    found.sort_by_key(|range| range.start);
    found
}

/// `text` with `***` for each credential.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut end) = (String::with_capacity(text.len()), 0);
    for range in found {
        if range.start >= end {
            masked.push_str(&text[end..range.start]);
            masked.push_str(MASK);
        }
        end = end.max(range.end);
    }
    Cow::Owned(masked + &text[end..])
}

/// Whether a variable holds a credential. Put into a command, its value would lose the name that gives it away.
pub(crate) fn is_held_by(name: &str, value: &str) -> bool {
    if !values::is_literal(value) || value.contains([' ', '$']) {
        return false;
    }
    match named::kind_of(name) {
        NameKind::Secret => !values::is_path(value),
        NameKind::Doubtful => values::is_no_word(value) && !values::is_path(value),
        NameKind::Plain => values::looks_generated(value),
    }
}

/// What to put into a command for a variable: its value, or `${NAME}` where that is a credential.
pub(crate) fn substitute(name: &str, value: &str) -> String {
    if is_held_by(name, value) { format!("${{{}}}", name.replace(['-', '.'], "_")) } else { value.to_owned() }
}

/// A command's words as one line. A credential with a space in it keeps its quotes, which show where it ends.
pub(crate) fn join_words(words: &[String]) -> String {
    let is_secret = |name: &str| named::kind_of(name) == NameKind::Secret;
    let mut shown: Vec<Cow<'_, str>> = Vec::with_capacity(words.len());
    for word in words {
        let follows_flag = || shown.last().is_some_and(|flag| flag.starts_with('-') && is_secret(flag));
        shown.push(match word.split_once('=') {
            _ if !word.contains(' ') => word.into(),
            Some((name, value)) if is_secret(name) && !name.contains(' ') => format!("{name}='{value}'").into(),
            _ if follows_flag() => format!("'{word}'").into(),
            _ => word.into(),
        });
    }
    shown.join(" ")
}

#[cfg(test)]
mod tests;
