//! Which configuration file a tool really reads, and whether that lets it check and fail.

use super::apps::Part;
use super::builds::BuildFile;
use super::graph::{Invocation, flag_values, locate};
use super::loss::Loss;
use super::{Declarations, Facts};
use crate::catalog::{Extract, SettingsFile, Switch, Tool, ToolSettings};
use crate::evidence::Link;
use crate::parse::Format;
use crate::parse::text::{line_around, line_at};
use crate::pattern::{regex, wildcard};
use crate::support::paths;

/// Why a configuration file earns nothing.
#[derive(Clone)]
pub(crate) struct Ineffective {
    /// A whole sentence, without its full stop.
    pub(crate) reason: String,
    pub(crate) link: Link,
}

impl<'a> Declarations<'a> {
    /// The file that a tool reads, in the first of `dirs` that has one.
    pub(crate) fn settings_file(&self, tool: &str, dirs: &[&str]) -> Option<(&'a str, &'a SettingsFile)> {
        let settings = self.catalog.settings(tool)?;
        let key = (std::ptr::from_ref(settings).addr(), dirs.join("\n"));
        self.settings_files.get(key, || self.find_settings_file(settings, dirs))
    }

    fn find_settings_file(&self, settings: &'a ToolSettings, dirs: &[&str]) -> Option<(&'a str, &'a SettingsFile)> {
        for dir in dirs {
            for file in &settings.files {
                if let Some(path) = self.tree.first(dir, &[&file.name])
                    && self.is_read(path, file, dirs)
                {
                    return Some((path, file));
                }
            }
        }
        None
    }

    fn is_read(&self, path: &str, file: &SettingsFile, dirs: &[&str]) -> bool {
        let has_section = file.section.as_ref().is_none_or(|key| !self.tree.data(path).select(key).is_empty());
        has_section
            && file.removed_in.as_ref().is_none_or(|release| self.uses_release(dirs, release).is_none())
            && (file.only_with.is_empty() || self.first_extracted(dirs, &file.only_with).is_some())
    }

    /// The first thing that one of the extracts finds in one of `dirs`.
    pub(crate) fn first_extracted(&self, dirs: &[&str], extracts: &[Extract]) -> Option<Link> {
        dirs.iter().find_map(|dir| extracts.iter().find_map(|extract| Some(self.extract(dir, extract).first()?.link())))
    }

    /// Whether one configuration imports or extends another. A JavaScript import may leave the extension out.
    fn builds_on(&self, config: &'a str, other: &str) -> bool {
        let is_module = Format::of(other, "") == Some(Format::JavaScript);
        self.code(config).contains(if is_module { paths::stem(other) } else { paths::name(other) })
    }

    fn named_file(&self, settings: &ToolSettings, words: &[String], directory: &str) -> Option<&'a str> {
        flag_values(words, &settings.named_by).into_iter().find_map(|file| self.tree.file(&locate(directory, file)?))
    }

    /// The file that a command gives its tool, or else the one that the tool finds in the first of `dirs` that has one.
    pub(crate) fn settings_of_run(&self, tool: &str, run: &Invocation<'a>, dirs: &[&str]) -> Option<&'a str> {
        let named = self.named_file(self.catalog.settings(tool)?, &run.words, &run.directory);
        named.or_else(|| Some(self.settings_file(tool, dirs)?.0))
    }

    /// A configuration, and the committed ones that it imports, includes or extends.
    pub(crate) fn with_included_settings(&self, path: &'a str) -> Vec<&'a str> {
        self.included_settings.get(path, || self.find_included_settings(path))
    }

    fn find_included_settings(&self, path: &'a str) -> Vec<&'a str> {
        const MAX_FILES: usize = 10;
        const ENDINGS: [&str; 8] = ["", ".ts", ".js", ".mts", ".mjs", ".cjs", "/index.ts", "/index.js"];
        let named = regex!(
            r#"(?m)(?:\bfrom|\brequire\(|\bextends?"?\s*[=:])\s*['"]([^'"]+)|^\s*-\s*['"]?([\w./-]+\.neon[\w.]*)"#
        );
        let (mut files, mut next) = (vec![path], 0);
        while let Some(&file) = files.get(next).filter(|_| next < MAX_FILES) {
            // INI has no way to include a file, and a generated tox.ini can be long.
            let code = if Format::of(file, "") == Some(Format::Ini) { "".into() } else { self.code(file) };
            for found in named.captures_iter(&code) {
                let name = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
                let included =
                    self.tree.file_at(paths::parent(file), name).or_else(|| self.resolve_module(file, name, &ENDINGS));
                files.extend(included.filter(|it| !files.contains(it)));
            }
            next += 1;
        }
        files
    }

    /// The setting in a tool's configuration that makes a command succeed whatever the tool finds.
    pub(crate) fn configured_loss(&self, tool: &str, words: &[String], directory: &str) -> Option<Loss> {
        let settings = self.catalog.settings(tool).filter(|settings| !settings.advisory.is_empty())?;
        let named = self.named_file(settings, words, directory);
        let key = (tool.to_owned(), directory.to_owned(), named);
        self.configured_losses.get(key, || self.find_loss(tool, settings, directory, named))
    }

    fn find_loss(&self, tool: &str, settings: &ToolSettings, directory: &str, named: Option<&'a str>) -> Option<Loss> {
        let dirs: Vec<&str> = paths::upward(directory).collect();
        let switch = if settings.files.is_empty() {
            let build = self.build_in(self.tree.directory(directory)?);
            self.switch_in_build(&settings.advisory, &build, &dirs)?
        } else {
            let path = named.or_else(|| Some(self.settings_file(tool, &dirs)?.0))?;
            self.switch_in_file(&settings.advisory, path, &dirs)?
        };
        Some(Loss::by_setting(&switch.link.text, &switch.link.path, switch.link.line))
    }

    /// Whether the declared version of a tool no longer has this command.
    pub(crate) fn is_removed_command(&self, tool: &Tool, words: &[String], directory: &str) -> bool {
        let Some(settings) = self.catalog.settings(&tool.id) else { return false };
        settings.removed_commands.iter().any(|removed| {
            removed.matches.is_match(&words.join(" "))
                && self.uses_release(&Vec::from_iter(paths::upward(directory)), &removed.removed_in).is_some()
        })
    }

    fn switch_in_build(&self, switches: &[Switch], build: &[BuildFile<'a>], dirs: &[&str]) -> Option<Ineffective> {
        let may_have_one = |file: &&BuildFile<'a>| {
            switches.iter().any(|switch| !switch.keys.is_empty() || self.may_match(file, switch.matches.as_ref()))
        };
        build.iter().filter(may_have_one).find_map(|file| self.first_switch(switches, file.path, &file.text, dirs))
    }

    fn switch_in_file(&self, switches: &[Switch], path: &'a str, dirs: &[&str]) -> Option<Ineffective> {
        // Many apps share one file, which nearly always has none.
        let has_any = || switches.iter().any(|switch| self.place_of(switch, path, &self.code(path)).is_some());
        self.with_switches.get((switches.as_ptr().addr(), switches.len(), path), has_any).then_some(())?;
        self.first_switch(switches, path, &self.code(path), dirs)
    }

    /// `code` is the part of the file at `path` that takes effect.
    fn first_switch(&self, switches: &[Switch], path: &str, code: &str, dirs: &[&str]) -> Option<Ineffective> {
        for switch in switches {
            let Some(link) = self.place_of(switch, path, code) else { continue };
            // A key is looked for in the whole file, and so is what takes it back.
            let is_taken_back = switch.unless.as_ref().is_some_and(|pattern| {
                pattern.is_match(code)
                    || (!switch.keys.is_empty()
                        && self.tree.file(path).is_some_and(|path| pattern.is_match(&self.code(path))))
            });
            if !is_taken_back && switch.since.as_ref().is_none_or(|it| self.uses_release(dirs, it).is_some()) {
                let what = switch.what.as_deref().unwrap_or("turns every check off");
                return Some(Ineffective { reason: format!("{path} {what}"), link });
            }
        }
        None
    }

    fn place_of(&self, switch: &Switch, path: &str, code: &str) -> Option<Link> {
        if switch.file.as_ref().is_some_and(|name| !wildcard(name, paths::name(path))) {
            return None;
        }
        if switch.keys.is_empty() {
            let start = switch.matches.as_ref()?.finds(code).next()?.start();
            return Some(Link::new(path, line_at(code, start), line_around(code, start)));
        }
        let data = self.tree.data(path);
        for key in &switch.keys {
            for node in data.select(key) {
                let value = node.texts().join(" ");
                if switch.matches.as_ref().is_none_or(|pattern| pattern.is_match(value.trim())) {
                    let name = key.rsplit('.').next().unwrap_or(key);
                    return Some(Link::new(path, node.line, format!("{name}: {value}").trim_end_matches([':', ' '])));
                }
            }
        }
        None
    }
}

impl<'a> Facts<'a> {
    /// Why a tool that runs over the part takes nothing from the file at `path`.
    pub(crate) fn why_unread(&self, tool: &str, path: &'a str, part: &Part<'a>) -> Option<Ineffective> {
        let settings = self.catalog.settings(tool)?;
        let part_dirs = part.upward();
        let mut dirs = vec![paths::parent(path)];
        dirs.extend(&part_dirs);
        let entries = || settings.files.iter().filter(|file| wildcard(&file.name, paths::name(path)));
        if !entries().any(|file| self.is_read(path, file, &part_dirs)) {
            let mut releases = entries().filter_map(|file| file.removed_in.as_ref());
            let removal = releases.find_map(|release| Some((release, self.uses_release(&part_dirs, release)?)));
            return Some(match removal {
                Some((release, link)) => Ineffective {
                    reason: format!("{} does not read {path} from version {} on", release.package, release.version),
                    link,
                },
                None => Ineffective {
                    reason: format!("{tool} takes no settings from {path}"),
                    link: Link::new(path, 1, ""),
                },
            });
        }
        if let Some((winner, _)) = self.settings_file(tool, &dirs)
            && winner != path
            && paths::parent(winner) == paths::parent(path)
            && !self.builds_on(winner, path)
            && !self.settings_file(tool, &part_dirs).is_some_and(|(own, _)| own != path && self.builds_on(own, path))
            && !self.is_named_by_a_command(settings, path)
        {
            let reason = format!("{tool} reads {winner}, and so not {path}");
            return Some(Ineffective { reason, link: Link::new(winner, 1, "") });
        }
        if self.catalog.tool(tool).is_some_and(|known| self.ignores(known, part)) {
            let reason = format!("the configuration of {tool} ignores this app");
            return Some(Ineffective { reason, link: Link::new(path, 1, "") });
        }
        self.switch_in_file(&settings.off, path, &part_dirs)
    }

    fn is_named_by_a_command(&self, settings: &ToolSettings, path: &'a str) -> bool {
        let mut runs = self.graph().invocations.iter();
        let is_named = || runs.any(|run| self.named_file(settings, &run.words, &run.directory) == Some(path));
        self.named_by_commands.get((std::ptr::from_ref(settings).addr(), path), is_named)
    }

    /// The setting with which a tool checks nothing in the part, when `run` or else a plain command runs it.
    pub(crate) fn turned_off(&self, tool: &str, part: &Part<'a>, run: Option<&Invocation<'a>>) -> Option<Ineffective> {
        let settings = self.catalog.settings(tool).filter(|settings| !settings.off.is_empty())?;
        let mut named = None;
        if let Some(run) = run {
            if settings.on_with.as_ref().is_some_and(|pattern| pattern.is_match(&run.arguments())) {
                return None;
            }
            named = self.named_file(settings, &run.words, &run.directory);
        }
        self.tools_turned_off.get((tool.to_owned(), part.key(), named), || {
            let dirs = part.upward();
            if settings.files.is_empty() {
                return self.switch_in_build(&settings.off, &self.build_of(part), &dirs);
            }
            let path = named.or_else(|| Some(self.settings_file(tool, &dirs)?.0))?;
            self.switch_in_file(&settings.off, path, &dirs)
        })
    }
}
