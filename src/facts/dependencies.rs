//! Which packages are declared where, and so which tools resolve.

use std::borrow::Cow;
use std::sync::Arc;

use super::Declarations;
use crate::catalog::{Runner, Tool};
use crate::evidence::{Link, Literal};
use crate::parse::text::numbered;
use crate::pattern::{regex, wildcard};
use crate::support::paths;

pub(crate) struct Dependency {
    /// In lower case, with `-` for `_`.
    pub(crate) name: String,
    /// Empty for what a version manager or an install step provides.
    pub(crate) stack: String,
    pub(crate) link: Link,
    /// A tool that is installed by its address or through a backend also goes by the last word of that.
    short_name: Option<String>,
}

impl Dependency {
    pub(crate) fn new(stack: &str, requirement: &Literal) -> Option<Self> {
        Some(Self::named(stack, name_in(&requirement.value)?, requirement))
    }

    fn named(stack: &str, written: &str, requirement: &Literal) -> Self {
        let name = written.to_ascii_lowercase().replace('_', "-");
        let is_version = |it: &str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
        let is_address = name.contains('/') && !name.starts_with('@');
        Self {
            short_name: is_address.then(|| name.rsplit('/').find(|it| !is_version(it))).flatten().map(str::to_owned),
            name,
            stack: stack.to_owned(),
            link: requirement.shown_as(written),
        }
    }

    fn provides(&self, package: &str) -> bool {
        wildcard(package, &self.name) || self.short_name.as_ref().is_some_and(|name| wildcard(package, name))
    }
}

/// The package of a requirement such as `ruff>=0.8`, `@biomejs/biome@2` or `honnef.co/go/tools/cmd/staticcheck@latest`.
fn name_in(requirement: &str) -> Option<&str> {
    let bare = requirement.trim_start_matches(['"', '\'', ' ', '\t']);
    let name_start = usize::from(bare.starts_with('@'));
    bare.as_bytes().get(name_start).filter(|it| it.is_ascii_alphanumeric())?;
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/' | b'-');
    Some(&bare[..name_start + bare.bytes().skip(name_start).take_while(is_in_name).count()])
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct LockedQuery {
    dir: String,
    names: Vec<String>,
    stacks: Vec<String>,
}

/// A tool that a version manager selects.
pub(crate) struct ManagedTool {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) link: Link,
}

impl<'a> Declarations<'a> {
    /// What the manifests in `dir` declare.
    pub(crate) fn dependencies_in(&self, dir: &str) -> Arc<Vec<Dependency>> {
        let Some(dir) = self.tree.directory(dir) else { return Arc::default() };
        self.dependencies.get(dir, || {
            let mut found = Vec::new();
            for stack in &self.catalog.stacks {
                let listed: Vec<_> = stack.dependencies.iter().flat_map(|extract| self.extract(dir, extract)).collect();
                let named = listed.iter().filter_map(|it| Some((name_in(without_tox_factors(it))?, it)));
                // A generated matrix names a package once for each version, and the first place is the one that is cited.
                let mut seen = foldhash::HashSet::default();
                let first = named.filter(|(name, it)| seen.insert((*name, &it.place.path)));
                found.extend(first.map(|(name, it)| Dependency::named(&stack.id, name, it)));
            }
            let managed = self.managed_tools(dir).into_iter().map(|tool| tool.link.stating(tool.name));
            found.extend(managed.chain(self.nix_packages(dir)).filter_map(|it| Dependency::new("", &it)));
            Arc::new(found)
        })
    }

    /// Where one of `packages` is declared, in any of `dirs`. `stacks` are those whose packages are meant; none is all.
    pub(crate) fn dependency(&self, dirs: &[&str], packages: &[impl AsRef<str>], stacks: &[String]) -> Option<Link> {
        dirs.iter()
            .find_map(|dir| providing(&self.dependencies_in(dir), packages, |it| self.is_among(&it.stack, stacks)))
    }

    /// Where a tool is declared, in any of `dirs`.
    pub(crate) fn declaration_of(&self, dirs: &[&str], tool: &Tool) -> Option<Link> {
        self.dependency(dirs, tool.package_names(), &tool.packages_from)
    }

    /// Whether a package of one stack can be what is looked for in `stacks`. The gem `mocha` is not npm's.
    fn is_among(&self, stack_id: &str, stacks: &[String]) -> bool {
        let stack = self.catalog.stack(stack_id);
        // What a repository's own stack file declares provides only that stack's tools.
        let gives_to_any =
            stack.is_none_or(|stack| !stack.is_added && (stacks.is_empty() || stack.packages_from.is_empty()));
        gives_to_any || stacks.iter().any(|it| it == stack_id)
    }

    /// A lockfile is searched for the words of a name first, since listing all its packages takes a tenth of a scan.
    pub(crate) fn locked_provider(&self, dir: &str, packages: &[impl AsRef<str>], stacks: &[String]) -> Option<Link> {
        let whole = self.lowercase_lockfiles.get(dir.to_owned(), || {
            let extracts = self.catalog.stacks.iter().flat_map(|stack| &stack.locked_packages);
            let files = extracts.flat_map(|extract| self.tree.find_all(dir, &extract.files));
            files.map(|path| self.tree.text(path).to_ascii_lowercase()).collect::<String>().into()
        });
        (!whole.is_empty()).then_some(())?;
        let names: Vec<String> = packages.iter().map(|it| it.as_ref().to_ascii_lowercase()).collect();
        let query = LockedQuery { dir: dir.to_owned(), names: names.clone(), stacks: stacks.to_vec() };
        self.locked.get(query, || {
            let words: Vec<Vec<&str>> = names.iter().map(|it| it.split(['*', '-', '_']).collect()).collect();
            let is_in = |text: &str| words.iter().any(|words| words.iter().all(|word| text.contains(word)));
            is_in(&whole).then_some(())?;
            let may_be_it = |text: &str| is_in(&text.to_ascii_lowercase());
            let meant = self.catalog.stacks.iter().filter(|stack| self.is_among(&stack.id, stacks));
            let extracts = meant.flat_map(|stack| &stack.locked_packages);
            let locked = extracts.flat_map(|extract| self.extract_where(dir, extract, Some(&may_be_it)));
            providing(&locked.filter_map(|it| Dependency::new("", &it)).collect::<Vec<_>>(), packages, |_| true)
        })
    }

    /// The tools that `.tool-versions` or mise list in `dir`.
    pub(crate) fn managed_tools(&self, dir: &str) -> Vec<ManagedTool> {
        let mut tools = Vec::new();
        let mut add = |path: &str, line, name: &str, version: &str| {
            let link = Link::new(path, line, format!("{name} {version}"));
            let name = name.rsplit(':').next().unwrap_or(name).to_owned();
            tools.push(ManagedTool { name, version: version.to_owned(), link });
        };
        for path in self.tree.find(dir, ".tool-versions") {
            for (line, text) in numbered(&self.code(path)) {
                if let [name, version, ..] = text.split_whitespace().collect::<Vec<_>>()[..] {
                    add(path, line, name, version);
                }
            }
        }
        for path in self.tree.find_all(dir, Runner::Mise.files()) {
            for (name, node) in self.tree.data(path)["tools"].entries() {
                let first = node.items().first().unwrap_or(node);
                add(path, node.line, name, first["version"].or(first).str());
            }
        }
        tools
    }

    fn nix_packages(&self, dir: &str) -> Vec<Literal> {
        let mut words = Vec::new();
        for path in self
            .tree
            .find_all(dir, &["flake.nix", "shell.nix", "devenv.nix", "nix/*shell*.nix", "devbox.json", "Brewfile"])
        {
            for (line, text) in numbered(&self.code(path)) {
                words.extend(regex!(r"[A-Za-z][\w-]+").find_iter(text).map(|it| Literal::new(path, line, it.as_str())));
            }
        }
        words
    }

    /// `dir` and the directories above it, then the same for every app: wherever a command's tool may be declared.
    pub(crate) fn directories_in_reach<'d>(&'d self, dir: &'d str) -> Vec<&'d str> {
        let mut dirs: Vec<&str> = paths::upward(dir).collect();
        dirs.extend(self.apps().roots_within(dir));
        dirs
    }
}

/// In tox, `py3{11,12}-lint: flake8` asks for flake8, in the environments before the colon.
fn without_tox_factors(requirement: &Literal) -> &str {
    if matches!(paths::name(&requirement.place.path), "tox.ini" | "setup.cfg") {
        let is_in_factors = |byte: u8| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'!' | b'{' | b'}' | b',' | b'.' | b' ' | b'-')
        };
        let length = requirement.value.bytes().take_while(|byte| is_in_factors(*byte)).count();
        let after = requirement.value[length..].strip_prefix(':').filter(|_| length > 0);
        if let Some(after) = after.filter(|it| it.is_empty() || it.starts_with(char::is_whitespace)) {
            return after.trim_start();
        }
    }
    &requirement.value
}

pub(super) fn providing(
    dependencies: &[Dependency],
    packages: &[impl AsRef<str>],
    is_meant: impl Fn(&Dependency) -> bool,
) -> Option<Link> {
    let first_of = |package: &str| {
        let name = if package.contains('_') { package.replace('_', "-").into() } else { Cow::Borrowed(package) };
        dependencies.iter().position(|it| it.provides(&name) && is_meant(it))
    };
    dependencies.first()?;
    let first = packages.iter().filter_map(|package| first_of(package.as_ref())).min()?;
    Some(dependencies[first].link.clone())
}
