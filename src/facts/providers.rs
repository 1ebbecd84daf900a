//! Where a tool comes from: a manifest, a lockfile, or a command that installs it.

use super::Facts;
use super::dependencies::{Dependency, providing};
use super::graph::Invocation;
use crate::catalog::Tool;
use crate::evidence::{Link, Literal};
use crate::parse::text::numbered;

impl Facts<'_> {
    /// Where a package that can be run from one of `dirs` comes from: a manifest, an install step or a lockfile.
    pub(crate) fn provider(&self, dirs: &[&str], packages: &[impl AsRef<str>]) -> Option<Link> {
        self.provider_among(dirs, packages, &[])
    }

    fn provider_among(&self, dirs: &[&str], packages: &[impl AsRef<str>], stacks: &[String]) -> Option<Link> {
        self.dependency(dirs, packages, stacks)
            .or_else(|| providing(self.installed(), packages, |_| true))
            .or_else(|| dirs.iter().find_map(|dir| self.locked_provider(dir, packages, stacks)))
    }

    /// Whether a tool can be run from one of `dirs`, and where it comes from unless that is the toolchain.
    pub(crate) fn tool_source(&self, dirs: &[&str], tool: &Tool) -> Option<Option<Link>> {
        if tool.toolchain {
            return Some(None);
        }
        let key = (std::ptr::from_ref(tool).addr(), dirs.join("\n"));
        self.tool_sources.get(key, || self.find_source(dirs, tool)).map(Some)
    }

    fn find_source(&self, dirs: &[&str], tool: &Tool) -> Option<Link> {
        let committed = dirs.iter().find_map(|dir| self.tree.first(dir, &tool.provided_by));
        (committed.map(|path| Link::new(path, 1, "")))
            .or_else(|| self.provider_among(dirs, tool.package_names(), &tool.packages_from))
            .or_else(|| self.graph().running(tool).find(|it| it.fetched).and_then(Invocation::last_link))
    }

    /// What install commands, install actions and the images' own build steps put on the path.
    fn installed(&self) -> &[Dependency] {
        self.installed.get_or_init(|| {
            let mut names = self.ci().installed.clone();
            for invocation in self.graph().invocations.iter().filter(|it| !self.graph().is_documented(it)) {
                let Some(link) = is_installer(&invocation.words).then(|| invocation.last_link()).flatten() else {
                    continue;
                };
                for word in &invocation.words[1..] {
                    names.push(link.stating(word));
                    if let Some(list) = self.tree.file_at(&invocation.directory, word).filter(|it| it.ends_with(".txt"))
                    {
                        names.extend(numbered(&self.code(list)).map(|(line, text)| Literal::new(list, line, text)));
                    }
                    // Release archives and install scripts name their tool somewhere in the address.
                    if word.starts_with("http") {
                        names.extend(word.split('/').skip(3).map(|it| link.stating(it)));
                    }
                }
            }
            let mut seen = foldhash::HashSet::default();
            names.iter().filter(|it| seen.insert(&it.value)).filter_map(|name| Dependency::new("", name)).collect()
        })
    }
}

fn is_installer(words: &[String]) -> bool {
    let installs =
        |word: &String| matches!(word.as_str(), "install" | "binstall" | "add" | "i" | "require" | "get" | "use");
    matches!(words[0].as_str(), "curl" | "wget") || words.iter().skip(1).take(4).any(installs)
}
