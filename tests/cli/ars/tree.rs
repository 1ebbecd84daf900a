//! The checks that read manifests, names and tool documents.

use super::{CARGO, CARGO_LOCK, MANIFEST, NPM_LOCK, PYPROJECT, UV_LOCK, assert_result, check};

#[test]
fn a_manifest_must_parse() {
    assert_result(&[CARGO], "package_manifest", "pass");
    assert_result(&[("package.json", "{,")], "package_manifest", "fail");
    assert_result(&[("README.md", "# Till")], "package_manifest", "unknown");
}

#[test]
fn locking_is_the_share_of_manifests_with_dependencies() {
    let (web, bare) = (("web/package.json", MANIFEST.1), ("tools/package.json", "{}"));
    assert_result(&[CARGO, CARGO_LOCK, bare], "lockfile_pinning", "pass");
    assert_result(&[MANIFEST, NPM_LOCK, CARGO, CARGO_LOCK, web], "lockfile_pinning", "67");
    assert_result(&[("package.json", r#"{"workspaces": ["web"]}"#), NPM_LOCK, web], "lockfile_pinning", "pass");
    let no_projects =
        [("template-vue/package.json", MANIFEST.1), ("src/steps/setup.py", "install_requires = read()\n")];
    assert_result(&[&[CARGO, CARGO_LOCK][..], &no_projects].concat(), "lockfile_pinning", "pass");
    assert_result(&[MANIFEST, ("package-lock.json", "")], "lockfile_pinning", "fail");
    assert_result(&[("README.md", "# Till")], "lockfile_pinning", "unknown");
}

#[test]
fn ecosystems_beside_node() {
    assert_result(&[MANIFEST, CARGO, CARGO_LOCK, PYPROJECT, UV_LOCK], "ecosystem_presence", "pass");
    assert_result(&[CARGO, CARGO_LOCK, PYPROJECT], "ecosystem_presence", "50");
    assert_result(&[MANIFEST, NPM_LOCK, CARGO], "ecosystem_presence", "fail");
    assert_result(&[MANIFEST, NPM_LOCK], "ecosystem_presence", "unknown");
}

#[test]
fn a_look_alike_is_found_however_deep_it_lies() {
    const ID: &str = "slopsquatting_static_flags";
    let lock =
        |name: &str| format!(r#"{{"packages": {{"node_modules/ms/node_modules/{name}": {{"version": "1.0.0"}}}}}}"#);
    let found = check(&[MANIFEST, ("package-lock.json", &lock("lodahs"))], ID);
    assert_eq!((&found["result"], &found["metadata"]["confidence"]), (&"fail".into(), &"heuristic".into()));
    assert_eq!(found["notes"][0], "`lodahs` in package-lock.json looks like `lodash`.");
    assert_result(&[MANIFEST, ("package-lock.json", &lock("lodash"))], ID, "pass");
    assert_result(&[MANIFEST], ID, "unknown");
    assert_result(&[("requirements.txt", "reqeusts==2.0\n")], ID, "fail");
    assert_result(&[("requirements.txt", "requests==2.0\n")], ID, "pass");
    assert_result(&[("package.json", r#"{"dependencies": {"lodahs": "4"}}"#), NPM_LOCK], ID, "fail");
}

#[test]
fn tools_are_declared_by_a_card_a_page_or_an_api_document() {
    const ID: &str = "authored_agent_tools";
    for file in [
        (".well-known/mcp/server-card.json", r#"{"tools": [{"name": "pay"}]}"#),
        ("docs/api.yaml", "openapi: 3.1.0\npaths:\n  /pay:\n    post: {operationId: pay}\n"),
        ("index.html", "<form action=\"/\" toolname=\"pay\"></form><!-- <form toolname=\"old\"> -->"),
        ("src/a.js", "navigator.modelContext.registerTool({ name: 'pay', execute })\n"),
    ] {
        let found = check(&[file], ID);
        assert_eq!(
            (&found["result"], &found["source_value"]["tools"]),
            (&"pass".into(), &serde_json::json!(["pay"])),
            "{file:?}"
        );
    }
    assert_result(&[("mcp/server-card.json", "{\"tools\": [")], ID, "fail");
    assert_result(&[("openapi.json", r#"{"openapi": "3.1.0", "paths": {}}"#)], ID, "unknown");
    assert_result(&[(".vscode/mcp.json", r#"{"tools": [{"name": "pay"}]}"#)], ID, "unknown");
}

#[test]
fn a_tox_factor_is_no_package_and_what_follows_it_is() {
    const ID: &str = "slopsquatting_static_flags";
    for (requirement, expected) in [("httpx", "pass"), ("reqeusts", "fail")] {
        let tox = format!("[testenv]\ndeps =\n    fastapi-{{latest,lint}}: {requirement}\n    !djang0, py3.12: mock\n");
        let found = check(&[PYPROJECT, UV_LOCK, ("tox.ini", &tox)], ID);
        assert_eq!(found["result"], expected, "{found}");
        assert!(!found["notes"].to_string().contains("fastapi"), "{found}");
    }
}
