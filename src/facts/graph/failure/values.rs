//! Words and `test` expressions, as far as they are known.

use super::flow::{Context, Run};
use super::state::{State, Status, Value};
use crate::parse::shell::{Part, Word};

impl Run<'_> {
    /// A word's value. A `$(…)` in it leaves its status in `state`.
    pub(super) fn value(&mut self, word: &Word, state: &mut State, context: Context<'_>) -> Value {
        let mut value = Value { text: Some(String::new()), is_affected: false };
        for part in word {
            let piece = match part {
                Part::Literal(_) if value.text.is_none() => continue,
                Part::Literal(text) if text.contains("$((") => Value::default(),
                Part::Literal(text) => Value { text: Some(text.clone()), is_affected: false },
                Part::Variable { name, operator, .. } => {
                    let known = variable(name, state);
                    let is_as_it_is = operator.is_empty()
                        || known.text.as_ref().is_some_and(|it| !it.is_empty()) && operator.ends_with('-');
                    Value { text: known.text.filter(|_| is_as_it_is), ..known }
                }
                Part::Output(block) => Value { text: None, is_affected: self.output(block, state, context) },
            };
            value.text = value.text.zip(piece.text).map(|(before, after)| before + &after).filter(|it| it.len() < 200);
            value.is_affected |= piece.is_affected;
        }
        // Inside `$(( ))` a variable needs no `$`.
        if value.text.is_none() {
            value.is_affected |=
                word.iter().any(|part| matches!(part, Part::Literal(name) if variable(name, state).is_affected));
        }
        value.is_affected |= !state.files.is_empty() && state.files.contains(&file_name(word));
        value
    }
}

pub(super) fn variable(name: &str, state: &State) -> Value {
    match name {
        "?" => Value { text: Some(u8::from(state.status.fails).to_string()), is_affected: state.status.is_affected },
        "PIPESTATUS" => Value { text: None, is_affected: state.failed_aside || state.status == Status::THE_FAILURE },
        _ => state.variables.get(name).cloned().unwrap_or_default(),
    }
}

/// A word as it is written, which is enough to know a file again.
pub(super) fn file_name(word: &Word) -> String {
    let written = |part: &Part| match part {
        Part::Literal(text) => text.clone(),
        Part::Variable { name, .. } => format!("${name}"),
        Part::Output(_) => "$()".to_owned(),
    };
    word.iter().map(written).collect()
}

/// Whether `test` with these operands succeeds. `None` where that is not known.
pub(super) fn test(operands: &[Value]) -> Option<bool> {
    let texts: Vec<&str> = operands.iter().map(|value| value.text.as_deref()).collect::<Option<_>>()?;
    match texts[..] {
        ["!", ..] => test(&operands[1..]).map(|holds| !holds),
        [text] | ["-n", text] => Some(!text.is_empty()),
        ["-z", text] => Some(text.is_empty()),
        [_, _, pattern] if pattern.contains('*') => None,
        [left, "=" | "==", right] => Some(left == right),
        [left, "!=", right] => Some(left != right),
        [left, operator, right] => {
            let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
            match operator {
                "-eq" => Some(order.is_eq()),
                "-ne" => Some(order.is_ne()),
                "-gt" => Some(order.is_gt()),
                "-ge" => Some(order.is_ge()),
                "-lt" => Some(order.is_lt()),
                "-le" => Some(order.is_le()),
                _ => None,
            }
        }
        _ => None,
    }
}
