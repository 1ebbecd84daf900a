//! Which shell runs a text, and the options that decide what a failure does.

use crate::support::paths;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    #[default]
    Posix,
    PowerShell,
    Cmd,
}

/// The default is a plain `sh -c`, which goes on after a failure and ends with the status of its last command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ShellOptions {
    pub(crate) dialect: Dialect,
    /// `set -e`
    pub(crate) errexit: bool,
    pub(crate) pipefail: bool,
}

impl ShellOptions {
    pub(crate) const PLAIN: Self = Self { dialect: Dialect::Posix, errexit: false, pipefail: false };
    pub(crate) const ERREXIT: Self = Self { errexit: true, ..Self::PLAIN };
    pub(crate) const STRICT: Self = Self { pipefail: true, ..Self::ERREXIT };
    pub(crate) const POWERSHELL: Self = Self { dialect: Dialect::PowerShell, ..Self::PLAIN };
    pub(crate) const CMD: Self = Self { dialect: Dialect::Cmd, ..Self::PLAIN };

    /// From the line that starts a shell, such as `/usr/bin/env bash -eo pipefail`.
    pub(crate) fn of_command<'w>(words: impl IntoIterator<Item = &'w str>) -> Self {
        let words: Vec<&str> = words.into_iter().collect();
        let names = |programs: &[&str]| words.iter().take(2).any(|word| programs.contains(&paths::stem(word)));
        if names(&["pwsh", "powershell"]) {
            return Self::POWERSHELL;
        }
        if names(&["cmd"]) {
            return Self::CMD;
        }
        Self::PLAIN.after_set(words)
    }

    /// With the arguments of `set` applied, such as `-euo pipefail` or `+e`.
    pub(crate) fn after_set<'w>(mut self, arguments: impl IntoIterator<Item = &'w str>) -> Self {
        let mut turns_on = true;
        for argument in arguments.into_iter().take_while(|argument| *argument != "--") {
            match (argument, argument.strip_prefix(['-', '+'])) {
                ("errexit", _) => self.errexit = turns_on,
                ("pipefail", _) => self.pipefail = turns_on,
                (_, Some(letters)) if !letters.starts_with('-') => {
                    turns_on = argument.starts_with('-');
                    if letters.contains('e') {
                        self.errexit = turns_on;
                    }
                }
                _ => {}
            }
        }
        self
    }
}
