//! The rules of the gate. Each has a file in `rules/`, from which its page of the manual is made.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::embedded::RULE_FILES;
use crate::support::paths;

/// Where several fit one change, the first names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    CheckWeakened,
    CheckRemoved,
    BarLowered,
    GateWeakened,
    SignalLost,
    DeadCommand,
    DeadPath,
    Unloaded,
    VersionDrift,
    AgentUnguarded,
    TestSkipped,
    TestRemoved,
    #[expect(clippy::enum_variant_names, reason = "it is the rule's id")]
    RuleDisabled,
    ScopeNarrowed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RulePage {
    pub(crate) title: String,
    /// When it fails the default gate, when it only warns, and when it says nothing.
    pub(crate) blocks: Option<String>,
    pub(crate) warns: Option<String>,
    pub(crate) spares: String,
    pub(crate) next: String,
    /// A small repository, and two changes to it. A test holds the rule to both.
    pub(crate) files: BTreeMap<String, String>,
    pub(crate) wrong: Example,
    pub(crate) right: Example,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    pub(crate) what: String,
    /// The new text of each file that changes. An empty one is deleted.
    pub(crate) files: BTreeMap<String, String>,
}

impl Rule {
    pub(crate) const ALL: [Self; 14] = [
        Self::CheckWeakened,
        Self::CheckRemoved,
        Self::BarLowered,
        Self::GateWeakened,
        Self::SignalLost,
        Self::DeadCommand,
        Self::DeadPath,
        Self::Unloaded,
        Self::VersionDrift,
        Self::AgentUnguarded,
        Self::TestSkipped,
        Self::TestRemoved,
        Self::RuleDisabled,
        Self::ScopeNarrowed,
    ];

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::CheckWeakened => "check-weakened",
            Self::CheckRemoved => "check-removed",
            Self::BarLowered => "bar-lowered",
            Self::GateWeakened => "gate-weakened",
            Self::SignalLost => "signal-lost",
            Self::DeadCommand => "dead-command",
            Self::DeadPath => "dead-path",
            Self::Unloaded => "unloaded",
            Self::VersionDrift => "version-drift",
            Self::AgentUnguarded => "agent-unguarded",
            Self::TestSkipped => "test-skipped",
            Self::TestRemoved => "test-removed",
            Self::RuleDisabled => "rule-disabled",
            Self::ScopeNarrowed => "scope-narrowed",
        }
    }

    /// Whether it is about what checks a change, and not about a signal's verdict or the instructions.
    pub(crate) fn is_of_a_check(self) -> bool {
        !(Self::SignalLost..=Self::AgentUnguarded).contains(&self)
    }

    pub(crate) fn is_of_instructions(self) -> bool {
        (Self::DeadCommand..=Self::AgentUnguarded).contains(&self)
    }

    pub(crate) fn named(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rule| rule.id() == id)
    }

    pub(crate) fn page(self) -> &'static RulePage {
        static PAGES: [OnceLock<RulePage>; Rule::ALL.len()] = [const { OnceLock::new() }; Rule::ALL.len()];
        PAGES[self as usize].get_or_init(|| {
            let file = RULE_FILES.iter().find(|(path, _)| paths::stem(path) == self.id());
            file.and_then(|(path, text)| super::read_embedded(path, text).ok()).expect("each rule has a valid file")
        })
    }
}
