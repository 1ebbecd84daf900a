//! The projects that a run of the TypeScript compiler takes in.

use crate::catalog::grammar;
use crate::facts::Declarations;
use crate::facts::apps::Part;
use crate::facts::graph::arguments::{flag_values, has_flag, operands};
use crate::facts::graph::{Invocation, is_unknown, locate};
use crate::facts::tsconfig::Setting;
use crate::support::paths;

impl<'a> Declarations<'a> {
    /// Whether a TypeScript compiler run writes files, and so builds.
    pub(in crate::facts::graph) fn emits(&self, words: &[String], directory: &str) -> bool {
        let named =
            flag_values(words, &["-p", "--project"]).pop().and_then(|it| self.tsconfig_at(&locate(directory, it)?));
        let config = named.or_else(|| self.tree.nearest(directory, &["tsconfig.json"]));
        !config.is_some_and(|it| matches!(self.compiler_option(it, "noEmit", |_| false), Setting::On(_)))
    }

    /// What a run's own flags say of a compiler option, as `--strict` and `--strict false` do.
    pub(crate) fn compiler_flag(&self, invocation: &Invocation<'a>, option: &str) -> Option<bool> {
        let words = &invocation.words;
        let at = words.iter().rposition(|word| word.strip_prefix("--") == Some(option))?;
        Some(words.get(at + 1).is_none_or(|value| value != "false"))
    }

    /// The configs that a compiler run starts from.
    fn named_tsconfigs(&self, invocation: &Invocation<'a>) -> Vec<&'a str> {
        invocation.known().tsconfigs.get_or_init(|| self.find_tsconfigs(invocation)).clone()
    }

    fn find_tsconfigs(&self, invocation: &Invocation<'a>) -> Vec<&'a str> {
        let (words, directory) = (&invocation.words, invocation.directory.as_str());
        let builds = has_flag(words, &["-b", "--build"]);
        let named = if builds {
            operands(&words[1..], grammar().program(&words[0]))
        } else {
            flag_values(words, &["-p", "--project", "--tsconfig"])
        };
        let mut configs: Vec<&str> = named.iter().filter_map(|it| self.tsconfig_at(&locate(directory, it)?)).collect();
        if named.iter().all(|it| is_unknown(it)) {
            configs.extend(self.tree.nearest(directory, &["tsconfig.json"]).or_else(|| self.tsconfig_at(directory)));
        }
        configs
    }

    /// The tsconfig files through which a compiler run takes in the part.
    pub(crate) fn typescript_projects(&self, invocation: &Invocation<'a>, part: &Part<'a>) -> Vec<&'a str> {
        let (mut configs, builds) = (self.named_tsconfigs(invocation), has_flag(&invocation.words, &["-b", "--build"]));
        // Without references, a config in another app does not take this one in.
        configs.retain(|config| {
            builds
                || paths::is_within(part.app, paths::parent(config))
                || self.apps().owner(config).is_none_or(|it| it.path == part.app || it.path.is_empty())
        });
        let projects = configs.into_iter().flat_map(|config| self.tsconfig_build(config, builds).reaching(part.app));
        projects
            .filter(|project| part.main_sources.iter().any(|files| self.tsconfig_takes_in(project, files)))
            .collect()
    }

    /// The directories and paths that the run may take in.
    pub(in crate::facts::graph) fn typescript_places(&self, invocation: &Invocation<'a>) -> Vec<String> {
        let builds = has_flag(&invocation.words, &["-b", "--build"]);
        let mut places = Vec::new();
        for config in self.named_tsconfigs(invocation) {
            places.extend(self.tsconfig_build(config, builds).places().map(str::to_owned));
        }
        places
    }
}
