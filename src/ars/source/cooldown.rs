//! How long a new release waits before it is installed, by the settings of `ars/cooldowns.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;

use super::cooldown_settings::Setting;
use super::locking::{self, Project};
use super::update_bots;
use crate::ars::inventory::Inventory;
use crate::ars::measurement::Measurement;
use crate::ars::registry::embedded;
use crate::evidence::{Link, list};
use crate::facts::Facts;
use crate::pattern::regex;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Known {
    settings: Vec<Setting>,
    pub(super) renovate_presets: BTreeMap<String, String>,
    pub(super) ecosystems: BTreeMap<String, Vec<String>>,
}

pub(super) static KNOWN: LazyLock<Known> = LazyLock::new(|| embedded(include_str!("../../../ars/cooldowns.toml")));

pub(super) struct Cooldown {
    pub(super) tool: String,
    pub(super) days: f64,
    /// Indices into the projects.
    pub(super) covers: Vec<usize>,
    pub(super) link: Link,
}

/// A duration as any of the tools writes it. A bare number is in `unit`. A date is no duration.
pub(super) fn days_of(written: &str, unit: Option<&str>) -> Option<f64> {
    let written = written.trim().trim_matches(['"', '\'']);
    if let Ok(number) = written.parse::<f64>() {
        return days_of(&format!("{number} {}", unit.or((number == 0.0).then_some("days"))?), None);
    }
    let is_iso = written.starts_with('P');
    let text = if is_iso { written[1..].to_owned() } else { written.to_owned() };
    let (mut days, mut end) = (0.0, 0);
    for part in regex!(r"[ ,T]*(\d+(?:\.\d+)?) *([a-su-zA-SU-Z][a-z]*)").captures_iter(&text) {
        let whole = part.get(0).filter(|it| it.start() == end)?;
        end = whole.end();
        let is_month = &part[2] == "M" && !text[..end].contains('T');
        let per_day = match part[2].to_ascii_lowercase().as_str() {
            _ if is_month => 1.0 / 30.0,
            "ms" | "millisecond" | "milliseconds" => 86_400_000.0,
            "s" | "sec" | "secs" | "second" | "seconds" => 86_400.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 1440.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 24.0,
            "d" | "day" | "days" => 1.0,
            "w" | "wk" | "week" | "weeks" => 1.0 / 7.0,
            "month" | "months" => 1.0 / 30.0,
            _ => return None,
        };
        days += part[1].parse::<f64>().ok()? / per_day;
    }
    (end > 0 && end == text.len()).then_some(days)
}

pub(super) fn measure(facts: &Facts<'_>, projects: &[Project<'_>], inventories: &[Inventory<'_>]) -> Measurement {
    let (mut found, mut idle) = (update_bots::cooldowns(facts, projects), BTreeSet::new());
    for setting in &KNOWN.settings {
        let mut places: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (index, project) in projects.iter().enumerate().filter(|(_, it)| it.stack.id == setting.stack) {
            places.entry((project.home(facts), project.lockfile())).or_default().push(index);
        }
        for ((dir, lock), covers) in places {
            match setting.in_directory(facts, dir, lock) {
                Some(Ok((days, link))) => found.push(Cooldown { tool: setting.tool.clone(), days, covers, link }),
                Some(Err(reason)) => drop(idle.insert(reason)),
                None => {}
            }
        }
    }
    found.retain(|cooldown| !cooldown.covers.is_empty());
    found.sort_by(|a, b| b.days.total_cmp(&a.days));
    let verdict = match found.first() {
        _ if projects.is_empty() => return locking::without_manifest(facts, inventories),
        None => match update_bots::unread_preset(facts) {
            Some(preset) => {
                Measurement::unknown("A cooldown may lie in a shared preset of Renovate, which cannot be read here.")
                    .citing([preset])
            }
            None => Measurement::fail("No cooldown is set."),
        },
        Some(Cooldown { tool, days, link, .. }) => {
            let score = [(3.0, 100), (1.0, 50)].iter().find(|(least, _)| days >= least).map_or(0, |it| it.1);
            let shown = (days * 100.0).floor() / 100.0;
            let note = format!("{tool} waits {shown} {}.", if shown == 1.0 { "day" } else { "days" });
            let covered: BTreeSet<&usize> =
                found.iter().filter(|it| it.days >= 1.0).flat_map(|it| &it.covers).collect();
            let bare = projects
                .iter()
                .enumerate()
                .filter(|(index, it)| score > 0 && it.has_dependencies() && !covered.contains(index));
            let bare: Vec<&str> = bare.map(|(_, it)| it.manifests[0]).collect();
            let remark = (!bare.is_empty()).then(|| format!("Without a cooldown: {}.", list(&bare, 5)));
            Measurement::scoring(score, note).noting(remark).citing([link.clone()])
        }
    };
    let listed: Vec<_> =
        found.iter().map(|it| json!({ "tool": it.tool, "days": it.days, "path": it.link.path })).collect();
    verdict.noting(idle).with_value(json!({ "cooldowns": listed }))
}

#[cfg(test)]
mod tests {
    use super::{KNOWN, days_of};

    #[test]
    fn every_pattern_is_valid() {
        for pattern in KNOWN.settings.iter().flat_map(|setting| setting.patterns()) {
            pattern.validate().unwrap();
        }
    }

    #[test]
    fn durations_are_read_in_every_notation() {
        for written in ["3 days", "3d", "72h", "4320m", "P3D", "PT72H", "P2DT1440M", "2 days 24 hours", "2d24h", "'3d'"]
        {
            assert_eq!(days_of(written, Some("seconds")), Some(3.0), "{written}");
        }
        assert_eq!(
            [days_of("1 week", None), days_of("1.5d", None), days_of("1 month", None)],
            [Some(7.0), Some(1.5), Some(30.0)]
        );
        assert_eq!([days_of("4320", Some("minutes")), days_of("4320", Some("seconds"))], [Some(3.0), Some(0.05)]);
        for written in ["2026-01-01", "2026-01-01T00:00:00Z", "7", "soon", "-3d", "3 fortnights", "", "inf"] {
            assert_eq!(days_of(written, None), None, "{written}");
        }
    }
}
