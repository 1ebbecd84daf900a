//! What one HTML page holds, read with an HTML5 parser.

mod controls;
mod parse;
mod text;

use std::collections::HashSet;
use std::time::Instant;

use scraper::ElementRef;
use serde_json::{Value, json};

pub(super) use controls::{Control, Role};
pub(super) use parse::plain_text;

use super::acting::names_action;
use super::documents::values_at;
use crate::pattern::regex;

#[derive(Clone, Default)]
pub(super) struct Page {
    /// Whether its end lay past a limit, and was not read.
    pub(super) is_cut: bool,
    pub(super) title: String,
    pub(super) base: Option<String>,
    pub(super) text: String,
    /// The text of `main`, or else all of it.
    pub(super) main_text: String,
    /// Comments, hidden elements, and metadata that no one sees.
    pub(super) unseen: Vec<String>,
    pub(super) script_count: usize,
    /// `None` for a block that does not parse.
    pub(super) json_ld: Vec<Option<Value>>,
    /// By name or property, in lower case.
    metas: Vec<(String, String)>,
    pub(super) links: Vec<PageLink>,
    pub(super) heading_levels: Vec<u8>,
    pub(super) landmarks: HashSet<&'static str>,
    pub(super) controls: Vec<Control>,
    pub(super) image_count: usize,
    /// The sources of images without an alternative.
    pub(super) bare_images: Vec<String>,
    pub(super) aria_references: usize,
    pub(super) dangling_references: Vec<String>,
    /// As MCP tools are written.
    pub(super) tools: Vec<Value>,
    pub(super) has_time: bool,
    pub(super) has_citation: bool,
    /// In its content, and not only in its header or a closed dialog.
    pub(super) asks_for_password: bool,
}

/// An `a` or a `link` element.
#[derive(Clone)]
pub(super) struct PageLink {
    pub(super) href: String,
    rel: String,
    pub(super) media_type: String,
    pub(super) is_anchor: bool,
    pub(super) is_in_content: bool,
    pub(super) is_off_limits: bool,
}

const LANDMARKS: [(&str, &str); 6] = [
    ("main", "main"),
    ("nav", "navigation"),
    ("header", "banner"),
    ("footer", "contentinfo"),
    ("aside", "complementary"),
    ("article", "article"),
];

/// An element of the page proper, with what its place in the tree says.
struct Placed<'h> {
    element: ElementRef<'h>,
    is_hidden: bool,
    /// It or an ancestor has `aria-hidden`.
    is_unannounced: bool,
    is_in_content: bool,
}

/// Whether a link is marked as one that no robot should follow, or as a button in disguise.
fn is_off_limits(placed: &Placed<'_>) -> bool {
    let link = placed.element;
    let attribute = |name| link.attr(name).unwrap_or_default().to_ascii_lowercase();
    let sends_or_confirms =
        regex!(r"^data-(?:turbo-|ajax-)?(?:method|confirm)$|^(?:data-)?hx-(?:post|put|patch|delete|confirm)$");
    attribute("rel").split_whitespace().any(|rel| rel == "nofollow")
        || attribute("onclick").contains("confirm(")
        || link.value().attrs().any(|(name, _)| sends_or_confirms.is_match(name))
        || [controls::text_of(link), attribute("aria-label"), attribute("title")].iter().any(|name| names_action(name))
}

/// A page may repeat the token of its own address, or a session's id, in those of its links and images.
fn without_query(address: &str) -> &str {
    address.split(['?', ';']).next().unwrap_or_default()
}

impl Page {
    /// `None` where it could not be parsed by the deadline.
    pub(super) fn read(html: &str, deadline: Instant) -> Option<Self> {
        let parse::Parsed { document, is_cut } = parse::parse(html, deadline)?;
        let mut page = Self { is_cut, ..Self::default() };
        let elements = text::walk(&document, &mut page);
        let ids: HashSet<&str> = elements.iter().filter_map(|it| it.element.attr("id")).collect();
        elements.iter().for_each(|placed| page.note(placed, &ids));
        page.controls = controls::among(&elements);
        Some(page)
    }

    fn note(&mut self, placed: &Placed<'_>, ids: &HashSet<&str>) {
        let element = placed.element;
        let (name, attribute) = (element.value().name(), |name| element.attr(name).unwrap_or_default().trim());
        let has_role = |role: &str| attribute("role").split(' ').any(|it| it.eq_ignore_ascii_case(role));
        self.landmarks.extend(LANDMARKS.iter().filter(|(tag, role)| *tag == name || has_role(role)).map(|it| it.0));
        for reference in [
            "aria-labelledby",
            "aria-describedby",
            "aria-controls",
            "aria-owns",
            "aria-activedescendant",
            "aria-details",
        ] {
            // What a closed control opens need not exist yet.
            let is_closed = reference == "aria-controls"
                && (attribute("aria-expanded") == "false" || attribute("aria-selected") == "false");
            for id in attribute(reference).split_whitespace().filter(|_| !is_closed) {
                self.aria_references += 1;
                self.dangling_references.extend((!ids.contains(id)).then(|| format!("{reference}=\"{id}\"")));
            }
        }
        match name {
            "script" => self.note_script(attribute("type"), &element.text().collect::<String>()),
            "meta" => {
                let keys = ["name", "property", "http-equiv", "itemprop"].iter().filter_map(|it| element.attr(it));
                self.metas.extend(keys.map(|key| (key.to_ascii_lowercase(), attribute("content").to_owned())));
            }
            "a" | "link" if element.attr("href").is_some() => self.links.push(PageLink {
                href: attribute("href").to_owned(),
                rel: attribute("rel").to_ascii_lowercase(),
                media_type: attribute("type").to_ascii_lowercase(),
                is_anchor: name == "a",
                is_in_content: placed.is_in_content,
                is_off_limits: name == "a" && is_off_limits(placed),
            }),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if !placed.is_hidden => {
                self.heading_levels.push(name.as_bytes()[1] - b'0')
            }
            "img" if !placed.is_hidden => {
                let is_decoration = has_role("presentation") || has_role("none") || placed.is_unannounced;
                let is_named = ["alt", "aria-label", "aria-labelledby"].iter().any(|it| element.attr(it).is_some());
                self.image_count += 1;
                self.bare_images
                    .extend((!is_named && !is_decoration).then(|| without_query(attribute("src")).to_owned()));
            }
            "input" if attribute("type").eq_ignore_ascii_case("password") => {
                self.asks_for_password |= placed.is_in_content && !placed.is_hidden;
            }
            "time" => self.has_time |= is_date(attribute("datetime")),
            "title" if self.title.is_empty() => self.title = element.text().collect(),
            "base" if self.base.is_none() => self.base = element.attr("href").map(str::to_owned),
            "cite" => self.has_citation = true,
            "blockquote" | "q" => self.has_citation |= !attribute("cite").is_empty(),
            "form" if !attribute("toolname").is_empty() => {
                let fields = element.descendent_elements().take(500).filter_map(|it| it.attr("name"));
                let properties: serde_json::Map<_, _> = fields.map(|name| (name.to_owned(), json!({}))).collect();
                let (name, description) = (attribute("toolname"), attribute("tooldescription"));
                self.tools.push(
                    json!({ "name": name, "description": description, "inputSchema": { "properties": properties } }),
                );
            }
            _ => {}
        }
    }

    fn note_script(&mut self, kind: &str, code: &str) {
        if kind.eq_ignore_ascii_case("application/ld+json") {
            return self.json_ld.push(serde_json::from_str(code).ok());
        }
        self.script_count += 1;
        let registration = regex!(
            r#"modelContext\??\.(?:registerTool|provideContext)\([^;]{0,200}?\bname["']?\s*:\s*["']([\w.-]+)["'](?:\s*,\s*["']?description["']?\s*:\s*["'`]([^"'`]*))?"#
        );
        if code.contains("modelContext") {
            let code = crate::facts::syntax_of(crate::catalog::Catalog::built_in(), "page.js").without_comments(code);
            self.tools
                .extend(registration.captures_iter(&code).map(|it| json!({ "name": &it[1], "description": &it[2] })));
        }
    }

    pub(super) fn meta(&self, keys: &[&str]) -> Option<&str> {
        self.metas
            .iter()
            .find(|(key, content)| keys.contains(&&**key) && !content.is_empty())
            .map(|(_, content)| &**content)
    }

    /// Where a `meta` tag sends the reader.
    pub(super) fn refresh_target(&self) -> Option<&str> {
        let found = regex!(r#"(?i)url\s*=\s*["']?([^"']+)"#).captures(self.meta(&["refresh"])?)?;
        Some(found.get(1)?.as_str())
    }

    pub(super) fn related(&self, rel: &str) -> impl Iterator<Item = &PageLink> {
        self.links.iter().filter(move |link| link.rel.split(' ').any(|it| it == rel))
    }

    /// What the JSON-LD gives for any of the keys.
    pub(super) fn stated(&self, keys: &[&str]) -> Vec<&Value> {
        self.json_ld.iter().flatten().flat_map(|block| values_at(block, &|key| keys.contains(&key))).collect()
    }

    pub(super) fn has_date_in_metadata(&self) -> bool {
        let keys = [
            "article:modified_time",
            "article:published_time",
            "og:updated_time",
            "datemodified",
            "datepublished",
            "last-modified",
            "date",
            "dcterms.modified",
        ];
        self.meta(&keys)
            .into_iter()
            .chain(self.stated(&["dateModified", "datePublished"]).iter().filter_map(|it| it.as_str()))
            .any(is_date)
    }

    pub(super) fn length(&self) -> usize {
        self.text.chars().count()
    }

    /// Whether its content is still to be made by its scripts.
    pub(super) fn is_shell(&self) -> bool {
        self.script_count > 0 && self.length() <= 200
    }
}

/// In figures, or with a month's name in one of the larger languages of western Europe.
pub(super) fn is_date(text: &str) -> bool {
    let date = regex!(
        r"(?ix) \b(?:19|20)\d\d (?:[-/.]\d\d?[-/.]|\s?(?:年|년)\s?\d\d?\s?(?:月|월)\s?) \d
        | \b\d\d?[./]\d\d?[./](?:19|20)\d\d\b
        | \b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?\s(?:\d\d?(?:st|nd|rd|th)?,\s)?(?:19|20)\d\d\b
        | \b\d\d?\.?\s(?:de\s)?(?:ene|gen|feb|fev|fév|mar|mär|maa|abr|avr|ma[iyg]|mei|jui|ju[nl]|giu|lug|ago|aoû|se[pt]|o[ckut]t|nov|d[ei][cz]|déc)\S*\s(?:de\s)?(?:19|20)\d\d\b"
    );
    date.is_match(text)
}
