//! Decides what a command line is: a wrapper, a task runner, a script, a known tool or something else.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::arguments::{flag_values, has_flag, operands};
use super::walker::{Shell, Walker};
use super::{Kind, is_unknown, locate};
use crate::catalog::{Reach, Role, Tool};
use crate::facts::loss::Loss;
use crate::facts::tsconfig::Setting;
use crate::pattern::{regex, wildcard};

/// Shell and host utilities. None of them tests, lints or builds, whatever task it stands in.
const UTILITIES: &str = ": [ [[ apk apt apt-get asdf awk base64 basename break brew cat cd chmod choco chown clear cmp \
    command continue corepack cp cpy curl cut date declare del del-cli df diff dirname dnf docker du echo egrep env exit \
    export false find fnm gh git grep gzip hash head husky id jq kill ln local ls md5sum mkdir mkdirp mktemp mv nproc nvm \
    open pacman pkill podman premove printenv printf ps pwd pyenv rbenv read readlink readonly realpath return rg rimraf \
    rm rmdir rsync rustup rvm sdk sed seq service set sha256sum shasum shopt shx sleep sort ssh stat sysctl systemctl tail tar \
    tee test touch tput tr trap tree true type ulimit umask uname uniq unset unzip wait wc wget which whoami winget yq yum zip \
    Write-Host Write-Output";

/// Flags that take a value before a subcommand, in the programs that have subcommands.
const COMMON_VALUE_FLAGS: [&str; 14] = [
    "-C",
    "-c",
    "--config",
    "-f",
    "--file",
    "-p",
    "--project",
    "--project-name",
    "--profile",
    "--env-file",
    "--color",
    "--directory",
    "-Z",
    "--cwd",
];

pub(super) fn is_utility(program: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| UTILITIES.split(' ').collect());
    NAMES.contains(program)
}

/// The name under which a program is known, however it is installed or spelled.
pub(super) fn program_name(written: &str) -> &str {
    let name = written.rsplit(['/', '\\']).next().unwrap_or(written);
    let name = [".exe", ".cmd", ".bat", ".phar"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    // A package's own entry point, as in `node node_modules/jest/bin/jest.js`.
    let name = name.strip_suffix(".js").filter(|_| written.contains("node_modules/")).unwrap_or(name);
    // A prefix variable, as in `${BIN}pytest`, leaves the name readable.
    let name = regex!(r"^\$[A-Z_]+([a-z].*)").captures(name).and_then(|it| it.get(1)).map_or(name, |it| it.as_str());
    let versioned = regex!(r"^(python|pip|php|ruby|tclsh|clang-format|clang-tidy|clang|gcc|g\+\+)-?\d[\d.]*$");
    match versioned.captures(name).and_then(|it| it.get(1)).map_or(name, |it| it.as_str()) {
        "gradlew" => "gradle",
        "mvnw" | "mvnd" => "mvn",
        "gmake" => "make",
        "py" => "python",
        "cross" => "cargo",
        "prek" => "pre-commit",
        "py.test" => "pytest",
        name => name,
    }
}

/// How many operands the command pattern takes up, if the words match it.
pub(super) fn matched_length(pattern: &str, words: &[String], tool: &Tool) -> Option<usize> {
    let second = pattern.split(' ').nth(1).filter(|word| !word.starts_with('-'));
    if second.is_some_and(|verb| !words.iter().any(|word| wildcard(verb, word))) {
        return None;
    }
    let (flags, verbs): (Vec<&str>, Vec<&str>) = pattern.split(' ').partition(|word| word.starts_with('-'));
    let value_flags: Vec<&str> =
        COMMON_VALUE_FLAGS.into_iter().chain(tool.value_flags.iter().map(String::as_str)).collect();
    let given = operands(&words[1..], &value_flags);
    let matches = verbs.first() == Some(&words[0].as_str())
        && verbs[1..].iter().enumerate().all(|(index, verb)| given.get(index).is_some_and(|word| wildcard(verb, word)))
        && flags.iter().all(|flag| has_flag(words, &[flag]));
    matches.then(|| verbs.len() - 1)
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn run(&mut self, words: &[String], shell: Shell<'a>) {
        let Some(written) = words.first().filter(|_| self.may_continue(&shell)) else { return };
        self.keep(program_name(written), &words[1..], &shell);
        if self.run_script(words, &shell) {
            return;
        }
        let mut words = words.to_vec();
        program_name(written).clone_into(&mut words[0]);
        let is_followed = self.run_wrapped(&words, &shell)
            || self.run_interpreter(&words, &shell)
            || self.run_node(&words, &shell)
            || self.run_task_runner(&words, &shell)
            || self.run_hook_runner(&words, &shell)
            || self.run_jvm_build(&words, &shell)
            || self.run_in_container(&words, &shell);
        if !is_followed {
            self.record_program(words, &shell);
        }
    }

    /// Runs the command that a wrapper was given.
    pub(super) fn run_inner(&mut self, words: &[String], shell: &Shell<'a>) {
        self.run(words, Shell { nesting: shell.nesting + 1, ..shell.clone() });
    }

    pub(super) fn tools_for(&self, words: &[String]) -> Vec<&'a Tool> {
        let arguments = words[1..].join(" ");
        if !self.is_known_program(&words[0])
            || regex!(
                r"(?:^| )(?:--version|--help|-h|--init|--print-config|--show-config)(?: |$)|^(?:-V|version|help|init)$"
            )
            .is_match(&arguments)
        {
            return Vec::new();
        }
        let matches = |tool: &&Tool| {
            !(tool.is_added && is_utility(&words[0]))
                && tool.command_patterns().iter().any(|pattern| matched_length(pattern, words, tool).is_some())
                && tool.when.as_ref().is_none_or(|pattern| pattern.is_match(&arguments))
                && !tool.unless.as_ref().is_some_and(|pattern| pattern.is_match(&arguments))
        };
        self.facts.catalog.tools_of(&words[0]).filter(matches).collect()
    }

    pub(super) fn is_known_program(&self, program: &str) -> bool {
        self.facts.catalog.tools_of(program).next().is_some()
    }

    /// Whether a TypeScript compiler run writes files, and so builds.
    fn emits(&self, words: &[String], directory: &str) -> bool {
        let named = flag_values(words, &["-p", "--project"])
            .pop()
            .and_then(|it| self.facts.tsconfig_at(&locate(directory, it)?));
        let config = named.or_else(|| self.facts.tree.nearest(directory, &["tsconfig.json"]));
        !config.is_some_and(|it| matches!(self.facts.compiler_option(it, "noEmit", |_| false), Setting::Set(link) if link.text.ends_with("true")))
    }

    pub(super) fn record_program(&mut self, words: Vec<String>, shell: &Shell<'a>) {
        let mut tools = self.tools_for(&words);
        tools.retain(|tool| {
            tool.reach != Reach::Tsconfig || !tool.has_role(Role::Build) || self.emits(&words, &shell.directory)
        });
        tools.retain(|tool| !self.facts.lacks_manifest(&words[0], tool));
        tools.retain(|tool| !self.facts.is_removed_command(tool, &words, &shell.directory));
        let configured_loss = tools.iter().find_map(|tool| self.facts.configured_loss(tool, &words, &shell.directory));
        let does_nothing =
            is_utility(&words[0]) || is_unknown(&words[0]) || self.is_known_program(&words[0]) && !is_launcher(&words);
        let kind = if tools.is_empty() && does_nothing { Kind::Utility } else { Kind::Program };
        let forgiving = words.iter().find(|word| {
            matches!(
                word.as_str(),
                "--exit-zero" | "--no-exit-on-warn" | "--no-exit-on-error" | "--issues-exit-code=0" | "--no-fail"
            )
        });
        let loss = forgiving.map(|switch| Loss::by_setting(switch, shell.path, shell.line));
        let invocation = self.record(kind, words, shell);
        invocation.tools = tools;
        invocation.failure = invocation.failure.lost(loss.or(configured_loss));
    }
}

/// A known program that is used to start something of the repository's own.
fn is_launcher(words: &[String]) -> bool {
    matches!(words[0].as_str(), "node" | "deno" | "bun" | "python" | "dotnet" | "ruby" | "php")
        && words.len() > 1
        && !words[1].starts_with("--v")
}
