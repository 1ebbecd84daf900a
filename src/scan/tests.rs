//! Whole scans with other catalogs, and with files that no one would write.

use jiff::civil::date;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::scan;
use crate::catalog::{Catalog, SIGNAL_FILES, STACK_FILES};
use crate::report::{Report, html, markdown, text};
use crate::snapshot::memory::MemorySnapshot;

fn scanned(stacks: &[(&str, &str)], files: &[(&str, &str)]) -> Report {
    let catalog = Catalog::load(SIGNAL_FILES, stacks).unwrap();
    scan(&MemorySnapshot::new(files.iter().copied()), &catalog, "till", date(2026, 9, 1)).unwrap().0
}

fn ratio(report: &Report, id: &str) -> String {
    report.signal(id).unwrap().shown_ratio()
}

#[test]
fn a_ninth_stack_is_one_file() {
    let files = [
        ("api/gleam.toml", "[dependencies]\nenvoy = \">= 1.0.0\"\n"),
        ("api/manifest.toml", "packages = [{ name = \"envoy\" }]\n"),
        ("api/src/api.gleam", "// envoy.get(\"OLD\")\npub fn rate() { envoy.get(\"TILL_RATE\") }\n"),
        ("api/test/api_test.gleam", "pub fn rate_test() { 1 }\n"),
        ("Makefile", "check:\n\tcd api && gleam format --check && gleam check\n"),
    ];
    let ids = ["test_command_runnable", "format_check_available", "static_analysis_configured", "env_vars_documented"];
    let without = scanned(STACK_FILES, &files);
    assert_eq!(
        (&*without.apps[0].path, ids.map(|id| ratio(&without, id))),
        (".", ["0/1", "0/1", "0/1", "skipped"].map(String::from))
    );
    let table: toml::Table = include_str!("../../docs/examples/gleam.toml").parse().unwrap();
    let ninth = ("stacks/gleam.toml", &*serde_json::to_string(&table).unwrap());
    let with = scanned(&[STACK_FILES, &[ninth]].concat(), &files);
    assert_eq!((&*with.apps[0].path, &with.apps[0].stacks[..]), ("api", &["gleam".to_owned()][..]));
    assert_eq!(ids.map(|id| ratio(&with, id)), ["1/1", "1/1", "1/1", "0/1"]);
    assert_eq!(
        with.findings_of("env_vars_documented").map(|it| it.subject.as_deref()).collect::<Vec<_>>(),
        [Some("TILL_RATE")]
    );
}

const GO: [(&str, &str); 6] = [
    ("Makefile", "test:\n\tgo test -coverprofile=cover.out ./...\n"),
    ("go.mod", "module till\n"),
    ("till.go", "package till\n"),
    (".go-version", "1.25.1\n"),
    (".golangci.yml", "linters:\n  enable: [unused]\n"),
    ("codecov.yml", "coverage:\n  status:\n    project:\n      default:\n        target: auto\n"),
];

#[test]
fn a_missing_stack_file_falls_back_to_the_catch_all_and_is_reported() {
    let others: Vec<_> = STACK_FILES.iter().copied().filter(|(path, _)| *path != "stacks/go.toml").collect();
    let (whole, report) = (scanned(STACK_FILES, &GO), scanned(&others, &GO));
    assert_eq!(report.apps[0].stacks, ["go"]);
    assert_eq!([&whole, &report].map(|it| ratio(it, "lint_configured")), ["1/1", "0/1"]);
    assert_eq!(ratio(&report, "coverage_threshold_enforced"), "1/1");
    assert_eq!(report.score.skipped, whole.score.skipped);
    assert!(text::render(&report, None).contains("The stack file of go is missing"));
}

#[test]
fn a_missing_row_falls_back_to_the_catch_all_and_is_reported() {
    let mut go: serde_json::Value =
        STACK_FILES.iter().find(|(path, _)| *path == "stacks/go.toml").unwrap().1.parse().unwrap();
    go["rows"].as_object_mut().unwrap().remove("runtime_version_pinned").unwrap();
    let go = go.to_string();
    let stacks: Vec<_> =
        STACK_FILES.iter().map(|&(path, text)| (path, if path == "stacks/go.toml" { &go } else { text })).collect();
    let report = scanned(&stacks, &GO);
    assert_eq!([&scanned(STACK_FILES, &GO), &report].map(|it| ratio(it, "runtime_version_pinned")), ["1/1", "0/1"]);
    assert!(markdown::render(&report, None).contains("The stack go has no row for runtime_version_pinned"));
    let managed = scanned(&stacks, &[&GO[..], &[(".tool-versions", "golang 1.25.1\n")]].concat());
    assert_eq!(ratio(&managed, "runtime_version_pinned"), "1/1");
}

type Files = Vec<(String, Vec<u8>)>;

/// The files of every fixture case.
fn fixture_repositories() -> Vec<Files> {
    let mut repositories = Vec::new();
    for folder in ["graph", "signals", "stacks"] {
        let entries = std::fs::read_dir(format!("{}/fixtures/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        for path in paths {
            let fixture: toml::Value = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
            for case in fixture["case"].as_array().unwrap() {
                let tables = [fixture.get("files"), case.get("files")]
                    .into_iter()
                    .flatten()
                    .flat_map(|it| it.as_table().unwrap());
                let files: std::collections::BTreeMap<_, _> =
                    tables.map(|(path, text)| (path.clone(), text.as_str().unwrap().into())).collect();
                repositories.push(files.into_iter().collect());
            }
        }
    }
    repositories.retain(|files: &Files| !files.is_empty());
    repositories
}

fn repository() -> impl Strategy<Value = Files> {
    static REPOSITORIES: std::sync::LazyLock<Vec<Files>> = std::sync::LazyLock::new(fixture_repositories);
    any::<prop::sample::Index>().prop_map(|index| index.get(&REPOSITORIES).clone())
}

fn report_of(files: Files) -> Option<Report> {
    scan(&MemorySnapshot::new(files), Catalog::built_in(), "till", date(2026, 9, 1)).ok().map(|(report, _)| report)
}

const SPLINTERS: [&str; 60] = [
    "",
    "\n",
    " ",
    "\t",
    "$",
    "${",
    "$(",
    "${{",
    "}}",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "`",
    "\\",
    "é",
    "─",
    "🎉",
    "*",
    "../",
    ":",
    "- ",
    "#",
    "--",
    "&a ",
    "\0",
    "\r",
    "=",
    "|",
    "||",
    "&&",
    ";",
    ",",
    "%",
    "@",
    "<",
    ">",
    "</",
    "<!--",
    "/*",
    "//",
    "$$",
    "$@",
    "{{",
    "*a",
    "<<: ",
    "```",
    "::",
    "define ",
    "\ninclude ",
    "ifeq (",
    "\n\t",
    "\\\n",
    "**",
    "\u{feff}",
    "99999999999999999999",
];

/// The suite repeats itself. With `PROPTEST_CASES` it is a search, and starts somewhere new.
pub(crate) fn seed() -> RngSeed {
    if std::env::var_os("PROPTEST_CASES").is_some() { RngSeed::Random } else { RngSeed::Fixed(30) }
}

proptest! {
    #![proptest_config(Config { rng_seed: seed(), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_order_of_entries_changes_nothing((files, shuffled) in repository().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle()))) {
        prop_assert_eq!(report_of(files).map(|it| it.to_json(None)), report_of(shuffled).map(|it| it.to_json(None)));
    }

    #[test]
    fn damaged_files_still_give_a_whole_report(
        mut files in repository(),
        (donor, graft) in (repository(), any::<[prop::sample::Index; 4]>()),
        edits in prop::collection::vec((any::<[prop::sample::Index; 2]>(), 0..12_usize, prop::sample::select(&SPLINTERS[..])), 1..12),
    ) {
        // The end of some other file, which is most often in another format.
        let ((_, given), (_, bytes)) = (graft[0].get(&donor), graft[1].get_mut(&mut files));
        let at = graft[2].index(bytes.len() + 1);
        bytes.splice(at..at, given[graft[3].index(given.len() + 1)..].iter().copied());
        for ([file, offset], removed, splinter) in edits {
            let (_, bytes) = file.get_mut(&mut files);
            let start = offset.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed * removed / 10), splinter.bytes());
        }
        if let Some(report) = report_of(files) {
            prop_assert_eq!(report.score.scored + report.score.skipped, 30);
            prop_assert!(report.signals.iter().all(|it| (1..=500).contains(&it.rationale.chars().count())));
            prop_assert!(text::render(&report, None).contains("Score") && markdown::render(&report, None).contains("## Gaps"));
            prop_assert!(html::repository(&report, None).contains("Evidence"));
        }
    }
}
