//! `readylint site`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use jiff::civil::Date;

use super::arguments::{date, percent};
use crate::ars::WirePass;
use crate::site_options::Options;

#[derive(Args)]
pub(super) struct Arguments {
    /// The page at which to enter the site
    #[arg(required_unless_present = "answers_template")]
    url: Option<String>,
    /// Your own answers to what cannot be measured
    #[arg(long, value_name = "FILE")]
    answers: Option<PathBuf>,
    /// Print a file for those answers
    #[arg(long, exclusive = true)]
    answers_template: bool,
    /// The report's format
    #[arg(long, default_value = "text")]
    format: Format,
    /// Write the report to this file in place of stdout
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 1 when the lower end of the score is below this
    #[arg(long, value_name = "SCORE", value_parser = percent)]
    fail_under: Option<f64>,
    /// The date of the report [default: today, UTC]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    as_of: Option<Date>,
    #[command(flatten)]
    visit: Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

/// The part of the Agentic Readiness Score that needs a site.
pub(super) fn wire_pass(url: Option<&str>, options: &Options) -> Result<Option<WirePass>> {
    let is_rendered = options.rendered || options.rendered_snapshot.is_some();
    match url {
        None if is_rendered => bail!("rendering needs a URL"),
        None => Ok(None),
        #[cfg(feature = "online")]
        Some(url) => Ok(Some(crate::site::wire::measure(&crate::site::Site::visit(url, options)?))),
        #[cfg(not(feature = "online"))]
        Some(_) => bail!(super::OFFLINE),
    }
}

/// Says whether the gate passed.
#[cfg(feature = "online")]
pub(super) fn run(arguments: &Arguments) -> Result<bool> {
    use super::output;
    use crate::site::rubric::answers::{self, Answers};
    use crate::site::{Site, rubric};

    let Some(url) = &arguments.url else { return output::print(&answers::template()).map(|()| true) };
    let snapshot = arguments.visit.save_snapshot.as_deref().map(|file| ("render", Some(file)));
    crate::files::ensure_apart(&Vec::from_iter(snapshot.into_iter().chain([("report", arguments.output.as_deref())])))?;
    let answers = arguments.answers.as_deref().map(Answers::load).transpose()?.unwrap_or_default();
    let as_of = arguments.as_of.unwrap_or_else(super::arguments::today);
    let assessment = rubric::assess(&Site::visit(url, &arguments.visit)?, &answers, as_of);
    let report = match arguments.format {
        Format::Text => assessment.text(),
        Format::Markdown => assessment.markdown(),
        Format::Json => assessment.to_json(),
    };
    arguments.output.as_ref().map_or_else(|| output::print(&report), |file| output::write(file, &report))?;
    let missed = arguments.fail_under.filter(|floor| assessment.score.min < *floor);
    missed.iter().for_each(|floor| {
        output::tell("gate failed", &format!("the score is {}, and must be sure to reach {floor}", assessment.score))
    });
    Ok(missed.is_none())
}

#[cfg(not(feature = "online"))]
pub(super) fn run(_: &Arguments) -> Result<bool> {
    bail!(super::OFFLINE)
}
