//! A map of the code, in the words that its directories and modules have for themselves.

use std::collections::{BTreeMap, BTreeSet};

use super::markdown::{Page, code};
use super::{Draft, Ground, descriptions};
use crate::facts::layout;
use crate::fix::patch::Patch;
use crate::support::paths;

const MAX_LINES: usize = 40;

/// Fewer lines than this are no map, so only then is it allowed to grow past the limit.
const LEAST: usize = 3;

/// With fewer described directories than this, the modules are listed too.
const FEW: usize = 5;

pub(super) fn map(ground: &Ground<'_, '_>) -> Option<Draft> {
    let facts = ground.facts;
    let is_product = |path: &&str| !layout::is_test(facts.catalog, path);
    let sources: Vec<&str> = facts.apps().sources.iter().copied().filter(is_product).collect();
    let directories: BTreeSet<&str> =
        sources.iter().flat_map(|path| paths::upward(paths::parent(path))).filter(|dir| !dir.is_empty()).collect();
    let mut described: BTreeMap<String, String> = BTreeMap::new();
    let mut add_levels = |paths: Vec<&str>, describe: &dyn Fn(&str) -> Option<(String, String)>, enough: usize| {
        let mut levels: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
        paths.into_iter().for_each(|path| levels.entry(path.matches('/').count()).or_default().push(path));
        // A level is listed whole or not at all, so that the map leaves out no sibling that has a description.
        for level in levels.into_values() {
            let found: Vec<_> = level
                .into_iter()
                .filter_map(describe)
                .filter(|(_, text)| described.values().all(|it| it != text))
                .collect();
            let found = if found.len() > MAX_LINES { by_parent(found, &described) } else { found };
            if described.len() >= enough || (described.len() + found.len() > MAX_LINES && described.len() >= LEAST) {
                break;
            }
            described.extend(found);
        }
    };
    // What lies inside an app of a monorepo is that app's own business.
    let apps = &facts.apps().list;
    let is_wanted = |dir: &&str| {
        apps.len() < FEW
            || apps.iter().any(|app| app.path == *dir)
            || facts.apps().owner(dir).is_none_or(|app| app.path.is_empty())
    };
    let of_directory = |dir: &str| Some((format!("{dir}/"), descriptions::of_directory(facts, dir)?));
    add_levels(directories.into_iter().filter(is_wanted).collect(), &of_directory, 2 * FEW);
    add_levels(sources, &|path| Some((path.to_owned(), descriptions::of_module(facts, path)?)), FEW);
    let lines: Vec<String> =
        described.iter().filter_map(|(path, text)| Some(format!("{}: {text}", code(path)?))).collect();
    let (mut page, mut patch) = (Page::default(), Patch::default());
    let existing = facts.tree.first("", &["ARCHITECTURE.md", "docs/architecture.md"]);
    if existing.is_none() {
        page.heading(1, "Architecture");
        descriptions::of_directory(facts, "").iter().for_each(|it| page.paragraph(it));
    }
    page.heading(2, "Code map");
    page.paragraph(
        "Descriptions come from each part's own manifest, README or doc comment. Parts without one are not listed.",
    );
    page.list(&lines);
    patch.append(facts, existing.unwrap_or("ARCHITECTURE.md"), 2, &page.text())?;
    Some(patch.into()).filter(|_| !lines.is_empty())
}

/// Many siblings become one line that names them, where their parent has no line yet.
fn by_parent(lines: Vec<(String, String)>, described: &BTreeMap<String, String>) -> Vec<(String, String)> {
    let mut families: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();
    for line in lines {
        families.entry(format!("{}/", paths::parent(line.0.trim_end_matches('/')))).or_default().push(line);
    }
    let fold = |(parent, family): (String, Vec<(String, String)>)| {
        if family.len() < FEW || parent == "/" || described.contains_key(&parent) {
            return family;
        }
        let names: Vec<String> = family.iter().filter_map(|(path, _)| code(&path[parent.len()..])).collect();
        vec![(parent, format!("Includes {}.", names.join(", ")))]
    };
    families.into_iter().flat_map(fold).collect()
}
