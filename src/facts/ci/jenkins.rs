//! A Jenkinsfile, read as one job. A multibranch pipeline builds every branch and pull request.

use std::ops::Range;

use super::{Ci, Environment, Job, Step, Triggers, names_default_branch};
use crate::evidence::Link;
use crate::facts::Facts;
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::code::{Region, Syntax, closing_brace, region_at, string_literals};
use crate::parse::shell::ShellOptions;
use crate::parse::text::LineIndex;
use crate::pattern::{Captures, Match, Regex, regex};

pub(super) fn read<'a>(facts: &Facts<'a>, ci: &mut Ci<'a>) {
    for file in facts.tree.find_all("", &["Jenkinsfile", "Jenkinsfile.*", ".jenkins/Jenkinsfile", "ci/Jenkinsfile"]) {
        let code = facts.code(file);
        if code.trim().is_empty() {
            continue;
        }
        ci.files.push(file);
        let script =
            Script { code: &code, lines: LineIndex::new(&code), strings: Syntax::of_config(file).regions(&code) };
        let link = |pattern: &Regex| {
            pattern
                .find(&code)
                .map(|it| Link::new(file, script.lines.line(it.start()), it.as_str().trim_end_matches(['{', '(', ' '])))
        };
        let mut job = Job::new(file, Link::new(file, 1, "pipeline"));
        job.parallel = link(regex!(r"\b(?:parallel|matrix)\s*[{(]"));
        job.cache = link(regex!(r"\bcache\s*\("));
        job.timeout_minutes = timeout(&code);
        job.steps = script.steps(file);
        if job.steps.is_empty() {
            // With no step of its own, the pipeline is a call into a shared library.
            let call = link(regex!(r"(?m)^[a-z]\w+\s*[({]")).filter(|call| !matches!(&*call.text, "pipeline" | "node"));
            call.into_iter().for_each(|call| ci.add_external(facts, file, call, Triggers::BOTH));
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

struct Script<'c> {
    code: &'c str,
    lines: LineIndex,
    strings: Vec<(Region, Range<usize>)>,
}

impl<'c> Script<'c> {
    /// The blocks that `opening` starts, each with the text of that opening.
    fn blocks(&self, opening: &Regex) -> Vec<(&'c str, Range<usize>)> {
        let block = |found: Match<'c>| {
            Some((found.as_str(), found.start()..closing_brace(self.code.as_bytes(), found.end() - 1)?))
        };
        opening
            .find_iter(self.code)
            .filter(|found| region_at(&self.strings, found.start()).is_none())
            .filter_map(block)
            .collect()
    }

    fn steps<'a>(&self, file: &'a str) -> Vec<Step<'a>> {
        let assignments =
            regex!(r#"(?m)(?:^|[{;])\s*(?:def\s+|env\.)?(\w+)\s*=\s*['"]([^'"\n]*)['"]"#).captures_iter(self.code);
        let environment: Environment = assignments.map(|it| (it[1].to_owned(), it[2].to_owned())).collect();
        let directories = self.blocks(regex!(r"\bdir\s*\([^)]*\)\s*\{"));
        let forgiving =
            self.blocks(regex!(r"\bwarnError\b[^{]*\{|\bcatchError\s*\([^)]*buildResult:\s*'SUCCESS'[^)]*\)\s*\{"));
        let stages = self.blocks(regex!(r"\bstage\s*\([^)]*\)\s*\{\s*(?:agent[^\n]*\s*)?when\s*\{"));
        let calls = regex!(
            r#"(?s)\b(?:sh|bat|powershell|pwsh)\b\s*\(?\s*(?:\w+:\s*(?:true|'[^'\n]*'|"[^"\n]*"),\s*)*?(?:script:\s*)?(?:'''(.*?)'''|"""(.*?)"""|'([^'\n]*)'|"((?:[^"\\\n]|\\.)*)")(?:\s*[,)\n;}]|\s*$)([^\n]*?returnStatus)?"#
        );
        let step = |call: Captures<'_>| {
            let (at, script) = (call.get(0)?.start(), call.iter().skip(1).flatten().next()?);
            let around = directories.iter().filter(|(_, range)| range.contains(&at));
            let guards = stages.iter().filter_map(|(opening, range)| {
                let stage_end = closing_brace(self.code.as_bytes(), range.start)?;
                (range.start..stage_end).contains(&at).then(|| &self.code[range.start + opening.len()..range.end])
            });
            let triggers = guards.map(triggers).try_fold(Triggers::BOTH, |all, one| Some(all.and(one?)))?;
            region_at(&self.strings, at).is_none().then(|| Step {
                scripts: vec![ShellText::new(
                    file,
                    self.lines.line(script.start()),
                    &script.as_str().replace("${env.", "${"),
                )],
                directory: around.flat_map(|(opening, _)| string_literals(opening)).collect::<Vec<_>>().join("/"),
                loss: (call[0].contains("returnStatus") || forgiving.iter().any(|(_, range)| range.contains(&at)))
                    .then(|| Loss::by_setting("catchError", file, self.lines.line(at))),
                shell: ShellOptions::ERREXIT,
                environment: environment.clone(),
                triggers,
                ..Step::default()
            })
        };
        calls.captures_iter(self.code).filter_map(step).collect()
    }
}

/// What a stage's `when` lets through. `None` where it is never true.
fn triggers(when: &str) -> Option<Triggers> {
    let branches: Vec<&str> =
        regex!(r"\bbranch\b[^\n}]*").find_iter(when).flat_map(|it| string_literals(it.as_str())).collect();
    let on_request = when.contains("changeRequest") || branches.iter().any(|it| it.starts_with("PR-"));
    let (is_narrowed, is_negated) = (
        on_request || !branches.is_empty() || regex!(r"\b(?:buildingTag|tag)\b").is_match(when),
        regex!(r"^\s*not\b").is_match(when),
    );
    let named = Triggers {
        pull_request: on_request != is_negated,
        default_push: names_default_branch(&branches) != is_negated,
    };
    (!regex!(r"^\s*expression\s*\{\s*(?:return\s+)?false\s*\}").is_match(when)).then_some(if is_narrowed {
        named
    } else {
        Triggers::BOTH
    })
}
