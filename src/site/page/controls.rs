//! Links, buttons and fields, and the names that they would have in a browser.

use std::collections::HashMap;

use scraper::{ElementRef, Node};
use serde::{Deserialize, Serialize};

use super::{Placed, without_query};
use crate::pattern::regex;

/// How much of an element's inside is looked at for its name.
const MAX_NODES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::site) enum Role {
    Link,
    Button,
    Field,
}

#[derive(Clone)]
pub(in crate::site) struct Control {
    pub(in crate::site) role: Role,
    /// A placeholder is no name.
    pub(in crate::site) name: String,
    /// Enough of its markup to find it.
    pub(in crate::site) markup: String,
    pub(in crate::site) is_native: bool,
    /// Whether something other than a class or its place identifies it.
    pub(in crate::site) is_identified: bool,
}

fn role_of(element: ElementRef<'_>) -> Option<(Role, bool)> {
    let attribute = |name| element.attr(name).unwrap_or_default().trim().to_ascii_lowercase();
    Some(match (element.value().name(), &*attribute("type"), &*attribute("role")) {
        ("input", "hidden", _) => return None,
        ("button" | "summary", ..) | ("input", "submit" | "button" | "reset" | "image", _) => (Role::Button, true),
        ("input" | "select" | "textarea", ..) => (Role::Field, true),
        ("a", ..) if element.attr("href").is_some() => (Role::Link, !attribute("href").starts_with("javascript:")),
        (_, _, "link") => (Role::Link, false),
        (_, _, "textbox" | "checkbox" | "searchbox") => (Role::Field, false),
        (_, _, "button") => (Role::Button, false),
        _ => (Role::Button, element.attr("onclick").map(|_| false)?),
    })
}

pub(super) fn text_of(element: ElementRef<'_>) -> String {
    let pieces = element.descendants().take(MAX_NODES).filter_map(|node| match node.value() {
        Node::Text(text) => Some(&**text),
        Node::Element(inner) => inner.attr("aria-label").or(inner.attr("alt")),
        _ => None,
    });
    pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

pub(super) fn among(elements: &[Placed<'_>]) -> Vec<Control> {
    let all = || elements.iter().rev().map(|it| it.element);
    let by_id: HashMap<&str, ElementRef<'_>> = all().filter_map(|it| Some((it.attr("id")?, it))).collect();
    // A label names the element that its `for` gives, or else the first field inside it.
    let target = |label: ElementRef<'_>| match label.attr("for") {
        Some(id) => by_id.get(id).map(|it| it.id()),
        None => label
            .descendent_elements()
            .take(MAX_NODES)
            .find(|it| role_of(*it) == Some((Role::Field, true)))
            .map(|it| it.id()),
    };
    let labels = all().filter(|it| it.value().name() == "label").filter_map(|it| Some((target(it)?, text_of(it))));
    let labels: HashMap<_, String> = labels.filter(|(_, text)| !text.is_empty()).collect();
    let control = |element: ElementRef<'_>| {
        let (role, is_native) = role_of(element)?;
        let attribute = |name| element.attr(name).unwrap_or_default().trim().to_owned();
        let referenced = element.attr("aria-labelledby").unwrap_or_default().split_whitespace().take(10);
        let referenced = referenced.filter_map(|id| by_id.get(id)).map(|it| text_of(*it)).collect::<Vec<_>>().join(" ");
        let own = match (role, element.value().name()) {
            (Role::Field, _) => String::new(),
            (_, "input") => {
                element.attr("value").or(element.attr("alt")).map_or_else(|| attribute("type"), str::to_owned)
            }
            _ => text_of(element),
        };
        let names = [
            referenced,
            attribute("aria-label"),
            labels.get(&element.id()).cloned().unwrap_or_default(),
            own,
            attribute("title"),
        ];
        let hint = ["href", "name", "id", "class"]
            .iter()
            .find_map(|it| Some(format!(" {it}=\"{}\"", without_query(element.attr(it)?))));
        Some(Control {
            role,
            name: names.into_iter().find(|it| !it.trim().is_empty()).unwrap_or_default(),
            markup: format!("<{}{}>", element.value().name(), hint.unwrap_or_default()),
            is_native,
            is_identified: element.value().attrs().any(|(name, value)| identifies(name, value)),
        })
    };
    let shown = elements.iter().filter(|it| !it.is_hidden && !it.is_unannounced);
    shown.filter_map(|it| control(it.element)).collect()
}

/// A build's hash or a framework's counter changes with the next deployment.
fn identifies(attribute: &str, value: &str) -> bool {
    let is_generated = regex!(r"[:«]r\w+[:»]|_r_\w+_|\d[0-9a-f]{5,}|\d{3,}|^v-\d").is_match(value);
    let is_meant = matches!(attribute, "id" | "name" | "aria-label")
        || (attribute.starts_with("data-") && !attribute.starts_with("data-v-"));
    is_meant && !value.is_empty() && !is_generated
}
