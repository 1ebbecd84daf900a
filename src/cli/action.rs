//! `readylint action`: all that the GitHub Action does once the binary is there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Parser;

use super::arguments::{Format, GateArguments, today};
use super::{gates, output, scan};
use crate::github::api::Api;
use crate::github::event::Event;
use crate::github::{comment, history, runner};
use crate::report::{Report, annotations, changes, markdown, text};
use crate::snapshot::Selection;

/// The gate inputs are parsed as the flags of the same names are.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct GateInputs {
    #[command(flatten)]
    gates: GateArguments,
}

fn asked_gates() -> Result<GateArguments> {
    let flag = |name: &str| {
        runner::input(name).map(|value| {
            format!(
                "--{name}={}",
                value.split([',', ' ', '\n']).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(",")
            )
        })
    };
    let flags = ["fail-on", "fail-under", "fail-level"].into_iter().filter_map(flag).chain(["--check".to_owned()]);
    match GateInputs::try_parse_from(flags) {
        Ok(inputs) => Ok(inputs.gates),
        Err(error) => bail!(
            "an input is wrong: {}",
            error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")
        ),
    }
}

pub(super) fn run() -> Result<bool> {
    if runner::switch("fix", false)? {
        bail!("the input `fix` is not supported by this release");
    }
    let (asked, annotates, comments) =
        (asked_gates()?, runner::switch("annotations", true)?, runner::switch("comment", false)?);
    let path = PathBuf::from(runner::input("path").unwrap_or_else(|| ".".to_owned()));
    let (event, token) = (Event::from_runner()?, runner::input("token"));
    let base = history::prepare(&path, &event, token.as_deref())?;
    let (mut report, configured) = scan::score(&path, Selection::Head, base.as_deref(), today())?;
    let api = Api::from_runner(token);
    let gates = asked.over(&configured);
    report.gates = gates::check(&report, &gates);
    if let Some(label) =
        runner::input("allow-label").filter(|_| report.gates.iter().any(|gate| !gate.passed && gates::compares(gate)))
    {
        let has_label = event.labels(api.as_ref().ok()).iter().any(|it| it.eq_ignore_ascii_case(&label));
        for gate in report.gates.iter_mut().filter(|gate| has_label && !gate.passed && gates::compares(gate)) {
            (gate.passed, gate.detail) = (true, format!("{}, let through by the label `{label}`", gate.detail));
        }
    }
    output::warn_of(&report);
    output::print(&text::render(&report, None))?;
    if annotates {
        output::print(&annotations::render(&report, None))?;
    }
    publish(&report, api.as_ref().ok())?;
    if let Some(number) = event.pull_request.filter(|_| comments) {
        let key = path.to_string_lossy();
        if let Err(error) = api.and_then(|api| comment::upsert(&api, number, &key, &changes::comment(&report))) {
            output::print(
                &(annotations::command("warning", &[("title", "No comment was posted")], &format!("{error:#}")) + "\n"),
            )?;
        }
    }
    Ok(report.gates.iter().all(|gate| gate.passed))
}

/// Writes the report files, the step's outputs and the job summary.
fn publish(report: &Report, api: Option<&Api>) -> Result<()> {
    let folder = runner::variable("RUNNER_TEMP").context("RUNNER_TEMP is not set")?;
    // A job may run the Action once for each of several checkouts.
    let json = Path::new(&folder).join(format!("readylint-report-{}.json", std::process::id()));
    output::save(&json, report, Format::Json, None)?;
    runner::input("sarif-file")
        .iter()
        .try_for_each(|file| output::save(Path::new(file), report, Format::Sarif, None))?;
    runner::set_outputs(&[
        ("score", &format!("{:.1}", report.score.percent)),
        ("level", &report.score.level.to_string()),
        ("delta", &report.delta().unwrap_or_default()),
        ("report", &json.to_string_lossy()),
    ])?;
    let observation = api.and_then(Api::median_ci_minutes).map(|(minutes, runs)| {
        format!("\nObservation, which never enters a score: the last {runs} successful pull request runs took a median of {minutes:.1} minutes.\n")
    });
    runner::add_summary(&markdown::render(report, None), &observation.unwrap_or_default())
}
