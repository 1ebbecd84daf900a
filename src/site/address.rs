//! Which addresses belong to a site, and how they are shown.

use anyhow::{Context, Result, ensure};
use url::{Host, Url};

/// A bare host is taken as HTTPS, and loopback as HTTP.
pub(super) fn parse(given: &str) -> Result<Url> {
    let whole = if given.contains("://") { given.to_owned() } else { format!("https://{given}") };
    let mut url = Url::parse(&whole).with_context(|| format!("`{}` is no URL", crate::secrets::redact(given)))?;
    ensure!(is_web(&url), "the URL must start with http:// or https://, not {}:", url.scheme());
    if !given.contains("://") && is_loopback(&url) {
        let _ = url.set_scheme("http");
    }
    Ok(url)
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The same host and port. HTTP and HTTPS on their usual ports are one site.
pub(super) fn is_same_site(one: &Url, other: &Url) -> bool {
    is_web(other) && one.host() == other.host() && one.port() == other.port()
}

pub(super) fn is_same_path(one: &Url, other: &Url) -> bool {
    one.path().trim_end_matches('/') == other.path().trim_end_matches('/')
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// A site may move to a name. It may not send the check to a bare address, or from outside to this machine.
pub(super) fn may_move(from: &Url, to: &Url) -> bool {
    let is_name = to.domain().is_some() && !is_loopback(to);
    is_web(to) && (is_name || from.host() == to.host() || (is_loopback(from) && is_loopback(to)))
}

pub(super) fn without_secrets(url: &Url) -> Url {
    let mut url = url.clone();
    let _ = (url.set_username(""), url.set_password(None));
    url.set_fragment(None);
    url
}

/// Without its query, where a preview deployment's token usually stands.
pub(super) fn shown(url: &Url) -> String {
    let mut url = without_secrets(url);
    url.set_query(None);
    url.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_may_move_to_a_name_and_not_inward() {
        let may = |from: &str, to: &str| may_move(&Url::parse(from).unwrap(), &Url::parse(to).unwrap());
        assert!(may("http://a.example", "https://www.a.example") && may("http://localhost:1", "http://127.0.0.1:2"));
        for to in [
            "http://localhost",
            "http://a.localhost.",
            "http://127.0.0.1",
            "http://[::1]",
            "http://192.0.2.1",
            "file:///a",
        ] {
            assert!(!may("https://a.example", to), "{to}");
        }
    }

    #[test]
    fn a_bare_host_gets_a_scheme_and_secrets_are_not_shown() {
        let shown = |given| shown(&parse(given).unwrap());
        assert_eq!([shown("a.example/b"), shown("localhost:8000")], ["https://a.example/b", "http://localhost:8000/"]);
        assert_eq!(shown("https://me:secret@a.example/?token=secret"), "https://a.example/");
    }
}
