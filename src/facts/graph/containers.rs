//! Commands that are run inside a container.

use super::arguments::{line, split_flags};
use super::walker::{Shell, Walker};
use crate::catalog::Program;
use crate::facts::containers::{Service, split_image};
use crate::support::paths;

impl<'a> Walker<'_, 'a> {
    pub(super) fn run_in_container(&mut self, words: &[String], program: &Program, shell: &Shell<'a>) -> bool {
        let Some(verbs) = &program.containers else { return false };
        // The image is where the tools come from.
        let inside = Shell { fetched: true, ..shell.clone() };
        let [verb, rest @ ..] = split_flags(&words[1..], program).1 else { return false };
        match split_flags(rest, program).1 {
            [action, rest @ ..] if *verb == verbs.services && verbs.in_service.has(action) => {
                let [name, command @ ..] = split_flags(rest, program).1 else { return false };
                let services = self.facts.compose_services().iter().filter(|service| service.name == *name);
                let directory = services
                    .clone()
                    .find_map(|it| self.service_directory(it))
                    .unwrap_or_else(|| shell.directory.clone());
                let inside = Shell { directory, ..inside };
                match services.map(|service| &service.command).find(|it| !it.is_empty()) {
                    Some(default) if command.is_empty() => self.run_inline(default, &inside),
                    _ => self.run_inner(command, &inside),
                }
            }
            [image, command @ ..] if *verb == verbs.in_image => {
                let entry_point = paths::name(split_image(image).0);
                let is_the_tool = self.is_known_program(entry_point)
                    && command.first().is_none_or(|it| !self.is_known_program(it) && it != "sh" && it != "bash");
                if !is_the_tool {
                    self.keep(&line(&[entry_point], command).into(), &inside);
                }
                self.run_inner(&if is_the_tool { line(&[entry_point], command) } else { command.to_vec() }, &inside);
            }
            _ => return false,
        }
        true
    }

    /// The repository's directory in which a service's commands start.
    fn service_directory(&self, service: &Service<'a>) -> Option<String> {
        let instructions = service.dockerfile.map(|path| self.facts.dockerfile(path)).unwrap_or_default();
        let declared =
            instructions.iter().rev().find(|(keyword, _)| keyword == "WORKDIR").map_or("", |(_, link)| &link.text);
        let working = if service.working_directory.is_empty() { declared } else { &service.working_directory }
            .trim_end_matches('/');
        let mounted = service
            .mounts
            .iter()
            .find_map(|(source, target)| paths::join(source, paths::strip(working, target.trim_end_matches('/'))?));
        // An image that copies the tree in keeps the names of its directories.
        let copied = || {
            let context = service.context?;
            let tails = working.match_indices('/').skip(1).map(|(at, _)| &working[at + 1..]);
            Some(
                tails
                    .filter_map(|tail| paths::join(context, tail))
                    .find(|it| self.facts.tree.directory(it).is_some())
                    .unwrap_or_else(|| context.to_owned()),
            )
        };
        mounted.or_else(copied)
    }
}
