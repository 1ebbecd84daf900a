//! The build of a JVM or .NET project as its tool sees it: its own file, and what that inherits or imports.

mod gradle;
mod maven;
mod msbuild;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) use gradle::Caches as GradleCaches;
pub(super) use maven::{Caches as MavenCaches, Pom};
pub(super) use msbuild::Caches as MsbuildCaches;
pub(crate) use msbuild::PROJECT_FILES;

use super::apps::Part;
use super::{Projects, layout};
use crate::evidence::Link;
use crate::parse::text::{line_around, line_at};
use crate::pattern::{Pattern, Regex, regex};
use crate::support::paths;

/// The part of a file that takes effect. Its lines keep their numbers.
#[derive(Clone)]
pub(crate) struct BuildFile<'a> {
    pub(crate) path: &'a str,
    pub(crate) text: Arc<str>,
}

/// Modules share their parents' files, of which they may see different parts.
pub(super) type BuildFileKey = usize;

impl<'a> BuildFile<'a> {
    /// The scan keeps every text, so its address names it.
    fn key(&self) -> BuildFileKey {
        self.text.as_ptr().addr()
    }

    pub(crate) fn link(&self, offset: usize) -> Link {
        Link::new(self.path, line_at(&self.text, offset), line_around(&self.text, offset))
    }
}

impl<'a> Projects<'a> {
    pub(crate) fn build_in(&self, dir: &'a str) -> Arc<Vec<BuildFile<'a>>> {
        self.builds
            .get(dir, || Arc::new([self.maven_build(dir), self.gradle_build(dir), self.msbuild_files(dir)].concat()))
    }

    pub(crate) fn build_of(&self, part: &Part<'a>) -> Arc<Vec<BuildFile<'a>>> {
        match part.roots[..] {
            [root] => self.build_in(root),
            _ => Arc::new(part.roots.iter().flat_map(|root| self.build_in(root).to_vec()).collect()),
        }
    }

    /// The first line of a part's build that matches.
    pub(crate) fn in_build(&self, part: &Part<'a>, pattern: &'static Regex) -> Option<Link> {
        let search = |file: &BuildFile<'a>| Some(file.link(self.start_in(file, pattern)?));
        let key = |root| (root, std::ptr::from_ref(pattern).addr());
        part.roots
            .iter()
            .find_map(|&root| self.in_builds.get(key(root), || self.build_in(root).iter().find_map(search)))
    }

    /// Where a pattern first matches. Hundreds of modules can share one build logic, which is so searched once.
    pub(super) fn start_in(&self, file: &BuildFile<'a>, pattern: &Regex) -> Option<usize> {
        let key = (file.key(), std::ptr::from_ref(pattern).addr());
        self.build_matches.get(key, || Some(pattern.find(&file.text)?.start()))
    }

    /// For a pattern of the catalog. Without one, any file may.
    pub(crate) fn may_match(&self, file: &BuildFile<'a>, pattern: Option<&Pattern>) -> bool {
        pattern.is_none_or(|pattern| pattern.regex().is_some_and(|regex| self.start_in(file, regex).is_some()))
    }

    /// The XML and YAML files of the tree whose names stand in a part's build, sorted.
    pub(crate) fn files_named_by(&self, part: &Part<'a>) -> Arc<[&'a str]> {
        self.named_by_parts.get(part.key(), || {
            let build = self.build_of(part);
            let named: BTreeSet<&str> = build.iter().flat_map(|file| self.files_named_in(file).to_vec()).collect();
            named.into_iter().collect()
        })
    }

    fn files_named_in(&self, file: &BuildFile<'a>) -> Arc<[&'a str]> {
        self.named_in_builds.get(file.key(), || {
            let mut found = Vec::new();
            for name in regex!(r"[\w.-]+\.(?:xml|ya?ml)").find_iter(&file.text) {
                let alike = self.tree.with_extension(paths::extension(name.as_str())).iter();
                found.extend(alike.filter(|path| name.as_str().ends_with(paths::name(path))));
            }
            found.into_iter().filter(|path: &&str| !path.ends_with("pom.xml") && !layout::is_foreign(path)).collect()
        })
    }
}
