//! Text as a reader sees it, whatever an editor, a web page or an attacker has left between the letters.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::Encoding;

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
    let (mut seen, mut copied) = (String::new(), 0);
    for run in beyond_ascii(text) {
        let written = &text[run.clone()];
        if written.contains(char::is_whitespace) || invisible().is_match(written) {
            seen.push_str(&text[copied..run.start]);
            seen.push_str(&invisible().replace_all(written, "").replace(char::is_whitespace, " "));
            copied = run.end;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(seen + &text[copied..]) }
}

/// Nearly all of most pages is ASCII, and a search of that would be wasted.
fn beyond_ascii(text: &str) -> impl Iterator<Item = Range<usize>> {
    let run_from = |from: usize| {
        let start = from + Encoding::ascii_valid_up_to(&text.as_bytes()[from..]);
        let length = text.as_bytes()[start..].iter().take_while(|byte| !byte.is_ascii()).count();
        (length > 0).then_some(start..start + length)
    };
    std::iter::successors(run_from(0), move |last| run_from(last.end))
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
