//! `ars.json`, `ars-report.md` and `ars diff`.

use std::fs;
use std::process::Output;

use serde_json::{Value, json};

use super::{CARGO, MANIFEST, NPM_LOCK, artifact_of, check_in, folder_with};
use crate::repository::{Repository, readylint, stderr, stdout};

#[test]
fn the_committed_tree_gives_an_artifact_and_a_report() {
    let card = ("mcp/server-card.json", r#"{"tools": [{"name": "pay"}]}"#);
    let workflow = (
        ".github/workflows/ci.yml",
        "on: push\njobs:\n  a:\n    steps:\n      - run: npm ci\n      - run: npm audit || true\n",
    );
    let repository = Repository::with(&[MANIFEST, NPM_LOCK, CARGO, card, workflow]);
    repository.write(".npmrc", "min-release-age=7\n");
    let output = repository.run(&["ars", "scan", "--source", ".", "--out", "out/new"]);
    // (10 + 18 / 2 + 12 + 6) of 108
    assert!(stdout(&output).starts_with("Supply chain 34/100; ARS final not assessed (0 of 6"), "{}", stdout(&output));
    let read = |name: &str| fs::read_to_string(repository.path.join("out/new").join(name)).unwrap();
    let artifact: Value = serde_json::from_str(&read("ars.json")).unwrap();
    assert_eq!(artifact, artifact_of(&repository, &[]));
    assert_eq!(fs::read_dir(repository.path.join("out/new")).unwrap().count(), 2);
    assert_eq!(artifact["checks"].as_array().unwrap().iter().filter(|it| it["mode"] == "SOURCE_ONLY").count(), 13);
    insta::assert_snapshot!("summary", serde_json::to_string_pretty(&artifact["summary"]).unwrap());
    insta::assert_snapshot!("report", read("ars-report.md"));
    assert_eq!(check_in(&artifact_of(&repository, &["--worktree"]), "minimum_release_age")["result"], "pass");
}

#[test]
fn a_repositorys_text_stays_text_and_its_tokens_stay_out() {
    let lock = r#"{"dependencies": {"ms": {"version": "git+https://me:hunter2secret@example.com/ms.git"}}}"#;
    let folder =
        folder_with(&[MANIFEST, ("package-lock.json", lock), ("a|<img src=x>[b](c)/package.json", MANIFEST.1)]);
    let report = stdout(&folder.run(&["ars", "scan", "--source", "."]));
    assert!(report.contains(r"a\|&lt;img src=x&gt;\[b\](c)") && !report.contains("<img"), "{report}");
    assert!(!artifact_of(&folder, &[]).to_string().contains("hunter2"));
}

/// As crooked-pattern writes one, with the first `passed` gates open.
fn foreign(passed: usize, score: u8, has_gates: bool) -> Value {
    let tiers = ["T0 Unassessed", "T1 Crawlable", "T2 Legible", "T3 Structured", "T4 Operable", "T5 Agent-Native"];
    let gates = (1..=5).map(
        |it| json!({"gate": tiers[it], "outcome": if it <= passed { "pass" } else { "fail" }, "requirements": []}),
    );
    let mut summary = json!({
        "ars_readiness": score, "ars_final": score, "exposure_multiplier": 1, "tier": tiers[passed],
        "categories": {"crawl_access": {"result": "assessed", "score": score}}, "measured_categories": 1, "total_categories": 6,
        "safety": {"build_time_supply_chain": 62, "runtime_agent_interaction": null},
    });
    if has_gates {
        summary["gates"] = gates.collect();
    }
    let check = json!({"id": "wire.robots", "title": "Robots", "category": "crawl_access", "mode": "WIRE_ONLY", "weight": 4,
        "result": "pass", "score": 100, "deterministic": true, "notes": [], "agreement_state": "wire_only", "metadata": {"labels": []}});
    json!({"schema_version": "ars.v1", "generated_at": "2026-07-16T09:30:00.000Z", "input": {"url": "https://example.com"},
        "summary": summary, "checks": [check], "caveats": []})
}

pub(super) fn diff(before: &Value, after: &Value, fail_on: &str) -> Output {
    let folder = folder_with(&[("a.json", &before.to_string()), ("b.json", &after.to_string())]);
    readylint()
        .current_dir(&folder.path)
        .args(["ars", "diff", "a.json", "b.json", "--fail-on", fail_on])
        .output()
        .unwrap()
}

#[test]
fn each_regression_fails_alone_and_only_when_asked_for() {
    const KINDS: [&str; 4] = ["tier-drop", "gate-regression", "score-drop", "safety-drop"];
    let (mut high_gate, mut less_safe) = (foreign(2, 70, true), foreign(2, 70, true));
    high_gate["summary"]["gates"][3]["outcome"] = "pass".into();
    less_safe["summary"]["safety"]["build_time_supply_chain"] = 61.into();
    let pairs = [
        (foreign(3, 70, false), foreign(2, 70, true)),
        (high_gate, foreign(2, 70, true)),
        (foreign(2, 70, true), foreign(2, 69, false)),
        (foreign(2, 70, true), less_safe),
    ];
    for (kind, (before, after)) in KINDS.iter().zip(&pairs) {
        for asked in KINDS {
            let output = diff(before, after, asked);
            assert_eq!(output.status.code(), Some((asked == *kind).into()), "{kind} under {asked}");
            assert_eq!(stderr(&output).contains(kind), asked == *kind);
        }
        assert!(diff(after, before, &KINDS.join(",")).status.success(), "{kind} undone");
    }
}

#[test]
fn our_own_artifact_is_compared_with_a_foreign_one() {
    let ours = artifact_of(&folder_with(&[MANIFEST]), &[]);
    let output = diff(&foreign(1, 70, true), &ours, "gate-regression");
    assert!(stderr(&output).contains("T1 Crawlable went from pass to unknown"), "{}", stderr(&output));
    assert!(stdout(&output).contains("70/100 → not assessed") && stdout(&output).contains("unknown → fail"));
    assert!(stdout(&diff(&ours, &ours, "score-drop")).contains("No check changed"));
}

#[test]
fn an_invalid_artifact_is_named_with_the_cause() {
    for (pointer, value, cause) in [
        ("/schema_version", json!("ars.v2"), "`ars.v2`"),
        ("/summary/tier", json!("T3 Structured"), "not the one that its gates give"),
        ("/summary/tier", json!("T9"), "no tier"),
        ("/summary/ars_final", json!(101), "above 100"),
        ("/summary/gates", json!([]), "T1 to T5"),
        ("/checks/0/result", json!("maybe"), "unknown variant"),
    ] {
        let mut broken = foreign(1, 70, true);
        *broken.pointer_mut(pointer).unwrap() = value;
        let output = diff(&foreign(1, 70, true), &broken, "tier-drop");
        let said = stderr(&output);
        assert!(output.status.code() == Some(2) && said.contains("b.json") && said.contains(cause), "{said}");
    }
}
