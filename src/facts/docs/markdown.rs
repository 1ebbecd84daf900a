//! Markdown.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::as_seen;
use super::document::{Outline, PageLink, Snippet};
use crate::parse::text::LineIndex;
use crate::pattern::regex;

pub(super) fn outline(text: &str) -> Outline {
    let (mut outline, lines) = (Outline::default(), LineIndex::new(text));
    let (mut in_heading, mut in_block) = (false, false);
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        let line = lines.line(range.start);
        if let (Event::Text(words) | Event::Code(words), Some(heading)) =
            (&event, outline.headings.last_mut().filter(|_| in_heading))
        {
            // An entity such as `&nbsp;` has become its character only now.
            heading.2.push_str(&as_seen(words));
        }
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                outline.headings.push((line, level as usize, String::new()));
                in_heading = true;
            }
            Event::End(TagEnd::Heading(_)) => in_heading = false,
            Event::Start(Tag::CodeBlock(kind)) => {
                let (line, language) = match &kind {
                    CodeBlockKind::Fenced(info) => {
                        (line + 1, info.split([' ', ',', '{', ':']).next().unwrap_or_default())
                    }
                    CodeBlockKind::Indented => (line, ""),
                };
                outline.snippets.push(Snippet {
                    line,
                    text: String::new(),
                    language: Some(language.to_ascii_lowercase()),
                });
                in_block = true;
            }
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(code) if in_block => {
                outline.snippets.last_mut().into_iter().for_each(|it| it.text.push_str(&code))
            }
            Event::Code(code) => outline.snippets.push(Snippet { line, text: code.to_string(), language: None }),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                outline.links.push(PageLink { line, target: dest_url.to_string() });
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                let targets = regex!(r#"(?:href|src)\s*=\s*["']([^"']+)"#).captures_iter(&html);
                outline.links.extend(targets.map(|found| PageLink { line, target: found[1].to_owned() }));
            }
            _ => {}
        }
    }
    outline
}
