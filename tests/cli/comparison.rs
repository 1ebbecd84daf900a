//! `--base`, `--fail-on` and `readylint diff`: each rule of what is a regression.

use std::fs;

use serde_json::{Value, json};

use crate::repository::{RECENTLY, Repository, readylint, stderr, stdout};

const MANIFEST: &str = "{\n  \"name\": \"till\",\n  \"scripts\": {\n    \"lint\": \"eslint .\",\n    \"format\": \"prettier --check .\",\n    \"test\": \"node --test\"\n  },\n  \"devDependencies\": {\"eslint\": \"9\", \"prettier\": \"3\"}\n}\n";
const WORKFLOW: &str = "on: [push, pull_request]\njobs:\n  check:\n    timeout-minutes: 5\n    steps:\n      - run: npm test\n      - run: npm run lint\n";
const AGENTS: &str = "# Till\n\nPrices are whole cents, never floats. Keep the arithmetic free of input and output.\n\n- Test: `npm test`\n- Lint: `npm run lint`\n";
const README: &str =
    "# Till\n\nNeeds Node.js 22, and `TILL_RATE`. Try `npm test`.\n\n## Setup\n\n```sh\nnpm install\n```\n";
const CI: &str = ".github/workflows/ci.yml";

pub const HEALTHY: [(&str, &str); 8] = [
    ("package.json", MANIFEST),
    ("package-lock.json", "{\"lockfileVersion\": 3}\n"),
    ("eslint.config.js", "export default [{ rules: { eqeqeq: 'error' } }]\n"),
    ("src/total.js", "export const rate = process.env.TILL_RATE\n"),
    ("test/total.test.js", "import '../src/total.js'\n"),
    ("AGENTS.md", AGENTS),
    ("README.md", README),
    (CI, WORKFLOW),
];

/// The model case: the script is renamed, and line 6 of AGENTS.md still names the old one.
pub fn rename_lint_script(repository: &Repository) {
    repository.write("package.json", MANIFEST.replace("\"lint\"", "\"check\""));
    repository.write(CI, WORKFLOW.replace("run lint", "run check"));
}

fn after(base: &[(&str, &str)], change: impl FnOnce(&Repository)) -> Repository {
    let repository = Repository::with(&[&HEALTHY[..], base].concat());
    change(&repository);
    repository.commit_on(RECENTLY);
    repository
}

fn remove(repository: &Repository, path: &str) {
    repository.git(&["rm", "-rq", path]);
}

/// Each change of a kind as `signal path:line`.
fn listed(report: &Value, kind: &str) -> Vec<String> {
    assert_eq!(crate::schema::validate(report), Ok(()));
    let changes = report["changes"].as_array().unwrap().iter().filter(|change| change["kind"] == kind);
    let shown = |finding: &Value| match finding["location"]["path"].as_str() {
        Some(path) => format!("{} {path}:{}", finding["signal"].as_str().unwrap(), finding["location"]["line"]),
        None => finding["signal"].as_str().unwrap().to_owned(),
    };
    changes.map(|change| shown(&change["finding"])).collect()
}

fn compared(repository: &Repository) -> Value {
    repository.scan(&["--base", "HEAD~1"])
}

fn assert_only_new_gap(repository: &Repository, signal: &str) {
    let report = compared(repository);
    assert_eq!(listed(&report, "regression"), [""; 0], "{signal}");
    assert!(listed(&report, "new-gap").iter().any(|it| it.starts_with(signal)), "{signal}: {}", report["changes"]);
}

#[test]
fn a_renamed_script_is_reported_at_the_line_that_now_names_a_dead_command() {
    let repository = after(&[], rename_lint_script);
    assert_eq!(listed(&compared(&repository), "regression"), ["instructions_document_commands AGENTS.md:6"]);
    assert_eq!(repository.run(&["--base", "HEAD~1"]).status.code(), Some(0));
    let gated = repository.run(&["--base", "HEAD~1", "--fail-on", "regression"]);
    assert_eq!(gated.status.code(), Some(1));
    assert!(stdout(&gated).contains("AGENTS.md:6: `npm run lint` names a task that is not defined"));
}

#[test]
fn a_command_that_dies_is_a_regression_even_where_the_signal_already_failed() {
    let agents = format!("{AGENTS}- Release: `npm run ship`\n");
    let report = compared(&after(&[("AGENTS.md", &agents)], rename_lint_script));
    assert_eq!(listed(&report, "regression"), ["instructions_document_commands AGENTS.md:6"]);
}

#[test]
fn what_is_lost_is_located_at_the_line_that_changed() {
    for (path, text, kind, expected) in [
        ("package.json", MANIFEST.replace("--check", "--write"), "loosened", "format_check_available package.json:5"),
        (
            CI,
            WORKFLOW.replace("npm test\n", "npm test\n        continue-on-error: true\n"),
            "regression",
            "verification_baseline_green .github/workflows/ci.yml:7",
        ),
        (CI, WORKFLOW.replace("minutes: 5", "minutes: 50"), "loosened", "ci_feedback_fast .github/workflows/ci.yml:4"),
        ("README.md", README.replace(", and `TILL_RATE`", ""), "loosened", "env_vars_documented README.md:3"),
    ] {
        assert_eq!(listed(&compared(&after(&[], |it| it.write(path, &text))), kind), [expected]);
    }
}

#[test]
fn a_staged_edit_to_a_source_gives_what_committing_it_gives() {
    let agents = format!("{AGENTS}\nNever leave a TODO in the code.\n");
    let manifest = MANIFEST.replace("prettier --check .", "node scripts/format.js");
    let base = [
        ("AGENTS.md", &*agents),
        ("package.json", &manifest),
        ("scripts/format.js", "execSync('prettier --check .')\n"),
    ];
    for (path, text, is_noticed) in [
        ("src/total.js", "\n\nexport const fee = process.env.TILL_RATE\n", false),
        ("src/total.js", "export const rate = process.env.TILL_FEE\n", true),
        ("src/total.js", "export const rate = process.env.TILL_RATE // TODO: round\n", true),
        ("test/total.test.js", "// Later.\n", true),
        ("scripts/format.js", "1\n", true),
    ] {
        assert_eq!(notices_staged_as_committed(&[&HEALTHY[..], &base].concat(), path, text), is_noticed, "{text}");
    }
}

#[test]
fn a_staged_edit_to_a_source_that_holds_a_setting_gives_what_committing_it_gives() {
    let workflow =
        "on: pull_request\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    steps:\n      - run: cargo clippy\n";
    let rust = [
        ("Cargo.toml", "[package]\nname = \"till\"\n"),
        ("src/lib.rs", "#![deny(warnings)]\npub fn total() {}\n"),
        (CI, workflow),
    ];
    let helper = "spec/spec_helper.rb";
    let runs_specs = workflow.replace("cargo clippy", "bundle exec rspec");
    let ruby = [
        (CI, &*runs_specs),
        ("Gemfile", "gem 'rspec'\ngem 'simplecov'\n"),
        ("lib/till.rb", "class Till; end\n"),
        ("spec/till_spec.rb", "describe Till\n"),
        (helper, "SimpleCov.start\n"),
    ];
    let floor = "SimpleCov.start\nSimpleCov.minimum_coverage 80\n";
    for (files, path, text, is_noticed) in [
        (&rust[..], "src/lib.rs", "#![deny(warnings)]\npub fn sum() {}\n", false),
        (&rust, "src/lib.rs", "// #![deny(warnings)]\npub fn total() {}\n", true),
        (&rust, "src/lib.rs", "pub fn total() {}\n", true),
        (&ruby, helper, floor, true),
        (&[&ruby[..], &[(helper, floor)]].concat(), helper, "require 'till'\n", true),
    ] {
        assert_eq!(notices_staged_as_committed(files, path, text), is_noticed, "{text}");
    }
}

/// Whether an edit changes anything. It must do the same when it is staged and when it is committed.
fn notices_staged_as_committed(files: &[(&str, &str)], path: &str, text: &str) -> bool {
    let repository = Repository::with(files);
    repository.write(path, text);
    repository.git(&["add", "-A"]);
    let staged = repository.scan(&["--staged", "--base", "HEAD"]);
    repository.commit_on(RECENTLY);
    let committed = compared(&repository);
    assert_eq!((&staged["changes"], &staged["base"]), (&committed["changes"], &committed["base"]), "{text}");
    staged["changes"] != json!([])
}

#[test]
fn a_deletion_is_named() {
    let report = compared(&after(&[], |it| remove(it, "package-lock.json")));
    assert_eq!(listed(&report, "regression"), ["dependencies_locked package.json:1"]);
    assert_eq!(report["changes"][0]["deleted"], "package-lock.json");
    assert!(report["changes"][0]["finding"]["message"].as_str().unwrap().starts_with("package-lock.json was deleted"));
}

#[test]
fn a_requirement_that_newly_applies_is_a_new_gap() {
    let go = |dir: &str| {
        [(format!("{dir}go.mod"), "module till\n".to_owned()), (format!("{dir}till.go"), "package till\n".to_owned())]
    };
    let one = |path: &str, text: &str| vec![(path.to_owned(), text.to_owned())];
    let workspace = one("package.json", &MANIFEST.replace("\"name\"", "\"workspaces\": [\"web\"], \"name\""));
    for (files, signal) in [
        (
            [workspace, one("web/package.json", "{}"), one("web/index.js", "export {}\n")].concat(),
            "test_command_runnable",
        ),
        (go("").to_vec(), "lint_configured"),
        (
            one("src/total.js", "export const rate = [process.env.TILL_RATE, process.env.TILL_FEE]\n"),
            "env_vars_documented",
        ),
        (
            one(CI, &format!("{}  more:\n    steps:\n      - run: npm test\n", WORKFLOW.replace("check:", "unit:"))),
            "ci_feedback_fast",
        ),
        (one(".mcp.json", "{}"), "agent_config_committed"),
        (
            [
                one(".env.example", "TILL_RATE=1\n"),
                one("README.md", &README.replace("install\n", "install\ncp .env.example .env\n")),
            ]
            .concat(),
            "single_command_setup",
        ),
        (one(".env.example", "TILL_RATE=1\n"), "readme_setup_steps"),
        (one(CI, &format!("{WORKFLOW}  more:\n    steps:\n      - run: npm test\n")), "ci_feedback_fast"),
    ] {
        // An edit elsewhere, so that the change is not one that only adds files.
        let repository = after(&[("NOTES.md", "a\n")], |it| {
            files.iter().chain(&one("NOTES.md", "b\n")).for_each(|(path, text)| it.write(path, text))
        });
        assert_only_new_gap(&repository, signal);
        let code = |gate| repository.run(&["--base", "HEAD~1", "--fail-on", gate]).status.code();
        assert_eq!((code("regression"), code("regression,new-gap")), (Some(0), Some(1)));
    }
}

#[test]
fn a_first_dependency_without_a_lockfile_is_a_new_gap() {
    let repository = Repository::with(&[("go.mod", "module till\n"), ("till.go", "package till\n")]);
    repository.change(&[("go.mod", "module till\n\nrequire example.com/cents v1.0.0\n")]);
    assert_only_new_gap(&repository, "dependencies_locked");
}

#[test]
fn what_is_undetermined_is_never_a_regression() {
    let remote =
        "on: [push, pull_request]\njobs:\n  check:\n    uses: example/ci/.github/workflows/build-and-publish.yml@v1\n";
    assert_only_new_gap(&after(&[], |it| it.write(CI, remote)), "ci_runs_on_pull_requests");
}

#[test]
fn an_unknown_that_cannot_hold_the_answer_hides_no_regression() {
    let nightly =
        "on: {schedule: [{cron: '0 0 * * *'}]}\njobs:\n  scan:\n    uses: example/ci/.github/workflows/x.yml@v1\n";
    let repository = after(&[(".github/workflows/nightly.yml", nightly)], |it| {
        [CI, "package-lock.json"].iter().for_each(|path| remove(it, path))
    });
    let has = |signal: &str| listed(&compared(&repository), "regression").iter().any(|it| it.starts_with(signal));
    assert!(has("verification_baseline_green"));
    let id = repository.git(&["rev-parse", "HEAD:README.md"]);
    fs::remove_file(repository.path.join(".git/objects").join(&id[..2]).join(&id[2..])).unwrap();
    assert!(has("dependencies_locked"));
}

#[test]
fn a_typo_in_a_working_command_is_a_regression_beside_an_old_dead_one() {
    let agents = format!("{AGENTS}- Release: `npm run ship`\n- Style: `npm run format`\n");
    let repository =
        after(&[("AGENTS.md", &agents)], |it| it.write("AGENTS.md", agents.replace("run format", "run fromat")));
    assert_eq!(listed(&compared(&repository), "regression"), ["instructions_document_commands AGENTS.md:8"]);
}

#[test]
fn a_removed_directory_is_a_loosening_only_while_the_map_still_names_it() {
    let map = "- `src/` holds the sums\n- `test/` holds their tests\n- `web/` holds the page\n";
    let base = [("ARCHITECTURE.md", map), ("web/page.js", "export {}\n"), ("lib/a.js", "export {}\n")];
    assert_eq!(
        listed(&compared(&after(&base, |it| remove(it, "web"))), "loosened"),
        ["architecture_documented ARCHITECTURE.md:3"]
    );
    let tidy = after(&base, |it| {
        (remove(it, "web"), it.write("ARCHITECTURE.md", map.replace("- `web/` holds the page\n", ""))).0
    });
    assert_only_new_gap(&tidy, "architecture_documented");
}

#[test]
fn moving_the_root_app_into_a_workspace_asks_for_more_and_breaks_nothing() {
    let repository =
        Repository::with(&[("AGENTS.md", AGENTS), ("go.mod", "module till\n"), ("till.go", "package till\n")]);
    fs::create_dir(repository.path.join("core")).unwrap();
    repository.git(&["mv", "go.mod", "till.go", "core"]);
    repository.commit_on(RECENTLY);
    assert_only_new_gap(&repository, "instructions_scoped_per_app");
}

#[test]
fn the_end_of_a_quiet_half_year_is_a_new_gap() {
    let repository = Repository::empty();
    HEALTHY.iter().for_each(|(path, text)| repository.write(path, text));
    repository.commit_on("2025-01-01T12:00:00Z");
    repository.write("src/total.js", "export const rate = process.env.TILL_RATE ?? 1\n");
    repository.git(&["add", "-A"]);
    assert_eq!(
        listed(&repository.scan(&["--staged", "--base", "HEAD"]), "new-gap"),
        ["instructions_freshness AGENTS.md:1"]
    );
    repository.commit_on(RECENTLY);
    assert_only_new_gap(&repository, "instructions_freshness");
}

#[test]
fn a_moved_app_is_the_same_app() {
    let app = [
        ("api/go.mod", "module api\n\nrequire example.com/cents v1.0.0\n"),
        ("api/go.sum", "example.com/cents v1.0.0 h1:a\n"),
        ("api/api.go", "package api\n"),
    ];
    let repository = Repository::with(&app);
    repository.git(&["mv", "api", "server"]);
    repository.commit_on(RECENTLY);
    assert_eq!(compared(&repository)["changes"], json!([]));
    remove(&repository, "server/go.sum");
    repository.commit_on(RECENTLY);
    assert_eq!(listed(&repository.scan(&["--base", "HEAD~2"]), "regression"), ["dependencies_locked server/go.mod:1"]);
}

#[test]
fn a_mended_gap_is_an_improvement_and_the_score_gates_follow_the_score() {
    let better = after(&[], |it| it.write(".nvmrc", "22.1.0\n"));
    assert_eq!(listed(&compared(&better), "improvement"), ["runtime_version_pinned package.json:1"]);
    let code = |repository: &Repository, gate| repository.run(&["--base", "HEAD~1", "--fail-on", gate]).status.code();
    let (worse, gutted) = (
        after(&[], |it| remove(it, "package-lock.json")),
        after(&[], |it| ["AGENTS.md", ".github", "test"].iter().for_each(|path| remove(it, path))),
    );
    assert_eq!([&better, &worse, &gutted].map(|it| code(it, "score-drop")), [Some(0), Some(1), Some(1)]);
    assert_eq!([&better, &gutted].map(|it| code(it, "level-drop")), [Some(0), Some(1)]);
}

#[test]
fn the_base_is_the_merge_base_and_an_unknown_one_cannot_run() {
    let repository = after(&[], |it| it.write(".nvmrc", "22.1.0\n"));
    repository.git(&["checkout", "-qb", "topic", "HEAD~1"]);
    repository.change(&[("NOTES.md", "Notes\n")]);
    assert_eq!(repository.scan(&["--base", "main"])["changes"], json!([]));
    for arguments in [&["--base", "nowhere"][..], &["--fail-on", "regression"]] {
        assert_eq!(repository.run(arguments).status.code(), Some(2));
    }
}

#[test]
fn gates_mutes_and_discovery_come_from_the_base() {
    const MUTE: &str = "[[mute]]\nsignal = \"instructions_document_commands\"\nreason = \"being rewritten\"\n";
    let code = |repository: &Repository| repository.run(&["--base", "HEAD~1", "--check"]).status.code();
    let dodging =
        |config: &'static str| move |it: &Repository| (rename_lint_script(it), it.write(".readylint.toml", config)).0;
    assert_eq!(code(&after(&[], dodging(MUTE))), Some(1));
    assert_eq!(code(&after(&[], dodging("[gates]\nfail_on = []\n"))), Some(1));
    assert_eq!(code(&after(&[(".readylint.toml", MUTE)], rename_lint_script)), Some(0));
    assert_eq!(code(&after(&[(".readylint.toml", "[gates]\nfail_on = []\n")], rename_lint_script)), Some(0));
    let report = compared(&after(&[], |it| it.write(".readylint.toml", "exclude = [\"src\"]\n")));
    assert_eq!(report["changes"], json!([]));
    assert!(report["notes"][0].as_str().unwrap().starts_with("This change edits .readylint.toml"));
}

#[test]
fn a_broken_configuration_can_be_repaired_but_not_introduced() {
    let repaired = after(&[(".readylint.toml", "wrong = 1\n")], |it| it.write(".readylint.toml", "exclude = []\n"));
    assert!(compared(&repaired)["warnings"][0]["message"].as_str().unwrap().contains("broken at the base"));
    let broken = after(&[], |it| it.write(".readylint.toml", "wrong = 1\n"));
    assert_eq!(broken.run(&["--base", "HEAD~1"]).status.code(), Some(2));
}

#[test]
fn diff_compares_saved_reports() {
    let (repository, folder) = (after(&[], rename_lint_script), Repository::folder());
    let mut before = repository.scan(&["--rev", "HEAD~1"]);
    before["version"] = json!("0.0.1");
    fs::write(folder.path.join("before.json"), before.to_string()).unwrap();
    fs::write(folder.path.join("after.json"), repository.scan(&[]).to_string()).unwrap();
    fs::write(folder.path.join("part.json"), repository.scan(&["--group", "1"]).to_string()).unwrap();
    fs::write(folder.path.join("other.json"), "{}").unwrap();
    let diff = |second| {
        readylint()
            .current_dir(&folder.path)
            .args(["diff", "before.json", second, "--fail-on", "regression", "--format", "json"])
            .output()
            .unwrap()
    };
    let output = diff("after.json");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        listed(&serde_json::from_slice(&output.stdout).unwrap(), "regression"),
        ["instructions_document_commands AGENTS.md:6"]
    );
    assert!(stderr(&output).contains("verdicts may differ"));
    for name in ["part.json", "other.json", "absent.json"] {
        assert!(diff(name).status.code() == Some(2) && stderr(&diff(name)).contains(name), "{name}");
    }
}

#[test]
fn annotations_put_regressions_first_and_stay_within_the_limits() {
    let reads: String = (0..30).map(|number| format!("process.env.TILL_{number}\n")).collect();
    let repository = after(&[], |it| (rename_lint_script(it), it.write("src/a,b%0A::c.js", &reads)).0);
    let output = stdout(&repository.run(&["--base", "HEAD~1", "--format", "github"]));
    assert!(output.starts_with("::error file=AGENTS.md,line=6,title=Regression%3A dead-command::`npm run lint` "));
    assert!(
        output.contains("::warning file=src/a%2Cb%250A%3A%3Ac.js,line=1,")
            && output.ends_with("more findings are left to the summary.\n")
    );
    let count = |severity| output.lines().filter(|line| line.starts_with(&format!("::{severity} "))).count();
    assert_eq!((count("error"), count("warning"), count("notice"), output.lines().count()), (1, 9, 10, 20));
    for file in
        output.lines().filter_map(|line| line.split_once("file=")?.1.split(',').next()).filter(|it| !it.contains('%'))
    {
        assert!(repository.path.join(file).is_file(), "{file}");
    }
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let repository = after(&[("src/a b.js", "process.env.TILL_FEE\n")], rename_lint_script);
    let log: Value =
        serde_json::from_slice(&repository.run(&["--base", "HEAD~1", "--format", "sarif"]).stdout).unwrap();
    let (rules, results) =
        (log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap(), log["runs"][0]["results"].as_array().unwrap());
    assert_eq!((&log["version"], rules.len(), &results[0]["level"]), (&json!("2.1.0"), 31, &json!("error")));
    assert!(
        rules.iter().all(|rule| ["shortDescription", "fullDescription", "help"]
            .iter()
            .all(|key| rule[key]["text"].is_string()))
    );
    let findings = repository.scan(&[])["findings"].as_array().unwrap().clone();
    assert_eq!(results.len(), findings.len());
    for result in results {
        let uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
        assert!(!uri.contains(' ') && repository.path.join(uri.replace("%20", " ")).is_file(), "{uri}");
        assert!(findings.iter().any(|it| it["fingerprint"] == result["partialFingerprints"]["readylint/v1"]));
        assert_eq!(result["partialFingerprints"].as_object().unwrap().len(), 1);
    }
}

#[test]
fn a_muted_finding_is_no_alert() {
    let mute = "[[mute]]\nsignal = \"dead_code_detection\"\nreason = \"a library\"\n";
    for (format, key) in [("sarif", "ruleId"), ("gitlab", "check_name")] {
        let names_it = |files: &[(&str, &str)]| {
            let text = stdout(&Repository::with(&[&HEALTHY[..], files].concat()).run(&["--format", format]));
            text.contains(&format!("\"{key}\": \"dead_code_detection\""))
        };
        assert!(names_it(&[]) && !names_it(&[(".readylint.toml", mute)]), "{format}");
    }
}

#[test]
fn a_weakened_check_has_its_included_settings_read() {
    let workflow = "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: npx jest\n";
    let repository = Repository::with(&[
        ("package.json", "{ \"name\": \"till\", \"devDependencies\": { \"jest\": \"29.7.0\" } }\n"),
        ("jest.config.js", "import shared from './shared.json'\nexport default { ...shared }\n"),
        ("shared.json", "{}\n"),
        ("src/total.js", "export const total = 1\n"),
        ("src/total.test.js", "test('total', () => {})\n"),
        (CI, workflow),
    ]);
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 3\n";
    repository.change(&[("shared.json", pointer), (CI, &workflow.replace("npx jest", "npx jest || true"))]);
    assert_eq!(compared(&repository)["warnings"][0]["path"], "shared.json");
}
