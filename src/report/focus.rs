//! The part of a monorepo that advice is narrowed to.

use super::{Finding, Report};
use crate::support::paths;

/// Some apps. With none it is the whole repository.
#[derive(Default)]
pub(crate) struct Focus {
    pub(crate) apps: Vec<String>,
}

impl Focus {
    /// The app that a folder lies in, or else the apps that lie in it. The root's app narrows nothing.
    pub(crate) fn on(report: &Report, folder: &str) -> Self {
        let apps = || report.apps.iter().map(|app| &app.path).filter(|app| *app != "." && !folder.is_empty());
        let around = apps().filter(|app| paths::is_within(folder, app)).max_by_key(|app| app.len());
        let inside = || apps().filter(|app| paths::is_within(app, folder)).cloned().collect();
        Self { apps: around.map_or_else(inside, |app| vec![app.clone()]) }
    }

    pub(crate) fn has_app(&self, app: &str) -> bool {
        self.is_whole() || self.apps.iter().any(|it| it == app)
    }

    pub(crate) fn has_path(&self, path: &str) -> bool {
        self.is_whole() || self.apps.iter().any(|app| paths::is_within(path, app))
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.apps.is_empty()
    }

    /// A finding of the whole repository counts where it stands in one of the apps.
    pub(crate) fn has(&self, finding: &Finding) -> bool {
        match &finding.app {
            Some(app) => self.has_app(app),
            None => self.has_path(finding.location.as_ref().map_or("", |place| &place.path)),
        }
    }
}
