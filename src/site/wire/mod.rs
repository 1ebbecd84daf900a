//! The `wire.*` checks of the Agentic Readiness Score.

mod on_page;
mod safety;

pub(super) use safety::capabilities_of;

use serde_json::{Value, json};

use super::Site;
use super::probe::Probe;
use super::words::WORDS;
use crate::ars::{Measurement, WirePass};
use crate::evidence::list;

pub(crate) fn measure(site: &Site) -> WirePass {
    let api = if site.openapi.found().is_none() && !site.api_catalog.is_absent() {
        served(&site.api_catalog)
    } else {
        served(&site.openapi)
    };
    let published = [
        ("wire.robots", served(&site.robots)),
        ("wire.ai_crawler_directives", ai_agents(site)),
        ("wire.sitemap", served(&site.sitemap)),
        ("wire.llms_txt_present", optional(&site.agent_index)),
        ("wire.content_signals", content_signals(site)),
        ("wire.markdown_negotiation", served(&site.negotiation)),
        ("wire.mcp_server_card", served(&site.card).with_value(names(&site.card_tools()))),
        ("wire.openapi_catalog", api),
        ("wire.oauth_discovery", served(&site.oauth)),
        ("wire.agents_md", served(&site.agents_md)),
        ("wire.https", https(site)),
    ];
    let measured = published.into_iter().chain(on_page::measure(site)).chain(safety::measure(site)).collect();
    let tools = site.tools().iter().filter_map(|it| it["name"].as_str()).map(str::to_owned).collect();
    WirePass {
        url: site.address(),
        measured,
        tools: site.card.doubt().is_none().then_some(tools),
        caveats: site.caveats(),
    }
}

fn names(tools: &[&Value]) -> Value {
    json!({ "tools": tools.iter().map(|it| &it["name"]).collect::<Vec<_>>() })
}

fn served<T>(probe: &Probe<T>) -> Measurement {
    match probe {
        Probe::Found(document) => Measurement::pass(format!("Served at {}.", document.response.url.path())),
        Probe::Absent(cause, _) => Measurement::fail(cause),
        Probe::Failed(cause) | Probe::Unknown(cause) => Measurement::unknown(cause),
    }
}

/// For conventions so young that lacking them is no fault.
fn optional<T>(probe: &Probe<T>) -> Measurement {
    if let Probe::Absent(cause, _) = probe { Measurement::unknown(cause) } else { served(probe) }
}

fn ai_agents(site: &Site) -> Measurement {
    let Some(robots) = site.robots.content() else { return Measurement::unknown("There is no robots.txt to read.") };
    let blocked = robots.blocked(WORDS.ai_agents());
    match blocked.len() {
        0 => Measurement::pass("Every known AI agent may fetch `/`."),
        count if count == WORDS.ai_agents().count() => Measurement::fail("No known AI agent may fetch `/`."),
        _ => Measurement::scoring(50, format!("May not fetch `/`: {}.", list(&blocked, 12))),
    }
    .with_value(json!({ "blocked": blocked }))
}

fn content_signals(site: &Site) -> Measurement {
    match Vec::from_iter(site.content_signals().into_iter().map(|(usage, _)| usage))[..] {
        [] => Measurement::unknown("No content signal is declared."),
        ref uses => Measurement::pass(format!("Declared for {}.", list(uses, 5))),
    }
}

fn https(site: &Site) -> Measurement {
    if site.entrance.url.scheme() == "https" {
        Measurement::pass("Served over HTTPS.")
    } else {
        Measurement::fail("Served over plain HTTP.")
    }
}
