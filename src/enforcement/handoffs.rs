//! What CI runs on a pull request and cannot be read. A change may have handed a check to one of these.

use super::others::{has_a_role, is_chore};
use super::{JobName, scanners, strength};
use crate::catalog::{Role, grammar};
use crate::evidence::{Link, short_hash};
use crate::facts::Facts;
use crate::facts::graph::{CommandLine, Invocation, Kind, is_unknown};
use crate::support::paths;

#[derive(Clone, Debug)]
pub(crate) struct Handoff {
    /// The same wherever it stands, and another once it is given other work.
    pub(crate) fingerprint: String,
    pub(crate) name: String,
    pub(crate) chain: Vec<Link>,
    pub(crate) job: Option<JobName>,
    /// What its name says that it is for.
    pub(crate) purpose: Option<Role>,
    /// Whether a name on the way to it speaks of checking.
    pub(crate) may_check: bool,
    /// Whether it is a script, a task or a program of the repository.
    pub(crate) is_own_code: bool,
    pub(crate) is_published_hook: bool,
}

pub(super) fn all(facts: &Facts<'_>) -> Vec<Handoff> {
    let (graph, ci) = (facts.graph(), facts.ci());
    let mut handoffs = Vec::new();
    for call in ci.calls.iter().filter(|call| call.step.occasions.events().stops_a_pull_request()) {
        let is_known = facts.catalog.action(&call.name).is_some() || facts.catalog.cache(&call.name).is_some();
        if !is_known
            && !call.is_unread
            && call.step.loss.is_none()
            && !is_chore(&call.name)
            && !scanners::is_scanning_action(call)
        {
            let inputs: Vec<&str> = call.inputs.iter().map(|(_, value)| value).collect();
            handoffs.push(Handoff {
                fingerprint: short_hash(&[&call.name, &inputs.join("\n")]),
                name: call.name.clone(),
                chain: call.chain(),
                job: ci.jobs.get(call.job).map(strength::job_name),
                purpose: None,
                may_check: may_check(&call.name),
                is_own_code: call.name.starts_with("./"),
                is_published_hook: false,
            });
        }
    }
    for command in graph.invocations.iter().filter(|it| facts.failing_events(it).stops_a_pull_request()) {
        let Some(content) = hidden_work(facts, command).filter(|_| graph.can_fail(command)) else { continue };
        let name = command.words[..command.words.len().min(2)].join(" ");
        if !is_chore(&name) {
            handoffs.push(Handoff {
                fingerprint: short_hash(&[&command.words.join(" "), &command.directory, &content]),
                name,
                chain: command.chain(),
                job: facts.ci_job_of(command).map(strength::job_name),
                purpose: command.purpose,
                may_check: command.chain().iter().any(|link| may_check(link.written())),
                is_own_code: command.kind != Kind::Program || !command.tools.is_empty(),
                is_published_hook: command.is_hook && command.fetched,
            });
        }
    }
    handoffs
}

fn may_check(name: &str) -> bool {
    grammar().idioms.may_name_a_check.is_match(name)
}

/// `None` where all that the command does is known. Otherwise the committed text that decides it, if there is one.
fn hidden_work<'a>(facts: &Facts<'a>, command: &Invocation<'a>) -> Option<String> {
    if has_a_role(facts, command) || scanners::is_scanner(command) {
        return None;
    }
    let is_hidden = match command.kind {
        Kind::Script => {
            let Some(path) = facts.tree.file(command.program()) else { return Some(String::new()) };
            let text = facts.tree.text(path);
            let is_shell = matches!(paths::extension(path), "sh" | "bash" | "zsh")
                || text.lines().next().is_some_and(|it| it.starts_with("#!") && it.contains("sh"));
            return (!is_shell).then(|| text.to_string());
        }
        Kind::Task => command.is_unread || (command.program() == "nx" && command.words.len() > 1),
        // An image may run anything while it is built.
        Kind::Program if command.program() == "docker" => {
            let files = facts.tree.find_all(&command.directory, &["*Dockerfile*"]);
            return Some(files.into_iter().map(|path| facts.tree.text(path).to_string()).collect());
        }
        Kind::Program => command.tools.iter().all(|tool| tool.roles == [Role::Run]),
        Kind::Utility => {
            let is_open =
                grammar().program(command.program()).has_open_verbs && !CommandLine::parse(&command.words).is_idle();
            let names_a_task = !grammar().is_utility(command.program())
                && command.words.iter().take(2).any(|it| is_unknown(it) || it.contains('*'));
            is_open || names_a_task
        }
        Kind::Dangling => false,
    };
    is_hidden.then(String::new)
}
