//! The files of a snapshot: looked up by name, decoded and parsed once, with a warning for each that cannot be.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::{HashMap, HashMapExt};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::Memo;
use super::shared::{ByFile, File, Read, Shared};
use super::watch::Watch;
use crate::evidence::Warning;
use crate::parse::{Format, Node};
use crate::pattern::wildcard;
use crate::snapshot::{Kind, Snapshot};
use crate::support::paths;

const MAX_SYMLINK_HOPS: usize = 16;

/// A plain `""` points nowhere, and some processors take a hundred times as long to compare it as any other text.
const TOP: &str = "/".split_at(0).0;

#[derive(Default)]
struct Directory<'a> {
    /// Where the names start in the paths of what it holds.
    prefix_length: usize,
    files: Vec<&'a str>,
    directories: Vec<&'a str>,
}

pub(crate) struct Tree<'a> {
    snapshot: &'a dyn Snapshot,
    pub(super) shared: &'a Shared,
    /// Every read of a file's content is noted here.
    pub(crate) watch: Watch<'a>,
    /// Regular files, sorted.
    files: Vec<&'a str>,
    /// Each run of siblings among them, with their directory.
    runs: Vec<(&'a str, Range<usize>)>,
    by_extension: OnceLock<HashMap<&'a str, Vec<&'a str>>>,
    indices: HashMap<&'a str, usize>,
    directories: HashMap<&'a str, Directory<'a>>,
    /// Each symlink's target, or `None` where that leaves the tree.
    symlinks: HashMap<&'a str, Option<String>>,
    submodules: Vec<&'a str>,
    texts: Memo<&'a str, Option<Arc<str>>>,
    /// By the file, the format that was asked for, and that of the symlink which led to it.
    nodes: Memo<(&'a str, [Option<Format>; 2]), Arc<Node>>,
    warnings: Mutex<BTreeSet<Warning>>,
    unreadable: Mutex<BTreeSet<&'a str>>,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(snapshot: &'a dyn Snapshot, shared: &'a Shared) -> Self {
        let mut entries: Vec<_> = snapshot.entries().iter().enumerate().collect();
        // This sort is quick on the long runs that git has in order already.
        entries.sort_by_key(|(_, entry)| &entry.path);
        let mut tree = Self {
            snapshot,
            shared,
            watch: Watch::default(),
            files: Vec::with_capacity(entries.len()),
            runs: Vec::new(),
            by_extension: OnceLock::new(),
            indices: HashMap::with_capacity(entries.len()),
            directories: HashMap::from_iter([(TOP, Directory::default())]),
            symlinks: HashMap::new(),
            submodules: Vec::new(),
            texts: Memo::default(),
            nodes: Memo::default(),
            warnings: Mutex::new(snapshot.warnings().iter().cloned().collect()),
            unreadable: Mutex::default(),
        };
        for (index, entry) in entries {
            let (path, dir) = (entry.path.as_str(), paths::parent(&entry.path));
            match entry.kind {
                Kind::Submodule => {
                    tree.submodules.push(path);
                    tree.add_directory(path);
                    continue;
                }
                Kind::Symlink => {
                    let target = tree.note_unreadable(path, snapshot.read(index));
                    let target = target.and_then(|it| paths::join(paths::parent(path), &paths::from_bytes(&it)));
                    tree.symlinks.insert(path, target);
                }
                Kind::File => {
                    match tree.runs.last_mut() {
                        Some((last, run)) if *last == dir => run.end += 1,
                        _ => tree.runs.push((dir, tree.files.len()..tree.files.len() + 1)),
                    }
                    tree.files.push(path);
                    tree.indices.insert(path, index);
                }
            }
            match tree.directories.get_mut(dir) {
                Some(known) => known.files.push(path),
                None => tree.add_directory(dir).files.push(path),
            }
        }
        tree
    }

    fn add_directory(&mut self, dir: &'a str) -> &mut Directory<'a> {
        let missing: Vec<_> = paths::upward(dir).take_while(|dir| !self.directories.contains_key(dir)).collect();
        for new in missing.into_iter().rev() {
            self.directories.insert(new, Directory { prefix_length: new.len() + 1, ..Directory::default() });
            self.directories.entry(paths::parent(new)).or_default().directories.push(new);
        }
        self.directories.entry(dir).or_default()
    }

    pub(crate) fn snapshot(&self) -> &'a dyn Snapshot {
        self.snapshot
    }

    /// Every regular file, sorted.
    pub(crate) fn files(&self) -> &[&'a str] {
        &self.files
    }

    /// The regular files outside the directories that `is_left_out` names. It is asked once for each run of siblings.
    pub(crate) fn files_outside(&self, is_left_out: impl Fn(&str) -> bool) -> impl Iterator<Item = &'a str> {
        self.runs
            .iter()
            .filter(move |(dir, _)| !is_left_out(dir))
            .flat_map(|(_, run)| &self.files[run.clone()])
            .copied()
    }

    /// Sorted. Here a name such as `.globalconfig` has an extension too.
    pub(crate) fn with_extension(&self, extension: &str) -> &[&'a str] {
        let all = self.by_extension.get_or_init(|| {
            let mut all: HashMap<&str, Vec<&str>> = HashMap::new();
            for &path in &self.files {
                all.entry(paths::name(path).rsplit_once('.').map_or("", |(_, it)| it)).or_default().push(path);
            }
            all
        });
        all.get(extension).map_or(&[], Vec::as_slice)
    }

    /// The regular files at any depth below `dir`.
    pub(crate) fn under(&self, dir: &str) -> &[&'a str] {
        if dir.is_empty() {
            return &self.files;
        }
        let prefix = format!("{dir}/");
        let rest = &self.files[self.files.partition_point(|path| **path < *prefix)..];
        &rest[..rest.partition_point(|path| path.starts_with(&prefix))]
    }

    /// The file or directory that `path` really is, following symlinks inside the tree.
    pub(crate) fn resolve(&self, path: &str) -> Option<&'a str> {
        let mut path = std::borrow::Cow::Borrowed(path);
        for _ in 0..MAX_SYMLINK_HOPS {
            let file = self.indices.get_key_value(&*path).map(|(real, _)| *real);
            if let Some(real) = file.or_else(|| self.directories.get_key_value(&*path).map(|(real, _)| *real)) {
                return Some(real);
            }
            // Nothing above a real directory is a symlink.
            let is_absent = |dir: &&str| !self.directories.contains_key(dir);
            let (link, target) =
                paths::upward(&path).take_while(is_absent).find_map(|dir| self.symlinks.get_key_value(dir))?;
            path = paths::join(target.as_ref()?, paths::strip(&path, link)?)?.into();
        }
        None
    }

    pub(crate) fn file(&self, path: &str) -> Option<&'a str> {
        let known = self.indices.get_key_value(path).map(|(real, _)| *real);
        known.or_else(|| self.resolve(path).filter(|real| self.indices.contains_key(real)))
    }

    pub(crate) fn directory(&self, path: &str) -> Option<&'a str> {
        self.listing(path).map(|(real, _)| *real)
    }

    fn listing(&self, path: &str) -> Option<(&&'a str, &Directory<'a>)> {
        let path = if path.is_empty() { TOP } else { path };
        self.directories.get_key_value(path).or_else(|| self.directories.get_key_value(self.resolve(path)?))
    }

    /// The file at `relative` from `dir`.
    pub(crate) fn file_at(&self, dir: &str, relative: &str) -> Option<&'a str> {
        self.file(&paths::join(dir, relative)?)
    }

    /// In no order.
    pub(crate) fn symlinks(&self) -> impl Iterator<Item = &'a str> {
        self.symlinks.keys().copied()
    }

    /// In no order.
    pub(crate) fn directories(&self) -> impl Iterator<Item = &'a str> {
        self.directories.keys().copied()
    }

    /// For a symlink, where it leads if that is inside the tree.
    pub(crate) fn link_target(&self, path: &str) -> Option<Option<&str>> {
        self.symlinks.get(path).map(Option::as_deref)
    }

    pub(crate) fn is_in_submodule(&self, path: &str) -> bool {
        self.submodules.iter().any(|submodule| paths::is_within(path, submodule))
    }

    /// The directories directly in `dir`, symlinked ones included.
    pub(crate) fn subdirectories(&self, dir: &str) -> Vec<&'a str> {
        let Some((_, listing)) = self.listing(dir) else { return Vec::new() };
        let linked = listing.files.iter().filter(|it| self.symlinks.contains_key(*it) && self.directory(it).is_some());
        listing.directories.iter().chain(linked).copied().collect()
    }

    /// The files at `pattern` from `dir`. Each segment is a wildcard in any letter case.
    pub(crate) fn find(&self, dir: &str, pattern: &str) -> Vec<&'a str> {
        let mut found = Vec::new();
        self.listing(dir).into_iter().for_each(|(_, listing)| self.find_in(listing, pattern, &mut found));
        found
    }

    fn find_in(&self, listing: &Directory<'a>, pattern: &str, found: &mut Vec<&'a str>) {
        let slash = pattern.bytes().position(|it| it == b'/');
        let name = &pattern[..slash.unwrap_or(pattern.len())];
        // A length rules most paths out without a look at their text.
        let length = (!name.bytes().any(|it| it == b'*')).then_some(listing.prefix_length + name.len());
        let is_named = |path: &&&str| {
            length.is_none_or(|it| it == path.len())
                && wildcard(name, path.get(listing.prefix_length..).unwrap_or_default())
        };
        let Some(slash) = slash else {
            return found.extend(listing.files.iter().filter(is_named).filter(|path| self.file(path).is_some()));
        };
        // A file has no listing, and a symlink may.
        for path in listing.directories.iter().chain(&listing.files).filter(is_named) {
            self.listing(path).into_iter().for_each(|(_, inner)| self.find_in(inner, &pattern[slash + 1..], found));
        }
    }

    /// The files at any of the patterns, in the patterns' order.
    pub(crate) fn find_all(&self, dir: &str, patterns: &[impl AsRef<str>]) -> Vec<&'a str> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        let Some((_, listing)) = self.listing(dir) else { return found };
        patterns.iter().for_each(|pattern| self.find_in(listing, pattern.as_ref(), &mut found));
        if found.len() > 1 {
            found.retain(|it| seen.insert(*it));
        }
        found
    }

    pub(crate) fn first(&self, dir: &str, patterns: &[impl AsRef<str>]) -> Option<&'a str> {
        let (mut found, (_, listing)) = (Vec::new(), patterns.first().and_then(|_| self.listing(dir))?);
        patterns.iter().find_map(|pattern| {
            self.find_in(listing, pattern.as_ref(), &mut found);
            found.first().copied()
        })
    }

    /// Like `first`, in `dir` or the nearest directory above that has one.
    pub(crate) fn nearest(&self, dir: &str, patterns: &[impl AsRef<str>]) -> Option<&'a str> {
        paths::upward(dir).find_map(|dir| self.first(dir, patterns))
    }

    pub(crate) fn is_executable(&self, path: &str) -> bool {
        self.file(path).is_some_and(|real| self.snapshot.entries()[self.indices[real]].executable)
    }

    /// A file as it is stored, for what must keep its encoding and line endings.
    pub(crate) fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        let real = self.file(path)?;
        self.watch.note(real, |_| false);
        self.snapshot.read(self.indices[real]).ok()
    }

    /// A file's text. Empty where the file is missing, binary or unreadable, so that it proves nothing.
    pub(crate) fn text(&self, path: &str) -> Arc<str> {
        self.try_text(path).unwrap_or_else(|| Arc::from(""))
    }

    pub(crate) fn try_text(&self, path: &str) -> Option<Arc<str>> {
        let real = self.file(path)?;
        self.texts.get(real, || {
            self.watch.note(real, |_| false);
            self.note_unreadable(real, self.shared.text(self.stored(real)?)).flatten()
        })
    }

    /// What `examine` says of a file's text. An edit that leaves the answer as it was is not noted.
    pub(crate) fn ask<T: PartialEq>(&self, path: &str, examine: impl Fn(&str) -> T) -> Option<T> {
        self.ask_with(path, |file| self.shared.examined(file, &examine))
    }

    /// Like `ask`, for answers that are kept in `cache` for every snapshot with the same file.
    pub(super) fn ask_once<T: Clone + PartialEq>(
        &self,
        path: &str,
        cache: &ByFile<Read<T>>,
        examine: impl Fn(&str) -> T,
    ) -> Option<T> {
        self.ask_with(path, |file| cache.get(file, || self.shared.examined(file, &examine)))
    }

    /// A value that follows from one file alone, kept in `cache` for every snapshot with the same file.
    pub(super) fn once_per_file<T: Clone>(&self, path: &str, cache: &ByFile<T>, compute: impl Fn() -> T) -> T {
        match self.stored(path) {
            Some(file) => cache.get(file, compute),
            None => compute(),
        }
    }

    pub(super) fn ask_with<T: PartialEq>(&self, path: &str, read: impl Fn(File<'a>) -> Read<T>) -> Option<T> {
        let file = self.stored(self.file(path)?)?;
        let answer = read(file);
        self.watch.note(file.path(), |earlier| read(earlier) == answer);
        self.note_unreadable(file.path(), answer).flatten()
    }

    /// A file's structure, in the format that its name implies. Absent where it is missing or does not parse.
    pub(crate) fn data(&self, path: &str) -> Arc<Node> {
        self.data_as(path, None)
    }

    pub(crate) fn data_as(&self, path: &str, format: Option<Format>) -> Arc<Node> {
        static ABSENT: LazyLock<Arc<Node>> = LazyLock::new(|| Arc::new(Node::absent().clone()));
        let absent = || Arc::clone(&ABSENT);
        let Some(file) = self.file(path).and_then(|real| self.stored(real)) else { return absent() };
        let real = file.path();
        let of_link = (path != real).then(|| Format::of(path, "")).flatten();
        self.nodes.get((real, [format, of_link]), || {
            let text = self.try_text(real);
            let format_of = |path| Format::of(path, text.as_deref().unwrap_or_default());
            let Some(format) = format.or_else(|| format_of(real)).or_else(|| format_of(path)) else { return absent() };
            match text.map(|text| self.shared.node(file, format, &text)) {
                Some(Ok(node)) => return node,
                Some(Err(error)) => self.warn(real, error.line, error.message),
                None if self.unreadable.lock().contains(real) => {}
                None => self.warn(real, 1, "holds binary data, not text"),
            }
            absent()
        })
    }

    /// Reads many files on all cores and keeps what `examine` gives, in the files' order. The texts are not kept.
    pub(crate) fn search<T: PartialEq + Send>(
        &self,
        files: &[&'a str],
        examine: impl Fn(&'a str, &str) -> Option<T> + Sync,
    ) -> Vec<T> {
        self.search_with(|file| self.shared.kept_or_fresh_text(file), files, examine)
    }

    /// Like `search`, but it keeps the texts, for files that are read ahead or by both sides of a comparison.
    pub(crate) fn search_and_keep<T: PartialEq + Send>(
        &self,
        files: &[&'a str],
        examine: impl Fn(&'a str, &str) -> Option<T> + Sync,
    ) -> Vec<T> {
        self.search_with(|file| self.shared.texts.get(file, || file.kept_text()), files, examine)
    }

    fn search_with<T: PartialEq + Send>(
        &self,
        text_of: impl Fn(File<'a>) -> Read<Arc<str>> + Sync,
        files: &[&'a str],
        examine: impl Fn(&'a str, &str) -> Option<T> + Sync,
    ) -> Vec<T> {
        let read = |file: File<'a>| (file.path(), text_of(file).map(|text| examine(file.path(), &text?)));
        let results: Vec<_> = self.all_stored(files).into_par_iter().map(read).collect();
        results.iter().for_each(|(path, result)| self.watch.note(path, |earlier| read(earlier).1 == *result));
        results.into_iter().filter_map(|(path, result)| self.note_unreadable(path, result).flatten()).collect()
    }

    /// The first result of `search`, for which few of the files may have to be read.
    pub(crate) fn search_first<T: PartialEq + Send>(
        &self,
        files: &[&'a str],
        examine: impl Fn(&'a str, &str) -> Option<T> + Sync,
    ) -> Option<T> {
        // A fixed size, so that the same files are read on any number of threads.
        const AT_ONCE: usize = 128;
        files.chunks(AT_ONCE).find_map(|some| self.search(some, &examine).into_iter().next())
    }

    /// Like `search`, for results that are kept in `cache`, where other threads may be putting them too.
    pub(super) fn search_once<T: Clone + PartialEq + Send + Sync>(
        &self,
        files: &[File<'a>],
        cache: &ByFile<Read<T>>,
        examine: impl Fn(File<'a>) -> Read<T> + Sync,
    ) -> Vec<(&'a str, T)> {
        let cells: Vec<_> = files.par_iter().map(|&file| cache.start(file, || examine(file))).collect();
        let results =
            files.iter().zip(cells).map(|(&file, cell)| (file.path(), cell.get_or_init(|| examine(file)).clone()));
        let results = results.inspect(|(path, result)| self.watch.note(path, |earlier| examine(earlier) == *result));
        results.filter_map(|(path, result)| Some((path, self.note_unreadable(path, result)??))).collect()
    }

    /// The texts of many files, read on all cores and kept.
    pub(crate) fn texts(&self, files: &[&'a str]) -> Vec<(&'a str, Arc<str>)> {
        self.search_once(&self.all_stored(files), &self.shared.texts, File::kept_text)
    }

    pub(super) fn stored(&self, real: &str) -> Option<File<'a>> {
        Some(File { snapshot: self.snapshot, index: *self.indices.get(real)? })
    }

    pub(super) fn all_stored(&self, files: &[&str]) -> Vec<File<'a>> {
        files.iter().filter_map(|path| self.stored(path)).collect()
    }

    fn note_unreadable<T>(&self, path: &'a str, result: Result<T, String>) -> Option<T> {
        let note = |cause| {
            self.warn(path, 1, format!("cannot be read: {cause}"));
            self.unreadable.lock().insert(path);
        };
        result.map_err(note).ok()
    }

    /// The files that were needed and could not be read, so far.
    pub(crate) fn unreadable(&self) -> Vec<&'a str> {
        self.unreadable.lock().iter().copied().collect()
    }

    pub(crate) fn warn(&self, path: &str, line: usize, message: impl Into<String>) {
        self.warnings.lock().insert(Warning { path: path.to_owned(), line: line.max(1), message: message.into() });
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        self.warnings.lock().iter().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::memory::MemorySnapshot;

    #[test]
    fn a_symlink_gives_its_format_whoever_asked_for_the_target_before() {
        let snapshot = MemorySnapshot::new([("base", "{ \"strict\": true }")]).with_symlink("tsconfig.json", "base");
        let shared = Shared::default();
        let tree = Tree::new(&snapshot, &shared);
        assert!(!tree.data("base").exists());
        assert!(tree.data("tsconfig.json")["strict"].is_true());
    }
}
