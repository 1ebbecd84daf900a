//! A new GitLab job changes neither which pipeline the merge check looks at, nor which jobs are in it.

use super::*;

const UNIT: &str = "unit:\n  script: [go test ./...]\n";
const ON_MERGE_REQUESTS: &str = "+    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n";
const ON_BRANCHES: &str = "+  rules:\n+    - if: $CI_COMMIT_BRANCH\n";
const TEMPLATE: &str = "include:\n  - project: group/templates\n    file: go.yml\n";

fn report_with(pipeline: &str, more: &[(&str, &str)]) -> Value {
    let files = [
        ("go.mod", "module till\n\ngo 1.24\n"),
        ("till.go", "package till\n"),
        ("till_test.go", "package till\n"),
        (".gitlab-ci.yml", pipeline),
    ];
    fix(&Repository::with(&[&files, more].concat()), &["--dry-run"])
}

/// The diff that adds a format check, which is empty where there is a checklist.
fn new_job(pipeline: &str, more: &[(&str, &str)]) -> String {
    proposal(&report_with(pipeline, more), "format_check_available")["diff"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn beside_jobs_of_the_branch_pipeline_it_starts_no_merge_request_pipeline() {
    let both_kinds = "workflow:\n  rules:\n    - if: $CI_MERGE_REQUEST_IID\n    - if: $CI_COMMIT_BRANCH\n";
    let sometimes = "docs:\n  script: [make]\n  rules:\n    - if: $CI_MERGE_REQUEST_IID\n      changes: [docs/*]\n";
    let child = "child:\n  trigger:\n    include: child.yml\n";
    for pipeline in [
        UNIT.to_owned(),
        format!("{UNIT}  only: [branches]\n"),
        format!("{UNIT}  only: [/^release/]\n"),
        format!("{UNIT}  except: [tags]\n"),
        format!("{UNIT}  rules:\n    - if: $CI_COMMIT_BRANCH =~ /^release/\n"),
        format!("{both_kinds}{UNIT}  only: [branches]\n"),
        format!("workflow:\n  rules:\n    - if: $CI_COMMIT_BRANCH\n{UNIT}"),
        format!("{UNIT}{sometimes}"),
        format!("{UNIT}{child}"),
        format!("{TEMPLATE}{UNIT}"),
    ] {
        let diff = new_job(&pipeline, &[("child.yml", "inner:\n  script: [make]\n  only: [merge_requests]\n")]);
        assert!(diff.contains(ON_BRANCHES) && !diff.contains("+    - if: $CI_PIPELINE"), "{pipeline}\n{diff}");
    }
}

#[test]
fn it_joins_a_merge_request_pipeline_that_is_always_there() {
    for pipeline in [
        format!("{UNIT}  only: [merge_requests]\n"),
        format!("{UNIT}  rules:\n    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n"),
        format!("workflow:\n  rules:\n    - if: $CI_MERGE_REQUEST_IID\n{UNIT}"),
        "include: [ci/unit.yml]\n".to_owned(),
    ] {
        let diff = new_job(&pipeline, &[("ci/unit.yml", &format!("{UNIT}  only: [merge_requests]\n"))]);
        assert!(diff.contains(ON_MERGE_REQUESTS), "{pipeline}\n{diff}");
    }
}

#[test]
fn where_the_pipelines_cannot_be_told_there_is_a_checklist() {
    for pipeline in [
        TEMPLATE.to_owned(),
        format!("{TEMPLATE}unit:\n  extends: .go\n  script: [go test ./...]\n"),
        format!("{UNIT}  rules:\n    - if: $RUN_TESTS\n"),
    ] {
        assert!(proposal(&report_with(&pipeline, &[]), "format_check_available")["checklist"].is_array(), "{pipeline}");
    }
}

#[test]
fn no_proposal_moves_the_merge_check_and_the_advice_does_not_either() {
    let report = report_with(UNIT, &[]);
    assert!(!report["proposals"].to_string().contains("merge_request_event"));
    assert!(proposal(&report, "ci_runs_on_pull_requests")["checklist"].to_string().contains("workflow:rules"));
}

#[test]
fn it_takes_no_name_stage_or_first_commands_that_are_not_its_own() {
    let included = "stages: [check]\nbefore_script: [cd web]\nformat:\n  stage: check\n  script: [go test ./...]\n";
    let diff = new_job("include: [ci/all.yml]\n", &[("ci/all.yml", included)]);
    assert!(
        diff.contains("+readiness-format:\n+  stage: check\n") && diff.contains("+  before_script: []\n"),
        "{diff}"
    );
    let diff = new_job(&format!("{TEMPLATE}{UNIT}"), &[]);
    assert!(diff.contains("+readiness-format:\n+  stage: .post\n+  needs: []\n"), "{diff}");
}
