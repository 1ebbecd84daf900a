//! What a directory or module says about itself: in its manifest, its README or its doc comment.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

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

/// One sentence, as inert Markdown.
pub(super) fn of_directory(facts: &Facts<'_>, dir: &str) -> Option<String> {
    let tree = &facts.tree;
    let in_manifest = tree.find_all(dir, &MANIFESTS).into_iter().find_map(|path| {
        let data = tree.data(path);
        KEYS.iter().flat_map(|key| data.select(key)).find_map(|node| sentence(node.str()))
    });
    let beside = format!("{dir}.rs");
    let modules = || tree.find_all(dir, &ENTRY_POINTS).into_iter().chain(tree.file(&beside));
    in_manifest
        .or_else(|| modules().find_map(|path| of_module(facts, path)))
        .or_else(|| opening(&tree.text(tree.first(dir, &["README.md", "README"])?)))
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
    opening(&markers.replace_all(comment, ""))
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
        !regex!(r"(?i:\b(?:e\.g|i\.e|etc|vs|inc|ltd|co|st|dr|mr|no|approx|incl))\.$|\b[A-Z]\.$").is_match(&text[..*end])
    };
    let first = &text[..ends.find(is_end).unwrap_or(text.len())];
    // What a generator, a licence or an instruction says is not what the code is.
    let says_nothing = regex!(
        r"(?i)\b(?:todo|tbd|fixme|lorem|copyright|licen[sc]ed?|spdx)\b|your description|description (?:goes )?here|bootstrapped with|(?:generated|created|scaffolded) (?:with|using|by)|would normally|everything you need|this template|this is an? [\w. ]*(?:project|app)\b|demo project|:$|^(?:to|run|see|install|use|note|please|welcome|first|if|you)\b"
    );
    let is_usable = first.contains(' ') && first.chars().count() <= MAX_CHARACTERS && !says_nothing.is_match(first);
    let stop = if first.ends_with(['.', '!', '?']) { "" } else { "." };
    inert(&format!("{}{stop}", crate::secrets::redact(first))).filter(|_| is_usable)
}
