//! The packages that a Go command selects.

use crate::catalog::{Role, Tool};
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::graph::arguments::flag_values;
use crate::facts::graph::reach::paths_cover;
use crate::facts::graph::{Invocation, ROOT, is_unknown, locate};
use crate::support::paths;

impl<'a> Facts<'a> {
    pub(in crate::facts::graph) fn go_covers(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        self.go_targets(invocation, part, false).is_none_or(|targets| {
            if tool.has_role(Role::Test) { !targets.is_empty() } else { paths_cover(&targets, part) }
        })
    }

    /// The directories of the part's module that a command names. `None` where it names the module by its import path.
    /// With `is_exact`, a package without `...` stands for its own files alone.
    pub(in crate::facts::graph) fn go_targets(
        &self,
        invocation: &Invocation<'a>,
        part: &Part<'a>,
        is_exact: bool,
    ) -> Option<Vec<String>> {
        let words = &invocation.words;
        let directory = flag_values(words, &["-C"])
            .pop()
            .and_then(|it| locate(&invocation.directory, it))
            .unwrap_or_else(|| invocation.directory.clone());
        let names = self.import_names(part);
        let by_import_path = words.iter().any(|word| {
            word == "work"
                || word.strip_suffix("/...").is_some_and(|it| names.iter().any(|name| paths::is_within(name, it)))
        });
        if by_import_path {
            return None;
        }
        let is_exact = is_exact && words[0] == "go" && !words.iter().any(|word| is_unknown(word));
        let is_package = |word: &&String| word.starts_with('.') && !word.contains(".y") || word.ends_with("...");
        let located = |word: &String| {
            let written = word.rsplit('=').next().filter(|_| word.starts_with("--packages=")).unwrap_or(word);
            Some((locate(&directory, written.trim_end_matches("..."))?, !is_exact || word.ends_with("...")))
        };
        let packages =
            words[1..].iter().filter(is_package).filter(|it| !it.starts_with('-') || it.starts_with("--packages="));
        let mut packages: Vec<(String, bool)> = packages.filter_map(located).collect();
        if packages.is_empty() {
            packages.push((directory, true));
        }
        // `./...` stops at the edge of the module that it starts in.
        packages.retain(|(dir, _)| {
            self.tree.nearest(dir, &["go.mod"]).is_some_and(|module| part.roots.contains(&paths::parent(module)))
        });
        let target = |(dir, is_deep): (String, bool)| if is_deep { dir } else { paths::child(&dir, "*.go") };
        Some(packages.into_iter().map(target).collect())
    }

    /// A directory that holds all that the command can select.
    pub(in crate::facts::graph) fn go_place(&self, invocation: &Invocation<'a>) -> &'a str {
        let words = &invocation.words;
        let by_name = words.iter().any(|it| it == "work" || (it.ends_with("/...") && !it.starts_with('.')));
        let leaves = words.iter().any(|it| it.contains("../") || it == ".." || it.contains(ROOT));
        if leaves || by_name {
            return "";
        }
        self.tree.nearest(&invocation.directory, &["go.mod"]).map_or("", paths::parent)
    }
}
