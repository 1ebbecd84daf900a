//! Flags and operands of a command line.

use crate::catalog::{Program, Tool, grammar};

/// A command, read by the grammar of its program.
pub(crate) struct CommandLine<'w> {
    pub(crate) program: &'static Program,
    /// All words after the program's name.
    pub(crate) arguments: &'w [String],
    /// The words that are neither flags nor their values. Verbs come first.
    pub(crate) operands: Vec<&'w str>,
}

impl<'w> CommandLine<'w> {
    /// For finding its verbs, as `upgrade` in `alembic -c a.ini upgrade`.
    pub(crate) fn parse(words: &'w [String]) -> Self {
        Self::parse_with(words, &[], true)
    }

    /// Like `parse`, knowing the flags of the tool that it may be.
    pub(super) fn of_tool(words: &'w [String], tool: &Tool) -> Self {
        Self::parse_with(words, &tool.value_flags, true)
    }

    /// For finding the paths that it is given, as `src` in `prettier -c src`. Its tool may add to the value flags.
    pub(crate) fn with_paths(words: &'w [String], tool_flags: &[String]) -> Self {
        Self::parse_with(words, tool_flags, false)
    }

    fn parse_with(words: &'w [String], tool_flags: &[String], seeks_verbs: bool) -> Self {
        let (program, arguments) = (grammar().program(&words[0]), &words[1..]);
        let guesses = seeks_verbs && !program.has_own_value_flags();
        let takes_value = |flag: &str| {
            is_among(flag, program.value_flags())
                || is_among(flag, tool_flags)
                || (guesses && grammar().common.value_flags_before_verbs.has(flag))
        };
        let operands = operand_indices(arguments, takes_value).map(|index| arguments[index].as_str()).collect();
        Self { program, arguments, operands }
    }

    /// Whether it prints something, such as its version or its plan, in place of doing its work.
    pub(super) fn only_prints(&self) -> bool {
        let (common, own) = (&grammar().common, &self.program.only_prints);
        let is_own_flag = |word: &String| word.starts_with('-') && own.has(word);
        matches!(self.arguments, [word] if common.only_prints_alone.has(word))
            || self.arguments.iter().any(|word| common.only_prints.has(word))
            || self.arguments.first().is_some_and(|verb| own.has(verb))
            || split_dashes(self.arguments).0.iter().any(is_own_flag)
    }

    pub(super) fn runs_no_tests(&self) -> bool {
        setting_among(self.arguments, &self.program.runs_no_tests).is_some()
    }

    /// Whether it does none of the work that its verbs suggest.
    pub(crate) fn is_idle(&self) -> bool {
        self.only_prints() || self.runs_no_tests()
    }
}

fn is_among(word: &str, list: &[impl AsRef<str>]) -> bool {
    list.iter().any(|listed| listed.as_ref() == word)
}

/// The first of `settings` that the words make. `--a` is also made by `--a=true`, and `--a=0` by `--a 0`.
pub(super) fn setting_among<'s>(words: &[String], settings: &'s [String]) -> Option<&'s str> {
    words.first()?;
    let is_made = |setting: &&str| match setting.split_once('=') {
        Some((flag, value)) => flag_values(words, &[flag]).contains(&value),
        None => words.iter().any(|word| matches!(word.strip_prefix(*setting), Some("" | "=true"))),
    };
    settings.iter().map(String::as_str).find(is_made)
}

/// The values of any of `flags`, written `--flag value` or `--flag=value`.
pub(crate) fn flag_values<'w>(words: &'w [String], flags: &[impl AsRef<str>]) -> Vec<&'w str> {
    let value = |(index, word): (usize, &'w String)| match after_flag(word, flags)? {
        "" => words.get(index + 1).map(String::as_str),
        rest => Some(&rest[1..]),
    };
    words.iter().enumerate().filter_map(value).collect()
}

pub(crate) fn has_flag(words: &[String], flags: &[impl AsRef<str>]) -> bool {
    words.iter().any(|word| after_flag(word, flags).is_some())
}

/// Where a word is one of the flags, what follows that: nothing, or `=` and a value.
fn after_flag<'w>(word: &'w str, flags: &[impl AsRef<str>]) -> Option<&'w str> {
    // Most words are told from a flag by the byte at which it would end.
    let ends_there = |flag: &&str| word.len() == flag.len() || word.as_bytes().get(flag.len()) == Some(&b'=');
    flags.iter().map(AsRef::as_ref).filter(ends_there).find_map(|flag| word.strip_prefix(flag))
}

/// The indices of the words that are neither flags nor their values.
fn operand_indices(words: &[String], takes_value: impl Fn(&str) -> bool) -> impl Iterator<Item = usize> {
    let mut is_value = false;
    (0..words.len()).filter(move |&index| {
        let word = words[index].as_str();
        let was_value = std::mem::replace(&mut is_value, false);
        is_value = !was_value && word.starts_with('-') && takes_value(word);
        !was_value && !word.starts_with(['-', '+'])
    })
}

/// The operands among some of a program's arguments.
pub(super) fn operands<'w>(words: &'w [String], program: &Program) -> Vec<&'w str> {
    operand_indices(words, |flag| is_among(flag, program.value_flags())).map(|index| words[index].as_str()).collect()
}

/// Splits some of a program's arguments before the first operand.
pub(super) fn split_flags<'w>(words: &'w [String], program: &Program) -> (&'w [String], &'w [String]) {
    let first = operand_indices(words, |flag| is_among(flag, program.value_flags())).next();
    words.split_at(first.unwrap_or(words.len()))
}

/// Splits around the first `--`.
pub(super) fn split_dashes(words: &[String]) -> (&[String], &[String]) {
    words.iter().position(|word| word == "--").map_or((words, &[]), |at| (&words[..at], &words[at + 1..]))
}

pub(super) fn line(first: &[&str], rest: &[String]) -> Vec<String> {
    first.iter().map(|&word| word.to_owned()).chain(rest.iter().cloned()).collect()
}
