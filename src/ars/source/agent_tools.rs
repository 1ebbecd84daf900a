//! The tools that a committed MCP card, WebMCP declaration or OpenAPI document offers to agents.

use std::collections::BTreeSet;

use serde_json::json;

use crate::ars::measurement::Measurement;
use crate::evidence::{Link, list};
use crate::facts::{Facts, layout, syntax_of};
use crate::parse::Node;
use crate::pattern::{any_wildcard, regex};
use crate::support::paths;

const CARDS: [&str; 6] =
    ["*server-card*.json", "*server_card*.json", "mcp.json", "mcp-tools.json", "webmcp.json", "webmcp"];
const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/// The names of the MCP tools that a repository declares.
#[derive(Default)]
pub(in crate::ars) struct Authored {
    pub(in crate::ars) on_cards: BTreeSet<String>,
    pub(in crate::ars) in_pages: BTreeSet<String>,
}

pub(super) fn measure(facts: &Facts<'_>) -> (Measurement, Authored) {
    let is_left_out = |dir: &str| {
        layout::is_foreign_directory(dir)
            || paths::segments(dir).any(|it| matches!(it, "test" | "tests" | "__tests__" | "e2e"))
    };
    let files: Vec<&str> = facts.tree.files_outside(is_left_out).collect();
    // An editor's `mcp.json` lists the servers that it uses, and offers nothing.
    let is_card = |path: &str| {
        any_wildcard(&CARDS, paths::name(path))
            && paths::directories(path).all(|it| !it.starts_with('.') || it == ".well-known")
    };
    let may_be_api = |path: &&str| {
        matches!(paths::extension(path), "json" | "yaml" | "yml") && regex!(r"(?i)api|swagger|spec").is_match(path)
    };
    let opens_api = regex!(r#"(?m)^(?:openapi|swagger): *["']?[23]|"(?:openapi|swagger)"\s*:\s*"[23]"#);
    let candidates: Vec<&str> = files.iter().copied().filter(may_be_api).collect();
    let apis = facts.tree.search(&candidates, |path, text| opens_api.is_match(text).then_some(path));
    let (mut declared, mut broken) = (in_pages(facts, &files), Vec::new());
    let in_pages = declared.iter().flat_map(|(_, tools)| tools.clone()).collect();
    let mut authored = Authored { in_pages, ..Authored::default() };
    for path in files.iter().copied().filter(|it| is_card(it)).chain(apis) {
        let is_card = is_card(path);
        let data = facts.tree.data_as(path, is_card.then_some(crate::parse::Format::Json));
        broken.extend((!data.exists() && !facts.tree.unreadable().contains(&path)).then_some(path));
        let tools = if is_card { in_card(&data) } else { operations(&data) };
        if is_card {
            authored.on_cards.extend(tools.iter().cloned());
        }
        declared.push((path, tools));
    }
    declared.retain(|(_, tools)| !tools.is_empty());
    let tools: BTreeSet<&String> = declared.iter().flat_map(|(_, tools)| tools).collect();
    let sources: Vec<&str> = declared.iter().map(|(path, _)| *path).collect();
    let verdict = match (tools.len(), &broken[..]) {
        (0, []) => Measurement::unknown("No MCP card, WebMCP or OpenAPI document declares tools."),
        (0, _) => Measurement::fail(format!("Does not parse: {}.", list(&broken, 5))),
        (count, _) => Measurement::pass(format!("Tools declared in {}: {count}.", list(&sources, 3))),
    }
    .citing(sources.iter().map(|path| Link::new(path, 1, "")))
    .with_value(json!({ "tools": tools, "files": sources }));
    (verdict, authored)
}

fn in_card(card: &Node) -> Vec<String> {
    let tools = card["tools"].or(&card["capabilities"]["tools"]).items().iter();
    tools.filter_map(|tool| tool["name"].text()).map(str::to_owned).collect()
}

fn operations(document: &Node) -> Vec<String> {
    let mut names = Vec::new();
    for (path, item) in
        document["paths"].entries().iter().filter(|_| document["openapi"].or(&document["swagger"]).exists())
    {
        // A large document keeps each path in a file of its own.
        names.extend(item["$ref"].exists().then(|| path.clone()));
        for (method, operation) in item.entries().iter().filter(|(method, _)| METHODS.contains(&&**method)) {
            names.push(
                operation["operationId"]
                    .text()
                    .map_or_else(|| format!("{} {path}", method.to_uppercase()), str::to_owned),
            );
        }
    }
    names
}

/// WebMCP: a form with a `toolname`, or a tool that a script registers.
fn in_pages<'a>(facts: &Facts<'a>, files: &[&'a str]) -> Vec<(&'a str, Vec<String>)> {
    let catalog = facts.catalog;
    let is_page = |path: &&str| {
        matches!(
            paths::extension(path),
            "html" | "js" | "mjs" | "jsx" | "ts" | "tsx" | "vue" | "svelte" | "astro" | "erb" | "php"
        ) && !layout::is_test(catalog, path)
    };
    let declaration = regex!(
        r#"<form\b[^>]*\stoolname\s*=\s*["']([\w.-]+)|\b(?:navigator|document)\.modelContext\??\.(?:registerTool|provideContext)\([^;]{0,200}?\bname\s*:\s*["']([\w.-]+)"#
    );
    facts.tree.search(&files.iter().copied().filter(is_page).collect::<Vec<_>>(), |path, text| {
        (text.contains("toolname") || text.contains("modelContext")).then_some(())?;
        let code = syntax_of(catalog, if path.ends_with(".html") { "page.vue" } else { path }).without_comments(text);
        let names =
            declaration.captures_iter(&code).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().to_owned()));
        Some((path, names.collect()))
    })
}
