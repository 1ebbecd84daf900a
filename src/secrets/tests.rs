use super::redact;

/// `§` stands for the credential.
const FORMS: &[&str] = &[
    "https://host.example/a.tgz?x=1&private_token=§&y=2",
    "https://host.example/a?sig=§",
    "https://user:§@host.example",
    "redis://:§@cache:6379",
    "twine upload -u __token__ -p § dist/a",
    "docker login -u till -p § registry.example",
    "echo § | docker login -u till --password-stdin",
    "gpg --passphrase § --sign a",
    "mvn deploy -Dgpg.passphrase=§",
    "mvn sonar:sonar -Dsonar.login=§ -B",
    "dotnet sonarscanner begin /d:sonar.token=\"§\"",
    "./gradlew publish -PossrhPassword=§",
    "nuget sign --certificate-password § a",
    "dotnet nuget push a -k §",
    "npm config set //host.example/:_authToken=§",
    "docker run -e SECRET_KEY=§ till",
    "docker build --build-arg NPM_TOKEN=§ .",
    "`API_KEY=§ npm run e2e` names a task that is not defined",
    "PGPASSWORD='§' psql",
    "export SECRET_KEY_BASE=§",
    "STRIPE_KEY=§",
    "Server=db;User Id=sa;Password=§;Encrypt=false",
    "Server=db;Uid=sa;Pwd=§",
    "Endpoint=x;AccountKey=§",
    "      DEPLOY_TOKEN: §",
    "+  password: § # the staging one",
    "  - DB_PASS=§",
    "TOKEN ?= §",
    "api_key = \"§\"",
    "{\"apiKey\":\"§\",\"a\":1}",
    "'password' => '§',",
    "os.environ[\"DB_PASSWORD\"] = \"§\"",
    "\"e2e\": \"API_TOKEN=\\\"§\\\" playwright test\"",
    "curl -H \"Authorization: Bearer §\" https://host.example",
    "curl -H Authorization: token § https://host.example",
    "curl -H 'X-Api-Key: §' https://host.example",
    "curl -H PRIVATE-TOKEN: § https://host.example",
    "curl -fsS -u till:§ https://host.example",
    "curl --user 'till:§' https://host.example",
    "    -u till:§ \\",
    "mysql -h db -u root -p§ till",
    "sshpass -p '§' ssh host",
    "redis-cli -h cache -a § ping",
    "sqlcmd -S db -U sa -P §",
    "codecov -t §",
    "cargo login §",
    "keytool -list -storepass §",
    "openssl pkcs12 -passin pass:§",
    "psql -c \"CREATE USER till WITH PASSWORD '§'\"",
    "<password>§</password>",
    "<add key=\"ClearTextPassword\" value=\"§\" />",
    "- name: DB_PASSWORD\n  value: §",
    "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----",
    "DB_PASS=${DB_PASS:-§} npm run e2e",
    "a --password=${P:-§} b",
    "postgres://till:${P:-§}@db/till",
    "psql ${PGPASSWORD:-§}",
    "- **Password**: `§`",
    "**Password:** §",
    "| password | § |",
    "Log in with password `§`.",
    "API_KEY=`§`",
    "redis-server --requirepass §",
    "tool --user admin:§",
    "jdbc:oracle:thin:scott/§@db",
    "BUNDLE_GEMS__EXAMPLE__COM=till:§",
    "unknown entity reference '§' at 1:9",
    "invalid type: string \"§\", expected f64",
];

/// Here a plain word would be taken for what it is.
const FORMS_OF_TOKENS: &[&str] = &[
    "git+https://§@host.example/a.git",
    "safety check --key §",
    "ENV API_KEY §",
    "aws configure set aws_secret_access_key §",
    "npm config set //host.example/:_authToken §",
    "Send Bearer § with it",
    "https://hooks.slack.com/services/§",
];

fn assert_masked(form: &str, credential: &str) {
    let masked = form.replace('§', "***");
    assert_eq!(redact(&form.replace('§', credential)), masked);
    assert_eq!(redact(&masked), masked);
}

#[test]
fn a_credential_is_masked_wherever_a_name_or_a_form_gives_it_away() {
    for form in FORMS {
        assert_masked(form, "swordfish");
    }
    for form in FORMS.iter().chain(FORMS_OF_TOKENS) {
        assert_masked(form, "Zq8vT3nW5xY7bK2mP");
    }
}

#[test]
fn a_password_is_masked_whole_whatever_it_holds() {
    assert_masked("DB_PASS=§ make", "p@ss/w0rd!#&x");
    assert_masked("DB_PASS=\"§\" make", "correct horse");
    assert_masked("  DB_PASSWORD: §", "correct horse");
    assert_masked("postgres://till:§@db/till", "p@ss");
    assert_masked("postgres://till:§@db/till", "ab/cd");
    assert_masked("Server=db;Password=§;", "correct horse");
    assert_masked("COMPOSER_AUTH='§' composer install", r#"{"github-oauth":{"github.com":"a"}}"#);
    for password in ["$Zq8vT3nW5", "/Zq8vT3nW5", "-Zq8vT3nW5", "(Zq8vT3nW5"] {
        assert_masked("DB_PASS='§' make", password);
    }
}

#[test]
fn a_generated_value_is_masked_under_any_name() {
    assert_masked("MAILER=§", "Zq8vT3nW5xY7bK2mPa9Lr4Xc");
    assert_masked("deploy §", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2lnbmF0dXJl");
}

#[test]
fn what_only_stands_near_such_a_name_is_kept() {
    for text in [
        "git+ssh://git@host.example/a.git",
        "cosign sign --key cosign.key a",
        "cargo test -p readylint",
        "cargo publish -p readylint",
        "twine upload -p $TOKEN",
        "mysql -p till",
        "docker run -u 1000:1000 -p 80:80 till",
        "docker login --password-stdin registry.example",
        "TOKEN= make test",
        "TOKEN_FILE=secrets/token make",
        "PWD=/srv/till make",
        "npm run test:auth:unit",
        "go test -run=TestHttp2ClientConnectionPool ./...",
        "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
        "id-token: write",
        "persist-credentials: false",
        "key: cargo-${{ hashFiles('Cargo.lock') }}",
        "\"jsonwebtoken\": \"9.0.2\",",
        "# API_KEY=\n# DATABASE_URL=",
        "API_KEY is read in src/a.js:3, and is not documented",
        "All 2 apps pass. token: Makefile:2 ruff check .",
        "services/token: no linter",
        "src/token.rs:12: `make` fails",
        "nox --session=tests-3",
        "make reset-password USER=bob",
        "https://host.example:8080/a@v1",
        "Bearer tokens are short-lived",
    ] {
        assert_eq!(redact(text), text);
    }
}
