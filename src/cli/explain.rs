//! `readylint explain`.

use std::path::Path;

use anyhow::Result;

use super::arguments::ExplainArguments;
use super::output;
use crate::catalog::Catalog;
use crate::report::explain;
use crate::snapshot::{self, Selection, Target};

pub(super) fn run(arguments: &ExplainArguments) -> Result<()> {
    let built_in = Catalog::built_in();
    if arguments.markdown {
        return output::print(&explain::manual(built_in));
    }
    let signal = arguments.signal.as_deref().map(|id| built_in.signal_named(id)).transpose()?;
    let (here, selection) = (Path::new("."), arguments.reading.selection());
    // Asked in a home directory, this should answer at once and not walk it.
    let has_subject =
        arguments.path.is_some() || !matches!(selection, Selection::Head) || looks_like_project(here, built_in);
    if !has_subject {
        let text = signal.map_or_else(|| explain::overview(built_in, None), |it| explain::signal(built_in, it, None));
        return output::print(&text);
    }
    let target = Target::at(arguments.path.as_deref().unwrap_or(here))?;
    let snapshot = target.open(selection)?;
    let (report, rules) = crate::scan::scan(&*snapshot, built_in, &target.name, arguments.reading.as_of())?;
    output::warn_of(&report.warnings);
    output::print(&match signal {
        Some(signal) => explain::signal(&rules.catalog, signal, Some((&report, &*snapshot))),
        None => explain::overview(&rules.catalog, Some(&report)),
    })
}

fn looks_like_project(folder: &Path, catalog: &Catalog) -> bool {
    let is_manifest = |name: &str| catalog.stacks.iter().any(|stack| stack.is_manifest(name));
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    snapshot::is_in_repository(folder) || entries.any(|entry| is_manifest(&entry.file_name().to_string_lossy()))
}
