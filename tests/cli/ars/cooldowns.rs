//! Each tool's cooldown, in its own unit.

use super::{CARGO, Files, MANIFEST, NPM_LOCK, PNPM_LOCK, PYPROJECT, UV_LOCK, assert_result};

fn assert_cooldown(files: Files<'_>, expected: &str) {
    assert_result(files, "minimum_release_age", expected);
}

#[test]
fn three_days_pass_and_one_day_is_half() {
    let dependabot = "updates:\n  - package-ecosystem: npm\n    cooldown:\n      default-days: ?\n";
    for (manifest, path, text, values) in [
        (MANIFEST, "pnpm-workspace.yaml", "minimumReleaseAge: ?", ["4320", "4319", "1439"]),
        (MANIFEST, ".npmrc", "minimum-release-age=?", ["4320", "1440", "7"]),
        (MANIFEST, ".npmrc", "min-release-age = ? ; days", ["3", "1", "0"]),
        (MANIFEST, ".yarnrc.yml", "npmMinimalAgeGate: ?", ["3d", "1440", "3"]),
        (MANIFEST, "bunfig.toml", "[install]\nminimumReleaseAge = ?", ["259200", "86400", "4320"]),
        (MANIFEST, "deno.json", r#"{"minimumDependencyAge": ?}"#, ["\"P3D\"", "{\"age\": 1440}", "120"]),
        (PYPROJECT, "uv.toml", "exclude-newer = '?'", ["1 week", "PT24H", "2020-01-01"]),
        (
            PYPROJECT,
            "pyproject.toml",
            "[project]\ndependencies = ['a']\n[tool.uv]\nexclude-newer = '?'",
            ["3 days", "2 days", "3 hours"],
        ),
        (PYPROJECT, "poetry.toml", "[solver]\nmin-release-age = ?", ["3", "2", "0"]),
        (CARGO, ".cargo/config.toml", "[registry]\nglobal-min-publish-age = '?'", ["1 week", "24 hours", "0"]),
        (MANIFEST, ".github/renovate.json5", "{ minimumReleaseAge: '?', }", ["3 days", "1 day 12 hours", "7"]),
        (MANIFEST, ".renovaterc", r#"{"stabilityDays": ?}"#, ["3", "1", "0"]),
        (
            MANIFEST,
            ".github/dependabot.yml",
            dependabot,
            ["3", "7\n      semver-patch-days: 1", "7\n      include: [ms]"],
        ),
    ] {
        for (value, expected) in values.into_iter().zip(["pass", "50", "fail"]) {
            assert_cooldown(&[manifest, (path, &text.replace('?', value))], expected);
        }
    }
}

#[test]
fn a_setting_that_nothing_reads_is_no_cooldown() {
    let pnpm_11 = ("package.json", r#"{"packageManager": "pnpm@11.1.0", "dependencies": {"ms": "2"}}"#);
    assert_cooldown(&[MANIFEST, NPM_LOCK, (".npmrc", "minimum-release-age=4320")], "fail");
    assert_cooldown(&[MANIFEST, PNPM_LOCK, (".npmrc", "min-release-age=7")], "fail");
    assert_cooldown(&[MANIFEST, PNPM_LOCK, ("pnpm-workspace.yaml", "# minimumReleaseAge: 4320")], "fail");
    assert_cooldown(&[pnpm_11, PNPM_LOCK, (".npmrc", "minimum-release-age=4320")], "50");
    assert_cooldown(&[pnpm_11, PNPM_LOCK, ("pnpm-workspace.yaml", "minimumReleaseAge: 0")], "fail");
    let yarn_4_10 = ("package.json", r#"{"packageManager": "yarn@4.10.3", "dependencies": {"ms": "2"}}"#);
    assert_cooldown(&[yarn_4_10, (".yarnrc.yml", "npmMinimalAgeGate: 3d")], "fail");
    assert_cooldown(&[yarn_4_10, (".yarnrc.yml", "npmMinimalAgeGate: 4320")], "pass");
    let pnpm_9 = ("package.json", r#"{"packageManager": "pnpm@9.15.0", "dependencies": {"ms": "2"}}"#);
    assert_cooldown(&[pnpm_9, PNPM_LOCK, ("pnpm-workspace.yaml", "minimumReleaseAge: 4320")], "fail");
    assert_cooldown(&[MANIFEST, PNPM_LOCK, ("pnpm-workspace.yaml", "minimumReleaseAge: 7d")], "fail");
    assert_cooldown(
        &[MANIFEST, ("yarn.lock", "ms@^2:\n  version \"2.1.3\"\n"), (".yarnrc.yml", "npmMinimalAgeGate: 7d")],
        "fail",
    );
    assert_cooldown(
        &[("web/package.json", MANIFEST.1), ("web/package-lock.json", NPM_LOCK.1), (".npmrc", "min-release-age=7")],
        "fail",
    );
    for (expected, update) in [
        ("pass", "directories: ['/*'], cooldown: {default-days: 7}"),
        ("pass", "directory: /web/, cooldown: {default-days: 7, exclude: [ms]}"),
        ("fail", "directory: /site, cooldown: {default-days: 7}"),
        ("fail", "directory: /web, cooldown: {default-days: 7, exclude: ['*']}"),
        ("fail", "directory: /web, cooldown: {semver-major-days: 7}"),
    ] {
        let config = format!("updates: [{{package-ecosystem: npm, {update}}}]");
        assert_cooldown(&[("web/package.json", MANIFEST.1), (".github/dependabot.yml", &config)], expected);
    }
    let uv = ("pyproject.toml", "[project]\ndependencies = ['a']\n[tool.uv]\nexclude-newer = '7 days'");
    assert_cooldown(&[uv, UV_LOCK], "pass");
    assert_cooldown(&[uv, UV_LOCK, ("uv.toml", "offline = false")], "fail");
    let for_actions = "updates:\n  - {package-ecosystem: github-actions, cooldown: {default-days: 7}}\n  - {package-ecosystem: npm}\n";
    assert_cooldown(&[MANIFEST, (".github/dependabot.yml", for_actions)], "fail");
    assert_cooldown(&[("README.md", "# Till")], "unknown");
}

#[test]
fn renovates_rules_and_presets_count_where_they_take_in_the_stack() {
    for (manifest, config, expected) in [
        (MANIFEST, r#"{"extends": ["config:best-practices"]}"#, "pass"),
        (MANIFEST, r#"{"extends": ["config:recommended"]}"#, "fail"),
        (MANIFEST, r#"{"extends": ["github>acme/presets"]}"#, "unknown"),
        (MANIFEST, r#"{"npm": {"minimumReleaseAge": "1 week"}}"#, "pass"),
        (MANIFEST, r#"{"minimumReleaseAge": "1 week", "enabledManagers": ["github-actions"]}"#, "fail"),
        (
            MANIFEST,
            r#"{"packageRules": [{"matchPackageNames": ["!ms"], "matchDepTypes": ["dependencies"], "minimumReleaseAge": "1 week"}]}"#,
            "pass",
        ),
        (CARGO, r#"{"extends": ["security:minimumReleaseAgeNpm"]}"#, "fail"),
        (CARGO, r#"{"packageRules": [{"matchManagers": ["cargo"], "minimumReleaseAge": "1 week"}]}"#, "pass"),
        (CARGO, r#"{"packageRules": [{"matchPackageNames": ["itoa"], "minimumReleaseAge": "1 week"}]}"#, "fail"),
        (
            CARGO,
            r#"{"minimumReleaseAge": "1 week", "packageRules": [{"matchPackageNames": ["*"], "minimumReleaseAge": null}]}"#,
            "fail",
        ),
    ] {
        assert_cooldown(&[manifest, ("renovate.json", config)], expected);
    }
}

#[test]
fn a_duration_counts_only_as_its_tool_takes_it() {
    let pdm = "[project]\ndependencies = ['a']\n[tool.pdm.resolution]\nexclude-newer = '?'";
    let cargo = "[registry]\nglobal-min-publish-age = '?'";
    for (manifest, path, text, taken, refused) in [
        (PYPROJECT, "uv.toml", "exclude-newer = '?'", "30 days ago", "1 month"),
        (PYPROJECT, "uv.toml", "exclude-newer = '?'", "P1W", "P1M"),
        (PYPROJECT, "uv.toml", "exclude-newer = '?'", "2 days 24 hours", "3.5 days"),
        (PYPROJECT, "pyproject.toml", pdm, "7d", "7 days"),
        (CARGO, ".cargo/config.toml", cargo, "1 month", "7d"),
    ] {
        assert_cooldown(&[manifest, (path, &text.replace('?', taken))], "pass");
        assert_cooldown(&[manifest, (path, &text.replace('?', refused))], "fail");
    }
}

#[test]
fn cargo_waits_from_version_1_100() {
    let config = (".cargo/config.toml", "[registry]\nglobal-min-publish-age = '7 days'\n");
    for (channel, expected) in [("1.99.0", "fail"), ("1.100", "pass"), ("stable", "pass")] {
        let toolchain = format!("[toolchain]\nchannel = '{channel}'\n");
        assert_cooldown(&[CARGO, config, ("rust-toolchain.toml", &toolchain)], expected);
    }
    let allowing = format!("{}[resolver]\nincompatible-publish-age = 'allow'\n", config.1);
    assert_cooldown(&[CARGO, (config.0, &allowing)], "fail");
}

#[test]
fn bundler_waits_by_its_config_or_else_by_its_source() {
    let plain = ("Gemfile", "source 'https://rubygems.org'\ngem 'rake'\n");
    let waiting = ("Gemfile", "source 'https://rubygems.org', cooldown: 7 # days\ngem 'rake'\n");
    assert_cooldown(&[waiting], "pass");
    assert_cooldown(&[("Gemfile", "# source 'https://rubygems.org', cooldown: 7\ngem 'rake'\n")], "fail");
    assert_cooldown(&[("Gemfile", "source 'https://gems.example', cooldown: 7 do\n  gem 'a'\nend\n")], "fail");
    assert_cooldown(&[plain, (".bundle/config", "---\nBUNDLE_COOLDOWN: \"2\"\n")], "50");
    assert_cooldown(&[waiting, (".bundle/config", "---\nBUNDLE_COOLDOWN: \"0\"\n")], "fail");
    for (version, expected) in [("4.0.12", "fail"), ("4.0.13", "pass")] {
        let lock = format!("GEM\n  specs:\n    rake (13.0.0)\n\nBUNDLED WITH\n   {version}\n");
        assert_cooldown(&[waiting, ("Gemfile.lock", &lock)], expected);
    }
}

#[test]
fn composer_waits_by_its_policy() {
    for (policy, expected) in [
        (r#""period": "1 week""#, "pass"),
        (r#""period": 86400"#, "50"),
        (r#""period": "1 month""#, "fail"),
        (r#""period": "1 week", "ignore": {"psr/log": "ours"}"#, "pass"),
        (r#""period": "1 week", "ignore": ["*"]"#, "fail"),
        (r#""period": "1 week", "block": false"#, "fail"),
    ] {
        let manifest = r#"{"require": {"psr/log": "^3"}, "config": {"policy": {"cooldown": {?}}}}"#;
        assert_cooldown(&[("composer.json", &manifest.replace('?', policy))], expected);
    }
}
