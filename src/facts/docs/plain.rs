//! reStructuredText, AsciiDoc and plain text: only their headings, code and links, which they mark much alike.

use super::document::{Outline, PageLink, Snippet};
use crate::parse::text::indentation;
use crate::pattern::regex;

pub(super) fn outline(text: &str, is_asciidoc: bool) -> Outline {
    let lines: Vec<&str> = text.lines().collect();
    let (mut outline, mut underlines, mut index) = (Outline::default(), Vec::new(), 0);
    while let Some(&line) = lines.get(index) {
        let next = lines.get(index + 1).copied().unwrap_or_default();
        if let Some((block, end)) = code_block(&lines, index, is_asciidoc) {
            outline.snippets.push(block);
            index = end;
            continue;
        }
        index += 1;
        if let Some(heading) =
            line.starts_with(['=', '#']).then(|| regex!(r"^(=+|#+) +(\S.*)").captures(line)).flatten()
        {
            outline.headings.push((index, heading[1].len(), heading[2].trim_end_matches([' ', '=']).to_owned()));
        } else if let Some(mark) =
            underline(next).filter(|_| !is_asciidoc && underline(line).is_none() && !line.trim().is_empty())
        {
            // A level is given by the order in which its underline first appears.
            if !underlines.contains(&mark) {
                underlines.push(mark);
            }
            let level = underlines.iter().position(|known| *known == mark).unwrap_or_default() + 1;
            outline.headings.push((index, level, line.trim().to_owned()));
        }
        if !line.contains(['`', ':']) {
            continue;
        }
        let inline = regex!(r"``([^`]+)``|`([^`<]*<[^`>]+>)`_|`([^`]+)`_?").captures_iter(line);
        for code in inline.filter(|found| !found[0].ends_with('_')).filter_map(|found| found.get(1).or(found.get(3))) {
            outline.snippets.push(Snippet { line: index, text: code.as_str().to_owned(), language: None });
        }
        let links = regex!(
            r"<([^<>\s]+)>`_|^\s*\.\. (?:_[^:]+:|.*image::|include::) *(\S+)|:target: *(\S+)|(?:link|xref|image|include)::?([^\s\[]+)\[|(https?://[^\s\[\]<>`]+)"
        );
        let targets = links.captures_iter(line).filter_map(|found| found.iter().skip(1).flatten().next());
        outline.links.extend(targets.map(|target| PageLink { line: index, target: target.as_str().to_owned() }));
    }
    outline
}

fn underline(line: &str) -> Option<char> {
    let line = line.trim_end();
    line.chars()
        .next()
        .filter(|mark| "=-~^*#+\"".contains(*mark) && line.len() >= 3 && line.chars().all(|it| it == *mark))
}

/// The block that starts at `index`, and the index after it.
fn code_block(lines: &[&str], index: usize, is_asciidoc: bool) -> Option<(Snippet, usize)> {
    let line = lines[index];
    let is_fence = is_asciidoc && matches!(line.trim_end(), "----" | "....");
    let follows_gap = index > 0 && lines[index - 1].trim().is_empty();
    if !is_fence && (!follows_gap || line.trim().is_empty() || indentation(line) == 0) {
        return None;
    }
    let before = lines[..index]
        .iter()
        .rev()
        .take(5)
        .find(|it| !it.trim().is_empty() && !it.trim().starts_with(':'))
        .copied()
        .unwrap_or_default();
    let language = regex!(r"^\[source, *(\w+)|\.\. (?:code-block|code|sourcecode):: *(\w+)").captures(before);
    let named = language.as_ref().and_then(|it| it.get(1).or(it.get(2))).map_or("", |it| it.as_str());
    let snippet = |range: std::ops::Range<usize>| Snippet {
        line: range.start + 1,
        text: lines[range].join("\n"),
        language: Some(named.to_ascii_lowercase()),
    };
    if is_fence {
        let end = (index + 1..lines.len()).find(|&at| lines[at].trim_end() == line.trim_end()).unwrap_or(lines.len());
        return Some((snippet(index + 1..end), end + 1));
    }
    let is_prose = language.is_none()
        && !before.ends_with("::")
        && regex!(r"^\s*(?:[-*+]|\d+\.|#\.) ").is_match(before)
        && indentation(line) < indentation(before) + 4;
    let is_directive_body = language.is_none() && before.trim_start().starts_with(".. ");
    if indentation(line) <= indentation(before) || is_prose || is_directive_body {
        return None;
    }
    let is_after = |at: &usize| !lines[*at].trim().is_empty() && indentation(lines[*at]) < indentation(line);
    let end = (index..lines.len()).find(is_after).unwrap_or(lines.len());
    Some((snippet(index..end), end))
}
