//! The settings that a run fails by, read from wherever the stack's file says that they can stand.

use std::sync::Arc;

use super::candidates::Candidate;
use super::subject::Subject;
use super::{Bar, Check, Flaw, strength};
use crate::catalog::{BarSource, BarSpec, CheckRole, CheckSpec, Look, Reach, Role};
use crate::evidence::{Literal, Location};
use crate::facts::apps::Part;
use crate::facts::graph::{Invocation, flag_values, has_flag};
use crate::facts::tsconfig::Setting;
use crate::facts::{Facts, Memo, linters};
use crate::parse::Node;
use crate::parse::text::{line_at, numbered};
use crate::pattern::{any_wildcard, has_word};
use crate::support::paths;

/// Stands for a value that is worked out when the check runs.
const COMPUTED: &str = "computed";

pub(super) fn of_run<'a>(subject: &Subject<'_, 'a>, check: &CheckSpec, command: &Invocation<'a>) -> Vec<Bar> {
    read_with(subject.facts, Some(subject.part), check, command, &subject.bars_in_files)
}

/// Only the command and the files from its directory upward are asked.
pub(super) fn outside_parts<'a>(facts: &Facts<'a>, check: &CheckSpec, command: &Invocation<'a>) -> Vec<Bar> {
    read_with(facts, None, check, command, &InFiles::default())
}

/// Whether two runs of one command may have different bars.
pub(super) fn read_variables(facts: &Facts<'_>, check: &CheckSpec) -> bool {
    let mut sources = specs_of(facts, check).bars.iter().flat_map(|bar| &bar.from);
    sources.any(|source| source.variable.is_some() || !source.denies.is_empty())
}

fn specs_of<'c>(facts: &'c Facts<'_>, check: &'c CheckSpec) -> &'c CheckSpec {
    check.bars_of.as_ref().and_then(|id| facts.catalog.check(id)).unwrap_or(check)
}

/// Which source of which bar, for a run from which directory and with which configuration.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct FileQuery<'a> {
    /// Its address in the catalog, and the index of the word that it is asked about.
    source: usize,
    word: usize,
    directory: Option<String>,
    settings: Option<&'a str>,
}

/// What the files of one part say. Its many runs of a tool ask the same.
pub(super) type InFiles<'a> = Memo<FileQuery<'a>, Option<Literal>>;

fn read_with<'a>(
    facts: &Facts<'a>,
    part: Option<&Part<'a>>,
    check: &CheckSpec,
    command: &Invocation<'a>,
    known: &InFiles<'a>,
) -> Vec<Bar> {
    let check = specs_of(facts, check);
    if check.bars.is_empty() {
        return Vec::new();
    }
    let reader = Reader::new(facts, part, command);
    let reads_projects = check.bars.iter().flat_map(|bar| &bar.from).any(|source| source.compiler_option.is_some());
    let projects =
        part.filter(|_| reads_projects).map(|part| facts.typescript_projects(command, part)).unwrap_or_default();
    if projects.is_empty() {
        return reader.bars(check, None, known);
    }
    projects.into_iter().flat_map(|project| reader.bars(check, Some(project), known)).collect()
}

/// Where a tool's settings may stand, the nearest first. It looks from where it is started.
pub(super) fn settings_directories<'d>(start: &'d str, part: Option<&Part<'d>>) -> Vec<&'d str> {
    paths::upward(start).chain(part.into_iter().flat_map(Part::upward)).collect()
}

struct Reader<'r, 'a> {
    facts: &'r Facts<'a>,
    part: Option<&'r Part<'a>>,
    command: &'r Invocation<'a>,
    directories: Vec<&'r str>,
}

impl<'r, 'a> Reader<'r, 'a> {
    fn new(facts: &'r Facts<'a>, part: Option<&'r Part<'a>>, command: &'r Invocation<'a>) -> Self {
        Self { facts, part, command, directories: settings_directories(&command.directory, part) }
    }

    fn bars(&self, check: &CheckSpec, tsconfig: Option<&'a str>, known: &InFiles<'a>) -> Vec<Bar> {
        let mut bars: Vec<Bar> = Vec::new();
        for spec in &check.bars {
            let each: Vec<&str> =
                if spec.each.is_empty() { vec![""] } else { spec.each.iter().map(String::as_str).collect() };
            for (index, word) in each.into_iter().enumerate() {
                let name = spec.name.replace("{}", word);
                let stated = spec.from.iter().find_map(|source| {
                    let in_files = || {
                        (source.settings.is_some() || !source.files.is_empty()).then_some(())?;
                        let settings = self.settings(source);
                        let directory = self.goes_by_directory(source).then(|| self.command.directory.clone());
                        let query =
                            FileQuery { source: std::ptr::from_ref(source).addr(), word: index, directory, settings };
                        known.get(query, || self.in_files(source, word, settings))
                    };
                    let found = self.in_command(source, word).or_else(|| self.in_project(source, word, tsconfig));
                    let found = found.or_else(in_files)?;
                    Some(Literal { value: source.value.clone().unwrap_or(found.value), place: found.place })
                });
                let implied = || {
                    Some(Bar {
                        name: name.clone(),
                        ..bars.iter().find(|it| Some(&it.name) == spec.implied_by.as_ref())?.clone()
                    })
                };
                let bar = match stated {
                    Some(Literal { value, place }) => Some(bar(spec, &name, value, Some(place))),
                    None => implied().or_else(|| Some(bar(spec, &name, self.default(spec)?, None))),
                };
                bars.extend(bar);
            }
        }
        bars
    }

    fn default(&self, spec: &BarSpec) -> Option<String> {
        let holds =
            spec.default_since.as_ref().is_none_or(|it| self.facts.uses_release(&self.directories, it).is_some());
        spec.default.clone().filter(|_| holds)
    }

    fn settings(&self, source: &BarSource) -> Option<&'a str> {
        self.facts.settings_of_run(source.settings.as_ref()?, self.command, &self.directories)
    }

    fn in_files(&self, source: &BarSource, word: &str, settings: Option<&'a str>) -> Option<Literal> {
        self.files(source, settings).iter().find_map(|(path, text)| self.in_file(source, word, path, text))
    }

    fn in_command(&self, source: &BarSource, word: &str) -> Option<Literal> {
        let words = &self.command.words;
        let flags: Vec<String> = source.flags.iter().map(|flag| flag.replace("{}", word)).collect();
        let by_flag = || match source.value {
            Some(_) => has_flag(words, &flags).then(String::new),
            None => flag_values(words, &flags).pop().filter(|it| !it.is_empty()).and_then(|it| narrowed(source, it)),
        };
        let by_pattern =
            || Some(source.arguments.as_ref()?.finds(&self.command.arguments()).last()?.as_str().to_owned());
        let by_variable = || narrowed(source, self.command.environment.get(source.variable.as_ref()?)?);
        let value = by_flag().or_else(by_pattern).or_else(by_variable)?;
        Some(self.command.last_link()?.stating(value))
    }

    fn in_project(&self, source: &BarSource, word: &str, tsconfig: Option<&'a str>) -> Option<Literal> {
        let (facts, part) = (self.facts, self.part?);
        if let Some(option) = &source.compiler_option {
            let option = option.replace("{}", word);
            if let Some(is_on) = facts.compiler_flag(self.command, &option) {
                return Some(self.command.last_link()?.stating(is_on.to_string()));
            }
            let is_preset = |preset: &str| facts.preset_enables(part, preset, &option) == Some(true);
            let is_unknown = |preset: &str| word.is_empty() && facts.preset_enables(part, preset, &option).is_none();
            return match facts.compiler_option(tsconfig?, &option, is_preset) {
                Setting::On(link) | Setting::FromPackage(link) => Some(link.stating("true")),
                Setting::Off(link) => Some(link.stating("false")),
                Setting::Unset => match facts.compiler_option(tsconfig?, &option, is_unknown) {
                    Setting::FromPackage(link) => Some(link.stating(COMPUTED)),
                    _ => None,
                },
            };
        }
        if !source.denies.is_empty() {
            return Some(linters::rust::denial_of(facts, part, self.command, &source.denies)?.stating("true"));
        }
        let values = match (&source.property, &source.test_property) {
            (Some(name), _) => facts.msbuild_property(part.roots[0], name),
            (_, Some(name)) => {
                facts.dotnet_test_projects(part).iter().flat_map(|(dir, _)| facts.msbuild_property(dir, name)).collect()
            }
            _ => return None,
        };
        // A condition cannot be decided here, so the value that asks for more is taken to hold.
        let values = values.into_iter().filter_map(|it| Some(Literal { value: narrowed(source, &it.value)?, ..it }));
        values.max_by_key(|it| !it.value.eq_ignore_ascii_case("false"))
    }

    /// Whether `files` looks upward from the command.
    fn goes_by_directory(&self, source: &BarSource) -> bool {
        source.settings.is_none() && (self.part.is_none() || matches!(source.look, Look::Up | Look::Workspace))
    }

    /// Each with the text that takes effect.
    fn files(&self, source: &BarSource, settings: Option<&'a str>) -> Vec<(&'a str, Arc<str>)> {
        let facts = self.facts;
        let is_named = |path: &str| any_wildcard(&source.files, paths::name(path));
        let found = match (&source.settings, source.look, self.part) {
            (Some(_), ..) => settings.map(|path| facts.with_included_settings(path)).unwrap_or_default(),
            _ if source.files.is_empty() => Vec::new(),
            (None, Look::Build, Some(part)) => {
                return facts
                    .build_of(part)
                    .iter()
                    .filter(|it| is_named(it.path))
                    .map(|it| (it.path, Arc::clone(&it.text)))
                    .collect();
            }
            (None, Look::Inside, Some(part)) => facts.files_of(part.app).filter(|path| is_named(path)).collect(),
            (None, Look::Here, Some(part)) => {
                part.roots.iter().flat_map(|root| facts.tree.find_all(root, &source.files)).collect()
            }
            _ => self.directories.iter().flat_map(|dir| facts.tree.find_all(dir, &source.files)).collect(),
        };
        found
            .into_iter()
            .map(|path| (path, if source.keys.is_empty() { facts.code(path) } else { Arc::from("") }))
            .collect()
    }

    fn in_file(&self, source: &BarSource, word: &str, path: &str, code: &str) -> Option<Literal> {
        if source.keys.is_empty() {
            let mut found = source.matches.as_ref()?.finds(code);
            // With a word, the pattern is for the line that has it.
            let found = found.find(|it| {
                word.is_empty() || code[..it.start()].rsplit([',', '\n']).next().is_some_and(|it| has_word(it, word))
            })?;
            return Some(Literal::new(path, line_at(code, found.start()), found.as_str()));
        }
        let data = self.facts.tree.data(path);
        let mut nodes = source.keys.iter().map(|key| data.select(&key.replace("{}", word)).into_iter().next());
        if source.all_keys {
            let all = nodes.map(|node| node.filter(|it| it.is_true())).collect::<Option<Vec<&Node>>>()?;
            return Some(Literal::new(path, all.first()?.line, "true"));
        }
        nodes.find_map(|node| {
            let node = node?;
            let text = if source.matches.is_some() {
                node.texts().join(" ")
            } else {
                node.text().unwrap_or(COMPUTED).to_owned()
            };
            Some(Literal::new(path, node.line, narrowed(source, &text)?))
        })
    }
}

fn narrowed(source: &BarSource, text: &str) -> Option<String> {
    match &source.matches {
        Some(pattern) => Some(pattern.finds(text).last()?.as_str().to_owned()),
        None => Some(text.trim().to_owned()),
    }
}

fn bar(spec: &BarSpec, name: &str, value: String, place: Option<Location>) -> Bar {
    let word = value.to_ascii_lowercase();
    let number = match word.as_str() {
        _ if spec.levels.contains_key(&word) => {
            return Bar { name: name.to_owned(), strictness: spec.levels.get(&word).copied(), value, place };
        }
        "true" | "yes" | "on" => Some(1.0),
        "false" | "no" | "off" => Some(0.0),
        _ => match word.strip_suffix('%') {
            Some(percent) => percent.parse::<f64>().ok().map(|it| it / 100.0),
            None => word.parse().ok(),
        },
    };
    // A negative floor is the most that may be left uncovered.
    let is_allowance = |number: f64| spec.higher_is_looser || number < 0.0;
    let strictness =
        number.filter(|it| it.is_finite()).map(|it| if is_allowance(it) { 1.0 / (1.0 + it.abs()) } else { it });
    Bar { name: name.to_owned(), value, strictness, place }
}

/// Of each name the strictest. A computed value may be any, so it wins.
pub(super) fn strictest(bars: impl Iterator<Item = Bar>) -> Vec<Bar> {
    let mut kept: Vec<Bar> = Vec::new();
    let rank = |bar: &Bar| bar.strictness.unwrap_or(f64::INFINITY);
    for bar in bars {
        match kept.iter_mut().find(|known| known.name == bar.name) {
            Some(known) if rank(&bar) > rank(known) => *known = bar,
            Some(_) => {}
            None => kept.push(bar),
        }
    }
    kept
}

/// The files that configure a run, among which a comparison looks for the line that weakened it.
pub(super) fn settings_files<'a>(subject: &Subject<'_, 'a>, id: &str, candidate: &Candidate<'_, 'a>) -> Vec<&'a str> {
    let (facts, part, command) = (subject.facts, subject.part, candidate.command);
    let dirs = settings_directories(&command.directory, Some(part));
    let mut files: Vec<&str> =
        facts.settings_of_run(id, command, &dirs).map(|it| facts.with_included_settings(it)).unwrap_or_default();
    let (spec, tool) = (facts.catalog.check(id), candidate.tool);
    let of_check = spec.iter().flat_map(|it| it.ignores.iter().chain(&it.ignore_patterns).chain(&it.takes));
    for extract in tool.iter().flat_map(|it| it.ignores_from.iter().chain(&it.paths_from)).chain(of_check) {
        files.extend(dirs.iter().flat_map(|dir| facts.tree.find_all(dir, &extract.files)));
    }
    if tool.is_some_and(|tool| tool.reach == Reach::Tsconfig) {
        files.extend(facts.typescript_projects(command, part).into_iter().flat_map(|it| facts.tsconfig_bases(it)));
    }
    files.extend(subject.manifests_above(&command.directory));
    files
}

/// A floor that a script enforces by itself.
pub(super) fn written_floor(subject: &Subject<'_, '_>) -> Option<Check> {
    const NAME: &str = "coverage script";
    let (facts, part, graph) = (subject.facts, subject.part, subject.facts.graph());
    let is_near = |index: usize| facts.apps().is_near(part.app, &graph.invocations[index].directory);
    let floors: Vec<_> = facts.written_floors().iter().filter(|floor| is_near(floor.reads)).collect();
    let is_tested = || facts.tests_near(part.app).any(|it| facts.covers_in_role(it, Role::Test, part));
    if floors.is_empty() || !part.is_main || !is_tested() {
        return None;
    }
    let starts = |occasions: &_| subject.stops_most_changes(occasions);
    let mut runs = Vec::new();
    for floor in floors {
        let compares = &graph.invocations[floor.compares];
        runs.push((floor, strength::of_command(facts, compares, &starts, || floor.loss(graph).map(Flaw::of_loss))));
    }
    let (floor, best) = runs.iter().max_by(|(a, one), (b, other)| {
        let rank = |floor: &crate::facts::written_floors::WrittenFloor| floor.value.unwrap_or(-1.0);
        one.strength.cmp(&other.strength).then(rank(a).total_cmp(&rank(b)))
    })?;
    let last = best.chain.last()?;
    // A variable's value stands on the line that sets it.
    let sets_it = |(_, text): &(usize, &str)| {
        floor
            .variable
            .as_ref()
            .zip(floor.value)
            .is_some_and(|(name, value)| has_word(text, name) && text.contains(&value.to_string()))
    };
    let line = numbered(&facts.tree.text(&last.path)).find(sets_it).map_or(last.line, |(line, _)| line);
    let value = floor.value.map_or(COMPUTED.to_owned(), |it| it.to_string());
    let bar = Bar {
        name: "the floor".to_owned(),
        value,
        strictness: floor.value,
        place: Some(Location { path: last.path.clone(), line }),
    };
    let mut check = Check::new(CheckRole::Coverage, NAME, NAME.to_owned(), Some(part), best.clone());
    check.detail.unlisted = floor.value.is_none().then_some(super::Unlisted::NoBar);
    check.bars = vec![bar];
    check.detail.runs = runs.into_iter().map(|(_, run)| run).collect();
    Some(check)
}
