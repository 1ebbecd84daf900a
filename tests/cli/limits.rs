//! Past each stated limit, the file is a named warning and the scan goes on.

use serde_json::Value;

use crate::comparison::HEALTHY;
use crate::repository::{Repository, isolated, ratio, stderr, succeed};

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn scanned(path: &str, text: &str) -> Value {
    let report = Repository::with(&[&HEALTHY[..], &[(path, text)]].concat()).scan(&[]);
    assert_eq!(ratio(&report, "agent_instructions_present"), "1/1");
    report
}

fn warns(path: &str, text: &str, words: &str) {
    let warnings = scanned(path, text)["warnings"].clone();
    let is_it = |it: &Value| it["path"] == path && it["message"].as_str().unwrap().contains(words);
    assert!(warnings.as_array().unwrap().iter().any(is_it), "{path}: {warnings}");
}

#[test]
fn size() {
    warns("src/large.js", &" ".repeat((32 << 20) + 1), "limit of 32 MiB");
    warns("Makefile", &"#\n".repeat((1 << 20) + 1), "limit of 2 MiB");
    warns("run.sh", &"#\n".repeat((1 << 19) + 1), "limit of 1 MiB");
    warns("eslint.config.js", &"\n".repeat((1 << 20) + 1), "limit of 1 MiB");
    warns("package-lock.json", &format!("[{}0]", "0,".repeat(2_000_001)), "2,000,000 values");
}

#[test]
fn a_large_source_or_lockfile_is_within_them() {
    let source = format!("{}process.env.TILL_FEE\n", "\n".repeat(3 << 20));
    assert_eq!(ratio(&scanned("src/large.js", &source), "env_vars_documented"), "0/1");
    let lockfile = format!("{{\"lockfileVersion\": 3{}}}", " ".repeat(3 << 20));
    assert_eq!(ratio(&scanned("package-lock.json", &lockfile), "dependencies_locked"), "1/1");
}

#[test]
fn a_conflict_far_down_a_long_lockfile_is_still_found() {
    let packages = numbered(5000, |it| format!("\n  p{it}@1:\n    dev: true\n"));
    let lockfile = format!("lockfileVersion: '9.0'\npackages:\n{packages}");
    for (end, expected) in [("", "1/1"), ("<<<<<<< HEAD\n  a: 1\n=======\n  a: 2\n>>>>>>> other\n", "0/1")] {
        let repository = Repository::with(&[HEALTHY[0], HEALTHY[3], ("pnpm-lock.yaml", &format!("{lockfile}{end}"))]);
        assert_eq!(ratio(&repository.scan(&[]), "dependencies_locked"), expected);
    }
}

#[test]
fn nesting() {
    let brackets = "[".repeat(101) + &"]".repeat(101);
    warns("package.json", &brackets, "not valid JSON");
    warns(".github/workflows/deep.yml", &format!("a: [{brackets}]"), "more than 100 levels");
    warns("run.sh", &("( ".repeat(101) + "ls" + &" )".repeat(101)), "more than 100 levels");
}

#[test]
fn expansion() {
    let aliases = numbered(12, |it| format!("a{}: &a{0} [{}]\n", it + 1, format!("*a{it}, ").repeat(9)));
    warns(".gitlab-ci.yml", &format!("a0: &a0 [x]\n{aliases}"), "aliases expand to more than 32 MiB");
    let entities = numbered(9, |it| format!("<!ENTITY a{} \"{}\">", it + 1, format!("&a{it};").repeat(9)));
    warns("pom.xml", &format!("<!DOCTYPE p [<!ENTITY a0 \"x\">{entities}]><project>&a9;</project>"), "XML");
    let variables = numbered(30, |it| format!("V{} := $(V{it}) $(V{it}) $(V{it})\n", it + 1));
    warns(
        "Makefile",
        &format!("V0 = x\n{variables}{}", numbered(2000, |it| format!("t{it}:\n\techo $(V30)\n"))),
        "16 MiB",
    );
}

#[test]
fn depth_and_fan_out_of_calls() {
    warns("Makefile", &numbered(40, |it| format!("t{it}:\n\tmake t{}\n", it + 1)), "more than 32 deep");
    warns(
        "run.sh",
        &format!("{}ls; {}", "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(6), "done; ".repeat(6)),
        "too many commands",
    );
    warns("Makefile", &numbered(5001, |it| format!("t{it}:\n")), "5,000 tasks");
}

#[test]
fn long_lists() {
    warns("README.md", &numbered(5001, |it| format!("`make t{it}`\n")), "5,000 commands");
    warns("README.md", &"# Part\n".repeat(5001), "5,000 headings");
    warns("README.md", &"[a](b)\n".repeat(20_001), "20,000 links");
    warns("src/many.js", &numbered(5001, |it| format!("process.env.A{it}\n")), "5,000 variables");
    warns(".gitlab-ci.yml", &numbered(5002, |it| format!("j{it}:\n  script: [ls]\n")), "5,000 jobs");
    let jobs = numbered(5002, |it| format!("  j{it}:\n    steps: [run: ls]\n"));
    warns(".github/workflows/many.yml", &format!("on: push\njobs:\n{jobs}"), "5,000 jobs");
    warns(".env.example", &numbered(5001, |it| format!("A{it}=\n")), "5,000 variables");
}

#[test]
fn a_variable_that_doubles_itself() {
    warns("run.sh", &format!("A=x\n{}{}", "A=\"$A $A\"\n".repeat(60), "ls $A\n".repeat(500)), "too many commands");
}

#[test]
fn a_tree_that_names_itself_into_billions_of_paths_is_refused() {
    let repository = Repository::with(&[("a", "")]);
    let mut tree = repository.git(&["rev-parse", "HEAD^{tree}"]);
    for _ in 0..10 {
        repository.write("../listing", numbered(10, |it| format!("040000 tree {tree}\t{it}{}\n", "x".repeat(200))));
        let listing = std::fs::File::open(repository.path.with_file_name("listing")).unwrap();
        tree = succeed(isolated("git").current_dir(&repository.path).arg("mktree").stdin(listing)).trim().to_owned();
    }
    let output = repository.run(&["--rev", &repository.git(&["commit-tree", "-m", "Many", &tree])]);
    assert!(output.status.code() == Some(2) && stderr(&output).contains("past the limit"), "{}", stderr(&output));
}

#[test]
fn cycles_in_includes_and_extends_end() {
    let repository = Repository::with(&[
        (
            "package.json",
            r#"{"scripts": {"lint": "eslint . && biome lint"}, "devDependencies": {"eslint": "9", "@biomejs/biome": "2"}}"#,
        ),
        ("eslint.config.js", "import a from './a.config.js';\nexport default a;\n"),
        ("a.config.js", "import a from './eslint.config.js';\nexport default [{ rules: { complexity: 'warn' } }];\n"),
        ("biome.json", r#"{"extends": ["./biome.json", "../outside.json"]}"#),
        (".gitlab-ci.yml", "include: [.gitlab-ci.yml]\na:\n  extends: b\nb:\n  extends: a\n  script: [npm run lint]\n"),
        (".github/workflows/ci.yml", "on: [push, workflow_call]\njobs:\n  a:\n    uses: ./.github/workflows/ci.yml\n"),
        ("index.js", "1\n"),
    ]);
    repository.write("../outside.json", r#"{"linter": {"rules": {"style": {"useNamingConvention": "warn"}}}}"#);
    repository.symlink("one", "two/x");
    repository.symlink("two", "one/x");
    repository.symlink("up", "..");
    repository.change(&[]);
    for source in [&[][..], &["--worktree"]] {
        let report = repository.scan(source);
        assert_eq!(
            [ratio(&report, "file_size_or_complexity_guard"), ratio(&report, "naming_conventions_stated")],
            ["1/1", "0/1"]
        );
    }
}

#[test]
fn a_generated_tox_matrix_is_read_whole() {
    let names = numbered(400, |it| format!("    py3{{10,11,12}}-part{it}\n"));
    let deps = numbered(12_000, |it| format!("    part{}: package{it}\n", it % 400));
    let tox = format!(
        "[tox]\nenvlist =\n{names}[testenv]\ndeps =\n    pytest\n{deps}commands =\n    part399: pytest tests\n"
    );
    let repository = Repository::with(&[
        ("tox.ini", &tox),
        ("pyproject.toml", "[project]\nname = \"till\"\n"),
        ("till/a.py", "a = 1\n"),
        ("tests/test_a.py", "def test_a(): assert a\n"),
        (".github/workflows/ci.yml", "on: push\njobs:\n  a:\n    steps:\n      - run: tox -e py312-part399\n"),
    ]);
    let report = repository.scan(&[]);
    assert_eq!(report["warnings"].as_array().unwrap().len(), 0);
    assert_eq!(crate::repository::ratio(&report, "verification_baseline_green"), "1/1");
}
