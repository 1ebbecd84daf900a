//! A line of the repository, with the part that a finding is about marked.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::evidence::Link;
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
    let text = decode(&snapshot.read(index).ok()?)?;
    let line = text.lines().nth(link.line - 1)?.trim().replace('\t', " ");
    if printable(&line) != line {
        return None;
    }
    let marked = Some(link.written()).filter(|written| !written.is_empty())?;
    let start = line.find(marked)?;
    let annotation = AnnotationKind::Primary.span(start..start + marked.len());
    let snippet = Snippet::source(&line).line_start(link.line).annotation(annotation);
    Some(Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]))
}
