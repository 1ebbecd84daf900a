//! HTML to a tree, within limits of size and time.

use std::time::Instant;

use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink};

use crate::pattern::regex;

const MAX_TAGS: usize = 60_000;
/// The parser opens unclosed formatting tags again in each paragraph, so few tags can make very many nodes.
const MAX_NODES: usize = 200_000;
/// The parser's time grows with the square of the nesting. A browser itself nests no deeper than 512.
const MAX_DEPTH: usize = 1000;
/// The limits are looked at after this many bytes.
const STEP: usize = 256;

pub(super) struct Parsed {
    pub(super) document: Html,
    /// Whether a limit of size was reached before the end.
    pub(super) is_cut: bool,
}

fn is_full(document: &Html) -> bool {
    let mut nodes = document.tree.nodes();
    nodes.len() >= MAX_NODES || nodes.next_back().is_some_and(|newest| newest.ancestors().nth(MAX_DEPTH).is_some())
}

/// `None` at the deadline: a page cut by the clock would score differently on each machine.
pub(super) fn parse(html: &str, deadline: Instant) -> Option<Parsed> {
    let end = regex!("<[a-zA-Z]").find_iter(html).nth(MAX_TAGS).map_or(html.len(), |tag| tag.start());
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut read = 0;
    while read < end && !is_full(&parser.tokenizer.sink.sink.0.borrow()) {
        if Instant::now() >= deadline {
            return None;
        }
        let next = (read + STEP..end).find(|at| html.is_char_boundary(*at)).unwrap_or(end);
        parser.process(html[read..next].into());
        read = next;
    }
    Some(Parsed { document: parser.finish(), is_cut: read < html.len() })
}

/// A snippet with its entities decoded. Its tags are dropped first, which leaves the parser nothing slow to do.
pub(in crate::site) fn plain_text(snippet: &str) -> String {
    let without_tags = regex!("</?[a-zA-Z][^<>]*>").replace_all(snippet, "").replace('<', "&lt;");
    Html::parse_fragment(&without_tags).root_element().text().collect()
}

#[test]
fn nothing_is_parsed_after_the_deadline() {
    let now = Instant::now();
    assert!(parse("<p>Till", now).is_none());
    assert!(parse("<p>Till", now + std::time::Duration::from_secs(3600)).is_some_and(|parsed| !parsed.is_cut));
}
