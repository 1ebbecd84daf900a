//! A Jenkinsfile, read as one job. A multibranch pipeline builds every branch and pull request.

mod script;
mod when;

use script::Script;

use super::{Ci, Job, Provider, Step};
use crate::evidence::Link;
use crate::facts::Declarations;
use crate::pattern::{Regex, regex};

pub(super) fn read<'a>(facts: &Declarations<'a>, ci: &mut Ci<'a>) {
    for file in facts.tree.find_all("", &["Jenkinsfile", "Jenkinsfile.*", ".jenkins/Jenkinsfile", "ci/Jenkinsfile"]) {
        if facts.is_blank(file) {
            continue;
        }
        let code = facts.code(file);
        ci.files.push(file);
        let script = Script::new(file, &code);
        let occasions = when::all_occasions(&code);
        let link = |pattern: &Regex| {
            pattern
                .find(&code)
                .map(|it| Link::new(file, script.lines.line(it.start()), it.as_str().trim_end_matches(['{', '(', ' '])))
        };
        let mut job = Job::new(Provider::Jenkins, file, Link::new(file, 1, "pipeline"));
        job.parallel = link(regex!(r"\b(?:parallel|matrix)\s*[{(]"));
        job.cache = link(regex!(r"\bcache\s*\("));
        job.timeout_minutes = timeout(&code);
        job.steps = script.steps(&occasions);
        if job.steps.is_empty() {
            // With no step of its own, the pipeline is a call into a shared library.
            let call = link(regex!(r"(?m)^[a-z]\w+\s*[({]")).filter(|call| !matches!(&*call.text, "pipeline" | "node"));
            if let Some(call) = call {
                ci.add_external(facts, Job::new(Provider::Jenkins, file, call), &Step { occasions, ..Step::default() });
            }
        }
        ci.jobs.push(job);
    }
}

/// The timeout in the pipeline's own `options`, which come before its stages.
fn timeout(code: &str) -> Option<f64> {
    let head = &code[..regex!(r"\bstages?\s*[{(]").find(code)?.start()];
    let arguments = regex!(r"\btimeout\s*\(([^)]*)\)").captures(head)?.get(1)?.as_str();
    let unit = [("HOURS", 60.0), ("SECONDS", 1.0 / 60.0), ("DAYS", 1440.0)]
        .into_iter()
        .find(|(name, _)| arguments.contains(name));
    Some(regex!(r"\d+").find(arguments)?.as_str().parse::<f64>().ok()? * unit.map_or(1.0, |(_, minutes)| minutes))
}
