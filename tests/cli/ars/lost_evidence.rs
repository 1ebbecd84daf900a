//! Taking evidence away, or spoiling it, raises no score.

use serde_json::Value;

use super::artifact::diff;
use super::{CARGO, Files, MANIFEST, NPM_LOCK, PYPROJECT, artifact_of, assert_result, folder_with};
use crate::repository::stderr;

const CI: &str = ".github/workflows/ci.yml";

fn workflow(steps: &str) -> String {
    format!("on: push\njobs:\n  a:\n    steps: [{steps}]\n")
}

fn scanned(files: Files<'_>) -> Value {
    artifact_of(&folder_with(files), &[])
}

fn supply_chain(files: Files<'_>) -> u64 {
    scanned(files)["summary"]["safety"]["build_time_supply_chain"].as_u64().unwrap()
}

#[test]
fn no_file_can_be_deleted_or_spoiled_for_a_better_score() {
    let loose = workflow("run: npm install");
    let guarded = workflow("run: pip install ., run: pip-audit, run: cosign sign a, uses: anchore/sbom-action@v0");
    let repositories: [Files<'_>; 2] =
        [&[MANIFEST, NPM_LOCK, (CI, &loose)], &[PYPROJECT, ("till.py", "import idna\n"), (CI, &guarded)]];
    for files in repositories {
        let before = supply_chain(files);
        for &(path, _) in files {
            let mut rest: Vec<_> = files.iter().copied().filter(|(other, _)| *other != path).collect();
            assert!(supply_chain(&rest) <= before, "without {path}");
            rest.push((path, "garbage\n"));
            assert!(supply_chain(&rest) <= before, "with garbage in {path}");
        }
    }
}

#[test]
fn the_checks_of_ci_fail_where_it_is_absent_broken_or_idle() {
    for id in ["deterministic_ci_install", "sca_gate", "provenance_signing"] {
        assert_result(&[MANIFEST, NPM_LOCK], id, "fail");
        assert_result(&[MANIFEST, NPM_LOCK, (CI, "jobs: [")], id, "fail");
        assert_result(&[MANIFEST, NPM_LOCK, (CI, &workflow("run: echo"))], id, "fail");
    }
    assert_result(&[("package.json", "{}"), (CI, &workflow("run: node --test"))], "deterministic_ci_install", "pass");
}

#[test]
fn deleting_ci_trips_the_gates() {
    let before = scanned(&[MANIFEST, NPM_LOCK, (CI, &workflow("run: npm ci"))]);
    let after = scanned(&[MANIFEST, NPM_LOCK]);
    let said = stderr(&diff(&before, &after, "safety-drop,check-regression"));
    assert!(
        said.contains("safety-drop") && said.contains("check-regression: source.deterministic_ci_install"),
        "{said}"
    );
    assert!(diff(&after, &before, "safety-drop,check-regression").status.success());
}

#[test]
fn a_check_that_turns_unknown_hides_no_drop() {
    let (local, remote) =
        (workflow("run: npm ci"), "on: push\njobs:\n  a:\n    uses: acme/ci/.github/workflows/a.yml@v1\n");
    let cooldown = (".npmrc", "min-release-age=1\n");
    let before = scanned(&[MANIFEST, NPM_LOCK, cooldown, (CI, &local)]);
    let as_safe = scanned(&[MANIFEST, NPM_LOCK, cooldown, (CI, remote)]);
    let less_safe = scanned(&[MANIFEST, NPM_LOCK, (CI, remote)]);
    assert!(diff(&before, &as_safe, "safety-drop").status.success());
    let output = diff(&before, &less_safe, "safety-drop");
    assert!(output.status.code() == Some(1) && stderr(&output).contains("now unknown"), "{}", stderr(&output));
}

#[test]
fn an_api_document_alone_makes_no_final_score() {
    let api = ("openapi.json", r#"{"openapi": "3.1.0", "paths": {"/pay": {"post": {}}}}"#);
    let summary = &scanned(&[api])["summary"];
    assert_eq!([&summary["ars_final"], &summary["ars_readiness"], &summary["measured_categories"]], [0, 0, 0]);
    assert_eq!(summary["tier"], "T0 Unassessed");
}

#[test]
fn garbage_under_the_name_of_a_lockfile_locks_nothing() {
    let project = r#"<Project><ItemGroup><PackageReference Include="B" Version="1" /></ItemGroup></Project>"#;
    for (manifest, names) in [
        (MANIFEST, "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb deno.lock"),
        (PYPROJECT, "uv.lock poetry.lock pdm.lock Pipfile.lock pixi.lock requirements.lock pylock.toml conda-lock.yml"),
        (CARGO, "Cargo.lock"),
        (("go.mod", "module a\n\nrequire example.com/b v1.0.0\n"), "go.sum"),
        (("Gemfile", "gem 'rake'\n"), "Gemfile.lock"),
        (("composer.json", r#"{"require": {"psr/log": "^3"}}"#), "composer.lock"),
        (("A.csproj", project), "packages.lock.json paket.lock"),
        (("build.gradle", "dependencies { implementation 'a:b:+' }\n"), "gradle.lockfile"),
    ] {
        for name in names.split(' ') {
            for garbage in ["garbage\n", "{\"garbage\": 1}\n"] {
                assert_result(&[manifest, (name, garbage)], "lockfile_pinning", "fail");
            }
        }
    }
}
