//! Files that are broken, absent, oddly encoded or hostile to an output format.

use std::fs;

use serde_json::{Value, json};

use crate::interface::PYTHON;
use crate::repository::{RECENTLY, Repository, findings, ratio, stderr, stdout};

const NODE: [(&str, &str); 8] = [
    (
        "package.json",
        "{\n  \"scripts\": {\"test\": \"node --test\", \"types\": \"tsc\"},\n  \"devDependencies\": {\"typescript\": \"5.9.0\"}\n}\n",
    ),
    ("tsconfig.json", "{\n  \"compilerOptions\": {\"strict\": true}\n}\n"),
    (".nvmrc", "22.1.0\n"),
    ("src/total.ts", "export const rate = process.env.TILL_RATE\n"),
    ("test/total.test.ts", "import '../src/total.ts'\n"),
    ("README.md", "# Till\n\nNeeds Node.js 22 and `TILL_RATE`.\n\n```sh\nnpm install\nnpm test\n```\n"),
    ("scripts/check.sh", "#!/bin/sh\nnpm \\\n  test\n"),
    (
        ".github/workflows/ci.yml",
        "on: pull_request\njobs:\n  check:\n    steps:\n      - run: |\n          sh scripts/check.sh\n",
    ),
];

fn verdicts(mut report: Value) -> Value {
    report["commit"].take();
    report
}

fn rewritten(rewrite: impl Fn(&str, &str) -> (String, Vec<u8>)) -> Value {
    let repository = Repository::empty();
    for (path, text) in NODE {
        let (path, bytes) = rewrite(path, text);
        repository.write(&path, bytes);
    }
    repository.commit_on(RECENTLY);
    verdicts(repository.scan(&[]))
}

#[test]
fn encodings_line_ends_and_comments_change_nothing() {
    let clean = verdicts(Repository::with(&NODE).scan(&[]));
    for id in [
        "static_analysis_configured",
        "runtime_version_pinned",
        "readme_setup_steps",
        "env_vars_documented",
        "ci_runs_on_pull_requests",
    ] {
        assert_eq!(ratio(&clean, id), "1/1", "{id}");
    }
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(order).collect();
    assert_eq!(rewritten(|path, text| (path.into(), format!("\u{feff}{text}").into())), clean);
    assert_eq!(rewritten(|path, text| (path.into(), text.replace('\n', "\r\n").into())), clean);
    assert_eq!(rewritten(|path, text| (path.into(), utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes))), clean);
    assert_eq!(rewritten(|path, text| (path.into(), utf16(text, u16::to_be_bytes))), clean);
    assert_eq!(
        rewritten(|path, text| (path.into(), text.replace("{\n", "{ // a comment\n").replace("}\n}", "},\n}").into())),
        clean
    );
    let renamed = rewritten(|path, text| (path.replace("README.md", "ReadMe.MD"), text.into()));
    assert_eq!(renamed.to_string().replace("ReadMe.MD", "README.md"), clean.to_string());
}

#[test]
fn a_file_that_does_not_parse_is_a_warning_and_its_evidence_fails() {
    for (path, text, line, id) in [
        ("tsconfig.json", "{\n  \"compilerOptions\": {\"strict\": true\n", 2, "static_analysis_configured"),
        ("package.json", "{\n  \"scripts\": {}\n<<<<<<< HEAD\n", 3, "test_command_declared"),
        (
            ".github/workflows/ci.yml",
            "on: pull_request\njobs:\n  check: [\n    run: npm test\n  - x\n",
            3,
            "ci_runs_on_pull_requests",
        ),
    ] {
        let repository = Repository::with(&NODE);
        repository.change(&[(path, text)]);
        let report = repository.scan(&[]);
        assert_eq!((&report["warnings"][0]["path"], &report["warnings"][0]["line"]), (&json!(path), &json!(line)));
        assert_eq!(ratio(&report, id), "0/1", "{path}");
        assert!(stderr(&repository.run(&[])).starts_with(&format!("warning: {path}:{line}: not valid ")));
    }
}

#[test]
fn an_absent_blob_is_a_warning_and_leaves_its_finding_undetermined() {
    let repository = Repository::with(&NODE);
    let id = repository.git(&["rev-parse", "HEAD:.nvmrc"]);
    fs::remove_file(repository.path.join(".git/objects").join(&id[..2]).join(&id[2..])).unwrap();
    let report = repository.scan(&[]);
    assert_eq!(
        report["warnings"],
        json!([{"path": ".nvmrc", "line": 1, "message": "cannot be read: its blob is absent from this clone"}])
    );
    assert_eq!(findings(&report, "runtime_version_pinned")[0]["cause"], "undetermined");
    assert_eq!(ratio(&report, "static_analysis_configured"), "1/1");
}

#[test]
fn nothing_outside_the_tree_is_read_and_cycles_end() {
    let repository = Repository::with(&[
        ("package.json", "{\"scripts\": {\"a\": \"npm run b\", \"b\": \"npm run a -- more\", \"types\": \"tsc\"}}"),
        ("tsconfig.json", "{\"extends\": \"./tsconfig.json\", \"references\": [{\"path\": \".\"}]}"),
        ("Makefile", "include Makefile\nX = $(X) $(X)\na: b\n\t$(X) make b\nb: a\n"),
        ("loop.sh", "f() { f x \"$@\"; }\nf\n. ./loop.sh\n./loop.sh \"$@\" y\n"),
        ("CLAUDE.md", "@CLAUDE.md\n@../outside.md\n"),
        ("index.ts", "export {}\n"),
    ]);
    repository.write("../outside.md", "Long enough to pass for instructions, were it ever read. ".repeat(4));
    repository.symlink("AGENTS.md", "../outside.md");
    repository.symlink("GEMINI.md", "GEMINI.md");
    repository.commit_on(RECENTLY);
    for arguments in [&[][..], &["--worktree"]] {
        assert_eq!(ratio(&repository.scan(arguments), "agent_instructions_present"), "0/1");
    }
}

#[test]
fn text_from_the_repository_stays_text() {
    let app = "a|b\u{1b}[31m\n::error::<img src=x> @octocat ##[group]";
    let repository =
        Repository::with(&[(&format!("{app}/go.mod"), "module till\n"), (&format!("{app}/till.go"), "package till\n")]);
    for format in ["text", "markdown"] {
        let output = stdout(&repository.run(&["--format", format]));
        assert!(
            !output.contains('\u{1b}')
                && !output.contains("##[")
                && output.lines().all(|line| !line.trim_start().starts_with("::")),
            "{output}"
        );
    }
    let markdown = stdout(&repository.run(&["--format", "markdown"]));
    assert!(!markdown.contains("<img") && !markdown.contains("@octocat") && !markdown.contains("a|b"), "{markdown}");
    assert_eq!(repository.scan(&[])["apps"][0]["path"], app);
}

#[test]
fn a_credential_is_reported_and_never_printed() {
    let token = format!("ghp_{}", "N0tARea1Tok3nJustShapedLikeOneQwZxPlm");
    let example = format!("TILL_API_KEY={token}\nDATABASE_URL=postgres://till:{token}@db/till\n");
    let repository = Repository::with(&[&PYTHON[..], &[(".env.example", &example)]].concat());
    assert!(
        findings(&repository.scan(&[]), "env_vars_documented")[0]["message"]
            .as_str()
            .unwrap()
            .starts_with("security: ")
    );
    for arguments in [&["--format", "json"][..], &["--format", "markdown"], &[], &["explain", "env_vars_documented"]] {
        assert!(!stdout(&repository.run(arguments)).contains(&token[4..]), "{arguments:?}");
    }
}

#[test]
fn a_packed_file_whose_entry_is_overwritten_is_a_warning() {
    let repository = Repository::with(&crate::comparison::HEALTHY);
    repository.git(&["gc", "-q"]);
    let mut packed = fs::read_dir(repository.path.join(".git/objects/pack")).unwrap().map(|it| it.unwrap().path());
    let pack = packed.find(|path| path.extension().is_some_and(|it| it == "pack")).unwrap();
    let (id, listed) = (
        repository.git(&["rev-parse", "HEAD:README.md"]),
        repository.git(&["verify-pack", "-v", pack.to_str().unwrap()]),
    );
    let entry = listed.lines().find(|line| line.starts_with(id.trim())).unwrap();
    let offset: usize = entry.split_whitespace().nth(4).unwrap().parse().unwrap();
    let mut bytes = fs::read(&pack).unwrap();
    // No kind of object has the number 5.
    bytes[offset] = 5 << 4;
    fs::remove_file(&pack).unwrap();
    fs::write(&pack, bytes).unwrap();
    let warning = &repository.scan(&[])["warnings"][0];
    assert!(warning["path"] == "README.md" && warning["message"].as_str().unwrap().contains("damaged"), "{warning}");
}
