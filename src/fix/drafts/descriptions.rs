//! What a directory or module says about itself: in its manifest, its README or its doc comment.

use std::collections::{BTreeMap, HashMap};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use rayon::prelude::*;

use super::markdown::inert;
use crate::facts::Facts;
use crate::facts::docs::as_seen;
use crate::pattern::regex;
use crate::support::paths;

const MANIFESTS: [&str; 6] = ["package.json", "Cargo.toml", "pyproject.toml", "composer.json", "pom.xml", "*.csproj"];
const KEYS: [&str; 5] = [
    "description",
    "package.description",
    "project.description",
    "tool.poetry.description",
    "PropertyGroup.Description",
];
const ENTRY_POINTS: [&str; 11] = [
    "doc.go",
    "*.go",
    "mod.rs",
    "lib.rs",
    "main.rs",
    "src/lib.rs",
    "src/main.rs",
    "__init__.py",
    "package-info.java",
    "index.*s",
    "src/index.*s",
];
const MAX_CHARACTERS: usize = 200;

/// By path, for the apps whose description is their own.
pub(super) fn of_apps<'a>(facts: &Facts<'a>) -> BTreeMap<&'a str, String> {
    let apps = facts.apps().list.iter().filter(|app| !app.path.is_empty());
    of_directories(facts, &apps.map(|app| app.path).collect::<Vec<_>>())
}

/// Where a manifest's description is boilerplate, the doc comment or the README may still be its own.
pub(super) fn of_directories<'a>(facts: &Facts<'a>, dirs: &[&'a str]) -> BTreeMap<&'a str, String> {
    let mut found = BTreeMap::new();
    for source in SOURCES {
        let own =
            without_boilerplate(facts, dirs.par_iter().filter_map(|&dir| Some((dir, source(facts, dir)?))).collect());
        for (dir, text) in own {
            if found.values().all(|known| *known != text) {
                found.entry(dir).or_insert(text);
            }
        }
    }
    found
}

/// Leaves out what several parts say of themselves, and what only repeats a name or the whole project's description.
pub(super) fn without_boilerplate<'a>(facts: &Facts<'a>, all: Vec<(&'a str, String)>) -> BTreeMap<&'a str, String> {
    let whole = of_directory(facts, "").unwrap_or_default();
    let project = ["package.json", "Cargo.toml", "pyproject.toml"].iter().find_map(|it| facts.package_name("", it));
    let filler = regex!(
        r"^(?:an?|the|this|is|for|of|in|to|and|with|provides?|contains?|apis?|modules?|packages?|crates?|library|utils?|utility|utilities|helpers?|internal|components?|code|implementation)$"
    );
    let own_words = |path: &str, text: &str| -> Vec<String> {
        let known = words(&format!("{path} {}", project.as_deref().unwrap_or_default()));
        words(text).into_iter().filter(|word| !known.contains(word) && !filler.is_match(word)).collect()
    };
    let mut counts: HashMap<Vec<String>, usize> = HashMap::new();
    for (path, text) in all.iter().map(|(path, text)| (*path, text)).chain([("", &whole)]) {
        *counts.entry(own_words(path, text)).or_default() += 1;
    }
    let says_something = |(path, text): &(&str, String)| {
        let own = own_words(path, text);
        !own.is_empty() && counts.get(&own) == Some(&1)
    };
    all.into_iter().filter(says_something).collect()
}

fn words(text: &str) -> Vec<String> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Best first.
const SOURCES: [fn(&Facts<'_>, &str) -> Option<String>; 3] = [in_manifest, in_doc_comment, in_readme];

/// One sentence, as inert Markdown.
pub(super) fn of_directory(facts: &Facts<'_>, dir: &str) -> Option<String> {
    SOURCES.iter().find_map(|source| source(facts, dir))
}

fn in_manifest(facts: &Facts<'_>, dir: &str) -> Option<String> {
    facts.tree.find_all(dir, &MANIFESTS).into_iter().find_map(|path| {
        let data = facts.tree.data(path);
        KEYS.iter().flat_map(|key| data.select(key)).find_map(|node| sentence(node.str()))
    })
}

fn in_doc_comment(facts: &Facts<'_>, dir: &str) -> Option<String> {
    let beside = facts.tree.file(&format!("{dir}.rs"));
    facts.tree.find_all(dir, &ENTRY_POINTS).into_iter().chain(beside).find_map(|path| of_module(facts, path))
}

fn in_readme(facts: &Facts<'_>, dir: &str) -> Option<String> {
    opening(&facts.tree.text(facts.tree.first(dir, &["README.md", "README"])?))
}

pub(super) fn of_module(facts: &Facts<'_>, path: &str) -> Option<String> {
    let text = facts.tree.text(path);
    let comment = match paths::extension(path) {
        "rs" => regex!(r"(?m)((?:^//!.*\n)+)|^/\*!((?s).*?)\*/"),
        "py" => regex!(r#"\A(?:#.*\n|\s)*r?"""((?s).*?)""""#),
        "go" => regex!(r"(?m)(^// Package .*\n(?://.*\n)*)package |^/\*\s*(Package (?s).*?)\*/\npackage "),
        "java" => regex!(r"/\*\*((?s).*?)\*/\s*(?:@.*\s*)*package "),
        // Without one of these tags, a comment at the top is about the first declaration.
        "ts" | "js" | "mts" | "mjs" => regex!(
            r"\A\s*/\*\*((?:[^*]|\*[^/])*@(?:module|packageDocumentation|file|fileoverview)\b(?:[^*]|\*[^/])*)\*/"
        ),
        _ => return None,
    };
    let comment = comment.captures(&text)?.iter().skip(1).flatten().next()?.as_str();
    let markers = regex!(r"(?m)^[ \t]*(?://!?|\*)?[ \t]*(?:@(?:module|packageDocumentation)\b.*|@file\w*)?");
    opening(&without_markup(&markers.replace_all(comment, "")))
}

/// The words of a JSDoc or Javadoc tag, a Sphinx role or a rustdoc link.
fn without_markup(comment: &str) -> String {
    let markup = regex!(
        r"(?x)
          \{@\w+ \s+ (?: [^\s|}]+ [\s|]+ )? ([^}]*) \}    # {@link https://example.com Passport}
        | :[\w:]+: `~? ([^`<]*?) \s* (?:<[^`]*)? `         # :class:`Signer`
        | \[ (`[^`\]]+`) \] (?:\[[^\]]*\]|\([^)]*\))?      # [`Walker`]
        | </?(?:p|b|i|em|code)>"
    );
    markup.replace_all(comment, "$1$2$3").into_owned()
}

/// The first sentence of the first paragraph of prose, where that comes before a second heading.
pub(super) fn opening(markdown: &str) -> Option<String> {
    let (mut text, mut depth, mut headings, mut own_words) = (String::new(), 0_usize, 0, 0);
    let (mut links, mut images) = (0_usize, 0_usize);
    for event in Parser::new(&as_seen(markdown)) {
        match event {
            Event::Start(Tag::Link { .. }) => links += 1,
            Event::End(TagEnd::Link) => links -= 1,
            Event::Start(Tag::Image { .. }) => images += 1,
            Event::End(TagEnd::Image) => images -= 1,
            Event::Start(Tag::Heading { .. }) if headings > 0 => return None,
            Event::Start(Tag::List(_) | Tag::BlockQuote(_) | Tag::CodeBlock(_)) => depth += 1,
            Event::End(TagEnd::List(_) | TagEnd::BlockQuote(_) | TagEnd::CodeBlock) => depth -= 1,
            Event::Start(Tag::Paragraph) => (text, own_words) = (String::new(), 0),
            Event::End(TagEnd::Heading(_)) => headings += 1,
            // A row of badges or links is no prose.
            Event::End(TagEnd::Paragraph) if depth == 0 && own_words >= 2 => return sentence(&text),
            Event::Text(words) | Event::Code(words) if images == 0 => {
                own_words += if links == 0 { regex!(r"\w{2,}").find_iter(&words).count() } else { 0 };
                text.push_str(&words);
            }
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            _ => {}
        }
    }
    None
}

fn sentence(text: &str) -> Option<String> {
    let text = as_seen(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut ends = regex!(r"[.!?] ").find_iter(&text).map(|it| it.start() + 1);
    let is_end = |end: &usize| {
        let is_abbreviation =
            regex!(r"(?i:\b(?:e\.g|i\.e|vs|inc|ltd|co|st|dr|mr|no|approx|incl))\.$|\b[A-Z]\.$").is_match(&text[..*end]);
        let goes_on = text[..*end].ends_with("etc.") && text[*end..].trim_start().starts_with(char::is_lowercase);
        !is_abbreviation && !goes_on
    };
    let first = &text[..ends.find(is_end).unwrap_or(text.len())];
    // What a generator, a licence or an instruction says is not what the code is.
    let says_nothing = regex!(
        r"(?i)\b(?:todo|tbd|fixme|lorem|copyright|licen[sc]ed?|spdx)\b|your description|description (?:goes )?here|bootstrapped with|(?:generated|created|scaffolded) (?:with|using|by)|would normally|everything you need|website is built|sponsor|deployed at|#\[|this template|this is an? [\w. ]*(?:project|app)\b|demo project|:$|^an? simple \S+$|^(?:taken|copied|to|run|see|install|use|note|please|welcome|first|if|you)\b"
    );
    let is_a_listing =
        first.matches(',').count() >= 3 && first.matches(' ').count() < 2 * first.matches(',').count() + 2;
    let is_usable = !is_a_listing
        && !first.contains("{@")
        && first.contains(' ')
        && first.chars().count() <= MAX_CHARACTERS
        && !says_nothing.is_match(first);
    let stop = if first.ends_with(['.', '!', '?']) { "" } else { "." };
    inert(&format!("{}{stop}", crate::secrets::redact(first))).filter(|_| is_usable)
}
