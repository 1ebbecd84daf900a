//! Committed scripts, started by their path or through an interpreter.

use super::arguments::{flag_values, has_flag, line, split_flags};
use super::programs::program_name;
use super::walker::{Shell, Walker};
use super::{Kind, is_unknown, locate};
use crate::facts::tasks::{Runner, ShellText, embedded};
use crate::parse::shell::ShellOptions;
use crate::paths;
use crate::pattern::{IgnoreRules, regex};

/// Whether a path is one that an install or a build creates.
fn is_generated(path: &str) -> bool {
    let generated = regex!(
        r"(?:^|/)(?:node_modules|vendor|\.?venv|\.?env|\.tox|target|dist|build|out|_build|obj|\.bin|tmp|artifacts|\.next|\.output)/"
    );
    generated.is_match(path)
}

const MAX_IGNORE_RULES: usize = 10_000;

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
    pub(super) fn run_script(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let (written, name) = (&words[0], program_name(&words[0]));
        let is_path = written.contains(['/', '\\']) || matches!(paths::extension(written), "sh" | "py" | "ps1");
        if !is_path || written.starts_with('@') {
            return false;
        }
        // A binstub or build wrapper stands for the tool whose name it has.
        let is_tool = self.is_known_program(name)
            || matches!(name, "rake" | "bundle" | "sail" | "spring" | "yarn" | "make" | "tox" | "task" | "just");
        match self.script_at(written, shell) {
            Some(path) if is_tool && (matches!(name, "gradle" | "mvn") || !self.is_shell_script(path)) => false,
            Some(path) => {
                self.call_script(path, Some(&words[1..]), shell);
                true
            }
            None if is_tool && !written.ends_with("gradlew") && !written.ends_with("mvnw") => {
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
            && !matches!(paths::name(&path), "gradlew" | "mvnw");
        let is_there = is_built || is_generated(&path) || tree.is_in_submodule(&path) || self.is_ignored(&path);
        self.record(if is_there { Kind::Script } else { Kind::Dangling }, line(&[&path], &words[1..]), shell);
        true
    }

    pub(super) fn is_ignored(&self, path: &str) -> bool {
        *self.facts.once("is ignored by git", path, || {
            let text = self.facts.tree.text(".gitignore");
            let may_match = |rule: &&str| {
                let literal = rule.trim().trim_start_matches('!').split(['[', '{', '\\']).next().unwrap_or_default();
                !rule.trim().is_empty() && literal.split(['/', '*', '?']).all(|piece| path.contains(piece))
            };
            if text.lines().nth(MAX_IGNORE_RULES).is_some() {
                let message = "it has more than the limit of 10,000 lines; the rest are not read";
                self.facts.tree.warn(".gitignore", MAX_IGNORE_RULES + 1, message);
            }
            IgnoreRules::new(text.lines().take(MAX_IGNORE_RULES).filter(may_match)).rule_for(path).is_some()
        })
    }

    pub(super) fn call_script(&mut self, path: &'a str, arguments: Option<&[String]>, shell: &Shell<'a>) {
        let start = self.graph.invocations.len();
        self.record(Kind::Script, line(&[path], arguments.unwrap_or_default()), shell);
        let is_opaque = crate::facts::layout::is_vendored(path) || paths::name(path) == "configure";
        if is_opaque || !self.is_new_call(format!("script {path} {arguments:?} {}", shell.directory), &shell.failure) {
            return;
        }
        let mut inner = Shell { script: path, ..shell.called(arguments) };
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
            for command in embedded::commands(path, &self.facts.code(path)) {
                self.run_text(&command, &mut inner.clone());
            }
        }
        let verb = arguments.and_then(<[String]>::first).filter(|it| super::purpose_of(it).is_some());
        self.assign_purpose(start, verb.map_or(paths::stem(path), String::as_str));
    }

    pub(super) fn run_interpreter(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let program = words[0].as_str();
        let value_flags: &[&str] = match program {
            "sh" | "bash" | "zsh" | "dash" => &["-o", "-O", "-euo", "-eo"],
            "pwsh" | "powershell" => &["-ExecutionPolicy"],
            "python" => &["-W", "-X", "--source", "--rcfile", "--include", "--omit", "--context", "--data-file"],
            "node" | "tsx" | "ts-node" | "jiti" | "esno" | "zx" | "vite-node" => &[
                "-r",
                "--require",
                "--import",
                "--loader",
                "--env-file",
                "--conditions",
                "--tsconfig",
                "--project",
                "-P",
            ],
            "php" => &["-d"],
            "ruby" => &["-I", "-r"],
            "perl" | "tclsh" | "lua" | "elixir" | "Rscript" => &[],
            "dotnet" if words.get(1).is_some_and(|it| it == "cake" || it.ends_with(".cs")) => {
                let script = self
                    .script_at(&words[1], shell)
                    .or_else(|| self.facts.tree.first(&shell.directory, &["build.cake"]));
                return script.map(|path| self.call_script(path, Some(&[]), shell)).is_some();
            }
            _ => return false,
        };
        let (flags, rest) = split_flags(&words[1..], value_flags);
        let Some(first) = rest.first().filter(|_| program != "node" || !has_flag(flags, &["--test"])) else {
            return false;
        };
        let ends_with =
            |letter: char| flags.iter().any(|flag| !flag.starts_with("--") && flag.len() < 6 && flag.ends_with(letter));
        let is_shell = matches!(program, "sh" | "bash" | "zsh" | "dash" | "pwsh" | "powershell");
        let interpreter = is_shell.then(|| ShellOptions::of_command(words[..=flags.len()].iter().map(String::as_str)));
        let shell = &Shell { interpreter, ..shell.clone() };
        match program {
            _ if is_shell && (ends_with('c') || has_flag(flags, &["-Command"])) => self.run_inline(first, shell),
            "python" if ends_with('m') => {
                let module = first.trim_end_matches(".__main__").replace("pre_commit", "pre-commit");
                let is_own = !self.is_known_program(&module)
                    && self.facts.apps().parts().any(|it| {
                        self.facts.import_names(it).iter().any(|name| module.split('.').next() == Some(name))
                    });
                if is_own {
                    self.record(Kind::Script, rest.to_vec(), shell);
                } else {
                    self.run_inner(
                        &line(&[if module == "build" { "pyproject-build" } else { &module }], &rest[1..]),
                        shell,
                    )
                }
            }
            "node" if has_flag(flags, &["--run"]) => {
                self.run_task(Runner::Npm, first, super::arguments::split_dashes(rest).1, shell)
            }
            "php" | "node" | "python" | "ruby"
                if ends_with('r') || ends_with('e') || ends_with('c') || ends_with('p') =>
            {
                let copies = embedded::commands(shell.path, first).into_iter().filter(|it| it.text.starts_with("cp "));
                copies.for_each(|copy| self.run_inline(&copy.text, shell));
            }
            _ if is_unknown(first) && self.script_at(first, shell).is_none()
                || flag_values(flags, &["-S"]).len() == 1 =>
            {
                return false;
            }
            _ => {
                let with_extension = ["", ".js", ".ts", ".mjs", "/index.js"]
                    .iter()
                    .map(|it| format!("{first}{it}"))
                    .find(|it| self.script_at(it, shell).is_some());
                let script = with_extension.unwrap_or_else(|| first.clone());
                self.run_inner(
                    &line(&[&if script.contains('/') { script } else { format!("./{script}") }], &rest[1..]),
                    shell,
                );
            }
        }
        true
    }
}
