//! Evaluates the clauses of rows and catch-alls for one part, keeping the nearest miss.

use super::{Gap, Proof, commands, files, predicates};
use crate::catalog::{Clause, Test, Tool};
use crate::evidence::{Link, list};
use crate::facts::Facts;
use crate::facts::apps::Part;
use crate::parse::Format;
use crate::pattern::{Pattern, regex};
use crate::rubric::known::RubricFacts;

/// How close a miss came, which decides the one that is shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nearness {
    /// Something related is there.
    Related,
    Installed,
    Configured,
    /// It runs, and only one condition fails.
    Runs,
    /// It is written down, and the tool takes nothing from it.
    Ineffective,
    Broken,
}

#[derive(Clone, Default)]
pub(super) struct Miss(pub(super) Option<(Nearness, Gap)>);

pub(super) type Attempt = Result<Proof, Miss>;

impl Miss {
    pub(super) fn near(nearness: Nearness, gap: Gap) -> Self {
        Self(Some((nearness, gap)))
    }

    /// Keeps the nearer of the two, and the earlier on a tie.
    pub(super) fn keep(&mut self, other: Self) {
        if other.0.as_ref().map(|(nearness, _)| nearness) > self.0.as_ref().map(|(nearness, _)| nearness) {
            *self = other;
        }
    }
}

/// The first attempt that passes, or the nearest miss of all.
pub(super) fn first_passing(attempts: impl IntoIterator<Item = Attempt>) -> Attempt {
    let mut nearest = Miss::default();
    for attempt in attempts {
        match attempt {
            Ok(proof) => return Ok(proof),
            Err(miss) => nearest.keep(miss),
        }
    }
    Err(nearest)
}

/// Like `first_passing`. Where they are wanted, it keeps the later passes as further proofs.
pub(super) fn all_passing(facts: &RubricFacts<'_, '_>, attempts: impl IntoIterator<Item = Attempt>) -> Attempt {
    let mut attempts = attempts.into_iter();
    let best = first_passing(&mut attempts)?;
    Ok(if facts.wants_all_proofs { attempts.flatten().fold(best, Proof::or) } else { best })
}

pub(super) fn found(link: Option<Link>) -> Attempt {
    link.map(Proof::new).ok_or_else(Miss::default)
}

pub(super) fn any<'a, 'c>(
    facts: &RubricFacts<'_, 'a>,
    part: &Part<'a>,
    clauses: impl IntoIterator<Item = &'c Clause>,
) -> Attempt {
    let mut clauses = clauses.into_iter();
    let attempt = all_passing(facts, clauses.by_ref().map(|clause| evaluate(facts, part, clause)));
    // The files of the other clauses are still opened, so that a broken one is reported.
    clauses.filter(|clause| matches!(clause.test, Test::File(_))).for_each(|clause| _ = evaluate(facts, part, clause));
    attempt
}

fn evaluate<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>, clause: &Clause) -> Attempt {
    let with_next =
        |(nearness, gap): (Nearness, Gap)| (nearness, Gap { next: gap.next.or_else(|| clause.next.clone()), ..gap });
    attempt(facts, part, clause).map_err(|Miss(nearest)| Miss(nearest.map(with_next)))
}

fn attempt<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>, clause: &Clause) -> Attempt {
    match &clause.test {
        Test::All(clauses) => all(facts, part, clauses),
        Test::Any(clauses) => any(facts, part, clauses),
        Test::File(file) => files::evaluate(facts, part, file),
        Test::Dependency(packages) => {
            let stacks = part.stack.map(|stack| stack.packages_from.as_slice()).unwrap_or_default();
            found(facts.dependency(&part.upward(), packages, stacks))
        }
        Test::Tool(ids) => {
            first_passing(ids.iter().filter_map(|id| facts.catalog.tool(id)).map(|tool| usable(facts, part, tool)))
        }
        Test::Command(command) => commands::evaluate(facts, part, command, clause.what.as_deref()),
        Test::Rule { linter, rules } => rule(facts, part, linter, rules),
        Test::Predicate(name) => predicates::PREDICATES
            .iter()
            .find(|(it, _)| it == name)
            .map_or_else(|| found(None), |(_, it)| it(facts, part)),
    }
}

fn all<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>, clauses: &[Clause]) -> Attempt {
    let mut so_far: Option<Proof> = None;
    for clause in clauses {
        so_far = Some(match (evaluate(facts, part, clause), so_far) {
            (Ok(proof), None) => proof,
            (Ok(proof), Some(earlier)) => earlier.then(proof.chain().to_vec()),
            (Err(Miss(None)), Some(earlier)) => {
                let (first, wanted) = (&earlier.chain()[0], describe(clause));
                let there = if first.text.is_empty() { first.path.clone() } else { format!("`{}`", first.text) };
                let gap = Gap::missing(format!("{there} is there, but no {wanted}")).along(earlier.chain().to_vec());
                return Err(Miss::near(Nearness::Configured, gap));
            }
            (Err(miss), _) => return Err(miss),
        });
    }
    so_far.ok_or_else(Miss::default)
}

fn describe(clause: &Clause) -> String {
    clause.what.clone().unwrap_or_else(|| match &clause.test {
        Test::All(clauses) | Test::Any(clauses) => clauses.first().map(describe).unwrap_or_default(),
        Test::File(file) => list(&file.names, 2),
        Test::Dependency(names) | Test::Tool(names) => format!("dependency on {}", list(names, 2)),
        Test::Command(command) => format!(
            "declared command that runs {}",
            if command.tools.is_empty() { "it".to_owned() } else { list(&command.tools, 2) }
        ),
        Test::Rule { linter, rules } => format!("{linter} rule {}", list(rules, 2)),
        Test::Predicate(name) => name.replace('-', " "),
    })
}

/// What a tool needs before it does anything. The proof is `None` where it needs nothing.
pub(super) fn needs_of<'a>(
    facts: &RubricFacts<'_, 'a>,
    part: &Part<'a>,
    tool: &Tool,
    at: Vec<Link>,
) -> Result<Option<Proof>, Miss> {
    let unmet = |needs: &Clause, miss: Miss| match miss.0 {
        Some((nearness @ (Nearness::Ineffective | Nearness::Broken), gap)) => Miss::near(nearness, gap),
        _ => Miss::near(Nearness::Installed, Gap::missing(format!("{} has no {}", tool.id, describe(needs))).along(at)),
    };
    tool.needs.as_ref().map(|needs| evaluate(facts, part, needs).map_err(|miss| unmet(needs, miss))).transpose()
}

pub(crate) fn has_what_it_needs<'a>(facts: &Facts<'a>, part: &Part<'a>, tool: &Tool) -> bool {
    needs_of(&RubricFacts::new(facts), part, tool, Vec::new()).is_ok()
}

/// A tool that resolves and has what it needs.
fn usable<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>, tool: &Tool) -> Attempt {
    let Some(source) = facts.tool_source(&part.upward(), tool) else {
        let Ok(Some(config)) = needs_of(facts, part, tool, Vec::new()) else { return found(None) };
        let gap = Gap::missing(format!("{} is configured, but is not a declared dependency", tool.id));
        return Err(Miss::near(Nearness::Configured, gap.along(config.chain().to_vec())));
    };
    if facts.ignores(tool, part) {
        let gap = Gap::missing(format!("the configuration of {} ignores this app", tool.id))
            .next("Take the app out of that ignore list.");
        return Err(Miss::near(Nearness::Runs, gap.along(Vec::from_iter(source))));
    }
    if let Some(off) = facts.turned_off(&tool.id, part, None) {
        return Err(Miss::near(Nearness::Ineffective, Gap::missing(off.reason).at(off.link)));
    }
    match needs_of(facts, part, tool, Vec::from_iter(source.clone()))? {
        Some(config) => Ok(config.then(source)),
        None => found(source),
    }
}

fn rule<'a>(facts: &RubricFacts<'_, 'a>, part: &Part<'a>, linter: &str, rules: &[String]) -> Attempt {
    first_passing(rules.iter().map(|rule| match facts.rule(part, linter, rule) {
        Some(Ok(link)) => {
            let linter = facts.linter_name(part, linter, &link);
            Ok(Proof::new(link).noting(format!("{linter} has {} on", plain_name(rule))))
        }
        Some(Err(link)) => {
            let linter = facts.linter_name(part, linter, &link);
            let names: Vec<&str> = rules.iter().map(|rule| plain_name(rule)).collect();
            Err(Miss::near(
                Nearness::Configured,
                Gap::missing(format!("{linter} is in use, but without {}", list(&names, 3))).at(link),
            ))
        }
        None => found(None),
    }))
}

/// A rule without the groups or code that stack files write after it.
fn plain_name(rule: &str) -> &str {
    rule.split(['<', '=']).next().unwrap_or(rule)
}

/// The miss for a file that does not parse, or that a merge left in conflict.
pub(super) fn unusable(facts: &RubricFacts<'_, '_>, path: &str) -> Option<Miss> {
    if Format::of(path, "").is_none() {
        facts.tree.warn(facts.tree.file(path)?, facts.conflict_marker(path)?, "it has merge conflict markers");
    } else if facts.tree.data(path).exists() {
        return None;
    }
    let warning = facts.tree.warnings().into_iter().find(|warning| Some(&*warning.path) == facts.tree.file(path));
    let (line, cause) = warning.map_or((1, "cannot be read".to_owned()), |it| (it.line, it.message));
    let gap = Gap::broken(format!("{path} gives no evidence: {cause}"), Link::new(path, line, ""));
    Some(Miss::near(Nearness::Broken, gap.next(format!("Repair {path}."))))
}

/// Whether a file holds more than white space, a placeholder or an empty export.
pub(super) fn has_substance(code: &str) -> bool {
    let hollow = regex!(r"(?i)\A\W*(?:(?:todo|tbd|lorem ipsum)\b.*\W*|(?:export default|module\.exports)\W*)*\z");
    !hollow.is_match(code)
}

/// `proof`, where the text matches and its number is high enough.
pub(super) fn matching(text: &str, pattern: Option<&Pattern>, floor: Option<f64>, proof: &Proof) -> Attempt {
    match pattern {
        Some(pattern) => {
            first_passing(pattern.finds(text).map(|value| reaches_floor(value.as_str(), floor, proof.clone())))
        }
        None => reaches_floor(text, floor, proof.clone()),
    }
}

pub(super) fn reaches_floor(value: &str, floor: Option<f64>, proof: Proof) -> Attempt {
    let Some(floor) = floor else { return Ok(proof) };
    match value.trim().trim_end_matches('%').parse::<f64>() {
        Ok(number) if number >= floor => Ok(proof),
        Ok(number) => Err(Miss::near(
            Nearness::Runs,
            Gap::missing(format!("the value {number} is below {floor}")).along(proof.chain().to_vec()),
        )),
        Err(_) => found(None),
    }
}
