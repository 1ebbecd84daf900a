//! Committed scripts, started by their path or through an interpreter.

use super::arguments::line;
use super::walker::{Call, Shell, Walker};
use super::{Kind, locate};
use crate::catalog::grammar;
use crate::facts::tasks::{ShellText, embedded};
use crate::facts::untracked::is_generated;
use crate::parse::shell::ShellOptions;
use crate::pattern::regex;
use crate::support::paths;

impl<'a> Walker<'_, 'a> {
    /// The committed file that a word names. A variable before the path is taken for a directory above.
    pub(super) fn script_at(&self, written: &str, shell: &Shell<'a>) -> Option<&'a str> {
        let tree = &self.facts.tree;
        locate(&shell.directory, written).and_then(|path| tree.file(&path)).or_else(|| {
            let rest = written.rsplit_once('$')?.1.split_once('/')?.1;
            [paths::parent(shell.script), &shell.directory, ""].iter().find_map(|dir| tree.file_at(dir, rest))
        })
    }

    pub(super) fn is_shell_script(&self, path: &'a str) -> bool {
        match paths::extension(path) {
            "sh" | "bash" | "zsh" | "ps1" | "cmd" | "bat" => true,
            "" => {
                let text = self.facts.tree.text(path);
                !text.starts_with("#!") && !text.starts_with("<?")
                    || regex!(r"^#!.*\b(?:ba|z|da|k)?sh\b").is_match(&text)
            }
            _ => false,
        }
    }

    /// Runs a command whose program is a path, and says whether that settled it.
    pub(super) fn run_script(&mut self, words: &[String], name: &str, shell: &Shell<'a>) -> bool {
        let written = &words[0];
        let is_path = written.contains(['/', '\\']) || matches!(paths::extension(written), "sh" | "py" | "ps1");
        if !is_path || written.starts_with('@') {
            return false;
        }
        // A binstub or build wrapper stands for the tool whose name it has.
        let is_tool = self.is_known_program(name) || grammar().common.binstubs.has(name);
        let has_launcher = !grammar().program(name).committed_as.is_empty();
        match self.script_at(written, shell) {
            Some(path) if is_tool && (has_launcher || !self.is_shell_script(path)) => false,
            Some(path) => {
                self.call_script(path, Some(&words[1..]), shell);
                true
            }
            None if is_tool && !grammar().is_committed_launcher(paths::name(written)) => {
                let Some(path) = self.missing_project_script(written, shell) else { return false };
                self.record(Kind::Dangling, line(&[&path], &words[1..]), shell);
                true
            }
            None => self.record_absent_script(words, shell),
        }
    }

    /// Says whether the path is one that should have been committed.
    fn record_absent_script(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let Some(path) =
            locate(&shell.directory, &words[0]).filter(|path| !is_generated(path) || !path.contains("bin/"))
        else {
            return false;
        };
        let tree = &self.facts.tree;
        if tree.directory(&path).is_some() || crate::pattern::is_glob(&path) {
            self.record(Kind::Utility, words.to_vec(), shell);
            return true;
        }
        // A program without an extension that is not among committed scripts is what a build makes.
        let is_among_scripts = regex!(r"(?:^|/)(?:scripts?|hack|tools|ci|\.ci)/[^/]*$").is_match(&path)
            || (paths::name(paths::parent(&path)) == "bin" && tree.directory(paths::parent(&path)).is_some());
        let is_built = paths::extension(&path).is_empty()
            && !is_among_scripts
            && !grammar().is_committed_launcher(paths::name(&path));
        let is_there = is_built || is_generated(&path) || tree.is_in_submodule(&path) || self.facts.is_ignored(&path);
        self.record(if is_there { Kind::Script } else { Kind::Dangling }, line(&[&path], &words[1..]), shell);
        true
    }

    pub(super) fn call_script(&mut self, path: &'a str, arguments: Option<&[String]>, shell: &Shell<'a>) {
        let start = self.graph.invocations.len();
        let words = self.record(Kind::Script, line(&[path], arguments.unwrap_or_default()), shell).words.clone();
        let call = Call::Script { words, knows_arguments: arguments.is_some(), directory: shell.directory.clone() };
        let is_opaque = crate::facts::layout::is_vendored(path) || paths::name(path) == "configure";
        if is_opaque || !self.is_new_call(call, &shell.failure) {
            return;
        }
        let mut inner = Shell { script: path, is_in_script_file: true, ..shell.called(arguments) };
        if matches!(paths::extension(path), "ps1" | "cmd" | "bat") {
            let options = if paths::extension(path) == "ps1" { ShellOptions::POWERSHELL } else { ShellOptions::CMD };
            self.run_text(&ShellText::new(path, 1, &self.facts.code(path)).in_shell(options), &mut inner);
        } else if self.is_shell_script(path) {
            let text = self.facts.tree.text(path);
            let first_line = text.strip_prefix("#!").and_then(|it| it.lines().next()).unwrap_or_default();
            let options = shell.interpreter.unwrap_or_else(|| ShellOptions::of_command(first_line.split_whitespace()));
            self.run_text(&ShellText::new(path, 1, &text).in_shell(options), &mut inner);
        } else {
            let language = self.facts.catalog.language_of(path).map(|_| paths::extension(path));
            self.graph.invocations[start].language =
                shell.language.or(language.filter(|it| !matches!(*it, "tcl" | "pl" | "py" | "lua")));
            for command in
                self.caches.embedded.get(path, || embedded::commands(path, &self.facts.code(path)).into()).iter()
            {
                self.run_text(command, &mut inner.clone());
            }
        }
        let verb = arguments.and_then(<[String]>::first).filter(|it| super::purpose_of(it).is_some());
        self.assign_purpose(start, verb.map_or(paths::stem(path), String::as_str));
    }
}
