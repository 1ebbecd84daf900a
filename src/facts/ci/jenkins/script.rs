//! The shell steps of a Jenkinsfile, with the blocks around each.

use std::ops::Range;

use super::when;
use crate::facts::ci::condition::{Condition, Dialect};
use crate::facts::ci::occasions::Occasions;
use crate::facts::ci::{Environment, MAX_ITEMS, Step, shell_of};
use crate::facts::loss::Loss;
use crate::facts::tasks::ShellText;
use crate::parse::code::{Region, Syntax, closing_brace, region_at, string_literals};
use crate::parse::shell::ShellOptions;
use crate::parse::text::LineIndex;
use crate::pattern::{Match, Regex, has_word, regex};

pub(super) struct Script<'a, 'c> {
    file: &'a str,
    code: &'c str,
    pub(super) lines: LineIndex,
    strings: Vec<(Region, Range<usize>)>,
}

struct Block<'c> {
    /// Up to and with its `{`.
    opening: &'c str,
    range: Range<usize>,
}

impl Block<'_> {
    fn body(&self) -> Range<usize> {
        self.range.start + self.opening.len()..self.range.end - 1
    }
}

impl<'a, 'c> Script<'a, 'c> {
    pub(super) fn new(file: &'a str, code: &'c str) -> Self {
        Self { file, code, lines: LineIndex::new(code), strings: Syntax::of_config(file).regions(code) }
    }

    fn blocks(&self, opening: &Regex) -> Vec<Block<'c>> {
        let block = |found: Match<'c>| {
            let end = closing_brace(self.code.as_bytes(), found.end() - 1)?;
            Some(Block { opening: found.as_str(), range: found.start()..end })
        };
        let in_code = opening.find_iter(self.code).filter(|found| region_at(&self.strings, found.start()).is_none());
        in_code.take(MAX_ITEMS).filter_map(block).collect()
    }

    pub(super) fn steps(&self, occasions: &Occasions) -> Vec<Step<'a>> {
        let assignments =
            regex!(r#"(?m)(?:^|[{;])\s*(?:def\s+|env\.)?(\w+)\s*=\s*['"]([^'"\n]*)['"]"#).captures_iter(self.code);
        let environment: Environment = assignments.map(|it| (it[1].to_owned(), it[2].to_owned())).collect();
        let directories = self.blocks(regex!(r"\bdir\s*\([^)]*\)\s*\{"));
        let (guards, forgiving) = (self.guards(occasions), self.forgiving_blocks());
        // `sh 'make'`, or `sh(label: 'Build', script: """make""", returnStatus: true)`.
        let calls = regex!(
            r#"(?s)\b(?:sh|bat|powershell|pwsh)\b\s*\(?\s*(?:\w+:\s*(?:true|false|'[^'\n]*'|"[^"\n]*"),\s*)*?(?:script:\s*)?(?:'''(.*?)'''|"""(.*?)"""|'([^'\n]*)'|"((?:[^"\\\n]|\\.)*)")(?:\s*,[^\n]*?returnStatus:\s*true|\s*[,)\n;}]|\s*$)"#
        );
        let mut steps = Vec::new();
        for call in calls.captures_iter(self.code) {
            let (Some(whole), Some(script)) = (call.get(0), call.iter().skip(1).flatten().next()) else { continue };
            let at = whole.start();
            if region_at(&self.strings, at).is_some() {
                continue;
            }
            let mut occasions = occasions.clone();
            for (_, allowed) in guards.iter().filter(|(range, _)| range.contains(&at)) {
                occasions = occasions.after(allowed);
            }
            let around = directories.iter().filter(|block| block.range.contains(&at));
            let caught = forgiving.iter().find(|(range, _)| range.contains(&at)).map(|(_, loss)| loss.clone());
            let text = script.as_str().replace("${env.", "${");
            steps.push(Step {
                scripts: vec![ShellText::new(self.file, self.lines.line(script.start()), &text)],
                directory: around.flat_map(|block| string_literals(block.opening)).collect::<Vec<_>>().join("/"),
                loss: self.ignored_status(whole).or(caught),
                shell: shell(whole.as_str(), &text),
                environment: environment.clone(),
                occasions,
                ..Step::default()
            });
        }
        steps
    }

    /// The stretches of code under a condition, each with the occasions on which that may hold.
    fn guards(&self, occasions: &Occasions) -> Vec<(Range<usize>, Occasions)> {
        let mut guards = Vec::new();
        let stages = self.blocks(regex!(r"\bstage\s*\([^)]*\)\s*\{"));
        for directive in self.blocks(regex!(r"\bwhen\s*\{")) {
            if let Some(stage) = stages.iter().rev().find(|stage| stage.range.contains(&directive.range.start)) {
                let condition = when::parse(&self.code[directive.body()]);
                guards.push((stage.range.clone(), occasions.when(&condition, when::value)));
            }
        }
        for block in self.blocks(regex!(r"\bif\s*\([^{}\n]*\)\s*\{")) {
            let condition = Condition::parse(Dialect::Plain, &block.opening["if".len()..block.opening.len() - 1]);
            guards.push((block.body(), occasions.when(&condition, when::value)));
        }
        guards
    }

    /// The stretches of code whose failure does not fail the build.
    fn forgiving_blocks(&self) -> Vec<(Range<usize>, Loss)> {
        let loss = |setting: &str, at: usize| Loss::by_setting(setting, self.file, self.lines.line(at));
        let mut forgiving = Vec::new();
        // By default `catchError` goes on, but fails the build.
        let keeps_result =
            regex!(r#"\bcatchError\s*\([^)]*buildResult:\s*(?:['"](?:SUCCESS|UNSTABLE)['"]|null)[^)]*\)\s*\{"#);
        for (setting, opening) in [("catchError", keeps_result), ("warnError", regex!(r"\bwarnError\b[^{]*\{"))] {
            for block in self.blocks(opening) {
                forgiving.push((block.body(), loss(setting, block.range.start)));
            }
        }
        let handlers = self.blocks(regex!(r"\bcatch\s*\([^)]*\)\s*\{"));
        for attempt in self.blocks(regex!(r"\btry\s*\{")) {
            let next = self.code.len() - self.code[attempt.range.end..].trim_start().len();
            let Some(handler) = handlers.iter().find(|handler| handler.range.start == next) else { continue };
            // A handler that only prints cannot pass the failure on. Any other might.
            let only_prints =
                |line: &str| regex!(r"^\s*(?:(?:echo|println|print|unstable)\b[^;]*;?\s*)?$").is_match(line);
            if self.code[handler.body()].lines().all(only_prints) {
                forgiving.push((attempt.body(), loss("catch", next)));
            }
        }
        forgiving
    }

    /// With `returnStatus`, a failure counts only if the script looks at the status.
    fn ignored_status(&self, call: Match<'_>) -> Option<Loss> {
        let setting = regex!(r"returnStatus:\s*true").find(call.as_str())?;
        let before = self.code[..call.start()].rsplit(['\n', '{', ';']).next().unwrap_or_default().trim();
        let is_used = match regex!(r"(\w+)\s*=$").captures(before) {
            Some(assignment) => has_word(&self.code[call.end()..], &assignment[1]),
            None => !before.is_empty(),
        };
        let line = self.lines.line(call.start() + setting.start());
        (!is_used).then(|| Loss::by_setting("returnStatus", self.file, line))
    }
}

/// `sh` runs a script with `-xe`, unless the script's first line names its own interpreter.
fn shell(call: &str, script: &str) -> ShellOptions {
    if call.starts_with("bat") {
        return ShellOptions::CMD;
    }
    if !call.starts_with("sh") {
        return ShellOptions::POWERSHELL;
    }
    match script.strip_prefix("#!") {
        // In a one-line string, the line ends at a written `\n`.
        Some(rest) => shell_of(rest.split(['\n', '\\']).next().unwrap_or_default()),
        None => ShellOptions::ERREXIT,
    }
}
