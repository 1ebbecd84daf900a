//! An assessment as text, Markdown and JSON.

use super::finding::Value;
use super::{Assessment, Criterion, Dimension, RUBRIC, Range};
use crate::report::markdown::{escape, prose};
use crate::report::shown::printable;
use crate::report::text::{BAD, BOLD, DIM, GOOD};

impl std::fmt::Display for Range {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.min < self.max {
            write!(out, "{:.1} to {:.1}", self.min, self.max)
        } else {
            write!(out, "{:.1}", self.min)
        }
    }
}

impl Dimension {
    fn shown_score(&self) -> String {
        self.score.map_or_else(|| "N/A".to_owned(), |it| it.to_string())
    }
}

impl Criterion {
    fn mark(&self) -> &'static str {
        ["0", "0.5", "1", "N/A", "?"][self.status as usize]
    }

    fn falls_short(&self) -> bool {
        matches!(self.status, Value::Absent | Value::Partial)
    }

    fn found(&self) -> String {
        let label = if self.source == Some("self-declared") { "Self-declared. " } else { "" };
        format!("{label}{}", self.note).trim_end().to_owned()
    }
}

impl Assessment {
    fn headline(&self) -> String {
        let band = self.band.map_or_else(|| "no band yet".to_owned(), str::to_owned);
        format!("{} of 100, {band}", self.score)
    }

    fn remarks(&self) -> Vec<String> {
        let listed = |ids: &[&str], label: &str| (!ids.is_empty()).then(|| format!("{label}: {}.", ids.join(", ")));
        let left_out = [
            listed(&self.not_applicable, "Not applicable, and left out of the weights"),
            listed(&self.unassessed, "Unassessed until `--answers` gives them"),
        ];
        left_out.into_iter().flatten().chain(self.caveats.iter().cloned()).collect()
    }

    fn criteria_of<'a>(&'a self, dimension: &'a Dimension) -> impl Iterator<Item = &'a Criterion> {
        self.criteria.iter().filter(|it| it.rule.id.starts_with(dimension.id))
    }

    pub(crate) fn to_json(&self) -> String {
        crate::report::shown::json(self)
    }

    pub(crate) fn text(&self) -> String {
        let mut text = format!(
            "{BOLD}{}{BOLD:#}  as_of {}\nScore   {}\nMethod  {}\n\n",
            printable(&self.url),
            self.as_of,
            self.headline(),
            self.method
        );
        text.extend(self.dimensions.iter().map(|it| format!("  {:<26}{}\n", it.name, it.shown_score())));
        for dimension in &self.dimensions {
            text += &format!("\n{BOLD}{}{BOLD:#}\n", dimension.name);
            for it in self.criteria_of(dimension) {
                let style = if it.falls_short() {
                    BAD
                } else if it.status == Value::Met {
                    GOOD
                } else {
                    DIM
                };
                let found = Some(it.found()).filter(|it| !it.is_empty()).map(|it| format!(": {}", printable(&it)));
                text += &format!(
                    "  {style}{:>3}{style:#} {} {}{}\n",
                    it.mark(),
                    it.rule.id,
                    it.rule.title,
                    found.unwrap_or_default()
                );
                if it.falls_short() {
                    text += &format!(
                        "      → {} {DIM}{}{DIM:#}\n",
                        it.rule.next,
                        printable(it.evidence.as_deref().unwrap_or_default())
                    );
                }
            }
        }
        let remarks: String = self.remarks().iter().map(|it| printable(it) + "\n").collect();
        let (name, version, publisher, license) = (&RUBRIC.name, &RUBRIC.version, &RUBRIC.publisher, &RUBRIC.license);
        format!(
            "{text}\n{remarks}{DIM}Adapted from the {name} {version} by {publisher} ({}), under {license} ({}).{DIM:#}\n",
            RUBRIC.url, RUBRIC.license_url
        )
    }

    pub(crate) fn markdown(&self) -> String {
        let dimensions: String = self
            .dimensions
            .iter()
            .map(|it| format!("| {} | {} | {} |\n", it.name, it.weight, it.shown_score()))
            .collect();
        let row = |it: &Criterion| {
            let (next, evidence) = (
                if it.falls_short() { &*it.rule.next } else { "" },
                escape(it.evidence.as_deref().unwrap_or_default()),
            );
            format!(
                "| {} {} | {} | {} | {evidence} | {next} |\n",
                it.rule.id,
                it.rule.title,
                it.mark(),
                prose(&it.found())
            )
        };
        let criteria: String = self.criteria.iter().map(row).collect();
        let remarks: String = self.remarks().iter().map(|it| format!("- {}\n", prose(it))).collect();
        let (name, version, publisher, license) = (&RUBRIC.name, &RUBRIC.version, &RUBRIC.publisher, &RUBRIC.license);
        format!(
            "# Website readiness\n\n**{}.** {}, as of {}. Method: {}.\n\n| Dimension | Weight | Score |\n| --- | --- | --- |\n{dimensions}\n\
             | Criterion | Value | Found | Evidence | Next step |\n| --- | --- | --- | --- | --- |\n{criteria}\n{remarks}\n\
             Adapted from the [{name} {version}]({}) by {publisher}, under [{license}]({}).\n",
            self.headline(),
            escape(&self.url),
            self.as_of,
            self.method,
            RUBRIC.url,
            RUBRIC.license_url
        )
    }
}
