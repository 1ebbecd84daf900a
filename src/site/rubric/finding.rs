//! What was found for one criterion.

use serde::Serialize;

use crate::site::Site;
use crate::site::page::Page;
use crate::site::probe::{Document, Probe};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Value {
    Absent,
    Partial,
    Met,
    NotApplicable,
    Unassessed,
}

impl Value {
    pub(super) fn number(self) -> Option<f64> {
        [0.0, 0.5, 1.0].get(self as usize).copied()
    }

    /// Met for all, partial for some.
    pub(super) fn of_share(met: usize, all: usize) -> Self {
        match met {
            0 => Self::Absent,
            _ if met == all => Self::Met,
            _ => Self::Partial,
        }
    }
}

#[derive(Clone)]
pub(super) struct Finding {
    pub(super) value: Value,
    pub(super) note: String,
    /// An address.
    pub(super) evidence: Option<String>,
}

impl Finding {
    pub(super) fn new(value: Value, note: impl Into<String>) -> Self {
        Self { value, note: note.into(), evidence: None }
    }

    pub(super) fn unassessed(note: impl Into<String>) -> Self {
        Self::new(Value::Unassessed, note)
    }

    pub(super) fn at(self, address: String) -> Self {
        Self { evidence: Some(address), ..self }
    }

    /// `judge` decides for a document that is there.
    pub(super) fn of<T>(probe: &Probe<T>, judge: impl FnOnce(&Document<T>) -> Self) -> Self {
        match probe {
            Probe::Found(document) => judge(document).at(document.address()),
            Probe::Absent(cause, address) => Self::new(Value::Absent, cause).at(address.clone()),
            Probe::Failed(cause) | Probe::Unknown(cause) => Self::unassessed(cause),
        }
    }

    /// Met where all are, absent where all are, and otherwise partial. The first that falls short is the evidence.
    pub(super) fn over(findings: impl IntoIterator<Item = Self>) -> Self {
        let (scored, others): (Vec<Self>, Vec<Self>) = findings.into_iter().partition(|it| it.value.number().is_some());
        let Some(shown) = scored.iter().find(|it| it.value != Value::Met).or(scored.first()) else {
            let doubt = others.iter().find(|it| it.value == Value::Unassessed).or(others.first());
            return doubt.cloned().unwrap_or_else(|| Self::unassessed("No page was read."));
        };
        let met = scored.iter().filter(|it| it.value == Value::Met).count();
        let value = if scored.iter().all(|it| it.value == shown.value) { shown.value } else { Value::Partial };
        Self {
            value,
            note: format!("Met by {met} of {} pages. {}", scored.len(), shown.note).trim_end().to_owned(),
            ..shown.clone()
        }
    }

    pub(super) fn over_pages(site: &Site, judge: impl Fn(&Document<Page>) -> Self) -> Self {
        Self::over(site.pages().map(|page| judge(page).at(page.address())))
    }

    /// Like `over_pages`, for what a browser shows. A shell that was not rendered shows nothing yet.
    pub(super) fn over_shown(site: &Site, judge: impl Fn(&Page, &Page) -> Self) -> Self {
        Self::over_pages(site, |page| {
            let is_home = site.home.found().is_some_and(|home| std::ptr::eq(home, page));
            let shown = site.shown_home().filter(|_| is_home).unwrap_or(&page.content);
            if shown.is_shell() && (!is_home || site.is_render_in_doubt()) {
                return Self::unassessed("The page is empty until its scripts have run.");
            }
            judge(shown, &page.content)
        })
    }
}
