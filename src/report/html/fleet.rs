//! The page for many repositories.

use maud::{Markup, html};

use super::{State, grid_head, in_order, legend, page, prose, title_of};
use crate::evidence::shorten;
use crate::report::fleet::Fleet;
use crate::report::shown::printable;
use crate::report::{Report, SignalReport};

pub(crate) fn render(fleet: &Fleet) -> String {
    let (ranked, gaps, warnings) = (fleet.ranked(), fleet.shared_gaps(), fleet.warnings());
    let signals = ranked.first().map(|(.., report)| in_order(&report.signals, None)).unwrap_or_default();
    let body = html! {
        h1 { "Agent readiness" }
        p.dim { (fleet.summary()) }
        @if !ranked.is_empty() {
            h2 { "Repositories and signals" }
            div.grid tabindex="0" {
                table {
                    (grid_head(&["Repository", "Rank", "Score", "Level"], &signals, false))
                    tbody { @for (rank, path, report) in &ranked { (row(*rank, path, report, &signals)) } }
                }
            }
            (legend())
        }
        @if !gaps.is_empty() {
            h2 { "Commonest gaps" }
            ol {
                @for gap in &gaps {
                    li { strong { (gap.failing) " of " (gap.scored) } " lack " code { (gap.signal.id) } " " span.dim { (title_of(gap.signal)) } }
                }
            }
        }
        @if !warnings.is_empty() {
            h2 { "Warnings" }
            ul { @for (path, warning) in &warnings { li { code { (printable(path)) } ": " (prose(warning)) } } }
        }
        @if fleet.errors().next().is_some() {
            h2 { "Not read" }
            ul { @for (path, error) in fleet.errors() { li { code { (printable(path)) } ": " (prose(error)) } } }
        }
    };
    page("Agent readiness", &body)
}

fn row(rank: usize, path: &str, report: &Report, columns: &[&SignalReport]) -> Markup {
    let tip =
        |it: &SignalReport| printable(&format!("{} {}: {}", it.id, it.shown_ratio(), shorten(&it.rationale, 200)));
    html! {
        tr {
            th scope="row" title=(printable(path)) { (printable(path)) }
            td.number { (rank) }
            td.number.(State::of_score(report.score).class()) { (format!("{:.1}%", report.score.percent)) }
            td.number { (report.score.level) }
            @for column in columns {
                @let signal = report.signal(&column.id);
                @let state = signal.map_or(State::Skip, State::of);
                td.(state.class()) title=[signal.map(tip)] { (state.mark()) }
            }
        }
    }
}
