//! The DevTools protocol to a browser. Every request that the browser makes is vetted here.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use url::Url;

use super::address::is_same_site;
use super::channel::Channel;
use super::chromium::{Chromium, STARTUP};
use super::fetch::Fetcher;
use super::relay::Relay;
use crate::pattern::{Captures, regex};
use crate::support::children::is_interrupted;

pub(super) struct Browser<'b> {
    channel: Channel,
    _chromium: Chromium,
    fetcher: &'b Fetcher,
    relay: Relay,
    allowed_hosts: &'b [String],
    last_id: u64,
    pub(super) deadline: Instant,
    /// When a request last began or ended.
    pub(super) last_request: Instant,
    pub(super) has_loaded: bool,
    /// The other hosts whose scripts, styles or data the page wanted.
    pub(super) blocked_hosts: BTreeSet<String>,
    /// The frames that wanted to go where they may not, by their ids.
    pub(super) leaving_frames: BTreeSet<String>,
}

/// A script may cut a string inside a character, and JSON with half of one does not parse.
fn well_formed(json: &str) -> std::borrow::Cow<'_, str> {
    let escapes = regex!(r"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)");
    escapes.replace_all(json, |it: &Captures<'_>| if it.get(1).is_some() { "\u{fffd}" } else { &it[0] }.to_owned())
}

impl<'b> Browser<'b> {
    pub(super) fn launch(program: Option<&Path>, fetcher: &'b Fetcher, allowed_hosts: &'b [String]) -> Result<Self> {
        let (chromium, channel) = Chromium::start(program)?;
        let began = Instant::now();
        let mut browser = Self {
            channel,
            _chromium: chromium,
            fetcher,
            relay: Relay::new()?,
            allowed_hosts,
            last_id: 0,
            deadline: began + STARTUP,
            last_request: began,
            has_loaded: false,
            blocked_hosts: BTreeSet::new(),
            leaving_frames: BTreeSet::new(),
        };
        // Asked of the browser and not of a page, this takes in workers and frames too.
        browser.call(None, "Fetch.enable", json!({}))?;
        browser.call(None, "Browser.setDownloadBehavior", json!({ "behavior": "deny" }))?;
        Ok(browser)
    }

    fn send(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<u64> {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        session.into_iter().for_each(|session| message["sessionId"] = session.into());
        self.channel.send(&message.to_string())?;
        Ok(self.last_id)
    }

    pub(super) fn call(&mut self, session: Option<&str>, method: &str, params: Value) -> Result<Value> {
        let id = self.send(session, method, params)?;
        while Instant::now() < self.deadline {
            let mut reply = self.listen()?;
            if reply["id"] == id {
                return reply
                    .get_mut("result")
                    .map(Value::take)
                    .with_context(|| format!("{method}: {}", reply["error"]["message"]));
            }
        }
        bail!("the page did not answer in time")
    }

    /// Waits a moment for one message, and deals with it if it is an event.
    pub(super) fn listen(&mut self) -> Result<Value> {
        ensure!(!is_interrupted(), "interrupted");
        while let Some((method, params)) = self.relay.next_answer() {
            self.last_request = Instant::now();
            self.send(None, method, params)?;
        }
        let Some(text) = self.channel.receive()? else { return Ok(Value::Null) };
        let message: Value = serde_json::from_str(&well_formed(&text))?;
        match message["method"].as_str() {
            Some("Fetch.requestPaused") => self.vet(&message["params"])?,
            Some("Page.loadEventFired") => self.has_loaded = true,
            Some("Page.javascriptDialogOpening") => {
                self.send(message["sessionId"].as_str(), "Page.handleJavaScriptDialog", json!({ "accept": false }))?;
            }
            _ => {}
        }
        Ok(message)
    }

    fn vet(&mut self, paused: &Value) -> Result<()> {
        self.last_request = Instant::now();
        let kind = paused["resourceType"].as_str().unwrap_or_default();
        let url = Url::parse(paused["request"]["url"].as_str().unwrap_or_default());
        if let Ok(url) = url
            && paused["request"]["method"] == "GET"
        {
            let host = url.host_str().unwrap_or_default().to_owned();
            let is_known =
                is_same_site(&self.fetcher.home, &url) || (kind != "Document" && self.allowed_hosts.contains(&host));
            if is_known && !self.fetcher.may_act(&url) {
                self.relay.start(self.fetcher, &url, paused);
                return Ok(());
            }
            if !is_known && matches!(kind, "Script" | "Stylesheet" | "XHR" | "Fetch") {
                self.blocked_hosts.insert(host);
            }
        }
        if kind == "Document" {
            self.leaving_frames.extend(paused["frameId"].as_str().map(str::to_owned));
        }
        self.send(None, "Fetch.failRequest", json!({ "requestId": paused["requestId"], "errorReason": "Aborted" }))?;
        Ok(())
    }
}
