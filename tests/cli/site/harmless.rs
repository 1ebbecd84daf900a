//! A visit changes nothing on the site, whatever its pages and documents link.

use super::fetching::{site_with, sitemap_of};
use super::{LEGIBLE, Reply, Server, assert_checks};

/// Every address that acts has `ACT` in it, which is no word that the program knows.
const LINKS: &str = "<a href=/ACT/logout>Leave</a><a href=/ACT/items/1/delete>1</a><a href=/ACT/2 rel='noopener NoFollow'>2</a>\
    <a href=/ACT/3 data-method=post>3</a><a href=/ACT/4>Sign out</a><a href=/moved>5</a><a href=/prices>Prices</a>";

fn site(home: String, documents: Vec<(&'static str, String)>) -> Server {
    site_with(move |path| match path {
        "/" => Some(Reply::new(200, "text/html", home.clone())),
        "/moved" => Some(Reply::redirect("/ACT/users/sign_out")),
        _ => documents.iter().find(|(at, _)| *at == path).map(|(_, text)| Reply::new(200, "text/plain", text.clone())),
    })
}

#[track_caller]
fn assert_only_read(server: &Server, wanted: &str) {
    let paths: Vec<String> = server.requests().into_iter().map(|request| request.path).collect();
    assert!(paths.iter().any(|path| path == wanted) && !paths.iter().any(|path| path.contains("ACT")), "{paths:?}");
}

#[test]
fn no_link_that_acts_is_followed() {
    let server = site(format!("{LEGIBLE}{LINKS}"), Vec::new());
    server.assessment(&["--max-pages", "50"]);
    assert_only_read(&server, "/prices");
    let closed = site(format!("{LEGIBLE}<meta name=robots content='noindex, nofollow'><a href=/ACT>A</a>"), Vec::new());
    closed.assessment(&[]);
    assert_only_read(&closed, "/");
}

#[test]
fn nor_is_one_in_a_sitemap_an_index_or_a_manifest() {
    let listed = ["/ACT/unsubscribe", "/ACT?action=delete", "/ACT/2", "/about"].map(str::to_owned);
    let documents = vec![
        ("/sitemap.xml", sitemap_of(listed)),
        ("/llms.txt", "# Till\n[A](/ACT/logOut)".to_owned()),
        ("/.well-known/agent-card.json", r#"{"name": "till", "url": "/ACT/orders/cancel"}"#.to_owned()),
    ];
    let server = site(format!("{LEGIBLE}{LINKS}"), documents);
    server.assessment(&["--max-pages", "50"]);
    assert_only_read(&server, "/about");
}

#[test]
fn the_browser_neither_acts_nor_prefetches_nor_opens_a_socket() {
    let peer = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let page = format!(
        r#"{LEGIBLE}{LINKS}<img src=/ACT/logout alt=''><img src=/delete.png alt=''><link rel=prefetch href=/ACT/2>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["/ACT/5"]}}], "prerender": [{{"urls": ["/ACT/logoff"]}}]}}</script>
        <script>
          fetch('/moved');
          new WebSocket('/ACT/socket');
          new Worker(URL.createObjectURL(new Blob([`new WebSocket('ws://${{location.host}}/ACT/worker')`])));
          const call = new RTCPeerConnection({{ iceServers: [{{ urls: 'stun:{}' }}] }});
          call.createDataChannel('a');
          call.setLocalDescription();
        </script>"#,
        peer.local_addr().unwrap()
    );
    let server = site(page, Vec::new());
    assert_checks(&server.artifact(&["--rendered", "--timeout", "60", "--max-pages", "1"]), "cls_probe=pass");
    assert_only_read(&server, "/delete.png");
    peer.set_nonblocking(true).unwrap();
    assert!(peer.recv(&mut [0; 1500]).is_err());
}

#[test]
fn behind_a_proxy_the_browser_reaches_no_other_host() {
    let page = format!("{LEGIBLE}<script src=/a.js></script><script>new WebSocket('ws://other.test/')</script>");
    let proxy = Server::answering(move |request| Reply::among(&[("http://till.test/", &page)], request));
    let mut command = crate::repository::readylint();
    command.args(["site", "http://till.test", "--rendered", "--timeout", "60"]);
    command.env_remove("no_proxy").env_remove("NO_PROXY");
    command.envs(["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"].map(|name| (name, &proxy.url)));
    assert!(command.output().unwrap().status.success());
    let paths: Vec<String> = proxy.requests().into_iter().map(|request| request.path).collect();
    assert!(paths.iter().any(|path| path == "http://till.test/a.js"), "{paths:?}");
    assert!(paths.iter().all(|path| path.contains("till.test")), "{paths:?}");
}
