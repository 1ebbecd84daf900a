//! What users stored with version 0.1.0 opens whole. `tests/released/` has the samples.

use std::fs::{self, File};
use std::process::Output;

use serde_json::Value;

use crate::fix::{NAVIGABILITY, fix};
use crate::repository::{Repository, findings, isolated, json_of, ratio, readylint, stdout, succeed};
use crate::schema::validate;

fn sample(name: &str) -> String {
    format!("{}/tests/released/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn json_in(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(sample(name)).unwrap()).unwrap()
}

fn run(arguments: &[&str]) -> Output {
    readylint().args(arguments).output().unwrap()
}

fn repository() -> Repository {
    let (repository, stream) = (Repository::empty(), File::open(sample("repository.fast-export")).unwrap());
    succeed(isolated("git").current_dir(&repository.path).args(["fast-import", "--quiet"]).stdin(stream));
    repository.git(&["reset", "-q", "--hard"]);
    repository
}

/// Fields may be added, and none may go or change.
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| assert_holds(&now[key], it, &format!("{at}/{key}")))
        }
        Value::Array(items) => (0..).zip(items).for_each(|(index, it)| assert_holds(&now[index], it, at)),
        _ => assert_eq!(now, then, "{at}"),
    }
}

#[test]
fn a_report_and_a_fleet_are_read_back_with_every_field() {
    let (file, mut report) = (sample("report.json"), json_in("report.json"));
    assert_eq!(validate(&report), Ok(()));
    report.as_object_mut().unwrap().remove("gates");
    assert_holds(&json_of(&run(&["diff", &file, &file, "--format", "json"])), &report, "");
    let merged = json_of(&run(&["fleet", "--merge", &sample("fleet.json"), "--format", "json"]));
    assert_holds(&merged, &json_in("fleet.json"), "");
}

#[test]
fn the_configuration_and_the_stack_file_give_the_same_verdicts_and_fingerprints() {
    let (then, now) = (json_in("report.json"), repository().scan(&[]));
    assert_eq!((&now["apps"], &now["gates"]), (&then["apps"], &then["gates"]));
    for id in ["test_command_declared", "format_check_available", "dependencies_locked", "env_vars_documented"] {
        let identities =
            |report| findings(report, id).iter().map(|it| (&it["fingerprint"], &it["muted"])).collect::<Vec<_>>();
        assert_eq!((ratio(&now, id), identities(&now)), (ratio(&then, id), identities(&then)), "{id}");
    }
}

#[test]
fn a_fix_branch_is_still_ours_and_keeps_what_was_accepted() {
    let repository = repository();
    repository.change(&[("NOTES.md", "More\n")]);
    assert_eq!(fix(&repository, &["--group", "4"])["branches"][0]["status"], "refreshed");
    let message = repository.git(&["log", "-1", NAVIGABILITY]);
    assert!(message.contains("Readylint-Accepted: file_size_or_complexity_guard"), "{message}");
}

#[test]
fn a_supply_chain_artifact_can_be_compared() {
    let output = run(&["ars", "diff", &sample("ars.json"), &sample("ars.json"), "--fail-on", "check-regression"]);
    let score = json_in("ars.json")["summary"]["safety"]["build_time_supply_chain"].to_string();
    assert!(output.status.success() && stdout(&output).contains(&score), "{}", stdout(&output));
}

#[cfg(feature = "online")]
#[test]
fn answers_and_a_saved_render_give_a_site_report_of_the_same_shape() {
    let (folder, mut render) = (Repository::folder(), json_in("rendered.json"));
    let server = crate::site::Server::with(&[("/", crate::site::STRUCTURED)]);
    // A render belongs to one address, and each run has another port.
    render["url"] = server.url.clone().into();
    folder.write("rendered.json", render.to_string());
    let inputs = ["--answers", &sample("answers.toml"), "--rendered-snapshot", "rendered.json"];
    let (then, now) = (
        json_in("site.json"),
        json_of(&folder.run(&[&["site", &server.url, "--format", "json"], &inputs[..]].concat())),
    );
    let fields = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert!(fields(&then).iter().all(|field| fields(&now).contains(field)));
    let answered =
        |report: &Value| report["criteria"].as_array().unwrap().iter().find(|it| it["id"] == "ACT-02").cloned();
    assert_holds(&answered(&now).unwrap(), &answered(&then).unwrap(), "");
    assert_eq!(now["schema"], then["schema"]);
    assert!(now["method"].as_str().unwrap().contains("also rendered"));
}
