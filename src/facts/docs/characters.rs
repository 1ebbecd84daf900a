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
    match invisible().replace_all(text, "") {
        Cow::Borrowed(_) => other_spaces.replace_all(text, " "),
        Cow::Owned(visible) => Cow::Owned(other_spaces.replace_all(&visible, " ").into_owned()),
    }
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
