//! `.readylint.toml`, read from the scanned tree.

use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;
use jiff::civil::Date;
use serde::{Deserialize, Deserializer};

use crate::catalog::{self, Catalog};
use crate::facts::tree::Tree;
use crate::paths;
use crate::pattern::{path_glob, regex};

pub(crate) const FILE: &str = ".readylint.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// Replaces discovery.
    apps: Vec<String>,
    pub(crate) exclude: Vec<String>,
    /// Paths of stack files to add.
    stacks: Vec<String>,
    pub(crate) gates: Gates,
    pub(crate) external: Vec<External>,
    pub(crate) mute: Vec<Mute>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Gates {
    pub(crate) fail_under: Option<f64>,
    pub(crate) fail_level: Option<u8>,
    pub(crate) fail_on: Option<Vec<FailOn>>,
}

impl Gates {
    /// These gates, with `defaults` for those that are not set.
    pub(crate) fn or(self, defaults: &Self) -> Self {
        Self {
            fail_under: self.fail_under.or(defaults.fail_under),
            fail_level: self.fail_level.or(defaults.fail_level),
            fail_on: self.fail_on.or_else(|| defaults.fail_on.clone()),
        }
    }
}

/// What fails a comparison with a base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FailOn {
    Regression,
    NewGap,
    ScoreDrop,
    LevelDrop,
    /// No comparison gate, whatever the configuration or `--check` would set.
    None,
}

/// What a workflow, action, orb or template from another repository runs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct External {
    pub(crate) uses: toml::Spanned<String>,
    pub(crate) runs: Vec<toml::Spanned<String>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mute {
    pub(crate) signal: String,
    pub(crate) reason: String,
    /// The last day on which it holds.
    #[serde(default, deserialize_with = "date")]
    pub(crate) expires: Option<Date>,
}

/// Takes a TOML date, quoted or not.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(|_| serde::de::Error::custom("`expires` is not a date like 2026-09-01"))
}

impl Mute {
    pub(crate) fn holds_on(&self, day: Date) -> bool {
        self.expires.is_none_or(|last_day| day <= last_day)
    }
}

impl Config {
    /// The configuration of a tree, and the catalog with the stacks that it adds.
    pub(crate) fn read(tree: &Tree<'_>, built_in: &Catalog) -> Result<(Self, Catalog)> {
        let mut catalog = built_in.clone();
        let text = tree.try_text(FILE).ok_or_else(|| anyhow!("{FILE}: it cannot be read as text"))?;
        let config: Self = catalog::read(FILE, &text).map_err(|error| {
            let misplaced = regex!(r"(.*unknown key `fail_(?:under|level|on)`);")
                .captures(&error.to_string())
                .map(|it| it[1].to_owned());
            misplaced.map_or(error, |start| anyhow!("{start}; it belongs under `[gates]`"))
        })?;
        config.validate(tree, built_in).map_err(|problem| anyhow!("{FILE}: {problem}"))?;
        for path in &config.stacks {
            let text = paths::join("", path).and_then(|path| tree.try_text(&path));
            let text = text.ok_or_else(|| anyhow!("{FILE}: the stack file `{path}` is not in the scanned tree"))?;
            let extended = catalog.with_stack(path, &text, &crate::rubric::vocabulary())?;
            // Without code of its own, a stack could only speak for the other languages.
            let is_its_source =
                |file: &&str| extended.stack_of_source(file).is_some() && catalog.stack_of_source(file).is_none();
            if tree.files().iter().any(is_its_source) {
                catalog = extended;
            }
        }
        Ok((config, catalog))
    }

    fn validate(&self, tree: &Tree<'_>, catalog: &Catalog) -> Result<()> {
        if let Some(app) = self.apps.iter().find(|it| paths::join("", it).and_then(|it| tree.directory(&it)).is_none())
        {
            bail!("the app `{app}` is not a directory of the scanned tree");
        }
        if let Some(pattern) = self.exclude.iter().find(|pattern| path_glob(pattern).is_none()) {
            bail!("`{pattern}` in `exclude` is not a valid glob");
        }
        if self.gates.fail_under.is_some_and(|percent| !(0.0..=100.0).contains(&percent)) {
            bail!("`fail_under` must be from 0 to 100");
        }
        if self.gates.fail_level.is_some_and(|level| !(1..=5).contains(&level)) {
            bail!("`fail_level` must be from 1 to 5");
        }
        for mute in &self.mute {
            catalog.signal_named(&mute.signal)?;
            if mute.reason.trim().is_empty() {
                bail!("the mute of `{}` needs a reason", mute.signal);
            }
        }
        Ok(())
    }

    pub(crate) fn app_paths(&self) -> Vec<String> {
        self.apps.iter().filter_map(|app| paths::join("", app)).collect()
    }

    pub(crate) fn corrects_discovery(&self) -> bool {
        !self.apps.is_empty() || !self.exclude.is_empty()
    }
}
