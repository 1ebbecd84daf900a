//! Bytes to text, and offsets to lines.

use std::borrow::Cow;

/// UTF-8, or UTF-16 after its byte order mark, with `\n` at the end of every line. `None` for binary data.
pub(crate) fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // Git tells binary data the same way.
    if memchr::memchr(0, &text.as_bytes()[..text.len().min(8000)]).is_some() {
        return None;
    }
    let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
    Some(if has_returns { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text })
}

/// The 1-based line of a byte offset.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}

/// The whole line around a byte offset.
pub(crate) fn line_around(text: &str, offset: usize) -> &str {
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    text[start..].lines().next().unwrap_or_default()
}

/// Lines with their 1-based numbers.
pub(crate) fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines())
}

/// Like `numbered`, with lines that end in a backslash joined to the next.
pub(crate) fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut continues = false;
    for (number, line) in numbered(text) {
        let kept = line.trim_end().strip_suffix('\\');
        match lines.last_mut().filter(|_| continues) {
            Some((_, open)) => open.extend([" ", kept.unwrap_or(line).trim()]),
            None => lines.push((number, kept.unwrap_or(line).to_owned())),
        }
        continues = kept.is_some();
    }
    lines
}

pub(crate) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Answers many `line_at` questions about one text.
pub(crate) struct LineIndex(Vec<usize>);

impl LineIndex {
    pub(crate) fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// The offset at which a line starts.
    pub(crate) fn start(&self, line: usize) -> Option<usize> {
        line.checked_sub(2).map_or(Some(0), |before| Some(self.0.get(before)? + 1))
    }

    pub(crate) fn line(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&newline| newline < offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let windows = "naïve = 1\r\nb = 2\r\n";
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            [b"\xef\xbb\xbf", windows.as_bytes()].concat(),
            [b"\xff\xfe", &little[..]].concat(),
            [b"\xfe\xff", &big[..]].concat(),
            "naïve = 1\rb = 2\r".into(),
        ] {
            assert_eq!(decode(&bytes).as_deref(), Some("naïve = 1\nb = 2\n"));
        }
        assert_eq!(decode(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0"), None);
        assert_eq!(decode(b"na\xefve = 1").as_deref(), Some("na\u{fffd}ve = 1"));
    }
}
