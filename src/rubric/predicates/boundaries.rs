//! Import restrictions that name the repository's own modules. A ban on somebody else's is no boundary.

use std::collections::HashSet;

use crate::evidence::Link;
use crate::facts::apps::Part;
use crate::facts::linters::{golangci_config, javascript, python};
use crate::parse::Node;
use crate::pattern::regex;
use crate::rubric::clauses::{Attempt, Miss, Nearness, first_passing, found};
use crate::rubric::known::RubricFacts;
use crate::rubric::{Gap, Proof};
use crate::support::paths;

fn if_own(is_own: bool, link: Link) -> Attempt {
    let gap = Gap::missing(format!("`{}` restricts only other people's packages", link.text)).at(link.clone());
    is_own.then(|| Proof::new(link)).ok_or_else(|| Miss::near(Nearness::Configured, gap))
}

/// Whether an import names one of the repository's packages, or something inside one.
fn is_own_module(facts: &RubricFacts<'_, '_>, written: &str) -> bool {
    let all = || facts.apps().parts().flat_map(|part| facts.import_names(part).to_vec()).collect::<HashSet<_>>();
    let names = facts.caches.own_modules.get_or_init(all);
    let ends = written.match_indices(['/', '.', ':']).map(|(at, _)| at);
    ends.chain([written.len()]).any(|end| names.contains(&written[..end]))
}

pub(super) fn restricted_imports<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let is_own = |written: &str| {
        let first = written.trim_start_matches(['*', '/', '^', '!']).split('/').next().unwrap_or_default();
        let is_folder =
            written.contains('/') && part.sources.iter().any(|path| paths::directories(path).any(|it| it == first));
        let in_own_scope = written.ends_with("/*")
            && facts
                .apps()
                .parts()
                .any(|it| facts.import_names(it).iter().any(|name| name.starts_with(written.trim_end_matches('*'))));
        !written.contains(' ')
            && (regex!(r"^(?:\.\.?(?:/|$)|[@~#]/|\$lib)").is_match(written)
                || is_folder
                || in_own_scope
                || is_own_module(facts, written))
    };
    let settings = [
        javascript::eslint_setting(facts, part, "no-restricted-imports"),
        javascript::biome_setting(facts, part, "noRestrictedImports"),
    ];
    first_passing(settings.into_iter().flatten().flatten().map(|(link, values)| {
        let nodes = || values.iter().flat_map(Node::items).flat_map(|value| value.select("**"));
        let texts = nodes().flat_map(|node| {
            node.texts()
                .into_iter()
                .chain(node.entries().iter().flat_map(|(key, it)| it.texts().into_iter().chain([key.as_str()])))
        });
        if_own({ texts }.any(is_own), link)
    }))
}

pub(super) fn ruff_bans<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    facts.rule(part, "ruff", "TID251").and_then(Result::ok).ok_or_else(Miss::default)?;
    first_passing(python::ruff_layers(facts, part).iter().flat_map(|(path, layer)| {
        let bans = layer.select("**.banned-api");
        bans.into_iter().map(|table| {
            if_own(
                table.entries().iter().any(|(name, _)| is_own_module(facts, name)),
                Link::new(path, table.line, "banned-api"),
            )
        })
    }))
}

pub(super) fn depguard<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let link = facts.rule(part, "golangci-lint", "depguard").and_then(Result::ok).ok_or_else(Miss::default)?;
    let data = facts.tree.data(golangci_config(facts, part).unwrap_or_default());
    let denied = ["**.depguard.**.pkg", "**.depguard.packages"]
        .into_iter()
        .flat_map(|key| data.select(key))
        .flat_map(Node::texts);
    // An allow list draws a boundary when it names some of the module's packages and not the whole.
    let is_part_of_module =
        |name: &&str| facts.import_names(part).iter().all(|module| module != name.trim_end_matches('/'));
    let allowed = data.select("**.depguard.**.allow").into_iter().flat_map(Node::texts).filter(is_part_of_module);
    if_own(denied.chain(allowed).any(|name| is_own_module(facts, name)), link)
}

pub(super) fn go_internal<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let source = part
        .sources
        .iter()
        .find(|path| paths::directories(path).any(|it| it == "internal"))
        .ok_or_else(Miss::default)?;
    let names_it = regex!(r"(?:^|[^\w-])internal/|`internal`|[─-] internal\b");
    let in_instructions = facts.docs().instructions.iter().find_map(|page| page.find(names_it));
    let in_architecture = || {
        let places = crate::rubric::signals::architecture_sections(facts);
        places.iter().find_map(|(page, lines)| {
            page.numbered(lines.clone()).find(|(_, text)| names_it.is_match(text)).map(|(line, _)| page.link(line))
        })
    };
    let gap = Gap::missing("`internal/` is there, but no instruction or architecture doc names it")
        .at(Link::new(source, 1, ""));
    in_instructions.or_else(in_architecture).map(Proof::new).ok_or_else(|| Miss::near(Nearness::Configured, gap))
}

pub(super) fn cargo_bans<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    if facts.apps().parts().filter(|other| other.stack_id() == part.stack_id()).nth(1).is_none() {
        return found(None);
    }
    let places = [
        ("deny.toml", "bans.deny"),
        (".cargo/deny.toml", "bans.deny"),
        ("clippy.toml", "disallowed-*"),
        (".clippy.toml", "disallowed-*"),
    ];
    first_passing(places.iter().filter_map(|(name, key)| {
        let path = facts.config_of(part, &[name])?;
        let data = facts.tree.data(path);
        let lists = data.select(key);
        let mut banned = lists
            .iter()
            .flat_map(|list| list.items())
            .map(|it| it["name"].or(&it["crate"]).or(&it["path"]).or(it).str());
        let link = Link::new(path, lists.first()?.line, key);
        Some(if_own(banned.any(|name| is_own_module(facts, &name.replace('-', "_"))), link))
    }))
}

pub(super) fn dotnet_architecture_tests<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>) -> Attempt {
    let library = regex!(r"NetArchTest|ArchUnitNET");
    let used = facts.dotnet_test_projects(part).into_iter().find_map(|(dir, _)| {
        let reference =
            facts.build_in(dir).iter().find_map(|file| Some(file.link(library.find(&file.text)?.start())))?;
        let test =
            facts.tree.under(dir).iter().find(|path| path.ends_with(".cs") && library.is_match(&facts.code(path)))?;
        Some(Proof::new(reference).then([Link::new(test, 1, "")]))
    });
    used.ok_or_else(Miss::default)
}
