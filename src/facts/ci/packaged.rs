//! What CircleCI's orbs and Azure's tasks run and cache, from `programs/ci.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::parse::Node;
use crate::pattern::{Captures, regex};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    orbs: BTreeMap<String, Packaged>,
    azure_tasks: BTreeMap<String, Packaged>,
}

/// The keys are explained at the top of the data.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Packaged {
    runs: Option<String>,
    script: Option<String>,
    directory: Vec<String>,
    caches: bool,
    cache_switch: Option<String>,
    pub(super) shell: Option<String>,
    pub(super) fetched: bool,
}

static KNOWN: LazyLock<Known> =
    LazyLock::new(|| toml::from_str(include_str!("../../../programs/ci.toml")).expect("the embedded data is valid"));

impl Packaged {
    pub(super) fn orb(name: &str) -> Option<&'static Self> {
        KNOWN.orbs.get(name)
    }

    /// From a name such as `Npm@1`.
    pub(super) fn azure_task(name: &str) -> Option<&'static Self> {
        let name = name.split('@').next()?;
        KNOWN.azure_tasks.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, task)| task)
    }

    /// The script that it stands for with these inputs.
    pub(super) fn script(&self, inputs: &Node) -> Option<String> {
        if let Some(script) = self.script.as_deref().and_then(|input| inputs[input].text()) {
            return Some(script.to_owned());
        }
        let fill = |found: &Captures<'_>| {
            let given = found[1].split('|').find_map(|input| inputs[input].text());
            let default = found.get(2).map_or("", |default| default.as_str());
            given.unwrap_or(default).replace('\n', " ")
        };
        Some(regex!(r"\{([\w|-]+)(?:=([^}]*))?\}").replace_all(self.runs.as_deref()?, fill).into_owned())
    }

    pub(super) fn directory<'n>(&self, inputs: &'n Node) -> Option<&'n str> {
        self.directory.iter().find_map(|input| inputs[input.as_str()].text())
    }

    pub(super) fn caches(&self, inputs: &Node) -> bool {
        self.caches && !self.cache_switch.as_deref().is_some_and(|input| inputs[input].is_false())
    }
}
