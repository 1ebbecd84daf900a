//! A file is written whole or not at all, and never where a scanned repository's symlink points.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{is_stream, names_a_descriptor};
use crate::snapshot::tracked_in;

enum Destination {
    /// A pipe, a device or an open descriptor.
    Stream,
    /// With no symlink among its folders. Where it is a symlink itself, that is replaced.
    File(PathBuf),
}

/// Makes its folder too.
pub(crate) fn write(file: &Path, text: &str) -> Result<()> {
    let written = match destination(file)? {
        Destination::Stream => append(file, text),
        Destination::File(real) => replace(&real, text),
    };
    written.with_context(|| format!("cannot write {}", file.display()))
}

/// Fails where one of a run's results would overwrite another. Each is what it holds, and its file or else stdout.
pub(crate) fn ensure_apart<T: PartialEq>(results: &[(T, Option<&Path>)]) -> Result<()> {
    let mut taken: Vec<(&T, PathBuf)> = Vec::new();
    let uses_stdout = results.iter().any(|(_, file)| file.is_none());
    for (content, file) in results {
        let Some(file) = file else { continue };
        let Destination::File(real) = destination(file)? else { continue };
        let is_taken = taken.iter().any(|(other, path)| *other != content && *path == real);
        if is_taken || (uses_stdout && is_stdout(&real)) {
            bail!("two results would be written to {}; give each a file of its own", file.display());
        }
        taken.push((content, real));
    }
    Ok(())
}

fn is_stdout(file: &Path) -> bool {
    let stdout = same_file::Handle::stdout().ok();
    file.is_file() && stdout.is_some() && same_file::Handle::from_path(file).ok() == stdout
}

fn destination(file: &Path) -> Result<Destination> {
    if names_a_descriptor(file) {
        return Ok(Destination::Stream);
    }
    let located = || {
        let name = file.file_name().context("it names a folder")?;
        let real = real_folder(file.parent().unwrap_or(Path::new("")))?.join(name);
        let is_committed_link = real.is_symlink() && tracked_in(&real)?.is_some();
        anyhow::Ok(if is_stream(file) && !is_committed_link { Destination::Stream } else { Destination::File(real) })
    };
    located().with_context(|| format!("cannot write {}", file.display()))
}

/// Follows the symlinks in a folder's path. One that a repository tracks must stay among that repository's files.
fn real_folder(folder: &Path) -> Result<PathBuf> {
    let mut real = Path::new(".").canonicalize()?;
    for component in folder.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            _ => real.push(component),
        }
        if !real.is_symlink() {
            continue;
        }
        let target = real.canonicalize().with_context(|| format!("the symlink {} leads nowhere", real.display()))?;
        if let Some(root) = tracked_in(&real)?
            && (!target.starts_with(root) || target.starts_with(root.join(".git")))
        {
            bail!("{} is a committed symlink that leaves the work tree", real.display());
        }
        real = target;
    }
    Ok(real)
}

/// A descriptor may stand for a log that holds earlier lines. A reader that has left is no error.
fn append(stream: &Path, text: &str) -> io::Result<()> {
    let written = if stream == Path::new("/dev/stdout") {
        io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush())
    } else {
        OpenOptions::new().append(true).open(stream).and_then(|mut it| it.write_all(text.as_bytes()))
    };
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn replace(file: &Path, text: &str) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    // Opened the usual way, so that a new file gets the usual permissions.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = file.symlink_metadata().ok().filter(|it| it.is_file()) {
        // A rename would go through even where the file is protected.
        OpenOptions::new().write(true).open(file)?;
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(file).map(drop).map_err(|refusal| refusal.error)
}
