//! The text that a reader sees, and the text that only a machine does.

use std::collections::HashSet;

use ego_tree::iter::Edge;
use scraper::{ElementRef, Html, Node};

use super::{Page, Placed};
use crate::pattern::regex;

const INLINE: &str = "a abbr b cite code em i kbd mark q s small span strong sub sup time u";

/// How much text is searched for repeats of metadata. The metadata past that counts as unseen.
const MAX_SEARCHED_BYTES: usize = 200 << 20;

#[derive(Clone, Copy, Default)]
struct Context {
    is_hidden: bool,
    /// A script, a style or the like, whose content is no text.
    is_silent: bool,
    is_unannounced: bool,
    is_json_ld: bool,
    is_template: bool,
    is_code: bool,
    is_main: bool,
    is_chrome: bool,
}

fn hides(style: &str) -> bool {
    regex!(r"(?i)(?:^|[;\s{])(?:display\s*:\s*none|visibility\s*:\s*hidden)").is_match(style)
}

/// Out of sight, though still there for a screen reader.
fn obscures(style: &str) -> bool {
    let trick = regex!(
        r"(?i)(?:^|[;\s{])(?:(?:opacity|font-size|(?:max-)?height|width)\s*:\s*0(?:px|r?em)?\s*(?:[;!]|$)|(?:left|top|text-indent)\s*:\s*-\d{3}|color\s*:\s*(?:transparent|white|#fff(?:fff)?\b)|clip\s*:\s*rect)"
    );
    trick.is_match(style)
}

/// The classes and ids that the page's own style sheets, or common ones, put out of sight, as `.name` and `#name`.
fn obscured_selectors(document: &Html) -> HashSet<String> {
    let sheets = document.root_element().descendent_elements().filter(|it| it.value().name() == "style");
    let sheets: String = sheets.flat_map(|it| it.text()).collect();
    let sheets = regex!(r"(?s)/\*.*?\*/").replace_all(&sheets, "");
    let rules = regex!(r"([^{}]+)\{([^{}]*)\}").captures_iter(&sheets).filter(|it| hides(&it[2]) || obscures(&it[2]));
    rules
        .flat_map(|rule| rule[1].split(',').map(|it| it.trim().to_owned()).collect::<Vec<_>>())
        .chain([".sr-only", ".visually-hidden"].map(str::to_owned))
        .collect()
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Fills in the page's texts, and gives its elements. It never recurses, however deep the page is.
pub(super) fn walk<'h>(document: &'h Html, page: &mut Page) -> Vec<Placed<'h>> {
    let (selectors, mut elements, mut unseen) = (obscured_selectors(document), Vec::new(), String::new());
    let mut metadata: Vec<String> = Vec::new();
    // With each context goes whether its text is out of sight.
    let mut open = vec![(Context::default(), false)];
    for edge in document.tree.root().traverse() {
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        let (outer, is_obscured) = open.last().copied().unwrap_or_default();
        if node.value().as_element().is_some_and(|it| !INLINE.split(' ').any(|name| name == it.name())) {
            [&mut page.text, &mut page.main_text, &mut unseen].into_iter().for_each(|text| text.push(' '));
        }
        match (edge, node.value()) {
            (Edge::Open(_), Node::Comment(comment)) => page.unseen.push(words(comment)),
            (Edge::Open(_), Node::Text(text)) if outer.is_json_ld => metadata.extend(text.split('"').map(words)),
            (Edge::Open(_), Node::Text(text)) if !outer.is_silent => {
                // A hidden tab of code samples is no message to an agent.
                unseen.push_str(if is_obscured && !outer.is_code { text } else { "" });
                let seen: &str = if outer.is_hidden { "" } else { text };
                page.text.push_str(seen);
                page.main_text.push_str(if outer.is_main { seen } else { "" });
            }
            (Edge::Open(_), Node::Element(_)) => {
                let Some(element) = ElementRef::wrap(node) else { continue };
                let (context, style) = (inside(element, outer), element.attr("style").unwrap_or_default());
                let classes = element.value().classes().map(|it| format!(".{it}"));
                let is_styled_away =
                    classes.chain(element.attr("id").map(|it| format!("#{it}"))).any(|it| selectors.contains(&it));
                open.push((context, is_obscured || context.is_hidden || obscures(style) || is_styled_away));
                let attributes = ["alt", "title", "aria-label", "content"]
                    .into_iter()
                    .chain((element.attr("type") == Some("hidden")).then_some("value"));
                metadata.extend(attributes.filter_map(|it| element.attr(it)).map(words));
                let placed = Placed {
                    element,
                    is_hidden: context.is_hidden,
                    is_unannounced: context.is_unannounced,
                    is_in_content: !context.is_chrome,
                };
                elements.extend((!outer.is_template).then_some(placed));
            }
            (Edge::Close(_), Node::Element(_)) => drop(open.pop()),
            _ => {}
        }
    }
    // Unicode's tag characters mirror ASCII and draw nothing.
    let tags = page.text.chars().filter(|it| ('\u{e0020}'..='\u{e007e}').contains(it));
    page.unseen.extend([words(&unseen), tags.filter_map(|it| char::from_u32(it as u32 - 0xe0000)).collect()]);
    // A description or a title that only repeats the page hides nothing.
    let seen = words(&page.text);
    metadata.retain(|it| it.len() > 20);
    let unsearched = metadata.split_off(metadata.len().min(MAX_SEARCHED_BYTES / seen.len().max(1)));
    page.unseen.extend(metadata.into_iter().filter(|it| !seen.contains(it)).chain(unsearched));
    (page.text, page.main_text) = (seen, words(&page.main_text));
    if page.main_text.is_empty() {
        page.main_text.clone_from(&page.text);
    }
    elements
}

fn inside(element: ElementRef<'_>, outer: Context) -> Context {
    let (name, role) = (element.value().name(), element.attr("role").unwrap_or_default());
    let is_closed = name == "dialog" && element.attr("open").is_none();
    let is_hidden = element.attr("hidden").is_some() || hides(element.attr("style").unwrap_or_default()) || is_closed;
    Context {
        is_hidden: outer.is_hidden || is_hidden || matches!(name, "template" | "noscript" | "head"),
        is_silent: outer.is_silent || matches!(name, "script" | "style" | "title" | "iframe"),
        is_unannounced: outer.is_unannounced || element.attr("aria-hidden") == Some("true"),
        is_json_ld: element.attr("type") == Some("application/ld+json"),
        is_template: outer.is_template || name == "template",
        is_code: outer.is_code || matches!(name, "pre" | "code"),
        is_main: outer.is_main || name == "main" || role == "main",
        is_chrome: outer.is_chrome || matches!(name, "nav" | "header" | "footer" | "head") || role == "navigation",
    }
}
