//! `readylint --fix`.

use std::path::Path;

use anyhow::Result;
use jiff::civil::Date;

use crate::catalog::Catalog;
use crate::checks::Checker;
use crate::config::Gates;
use crate::fix::{self, Fixer, Repository, Request};
use crate::git::Git;
use crate::report::Report;
use crate::scan::{Policy, Rules, Scanner};
use crate::snapshot::{Selection, Target};

pub(super) struct Job<'j> {
    pub(super) path: &'j Path,
    pub(super) selection: Selection<'j>,
    pub(super) as_of: Date,
    pub(super) checker: Option<&'j Checker>,
    pub(super) policy: &'j Policy,
    pub(super) request: Request,
    pub(super) open_prs: bool,
    /// The Action's own git and token.
    pub(super) access: Option<(Git, Option<String>)>,
}

pub(super) struct Fixed {
    pub(super) report: Report,
    /// The gates that the configuration sets.
    pub(super) gates: Gates,
    /// Pushes and API calls that did not go through. The report is still worth having.
    pub(super) refusals: Vec<String>,
}

impl Job<'_> {
    #[cfg_attr(not(feature = "online"), expect(unused_mut, unused_variables))]
    pub(super) fn run(mut self) -> Result<Fixed> {
        anyhow::ensure!(cfg!(feature = "online") || !self.open_prs, super::OFFLINE);
        let target = Target::at(self.path)?;
        let snapshot = target.open(self.selection)?;
        let rules = Rules::of(&*snapshot, Catalog::built_in())?.under(self.policy);
        if let Some((top, true)) = target.top() {
            crate::snapshot::ensure_no_pipe_of_rules(&top)?;
        }
        let (git, token) = self.access.unzip();
        let repository = target.top().map(|(top, has_work_tree)| Repository {
            git: git.unwrap_or_else(|| Git::at(&top)).in_folder(&top),
            has_work_tree,
        });
        let destination = fix::destination(repository.as_ref(), &*snapshot, &self.request)?;
        #[cfg(feature = "online")]
        let publisher = destination
            .ok()
            .filter(|_| self.open_prs)
            .map(|it| crate::github::pulls::Publisher::connect(it, token.flatten()));
        #[cfg(feature = "online")]
        if let Some(Ok(Some(publisher))) = &publisher {
            self.request.published.clone_from(&publisher.published);
        }
        let scanner = Scanner { name: &target.name, as_of: self.as_of, checker: self.checker };
        let fixer = Fixer { scanner, rules: &rules, repository: repository.as_ref(), request: &self.request };
        let (mut report, mut refusals) = (fixer.run(snapshot, destination)?, Vec::new());
        for proposal in
            report.proposals.iter().flatten().filter(|it| self.request.accepted.iter().any(|asked| asked.id == it.id))
        {
            super::output::tell(
                "warning",
                &crate::report::shown::printable(&format!(
                    "{} was accepted and is on no branch. {}",
                    proposal.id,
                    report
                        .notes
                        .last()
                        .filter(|_| !proposal.reason.starts_with("Withdrawn"))
                        .unwrap_or(&proposal.reason)
                )),
            );
        }
        #[cfg(feature = "online")]
        match publisher {
            Some(Ok(Some(publisher))) => refusals = publisher.publish(&mut report),
            Some(Ok(None)) => report.notes.push("There is no remote, so the branches stay local.".to_owned()),
            Some(Err(error)) => {
                refusals.push(format!("the branches are kept in this clone, and none was pushed: {error:#}"))
            }
            None => {}
        }
        let gates = rules.config.gates.clone();
        crate::support::freeing::discard(rules);
        Ok(Fixed { report, gates, refusals })
    }
}

/// After the report has been delivered.
pub(super) fn fail_for(refusals: &[String]) -> Result<()> {
    let Some((last, others)) = refusals.split_last() else { return Ok(()) };
    others.iter().for_each(|it| super::output::tell("error", &crate::report::shown::printable(it)));
    anyhow::bail!("{last}")
}
