//! The answer to one question. A pass cannot be built without a place that proves it, nor a gap without saying what is missing.

use serde::{Deserialize, Serialize};

use crate::evidence::Link;

pub(crate) type Outcome = Result<Proof, Gap>;

#[derive(Clone, Debug)]
pub(crate) struct Proof {
    chain: Vec<Link>,
    /// What the chain shows, where that does not speak for itself.
    pub(crate) note: String,
    /// It passes only because the requirement does not apply yet.
    pub(crate) is_waiver: bool,
    /// The chains that would prove it without this one.
    pub(crate) others: Vec<Vec<Link>>,
}

impl Proof {
    pub(crate) fn new(link: Link) -> Self {
        Self { chain: vec![link], note: String::new(), is_waiver: false, others: Vec::new() }
    }

    /// `None` for an empty chain.
    pub(crate) fn of_chain(chain: Vec<Link>) -> Option<Self> {
        (!chain.is_empty()).then(|| Self { chain, note: String::new(), is_waiver: false, others: Vec::new() })
    }

    pub(crate) fn then(mut self, links: impl IntoIterator<Item = Link>) -> Self {
        for link in links {
            if !self.chain.contains(&link) {
                self.chain.push(link);
            }
        }
        self
    }

    /// This proof, with another of the same thing behind it.
    pub(crate) fn or(mut self, other: Self) -> Self {
        for chain in std::iter::once(other.chain).chain(other.others) {
            if chain != self.chain && !self.others.contains(&chain) {
                self.others.push(chain);
            }
        }
        self
    }

    pub(crate) fn noting(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub(crate) fn waiver(link: Link) -> Self {
        Self { is_waiver: true, ..Self::new(link) }
    }

    pub(crate) fn chain(&self) -> &[Link] {
        &self.chain
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cause {
    Missing,
    /// It is there and does not work.
    Broken,
    /// The answer lies in something that could not be read.
    Undetermined,
}

/// One thing to mend.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    /// Tells it from the signal's other gaps in the same app: a command, a variable. Often empty.
    pub(crate) subject: String,
    pub(crate) cause: Cause,
    pub(crate) message: String,
    /// The nearest miss, or the broken thing. The last link is where to look.
    pub(crate) chain: Vec<Link>,
    /// Replaces the next step of the signal or row.
    pub(crate) next: Option<String>,
}

impl Gap {
    pub(crate) fn missing(message: impl Into<String>) -> Self {
        Self { subject: String::new(), cause: Cause::Missing, message: message.into(), chain: Vec::new(), next: None }
    }

    pub(crate) fn broken(message: impl Into<String>, link: Link) -> Self {
        Self { cause: Cause::Broken, ..Self::missing(message).at(link) }
    }

    pub(crate) fn undetermined(message: impl Into<String>) -> Self {
        Self { cause: Cause::Undetermined, ..Self::missing(message) }
    }

    pub(crate) fn at(self, link: Link) -> Self {
        self.along(vec![link])
    }

    pub(crate) fn along(self, chain: Vec<Link>) -> Self {
        Self { chain, ..self }
    }

    pub(crate) fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    pub(crate) fn next(self, step: impl Into<String>) -> Self {
        Self { next: Some(step.into()), ..self }
    }
}
