//! A POM and its committed parents.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{BuildFile, BuildFileKey};
use crate::evidence::Link;
use crate::facts::apps::Part;
use crate::facts::{Memo, Projects};
use crate::parse::Node;
use crate::parse::code::blank;
use crate::pattern::{Captures, Pattern, Regex, regex};
use crate::support::paths;

/// Maven runs these without being asked, so managing them is enough to configure them.
const DEFAULT_PLUGINS: [&str; 2] = ["maven-compiler-plugin", "maven-surefire-plugin"];

/// The default lifecycle, in its order.
#[rustfmt::skip]
const PHASES: [&str; 23] = [
    "validate", "initialize", "generate-sources", "process-sources", "generate-resources", "process-resources", "compile",
    "process-classes", "generate-test-sources", "process-test-sources", "generate-test-resources", "process-test-resources",
    "test-compile", "process-test-classes", "test", "prepare-package", "package", "pre-integration-test",
    "integration-test", "post-integration-test", "verify", "install", "deploy",
];

/// Hundreds of modules can share a parent, which is so read once, and rewritten once for all that see it alike.
#[derive(Default)]
pub(in crate::facts) struct Caches<'a> {
    parents: Memo<&'a str, Option<&'a str>>,
    poms: Memo<&'a str, Arc<Pom>>,
    effective: Memo<View<'a>, Arc<str>>,
    /// By the file and the address of a goal's pattern.
    bindings: Memo<(BuildFileKey, usize), Option<Binding>>,
}

/// Where a goal is bound, and the earliest phase that is named there.
#[derive(Clone, Copy)]
struct Binding {
    start: usize,
    phase: Option<usize>,
}

/// What one file says, whichever module inherits it.
pub(in crate::facts) struct Pom {
    properties: HashMap<String, String>,
    /// The plugins that it turns on.
    activates: Vec<String>,
    /// Without what is only managed or reported.
    text: String,
    /// The plugins and properties that this text names.
    plugins: Vec<String>,
    uses: HashSet<String>,
}

/// All in which one module's view of a POM can differ from another's.
#[derive(PartialEq, Eq, Hash)]
struct View<'a> {
    path: &'a str,
    /// For each of its plugins.
    is_active: Vec<bool>,
    /// The properties that it uses and that the POMs below it set.
    overrides: Vec<(String, String)>,
}

impl<'a> Projects<'a> {
    /// The POM in `dir`, then each parent that is committed.
    pub(crate) fn maven_poms(&self, dir: &str) -> Vec<&'a str> {
        let mut poms = Vec::from_iter(self.tree.file_at(dir, "pom.xml"));
        while let Some(parent) = poms.last().and_then(|pom| self.maven_parent(pom)).filter(|it| !poms.contains(it)) {
            poms.push(parent);
        }
        poms.retain(|pom| self.tree.data(pom).exists());
        poms
    }

    /// Where the part's build binds a goal, if the phase `run` reaches the one that the goal is bound to.
    pub(crate) fn maven_binding(&self, part: &Part<'a>, goal: &Pattern, usual_phase: &str, run: &str) -> Option<Link> {
        let reached = position_of(run)?;
        let bound_in = |file: &BuildFile<'a>| {
            let key = (file.key(), std::ptr::from_ref(goal).addr());
            let Binding { start, phase } = self.maven.bindings.get(key, || binding(&file.text, goal))?;
            (phase.or_else(|| position_of(usual_phase))? <= reached).then(|| file.link(start))
        };
        part.roots.iter().find_map(|root| self.build_in(root).iter().find_map(bound_in))
    }

    fn maven_parent(&self, pom: &'a str) -> Option<&'a str> {
        self.maven.parents.get(pom, || self.find_parent(pom))
    }

    fn find_parent(&self, pom: &'a str) -> Option<&'a str> {
        let data = self.tree.data(pom);
        let name = data["parent"]["artifactId"].text()?;
        let relative = paths::join(paths::parent(pom), data["parent"]["relativePath"].text().unwrap_or(".."));
        let declared = relative.and_then(|it| self.tree.file(&it).or_else(|| self.tree.file_at(&it, "pom.xml")));
        let nearby =
            paths::upward(paths::parent(pom)).flat_map(|dir| self.tree.find_all(dir, &["pom.xml", "*parent/pom.xml"]));
        declared.into_iter().chain(nearby).find(|it| *it != pom && self.tree.data(it)["artifactId"].str() == name)
    }

    /// Leaves out what is only managed or reported, expands properties, and writes each bound goal as
    /// `plugin:goal` after its plugin's name.
    pub(super) fn maven_build(&self, dir: &str) -> Vec<BuildFile<'a>> {
        let paths = self.maven_poms(dir);
        let poms: Vec<Arc<Pom>> = paths.iter().map(|path| self.pom(path)).collect();
        let property = |name: &str| poms.iter().find_map(|pom| pom.properties.get(name));
        let activated = poms.iter().flat_map(|pom| &pom.activates).map(String::as_str).chain(DEFAULT_PLUGINS);
        let mut active: HashSet<&str> = activated.collect();
        active.retain(|plugin| {
            !skip_switches(plugin).iter().any(|it| property(it).is_some_and(|it| it.trim() == "true"))
        });
        let effective = |(index, path): (usize, &'a str)| {
            let pom = &poms[index];
            let set_below =
                poms[..index].iter().flat_map(|it| it.properties.keys()).filter(|it| pom.uses.contains(*it));
            let mut overrides: Vec<_> = set_below.filter_map(|it| Some((it.clone(), property(it)?.clone()))).collect();
            overrides.sort();
            let is_active = pom.plugins.iter().map(|it| active.contains(it.as_str())).collect();
            let text = self.maven.effective.get(View { path, is_active, overrides }, || {
                let text = plugin_elements().replace_all(&pom.text, |it: &Captures<'_>| wired(&it[0], &active));
                let value =
                    |it: &Captures<'_>| property(&it[1]).filter(|it| it.len() < 200).map_or(&it[0], |it| it).to_owned();
                property_uses().replace_all(&text, value).into()
            });
            BuildFile { path, text }
        };
        paths.into_iter().enumerate().map(effective).collect()
    }

    fn pom(&self, path: &'a str) -> Arc<Pom> {
        self.maven.poms.get(path, || {
            let (data, code) = (self.tree.data(path), self.code(path));
            self.tree.once_per_file(path, &self.tree.shared.poms, || Arc::new(Pom::of(&data, &code)))
        })
    }
}

impl Pom {
    fn of(data: &Node, code: &str) -> Self {
        let unused = regex!(
            r"(?s)<reporting>.*?</reporting>|<dependencyManagement>.*?</dependencyManagement>|<properties>.*?</properties>|<exclusions>.*?</exclusions>"
        );
        let text = blank(code, unused.find_iter(code).map(|found| found.range()));
        let properties = data["properties"].entries().iter();
        let plugins = plugin_elements().find_iter(&text).filter_map(|it| artifact_ids().captures(it.as_str()));
        Self {
            properties: properties.map(|(name, it)| (name.clone(), it.str().replace('\n', " "))).collect(),
            activates: data.select("**.build.plugins.plugin.artifactId").iter().map(|it| it.str().to_owned()).collect(),
            plugins: plugins.map(|it| it[1].to_owned()).collect(),
            uses: property_uses().captures_iter(&text).map(|it| it[1].to_owned()).collect(),
            text,
        }
    }
}

fn plugin_elements() -> &'static Regex {
    regex!(r"(?s)<plugin>.*?</plugin>")
}

fn artifact_ids() -> &'static Regex {
    regex!(r"<artifactId>\s*([^<\s]+)\s*</artifactId>")
}

fn property_uses() -> &'static Regex {
    regex!(r"\$\{([\w.-]+)\}")
}

fn position_of(phase: &str) -> Option<usize> {
    PHASES.iter().position(|it| *it == phase)
}

fn binding(text: &str, goal: &Pattern) -> Option<Binding> {
    let start = goal.finds(text).next()?.start();
    let plugin = text[start..].split("</plugin>").next()?;
    let phase = regex!(r"<phase>\s*([\w-]+)").captures_iter(plugin).filter_map(|it| position_of(&it[1])).min();
    Some(Binding { start, phase })
}

/// By convention the property `checkstyle.skip` stops `maven-checkstyle-plugin`, and so on for the others.
fn skip_switches(plugin: &str) -> [String; 2] {
    let name = plugin.trim_start_matches("maven-").trim_end_matches("-plugin").trim_end_matches("-maven");
    [format!("{name}.skip"), format!("{name}.check.skip")]
}

fn wired(plugin: &str, active: &HashSet<&str>) -> String {
    let Some(name) = artifact_ids().captures(plugin) else {
        return plugin.to_owned();
    };
    if !active.contains(&name[1]) || regex!(r"<skip>\s*true|<phase>\s*none").is_match(plugin) {
        return blank(plugin, std::iter::once(0..plugin.len()));
    }
    let goals = regex!(r"<goal>\s*([\w-]+)").captures_iter(plugin).map(|goal| format!(" {}:{}", &name[1], &goal[1]));
    plugin.replacen(&name[0], &goals.fold(name[0].to_owned(), |line, goal| line + &goal), 1)
}
