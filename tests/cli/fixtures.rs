//! The repositories described in `fixtures/`, each with its right verdict. `fixtures/README.md` has the format.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use crate::repository::{RECENTLY, Repository, app_paths, findings, ratio, signal};

type Files = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fixture {
    #[serde(default)]
    files: Files,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    signal: String,
    expect: String,
    says: Option<String>,
    apps: Option<Vec<String>>,
    #[serde(default)]
    files: Files,
    #[serde(default)]
    symlinks: Files,
    #[serde(default)]
    remove: Vec<String>,
    #[serde(default)]
    commits: Vec<String>,
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn read(path: &Path) -> Fixture {
    toml::from_str(&fs::read_to_string(path).unwrap()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn build(base: &Files, case: &Case) -> Repository {
    let repository = Repository::empty();
    for (path, text) in base.iter().filter(|(path, _)| !case.remove.contains(path)).chain(&case.files) {
        repository.write(path, text);
    }
    case.symlinks.iter().for_each(|(path, target)| repository.symlink(path, target));
    if case.commits.is_empty() {
        repository.commit_on(RECENTLY);
    }
    case.commits.iter().for_each(|day| repository.commit_on(&format!("{day}T12:00:00Z")));
    repository
}

fn problem(base: &Files, case: &Case) -> Option<String> {
    let report = build(base, case).scan(&[]);
    let (got, rationale) = (ratio(&report, &case.signal), signal(&report, &case.signal)["rationale"].as_str().unwrap());
    let messages = findings(&report, &case.signal).into_iter().map(|finding| finding["message"].as_str().unwrap());
    if let Err(error) = crate::schema::validate(&report) {
        Some(error)
    } else if case.apps.as_ref().is_some_and(|apps| app_paths(&report) != *apps) {
        Some(format!("the apps are {:?}", app_paths(&report)))
    } else if got != case.expect {
        Some(format!("{} is {got}, not {}: {rationale}", case.signal, case.expect))
    } else {
        let words =
            case.says.as_ref().filter(|words| !messages.chain([rationale]).any(|text| text.contains(*words)))?;
        Some(format!("{words:?} is not in: {rationale}"))
    }
}

fn check(folder: &str) {
    let fixtures: Vec<_> = files_in(folder).into_iter().map(|path| (read(&path), path)).collect();
    let cases: Vec<_> = fixtures
        .iter()
        .flat_map(|(fixture, path)| fixture.case.iter().map(move |case| (fixture, path, case)))
        .collect();
    let problems: Vec<String> = cases
        .par_iter()
        .filter_map(|(fixture, path, case)| {
            Some(format!("{} / {}: {}", stem(path), case.name, problem(&fixture.files, case)?))
        })
        .collect();
    assert!(
        !cases.is_empty() && problems.is_empty(),
        "{} of {} cases fail:\n{}",
        problems.len(),
        cases.len(),
        problems.join("\n")
    );
}

#[test]
fn signals() {
    check("fixtures/signals");
}

#[test]
fn stacks() {
    check("fixtures/stacks");
}

#[test]
fn command_graph_and_discovery() {
    check("fixtures/graph");
}

/// Whether the cases have a full pass and a miss for a signal.
fn has_both(cases: &[Case], id: &str) -> bool {
    let ratios = || cases.iter().filter(|case| case.signal == id).filter_map(|case| case.expect.split_once('/'));
    ratios().any(|(passing, all)| passing == all) && ratios().any(|(passing, all)| passing != all)
}

#[test]
fn every_signal_and_every_stack_row_has_a_pass_and_a_near_miss() {
    let fixture = |folder: &str, name: &Path| {
        read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(name.file_name().unwrap()))
    };
    for path in files_in("signals") {
        assert!(has_both(&fixture("fixtures/signals", &path).case, stem(&path)), "{}", stem(&path));
    }
    for path in files_in("stacks").iter().filter(|path| stem(path) != "catch-all") {
        let stack: toml::Table = fs::read_to_string(path).unwrap().parse().unwrap();
        let cases = fixture("fixtures/stacks", path).case;
        for row in stack["rows"].as_table().unwrap().keys() {
            assert!(has_both(&cases, row), "{}: {row}", stem(path));
        }
    }
}

/// The small repositories that are modelled on bugs reported against other scanners.
#[test]
fn reported_cases() {
    for path in files_in("fixtures/cases") {
        let case: Value = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        let pairs =
            |key: &str| case[key].as_object().into_iter().flatten().map(|(name, text)| (name, text.as_str().unwrap()));
        let repository = Repository::empty();
        pairs("files").for_each(|(name, text)| repository.write(name, text));
        pairs("symlinks").for_each(|(name, target)| repository.symlink(name, target));
        repository.commit_on(RECENTLY);
        let report = repository.scan(&[]);
        assert_eq!(serde_json::json!(app_paths(&report)), case["expect"]["apps"], "{}", stem(&path));
        for (id, expected) in case["expect"]["signals"].as_object().unwrap() {
            assert_eq!(ratio(&report, id), expected.as_str().unwrap_or("skipped"), "{}: {id}", stem(&path));
        }
    }
}
