//! A set of new and changed files, and its unified diff.

use std::collections::{BTreeMap, BTreeSet};

use similar::TextDiff;

use super::line_endings;
use crate::facts::Facts;
use crate::facts::docs::is_page;
use crate::facts::layout;
use crate::parse::text::LineIndex;
use crate::pattern::regex;
use crate::secrets;
use crate::snapshot::{Overlay, Snapshot};
use crate::support::paths;

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Patch {
    pub(super) files: BTreeMap<String, File>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct File {
    /// `None` for a new file.
    pub(super) before: Option<String>,
    pub(super) after: String,
    pub(super) executable: bool,
    /// Its former path, in the same folder.
    pub(super) renamed_from: Option<String>,
}

impl Patch {
    /// `None` where the path is taken, in any letter case, or lies behind something that is no directory.
    pub(super) fn create(&mut self, facts: &Facts<'_>, path: &str, text: String) -> Option<()> {
        let is_in_the_way =
            |taken: &str| paths::segments(taken).zip(paths::segments(path)).all(|(a, b)| a.eq_ignore_ascii_case(b));
        // The byte at which the shorter one ends rules nearly every entry out.
        let may_be = |taken: &str| {
            let last = taken.len().min(path.len()).saturating_sub(1);
            taken.as_bytes().get(last).map(u8::to_ascii_lowercase)
                == path.as_bytes().get(last).map(u8::to_ascii_lowercase)
        };
        let is_taken = facts.tree.snapshot().entries().iter().any(|it| may_be(&it.path) && is_in_the_way(&it.path));
        let executable = text.starts_with("#!");
        let after = if !executable && is_page(path) && line_endings::stores_crlf(facts) {
            text.replace('\n', "\r\n")
        } else {
            text
        };
        let file = File { before: None, executable, after, renamed_from: None };
        (!is_taken && is_plain(path) && *self.files.entry(path.to_owned()).or_insert(file.clone()) == file)
            .then_some(())
    }

    /// `change` sees and gives `\n` and no byte order mark, and the file keeps its own. A test is never edited.
    pub(super) fn edit(
        &mut self,
        facts: &Facts<'_>,
        path: &str,
        change: impl FnOnce(&str) -> Option<String>,
    ) -> Option<()> {
        let path = facts.tree.file(path).unwrap_or(path);
        if !is_plain(path) || (layout::is_code(facts.catalog, path) && layout::is_test(facts.catalog, path)) {
            return None;
        }
        let mut file = self.files.get(path).cloned().or_else(|| File::unchanged(facts, path))?;
        let body = file.after.trim_start_matches('\u{feff}');
        let (mark, plain) = (&file.after[..file.after.len() - body.len()], body.replace("\r\n", "\n"));
        let ending = if body.contains('\r') { "\r\n" } else { "\n" };
        // Mixed line endings would not survive, and every line would show as changed.
        if plain.contains('\r') || plain.replace('\n', ending) != body {
            return None;
        }
        file.after = format!("{mark}{}", change(&plain)?.replace('\n', ending));
        if file.before.as_ref() != Some(&file.after) {
            self.files.insert(path.to_owned(), file);
        }
        Some(())
    }

    /// Adds `text` at the end of a file, after `gap` line ends. Text that is there already is not repeated.
    pub(super) fn append(&mut self, facts: &Facts<'_>, path: &str, gap: usize, text: &str) -> Option<()> {
        if facts.tree.file(path).is_none() && !self.files.contains_key(path) {
            return self.create(facts, path, text.to_owned());
        }
        self.edit(facts, path, |whole| {
            let old = if matches!(paths::extension(path), "yml" | "yaml") { yaml_content(whole) } else { whole };
            let ends = old.len() - old.trim_end_matches('\n').len();
            let missing = if old.is_empty() { 0 } else { gap.saturating_sub(ends) };
            let added = if old.ends_with(text) { String::new() } else { "\n".repeat(missing) + text };
            Some(format!("{old}{added}{}", &whole[old.len()..]))
        })
    }

    /// Gives a file another name in its folder.
    pub(super) fn rename(&mut self, facts: &Facts<'_>, from: &str, to: &str) -> Option<()> {
        let is_free = facts.tree.resolve(to).is_none() && !self.files.contains_key(to);
        let is_own_file = facts.tree.file(from) == Some(from) && !self.files.contains_key(from);
        if !(is_free && is_own_file && is_plain(from) && paths::parent(from) == paths::parent(to)) {
            return None;
        }
        let file = File { renamed_from: Some(from.to_owned()), ..File::unchanged(facts, from)? };
        self.files.insert(to.to_owned(), file);
        Some(())
    }

    /// Takes in a patch that was made on top of this one.
    pub(super) fn extend(&mut self, later: &Self) {
        for (path, file) in &later.files {
            let mut file = file.clone();
            if let Some(earlier) = self.files.remove(file.renamed_from.as_ref().unwrap_or(path)) {
                file.renamed_from = earlier.renamed_from.or(file.renamed_from).filter(|_| earlier.before.is_some());
                file.before = earlier.before;
            }
            self.files.insert(path.clone(), file);
        }
    }

    pub(super) fn paths(&self) -> Vec<String> {
        self.files.keys().cloned().collect()
    }

    pub(super) fn over<'s>(&self, snapshot: &'s dyn Snapshot) -> Overlay<'s> {
        let files =
            self.files.iter().map(|(path, file)| (path.clone(), file.after.clone().into_bytes(), file.executable));
        let renames = self.files.iter().filter_map(|(path, file)| Some((file.renamed_from.as_deref()?, path.as_str())));
        Overlay::new(snapshot, renames, files)
    }

    /// In the form of `git diff`. `None` where it cannot both apply and keep a credential to itself.
    pub(super) fn diff(&self) -> Option<String> {
        self.files.iter().map(|(path, file)| file.diff(path)).collect()
    }

    /// Whether it sets a rule to `warn`.
    pub(super) fn adds_a_warning(&self) -> bool {
        let count = |text: &str| regex!(r#"["']warn["']"#).find_iter(text).count();
        self.files.values().any(|file| count(&file.after) > count(file.before.as_deref().unwrap_or_default()))
    }

    /// Whether it would copy a credential into a file that does not hold it yet.
    pub(super) fn spreads_a_credential(&self) -> bool {
        self.files.values().any(|file| {
            let before = file.before.as_deref().unwrap_or_default();
            secrets::find(&file.after).into_iter().any(|range| !before.contains(&file.after[range]))
        })
    }
}

impl File {
    fn unchanged(facts: &Facts<'_>, path: &str) -> Option<Self> {
        let text = String::from_utf8(facts.tree.bytes(path)?).ok().filter(|text| !text.contains('\0'))?;
        let executable = facts.tree.is_executable(path);
        Some(Self { before: Some(text.clone()), after: text, executable, renamed_from: None })
    }

    pub(super) fn mode(&self) -> &'static str {
        if self.executable { "100755" } else { "100644" }
    }

    /// With as much context as shows no credential. `git apply` refuses a hunk that has none.
    fn diff(&self, path: &str) -> Option<String> {
        let before = self.before.as_deref().unwrap_or_default();
        // A tab ends a name that has spaces.
        let end = if path.contains(' ') { "\t" } else { "" };
        let former = self.renamed_from.as_deref().unwrap_or(path);
        let (mode, old) = match self.before {
            Some(_) if former != path => {
                (format!("rename from {former}\nrename to {path}\n"), format!("a/{former}{end}"))
            }
            Some(_) => (String::new(), format!("a/{path}{end}")),
            None => (format!("new file mode {}\n", self.mode()), "/dev/null".to_owned()),
        };
        let (changes, secret_lines) = (TextDiff::from_lines(before, &self.after), lines_with_credentials(before));
        (1..=3).rev().find_map(|context| {
            let mut shown_lines = changes.grouped_ops(context).into_iter().flatten().flat_map(|op| op.old_range());
            if shown_lines.any(|line| secret_lines.contains(&line)) {
                return None;
            }
            let hunks =
                changes.unified_diff().context_radius(context).header(&old, &format!("b/{path}{end}")).to_string();
            // Masking on the way out would change a line, and the diff would no longer apply.
            let mut pieces = hunks.split(['\n', '\t']).chain([hunks.as_str()]);
            let stays_whole = pieces.all(|piece| secrets::find(piece).is_empty());
            stays_whole.then(|| format!("diff --git a/{former} b/{path}\n{mode}{hunks}"))
        })
    }
}

/// Without the `...` that may end the document. What follows that is another one, which tools do not read.
pub(super) fn yaml_content(text: &str) -> &str {
    regex!(r"(?m)^\.\.\.(?:[ \t].*)?$").find(text).map_or(text, |marker| &text[..marker.start()])
}

/// Counted from 0. The whole file is searched, since a name may stand lines above its value.
fn lines_with_credentials(text: &str) -> BTreeSet<usize> {
    let lines = LineIndex::new(text);
    let found = secrets::find(text).into_iter().flat_map(|range| lines.line(range.start) - 1..lines.line(range.end));
    let doubtful = text.lines().enumerate().filter(|(_, line)| secrets::may_be_in(line)).map(|(index, _)| index);
    found.chain(doubtful).collect()
}

/// Whether a path or command can stand in a diff, a code span and a comment as it is.
pub(super) fn is_plain(text: &str) -> bool {
    crate::report::shown::printable(text) == text
        && !text.contains(['`', '"', '\\', '\u{fffd}'])
        && !text.contains("${{")
}
