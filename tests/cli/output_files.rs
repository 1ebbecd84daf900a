//! `--output`, `--also` and `--output-dir` lose nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::comparison::HEALTHY;
use crate::repository::{AS_OF, RECENTLY, Repository, isolated, stderr, stdout, succeed};

fn read(repository: &Repository, path: &str) -> String {
    fs::read_to_string(repository.path.join(path)).unwrap()
}

/// In `script`, `$0` is readylint.
fn shell(repository: &Repository, script: &str) -> std::process::Output {
    let mut bash = isolated("bash");
    bash.current_dir(&repository.path).args(["-c", script, env!("CARGO_BIN_EXE_readylint")]).output().unwrap()
}

#[test]
fn nothing_is_written_through_a_committed_symlink() {
    let repository = Repository::with(&HEALTHY);
    let dated = format!("agent-readiness-{AS_OF}.txt");
    let outside = ["../home/notes".to_owned(), format!("../home/{dated}")];
    outside.iter().for_each(|path| repository.write(path, "mine\n"));
    for link in ["a.txt", "b.json", "c.json", &dated] {
        repository.symlink(link, "../home/notes");
    }
    repository.symlink("out", "../home");
    repository.symlink("inner", ".git");
    repository.commit_on(RECENTLY);
    for arguments in [
        &["--output", "a.txt", "--also", "json=b.json"][..],
        &["--output-dir", "."],
        &["fleet", ".", "--output", "c.json"],
    ] {
        assert!(repository.run(arguments).status.success());
    }
    assert!(read(&repository, "a.txt").contains("Score") && read(&repository, "b.json").starts_with('{'));
    for arguments in [
        &["--output-dir", "out"][..],
        &["--output", "out/notes"],
        &["--also", "json=new/../out/notes"],
        &["--output", "inner/config"],
        &["ars", "scan", "--source", ".", "--out", "out"],
    ] {
        let output = repository.run(arguments);
        assert!(output.status.code() == Some(2) && stderr(&output).contains("committed symlink"), "{arguments:?}");
    }
    assert!(outside.iter().all(|path| read(&repository, path) == "mine\n"));
}

#[test]
fn a_linked_folder_of_the_users_own_is_followed_and_permissions_stay() {
    let repository = Repository::with(&HEALTHY);
    repository.write("../home/report.txt", "old\n");
    let file = repository.path.join("../home/report.txt");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    repository.symlink("out", "../home");
    assert!(repository.run(&["--output", "out/report.txt"]).status.success());
    assert!(read(&repository, "../home/report.txt").contains("Score"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_write_that_fails_leaves_the_old_report_whole() {
    let repository = Repository::with(&HEALTHY);
    repository.write("out/report.json", "old\n");
    let output = shell(&repository, r#"trap '' XFSZ; ulimit -f 1; "$0" --format json --output out/report.json"#);
    assert!(output.status.code() == Some(2) && stderr(&output).contains("cannot write out/report.json"));
    assert_eq!(read(&repository, "out/report.json"), "old\n");
    assert_eq!(fs::read_dir(repository.path.join("out")).unwrap().count(), 1);
}

#[test]
fn descriptors_and_pipes_are_written_to() {
    let repository = Repository::with(&HEALTHY);
    succeed(isolated("mkfifo").arg(repository.path.join("../pipe")));
    for script in [
        r#""$0" --format badge --output /dev/stdout"#,
        r#""$0" --output /dev/null --also json=/dev/null --also badge=>(cat)"#,
        r#"cat ../pipe & "$0" --format badge --output ../pipe; wait"#,
        r#"echo first > ../log; "$0" --format badge --output /dev/stdout >> ../log; grep -q first ../log && cat ../log"#,
    ] {
        assert!(stdout(&shell(&repository, script)).contains("<svg"), "{script}");
    }
}

#[test]
fn two_formats_to_one_file_is_a_usage_error() {
    let repository = Repository::with(&HEALTHY);
    repository.write("report", "old\n");
    for arguments in [
        "--output report --also json=./report",
        "--also html=report --also json=src/../report",
        "--also json=report >> report",
        "fleet . --output report --also json=report",
    ] {
        let output = shell(&repository, &format!("\"$0\" {arguments}"));
        assert!(output.status.code() == Some(2) && stderr(&output).contains("two results"), "{arguments}");
        assert_eq!(read(&repository, "report"), "old\n");
    }
}
