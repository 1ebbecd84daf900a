//! Instruction files, contributor docs and every other documentation page.

mod agent_files;
mod characters;
mod commands;
mod document;
pub(crate) mod front_matter;
pub(crate) mod layout_maps;
mod markdown;
mod plain;
pub(super) mod search;
mod sentences;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::parse::text::LineIndex;
pub(crate) use agent_files::AgentPage;
pub(crate) use characters::{as_seen, count_invisible};
pub(crate) use commands::{DocCommand, is_quoted_as_wrong};
pub(crate) use document::{Content, Document, Section, Snippet};
pub(crate) use sentences::{Sentence, names_another_repository};

use super::{Declarations, layout};
use crate::parse::text::numbered;
use crate::pattern::{any_wildcard, regex, wildcard};
use crate::support::paths;

const INSTRUCTION_FILES: [&str; 12] = [
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    ".cursorrules",
    ".cursor/rules/*.md",
    ".cursor/rules/*.mdc",
    ".windsurfrules",
    ".clinerules",
    ".clinerules/*.md",
    ".windsurf/rules/*.md",
    ".github/copilot-instructions.md",
];
/// Directories whose files of that name are instructions at any depth.
const INSTRUCTION_DIRECTORIES: [(&str, &str); 2] =
    [(".claude/rules", "*.md"), (".github/instructions", "*.instructions.md")];
const GUIDES: [&str; 7] = ["CONTRIBUTING", "DEVELOPMENT", "DEVELOPING", "HACKING", "INSTALL", "INSTALLATION", "SETUP"];
const MAX_IMPORTS: usize = 200;

pub(crate) struct Docs<'a> {
    pub(crate) readme: Option<Arc<Document<'a>>>,
    /// The root instruction files by the names under which agents find them.
    pub(crate) instruction_names: Vec<&'a str>,
    /// What those really are, with their imports.
    pub(crate) instructions: Vec<Arc<Document<'a>>>,
    /// All of the above, the guides, the pages that they link, and each app's own.
    pub(crate) contributor: Vec<Arc<Document<'a>>>,
}

/// The part of `Docs` that is known before the apps are.
#[derive(Clone)]
pub(super) struct RootPages<'a> {
    readme: Option<Arc<Document<'a>>>,
    pub(super) instruction_names: Vec<&'a str>,
    pub(super) instructions: Vec<Arc<Document<'a>>>,
}

pub(crate) fn is_page(path: &str) -> bool {
    let name = paths::name(path);
    match paths::extension(name) {
        it if any_wildcard(&["md", "mdx", "mdc", "markdown", "rst", "adoc", "asciidoc", "rdoc"], it) => true,
        it if it.eq_ignore_ascii_case("txt") => {
            !any_wildcard(&["*requirements*", "constraints*", "CMakeLists.txt"], name)
                && !path.contains("requirements/")
        }
        "" => name.eq_ignore_ascii_case("README") || GUIDES.contains(&name),
        _ => false,
    }
}

fn is_changelog(path: &str) -> bool {
    let changelog = regex!(
        r"(?i)(?:^|/)\.?(?:change[-_]?(?:logs?|sets?|s)|history|news|release[-_ ]?notes?|releases|whats[-_]?new)(?:$|[/._-])"
    );
    changelog.is_match(path)
}

impl<'a> Declarations<'a> {
    pub(crate) fn line_index(&self, path: &str) -> Arc<LineIndex> {
        self.line_indexes.get(path.to_owned(), || LineIndex::new(&self.tree.text(path)).into())
    }

    pub(crate) fn document(&self, path: &'a str) -> Arc<Document<'a>> {
        let real = self.tree.file(path).unwrap_or(path);
        self.documents.get(real, || {
            let text = self.tree.text(real);
            let parse = || Arc::new(Content::parse(real, readable(Arc::clone(&text))));
            let content = self.tree.once_per_file(real, &self.tree.shared.pages, parse);
            let page = Document { path: real, content };
            page.excess.iter().for_each(|(line, message)| self.tree.warn(real, *line, message));
            Arc::new(page)
        })
    }

    pub(super) fn root_pages(&self) -> &RootPages<'a> {
        self.root_pages.get_or_init(|| {
            let readme = ["", ".github", "docs"].iter().find_map(|dir| self.readme_in(dir));
            let mut instruction_names = self.tree.find_all("", &INSTRUCTION_FILES);
            for (dir, name) in INSTRUCTION_DIRECTORIES {
                let files = self.tree.directory(dir).map_or(&[][..], |real| self.tree.under(real));
                let mut found = self.tree.find(dir, name);
                found.extend(files.iter().filter(|path| wildcard(name, paths::name(path))));
                found.sort_unstable();
                found.dedup();
                instruction_names.extend(found);
            }
            instruction_names.extend(readme.iter().flat_map(|readme| self.named_for_agents(readme)));
            RootPages { readme, instructions: self.with_imports(&instruction_names), instruction_names }
        })
    }

    /// The `instructions` of `docs`, for which the apps need not be known.
    pub(crate) fn root_instructions(&self) -> &[Arc<Document<'a>>] {
        &self.root_pages().instructions
    }

    pub(crate) fn docs(&self) -> &Docs<'a> {
        self.docs.get_or_init(|| {
            let RootPages { readme, instruction_names, instructions } = self.root_pages().clone();
            let mut contributor: Vec<_> = instructions.iter().chain(&readme).cloned().collect();
            for dir in ["", ".github", "docs"] {
                let is_guide = |path: &&str| is_page(path) && any_wildcard(&GUIDES, paths::stem(path));
                contributor.extend(self.tree.find(dir, "*").into_iter().filter(is_guide).map(|it| self.document(it)));
            }
            let linked: Vec<_> = contributor.iter().flat_map(|page| self.linked_guides(page)).collect();
            contributor.extend(linked);
            let apps = self.apps().list.par_iter().map(|app| app.path).filter(|app| !app.is_empty());
            contributor.par_extend(
                apps.flat_map_iter(|app| self.readme_in(app).into_iter().chain(self.own_instructions(app))),
            );
            let mut seen = std::collections::HashSet::new();
            contributor.retain(|page| seen.insert(page.path));
            Docs { readme, instruction_names, instructions, contributor }
        })
    }

    fn readme_in(&self, dir: &str) -> Option<Arc<Document<'a>>> {
        let names = [
            "README.md",
            "README.markdown",
            "README.mdx",
            "README.rst",
            "README.adoc",
            "README.asciidoc",
            "README.rdoc",
            "README.txt",
            "README",
        ];
        self.tree.first(dir, &names).map(|path| self.document(path))
    }

    /// An app directory's own instruction files, with their imports.
    pub(crate) fn own_instructions(&self, dir: &str) -> Vec<Arc<Document<'a>>> {
        self.with_imports(&self.tree.find_all(dir, &["AGENTS.md", "CLAUDE.md"]))
    }

    pub(crate) fn with_imports(&self, names: &[&'a str]) -> Vec<Arc<Document<'a>>> {
        let (mut pages, mut pending): (Vec<Arc<Document<'a>>>, Vec<_>) =
            (Vec::new(), names.iter().rev().copied().collect());
        while let Some(name) = pending.pop().filter(|_| pages.len() < MAX_IMPORTS) {
            let page = self.document(name);
            if pages.iter().any(|known| known.path == page.path) {
                continue;
            }
            let prose = numbered(&page.text).filter(|(line, _)| !page.is_in_block(*line));
            for import in prose.flat_map(|(_, text)| regex!(r"(?:^|[\s(])@([\w./-]*\w)").captures_iter(text)) {
                let target = [paths::parent(page.path), ""].iter().find_map(|dir| self.tree.file_at(dir, &import[1]));
                pending.extend(target.filter(|path| is_page(path) || any_wildcard(&INSTRUCTION_FILES, path)));
            }
            pages.push(page);
        }
        pages
    }

    /// The pages to which a README sends agents.
    fn named_for_agents(&self, readme: &Document<'a>) -> Vec<&'a str> {
        let addresses_agents = regex!(
            r"(?i)\b(?:instructions|guidance|guidelines|rules|notes|guide) for (?:ai |coding |llm )*(?:agents|assistants)|\b(?:ai|coding) (?:agents|assistants)\W{0,3} ?(?:should|must|please|read|start|see)\b|if you(?: are|'re) an? (?:ai|llm|coding agent)|\b(?:agent|assistant) instructions\b|^\W*agents\W+(?:should |must )?(?:read|start)"
        );
        let on_such_a_line = |(line, _): &(usize, &str)| addresses_agents.is_match(readme.line(*line));
        self.pages_named_in(readme, true).into_iter().filter(on_such_a_line).map(|(_, path)| path).collect()
    }

    /// The committed pages that `page` links; with `mentions`, also those whose path it only writes.
    fn pages_named_in(&self, page: &Document<'a>, mentions: bool) -> Vec<(usize, &'a str)> {
        let mut targets: Vec<(usize, &str)> = page.links.iter().map(|link| (link.line, link.target.as_str())).collect();
        let may_name = |text: &str| [".md", ".rst", ".adoc", ".txt"].iter().any(|it| text.contains(it));
        for (line, text) in numbered(&page.text).take_while(|_| mentions).filter(|(_, text)| may_name(text)) {
            let written = regex!(r"(?:^|[\s`(])([\w./-]+\.(?:md|rst|adoc|txt))\b").captures_iter(text);
            targets.extend(written.filter_map(|it| it.get(1)).map(|it| (line, it.as_str())));
        }
        let resolved =
            targets.into_iter().filter_map(|(line, target)| Some((line, self.link_target(page.path, target)?)));
        resolved.filter(|(_, path)| is_page(path) && *path != page.path && !layout::is_foreign(path)).collect()
    }

    /// The committed file behind a relative link or a forge URL. A directory stands for its README.
    fn link_target(&self, from: &str, target: &str) -> Option<&'a str> {
        let target = target.split(['#', '?']).next()?.replace("%20", " ");
        let forge = regex!(r"^https?://[^/]+/([^/]+/[^/]+)/(?:-/)?(?:blob|tree|src)/[^/]+/(.+)");
        let path = match forge.captures(&target) {
            Some(url) => self.is_own_repository(&url[1]).then(|| paths::join("", &url[2]))??,
            None if target.is_empty() || target.contains("://") => return None,
            None if target.starts_with('/') => paths::join("", target.trim_start_matches('/'))?,
            None => paths::join(paths::parent(from), &target)
                .filter(|it| self.tree.resolve(it).is_some())
                .or_else(|| paths::join("", &target))?,
        };
        self.tree.file(&path).or_else(|| self.readme_in(&path).map(|readme| readme.path))
    }

    /// Whether `owner/name` is this repository, going by what its own files link most or call it.
    pub(crate) fn is_own_repository(&self, slug: &str) -> bool {
        self.own_repositories.get(slug.to_owned(), || self.goes_by(slug))
    }

    fn goes_by(&self, slug: &str) -> bool {
        let slug = slug.to_ascii_lowercase();
        let (readme, counts) = self.linked_repositories.get_or_init(|| {
            let readme = self.readme_in("").map(|readme| readme.text.to_ascii_lowercase()).unwrap_or_default();
            let link = regex!(
                r"(?:github\.com|gitlab\.com|codeberg\.org)/([\w.-]+/[\w-]+(?:\.[\w-]+)*?)(?:\.git)?(?:[^\w.-]|\.?\s|$)"
            );
            let mut counts: BTreeMap<String, usize> = BTreeMap::new();
            for word in readme.split_inclusive(char::is_whitespace).filter(|it| it.contains('/')) {
                link.captures_iter(word).for_each(|found| *counts.entry(found[1].to_owned()).or_default() += 1);
            }
            (readme, counts)
        });
        let most = counts.values().max();
        let manifests =
            ["package.json", "pyproject.toml", "Cargo.toml", "composer.json", "pom.xml", "*.gemspec", "go.mod"];
        let is_in_manifest = |path: &'a str| {
            let text = self.tree.text(path).to_ascii_lowercase();
            text.lines().any(|line| {
                line.contains(&slug) && regex!(r"url|repository|source|homepage|^module|name").is_match(line)
            })
        };
        let squeezed = |text: &str| text.chars().filter(char::is_ascii_alphanumeric).collect::<String>();
        let title = readme.lines().find(|line| line.starts_with("# ")).map(squeezed);
        (most.is_some() && counts.get(slug.as_str()) == most)
            || title == Some(squeezed(paths::name(&slug)))
            || self.tree.find_all("", &manifests).into_iter().any(is_in_manifest)
    }

    /// The pages on setup, development, conventions or architecture that `page` links.
    pub(crate) fn linked_guides(&self, page: &Document<'a>) -> Vec<Arc<Document<'a>>> {
        let topic = regex!(
            r"(?i)contribut|develop|hacking|set[-_ ]?up|install|getting[-_ ]?started|quick[-_ ]?start|build|testing|convention|style|guideline|standards|architect|structure|layout|modulari[sz]|onboard|local|from[-_ ]source|workflow|agents\.md|internals"
        );
        let is_instruction = |path: &str| {
            any_wildcard(&INSTRUCTION_FILES, path)
                || INSTRUCTION_DIRECTORIES.iter().any(|(dir, _)| paths::is_within(path, dir))
                || any_wildcard(&["AGENTS.md", "CLAUDE.md"], paths::name(path))
        };
        let is_guide = |path: &&'a str| {
            let name = if paths::stem(path).eq_ignore_ascii_case("readme") { paths::parent(path) } else { path };
            let title = || self.document(path).sections.get(1).is_some_and(|section| topic.is_match(&section.title));
            !is_changelog(path)
                && (topic.is_match(paths::name(name)) || regex!(r"(?i)contribut|develop").is_match(name) || title())
        };
        let pages = self.pages_named_in(page, is_instruction(page.path)).into_iter();
        pages
            .map(|(_, path)| self.tree.file(path).unwrap_or(path))
            .filter(is_guide)
            .map(|path| self.document(path))
            .collect()
    }

    /// The contributor docs that `page` links, whatever their topic.
    pub(crate) fn linked_contributor_pages(&self, page: &Document<'a>) -> Vec<Arc<Document<'a>>> {
        let linked = self.pages_named_in(page, false);
        self.docs().contributor.iter().filter(|it| linked.iter().any(|(_, path)| *path == it.path)).cloned().collect()
    }
}

/// A page's text as it is seen. Most need no copy for that.
fn readable(text: Arc<str>) -> Arc<str> {
    match as_seen(&text) {
        Cow::Borrowed(_) => Arc::clone(&text),
        Cow::Owned(seen) => seen.into(),
    }
}
