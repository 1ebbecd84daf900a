//! PowerShell and cmd. Their plain command lines read as shell, and they end with the status of their last program.

use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::walker::{Shell, Walker};
use crate::evidence::Location;
use crate::facts::loss::{Loss, LossCause};
use crate::facts::tasks::ShellText;
use crate::parse::shell::ShellOptions;
use crate::parse::text::logical_lines;
use crate::pattern::regex;

/// What stands between two of `;`, `{`, `}` and the end of a line.
pub(super) struct Piece {
    /// An index into the scripts, and the row in that one.
    script: usize,
    row: usize,
    text: String,
    /// In the block of a wrapper such as `exec { … }`, whose job is to look at the status.
    is_wrapped: bool,
    /// The function or class that it is part of, in lower case.
    function: Option<String>,
    /// A library's pieces run once for each script that sources it.
    names: OnceLock<HashSet<String>>,
    meaning: OnceLock<Meaning>,
}

struct Meaning {
    /// A variable and its literal value.
    sets: Option<(String, String)>,
    /// As shell text, and whether it looks at its own status.
    command: Option<(String, bool)>,
}

fn is_keyword(text: &str) -> bool {
    regex!(r"(?i)^(?:if|else|elseif|for|foreach|function|param|try|catch|finally|while|do|rem|switch|throw|goto)\b")
        .is_match(text)
}

fn pieces(index: usize, script: &str) -> Vec<Piece> {
    // A piece is quoted text, `${…}`, `(…)` or anything else, up to a separator or a comment.
    let piece = regex!(r#"^(?:"[^"]*"|'[^']*'|\$\{[^}]*\}|\([^()]*\)|[^;{}\x23])*"#);
    // For each open block, whether it is a wrapper's, and the name of the function that it belongs to.
    let (mut pieces, mut blocks) = (Vec::<Piece>::new(), Vec::<(bool, Option<String>)>::new());
    for (number, line) in logical_lines(&script.replace("`\n", "\\\n").replace("^\n", "\\\n")) {
        let mut rest = line.trim_start();
        while !rest.is_empty() && !rest.starts_with('#') {
            let (text, after) = rest.split_at(piece.find(rest).map_or(0, |it| it.end()));
            let text = text.trim().trim_start_matches(['&', '@', ' ']);
            if !text.is_empty() {
                pieces.push(Piece {
                    script: index,
                    row: number - 1,
                    text: text.to_owned(),
                    is_wrapped: blocks.iter().any(|(is_wrapper, _)| *is_wrapper),
                    function: blocks.iter().find_map(|(_, function)| function.clone()),
                    names: OnceLock::new(),
                    meaning: OnceLock::new(),
                });
            }
            if after.starts_with('{') {
                let declared =
                    pieces.last().and_then(|it| regex!(r"(?i)^(?:function|class) +([\w-]+)").captures(&it.text));
                let function = declared.map(|it| it[1].to_ascii_lowercase());
                blocks.push((!text.is_empty() && !is_keyword(text) && !text.contains('|'), function));
            } else if after.starts_with('}') {
                blocks.pop();
            }
            rest = after.strip_prefix([';', '{', '}']).unwrap_or_default();
        }
    }
    pieces
}

/// In lower case.
fn names_in(code: &str) -> HashSet<String> {
    let code = code.to_ascii_lowercase();
    let names: HashSet<&str> =
        code.split(|it: char| !(it.is_alphanumeric() || it == '-' || it == '_')).filter(|it| !it.is_empty()).collect();
    names.into_iter().map(str::to_owned).collect()
}

/// Cmdlets and the commands that the shell has built in leave the last program's status alone.
fn starts_a_program(text: &str) -> bool {
    let built_in = regex!(
        r"^[A-Z][a-z]+-[A-Za-z]+|(?i)^(?:echo|cd|pushd|popd|set|setlocal|endlocal|ls|dir|cat|type|cp|copy|mv|rm|del|mkdir|pwd|sleep|exit|return|exec)(?:\s|$)"
    );
    regex!(r"^[\w.][\w./\\-]*(?:\s|$)").is_match(text) && !is_keyword(text) && !built_in.is_match(text)
}

/// An entry of a hash table, a jump, or a cmdlet that neither moves nor starts anything.
fn runs_nothing(text: &str) -> bool {
    let built_in =
        regex!(r"^(?:exit|(?:return|continue|break|Log[A-Z]\w+)\b|[\w.]+\s+=|[A-Z][A-Za-z]+-[A-Z]\w+(?:\s|$))");
    built_in.is_match(text)
        && !regex!(r"^(?:(?:Set|Push|Pop)-Location|Select-String|Start-Process|Invoke-)").is_match(text)
}

/// Whether another program replaces the status before anything has looked at it.
fn is_overwritten(later: &[&Piece]) -> bool {
    // A function or another branch does not run after it.
    let settles =
        regex!(r"(?i)LastExitCode|errorlevel|\$\?|^(?:else|elseif|function|catch)\b|^(?:Assert|Confirm|Check)-");
    let deciding = later.iter().take(200).take_while(|piece| !settles.is_match(&piece.text));
    deciding
        .map(|piece| &*piece.text)
        .any(|text| starts_a_program(text) || regex!(r"(?i)^exit (?:/b )?0$").is_match(text))
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_windows_texts(&mut self, scripts: &[ShellText<'a>], shell: &mut Shell<'a>) {
        let pieces = self.pieces_of(&Vec::from_iter(scripts.iter().map(|it| it.text.as_str())));
        self.run_pieces(scripts, &Vec::from_iter(pieces.iter()), shell);
    }

    fn pieces_of(&self, texts: &[&str]) -> Arc<[Piece]> {
        let split = || texts.iter().enumerate().flat_map(|(index, text)| pieces(index, text)).collect();
        self.facts.tree.shared.of_scripts.pieces.get(texts.iter().map(|&text| text.to_owned()).collect(), split)
    }

    /// Such a file is a library. Of its functions, those count that the running script names, and what those name.
    pub(super) fn source_powershell(&mut self, path: &'a str, caller: &'a str, shell: &mut Shell<'a>) {
        let all = self.caches.libraries.get(path, || self.pieces_of(&[&self.facts.code(path)]));
        let named = self.caches.names.get(caller, || Arc::new(names_in(&self.facts.code(caller))));
        let (mut reached, mut is_taken) = (HashSet::default(), vec![false; all.len()]);
        loop {
            let before = reached.len();
            for (piece, is_taken) in all.iter().zip(&mut is_taken).filter(|(_, is_taken)| !**is_taken) {
                *is_taken = piece.function.as_ref().is_none_or(|it| named.contains(it) || reached.contains(it));
                if *is_taken {
                    let names = || if is_keyword(&piece.text) { HashSet::default() } else { names_in(&piece.text) };
                    reached.extend(piece.names.get_or_init(names));
                }
            }
            if reached.len() == before {
                break;
            }
        }
        let taken: Vec<&Piece> = all.iter().zip(is_taken).filter(|(_, is_taken)| *is_taken).map(|(it, _)| it).collect();
        self.run_pieces(&[ShellText::new(path, 1, "")], &taken, shell);
    }

    fn run_pieces(&mut self, scripts: &[ShellText<'a>], pieces: &[&Piece], shell: &mut Shell<'a>) {
        let preference = regex!(r"(?i)PSNativeCommandUseErrorActionPreference\s*=\s*\$true");
        let stops_on_failure = scripts.iter().any(|script| preference.is_match(&script.text));
        let outer = shell.failure.clone();
        for (index, piece) in pieces.iter().enumerate() {
            let Meaning { sets, command } = piece.meaning.get_or_init(|| self.meaning_of(&piece.text));
            if let Some((name, value)) = sets {
                shell.variables.set(name, value.clone());
            }
            let Some((text, checks_itself)) = command else { continue };
            let is_checked = stops_on_failure || piece.is_wrapped || *checks_itself;
            let script = &scripts[piece.script];
            let line = script.line + piece.row;
            let is_lost = !is_checked && is_overwritten(&pieces[index + 1..]);
            let place = Location { path: script.path.to_owned(), line };
            shell.failure =
                outer.lost(script.loss.clone()).lost(is_lost.then_some(Loss { cause: LossCause::GoesOn, place }));
            self.run_text(&ShellText::new(script.path, line, text).in_shell(ShellOptions::STRICT), shell);
        }
        shell.failure = outer;
    }

    fn meaning_of(&self, piece: &str) -> Meaning {
        let literal = regex!(r#"^(?:\[\w+\])?\$(?:env:)?(\w+)\s*=\s*["']([^"']*)["']"#).captures(piece);
        let sets = literal.map(|it| (it[1].to_owned(), it[2].to_owned()));
        let mut text = regex!(r"^(?:call |\$\w+\s*=\s*&?\s*)").replace(piece, "").replace("$dotnet", "dotnet");
        let gives_up = regex!(r"\|\|\s*(?:exit|throw|goto).*");
        let mut checks_itself = gives_up.is_match(&text);
        // Scripts wrap a tool in a function named `Invoke-Tool`, to check its exit code.
        let wrapped =
            regex!(r"^Invoke-(\w+)( .*)").captures(&text).map(|it| (it[1].to_ascii_lowercase(), it[2].to_owned()));
        if let Some((tool, rest)) = wrapped.filter(|(tool, _)| self.is_known_program(tool)) {
            (text, checks_itself) = (tool + &rest, true);
        }
        let runs = regex!(r"^[\w.][\w./\\-]*(?:\s|$)").is_match(&text) && !is_keyword(&text) && !runs_nothing(&text);
        Meaning { sets, command: runs.then(|| (gives_up.replace(&text, "").into_owned(), checks_itself)) }
    }
}
