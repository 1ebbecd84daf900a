//! Programs whose job is to run another: `npx`, `uv run`, `bundle exec`, `env` and the like.

use super::arguments::{flag_values, has_flag, line, split_dashes, split_flags};
use super::is_unknown;
use super::walker::{Shell, Walker};
use crate::pattern::regex;

struct Wrapper {
    /// Its program and subcommand words.
    prefix: &'static str,
    value_flags: &'static [&'static str],
    /// Whether it downloads what it runs.
    fetches: bool,
}

const fn runs(prefix: &'static str, value_flags: &'static [&'static str]) -> Wrapper {
    Wrapper { prefix, value_flags, fetches: false }
}

const fn fetches(prefix: &'static str, value_flags: &'static [&'static str]) -> Wrapper {
    Wrapper { prefix, value_flags, fetches: true }
}

const UV_FLAGS: &[&str] = &[
    "--with",
    "-w",
    "--with-requirements",
    "--with-editable",
    "--from",
    "--python",
    "-p",
    "--group",
    "--only-group",
    "--no-group",
    "--extra",
    "--package",
    "--project",
    "--directory",
    "--env-file",
    "--resolution",
    "--index",
    "--exclude-newer",
    "--color",
    "--config-file",
    "--python-platform",
    "--upgrade-package",
];
const NPX_FLAGS: &[&str] = &["-p", "--package", "--prefix", "--registry"];
const COVERAGE_FLAGS: &[&str] = &[
    "--reporter",
    "-r",
    "--lines",
    "--branches",
    "--functions",
    "--statements",
    "--exclude",
    "-x",
    "--include",
    "-n",
    "--require",
    "--config",
    "-c",
    "--src",
    "-o",
    "--temp-directory",
    "--reports-dir",
    "--report-dir",
];

const WRAPPERS: &[Wrapper] = &[
    runs("sudo", &["-u", "-g"]),
    runs("env", &["-u", "-C"]),
    runs("exec", &[]),
    runs("command", &[]),
    runs("time", &["-f", "-o"]),
    runs("nice", &["-n"]),
    runs("nohup", &[]),
    runs("timeout *", &["-s", "-k"]),
    runs("retry", &["-n", "--times"]),
    runs("xargs", &["-n", "-P", "-I", "-L", "-d"]),
    runs("xvfb-run", &["-s", "-n", "--server-args"]),
    runs("cross-env", &[]),
    runs("env-cmd", &["-f", "-e"]),
    runs("dotenv", &["-e", "-c", "-v", "-f"]),
    runs("dotenvx run", &["-f", "--env-file"]),
    runs("c8", COVERAGE_FLAGS),
    runs("nyc", COVERAGE_FLAGS),
    fetches("npx", NPX_FLAGS),
    fetches("pnpx", NPX_FLAGS),
    fetches("bunx", NPX_FLAGS),
    fetches("uvx", UV_FLAGS),
    fetches("uv tool run", UV_FLAGS),
    fetches("pipx run", &["--spec", "--python"]),
    fetches("dnx", &[]),
    runs("uv run", UV_FLAGS),
    runs("poetry run", &["-C", "--directory", "-P", "--project"]),
    runs("pipenv run", &[]),
    runs("conda run", &["-n", "--name"]),
    runs("bundle exec", &[]),
    runs("appraisal", &[]),
    runs("spring", &[]),
    runs("composer exec", &[]),
    runs("go tool", &["-modfile"]),
    runs("dotnet tool run", &[]),
    runs("rustup run *", &[]),
    runs("devbox run", &[]),
    runs("direnv exec *", &[]),
    runs("sail", &[]),
    runs("ddev exec", &[]),
];

impl Wrapper {
    /// Its own flags, and the command after them.
    fn unwrap<'w>(&self, words: &'w [String]) -> Option<(Vec<String>, &'w [String])> {
        let mut prefix = self.prefix.split(' ');
        let (mut flags, mut rest) = (Vec::new(), words.get(1..).filter(|_| prefix.next() == Some(&words[0]))?);
        for expected in prefix.map(Some).chain([None]) {
            let (before, after) = split_flags(rest, self.value_flags);
            flags.extend_from_slice(before);
            rest = match expected {
                Some(word) => after.get(1..).filter(|_| word == "*" || after[0] == word)?,
                None => after,
            };
        }
        // An unknown word before the command is a variable that holds more flags.
        while rest.len() > 1 && is_unknown(&rest[0]) && !rest[0].contains(['/', '=', '@']) {
            rest = split_flags(&rest[1..], self.value_flags).1;
        }
        Some((flags, rest))
    }
}

/// The program that a fetched package such as `@biomejs/biome@2` or `example.org/cmd/lint/v2@latest` provides.
pub(super) fn program_of_package(package: &str) -> &str {
    let unversioned = regex!(r"^@?[^@=<>\[]+").find(package).map_or(package, |it| it.as_str());
    let name = unversioned.rsplit('/').find(|segment| !regex!(r"^v\d+$").is_match(segment)).unwrap_or(unversioned);
    if name == "typescript" { "tsc" } else { name }
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_wrapped(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let Some((wrapper, (flags, inner))) = WRAPPERS.iter().find_map(|it| Some((it, it.unwrap(words)?))) else {
            return self.run_irregular_wrapper(words, shell);
        };
        if words[0] == "command" && has_flag(&flags, &["-v", "-V"]) {
            return false;
        }
        if !self.tools_for(words).is_empty() {
            self.record_program(words.to_vec(), shell);
        }
        let mut shell = shell.clone();
        let assignments = inner.iter().map_while(|word| {
            word.split_once('=').filter(|(name, _)| regex!(r"^\w+$").is_match(name) && !word.contains("=="))
        });
        let mut inner = inner[assignments.map(|(name, value)| shell.set(name, value.to_owned())).count()..].to_vec();
        let Some(program) = inner.first_mut() else { return true };
        if wrapper.fetches && !program.starts_with('.') {
            *program = program_of_package(program).to_owned();
        }
        shell.fetched |= wrapper.fetches && !has_flag(&flags, &["--no-install", "--no"])
            || flag_values(&flags, &["--with"]).iter().any(|it| program_of_package(it) == program);
        if let Some(directory) = flag_values(&flags, &["--directory", "-C"]).pop() {
            shell.directory = self.directory_at(directory, &shell);
        }
        if words[0] == "sail" && inner[0] == "test" {
            inner.insert(0, "artisan".to_owned());
        }
        let is_module = has_flag(&flags, &["-m", "--module"]) && words[0] == "uv";
        self.run_inner(&if is_module { line(&["python", "-m"], &inner) } else { inner }, &shell);
        true
    }

    fn run_irregular_wrapper(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let after =
            |flags: &[&str]| words.iter().position(|word| flags.contains(&word.as_str())).map(|at| &words[at + 1..]);
        let verb = words.get(1).map_or("", String::as_str);
        let (inner, fetched) = match (words[0].as_str(), verb) {
            ("mise", "exec" | "x") => (split_dashes(words).1.to_vec(), true),
            ("nix", "develop" | "shell") => (after(&["-c", "--command"]).unwrap_or_default().to_vec(), true),
            ("nix-shell", _) => (line(&["sh", "-c"], after(&["--run"]).unwrap_or_default()), true),
            ("find", _) if has_flag(words, &["-exec"]) => {
                let command =
                    after(&["-exec"]).unwrap_or_default().iter().take_while(|word| !matches!(word.as_str(), ";" | "+"));
                (command.map(|word| if word == "{}" { verb.to_owned() } else { word.clone() }).collect(), false)
            }
            ("coverage", "run") => (line(&["python"], &words[2..]), false),
            ("go", "run") => match split_flags(&words[2..], &["-tags", "-modfile", "-mod"]).1 {
                [package, rest @ ..] if regex!(r"^\w[\w-]*\.\w[\w.]*/").is_match(package) => {
                    (line(&[program_of_package(package)], rest), true)
                }
                _ => return false,
            },
            ("dotnet", tool) if self.tools_for(words).is_empty() && self.is_known_program(tool) => {
                (words[1..].to_vec(), false)
            }
            _ => return false,
        };
        let mut shell = Shell { fetched: shell.fetched || fetched, ..shell.clone() };
        // Only with `+` does find pass a failure on.
        if words[0] == "find" && words.iter().any(|word| word == ";") {
            shell.lose_by("-exec … ;");
        }
        self.run_inner(&inner, &shell);
        true
    }
}
