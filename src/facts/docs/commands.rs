//! The lines of a page's code that a reader would type into a shell.

use super::document::Snippet;
use crate::parse::text::logical_lines;
use crate::pattern::regex;

const SHELLS: [&str; 19] = [
    "",
    "sh",
    "bash",
    "zsh",
    "fish",
    "shell",
    "console",
    "terminal",
    "shell-session",
    "sh-session",
    "shellsession",
    "shellscript",
    "powershell",
    "pwsh",
    "ps1",
    "cmd",
    "bat",
    "text",
    "txt",
];

pub(crate) struct DocCommand {
    pub(crate) line: usize,
    /// Without its prompt. A `<placeholder>` is the variable `$placeholder`.
    pub(crate) text: String,
    /// The line on which its block starts. `None` in a span.
    pub(crate) block: Option<usize>,
    /// Whether the page marks it as shell, by a language or a prompt. Otherwise it may be output or a name.
    pub(crate) is_marked: bool,
}

pub(super) fn in_snippets(snippets: &[Snippet]) -> Vec<DocCommand> {
    let prompt = regex!(r"^\s*(?:\([\w.-]+\) )?(?:[\w@:~/.-]*\$|%|>|❯|PS[^>]*>) +");
    let mut commands = Vec::new();
    for snippet in snippets.iter().filter(|it| it.language.as_deref().is_none_or(|language| SHELLS.contains(&language)))
    {
        let lines = logical_lines(&snippet.text);
        // Beside prompted lines, the others are output.
        let has_prompts = lines.iter().any(|(_, text)| prompt.is_match(text) && !text.trim_start().starts_with('>'));
        for (number, text) in lines.iter().filter(|(_, text)| !has_prompts || prompt.is_match(text)) {
            let text = prompt.replace(text, "");
            if !regex!(r"^\s*[\w.(][\w./\\:=$()@+-]*(?:\s|$)|^\s*\w+=").is_match(&text) {
                continue;
            }
            let text = regex!(r"<\w[^<>]*>|\[[\w -][^\[\]]*\](?:\s|$)|\.\.\.(?:\s|$)|…|\{\w+\}").replace_all(
                &text,
                |found: &regex::Captures<'_>| {
                    let before = found.get(0).and_then(|it| text[..it.start()].chars().next_back());
                    match (before, &found[0]) {
                        (Some('/' | '$'), real) if !real.starts_with(['<', '{']) || before == Some('$') => {
                            real.to_owned()
                        }
                        (Some(letter), real) if real.starts_with('[') && letter != ' ' => real.to_owned(),
                        (_, placeholder) => {
                            format!("${{placeholder}}{}", if placeholder.ends_with(' ') { " " } else { "" })
                        }
                    }
                },
            );
            commands.push(DocCommand {
                line: snippet.line + number - 1,
                text: text.trim().to_owned(),
                block: snippet.language.as_ref().map(|_| snippet.line),
                is_marked: has_prompts
                    || snippet.language.as_deref().is_some_and(|it| !matches!(it, "" | "text" | "txt")),
            });
        }
    }
    commands
}
