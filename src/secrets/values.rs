//! What a value looks like, whatever its name.

use std::collections::HashSet;
use std::ops::Range;

use super::rules::RULES;
use crate::pattern::regex;

/// The part of a value that is written out: all of it, or the default of `${NAME:-default}`.
pub(super) fn written_part(text: &str, value: Range<usize>) -> Range<usize> {
    let default = text[value.clone()].strip_prefix("${").and_then(|inside| inside.find(":-").or(inside.find(":=")));
    let Some(name_length) = default else { return value };
    let start = value.start + name_length + 4;
    start..text[start..value.end].find('}').map_or(value.end, |length| start + length)
}

/// Whether a value is written out, and is no reference, placeholder, flag, switch or version range.
pub(super) fn is_literal(value: &str) -> bool {
    let is_reference = ["$", "<", "{{", "!reference", "--"].iter().any(|start| value.starts_with(start))
        || (value.starts_with('%') && value.ends_with('%'))
        || (value.starts_with('{') && !value.starts_with("{\""))
        || (value.starts_with('-') && !is_no_word(value));
    let is_switch = RULES.names.switches.iter().any(|switch| switch.eq_ignore_ascii_case(value));
    let is_version = value.contains('.') && value.chars().all(|it| it.is_ascii_digit() || "^~>=.x".contains(it));
    let is_small_number = value.len() < 4 && value.chars().all(|it| it.is_ascii_digit());
    value.chars().any(char::is_alphanumeric) && !(is_reference || is_switch || is_version || is_small_number)
}

/// `keys/release.pem`, `./out`, an address, or a place such as `Makefile:12`.
pub(super) fn is_path(value: &str) -> bool {
    let has_the_form = regex!(r"^\.{0,2}/|^https?://|\.[a-z]{1,5}$|^[\w./-]+:\d+$").is_match(value);
    has_the_form && !looks_generated(value)
}

/// Unlike a word of prose, it has a digit or a capital inside.
pub(super) fn is_no_word(value: &str) -> bool {
    let has_lower_case = value.chars().any(|it| it.is_ascii_lowercase());
    let has_inner_capital = has_lower_case && value.chars().skip(1).any(|it| it.is_ascii_uppercase());
    value.len() >= 8 && (has_inner_capital || value.chars().any(|it| it.is_ascii_digit()))
}

/// Long, with capitals, small letters and digits in no order. `TestHttp2ConnectionPool` has words in it.
pub(super) fn looks_generated(value: &str) -> bool {
    if !is_random(value, 24) {
        return false;
    }
    let in_words: usize = value.split(|it: char| !it.is_ascii_lowercase()).map(str::len).filter(|run| *run > 2).sum();
    in_words * 5 < value.len() * 2
}

fn variety(value: &str) -> usize {
    value.chars().collect::<HashSet<_>>().len()
}

fn is_random(value: &str, least_length: usize) -> bool {
    let classes = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
    value.len() >= least_length
        && value.chars().all(|it| it.is_ascii_alphanumeric() || "_+/=-".contains(it))
        && classes.iter().all(|class| value.chars().any(|it| class(&it)))
        && variety(value) * 3 >= least_length * 2
}

/// Whether the value of a variable in an example file could be a working credential.
pub(crate) fn looks_live(name: &str, value: &str) -> bool {
    if regex!(r"(?i)example|xxxx|your|change|replace|placeholder|dummy|sample|\.\.\.|[<$*]").is_match(value) {
        return false;
    }
    let is_made_up = regex!(r"(?i)secret|test|demo|0000|12345|abcde").is_match(value);
    let is_public = regex!(r"PUBLIC|PUBLISHABLE").is_match(name);
    let is_secret_name = regex!(r"(?:API_KEY|ACCESS_KEY|SECRET|TOKEN|PASSWORD)$").is_match(name);
    let is_hex_key = regex!(r"(?:API_KEY|TOKEN)$").is_match(name)
        && regex!(r"^[0-9a-f]{32,}$").is_match(value)
        && variety(value) >= 12;
    let remote_password =
        regex!(r"://[^/:@]*:([^@]+)@[a-z][\w-]*\.").captures(value).is_some_and(|it| is_random(&it[1], 16));
    (!RULES.issued.finds(value).is_empty() && variety(value) >= 10)
        || (!is_made_up && !is_public && (is_hex_key || remote_password || (is_secret_name && is_random(value, 32))))
}
