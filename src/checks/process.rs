//! One command under a timeout. Whatever it starts ends with it.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Checkout;
use crate::evidence::shorten;
use crate::report::fixes::Outcome;
use crate::support::children::{end_with_children, is_interrupted};

/// Only this much of the end of the output is read, and a command that writes past the second limit is stopped.
const READ_BYTES: u64 = 4 << 20;
const MAX_BYTES: u64 = 512 << 20;

/// The repository's code gets none of the tokens that readylint itself may have been given.
const TOKENS: [&str; 4] = ["GITHUB_TOKEN", "GH_TOKEN", "INPUT_TOKEN", "READYLINT_MCP_TOKEN"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Code(i32),
    TimedOut(Duration),
    /// By a signal, or for its endless output.
    Stopped,
}

pub(super) struct Finished {
    pub(super) ending: Ending,
    /// Both streams, without colours, secrets and the checkout's path.
    pub(super) output: String,
}

/// What a shell gives for a program that it cannot find.
const NOT_FOUND: i32 = 127;

pub(super) fn run(mut command: Command, checkout: &Checkout, timeout: Duration) -> Result<Finished> {
    let log = checkout.beside("output");
    let file = File::create(&log)?;
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
    // Test runners watch for changes unless they believe that they are in CI.
    command.env("CI", "true").env("NO_COLOR", "1").env_remove("FORCE_COLOR");
    for name in TOKENS.into_iter().chain(crate::git::REPOSITORY_VARIABLES) {
        command.env_remove(name);
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            let output = format!("cannot start {}: {}", command.get_program().display(), error.kind());
            return Ok(Finished { ending: Ending::Code(NOT_FOUND), output });
        }
    };
    let start = Instant::now();
    let ending = loop {
        match child.try_wait()? {
            Some(status) => break status.code().map_or(Ending::Stopped, Ending::Code),
            None if start.elapsed() > timeout => break Ending::TimedOut(timeout),
            None if is_interrupted() || fs::metadata(&log).is_ok_and(|it| it.len() > MAX_BYTES) => {
                break Ending::Stopped;
            }
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    };
    end_with_children(&mut child);
    ensure!(!is_interrupted(), "interrupted");
    let (mut file, mut bytes) = (File::open(&log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(READ_BYTES)))?;
    file.take(READ_BYTES).read_to_end(&mut bytes)?;
    let root = checkout.root.to_string_lossy();
    let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
    let relative = plain.replace(&format!("file://{root}/"), "").replace(&format!("{root}/"), "").replace(&*root, ".");
    Ok(Finished { ending, output: crate::secrets::redact(&relative).into_owned() })
}

/// A line of output as a report quotes it. Paths of the host are cut to their last name.
pub(super) fn quote(line: &str) -> String {
    let words = line.split_whitespace().collect::<Vec<_>>().join(" ");
    shorten(&crate::pattern::regex!(r#"(^|[\s'"(])/(?:[\w.@+-]+/)+"#).replace_all(&words, "$1…/"), 200)
}

impl Finished {
    pub(super) fn verdict(&self) -> (Outcome, String) {
        let lines = || self.output.lines().filter(|line| !line.trim().is_empty());
        let telling =
            || lines().find(|line| crate::pattern::regex!(r"(?i)error\b|\bERR[!_]|not found|\bfail").is_match(line));
        let said =
            telling().or_else(|| lines().next_back()).map(|line| format!(", {}", quote(line))).unwrap_or_default();
        match self.ending {
            Ending::Code(0) => (Outcome::Passed, String::new()),
            Ending::Code(NOT_FOUND) => (Outcome::Inconclusive, format!("a tool is missing{said}")),
            Ending::Code(code) => (Outcome::Failed, format!("exit code {code}{said}")),
            Ending::TimedOut(limit) => {
                (Outcome::TimedOut, format!("the limit is {} s; `--check-timeout` sets it", limit.as_secs()))
            }
            Ending::Stopped => (Outcome::Inconclusive, "it was stopped".to_owned()),
        }
    }
}
