//! yarn.lock: Classic's own format, and Berry's YAML.

use std::collections::HashSet;

use super::{Lockfile, NODE, Packages, asked_by, refused, split_name};
use crate::parse::{Format, Node, ParseError};
use crate::support::paths;

pub(super) fn read(lockfile: &Lockfile<'_, '_>) -> Result<Packages, ParseError> {
    if lockfile.text.lines().any(|line| line.starts_with("__metadata:")) {
        Ok(berry(&lockfile.data(Format::Yaml)?))
    } else {
        classic(lockfile)
    }
}

fn classic(lockfile: &Lockfile<'_, '_>) -> Result<Packages, ParseError> {
    // The parser wants Yarn's header and spacing to the letter, which Yarn itself does not.
    let mut text = "#\n# yarn lockfile v1\n\n".to_owned();
    for line in
        lockfile.text.lines().map(str::trim_end).filter(|it| !it.is_empty() && !it.trim_start().starts_with('#'))
    {
        text.extend([if line.starts_with(' ') { "" } else { "\n" }, line, "\n"]);
    }
    let mut packages = Packages::default();
    if text.ends_with("v1\n\n") {
        return lockfile.text.contains("yarn lockfile").then_some(packages).ok_or_else(|| refused("it is empty"));
    }
    let parsed = yarn_lock_parser::parse_str(&text).map_err(|_| refused("it is not in Yarn's format"))?;
    let workspace = lockfile.facts.workspaces().iter().filter(|it| it.dir == lockfile.dir && it.stack.id == NODE);
    let dirs = workspace.flat_map(|it| it.members.iter().copied()).chain([lockfile.dir]);
    let manifests: Vec<_> = dirs.map(|dir| lockfile.facts.tree.data(&paths::child(dir, "package.json"))).collect();
    let asked: HashSet<(&str, &str)> =
        manifests.iter().flat_map(|it| asked_by(it)).map(|(name, range)| (&**name, bare(range.str()))).collect();
    for entry in &parsed.entries {
        let is_local = |(_, range): &(&str, &str)| range.starts_with("link:") || range.starts_with("file:");
        if entry.resolved.is_empty() && entry.descriptors.iter().any(is_local) {
            continue;
        }
        let aliased = entry.descriptors.first().and_then(|(_, range)| split_name(bare(range))).map(|(name, _)| name);
        let name = aliased.filter(|it| !it.contains(':') && *it != "git").unwrap_or(entry.name);
        let is_direct = entry.descriptors.iter().any(|(name, range)| asked.contains(&(name, bare(range))));
        packages.add(name, entry.version, is_direct);
    }
    Ok(packages)
}

/// A range is written with and without its default protocol.
fn bare(range: &str) -> &str {
    range.strip_prefix("npm:").unwrap_or(range)
}

fn berry(data: &Node) -> Packages {
    let resolution = |entry| split_name(Node::str(entry));
    let is_own = |entry: &Node| {
        let place = split_name(entry["resolution"].str()).map_or("", |(_, place)| place);
        ["workspace:", "link:", "portal:"].iter().any(|it| place.starts_with(it))
    };
    let own = data.entries().iter().filter(|(_, entry)| is_own(entry));
    let asked: HashSet<(&str, &str)> = own
        .flat_map(|(_, it)| it["dependencies"].entries())
        .map(|(name, range)| (&**name, bare(range.str())))
        .collect();
    // A catalog's range stands in .yarnrc.yml, so there the name must do.
    let by_catalog: HashSet<&str> =
        asked.iter().filter(|(_, range)| range.starts_with("catalog:")).map(|it| it.0).collect();
    let mut packages = Packages::default();
    for (descriptors, entry) in data.entries().iter().filter(|(_, entry)| !is_own(entry)) {
        let Some((name, _)) = resolution(&entry["resolution"]) else { continue };
        let mut descriptors = descriptors.split(", ").filter_map(split_name);
        let is_direct =
            descriptors.any(|(name, range)| asked.contains(&(name, bare(range))) || by_catalog.contains(name));
        packages.add(name, entry["version"].str(), is_direct);
    }
    packages
}
