//! Tells code from comments and strings in any language, given its delimiters.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::support::paths;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Syntax {
    pub(crate) line_comments: Vec<String>,
    pub(crate) block_comments: Vec<(String, String)>,
    /// Delimiters of strings that end with their line.
    pub(crate) quotes: Vec<String>,
    /// Delimiters of strings that may span lines and know backslash escapes.
    pub(crate) long_quotes: Vec<String>,
    /// Opening and closing delimiters of strings without escapes.
    pub(crate) raw_quotes: Vec<(String, String)>,
    /// What opens code inside a string, up to the matching `}`.
    pub(crate) interpolations: Vec<String>,
    /// Letters before a quote that make `{` open code, as in Python's `f"{x}"`.
    pub(crate) interpolation_prefixes: Vec<String>,
    /// Whether `'"'` is a character although `'` starts no string.
    pub(crate) character_literals: bool,
    /// Whether `/…/` can be a regular expression.
    pub(crate) regex_literals: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Comment,
    Text,
}

fn basic(line_comments: &[&str], block_comments: &[(&str, &str)], long_quotes: &[&str]) -> Syntax {
    let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
    Syntax {
        line_comments: owned(line_comments),
        block_comments: block_comments.iter().map(|&(open, close)| (open.to_owned(), close.to_owned())).collect(),
        quotes: owned(&["\"", "'"]),
        long_quotes: owned(long_quotes),
        ..Syntax::default()
    }
}

impl Syntax {
    /// The syntax of a configuration file or script that belongs to no stack's sources.
    pub(crate) fn of_config(path: &str) -> &'static Self {
        static HASH: LazyLock<Syntax> = LazyLock::new(|| basic(&["#"], &[], &[]));
        static SLASH: LazyLock<Syntax> = LazyLock::new(|| basic(&["//"], &[("/*", "*/")], &["\"\"\"", "'''"]));
        static MARKUP: LazyLock<Syntax> =
            LazyLock::new(|| Syntax { quotes: Vec::new(), ..basic(&[], &[("<!--", "-->")], &[]) });
        static POWERSHELL: LazyLock<Syntax> = LazyLock::new(|| basic(&["#"], &[("<#", "#>")], &[]));
        let name = paths::name(path).trim_end_matches(".dist");
        match paths::extension(name) {
            "ps1" | "psm1" => &POWERSHELL,
            "xml" | "csproj" | "fsproj" | "vbproj" | "props" | "targets" | "ruleset" | "runsettings" => &MARKUP,
            "gradle" | "kts" | "groovy" | "json" | "jsonc" | "json5" | "prisma" | "mod" | "work" | "cake" | "c"
            | "h" | "cc" | "cpp" | "swift" | "scala" | "dart" | "zig" => &SLASH,
            _ if name.starts_with("Jenkinsfile") => &SLASH,
            _ => &HASH,
        }
    }

    /// The comments and strings of `text`, in order. Code interpolated into a string lies outside both.
    pub(crate) fn regions(&self, text: &str) -> Vec<(Region, Range<usize>)> {
        let bytes = text.as_bytes();
        let mut can_open = [false; 256];
        let openers = self.block_comments.iter().chain(&self.raw_quotes).map(|(open, _)| open);
        for opener in openers.chain(&self.line_comments).chain(&self.quotes).chain(&self.long_quotes) {
            opener.bytes().take(1).for_each(|byte| can_open[usize::from(byte)] = true);
        }
        can_open[usize::from(b'\'')] |= self.character_literals;
        can_open[usize::from(b'/')] |= self.regex_literals;
        let (mut regions, mut at) = (Vec::new(), 0);
        while at < bytes.len() {
            at = if can_open[usize::from(bytes[at])] { self.read_region(bytes, at, &mut regions) } else { at + 1 };
        }
        regions
    }

    /// Reads what opens at `at`, and gives the offset after it.
    fn read_region(&self, bytes: &[u8], at: usize, regions: &mut Vec<(Region, Range<usize>)>) -> usize {
        let rest = &bytes[at..];
        let opens = |delimiter: &String| !delimiter.is_empty() && rest.starts_with(delimiter.as_bytes());
        let closed = |(open, close): &(String, String)| {
            let found = memchr::memmem::find(&rest[open.len()..], close.as_bytes());
            found.map_or(bytes.len(), |offset| at + open.len() + offset + close.len())
        };
        let previous = at.checked_sub(1).map(|before| bytes[before]);
        let (region, end) = if let Some(pair) = self.block_comments.iter().find(|(open, _)| opens(open)) {
            (Region::Comment, closed(pair))
        } else if self.line_comments.iter().any(opens) && !matches!(previous, Some(b'$' | b'\\' | b':')) {
            (Region::Comment, memchr::memchr(b'\n', rest).map_or(bytes.len(), |offset| at + offset))
        } else if let Some(pair) = self.raw_quotes.iter().find(|(open, _)| opens(open))
            && !(rest[0].is_ascii_alphabetic() && previous.is_some_and(|it| it.is_ascii_alphanumeric() && it != b'b'))
        {
            (Region::Text, closed(pair))
        } else if let Some(quote) = self.long_quotes.iter().find(|quote| opens(quote)) {
            return self.read_string(bytes, at, quote.as_bytes(), true, regions);
        } else if let Some(quote) = self.quotes.iter().find(|quote| opens(quote)) {
            return self.read_string(bytes, at, quote.as_bytes(), false, regions);
        } else if self.character_literals && rest.starts_with(b"'\"'") {
            return at + 3;
        } else if self.character_literals && rest.starts_with(b"'\\\"'") {
            return at + 4;
        } else if let Some(end) = regex_literal_end(bytes, at).filter(|_| self.regex_literals) {
            (Region::Text, end)
        } else {
            return at + 1;
        };
        regions.push((region, at..end));
        end
    }

    fn read_string(
        &self,
        bytes: &[u8],
        open: usize,
        quote: &[u8],
        spans_lines: bool,
        regions: &mut Vec<(Region, Range<usize>)>,
    ) -> usize {
        let has_prefix = self.interpolation_prefixes.iter().any(|prefix| bytes[..open].ends_with(prefix.as_bytes()));
        let (mut start, mut at) = (open, open + quote.len());
        // The first byte is compared first, which saves a call for nearly every byte of the string.
        let stands_at = |mark: &[u8], at: usize| mark.first() == Some(&bytes[at]) && bytes[at..].starts_with(mark);
        while at < bytes.len() && !stands_at(quote, at) && (spans_lines || bytes[at] != b'\n') {
            let interpolates = (has_prefix && bytes[at] == b'{')
                || (self.interpolations.iter().any(|it| stands_at(it.as_bytes(), at)) && quote != b"'");
            if let Some(end) = interpolates.then(|| closing_brace(bytes, at)).flatten() {
                regions.push((Region::Text, start..at));
                (start, at) = (end, end);
            } else {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
        }
        let end = (at + if bytes.get(at) == Some(&b'\n') { 0 } else { quote.len() }).min(bytes.len());
        regions.push((Region::Text, start..end));
        end
    }

    /// `text` with its comments blanked. Every offset and line stays where it was.
    pub(crate) fn without_comments(&self, text: &str) -> String {
        blank(text, self.regions(text).into_iter().filter(|(it, _)| *it == Region::Comment).map(|(_, range)| range))
    }
}

/// Replaces the ranges with spaces, keeping line ends.
pub(crate) fn blank(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in ranges {
        bytes[range].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// The offset after the `}` that closes the first `{` at or after `from`.
pub(crate) fn closing_brace(bytes: &[u8], from: usize) -> Option<usize> {
    closing(bytes, from, b'{', b'}')
}

/// The offset after the bracket that closes the first `open` at or after `from`.
pub(crate) fn closing(bytes: &[u8], from: usize, open: u8, close: u8) -> Option<usize> {
    // Bounded, so that a file of unclosed brackets takes linear time.
    const MAX_SPAN: usize = 64 << 10;
    let mut depth = 0_usize;
    for offset in memchr::memchr2_iter(open, close, &bytes[from..bytes.len().min(from + MAX_SPAN)]) {
        depth = if bytes[from + offset] == open { depth + 1 } else { depth.checked_sub(1)? };
        if depth == 0 {
            return Some(from + offset + 1);
        } else if depth > super::MAX_DEPTH {
            break;
        }
    }
    None
}

/// A slash where no value precedes it starts a regular expression, if one closes on the same line.
fn regex_literal_end(bytes: &[u8], at: usize) -> Option<usize> {
    let previous = bytes[..at].iter().rev().find(|byte| **byte != b' ');
    if bytes[at] != b'/' || !previous.is_none_or(|byte| b"(,=:[!&|?{;~\n".contains(byte)) {
        return None;
    }
    let (mut end, mut in_class) = (at + 1, false);
    while end < at + 1000 {
        match *bytes.get(end)? {
            b'\n' => return None,
            b'\\' => end += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(end + 1),
            _ => {}
        }
        end += 1;
    }
    None
}

/// The region that an offset lies in, given `Syntax::regions`.
pub(crate) fn region_at(regions: &[(Region, Range<usize>)], offset: usize) -> Option<Region> {
    let (region, range) = regions.get(regions.partition_point(|(_, range)| range.end <= offset))?;
    range.contains(&offset).then_some(*region)
}

/// The contents of the quoted strings in a short piece of code.
pub(crate) fn string_literals(code: &str) -> Vec<&str> {
    let literals = crate::pattern::regex!(r#""((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`"#);
    literals.captures_iter(code).filter_map(|it| it.iter().skip(1).flatten().next()).map(|it| it.as_str()).collect()
}
