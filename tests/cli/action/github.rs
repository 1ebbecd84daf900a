//! A mock of GitHub on loopback: release downloads, and the part of the REST API that the Action uses.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub const TOKEN: &str = "token-of-the-test-run";

/// A name that never resolves, and that this mock answers for as a proxy.
pub const BEHIND_PROXY: &str = "http://github.invalid";

#[derive(Default)]
pub struct State {
    pub release: String,
    pub comments: Vec<Value>,
    pub pulls: Vec<Value>,
    /// What happens elsewhere while pull requests are first listed.
    pub on_listing: Option<Box<dyn FnOnce() + Send>>,
    pub labels: Vec<&'static str>,
    /// The statuses with which the next writes are answered. A 502 comes after the write has taken effect.
    pub write_failures: VecDeque<u16>,
    pub writes: Vec<String>,
}

pub struct GitHub {
    pub address: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let github = Self {
            address: format!("http://{}", server.server_addr()),
            server: Arc::clone(&server),
            state: Arc::default(),
        };
        let state = Arc::clone(&github.state);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let has_token = request
                    .headers()
                    .iter()
                    .any(|it| it.field.equiv("authorization") && it.value.as_str().ends_with(TOKEN));
                let (status, header, text) =
                    state.lock().unwrap().answer(request.method().as_str(), request.url(), &body, has_token);
                request
                    .respond(
                        Response::from_string(text)
                            .with_status_code(status)
                            .with_header(header.parse::<Header>().unwrap()),
                    )
                    .unwrap();
            }
        });
        github
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

const JSON: &str = "Content-Type: application/json";

impl State {
    fn answer(&mut self, method: &str, url: &str, body: &Value, has_token: bool) -> (u16, &'static str, String) {
        if url.starts_with("/example/readylint/releases/download/") {
            return (200, JSON, self.release.clone());
        }
        // A proxy is asked for the whole address.
        let url = url.strip_prefix(BEHIND_PROXY).unwrap_or(url);
        // As GitHub does for a renamed repository. A write keeps its method only under 307.
        if let Some(route) = url.strip_prefix("/api/v3/repos/example/former/") {
            let location = format!("Location: /api/v3/repos/example/till/{route}").leak();
            return (if method == "GET" { 301 } else { 307 }, location, "{}".to_owned());
        }
        // The prefix is that of GitHub Enterprise Server. An installation token may not ask for `/user`.
        let Some(route) = url.strip_prefix("/api/v3/repos/example/till/").filter(|_| has_token) else {
            return (403, JSON, "{}".to_owned());
        };
        if method != "GET" {
            return self.write(method, route, body);
        }
        if let Some((_, head)) = route.strip_prefix("pulls?state=all&").and_then(|it| it.split_once("head=example:")) {
            self.on_listing.take().into_iter().for_each(|happen| happen());
            let newest_first: Vec<_> = self.pulls.iter().rev().filter(|it| it["head"] == head).collect();
            return (200, JSON, json!(newest_first).to_string());
        }
        let request = json!({"labels": self.labels.iter().map(|name| json!({"name": name})).collect::<Vec<_>>()});
        let run = |minutes| json!({"run_started_at": "2026-08-20T12:00:00Z", "updated_at": format!("2026-08-20T12:{minutes}:00Z")});
        if let Some(page) = route.strip_prefix("issues/7/comments?per_page=100&page=") {
            let rest: Vec<_> = self.comments.iter().skip(100 * (page.parse::<usize>().unwrap() - 1)).collect();
            let header = if rest.len() > 100 { "Link: <next>; rel=\"next\"" } else { JSON };
            return (200, header, json!(rest[..rest.len().min(100)]).to_string());
        }
        let answer = match route.split('/').next() {
            Some("pulls") => request,
            Some("commits") => json!([request]),
            _ => json!({"workflow_runs": [run(10), run(40), run(12)]}),
        };
        (200, JSON, answer.to_string())
    }

    fn write(&mut self, method: &str, route: &str, body: &Value) -> (u16, &'static str, String) {
        self.writes.push(method.to_owned());
        let status = self.write_failures.pop_front().unwrap_or(200);
        match (status, route.strip_prefix("issues/comments/")) {
            (403, _) => {
                return (status, JSON, json!({"message": "Resource not accessible by integration"}).to_string());
            }
            (429, _) => return (status, "Retry-After: 1", "{}".to_owned()),
            _ if route == "pulls" => {
                let (mut pull, number) = (body.clone(), self.pulls.len());
                (pull["number"], pull["state"]) = (json!(number), json!("open"));
                pull["html_url"] = json!(format!("https://example.com/pull/{number}"));
                self.pulls.push(pull.clone());
                return (status, JSON, pull.to_string());
            }
            _ if route.starts_with("pulls/") => {
                self.pulls[route[6..].parse::<usize>().unwrap()]["body"] = body["body"].clone()
            }
            (_, Some(id)) => self.comments[id.parse::<usize>().unwrap()]["body"] = body["body"].clone(),
            (_, None) => {
                self.comments.push(json!({"id": self.comments.len(), "user": {"type": "Bot"}, "body": body["body"]}))
            }
        }
        (status, JSON, "{}".to_owned())
    }
}
