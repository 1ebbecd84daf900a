//! `readylint ars scan --url` and `readylint site`, on sites that the tests serve on loopback.

mod fetching;
mod harmless;
mod rendered;
mod rubric;
mod safety;
mod server;
mod unreadable;
mod wire;

use std::process::Output;

use serde_json::Value;

use crate::repository::{AS_OF, json_of, readylint};
pub use server::{Reply, Server};

macro_rules! page {
    ($head:expr, $body:expr) => {
        concat!(
            "<!doctype html><html lang=en><title>Till</title>",
            $head,
            "<body>",
            $body,
            "<p>Till adds up a basket, takes off what a voucher is worth, and prints the receipt. It runs in a shop \
            with no network, and sends the day's sales once it finds one. Prices are kept in whole cents, so that no \
            sum is ever rounded twice. Tax is worked out for each rate and not for each line. A refund points at its \
            receipt, and can never be larger than it. The drawer is counted when a shift starts and when it ends, and \
            any difference is written down with its reason. Each receipt has a number that follows the one before it \
            without a gap. A printer that runs out of paper loses nothing, since the receipt waits until it is fed.</p>"
        )
    };
}

const LEGIBLE: &str = page!("", "");
pub const STRUCTURED: &str = page!(
    "<meta property=og:title content=Till><link rel=canonical href=/>",
    "<main><h1>Till</h1><a href=/prices>Prices</a>"
);
const SHELL: &str = "<!doctype html><title>Till</title><div id=app></div><script src=/app.js></script>";
const ROBOTS: (&str, &str) = ("/robots.txt", "User-agent: *\nAllow: /\n");
const CARD: &str = "/.well-known/mcp/server-card.json";

impl Server {
    fn run(&self, command: &[&str], arguments: &[&str]) -> Output {
        let (mut program, trusted) = (readylint(), tempfile::NamedTempFile::new().unwrap());
        if let Some(certificate) = &self.certificate {
            std::fs::write(&trusted, certificate).unwrap();
            program.env("SSL_CERT_FILE", trusted.path());
        }
        program.args(command).args([&self.url, "--as-of", AS_OF]).args(arguments).output().unwrap()
    }

    fn scan(&self, arguments: &[&str]) -> Output {
        self.run(&["ars", "scan", "--format", "json", "--url"], arguments)
    }

    pub fn artifact(&self, arguments: &[&str]) -> Value {
        json_of(&self.scan(arguments))
    }

    fn assessment(&self, arguments: &[&str]) -> Value {
        json_of(&self.run(&["site", "--format", "json"], arguments))
    }
}

fn check<'a>(artifact: &'a Value, name: &str) -> &'a Value {
    let is_named = |it: &&Value| it["id"].as_str().unwrap().split_once('.').unwrap().1 == name;
    artifact["checks"].as_array().unwrap().iter().find(is_named).unwrap()
}

/// `expected` holds pairs such as `robots=pass single_h1=50`.
#[track_caller]
fn assert_checks(artifact: &Value, expected: &str) {
    for (name, result) in expected.split_whitespace().map(|it| it.split_once('=').unwrap()) {
        let check = check(artifact, name);
        assert_eq!(crate::ars::result(check), result, "{name}: {}", check["notes"]);
    }
}

fn criterion<'a>(assessment: &'a Value, id: &str) -> &'a Value {
    assessment["criteria"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap()
}

/// `expected` holds pairs such as `DIS-01=met`.
#[track_caller]
fn assert_criteria(assessment: &Value, expected: &str) {
    for (id, status) in expected.split_whitespace().map(|it| it.split_once('=').unwrap()) {
        assert_eq!(criterion(assessment, id)["status"], status, "{}", criterion(assessment, id));
    }
}
