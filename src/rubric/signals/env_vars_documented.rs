//! A variable that only the code knows of is found by a crash.

use std::collections::HashSet;

use crate::evidence::{Link, list};
use crate::facts::variables::ExampleKey;
use crate::pattern::regex;
use crate::rubric::{Case, Gap, Proof, Verdict};

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict<'a> {
    let (facts, variables) = (case.facts, case.facts.variables());
    let unscanned: Vec<&str> = variables.unscanned.iter().copied().collect();
    let remark = if unscanned.is_empty() { String::new() } else { format!("Not scanned: {}.", list(&unscanned, 6)) };
    let mut gaps: Vec<Gap> = variables.examples.iter().filter(|key| looks_live(key)).map(credential).collect();
    if variables.read.is_empty() && gaps.is_empty() {
        return Verdict::Skipped(
            format!("the sources read no variable of their own. {remark}").trim_end_matches(['.', ' ']).to_owned(),
        );
    }
    let example = variables.examples.first().map_or(".env.example", |key| key.path);
    let mut held = Vec::new();
    for (name, read) in &variables.read {
        let in_example = variables.examples.iter().find(|key| key.name == *name).map(ExampleKey::link);
        match in_example
            .or_else(|| variables.schema.get(&name.to_ascii_uppercase()).cloned())
            .or_else(|| facts.doc_naming(name))
        {
            Some(link) => held.push((name.clone(), link)),
            None => gaps.push(
                Gap::missing(format!("{name} is in no env example, config schema or doc"))
                    .at(read.clone())
                    .about(name)
                    .next(format!("List each in {example}; a commented `# NAME=` is enough.")),
            ),
        }
    }
    let links: Vec<Link> = held.iter().take(3).map(|(_, link)| link.clone()).collect();
    let proof = Proof::of_chain(links)
        .map(|proof| proof.noting(format!("every variable that the sources read ({}) is documented", held.len())));
    Verdict::itemised(proof, gaps, held, remark)
}

fn credential(key: &ExampleKey<'_>) -> Gap {
    let gap = Gap::broken(
        format!("security: the value of {} in {} looks like a live credential", key.name, key.path),
        key.link(),
    );
    gap.about(format!("credential {}", key.name))
        .next("Revoke the credential, and leave its value empty in the example.")
}

fn looks_live(key: &ExampleKey<'_>) -> bool {
    let value = key.value.as_str();
    let issued = regex!(
        r"^(?:(?:AKIA|ASIA)[0-9A-Z]{16}$|gh[pousr]_\w{36}|github_pat_\w{40}|glpat-[\w-]{20}|[sr]k_live_\w{16}|sk-[\w-]{32}|xox[abprs]-[\w-]{20}|AIza[\w-]{35}|SG\.[\w-]{20,}\.[\w-]{20}|npm_\w{36}|hf_\w{30})"
    );
    let is_placeholder =
        regex!(r"(?i)example|xxxx|your|change|replace|placeholder|dummy|sample|\.\.\.|[<$*]").is_match(value);
    let variety = value.chars().collect::<HashSet<_>>().len();
    let is_secret_name = regex!(r"(?:API_KEY|ACCESS_KEY|SECRET|TOKEN|PASSWORD)$").is_match(&key.name)
        && !regex!(r"PUBLIC|PUBLISHABLE").is_match(&key.name);
    let is_random = !regex!(r"(?i)secret|test|demo|0000|12345|abcde").is_match(value)
        && value.len() >= 32
        && variety >= 22
        && regex!(r"^[\w+/=-]+$").is_match(value)
        && [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase]
            .iter()
            .all(|class| value.chars().any(|it| class(&it)));
    !is_placeholder && ((issued.is_match(value) && variety >= 10) || (is_secret_name && is_random))
}
