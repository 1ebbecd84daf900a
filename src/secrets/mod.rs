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
            let written = form.finds(text).into_iter().map(|value| values::written_part(text, value.range()));
            found.extend(written.filter(|range| values::is_literal(&text[range.clone()])));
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
    let is_a_command = value.contains(" -") || (value.contains(' ') && (value.contains('/') || value.contains(" $")));
    if !values::is_literal(value) || is_a_command {
        return false;
    }
    match named::kind_of(name) {
        NameKind::Secret => !values::is_path(value),
        NameKind::Doubtful => values::is_no_word(value) && !values::is_path(value) && !value.contains([' ', '$']),
        NameKind::Plain => values::looks_generated(value),
    }
}

/// What to put into a command for a variable: its value, or `${NAME}` where that is a credential.
pub(crate) fn substitute(name: &str, value: &str) -> String {
    if is_held_by(name, value) { format!("${{{}}}", name.replace(['-', '.'], "_")) } else { value.to_owned() }
}

/// A command's words as one line. Without its quotes, nothing would show where a credential ends, so it is masked now.
pub(crate) fn join_words(words: &[String]) -> String {
    let is_secret = |name: &str| !name.contains(' ') && named::kind_of(name) == NameKind::Secret;
    let mut shown: Vec<Cow<'_, str>> = Vec::with_capacity(words.len());
    for word in words {
        let follows_flag =
            || shown.last().is_some_and(|flag| flag.starts_with('-') && !flag.contains('=') && is_secret(flag));
        shown.push(match word.split_once('=') {
            _ if !word.contains([' ', ';', '\'', '"', '`']) => word.into(),
            _ if follows_flag() => MASK.into(),
            Some((name, _)) if is_secret(name) => format!("{name}={MASK}").into(),
            _ => redact(word),
        });
    }
    shown.join(" ")
}

/// Where leaving a line out costs little, a doubt is enough.
pub(crate) fn may_be_in(line: &str) -> bool {
    named::is_suspicious(line)
}

#[cfg(test)]
mod tests;
