//! A variable that only the code knows of is found by a crash.

use crate::evidence::{Link, list};
use crate::facts::variables::ExampleKey;
use crate::rubric::{Case, Gap, Proof, Verdict};
use crate::secrets::looks_live;

pub(super) fn judge<'a>(case: &Case<'_, 'a>) -> Verdict {
    let (facts, variables) = (case.facts, case.facts.variables());
    let unscanned: Vec<&str> = variables.unscanned.iter().copied().collect();
    let remark = if unscanned.is_empty() { String::new() } else { format!("Not scanned: {}.", list(&unscanned, 6)) };
    let mut gaps: Vec<Gap> =
        variables.examples.iter().filter(|key| looks_live(&key.name, &key.value)).map(credential).collect();
    if variables.read.is_empty() && gaps.is_empty() {
        if let Some(proof) = Proof::of_chain(variables.loaded.iter().take(3).cloned().collect()) {
            let proof = proof.noting("the sources read their variables through a typed schema");
            return Verdict::itemised(Some(proof), gaps, Vec::new(), remark);
        }
        return Verdict::skipped(
            format!("the sources read no variable of their own. {remark}").trim_end_matches(['.', ' ']).to_owned(),
        );
    }
    let example = variables.examples.first().map_or(".env.example", |key| key.path);
    let mut passing_items = Vec::new();
    for (name, read) in &variables.read {
        let in_example = variables.examples.iter().find(|key| key.name == *name).map(ExampleKey::link);
        match in_example
            .or_else(|| variables.schema.get(&name.to_ascii_uppercase()).cloned())
            .or_else(|| facts.doc_naming(name))
        {
            Some(link) => passing_items.push((name.clone(), link)),
            None => gaps.push(
                Gap::missing(format!("{name} is in no env example, config schema or doc"))
                    .at(read.clone())
                    .about(name)
                    .next(format!("List each in {example}; a commented `# NAME=` is enough.")),
            ),
        }
    }
    let links: Vec<Link> = passing_items.iter().take(3).map(|(_, link)| link.clone()).collect();
    let proof = Proof::of_chain(links).map(|proof| {
        proof.noting(format!("every variable that the sources read ({}) is documented", passing_items.len()))
    });
    Verdict::itemised(proof, gaps, passing_items, remark)
}

fn credential(key: &ExampleKey<'_>) -> Gap {
    let gap = Gap::broken(
        format!("security: the value of {} in {} looks like a live credential", key.name, key.path),
        key.link(),
    );
    gap.about(format!("credential {}", key.name))
        .next("Revoke the credential, and leave its value empty in the example.")
}
