//! The crates that a Cargo command selects.

use std::cell::LazyCell;

use crate::facts::Declarations;
use crate::facts::apps::Part;
use crate::facts::graph::arguments::{flag_values, has_flag, split_dashes};
use crate::facts::graph::{Invocation, is_unknown, locate};
use crate::pattern::wildcard;
use crate::support::paths;

impl<'a> Declarations<'a> {
    pub(in crate::facts::graph) fn cargo_covers(&self, invocation: &Invocation<'a>, part: &Part<'a>) -> bool {
        let words = split_dashes(&invocation.words).0;
        let manifest = flag_values(words, &["--manifest-path"]).pop().and_then(|it| locate(&invocation.directory, it));
        let Some(manifest) =
            manifest.or_else(|| self.tree.nearest(&invocation.directory, &["Cargo.toml"]).map(str::to_owned))
        else {
            return false;
        };
        let (dir, data) = (paths::parent(&manifest), self.tree.data(&manifest));
        let workspace = self.cargo_workspace(dir);
        part.roots.iter().any(|&root| {
            let name = LazyCell::new(|| self.package_name(root, "Cargo.toml").unwrap_or_default());
            let is_named =
                |flags: &[&str]| flag_values(words, flags).iter().any(|it| wildcard(it, &name) || is_unknown(it));
            let is_member = root == dir || (workspace.is_some() && self.cargo_workspace(root) == workspace);
            let defaults = data["workspace"]["default-members"].texts();
            if has_flag(words, &["--workspace", "--all"]) {
                is_member && !is_named(&["--exclude"])
            } else if has_flag(words, &["-p", "--package"]) {
                is_member && is_named(&["-p", "--package"])
            } else if words.iter().any(|word| word == "fmt") {
                // At a workspace's root, `cargo fmt` formats every member even where the root is a package.
                root == dir || (is_member && workspace == Some(dir))
            } else if !defaults.is_empty() {
                defaults.iter().any(|pattern| self.directories_matching(dir, pattern).contains(&root))
            } else {
                root == dir || (is_member && !data["package"].exists())
            }
        })
    }

    /// The directory of the Cargo workspace that a crate belongs to, listed or as a path dependency.
    pub(crate) fn cargo_workspace<'d>(&self, dir: &'d str) -> Option<&'d str> {
        let (root, data) = paths::upward(dir)
            .map(|it| (it, self.tree.data(&paths::child(it, "Cargo.toml"))))
            .find(|(_, it)| it["workspace"].exists())?;
        let excludes = |pattern: &&str| paths::join(root, pattern).is_some_and(|it| paths::is_within(dir, &it));
        let is_listed = self.workspaces().iter().any(|it| it.dir == root && it.members.contains(dir));
        (is_listed || !data["workspace"]["exclude"].texts().iter().any(excludes)).then_some(root)
    }

    /// A directory that holds all that the command can select.
    pub(in crate::facts::graph) fn cargo_place(&self, invocation: &Invocation<'a>) -> &'a str {
        let selects = has_flag(&invocation.words, &["--workspace", "--all", "-p", "--package", "--manifest-path"]);
        let dir = self.tree.nearest(&invocation.directory, &["Cargo.toml"]).map_or("", paths::parent);
        let manifest = self.tree.data(&paths::child(dir, "Cargo.toml"));
        let is_one_crate = manifest["package"].exists() && !manifest["workspace"].exists();
        if is_one_crate && !selects { dir } else { "" }
    }
}
