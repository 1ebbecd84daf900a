//! The packages that a lockfile names. The repository's own packages are not among them.

mod bun;
mod npm;
mod others;
mod pnpm;
mod python;
mod yarn;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::catalog::PackageManager;
use crate::facts::{Facts, layout};
use crate::parse::{Format, Node, ParseError};
use crate::pattern::any_wildcard;
use crate::support::paths;

#[derive(Serialize)]
pub(super) struct Inventory<'a> {
    pub(super) lockfile: &'a str,
    format: &'static str,
    #[serde(skip)]
    pub(super) stack: &'static str,
    pub(super) parsed: bool,
    /// Why it was not parsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) note: Option<String>,
    pub(super) packages: Vec<Package>,
    package_count: usize,
    direct_count: usize,
    transitive_count: usize,
}

#[derive(Serialize)]
pub(super) struct Package {
    pub(super) name: String,
    version: String,
    direct: bool,
}

/// Each name and version once. It is direct if any of the repository's own packages asks for it.
#[derive(Default)]
struct Packages(BTreeMap<(String, String), bool>);

impl Packages {
    fn add(&mut self, name: &str, version: &str, is_direct: bool) {
        *self.0.entry((name.to_owned(), version.to_owned())).or_default() |= is_direct;
    }
}

struct Lockfile<'f, 'a> {
    facts: &'f Facts<'a>,
    dir: &'a str,
    text: &'f str,
}

impl Lockfile<'_, '_> {
    /// Parsed whole, which a plain scan does not do for every lockfile.
    fn data(&self, format: Format) -> Result<Node, ParseError> {
        format.parse(self.text)
    }

    fn beside(&self, name: &str) -> std::sync::Arc<Node> {
        self.facts.tree.data(&paths::child(self.dir, name))
    }
}

fn refused(message: impl ToString) -> ParseError {
    ParseError { line: 1, message: message.to_string() }
}

/// A file that parses and lacks what every lockfile of its kind has is none.
fn require(data: &Node, keys: &[&str]) -> Result<(), ParseError> {
    keys.iter().any(|key| data[*key].exists()).then_some(()).ok_or_else(|| refused(format!("it has no `{}`", keys[0])))
}

/// Splits `@scope/name@1.0.0` at the `@` that follows the name.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let at = text.get(1..)?.find('@')? + 1;
    Some((&text[..at], &text[at + 1..]))
}

const NODE_DEPENDENCIES: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// What a package.json, or a lockfile's copy of one, asks for.
fn asked_by(package: &Node) -> impl Iterator<Item = &(String, Node)> {
    NODE_DEPENDENCIES.iter().flat_map(|key| package[*key].entries())
}

type Reader = fn(&Lockfile<'_, '_>) -> Result<Packages, ParseError>;

pub(super) const NODE: &str = "typescript-javascript";

/// By the id of the package manager. Where a directory has several lockfiles, they are listed in this order.
const READERS: [(&str, Reader); 16] = [
    ("pnpm", pnpm::read),
    ("npm", npm::read),
    ("yarn", yarn::read),
    ("bun", bun::read),
    ("deno", others::deno),
    ("cargo", others::cargo),
    ("uv", python::uv),
    ("poetry", python::listed),
    ("pdm", python::listed),
    ("pylock", python::listed),
    ("pipenv", python::pipenv),
    ("go", others::go),
    ("bundler", others::bundler),
    ("composer", others::composer),
    ("nuget", others::nuget),
    ("gradle", others::gradle),
];

/// Those nearest to the root come first.
pub(super) fn all<'a>(facts: &Facts<'a>) -> Vec<Inventory<'a>> {
    let mut kinds = Vec::new();
    for (id, reader) in READERS {
        kinds.extend(PackageManager::all().iter().filter(|manager| manager.id == id).map(|manager| (manager, reader)));
    }
    let mut found = Vec::new();
    for path in facts.tree.files_outside(layout::is_excluded_directory) {
        let name = paths::name(path);
        if let Some(kind) = kinds.iter().position(|(manager, _)| any_wildcard(manager.inventory_files(), name)) {
            found.push((kind, path));
        }
    }
    found.sort_by_key(|&(kind, path)| (path.matches('/').count(), paths::parent(path), kind));
    found.into_iter().map(|(kind, path)| read(facts, path, kinds[kind].0, kinds[kind].1)).collect()
}

fn read<'a>(facts: &Facts<'a>, path: &'a str, manager: &'static PackageManager, reader: Reader) -> Inventory<'a> {
    let (format, stack) = (manager.id.as_str(), manager.stack.as_deref().unwrap_or_default());
    let packages = match facts.tree.try_text(path) {
        _ if manager.is_binary => Err(refused("it is binary")),
        None if facts.tree.unreadable().contains(&path) => Err(refused("it cannot be read")),
        None => Err(refused("it is binary")),
        Some(text) => match text.lines().position(|line| line.starts_with("<<<<<<<")) {
            Some(index) => Err(ParseError { line: index + 1, message: "it holds a merge conflict".to_owned() }),
            None => reader(&Lockfile { facts, dir: paths::parent(path), text: &text }),
        },
    };
    let note = packages.as_ref().err().map(|error| {
        let cause = crate::evidence::Link::new(path, error.line, &error.message);
        format!("{} was not parsed, so its packages are not listed: {}", cause.location(), cause.text)
    });
    // A package from an address may have that address, and a token in it, as its name or version.
    let package = |((name, version), direct): ((String, String), bool)| Package {
        name: crate::secrets::redact(&name).to_string(),
        version: crate::secrets::redact(&version).to_string(),
        direct,
    };
    let packages: Vec<Package> = packages.unwrap_or_default().0.into_iter().map(package).collect();
    let (package_count, direct_count) = (packages.len(), packages.iter().filter(|it| it.direct).count());
    let (parsed, transitive_count) = (note.is_none(), package_count - direct_count);
    Inventory { lockfile: path, format, stack, parsed, note, packages, package_count, direct_count, transitive_count }
}

#[cfg(test)]
mod tests;
