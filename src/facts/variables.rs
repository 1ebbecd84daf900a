//! The environment variables that the sources read, and the example files that list them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::shared::{File, Read};
use super::{Projects, bundles, layout, syntax_of};
use crate::catalog::{Catalog, Stack};
use crate::evidence::Link;
use crate::parse::code::region_at;
use crate::parse::text::{LineIndex, numbered};
use crate::pattern::{Match, any_wildcard, regex};
use crate::support::paths;

const MAX_PER_FILE: usize = 5000;
const TOO_MANY: &str = "it names more than the limit of 5,000 variables; the rest are not read";

pub(crate) struct Variables<'a> {
    /// What the code reads and nothing else sets, each at its first read.
    pub(crate) read: BTreeMap<String, Link>,
    /// The fields of typed configuration schemas, in upper case.
    pub(crate) schema: BTreeMap<String, Link>,
    /// The fields that a schema loads from the environment by itself, with no call that names them.
    pub(crate) loaded: Vec<Link>,
    pub(crate) examples: Vec<ExampleKey<'a>>,
    /// The languages of source files that have no known environment API.
    pub(crate) unscanned: BTreeSet<&'a str>,
}

/// A key of an env example file, commented out or not.
pub(crate) struct ExampleKey<'a> {
    pub(crate) name: String,
    /// May be a secret, so it never goes into a link.
    pub(crate) value: String,
    pub(crate) path: &'a str,
    pub(crate) line: usize,
}

impl ExampleKey<'_> {
    pub(crate) fn link(&self) -> Link {
        Link::new(self.path, self.line, &self.name)
    }
}

#[derive(Default)]
pub(super) struct FileUse {
    reads: Vec<Link>,
    writes: Vec<String>,
    fields: Vec<Link>,
    loads_fields: bool,
    is_cut: bool,
    pub(super) is_bundle: bool,
    /// Noted here, so that looking for inline tests does not read every source again.
    pub(super) has_test_marker: bool,
}

/// The lines are left out: moving a read changes no verdict.
impl PartialEq for FileUse {
    fn eq(&self, other: &Self) -> bool {
        let same = |one: &[Link], other: &[Link]| one.iter().map(|it| &it.text).eq(other.iter().map(|it| &it.text));
        same(&self.reads, &other.reads)
            && same(&self.fields, &other.fields)
            && self.writes == other.writes
            && self.loads_fields == other.loads_fields
            && self.is_bundle == other.is_bundle
            && self.has_test_marker == other.has_test_marker
    }
}

impl FileUse {
    pub(super) fn has_reads(&self) -> bool {
        !self.reads.is_empty()
    }
}

pub(crate) fn is_env_example(path: &str) -> bool {
    let name = regex!(
        r"(?i)^(?:(?:[\w.-]*\.)?env(?:[._-][\w-]+)*[._-](?:example|sample|dist|template)(?:\.[\w-]+)?|\.?(?:example|sample|template)\.env)$"
    );
    name.is_match(paths::name(path)) && !regex!(r"\.(?:[jt]s|py|php|rb|json|ya?ml)$").is_match(path)
}

impl<'a> Projects<'a> {
    /// The committed example configurations that a developer is meant to copy.
    pub(crate) fn example_configs(&self) -> Vec<&'a str> {
        self.example_configs.get_or_init(|| self.find_example_configs()).clone()
    }

    fn find_example_configs(&self) -> Vec<&'a str> {
        let copied = regex!(
            r"(?i)\.(?:ya?ml|json|toml|ini|conf|cfg|properties|py|php|rb|exs)[.-](?:example|sample)$|(?:config|settings|secrets|database|credentials|local)[\w-]*[._-](?:example|sample)\.\w+$"
        );
        let is_example = |path: &&str| {
            let name = paths::name(path);
            let may_be = ["ample", "dist", "emplate"].iter().any(|word| name.contains(word));
            may_be && !layout::is_excluded(path) && (is_env_example(path) || copied.is_match(path))
        };
        self.tree
            .files()
            .iter()
            .copied()
            .filter(is_example)
            .filter(|path| !self.tree.text(path).trim().is_empty())
            .collect()
    }

    /// The files whose reads and writes of variables count.
    pub(super) fn variable_readers(&self) -> &Arc<[File<'a>]> {
        self.variable_readers.get_or_init(|| {
            let files = self.tree.files_outside(layout::is_excluded_directory);
            let files = files.filter(|it| scanned_by(self.catalog, it).is_some() && !is_helper(self.catalog, it));
            files.filter_map(|path| self.tree.stored(path)).collect()
        })
    }

    /// False only where the file surely has no marker of an inline test.
    pub(super) fn may_mark_a_test(&self, path: &str) -> bool {
        let Some(file) = self.tree.stored(path).filter(|_| scanned_by(self.catalog, path).is_some()) else {
            return true;
        };
        let uses = self.tree.search_once(&[file], &self.tree.shared.variables, |it| uses_of(self.catalog, it));
        uses.iter().any(|(_, uses)| uses.has_test_marker)
    }

    pub(crate) fn variables(&self) -> &Variables<'a> {
        self.variables.get_or_init(|| {
            let (catalog, sources) = (self.catalog, &self.apps().sources);
            let uses =
                self.tree.search_once(self.variable_readers(), &self.tree.shared.variables, |it| uses_of(catalog, it));
            let written: BTreeSet<&String> = uses.iter().flat_map(|(_, file)| &file.writes).collect();
            let is_provided = |name: &str, path: &str| {
                let own = catalog.stack_of_source(path);
                let mut stacks = catalog.files().filter(|stack| !stack.is_added).chain(own);
                stacks.any(|stack| any_wildcard(&stack.environment.provided, name)) && name != "GITHUB_TOKEN"
            };
            let (mut read, mut schema) = (BTreeMap::new(), BTreeMap::new());
            let mut loaded = Vec::new();
            for (path, file) in &uses {
                if file.loads_fields && sources.binary_search(path).is_ok() {
                    loaded.extend(file.fields.iter().filter(|field| !is_provided(&field.text, path)).cloned());
                }
                if file.is_cut {
                    self.tree.warn(path, 1, TOO_MANY);
                }
                // A tool's configuration can set variables, but what it reads is the tool's business.
                for link in file.reads.iter().filter(|it| {
                    sources.binary_search(path).is_ok() && !written.contains(&it.text) && !is_provided(&it.text, path)
                }) {
                    read.entry(link.text.clone()).or_insert_with(|| link.clone());
                }
                for link in &file.fields {
                    schema.entry(link.text.to_ascii_uppercase()).or_insert_with(|| link.clone());
                }
            }
            let name_of = |path: &&'a str| {
                catalog
                    .language_of(path)
                    .map(|it| it.name.as_str())
                    .or_else(|| Some(&catalog.stack_of_source(path)?.name))
            };
            let unscanned = sources
                .iter()
                .filter(|it| scanned_by(catalog, it).is_none() && !is_helper(catalog, it))
                .filter_map(name_of)
                .collect();
            Variables { read, schema, loaded, examples: self.example_keys(), unscanned }
        })
    }

    fn example_keys(&self) -> Vec<ExampleKey<'a>> {
        let mut keys = Vec::new();
        for &path in self
            .tree
            .files()
            .iter()
            .filter(|path| paths::name(path).contains("env") && is_env_example(path) && !layout::is_foreign(path))
        {
            let earlier = keys.len();
            for (line, text) in numbered(&self.tree.text(path)) {
                if let Some(key) =
                    regex!(r#"^[\s#;]*(?:export\s+)?([A-Za-z_]\w*)\s*(?:=\s*["']?([^"'\s]*)|$)"#).captures(text)
                {
                    if keys.len() - earlier == MAX_PER_FILE {
                        self.tree.warn(path, line, TOO_MANY);
                        break;
                    }
                    keys.push(ExampleKey {
                        name: key[1].to_owned(),
                        value: key.get(2).map_or("", |it| it.as_str()).to_owned(),
                        path,
                        line,
                    });
                }
            }
        }
        keys
    }
}

fn is_helper(catalog: &Catalog, path: &str) -> bool {
    layout::is_test(catalog, path)
        || paths::directories(path).any(|it| any_wildcard(&["script", "scripts", "tools", "hack"], it))
}

fn scanned_by<'c>(catalog: &'c Catalog, path: &str) -> Option<&'c Stack> {
    catalog.stack_of_source(path).filter(|stack| !stack.environment.reads.is_empty())
}

pub(super) fn uses_of(catalog: &Catalog, file: File<'_>) -> Read<Arc<FileUse>> {
    let examine = |text: &str| {
        let stack = scanned_by(catalog, file.path())?;
        let mut uses = uses_in(catalog, stack, file.path(), text);
        if stack.tests.inline.as_ref().is_some_and(|marker| marker.is_match(text)) {
            uses.get_or_insert_default().has_test_marker = true;
        }
        uses.map(Arc::new)
    };
    file.with_text(examine).map(Option::flatten)
}

fn is_minified_at(text: &str, offset: usize) -> bool {
    const MINIFIED_LINE: usize = 2000;
    let (before, after) = text.as_bytes().split_at(offset);
    let is_text = |byte: &&u8| **byte != b'\n';
    let behind = before.iter().rev().take(MINIFIED_LINE).take_while(is_text).count();
    behind + after.iter().take(MINIFIED_LINE).take_while(is_text).count() >= MINIFIED_LINE
}

fn uses_in(catalog: &Catalog, stack: &Stack, path: &str, text: &str) -> Option<FileUse> {
    if stack.may_be_bundle(path) && bundles::is_minified(text) {
        return Some(FileUse { is_bundle: true, ..FileUse::default() });
    }
    let environment = &stack.environment;
    if !environment.mentions.is_empty()
        && !environment.mentions.iter().any(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
    {
        return None;
    }
    let end = environment
        .ends_at
        .iter()
        .flat_map(|marker| marker.finds(text))
        .next()
        .map_or(text.len(), |found| found.start());
    let text = &text[..end];
    let (regions, lines) = (std::cell::OnceCell::new(), std::cell::OnceCell::new());
    let region = |offset: usize| region_at(regions.get_or_init(|| syntax_of(catalog, path).regions(text)), offset);
    let link =
        |offset: usize, name: &str| Link::new(path, lines.get_or_init(|| LineIndex::new(text)).line(offset), name);
    let mut found = FileUse::default();
    let imported = environment.imported_reads.iter().filter(|it| it.import.is_match(text)).map(|it| &it.read);
    let mut calls = environment
        .reads
        .iter()
        .chain(imported)
        .filter_map(|pattern| pattern.regex())
        .flat_map(|pattern| pattern.captures_iter(text));
    for call in calls.by_ref().take(MAX_PER_FILE) {
        let (Some(whole), Some(names)) = (call.get(0), call.iter().skip(1).flatten().next()) else { continue };
        let start =
            whole.start() + whole.as_str().find(|it: char| it.is_ascii_alphabetic() || it == '{').unwrap_or_default();
        if region(start).is_none() && !is_minified_at(text, start) {
            // Destructuring reads several at once.
            let each = regex!(r"(?:^|,)\s*([A-Za-z_]\w*)").captures_iter(names.as_str()).filter_map(|it| it.get(1));
            found.reads.extend(each.map(|name| link(names.start() + name.start(), name.as_str())));
        }
    }
    found.is_cut = calls.next().is_some();
    let is_live = |name: &Match<'_>| region(name.start()) != Some(crate::parse::code::Region::Comment);
    found.writes = environment
        .writes
        .iter()
        .flat_map(|pattern| pattern.finds(text))
        .filter(is_live)
        .map(|it| it.as_str().to_owned())
        .collect();
    for schema in &environment.schemas {
        if schema.directory.as_ref().is_none_or(|dir| paths::directories(path).any(|it| it.eq_ignore_ascii_case(dir)))
            && schema.marker.as_ref().is_none_or(|it| it.is_match(text))
        {
            found.fields.extend(schema.field.finds(text).filter(is_live).map(|name| link(name.start(), name.as_str())));
            found.loads_fields |=
                !found.fields.is_empty() && schema.loads_with.as_ref().is_some_and(|it| it.is_match(text));
        }
    }
    (found != FileUse::default() || found.is_cut).then_some(found)
}
