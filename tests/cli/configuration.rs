//! `.readylint.toml`.

use serde_json::json;

use crate::interface::PYTHON;
use crate::repository::{Repository, app_paths, findings, ratio, signal, stderr, stdout};

fn configured(config: &str, files: &[(&str, &str)]) -> Repository {
    Repository::with(&[&PYTHON[..], files, &[(".readylint.toml", config)]].concat())
}

#[test]
fn it_sets_gates_that_flags_override() {
    let repository = configured("[gates]\nfail_level = 5\n", &[]);
    assert_eq!(repository.run(&[]).status.code(), Some(1));
    assert_eq!(repository.run(&["--fail-level", "1"]).status.code(), Some(0));
}

#[test]
fn it_corrects_discovery_and_the_header_says_so() {
    let files = [
        ("demo/package.json", "{}"),
        ("demo/index.js", "export {}\n"),
        ("site/package.json", "{}"),
        ("site/index.js", "export {}\n"),
    ];
    let named = configured("apps = [\".\", \"demo\"]\nexclude = [\"site\"]\n", &files);
    let report = named.scan(&[]);
    assert_eq!(app_paths(&report), [".", "demo"]);
    assert_eq!(
        [0, 1].map(|app| &report["apps"][app]["stacks"]),
        [&json!(["python"]), &json!(["typescript-javascript"])]
    );
    assert!(stdout(&named.run(&[])).contains("App discovery is corrected by .readylint.toml"));
    assert_eq!(app_paths(&configured("", &files).scan(&[])), ["."]);
}

#[test]
fn it_declares_what_a_remote_workflow_runs() {
    let workflow = (
        ".github/workflows/ci.yml",
        "on: pull_request\njobs:\n  shared:\n    uses: example/ci/.github/workflows/python.yml@v3\n",
    );
    let unknown = configured("", &[workflow]).scan(&[]);
    assert_eq!(findings(&unknown, "ci_runs_on_pull_requests")[0]["cause"], "undetermined");
    assert!(unknown["notes"][0].as_str().unwrap().contains("example/ci/.github/workflows/python.yml@v3"));
    let config = "[[external]]\nuses = \"example/ci/.github/workflows/python.yml\"\nruns = [\"make test\"]\n";
    let declared = configured(config, &[workflow]).scan(&[]);
    assert_eq!(ratio(&declared, "ci_runs_on_pull_requests"), "1/1");
    assert!(
        signal(&declared, "ci_runs_on_pull_requests")["rationale"]
            .as_str()
            .unwrap()
            .contains(".readylint.toml:3 make test (declared)")
    );
}

#[test]
fn a_mute_marks_findings_until_it_expires_and_moves_no_score() {
    let mute = |expires: &str| {
        configured(
            &format!("[[mute]]\nsignal = \"dependencies_locked\"\nreason = \"a library\"\nexpires = {expires}\n"),
            &[],
        )
        .scan(&[])
    };
    let (holding, expired) = (mute("2026-09-01"), mute("\"2026-08-31\""));
    assert_eq!(findings(&holding, "dependencies_locked")[0]["muted"], "a library");
    assert!(findings(&expired, "dependencies_locked")[0]["muted"].is_null());
    assert_eq!(holding["score"], Repository::with(&PYTHON).scan(&[])["score"]);
}

#[test]
fn an_added_stack_changes_no_verdict_on_another_language() {
    const START: &str = "id = \"aa\"\nname = \"Aa\"\nmanifests = [\"aa.toml\"]\nsources = [\"aa\"]\n";
    let workflow =
        "on: pull_request\njobs:\n  a:\n    steps:\n      - uses: actions/checkout@v5\n      - run: echo ok\n";
    let with_stack = |rest: &str| {
        Repository::with(&[
            (".readylint.toml", "stacks = [\"stack.toml\"]\n"),
            ("stack.toml", &format!("{START}{rest}")),
            ("package.json", r#"{"scripts": {"lint": "eslint .", "style": "prettier --check ."}}"#),
            ("src/total.js", "process.env.TILL_RATE\n"),
            ("eslint.config.js", "export default [{ rules: { eqeqeq: 'error' } }]\n"),
            ("docs/one.aa", "1\n"),
            ("NOTES.md", "eslint prettier\n"),
            (".github/workflows/ci.yml", workflow),
        ])
    };
    let ratios = |rest: &str| {
        let report = with_stack(rest).scan(&[]);
        ["lint_configured", "format_check_available", "ci_runs_on_pull_requests", "env_vars_documented"]
            .map(|id| ratio(&report, id))
    };
    for rest in [
        "tools = [{ id = \"eslint\", toolchain = true, provided_by = [\"package.json\"] }]",
        "tools = [{ id = \"eslint\", provided_by = [\"package.json\"] }]",
        "tools = [{ id = \"echo\", roles = [\"test\"], toolchain = true }]",
        "dependencies = [{ files = [\"NOTES.md\"], pattern = '\\w+' }]",
        "locked_packages = [{ files = [\"NOTES.md\"], pattern = '\\w+' }]",
        "environment.provided = [\"*\"]",
    ] {
        assert_eq!(ratios(rest), ["0/1"; 4], "{rest}");
    }
    let borrowed = with_stack("actions.\"actions/checkout\".runs = \"eslint .\"").run(&[]);
    assert!(stderr(&borrowed).contains("stack.toml: `actions/checkout` runs something that is not this stack's"));
}

#[test]
fn a_stack_file_for_a_language_that_is_now_built_in_gives_way_with_a_note() {
    for (id, source) in [("elixir", "eex"), ("beam", "ex")] {
        let stack = format!("id = \"{id}\"\nname = \"Mine\"\nmanifests = [\"mix.exs\"]\nsources = [\"{source}\"]\n");
        let report = Repository::with(&[
            (".readylint.toml", "stacks = [\"stack.toml\"]\n"),
            ("stack.toml", &stack),
            ("mix.exs", "defmodule Till.MixProject do\nend\n"),
            ("lib/till.ex", "defmodule Till do\nend\n"),
            ("test/till_test.exs", "defmodule TillTest do\nend\n"),
        ])
        .scan(&[]);
        assert_eq!(ratio(&report, "test_command_declared"), "1/1");
        assert!(report["notes"].to_string().contains("Elixir is built in, so stack.toml is not used"));
    }
}

#[test]
fn it_adds_a_stack_from_a_file() {
    let files = [
        (".readylint.toml", "stacks = [\"ci/gleam.toml\"]\n"),
        ("ci/gleam.toml", include_str!("../../docs/examples/gleam.toml")),
        ("gleam.toml", "name = \"till\"\n"),
        ("src/till.gleam", "pub fn main() { 1 }\n"),
        ("Makefile", "check:\n\tgleam format --check\n"),
    ];
    let report = Repository::with(&files).scan(&[]);
    assert_eq!(
        (&report["apps"][0]["stacks"], ratio(&report, "format_check_available")),
        (&json!(["gleam"]), "1/1".to_owned())
    );
}

#[test]
fn a_mistake_in_it_is_named_with_its_place() {
    let stack = |text| ("stack.toml", text);
    for (config, files, words) in [
        ("\nexlude = []\n", &[][..], ".readylint.toml:2: unknown key `exlude`; did you mean `exclude`?"),
        ("[gates]\nfail_undr = 3\n", &[], "did you mean `fail_under`?"),
        ("[gates]\nfail_level = 9\n", &[], "from 1 to 5"),
        ("apps = [\n", &[], ".readylint.toml:1"),
        ("apps = [\"api\"]\n", &[], "`api` is not a directory"),
        ("[[mute]]\nsignal = \"lint_configured\"\n", &[], "missing field `reason`"),
        ("[[mute]]\nsignal = \"lint\"\nreason = \"x\"\n", &[], "did you mean `lint_configured`?"),
        ("stacks = [\"../outside.toml\"]\n", &[], "not in the scanned tree"),
        ("stacks = [\"stack.toml\"]\n", &[stack("id = \"python\"\n")], "cannot be replaced"),
        (
            "stacks = [\"stack.toml\"]\n",
            &[stack("id = \"x\"\nsources = [\"x\"]\ntools = [{ id = \"true\", handles = [\"py\"] }]\n")],
            "not in `sources`",
        ),
    ] {
        let output = configured(config, files).run(&[]);
        assert_eq!(output.status.code(), Some(2), "{config}");
        assert!(stderr(&output).contains(words), "{config}: {}", stderr(&output));
    }
}
