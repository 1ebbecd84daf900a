//! What would already read or run a file that is not there yet: by its name, by a glob or by listing its folder.

use std::collections::BTreeSet;
use std::sync::Arc;

use memchr::memmem::Finder;

use crate::catalog::grammar;
use crate::evidence::Link;
use crate::facts::{Facts, Memo, Once, layout, syntax_of};
use crate::fix::patch::Patch;
use crate::parse::text::numbered;
use crate::pattern::Regex;
use crate::pattern::{any_wildcard, path_glob, regex};
use crate::support::paths;

const MAX_KEPT_BYTES: usize = 32 << 20;

const AUTOMATION: [&str; 27] = [
    "yml", "yaml", "json", "jsonc", "toml", "xml", "props", "targets", "*proj", "gradle", "kts", "mk", "cmake", "sh",
    "bash", "ps1", "bat", "cmd", "cfg", "ini", "ac", "am", "in", "nix", "just", "gemspec", "",
];

fn is_product(facts: &Facts<'_>, path: &str) -> bool {
    facts.apps().sources.binary_search(&path).is_ok()
        && !layout::is_test(facts.catalog, path)
        && !paths::directories(path).any(|it| any_wildcard(&["script", "scripts", "tools", "hack"], it))
}

/// Answers that tests replay, as VCR and Polly.js keep them. They can outweigh all the code, and run nothing.
fn is_recording(facts: &Facts<'_>, path: &str) -> bool {
    matches!(paths::extension(path), "yml" | "yaml" | "json")
        && layout::is_test(facts.catalog, path)
        && paths::directories(path).any(|it| any_wildcard(&["*cassettes", "recordings", "__recordings__"], it))
}

/// Pipelines, tasks, scripts and the configuration of tools. Lists that only leave files out are none of these.
fn automation_files<'a>(facts: &Facts<'a>) -> Vec<&'a str> {
    let is_automation = |path: &&str| {
        let name = paths::name(path);
        let is_known = any_wildcard(&AUTOMATION, paths::extension(path))
            || any_wildcard(&["*Dockerfile*", "CMakeLists.txt", "meson.build", "Procfile*"], name)
            || (facts.catalog.stack_of_source(path).is_some() && !layout::is_code(facts.catalog, path));
        is_known
            && !layout::is_foreign(path)
            && !is_recording(facts, path)
            // Rush and beachball keep each package's changelog in this form too.
            && name != "CHANGELOG.json"
            && !crate::facts::docs::is_page(path)
            && !any_wildcard(&["*ignore", ".gitattributes", "CODEOWNERS", "*lock*", ".env*", ".readylint.toml"], name)
    };
    facts.tree.files().iter().copied().filter(is_automation).collect()
}

/// The first line outside comments for which `found`, given the path and the whole text too, gives a text.
pub(super) fn first_line<'a>(
    facts: &Facts<'a>,
    files: &[&'a str],
    found: impl Fn(&str, &str, &str) -> Option<String> + Sync,
) -> Option<Link> {
    let catalog = facts.catalog;
    facts.tree.search_first(files, |path, text| {
        // A bundle holds other people's code, which names every kind of file.
        (!is_bundle(path, text)).then_some(())?;
        // Taking out the comments costs more than the search, and few files need it.
        text.lines().find_map(|line| found(path, text, line))?;
        let code = syntax_of(catalog, path).without_comments(text);
        numbered(&code).find_map(|(number, line)| Some(Link::new(path, number, found(path, text, line)?)))
    })
}

fn is_bundle(path: &str, text: &str) -> bool {
    const MAX_LINE: usize = 1000;
    const MAX_BYTES: usize = 300 << 10;
    let is_script = matches!(paths::extension(path), "js" | "cjs" | "mjs");
    is_script
        && (text.len() > MAX_BYTES || text.lines().any(|line| line.len() > MAX_LINE) || path.starts_with(".yarn/"))
}

/// The searches of one tree, which all its drafts share.
#[derive(Default)]
pub(in crate::fix) struct Searches<'a> {
    searched: Once<Searched<'a>>,
    /// The product's files and the others that could reach a draft's files, by the kinds and folders of those.
    mentioning: Memo<BTreeSet<String>, Arc<[Vec<&'a str>; 2]>>,
    with_policies: Once<Vec<&'a str>>,
    header_checks: [Once<Option<Link>>; 2],
    /// Where any app gets one of some packages from.
    pub(super) packages: Memo<&'static [&'static str], Option<Link>>,
    pub(super) warnings_are_errors: Once<Option<Link>>,
}

struct Searched<'a> {
    product: Vec<&'a str>,
    automation: Vec<&'a str>,
    /// Tests and scripts.
    helpers: Vec<&'a str>,
}

impl<'a> Searches<'a> {
    /// Each search reads these, so their texts are kept as far as memory allows.
    fn searched(&self, facts: &Facts<'a>) -> &Searched<'a> {
        self.searched.get_or_init(|| {
            let code = facts.tree.files().iter().copied().filter(|path| layout::is_code(facts.catalog, path));
            let (product, mut helpers): (Vec<&str>, Vec<&str>) = code.partition(|path| is_product(facts, path));
            helpers.retain(|path| !layout::is_foreign(path));
            let (automation, mut kept) = (automation_files(facts), 0);
            for some in [&automation, &product, &helpers].into_iter().flat_map(|files| files.chunks(256)) {
                if kept < MAX_KEPT_BYTES {
                    kept += facts.tree.texts(some).iter().map(|(_, text)| text.len()).sum::<usize>();
                }
            }
            Searched { product, automation, helpers }
        })
    }

    /// The automation that may check licence headers or make errors of warnings. One pass finds both.
    pub(super) fn with_policies(&self, facts: &Facts<'a>) -> &[&'a str] {
        self.with_policies.get_or_init(|| {
            let has_one =
                |text: &str| header_checkers().is_match(text) || grammar().idioms.warnings_are_errors.is_match(text);
            facts.tree.search(&self.searched(facts).automation, |path, text| has_one(text).then_some(path))
        })
    }

    fn mentioning(&self, facts: &Facts<'a>, patch: &Patch) -> Arc<[Vec<&'a str>; 2]> {
        let words = patch.files.keys().flat_map(|new| [kind_of(new), paths::parent(new)]).filter(|it| !it.is_empty());
        let words: BTreeSet<String> = words.map(str::to_owned).collect();
        self.mentioning.get(words.clone(), || {
            let Searched { product, automation, helpers } = self.searched(facts);
            let finders: Vec<Finder<'_>> = words.iter().map(Finder::new).collect();
            let has_one = |text: &str| finders.iter().any(|finder| finder.find(text.as_bytes()).is_some());
            let mentions = |path, text: &str| (has_one(text) && !is_bundle(path, text)).then_some(path);
            let found = [product, &[&automation[..], helpers].concat()].map(|files| facts.tree.search(files, mentions));
            // Each draft searches these again.
            facts.tree.texts(&found.concat());
            Arc::new(found)
        })
    }

    pub(super) fn in_product(&self, facts: &Facts<'a>, patch: &Patch, new: &str) -> Option<Link> {
        // In a program, `*.sh` and the word "scripts" are about its users' files, unless a string starts with our folder.
        let folder = paths::parent(new);
        let is_about_it = |line: &str| {
            folder.is_empty()
                || line.contains(paths::name(new))
                || ['"', '\'', '`', '/'].iter().any(|it| line.contains(&format!("{it}{folder}")))
        };
        first_line(facts, &near(facts, &self.mentioning(facts, patch)[0], new), |path, text, line| {
            (reaches(path, text, line, new) && is_about_it(line)).then(|| line.to_owned())
        })
    }

    pub(super) fn in_automation(&self, facts: &Facts<'a>, patch: &Patch, new: &str) -> Option<Link> {
        let files = &near(facts, &self.mentioning(facts, patch)[1], new);
        first_line(facts, files, |path, text, line| reaches(path, text, line, new).then(|| line.to_owned()))
    }

    /// A check that every file has a licence header, which a new script would fail.
    pub(super) fn header_check(&self, facts: &Facts<'a>) -> Option<Link> {
        let by_an_app = facts.tree.first("", &[".github/header-checker-lint.y*ml"]);
        let named = || self.header_checks[0].get_or_init(|| self.first_match(facts, header_checkers())).clone();
        by_an_app.map(|path| Link::new(path, 1, "a licence check")).or_else(named)
    }

    /// Like `header_check`, for the tools that ask the same of documents and of every other file.
    pub(super) fn header_check_of_all_files(&self, facts: &Facts<'a>) -> Option<Link> {
        let tools = regex!(r"apache-rat|creadur\.rat|skywalking-eyes|license-eye|reuse lint|reuse-(?:action|tool)");
        self.header_checks[1].get_or_init(|| self.first_match(facts, tools)).clone()
    }

    fn first_match(&self, facts: &Facts<'a>, pattern: &Regex) -> Option<Link> {
        first_line(facts, self.with_policies(facts), |_, _, line| Some(pattern.find(line)?.as_str().to_owned()))
    }
}

fn header_checkers() -> &'static Regex {
    regex!(
        r"apache-rat|creadur\.rat|skywalking-eyes|license-eye|addlicense|insert-license|reuse lint|reuse-(?:action|tool)|hawkeye check|license-maven-plugin"
    )
}

/// Narrows the files that mention any file of a draft to those that mention `new`.
fn near<'a>(facts: &Facts<'a>, files: &[&'a str], new: &str) -> Vec<&'a str> {
    facts.tree.search(files, |path, text| mentions(text, kind_of(new), paths::parent(new)).then_some(path))
}

fn kind_of(new: &str) -> &'static str {
    if paths::name(new).starts_with('.') { ".env" } else { ".sh" }
}

fn mentions(text: &str, kind: &str, folder: &str) -> bool {
    text.contains(kind) || (!folder.is_empty() && text.contains(folder))
}

/// Whether a line of the file `from` names `new`, has a glob that is aimed at it, or runs all in its folder.
fn reaches(from: &str, text: &str, line: &str, new: &str) -> bool {
    let (name, folder, kind) = (paths::name(new), paths::parent(new), kind_of(new));
    if !mentions(line, kind, folder) {
        return false;
    }
    // A generated script is clean under these, and a glob that stands alone in a list is a filter, not a command.
    let harmless = regex!(
        r#"shellcheck|shfmt|prettier|^\s*(?:- )?["']?[!\w./*{},-]+["']?,?\s*$|^\W*(?:paths|files|include|exclude|ignore)[\w-]*\W*[:=]\s*\["#
    );
    let is_aimed_at_it = |glob: &str| {
        let glob = regex!(r"^(?:.*\$\{?\w+\}?/|\.{0,2}/)+").replace(glob, "");
        let is_specific = glob.contains(kind) || (!folder.is_empty() && glob.starts_with(paths::name(folder)));
        let relative = paths::strip(new, paths::parent(from)).unwrap_or(new);
        is_specific && path_glob(&glob).is_some_and(|it| [new, relative, name].iter().any(|path| it.is_match(path)))
    };
    let lists_folder = || {
        let lists = regex!(
            r"(?i)\b(?:run-parts|find|ls|listdir|read_?dir\w*|scandir|iterdir|r?glob|walk\w*|entries|children|get-childitem|getfiles)\b"
        );
        let mut named = regex!(r#"(?:^|[ ("'`/])([\w-]+)/?(?:$|[ "'`),;])"#).captures_iter(line);
        lists.is_match(line) && named.any(|it| &it[1] == folder)
    };
    // Its name may be put together: `.env.{example,local}`, or `.env` and a suffix from a list.
    let builds_name = name.starts_with('.')
        && regex!(r#"\.env\.?(?:\$?\{|#\{|%s|\$\w|["'`] *[+.] )"#).is_match(line)
        && regex!(r#"["'`{,(\s]\.?example["'`},)\s;]"#).is_match(text);
    let has_its_glob = || {
        line.contains('*') && regex!(r"[\w./${}-]*\*[\w./*-]*").find_iter(line).any(|it| is_aimed_at_it(it.as_str()))
    };
    line.contains(name) || builds_name || ((has_its_glob() || lists_folder()) && !harmless.is_match(line))
}

/// A `//go:embed` pattern that would build the file into a binary.
pub(super) fn embedding(facts: &Facts<'_>, new: &str) -> Option<Link> {
    paths::upward(paths::parent(new)).flat_map(|dir| facts.tree.find(dir, "*.go")).find_map(|path| {
        let (text, relative) = (facts.tree.text(path), paths::strip(new, paths::parent(path))?);
        let takes_it = |pattern: &str| {
            let glob = path_glob(pattern.trim_matches('"').trim_start_matches("all:"));
            glob.is_some_and(|glob| paths::upward(relative).any(|it| !it.is_empty() && glob.is_match(it)))
        };
        let mut lines = numbered(&text);
        let (number, line) =
            lines.find(|(_, line)| line.strip_prefix("//go:embed ").is_some_and(|it| it.split(' ').any(takes_it)))?;
        Some(Link::new(path, number, line))
    })
}
