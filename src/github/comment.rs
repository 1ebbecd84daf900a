//! The one comment that readylint keeps on a pull request.

use anyhow::Result;
use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::api::{Api, Failure, with_retries};
use super::runner::cut;

/// GitHub refuses a body of more than 65,536 characters.
const MAX_BYTES: usize = 60_000;
const MAX_PAGES: usize = 100;

/// `key` tells apart the comments of several checkouts that one workflow scans.
pub(crate) fn upsert(api: &Api, pull_request: u64, key: &str, markdown: &str) -> Result<()> {
    let marker = format!("<!-- readylint {} -->", utf8_percent_encode(key, NON_ALPHANUMERIC));
    let body = json!({ "body": format!("{marker}\n{}", cut(markdown, MAX_BYTES)) });
    // A POST that fails may still have made the comment, so every try looks for it first.
    with_retries(|| match find(api, pull_request, &marker)? {
        Some(own) if own["body"] == body["body"] => Ok(()),
        Some(own) => api
            .send(&Method::PATCH, &format!("issues/comments/{}", own["id"].as_u64().unwrap_or_default()), Some(&body))
            .map(drop),
        None => api.send(&Method::POST, &format!("issues/{pull_request}/comments"), Some(&body)).map(drop),
    })
}

fn find(api: &Api, pull_request: u64, marker: &str) -> Result<Option<Value>, Failure> {
    // Anyone can write the marker. An installation token cannot ask who it is, but always writes as a bot.
    let is_ours = |user: &Value| match api.get("/user") {
        Ok(me) => me.body["login"] == user["login"],
        Err(_) => user["type"] == "Bot",
    };
    for page in 1..=MAX_PAGES {
        let answer =
            api.send(&Method::GET, &format!("issues/{pull_request}/comments?per_page=100&page={page}"), None)?;
        let mut marked = answer
            .body
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it["body"].as_str().is_some_and(|body| body.starts_with(marker)));
        let own = marked.find(|comment| is_ours(&comment["user"]));
        if own.is_some() || !answer.has_next_page {
            return Ok(own.cloned());
        }
    }
    Ok(None)
}
