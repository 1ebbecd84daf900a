//! Credentials that a name gives away: `DB_PASS=X`, `"apiKey": "X"`, `--token X`.

use std::ops::Range;

use super::rules::{ANY_NAME, RULES};
use super::values::{is_literal, is_no_word, is_path, looks_generated, written_part};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameKind {
    Secret,
    /// It holds a credential only where the value looks like one.
    Doubtful,
    Plain,
}

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Separator {
    Equals,
    Colon,
    /// `--token X`
    SpaceAfterFlag,
    /// `ENV API_KEY X`
    Space,
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// `sonar.apiKey` is `sonar`, `api` and `key`.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut follows_small_letter = false;
    for character in name.chars() {
        if character.is_ascii_uppercase() && follows_small_letter {
            spaced.push(' ');
        }
        spaced.push(if character.is_ascii_alphabetic() { character.to_ascii_lowercase() } else { ' ' });
        follows_small_letter = character.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub(super) fn kind_of(name: &str) -> NameKind {
    if !ANY_NAME.is_match(name) {
        return NameKind::Plain;
    }
    let names = &RULES.names;
    let words = words_of(name);
    let is_secret_at = |index: usize| {
        let word = &words[index];
        names.secret.contains(word)
            || names.secret_endings.iter().any(|ending| word.ends_with(ending))
            || (word == "key" && index > 0 && names.key_kinds.contains(&words[index - 1]))
    };
    let Some(last) = words.last() else { return NameKind::Plain };
    if is_secret_at(words.len() - 1) {
        NameKind::Secret
    } else if names.about.contains(last) {
        NameKind::Plain
    } else if names.doubtful.contains(last) || (0..words.len()).any(is_secret_at) {
        NameKind::Doubtful
    } else {
        NameKind::Plain
    }
}

/// Whether a line has a name that suggests a credential, and later something that could be one.
pub(super) fn is_suspicious(line: &str) -> bool {
    let mut words = line.split(|it| !is_in_name(it)).skip_while(|word| kind_of(word) != NameKind::Secret);
    words.next().is_some()
        && words.any(|word| is_no_word(word) && is_literal(word) && !is_path(word) && kind_of(word) == NameKind::Plain)
}

/// Where the values stand that their names mark as credentials.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains([' ', '\t', '=', ':']) {
        return found;
    }
    let mut at = 0;
    while let Some(skipped) = text[at..].find(is_in_name) {
        let start = at + skipped;
        at = text[start..].find(|it| !is_in_name(it)).map_or(text.len(), |length| start + length);
        if let Some(value) = credential_after(text, start..at) {
            at = value.end;
            found.push(value);
        }
    }
    found
}

fn credential_after(text: &str, name_at: Range<usize>) -> Option<Range<usize>> {
    let (before, name) = (&text[..name_at.start], &text[name_at.clone()]);
    let (separator, value_text) = separator(name, &text[name_at.end..])?;
    let kind = kind_of(name);
    // `services/auth: …` names a folder, and `$TOKEN x` reads a variable.
    if before.ends_with('$')
        || (before.ends_with('/') && separator != Separator::Equals)
        || (kind == NameKind::Plain && matches!(separator, Separator::Space | Separator::SpaceAfterFlag))
    {
        return None;
    }
    // In a file of settings the value runs to the end of its line. In a message, prose follows `token: `.
    let starts_line = before.trim_end_matches([' ', '\t', '-', '+']).chars().next_back().is_none_or(|it| it == '\n');
    let is_setting = starts_line && separator == Separator::Colon && name.contains('_') && kind == NameKind::Secret;
    // Without a bound, `a=a=a=…` would be read again from each name.
    let longest = if kind == NameKind::Plain { 200 } else { 10_000 };
    let offset = text.len() - value_text.len();
    let end = (0..=longest.min(value_text.len())).rfind(|&at| value_text.is_char_boundary(at))?;
    let value_text = &value_text[..end];
    let inside = value_in(value_text, before.chars().next_back(), is_setting);
    let is_quoted = inside.start > 0;
    let inside = written_part(value_text, inside);
    let value = &value_text[inside.clone()];
    // Between single quotes a `$` is only a character.
    let is_unexpanded = value_text.starts_with("'$") && is_no_word(value) && !value.contains(['{', '(', '_']);
    let is_prose = separator == Separator::Colon && !is_quoted && !ends_a_setting(&value_text[inside.end..]);
    let is_variable = name.contains('_') && !name.contains(|it: char| it.is_ascii_lowercase());
    let is_credential = match (kind, separator) {
        _ if !is_literal(value) && !is_unexpanded => false,
        (NameKind::Plain, _) => looks_generated(value),
        (_, Separator::Space) => {
            name.contains(['_', '.', '-'])
                && is_no_word(value)
                && !is_path(value)
                && !value.trim_end_matches('=').contains('=')
        }
        (NameKind::Secret, Separator::Equals) => {
            !(is_path(value) && value.starts_with(['/', '.']) && value[1..].contains('/'))
        }
        (NameKind::Secret, _) => !is_path(value) && (!is_prose || is_no_word(value)),
        // In `key="ClearTextPassword"` the value is itself a name.
        (NameKind::Doubtful, _) if kind_of(value) == NameKind::Secret && name == "key" => false,
        (NameKind::Doubtful, Separator::Equals) => value.len() >= 6 && !is_path(value),
        (NameKind::Doubtful, _) => !is_path(value) && !value.contains('$') && (is_no_word(value) || is_variable),
    };
    is_credential.then_some(offset + inside.start..offset + inside.end)
}

/// The separator at the start of `rest`, and the text after it.
fn separator<'t>(name: &str, rest: &'t str) -> Option<(Separator, &'t str)> {
    let unquoted = rest.trim_start_matches(['"', '\'', '\\', ']']);
    let is_quoted = unquoted.len() < rest.len();
    let trimmed = unquoted.trim_start_matches([' ', '\t']);
    let operator = ["=>", ":=", ":-", "?=", "="].iter().find_map(|operator| trimmed.strip_prefix(operator));
    if let Some(after) = operator {
        // `TOKEN= make test` sets nothing, and `token = x` does.
        let is_spaced = trimmed.len() < unquoted.len();
        return Some((Separator::Equals, if is_spaced { after.trim_start_matches([' ', '\t']) } else { after }));
    }
    if let Some(after) = trimmed.strip_prefix(':') {
        // `test:auth:unit` is one name, and `X-Api-Key:X` is a header.
        let is_header = name.contains('-') && name.starts_with(|it: char| it.is_ascii_uppercase());
        let is_pair = is_quoted || is_header || after.starts_with([' ', '\t']);
        return is_pair.then(|| (Separator::Colon, after.trim_start_matches([' ', '\t'])));
    }
    if is_quoted || trimmed.len() == rest.len() {
        return None;
    }
    let is_flag = name.starts_with('-') && !name.starts_with("--no-");
    Some((if is_flag { Separator::SpaceAfterFlag } else { Separator::Space }, trimmed))
}

/// The value at the start of `text`, without its quotes. What stands before its name tells an address or a connection string.
fn value_in(text: &str, before_name: Option<char>, takes_the_line: bool) -> Range<usize> {
    let Some(quote) = ["\\\"", "\"", "'"].into_iter().find(|quote| text.starts_with(quote)) else {
        let is_in_connection_string =
            before_name == Some(';') && text.split(['\n', '"', '\'']).next().is_some_and(|it| it.contains(';'));
        let ends = |it: char| match it {
            '\n' | '\r' | '`' => true,
            _ if takes_the_line => false,
            '&' => matches!(before_name, Some('?' | '&')),
            '}' => before_name == Some('{'),
            ' ' => !is_in_connection_string,
            _ => it.is_whitespace() || matches!(it, '"' | '\'' | ';'),
        };
        let value = &text[..text.find(ends).unwrap_or(text.len())];
        return 0..value.trim_end_matches([',', ')', '}', '\\', ' ']).len();
    };
    let inside = &text[quote.len()..];
    let mut characters = inside.char_indices();
    let end = characters.find(|&(at, it)| it == '\n' || inside[at..].starts_with(quote)).map(|(at, _)| at);
    quote.len()..quote.len() + end.unwrap_or(inside.len())
}

/// Whether nothing but the end of a line, a string or a list, or a comment, comes after a value.
fn ends_a_setting(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '\t']);
    rest.is_empty()
        || rest.starts_with(['\n', '\r', '#', ',', '}', '"', '\'', '`', '\\', '-'])
        || rest.starts_with("http")
}
