//! The tokens of a condition of GitLab, CircleCI, Azure, Buildkite or Jenkins.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'t> {
    /// A name, a number or a keyword. `$NAME` and `${NAME}` come without their marks.
    Word(&'t str),
    Text(&'t str),
    /// `/pattern/i`, with its flags written into the pattern.
    Pattern(String),
    Symbol(&'static str),
}

/// The longer of two that start alike comes first.
const SYMBOLS: [&str; 18] =
    ["==~", "==", "!=", "=~", "!~", "&&", "||", "<=", ">=", "<", ">", "!", "(", ")", "[", "]", ",", "."];

/// `None` for a character that no dialect has, or a quote that is not closed.
pub(super) fn tokens(text: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        // CircleCI may write a name as `<< name >>`.
        if let Some(after) = rest.strip_prefix("<<").or(rest.strip_prefix(">>")) {
            rest = after.trim_start();
            continue;
        }
        let (token, after) = first_token(rest)?;
        tokens.push(token);
        rest = after.trim_start();
    }
    Some(tokens)
}

/// The token, and the text after it.
fn first_token(text: &str) -> Option<(Token<'_>, &str)> {
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        return Some((Token::Symbol(symbol), &text[symbol.len()..]));
    }
    if let Some(braced) = text.strip_prefix("${") {
        let (name, after) = braced.split_once('}')?;
        return Some((Token::Word(name), after));
    }
    if text.starts_with(['\'', '"']) {
        let (inside, after) = delimited(text)?;
        return Some((Token::Text(inside), after));
    }
    if text.starts_with('/') {
        let (pattern, after) = pattern_literal(text)?;
        return Some((Token::Pattern(pattern), after));
    }
    let text = text.strip_prefix('$').unwrap_or(text);
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || "_-.".contains(character);
    let (word, after) = text.split_at(text.find(|character| !is_in_word(character)).unwrap_or(text.len()));
    (!word.is_empty()).then_some((Token::Word(word), after))
}

/// The pattern of `/pattern/flags`, and the text after it.
fn pattern_literal(text: &str) -> Option<(String, &str)> {
    let (inside, after_slash) = delimited(text)?;
    let after = after_slash.trim_start_matches(['i', 'm', 's']);
    let flags = &after_slash[..after_slash.len() - after.len()];
    let pattern = inside.replace("\\/", "/");
    Some((if flags.is_empty() { pattern } else { format!("(?{flags}){pattern}") }, after))
}

/// What stands between the first character and its next occurrence that is not escaped, and the text after that.
fn delimited(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some((&text[1..at], &text[at + 1..]))
}
