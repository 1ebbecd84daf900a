//! Text as a reader sees it, whatever an editor, a web page or an attacker has left between the letters.

use std::borrow::Cow;

use crate::pattern::{Regex, regex};

/// Tag characters, direction controls, zero-width characters, variation selectors, soft hyphens and their like.
fn invisible() -> &'static Regex {
    regex!(r"[\p{Default_Ignorable_Code_Point}\u{fff9}-\u{fffb}]")
}

pub(crate) fn count_invisible(text: &str) -> usize {
    invisible().find_iter(text).count()
}

/// Without invisible characters, and with a plain space for each other kind. Every line keeps its number.
pub(crate) fn as_seen(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let other_spaces = regex!(r"[\p{White_Space}&&[:^ascii:]]");
    let mut seen = String::with_capacity(text.len());
    // Most lines of most pages are ASCII, and a search of those would be wasted.
    for line in text.split_inclusive('\n') {
        if line.is_ascii() {
            seen.push_str(line);
        } else {
            seen.push_str(&other_spaces.replace_all(&invisible().replace_all(line, ""), " "));
        }
    }
    if seen == text { Cow::Borrowed(text) } else { Cow::Owned(seen) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_and_line_ends_stay_and_nothing_else_does() {
        let text = "naïve\u{a0}日\u{3000}a\u{202f}b\u{2028}c\n\u{feff}d\u{200b}\u{ad}\u{202e}\u{fe0f}\u{e0041}\u{e0100}\u{3164}\te";
        assert_eq!(as_seen(text), "naïve 日 a b c\nd\te");
        assert_eq!(count_invisible(text), 8);
    }
}
