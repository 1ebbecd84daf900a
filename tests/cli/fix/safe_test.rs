//! Each part of the safe test, where it alone keeps a fix off its branch.

use super::*;

/// The fix is safe without `files`, and with them fails `part` and no other.
fn blocks(id: &str, files: &[(&str, &str)], part: &str, reason: &str) {
    let repository = bare_with(files);
    let report = fix(&repository, &[]);
    let conditions = proposal(&report, id)["safe_test"].as_array().unwrap();
    let failed: Vec<&Value> = conditions.iter().filter(|it| it["passed"] == false).collect();
    assert!(conditions.len() == 4 && failed.len() == 1 && failed[0]["part"] == part, "{files:?}: {conditions:#?}");
    assert!(failed[0]["reason"].as_str().unwrap().contains(reason), "{files:?}: {}", failed[0]);
    assert!(!applied(&report).contains(&id));
}

fn applied(report: &Value) -> Vec<&str> {
    report["branches"].as_array().unwrap().iter().flat_map(|branch| each(&branch["fixes"], "id")).collect()
}

#[test]
fn with_nothing_in_the_way_all_that_can_be_safe_is_applied() {
    let report = fix(&bare_with(&[]), &[]);
    let expected = [
        "agent_instructions_present",
        "env_vars_documented",
        "readme_setup_steps",
        "architecture_documented",
        "dead_code_detection",
        "duplicate_code_detection",
        "tech_debt_markers_tracked",
    ];
    assert_eq!(applied(&report), expected);
}

#[test]
fn a_file_that_exists_or_is_ignored_is_not_new() {
    blocks("env_vars_documented", &[(".env.example", "PORT=1\n")], "new-file", "edits .env.example");
    blocks("readme_setup_steps", &[("README.md", "# Till\n")], "new-file", "edits README.md");
    blocks("env_vars_documented", &[(".gitignore", ".env*\n")], "new-file", "`.env*` in .gitignore");
    blocks("agent_instructions_present", &[(".gitignore", "/AGENTS.md\n")], "new-file", "ignored");
}

#[test]
fn a_rule_of_this_clone_ignores_a_path_too() {
    let repository = bare_with(&[]);
    repository.write(".git/info/exclude", "AGENTS.md\n");
    let report = fix(&repository, &[]);
    assert!(proposal(&report, "agent_instructions_present")["reason"].as_str().unwrap().contains("in this clone"));
}

#[test]
fn a_script_that_only_reports_is_safe_where_warnings_are_errors() {
    let report = fix(&bare_with(&[("Makefile", "CFLAGS = -Wall -Werror\n")]), &[]);
    assert!(applied(&report).contains(&"tech_debt_markers_tracked"));
}

#[test]
fn a_program_that_speaks_of_its_users_scripts_does_not_load_ours() {
    let source = ("src/cart/types.js", "const shell = ['*.sh', '*.zsh'];\nfail('cannot walk the scripts');\n");
    assert!(applied(&fix(&bare_with(&[source]), &[])).contains(&"tech_debt_markers_tracked"));
}

#[test]
fn a_vendored_bundle_reads_nothing_of_this_repository() {
    let bundle = format!("{}readdirSync('scripts');\n", "var a=1;".repeat(200));
    assert!(
        applied(&fix(&bare_with(&[(".yarn/releases/yarn.cjs", &bundle)]), &[])).contains(&"tech_debt_markers_tracked")
    );
}

#[test]
fn a_changelog_and_an_answer_that_a_test_replays_run_nothing() {
    let entry = "{ \"comment\": \"Document PORT in .env.example\" }\n";
    assert!(applied(&fix(&bare_with(&[("CHANGELOG.json", entry)]), &[])).contains(&"env_vars_documented"));
    blocks("env_vars_documented", &[("tasks.json", entry)], "no-tool-acts", "tasks.json:1");
    let answer = "body: cp .env.example .env\n";
    assert!(applied(&fix(&bare_with(&[("test/cassettes/chat.yaml", answer)]), &[])).contains(&"env_vars_documented"));
    blocks("env_vars_documented", &[("test/steps.yaml", answer)], "no-tool-acts", "steps.yaml:1");
    blocks("env_vars_documented", &[("services/recordings/steps.yaml", answer)], "no-tool-acts", "steps.yaml:1");
}

#[test]
fn a_file_that_the_code_loads_changes_the_runtime() {
    let loader = ("src/cart/settings.js", "dotenv.config({ path: '.env.example' });\n");
    blocks("env_vars_documented", &[loader], "no-runtime-change", "src/cart/settings.js:1");
    let package = PACKAGE.replace("\"eslint\": ", "\"dotenv-safe\": \"9.0.0\", \"eslint\": ");
    blocks("env_vars_documented", &[("package.json", &package)], "no-runtime-change", "dotenv-safe");
}

#[test]
fn a_file_that_a_step_or_a_glob_would_pick_up_is_acted_on() {
    blocks(
        "env_vars_documented",
        &[("Dockerfile", "FROM scratch\nCOPY .env.example .env\n")],
        "no-tool-acts",
        "Dockerfile:2",
    );
    let all = ("Makefile", "all:\n\tfor it in scripts/*.sh; do sh $$it; done\n");
    blocks("tech_debt_markers_tracked", &[all], "no-tool-acts", "Makefile:2");
    blocks("tech_debt_markers_tracked", &[("Makefile", "all:\n\trun-parts scripts\n")], "no-tool-acts", "Makefile:2");
}

#[test]
fn a_listed_folder_and_a_name_that_is_put_together_count_too() {
    let markers = "tech_debt_markers_tracked";
    blocks(
        markers,
        &[("Makefile", "all:\n\trun-parts --regex '.*' \"$(CURDIR)/scripts\"\n")],
        "no-tool-acts",
        "Makefile:2",
    );
    blocks(markers, &[("tools/run.py", "for it in Path('scripts').iterdir(): run(it)\n")], "no-tool-acts", "run.py:1");
    blocks("env_vars_documented", &[("Makefile", "all:\n\tcp .env.{example,local}\n")], "no-tool-acts", "Makefile:2");
    let loader = "for (const s of ['', '.example'])\n  dotenv.config({ path: `.env${s}` });\n";
    blocks("env_vars_documented", &[("src/cart/env.js", loader)], "no-runtime-change", "env.js:2");
}

#[test]
fn a_script_that_git_would_give_crlf_needs_an_attribute_first() {
    let report = fix(&bare_with(&[(".gitattributes", "* text=auto eol=crlf\n")]), &[]);
    assert!(proposal(&report, "tech_debt_markers_tracked")["diff"].as_str().unwrap().contains("+*.sh text eol=lf\n"));
    let report = fix(&bare_with(&[(".gitattributes", "* eol=crlf\n*.sh eol=lf\n")]), &[]);
    assert!(applied(&report).contains(&"tech_debt_markers_tracked"));
}

#[test]
fn a_name_that_is_taken_in_another_case_or_by_a_link_is_never_written() {
    let repository = bare_with(&[("architecture.md", "")]);
    repository.symlink("scripts", "../elsewhere");
    repository.change(&[]);
    assert_eq!(each(&fix(&repository, &[])["branches"], "name"), [INSTRUCTIONS, ONBOARDING]);
}

#[test]
fn a_check_that_every_file_has_a_licence_would_fail_on_a_document_too() {
    let check = [("Makefile", "licences:\n\treuse lint\n")];
    blocks("agent_instructions_present", &check, "no-tool-acts", "Makefile:2");
    blocks("env_vars_documented", &check, "no-tool-acts", "Makefile:2");
    let only_sources = fix(&bare_with(&[("Makefile", "licences:\n\taddlicense -check .\n")]), &[]);
    assert!(applied(&only_sources).contains(&"agent_instructions_present"));
}
