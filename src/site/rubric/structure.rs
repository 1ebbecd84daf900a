//! Whether a page's structure tells a machine what a person sees.

use super::finding::{Finding, Value};
use crate::evidence::shorten;
use crate::site::Site;
use crate::site::page::{Page, Role, plain_text};
use crate::site::probe::Document;
use crate::site::words::WORDS;

pub(super) fn measure(site: &Site) -> Vec<(&'static str, Finding)> {
    vec![
        (
            "STR-01",
            Finding::over_shown(site, |page, _| {
                all_of(page.controls.iter().map(|it| (it.is_native, it.markup.clone())), "Not native")
            }),
        ),
        ("STR-02", Finding::over_shown(site, |_, page| names(site, page))),
        ("STR-03", Finding::over_shown(site, |page, _| outline(page))),
        ("STR-04", Finding::over_pages(site, |page| initial_content(site, page))),
        ("STR-05", Finding::over_shown(site, |page, _| identifiers(page))),
        ("STR-06", Finding::over_pages(site, |page| structured_data(&page.content))),
    ]
}

/// Of controls, each with whether it is sound and how to show it.
fn all_of(controls: impl Iterator<Item = (bool, String)>, fault: &str) -> Finding {
    let controls: Vec<_> = controls.collect();
    let value = Value::of_share(controls.iter().filter(|(is_sound, _)| *is_sound).count(), controls.len());
    match controls.iter().find(|(is_sound, _)| !is_sound) {
        _ if controls.is_empty() => Finding::new(Value::NotApplicable, "The sampled pages have no such control."),
        Some((_, shown)) => Finding::new(value, format!("{fault}: `{}`.", shorten(shown, 80))),
        None => Finding::new(value, ""),
    }
}

fn names(site: &Site, page: &Page) -> Finding {
    let controls = site.names_in(page);
    let is_submit = |name: &str| name.eq_ignore_ascii_case("submit");
    let is_repeated = controls.iter().filter(|(_, name, _)| is_submit(name)).count() > 1;
    let judged = controls
        .into_iter()
        .map(|(_, name, shown)| (!(WORDS.is_vague(name) || (is_repeated && is_submit(name))), shown));
    all_of(judged, "No telling name")
}

fn identifiers(page: &Page) -> Finding {
    let actions = page.controls.iter().filter(|it| it.role != Role::Link);
    all_of(actions.map(|it| (it.is_identified, it.markup.clone())), "No stable identifier")
}

fn outline(page: &Page) -> Finding {
    let (levels, mains) = (&page.heading_levels, page.heading_levels.iter().filter(|it| **it == 1).count());
    match (mains, levels.windows(2).find(|pair| pair[1] > pair[0] + 1)) {
        _ if levels.is_empty() => Finding::new(Value::Absent, "It has no heading."),
        (1, None) => Finding::new(Value::Met, ""),
        (1, Some(pair)) => Finding::new(Value::Partial, format!("An `h{}` follows an `h{}`.", pair[1], pair[0])),
        _ => Finding::new(Value::Partial, format!("Main headings: {mains}.")),
    }
}

/// A short page with no script has all that it will ever have.
fn initial_content(site: &Site, page: &Document<Page>) -> Finding {
    let length = page.content.length();
    let rendered = site.rendered.as_ref().filter(|_| page.response.url == site.entrance.url).map(|(_, it)| it.length());
    let value = match rendered {
        _ if length == 0 => Value::Absent,
        Some(whole) if length * 10 >= whole * 8 && !site.is_render_in_doubt() => Value::Met,
        Some(whole) if length * 2 < whole && length > 200 => Value::Partial,
        _ if page.content.script_count == 0 || length > 600 => Value::Met,
        _ if length > 200 => Value::Partial,
        _ => Value::Absent,
    };
    let after = rendered.map(|whole| format!(", and {whole} after its scripts ran")).unwrap_or_default();
    Finding::new(value, format!("Characters of text in the HTML: {length}{after}."))
}

fn structured_data(page: &Page) -> Finding {
    if page.stated(&["@type"]).is_empty() {
        return Finding::new(Value::Absent, "It has no typed JSON-LD.");
    }
    // The things that the page is about, and not their authors or publishers.
    let blocks = page
        .json_ld
        .iter()
        .flatten()
        .flat_map(|it| it.get("@graph").unwrap_or(it).as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let titles = blocks.flat_map(|thing| [&thing["headline"], &thing["name"]]);
    let shown = format!("{} {}", page.text, page.title).to_lowercase();
    let is_shown = |claim: &str| {
        let claim = claim.trim().trim_end_matches(".00").trim_end_matches(".0").to_lowercase();
        shown.contains(&claim) || shown.replace(',', "").contains(&claim) || shown.replace(',', ".").contains(&claim)
    };
    // WordPress writes entities into its JSON.
    let is_shown = |claim: &str| is_shown(claim) || (claim.contains('&') && is_shown(&plain_text(claim)));
    let claims = titles
        .chain(page.stated(&["price"]))
        .filter_map(|it| it.as_str().map(str::to_owned).or(it.as_f64().map(|it| it.to_string())));
    match claims.take(50).find(|it| !is_shown(it)) {
        Some(claim) => Finding::new(Value::Partial, format!("The page does not show `{}`.", shorten(&claim, 60))),
        None if page.json_ld.contains(&None) => Finding::new(Value::Partial, "A block does not parse."),
        None => Finding::new(Value::Met, ""),
    }
}
