//! Turborepo and Nx, which run a task in the members that define it.

use crate::catalog::Program;
use crate::facts::graph::Kind;
use crate::facts::graph::arguments::{flag_values, line, operands, split_dashes};
use crate::facts::graph::walker::{Shell, Walker};
use crate::facts::tsconfig::JAVASCRIPT;

impl<'a> Walker<'_, 'a> {
    pub(super) fn turbo(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) {
        let (own, passed) = split_dashes(words);
        let members = self.selected(&flag_values(own, &["--filter", "-F"]), shell);
        let root = self.facts.workspace_around(&shell.directory, JAVASCRIPT).map_or("", |it| it.dir);
        let config = self.facts.tree.first(root, &["turbo.json", "turbo.jsonc"]).map(|path| self.facts.tree.data(path));
        let tasks =
            config.as_ref().map_or(crate::parse::Node::absent(), |config| config["tasks"].or(&config["pipeline"]));
        let named = operands(own, program);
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

    pub(super) fn nx(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        let given = operands(words, program);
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
