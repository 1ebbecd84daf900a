//! The Agentic Readiness Score: checks of a repository and its site, their gates and the `ars.v1` artifact.

mod agreement;
pub(crate) mod artifact;
pub(crate) mod diff;
mod gates;
mod inventory;
pub(crate) mod markdown;
mod measurement;
mod registry;
mod scanner_reports;
mod scoring;
mod source;
mod validation;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::civil::Date;

use crate::catalog::Catalog;
use crate::evidence::list;
use crate::scan::Rules;
use crate::snapshot::{Selection, Target};
use artifact::{Artifact, Check, Input, Verdict};
use registry::Registry;
use scanner_reports::Scanner;

pub(crate) use measurement::Measurement;
#[cfg(feature = "online")]
pub(crate) use registry::embedded;
pub(crate) use scoring::recommendations;

/// What the command line, the Action and the MCP server ask for.
pub(crate) struct Request<'r> {
    pub(crate) source: Option<&'r Path>,
    pub(crate) selection: Selection<'r>,
    pub(crate) as_of: Date,
    pub(crate) reports: Reports,
}

/// The saved output of scanners, which are never run.
#[derive(Default)]
pub(crate) struct Reports {
    pub(crate) osv: Option<PathBuf>,
    pub(crate) socket: Option<PathBuf>,
    pub(crate) semgrep: Option<PathBuf>,
}

/// What was measured on a live site.
#[cfg_attr(not(feature = "online"), allow(dead_code))]
pub(crate) struct WirePass {
    pub(crate) url: String,
    pub(crate) measured: Vec<(&'static str, Measurement)>,
    /// `None` where the site did not say.
    pub(crate) tools: Option<BTreeSet<String>>,
    pub(crate) caveats: Vec<String>,
}

/// `visit` comes last, so that bad input costs no request.
pub(crate) fn scan(request: &Request<'_>, visit: impl FnOnce() -> Result<Option<WirePass>>) -> Result<Artifact> {
    let Reports { osv, socket, semgrep } = &request.reports;
    let mut measured: HashMap<&str, Measurement> = HashMap::new();
    for (scanner, file) in [(Scanner::Osv, osv), (Scanner::Socket, socket), (Scanner::Semgrep, semgrep)] {
        measured.insert(scanner.check_id(), scanner.measure(file.as_deref())?);
    }
    let (mut authored, mut warnings) = (None, Vec::new());
    if let Some(path) = request.source {
        let snapshot = Target::at(path)?.open(request.selection)?;
        let rules = Rules::of(&*snapshot, Catalog::built_in())?;
        let facts = rules.facts(&*snapshot);
        let (found, tools) = source::measure(&facts);
        measured.extend(found);
        (authored, warnings) = (Some(tools), facts.tree.warnings());
    }
    let wire = visit()?;
    let agreement = agreement::measure(authored.as_ref(), wire.as_ref().map(|it| &it.tools));
    measured.insert("both.mcp_tool_count_agreement", agreement);
    let (url, on_wire, remarks) = wire.map(|it| (Some(it.url), it.measured, it.caveats)).unwrap_or_default();
    measured.extend(on_wire);
    let unserved =
        || Measurement::unknown(if url.is_some() { "No repository was scanned." } else { "No URL was scanned." });
    let checks: Vec<Check> = Registry::built_in()
        .checks()
        .map(|(category, rule)| measured.remove(&*rule.id).unwrap_or_else(unserved).into_check(category, rule))
        .collect();
    let artifact = Artifact {
        schema_version: artifact::SCHEMA.to_owned(),
        generated_at: format!("{}T00:00:00.000Z", request.as_of),
        input: Input { source: request.source.map(|it| it.to_string_lossy().into_owned()), url },
        summary: scoring::summarise(&checks),
        caveats: [caveats(&checks), remarks].concat(),
        warnings,
        checks,
    };
    artifact.validate()?;
    Ok(artifact)
}

fn caveats(checks: &[Check]) -> Vec<String> {
    let ids = |is_it: fn(&Check) -> bool| checks.iter().filter(|it| is_it(it)).map(|it| &it.id).collect::<Vec<_>>();
    let heuristic = ids(|it| it.result != Verdict::Unknown && it.is_heuristic());
    let unknown = ids(|it| it.result == Verdict::Unknown).len();
    let caveats = [
        Some("The score measures what is declared. It does not measure how well an agent does a task.".to_owned()),
        (unknown > 0).then(|| format!("{unknown} of {} checks are unknown, and count in no score.", checks.len())),
        (!heuristic.is_empty())
            .then(|| format!("Heuristic, and so a reason to look and no proof: {}.", list(&heuristic, usize::MAX))),
    ];
    caveats.into_iter().flatten().collect()
}
