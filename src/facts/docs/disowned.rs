//! Commands that a page mentions without offering them: those that are gone, and those of another repository.

use super::{DocCommand, Document};
use crate::pattern::regex;

/// Whether the sentence around a command, or the one that introduces its block, says that it cannot be run here.
pub(crate) fn is_disowned(page: &Document<'_>, command: &DocCommand) -> bool {
    let (before, after) = match command.block {
        Some(start) => (introduction(page, start), String::new()),
        None => sentence_around(page, command),
    };
    is_gone(&before, &after) || names_another_repository(&format!("{before} _ {after}"))
}

/// The last sentence before a block.
fn introduction(page: &Document<'_>, block_start: usize) -> String {
    let mut lines = (block_start.saturating_sub(3)..block_start).rev().map(|number| page.line(number).trim());
    let lead = lines.find(|line| !line.is_empty() && !line.starts_with(['`', '~'])).unwrap_or_default();
    last_sentence(&without_spans(lead)).to_owned()
}

/// The words before and after a code span, within its sentence, which may be wrapped.
fn sentence_around(page: &Document<'_>, command: &DocCommand) -> (String, String) {
    let line = page.line(command.line);
    let first_words = command.text.split(['$', '\\']).next().unwrap_or_default().trim();
    let found = line.find(&format!("`{}`", command.text)).map(|tick| tick + 1).or_else(|| line.find(first_words));
    let (before, rest) = line.split_at(found.unwrap_or_default());
    let mut before = before.trim_end_matches('`').to_owned();
    let mut after = rest.split_once('`').map_or("", |(_, after)| after).to_owned();
    let starts_anew = |line: &str| regex!(r"^\s*(?:[-*+|#>]|\d+[.)]|```|$)").is_match(line);
    let previous = page.line(command.line - 1);
    if !starts_anew(line) && !previous.starts_with('#') {
        before = format!("{previous} {before}");
    }
    let next = page.line(command.line + 1);
    if !starts_anew(next) {
        after = format!("{after} {next}");
    }
    let after = without_spans(&after);
    let end = regex!(r"[.;!?](?:\s|$)").find(&after).map_or(after.len(), |stop| stop.start());
    (last_sentence(&without_spans(&before)).to_owned(), after[..end].to_owned())
}

fn without_spans(text: &str) -> String {
    regex!(r"`[^`]*`|\[[^\]]*\]\([^)]*\)").replace_all(text, "_").into_owned()
}

fn last_sentence(text: &str) -> &str {
    let start = regex!(r"[.;!?]\s").find_iter(text).last().map_or(0, |stop| stop.end());
    &text[start..]
}

fn is_gone(before: &str, after: &str) -> bool {
    let said_before = regex!(
        r"(?i)\b(?:removed|deleted|dropped|retired|old|former(?:ly)?|previously|obsolete|replace[sd]|supersedes|renamed from|used to \w+|no longer \w+)\W+(?:the\W+)?(?:(?:scripts?|tasks?|targets?|commands?)\W+)?(?:_\W+(?:and|or)?\W*)*$"
    );
    let said_after = regex!(
        r"(?i)^\W*(?:(?:and|or|_|scripts?|tasks?|targets?|commands?|which|that)\W+)*(?:(?:(?:is|are|was|were|has|have|been|now|since|long|both)\W+)+(?:removed|deleted|dropped|retired|gone|obsolete|replaced|renamed|superseded|no longer)|(?:removed|deleted)(?: in\b|\W*$)|no longer|(?:does|do)(?: not|n't) exist)"
    );
    said_before.is_match(before) || said_after.is_match(after)
}

fn names_another_repository(sentence: &str) -> bool {
    let place = regex!(
        r"(?i)\b(?:in|from|inside|within|of|to) (?:the |an? |our |your )?([\w./-]+)(?: [\w-]+)?? repo(?:sitory)?\b( root)?"
    );
    let means_this_one = regex!(
        r"(?i)^(?:this|the|an?|our|your|same|current|main|local|cloned|forked|git|root|top|top-level|whole|entire|project|of|in|fresh|clean)$"
    );
    let is_elsewhere = regex!(
        r"(?i)\b(?:another|other|separate|sibling|different|upstream|downstream) (?:[\w-]+ )?(?:repo(?:s|sitory|sitories)?|projects?)\b"
    );
    is_elsewhere.is_match(sentence)
        || place.captures_iter(sentence).any(|found| !means_this_one.is_match(&found[1]) && found.get(2).is_none())
}
