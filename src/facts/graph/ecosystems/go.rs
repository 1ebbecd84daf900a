//! The packages that a Go command selects.

use crate::catalog::{Role, Tool};
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::facts::graph::arguments::flag_values;
use crate::facts::graph::reach::paths_cover;
use crate::facts::graph::{Invocation, ROOT, locate};
use crate::support::paths;

impl<'a> Facts<'a> {
    /// Go's `./...` stops at the edge of the module that it starts in.
    pub(in crate::facts::graph) fn go_covers(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        let directory = flag_values(&invocation.words, &["-C"])
            .pop()
            .and_then(|it| locate(&invocation.directory, it))
            .unwrap_or_else(|| invocation.directory.clone());
        let names = self.import_names(part);
        let by_import_path = invocation.words.iter().any(|word| {
            word == "work"
                || word.strip_suffix("/...").is_some_and(|it| names.iter().any(|name| paths::is_within(name, it)))
        });
        let packages = invocation.words[1..]
            .iter()
            .filter(|word| word.starts_with('.') && !word.contains(".y") || word.ends_with("..."));
        let mut targets: Vec<String> =
            packages.filter_map(|word| locate(&directory, word.trim_end_matches("..."))).collect();
        if targets.is_empty() {
            targets.push(directory);
        }
        targets.retain(|target| {
            self.tree.nearest(target, &["go.mod"]).is_some_and(|module| part.roots.contains(&paths::parent(module)))
        });
        by_import_path || if tool.has_role(Role::Test) { !targets.is_empty() } else { paths_cover(targets, part) }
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
