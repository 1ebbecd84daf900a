//! GitHub's workflow commands, which it shows on the lines of a pull request.

use super::changes::{merged, message};
use super::{ChangeKind, Finding, Report};
use crate::catalog::Group;
use crate::report::shown::printable;

/// GitHub shows this many of each severity from one step, and drops the rest without a word.
const PER_SEVERITY: usize = 10;

/// One workflow command. Whatever `text` and the properties hold stays inside it.
pub(crate) fn command(severity: &str, properties: &[(&str, &str)], text: &str) -> String {
    let encoded = |text: &str| printable(text).replace('%', "%25");
    let property =
        |(name, value): &(&str, &str)| format!("{name}={}", encoded(value).replace(':', "%3A").replace(',', "%2C"));
    format!("::{severity} {}::{}", properties.iter().map(property).collect::<Vec<_>>().join(","), encoded(text))
}

pub(crate) fn render(report: &Report, group: Option<Group>) -> String {
    let of_kind = |kind| report.changes_of(kind).map(|change| &change.finding).collect::<Vec<_>>();
    // One warning and one notice are kept free: for a comment that failed, and for the closing count.
    let tiers: [(&str, &str, usize, Vec<&Finding>); 3] = [
        ("error", "Regression", PER_SEVERITY, of_kind(ChangeKind::Regression)),
        ("warning", "New gap", PER_SEVERITY - 1, of_kind(ChangeKind::NewGap)),
        ("notice", "Gap", PER_SEVERITY - 1, report.old_gaps()),
    ];
    let (mut lines, mut left) = (Vec::new(), 0);
    for (severity, label, room, findings) in tiers {
        let groups = merged(findings.into_iter().filter(|it| it.muted.is_none() && report.is_listed(it, group)));
        let placed: Vec<_> =
            groups.iter().filter_map(|alike| Some((alike, report.place_of(alike[0])?))).take(room).collect();
        left += groups.len() - placed.len();
        for (alike, place) in placed {
            let properties = [
                ("file", &*place.path),
                ("line", &place.line.to_string()),
                ("title", &format!("{label}: {}", alike[0].signal)),
            ];
            lines.push(command(severity, &properties, &format!("{}. {}", message(alike), alike[0].next)));
        }
    }
    let rest = if left == 0 { String::new() } else { format!(" {left} more findings are left to the summary.") };
    lines.push(command("notice", &[("title", "Agent readiness")], &format!("{}.{rest}", report.score_with_change())));
    lines.join("\n") + "\n"
}
