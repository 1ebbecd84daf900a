//! GitHub's expressions, from the tree of `github-actions-expressions` to a `Condition`.

use github_actions_expressions::call::{Call, Function};
use github_actions_expressions::literal::Literal;
use github_actions_expressions::op::{BinOp, UnOp};
use github_actions_expressions::{Expr, SpannedExpr};

use super::{ALWAYS, CANCELLED, Comparison, Condition, FAILURE, MAX_LENGTH, SUCCESS, Value};
use crate::pattern::regex;

impl Condition {
    /// With or without `${{ }}` around it.
    pub(in crate::facts::ci) fn of_github(text: &str) -> Self {
        let text = text.trim();
        let text = text.strip_prefix("${{").and_then(|inner| inner.strip_suffix("}}")).unwrap_or(text);
        if text.len() > MAX_LENGTH {
            return Self::UNKNOWN;
        }
        // Most expressions are one name, and a matrix asks for each many times.
        if regex!(r"^[a-z]+(?:\.[A-Za-z_][\w-]*)+$").is_match(text.trim()) {
            return Self::Name(text.trim().to_owned());
        }
        Expr::parse(text.trim()).map_or(Self::UNKNOWN, |expression| convert(&expression))
    }
}

fn convert(expression: &SpannedExpr<'_>) -> Condition {
    match &expression.inner {
        Expr::Literal(Literal::Null) => Condition::Literal(Value::Null),
        Expr::Literal(Literal::Boolean(truth)) => Condition::Literal(Value::Bool(*truth)),
        Expr::Literal(Literal::Number(number)) => Condition::Literal(Value::Number(*number)),
        Expr::Literal(Literal::String(text)) => Condition::text(text),
        Expr::Identifier(name) => Condition::name(name.as_str()),
        Expr::Context(context) => {
            let parts: Option<Vec<&str>> = context.parts.iter().map(path_part).collect();
            parts.map_or(Condition::UNKNOWN, |parts| Condition::Name(parts.join(".")))
        }
        Expr::UnExpr { op: UnOp::Not, expr } => convert(expr).negated(),
        Expr::BinExpr(binary) => match (&binary.op, convert(&binary.lhs), convert(&binary.rhs)) {
            (BinOp::And, left, right) => Condition::All(vec![left, right]),
            (BinOp::Or, left, right) => Condition::Any(vec![left, right]),
            (BinOp::Eq, left, right) => left.compared(Comparison::Like, right),
            (BinOp::Neq, left, right) => left.compared(Comparison::Like, right).negated(),
            _ => Condition::UNKNOWN,
        },
        Expr::Call(call) => convert_call(call),
        Expr::Star | Expr::Index(_) => Condition::UNKNOWN,
    }
}

/// `a.b` and `a['b']` are the same path.
fn path_part<'e>(part: &'e SpannedExpr<'_>) -> Option<&'e str> {
    match &part.inner {
        Expr::Identifier(name) => Some(name.as_str()),
        Expr::Star => Some("*"),
        Expr::Index(index) => match &index.inner {
            Expr::Literal(Literal::String(key)) => Some(key.as_ref()),
            Expr::Star => Some("*"),
            _ => None,
        },
        _ => None,
    }
}

fn convert_call(call: &Call<'_>) -> Condition {
    let arguments: Vec<Condition> = call.args.iter().map(convert).collect();
    match (&call.func, arguments.as_slice()) {
        (Function::Success, _) => Condition::name(SUCCESS),
        (Function::Failure, _) => Condition::name(FAILURE),
        (Function::Cancelled, _) => Condition::name(CANCELLED),
        (Function::Always, _) => Condition::name(ALWAYS),
        (Function::Contains, [whole, part]) => whole.clone().compared(Comparison::Contains, part.clone()),
        (Function::StartsWith, [whole, part]) => whole.clone().compared(Comparison::StartsWith, part.clone()),
        (Function::EndsWith, [whole, part]) => whole.clone().compared(Comparison::EndsWith, part.clone()),
        (Function::Format, [Condition::Literal(Value::Text(template)), operands @ ..]) if !template.contains("{{") => {
            Condition::Format(template.clone(), operands.to_vec())
        }
        (Function::FromJSON, [Condition::Literal(Value::Text(json))]) => {
            Condition::Literal(serde_json::from_str(json).map_or(Value::Unknown, |json| of_json(&json)))
        }
        _ => Condition::UNKNOWN,
    }
}

fn of_json(json: &serde_json::Value) -> Value {
    match json {
        serde_json::Value::Null => Value::Null,
        serde_json::Value::Bool(truth) => Value::Bool(*truth),
        serde_json::Value::Number(number) => number.as_f64().map_or(Value::Unknown, Value::Number),
        serde_json::Value::String(text) => Value::text(text),
        serde_json::Value::Array(items) => Value::List(items.iter().map(of_json).collect()),
        serde_json::Value::Object(_) => Value::Unknown,
    }
}
