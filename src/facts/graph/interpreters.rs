//! Programs that run a file, a module or a piece of code: `bash`, `python`, `node` and the like.

use super::arguments::{has_flag, line, split_dashes, split_flags};
use super::walker::{Shell, Walker};
use super::{Kind, is_unknown};
use crate::catalog::Program;
use crate::facts::tasks::{Runner, embedded};
use crate::parse::shell::ShellOptions;

/// Like `has_flag`, where a short flag may also end a group of them, as `-c` does in `-ec`.
fn has_flag_or_group(flags: &[String], wanted: &[String]) -> bool {
    let is_group = |flag: &&String| flag.starts_with('-') && !flag.starts_with("--") && flag.len() < 6;
    let letters = || wanted.iter().filter(|flag| flag.len() == 2).map(|flag| &flag[1..]);
    has_flag(flags, wanted) || flags.iter().filter(is_group).any(|group| letters().any(|it| group.ends_with(it)))
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_interpreter(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        let Some(form) = &program.interpreter else { return false };
        let (flags, rest) = split_flags(&words[1..], program);
        let Some(first) = rest.first().filter(|_| !has_flag(flags, &form.tool_flags)) else { return false };
        let own_words = words[..=flags.len()].iter().map(String::as_str);
        let shell = &Shell { interpreter: form.is_shell.then(|| ShellOptions::of_command(own_words)), ..shell.clone() };
        let is_code = has_flag_or_group(flags, &form.code_flags);
        if is_code && form.is_shell {
            self.run_inline(first, shell);
        } else if has_flag_or_group(flags, &form.module_flags) {
            let module = first.trim_end_matches(".__main__");
            if self.is_own_module(module) {
                self.record(Kind::Script, rest.to_vec(), shell);
            } else {
                let name = form.module_programs.get(module).map_or(module, String::as_str);
                self.run_inner(&line(&[name], &rest[1..]), shell);
            }
        } else if has_flag(flags, &form.script_flags) {
            self.run_task(Runner::Npm, first, split_dashes(rest).1, shell);
        } else if is_code {
            // Setup scripts copy the example configuration this way.
            for copy in embedded::commands(shell.path, first).iter().filter(|it| it.text.starts_with("cp ")) {
                self.run_inline(&copy.text, shell);
            }
        } else if is_unknown(first) && self.script_at(first, shell).is_none() {
            return false;
        } else {
            let endings = std::iter::once("").chain(form.script_endings.iter().map(String::as_str));
            let found = endings.map(|ending| format!("{first}{ending}")).find(|it| self.script_at(it, shell).is_some());
            let script = found.unwrap_or_else(|| first.clone());
            let path = if script.contains('/') { script } else { format!("./{script}") };
            self.run_inner(&line(&[&path], &rest[1..]), shell);
        }
        true
    }

    fn is_own_module(&self, module: &str) -> bool {
        let package = module.split('.').next().unwrap_or(module);
        let mut parts = self.facts.apps().parts();
        !self.is_known_program(module)
            && parts.any(|part| self.facts.import_names(part).iter().any(|name| name == package))
    }
}
