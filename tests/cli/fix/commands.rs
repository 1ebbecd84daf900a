//! A command is written only where each of its words resolves, in the right ecosystem, over the whole app.

use super::*;

const UNITTEST: [(&str, &str); 3] = [
    ("pyproject.toml", "[project]\nname = \"till\"\nrequires-python = \">=3.12\"\n"),
    ("till/cart.py", "x = 1\n"),
    ("tests/test_cart.py", "import unittest\n"),
];

fn written_for(files: &[(&str, &str)]) -> String {
    written(&Repository::with(files))
}

#[track_caller]
fn assert_names(text: &str, named: &[&str], unnamed: &[&str]) {
    for words in named {
        assert!(text.contains(words), "no {words} in:\n{text}");
    }
    for words in unnamed {
        assert!(!text.contains(words), "{words} in:\n{text}");
    }
}

#[test]
fn a_projects_own_script_is_named_only_where_it_is() {
    assert_names(&written_for(&UNITTEST), &[], &["manage.py"]);
    let elsewhere = [&UNITTEST[..], &[("example/manage.py", "import django\n")]].concat();
    assert_names(&written_for(&elsewhere), &[], &["manage.py"]);
    let django = [&UNITTEST[..], &[("manage.py", "import django\n")]].concat();
    assert_names(&written_for(&django), &["Test: `python manage.py test`"], &[]);
}

#[test]
fn a_stock_command_needs_its_own_manifest() {
    let scala = [("build.sbt", "name := \"till\"\n"), ("src/Cart.scala", "class Cart\n"), ("CartSpec.scala", "1\n")];
    assert_names(&written_for(&scala), &[], &["swift", "dart", "zig", "mix "]);
    let cmake = [("CMakeLists.txt", "project(till)\n"), ("src/cart.c", "int a;\n"), ("tests/cart.c", "int b;\n")];
    assert_names(&written_for(&cmake), &[], &["`make", "run: make"]);
    let swift = [("Package.swift", "let p = Package()\n"), ("Sources/Till/Cart.swift", "let a = 1\n")];
    assert_names(&written_for(&swift), &["Build: `swift build`"], &["swift test"]);
}

#[test]
fn a_framework_is_started_only_where_it_is_used() {
    let text = written_for(&[
        ("pom.xml", "<project><properties><java.version>21</java.version></properties></project>"),
        ("Makefile", "demo:\n\tmvn exec:java\n"),
        ("src/main/java/Cart.java", "class Cart {}\n"),
        ("src/test/java/CartTest.java", "class CartTest {}\n"),
    ]);
    assert_names(&text, &["+mvn test"], &["spring-boot"]);
}

#[test]
fn a_php_package_that_is_split_for_publishing_is_tested_from_its_root() {
    let text = written_for(&[
        ("composer.json", r#"{"require": {"php": "^8.3"}, "require-dev": {"phpunit/phpunit": "^11"}}"#),
        ("phpunit.xml", "<phpunit />"),
        ("src/Cart/composer.json", r#"{"name": "till/cart"}"#),
        ("src/Cart/Cart.php", "<?php\n"),
        ("src/Cart/Item.php", "<?php\n"),
        ("src/Tax/composer.json", r#"{"name": "till/tax"}"#),
        ("src/Tax/Tax.php", "<?php\n"),
        ("tests/CartTest.php", "<?php\n"),
    ]);
    assert_names(&text, &["Install: `composer install`", "Test: `vendor/bin/phpunit`"], &["cd src", "directory: src"]);
}

#[test]
fn each_go_module_with_tests_gets_its_own_command() {
    let text = written_for(&[
        ("go.mod", "module till\n\ngo 1.24\n"),
        ("till.go", "package till\n"),
        ("till_test.go", "package till\n"),
        ("cart/go.mod", "module till/cart\n\ngo 1.24\n"),
        ("cart/a.go", "package cart\n"),
        ("cart/b.go", "package cart\n"),
        ("cart/c.go", "package cart\n"),
        ("cart/d.go", "package cart\n"),
        ("cart/a_test.go", "package cart\n"),
        ("tax/go.mod", "module till/tax\n\ngo 1.24\n"),
        ("tax/tax.go", "package tax\n"),
        ("tax/tax_test.go", "package tax\n"),
    ]);
    let listed = ["Test: `go test ./...`", "Test: `cd cart && go test ./...`", "Test: `cd tax && go test ./...`"];
    assert_names(&text, &listed, &[]);
    assert_names(&text, &["+(cd tax && go test ./...)", "go test ./...\n+        working-directory: tax"], &[]);
}

#[test]
fn modules_too_many_to_list_are_not_represented_by_a_few() {
    let repository = Repository::empty();
    for number in 0..25 {
        repository.write(&format!("m{number}/go.mod"), format!("module till/m{number}\n\ngo 1.24\n"));
        repository.write(&format!("m{number}/a.go"), "package a\n");
        repository.write(&format!("m{number}/a_test.go"), "package a\n");
    }
    for name in ["b", "c", "d", "e"] {
        repository.write(&format!("m0/{name}.go"), "package a\n");
    }
    repository.change(&[("go.mod", "module till\n\ngo 1.24\n"), ("till.go", "package till\n")]);
    let in_ci = "go test ./...\n+        working-directory: m24";
    assert_names(&written(&repository), &[in_ci], &["Test: ", "Lint: ", "tests-3:"]);
}

#[test]
fn one_packages_test_command_never_stands_for_all() {
    let repository = Repository::with(&[
        ("package.json", "{}"),
        ("client/package.json", r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}"#),
        ("client/a.js", "1\n"),
        ("client/a.test.js", "1\n"),
        ("server/package.json", "{}"),
        ("server/package-lock.json", "{}"),
        ("server/a.js", "1\n"),
        ("server/a.test.js", "1\n"),
    ]);
    assert_names(&written(&repository), &[], &["Test: ", "run: npm run test"]);
    repository.change(&[("server/package.json", r#"{"scripts": {"test": "node --test"}}"#)]);
    let both = ["Test: `cd client && npm run test`", "Test: `cd server && npm run test`"];
    assert_names(&written(&repository), &both, &[]);
}

#[test]
fn a_template_that_a_package_ships_is_no_project() {
    let text = written(&bare_with(&[
        ("template/package.json", r#"{"scripts": {"build": "vite build"}, "devDependencies": {"vite": "7"}}"#),
        ("template/a.js", "1\n"),
        ("template/b.js", "1\n"),
        ("template/c.js", "1\n"),
        ("template/d.js", "1\n"),
    ]));
    assert_names(&text, &["Install: `npm ci`"], &["cd template", "template/.nvmrc"]);
}

#[test]
fn a_package_of_another_ecosystem_is_not_the_tool() {
    let text = written_for(&[
        ("Gemfile", "gem \"mocha\"\ngem \"rake\"\n"),
        ("package.json", r#"{"devDependencies": {"standard": "17"}}"#),
        ("lib/cart.rb", "1\n"),
        ("test/cart_test.rb", "1\n"),
        ("web/cart.js", "1\n"),
        ("web/cart.test.js", "1\n"),
    ]);
    assert_names(&text, &["npm install -D vitest"], &["mocha", "run: bundle exec standardrb"]);
}

#[test]
fn a_tool_that_only_a_hook_fetches_is_not_started_by_a_new_job() {
    let hooks = "repos:\n  - repo: https://github.com/psf/black\n    rev: 25.1.0\n    hooks:\n      - id: black\n";
    let files = [&UNITTEST[..], &[("uv.lock", "version = 1\n"), (".pre-commit-config.yaml", hooks)]].concat();
    assert_names(&written_for(&files), &["Add `ruff` to the dev dependencies"], &["uv run black"]);
}

#[test]
fn a_job_names_no_program_that_its_machine_lacks() {
    let text = written_for(&[
        ("go.mod", "module till\n\ngo 1.24\n"),
        ("justfile", "test:\n    go test ./...\n"),
        ("till.go", "package till\n"),
        ("till_test.go", "package till\n"),
    ]);
    assert_names(&text, &["Test: `just test`", "run: go test ./..."], &["run: just"]);
    let elixir = [("mix.exs", "1\n"), ("lib/cart.ex", "1\n"), ("test/cart_test.exs", "1\n")];
    assert_names(&written_for(&elixir), &["Test: `mix test`", "erlef/setup-beam", "run: mix test"], &[]);
    let dart = [
        ("pubspec.yaml", "dev_dependencies:\n  test: any\n"),
        ("lib/cart.dart", "1\n"),
        ("test/cart_test.dart", "1\n"),
    ];
    assert_names(&written_for(&dart), &["Test: `dart test`"], &["run: dart"]);
}

#[test]
fn a_task_that_also_starts_an_undeclared_tool_is_not_named() {
    let package = PACKAGE.replace("\"eslint .\"", "\"eslint . && oxlint\"");
    assert_names(
        &written(&bare_with(&[("package.json", &package)])),
        &["Lint: `npx eslint .`"],
        &["Lint: `npm run lint`"],
    );
}

#[test]
fn a_test_path_is_proposed_only_where_it_leaves_out_no_test() {
    let manifest = "[project]\nname = \"till\"\n\n[dependency-groups]\ndev = [\"pytest\"]\n";
    let repository = Repository::with(&[&UNITTEST[..], &[("pyproject.toml", manifest)]].concat());
    assert_names(&written(&repository), &["+testpaths = [\"tests\"]"], &[]);
    repository.change(&[("till/test_tax.py", "def test_a(): pass\n")]);
    assert_names(&written(&repository), &[], &["+testpaths"]);
}

#[test]
fn a_command_that_cannot_choose_its_project_is_not_written() {
    let project = "<Project Sdk=\"Microsoft.NET.Sdk\"></Project>\n";
    let one = [("Till.csproj", project), ("Cart.cs", "class Cart {}\n")];
    assert_names(&written_for(&one), &["dotnet build"], &[]);
    let two = [&one[..], &[("Till.Tests.csproj", project)]].concat();
    assert_names(&written_for(&two), &[], &["dotnet build", "dotnet restore", "dotnet test"]);
}

#[test]
fn a_wrapper_is_named_only_with_its_own_files() {
    let bare = [
        ("build.gradle", "plugins { id 'java' }\n"),
        ("gradlew", "#!/bin/sh\n"),
        ("src/main/java/Cart.java", "class Cart {}\n"),
    ];
    assert_names(&written_for(&bare), &["gradle assemble"], &["./gradlew"]);
    let whole = [&bare[..], &[("gradle/wrapper/gradle-wrapper.jar", "PK\n")]].concat();
    assert_names(&written_for(&whole), &["./gradlew assemble"], &[]);
}
