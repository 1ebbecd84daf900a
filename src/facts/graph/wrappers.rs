//! Programs whose job is to run another: `npx`, `uv run`, `bundle exec`, `env` and the like.

use super::arguments::{flag_values, has_flag, line, split_flags};
use super::is_unknown;
use super::walker::{Shell, Walker};
use crate::catalog::{Program, Wrapper, grammar};
use crate::pattern::regex;
use crate::support::paths;

/// A command line that fits one of its program's wrappers.
struct Wrapped<'w> {
    own_flags: Vec<String>,
    command: &'w [String],
}

fn unwrap<'w>(words: &'w [String], program: &Program, wrapper: &Wrapper) -> Option<Wrapped<'w>> {
    if wrapper.program.as_ref().is_some_and(|name| *name != words[0]) {
        return None;
    }
    let (mut own_flags, mut rest) = (Vec::new(), &words[1..]);
    for verb in wrapper.verbs.iter() {
        let (flags, after) = split_flags(rest, program);
        own_flags.extend_from_slice(flags);
        rest = after.get(1..).filter(|_| verb == "*" || after[0] == *verb)?;
    }
    if !wrapper.command_after.is_empty() {
        let marker = words.iter().position(|word| wrapper.command_after.has(word));
        return Some(Wrapped { own_flags, command: marker.map_or(&[], |at| &words[at + 1..]) });
    }
    let (flags, mut command) = split_flags(rest, program);
    own_flags.extend_from_slice(flags);
    // An unknown word before the command is a variable that holds more flags.
    while command.len() > 1 && is_unknown(&command[0]) && !command[0].contains(['/', '=', '@']) {
        command = split_flags(&command[1..], program).1;
    }
    let has_its_flag = wrapper.with_flags.is_empty() || has_flag(&own_flags, &wrapper.with_flags);
    let is_its_command = wrapper.only.as_ref().is_none_or(|only| command.first().is_some_and(|it| only.is_match(it)));
    (has_its_flag && is_its_command).then_some(Wrapped { own_flags, command })
}

/// The program that a fetched package such as `@biomejs/biome@2` or `example.org/cmd/lint/v2@latest` provides.
pub(super) fn program_of_package(package: &str) -> &str {
    let unversioned = regex!(r"^@?[^@=<>\[]+").find(package).map_or(package, |it| it.as_str());
    let name = unversioned.rsplit('/').find(|segment| !regex!(r"^v\d+$").is_match(segment)).unwrap_or(unversioned);
    grammar().common.package_programs.get(name).map_or(name, String::as_str)
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_wrapped(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        if !program.stands_for.is_empty() {
            self.run_inner(&[&program.stands_for[..], &words[1..]].concat(), shell);
            return true;
        }
        let fitting = program.wraps.iter().find_map(|wrapper| Some((wrapper, unwrap(words, program, wrapper)?)));
        let Some((wrapper, Wrapped { own_flags, mut command })) = fitting else { return false };
        if has_flag(&own_flags, &program.only_prints) {
            return false;
        }
        if !wrapper.is_no_tool && !self.tools_for(words).is_empty() {
            self.record_program(words.to_vec(), shell);
        }
        let mut shell = self.moved(&own_flags, program, shell);
        while let Some((name, value)) = command.first().and_then(|word| assignment(word)) {
            shell.variables.set(name, value.to_owned());
            command = &command[1..];
        }
        let mut command = [&wrapper.prefix[..], command].concat();
        let Some(name) = command.first_mut() else { return true };
        if wrapper.fetches && !name.starts_with('.') {
            *name = program_of_package(name).to_owned();
        }
        let packages = flag_values(&own_flags, &wrapper.package_flags);
        shell.fetched |= wrapper.provides
            || (wrapper.fetches && !has_flag(&own_flags, &wrapper.offline_flags))
            || packages.iter().any(|package| program_of_package(package) == name);
        for shell in self.in_members(&own_flags, program, shell) {
            self.run_inner(&command, &shell);
        }
        true
    }

    /// Runs each of the commands that one line gives a program, as `PROGRAM do a + b` does.
    pub(super) fn run_sequence(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        let Some(sequence) = program.sequence.as_ref().filter(|it| words.get(1) == Some(&it.verb)) else {
            return false;
        };
        let (own_flags, rest) = split_flags(&words[2..], program);
        let mut commands = vec![line(&[&words[0]], &[])];
        for word in rest {
            // A separator may be a word of its own, or the end of the word before.
            let before = sequence.separators.iter().find_map(|separator| word.strip_suffix(separator.as_str()));
            let argument = before.unwrap_or(word);
            if let Some(command) = commands.last_mut().filter(|_| !argument.is_empty()) {
                command.push(argument.to_owned());
            }
            if before.is_some() {
                commands.push(line(&[&words[0]], &[]));
            }
        }
        for shell in self.in_members(own_flags, program, shell.clone()) {
            for command in &commands {
                self.run_inner(command, &shell);
            }
        }
        true
    }

    /// A shell in each workspace member that the flags name, or the one given where they name none for certain.
    fn in_members(&self, flags: &[String], program: &Program, shell: Shell<'a>) -> Vec<Shell<'a>> {
        let names = flag_values(flags, &program.member_flags);
        if names.is_empty() || names.iter().any(|name| is_unknown(name)) {
            return vec![shell];
        }
        let workspaces = self.facts.workspaces().iter().filter(|workspace| workspace.dir == shell.directory);
        let members = workspaces.flat_map(|workspace| &workspace.members);
        let named = members.filter(|member| names.contains(&paths::name(member)));
        named.map(|member| Shell { directory: (*member).to_owned(), ..shell.clone() }).collect()
    }

    /// `find DIR -exec COMMAND {} ;`
    pub(super) fn run_per_file(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        let Some(at) = words.iter().position(|word| program.per_file_flags.has(word)) else {
            return false;
        };
        let written = words[at + 1..].iter().take_while(|word| !matches!(word.as_str(), ";" | "+"));
        let command: Vec<String> = written.map(|word| if word == "{}" { &words[1] } else { word }).cloned().collect();
        let mut shell = shell.clone();
        // Only with `+` does find pass a failure on.
        if words.iter().any(|word| word == ";") {
            shell.lose_by(&format!("{} … ;", words[at]));
        }
        self.run_inner(&command, &shell);
        true
    }
}

/// `NAME=value`, but not a requirement such as `ruff==0.8`.
fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| regex!(r"^\w+$").is_match(name) && !word.contains("=="))
}
