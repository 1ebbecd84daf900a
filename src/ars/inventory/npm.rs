//! package-lock.json and npm-shrinkwrap.json, versions 1 to 3.

use std::collections::HashSet;

use super::{Lockfile, Packages, asked_by, require, split_name};
use crate::parse::{Format, Node, ParseError};
use crate::support::paths;

const FOLDER: &str = "node_modules/";

pub(super) fn read(lockfile: &Lockfile<'_, '_>) -> Result<Packages, ParseError> {
    let (data, mut packages) = (lockfile.data(Format::Json)?, Packages::default());
    require(&data, &["lockfileVersion", "packages", "dependencies"])?;
    if data["packages"].exists() {
        by_place(data["packages"].entries(), &mut packages);
    } else {
        let manifest = lockfile.beside("package.json");
        nested(&data, &asked_by(&manifest).map(|(name, _)| &**name).collect(), &mut packages);
    }
    Ok(packages)
}

/// From version 2, each entry is a folder, and a dependency is found as Node.js finds it.
fn by_place(entries: &[(String, Node)], packages: &mut Packages) {
    let places: HashSet<&str> = entries.iter().map(|(place, _)| &**place).collect();
    let mut direct = HashSet::new();
    for (place, own) in entries.iter().filter(|(place, _)| !place.contains(FOLDER)) {
        let found = |name: &str| {
            paths::upward(place).find_map(|dir| places.get(&*paths::child(dir, &format!("{FOLDER}{name}"))))
        };
        direct.extend(asked_by(own).filter_map(|(name, _)| found(name).copied()));
    }
    for (place, entry) in entries.iter().filter(|(_, entry)| !entry["link"].is_true()) {
        if let Some((_, name)) = place.rsplit_once(FOLDER) {
            // An alias lies in a folder of another name.
            packages.add(entry["name"].text().unwrap_or(name), entry["version"].str(), direct.contains(&**place));
        }
    }
}

fn nested(parent: &Node, direct: &HashSet<&str>, packages: &mut Packages) {
    for (folder, entry) in parent["dependencies"].entries() {
        let written = entry["version"].str();
        let (name, version) = written.strip_prefix("npm:").and_then(split_name).unwrap_or((folder, written));
        if !written.starts_with("file:") || written.ends_with("gz") {
            packages.add(name, version, direct.contains(&**folder));
        }
        nested(entry, &HashSet::new(), packages);
    }
}
