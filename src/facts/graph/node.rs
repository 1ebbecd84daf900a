//! JavaScript package managers and monorepo runners, and their fan-out over workspace members.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::arguments::{flag_values, has_flag, line, operands, split_dashes, split_flags};
use super::walker::{Shell, Walker};
use super::wrappers::program_of_package;
use super::{Kind, is_unknown};
use crate::facts::Memo;
use crate::facts::tasks::Runner;
use crate::facts::tsconfig::JAVASCRIPT;
use crate::paths;
use crate::pattern::{compile, wildcard};

const VALUE_FLAGS: [&str; 16] = [
    "--prefix",
    "-C",
    "--dir",
    "--cwd",
    "--filter",
    "-F",
    "--workspace",
    "--workspace-concurrency",
    "--reporter",
    "--loglevel",
    "--include",
    "--exclude",
    "--from",
    "-j",
    "--jobs",
    "--env-file",
];

/// What pnpm, yarn and bun do themselves. Any other word is a script or a program.
const BUILT_IN: &str = "add approve-builds audit bin cache ci clean-install config constraints create dedupe deploy dev-install doctor env explain fetch \
    global i import info init install licenses link list ln login ls node npm outdated pack patch patch-commit plugin pm policies prune \
    publish rebuild remove rm root self-update set setup store un uninstall unlink up update upgrade upgrade-interactive version view why workspaces";

/// The command line of npm, pnpm, yarn or bun.
struct ManagerCall<'w> {
    /// The manager's own.
    flags: Vec<String>,
    /// The words that lead up to the script's name, such as `run` or `exec`.
    verbs: Vec<&'w str>,
    /// The member that `yarn workspace` names.
    filters: Vec<String>,
    /// From the script's or subcommand's name on.
    rest: &'w [String],
    /// The arguments that the script gets.
    passed: Vec<String>,
}

impl<'w> ManagerCall<'w> {
    fn parse(words: &'w [String]) -> Self {
        let manager = words[0].as_str();
        let value_flags: Vec<&str> = VALUE_FLAGS.into_iter().chain((manager == "npm").then_some("-w")).collect();
        let (mut flags, mut verbs, mut rest) = (Vec::new(), Vec::new(), &words[1..]);
        let mut filters: Vec<String> = Vec::new();
        // Flags may stand before and between the words that lead up to the script's name.
        loop {
            let (before, after) = split_flags(rest, &value_flags);
            flags.extend_from_slice(before);
            rest = match after {
                [verb, name, tail @ ..] if verb == "workspace" && manager == "yarn" => {
                    filters.push(name.clone());
                    tail
                }
                [verb, tail @ ..]
                    if matches!(
                        verb.as_str(),
                        "run" | "run-script" | "recursive" | "exec" | "x" | "dlx" | "foreach"
                    ) && !verbs.contains(&"run") =>
                {
                    verbs.push(verb.as_str());
                    tail
                }
                [verb, next, ..] if verb == "workspaces" && matches!(next.as_str(), "foreach" | "run") => {
                    verbs.push("recursive");
                    &after[1..]
                }
                _ => break rest = after,
            };
        }
        // npm keeps the flags after the script's name for itself.
        let (own, passed) = if manager == "npm" && !verbs.contains(&"exec") {
            split_dashes(rest.get(1..).unwrap_or_default())
        } else {
            (&[][..], rest.get(1..).unwrap_or_default())
        };
        flags.extend_from_slice(own);
        let passed: Vec<String> = operands(own, &value_flags)
            .into_iter()
            .map(str::to_owned)
            .chain(passed.iter().filter(|it| *it != "--").cloned())
            .collect();
        Self { flags, verbs, filters, rest, passed }
    }
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_node(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let rest = &words[1..];
        let verb = rest.first().map_or("", String::as_str);
        match (words[0].as_str(), verb) {
            ("npm" | "pnpm" | "yarn" | "bun", _) => self.package_manager(words, shell),
            ("vp", "run") => self.package_manager(&line(&["pnpm"], rest), shell),
            ("nr", _) => self.package_manager(&line(&["pnpm", "run"], rest), shell),
            ("turbo", "prune" | "gen" | "login" | "link" | "ls" | "daemon" | "telemetry" | "boundaries" | "query") => {
                return false;
            }
            ("turbo", _) => self.turbo(rest, shell),
            ("nx", _) => return self.nx(rest, shell),
            ("lerna", "run") => {
                let members = self.selected(&flag_values(rest, &["--scope"]), shell);
                operands(&rest[1..], &["--scope", "--ignore", "--concurrency"])
                    .into_iter()
                    .take(1)
                    .for_each(|it| self.fan_out(&members, it, split_dashes(rest).1, shell));
            }
            ("npm-run-all" | "npm-run-all2" | "run-s" | "run-p", _) => {
                operands(split_dashes(rest).0, &["--max-parallel"])
                    .into_iter()
                    .for_each(|it| self.scripts_matching(it, shell))
            }
            ("concurrently" | "conc" | "start-server-and-test", _) => {
                for command in operands(
                    rest,
                    &["-n", "--names", "-c", "--prefix-colors", "-p", "--prefix", "-s", "--success", "-m"],
                ) {
                    match command
                        .split_once(':')
                        .filter(|(manager, _)| matches!(*manager, "npm" | "pnpm" | "yarn" | "bun"))
                    {
                        Some((_, pattern)) => {
                            self.scripts_matching(pattern.split('(').next().unwrap_or(pattern), shell)
                        }
                        None if self.defines_script(command, shell) => self.run_task(Runner::Npm, command, &[], shell),
                        None => self.run_inline(command, shell),
                    }
                }
            }
            _ => return false,
        }
        true
    }

    fn defines_script(&self, name: &str, shell: &Shell<'a>) -> bool {
        self.facts.task_file_for(&shell.directory, Runner::Npm).is_some_and(|file| file.defines(name))
    }

    /// Unlike `defines_script`, this does not look in the directories above.
    fn member_defines(&self, member: &str, name: &str) -> bool {
        self.facts.task_file(member, Runner::Npm).is_some_and(|file| file.defines(name))
    }

    /// Runs the scripts that `lint:*`, `/^lint:/` or `lint --fix` names.
    fn scripts_matching(&mut self, written: &str, shell: &Shell<'a>) {
        let words: Vec<String> = written.split(' ').filter(|it| *it != "--").map(str::to_owned).collect();
        let Some(pattern) = words.first() else { return };
        let expression = pattern.strip_prefix('/').and_then(|it| compile(it.strip_suffix('/')?).ok());
        let Some(file) = self
            .facts
            .task_file_for(&shell.directory, Runner::Npm)
            .filter(|_| expression.is_some() || pattern.contains('*'))
        else {
            return self.run_task(Runner::Npm, pattern, &words[1..], shell);
        };
        for task in file
            .tasks
            .iter()
            .filter(|it| expression.as_ref().map_or_else(|| wildcard(pattern, &it.name), |e| e.is_match(&it.name)))
        {
            self.call(Runner::Npm, Some(&file), &task.name, &words[1..], shell);
        }
    }

    fn package_manager(&mut self, words: &[String], shell: &Shell<'a>) {
        let manager = words[0].as_str();
        let ManagerCall { flags, verbs, mut filters, rest, passed } = ManagerCall::parse(words);
        let mut shell = self.moved(&flags, &["--prefix", "-C", "--dir", "--cwd"], shell);
        if manager == "pnpm" && has_flag(&flags, &["-w", "--workspace-root"]) {
            self.facts
                .workspace_around(&shell.directory, JAVASCRIPT)
                .map_or("", |it| it.dir)
                .clone_into(&mut shell.directory);
        }
        let filter_flags =
            ["--filter", "-F", "--workspace", "--include", "--from", if manager == "npm" { "-w" } else { "-F" }];
        filters.extend(flag_values(&flags, &filter_flags).into_iter().map(str::to_owned));
        filters.extend(flag_values(&flags, &["--exclude"]).into_iter().map(|it| format!("!{it}")));
        let fans_out = !filters.is_empty()
            || verbs.contains(&"recursive")
            || has_flag(&flags, &["-r", "--recursive", "--workspaces", "-ws", "--ws"]);
        let members = fans_out.then(|| self.selected(&filters.iter().map(String::as_str).collect::<Vec<_>>(), &shell));
        let Some(name) = rest.first().map(String::as_str) else {
            return self.record_program(
                if manager == "yarn" && verbs.is_empty() && !has_flag(&flags, &["-v", "--version"]) {
                    line(&["yarn", "install"], &[])
                } else {
                    words.to_vec()
                },
                &shell,
            );
        };
        let is_run = verbs.iter().any(|verb| verb.starts_with("run"));
        if verbs.iter().any(|verb| matches!(*verb, "exec" | "x" | "dlx")) {
            shell.fetched |= !verbs.contains(&"exec") || manager == "npm";
            let command = line(&[if shell.fetched { program_of_package(name) } else { name }], &passed);
            let directories =
                members.map_or_else(|| vec![shell.directory.clone()], |it| it.into_iter().map(str::to_owned).collect());
            return directories
                .into_iter()
                .for_each(|directory| self.run_inner(&command, &Shell { directory, ..shell.clone() }));
        }
        let name = if matches!(name, "t" | "it" | "cit" | "install-test" | "install-ci-test")
            && !is_run
            && !self.defines_script(name, &shell)
        {
            "test"
        } else {
            name
        };
        let is_built_in = match manager {
            "npm" => !matches!(name, "test" | "start" | "stop" | "restart"),
            "bun" if matches!(name, "test" | "build") => true,
            _ => {
                BUILT_IN.split(' ').any(|it| it == name)
                    && !(matches!(name, "ci" | "setup" | "deploy" | "init")
                        && manager != "bun"
                        && self.defines_script(name, &shell))
            }
        };
        if is_built_in && !is_run {
            self.record_program(line(&[manager], rest), &shell);
        } else if let Some(members) = members {
            self.fan_out(&members, name, &passed, &shell);
        } else if name.starts_with('/') && name.ends_with('/') {
            self.scripts_matching(name, &shell);
        } else if self.defines_script(name, &shell) {
            self.run_task(Runner::Npm, name, &passed, &shell);
        } else if manager != "npm" && self.is_runnable(name, &shell) {
            self.run_inner(
                &line(&if name.contains('.') && manager == "bun" { vec!["node", name] } else { vec![name] }, &passed),
                &shell,
            );
        } else if !has_flag(&flags, &["--if-present"]) {
            self.run_task(Runner::Npm, name, &passed, &shell);
        }
    }

    /// Whether a word that names no script is a file or a dependency's program.
    fn is_runnable(&self, name: &str, shell: &Shell<'a>) -> bool {
        let dirs: Vec<&str> = paths::upward(&shell.directory).collect();
        let from_npm = [JAVASCRIPT.to_owned()];
        let is_node_tool = self
            .facts
            .catalog
            .tools_of(name)
            .any(|tool| self.facts.dependency(&dirs, tool.package_names(), &from_npm).is_some());
        let packages = [name, &format!("*/{name}"), &format!("@{name}*/cli"), &format!("{name}-cli")];
        name.contains(['/', '.']) || is_node_tool || self.facts.dependency(&dirs, &packages, &from_npm).is_some()
    }

    /// The members that the filters select: by name, by directory, or all of them.
    fn selected(&self, filters: &[&str], shell: &Shell<'a>) -> Vec<&'a str> {
        self.selections.get(format!("{filters:?} {}", shell.directory), || self.select(filters, shell))
    }

    fn select<'f>(&self, filters: &[&'f str], shell: &Shell<'a>) -> Vec<&'a str> {
        let Some(workspace) = self.facts.workspace_around(&shell.directory, JAVASCRIPT) else { return Vec::new() };
        let directories: Memo<&str, Rc<BTreeSet<&str>>> = Memo::default();
        let selects = |filter: &'f str, member: &'a str| {
            let filter = filter.trim_start_matches("...").trim_end_matches("...").trim_matches(['^', '{', '}']);
            let by_name = || {
                let named =
                    || ["package.json", "project.json"].iter().find_map(|it| self.facts.package_name(member, it));
                let name = self.facts.member_names.get(member, || named().unwrap_or_default().into());
                wildcard(filter, &name) || wildcard(filter, paths::name(&name))
            };
            let by_path = || {
                // pnpm reads a path from where it is run; turbo and npm, from the workspace's root.
                let bases = BTreeSet::from([shell.directory.as_str(), workspace.dir]).into_iter();
                let named = directories.get(filter, || {
                    Rc::new(bases.flat_map(|base| self.facts.directories_matching(base, filter)).collect())
                });
                paths::upward(member).any(|dir| named.contains(dir) && (dir != workspace.dir || member == dir))
            };
            // A revision in brackets selects whatever changed, which can be any member.
            is_unknown(filter) || filter.starts_with('[') || by_path() || by_name()
        };
        let (negated, named): (Vec<&str>, Vec<&str>) = filters.iter().partition(|it| it.starts_with('!'));
        let is_selected = |member: &&'a str| {
            (named.is_empty() && *member != workspace.dir || named.iter().any(|it| selects(it, member)))
                && !negated.iter().any(|it| selects(&it[1..], member))
        };
        workspace.members.iter().copied().filter(is_selected).collect()
    }

    /// Runs a script in the members that define it. It dangles where none does.
    fn fan_out(&mut self, members: &[&'a str], name: &str, arguments: &[String], shell: &Shell<'a>) {
        let files: Vec<_> = members
            .iter()
            .filter_map(|member| self.facts.task_file(member, Runner::Npm))
            .filter(|file| file.defines(name))
            .collect();
        for file in &files {
            self.call(Runner::Npm, Some(file), name, arguments, shell);
        }
        if files.is_empty() {
            let runnable = members
                .iter()
                .map(|&it| Shell { directory: it.to_owned(), ..shell.clone() })
                .filter(|it| self.is_runnable(name, it))
                .collect::<Vec<_>>();
            runnable.iter().for_each(|shell| self.run_inner(&line(&[name], arguments), shell));
            if runnable.is_empty() {
                self.call(Runner::Npm, None, name, arguments, shell);
            }
        }
    }

    fn turbo(&mut self, words: &[String], shell: &Shell<'a>) {
        let (own, passed) = split_dashes(words);
        let members = self.selected(&flag_values(own, &["--filter", "-F"]), shell);
        let root = self.facts.workspace_around(&shell.directory, JAVASCRIPT).map_or("", |it| it.dir);
        let config = self.facts.tree.first(root, &["turbo.json", "turbo.jsonc"]).map(|path| self.facts.tree.data(path));
        let tasks =
            config.as_ref().map_or(crate::parse::Node::absent(), |config| config["tasks"].or(&config["pipeline"]));
        let named = operands(
            own,
            &["--filter", "-F", "--concurrency", "--cache-dir", "--log-order", "--output-logs", "--ui", "--env-mode"],
        );
        let (mut pending, mut done): (Vec<&str>, Vec<&str>) =
            (named.iter().rev().copied().filter(|it| !matches!(*it, "run" | "watch")).collect(), Vec::new());
        while let Some(task) = pending.pop() {
            if done.contains(&task) {
                continue;
            }
            done.push(task);
            pending.extend(tasks[task]["dependsOn"].texts().into_iter().filter(|it| !it.starts_with('^')));
            let (package, name) = task.split_once('#').unwrap_or(("", task));
            let mut selected = if package.is_empty() { members.clone() } else { self.selected(&[package], shell) };
            if tasks[format!("//#{name}").as_str()].exists() {
                selected.push(root);
            }
            let is_defined = selected.iter().any(|it| self.member_defines(it, name));
            if is_defined || !tasks[task]["dependsOn"].exists() && named.contains(&task) {
                self.fan_out(&selected, name, passed, shell);
            }
        }
    }

    fn nx(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let given = operands(
            words,
            &["-p", "--projects", "--exclude", "--parallel", "--base", "--head", "-c", "--configuration"],
        );
        let (projects, targets): (Vec<&str>, Vec<&str>) = match &given[..] {
            ["run-many" | "affected", rest @ ..] => (
                flag_values(words, &["-p", "--projects"]),
                [rest, &flag_values(words, &["--target", "--targets"])].concat(),
            ),
            ["run", target, ..] => target
                .split_once(':')
                .map_or((Vec::new(), vec![target]), |(project, target)| (vec![project], vec![target])),
            ["format:check", ..] => return (self.run_inner(&line(&["prettier", "--check", "."], &[]), shell), true).1,
            [target, project, ..] if !matches!(*target, "g" | "generate" | "show" | "add" | "migrate" | "release") => {
                (vec![project], vec![target])
            }
            _ => return false,
        };
        let members = self.selected(&projects.iter().flat_map(|it| it.split(',')).collect::<Vec<_>>(), shell);
        for target in targets.iter().flat_map(|it| it.split(',')) {
            // Plugins infer targets, so one that no file defines does not dangle.
            self.record(Kind::Task, line(&["nx", target], &[]), shell);
            let defining: Vec<&str> = members.iter().copied().filter(|it| self.member_defines(it, target)).collect();
            if !defining.is_empty() {
                self.fan_out(&defining, target, &[], shell);
            }
            self.inferred_nx_target(&members, target, shell);
        }
        true
    }

    /// The plugins in `nx.json` give a target to each project that has their tool's configuration.
    fn inferred_nx_target(&mut self, members: &[&'a str], target: &str, shell: &Shell<'a>) {
        let Some(config) = self.facts.tree.nearest(&shell.directory, &["nx.json"]) else { return };
        let inferred = [
            ("@nx/jest", "test", "jest.config.*", "jest"),
            ("@nx/vite", "test", "vite*.config.*", "vitest run"),
            ("@nx/eslint", "lint", "*eslint*", "eslint ."),
            ("@nx/js/typescript", "typecheck", "tsconfig.json", "tsc --build"),
        ];
        for (_, _, marker, command) in inferred
            .into_iter()
            .filter(|(plugin, name, ..)| *name == target && self.facts.code(config).contains(plugin))
        {
            for member in members.iter().filter(|member| self.facts.tree.first(member, &[marker]).is_some()) {
                self.run_inline(command, &Shell { directory: (*member).to_owned(), ..shell.clone() });
            }
        }
    }
}
