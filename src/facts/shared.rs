//! What is worked out from one file alone. The threads and the snapshots of a run share it, so that it is done once.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::builds::Pom;
use super::docs::Content;
use super::docs::search::Pages;
use super::graph::ScriptCaches;
use super::outside_tests::{Import, Names};
use super::references::Reference;
use super::variables::FileUse;
use super::{Memo, long_lockfiles};
use crate::catalog::is_lockfile;
use crate::parse::text::decode;
use crate::parse::{Format, Node, ParseError, shell};
use crate::snapshot::{ObjectId, Snapshot};

/// Files that are only searched, and lockfiles, may be larger.
const MAX_INTERPRETED_BYTES: usize = 2 << 20;

/// `None` for binary data. The error is why it cannot be read.
pub(super) type Read<T> = Result<Option<T>, String>;

#[derive(Default)]
pub(crate) struct Shared {
    pub(super) texts: ByFile<Read<Arc<str>>>,
    /// A file is read in one format, apart from a few whose name does not tell it.
    nodes: [ByFile<Result<Arc<Node>, ParseError>>; Format::COUNT],
    pub(super) variables: ByFile<Read<Arc<FileUse>>>,
    pub(super) code: ByFile<Arc<str>>,
    pub(super) pages: ByFile<Arc<Content>>,
    pub(super) poms: ByFile<Arc<Pom>>,
    pub(super) doc_pages: Pages,
    pub(super) references: ByFile<Arc<[Reference]>>,
    pub(super) imports: ByFile<Read<Arc<[Import]>>>,
    pub(super) import_names: Memo<BTreeSet<String>, Arc<Names>>,
    scripts: Mutex<HashMap<Box<str>, Arc<shell::Script>>>,
    pub(super) of_scripts: ScriptCaches,
}

/// One file of one snapshot.
#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub(super) snapshot: &'a dyn Snapshot,
    pub(super) index: usize,
}

impl<'a> File<'a> {
    pub(super) fn path(self) -> &'a str {
        &self.snapshot.entries()[self.index].path
    }

    fn key(self) -> Key {
        (self.snapshot.stored_id(self.index), self.path().into())
    }

    pub(super) fn kept_text(self) -> Read<Arc<str>> {
        self.with_text(|text| Arc::from(text))
    }

    pub(super) fn with_text<T>(self, examine: impl FnOnce(&str) -> T) -> Read<T> {
        let bytes = self.snapshot.read(self.index)?;
        // Git LFS caps its pointers at this size.
        if bytes.len() < 1024 && bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
            return Err("it is stored in Git LFS".to_owned());
        }
        Ok(decode(&bytes).map(|text| examine(&text)))
    }
}

fn parse(file: File<'_>, format: Format, text: &str) -> Result<Arc<Node>, ParseError> {
    long_lockfiles::opening(file.path(), format, text).map_or_else(|| format.parse(text), Ok).map(Arc::new)
}

/// A file on disk has no id, and is the same file wherever its path turns up in a run.
type Key = (Option<ObjectId>, Box<str>);

pub(super) struct ByFile<V>(Mutex<HashMap<Key, Arc<OnceLock<V>>>>);

impl<V> Default for ByFile<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V: Clone> ByFile<V> {
    /// Computes the value unless another thread has begun to. It never waits, so the cell may still be empty.
    pub(super) fn start(&self, file: File<'_>, compute: impl FnOnce() -> V) -> Arc<OnceLock<V>> {
        let (key, mut is_first) = (file.key(), false);
        let mut cells = self.0.lock();
        let cell = Arc::clone(cells.entry(key).or_insert_with(|| {
            is_first = true;
            Arc::default()
        }));
        drop(cells);
        if is_first {
            cell.get_or_init(compute);
        }
        cell
    }

    /// Whether a thread has begun to compute its value.
    pub(super) fn has(&self, file: File<'_>) -> bool {
        self.0.lock().contains_key(&file.key())
    }

    pub(super) fn values(&mut self) -> impl Iterator<Item = &V> {
        self.0.get_mut().values().filter_map(|cell| cell.get())
    }

    pub(super) fn keep(&mut self, blobs: &HashSet<ObjectId>) {
        self.0.get_mut().retain(|(id, _), _| id.is_some_and(|id| blobs.contains(&id)));
    }

    /// It waits for a thread that has begun, so `compute` must not use the pool.
    pub(super) fn get(&self, file: File<'_>, compute: impl Fn() -> V) -> V {
        self.start(file, &compute).get_or_init(compute).clone()
    }
}

impl Shared {
    /// Keeps the memory of a walk through history at that of one scan.
    pub(crate) fn forget_all_but(&mut self, snapshot: &dyn Snapshot) {
        const MAX_SCRIPTS: usize = 20_000;
        let kept: HashSet<ObjectId> = (0..snapshot.entries().len()).filter_map(|it| snapshot.stored_id(it)).collect();
        self.texts.keep(&kept);
        self.nodes.iter_mut().for_each(|nodes| nodes.keep(&kept));
        self.variables.keep(&kept);
        self.code.keep(&kept);
        self.pages.keep(&kept);
        self.poms.keep(&kept);
        self.doc_pages.keep(&kept);
        self.references.keep(&kept);
        self.imports.keep(&kept);
        self.import_names = Memo::default();
        // These are known by their text, and not by a file.
        if self.scripts.get_mut().len() > MAX_SCRIPTS {
            self.scripts.get_mut().clear();
            self.of_scripts = ScriptCaches::default();
        }
    }

    pub(super) fn text(&self, file: File<'_>) -> Read<Arc<str>> {
        let text = self.texts.get(file, || file.kept_text())?;
        if text.as_ref().is_some_and(|it| it.len() > MAX_INTERPRETED_BYTES && !is_lockfile(file.path())) {
            return Err(format!(
                "larger than the limit of {} MiB for a file that is parsed",
                MAX_INTERPRETED_BYTES >> 20
            ));
        }
        Ok(text)
    }

    pub(super) fn examined<T>(&self, file: File<'_>, examine: impl Fn(&str) -> T) -> Read<T> {
        Ok(self.text(file)?.map(|text| examine(&text)))
    }

    /// Two threads may parse one text at once, which costs less than waiting.
    pub(super) fn script(&self, text: &str) -> Arc<shell::Script> {
        let scripts = || self.scripts.lock();
        let known = scripts().get(text).cloned();
        known.unwrap_or_else(|| {
            let parsed = Arc::new(shell::parse(text));
            scripts().insert(text.into(), Arc::clone(&parsed));
            parsed
        })
    }

    /// For a text that is wanted once, and so is not kept unless it is already.
    pub(super) fn kept_or_fresh_text(&self, file: File<'_>) -> Read<Arc<str>> {
        let cell = self.texts.0.lock().get(&file.key()).cloned();
        cell.and_then(|it| it.get().cloned()).unwrap_or_else(|| file.kept_text())
    }

    pub(super) fn start_text(&self, file: File<'_>) {
        self.texts.start(file, || file.kept_text());
    }

    pub(super) fn node(&self, file: File<'_>, format: Format, text: &str) -> Result<Arc<Node>, ParseError> {
        self.nodes[format as usize].get(file, || parse(file, format, text))
    }

    /// Like `node`, for a thread that only works ahead and has no use for the result.
    pub(super) fn parse_ahead(&self, file: File<'_>) {
        if Format::of(file.path(), "").is_some()
            && let Ok(Some(text)) = self.text(file)
            && let Some(format) = Format::of(file.path(), &text)
        {
            self.nodes[format as usize].start(file, || parse(file, format, &text));
        }
    }
}
