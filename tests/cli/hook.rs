//! The published hook's command, run by real `git commit`s.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;

use serde_json::Value;

use crate::comparison::{HEALTHY, rename_lint_script};
use crate::repository::{AS_OF, RECENTLY, Repository, isolated, ratio, stderr};

fn install_hook(repository: &Repository) {
    let hooks: Value = serde_saphyr::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    assert!(hooks.as_array().unwrap().iter().all(|hook| hook["entry"] == hooks[0]["entry"]));
    let entry = hooks[0]["entry"].as_str().unwrap().replacen("readylint", env!("CARGO_BIN_EXE_readylint"), 1);
    repository.write(".git/hooks/pre-commit", format!("#!/bin/sh\nexec {entry} --as-of {AS_OF}\n"));
    fs::set_permissions(repository.path.join(".git/hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
}

fn hooked() -> Repository {
    let repository = Repository::with(&HEALTHY);
    install_hook(&repository);
    repository
}

fn commit(folder: &Path, arguments: &[&str]) -> Output {
    isolated("git").current_dir(folder).args(["commit", "-qm", "Change"]).args(arguments).output().unwrap()
}

fn assert_blocked(output: &Output, words: &str) {
    assert!(
        !output.status.success() && stderr(output).contains(words) && stderr(output).lines().count() <= 12,
        "{}",
        stderr(output)
    );
}

fn assert_silent_success(output: &Output) {
    assert_eq!((output.status.code(), stderr(output)), (Some(0), String::new()));
}

#[test]
fn it_judges_what_is_staged_and_not_what_is_on_disk() {
    let repository = hooked();
    rename_lint_script(&repository);
    repository.write("NOTES.md", "Notes\n");
    repository.git(&["add", "NOTES.md"]);
    assert_silent_success(&commit(&repository.path, &[]));
    repository.git(&["add", "-A"]);
    repository.git(&["restore", "--worktree", "--source=HEAD", "."]);
    assert_blocked(&commit(&repository.path, &[]), "AGENTS.md:6: `npm run lint` names a task that is not defined");
}

#[test]
fn it_reads_the_temporary_index_of_commit_all_and_commit_path() {
    let repository = hooked();
    rename_lint_script(&repository);
    assert_blocked(&commit(&repository.path, &["-a"]), "AGENTS.md:6");
    assert_blocked(&commit(&repository.path.join("src"), &["../package.json"]), "AGENTS.md:6");
    repository.git(&["add", "-A"]);
    repository.write("src/total.js", "export const rate = process.env.TILL_RATE ?? 1\n");
    assert_silent_success(&commit(&repository.path, &["src/total.js"]));
}

#[test]
fn a_hook_may_have_changed_its_directory() {
    let repository = hooked();
    let script = fs::read_to_string(repository.path.join(".git/hooks/pre-commit")).unwrap();
    repository
        .write(".git/hooks/pre-commit", script.replace("exec ", "cd src\nexec ").replace(" --as-of", " .. --as-of"));
    repository.write("NOTES.md", "Notes\n");
    repository.git(&["add", "NOTES.md"]);
    assert_silent_success(&commit(&repository.path, &[]));
}

#[test]
fn the_first_commit_has_nothing_to_regress_from() {
    let repository = Repository::empty();
    install_hook(&repository);
    repository.write("AGENTS.md", "Run `make gone`.\n");
    repository.git(&["add", "-A"]);
    assert_silent_success(&commit(&repository.path, &[]));
}

#[test]
fn a_commit_that_only_deletes_is_judged_in_a_linked_worktree_too() {
    let (repository, linked) = (hooked(), Repository::folder());
    repository.git(&["worktree", "add", "-q", linked.path.to_str().unwrap()]);
    for checkout in [&linked, &repository] {
        checkout.git(&["rm", "-q", "package-lock.json"]);
        assert_blocked(&commit(&checkout.path, &[]), "package-lock.json was deleted");
    }
}

#[test]
fn a_staged_edit_is_fresh_and_an_intent_to_add_is_nothing() {
    let repository = Repository::empty();
    repository.write("AGENTS.md", "Prices are whole cents.\n");
    repository.commit_on("2025-01-01T12:00:00Z");
    repository.commit_on(RECENTLY);
    repository.write(".mcp.json", "{}");
    repository.git(&["add", "-N", ".mcp.json"]);
    let report = repository.scan(&["--staged"]);
    assert_eq!(
        [ratio(&report, "instructions_freshness"), ratio(&report, "agent_config_committed")],
        ["0/1", "skipped"]
    );
    repository.write("AGENTS.md", "Prices are whole cents, never floats.\n");
    repository.git(&["add", "AGENTS.md"]);
    let report = repository.scan(&["--staged"]);
    assert_eq!((&*ratio(&report, "instructions_freshness"), &report["source"]), ("1/1", &Value::from("staged")));
}

#[test]
fn a_split_or_sparse_index_is_read_too() {
    for arguments in
        [&["update-index", "--split-index"][..], &["sparse-checkout", "set", "--sparse-index", "src", ".github"]]
    {
        let repository = hooked();
        repository.git(arguments);
        repository.write("src/total.js", "export const rate = process.env.TILL_RATE ?? 1\n");
        assert_silent_success(&commit(&repository.path, &["-a"]));
        rename_lint_script(&repository);
        assert_blocked(&commit(&repository.path, &["-a"]), "AGENTS.md:6");
    }
}

#[test]
fn a_merge_is_not_blamed_for_what_its_branch_let_through() {
    let repository = Repository::with(&HEALTHY);
    repository.git(&["checkout", "-qb", "side"]);
    repository.git(&["rm", "-q", "package-lock.json"]);
    repository.commit_on(RECENTLY);
    repository.git(&["checkout", "-q", "main"]);
    install_hook(&repository);
    repository.git(&["merge", "-q", "--no-ff", "--no-commit", "side"]);
    assert_silent_success(&commit(&repository.path, &[]));
}

#[test]
fn it_says_nothing_of_a_broken_file_that_the_commit_leaves_alone() {
    let repository = Repository::with(&[&HEALTHY[..], &[(".github/workflows/old.yml", "on: [push\n")]].concat());
    install_hook(&repository);
    assert!(stderr(&repository.run(&[])).contains("old.yml"));
    rename_lint_script(&repository);
    let output = commit(&repository.path, &["-a"]);
    assert_blocked(&output, "AGENTS.md:6");
    assert!(!stderr(&output).contains("old.yml"), "{}", stderr(&output));
}

#[test]
fn an_edit_to_a_source_ends_a_dormancy_as_any_other_change_does() {
    let staged = |path, text| {
        let repository = Repository::empty();
        HEALTHY.iter().for_each(|(path, text)| repository.write(path, text));
        repository.commit_on("2025-01-01T12:00:00Z");
        repository.write(path, text);
        repository.git(&["add", "-A"]);
        let report = repository.scan(&["--staged", "--base", "HEAD"]);
        ["score", "base", "changes"].map(|key| report[key].clone())
    };
    let [score, base, changes] = staged("src/total.js", "export const rate = process.env.TILL_RATE;\n");
    assert!(base["percent"].as_f64() > score["percent"].as_f64());
    assert_eq!(
        (changes.as_array().unwrap().len(), &changes[0]["finding"]["signal"]),
        (1, &"instructions_freshness".into())
    );
    assert_eq!([score, base, changes], staged("NOTES.md", "Notes\n"));
}
