//! The tiers, and the checks of a page and of what is published beside it.

use super::{CARD, LEGIBLE, ROBOTS, Reply, SHELL, STRUCTURED, Server, assert_checks};
use crate::repository::Repository;

const AGENTS: (&str, &str) = ("/AGENTS.md", "# Till\n\nPrices are in cents.\n");

#[test]
fn a_site_at_each_tier() {
    for (tier, files) in [
        ("T0 Unassessed", &[("/", STRUCTURED), AGENTS][..]),
        ("T1 Crawlable", &[("/", SHELL), ROBOTS]),
        ("T2 Legible", &[("/", LEGIBLE), ROBOTS]),
        ("T3 Structured", &[("/", STRUCTURED), ROBOTS]),
        ("T4 Operable", &[("/", STRUCTURED), ROBOTS, AGENTS]),
    ] {
        assert_eq!(Server::with(files).artifact(&[])["summary"]["tier"], tier);
    }
}

/// Only there does `SSL_CERT_FILE` say whom to trust.
#[cfg(target_os = "linux")]
#[test]
fn the_top_tier_needs_https_and_a_certificate_that_is_trusted() {
    let mut server = Server::secure(&[("/", STRUCTURED), ROBOTS, AGENTS]);
    assert_eq!(server.artifact(&[])["summary"]["tier"], "T5 Agent-Native");
    server.certificate = None;
    let refused = server.scan(&[]);
    assert!(refused.status.code() == Some(2) && crate::repository::stderr(&refused).contains("certificate"));
}

#[test]
fn each_check_of_a_page() {
    let json_ld = |block: &str| format!("<script type=application/ld+json>{block}</script>");
    let article =
        json_ld(r#"{"@type": "Article", "author": {"name": "Till"}, "dateModified": "2026-01-02", "citation": "a"}"#);
    for (markup, expected) in [
        (
            "<p>Short".to_owned(),
            "initial_html_content=fail json_ld=fail open_graph=fail single_h1=fail semantic_landmarks=fail",
        ),
        ("<p>Short".to_owned(), "canonical=fail last_updated=fail citations=fail author=fail webmcp=fail https=fail"),
        (
            "<p>Short".to_owned(),
            "accessibility_probe=unknown cls_probe=unknown token_cost_page_weight=pass clean_dom=pass",
        ),
        (format!("<p>{}", "a".repeat(201)), "initial_html_content=60"),
        (
            format!("<p>{}<script>{1}</script><p hidden>{1}", "a".repeat(200), "b".repeat(700)),
            "initial_html_content=fail",
        ),
        (format!("<p>{}", "a".repeat(250_000)), "initial_html_content=pass token_cost_page_weight=50"),
        ("<script></script>".repeat(20), "clean_dom=50"),
        (article.clone(), "json_ld=pass author=pass last_updated=pass citations=pass"),
        (article + &json_ld("{,"), "json_ld=50"),
        ("<h1>A</h1><h1>B</h1><div role=main></div>".to_owned(), "single_h1=50 semantic_landmarks=pass"),
        ("<h1>A</h1><!-- <h1>B</h1> --><template><h1>C</h1></template>".to_owned(), "single_h1=pass"),
        (
            "<img src=a alt=''><label for=q>Find</label><input id=q><label>Sum <input></label>".to_owned(),
            "alt_attributes=pass labeled_fields=pass",
        ),
        (
            "<img src=a><label for=gone>Find</label><input id=q placeholder=Find>".to_owned(),
            "alt_attributes=50 labeled_fields=50",
        ),
        (
            "<a href=/a aria-describedby=b><img src=a alt=Prices></a><p id=b>B".to_owned(),
            "descriptive_links=pass aria_resolvable=pass",
        ),
        ("<a href=/a aria-describedby=gone>Click here</a>".to_owned(), "descriptive_links=50 aria_resolvable=50"),
        (
            "<div aria-hidden=true><img src=a><input name=trap></div>".to_owned(),
            "alt_attributes=pass labeled_fields=pass",
        ),
        ("<form toolname=pay></form>".to_owned(), "webmcp=pass"),
    ] {
        assert_checks(&Server::with(&[("/", &markup)]).artifact(&[]), expected);
    }
}

#[test]
fn a_document_counts_only_when_it_is_valid_for_its_format() {
    for (path, text, name, otherwise) in [
        ("/robots.txt", ROBOTS.1, "robots", "fail"),
        ("/sitemap.xml", "<?xml version='1.0'?><urlset><url><loc>ORIGIN/</loc></url></urlset>", "sitemap", "fail"),
        ("/.well-known/llms.txt", "# Till\n", "llms_txt_present", "unknown"),
        ("/AGENTS.md", AGENTS.1, "agents_md", "fail"),
        ("/openapi.json", r#"{"openapi": "3.1.0", "paths": {}}"#, "openapi_catalog", "fail"),
        ("/.well-known/api-catalog", r#"{"linkset": [{"anchor": "/"}]}"#, "openapi_catalog", "fail"),
        (CARD, r#"{"name": "till"}"#, "mcp_server_card", "fail"),
        ("/.well-known/openid-configuration", r#"{"issuer": "a", "token_endpoint": "b"}"#, "oauth_discovery", "fail"),
    ] {
        for (body, expected) in [(text, "pass"), (r#"{"detail": "None"}"#, otherwise), (SHELL, otherwise)] {
            assert_checks(&Server::with(&[("/", LEGIBLE), (path, body)]).artifact(&[]), &format!("{name}={expected}"));
        }
    }
}

#[test]
fn an_api_without_a_home_page_is_found_through_its_viewer_or_its_own_address() {
    let api = ("/v1/api.json", r#"{"openapi": "3.1.0", "paths": {}}"#);
    for viewer in ["<script>SwaggerUIBundle({\n url: '/v1/api.json' })</script>", "<redoc spec-url=\"/v1/api.json\">"] {
        assert_checks(&Server::with(&[api, ("/docs", viewer)]).artifact(&[]), "openapi_catalog=pass single_h1=fail");
    }
    let mut server = Server::with(&[api]);
    server.url += api.0;
    assert_checks(&server.artifact(&[]), "openapi_catalog=pass");
}

#[test]
fn robots_rules_are_read_as_the_rfc_has_them() {
    for (rules, expected) in [
        ("User-agent: *\nDisallow: /admin\n", "ai_crawler_directives=pass content_signals=unknown"),
        (
            "User-agent: *\nDisallow: /\nAllow: /$\nContent-Signal: ai-train=no\n",
            "ai_crawler_directives=pass content_signals=pass",
        ),
        ("user-agent: gptbot\nuser-agent: Other\ndisallow: /\n", "ai_crawler_directives=50"),
        ("\u{feff}User-agent: *\r\nDisallow: / # für alle\r\n", "ai_crawler_directives=fail robots=pass"),
    ] {
        assert_checks(&Server::with(&[("/", LEGIBLE), ("/robots.txt", rules)]).artifact(&[]), expected);
    }
}

#[test]
fn markdown_must_really_be_sent_when_it_is_asked_for() {
    for (body, expected) in [("# Till\n\nIt adds up.", "pass"), (LEGIBLE, "fail")] {
        let server = Server::answering(move |request| match &*request.path {
            "/" if request.headers.contains("accept: text/markdown") => Reply::new(200, "text/markdown", body),
            "/" => Reply::new(200, "text/html", LEGIBLE),
            _ => Reply::status(404),
        });
        assert_checks(&server.artifact(&[]), &format!("markdown_negotiation={expected}"));
    }
}

#[test]
fn the_repositorys_tools_are_compared_with_those_that_are_served() {
    let card = |name: &str| format!(r#"{{"name": "till", "tools": [{{"name": "{name}"}}]}}"#);
    let server = Server::with(&[("/", STRUCTURED), (CARD, &card("sum"))]);
    assert_checks(&server.artifact(&[]), "mcp_tool_count_agreement=unknown package_manifest=unknown");
    for (file, text, expected) in
        [("mcp.json", card("sum"), "pass"), ("mcp.json", card("pay"), "fail"), ("README.md", card("sum"), "unknown")]
    {
        let repository = Repository::with(&[(file, &text)]);
        let artifact = server.artifact(&["--source", repository.path.to_str().unwrap()]);
        assert_checks(&artifact, &format!("mcp_tool_count_agreement={expected}"));
    }
}
