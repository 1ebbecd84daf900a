//! Each lockfile format. `*` marks a direct package.

use super::{CARGO, CARGO_LOCK, Files, MANIFEST, check, result};

fn assert_inventory(files: Files<'_>, expected: &str) {
    let inventory = check(files, "lockfile_pinning")["source_value"]["inventory"].clone();
    assert_eq!(inventory["parsed"], true, "{inventory}");
    let packages = inventory["packages"].as_array().unwrap().iter();
    let shown = packages.map(|it| {
        format!(
            "{}@{}{}",
            it["name"].as_str().unwrap(),
            it["version"].as_str().unwrap(),
            if it["direct"] == true { "*" } else { "" }
        )
    });
    assert_eq!(shown.collect::<Vec<_>>().join(" "), expected, "{files:#?}");
    let (all, direct) = (expected.split_whitespace().count(), expected.matches('*').count());
    assert_eq!(
        [&inventory["package_count"], &inventory["direct_count"], &inventory["transitive_count"]],
        [all, direct, all - direct]
    );
}

/// The same tree in every format: a scoped package, an alias, and one name that is direct in only one version.
const TREE: &str = "@till/cents@1.0.0* ms@1.0.0 ms@2.1.3* width@4.2.3*";
const ASKS: &str = r#""dependencies": {"@till/cents": "^1", "ms": "^2", "w": "npm:width@^4"}"#;

fn assert_tree(name: &str, lock: &str) {
    assert_inventory(&[("package.json", &format!("{{{ASKS}}}")), (name, lock)], TREE);
}

#[test]
fn npm() {
    let first = r#"{"lockfileVersion": 1, "dependencies": {"ms": {"version": "2.1.3"}, "w": {"version": "npm:width@4.2.3"},
        "@till/cents": {"version": "1.0.0", "dependencies": {"ms": {"version": "1.0.0"}}}}}"#;
    assert_tree("package-lock.json", first);
    let third = format!(
        r#"{{"lockfileVersion": 3, "packages": {{"": {{}}, "apps/a": {{{ASKS}}}, "node_modules/a": {{"link": true}},
        "apps/a/node_modules/ms": {{"version": "2.1.3"}}, "node_modules/ms": {{"version": "1.0.0"}},
        "node_modules/w": {{"name": "width", "version": "4.2.3"}}, "node_modules/@till/cents": {{"version": "1.0.0"}}}}}}"#
    );
    assert_tree("package-lock.json", &third);
    assert_tree("npm-shrinkwrap.json", &third);
}

#[test]
fn pnpm() {
    let ninth = "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      '@till/cents': {version: 1.0.0(ms@1.0.0)}\n      \
        ms: {version: 2.1.3}\n      w: {version: width@4.2.3}\n      own: {version: 'link:own'}\npackages:\n  '@till/cents@1.0.0': {}\n  \
        ms@1.0.0: {}\n  ms@2.1.3: {}\n  width@4.2.3: {}\n  near@file:near: {resolution: {type: directory}}\n";
    assert_tree("pnpm-lock.yaml", ninth);
    assert_tree(
        "pnpm-lock.yaml",
        &format!("---\nlockfileVersion: '9.0'\npackages:\n  pnpm@11.0.0: {{}}\n---\n{ninth}"),
    );
    let sixth = "lockfileVersion: '6.0'\ndependencies:\n  '@till/cents': {version: 1.0.0(ms@1.0.0)}\n  ms: {version: 2.1.3}\n  \
        w: {version: /width@4.2.3}\npackages:\n  /@till/cents@1.0.0(ms@1.0.0): {}\n  /@till/cents@1.0.0(ms@2.1.3): {}\n  \
        /ms@1.0.0: {}\n  /ms@2.1.3: {}\n  /width@4.2.3: {}\n";
    assert_tree("pnpm-lock.yaml", sixth);
    let fifth = "lockfileVersion: 5.4\ndependencies:\n  '@till/cents': 1.0.0_ms@1.0.0\n  ms: 2.1.3\n  w: /width/4.2.3\n\
        packages:\n  /@till/cents/1.0.0_ms@1.0.0: {}\n  /ms/1.0.0: {}\n  /ms/2.1.3: {}\n  /width/4.2.3: {}\n";
    assert_tree("pnpm-lock.yaml", fifth);
}

#[test]
fn a_long_pnpm_lockfile_is_read_to_its_end() {
    let packages: String = (0..5000).map(|it| format!("\n  package{it}@1.0.0:\n    dev: true\n")).collect();
    let check = check(
        &[MANIFEST, ("pnpm-lock.yaml", &format!("lockfileVersion: '9.0'\npackages:\n{packages}"))],
        "lockfile_pinning",
    );
    assert_eq!(check["source_value"]["inventory"]["package_count"], 5000);
}

#[test]
fn yarn() {
    let classic = "\"@till/cents@^1\":\n  version \"1.0.0\"\n  dependencies:\n    ms \"1\"\n\nms@1:\n  version \"1.0.0\"\n\n\
        ms@^2, ms@^2.1:\n  version \"2.1.3\"\n\n\"w@npm:width@^4\":\n  version \"4.2.3\"\n";
    assert_tree("yarn.lock", &format!("# Generated.\n# yarn lockfile v1\n\n\n{classic}"));
    assert_tree("yarn.lock", &classic.trim_end().replace("\n\n", "\n").replace('\n', "\r\n"));
    assert_inventory(&[MANIFEST, ("yarn.lock", "# yarn lockfile v1\n")], "");
    let berry = r#"__metadata: {version: 8}
"@till/cents@npm:^1": {version: 1.0.0, resolution: "@till/cents@npm:1.0.0"}
"ms@npm:1": {version: 1.0.0, resolution: "ms@npm:1.0.0"}
"ms@npm:^2.1, ms@npm:^2": {version: 2.1.3, resolution: "ms@npm:2.1.3"}
"ms@patch:ms@npm%3A^2#a.patch": {version: 2.1.3, resolution: "ms@patch:ms@npm%3A2.1.3#a.patch"}
"w@npm:width@^4": {version: 4.2.3, resolution: "width@npm:4.2.3"}
"till@workspace:.": {resolution: "till@workspace:.", dependencies: {"@till/cents": "npm:^1", ms: ^2, w: "npm:width@^4"}}
"#;
    assert_tree("yarn.lock", berry);
}

#[test]
fn bun_and_deno() {
    let bun = format!(
        r#"{{"lockfileVersion": 1, "workspaces": {{"a": {{"name": "a", {ASKS}}}}}, "packages": {{"a": ["a@workspace:a"],
        "@till/cents": ["@till/cents@1.0.0"], "ms": ["ms@1.0.0"], "a/ms": ["ms@2.1.3"], "w": ["width@4.2.3"],}},}}"#
    );
    assert_tree("bun.lock", &bun);
    let deno = r#"{"version": "5", "specifiers": {"jsr:@till/cents@1": "1.0.0", "npm:ms@2": "2.1.3", "npm:width@4": "4.2.3_ms@1.0.0"},
        "jsr": {"@till/cents@1.0.0": {}}, "npm": {"ms@1.0.0": {}, "ms@2.1.3": {}, "width@4.2.3_ms@1.0.0": {}},
        "workspace": {"dependencies": ["jsr:@till/cents@1"], "packageJson": {"dependencies": ["npm:ms@2", "npm:width@4"]}}}"#;
    assert_tree("deno.lock", deno);
}

#[test]
fn cargo_and_go() {
    let fetched = |version| {
        format!("[[package]]\nname = 'itoa'\nversion = '{version}'\nsource = 'registry+https://example.com/index'\n")
    };
    let own = "[[package]]\nname = 'till'\nversion = '0.1.0'\ndependencies = ['itoa 1.0.0']\n";
    let lock = format!("version = 4\n{}{}{own}", fetched("0.4.0"), fetched("1.0.0"));
    assert_inventory(&[CARGO, ("Cargo.lock", &lock)], "itoa@0.4.0 itoa@1.0.0*");
    let module = "module example.com/till\n\ngo 1.25\n\nrequire (\n\texample.com/a v1.0.0\n\texample.com/b v0.2.0 // indirect\n\t\
        example.com/own v0.0.0\n)\n\nreplace example.com/own => ./own\nreplace example.com/b => example.com/fork v0.3.0";
    assert_inventory(&[("go.mod", module)], "example.com/a@v1.0.0* example.com/fork@v0.3.0");
    let unusual = "module \"till\"\n\nrequire ()\n\nrequire \"example.com/a\" v1.0.0 // indirect; for tests\n";
    assert_inventory(&[("go.mod", unusual)], "example.com/a@v1.0.0");
}

#[test]
fn python() {
    let manifest = ("pyproject.toml", "[project]\nname = 'till'\ndependencies = ['Ruamel.YAML>=1']\n");
    let packages = "[[package]]\nname = 'ruamel-yaml'\nversion = '1.0'\n[[package]]\nname = 'six'\nversion = '2.0'\n";
    let own = "[[package]]\nname = 'till'\nsource = { editable = '.' }\n[package.dev-dependencies]\ndev = [{ name = 'ruamel-yaml' }]\n";
    let pipenv =
        r#"{"_meta": {}, "default": {"ruamel.yaml": {"version": "==1.0"}}, "develop": {"six": {"version": "==2.0"}}}"#;
    for lock in [
        ("uv.lock", &*format!("version = 1\n{packages}{own}")),
        ("poetry.lock", packages),
        ("pdm.lock", packages),
        ("pylock.toml", &format!("lock-version = '1.0'\n{}", packages.replace("package", "packages"))),
        ("Pipfile.lock", pipenv),
    ] {
        assert_inventory(&[manifest, lock], "ruamel-yaml@1.0* six@2.0");
    }
}

#[test]
fn ruby_php_dotnet_and_gradle() {
    let gems = "PATH\n  remote: .\n  specs:\n    till (0.1.0)\n      rake\n\nGEM\n  specs:\n    ffi (1.17.0-arm64-darwin)\n    \
        ffi (1.17.0-x86_64-linux)\n      racc (~> 1)\n    racc (1.8.0)\n    rake (13.0.0)\n\nDEPENDENCIES\n  ffi (>= 1)\n  till!\n\nBUNDLED WITH\n   2.5.0\n";
    assert_inventory(&[("Gemfile.lock", gems)], "ffi@1.17.0* racc@1.8.0 rake@13.0.0*");
    let composer = r#"{"packages": [{"name": "psr/log", "version": "3.0.0"}], "packages-dev": [{"name": "a/b", "version": "v1"}]}"#;
    assert_inventory(
        &[("composer.json", r#"{"require-dev": {"A/b": "*"}}"#), ("composer.lock", composer)],
        "a/b@v1* psr/log@3.0.0",
    );
    let nuget = r#"{"dependencies": {"net9.0": {"A": {"type": "Direct", "resolved": "1.0.0"}, "own": {"type": "Project"}},
        "net8.0": {"A": {"type": "Direct", "resolved": "1.0.0"}, "B": {"type": "CentralTransitive", "resolved": "2.0.0"}}}}"#;
    assert_inventory(&[("packages.lock.json", nuget)], "A@1.0.0* B@2.0.0");
    let script = ("build.gradle", "dependencies { implementation 'org.a:one:1.+' }\n");
    assert_inventory(
        &[script, ("gradle.lockfile", "# Generated.\norg.a:one:1.2=x,y\norg.a:two:3=x\nempty=z\n")],
        "org.a:one@1.2* org.a:two@3",
    );
}

#[test]
fn a_binary_lockfile_counts_by_its_presence_and_a_broken_one_does_not() {
    for (lock, cause, expected) in [
        (("bun.lockb", "#!/usr/bin/env bun\n\0\0\u{2}"), "binary", "pass"),
        (("package-lock.json", "{\"packages\": "), "not valid JSON", "fail"),
        (("bun.lock", "{\"lockfileVersion\": 1, \"packages\": "), "not valid JSON", "fail"),
        (("pnpm-lock.yaml", "lockfileVersion: '9.0'\n<<<<<<< HEAD\na: 1\n=======\n"), "yaml:2 was not parsed", "fail"),
        (("yarn.lock", "# yarn lockfile v1\nnot a lockfile\n"), "Yarn's format", "fail"),
        (("yarn.lock", "\0\0\u{2}"), "binary", "fail"),
    ] {
        let check = check(&[MANIFEST, lock], "lockfile_pinning");
        assert_eq!(result(&check), expected, "{lock:?}");
        assert_eq!(check["source_value"]["inventory"]["parsed"], false, "{lock:?}");
        assert!(check["notes"].to_string().contains(cause), "{check}");
        assert_eq!(check["metadata"]["confidence"] == "heuristic", expected == "pass", "{check}");
    }
}

#[test]
fn every_app_has_its_inventory_and_test_data_has_none() {
    let files = [
        CARGO,
        CARGO_LOCK,
        ("apps/web/package.json", MANIFEST.1),
        ("apps/web/bun.lock", "{\"lockfileVersion\": 1}"),
        ("tests/a/Cargo.lock", ""),
    ];
    let found = check(&files, "lockfile_pinning")["source_value"]["inventories"].clone();
    assert_eq!(
        found.as_array().unwrap().iter().map(|it| &it["lockfile"]).collect::<Vec<_>>(),
        ["Cargo.lock", "apps/web/bun.lock"]
    );
}
