//! The fetcher's manners and limits, against sites that have none.

use std::collections::HashSet;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::server::Ending;
use super::{LEGIBLE, ROBOTS, Reply, SHELL, STRUCTURED, Server, assert_checks, assert_criteria, check};
use crate::repository::{Repository, json_of, readylint, stderr, stdout};

const NOTHING_PUBLISHED: &str = "robots=fail sitemap=fail llms_txt_present=unknown agents_md=fail mcp_server_card=fail \
    openapi_catalog=fail oauth_discovery=fail markdown_negotiation=fail";

/// A legible home page, with `answer` for some other paths.
pub(super) fn site_with(answer: impl Fn(&str) -> Option<Reply> + Send + Sync + 'static) -> Server {
    Server::answering(move |request| answer(&request.path).unwrap_or_else(|| Reply::among(&[("/", LEGIBLE)], request)))
}

pub(super) fn sitemap_of(addresses: impl IntoIterator<Item = String>) -> String {
    let entries: String = addresses.into_iter().map(|it| format!("<url><loc>{it}</loc></url>")).collect();
    format!("<?xml version='1.0'?><urlset>{entries}</urlset>")
}

/// Different in each answer, as a nonce is.
fn fresh() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed).to_string()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

#[test]
fn a_single_page_catch_all_earns_nothing() {
    let server = Server::answering(|request| {
        Reply::new(200, if request.path.ends_with(".json") { "application/json" } else { "text/html" }, SHELL)
    });
    assert_checks(
        &server.artifact(&[]),
        &format!("{NOTHING_PUBLISHED} initial_html_content=fail alt_attributes=unknown"),
    );
    assert_criteria(
        &server.assessment(&[]),
        "DIS-01=absent DIS-04=absent DIS-05=absent MRC-01=absent STR-04=absent STR-02=unassessed",
    );
}

#[test]
fn nor_does_a_soft_404_in_any_format() {
    for (media_type, body) in [
        ("text/html", "<html><h1>We have no PATH</h1>"),
        ("text/markdown", "# Sorry\n\nThere is nothing at PATH. This is request COUNT."),
        ("application/json", r#"{"name": "till", "asked": "PATH", "time": COUNT}"#),
        ("text/plain", ""),
    ] {
        let server = site_with(move |path| {
            (path != "/").then(|| Reply::new(200, media_type, body.replace("PATH", path).replace("COUNT", &fresh())))
        });
        assert_checks(&server.artifact(&[]), NOTHING_PUBLISHED);
    }
    assert_checks(&site_with(|path| (path != "/").then(|| Reply::redirect("/"))).artifact(&[]), NOTHING_PUBLISHED);
}

#[test]
fn a_listed_page_that_is_only_a_soft_404_is_dead_and_one_that_breaks_is_unknown() {
    for (status, expected) in
        [(200, "DIS-02=partial DIS-04=partial MRC-01=absent"), (500, "DIS-02=unassessed DIS-04=unassessed")]
    {
        let server = site_with(move |path| match path {
            "/" => None,
            "/robots.txt" => Some(Reply::new(200, "text/plain", "Sitemap: /sitemap.xml")),
            "/sitemap.xml" => Some(Reply::new(200, "text/xml", sitemap_of(["/gone".to_owned()]))),
            "/llms.txt" => Some(Reply::new(200, "text/plain", "# Till\n[A](/gone.md)")),
            _ if path.starts_with("/.well-known/") => None,
            _ if path.ends_with(".md") => {
                Some(Reply::new(status, "text/markdown", format!("# Sorry\n\nWe have no {path}.")))
            }
            _ => Some(Reply::new(status, "text/html", format!("<html><script nonce={}></script><h1>Sorry", fresh()))),
        });
        assert_criteria(&server.assessment(&[]), expected);
    }
}

#[test]
fn a_site_below_a_path_is_searched_there_and_its_base_is_heeded() {
    let mut server = Server::with(&[
        ("/docs", "<base href=/docs/><a href=a>A</a>"),
        ("/docs/a", LEGIBLE),
        ("/docs/llms.txt", "# Till"),
    ]);
    server.url += "/docs";
    assert_checks(&server.artifact(&[]), "llms_txt_present=pass");
    assert!(server.requests().iter().any(|it| it.path == "/docs/a"));
}

#[test]
fn a_token_opens_a_preview_through_its_cookie_and_otherwise_it_cannot_be_read() {
    for sets_cookie in [true, false] {
        let mut server = Server::answering(move |request| {
            match (request.path.contains("pass=a"), request.headers.contains("cookie: pass=a")) {
                (true, _) if sets_cookie => Reply::redirect("/").with("Set-Cookie", "pass=a; HttpOnly"),
                (false, false) => Reply::status(403),
                _ => Reply::among(&[("/", LEGIBLE), ROBOTS], request),
            }
        });
        server.url += "/?pass=a";
        let output = server.scan(&["--rendered", "--timeout", "60"]);
        if sets_cookie {
            assert_checks(&json_of(&output), "robots=pass accessibility_probe=pass");
        } else {
            assert!(stderr(&output).contains("probes failed. /robots.txt answers 403"), "{}", stderr(&output));
        }
    }
}

#[test]
fn markup_that_multiplies_as_it_is_parsed_is_read_only_so_far() {
    let page: String = (0..20_000).map(|it| format!("<p><font color=#{it}>a")).collect();
    let artifact = Server::with(&[("/", &page)]).artifact(&[]);
    assert!(
        check(&artifact, "initial_html_content")["wire_value"]["characters"]
            .as_u64()
            .is_some_and(|it| (600..2000).contains(&it))
    );
}

#[test]
fn an_origin_that_cannot_be_read_is_exit_2_and_no_score() {
    let stalls = || Reply::new(200, "text/html", LEGIBLE).ending(Ending::Trickles);
    for (server, cause) in [
        (
            Server::answering(|request| Reply::redirect(if request.path == "/" { "/a" } else { "/" })),
            "redirects in a loop",
        ),
        (Server::answering(|_| Reply::status(503)), "it answers 503"),
        (Server::answering(|_| Reply::status(401)), "it answers 401"),
        (Server::answering(|_| Reply::status(404)), "it answers 404"),
        (Server::answering(move |_| stalls()), "within 1 s"),
    ] {
        let out = Repository::folder();
        for output in [
            server.scan(&["--timeout", "1", "--out", out.path.to_str().unwrap()]),
            server.run(&["site"], &["--timeout", "1"]),
        ] {
            let said = stderr(&output);
            assert!(output.status.code() == Some(2) && said.contains(cause) && said.contains(&server.url), "{said}");
            assert!(stdout(&output).is_empty() && !out.path.join("ars.json").exists());
        }
    }
}

#[test]
fn one_probe_that_stalls_or_breaks_is_unknown_and_one_that_loops_is_absent() {
    let server = site_with(|path| match path {
        "/robots.txt" => Some(Reply::new(200, "text/plain", ROBOTS.1).ending(Ending::Trickles)),
        "/sitemap.xml" => Some(Reply::status(500)),
        "/AGENTS.md" => Some(Reply::redirect("/AGENTS.md")),
        _ => None,
    });
    assert_checks(
        &server.artifact(&["--timeout", "3"]),
        "robots=unknown sitemap=unknown agents_md=fail initial_html_content=pass",
    );
    assert_criteria(&server.assessment(&["--timeout", "3"]), "DIS-01=unassessed DIS-02=unassessed POL-01=unassessed");
}

#[test]
fn an_endless_body_and_a_compressed_flood_are_cut() {
    let flood = gzipped(format!("{{{}", " ".repeat(20 << 20)).as_bytes());
    let server = site_with(move |path| match path {
        "/" => Some(Reply::new(200, "text/html", LEGIBLE).ending(Ending::Floods)),
        "/openapi.json" => Some(Reply::new(200, "application/json", flood.clone()).with("Content-Encoding", "gzip")),
        _ => None,
    });
    let artifact = server.artifact(&["--timeout", "60"]);
    assert_checks(&artifact, "initial_html_content=pass token_cost_page_weight=fail openapi_catalog=unknown");
    assert_eq!(check(&artifact, "openapi_catalog")["notes"][0], "/openapi.json is larger than the limit of 5 MiB.");
}

#[test]
fn each_address_is_asked_for_once_by_get_under_our_own_name() {
    let pages: Vec<String> = (0..40).map(|it| format!("/page/{it}")).chain(["/private/a".to_owned()]).collect();
    let sitemap = sitemap_of(pages.iter().rev().map(|it| format!("ORIGIN{it}")));
    let mut files: Vec<(&str, &str)> = pages.iter().map(|it| (&**it, STRUCTURED)).collect();
    let robots = "User-agent: readylint\nDisallow: /private\nSitemap: ORIGIN/sitemap.xml\n";
    files.extend([
        ("/", STRUCTURED),
        ("/sitemap.xml", &sitemap),
        ("/robots.txt", robots),
        ("/llms.txt", "# Till\n[Home](/)"),
    ]);
    let server = Server::with(&files);
    let (assessment, requests) = (server.assessment(&["--max-pages", "4"]), server.requests());
    let distinct: HashSet<_> = requests.iter().map(|it| (&it.path, it.headers.contains("text/markdown"))).collect();
    assert_eq!(distinct.len(), requests.len());
    assert!(
        requests.iter().all(|it| it.method == "GET"
            && it.headers.contains("user-agent: readylint/")
            && !it.path.contains("private"))
    );
    assert!(assessment["method"].as_str().unwrap().contains(&format!("GET requests: {}; pages: 4,", requests.len())));
}

#[test]
fn only_the_first_redirect_may_lead_to_another_site() {
    let other = Server::with(&[("/", LEGIBLE), ROBOTS]);
    let target = other.url.clone();
    let server = site_with(move |path| match path {
        "/robots.txt" => Some(Reply::new(200, "text/plain", format!("Sitemap: {target}/sitemap.xml"))),
        "/sitemap.xml" => Some(Reply::new(200, "text/xml", sitemap_of([format!("{target}/a")]))),
        "/llms.txt" => Some(Reply::new(200, "text/plain", format!("# Till\n[A]({target}/a)"))),
        "/AGENTS.md" => Some(Reply::redirect(&format!("{target}/AGENTS.md"))),
        _ => None,
    });
    assert_checks(&server.artifact(&[]), "agents_md=unknown sitemap=pass");
    let to = |url: &str| {
        Server::answering({
            let url = url.to_owned();
            move |_| Reply::redirect(&url)
        })
    };
    assert!(
        stderr(&to(&to(&other.url).url).scan(&[])).contains("which is not followed") && other.requests().is_empty()
    );
    assert_eq!(to(&other.url).artifact(&[])["input"]["url"], format!("{}/", other.url));
}

#[test]
fn a_preview_names_its_production_pages_and_means_its_own() {
    let production = Server::with(&[]);
    let page = format!("<link rel=canonical href={}/><h1>Till</h1>", production.url);
    let sitemap = gzipped(sitemap_of([format!("{}/prices", production.url)]).as_bytes());
    let robots = format!("Sitemap: {}/all.xml.gz", production.url);
    let preview = site_with(move |path| match path {
        "/" | "/prices" => Some(Reply::new(200, "text/html", format!("{page}{path}"))),
        "/robots.txt" => Some(Reply::new(200, "text/plain", robots.clone())),
        "/all.xml.gz" => Some(Reply::new(200, "application/gzip", sitemap.clone())),
        _ => None,
    });
    assert_criteria(&preview.assessment(&[]), "DIS-02=met");
    let without_canonical =
        Server::with(&[("/", LEGIBLE), ("/sitemap.xml", &sitemap_of([format!("{}/gone", production.url)]))]);
    assert!(
        super::criterion(&without_canonical.assessment(&[]), "DIS-02")["note"]
            .to_string()
            .contains("/gone answers 404")
    );
    assert!(production.requests().is_empty() && preview.requests().iter().any(|it| it.path == "/prices"));
}

#[test]
fn a_password_or_token_in_the_url_is_sent_and_never_shown() {
    let mut server = Server::answering(|request| match request.headers.contains("authorization: basic") {
        true => Reply::among(&[("/", "<a href=/?pass=hush-2></a><img src='a;id=hush-3'>"), ROBOTS], request),
        false => Reply::status(401),
    });
    server.url = server.url.replace("://", "://me:hush-1@") + "/?pass=hush-2";
    let (artifact, assessment) = (server.artifact(&["--rendered", "--timeout", "60"]), server.assessment(&[]));
    assert_checks(&artifact, "robots=pass alt_attributes=50");
    assert!(!format!("{artifact}{assessment}").contains("hush"));
}

#[test]
fn the_proxy_of_the_environment_is_used() {
    let proxy = Server::answering(|request| Reply::among(&[("http://till.test/", LEGIBLE)], request));
    let mut command = readylint();
    command
        .args(["ars", "scan", "--format", "json", "--url", "http://till.test"])
        .env_remove("no_proxy")
        .env_remove("NO_PROXY");
    let output = command.envs(["http_proxy", "HTTP_PROXY"].map(|name| (name, &proxy.url))).output().unwrap();
    assert_checks(&json_of(&output), "initial_html_content=pass robots=fail");
}

#[test]
fn a_page_is_decoded_by_its_charset() {
    // Three characters in Shift_JIS, which would be six in a one-byte encoding.
    let text = b"\x93\xfa\x96\x7b\x8c\xea";
    for (media_type, head) in
        [("text/html; charset=Shift_JIS", "<meta charset=utf-8>"), ("text/html", "<meta charset=shift_jis>")]
    {
        let server =
            site_with(move |path| (path == "/").then(|| Reply::new(200, media_type, [head.as_bytes(), text].concat())));
        assert_eq!(check(&server.artifact(&[]), "initial_html_content")["wire_value"]["characters"], 3);
    }
}
