//! `readylint ars`.

mod artifact;
mod cooldowns;
mod inventories;
mod lost_evidence;
mod pipelines;
mod scanner_reports;
mod tree;

use serde_json::Value;

use crate::repository::{Repository, json_of};

type Files<'f> = &'f [(&'f str, &'f str)];

const MANIFEST: (&str, &str) = ("package.json", r#"{"dependencies": {"ms": "^2"}}"#);
const NPM_LOCK: (&str, &str) = ("package-lock.json", r#"{"lockfileVersion": 3, "packages": {}}"#);
const PNPM_LOCK: (&str, &str) = ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n");
const PYPROJECT: (&str, &str) = ("pyproject.toml", "[project]\nname = 'till'\ndependencies = ['idna']\n");
const UV_LOCK: (&str, &str) = ("uv.lock", "version = 1\n");
const CARGO: (&str, &str) = ("Cargo.toml", "[package]\nname = 'till'\n[dependencies]\nitoa = '1'\n");
const CARGO_LOCK: (&str, &str) = ("Cargo.lock", "version = 4\n");

/// A later file replaces an earlier one of the same name.
fn folder_with(files: Files<'_>) -> Repository {
    let folder = Repository::folder();
    files.iter().for_each(|(path, text)| folder.write(path, text));
    folder
}

pub fn artifact_of(repository: &Repository, arguments: &[&str]) -> Value {
    json_of(&repository.run(&[&["ars", "scan", "--source", ".", "--format", "json"], arguments].concat()))
}

fn check_in(artifact: &Value, id: &str) -> Value {
    artifact["checks"].as_array().unwrap().iter().find(|it| it["id"] == format!("source.{id}")).unwrap().clone()
}

fn check(files: Files<'_>, id: &str) -> Value {
    check_in(&artifact_of(&folder_with(files), &[]), id)
}

/// `pass`, `fail`, `unknown`, or the score of a partial result.
pub fn result(check: &Value) -> String {
    if check["result"] == "partial" { check["score"].to_string() } else { check["result"].as_str().unwrap().to_owned() }
}

fn assert_result(files: Files<'_>, id: &str, expected: &str) {
    let check = check(files, id);
    assert_eq!(result(&check), expected, "{files:#?} {}", check["notes"]);
}
