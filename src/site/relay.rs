//! Fetches for a browser that has no network, so that nothing leaves it unvetted.

use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::ThreadPool;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};
use url::Url;

use super::fetch::Fetcher;

/// As many as a browser opens to one host.
const CONCURRENCY: usize = 6;
/// After decompression. A script is often larger than any page.
const MAX_BYTES: u64 = 32 << 20;
/// These describe one connection, and the relay makes its own.
const OF_THE_CONNECTION: [&str; 5] = ["host", "connection", "accept-encoding", "content-length", "transfer-encoding"];

/// A method of the DevTools protocol, and its parameters.
pub(super) type Answer = (&'static str, Value);

pub(super) struct Relay {
    pool: ThreadPool,
    /// Waiting requests hold it weakly, and so are not sent once the relay is gone.
    sender: Arc<Sender<Answer>>,
    answers: Receiver<Answer>,
}

impl Relay {
    pub(super) fn new() -> Result<Self> {
        let (sender, answers) = channel();
        Ok(Self { pool: crate::support::threads::pool(Some(CONCURRENCY))?, sender: Arc::new(sender), answers })
    }

    /// Starts to GET what the browser has paused on. A redirect goes back to the browser, and so is vetted too.
    pub(super) fn start(&self, fetcher: &Fetcher, url: &Url, paused: &Value) {
        let mut request = fetcher.request(url);
        let headers = &paused["request"]["headers"];
        for (name, value) in headers.as_object().into_iter().flatten() {
            if !OF_THE_CONNECTION.contains(&name.to_ascii_lowercase().as_str()) {
                request = request.header(name, value.as_str().unwrap_or_default());
            }
        }
        let has_own_authorization = headers["Authorization"].is_string() || headers["authorization"].is_string();
        if !has_own_authorization && let Some(authorization) = fetcher.authorization(url) {
            request = request.header("authorization", authorization);
        }
        let (id, sender) = (paused["requestId"].clone(), Arc::downgrade(&self.sender));
        self.pool.spawn(move || {
            let Some(sender) = sender.upgrade().map(|sender| Sender::clone(&sender)) else { return };
            let answer = match fetch(request, &id) {
                Ok(response) => ("Fetch.fulfillRequest", response),
                Err(_) => ("Fetch.failRequest", json!({ "requestId": id, "errorReason": "ConnectionFailed" })),
            };
            // Nobody listens once the render has ended.
            let _ = sender.send(answer);
        });
    }

    pub(super) fn next_answer(&self) -> Option<Answer> {
        self.answers.try_recv().ok()
    }
}

fn fetch(request: RequestBuilder, id: &Value) -> Result<Value> {
    let response = request.send()?;
    let status = response.status().as_u16();
    let mut headers = Vec::new();
    let mut is_endless = false;
    for (name, value) in response.headers() {
        let value = String::from_utf8_lossy(value.as_bytes());
        is_endless |= name == "content-type" && value.contains("text/event-stream");
        if !OF_THE_CONNECTION.contains(&name.as_str()) {
            headers.push(json!({ "name": name.as_str(), "value": value }));
        }
    }
    let mut body = Vec::new();
    if !is_endless {
        response.take(MAX_BYTES + 1).read_to_end(&mut body)?;
    }
    ensure!(body.len() as u64 <= MAX_BYTES, "it is too large");
    Ok(json!({
        "requestId": id,
        "responseCode": status,
        // The browser has none of its own for a status that it does not know.
        "responsePhrase": "Relayed",
        "responseHeaders": headers,
        "body": BASE64_STANDARD.encode(body),
    }))
}
