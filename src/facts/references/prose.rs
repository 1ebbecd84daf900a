//! Links, imports, code spans and bare paths.

use percent_encoding::percent_decode_str;

use super::{Form, Reference, code};
use crate::facts::docs::{Document, front_matter};
use crate::parse::code::blank;
use crate::pattern::regex;

/// Those outside its code blocks.
pub(super) fn all(page: &Document<'_>) -> Vec<Reference> {
    let mut found = links(page);
    let body = front_matter::last_line(&page.text) + 1..page.whole().end;
    for (number, line) in page.numbered(body).filter(|(number, _)| !page.is_in_block(*number)) {
        found.extend(in_line(number, line));
    }
    found.extend(imports(page));
    found
}

pub(crate) fn links(page: &Document<'_>) -> Vec<Reference> {
    let mut found = Vec::new();
    for link in &page.links {
        let is_from_root = link.target.starts_with("mdc:");
        let written = link.target.trim_start_matches("mdc:").split(['#', '?']).next().unwrap_or_default();
        if written.is_empty()
            || written.contains([':', '<', '{', '$', '*', '…'])
            || written.starts_with("//")
            || written.starts_with("www.")
        {
            continue;
        }
        // The target of `[text][label]` stands where the label is defined.
        let nearby = page.numbered(link.line..link.line + 3);
        let mut lines = nearby.chain(page.all_lines().filter(|(_, text)| text.starts_with('[')));
        let Some((line, start)) = lines.find_map(|(line, text)| Some((line, start_of_target(text, &link.target)?)))
        else {
            continue;
        };
        let start = start + if is_from_root { "mdc:".len() } else { 0 };
        let path = percent_decode_str(written).decode_utf8_lossy();
        let path = path.trim_start_matches("./").trim_matches('/');
        found.extend((!matches!(path, "" | "." | "...")).then(|| Reference {
            line,
            bytes: start..start + written.len(),
            written: written.to_owned(),
            path: path.to_owned(),
            form: Form::Link,
            base: (is_from_root || written.starts_with('/')).then(String::new),
            block: None,
        }));
    }
    found
}

fn start_of_target(line: &str, target: &str) -> Option<usize> {
    let mut starts = line.match_indices(target).map(|(start, _)| start);
    starts.find(|start| line[..*start].ends_with(['(', '<', '"', '\'']) || line[..*start].ends_with("]: "))
}

/// An import is inert in code.
pub(crate) fn imports(page: &Document<'_>) -> Vec<Reference> {
    let mut found = Vec::new();
    let body = page.numbered(front_matter::last_line(&page.text) + 1..page.whole().end);
    for (line, text) in body.filter(|(line, text)| text.contains('@') && !page.is_in_block(*line)) {
        let text = blank(text, regex!(r"`[^`]*`").find_iter(text).map(|span| span.range()));
        let targets = regex!(r"(?:^|[\s(*])@([\w./-]*\w)").captures_iter(&text).filter_map(|it| it.get(1));
        found.extend(targets.filter_map(|it| Reference::new(line, it.start(), it.as_str(), Form::Import)));
    }
    found
}

pub(super) fn in_line(number: usize, line: &str) -> Vec<Reference> {
    let may_hold_a_path = regex!(r"[`/]|\.[^\s.]");
    if !may_hold_a_path.is_match(line) {
        return Vec::new();
    }
    // A link is judged by its target, whatever its text says.
    let linked = regex!(r#"\[[^\]]*\][(\[][^)\]]*[)\]]|^\[[^\]]+\]: .*|\w+://\S+|(?:href|src)="[^"]*""#);
    let line = blank(line, linked.find_iter(line).map(|it| it.range()));
    let spans: Vec<_> = regex!(r"``[^`].*?``|`[^`]+`").find_iter(&line).map(|span| span.range()).collect();
    let mut found = Vec::new();
    for span in &spans {
        let (start, text) = (span.start + 1, &line[span.start + 1..span.end - 1]);
        if text.contains(' ') {
            let is_sentence = regex!(r"^[A-Z][a-z][\w-]* ").is_match(text);
            found.extend(code::in_command(number, start, text, &mut None).into_iter().filter(|_| !is_sentence));
        } else {
            let is_lead = regex!(r"^\s*(?:[-*+|]|\d+\.|#+)[\s*]*$").is_match(&line[..span.start]);
            found.extend(Reference::new(number, start, text, if is_lead { Form::Lead } else { Form::Span }));
        }
    }
    let rest = blank(&line, spans);
    if !may_hold_a_path.is_match(&rest) {
        return found;
    }
    for word in regex!(r#"(?:[[:graph:]&&[^|*"]]|/\*+)+"#)
        .find_iter(&rest)
        .filter(|it| it.as_str().trim_end_matches('.').contains(['/', '.']))
    {
        // In a script without spaces, nothing tells where a name ends.
        let is_pair_of_words = !word.as_str().contains(['.', '(', '_', '-'])
            && word.as_str().matches('/').count() == 1
            && regex!(r"^\w \w").is_match(&rest[word.end() - 1..]);
        let goes_on = rest[word.end()..].starts_with(char::is_alphanumeric) && !word.as_str().contains('.');
        found.extend(
            Reference::new(number, word.start(), word.as_str(), Form::Prose).filter(|_| !goes_on && !is_pair_of_words),
        );
    }
    found
}
