//! A .NET project file with its imports, and the projects of a solution.

use std::sync::Arc;

use foldhash::HashSet;

use super::BuildFile;
use crate::evidence::{Link, Literal};
use crate::facts::{Memo, Projects};
use crate::parse::code::blank;
use crate::pattern::{Captures, Regex, regex};
use crate::support::paths;

pub(crate) const PROJECT_FILES: [&str; 3] = ["*.csproj", "*.fsproj", "*.vbproj"];

/// Names with their values, in the order in which a project sets them.
type Properties = Vec<(String, String)>;

#[derive(Default)]
pub(in crate::facts) struct Caches<'a> {
    imports: Memo<String, Arc<[&'a str]>>,
    /// The properties that each file reads, in lower case.
    uses: Memo<&'a str, Arc<HashSet<String>>>,
    /// By the file, and the properties that it reads and the project sets.
    texts: Memo<(&'a str, Properties), Arc<str>>,
    named_projects: Memo<&'a str, Vec<&'a str>>,
}

fn property_uses() -> &'static Regex {
    regex!(r"\$\((\w+)\)")
}

impl<'a> Projects<'a> {
    /// The files that MSBuild evaluates for the project in `dir`, in its order.
    fn msbuild_imports(&self, dir: &str) -> Arc<[&'a str]> {
        self.msbuild.imports.get(dir.to_owned(), || self.find_imports(dir).into())
    }

    fn find_imports(&self, dir: &str) -> Vec<&'a str> {
        let Some(project) = self.tree.first(dir, &PROJECT_FILES) else { return Vec::new() };
        let [props, packages, targets] =
            ["Directory.Build.props", "Directory.Packages.props", "Directory.Build.targets"]
                .map(|name| self.tree.nearest(dir, &[name]));
        let (mut files, mut seen) = (Vec::new(), Vec::new());
        for file in [props, packages, Some(project), targets].into_iter().flatten() {
            self.add_with_imports(project, file, &mut files, &mut seen);
        }
        files
    }

    /// Replaces the properties that the project file itself sets.
    fn with_properties(&self, project: &str, text: &str) -> String {
        let data = self.tree.data(project);
        let value = |found: &Captures<'_>| {
            let set = data
                .select(&format!("PropertyGroup.{}", &found[1]))
                .pop()
                .map(|it| it.str())
                .filter(|it| !it.contains(['\n', '$']));
            set.unwrap_or(&found[0]).to_owned()
        };
        property_uses().replace_all(text, value).into_owned()
    }

    fn add_with_imports(&self, project: &str, file: &'a str, files: &mut Vec<&'a str>, seen: &mut Vec<&'a str>) {
        const MAX_IMPORTS: usize = 200;
        if seen.contains(&file) || seen.len() > MAX_IMPORTS || !self.tree.data(file).exists() {
            return;
        }
        seen.push(file);
        let dir = paths::parent(file);
        for import in self.tree.data(file).select("**.Import.@Project") {
            let written = self.with_properties(project, import.str());
            let named = regex!(r"[\w.\\/-]+\.(?:props|targets)").find(&written).map_or("", |it| it.as_str());
            let named = named.trim_start_matches(['\\', '/']);
            let imported = if import.str().contains("OfFileAbove") {
                paths::upward(dir).skip(1).find_map(|above| self.tree.file_at(above, named))
            } else {
                // A property before the path is nearly always this directory or the repository's root.
                paths::upward(dir).find_map(|base| self.tree.file_at(base, named))
            };
            imported.into_iter().for_each(|imported| self.add_with_imports(project, imported, files, seen));
        }
        files.push(file);
    }

    /// Leaves out central package versions, which reference nothing.
    pub(super) fn msbuild_files(&self, dir: &str) -> Vec<BuildFile<'a>> {
        let project = self.tree.first(dir, &PROJECT_FILES).map(|path| (path, self.tree.data(path)));
        let Some((project, data)) = project else { return Vec::new() };
        let groups = data.select("PropertyGroup");
        let set: Properties =
            groups.iter().flat_map(|it| it.entries()).map(|(name, it)| (name.clone(), it.str().to_owned())).collect();
        let effective = |path: &'a str| {
            let used = self.msbuild.uses.get(path, || {
                let code = self.code(path);
                Arc::new(property_uses().captures_iter(&code).map(|it| it[1].to_ascii_lowercase()).collect())
            });
            // An import is the same for all projects that set its properties alike.
            let overrides = set.iter().filter(|(name, _)| used.contains(&name.to_ascii_lowercase())).cloned().collect();
            let text = self.msbuild.texts.get((path, overrides), || {
                let code = self.with_properties(project, &self.code(path));
                let unused = regex!(r"<PackageVersion\b[^>]*>|<PackageReference\s+(?:Update|Remove)=[^>]*>");
                blank(&code, unused.find_iter(&code).map(|found| found.range())).into()
            });
            BuildFile { path, text }
        };
        self.msbuild_imports(dir).iter().copied().map(effective).collect()
    }

    /// Every value that a property can end up with: the last unconditional one, and conditional ones after it.
    pub(crate) fn msbuild_property(&self, dir: &str, name: &str) -> Vec<Literal> {
        let mut values = Vec::new();
        for file in self.msbuild_imports(dir).iter() {
            let data = self.tree.data(file);
            for group in data.select("PropertyGroup") {
                for property in group.select(name) {
                    let extends_itself = property.str().contains(&format!("$({name})"));
                    if !group["@Condition"].exists() && !property["@Condition"].exists() && !extends_itself {
                        values.clear();
                    }
                    values.push(Literal::new(file, property.line, property.str()));
                }
            }
        }
        values
    }

    /// Where a property is set to one of `wanted`.
    pub(crate) fn msbuild_property_is(&self, dir: &str, name: &str, wanted: &[&str]) -> Option<Link> {
        let is_wanted = |it: &Literal| crate::pattern::any_wildcard(wanted, &it.value);
        let found = self.msbuild_property(dir, name).into_iter().find(is_wanted)?;
        Some(found.shown_as(format!("{name} is {}", found.value)))
    }

    /// The directories of the projects that a solution, a solution filter or a project file names.
    pub(crate) fn dotnet_projects_in(&self, file: &'a str) -> Vec<&'a str> {
        self.msbuild.named_projects.get(file, || self.find_named_projects(file))
    }

    fn find_named_projects(&self, file: &'a str) -> Vec<&'a str> {
        let code = if paths::extension(file).starts_with("sln") { self.tree.text(file) } else { self.code(file) };
        let named = regex!(r#"["'](?:\$\(\w+\)[\\/]?)?([^"'\n]+\.(?:cs|fs|vb)proj)["']"#).captures_iter(&code);
        let existing = |name: &str| paths::upward(paths::parent(file)).find_map(|dir| self.tree.file_at(dir, name));
        named.filter_map(|it| existing(&it[1])).map(paths::parent).collect()
    }
}
