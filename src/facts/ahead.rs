//! Bulk work that a scan is going to need, started on the other cores while this thread judges.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::Scope;
use rayon::prelude::*;

use super::shared::File;
use super::{Facts, docs, layout, variables};
use crate::parse::Format;
use crate::snapshot::Kind;
use crate::support::paths;

/// A repository with more of them is a collection, of which the graph reads few.
const MAX_SCRIPTS: usize = 100;

impl<'a> Facts<'a> {
    /// Workflows, lint configuration, lockfiles, the manifests of workspace members, and shell scripts.
    pub(crate) fn parse_ahead<'s>(&self, scope: &Scope<'s>)
    where
        'a: 's,
    {
        let shared = self.tree.shared;
        let spawn = |paths: Vec<&str>| {
            // From the end, so that a thread which needs them in order is not waiting for the same one.
            let files = self.tree.all_stored(&paths);
            scope.spawn(move |_| files.into_iter().rev().for_each(|file| shared.parse_ahead(file)));
        };
        let lockfiles = self.catalog.catch_all.languages.iter().flat_map(|it| it.lockfiles.iter());
        let lockfiles = lockfiles.filter(|it| Format::of(it, "").is_some()).filter_map(|it| self.tree.file(it));
        let configs = self.tree.find_all("", &["eslint.config.*", "vite*.config.*", ".github/workflows/*.y*ml"]);
        spawn(lockfiles.chain(configs).collect());
        // Each of these may name further members, which are found one after another.
        let modules = self.tree.with_extension("xml").iter().copied().filter(|it| paths::name(it) == "pom.xml");
        spawn(modules.filter(|path| !layout::is_excluded(path)).collect());
        let members = self.workspaces().iter().flat_map(|it| it.members.iter().map(|member| (member, it.stack)));
        spawn(members.filter_map(|(member, stack)| self.tree.first(member, &stack.manifests)).collect());
        let scripts = self.tree.with_extension("sh").iter().copied().filter(|path| !layout::is_foreign(path));
        let scripts = self.tree.all_stored(&scripts.take(MAX_SCRIPTS).collect::<Vec<_>>());
        scope.spawn(move |_| {
            scripts.into_iter().filter_map(|file| shared.text(file).ok()?).for_each(|text| _ = shared.script(&text));
        });
    }

    /// Nearly all that is judged needs these, and each thread would otherwise build its own.
    pub(crate) fn build_what_all_need(&self) {
        self.graph();
        self.runs_by_directory();
    }

    /// Nearly every app asks for these, at the same moment on each thread.
    pub(crate) fn build_what_a_whole_scan_needs(&self) {
        rayon::join(|| self.graph(), || self.dependencies_in(""));
        rayon::join(|| self.runs_by_directory(), || self.written_floors());
        if self.apps().parts().any(|part| self.dotnet_project(part).is_some()) {
            self.dotnet_tests_by_app();
        }
    }

    /// The sources; the tests, where those may check instructions; and the docs, where the sources read variables.
    pub(crate) fn read_ahead<'s>(&self, scope: &Scope<'s>)
    where
        'a: 's,
    {
        let (shared, catalog, snapshot) = (self.tree.shared, self.catalog, self.tree.snapshot());
        let sources = Arc::clone(self.variable_readers());
        let has_instructions = !self.root_instructions().is_empty();
        let tests = if has_instructions { self.tree.all_stored(self.test_files()) } else { Vec::new() };
        scope.spawn(move |_| {
            let has_reads = AtomicBool::new(false);
            sources.par_iter().for_each(|&file| {
                let cell = shared.variables.start(file, || variables::uses_of(catalog, file));
                if matches!(cell.get(), Some(Ok(Some(uses))) if uses.has_reads()) {
                    has_reads.store(true, Ordering::Relaxed);
                }
            });
            tests.par_iter().for_each(|&file| shared.start_text(file));
            // Docs are searched only for variables.
            let entries = snapshot.entries().par_iter().enumerate();
            if has_reads.into_inner() {
                let pages = entries.filter(|(_, it)| it.kind == Kind::File && docs::search::may_document(&it.path));
                let pages = pages.map(|(index, _)| File { snapshot, index });
                pages.for_each(|file| shared.doc_pages.read_ahead(shared, file));
            }
        });
    }
}
