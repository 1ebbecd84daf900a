//! `ars.json`, in the `ars.v1` shape that crooked-pattern writes too. Its fields only ever grow.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::evidence::{Link, Warning};
use crate::files;

pub(super) const SCHEMA: &str = "ars.v1";
pub(super) const NO_TIER: &str = "T0 Unassessed";

#[derive(Serialize, Deserialize)]
pub(crate) struct Artifact {
    pub(crate) schema_version: String,
    #[serde(default)]
    pub(crate) generated_at: String,
    #[serde(default)]
    pub(crate) input: Input,
    pub(crate) summary: Summary,
    pub(crate) checks: Vec<Check>,
    #[serde(default)]
    pub(crate) caveats: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<Warning>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Input {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) url: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    /// 0 where no category was measured, since the format has no null for it.
    pub(crate) ars_readiness: u8,
    pub(crate) ars_final: u8,
    pub(crate) exposure_multiplier: f64,
    pub(crate) tier: String,
    /// Early artifacts have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gates: Option<Vec<Gate>>,
    #[serde(default)]
    pub(crate) categories: BTreeMap<String, CategoryScore>,
    #[serde(default)]
    pub(crate) measured_categories: usize,
    #[serde(default)]
    pub(crate) total_categories: usize,
    pub(crate) agent_safety: Option<u8>,
    #[serde(default)]
    pub(crate) safety: Safety,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub(crate) enum CategoryScore {
    Assessed { score: u8 },
    Unassessed,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Safety {
    pub(crate) build_time_supply_chain: Option<u8>,
    pub(crate) runtime_agent_interaction: Option<u8>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Gate {
    pub(crate) gate: String,
    pub(crate) outcome: Outcome,
    #[serde(default)]
    pub(crate) requirements: Vec<Requirement>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Requirement {
    pub(crate) id: String,
    #[serde(default)]
    pub(crate) description: String,
    pub(crate) kind: RequirementKind,
    pub(crate) check_ids: Vec<String>,
    pub(crate) outcome: Outcome,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RequirementKind {
    AnyPass,
    NoKnownFail,
}

/// From the worst, which is what a gate takes from its requirements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Fail,
    Unknown,
    Pass,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) id: String,
    #[serde(default)]
    pub(crate) title: String,
    pub(crate) category: String,
    pub(crate) mode: Mode,
    pub(crate) weight: f64,
    pub(crate) result: Verdict,
    /// 0 where the result is unknown.
    pub(crate) score: u8,
    #[serde(default)]
    pub(crate) deterministic: bool,
    #[serde(default)]
    pub(crate) notes: Vec<String>,
    #[serde(default)]
    pub(crate) metadata: Metadata,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(crate) source_value: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(crate) wire_value: Value,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Metadata {
    pub(crate) confidence: String,
    pub(crate) status: String,
    pub(crate) maturity_gates: Vec<String>,
    /// The places that decided it.
    pub(crate) evidence: Vec<Link>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Mode {
    SourceOnly,
    WireOnly,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Pass,
    Partial,
    Fail,
    Unknown,
}

impl Check {
    pub(super) fn is_heuristic(&self) -> bool {
        self.metadata.confidence == "heuristic"
    }

    pub(super) fn shown_result(&self) -> String {
        match self.result {
            Verdict::Partial => format!("partial ({})", self.score),
            other => format!("{other:?}").to_lowercase(),
        }
    }
}

impl Outcome {
    pub(super) fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Summary {
    /// The gate above the tier.
    pub(crate) fn blocking_gate(&self) -> Option<&Gate> {
        self.gates.iter().flatten().find(|gate| gate.outcome != Outcome::Pass)
    }
}

impl Gate {
    pub(crate) fn unmet(&self) -> impl Iterator<Item = &Requirement> {
        self.requirements.iter().filter(|it| it.outcome != Outcome::Pass)
    }
}

impl Artifact {
    pub(crate) fn to_json(&self) -> String {
        crate::report::shown::json(self)
    }

    /// Writes `ars.json` and `ars-report.md`. A reader sees the old file or the new one, never a part.
    pub(crate) fn save(&self, folder: &Path) -> Result<()> {
        self.validate()?;
        files::write(&folder.join("ars.json"), &self.to_json())?;
        files::write(&folder.join("ars-report.md"), &super::markdown::render(self))
    }
}
