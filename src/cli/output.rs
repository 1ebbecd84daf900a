//! Where results go. They alone go to stdout; everything else goes to stderr.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anstyle::AnsiColor;
use anyhow::{Context, Result};

use super::arguments::{Format, Output};
use crate::catalog::Group;
use crate::report::{Report, markdown, printable, text};

/// Colour is dropped unless stdout is a terminal that wants it. A reader that has left is no error.
pub(super) fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to stdout"),
        _ => Ok(()),
    }
}

pub(super) fn tell(label: &str, message: &str) {
    let style = if label == "error" { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}: {message}");
}

pub(super) fn warn_of(report: &Report) {
    const MAX_SHOWN: usize = 20;
    for warning in report.warnings.iter().take(MAX_SHOWN) {
        tell("warning", &printable(&format!("{}:{}: {}", warning.path, warning.line, warning.message)));
    }
    if report.warnings.len() > MAX_SHOWN {
        tell("warning", &format!("and {} more, which `--format json` lists", report.warnings.len() - MAX_SHOWN));
    }
}

pub(super) fn deliver(report: &Report, output: &Output, group: Option<Group>) -> Result<()> {
    let (main, extension) = render(report, output.format, group);
    let in_directory =
        output.output_dir.as_ref().map(|dir| dir.join(format!("agent-readiness-{}.{extension}", report.as_of)));
    let file = output.output.clone().or(in_directory);
    file.as_deref().map_or_else(|| print(&main), |file| save(file, &main))?;
    // The text report names its gates itself, but only where it is seen.
    for gate in report.gates.iter().filter(|gate| !gate.passed && (file.is_some() || output.format != Format::Text)) {
        tell("gate failed", &printable(&format!("{}: {}", gate.name, gate.detail)));
    }
    output.also.iter().try_for_each(|(format, file)| save(file, &render(report, *format, group).0))
}

/// The report's text, and the extension of a file that holds it.
fn render(report: &Report, format: Format, group: Option<Group>) -> (String, &'static str) {
    match format {
        Format::Text => (text::render(report, group), "txt"),
        Format::Markdown => (markdown::render(report, group), "md"),
        Format::Json => (report.to_json(group), "json"),
    }
}

fn save(file: &Path, text: &str) -> Result<()> {
    let plain = anstream::adapter::strip_str(text).to_string();
    let written = fs::create_dir_all(file.parent().unwrap_or(Path::new(""))).and_then(|()| fs::write(file, plain));
    written.with_context(|| format!("cannot write {}", file.display()))
}
