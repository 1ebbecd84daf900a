//! Every page of the repository, searched for the names of variables and services.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{document, is_changelog, is_page, readable};
use crate::evidence::Link;
use crate::facts::services::FAMILIES;
use crate::facts::shared::{ByFile, File, Read, Shared};
use crate::facts::{Declarations, Memo, layout};
use crate::parse::text::line_at;
use crate::pattern::{Regex, any_wildcard, word_offsets};
use crate::snapshot::ObjectId;
use crate::support::paths;

/// Generated references can run to hundreds of megabytes. Past this, only the lines that a search can find are kept.
const MAX_WHOLE_BYTES: usize = 16 << 20;

type Texts = ByFile<Read<Arc<str>>>;

/// The pages that have been read, for all snapshots. Which of them are kept whole never shows in a result.
#[derive(Default)]
pub(in crate::facts) struct Pages {
    whole: Texts,
    whole_bytes: AtomicUsize,
    /// By the names of the variables that are searched for.
    searchable: Memo<BTreeSet<String>, Arc<Texts>>,
}

impl Pages {
    fn has_room(&self) -> bool {
        self.whole_bytes.load(Ordering::Relaxed) < MAX_WHOLE_BYTES
    }

    fn read_whole(&self, shared: &Shared, file: File<'_>) -> Read<Arc<str>> {
        let text = shown_text(shared, file)?;
        self.whole_bytes.fetch_add(text.as_deref().map_or(0, str::len), Ordering::Relaxed);
        Ok(text)
    }

    pub(in crate::facts) fn read_ahead(&self, shared: &Shared, file: File<'_>) {
        if self.has_room() {
            self.whole.start(file, || self.read_whole(shared, file));
        }
    }

    pub(in crate::facts) fn keep(&mut self, blobs: &HashSet<ObjectId>) {
        self.whole.keep(blobs);
        *self.whole_bytes.get_mut() = self.whole.values().flatten().flatten().map(|text| text.len()).sum();
        self.searchable = Memo::default();
    }
}

/// Whether a file is a page or a manual of this repository, and no changelog or test data.
pub(in crate::facts) fn may_document(path: &str) -> bool {
    let is_section = matches!(paths::extension(path.strip_suffix(".in").unwrap_or(path)).as_bytes(), [b'1'..=b'8']);
    let is_manual = is_section || matches!(paths::extension(path), "pod" | "texi" | "org" | "ronn");
    let is_text = || paths::extension(path) == "txt" && path.contains('/') && !path.starts_with("doc");
    let is_test_data =
        || paths::directories(path).any(|it| any_wildcard(&["testdata", "*fixtures*", "*snapshots*"], it));
    (is_page(path) || is_manual) && !is_text() && !is_changelog(path) && !layout::is_vendored(path) && !is_test_data()
}

impl<'a> Declarations<'a> {
    /// The first place in any doc where the name of one of `variables` stands whole.
    pub(crate) fn doc_naming(&self, variable: &str) -> Option<Link> {
        // One pass over every word costs about as much as this many searches.
        const SEARCHES_PER_PASS: usize = 150;
        let (docs, variables) = (self.searchable_docs(), self.variables());
        let found = if variables.read.len() > SEARCHES_PER_PASS && variables.read.contains_key(variable) {
            self.variables_in_docs
                .get_or_init(|| first_places(docs, variables.read.keys().map(String::as_str).collect()))
                .get(variable)
                .copied()
        } else {
            let in_page =
                |(index, (_, text)): (usize, &(&str, Arc<str>))| Some((index, word_offsets(text, variable).next()?));
            docs.par_iter().enumerate().with_min_len(64).find_map_first(in_page)
        };
        found.map(|(index, offset)| Link::new(docs[index].0, line_at(&docs[index].1, offset), variable))
    }

    /// Every page but the changelogs. A line that names no variable and none of the `FAMILIES` may be left empty.
    pub(crate) fn searchable_docs(&self) -> &[(&'a str, Arc<str>)] {
        self.doc_texts.get_or_init(|| {
            let mut paths: Vec<&str> = self.docs().contributor.iter().map(|page| page.path).collect();
            let listed: HashSet<&str> = paths.iter().copied().collect();
            paths.extend(
                self.tree.files().iter().copied().filter(|it| may_document(it)).filter(|it| !listed.contains(it)),
            );
            let (shared, variables) = (self.tree.shared, self.variables());
            let names = variables.read.keys().chain(variables.examples.iter().map(|key| &key.name));
            let (names, pages, wanted) = (names.cloned().collect::<BTreeSet<_>>(), &shared.doc_pages, OnceLock::new());
            let read = |file| {
                if pages.has_room() || pages.whole.has(file) {
                    return pages.whole.get(file, || pages.read_whole(shared, file));
                }
                let Some(wanted) = wanted.get_or_init(|| any_name_or_service(&names)) else {
                    return shown_text(shared, file);
                };
                Ok(shown_text(shared, file)?.map(|text| matching_lines(&text, wanted).into()))
            };
            self.tree.search_once(
                &self.tree.all_stored(&paths),
                &pages.searchable.get(names.clone(), Arc::default),
                read,
            )
        })
    }
}

/// For a page that is only searched, so that its text is not kept twice.
fn shown_text(shared: &Shared, file: File<'_>) -> Read<Arc<str>> {
    Ok(shared.kept_or_fresh_text(file)?.map(|text| document::without_html_comments(readable(text))))
}

/// `None` where there are too many for a pattern.
fn any_name_or_service(names: &BTreeSet<String>) -> Option<Regex> {
    let services = FAMILIES.iter().flat_map(|(_, words)| words.iter()).map(|word| format!(r"(?i:\b{word}\b)"));
    let all: Vec<String> = names.iter().map(|name| regex_syntax::escape(name)).chain(services).collect();
    crate::pattern::compile(&all.join("|")).ok()
}

/// The text up to its last match, with the lines that have none left empty.
fn matching_lines(text: &str, wanted: &Regex) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(found) = wanted.find(rest) {
        let start = rest[..found.start()].rfind('\n').map_or(0, |at| at + 1);
        let end = rest[found.start()..].find('\n').map_or(rest.len(), |at| found.start() + at + 1);
        kept.extend(memchr::memchr_iter(b'\n', &rest.as_bytes()[..start]).map(|_| '\n'));
        kept.push_str(&rest[start..end]);
        rest = &rest[end..];
        if rest.is_empty() {
            break;
        }
    }
    kept
}

/// The page and the offset at which each wanted word first stands, in one pass however many there are.
fn first_places(docs: &[(&str, Arc<str>)], wanted: HashSet<&str>) -> HashMap<String, (usize, usize)> {
    let mut places = HashMap::default();
    for (index, (_, text)) in docs.iter().enumerate() {
        let mut offset = 0;
        for word in text.as_bytes().split(|it| !it.is_ascii_alphanumeric() && *it != b'_') {
            let range = offset..offset + word.len();
            offset = range.end + 1;
            if let Some(word) = text.get(range.clone()).filter(|it| wanted.contains(it)) {
                places.entry(word.to_owned()).or_insert((index, range.start));
            }
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::MAX_WHOLE_BYTES;
    use crate::catalog::Catalog;
    use crate::scan::Rules;
    use crate::snapshot::memory::MemorySnapshot;
    use crate::support::threads;

    #[test]
    fn a_page_past_the_limit_keeps_only_what_is_searched_for_and_in_its_own_line() {
        let page =
            "# Setup\n\nNothing here.\nSet TILL_RATE first.\nNor here.\nInstall Redis 7.\nTILL_RATES\nThe end.\n";
        let snapshot = MemorySnapshot::new([
            ("till.py", "import os\nos.environ['TILL_RATE']\nos.environ['TILL_TAX']\n".to_owned()),
            ("docs/a.md", " ".repeat(MAX_WHOLE_BYTES)),
            ("docs/b.md", page.to_owned()),
        ]);
        let rules = Rules::of(&snapshot, Catalog::built_in()).unwrap();
        let facts = rules.facts(&snapshot);
        // On one thread, the long page is surely read first.
        let docs = threads::pool(Some(1)).unwrap().install(|| facts.searchable_docs());
        assert_eq!(&*docs[1].1, "\n\n\nSet TILL_RATE first.\n\nInstall Redis 7.\nTILL_RATES\n");
        assert_eq!(facts.doc_naming("TILL_RATE").unwrap().location().to_string(), "docs/b.md:4");
        assert_eq!(facts.doc_naming("TILL_TAX"), None);
    }
}
