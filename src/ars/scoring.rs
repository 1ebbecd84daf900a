//! Category scores, readiness, the exposure multiplier, and what is best done next.

use serde::Serialize;

use super::artifact::{Artifact, CategoryScore, Check, Mode, Safety, Summary, Verdict};
use super::gates;
use super::registry::Registry;

const SUPPLY_CHAIN: &str = "supply_chain_safety";
const RUNTIME: &str = "runtime_agent_safety";

/// Of pairs of a score and a weight.
fn mean(items: impl Iterator<Item = (u8, f64)>) -> Option<f64> {
    let (sum, weights) =
        items.fold((0.0, 0.0), |(sum, all), (score, weight)| (sum + f64::from(score) * weight, all + weight));
    (weights > 0.0).then(|| sum / weights)
}

/// A half that binary fractions leave just short still rounds up.
fn whole(score: f64) -> u8 {
    (score + 1e-9).round() as u8
}

fn known_in<'c>(checks: &'c [Check], category: &'c str) -> impl Iterator<Item = &'c Check> {
    checks.iter().filter(move |it| it.category == category && it.result != Verdict::Unknown)
}

/// Whether the site gives agents something to act through.
fn is_exposed(checks: &[Check]) -> bool {
    checks.iter().filter(|it| it.result == Verdict::Pass).any(|check| match &*check.id {
        "wire.openapi_catalog" | "wire.oauth_discovery" => true,
        "wire.mcp_server_card" | "wire.webmcp" => check.wire_value["tools"].as_array().is_some_and(|it| !it.is_empty()),
        _ => false,
    })
}

pub(super) fn summarise(checks: &[Check]) -> Summary {
    let score_of = |category: &str| mean(known_in(checks, category).map(|it| (it.score, it.weight))).map(whole);
    // Readiness is that of a site. A document in the repository adds to it, and makes none alone.
    let has_wire_pass = checks.iter().any(|it| it.mode == Mode::WireOnly && it.result != Verdict::Unknown);
    let weighted = Registry::built_in().categories.iter().filter(|it| it.weight > 0.0);
    let counted: Vec<_> = weighted.map(|it| (it, if has_wire_pass { score_of(&it.id) } else { None })).collect();
    let readiness = mean(counted.iter().filter_map(|(category, score)| Some(((*score)?, category.weight))));
    let (supply_chain, runtime) = (score_of(SUPPLY_CHAIN), score_of(RUNTIME));
    let multiplier = runtime
        .filter(|_| is_exposed(checks))
        .map_or(1.0, |it| (1.0 - 0.45 * (100.0 - f64::from(it)) / 100.0).max(0.55));
    let gates = gates::evaluate(checks);
    let assessed =
        |score: Option<u8>| score.map_or(CategoryScore::Unassessed, |score| CategoryScore::Assessed { score });
    Summary {
        ars_readiness: readiness.map_or(0, whole),
        ars_final: readiness.map_or(0, |it| whole(it * multiplier)),
        exposure_multiplier: (multiplier * 1000.0).round() / 1000.0,
        tier: gates::tier(&gates).to_owned(),
        gates: Some(gates),
        categories: counted.iter().map(|(category, score)| (category.id.clone(), assessed(*score))).collect(),
        measured_categories: counted.iter().filter(|(_, score)| score.is_some()).count(),
        total_categories: counted.len(),
        agent_safety: mean([supply_chain, runtime].into_iter().flatten().map(|it| (it, 1.0))).map(whole),
        safety: Safety { build_time_supply_chain: supply_chain, runtime_agent_interaction: runtime },
    }
}

#[derive(Serialize)]
pub(crate) struct Recommendation<'a> {
    pub(crate) id: &'a str,
    pub(crate) found: &'a str,
    pub(crate) next: &'a str,
    pub(crate) category: &'a str,
    /// The points that passing would add to its category.
    pub(crate) gain: u8,
    pub(crate) blocks_next_tier: bool,
}

/// What opens the next tier comes first, then the most weight to be won.
pub(crate) fn recommendations(artifact: &Artifact) -> Vec<Recommendation<'_>> {
    let blocking: Vec<&String> =
        artifact.summary.blocking_gate().iter().flat_map(|gate| gate.unmet()).flat_map(|it| &it.check_ids).collect();
    let lost = |check: &Check| check.weight * f64::from(100 - check.score);
    let mut open: Vec<&Check> =
        artifact.checks.iter().filter(|it| matches!(it.result, Verdict::Fail | Verdict::Partial)).collect();
    open.sort_by(|a, b| blocking.contains(&&b.id).cmp(&blocking.contains(&&a.id)).then(lost(b).total_cmp(&lost(a))));
    let recommended = open.into_iter().filter_map(|check| {
        let weights: f64 = known_in(&artifact.checks, &check.category).map(|it| it.weight).sum();
        let is_unassessed = artifact.summary.categories.get(&check.category) == Some(&CategoryScore::Unassessed);
        Some(Recommendation {
            id: &check.id,
            found: check.notes.first().map_or("", String::as_str),
            next: &Registry::built_in().checks().find(|(_, it)| it.id == check.id)?.1.next,
            category: &check.category,
            gain: if is_unassessed { 0 } else { whole(lost(check) / weights) },
            blocks_next_tier: blocking.contains(&&check.id),
        })
    });
    recommended.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ars::measurement::checks_with;

    #[test]
    fn unknown_checks_and_unassessed_categories_are_in_no_mean() {
        let scores = [
            ("wire.robots", Some(100)),
            ("wire.sitemap", Some(0)),
            ("wire.json_ld", Some(50)),
            ("wire.open_graph", Some(100)),
        ];
        let summary = summarise(&checks_with(&scores, None));
        assert_eq!(summary.categories["crawl_access"], CategoryScore::Assessed { score: 50 });
        assert_eq!(summary.categories["structured_meaning"], CategoryScore::Assessed { score: 67 });
        assert_eq!(summary.categories["trust_freshness"], CategoryScore::Unassessed);
        // (50 × 12 + 67 × 18) / 30
        assert_eq!((summary.ars_readiness, summary.measured_categories, summary.total_categories), (60, 2, 6));
        assert_eq!(summary.agent_safety, None);
    }

    #[test]
    fn unsafe_tools_lower_the_score_only_where_something_is_exposed() {
        let summary = |exposure: &str, runtime| {
            let scores = [(exposure, Some(100)), ("wire.rule_of_two", runtime), ("source.sbom", Some(100))];
            let summary = summarise(&checks_with(&scores, None));
            (summary.ars_final, summary.exposure_multiplier, summary.agent_safety)
        };
        assert_eq!(summary("wire.openapi_catalog", Some(0)), (55, 0.55, Some(50)));
        assert_eq!(summary("wire.oauth_discovery", Some(60)), (82, 0.82, Some(80)));
        assert_eq!(summary("wire.openapi_catalog", None), (100, 1.0, Some(100)));
        assert_eq!(summary("wire.agents_md", Some(0)), (100, 1.0, Some(50)));
        let mut checks = checks_with(&[("wire.mcp_server_card", Some(100)), ("wire.rule_of_two", Some(0))], None);
        checks.iter_mut().for_each(|it| it.wire_value = serde_json::json!({ "tools": ["send"] }));
        assert_eq!(summarise(&checks).ars_final, 55);
    }
}
