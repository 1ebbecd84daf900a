//! A stage's `when` directive and Groovy's `if`, for a multibranch pipeline.

use crate::facts::ci::Event;
use crate::facts::ci::condition::{Comparison, Condition, Dialect, Value};
use crate::facts::ci::occasions::{GitRef, Occasion, Occasions};
use crate::parse::code::{closing, closing_brace, string_literals};
use crate::pattern::regex;

/// What `triggeredBy` compares with.
const CAUSE: &str = "cause";

pub(super) fn all_occasions(code: &str) -> Occasions {
    let mut occasions = Occasion::pushes("SCMTrigger");
    occasions.push(Occasion::new(Event::PullRequest, "SCMTrigger", GitRef::Branch("PR-1".to_owned())));
    occasions.push(Occasion::new(Event::Manual, "UserIdCause", GitRef::Any));
    if regex!(r"\b(?:cron|parameterizedCron)\b").is_match(code) {
        occasions.push(Occasion::new(Event::Schedule, "TimerTrigger", GitRef::Any));
    }
    occasions.into_iter().collect()
}

pub(super) fn value(occasion: &Occasion, name: &str) -> Value {
    match name.trim_start_matches("env.") {
        "BRANCH_NAME" => occasion.git_ref.name(),
        "TAG_NAME" => occasion.git_ref.tag_or(Value::Null),
        "CHANGE_ID" | "CHANGE_TARGET" | "CHANGE_BRANCH" if occasion.is_pull_request() => Value::CountsAs(true),
        "CHANGE_ID" | "CHANGE_TARGET" | "CHANGE_BRANCH" if occasion.git_ref != GitRef::Any => Value::Null,
        CAUSE => Value::text(&occasion.source),
        _ => Value::Unknown,
    }
}

/// From what stands between the braces of `when`.
pub(super) fn parse(body: &str) -> Condition {
    Condition::All(directives(body))
}

/// Each is a name with arguments up to the end of its line, with arguments in brackets, or with a block.
fn directives(mut rest: &str) -> Vec<Condition> {
    let mut conditions = Vec::new();
    loop {
        rest = rest.trim_start_matches(|character: char| character.is_whitespace() || character == ';');
        if rest.is_empty() {
            return conditions;
        }
        let (name, after) = rest.split_at(rest.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(rest.len()));
        let after = after.trim_start_matches([' ', '\t']);
        let end = match after.bytes().next() {
            // `closing` gives up on deep nesting, which bounds the recursion.
            Some(b'{') => closing_brace(after.as_bytes(), 0),
            Some(b'(') => closing(after.as_bytes(), 0, b'(', b')'),
            _ => Some(after.find(['\n', ';']).unwrap_or(after.len())),
        };
        let Some(end) = end.filter(|_| !name.is_empty()) else { return vec![Condition::UNKNOWN] };
        if !name.starts_with("before") {
            conditions.push(directive(name, &after[..end]));
        }
        rest = &after[end..];
    }
}

fn directive(name: &str, arguments: &str) -> Condition {
    let block = arguments.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default().trim();
    let texts = string_literals(arguments);
    match (name, texts.as_slice()) {
        ("allOf", _) => Condition::All(directives(block)),
        ("anyOf", _) => Condition::Any(directives(block)),
        ("not", _) => parse(block).negated(),
        ("expression", _) => {
            Condition::parse(Dialect::Plain, block.trim_start_matches("return ").trim_end_matches(';'))
        }
        ("branch", [_, ..]) => matches_pattern("BRANCH_NAME", &texts),
        ("buildingTag", _) => Condition::name("TAG_NAME"),
        ("tag", _) => Condition::All(vec![Condition::name("TAG_NAME"), Condition::UNKNOWN]),
        ("changeRequest", []) => Condition::name("CHANGE_ID"),
        ("changeRequest", _) => Condition::All(vec![Condition::name("CHANGE_ID"), Condition::UNKNOWN]),
        ("triggeredBy", [cause @ ("TimerTrigger" | "UserIdCause")]) => {
            Condition::name(CAUSE).compared(Comparison::Same, Condition::text(cause))
        }
        _ => Condition::UNKNOWN,
    }
}

/// `texts` are the pattern and perhaps a comparator, in either order. The default comparator takes a glob.
fn matches_pattern(variable: &str, texts: &[&str]) -> Condition {
    let pattern = texts.iter().find(|text| !matches!(**text, "EQUALS" | "GLOB" | "REGEXP"));
    let name = Condition::name(variable);
    match pattern {
        Some(pattern) if texts.contains(&"REGEXP") => name.matching_whole(&pattern.replace("\\\\", "\\")),
        Some(pattern) if pattern.contains('$') => Condition::UNKNOWN,
        Some(pattern) if pattern.contains('*') => {
            name.matching_whole(&pattern.replace('.', "\\.").replace("**/", "").replace("**", "*").replace('*', ".*"))
        }
        Some(pattern) => name.compared(Comparison::Like, Condition::text(pattern)),
        None => Condition::UNKNOWN,
    }
}
