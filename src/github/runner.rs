//! The variables and files through which a step talks to the runner.

use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result, bail};

use crate::report::shown::printable;

/// A larger summary is dropped whole.
const MAX_SUMMARY_BYTES: usize = 1 << 20;

/// `None` where it is unset or blank.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn input(name: &str) -> Option<String> {
    variable(&format!("INPUT_{}", name.to_ascii_uppercase().replace('-', "_")))
}

pub(crate) fn switch(name: &str, default: bool) -> Result<bool> {
    match input(name).map(|value| value.to_ascii_lowercase()).as_deref() {
        None => Ok(default),
        Some("true") => Ok(true),
        Some("false") => Ok(false),
        Some(other) => bail!("the input `{name}` must be true or false, not `{other}`"),
    }
}

pub(crate) fn set_outputs(outputs: &[(&str, &str)]) -> Result<()> {
    let lines: Vec<String> = outputs.iter().map(|(name, value)| format!("{name}={}\n", printable(value))).collect();
    append("GITHUB_OUTPUT", &lines.concat())
}

/// `report` is cut at a line where it must be, and `ending` is always kept.
pub(crate) fn add_summary(report: &str, ending: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", &(cut(report, MAX_SUMMARY_BYTES - ending.len()) + ending))
}

/// Markdown of at most `limit` bytes.
pub(super) fn cut(markdown: &str, limit: usize) -> String {
    const MARK: &str = "\nThe rest is cut off; the JSON report has it all.\n";
    if markdown.len() <= limit {
        return markdown.to_owned();
    }
    let end = markdown.as_bytes()[..limit - MARK.len()].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    format!("{}{MARK}", &markdown[..end])
}

fn append(file_variable: &str, text: &str) -> Result<()> {
    let Some(path) = variable(file_variable) else { return Ok(()) };
    let written =
        OpenOptions::new().create(true).append(true).open(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {path}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn long_markdown_is_cut_at_a_line_within_the_limit() {
        let cut = super::cut(&"- é\n".repeat(100), 103);
        assert!(cut.len() <= 103 && cut.starts_with("- é\n") && cut.contains("é\n\nThe rest is cut off"), "{cut}");
    }
}
