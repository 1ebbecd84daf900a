//! Facts come in three stages. Each owns its caches, and can ask only the stages before it, to which it derefs.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashMap;

use super::apps::PartKey;
use super::loss::Loss;
use super::settings::Ineffective;
use super::tree::Tree;
use super::{
    Memo, Once, apps, builds, ci, containers, dependencies, docs, graph, linters, outside_tests, shared, tasks,
    tsconfig, variables, workspaces,
};
use crate::catalog::{Catalog, SettingsFile};
use crate::config::Config;
use crate::evidence::{Link, Literal};
use crate::parse::ParseError;
use crate::parse::text::LineIndex;
use crate::pattern::{IgnoreRules, Regex};

type FoundSettings<'a> = Option<(&'a str, &'a SettingsFile)>;

/// The first stage: the apps, and their builds, sources and tests.
pub(crate) struct Projects<'a> {
    pub(crate) tree: Tree<'a>,
    pub(crate) catalog: &'a Catalog,
    pub(crate) config: &'a Config,
    pub(super) code: Memo<&'a str, Arc<str>>,
    pub(super) patterns: Memo<String, Option<Arc<Regex>>>,
    pub(super) conflict_markers: Memo<String, Option<usize>>,
    pub(super) marked_lockfiles: Memo<String, bool>,
    pub(super) lockfile_errors: Memo<String, Option<Arc<ParseError>>>,
    pub(super) workspaces: Once<Vec<workspaces::Workspace<'a>>>,
    pub(super) apps: Once<apps::Apps<'a>>,
    pub(super) own_files: Memo<&'a str, Arc<[&'a str]>>,
    pub(super) compose: Once<Vec<containers::Service<'a>>>,
    pub(super) builds: Memo<&'a str, Arc<Vec<builds::BuildFile<'a>>>>,
    /// By the file and the address of the pattern.
    pub(super) build_matches: Memo<(builds::BuildFileKey, usize), Option<usize>>,
    pub(super) named_in_builds: Memo<builds::BuildFileKey, Arc<[&'a str]>>,
    /// By the directory and the address of the pattern.
    pub(super) in_builds: Memo<(&'a str, usize), Option<Link>>,
    pub(super) named_by_parts: Memo<PartKey<'a>, Arc<[&'a str]>>,
    pub(super) tsconfig_chains: Memo<&'a str, Vec<Result<&'a str, Literal>>>,
    pub(super) tsconfig_projects: Memo<&'a str, Arc<tsconfig::Project<'a>>>,
    pub(super) tsconfig_builds: Memo<(&'a str, bool), Arc<tsconfig::Build<'a>>>,
    pub(super) gradle: builds::GradleCaches<'a>,
    pub(super) maven: builds::MavenCaches<'a>,
    pub(super) msbuild: builds::MsbuildCaches<'a>,
    pub(super) taken_in: Memo<(&'a str, &'a str), bool>,
    pub(super) packages: Memo<&'a str, Arc<HashMap<String, Vec<&'a str>>>>,
    pub(super) tests: Memo<PartKey<'a>, Option<Link>>,
    pub(super) test_files: Once<Vec<&'a str>>,
    pub(super) outside_tests: outside_tests::Caches<'a>,
    pub(super) dotnet_tests: Once<HashMap<&'a str, Vec<&'a str>>>,
    pub(super) example_configs: Once<Vec<&'a str>>,
    pub(super) variables: Once<variables::Variables<'a>>,
    pub(super) variable_readers: Once<Arc<[shared::File<'a>]>>,
}

/// The second stage: what docs, task files, pipelines and manifests declare. The command graph is built from this.
pub(crate) struct Declarations<'a> {
    projects: Projects<'a>,
    pub(super) dependencies: Memo<&'a str, Arc<Vec<dependencies::Dependency>>>,
    pub(super) lowercase_lockfiles: Memo<String, Arc<str>>,
    pub(super) locked: Memo<dependencies::LockedQuery, Option<Link>>,
    pub(super) documents: Memo<&'a str, Arc<docs::Document<'a>>>,
    pub(super) root_pages: Once<docs::RootPages<'a>>,
    pub(super) docs: Once<docs::Docs<'a>>,
    pub(super) instruction_like: Once<Vec<&'a str>>,
    pub(super) by_name: Once<HashMap<&'a str, Vec<&'a str>>>,
    pub(super) doc_texts: Once<Vec<(&'a str, Arc<str>)>>,
    pub(super) variables_in_docs: Once<HashMap<String, (usize, usize)>>,
    pub(super) linked_repositories: Once<(String, BTreeMap<String, usize>)>,
    pub(super) own_repositories: Memo<String, bool>,
    pub(super) task_files: Memo<(&'a str, tasks::Runner), Option<Arc<tasks::TaskFile<'a>>>>,
    pub(super) jobs: Once<ci::Ci<'a>>,
    pub(super) published_actions: Memo<String, ci::Published<'a>>,
    /// By the address of a tool's settings in the catalog, and the directories.
    pub(super) settings_files: Memo<(usize, String), FoundSettings<'a>>,
    pub(super) included_settings: Memo<&'a str, Vec<&'a str>>,
    /// By the address and the length of a list of switches, and the file.
    pub(super) with_switches: Memo<(usize, usize, &'a str), bool>,
    pub(super) configured_losses: Memo<(String, String, Option<&'a str>), Option<Loss>>,
    pub(super) line_indexes: Memo<String, Arc<LineIndex>>,
    pub(super) member_names: Memo<&'a str, Arc<str>>,
    pub(super) files_named: Memo<Vec<String>, bool>,
    pub(super) ignored_by_git: Memo<String, bool>,
    pub(super) ignore_files: Memo<&'a str, Arc<[super::untracked::Rule]>>,
    /// By their text. Most paths are tried on the same few rules.
    pub(super) ignore_rules: Memo<String, Arc<IgnoreRules>>,
}

/// The last stage: the command graph, and all that depends on what really runs.
pub(crate) struct Facts<'a> {
    declarations: Declarations<'a>,
    pub(super) graph: Once<graph::Graph<'a>>,
    pub(super) by_directory: Once<graph::ByDirectory<'a>>,
    /// By app, the entries that run something in it. What no app owns is under the root.
    pub(super) entries_by_app: Once<foldhash::HashMap<&'a str, Vec<usize>>>,
    /// By a module's directory and its stack.
    pub(super) built_from_above: Memo<(&'a str, &'a str), bool>,
    /// By the id of a tool, the indices of its invocations that cover the part.
    pub(super) covering: Memo<(PartKey<'a>, &'a str), Arc<[usize]>>,
    /// By the id of a step's occasions.
    pub(super) started: Memo<(usize, PartKey<'a>), bool>,
    pub(super) installed: Once<Vec<dependencies::Dependency>>,
    /// By the address of the tool, and the directories.
    pub(super) tool_sources: Memo<(usize, String), Option<Link>>,
    /// By the directory and the command.
    pub(super) traces: Memo<(String, String), Arc<[graph::Invocation<'a>]>>,
    /// By the words of a command, and its directory.
    pub(super) resolving: Memo<(graph::Words, String), bool>,
    pub(super) ignored: Memo<(String, &'a str), bool>,
    /// By the addresses of the two lists in the catalog, and the directory.
    pub(super) ignore_lists: Memo<(usize, usize, String), Option<Arc<graph::Ignored>>>,
    pub(super) written_floors: Once<Vec<super::written_floors::WrittenFloor>>,
    pub(super) tools_turned_off: Memo<(String, PartKey<'a>, Option<&'a str>), Option<Ineffective>>,
    pub(super) analyzer_settings: Memo<PartKey<'a>, Arc<[(String, Literal)]>>,
    /// By the file and the rule.
    pub(super) checkstyle_modules: Memo<(&'a str, String), Option<Link>>,
    pub(super) named_configs: Memo<(PartKey<'a>, Vec<String>), Option<&'a str>>,
    pub(super) named_by_commands: Memo<(usize, &'a str), bool>,
    pub(super) eslint: linters::javascript::Caches<'a>,
    pub(super) rust_lints: linters::rust::Caches<'a>,
    pub(super) python_lints: linters::python::Caches<'a>,
}

impl<'a> Projects<'a> {
    fn new(tree: Tree<'a>, catalog: &'a Catalog, config: &'a Config) -> Self {
        Self {
            tree,
            catalog,
            config,
            code: Memo::default(),
            patterns: Memo::default(),
            conflict_markers: Memo::default(),
            marked_lockfiles: Memo::default(),
            lockfile_errors: Memo::default(),
            workspaces: Once::default(),
            apps: Once::default(),
            own_files: Memo::default(),
            compose: Once::default(),
            builds: Memo::default(),
            build_matches: Memo::default(),
            named_in_builds: Memo::default(),
            in_builds: Memo::default(),
            named_by_parts: Memo::default(),
            tsconfig_chains: Memo::default(),
            tsconfig_projects: Memo::default(),
            tsconfig_builds: Memo::default(),
            gradle: builds::GradleCaches::default(),
            maven: builds::MavenCaches::default(),
            msbuild: builds::MsbuildCaches::default(),
            taken_in: Memo::default(),
            packages: Memo::default(),
            tests: Memo::default(),
            test_files: Once::default(),
            outside_tests: outside_tests::Caches::default(),
            dotnet_tests: Once::default(),
            example_configs: Once::default(),
            variables: Once::default(),
            variable_readers: Once::default(),
        }
    }
}

impl<'a> Declarations<'a> {
    fn new(projects: Projects<'a>) -> Self {
        Self {
            projects,
            dependencies: Memo::default(),
            lowercase_lockfiles: Memo::default(),
            locked: Memo::default(),
            documents: Memo::default(),
            root_pages: Once::default(),
            docs: Once::default(),
            instruction_like: Once::default(),
            by_name: Once::default(),
            doc_texts: Once::default(),
            variables_in_docs: Once::default(),
            linked_repositories: Once::default(),
            own_repositories: Memo::default(),
            task_files: Memo::default(),
            jobs: Once::default(),
            published_actions: Memo::default(),
            settings_files: Memo::default(),
            included_settings: Memo::default(),
            with_switches: Memo::default(),
            configured_losses: Memo::default(),
            line_indexes: Memo::default(),
            member_names: Memo::default(),
            files_named: Memo::default(),
            ignored_by_git: Memo::default(),
            ignore_files: Memo::default(),
            ignore_rules: Memo::default(),
        }
    }
}

impl<'a> Facts<'a> {
    pub(crate) fn new(tree: Tree<'a>, catalog: &'a Catalog, config: &'a Config) -> Self {
        Self {
            declarations: Declarations::new(Projects::new(tree, catalog, config)),
            graph: Once::default(),
            by_directory: Once::default(),
            entries_by_app: Once::default(),
            built_from_above: Memo::default(),
            covering: Memo::default(),
            started: Memo::default(),
            installed: Once::default(),
            tool_sources: Memo::default(),
            traces: Memo::default(),
            resolving: Memo::default(),
            ignored: Memo::default(),
            ignore_lists: Memo::default(),
            written_floors: Once::default(),
            tools_turned_off: Memo::default(),
            analyzer_settings: Memo::default(),
            checkstyle_modules: Memo::default(),
            named_configs: Memo::default(),
            named_by_commands: Memo::default(),
            eslint: linters::javascript::Caches::default(),
            rust_lints: linters::rust::Caches::default(),
            python_lints: linters::python::Caches::default(),
        }
    }
}

impl<'a> Deref for Declarations<'a> {
    type Target = Projects<'a>;

    fn deref(&self) -> &Projects<'a> {
        &self.projects
    }
}

impl<'a> Deref for Facts<'a> {
    type Target = Declarations<'a>;

    fn deref(&self) -> &Declarations<'a> {
        &self.declarations
    }
}
