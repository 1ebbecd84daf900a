//! The files that a user names on the command line. An error names the file.

mod writing;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::parse::text::decode;
pub(crate) use writing::{ensure_apart, write};

/// `None` for binary data.
pub(crate) fn read(file: &Path) -> Result<Option<String>> {
    // A pull request can turn the file into a link to a device that never ends.
    let is_link_to_stream = file.is_symlink() && !names_a_descriptor(file) && is_stream(file);
    ensure!(!is_link_to_stream, "cannot read {}: it is a link to a device or a pipe", file.display());
    fs::read(file)
        .map(|bytes| decode(&bytes).map(String::from))
        .with_context(|| format!("cannot read {}", file.display()))
}

pub(crate) fn read_text(file: &Path) -> Result<String> {
    read(file)?.with_context(|| format!("{} is not text", file.display()))
}

/// `/dev/stdout` and the like, and what a shell makes of `>(command)`.
fn names_a_descriptor(file: &Path) -> bool {
    let is_standard = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().any(|name| file == Path::new(name));
    let folder = file.parent().unwrap_or(file);
    is_standard || folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// A pipe or a device.
fn is_stream(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}
