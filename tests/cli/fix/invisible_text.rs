//! What a reviewer cannot see reaches no generated file, and changes no verdict on a document.

use super::*;
use crate::repository::ratio;

/// A tag, a variation selector of each block, an override, zero-width characters, a soft hyphen and a filler.
const HIDDEN: &str = "\u{e0049}\u{fe0f}\u{e0100}\u{202e}\u{200b}\u{2060}\u{feff}\u{ad}\u{3164}";

#[test]
fn a_description_is_taken_without_its_invisible_characters() {
    let package = PACKAGE.replace("customer", &format!("cus{HIDDEN}tomer")).replace("till", "ti\\u200bll");
    let comment = format!("/**\n * Fees for each{HIDDEN}\u{a0}way to pay.\n * @module\n */\nexport const fee = 1;\n");
    let text = written(&bare_with(&[
        ("package.json", &package),
        ("src/fees/index.js", &comment),
        ("src/tax/index.js", "export const tax = 0.2;\n"),
        ("src/tax/README.md", "# Tax\n\nTax&nbsp;rates&#xE0041; by country.\n"),
    ]));
    for clean in ["+# till\n", "Adds up what a customer owes.", "Fees for each way to pay.", "Tax rates by country."] {
        assert!(text.contains(clean), "no {clean} in:\n{text}");
    }
    assert!(text.is_ascii(), "{text:?}");
}

#[test]
fn a_path_with_an_invisible_character_is_not_written() {
    let module = "/**\n * Rounds a sum.\n * @module\n */\nexport const step = process.env.TILL_STEP;\n";
    let repository = bare_with(&[("ro\u{e0049}und/index.js", module)]);
    let report = fix(&repository, &["--dry-run"]);
    let proposals = report["proposals"].as_array().unwrap();
    let diffs: String = proposals.iter().filter_map(|proposal| proposal["diff"].as_str()).collect();
    assert!(diffs.contains("+# TILL_STEP=") && diffs.is_ascii(), "{diffs:?}");
}

#[test]
fn a_document_reads_as_it_looks() {
    let instructions = "# Till\n\n## Commands\n\n- Test: `npm run test`\n\n```sh\n$ npm run lint\n```\n";
    let readme = "# Till\n\n## Setup\n\nYou need Node.js 20.\n\n```sh\nnpm ci\nnpm run test\n```\n\nSet TILL_FEE.\n";
    let verdicts = |change: &dyn Fn(&str) -> String| {
        let report = bare_with(&[("AGENTS.md", &change(instructions)), ("README.md", &change(readme))]).scan(&[]);
        ["instructions_document_commands", "readme_setup_steps", "env_vars_documented"].map(|id| ratio(&report, id))
    };
    assert_eq!(verdicts(&str::to_owned), ["1/1"; 3]);
    for space in ["\u{a0}", "\u{202f}", "\u{2003}", "\u{3000}", " \u{200b}"] {
        assert_eq!(verdicts(&|text| text.replace(' ', space)), ["1/1"; 3], "{space:?}");
    }
    assert_eq!(verdicts(&|text| text.replace("npm", "\u{feff}n\u{ad}pm").replace('_', "_\u{200b}")), ["1/1"; 3]);
}
