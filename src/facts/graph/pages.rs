//! The commands of a page, each run from the directory that its reader would be in.

use std::collections::BTreeSet;

use super::walker::Walker;
use super::{Kind, Origin};
use crate::facts::docs::{DocCommand, Document, is_quoted_as_wrong};
use crate::facts::layout;
use crate::facts::tasks::ShellText;
use crate::pattern::{has_word, regex};
use crate::support::paths;

impl<'a> Walker<'_, 'a> {
    pub(super) fn page(&mut self, page: &Document<'a>) {
        let apps = self.facts.apps();
        let dir = paths::parent(page.path);
        let home =
            apps.owner(dir).map(|app| app.path).filter(|_| !layout::is_excluded_directory(dir)).unwrap_or_default();
        let (mut directory, mut section, mut after_clone) = (home.to_owned(), 0, false);
        for (index, command) in page
            .commands
            .iter()
            .enumerate()
            .filter(|(_, command)| is_worth_running(command) && !is_quoted_as_wrong(page, command))
        {
            let section_start = page.section_at(command.line).own_lines.start;
            if std::mem::replace(&mut section, section_start) != section_start {
                home.clone_into(&mut directory);
            }
            // The `cd` after a clone enters the repository, whatever its folder is called.
            after_clone |= regex!(r"\b(?:git|repo) clone\b").is_match(&command.text);
            let entering = regex!(r"\bcd +[^\s/;&]+");
            let text = if after_clone && entering.is_match(&command.text) {
                after_clone = false;
                entering.replace(&command.text, format!("cd {}", super::ROOT)).into_owned()
            } else {
                command.text.clone()
            };
            let script = ShellText::new(page.path, command.line, &text);
            let origin = Origin::Doc { page: page.path, command: index };
            let mut end = self.try_from(&origin, &script, &directory);
            if self.last_entry_dangles() && !self.last_entry_has_moved(&directory) {
                // The prose may say where to run it: "in `frontend/`", "from the root", "in each package".
                let mut others = self.directories_meant(page, command, home).into_iter();
                let found = others.find_map(|other| {
                    self.discard_last_entry();
                    let end = self.try_from(&origin, &script, other);
                    (!self.last_entry_dangles()).then_some(end)
                });
                end = found.unwrap_or_else(|| {
                    self.discard_last_entry();
                    self.try_from(&origin, &script, &directory)
                });
            }
            if command.block.is_some() && self.facts.tree.directory(&end).is_some() && text.contains("cd ") {
                directory = end;
            }
        }
    }

    fn last_entry_dangles(&self) -> bool {
        let last = self.graph.entries.last().map(|entry| self.graph.run_by(entry)).unwrap_or_default();
        last.iter().any(|it| {
            it.depth == 0 && (it.kind == Kind::Dangling || self.facts.tree.directory(&it.directory).is_none())
        })
    }

    /// Whether the command itself says where its task is, as `make -C api test` does.
    fn last_entry_has_moved(&self, start: &str) -> bool {
        let last = self.graph.entries.last().map(|entry| self.graph.run_by(entry)).unwrap_or_default();
        last.iter().any(|it| {
            let is_inside = it.directory != start && paths::is_within(&it.directory, start);
            it.depth == 0
                && it.kind == Kind::Dangling
                && is_inside
                && self.facts.tree.directory(&it.directory).is_some()
        })
    }

    fn discard_last_entry(&mut self) {
        if let Some(entry) = self.graph.entries.pop() {
            self.graph.invocations.truncate(entry.invocations.start);
        }
    }

    /// The other directories from which a documented command may be meant to run, likeliest first.
    fn directories_meant(&self, page: &Document<'a>, command: &DocCommand, home: &'a str) -> Vec<&'a str> {
        const MAX_TRIED: usize = 60;
        let titles = page.sections_around(command.line).map(|section| section.title.as_str());
        let nearby = page
            .numbered(
                page.section_at(command.line).own_lines.start.max(command.line.saturating_sub(40))..command.line + 2,
            )
            .map(|(_, text)| text)
            .filter(|text| text.len() < 2000);
        let context = titles.chain(nearby).collect::<Vec<_>>().join("\n").to_ascii_lowercase();
        let says_any = regex!(r"\b(?:each|any|every|that|the|a|specific|individual|per)[ -](?:\w+ )?(?:package|app|workspace|module|crate|project)(?:'s)? (?:dir|folder|root)|\b(?:in|inside|within|from) (?:each|any|a|the) (?:\w+ )?(?:package|workspace|app)\b|per-package").is_match(&context);
        let members = self.facts.workspaces().iter().flat_map(|it| it.members.iter().copied());
        let manifests = self.facts.apps().parts().flat_map(|part| part.roots.iter().copied()).chain(members);
        let mentioned = regex!(r"[\w.-]+(?:/[\w.-]+)*")
            .find_iter(&context)
            .filter_map(|word| self.facts.tree.directory(word.as_str().trim_matches('.')));
        let enters_placeholder = page.commands.iter().any(|it| {
            it.line <= command.line
                && it.block == command.block
                && it.block.is_some()
                && regex!(r"\bcd \S*\$").is_match(&it.text)
        });
        let is_meant = |dir: &&str| {
            says_any
                || enters_placeholder
                || regex!(r"\bcd \S*\$").is_match(&command.text)
                || has_word(&context, &paths::name(dir).to_ascii_lowercase())
        };
        let mut dirs = vec![home, "", paths::parent(page.path)];
        dirs.extend(mentioned.chain(manifests.filter(is_meant)));
        // A span that repeats a command which the page runs elsewhere with a `cd` means that directory.
        let entered = page.commands.iter().filter(|it| {
            command.block.is_none() && it.text.len() > command.text.len() && has_word(&it.text, &command.text)
        });
        dirs.extend(
            entered.filter_map(|it| self.facts.tree.directory(&regex!(r"\bcd ([\w./-]*\w)").captures(&it.text)?[1])),
        );
        let mut seen = BTreeSet::new();
        dirs.into_iter().filter(|dir| seen.insert(*dir)).take(MAX_TRIED).collect()
    }
}

/// A lone word in a span is a name, unless it is a script's path or a test runner that needs no arguments.
fn is_worth_running(command: &DocCommand) -> bool {
    let is_bare_command = regex!(
        r"^(?:\./|(?:[\w.-]+/)*(?:bin|scripts?|hack|tools|\.?ci)/)|\.sh$|^(?:pytest|rspec|phpunit|pest|rubocop|standardrb|tox|nox|make|mypy|pyright|flake8|vitest|jest|yarn|rake|mvn)$"
    );
    command.block.is_some() || command.text.contains(' ') || is_bare_command.is_match(&command.text)
}
