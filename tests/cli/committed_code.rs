//! Without `--run-checks`, nothing that a repository commits is run, and none of its files can stall a scan.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::comparison::HEALTHY;
use crate::fix::{BARE, fix, our_branches};
use crate::repository::{RECENTLY, Repository, isolated, ratio, scan_path, stderr, succeed};

/// Writes `tool.sh`, which passes its input on, and gives its path and that of the file which it leaves when it runs.
fn telltale(repository: &Repository) -> (String, PathBuf) {
    let (script, trace) = (repository.path.join("tool.sh"), repository.path.with_file_name("ran"));
    repository.write("tool.sh", format!("#!/bin/sh\ntouch '{}'\nexec tr a-m n-z\n", trace.display()));
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    (script.display().to_string(), trace)
}

/// So that git has to look at the content.
fn touch(repository: &Repository, path: &str) {
    let file = fs::File::options().write(true).open(repository.path.join(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(100)).unwrap();
}

#[test]
fn a_committed_git_directory_is_a_folder_like_any_other() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let (outer, inner) = (Repository::with(&BARE), Repository::folder());
        let (script, trace) = telltale(&outer);
        inner.git(&["init", "-q", format]);
        inner.change(&[&HEALTHY[..], &[(".gitattributes", "* filter=x\n")]].concat());
        let settings = [("commit.gpgSign", "true"), ("gpg.program", &script), ("filter.x.clean", &script)];
        settings.iter().for_each(|(key, value)| _ = inner.git(&["config", key, value]));
        inner.git(&["config", "core.worktree", &outer.path.join("sub/files").display().to_string()]);
        fs::rename(inner.path.join(".git"), outer.path.join("sub")).unwrap();
        fs::rename(&inner.path, outer.path.join("sub/files")).unwrap();
        outer.commit_on(RECENTLY);
        let head = outer.git(&["rev-parse", "HEAD"]);
        for folder in ["sub", "sub/files"] {
            for arguments in [&[][..], &["--worktree"], &["--fix"]] {
                assert_eq!(scan_path(&outer.path.join(folder), arguments)["commit"], *head, "{folder} {arguments:?}");
            }
        }
        // As in an archive of the tree.
        fs::remove_dir_all(outer.path.join(".git")).unwrap();
        outer.run(&["sub", "--fix"]);
        assert!(!trace.exists());
    }
}

#[test]
fn an_untracked_bare_clone_in_a_work_tree_is_its_own_repository() {
    let (outer, other) = (Repository::with(&BARE), Repository::with(&HEALTHY));
    outer.git(&["clone", "-q", "--bare", &other.path.display().to_string(), "clones/till.git"]);
    assert_eq!(scan_path(&outer.path.join("clones/till.git"), &[])["commit"], *other.git(&["rev-parse", "HEAD"]));
}

/// Every page goes through a filter that changes it, as a file in Git LFS does.
fn filtered(format: &str) -> (Repository, PathBuf) {
    let repository = Repository::folder();
    repository.git(&["init", "-q", "-b", "main", format]);
    let (script, trace) = telltale(&repository);
    for setting in ["filter.x.clean", "filter.x.smudge"] {
        repository.git(&["config", setting, &script]);
    }
    repository.git(&["config", "filter.x.required", "true"]);
    repository.change(&[&BARE[..], &[(".gitattributes", "*.md filter=x\n"), ("CLAUDE.md", "abc\n")]].concat());
    fs::remove_file(&trace).unwrap();
    (repository, trace)
}

#[test]
fn neither_reading_nor_the_test_for_a_dirty_tree_runs_a_filter() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let (repository, trace) = filtered(format);
        touch(&repository, "CLAUDE.md");
        repository.scan(&["--worktree"]);
        repository.scan(&["--fail-under", "0"]);
        assert!(stderr(&repository.run(&["--fix"])).contains("not committed, so nothing was done: CLAUDE.md"));
        assert!(!trace.exists(), "{format}");
    }
}

#[test]
fn a_filtered_file_that_nobody_touched_leaves_the_tree_clean() {
    let (repository, trace) = filtered("--object-format=sha1");
    // An index that is no newer than a file makes git compare that file's content.
    touch(&repository, ".git/index");
    fix(&repository, &[]);
    assert_ne!(our_branches(&repository), "");
    fix(&repository, &["--no-branch"]);
    assert!(!trace.exists());
}

#[test]
fn a_gitignore_that_is_no_plain_file_is_not_read() {
    let repository = Repository::with(&HEALTHY);
    succeed(isolated("mkfifo").current_dir(&repository.path).args(["../pipe", "test/.gitignore"]));
    repository.symlink(".gitignore", "/dev/zero");
    repository.symlink("src/.gitignore", "../../pipe");
    assert_eq!(ratio(&repository.scan(&["--worktree"]), "test_command_runnable"), "1/1");
    assert!(stderr(&repository.run(&["--fix", "--dry-run"])).contains("test/.gitignore is a pipe"));
    repository.symlink("report.json", "/dev/zero");
    let output = repository.run(&["ars", "scan", "--source", ".", "--osv-report", "report.json"]);
    assert!(stderr(&output).contains("report.json: it is a link to a device or a pipe"));
}
