//! Calls of pre-commit, lefthook and lint-staged, followed into the hooks that they run.

use super::arguments::{CommandLine, flag_values, operands};
use super::walker::{Call, Shell, Walker};
use super::{Kind, is_unknown};
use crate::catalog::{HookReader, Program};
use crate::facts::tasks::hooks::{Hook, PRE_COMMIT_FILES};

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_hook_runner(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        let Some(form) = program.hooks.as_ref().filter(|_| !CommandLine::parse(words).only_prints()) else {
            return false;
        };
        let before_paths = words[1..].split(|word| form.paths_flags.has(word)).next().unwrap_or_default();
        let given = operands(before_paths, program);
        let has_its_verb = given.first().is_none_or(|verb| *verb == form.verb);
        let hooks = match (form.reader, &given[..]) {
            (HookReader::PreCommit, _) if has_its_verb => {
                let named = flag_values(words, &program.file_flags).pop().and_then(|it| self.script_at(it, shell));
                let Some(config) = named.or_else(|| self.facts.tree.nearest(&shell.directory, &PRE_COMMIT_FILES))
                else {
                    self.record(Kind::Dangling, words.to_vec(), shell);
                    return true;
                };
                let stage = flag_values(words, &form.stage_flags).pop().unwrap_or("pre-commit");
                let mut skipped = flag_values(words, &form.skip_flags);
                skipped.extend(form.skip_variables.iter().filter_map(|name| shell.variables.get(name)));
                let ids: Vec<&str> = given.iter().skip(1).copied().filter(|id| !is_unknown(id)).collect();
                let runs = |hook: &Hook<'a>| {
                    (hook.stages.is_empty() || hook.stages.iter().any(|it| stage.ends_with(it.as_str())))
                        && (ids.is_empty() || ids.contains(&hook.id.as_str()))
                        && !skipped.iter().flat_map(|list| list.split(',')).any(|id| id.trim() == hook.id)
                };
                self.facts.pre_commit_hooks(config).into_iter().filter(runs).collect()
            }
            (HookReader::Lefthook, [_, stage, ..]) if has_its_verb => {
                let hooks = self.facts.lefthook_hooks().into_iter();
                hooks.filter(|hook| hook.stages.iter().any(|it| it == stage)).collect()
            }
            (HookReader::LintStaged, _) => self.facts.lint_staged_hooks(&shell.directory),
            _ => return false,
        };
        self.record(Kind::Task, words.to_vec(), shell);
        if self.is_new_call(Call::Hooks { words: words.into(), directory: shell.directory.clone() }, &shell.failure) {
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
