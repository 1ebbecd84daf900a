//! The files and lines that differ between two snapshots.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use similar::{DiffTag, TextDiff};

use crate::facts::Memo;
use crate::parse::text::decode;
use crate::snapshot::{ObjectId, Snapshot};
use crate::support::paths;

pub(crate) struct Edits<'s> {
    base: Side<'s>,
    head: Side<'s>,
    /// Sorted by path.
    files: Vec<ChangedFile<'s>>,
    /// Indices into `files`.
    by_old_path: HashMap<&'s str, usize>,
    by_new_path: HashMap<&'s str, usize>,
    diffs: Memo<usize, Rc<Diff>>,
}

/// An added file has no old path, a deleted one no new path, and a moved one two that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChangedFile<'s> {
    pub(super) old: Option<&'s str>,
    pub(super) new: Option<&'s str>,
    /// False for a file that only moved.
    pub(super) is_edited: bool,
}

struct Side<'s> {
    snapshot: &'s dyn Snapshot,
    indices: HashMap<&'s str, usize>,
    directories: OnceCell<HashSet<String>>,
}

pub(super) struct Diff {
    pub(super) old_path: Option<String>,
    pub(super) new_path: Option<String>,
    pub(super) gone_with: Option<String>,
    pub(super) old: String,
    pub(super) new: String,
    pub(super) hunks: Vec<Hunk>,
}

/// Lines of the base that were replaced by lines of the head. Either may be empty; both count from 1.
#[derive(Clone)]
pub(super) struct Hunk {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

impl<'s> Side<'s> {
    fn new(snapshot: &'s dyn Snapshot) -> Self {
        let indices = snapshot.entries().iter().enumerate().map(|(index, it)| (it.path.as_str(), index)).collect();
        Self { snapshot, indices, directories: OnceCell::new() }
    }

    fn has(&self, path: &str) -> bool {
        self.indices.contains_key(path)
    }

    fn id(&self, path: &str) -> Option<ObjectId> {
        self.snapshot.content_id(*self.indices.get(path)?)
    }

    /// Empty for a file that is absent or no text.
    fn text(&self, path: Option<&str>) -> String {
        let index = path.and_then(|path| self.indices.get(path));
        index.and_then(|&index| decode(&self.snapshot.read(index).ok()?).map(String::from)).unwrap_or_default()
    }

    fn holds(&self, path: &str) -> bool {
        let all = || {
            let directories: HashSet<&str> =
                self.indices.keys().flat_map(|path| paths::upward(paths::parent(path))).collect();
            directories.into_iter().map(str::to_owned).collect()
        };
        self.has(path) || self.directories.get_or_init(all).contains(path)
    }
}

impl<'s> Edits<'s> {
    pub(crate) fn new(base_snapshot: &'s dyn Snapshot, head_snapshot: &'s dyn Snapshot) -> Self {
        let (base, head) = (Side::new(base_snapshot), Side::new(head_snapshot));
        let (mut files, mut deleted) = (Vec::new(), Vec::new());
        for (index, entry) in base_snapshot.entries().iter().enumerate() {
            let path = Some(entry.path.as_str());
            match head.indices.get(entry.path.as_str()) {
                None => deleted.push(entry.path.as_str()),
                Some(&other) if base_snapshot.content_id(index) == head_snapshot.content_id(other) => {}
                Some(_) => files.push(ChangedFile { old: path, new: path, is_edited: true }),
            }
        }
        let added = head_snapshot.entries().iter().map(|it| it.path.as_str()).filter(|path| !base.has(path));
        files.extend(pair_moves(&base, &head, deleted, added.collect()));
        files.sort_by_key(|file| file.new.or(file.old));
        let index_by = |path: fn(&ChangedFile<'s>) -> Option<&'s str>| {
            files.iter().enumerate().filter_map(|(index, file)| Some((path(file)?, index))).collect()
        };
        let (by_old_path, by_new_path) = (index_by(|file| file.old), index_by(|file| file.new));
        Self { base, head, files, by_old_path, by_new_path, diffs: Memo::default() }
    }

    pub(super) fn files(&self) -> &[ChangedFile<'s>] {
        &self.files
    }

    /// Where a file of the base is now. `None` where it is gone.
    pub(super) fn new_path<'p>(&'p self, old: &'p str) -> Option<&'p str> {
        self.by_old_path.get(old).map_or(Some(old), |&index| self.files[index].new)
    }

    /// Where a file or a directory of the base is now, if it moved. A directory is where most of its files went.
    pub(super) fn moved_to(&self, old: &str) -> Option<&'s str> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        let mut all = 0;
        for (rest, new) in self.files.iter().filter_map(|file| Some((paths::strip(file.old?, old)?, file.new))) {
            all += 1;
            if let Some(place) = new.and_then(|new| new.strip_suffix(rest)) {
                *counts.entry(place.trim_end_matches('/')).or_default() += 1;
            }
        }
        counts.into_iter().find(|(place, count)| count * 2 > all && *place != old).map(|(place, _)| paths::shown(place))
    }

    /// Where a file of the head was. `None` where it is new.
    pub(super) fn old_path<'p>(&'p self, new: &'p str) -> Option<&'p str> {
        self.by_new_path.get(new).map_or(Some(new), |&index| self.files[index].old)
    }

    /// Whether nothing stands at a path of the base any more, be it moved or deleted.
    pub(super) fn is_deleted(&self, path: &str) -> bool {
        self.base.has(path) && !self.head.has(path)
    }

    /// Whether a file or directory of the base is wholly absent from the head.
    pub(super) fn is_gone(&self, path: &str) -> bool {
        self.base.holds(path) && !self.head.holds(path)
    }

    /// The widest directory around a path that is gone.
    pub(super) fn gone_with(&self, path: &str) -> Option<String> {
        paths::upward(paths::parent(path)).take_while(|dir| self.is_gone(dir)).last().map(str::to_owned)
    }

    pub(super) fn is_on_both_sides(&self, path: &str) -> bool {
        self.base.holds(path) && self.head.holds(path)
    }

    pub(super) fn is_added(&self, path: &str) -> bool {
        !self.base.has(path) && self.head.has(path)
    }

    pub(super) fn is_modified(&self, path: &str) -> bool {
        self.by_old_path.contains_key(path) && self.head.has(path)
    }

    pub(crate) fn is_changed(&self, path: &str) -> bool {
        self.by_old_path.contains_key(path) || self.by_new_path.contains_key(path)
    }

    /// Whether the change deletes or edits any file.
    pub(super) fn takes_away(&self) -> bool {
        !self.by_old_path.is_empty()
    }

    pub(super) fn base_paths(&self) -> impl Iterator<Item = &'s str> {
        self.base.snapshot.entries().iter().map(|entry| entry.path.as_str())
    }

    pub(super) fn base_text(&self, path: Option<&str>) -> String {
        self.base.text(path)
    }

    pub(super) fn head_text(&self, path: Option<&str>) -> String {
        self.head.text(path)
    }

    /// What became of a file of the base. `None` where it is as it was.
    pub(super) fn diff_from(&self, old: &str) -> Option<Rc<Diff>> {
        self.by_old_path.get(old).map(|&index| self.diff(index))
    }

    /// The same for a file of the head.
    pub(super) fn diff_to(&self, new: &str) -> Option<Rc<Diff>> {
        self.by_new_path.get(new).map(|&index| self.diff(index))
    }

    fn diff(&self, index: usize) -> Rc<Diff> {
        self.diffs.get(index, || {
            let file = self.files[index];
            let (old, new) = (self.base.text(file.old), self.head.text(file.new));
            // Neither a last line without its end nor the spaces at a line's end are a change.
            let [old_lines, new_lines] = [&old, &new].map(|text| text.lines().map(str::trim_end).collect::<Vec<_>>());
            let from_one = |range: Range<usize>| range.start + 1..range.end + 1;
            let diff = TextDiff::from_slices(&old_lines, &new_lines);
            let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
            let hunks =
                changed.map(|op| Hunk { old: from_one(op.old_range()), new: from_one(op.new_range()) }).collect();
            let (old_path, new_path) = (file.old.map(str::to_owned), file.new.map(str::to_owned));
            let gone_with = file.old.filter(|_| file.new.is_none()).and_then(|path| self.gone_with(path));
            Rc::new(Diff { old_path, new_path, gone_with, old, new, hunks })
        })
    }

    /// For each of the directories `old` and `new` between which files moved, the percentage of those that left `old`.
    pub(super) fn shares_moved<'d>(
        &self,
        old: &HashSet<&'d str>,
        new: &HashSet<&'d str>,
    ) -> BTreeMap<(&'d str, &'d str), usize> {
        let owner = |dirs: &HashSet<&'d str>, path: &str| {
            paths::upward(paths::parent(path)).find_map(|dir| dirs.get(paths::shown(dir)).copied())
        };
        let mut left: HashMap<&str, usize> = HashMap::default();
        let mut moved: BTreeMap<(&str, &str), (usize, bool)> = BTreeMap::new();
        for file in self.files.iter().filter(|file| file.old != file.new) {
            let Some(from) = file.old.and_then(|path| owner(old, path)) else { continue };
            *left.entry(from).or_default() += 1;
            if let Some(to) = file.new.and_then(|path| owner(new, path)) {
                let (count, has_same_content) = moved.entry((from, to)).or_default();
                (*count, *has_same_content) = (*count + 1, *has_same_content || !file.is_edited);
            }
        }
        // Every app has a manifest and an entry point by the same names, so names alone prove nothing.
        let proved = moved.into_iter().filter(|(_, (_, has_same_content))| *has_same_content);
        proved.map(|(pair, (count, _))| (pair, count * 100 / left[pair.0])).collect()
    }
}

/// A deleted file has moved where an added one has its content, or else its name.
fn pair_moves<'s>(
    base: &Side<'s>,
    head: &Side<'s>,
    mut deleted: Vec<&'s str>,
    mut added: Vec<&'s str>,
) -> Vec<ChangedFile<'s>> {
    deleted.sort_unstable();
    added.sort_unstable();
    let mut files = Vec::new();
    if !deleted.is_empty() {
        let by_content = pair_by(&mut deleted, &mut added, |path| base.id(path), |path| head.id(path));
        files.extend(by_content.into_iter().map(|(old, new)| ChangedFile {
            old: Some(old),
            new: Some(new),
            is_edited: false,
        }));
        let name = |path: &'s str| Some(paths::name(path));
        let by_name = pair_by(&mut deleted, &mut added, name, name);
        files.extend(by_name.into_iter().map(|(old, new)| ChangedFile {
            old: Some(old),
            new: Some(new),
            is_edited: true,
        }));
    }
    files.extend(deleted.into_iter().map(|path| ChangedFile { old: Some(path), new: None, is_edited: true }));
    files.extend(added.into_iter().map(|path| ChangedFile { old: None, new: Some(path), is_edited: true }));
    files
}

/// Takes the pairs with one key out of both lists. Among several, the path that ends most alike wins.
fn pair_by<'s, K: std::hash::Hash + Eq>(
    deleted: &mut Vec<&'s str>,
    added: &mut Vec<&'s str>,
    old_key: impl Fn(&'s str) -> Option<K>,
    new_key: impl Fn(&'s str) -> Option<K>,
) -> Vec<(&'s str, &'s str)> {
    const MAX_COMPARED: usize = 200;
    let mut arrivals: HashMap<K, std::collections::VecDeque<&str>> = HashMap::default();
    for &path in added.iter() {
        if let Some(key) = new_key(path) {
            arrivals.entry(key).or_default().push_back(path);
        }
    }
    let mut pairs = Vec::new();
    deleted.retain(|&old| {
        let Some(candidates) = old_key(old).and_then(|key| arrivals.get_mut(&key)) else { return true };
        let likeness = |new: &str| old.rsplit('/').zip(new.rsplit('/')).take_while(|(a, b)| a == b).count();
        let best = (0..candidates.len().min(MAX_COMPARED)).rev().max_by_key(|&index| likeness(candidates[index]));
        let new = best.and_then(|index| candidates.remove(index));
        pairs.extend(new.map(|new| (old, new)));
        new.is_none()
    });
    let taken: HashSet<&str> = pairs.iter().map(|(_, new)| *new).collect();
    added.retain(|path| !taken.contains(path));
    pairs
}
