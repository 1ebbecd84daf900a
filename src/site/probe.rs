//! Whether a site really has a document at an address. A catch-all answer is none.

use std::sync::Arc;

use url::Url;

use super::address;
use super::fetch::{Accept, Failure, Fetcher, MAX_BYTES, Response};
use crate::pattern::regex;

/// No site has this. It never changes, so that two scans of one site agree.
const MISSING: &str = "/readylint-expects-no-page-here";

pub(super) enum Probe<T> {
    Found(Document<T>),
    /// The cause, and the address that was asked for.
    Absent(String, String),
    /// It ended in an error, a refusal or a timeout.
    Failed(String),
    /// It was not asked for, or not read.
    Unknown(String),
}

pub(super) struct Document<T> {
    pub(super) response: Arc<Response>,
    pub(super) content: T,
}

impl<T> Document<T> {
    pub(super) fn address(&self) -> String {
        address::shown(&self.response.url)
    }
}

impl<T> Probe<T> {
    pub(super) fn found(&self) -> Option<&Document<T>> {
        if let Self::Found(document) = self { Some(document) } else { None }
    }

    pub(super) fn content(&self) -> Option<&T> {
        self.found().map(|it| &it.content)
    }

    pub(super) fn is_absent(&self) -> bool {
        matches!(self, Self::Absent(..))
    }

    pub(super) fn doubt(&self) -> Option<&str> {
        if let Self::Failed(cause) | Self::Unknown(cause) = self { Some(cause) } else { None }
    }

    pub(super) fn error(&self) -> Option<&str> {
        if let Self::Failed(cause) = self { Some(cause) } else { None }
    }
}

/// What a reader would see, without the path that a "not found" repeats, and without times and request ids.
fn gist(response: &Response, path: &str) -> String {
    let text = response.readable();
    regex!(r"[\w.+=-]*\d[\w.+=-]*").replace_all(&text.replace(path.trim_start_matches('/'), ""), "").into_owned()
}

pub(super) struct Prober {
    pub(super) fetcher: Fetcher,
    is_open: bool,
}

impl Prober {
    pub(super) fn new(fetcher: Fetcher) -> Self {
        // A query may be the token that alone opens the page.
        let is_open =
            fetcher.home.query().is_none() && fetcher.get(&fetcher.home, Accept::Anything).is_ok_and(|it| it.is_ok());
        Self { is_open, fetcher }
    }

    /// What the site answers for a page that it does not have.
    pub(super) fn missing(&self, accept: Accept) -> Option<Arc<Response>> {
        self.fetcher.get(&self.fetcher.home.join(MISSING).ok()?, accept).ok()
    }

    /// Object stores answer 403 for whatever they do not hold, and many servers for every folder that starts with a dot.
    fn forbids_what_is_missing(&self, url: &Url, accept: Accept) -> bool {
        let folder = if url.path().starts_with("/.well-known/") { "/.well-known" } else { "" };
        let Ok(missing) = url.join(&format!("{folder}{MISSING}")) else { return false };
        self.fetcher.get(&missing, accept).is_ok_and(|response| response.status == 403)
    }

    /// A site may have one answer for all that ends in `.md`, and another for the rest.
    fn is_catch_all(&self, url: &Url, response: &Response, accept: Accept) -> bool {
        let extension = regex!(r"\.(?:md|txt|json|xml)$").find(url.path()).map(|it| it.as_str());
        [""].into_iter().chain(extension).any(|ending| {
            let path = format!("{MISSING}{ending}");
            let missing = url.join(&path).ok().and_then(|it| self.fetcher.get(&it, accept).ok());
            missing.is_some_and(|it| {
                it.is_ok() && (it.text == response.text || gist(&it, &path) == gist(response, url.path()))
            })
        })
    }

    /// `read` gives `None` for a body that is not `what` it should be.
    pub(super) fn at<T>(
        &self,
        url: &Url,
        accept: Accept,
        what: &str,
        read: impl Fn(&Response) -> Option<T>,
    ) -> Probe<T> {
        let path = url.path();
        let absent = |cause: String| Probe::Absent(cause, address::shown(url));
        let response = match self.fetcher.get(url, accept) {
            Ok(response) => response,
            Err(Failure::Loop) => return absent(format!("{path}: {}.", Failure::Loop)),
            Err(Failure::Acts) => return Probe::Unknown(format!("{path}: {}.", Failure::Acts)),
            Err(failure) => return Probe::Failed(format!("{path}: {failure}.")),
        };
        let answers = format!("{path} answers {}.", response.status);
        match response.status {
            403 if self.is_open && self.forbids_what_is_missing(url, accept) => absent(answers),
            401 | 403 | 407 | 408 | 425 | 429 | 500.. => Probe::Failed(answers),
            _ if !response.is_ok() => absent(answers),
            _ if *url != self.fetcher.home && self.is_catch_all(url, &response, accept) => {
                absent(format!("{path} gives what the site gives for any path."))
            }
            _ => match read(&response) {
                Some(content) => Probe::Found(Document { response, content }),
                None if response.is_cut() => {
                    Probe::Unknown(format!("{path} is larger than the limit of {} MiB.", MAX_BYTES >> 20))
                }
                None => absent(format!("{path} is not {what}.")),
            },
        }
    }

    /// The first that is found. Otherwise one doubt outweighs every absence.
    pub(super) fn first<T>(&self, urls: &[Url], what: &str, read: impl Fn(&Response) -> Option<T>) -> Probe<T> {
        let mut verdict = None;
        for url in urls {
            match self.at(url, Accept::Anything, what, &read) {
                found @ Probe::Found(_) => return found,
                doubt @ (Probe::Failed(_) | Probe::Unknown(_)) if verdict.as_ref().is_none_or(Probe::is_absent) => {
                    verdict = Some(doubt)
                }
                other => verdict = verdict.or(Some(other)),
            }
        }
        verdict.unwrap_or_else(|| Probe::Unknown(format!("No address of {what} may be fetched.")))
    }
}
