//! Embeds every file of `programs/grammar/`, `recipes/`, `rules/`, `signals/` and `stacks/`, so that adding one needs no Rust.
//!
//! Each is embedded as JSON, which every run reads in a third of the time that TOML takes.

use std::error::Error;
use std::fmt::Write as _;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let mut code = String::new();
    for (folder, constant) in [
        ("programs/grammar", "GRAMMAR_FILES"),
        ("recipes", "RECIPE_FILES"),
        ("rules", "RULE_FILES"),
        ("signals", "SIGNAL_FILES"),
        ("stacks", "STACK_FILES"),
    ] {
        println!("cargo::rerun-if-changed={folder}");
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| name.ends_with(".toml"));
        names.sort();
        writeln!(code, "pub(crate) const {constant}: &[(&str, &str)] = &[")?;
        for name in names {
            let path = format!("{folder}/{name}");
            let table: toml::Table = fs::read_to_string(&path)?.parse().map_err(|error| format!("{path}: {error}"))?;
            writeln!(code, "({path:?}, {:?}),", serde_json::to_string(&table)?)?;
        }
        code.push_str("];\n");
    }
    let out_dir = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    Ok(fs::write(Path::new(&out_dir).join("embedded.rs"), code)?)
}
