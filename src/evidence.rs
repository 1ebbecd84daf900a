//! Places in the scanned tree, as every layer cites them.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Location {
    pub(crate) path: String,
    pub(crate) line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.path, self.line)
    }
}

/// One step of a proof. The chains of a thousand modules start with the same few, and share them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Link(Arc<Cited>);

/// A place, and what stands there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cited {
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) text: String,
    /// What stands there as it is written, where `text` has its variables filled in.
    #[serde(skip)]
    pub(crate) span: Option<Span>,
}

/// Some bytes of a script or a page.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) source: Arc<str>,
    pub(crate) bytes: Range<usize>,
}

impl Deref for Link {
    type Target = Cited;

    fn deref(&self) -> &Cited {
        &self.0
    }
}

impl DerefMut for Link {
    fn deref_mut(&mut self) -> &mut Cited {
        Arc::make_mut(&mut self.0)
    }
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        (self.line, &self.path, &self.text) == (other.line, &other.path, &other.text)
    }
}

impl Link {
    pub(crate) const MAX_TEXT: usize = 120;

    pub(crate) fn new(path: &str, line: usize, text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        // Nearly every command is short and tidy already.
        let is_tidy = text.len() <= Self::MAX_TEXT
            && text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic())
            && text.trim().len() == text.len()
            && !text.contains("  ");
        let tidied =
            || shorten(&text.split_whitespace().take(Self::MAX_TEXT).collect::<Vec<_>>().join(" "), Self::MAX_TEXT);
        let text = if is_tidy { text.to_owned() } else { tidied() };
        Self(Arc::new(Cited { path: path.to_owned(), line: line.max(1), text, span: None }))
    }

    /// The same place with another text, which is taken as it is.
    pub(crate) fn saying(mut self, text: impl Into<String>) -> Self {
        self.text = text.into();
        self
    }

    /// The first line of what it points at, as the file has it.
    pub(crate) fn written(&self) -> &str {
        let written = self.span.as_ref().and_then(|span| span.source.get(span.bytes.clone()));
        written.unwrap_or(&self.text).lines().next().unwrap_or_default()
    }

    /// Something that the command or setting at this place states.
    pub(crate) fn stating(&self, value: impl Into<String>) -> Literal {
        Literal::new(&self.path, self.line, value)
    }

    pub(crate) fn location(&self) -> Location {
        Location { path: self.path.clone(), line: self.line }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.path, self.line)?;
        if self.text.is_empty() { Ok(()) } else { write!(out, " {}", self.text) }
    }
}

/// A value that a file states, whole. Logic reads this, since a link's text is cut and tidied for people.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Literal {
    pub(crate) value: String,
    pub(crate) place: Location,
}

impl Literal {
    pub(crate) fn new(path: &str, line: usize, value: impl Into<String>) -> Self {
        Self { value: value.into(), place: Location { path: path.to_owned(), line } }
    }

    /// A link to its place that shows `text`.
    pub(crate) fn shown_as(&self, text: impl AsRef<str>) -> Link {
        Link::new(&self.place.path, self.place.line, text)
    }

    pub(crate) fn link(&self) -> Link {
        self.shown_as(&self.value)
    }
}

/// A file that could not be used, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Warning {
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) message: String,
}

impl Warning {
    /// Whether the file is fine, and only this partial clone lacks it.
    pub(crate) fn is_of_absent_blob(&self) -> bool {
        self.message.ends_with(ABSENT)
    }
}

pub(crate) const ABSENT: &str = "its blob is absent from this clone";

/// Cuts `text` to at most `limit` characters, marking the cut.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    // The cut could take away what marks a credential, such as the `@` after a password.
    let masked = crate::secrets::redact(text);
    if masked.chars().nth(limit).is_none() {
        return masked.into_owned();
    }
    masked.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Sixteen hexadecimal digits that stand for the parts.
pub(crate) fn short_hash(parts: &[&str]) -> String {
    // A short password could be guessed from its hash.
    let masked: Vec<_> = parts.iter().map(|part| crate::secrets::redact(part)).collect();
    Sha256::digest(masked.join("\0")).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// Joins the first `limit` items and counts the rest.
pub(crate) fn list(items: &[impl AsRef<str>], limit: usize) -> String {
    let shown: Vec<&str> = items.iter().take(limit).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}
