//! The checks that follow what CI runs.

use super::{CARGO, CARGO_LOCK, Files, MANIFEST, NPM_LOCK, PNPM_LOCK, PYPROJECT, UV_LOCK, assert_result, check};

const CI: &str = ".github/workflows/ci.yml";
const INSTALL: &str = "deterministic_ci_install";

/// Each case is a result and the steps of a job. A step is a command, or a map in flow style.
fn assert_steps(id: &str, files: Files<'_>, head: &str, cases: &[(&str, &[&str])]) {
    for (expected, steps) in cases {
        let step =
            |it: &&str| if it.starts_with('{') { format!("      - {it}\n") } else { format!("      - run: {it:?}\n") };
        let workflow =
            format!("on: push\n{head}jobs:\n  a:\n    steps:\n{}", steps.iter().map(step).collect::<String>());
        assert_result(&[files, &[(CI, &workflow)]].concat(), id, expected);
    }
}

fn assert_installs(files: Files<'_>, cases: &[(&str, &[&str])]) {
    assert_steps(INSTALL, files, "", cases);
}

#[test]
fn node_installs() {
    assert_installs(
        &[MANIFEST, NPM_LOCK, ("Makefile", "deps:\n\tnpm install\n")],
        &[
            ("pass", &["npm i -g npm@11", "npm ci"]),
            ("fail", &["npm install # not npm ci"]),
            ("fail", &["npm ci", "make deps"]),
            ("fail", &["npm ci", "npm install ms@latest"]),
            ("fail", &["echo npm ci"]),
            ("unknown", &["npm install $NPM_FLAGS"]),
            ("pass", &["npm ci", "npm install --no-save prettier@3"]),
            ("fail", &["npm ci", "npm install --no-save ms@1"]),
            ("pass", &["if [ -f package-lock.json ]; then npm ci; else npm install; fi"]),
            ("fail", &["if test -f yarn.lock; then yarn --immutable; else npm install; fi"]),
            ("fail", &["npm ci || npm install"]),
        ],
    );
    assert_installs(&[MANIFEST], &[("fail", &["npm ci"]), ("fail", &["pnpm install"])]);
    assert_installs(
        &[MANIFEST, PNPM_LOCK],
        &[
            ("pass", &["pnpm --filter a install"]),
            ("fail", &["pnpm i --no-frozen-lockfile"]),
            ("fail", &["rm -f pnpm-lock.yaml", "pnpm install"]),
            ("fail", &["npm ci"]),
        ],
    );
    assert_installs(
        &[MANIFEST, ("yarn.lock", "ms@^2:\n  version \"2.1.3\"\n")],
        &[("pass", &["yarn --frozen-lockfile"]), ("fail", &["yarn"])],
    );
    assert_installs(
        &[MANIFEST, ("yarn.lock", "__metadata:\n  version: 8\n")],
        &[("pass", &["yarn"]), ("fail", &["yarn --no-immutable"])],
    );
    assert_installs(
        &[MANIFEST, ("bun.lock", "{\"lockfileVersion\": 1}")],
        &[("pass", &["bun ci"]), ("fail", &["bun install"])],
    );
}

#[test]
fn python_and_rust_installs() {
    assert_installs(
        &[PYPROJECT, UV_LOCK],
        &[
            ("pass", &["pip install uv", "uv sync --frozen", "uv run pytest"]),
            ("pass", &["{run: uv run pytest, env: {UV_LOCKED: 1}}"]),
            ("fail", &["uv run pytest", "uv sync --locked"]),
            ("fail", &["uv sync --locked", "uv sync --upgrade"]),
            ("fail", &["python -m pip install -e '.[test]'"]),
            ("fail", &["poetry install"]),
            ("pass", &["uv run --group a --locked pytest"]),
            ("fail", &["uv run cargo build --locked"]),
            (
                "pass",
                &["uv export --frozen -o all.txt", "pip install -r all.txt", "pip install -e .", "uv sync --locked"],
            ),
            ("fail", &["uv sync --locked", "uv pip install -U -e ."]),
        ],
    );
    for (expected, text) in [("pass", "idna==3.10\n"), ("fail", "idna>=3\n")] {
        assert_installs(&[("requirements.txt", text)], &[(expected, &["pip install -r requirements.txt"])]);
    }
    assert_installs(
        &[CARGO, CARGO_LOCK],
        &[
            ("pass", &["cargo install just", "cargo +stable build --locked", "cargo test"]),
            ("fail", &["cargo install --locked just", "cargo test"]),
            ("fail", &["cargo update", "cargo test --locked"]),
        ],
    );
}

#[test]
fn the_other_stacks_installs() {
    let go = [("go.mod", "module a\n\nrequire example.com/b v1.0.0\n"), ("go.sum", "example.com/b v1.0.0 h1:a\n")];
    assert_installs(&go, &[("pass", &["go test ./..."]), ("fail", &["GOFLAGS=-mod=mod go test ./..."])]);
    assert_installs(
        &[("Gemfile", "gem 'rake'\n"), ("Gemfile.lock", "GEM\n  specs:\n    rake (13.0.0)\n")],
        &[
            ("pass", &["{uses: ruby/setup-ruby@v1, with: {bundler-cache: true}}"]),
            ("pass", &["bundle config set --local frozen true", "bundle install"]),
            ("fail", &["{uses: ruby/setup-ruby@v1}", "bundle install"]),
        ],
    );
    assert_installs(
        &[
            ("composer.json", r#"{"require": {"psr/log": "^3"}}"#),
            ("composer.lock", r#"{"packages": [{"name": "psr/log"}]}"#),
        ],
        &[
            ("pass", &["composer install"]),
            ("fail", &["{uses: ramsey/composer-install@v3, with: {dependency-versions: lowest}}"]),
        ],
    );
    let project =
        ("A.csproj", r#"<Project><ItemGroup><PackageReference Include="B" Version="1" /></ItemGroup></Project>"#);
    assert_installs(
        &[project, ("packages.lock.json", r#"{"version": 1, "dependencies": {}}"#)],
        &[("pass", &["dotnet restore --locked-mode", "dotnet build"]), ("fail", &["dotnet build"])],
    );
    let pom = "<project><dependencies><dependency><version>1.0</version></dependency></dependencies></project>";
    let jvm = [("build.gradle", "dependencies { implementation 'a:b:+' }\n"), ("pom.xml", pom)];
    assert_installs(&jvm, &[("pass", &["./mvnw -B verify"]), ("fail", &["./gradlew build"])]);
    assert_installs(&[jvm[0], ("gradle.lockfile", "a:b:1=x\n")], &[("pass", &["./gradlew build"])]);
}

#[test]
fn an_install_is_judged_by_the_project_that_it_works_on() {
    let crates = [CARGO, CARGO_LOCK, ("tool/Cargo.toml", CARGO.1), ("tool/Cargo.lock", CARGO_LOCK.1)];
    assert_installs(&crates, &[("fail", &["cargo build --locked", "cargo test --manifest-path tool/Cargo.toml"])]);
    let web = [MANIFEST, ("web/package.json", MANIFEST.1), ("web/package-lock.json", NPM_LOCK.1)];
    assert_installs(&web, &[("pass", &["npm ci --prefix web"]), ("fail", &["npm ci"])]);
    for (expected, list) in [("pass", "idna==3.10\n"), ("fail", "ruff==0.8.0\n")] {
        assert_installs(
            &[PYPROJECT, ("requirements.txt", list)],
            &[(expected, &["pip install -r requirements.txt", "pip install -e ."])],
        );
    }
    let project =
        r#"<Project><RestoreLockedMode>true</RestoreLockedMode><PackageReference Include="B" Version="1" /></Project>"#;
    let solution = [
        ("a/A.csproj", project),
        ("a/packages.lock.json", r#"{"version": 1, "dependencies": {}}"#),
        ("more/B.csproj", project),
    ];
    assert_installs(&solution[..2], &[("pass", &["dotnet build"])]);
    assert_installs(&solution, &[("fail", &["dotnet restore --locked-mode"]), ("pass", &["dotnet build a/A.csproj"])]);
}

#[test]
fn newer_versions_may_be_tried_or_proposed_but_not_released() {
    for (expected, events, steps) in [
        ("pass", "{schedule: [cron: '0 0 * * *']}", "run: npm install"),
        ("pass", "workflow_dispatch", "run: npm update, run: git push"),
        ("fail", "workflow_dispatch", "run: npm update, run: npm publish"),
        ("fail", "{schedule: [cron: '0 0 * * *'], push: {tags: [v*]}}", "run: npm install"),
    ] {
        let workflow = format!("on: {events}\njobs:\n  a:\n    steps: [{steps}]\n");
        assert_installs(&[MANIFEST, NPM_LOCK, (".github/workflows/other.yml", &workflow)], &[(expected, &["npm ci"])]);
    }
    let nightly = "a:\n  script: [npm install]\n  rules: [if: '$CI_PIPELINE_SOURCE == \"schedule\"']\n";
    assert_installs(&[MANIFEST, NPM_LOCK, (".gitlab-ci.yml", nightly)], &[("pass", &["npm ci"])]);
}

#[test]
fn a_scanners_status_must_reach_the_job() {
    let cases: [(&str, &[&str]); 11] = [
        ("fail", &["npm audit 2>&1 | tee log"]),
        ("fail", &["make audit | tee log"]),
        ("pass", &["{run: npm audit | tee log, shell: bash}"]),
        ("pass", &["set -euo pipefail\nnpm audit | tee log"]),
        ("fail", &["set +e\nnpm audit\necho done"]),
        ("pass", &["set +e\nnpm audit"]),
        ("pass", &["set +e\nls\nset -e\nnpm audit\necho done"]),
        ("pass", &["set +e\nnpm audit\ncode=$?\nexit $code"]),
        ("fail", &["bandit -r . --exit-zero", "brakeman --no-exit-on-warn", "dotnet list package --vulnerable"]),
        ("pass", &["dotnet list package --vulnerable | tee log\nif grep High log; then exit 1; fi"]),
        ("pass", &["docker run -v .:/src ghcr.io/google/osv-scanner:v2 scan /src"]),
    ];
    assert_steps("sca_gate", &[("Makefile", "audit:\n\tnpm audit\n")], "", &cases);
    assert_result(&[(".gitlab-ci.yml", "audit:\n  script: [npm audit | tee log]\n")], "sca_gate", "pass");
    assert_result(&[(CI, "on: workflow_dispatch\njobs:\n  a:\n    steps: [run: npm audit]\n")], "sca_gate", "fail");
}

#[test]
fn a_safeguard_may_be_set_up_in_a_build_file() {
    let plugin = |name: &str| {
        format!(
            "<project><artifactId>{name}</artifactId><failBuildOnCVSS>7</failBuildOnCVSS><goal>check</goal></project>"
        )
    };
    for (id, path, text, runs, idle) in [
        ("sca_gate", "pom.xml", &*plugin("dependency-check-maven"), "mvn verify", "mvn test"),
        ("sca_gate", "trivy.yaml", "exit-code: 1\n", "trivy fs .", "trivy fs --exit-code 0 ."),
        ("provenance_signing", "pom.xml", &plugin("maven-gpg-plugin"), "mvn deploy", "mvn deploy -Dgpg.skip"),
        (
            "provenance_signing",
            "lib/build.gradle",
            "signing { sign publishing.publications }",
            "gradle publish",
            "gradle publishToMavenLocal",
        ),
        (
            "provenance_signing",
            "lib/package.json",
            r#"{"publishConfig": {"provenance": true}}"#,
            "pnpm -r publish",
            "pnpm -r publish --dry-run",
        ),
    ] {
        assert_steps(id, &[(path, text)], "", &[("pass", &[runs]), ("fail", &[idle])]);
    }
}

#[test]
fn a_scanner_counts_when_it_runs_and_can_fail() {
    assert_steps(
        "sca_gate",
        &[MANIFEST, ("Makefile", "audit:\n\tcargo deny check\n")],
        "",
        &[
            ("pass", &["make audit"]),
            ("pass", &["uvx pip-audit"]),
            ("pass", &["go run golang.org/x/vuln/cmd/govulncheck@latest ./..."]),
            ("pass", &["bundle exec bundle-audit check --update"]),
            ("pass", &["trivy fs --exit-code 1 ."]),
            ("pass", &["{uses: actions/dependency-review-action@v4}"]),
            ("pass", &["{uses: EmbarkStudios/cargo-deny-action@v2}"]),
            ("fail", &["{uses: EmbarkStudios/cargo-deny-action@v2, with: {command: check licenses}}"]),
            ("fail", &["{uses: actions/dependency-review-action@v4, with: {warn-only: true}}"]),
            ("fail", &["{uses: rustsec/audit-check@v2, continue-on-error: true}"]),
            ("fail", &["{run: npm audit, if: false}"]),
            ("fail", &["npm audit || true", "npm audit fix", "trivy fs .", "cargo deny check bans"]),
            ("fail", &["cargo install cargo-audit # socket, snyk test", "echo osv-scanner"]),
        ],
    );
    assert_result(&[(".gitlab-ci.yml", "audit:\n  script: [composer audit]\n")], "sca_gate", "pass");
    let chain = check(
        &[(CI, "on: push\njobs:\n  a:\n    steps:\n      - run: make\n"), ("Makefile", "a:\n\tnpm audit\n")],
        "sca_gate",
    );
    assert_eq!(chain["metadata"]["evidence"].as_array().unwrap().last().unwrap()["line"], 2);
}

#[test]
fn provenance_needs_a_signature_or_an_identity_token() {
    let pypi = "{uses: pypa/gh-action-pypi-publish@release/v1}";
    assert_steps(
        "provenance_signing",
        &[MANIFEST],
        "permissions: {id-token: write}\n",
        &[
            ("pass", &["npm publish"]),
            ("pass", &[pypi]),
            ("fail", &["{run: npm publish, env: {NODE_AUTH_TOKEN: '${{ secrets.NPM }}'}}"]),
            ("fail", &["{uses: pypa/gh-action-pypi-publish@release/v1, with: {password: '${{ secrets.PYPI }}'}}"]),
            ("fail", &["{uses: actions/deploy-pages@v4}", "npm publish --dry-run"]),
            ("unknown", &["node scripts/ci-publish.mjs"]),
            ("pass", &["{uses: changesets/action@v1, with: {publish: pnpm release}}"]),
            ("pass", &["npx release-it --ci"]),
            ("pass", &["npm publish --dry-run \"$DRY_RUN\""]),
            ("fail", &["{uses: changesets/action@v1}", "{uses: JS-DevTools/npm-publish@v4, with: {token: a}}"]),
            ("fail", &["twine upload -u __token__ -p $TOKEN dist/*"]),
            ("fail", &["echo //host.example/:_authToken=$TOKEN > .npmrc", "npm publish"]),
        ],
    );
    assert_steps(
        "provenance_signing",
        &[MANIFEST],
        "",
        &[
            ("pass", &["npm publish --provenance"]),
            ("pass", &["cosign sign --yes a"]),
            ("pass", &["{uses: actions/attest-build-provenance@v3}"]),
            ("fail", &[pypi, "npm publish", "{uses: sigstore/cosign-installer@v3}", "cosign verify a"]),
        ],
    );
}

#[test]
fn a_bill_of_materials_is_made_in_ci_or_committed() {
    let cases: [(&str, &[&str]); 3] =
        [("pass", &["./gradlew build cyclonedxBom"]), ("pass", &["syft ."]), ("fail", &["echo sbom", "syft version"])];
    assert_steps("sbom", &[], "", &cases);
    for (file, expected) in [
        (("sbom.cdx.json", r#"{"bomFormat": "CycloneDX", "specVersion": "1.6"}"#), "pass"),
        (("legal/till.spdx", "SPDXVersion: SPDX-2.3\n"), "pass"),
        (("sbom.json", "{}"), "fail"),
        (("sbom.json", r#"{"bomFormat": "CycloneDX", "#), "fail"),
        (("tests/bom.json", r#"{"bomFormat": "CycloneDX"}"#), "fail"),
    ] {
        assert_result(&[file], "sbom", expected);
    }
}

#[test]
fn what_cannot_be_seen_is_unknown() {
    let calls = |name: &str| format!("on: push\njobs:\n  a:\n    uses: {name}@v2\n");
    for id in [INSTALL, "sca_gate", "provenance_signing"] {
        assert_result(&[MANIFEST, (".travis.yml", "script: npm test\n")], id, "unknown");
        assert_result(&[MANIFEST, (CI, &calls("acme/shared/.github/workflows/all.yml"))], id, "unknown");
    }
    assert_result(
        &[(CI, &calls("google/osv-scanner-action/.github/workflows/osv-scanner-reusable.yml"))],
        "sca_gate",
        "pass",
    );
}
