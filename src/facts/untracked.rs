//! Paths that are absent from the tree on purpose.

use std::sync::Arc;

use super::Declarations;
use crate::pattern::{IgnoreRules, regex};
use crate::support::paths;

const MAX_IGNORE_RULES: usize = 10_000;

/// Whether a path is one that an install or a build creates.
pub(crate) fn is_generated(path: &str) -> bool {
    let generated = regex!(
        r"(?:^|/)(?:node_modules|vendor|\.?venv|\.?env|\.tox|target|dist|build|out|_build|obj|\.bin|tmp|artifacts|\.next|\.output)/"
    );
    generated.is_match(path)
}

/// Whether a path is of one person's own settings, or of the notes that each release uses up.
pub(crate) fn comes_and_goes(path: &str) -> bool {
    regex!(r"\.local(?:\.md|\.json)?$|(?:^|/)(?:\.changeset|changelog\.d|newsfragments|\.changes)(?:/|$)")
        .is_match(path)
}

/// A line of a `.gitignore`.
pub(super) struct Rule {
    text: String,
    /// A path that it matches has all of these.
    words: Vec<String>,
}

impl<'a> Declarations<'a> {
    /// Whether a committed `.gitignore` ignores a file at this path.
    pub(crate) fn is_ignored(&self, path: &str) -> bool {
        self.ignored_by_git.get(path.to_owned(), || self.rule_ignoring(path).is_some())
    }

    /// The nearest `.gitignore` that ignores a file at this path, and its rule.
    pub(crate) fn rule_ignoring(&self, path: &str) -> Option<(&'a str, String)> {
        paths::upward(paths::parent(path)).find_map(|dir| {
            let file = self.tree.file_at(dir, ".gitignore")?;
            Some((file, self.rule_for(file, paths::strip(path, paths::parent(file)).unwrap_or(path))?))
        })
    }

    /// Compiling all the rules would take far longer than picking those whose words the path has.
    fn rule_for(&self, file: &'a str, path: &str) -> Option<String> {
        let all = self.ignore_files.get(file, || self.rules_in(file).into());
        let likely = all.iter().filter(|rule| rule.words.iter().all(|word| path.contains(word)));
        let rules = likely.map(|rule| rule.text.as_str()).collect::<Vec<_>>().join("\n");
        let compiled = self.ignore_rules.get(rules.clone(), || Arc::new(IgnoreRules::new(rules.lines())));
        compiled.rule_for(path).map(str::to_owned)
    }

    fn rules_in(&self, file: &str) -> Vec<Rule> {
        let text = self.tree.text(file);
        if text.lines().nth(MAX_IGNORE_RULES).is_some() {
            let message = "it has more than the limit of 10,000 lines; the rest are not read";
            self.tree.warn(file, MAX_IGNORE_RULES + 1, message);
        }
        let rule = |line: &str| {
            let literal = line.trim().trim_start_matches('!').split(['[', '{', '\\']).next().unwrap_or_default();
            let words = literal.split(['/', '*', '?']).filter(|it| !it.is_empty()).map(str::to_owned).collect();
            Rule { text: line.to_owned(), words }
        };
        text.lines()
            .take(MAX_IGNORE_RULES)
            .filter(|it| !it.trim().is_empty() && !it.starts_with('#'))
            .map(rule)
            .collect()
    }

    /// Whether a file or a folder at this path would not be committed here.
    pub(crate) fn is_kept_out(&self, path: &str) -> bool {
        let inside = paths::child(path, "0");
        self.tree.is_in_submodule(path)
            || paths::is_within(path, ".git")
            || self.is_ignored(path)
            || self.is_ignored(&inside)
    }
}
