//! A parser for the conditions of every provider but GitHub. Their operators do not clash, so they share one grammar:
//!
//! ```text
//! any        = all { ("||" | "or") all }
//! all        = comparison { ("&&" | "and") comparison }
//! comparison = operand [ operator operand ]
//! operand    = ("!" | "not") operand | "(" any ")" | text | name [ "[" text "]" | "(" any { "," any } ")" ]
//! ```

use super::lexer::{Token, tokens};
use super::{ALWAYS, CANCELLED, Comparison, Condition, FAILURE, MAX_LENGTH, SUCCESS, Value};

const MAX_NESTING: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::facts::ci) enum Dialect {
    /// GitLab, CircleCI, Buildkite and Groovy, which write operators between their operands.
    Plain,
    /// `and(a, b)` and `not(a)` are calls, and case does not matter. Names come out in lowercase.
    Azure,
}

impl Condition {
    pub(in crate::facts::ci) fn parse(dialect: Dialect, text: &str) -> Self {
        if text.len() > MAX_LENGTH {
            return Self::UNKNOWN;
        }
        let Some(tokens) = tokens(text) else { return Self::UNKNOWN };
        let mut parser = Parser { dialect, rest: &tokens, nesting: 0 };
        let condition = parser.any();
        condition.filter(|_| parser.rest.is_empty()).unwrap_or(Self::UNKNOWN)
    }
}

/// Each rule gives `None` for a syntax error.
struct Parser<'p> {
    dialect: Dialect,
    rest: &'p [Token<'p>],
    nesting: usize,
}

impl<'p> Parser<'p> {
    fn next(&mut self) -> Option<&'p Token<'p>> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(first)
    }

    /// Takes the next token if it is one of these symbols or keywords.
    fn take(&mut self, wanted: &[&'static str]) -> Option<&'static str> {
        let written: &str = match self.rest.first()? {
            Token::Symbol(symbol) => symbol,
            Token::Word(word) if self.dialect == Dialect::Plain => word,
            _ => return None,
        };
        let found = wanted.iter().copied().find(|wanted| wanted.eq_ignore_ascii_case(written))?;
        self.next();
        Some(found)
    }

    fn any(&mut self) -> Option<Condition> {
        let mut operands = vec![self.all()?];
        while self.take(&["||", "or"]).is_some() {
            operands.push(self.all()?);
        }
        if operands.len() == 1 { operands.pop() } else { Some(Condition::Any(operands)) }
    }

    fn all(&mut self) -> Option<Condition> {
        let mut operands = vec![self.comparison()?];
        while self.take(&["&&", "and"]).is_some() {
            operands.push(self.comparison()?);
        }
        if operands.len() == 1 { operands.pop() } else { Some(Condition::All(operands)) }
    }

    fn comparison(&mut self) -> Option<Condition> {
        const OPERATORS: [&str; 13] =
            ["==", "!=", "=~", "!~", "==~", "matches", "starts-with", "includes", "contains", "<", "<=", ">", ">="];
        let left = self.operand()?;
        let Some(operator) = self.take(&OPERATORS) else { return Some(left) };
        if let Some(Token::Pattern(pattern)) = self.rest.first() {
            self.next();
            return Some(match operator {
                "=~" => left.matching(pattern),
                "!~" => left.matching(pattern).negated(),
                "==~" | "matches" => left.matching_whole(pattern),
                _ => Condition::UNKNOWN,
            });
        }
        let right = self.operand()?;
        Some(match operator {
            "==" => left.compared(Comparison::Same, right),
            "!=" => left.compared(Comparison::Same, right).negated(),
            "starts-with" => left.compared(Comparison::StartsWith, right),
            "includes" | "contains" => left.compared(Comparison::Contains, right),
            _ => Condition::UNKNOWN,
        })
    }

    fn operand(&mut self) -> Option<Condition> {
        if self.nesting >= MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        let operand = self.nested_operand();
        self.nesting -= 1;
        operand
    }

    fn nested_operand(&mut self) -> Option<Condition> {
        if self.take(&["!", "not"]).is_some() {
            return Some(self.operand()?.negated());
        }
        match self.next()? {
            Token::Symbol("(") => {
                let inner = self.any()?;
                self.take(&[")"])?;
                Some(inner)
            }
            Token::Text(text) => Some(Condition::Literal(Value::text(text).if_literal())),
            Token::Word(word) if self.take(&["("]).is_some() => Some(call(word, self.arguments()?)),
            Token::Word(word) => self.name(word),
            _ => None,
        }
    }

    fn name(&mut self, word: &str) -> Option<Condition> {
        let mut name = word.to_owned();
        while let Some(symbol) = self.take(&["[", "."]) {
            let (Token::Text(key) | Token::Word(key)) = self.next()? else { return None };
            name = format!("{name}.{key}");
            if symbol == "[" {
                self.take(&["]"])?;
            }
        }
        if self.dialect == Dialect::Azure {
            name.make_ascii_lowercase();
        }
        Some(match name.as_str() {
            "true" | "false" => Condition::Literal(Value::of_scalar(&name)),
            "null" => Condition::Literal(Value::Null),
            _ if name.starts_with(|first: char| first.is_ascii_digit()) => {
                Condition::Literal(name.parse().map_or(Value::Unknown, Value::Number))
            }
            _ => Condition::Name(name),
        })
    }

    /// Up to and with the closing bracket.
    fn arguments(&mut self) -> Option<Vec<Condition>> {
        let mut arguments = Vec::new();
        while self.take(&[")"]).is_none() {
            arguments.push(self.any()?);
            self.take(&[","]);
        }
        Some(arguments)
    }
}

/// One of Azure's functions, or a Groovy method such as `name.startsWith('x')`.
fn call(name: &str, mut arguments: Vec<Condition>) -> Condition {
    let function = match name.rsplit_once('.') {
        Some((receiver, method)) => {
            arguments.insert(0, Condition::name(receiver));
            method.to_ascii_lowercase()
        }
        None => name.to_ascii_lowercase(),
    };
    let is_among = |value: &Condition, others: &[Condition]| {
        Condition::Any(others.iter().map(|other| value.clone().compared(Comparison::Like, other.clone())).collect())
    };
    match (function.as_str(), arguments.as_slice()) {
        ("and", _) => Condition::All(arguments),
        ("or", _) => Condition::Any(arguments),
        ("not", [operand]) => operand.clone().negated(),
        // The first operand is copied for each of the others, so nested calls would multiply it.
        ("in" | "notin", [first, ..]) if !matches!(first, Condition::Name(_) | Condition::Literal(_)) => {
            Condition::UNKNOWN
        }
        ("in", [value, others @ ..]) => is_among(value, others),
        ("notin", [value, others @ ..]) => is_among(value, others).negated(),
        ("eq" | "equals", [left, right]) => left.clone().compared(Comparison::Like, right.clone()),
        ("ne", [left, right]) => left.clone().compared(Comparison::Like, right.clone()).negated(),
        ("contains", [whole, part]) => whole.clone().compared(Comparison::Contains, part.clone()),
        ("startswith", [whole, part]) => whole.clone().compared(Comparison::StartsWith, part.clone()),
        ("endswith", [whole, part]) => whole.clone().compared(Comparison::EndsWith, part.clone()),
        ("succeeded", []) => Condition::name(SUCCESS),
        ("failed", _) => Condition::name(FAILURE),
        ("canceled", []) => Condition::name(CANCELLED),
        ("always", []) => Condition::name(ALWAYS),
        _ => Condition::UNKNOWN,
    }
}
