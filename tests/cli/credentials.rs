//! No output holds a credential. `src/secrets/tests.rs` has the forms; these are the ways out.

use std::fs;

use crate::comparison::HEALTHY;
use crate::fix::{FEEDBACK, bare_with, file_on, fix, proposal};
use crate::repository::{Repository, readylint, stderr, stdout};

pub const SECRET: &str = "Zq8vT3nW5xY7";

/// The secret stands in chains, findings, notes and warnings, by its name and through variables that lose the name.
pub fn leaky() -> Repository {
    let workflow = format!(
        "on: [push, pull_request]\nenv:\n  DEPLOY_TOKEN: pa$$ {SECRET}\njobs:\n  check:\n    steps:\n      \
         - run: npm test -- --db 'Server=db;Password={SECRET}' --id ${{{{ env.DEPLOY_TOKEN }}}} --x=$DEPLOY_TOKEN\n      \
         - run: make style\n      \
         - run: npx prettier --check . --password 'a b;{SECRET}' -Dsonar.login={SECRET}\n"
    );
    let makefile =
        format!("API_KEY = {SECRET}\nstyle:\n\tnpx jscpd . --rule=$(API_KEY) --cache=$${{DB_PASS:-{SECRET}}}\n");
    let agents = format!("{}- Browser: `API_KEY={SECRET} npm run e2e`\n", HEALTHY[5].1);
    let config = format!("[[mute]]\nsignal = \"dead_code_detection\"\nreason = \"needs SONAR_TOKEN={SECRET}\"\n");
    let files = [
        (".github/workflows/ci.yml", &*workflow),
        ("Makefile", &makefile),
        ("AGENTS.md", &agents),
        (".readylint.toml", &config),
    ];
    Repository::with(&[&HEALTHY[..], &files].concat())
}

fn all_that_is_said(repository: &Repository, arguments: &[&str]) -> String {
    let output = repository.run(arguments);
    stdout(&output) + &stderr(&output)
}

#[test]
fn no_command_or_format_prints_one() {
    let repository = leaky();
    let mut runs: Vec<Vec<&str>> = vec![vec!["--fix", "--dry-run"], vec!["fleet", ".", "--format", "json"]];
    runs.extend(["text", "markdown", "json", "sarif", "github", "html"].map(|format| vec!["--format", format]));
    runs.extend(["format_check_available", "verification_baseline_green"].map(|id| vec!["explain", id]));
    for arguments in runs {
        let said = all_that_is_said(&repository, &arguments);
        assert!(!said.contains(SECRET), "{arguments:?}: {said}");
        assert!(said.contains("***") || said.contains(r"\*\*\*"), "{arguments:?}: {said}");
    }
}

#[test]
fn a_report_that_was_saved_with_one_compares_as_unchanged_and_is_masked() {
    let repository = leaky();
    let report = repository.scan(&[]).to_string();
    repository.write("../before.json", report.replace("***", SECRET));
    repository.write("../after.json", report);
    for files in [["../before.json", "../after.json"], ["../after.json", "../before.json"]] {
        let output = readylint().current_dir(&repository.path).arg("diff").args(files).output().unwrap();
        assert!(stdout(&output).contains("No verdict changed.") && !stdout(&output).contains(SECRET));
    }
}

#[test]
fn an_error_in_the_configuration_does_not_repeat_the_value() {
    for config in [
        "[gates]\nfail_under = \"§\"\n",
        "[gates]\nfail_on = [\"§\"]\n",
        "apps = \"§\"\n",
        "[[mute]]\nsignal = \"lint_configured\"\nreason = \"a\"\nexpires = \"§\"\n",
    ] {
        let said = all_that_is_said(&Repository::with(&[(".readylint.toml", &config.replace('§', SECRET))]), &[]);
        assert!(said.starts_with("error: .readylint.toml:") && !said.contains(SECRET), "{said}");
    }
}

/// The format check is added to the scripts, after `last`.
fn with_scripts(first: &str, last: &str) -> Repository {
    let manifest = format!(
        "{{\n  \"name\": \"till\",\n  \"scripts\": {{\n    \"a\": \"{first}\",\n    \"test\": \"vitest run\",\n    \"b\": \"{last}\"\n  }},\n  \
         \"devDependencies\": {{ \"prettier\": \"3.0.0\", \"vitest\": \"3.0.0\" }}\n}}\n"
    );
    bare_with(&[("package.json", &manifest)])
}

#[test]
fn a_diff_narrows_its_context_past_one_and_still_applies() {
    for line in ["DB_PASS=§ a", "curl -u till:§ a", "mysql -p§", "curl -H 'Authorization: Bearer §' a"] {
        let repository = with_scripts(&line.replace('§', SECRET), "true");
        let report = fix(&repository, &["--dry-run"]);
        assert!(!report.to_string().contains(SECRET), "{line}");
        repository.write("../fix.diff", proposal(&report, "format_check_available")["diff"].as_str().unwrap());
        repository.git(&["apply", "../fix.diff"]);
        let manifest = fs::read_to_string(repository.path.join("package.json")).unwrap();
        assert!(manifest.contains("prettier --check") && manifest.contains(SECRET));
    }
}

#[test]
fn a_diff_that_must_show_one_is_withheld_and_can_be_accepted() {
    let repository = with_scripts("true", &format!("DB_PASS={SECRET} a"));
    let report = fix(&repository, &["--dry-run"]);
    let withheld = proposal(&report, "format_check_available");
    assert!(withheld["diff"].is_null() && !report.to_string().contains(SECRET));
    assert!(withheld["checklist"][0].as_str().unwrap().contains("--accept format_check_available"));
    fix(&repository, &["--accept", "format_check_available"]);
    let manifest = file_on(&repository, FEEDBACK, "package.json");
    assert!(manifest.contains("prettier --check") && manifest.contains(SECRET));
}
