//! `readylint ars scan` and `readylint ars diff`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};

use super::arguments::Reading;
use super::output;
use crate::ars::artifact::Artifact;
use crate::ars::diff::{self, FailOn};
use crate::ars::{self, Reports, Request, markdown};
use crate::report::shown::printable;
use crate::site_options::Options;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Score the supply chain of a repository, a live site, or both
    Scan(Box<ScanArguments>),
    /// Compare two ars.json files, from readylint or crooked-pattern
    Diff {
        before: PathBuf,
        after: PathBuf,
        /// Exit with 1 on these regressions, separated by commas
        #[arg(long, value_name = "REGRESSIONS", value_delimiter = ',')]
        fail_on: Vec<FailOn>,
    },
}

#[derive(Args)]
pub(super) struct ScanArguments {
    /// A repository, or a plain folder
    #[arg(long = "source", id = "path", value_name = "PATH", required_unless_present = "url")]
    source: Option<PathBuf>,
    /// The page at which to enter a live site
    #[arg(long)]
    url: Option<String>,
    /// Write ars.json and ars-report.md there, and print only the scores
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// What to print [default: markdown, unless --out is given]
    #[arg(long)]
    format: Option<Format>,
    /// The JSON that osv-scanner wrote
    #[arg(long, value_name = "FILE", help_heading = "Reports of scanners")]
    osv_report: Option<PathBuf>,
    /// The JSON that Socket wrote
    #[arg(long, value_name = "FILE", help_heading = "Reports of scanners")]
    socket_report: Option<PathBuf>,
    /// The JSON that Semgrep wrote
    #[arg(long, value_name = "FILE", help_heading = "Reports of scanners")]
    semgrep_report: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    visit: Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Markdown,
    Json,
}

/// Says whether no regression was found that was asked about.
pub(super) fn run(command: Command) -> Result<bool> {
    match command {
        Command::Scan(arguments) => scan(*arguments).map(|()| true),
        Command::Diff { before, after, fail_on } => {
            let (before, after) = (read(&before)?, read(&after)?);
            output::print(&diff::render(&before, &after))?;
            let found: Vec<String> = fail_on.iter().filter_map(|it| it.between(&before, &after)).collect();
            found.iter().for_each(|it| output::tell("gate failed", &printable(it)));
            Ok(found.is_empty())
        }
    }
}

fn scan(arguments: ScanArguments) -> Result<()> {
    let ScanArguments { source, url, out, format, reading, visit, .. } = arguments;
    let reports =
        Reports { osv: arguments.osv_report, socket: arguments.socket_report, semgrep: arguments.semgrep_report };
    let request =
        Request { source: source.as_deref(), selection: reading.selection(), as_of: reading.as_of(), reports };
    let artifact = ars::scan(&request, || super::site::wire_pass(url.as_deref(), &visit))?;
    output::warn_of(&artifact.warnings);
    out.iter().try_for_each(|folder| artifact.save(folder))?;
    output::print(&match (format, out) {
        (Some(Format::Json), _) => artifact.to_json(),
        (None, Some(folder)) => {
            let [json, report] = ["ars.json", "ars-report.md"].map(|name| folder.join(name));
            format!("{}\nWrote {} and {}\n", markdown::headline(&artifact), json.display(), report.display())
        }
        _ => markdown::render(&artifact),
    })
}

fn read(file: &Path) -> Result<Artifact> {
    let artifact: Artifact = output::read_json(file, "ars scan")?;
    artifact.validate().with_context(|| format!("{} is not a valid ars.json", file.display()))?;
    Ok(artifact)
}
