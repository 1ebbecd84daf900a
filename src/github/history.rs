//! Turns a depth-1 checkout into one that has the base, and enough history to date the instructions.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, bail};
use base64::Engine;

use super::event::Event;
use super::runner::variable;
use crate::report::printable;

struct Checkout<'c> {
    path: &'c Path,
    /// Git settings for this run only.
    settings: Vec<(String, String)>,
}

impl Checkout<'_> {
    fn git(&self, arguments: &[&str]) -> Result<String> {
        let mut git = Command::new("git");
        git.arg("-C").arg(self.path).args(arguments).stdin(Stdio::null()).env("GIT_TERMINAL_PROMPT", "0");
        // In the environment, a token shows in no process list and is stored in no file.
        let inherited: usize = variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or_default();
        git.env("GIT_CONFIG_COUNT", (inherited + self.settings.len()).to_string());
        for (index, (key, value)) in (inherited..).zip(&self.settings) {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let output = git.output().map_err(|error| anyhow!("cannot run git: {error}"))?;
        if !output.status.success() {
            bail!(
                "`git {}` failed: {}",
                arguments[0],
                crate::secrets::redact(String::from_utf8_lossy(&output.stderr).trim())
            );
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn fetch(&self, arguments: &[&str], commit: &str) -> Result<String> {
        self.git(
            &[&["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"], arguments, &["origin", commit]].concat(),
        )
    }

    /// A container job runs as another user than the one who checked out. libgit2 takes this only from a file.
    fn trust(&self) -> Result<()> {
        if self.git(&["rev-parse", "--git-dir"]).is_err_and(|error| error.to_string().contains("safe.directory")) {
            self.git(&["config", "--global", "--add", "safe.directory", &self.path.canonicalize()?.to_string_lossy()])?;
        }
        Ok(())
    }

    /// For a checkout made with `persist-credentials: false`.
    fn authenticate(&mut self, token: &str) {
        let is_persisted = self.git(&["config", "--get-regexp", r"^http\..*extraheader$"]).is_ok();
        if let Some(server) = variable("GITHUB_SERVER_URL").filter(|_| !is_persisted) {
            let credentials = base64::engine::general_purpose::STANDARD.encode(format!("x-access-token:{token}"));
            self.settings.push((format!("http.{server}/.extraheader"), format!("AUTHORIZATION: basic {credentials}")));
        }
    }
}

/// The commit to compare with, where the event has one.
pub(crate) fn prepare(path: &Path, event: &Event, token: Option<&str>) -> Result<Option<String>> {
    let mut checkout = Checkout { path, settings: Vec::new() };
    checkout.trust()?;
    let head = checkout.git(&["rev-parse", "HEAD"]).map_err(|error| {
        anyhow!("{} is no git checkout; run actions/checkout first, with git installed ({error})", path.display())
    })?;
    token.into_iter().for_each(|token| checkout.authenticate(token));
    let is_shallow =
        |checkout: &Checkout<'_>| checkout.git(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it == "true");
    // The parents come whole, and the rest of the history without file contents.
    let mut deepened = if is_shallow(&checkout) { checkout.fetch(&["--depth=2"], &head).map(drop) } else { Ok(()) };
    if deepened.is_ok() && is_shallow(&checkout) {
        deepened = checkout.fetch(&["--filter=blob:none", "--unshallow"], &head).map(drop);
    }
    if let Err(error) = deepened {
        eprintln!("warning: the history could not be deepened: {}", printable(&error.to_string()));
    }
    let Some(named) = event.base.as_deref() else { return Ok(None) };
    if event.name == "pull_request_target" && head == event.sha {
        eprintln!("warning: pull_request_target checked out the base branch, so nothing is compared; use pull_request");
        return Ok(None);
    }
    // The test merge knows the true base, also where the job checked out the pull request's head.
    let has_parent = |which: &str| checkout.git(&["rev-parse", "--verify", &format!("{}^{which}", event.sha)]).is_ok();
    let has_test_merge = event.name == "pull_request"
        && (has_parent("2") || (head != event.sha && checkout.fetch(&[], &event.sha).is_ok() && has_parent("2")));
    let first_parent = format!("{}^1", event.sha);
    let base = if has_test_merge { &first_parent } else { named };
    match merge_base(&checkout, base) {
        Ok(base) => Ok(Some(base)),
        // After a forced push, the commit before it may be gone for good.
        Err(error) if event.name == "push" => {
            eprintln!(
                "warning: the commit before this push cannot be had, so nothing is compared: {}",
                printable(&error.to_string())
            );
            Ok(None)
        }
        Err(error) => Err(error.context("cannot get the base of this change; check out with `fetch-depth: 0`")),
    }
}

fn merge_base(checkout: &Checkout<'_>, base: &str) -> Result<String> {
    if checkout.git(&["cat-file", "-e", &format!("{base}^{{commit}}")]).is_err() {
        checkout.fetch(&[], base)?;
    }
    let base = checkout.git(&["merge-base", base, "HEAD"])?;
    // A diff makes git fetch the blobs that a partial clone lacks, which libgit2 would not do.
    if checkout.git(&["config", "--bool", "core.sparseCheckout"]).is_ok_and(|it| it == "true") {
        checkout.git(&["diff", "--shortstat", &checkout.git(&["hash-object", "-t", "tree", "--stdin"])?, "HEAD"])?;
    }
    checkout.git(&["diff", "--shortstat", &base, "HEAD"])?;
    Ok(base)
}
