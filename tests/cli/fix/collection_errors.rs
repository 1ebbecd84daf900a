//! How `--run-checks` reads the errors of PHPUnit and RSpec. Stand-ins print what PHP 8.2 and RSpec 3.12 do.

use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::repository::{ratio, readylint, succeed};

/// The ratio of `test_command_runnable` with these scripts in place of the real programs.
fn runnable(files: &[(&str, &str)], programs: &[(&str, &str)]) -> String {
    let (repository, tools) = (Repository::with(files), Repository::folder());
    for (name, script) in programs {
        tools.write(name, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(tools.path.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = readylint();
    command.arg(&repository.path).args(["--run-checks", "--format", "json"]);
    command.env("PATH", format!("{}:{}", tools.path.display(), std::env::var("PATH").unwrap()));
    ratio(&serde_json::from_str(&succeed(&mut command)).unwrap(), "test_command_runnable")
}

fn failing_with(output: &str) -> String {
    format!("cat <<'END'\n{output}\nEND\nexit 1")
}

#[test]
fn php_that_does_not_parse_fails_the_signal_and_a_missing_extension_does_not() {
    let files = [
        ("composer.json", r#"{"require-dev": {"phpunit/phpunit": "^9"}, "scripts": {"test": "phpunit"}}"#),
        ("composer.lock", "{}"),
        ("src/Cart.php", "<?php\n"),
        ("tests/CartTest.php", "<?php\n"),
    ];
    let install = "mkdir -p vendor/bin && cp \"$(dirname \"$0\")/phpunit\" vendor/bin";
    let with = |output| runnable(&files, &[("composer", install), ("phpunit", &failing_with(output))]);
    assert_eq!(with("PHP Fatal error:  Uncaught ParseError: Unclosed '{' on line 1 in tests/CartTest.php:2"), "0/1");
    assert_eq!(with("PHP Fatal error:  Cannot redeclare CartTest::a() in tests/CartTest.php on line 1"), "0/1");
    assert_eq!(with("PHP Fatal error:  Uncaught Error: Call to undefined function mb_strlen()"), "1/1");
}

#[test]
fn a_constant_that_ruby_lacks_fails_the_signal_and_a_missing_database_does_not() {
    let files = [
        ("Gemfile", "gem \"rspec\"\n"),
        ("Gemfile.lock", "GEM\n"),
        ("lib/cart.rb", "1\n"),
        ("spec/cart_spec.rb", "1\n"),
    ];
    let with = |output| runnable(&files, &[("bundle", &format!("[ $1 = install ] && exit\n{}", failing_with(output)))]);
    assert_eq!(with("NameError:\n  uninitialized constant Cart"), "0/1");
    assert_eq!(with("ActiveRecord::ConnectionNotEstablished:\n  connection refused"), "1/1");
}
