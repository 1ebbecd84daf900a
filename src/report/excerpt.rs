//! A line of the repository, with the part that a finding is about marked.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::evidence::{Link, shorten};
use crate::parse::text::decode;
use crate::report::shown::printable;
use crate::snapshot::Snapshot;

/// No lines where the link marks nothing in its line, or where that line holds a credential.
pub(super) fn lines(snapshot: &dyn Snapshot, link: &Link) -> Vec<String> {
    let rendered = render(snapshot, link).unwrap_or_default();
    rendered.lines().map(|line| format!("      {line}")).collect()
}

fn render(snapshot: &dyn Snapshot, link: &Link) -> Option<String> {
    let index = snapshot.entries().iter().position(|entry| entry.path == link.path)?;
    let text = decode(&snapshot.read(index).ok()?)?.into_owned();
    let line = text.lines().nth(link.line - 1)?.trim().replace('\t', " ");
    let marked = Some(link.written()).filter(|written| !written.is_empty())?;
    let start = line.find(marked)?;
    with_mark(&line, link.line, start..start + marked.len(), None)
}

fn with_mark(line: &str, number: usize, marked: Range<usize>, label: Option<&str>) -> Option<String> {
    if printable(line) != line || marked.is_empty() {
        return None;
    }
    let snippet =
        Snippet::source(line).line_start(number).annotation(AnnotationKind::Primary.span(marked).label(label));
    Some(Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]))
}

const MAX_CHARACTERS: usize = 120;

/// A line that a change wrote, removed or made untrue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Excerpt {
    pub(crate) text: String,
    /// For a removed line, its number at the base.
    pub(crate) line: usize,
    pub(crate) is_removed: bool,
    /// The word of `text` that is wrong, where it is not the whole line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) word: Option<String>,
}

impl Excerpt {
    pub(crate) fn new(text: &str, line: usize, is_removed: bool) -> Self {
        Self { text: shorten(&text.trim().replace('\t', " "), MAX_CHARACTERS), line, is_removed, word: None }
    }

    /// Of a long line it keeps the part around the word.
    pub(crate) fn marking(text: &str, line: usize, word: &str) -> Self {
        // A credential is masked by what stands before it, so that must stay.
        let text = crate::secrets::redact(text);
        let Some(start) = text.find(word).filter(|_| !word.is_empty()) else { return Self::new(&text, line, false) };
        let is_far = text[..start + word.len()].chars().count() >= MAX_CHARACTERS;
        let from = text[..start].char_indices().rev().nth(MAX_CHARACTERS / 4).filter(|_| is_far);
        let kept = from.map_or_else(|| text.to_string(), |(at, _)| format!("…{}", &text[at..]));
        Self { word: Some(word.to_owned()), ..Self::new(&kept, line, false) }
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let word = self.word.as_ref().and_then(|word| self.text.find(word).map(|start| start..start + word.len()));
        let marked = word.unwrap_or(0..self.text.len());
        let rendered = with_mark(&self.text, self.line, marked, self.is_removed.then_some("removed"));
        rendered
            .unwrap_or_default()
            .lines()
            .filter(|line| line.trim() != "|")
            .map(|line| format!("    {line}"))
            .collect()
    }
}
