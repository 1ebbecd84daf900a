//! Variables by name. Every step and command keeps them as they were, so a copy shares all that it does not change.

use std::sync::{Arc, OnceLock};

use crate::secrets::is_held_by;

/// Sorted by name.
#[derive(Clone, Default)]
pub(crate) struct Environment(Arc<Vec<Arc<Variable>>>);

struct Variable {
    name: String,
    value: String,
    is_credential: OnceLock<bool>,
}

impl Variable {
    fn new(name: &str, value: String) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), value, is_credential: OnceLock::new() })
    }
}

impl PartialEq for Environment {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<N: AsRef<str>, V: Into<String>> Extend<(N, V)> for Environment {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, variables: I) {
        variables.into_iter().for_each(|(name, value)| self.set(name.as_ref(), value.into()));
    }
}

impl<N: AsRef<str>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let mut environment = Self::default();
        environment.extend(variables);
        environment
    }
}

impl Environment {
    fn position(&self, name: &str) -> Result<usize, usize> {
        // Names are short and differ early, where a loop beats a call of `memcmp`.
        self.0.binary_search_by(|it| it.name.bytes().cmp(name.bytes()))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        Some(&self.0[self.position(name).ok()?].value)
    }

    /// The value to put into a command. A credential has none, since it would lose the name that gives it away.
    pub(super) fn for_command(&self, name: &str) -> Option<&str> {
        let variable = &self.0[self.position(name).ok()?];
        (!variable.is_credential.get_or_init(|| is_held_by(name, &variable.value))).then_some(&variable.value)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|it| (it.name.as_str(), it.value.as_str()))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn set(&mut self, name: &str, value: String) {
        match self.position(name) {
            Ok(at) if self.0[at].value == value => {}
            Ok(at) => Arc::make_mut(&mut self.0)[at] = Variable::new(name, value),
            Err(at) => Arc::make_mut(&mut self.0).insert(at, Variable::new(name, value)),
        }
    }

    pub(super) fn remove(&mut self, name: &str) {
        if let Ok(at) = self.position(name) {
            Arc::make_mut(&mut self.0).remove(at);
        }
    }

    /// Takes over what a copy of these has gained. A walk unsets nothing, so one as long has gained nothing.
    pub(super) fn add_new_of(&mut self, copy: &Self) {
        if copy.len() > self.len() {
            for variable in copy.0.iter() {
                if let Err(at) = self.position(&variable.name) {
                    Arc::make_mut(&mut self.0).insert(at, Arc::clone(variable));
                }
            }
        }
    }
}
