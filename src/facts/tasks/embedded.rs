//! The commands that a script in Ruby, Python, JavaScript, PHP or C# hands to the system, where they are literal.

use super::ShellText;
use crate::parse::code::{closing, string_literals};
use crate::parse::shell;
use crate::parse::text::LineIndex;
use crate::pattern::regex;

/// `code` is without comments.
pub(crate) fn commands<'a>(path: &'a str, code: &str) -> Vec<ShellText<'a>> {
    let lines = LineIndex::new(code);
    let calls = regex!(
        r#"(?:^|[^\w$])(system!?|sh!?|run!?|run_always|run_install|_?run_?[cC]o?m+a?n?d|exec(?:Sync|File|FileSync|a|aSync|aCommand)?|spawn(?:Sync)?|check_call|check_output|call|Popen|passthru|shell_exec|step|install|cp|copy(?:file|File|FileSync|2)?|\$)\s*(\(\s*\[?\s*(?:f?['"`]|sys\.exec|%w)|[ \t]['"]|`)"#
    );
    let mut found = Vec::new();
    for call in calls.captures_iter(code) {
        let (Some(name), Some(opening)) = (call.get(1), call.get(2)) else { continue };
        let start = opening.start();
        let line_end = code[start..].find('\n').map_or(code.len(), |offset| start + offset);
        let end = if opening.as_str().starts_with('(') { closing(code.as_bytes(), start, b'(', b')') } else { None };
        // Keyword arguments and option objects say how to run the command, not what it is.
        let arguments =
            regex!(r#"(?s),\s*(?:\w+\s*[=:]\s*[^=>]|\{).*"#).replace(&code[start..end.unwrap_or(line_end)], "");
        let arguments = arguments.replace("sys.executable", "'python'");
        let interpolated = |word: &str| regex!(r"[#$]?\{[^}]*\}").replace_all(word, "$${value}").into_owned();
        let words: Vec<String> = string_literals(&arguments).into_iter().map(interpolated).collect();
        let script = match (name.as_str(), &words[..]) {
            (_, []) | ("step", [_]) => continue,
            ("step", [_, rest @ ..]) => rest.join(" "),
            ("install", _) if code[..name.start()].ends_with("session.") => {
                format!("pip install {}", shell::join(&words))
            }
            ("install", _) => continue,
            (copy, _) if copy.starts_with("cp") || copy.starts_with("copy") => format!("cp {}", shell::join(&words)),
            (_, [first, rest @ ..]) => format!("{first} {}", shell::join(rest)),
        };
        found.push(ShellText::new(path, lines.line(name.start()), script.trim()));
    }
    // Cake and NUKE call the .NET command line through functions of its verbs' names.
    for verb in regex!(r"\bDotNet(?:Core)?(Test|Build|Restore)\s*\(").captures_iter(code).filter_map(|it| it.get(1)) {
        found.push(ShellText::new(
            path,
            lines.line(verb.start()),
            &format!("dotnet {}", verb.as_str().to_ascii_lowercase()),
        ));
    }
    found
}
