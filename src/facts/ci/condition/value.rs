//! What an expression stands for, as far as that is known.

use crate::facts::ci::DEFAULT_BRANCHES;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::facts::ci) enum Value {
    Unknown,
    /// Known only to count as true, or as false.
    CountsAs(bool),
    /// After this prefix, the name of a tag or of a branch that is not the default one.
    OtherRef(&'static str),
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Value>),
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, Self::Bool)
    }
}

impl Value {
    pub(in crate::facts::ci) fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    /// A YAML scalar, whose type the parser does not keep.
    pub(in crate::facts::ci) fn of_scalar(text: &str) -> Self {
        match text {
            "true" | "True" => Self::Bool(true),
            "false" | "False" => Self::Bool(false),
            "0" => Self::Number(0.0),
            _ => Self::text(text),
        }
    }

    /// Unknown where it holds a variable or an expression that was not expanded.
    pub(in crate::facts::ci) fn if_literal(self) -> Self {
        if matches!(&self, Self::Text(text) if text.contains('$')) { Self::Unknown } else { self }
    }

    pub(in crate::facts::ci) fn truth(&self) -> Option<bool> {
        match self {
            Self::Unknown => None,
            Self::CountsAs(truth) | Self::Bool(truth) => Some(*truth),
            Self::OtherRef(_) | Self::List(_) => Some(true),
            Self::Null => Some(false),
            Self::Number(number) => Some(*number != 0.0),
            Self::Text(text) => Some(!text.is_empty()),
        }
    }

    /// As it would be written into a script.
    pub(in crate::facts::ci) fn written(&self) -> Option<String> {
        match self {
            Self::Null => Some(String::new()),
            Self::Bool(truth) => Some(truth.to_string()),
            Self::Number(number) => Some(number.to_string()),
            Self::Text(text) => Some(text.clone()),
            _ => None,
        }
    }

    fn lowercase(&self) -> Option<String> {
        self.written().map(|text| text.to_ascii_lowercase())
    }

    /// Equality that ignores case and converts types, so that null, `false`, 0 and the empty text are alike.
    pub(super) fn is_like(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::OtherRef(prefix), known) | (known, Self::OtherRef(prefix)) => {
                let text = known.written()?;
                let may_be =
                    text.strip_prefix(prefix).is_some_and(|name| !name.is_empty() && !DEFAULT_BRANCHES.contains(&name));
                if may_be { None } else { Some(false) }
            }
            (Self::CountsAs(true), Self::Null) | (Self::Null, Self::CountsAs(true)) => Some(false),
            (Self::Number(number), Self::Text(text)) | (Self::Text(text), Self::Number(number)) if !text.is_empty() => {
                Some(text.trim().parse::<f64>() == Ok(*number))
            }
            _ => {
                let is_same_text = self.lowercase()? == other.lowercase()?;
                Some(is_same_text || (self.truth() == Some(false) && other.truth() == Some(false)))
            }
        }
    }

    /// Equality in which case matters, and null is not the empty text.
    pub(in crate::facts::ci) fn is_same(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => Some(left == right),
            (Self::Null, Self::Text(_)) | (Self::Text(_), Self::Null) => Some(false),
            _ => self.is_like(other),
        }
    }

    pub(super) fn contains(&self, part: &Self) -> Option<bool> {
        match self {
            Self::List(items) => any_of(items.iter().map(|item| item.is_like(part))),
            Self::OtherRef(prefix) => prefix.contains(&part.lowercase()?).then_some(true).or_else(|| {
                // No branch is called `refs/tags/…`, and no tag `refs/heads/…`.
                let part = part.lowercase()?;
                (!prefix.is_empty() && part.starts_with("refs/") && !part.starts_with(prefix)).then_some(false)
            }),
            _ => Some(self.lowercase()?.contains(&part.lowercase()?)),
        }
    }

    pub(super) fn starts_with(&self, start: &Self) -> Option<bool> {
        let start = start.lowercase()?;
        match self {
            Self::OtherRef(prefix) if prefix.starts_with(&start) => Some(true),
            Self::OtherRef(prefix) if start.starts_with(prefix) => None,
            Self::OtherRef(_) => Some(false),
            _ => Some(self.lowercase()?.starts_with(&start)),
        }
    }

    pub(super) fn ends_with(&self, end: &Self) -> Option<bool> {
        Some(self.lowercase()?.ends_with(&end.lowercase()?))
    }
}

/// True if one answer is, false if all are, and otherwise not known.
pub(in crate::facts::ci) fn any_of(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return Some(true),
            Some(false) => {}
            None => result = None,
        }
    }
    result
}
