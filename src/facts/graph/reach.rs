//! Whether an invocation takes in an app, going by its directory and arguments.

use std::cell::OnceCell;
use std::rc::Rc;

use super::arguments::{flag_values, has_flag, operands, split_dashes};
use super::programs::matched_length;
use super::{Invocation, is_unknown, locate};
use crate::catalog::{Reach, Role, Tool};
use crate::facts::apps::Part;
use crate::facts::builds::PROJECT_FILES;
use crate::facts::{Facts, Memo, layout};
use crate::parse::code::string_literals;
use crate::paths;
use crate::pattern::{IgnoreRules, PathSet, is_glob, regex, wildcard};

/// Flags whose value is never something to work on.
const VALUE_FLAGS: [&str; 22] = [
    "--config",
    "--config-file",
    "--config-path",
    "--configuration",
    "--rcfile",
    "--ignore-path",
    "--ignore-pattern",
    "--ignore",
    "--exclude",
    "--extend-exclude",
    "--skip",
    "--output",
    "--output-file",
    "-o",
    "--cache-location",
    "--cache-dir",
    "--format",
    "--ext",
    "--cov",
    "--reporter",
    "--require",
    "--plugin",
];

/// What has been worked out for one invocation. Tools and parts never move, so their addresses name them.
#[derive(Default)]
pub(super) struct Known {
    covered: Memo<(*const Tool, usize), bool>,
    targets: Memo<*const Tool, Rc<[String]>>,
    dotnet_directories: OnceCell<Vec<String>>,
}

impl<'a> Facts<'a> {
    /// Whether the invocation runs `tool` over the part: the right language, and its main source directory.
    pub(crate) fn covers(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        let may_handle = part.stack.is_none() || tool.handles(part.extension);
        may_handle
            && invocation.reach.covered.get((tool, std::ptr::from_ref(part).addr()), || {
                self.find_out(invocation, tool, part) && self.can_start(invocation, part)
            })
    }

    fn find_out(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        let accepted =
            |files: &Vec<&str>| invocation.filter.as_ref().is_none_or(|filter| is_most(files, |it| filter.accepts(it)));
        let handles = tool.handles(part.extension)
            || (part.stack.is_none()
                && part.sources.iter().any(|it| tool.handles(paths::extension(it)))
                && tool.handles.iter().any(|it| it == "c"));
        let reaches = || match tool.reach {
            Reach::Repository => true,
            Reach::Directory => self.directory_covers(&invocation.directory, part),
            Reach::Paths if tool.has_role(Role::Test) => {
                self.tests_cover(invocation, &self.targets(invocation, tool), part)
            }
            Reach::Paths => paths_cover(self.targets(invocation, tool).to_vec(), part),
            Reach::Modules => part.roots.iter().any(|root| {
                let is_member =
                    self.workspaces().iter().any(|it| it.stack.id == part.stack_id() && it.members.contains(root));
                // Where no member could be read, the build is taken to include all that lies below it.
                *root == invocation.directory
                    || (paths::is_within(root, &invocation.directory)
                        && (is_member || self.workspace_around(root, part.stack_id()).is_none()))
            }),
            Reach::Cargo => self.cargo_covers(invocation, part),
            Reach::Go => self.go_covers(invocation, tool, part),
            Reach::Dotnet => self.dotnet_covers(invocation, part),
            Reach::Tsconfig => !self.typescript_projects(invocation, part).is_empty(),
        };
        handles
            && !self.builds_another_language(invocation.program(), tool, part.extension)
            && reaches()
            && (part.main_sources.iter().any(accepted) || part.sources.is_empty())
            && !self.ignores(tool, part)
            && self.turned_off(tool, part, Some(invocation)).is_none()
    }

    /// Like `covers`, for any tool with the role or for an unknown program with that purpose.
    pub(crate) fn covers_in_role(&self, invocation: &Invocation<'a>, role: Role, part: &Part<'a>) -> bool {
        if invocation.purpose != Some(role) {
            return invocation.tools.iter().any(|tool| tool.has_role(role) && self.covers(invocation, tool, part));
        }
        let is_its_language = match (invocation.language, part.stack) {
            (Some(extension), Some(stack)) => stack.sources.iter().any(|it| it == extension),
            _ => part.is_main,
        };
        // Nothing says what an unknown program reaches, so it counts for the app that it is run in.
        let owner = self.apps().owner(&invocation.directory);
        is_its_language
            && owner.map_or_else(|| paths::is_within(part.app, &invocation.directory), |app| app.path == part.app)
            && !layout::is_foreign_directory(&invocation.directory)
            && self.can_start(invocation, part)
    }

    /// Whether a tool's configuration leaves out all of the part's main sources.
    pub(crate) fn ignores(&self, tool: &Tool, part: &Part<'a>) -> bool {
        !tool.ignores_from.is_empty()
            && self.ignored.get((tool.id.clone(), part.roots[0]), || {
                part.upward().into_iter().any(|dir| {
                    let written = tool
                        .ignores_from
                        .iter()
                        .flat_map(|extract| self.extract(dir, extract))
                        .map(|link| link.text)
                        .collect::<Vec<_>>();
                    let rules = written.iter().flat_map(|text| {
                        if text.contains(['"', '\'']) { string_literals(text) } else { vec![text.as_str()] }
                    });
                    let mut sources =
                        part.main_sources.iter().flatten().filter_map(|path| paths::strip(path, dir)).peekable();
                    let rules = IgnoreRules::new(rules.map(|rule| rule.trim_start_matches("./")));
                    !written.is_empty()
                        && sources.peek().is_some()
                        && sources.all(|path| rules.rule_for(path).is_some())
                })
            })
    }

    fn directory_covers(&self, directory: &str, part: &Part<'a>) -> bool {
        part.roots.iter().any(|root| paths::is_within(root, directory)) || paths_cover(vec![directory.to_owned()], part)
    }

    /// The paths and globs that a tool is given, or that its configuration names, or else its directory.
    pub(super) fn targets(&self, invocation: &Invocation<'a>, tool: &Tool) -> Rc<[String]> {
        invocation.reach.targets.get(tool, || self.find_targets(invocation, tool).into())
    }

    fn find_targets(&self, invocation: &Invocation<'a>, tool: &Tool) -> Vec<String> {
        let (words, directory) = (&invocation.words, invocation.directory.as_str());
        let value_flags: Vec<&str> =
            VALUE_FLAGS.into_iter().chain(tool.value_flags.iter().map(String::as_str)).collect();
        let verbs = tool
            .command_patterns()
            .iter()
            .filter_map(|pattern| matched_length(pattern, words, tool))
            .max()
            .unwrap_or_default();
        let given = operands(&words[1..], &value_flags).into_iter().skip(verbs).filter(|word| !word.starts_with('!'));
        let mut targets = Vec::new();
        for word in given.flat_map(|word| if word.contains('{') { vec![word] } else { word.split(',').collect() }) {
            let word = word.split("::").next().unwrap_or(word).trim_end_matches("/...");
            let Some(path) = locate(directory, word) else {
                targets.extend((is_unknown(word) && !word.contains('/')).then(|| directory.to_owned()));
                continue;
            };
            let module = || {
                [path.clone(), paths::child(directory, &format!("src/{word}"))]
                    .into_iter()
                    .find_map(|it| self.tree.directory(&it.replace('.', "/")))
            };
            match self.tree.resolve(&path).or_else(module) {
                Some(real) if self.is_flag_value(real, word, words) => {}
                Some(real) => targets.push(real.to_owned()),
                // The shell's extended globs are read as far as their fixed beginning.
                None if word.contains('(') => {
                    targets.extend(paths::upward(&path).find(|it| !is_glob(it) && !it.contains('(')).map(str::to_owned))
                }
                None if is_glob(word)
                    || regex!(r"\.[a-z]{1,4}$").is_match(word) && !follows_flag(word, words)
                    || word.contains('/') && !word.contains(':') =>
                {
                    targets.push(path)
                }
                None => {}
            }
        }
        if targets.is_empty() {
            let configured = tool.paths_from.iter().flat_map(|extract| self.extract(directory, extract));
            for written in configured.map(|link| link.text.replace("<rootDir>", ".")) {
                let named = written
                    .split(|it| it == ' ' || it == ',' && !written.contains('{'))
                    .filter(|it| !it.is_empty() && !it.starts_with('!'));
                targets.extend(
                    named
                        .filter_map(|it| locate(directory, it))
                        .filter(|it| is_glob(it) || self.tree.resolve(it).is_some()),
                );
            }
        }
        if targets.is_empty() { vec![directory.to_owned()] } else { targets }
    }

    /// A file that is not code, right after a flag, is that flag's value.
    fn is_flag_value(&self, real: &str, word: &str, words: &[String]) -> bool {
        follows_flag(word, words) && self.tree.file(real).is_some() && !layout::is_code(self.catalog, real)
    }

    /// A test runner is given tests, not sources: it covers the app whose tests those are.
    fn tests_cover(&self, invocation: &Invocation<'a>, targets: &[String], part: &Part<'a>) -> bool {
        let fixed = |target: &'_ String| paths::upward(target).find(|it| !is_glob(it)).unwrap_or_default().to_owned();
        let is_apart = |dir: &str| layout::is_foreign_directory(paths::strip(dir, part.app).unwrap_or(dir));
        targets.iter().map(fixed).any(|target| {
            let has_outside_test = || {
                self.outside_test_of(part).is_some_and(|test| {
                    paths::is_within(&test.path, &target) || paths::is_within(&target, paths::parent(&test.path))
                })
            };
            let starts_above = paths::is_within(part.app, &invocation.directory);
            (paths::is_within(part.app, &target) && starts_above)
                || (self.apps().owns(part.app, &target) && !is_apart(&target))
                || has_outside_test()
        })
    }

    fn cargo_covers(&self, invocation: &Invocation<'a>, part: &Part<'a>) -> bool {
        let words = split_dashes(&invocation.words).0;
        let manifest = flag_values(words, &["--manifest-path"]).pop().and_then(|it| locate(&invocation.directory, it));
        let Some(manifest) =
            manifest.or_else(|| self.tree.nearest(&invocation.directory, &["Cargo.toml"]).map(str::to_owned))
        else {
            return false;
        };
        let (dir, data) = (paths::parent(&manifest), self.tree.data(&manifest));
        let workspace = self.cargo_workspace(dir);
        part.roots.iter().any(|&root| {
            let name = self.package_name(root, "Cargo.toml").unwrap_or_default();
            let is_named =
                |flags: &[&str]| flag_values(words, flags).iter().any(|it| wildcard(it, &name) || is_unknown(it));
            let is_member = root == dir || (workspace.is_some() && self.cargo_workspace(root) == workspace);
            let defaults = data["workspace"]["default-members"].texts();
            if has_flag(words, &["--workspace", "--all"]) {
                is_member && !is_named(&["--exclude"])
            } else if has_flag(words, &["-p", "--package"]) {
                is_member && is_named(&["-p", "--package"])
            } else if words.iter().any(|word| word == "fmt") {
                // At a workspace's root, `cargo fmt` formats every member even where the root is a package.
                root == dir || (is_member && workspace == Some(dir))
            } else if !defaults.is_empty() {
                defaults.iter().any(|pattern| self.directories_matching(dir, pattern).contains(&root))
            } else {
                root == dir || (is_member && !data["package"].exists())
            }
        })
    }

    /// The directory of the Cargo workspace that a crate belongs to, listed or as a path dependency.
    pub(crate) fn cargo_workspace<'d>(&self, dir: &'d str) -> Option<&'d str> {
        let (root, data) = paths::upward(dir)
            .map(|it| (it, self.tree.data(&paths::child(it, "Cargo.toml"))))
            .find(|(_, it)| it["workspace"].exists())?;
        let excludes = |pattern: &&str| paths::join(root, pattern).is_some_and(|it| paths::is_within(dir, &it));
        let is_listed = self.workspaces().iter().any(|it| it.dir == root && it.members.contains(dir));
        (is_listed || !data["workspace"]["exclude"].texts().iter().any(excludes)).then_some(root)
    }

    /// Go's `./...` stops at the edge of the module that it starts in.
    fn go_covers(&self, invocation: &Invocation<'a>, tool: &Tool, part: &Part<'a>) -> bool {
        let directory = flag_values(&invocation.words, &["-C"])
            .pop()
            .and_then(|it| locate(&invocation.directory, it))
            .unwrap_or_else(|| invocation.directory.clone());
        let names = self.import_names(part);
        let by_import_path = invocation.words.iter().any(|word| {
            word == "work"
                || word.strip_suffix("/...").is_some_and(|it| names.iter().any(|name| paths::is_within(name, it)))
        });
        let packages = invocation.words[1..]
            .iter()
            .filter(|word| word.starts_with('.') && !word.contains(".y") || word.ends_with("..."));
        let mut targets: Vec<String> =
            packages.filter_map(|word| locate(&directory, word.trim_end_matches("..."))).collect();
        if targets.is_empty() {
            targets.push(directory);
        }
        targets.retain(|target| {
            self.tree.nearest(target, &["go.mod"]).is_some_and(|module| part.roots.contains(&paths::parent(module)))
        });
        by_import_path || if tool.has_role(Role::Test) { !targets.is_empty() } else { paths_cover(targets, part) }
    }

    fn dotnet_covers(&self, invocation: &Invocation<'a>, part: &Part<'a>) -> bool {
        match self.dotnet_directories(invocation) {
            [] => self.directory_covers(&invocation.directory, part),
            dirs => dirs.iter().any(|dir| paths::is_within(dir, part.app) && self.apps().owns(part.app, dir)),
        }
    }

    /// Those of the projects that it takes in. There is none where it finds no project or solution.
    pub(super) fn dotnet_directories<'i>(&self, invocation: &'i Invocation<'a>) -> &'i [String] {
        invocation.reach.dotnet_directories.get_or_init(|| self.find_dotnet_directories(invocation))
    }

    fn find_dotnet_directories(&self, invocation: &Invocation<'a>) -> Vec<String> {
        let is_project = |path: &str| regex!(r"\.(?:sln[xf]?|\w*proj)$").is_match(path);
        let named =
            invocation.words[1..].iter().filter_map(|word| locate(&invocation.directory, word.rsplit('=').next()?));
        let in_directory = |dir: &str| {
            self.tree.find_all(dir, &["*.sln", "*.slnx", PROJECT_FILES[0], PROJECT_FILES[1], PROJECT_FILES[2]])
        };
        let mut files: Vec<&str> = Vec::new();
        for path in named {
            let matching = PathSet::new(vec![path.clone()]);
            match self.tree.resolve(&path) {
                Some(real) if is_project(real) => files.push(real),
                Some(real) => files.extend(in_directory(real)),
                None if is_glob(&path) && is_project(&path) => {
                    files.extend(self.tree.files().iter().filter(|it| is_project(it) && matching.contains(it)))
                }
                None => {}
            }
        }
        if files.is_empty() {
            files = in_directory(&invocation.directory);
        }
        // A solution takes in its projects; a project, those that it references.
        let taken = |file: &'a str| {
            self.dotnet_projects_in(file).into_iter().chain((!file.contains(".sln")).then(|| paths::parent(file)))
        };
        files.into_iter().flat_map(taken).map(str::to_owned).collect()
    }

    /// The configs that a compiler run starts from.
    pub(super) fn named_tsconfigs(&self, invocation: &Invocation<'a>) -> Vec<&'a str> {
        let (words, directory) = (&invocation.words, invocation.directory.as_str());
        let builds = has_flag(words, &["-b", "--build"]);
        let named =
            if builds { operands(&words[1..], &[]) } else { flag_values(words, &["-p", "--project", "--tsconfig"]) };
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
        let projects = configs.into_iter().flat_map(|config| self.tsconfig_projects(config, builds));
        projects
            .filter(|project| part.main_sources.iter().any(|files| self.tsconfig_takes_in(project, files)))
            .collect()
    }
}

/// Whether a word comes right after a flag that may take a value.
fn follows_flag(word: &str, words: &[String]) -> bool {
    let takes_none = regex!(r"check|write|diff|fix|^-[lw]$");
    words.windows(2).any(|pair| pair[1] == word && pair[0].starts_with('-') && !takes_none.is_match(&pair[0]))
}

fn is_most(files: &[&str], is_taken: impl Fn(&str) -> bool) -> bool {
    let taken = files.iter().filter(|file| is_taken(file)).count();
    taken > 0 && taken * 2 >= files.len()
}

fn paths_cover(mut targets: Vec<String>, part: &Part<'_>) -> bool {
    // Most targets lie in other apps, and compiling their globs would be wasted.
    let may_reach = |target: &String| {
        let fixed = paths::upward(target).find(|it| !is_glob(it)).unwrap_or_default();
        paths::is_within(part.app, fixed) || paths::is_within(fixed, part.app)
    };
    targets.retain(may_reach);
    let (takes_whole_app, set) = (targets.iter().any(|it| paths::is_within(part.app, it)), PathSet::new(targets));
    takes_whole_app || part.main_sources.iter().any(|files| is_most(files, |file| set.contains(file)))
}
