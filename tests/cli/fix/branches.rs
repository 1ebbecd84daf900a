//! What a run does to the repository, and what it leaves alone.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;
use crate::repository::{ratio, stderr, stdout};

#[test]
fn each_branch_is_one_commit_that_only_adds_files_and_has_its_stated_score() {
    let repository = bare_with(&[]);
    let (head, index) = (repository.git(&["rev-parse", "HEAD"]), fs::read(repository.path.join(".git/index")).unwrap());
    let report = fix(&repository, &[]);
    assert_eq!(fs::read(repository.path.join(".git/index")).unwrap(), index);
    assert_eq!(each(&report["branches"], "name"), [INSTRUCTIONS, ONBOARDING, NAVIGABILITY]);
    for branch in report["branches"].as_array().unwrap() {
        let name = branch["name"].as_str().unwrap();
        assert_eq!(repository.git(&["rev-parse", &format!("{name}^")]), head);
        let added: Vec<String> =
            branch["files"].as_array().unwrap().iter().map(|it| format!("A\t{}", it.as_str().unwrap())).collect();
        assert_eq!(repository.git(&["diff", "--name-status", "HEAD", name]), added.join("\n"));
        let fresh = repository.scan(&["--rev", name]);
        assert_eq!((&branch["before"], &branch["after"]), (&report["score"]["percent"], &fresh["score"]["percent"]));
        each(&branch["fixes"], "id").iter().for_each(|id| assert_eq!(ratio(&fresh, id), "1/1", "{id}"));
    }
    assert_eq!(repository.git(&["status", "--porcelain", "--branch"]), "## main");
    assert_eq!(repository.git(&["rev-parse", "HEAD"]), head);
    assert_eq!(repository.git(&["fsck", "--strict", "--no-dangling"]), "");
    assert!(stdout(&repository.run(&["--fix"])).contains("commands were not run"));
}

#[test]
fn a_second_run_changes_nothing_and_a_new_head_refreshes() {
    let repository = bare_with(&[]);
    fix(&repository, &[]);
    let first = our_branches(&repository);
    assert_eq!(each(&fix(&repository, &[])["branches"], "status"), ["unchanged"; 3]);
    assert_eq!(our_branches(&repository), first);
    repository.change(&[("src/tax/rate.js", "export const rate = process.env.TILL_RATE;\n")]);
    assert_eq!(each(&fix(&repository, &[])["branches"], "status"), ["refreshed"; 3]);
    assert_eq!(repository.git(&["rev-parse", &format!("{ONBOARDING}^")]), repository.git(&["rev-parse", "HEAD"]));
    assert!(file_on(&repository, ONBOARDING, ".env.example").contains("# TILL_RATE="));
}

#[test]
fn what_was_accepted_stays_through_later_runs() {
    let repository = bare_with(&[]);
    fix(&repository, &["--accept", "format_check_available"]);
    repository.change(&[("NOTES.md", "More\n")]);
    let report = fix(&repository, &["--accept", "ci_runs_on_pull_requests"]);
    let fresh = repository.scan(&["--rev", FEEDBACK]);
    assert_eq!([ratio(&fresh, "format_check_available"), ratio(&fresh, "ci_runs_on_pull_requests")], ["1/1"; 2]);
    assert_eq!(report["branches"][1]["after"], fresh["score"]["percent"]);
    assert_eq!(repository.git(&["rev-list", "--count", &format!("HEAD..{FEEDBACK}")]), "1");
    assert_eq!(each(&fix(&repository, &[])["branches"], "status"), ["unchanged"; 4]);
}

#[test]
fn a_branch_that_a_person_changed_is_never_overwritten() {
    let changes: [&[&str]; 3] = [
        &["commit", "-qam", "Mine"],
        &["commit", "-qa", "--amend", "--no-edit"],
        &["commit", "-q", "--amend", "-m", "Mine"],
    ];
    for change in changes {
        let repository = bare_with(&[]);
        fix(&repository, &[]);
        repository.git(&["checkout", "-q", INSTRUCTIONS]);
        repository.write("AGENTS.md", "Mine\n");
        repository.git(change);
        let theirs = repository.git(&["rev-parse", "HEAD"]);
        repository.git(&["checkout", "-qf", "main"]);
        repository.change(&[("NOTES.md", "More\n")]);
        let report = fix(&repository, &[]);
        assert_eq!(repository.git(&["rev-parse", INSTRUCTIONS]), theirs);
        assert_eq!(each(&report["branches"], "name"), [ONBOARDING, NAVIGABILITY]);
        assert!(proposal(&report, "agent_instructions_present")["reason"].as_str().unwrap().contains("did not make"));
    }
}

#[test]
fn a_branch_in_another_work_tree_stays_where_it_is() {
    let repository = bare_with(&[]);
    fix(&repository, &[]);
    repository.git(&["worktree", "add", "-q", "../other", INSTRUCTIONS]);
    let before = repository.git(&["rev-parse", INSTRUCTIONS]);
    repository.change(&[("NOTES.md", "More\n")]);
    assert!(fix(&repository, &[])["notes"].to_string().contains("is checked out"));
    assert_eq!(repository.git(&["rev-parse", INSTRUCTIONS]), before);
}

#[test]
fn a_dirty_tree_stops_the_run_and_is_listed() {
    let repository = bare_with(&[]);
    repository.write("src/tax/index.js", "");
    repository.write("AGENTS.md", "Not committed yet\n");
    let output = repository.run(&["--fix"]);
    assert_eq!((output.status.code(), our_branches(&repository)), (Some(2), String::new()));
    assert!(stderr(&output).contains("src/tax/index.js") && stderr(&output).contains("AGENTS.md"));
}

#[test]
fn the_report_of_an_earlier_run_does_not_make_the_tree_dirty() {
    let repository = bare_with(&[]);
    (0..2).for_each(|_| assert!(repository.run(&["--fix", "--output", "report.txt"]).status.success()));
}

#[test]
fn a_dry_run_a_read_only_repository_and_a_plain_folder_get_proposals_only() {
    let (dry, locked, folder) = (bare_with(&[]), bare_with(&[]), Repository::folder());
    BARE.iter().for_each(|(path, text)| folder.write(path, text));
    let set_mode =
        |mode| fs::set_permissions(locked.path.join(".git/objects"), fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    let objects = dry.git(&["count-objects"]);
    for (report, cause) in
        [(fix(&dry, &["--dry-run"]), "dry run"), (fix(&locked, &[]), "read-only"), (fix(&folder, &[]), "no git")]
    {
        let instructions = proposal(&report, "agent_instructions_present");
        assert_eq!((&report["branches"], &instructions["files"]), (&json!([]), &json!(["AGENTS.md"])));
        assert!(instructions["reason"].as_str().unwrap().contains(cause), "{instructions}");
    }
    set_mode(0o755);
    assert_eq!((dry.git(&["count-objects"]), our_branches(&dry) + &our_branches(&locked)), (objects, String::new()));
    assert!(!folder.path.join("AGENTS.md").exists());
}

#[test]
fn no_branch_commits_each_group_and_rescores_after_each() {
    let repository = bare_with(&[]);
    let report = fix(&repository, &["--no-branch"]);
    let branches = report["branches"].as_array().unwrap();
    assert_eq!(each(&report["branches"], "name"), ["main"; 3]);
    for (branch, revision) in branches.iter().zip(["HEAD~2", "HEAD~1", "HEAD"]) {
        assert_eq!(branch["after"], repository.scan(&["--rev", revision])["score"]["percent"]);
    }
    assert!(branches.windows(2).all(|pair| pair[0]["after"] == pair[1]["before"]));
    assert!(repository.path.join("AGENTS.md").is_file());
    assert_eq!(repository.git(&["status", "--porcelain"]) + &our_branches(&repository), "");
    assert_eq!(fix(&repository, &["--no-branch"])["branches"], json!([]));
}

#[test]
fn the_branches_move_together_or_not_at_all() {
    let repository = bare_with(&[]);
    repository.write(&format!(".git/refs/heads/{NAVIGABILITY}.lock"), "");
    let output = repository.run(&["--fix"]);
    assert_eq!((output.status.code(), our_branches(&repository)), (Some(2), String::new()));
    assert!(stderr(&output).contains(NAVIGABILITY));
}

#[test]
fn no_git_hook_runs() {
    let repository = bare_with(&[]);
    for hook in ["reference-transaction", "post-merge"] {
        repository.write(&format!(".git/hooks/{hook}"), "#!/bin/sh\ntouch ran\n");
        fs::set_permissions(repository.path.join(".git/hooks").join(hook), fs::Permissions::from_mode(0o755)).unwrap();
    }
    fix(&repository, &["--group", "1"]);
    assert_eq!(our_branches(&repository).lines().count(), 1);
    fix(&repository, &["--no-branch"]);
    assert!(!repository.path.join("ran").exists());
}

#[test]
fn what_cannot_be_accepted_stops_the_run_before_any_branch() {
    let repository = bare_with(&[]);
    for (arguments, said) in [
        (&["--accept", "coverage_threshold_enforced"][..], "checklist"),
        (&["--accept", "format_check"], "format_check_available"),
        (&["--accept", "format_check_available", "--group", "1"], "group 2"),
    ] {
        let output = repository.run(&[&["--fix"], arguments].concat());
        assert_eq!((output.status.code(), our_branches(&repository)), (Some(2), String::new()));
        assert!(stderr(&output).contains(said), "{}", stderr(&output));
    }
}

#[test]
fn a_branch_that_is_being_rebased_or_bisected_in_another_work_tree_stays() {
    let rebase = ["-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD~1"];
    for (commands, state) in [
        (&[&rebase[..]][..], "is being rebased"),
        (&[&["bisect", "start"], &["checkout", "-q", "--detach"]], "is being bisected"),
    ] {
        let repository = bare_with(&[]);
        fix(&repository, &[]);
        let tip = repository.git(&["rev-parse", INSTRUCTIONS]);
        repository.git(&["worktree", "add", "-q", "../linked", INSTRUCTIONS]);
        for command in commands {
            repository.git(&[&["-C", "../linked"], *command].concat());
        }
        repository.change(&[("NOTES.md", "More\n")]);
        assert!(fix(&repository, &[])["notes"].to_string().contains(state));
        assert_eq!(repository.git(&["rev-parse", INSTRUCTIONS]), tip);
    }
}
