//! The checks of the page at the given address.

use serde_json::json;

use crate::ars::Measurement;
use crate::evidence::{list, shorten};
use crate::site::page::{Page, Role, is_date};
use crate::site::probe::{Document, Probe};
use crate::site::words::WORDS;
use crate::site::{Site, address};

type Check = fn(&Site, &Document<Page>) -> Measurement;

const CHECKS: [(&str, Check); 18] = [
    ("wire.initial_html_content", initial_content),
    ("wire.token_cost_page_weight", weight),
    ("wire.clean_dom", scripts),
    ("wire.json_ld", json_ld),
    ("wire.open_graph", |_, page| {
        has(page.content.meta(&["og:title", "og:description"]).is_some(), "Open Graph title or description")
    }),
    ("wire.single_h1", main_heading),
    ("wire.semantic_landmarks", landmarks),
    ("wire.webmcp", webmcp),
    ("wire.alt_attributes", images),
    ("wire.labeled_fields", |site, page| named(site, &page.content, Role::Field)),
    ("wire.descriptive_links", |site, page| named(site, &page.content, Role::Link)),
    ("wire.aria_resolvable", references),
    ("wire.accessibility_probe", accessibility),
    ("wire.cls_probe", layout_shift),
    ("wire.canonical", canonical),
    ("wire.last_updated", last_updated),
    ("wire.citations", citations),
    ("wire.author", author),
];

pub(super) fn measure(site: &Site) -> impl Iterator<Item = (&'static str, Measurement)> {
    CHECKS.into_iter().map(|(id, check)| {
        let measured = match &site.home {
            Probe::Found(page) => check(site, page),
            _ if matches!(id, "wire.accessibility_probe" | "wire.cls_probe") => {
                Measurement::unknown("There is no page to render.")
            }
            // Were these unknown, a site would gain by taking a poor page away.
            Probe::Absent(cause, _) | Probe::Failed(cause) | Probe::Unknown(cause) => {
                Measurement::fail(format!("There is no page: {cause}"))
            }
        };
        (id, measured)
    })
}

fn has(is_there: bool, what: &str) -> Measurement {
    if is_there { Measurement::pass(format!("Found: {what}.")) } else { Measurement::fail(format!("No {what}.")) }
}

/// The score of the first step that is reached, or 0.
fn graded(steps: [(bool, u8); 2], note: String) -> Measurement {
    Measurement::scoring(steps.iter().find(|(is_reached, _)| *is_reached).map_or(0, |(_, score)| *score), note)
}

fn initial_content(site: &Site, page: &Document<Page>) -> Measurement {
    let (length, rendered) =
        (page.content.length(), site.rendered.as_ref().map(|(it, _)| it.text.trim().chars().count()));
    graded([(length > 600, 100), (length > 200, 60)], format!("Characters of visible text: {length}."))
        .noting(rendered.map(|it| format!("After its scripts ran: {it}.")))
        .with_value(json!({ "characters": length, "rendered_characters": rendered }))
}

fn weight(_: &Site, page: &Document<Page>) -> Measurement {
    let (bytes, more) = (page.response.bytes, if page.response.is_cut() { " or more" } else { "" });
    graded([(bytes < 250_000, 100), (bytes < 750_000, 50)], format!("Bytes of HTML: {bytes}{more}."))
        .with_value(json!({ "bytes": bytes }))
}

fn scripts(_: &Site, page: &Document<Page>) -> Measurement {
    let count = page.content.script_count;
    graded([(count < 20, 100), (true, 50)], format!("Scripts: {count}."))
}

fn json_ld(_: &Site, page: &Document<Page>) -> Measurement {
    let blocks = &page.content.json_ld;
    let sound = blocks
        .iter()
        .flatten()
        .filter(|it| it.as_object().is_some_and(|it| !it.is_empty()) || it[0].is_object())
        .count();
    match blocks.len() {
        0 => has(false, "JSON-LD"),
        all => graded([(sound == all, 100), (sound > 0, 50)], format!("Blocks that parse: {sound} of {all}.")),
    }
}

fn main_heading(_: &Site, page: &Document<Page>) -> Measurement {
    let count = page.content.heading_levels.iter().filter(|level| **level == 1).count();
    graded([(count == 1, 100), (count > 1, 50)], format!("Main headings: {count}."))
}

fn landmarks(_: &Site, page: &Document<Page>) -> Measurement {
    let found = &page.content.landmarks;
    has(found.contains("main") || found.len() > 1, "`main` or a pair of other landmarks")
}

fn webmcp(site: &Site, _: &Document<Page>) -> Measurement {
    let tools = site.page_tools();
    has(!tools.is_empty(), "WebMCP tool").heuristic_if(site.rendered.is_none()).with_value(super::names(&tools))
}

/// An empty shell has no offender only because it has nothing yet.
fn without_offenders(site: &Site, count: usize, offenders: &[String], what: &str) -> Measurement {
    let shown: Vec<String> = offenders.iter().map(|it| format!("`{}`", shorten(it, 60))).collect();
    match offenders.len() {
        0 if count == 0 && site.shown_home().is_some_and(Page::is_shell) && site.is_render_in_doubt() => {
            Measurement::unknown("The page is empty until its scripts have run.")
        }
        0 if site.shown_home().is_some_and(|page| page.is_cut) => {
            Measurement::unknown("The page is too large to be read to its end.")
        }
        0 => Measurement::pass(format!("{what}: none of {count}.")),
        bad => Measurement::scoring(50, format!("{what}: {bad} of {count}, such as {}.", list(&shown, 3))),
    }
    .heuristic_if(site.is_render_in_doubt())
}

fn images(site: &Site, page: &Document<Page>) -> Measurement {
    let page = site.shown_home().unwrap_or(&page.content);
    without_offenders(site, page.image_count, &page.bare_images, "Images without `alt`")
}

fn references(site: &Site, page: &Document<Page>) -> Measurement {
    let page = site.shown_home().unwrap_or(&page.content);
    without_offenders(site, page.aria_references, &page.dangling_references, "ARIA references without a target")
}

fn named(site: &Site, page: &Page, role: Role) -> Measurement {
    let controls: Vec<_> = site.names_in(page).into_iter().filter(|(it, ..)| *it == role).collect();
    // A permalink's sign has a name of sorts; only a link with none, or with a stock phrase, misleads.
    let is_poor = |name: &str| {
        name.is_empty() || (role == Role::Link && name.contains(char::is_alphabetic) && WORDS.is_vague(name))
    };
    let offenders: Vec<String> =
        controls.iter().filter(|(_, name, _)| is_poor(name)).map(|(.., shown)| shown.clone()).collect();
    without_offenders(
        site,
        controls.len(),
        &offenders,
        if role == Role::Link { "Links with no or a vague name" } else { "Fields without a label" },
    )
}

const NOT_RENDERED: &str = "It needs `--rendered` or a saved render.";

fn accessibility(site: &Site, _: &Document<Page>) -> Measurement {
    let Some((snapshot, _)) = &site.rendered else { return Measurement::unknown(NOT_RENDERED) };
    let count = snapshot.violations.len();
    graded([(count == 0, 100), (count <= 3, 60)], format!("Violations: {count}."))
        .noting((count > 0).then(|| format!("Among them: {}.", list(&snapshot.violations, 4))))
        .heuristic_if(site.is_render_in_doubt())
}

fn layout_shift(site: &Site, _: &Document<Page>) -> Measurement {
    let Some(shift) = site.rendered.as_ref().map(|(it, _)| it.layout_shift) else {
        return Measurement::unknown(NOT_RENDERED);
    };
    graded([(shift <= 0.1, 100), (shift <= 0.25, 60)], format!("Cumulative layout shift: {shift}."))
        .heuristic_if(site.is_render_in_doubt())
}

fn canonical(_: &Site, page: &Document<Page>) -> Measurement {
    let in_page =
        page.content.related("canonical").any(|it| !it.href.is_empty() && page.response.url.join(&it.href).is_ok());
    has(in_page || page.response.header("link").contains("canonical"), "canonical link")
}

fn last_updated(_: &Site, page: &Document<Page>) -> Measurement {
    let is_stated = page.content.has_date_in_metadata() || page.content.has_time;
    // A static host gives the time of the last deployment there.
    let is_in_header = !is_stated && is_date(&page.response.header("last-modified"));
    has(
        is_stated || is_in_header,
        if is_in_header { "a `Last-Modified` header" } else { "date of publication or change" },
    )
    .heuristic_if(is_in_header)
}

fn citations(_: &Site, page: &Document<Page>) -> Measurement {
    let (url, is_marked) =
        (&page.response.url, page.content.has_citation || !page.content.stated(&["citation"]).is_empty());
    let mut links = page.content.links.iter().filter(|it| it.is_in_content).filter_map(|it| url.join(&it.href).ok());
    let leads_out = links.any(|it| it.scheme().starts_with("http") && !address::is_same_site(url, &it));
    has(is_marked || leads_out, "citation or link to an outside source").heuristic_if(!is_marked)
}

fn author(_: &Site, page: &Document<Page>) -> Measurement {
    let page = &page.content;
    let is_named =
        page.meta(&["author", "article:author", "dc.creator"]).is_some() || page.related("author").next().is_some();
    has(is_named || !page.stated(&["author", "publisher"]).is_empty(), "author or publisher in the metadata")
}
