//! Package names that are one slip of the hand away from a well-known one of `ars/well-known.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;

use super::locking::Project;
use crate::ars::inventory::Inventory;
use crate::ars::measurement::Measurement;
use crate::ars::registry::embedded;
use crate::evidence::Link;
use crate::facts::Facts;
use crate::support::paths;

/// Shorter names are one letter away from too many honest ones.
const MIN_LENGTH: usize = 5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Names {
    /// The separators that the registry treats as one.
    #[serde(default)]
    alike: String,
    popular: String,
    /// Honest packages that happen to lie close to a popular one.
    #[serde(default)]
    neighbours: String,
}

static NAMES: LazyLock<BTreeMap<String, Names>> =
    LazyLock::new(|| embedded(include_str!("../../../ars/well-known.toml")));

impl Names {
    fn imitated_by(&self, name: &str) -> Option<&str> {
        let name = name.to_lowercase().replace(|it| self.alike.contains(it), "-");
        let mut popular = self.popular.split_whitespace();
        let is_known = popular.clone().chain(self.neighbours.split_whitespace()).any(|it| it == name);
        popular.find(|it| !is_known && imitates(&name, it))
    }
}

/// Who may publish under a name: an npm scope, a Composer vendor, a Go or Maven prefix.
fn owner(name: &str) -> Option<&str> {
    let depth = if name.starts_with("github.com/") { 1 } else { 0 };
    name.match_indices(['/', ':']).nth(depth).map(|(at, _)| &name[..at])
}

fn imitates(name: &str, popular: &str) -> bool {
    if name.len().abs_diff(popular.len()) > 3
        || popular.len() < MIN_LENGTH
        || owner(name).is_some_and(|it| Some(it) == owner(popular))
    {
        return false;
    }
    let as_seen =
        |text: &str| text.replace(['-', '_', '.'], "").replace("rn", "m").replace(['1', 'i'], "l").replace('0', "o");
    as_seen(name) == as_seen(popular)
        || is_one_slip(&name.chars().collect::<Vec<_>>(), &popular.chars().collect::<Vec<_>>())
}

/// A new first letter or a number at the end names a successor far more often than it hides a trap.
fn is_one_slip(name: &[char], popular: &[char]) -> bool {
    let same = name.iter().zip(popular).take_while(|(a, b)| a == b).count();
    let (typed, meant) = (&name[same..], &popular[same..]);
    let is_vowel = |letter: &char| "aeiouy".contains(*letter);
    match (typed, meant) {
        ([a, b, rest @ ..], [c, d, other @ ..]) if (a, b) == (d, c) && rest == other => true,
        ([a, rest @ ..], [_, other @ ..]) if !a.is_ascii() && rest == other => true,
        _ if same == 0 => false,
        ([a, rest @ ..], [b, other @ ..]) if rest == other => {
            !rest.is_empty() && (is_vowel(a) && is_vowel(b) || popular.len() > 7)
        }
        ([extra, rest @ ..], _) if rest == meant => !meant.is_empty() || *extra == name[same - 1] || *extra == 's',
        (_, [lost, rest @ ..]) if rest == typed => !lost.is_ascii_digit() && name.len() >= MIN_LENGTH,
        _ => false,
    }
}

pub(super) fn measure(facts: &Facts<'_>, projects: &[Project<'_>], inventories: &[Inventory<'_>]) -> Measurement {
    let parsed = || inventories.iter().filter(|it| it.parsed);
    let mut names: BTreeMap<(&str, String), Link> = BTreeMap::new();
    for inventory in parsed() {
        for package in &inventory.packages {
            names
                .entry((inventory.stack, package.name.clone()))
                .or_insert_with(|| Link::new(inventory.lockfile, 1, ""));
        }
    }
    // A name that was just added to a manifest is in no lockfile yet.
    let own: BTreeSet<String> =
        projects.iter().filter_map(|it| facts.package_name(it.dir, paths::name(it.manifests[0]))).collect();
    for project in projects {
        let dependencies = facts.dependencies_in(project.dir);
        for dependency in dependencies.iter().filter(|it| it.stack == project.stack.id && !own.contains(&it.link.text))
        {
            names.entry((&project.stack.id, dependency.link.text.clone())).or_insert_with(|| dependency.link.clone());
        }
    }
    let flagged: Vec<(&String, &str, &Link)> = names
        .iter()
        .filter_map(|((stack, name), link)| Some((name, NAMES.get(*stack)?.imitated_by(name)?, link)))
        .collect();
    let mut notes =
        flagged.iter().map(|(name, popular, link)| format!("`{name}` in {} looks like `{popular}`.", link.path));
    let is_pinned_list = |it: &Project<'_>| it.lock().is_some_and(|lock| paths::extension(&lock.path) == "txt");
    let verdict = match notes.next() {
        Some(first) => Measurement::fail(first).noting(notes),
        None if parsed().next().is_none() && !projects.iter().any(is_pinned_list) => {
            return Measurement::unknown("There is no inventory to screen.");
        }
        None => Measurement::pass(format!("No name is close to a well-known one. Screened: {}.", names.len())),
    };
    let listed: BTreeSet<_> = flagged.iter().map(|(name, ..)| name).collect();
    verdict
        .citing(flagged.iter().map(|(.., link)| (*link).clone()))
        .with_value(json!({ "screened": names.len(), "flagged": listed }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_slip_is_caught() {
        let node = "lodahs=lodash expresss=express expres=express crossenv=cross-env loadash=lodash mongose=mongoose \
                    1odash=lodash axois=axios reаct=react @typs/node=@types/node typescrypt=typescript";
        let python =
            "reqeusts=requests colourama=colorama urlib3=urllib3 python3-dateutil=python-dateutil jeIlyfish=jellyfish";
        for (stack, pairs) in [
            ("typescript-javascript", node),
            ("python", python),
            ("rust", "rustdecimal=rust-decimal sedre=serde"),
            ("go", "github.com/siruspen/logrus=github.com/sirupsen/logrus"),
            ("ruby", "rest_client=rest-client"),
            ("php-laravel", "symfont/process=symfony/process"),
            ("csharp-dotnet", "Newtonsof.Json=newtonsoft.json"),
        ] {
            for (name, popular) in pairs.split_whitespace().filter_map(|it| it.split_once('=')) {
                assert_eq!(NAMES[stack].imitated_by(name), Some(popular), "{name}");
            }
        }
    }

    #[test]
    fn successors_siblings_and_other_spellings_are_not() {
        for (stack, names) in [
            ("typescript-javascript", "preact tslint mysql2 color enquirer @types/nodes react"),
            ("python", "Python_Dateutil PyYAML psycopg boto"),
            ("rust", "serde_json serde-json"),
        ] {
            names.split(' ').for_each(|name| assert_eq!(NAMES[stack].imitated_by(name), None, "{name}"));
        }
    }
}
