//! Git hooks, as pre-commit, prek, lefthook, husky and lint-staged configure them.

use std::sync::Arc;

use super::ShellText;
use crate::facts::Declarations;
use crate::facts::graph::ROOT;
use crate::parse::{Node, shell};
use crate::pattern::{Regex, path_glob, regex};
use crate::support::paths;

pub(crate) const PRE_COMMIT_FILES: [&str; 3] = [".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml"];
pub(crate) const LEFTHOOK_FILES: [&str; 5] =
    ["lefthook.y*ml", ".lefthook.y*ml", "lefthook.toml", "lefthook.json", ".config/lefthook.y*ml"];
pub(crate) const GIT_HOOKS: [&str; 4] = ["pre-commit", "pre-push", "commit-msg", "pre-merge-commit"];

#[derive(Clone)]
pub(crate) struct Hook<'a> {
    pub(crate) id: String,
    pub(crate) script: ShellText<'a>,
    pub(crate) directory: String,
    /// The git hooks in which it runs. Empty for all.
    pub(crate) stages: Vec<String>,
    pub(crate) filter: Option<Arc<FileFilter>>,
    /// Whether its configuration pins the tool.
    pub(crate) fetched: bool,
}

impl<'a> Hook<'a> {
    fn new(id: &str, script: ShellText<'a>, directory: &str) -> Self {
        Self {
            id: id.to_owned(),
            script,
            directory: directory.to_owned(),
            stages: Vec::new(),
            filter: None,
            fetched: false,
        }
    }
}

/// The files for which a hook runs.
#[derive(Default)]
pub(crate) struct FileFilter {
    directory: String,
    required: Vec<Arc<Regex>>,
    refused: Vec<Arc<Regex>>,
    globs: Vec<Arc<globset::GlobMatcher>>,
}

impl FileFilter {
    pub(crate) fn accepts(&self, path: &str) -> bool {
        paths::strip(path, &self.directory).is_some_and(|path| {
            self.required.iter().all(|pattern| pattern.is_match(path))
                && !self.refused.iter().any(|pattern| pattern.is_match(path))
                && (self.globs.is_empty()
                    || self.globs.iter().any(|it| it.is_match(path) || it.is_match(paths::name(path))))
        })
    }

    pub(crate) fn narrows(&self) -> bool {
        !(self.directory.is_empty() && self.required.is_empty() && self.refused.is_empty() && self.globs.is_empty())
    }

    /// Globs that use the shell's extended forms are not narrowed on.
    fn of_globs(directory: &str, globs: &[&str]) -> Option<Arc<Self>> {
        let compiled =
            globs.iter().map(|glob| path_glob(glob.trim_start_matches("./")).filter(|_| !glob.contains('(')));
        Some(Arc::new(Self {
            directory: directory.to_owned(),
            globs: compiled.collect::<Option<_>>()?,
            ..Self::default()
        }))
    }
}

impl<'a> Declarations<'a> {
    pub(crate) fn pre_commit_hooks(&self, config: &'a str) -> Vec<Hook<'a>> {
        let (data, dir) = (self.tree.data(config), paths::parent(config));
        let mut hooks = Vec::new();
        for (repository, node) in
            data["repos"].items().iter().flat_map(|it| it["hooks"].items().iter().map(move |hook| (it, hook)))
        {
            let (id, is_local) = (node["id"].str(), repository["repo"].str() == "local");
            let entry = match (node["language"].str(), node["entry"].text()) {
                ("pygrep", Some(pattern)) => format!("grep {}", shell::quote(pattern)),
                ("fail", _) => continue,
                ("script" | "unsupported_script", Some(entry)) => format!("./{entry}"),
                (_, Some(entry)) => entry.trim().to_owned(),
                (_, None) => published_entry(self.catalog.hook(id).unwrap_or(id), node["args"].exists()),
            };
            let command = format!("{entry} {}", shell::join(&node["args"].texts()));
            let patterns = |key: &str| {
                [&data[key], &node[key]]
                    .iter()
                    .filter_map(|it| it.text().filter(|it| !it.is_empty()))
                    .filter_map(|it| self.compiled(it))
                    .collect()
            };
            hooks.push(Hook {
                stages: node["stages"].or(&data["default_stages"]).texts().into_iter().map(str::to_owned).collect(),
                filter: Some(Arc::new(FileFilter {
                    directory: dir.to_owned(),
                    required: patterns("files"),
                    refused: patterns("exclude"),
                    globs: Vec::new(),
                })),
                fetched: !is_local || node["additional_dependencies"].has_content(),
                ..Hook::new(id, ShellText::new(config, node["entry"].or(&node["id"]).line, command.trim()), dir)
            });
        }
        hooks
    }

    pub(crate) fn lefthook_hooks(&self) -> Vec<Hook<'a>> {
        let mut hooks = Vec::new();
        for config in self.tree.find_all("", &LEFTHOOK_FILES) {
            for (stage, group) in self.tree.data(config).entries() {
                let jobs = group
                    .select("commands.*")
                    .into_iter()
                    .chain(group.select("**.jobs").into_iter().flat_map(Node::items));
                for job in jobs.filter(|job| job["run"].exists() && !job["skip"].is_true()) {
                    let command = regex!(r"\{(?:\w*files|\d)\}").replace_all(job["run"].str(), "$${files}");
                    let directory = job["root"].str().trim_matches('/');
                    hooks.push(Hook {
                        stages: vec![stage.clone()],
                        filter: FileFilter::of_globs("", &job["glob"].texts()),
                        ..Hook::new("", ShellText::new(config, job["run"].text_line, &command), directory)
                    });
                }
            }
        }
        hooks
    }

    pub(crate) fn lint_staged_hooks(&self, dir: &str) -> Vec<Hook<'a>> {
        let mut hooks = Vec::new();
        for config in self.tree.find_all(dir, &["package.json", ".lintstagedrc*", "lint-staged.config.*"]) {
            let data = self.tree.data(config);
            let table =
                if config.ends_with("package.json") { data["lint-staged"].or(&data["nano-staged"]) } else { &data };
            for (glob, commands) in table.select("**").into_iter().filter(|it| it.is_map()).flat_map(Node::entries) {
                let hook = |command: &Node| Hook {
                    filter: FileFilter::of_globs(dir, &[glob]),
                    ..Hook::new("", ShellText::of(config, command), dir)
                };
                hooks.extend(commands.scalars().into_iter().filter(|_| glob.contains(['*', '.'])).map(hook));
            }
        }
        hooks
    }

    /// Hooks that are a committed script or a line in package.json.
    pub(crate) fn script_hooks(&self, dir: &str) -> Vec<Hook<'a>> {
        let mut hooks = Vec::new();
        let folders = [".husky", ".githooks", ".git-hooks", "githooks", ".hooks", ".vite-hooks", ".cargo-husky/hooks"];
        let folders: Vec<&str> = folders.iter().filter_map(|it| self.tree.directory(&paths::child(dir, it))).collect();
        let manifest = self.tree.file_at(dir, "package.json").unwrap_or_default();
        let data = self.tree.data(manifest);
        let tables = ["husky.hooks", "simple-git-hooks", "gitHooks"].map(|key| data.select(key)).concat();
        for stage in GIT_HOOKS {
            for path in folders.iter().filter_map(|folder| self.tree.file_at(folder, stage)) {
                // husky starts its scripts with `sh -e`, whatever their first line says.
                let interpreter = if paths::name(paths::parent(path)) == ".husky" { "sh -e " } else { "" };
                let command = format!("{interpreter}{}", shell::quote(&paths::child(ROOT, path)));
                hooks.push(Hook::new(stage, ShellText::new(path, 1, &command), dir));
            }
            let lines = tables.iter().map(|it| &it[stage]).filter(|it| it.exists());
            hooks.extend(lines.map(|it| Hook::new(stage, ShellText::of(manifest, it), dir)));
        }
        hooks
    }
}

/// The words in brackets are the hook's default `args`, which those of a configuration replace.
fn published_entry(written: &str, has_own_arguments: bool) -> String {
    match written.strip_suffix(']').and_then(|it| it.split_once(" [")) {
        Some((entry, _)) if has_own_arguments => entry.to_owned(),
        Some((entry, defaults)) => format!("{entry} {defaults}"),
        None => written.to_owned(),
    }
}
