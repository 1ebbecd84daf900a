//! GitHub's REST API, with timeouts and a bounded patience for rate limits.
//!
//! octocrab's own retry is left out: it repeats a POST within milliseconds, which duplicates comments.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use http::{HeaderMap, Method};
use jiff::Timestamp;
use octocrab::Octocrab;
use serde_json::Value;
use tokio::runtime::Runtime;
use url::Url;

use super::runner::variable;

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 5;
const ATTEMPTS: u32 = 3;

/// GitHub asks for a minute when it gives no time. A check is not held up for longer than that.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(crate) struct Api {
    client: Octocrab,
    runtime: Runtime,
    address: Url,
    repository: String,
}

pub(super) struct Answer {
    pub(super) body: Value,
    pub(super) has_next_page: bool,
}

pub(super) struct Failure {
    error: anyhow::Error,
    /// How long to wait before another try. `None` where that would not help.
    pause: Option<Duration>,
}

impl Api {
    pub(crate) fn from_runner(token: Option<&str>) -> Result<Self> {
        let address = variable("GITHUB_API_URL").context("GITHUB_API_URL is not set")?;
        let repository = variable("GITHUB_REPOSITORY").context("GITHUB_REPOSITORY is not set")?;
        Self::new(&address, repository, token.context("the input `token` is empty")?)
    }

    pub(super) fn new(address: &str, repository: String, token: &str) -> Result<Self> {
        anyhow::ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "the token is malformed");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let client = {
            let _inside = runtime.enter();
            let builder =
                Octocrab::builder().base_uri(address).map_err(|_| anyhow!("GITHUB_API_URL is not an address"))?;
            builder
                .personal_token(token)
                .build_with_reqwest(transport()?)
                .map_err(|_| anyhow!("the HTTPS client cannot be set up"))?
        };
        Ok(Self { client, runtime, address: address.parse().context("GITHUB_API_URL is not an address")?, repository })
    }

    pub(super) fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    /// Where a renamed repository now answers. The token goes to no other host.
    fn moved_to(&self, status: u16, headers: &HeaderMap) -> Option<String> {
        let location = headers.get("location").filter(|_| matches!(status, 301 | 307 | 308))?;
        let target = self.address.join(location.to_str().ok()?).ok()?;
        let route = target.as_str().strip_prefix(self.address.as_str().trim_end_matches('/'))?;
        route.starts_with('/').then(|| route.to_owned())
    }

    async fn exchange(
        &self,
        method: &Method,
        mut uri: String,
        body: Option<&Value>,
    ) -> octocrab::Result<(u16, HeaderMap, String)> {
        let mut redirects = 0;
        loop {
            let response = match *method {
                Method::POST => self.client._post(uri, body).await?,
                Method::PATCH => self.client._patch(uri, body).await?,
                _ => self.client._get(uri).await?,
            };
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            match self.moved_to(status, &headers) {
                Some(route) if redirects < MAX_REDIRECTS => (uri, redirects) = (route, redirects + 1),
                _ => return Ok((status, headers, self.client.body_to_string(response).await?)),
            }
        }
    }

    /// One try. A `route` that does not start with a slash lies under this repository.
    pub(super) fn send(&self, method: &Method, route: &str, body: Option<&Value>) -> Result<Answer, Failure> {
        let uri = if route.starts_with('/') { route.to_owned() } else { format!("/repos/{}/{route}", self.repository) };
        let unanswered =
            |cause: &str| Failure { error: anyhow!("the GitHub API {cause}"), pause: Some(Duration::from_secs(1)) };
        let exchanged =
            self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, self.exchange(method, uri, body)).await });
        let (status, headers, text) = exchanged
            .map_err(|_| unanswered("did not answer in time"))?
            .map_err(|_| unanswered("cannot be reached"))?;
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        if (200..300).contains(&status) {
            let has_next_page =
                headers.get("link").is_some_and(|link| link.to_str().is_ok_and(|it| it.contains("rel=\"next\"")));
            return Ok(Answer { body, has_next_page });
        }
        let message = body["message"].as_str().unwrap_or_default();
        let pause = pause_after(status, &headers, message);
        let hint = match status {
            403 if message.contains("not permitted to create") => {
                "; turn on \"Allow GitHub Actions to create and approve pull requests\" in Settings, Actions, General"
            }
            403 if pause.is_none() => "; it needs `pull-requests: write`, which a fork's token never has",
            401 => "; the token is wrong or has expired",
            404 => "; the token cannot see this repository, or lacks `pull-requests: write`",
            _ => "",
        };
        let details = body["errors"].as_array().into_iter().flatten().filter_map(|it| it["message"].as_str());
        let said = std::iter::once(message).chain(details).collect::<Vec<_>>().join(": ");
        let error = anyhow!("the GitHub API answered {status} {}{hint}", crate::secrets::redact(&said));
        Err(Failure { error, pause: pause.filter(|pause| *pause <= LONGEST_WAIT) })
    }

    /// One try, for what a run can do without.
    pub(super) fn get(&self, route: &str) -> Result<Answer> {
        self.send(&Method::GET, route, None).map_err(|failure| failure.error)
    }

    /// The median minutes of recent successful pull request runs, and how many those are.
    pub(crate) fn median_ci_minutes(&self) -> Option<(f64, usize)> {
        let answer = self.get("actions/runs?event=pull_request&status=success&per_page=50").ok()?;
        let time = |run: &Value, key: &str| run[key].as_str()?.parse::<Timestamp>().ok();
        let minutes = |run: &Value| {
            Some(time(run, "updated_at")?.duration_since(time(run, "run_started_at")?).as_secs_f64() / 60.0)
        };
        let mut all: Vec<f64> = answer.body["workflow_runs"].as_array()?.iter().filter_map(minutes).collect();
        all.sort_by(f64::total_cmp);
        Some((f64::midpoint(*all.get(all.len() / 2)?, all[(all.len() - 1) / 2]), all.len()))
    }
}

/// It takes the usual proxy variables. It could not send a body again after a redirect, so `Api::send` follows those.
fn transport() -> Result<reqwest::Client> {
    crate::support::tls::install();
    Ok(reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?)
}

/// Repeats `work` from its start, so that it can first look whether an earlier try went through.
pub(super) fn with_retries<T>(mut work: impl FnMut() -> Result<T, Failure>) -> Result<T> {
    let mut attempt = 1;
    loop {
        match work() {
            Ok(value) => return Ok(value),
            Err(Failure { pause: Some(pause), .. }) if attempt < ATTEMPTS => std::thread::sleep(pause),
            Err(failure) => return Err(failure.error),
        }
        attempt += 1;
    }
}

/// A rate limit is a 403 or a 429.
fn pause_after(status: u16, headers: &HeaderMap, message: &str) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let until_reset =
        || Some(number("x-ratelimit-reset")?.saturating_sub(Timestamp::now().as_second().unsigned_abs()) + 1);
    let seconds = match status {
        500.. => Some(1),
        403 | 429 => (number("retry-after"))
            .or_else(|| until_reset().filter(|_| number("x-ratelimit-remaining") == Some(0)))
            .or((status == 429 || message.contains("rate limit")).then_some(LONGEST_WAIT.as_secs())),
        _ => None,
    };
    seconds.map(Duration::from_secs)
}
