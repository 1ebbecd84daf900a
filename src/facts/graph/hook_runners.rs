//! Calls of pre-commit, lefthook and lint-staged, followed into the hooks that they run.

use super::Kind;
use super::arguments::{flag_values, operands};
use super::walker::{Shell, Walker};
use crate::facts::tasks::hooks::{Hook, PRE_COMMIT_FILES};

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_hook_runner(&mut self, words: &[String], shell: &Shell<'a>) -> bool {
        let value_flags = [
            "-c",
            "--config",
            "--from-ref",
            "--to-ref",
            "--hook-stage",
            "--stage",
            "--color",
            "--skip",
            "--origin",
            "--source",
            "-s",
            "-o",
        ];
        let given = operands(words[1..].split(|word| word == "--files").next().unwrap_or_default(), &value_flags);
        let hooks = match (words[0].as_str(), &given[..]) {
            ("pre-commit", [] | ["run", ..]) if !words.iter().any(|it| it == "--version") => {
                let named = flag_values(words, &["-c", "--config"]).pop().and_then(|it| self.script_at(it, shell));
                let Some(config) = named.or_else(|| self.facts.tree.nearest(&shell.directory, &PRE_COMMIT_FILES))
                else {
                    self.record(Kind::Dangling, words.to_vec(), shell);
                    return true;
                };
                let stage = flag_values(words, &["--hook-stage", "--stage"]).pop().unwrap_or("pre-commit");
                let skipped = [
                    flag_values(words, &["--skip"]).join(","),
                    shell.variables.get("SKIP").cloned().unwrap_or_default(),
                ]
                .join(",");
                let ids: Vec<&str> = given.iter().skip(1).copied().filter(|id| !super::is_unknown(id)).collect();
                let runs = |hook: &Hook<'a>| {
                    (hook.stages.is_empty() || hook.stages.iter().any(|it| stage.ends_with(it.as_str())))
                        && (ids.is_empty() || ids.contains(&hook.id.as_str()))
                        && !skipped.split(',').any(|id| id.trim() == hook.id)
                };
                self.facts.pre_commit_hooks(config).into_iter().filter(runs).collect()
            }
            ("lefthook", ["run", stage, ..]) => {
                self.facts.lefthook_hooks().into_iter().filter(|it| it.stages.iter().any(|it| it == stage)).collect()
            }
            ("lint-staged" | "nano-staged", _) => self.facts.lint_staged_hooks(&shell.directory),
            _ => return false,
        };
        self.record(Kind::Task, words.to_vec(), shell);
        if self.is_new_call(format!("hooks {words:?} {}", shell.directory), &shell.failure) {
            hooks.iter().for_each(|hook| self.run_hook(hook, shell));
        }
        true
    }

    pub(super) fn run_hook(&mut self, hook: &Hook<'a>, shell: &Shell<'a>) {
        let (directory, filter) = (hook.directory.clone(), hook.filter.clone());
        self.run_text(
            &hook.script,
            &mut Shell { directory, filter, fetched: hook.fetched, is_hook: true, ..shell.called(Some(&[])) },
        );
    }
}
