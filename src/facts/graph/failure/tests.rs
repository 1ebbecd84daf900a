//! Random scripts, run by a real bash with `check` failing and passing.

use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::catalog::Catalog;
use crate::scan::Rules;
use crate::snapshot::memory::MemorySnapshot;

/// Where the one command under test goes. Every other use of it becomes a command that succeeds.
const SLOT: &str = "@";

fn command() -> impl Strategy<Value = String> {
    let simple = prop::sample::select(
        &[
            SLOT,
            SLOT,
            SLOT,
            "true",
            "false",
            "echo a",
            "exit 0",
            "exit 1",
            "exit $s",
            "s=$?",
            "s=1",
            "s=0",
            "set +e",
            "set -e",
            "set -o pipefail",
            "[ $s -eq 0 ]",
            "[ $? -ne 0 ]",
        ][..],
    );
    simple.prop_map(str::to_owned).prop_recursive(3, 12, 3, |inner| {
        let forms = prop::sample::select(
            &[
                "A && B",
                "A || B",
                "A && B || C",
                "{ A; B; }",
                "( A; B )",
                "{ A; } 2>&1 | cat",
                "A && { B; } 2>&1 | cat",
                "{ ! ( A ); }",
                "if A; then B; fi",
                "if A; then B; else C; fi",
                "if false; then A; elif B; then C; fi",
                "v=$( A; B )",
                "echo \"$( A )\"",
                "{ { A; } & wait; }",
                "{ { A; } & wait $!; }",
                "for i in 1; do A; B; done",
                "case a in b) A;; *) B;; esac",
            ][..],
        );
        (forms, inner.clone(), inner.clone(), inner).prop_map(|(form, a, b, c)| {
            let filled = |letter| match letter {
                'A' => a.clone(),
                'B' => b.clone(),
                'C' => c.clone(),
                other => other.to_string(),
            };
            form.chars().map(filled).collect()
        })
    })
}

/// Whether the script fails, and whether `check` ran.
fn bash(script: &str, status: u8) -> (bool, bool) {
    let prelude = format!("exec 9>&2 2>/dev/null\ntrap '' PIPE\ncheck() {{ echo ran >&9; return {status}; }}\n");
    let output = Command::new("bash").args(["--noprofile", "--norc", "-c", &(prelude + script)]).output().unwrap();
    (!output.status.success(), !output.stderr.is_empty())
}

/// `None` where `check` is found never to run.
fn can_fail(script: &str) -> Option<bool> {
    let snapshot = MemorySnapshot::new([("run.sh", format!("#!/bin/bash\n{script}\n"))]);
    let rules = Rules::of(&snapshot, Catalog::built_in()).unwrap();
    let facts = rules.facts(&snapshot);
    let invocations = facts.trace("", "./run.sh");
    let runs: Vec<_> = invocations.iter().filter(|it| it.program() == "check").collect();
    (!runs.is_empty()).then(|| runs.iter().any(|run| run.own_loss().is_none()))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_global_rejects: 1_000_000, ..Config::default() })]

    #[test]
    fn a_failure_is_lost_exactly_where_bash_loses_it(
        options in prop::sample::select(&["", "set -e", "set -eo pipefail"][..]),
        lines in prop::collection::vec(command(), 1..4),
    ) {
        let script = format!("{options}\ns=0\n{}", lines.join("\n"));
        let script = if script.contains(SLOT) { script } else { script.replacen("s=0\n", "s=0\n@\n", 1) };
        let script = script.replacen(SLOT, "check", 1).replace(SLOT, "echo b");
        let (fails_anyway, runs) = bash(&script, 0);
        prop_assume!(runs && !fails_anyway);
        prop_assert_eq!(can_fail(&script), Some(bash(&script, 1).0), "{}", script);
    }
}

#[test]
fn the_idioms_of_real_scripts_end_as_in_bash() {
    for script in [
        "run() { \"$@\" || failed=1; }\nrun check\nrun true\nexit ${failed:-0}",
        "run() { \"$@\" || failed=1; }\nrun check\necho done",
        "set -e\nall() { check; echo a; }\nall || exit 1",
        "set -e\nall() { check; echo a; }\nall",
        "check | cat\nexit ${PIPESTATUS[0]}",
        "errors=0\ncheck || errors=$((errors + 1))\nif (( errors > 0 )); then exit 1; fi",
        "for try in 1 2 3; do check && exit 0; done\nexit 1",
        "set -e\nfor try in 1 2 3; do check && break; done\necho done",
        "set -e\ntrap 'exit 0' EXIT\ncheck",
        "trap 'exit 1' ERR\ncheck\necho done",
        "check &\none=$!\ntrue &\nwait $!",
        "check &\none=$!\ntrue &\nwait $one",
        "set -e\nf() { local out=$(check); }\nf",
        "set -e\ncheck <<EOF || true\na\nEOF",
        "set -e\ncheck && echo passed\necho done",
        "set -e\nif [ -n \"$UNSET\" ]; then exit 1; fi\ncheck || true\nif [ -n \"$UNSET\" ]; then exit 1; fi",
        "set -e\ncheck || \\\n  { echo failed; exit 1; }\necho done",
        "sh -c 'echo a'; bash -ec \"$(echo true)\"; exec >/dev/null; check",
    ] {
        assert_eq!(can_fail(script), Some(bash(script, 1).0), "{script}");
    }
}

#[test]
fn what_bash_never_runs_is_no_invocation() {
    for script in
        ["true || check", "false && check", "exit 0; check", "echo a && exit 0\ncheck", "if true; then exit; fi\ncheck"]
    {
        assert_eq!((can_fail(script), bash(script, 1).1), (None, false), "{script}");
    }
}
