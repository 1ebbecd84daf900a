//! The paths that agent files name, each with its place. Nothing here says whether one is wrong.

mod code;
mod lookup;
mod prose;
mod settings;
mod trees;
mod words;

use std::ops::Range;

pub(crate) use lookup::Lookup;
pub(crate) use prose::{imports, links};
pub(crate) use words::is_made_up;

use super::Declarations;
use super::docs::AgentPage;

#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub(crate) line: usize,
    /// Its bytes in that line.
    pub(crate) bytes: Range<usize>,
    /// The part of those that is a literal path. For `src/routes/<name>.ts:12` that is `src/routes/`.
    pub(crate) written: String,
    /// What it names, with no `./` before or `/` after it. An entry of a tree has its parents here too.
    pub(crate) path: String,
    pub(crate) form: Form,
    /// The directory that the text puts it in, as `cd` does. It is tried before the page's own.
    pub(crate) base: Option<String>,
    /// The first line of the code block that it stands in.
    pub(crate) block: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Link,
    /// `@docs/style.md`
    Import,
    /// A code span with nothing else in it.
    Span,
    /// Such a span at the start of a list item or a table row.
    Lead,
    Prose,
    /// A word of a command that may be a path, and may be one that the command makes.
    Argument,
    /// A script that is run, or a file that a command must read.
    Input,
    TreeEntry,
    /// An entry of a tree that shows too little of this repository to be taken for a map of it.
    SketchEntry,
}

impl Form {
    /// Whether it must be right as it stands. A reader can search for the others.
    pub(crate) fn is_exact(self) -> bool {
        matches!(self, Self::Link | Self::Import | Self::Input | Self::TreeEntry)
    }
}

impl Reference {
    /// `None` where the word at `start` of the line cannot be a path in this repository.
    fn new(line: usize, start: usize, word: &str, form: Form) -> Option<Self> {
        let range = words::literal_path(word)?;
        let written = word[range.clone()].to_owned();
        let path = written.trim_start_matches("./").trim_end_matches('/').to_owned();
        let bytes = start + range.start..start + range.end;
        (!matches!(path.as_str(), "" | "." | "..")).then_some(Self {
            line,
            bytes,
            written,
            path,
            form,
            base: None,
            block: None,
        })
    }
}

impl<'a> Declarations<'a> {
    /// In the order of their lines.
    pub(crate) fn references_in(&self, page: &AgentPage<'a>) -> Vec<Reference> {
        let document = &page.document;
        let find = || prose::all(document).into();
        let mut found = self.tree.once_per_file(document.path, &self.tree.shared.references, find).to_vec();
        for block in document.snippets.iter().filter(|it| it.language.is_some()) {
            match trees::entries(self, page, block) {
                Some(entries) => found.extend(entries),
                None => found.extend(code::in_block(document, block)),
            }
        }
        found.sort_by_key(|it| (it.line, it.bytes.start));
        found
    }
}
