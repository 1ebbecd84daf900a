//! A documentation page as sections, code and links, whatever its markup.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::{DocCommand, commands, markdown, plain};
use crate::evidence::Link;
use crate::pattern::{Regex, regex};
use crate::support::paths;

const MAX_COMMANDS: usize = 5000;
const MAX_HEADINGS: usize = 5000;
const MAX_LINKS: usize = 20_000;
/// How much of a line is read as a sentence. Its commands and links count wherever they stand.
const MAX_LINE_BYTES: usize = 5000;

pub(crate) struct Document<'a> {
    pub(crate) path: &'a str,
    pub(super) content: Arc<Content>,
}

/// What a page holds, which all snapshots with that version of it share.
pub(crate) struct Content {
    pub(crate) text: Arc<str>,
    /// The first is what comes before any heading.
    pub(crate) sections: Vec<Section>,
    pub(crate) snippets: Vec<Snippet>,
    pub(crate) links: Vec<PageLink>,
    pub(crate) commands: Vec<DocCommand>,
    /// The first line at which it went past a limit, and which.
    pub(super) excess: Option<(usize, String)>,
    lines: Vec<Range<usize>>,
    in_block: Vec<bool>,
}

pub(crate) struct Section {
    pub(crate) level: usize,
    pub(crate) title: String,
    /// From its heading to the next heading.
    pub(crate) own_lines: Range<usize>,
    /// With its subsections.
    pub(crate) lines: Range<usize>,
}

pub(crate) struct Snippet {
    pub(crate) line: usize,
    pub(crate) text: String,
    /// A block's language, empty where it names none. `None` for a span.
    pub(crate) language: Option<String>,
}

pub(crate) struct PageLink {
    pub(crate) line: usize,
    pub(crate) target: String,
}

/// What a markup reader finds. A heading is its line, level and title.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) headings: Vec<(usize, usize, String)>,
    pub(super) snippets: Vec<Snippet>,
    pub(super) links: Vec<PageLink>,
}

impl Deref for Document<'_> {
    type Target = Content;

    fn deref(&self) -> &Content {
        &self.content
    }
}

impl Content {
    pub(super) fn parse(path: &str, text: Arc<str>) -> Self {
        let extension = paths::extension(path).to_ascii_lowercase();
        let is_plain = matches!(&*extension, "rst" | "adoc" | "asciidoc" | "rdoc" | "txt" | "")
            && !paths::name(path).starts_with('.');
        let (text, mut outline) = if is_plain && !text.contains("```") {
            let comments =
                regex!(r"(?ms)^////+$.*?^////+$|^//[^\n]*").find_iter(&text).filter(|_| extension.contains("doc"));
            let visible: Arc<str> = crate::parse::code::blank(&text, comments.map(|found| found.range())).into();
            let outline = plain::outline(&visible, extension.contains("doc"));
            (visible, outline)
        } else {
            let visible = without_html_comments(text);
            let outline = markdown::outline(&visible);
            (visible, outline)
        };
        let mut start = 0;
        let lines: Vec<_> = text
            .split('\n')
            .map(|line| {
                let kept = (0..=line.len().min(MAX_LINE_BYTES)).rfind(|it| line.is_char_boundary(*it));
                let span = start..start + kept.unwrap_or_default();
                start += line.len() + 1;
                span
            })
            .collect();
        let mut in_block = vec![false; lines.len() + 1];
        for block in outline.snippets.iter().filter(|snippet| snippet.language.is_some()) {
            in_block.iter_mut().skip(block.line).take(block.text.lines().count()).for_each(|flag| *flag = true);
        }
        let mut commands = commands::in_snippets(&outline.snippets);
        let excess = [
            cut(&mut commands, MAX_COMMANDS, "commands", |it| it.line),
            cut(&mut outline.headings, MAX_HEADINGS, "headings", |it| it.0),
            cut(&mut outline.links, MAX_LINKS, "links", |it| it.line),
        ];
        Self {
            excess: excess.into_iter().flatten().min(),
            sections: sections(outline.headings, lines.len() + 1),
            commands,
            snippets: outline.snippets,
            links: outline.links,
            text,
            lines,
            in_block,
        }
    }
}

impl Document<'_> {
    pub(crate) fn line(&self, number: usize) -> &str {
        number.checked_sub(1).and_then(|index| self.lines.get(index)).map_or("", |range| &self.text[range.clone()])
    }

    pub(crate) fn numbered(&self, lines: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        lines.map(|number| (number, self.line(number)))
    }

    pub(crate) fn whole(&self) -> Range<usize> {
        1..self.lines.len() + 1
    }

    pub(crate) fn all_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.numbered(self.whole())
    }

    pub(crate) fn is_in_block(&self, line: usize) -> bool {
        self.in_block.get(line).copied().unwrap_or_default()
    }

    pub(crate) fn link(&self, line: usize) -> Link {
        Link::new(self.path, line, self.line(line))
    }

    /// The first line that matches.
    pub(crate) fn find(&self, pattern: &Regex) -> Option<Link> {
        pattern.find(&self.text).map(|found| self.link(crate::parse::text::line_at(&self.text, found.start())))
    }

    /// The innermost section around a line.
    pub(crate) fn section_at(&self, line: usize) -> &Section {
        &self.sections[self.sections.partition_point(|section| section.own_lines.start <= line).saturating_sub(1)]
    }

    /// Every section around a line, outermost first.
    pub(crate) fn sections_around(&self, line: usize) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |section| section.lines.contains(&line))
    }
}

fn cut<T>(items: &mut Vec<T>, limit: usize, name: &str, line_of: impl Fn(&T) -> usize) -> Option<(usize, String)> {
    let line = line_of(items.get(limit)?);
    items.truncate(limit);
    Some((line, format!("it has more than the limit of {},000 {name}; the rest are not read", limit / 1000)))
}

/// What stands in an HTML comment is commented out.
pub(super) fn without_html_comments(text: Arc<str>) -> Arc<str> {
    let find =
        |word: &str, from: usize| memchr::memmem::find(&text.as_bytes()[from..], word.as_bytes()).map(|at| from + at);
    let comment_after = |from| find("<!--", from).and_then(|start| Some(start..find("-->", start + 4)? + 3));
    let comments: Vec<_> = std::iter::successors(comment_after(0), |last| comment_after(last.end)).collect();
    if comments.is_empty() { text } else { crate::parse::code::blank(&text, comments).into() }
}

fn sections(headings: Vec<(usize, usize, String)>, end: usize) -> Vec<Section> {
    let mut sections = vec![Section { level: usize::MAX, title: String::new(), own_lines: 1..end, lines: 1..end }];
    let mut open = vec![0];
    for (line, level, title) in headings {
        sections.last_mut().into_iter().for_each(|previous| previous.own_lines.end = line);
        while let Some(closed) = open.pop_if(|index| sections[*index].level >= level) {
            sections[closed].lines.end = line;
        }
        open.push(sections.len());
        sections.push(Section { level, title, own_lines: line..end, lines: line..end });
    }
    sections
}
