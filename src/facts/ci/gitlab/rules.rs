//! When each GitLab job runs and whether it may fail, going by `rules`, `when`, `allow_failure` and `needs`.

use std::collections::BTreeMap;

use super::config::{Pipeline, Placed};
use super::policy;
use super::variables::value;
use crate::facts::ci::condition::{Condition, Dialect};
use crate::facts::ci::job_order::{Needs, needed_first};
use crate::facts::ci::occasions::{Occasion, Occasions};
use crate::facts::ci::path_filter::PathFilter;
use crate::facts::ci::{Event, MAX_ITEMS};
use crate::facts::loss::Loss;
use crate::parse::Node;

/// The occasions on which a job's failure has the same fate. Rules can let it fail on some and not on others.
pub(super) struct Share {
    pub(super) occasions: Occasions,
    pub(super) loss: Option<Loss>,
}

/// A rule, with the job's own settings filled in where it has none.
struct Rule<'n> {
    condition: Option<Condition>,
    changes: Vec<&'n str>,
    /// It asks about files, which may or may not be there or be changed.
    depends_on_files: bool,
    when: &'n str,
    loss: Option<Loss>,
}

/// Each job by its name. One that never runs has no shares.
pub(super) fn shares_of_jobs<'n>(
    pipeline: &Pipeline<'n, '_>,
    occasions: &Occasions,
    is_incomplete: bool,
) -> BTreeMap<&'n str, Vec<Share>> {
    let has_workflow_rules = pipeline.key("workflow", "rules").is_some();
    let started: Occasions = if has_workflow_rules {
        let rules = rules_of(pipeline, "workflow");
        occasions.iter().filter_map(|occasion| decide(&rules, occasion)).map(|(occasion, _)| occasion).collect()
    } else {
        occasions.clone()
    };
    // One more than the limit, so that the caller notices it.
    let jobs: Vec<Needs<'n>> = pipeline
        .job_names()
        .take(MAX_ITEMS + 1)
        .map(|name| Needs { name, needs: required_jobs(pipeline, name) })
        .collect();
    let mut decided: BTreeMap<&'n str, Vec<Share>> = BTreeMap::new();
    for index in needed_first(&jobs) {
        let name = jobs[index].name;
        let mut candidates = started.clone();
        if pipeline.key(name, "rules").is_none() {
            let (only, except) = (pipeline.node(name, "only"), pipeline.node(name, "except"));
            candidates = policy::allowed(&candidates, only, except, has_workflow_rules);
        }
        // What is not read may give a needed job other rules.
        if !is_incomplete {
            for needed in jobs[index].needs.iter().filter_map(|needed| decided.get(needed)) {
                candidates = candidates.after(&needed.iter().flat_map(|it| it.occasions.iter().cloned()).collect());
            }
        }
        decided.insert(name, shares(&rules_of(pipeline, name), &candidates));
    }
    decided
}

/// The jobs of the same pipeline without which it cannot run.
fn required_jobs<'n>(pipeline: &Pipeline<'n, '_>, name: &str) -> Vec<&'n str> {
    // A rule may replace the list.
    if pipeline.items(pipeline.key(name, "rules")).iter().any(|(_, rule)| rule["needs"].exists()) {
        return Vec::new();
    }
    let needs = pipeline.items(pipeline.key(name, "needs")).into_iter().map(|(_, need)| need);
    needs
        .filter(|need| !need["optional"].is_true() && !need["project"].exists() && !need["pipeline"].exists())
        .filter_map(|need| need["job"].or(need).text())
        .collect()
}

fn shares(rules: &[Rule<'_>], candidates: &Occasions) -> Vec<Share> {
    let mut groups: Vec<(&Option<Loss>, Vec<Occasion>)> = Vec::new();
    for (occasion, rule) in candidates.iter().filter_map(|occasion| decide(rules, occasion)) {
        match groups.iter_mut().find(|(loss, _)| **loss == rule.loss) {
            Some((_, occasions)) => occasions.push(occasion),
            None => groups.push((&rule.loss, vec![occasion])),
        }
    }
    let share = |(loss, occasions): (&Option<Loss>, Vec<Occasion>)| Share {
        occasions: occasions.into_iter().collect(),
        loss: loss.clone(),
    };
    groups.into_iter().map(share).collect()
}

/// The first rule that matches decides. Where several may be that one, the job gets the benefit of the doubt.
fn decide<'r, 'n>(rules: &'r [Rule<'n>], occasion: &Occasion) -> Option<(Occasion, &'r Rule<'n>)> {
    let mut possible = Vec::new();
    for rule in rules {
        let holds = rule.condition.as_ref().map_or(Some(true), |it| it.holds(&|name| value(occasion, name)));
        if holds != Some(false) && rule.when != "never" {
            possible.push(rule);
        }
        if holds == Some(true) && !rule.depends_on_files {
            break;
        }
    }
    let best = *possible.iter().min_by_key(|rule| (rule.waits_for().is_some(), rule.loss.is_some()))?;
    if let Some(event) = best.waits_for() {
        return Some((occasion.waiting_for(event), best));
    }
    possible.retain(|rule| rule.waits_for().is_none());
    if possible.iter().any(|rule| rule.changes.is_empty()) {
        return Some((occasion.clone(), best));
    }
    let changes: Vec<&str> = possible.iter().flat_map(|rule| rule.changes.iter().copied()).collect();
    Some((occasion.clone().with_paths(PathFilter::only(&changes).as_ref()), best))
}

impl Rule<'_> {
    fn waits_for(&self) -> Option<Event> {
        match self.when {
            "manual" => Some(Event::Manual),
            "on_failure" => Some(Event::Other),
            _ => None,
        }
    }
}

/// A job with no `rules` has one that always matches.
fn rules_of<'n>(pipeline: &Pipeline<'n, '_>, name: &str) -> Vec<Rule<'n>> {
    let mut written = pipeline.items(pipeline.key(name, "rules"));
    if written.is_empty() {
        written.push(("", Node::absent()));
    }
    let (job_when, job_allows) = (pipeline.key(name, "when"), pipeline.key(name, "allow_failure"));
    let mut rules = Vec::new();
    for (file, rule) in written {
        let own = |key: &str| Some((file, &rule[key])).filter(|(_, node)| node.exists());
        let loss = match own("allow_failure").or(job_allows) {
            Some(setting) => allowed_failure(setting),
            // A job that is manual by its own `when`, and not by a rule's, may fail by default.
            None => job_when
                .filter(|(_, when)| when.str() == "manual" && own("when").is_none())
                .map(|(file, when)| Loss::by_setting("when: manual", file, when.line)),
        };
        rules.push(Rule {
            condition: rule["if"].text().map(|text| Condition::parse(Dialect::Plain, text)),
            changes: changed_paths(pipeline, (file, &rule["changes"])),
            depends_on_files: rule["changes"].exists() || rule["exists"].exists(),
            when: own("when").or(job_when).map_or("on_success", |(_, when)| when.str()),
            loss,
        });
    }
    rules
}

/// Empty where a part of the list cannot be read, which stands for any change.
fn changed_paths<'n, 'a>(pipeline: &Pipeline<'n, 'a>, (file, changes): Placed<'n, 'a>) -> Vec<&'n str> {
    let paths = changes["paths"].or(changes);
    if paths.items().iter().any(|item| item.is_map() && pipeline.items(Some((file, item))).is_empty()) {
        return Vec::new();
    }
    pipeline.items(Some((file, paths))).into_iter().filter_map(|(_, path)| path.text()).collect()
}

/// A check that finds something nearly always exits with 1, so other codes excuse only crashes and the like.
fn allowed_failure((file, setting): Placed<'_, '_>) -> Option<Loss> {
    let codes = &setting["exit_codes"];
    if codes.texts().contains(&"1") {
        return Some(Loss::by_setting("allow_failure:exit_codes", file, codes.line));
    }
    setting.is_true().then(|| Loss::by_setting("allow_failure", file, setting.line))
}
