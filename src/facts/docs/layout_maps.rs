//! The paths that a page names, and whether it says what they hold.

use std::ops::Range;

use super::Document;
use crate::facts::Declarations;
use crate::pattern::regex;
use crate::support::paths;

pub(crate) struct Mention<'a> {
    pub(crate) path: &'a str,
    pub(crate) line: usize,
    pub(crate) is_described: bool,
    pub(crate) in_tree: bool,
}

/// Counts the words that are not paths or markup.
fn word_count(text: &str) -> usize {
    let prose =
        regex!(r"`[^`]*`|\]\([^)]*\)|\S*[/_]\S*|\w\.\w+|(?i:\b(?:todo|tbd|lorem|ipsum)\b.*)").replace_all(text, " ");
    regex!(r"[A-Za-z]{2,}|[^\x00-\x7f─│├└┬\s]{2}").find_iter(&prose).count()
}

/// A line of a drawn or indented tree: its depth, its name and what follows that.
pub(crate) fn tree_entry(line: &str) -> Option<(usize, &str, &str)> {
    let entry = line.trim_start_matches(|it: char| it.is_ascii_whitespace() || "│├└─┬┣┗━┃|`+\\*📁📂📄-".contains(it));
    if !entry.starts_with(|it: char| it.is_ascii_alphanumeric() || "_.@/[".contains(it)) {
        return None;
    }
    let (name, rest) =
        entry.split_at(entry.find(|it: char| it.is_ascii_whitespace() || it == ':').unwrap_or(entry.len()));
    let depth = line[..line.len() - entry.len()].chars().count();
    Some((depth, name, rest.strip_prefix(':').unwrap_or(rest)))
}

impl<'a> Declarations<'a> {
    /// The existing paths that some lines name, from the root or from one of `bases`.
    pub(crate) fn mentions(&self, page: &Document<'a>, lines: Range<usize>, bases: &[&'a str]) -> Vec<Mention<'a>> {
        let mut found = self.tree_mentions(page, &lines, bases);
        let mut last_directory: Vec<&str> = Vec::new();
        for (line, text) in page.numbered(lines.clone()).filter(|(line, _)| !page.is_in_block(*line)) {
            let marked = regex!(
                r"`([^`\s]+)`|\]\(([^)\s#]+)|\*\*([^*`\s]+?):?\*\*|(?:^|[\s(|])([\w.@-]*/[\w./@*-]*)|^\s*(?:#+|[-*|]) +([\w.-]+) *(?:$|[:|–—]|- )"
            );
            for name in marked.captures_iter(text).filter_map(|it| it.iter().skip(1).flatten().next()) {
                let nearby = last_directory.iter().copied();
                let Some(path) = self.named_path(name.as_str(), bases.iter().copied().chain(nearby)) else { continue };
                if self.tree.directory(path).is_some() && !last_directory.iter().any(|it| paths::parent(path) == *it) {
                    last_directory = vec![path];
                }
                // A heading or a bare list item is described by what comes below it.
                let below =
                    page.numbered(line + 1..lines.end.min(line + 4)).map(|(_, it)| it).find(|it| !it.trim().is_empty());
                let is_nested = |below: &&str| {
                    use crate::parse::text::indentation;
                    !below.starts_with('#')
                        && (text.starts_with('#')
                            || indentation(below) > indentation(text)
                            || !regex!(r"^\s*[-*+|\d]").is_match(below))
                };
                let is_described = word_count(&text.replace(name.as_str(), "")) >= 1
                    || below.filter(is_nested).is_some_and(|it| word_count(it) >= 2);
                found.push(Mention { path, line, is_described, in_tree: false });
            }
        }
        found
    }

    fn named_path(&self, written: &str, bases: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let name = written.trim_end_matches(['*', '/', '.', ',', ':']).trim_start_matches('/');
        let resolved = bases.into_iter().chain([""]).find_map(|base| self.tree.resolve(&paths::join(base, name)?));
        resolved.filter(|path| !path.is_empty() && name.chars().any(char::is_alphanumeric))
    }

    fn tree_mentions(&self, page: &Document<'a>, lines: &Range<usize>, bases: &[&'a str]) -> Vec<Mention<'a>> {
        let mut found: Vec<Mention<'a>> = Vec::new();
        for block in page.snippets.iter().filter(|it| it.language.is_some() && lines.contains(&it.line)) {
            // Each open entry: its depth, and its index in `found` if it exists.
            let mut open: Vec<(usize, Option<usize>)> = Vec::new();
            for (line, text) in (block.line..).zip(block.text.lines()) {
                let Some((depth, name, rest)) = tree_entry(text) else { continue };
                while open.pop_if(|(outer, _)| *outer >= depth).is_some() {}
                let parent = open.last().and_then(|(_, index)| *index);
                let path = match parent {
                    Some(parent) => paths::join(found[parent].path, name.trim_matches(['/', '*']))
                        .and_then(|it| self.tree.resolve(&it)),
                    // The first line often names the repository's own folder, which is no path in it.
                    None if open.len() <= 1 => self.named_path(name, bases.iter().copied()),
                    None => None,
                };
                let path = path.or_else(|| {
                    parent
                        .filter(|_| open.len() == 1)
                        .and_then(|_| self.named_path(name, bases.iter().copied()))
                        .filter(|_| rest.trim().is_empty() || name.ends_with('/') || rest.contains('#'))
                });
                if let (None, Some(parent)) = (path, parent) {
                    found[parent].is_described |= !name.contains(['/', '.']) && word_count(text) >= 2;
                }
                let is_command = regex!(r"^ (?:-|\w+$|\S*[/.:]\S)").is_match(rest)
                    && !rest.starts_with(" - ")
                    && !rest.starts_with(" -> ")
                    && !rest.starts_with(" -- ");
                open.push((depth, path.filter(|_| !is_command).map(|_| found.len())));
                found.extend(path.filter(|_| !is_command).map(|path| Mention {
                    path,
                    line,
                    is_described: word_count(&rest.replace('/', " ")) >= 1,
                    in_tree: true,
                }));
            }
        }
        found
    }
}
