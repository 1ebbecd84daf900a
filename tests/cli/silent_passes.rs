//! A gate that was asked for either judges the change, or says that it could not.

use std::fs;

use serde_json::Value;

use crate::comparison::HEALTHY;
use crate::repository::{AS_OF, RECENTLY, Repository, readylint, stderr, stdout};

const TESTS: &str = ".github/workflows/ci.yml";
const OTHER: &str = ".github/workflows/other.yml";
const REMOTE: &str =
    "on: [push, pull_request]\njobs:\n  other:\n    uses: example/ci/.github/workflows/checks.yml@v1\n";

/// The exit codes of `--base` and of `diff`, for a change that deletes the tests' workflow and does more.
fn without_the_tests(base: &[(&str, &str)], more: impl FnOnce(&Repository)) -> [Option<i32>; 2] {
    let repository = Repository::with(&[&HEALTHY[..], base].concat());
    repository.write("../before.json", repository.scan(&[]).to_string());
    repository.git(&["rm", "-q", TESTS]);
    more(&repository);
    repository.commit_on(RECENTLY);
    repository.write("../after.json", repository.scan(&[]).to_string());
    let mut diff = readylint();
    diff.current_dir(&repository.path).args(["diff", "../before.json", "../after.json", "--check"]);
    [repository.run(&["--base", "HEAD~1", "--check"]).status.code(), diff.output().unwrap().status.code()]
}

#[test]
fn what_was_unreadable_before_and_is_unchanged_excuses_nothing() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "a".repeat(64));
    for unreadable in [(OTHER, REMOTE), (".travis.yml", "script: make\n"), ("CONTRIBUTING.md", &pointer)] {
        assert_eq!(without_the_tests(&[unreadable], |_| {}), [Some(1); 2], "{}", unreadable.0);
    }
    assert_eq!(without_the_tests(&[], |it| it.write("CONTRIBUTING.md", &pointer)), [Some(1); 2]);
    assert_eq!(without_the_tests(&[], |it| it.write(".travis.yml", "")), [Some(1); 2]);
    for name in ["commitlint", "codeql", "secret-detection"] {
        assert_eq!(
            without_the_tests(&[], |it| it.write(OTHER, REMOTE.replace("checks", name))),
            [Some(1); 2],
            "{name}"
        );
    }
    let moved = |it: &Repository| _ = it.git(&["mv", OTHER, ".github/workflows/moved.yml"]);
    assert_eq!(without_the_tests(&[(OTHER, REMOTE)], moved), [Some(1); 2]);
    let narrowed = |it: &Repository| it.write(OTHER, format!("# Less.\n{}", REMOTE.replace(", pull_request", "")));
    assert_eq!(without_the_tests(&[(OTHER, REMOTE)], narrowed), [Some(1); 2]);
}

#[test]
fn what_the_change_hands_its_work_to_excuses_it() {
    for (before, after) in [
        (String::new(), REMOTE.to_owned()),
        (REMOTE.to_owned(), REMOTE.replace("@v1", "@v2")),
        (REMOTE.to_owned(), format!("{REMOTE}    with:\n      tests: true\n")),
        (REMOTE.replace(", pull_request", ""), REMOTE.to_owned()),
    ] {
        assert_eq!(without_the_tests(&[(OTHER, &before)], |it| it.write(OTHER, &after)), [Some(0); 2], "{after}");
    }
}

#[test]
fn a_remote_workflow_is_not_taken_for_the_local_one_of_its_name() {
    assert_eq!(without_the_tests(&[], |it| it.write(TESTS, REMOTE.replace("checks.yml", "ci.yml"))), [Some(0); 2]);
}

#[test]
fn a_base_whose_changed_files_a_partial_clone_lacks_cannot_be_judged() {
    let origin = Repository::with(&HEALTHY);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.git(&["rm", "-q", TESTS]);
    origin.commit_on(RECENTLY);
    let clone = origin.clone_with(&["--filter=blob:none"]);
    let output = clone.run(&["--base", "HEAD~1", "--check"]);
    assert!(output.status.code() == Some(2) && stderr(&output).contains(TESTS), "{}", stderr(&output));
    let advice = stderr(&output).split('`').nth(1).unwrap().to_owned();
    clone.git(&advice.split(' ').skip(1).collect::<Vec<_>>());
    assert_eq!(clone.run(&["--base", "HEAD~1", "--check"]).status.code(), Some(1));
}

#[test]
fn check_without_a_base_cannot_run() {
    let output = Repository::with(&HEALTHY).run(&["--check"]);
    assert!(output.status.code() == Some(2) && stderr(&output).contains("--check needs --base"));
}

#[test]
fn a_gate_on_head_names_the_edits_that_it_did_not_judge() {
    let repository = Repository::with(&HEALTHY);
    let said = |arguments: &[&str]| stderr(&repository.run(arguments));
    assert_eq!(said(&["--fail-under", "1"]), "");
    fs::remove_file(repository.path.join(TESTS)).unwrap();
    for gate in [&["--fail-under", "1"][..], &["--base", "HEAD", "--check", "--quiet"]] {
        assert!(said(gate).contains(&format!("not the uncommitted edits to {TESTS}")), "{gate:?}");
    }
    assert_eq!(said(&[]) + &said(&["--worktree", "--fail-under", "1"]), "");
}

#[test]
fn a_fleet_shows_warnings_and_gives_no_score_to_a_clone_without_its_files() {
    let repository = Repository::with(&[&HEALTHY[..], &[("package.json", "{")]].concat());
    repository.git(&["config", "uploadpack.allowFilter", "true"]);
    let blobless = repository.clone_with(&["--filter=blob:none", "--bare"]);
    for format in ["text", "markdown", "html"] {
        let shown = stdout(&repository.run(&["fleet", ".", &blobless.path.to_string_lossy(), "--format", format]));
        assert!(shown.contains("1 scored") && shown.contains("this partial clone lacks"), "{shown}");
        assert!(shown.contains("Warnings") && shown.contains("package.json:1"), "{shown}");
    }
    assert!(stderr(&repository.run(&["fleet", ".", "--format", "json"])).contains("package.json:1"));
}

#[test]
fn a_merge_refuses_an_absent_shard_and_says_when_dates_differ() {
    let folder = Repository::folder();
    ["a/x", "b/x", "c/x"].iter().for_each(|path| folder.write(path, "x"));
    let fleet = |arguments: &str| {
        readylint().current_dir(&folder.path).arg("fleet").args(arguments.split(' ')).output().unwrap()
    };
    for (file, share) in [("1", "--shard 1/3"), ("2", "--shard 2/3"), ("3", "--shard 3/3"), ("all", "--jobs 1")] {
        let date = if file == "3" { "2026-09-02" } else { AS_OF };
        assert!(fleet(&format!("a b c {share} --as-of {date} --format json --output {file}")).status.success());
    }
    let partial = fleet("--merge 1 3");
    assert!(partial.status.code() == Some(2) && stderr(&partial).contains("no file holds shard 2/3"));
    assert!(stdout(&fleet("--merge 1 2 3")).contains("scored on different dates: 2026-09-01, 2026-09-02"));
    let rerun = fleet("--merge all 2 --format json");
    assert_eq!(serde_json::from_slice::<Value>(&rerun.stdout).unwrap()["repositories"].as_array().unwrap().len(), 3);
    assert_eq!(stderr(&rerun), "");
}
