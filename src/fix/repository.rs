//! The user's clone: whether it may be written to, its branches, and its remote.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::drafts::Forge;
use crate::evidence::list;
use crate::facts::ci::DEFAULT_BRANCHES;
use crate::git::{Git, Untracked};

pub(crate) struct Repository {
    pub(crate) git: Git,
    pub(crate) has_work_tree: bool,
}

impl Repository {
    /// `None` for a detached HEAD.
    pub(crate) fn current_branch(&self) -> Option<String> {
        Some(self.git.run(&["symbolic-ref", "--quiet", "HEAD"]).ok()?.strip_prefix("refs/heads/")?.to_owned())
    }

    pub(super) fn tip(&self, branch: &str) -> Option<String> {
        self.git.run(&["rev-parse", "--quiet", "--verify", &format!("refs/heads/{branch}")]).ok()
    }

    /// That of the current branch, or else `origin`, or else the only one.
    pub(crate) fn remote(&self) -> Option<String> {
        let listed = self.git.run(&["remote"]).ok()?;
        let all: Vec<&str> = listed.lines().filter(|name| !name.starts_with('-')).collect();
        let tracked =
            self.current_branch().and_then(|it| self.git.run(&["config", &format!("branch.{it}.remote")]).ok());
        let named = tracked.into_iter().chain(["origin".to_owned()]).find(|it| all.contains(&it.as_str()));
        named.or_else(|| Some((*all.first().filter(|_| all.len() == 1)?).to_owned()))
    }

    pub(crate) fn address_of(&self, remote: &str) -> String {
        self.git.run(&["config", &format!("remote.{remote}.url")]).unwrap_or_default()
    }

    pub(super) fn forge(repository: Option<&Self>) -> Forge {
        let remote = repository.and_then(|it| Some((it, it.remote()?)));
        let of_remote = remote.as_ref().and_then(|(repository, remote)| {
            let prefix = format!("refs/remotes/{remote}/");
            Some(
                repository
                    .git
                    .run(&["symbolic-ref", "--quiet", &format!("{prefix}HEAD")])
                    .ok()?
                    .strip_prefix(&prefix)?
                    .to_owned(),
            )
        });
        // A stale `main` may lie beside the `master` that is checked out.
        let current = repository.and_then(Self::current_branch);
        let usual = || {
            let mut names = DEFAULT_BRANCHES.iter().map(|it| (*it).to_owned());
            let checked_out = current.clone().filter(|it| DEFAULT_BRANCHES.contains(&it.as_str()));
            checked_out.or_else(|| names.find(|name| repository.is_some_and(|it| it.tip(name).is_some())))
        };
        let address = remote.map(|(repository, remote)| repository.address_of(&remote)).unwrap_or_default();
        Forge {
            default_branch: of_remote.or_else(usual).or_else(|| current.clone()).unwrap_or_else(|| "main".to_owned()),
            is_gitlab: address.contains("gitlab"),
            is_github: address.contains("github"),
        }
    }

    /// The git directory that all work trees share.
    fn common_dir(&self) -> Result<PathBuf> {
        Ok(self.git.path().join(self.git.run(&["rev-parse", "--git-common-dir"])?))
    }

    /// The permissions count even for root, who could write in spite of them.
    pub(super) fn is_writable(&self) -> Result<bool> {
        let common = self.common_dir()?;
        let is_writable = |dir: PathBuf| {
            dir.metadata().is_ok_and(|it| !it.permissions().readonly()) && tempfile::tempfile_in(dir).is_ok()
        };
        Ok(is_writable(common.join("objects")) && is_writable(common))
    }

    /// `own` are the reports that this run writes, which do not make the tree dirty while they are untracked.
    pub(super) fn ensure_clean(&self, own: &[PathBuf]) -> Result<()> {
        if !self.has_work_tree {
            return Ok(());
        }
        let dirty = self.git.uncommitted(Untracked::Counts, own)?;
        if !dirty.is_empty() {
            bail!(
                "the work tree has changes that are not committed, so nothing was done: {}. Commit or stash them, or add `--dry-run`",
                list(&dirty, 50)
            );
        }
        Ok(())
    }

    /// By each ignored path, its rule. That may stand in `.git/info/exclude` or in the user's own list.
    pub(super) fn rules_ignoring(&self, paths: &[&str]) -> BTreeMap<String, String> {
        let asked: String = paths.iter().flat_map(|path| ["./", path, "\0"]).collect();
        // It fails where none is ignored.
        let found = self.git.given(&["check-ignore", "--verbose", "--no-index", "-z", "--stdin"], asked.as_bytes());
        let found = found.unwrap_or_default();
        let fields: Vec<&str> = found.split('\0').collect();
        let ignoring = fields.as_chunks().0.iter().filter(|[_list, _line, rule, _path]| !rule.starts_with('!'));
        ignoring
            .filter_map(|[_, _, rule, path]| Some((path.strip_prefix("./")?.to_owned(), (*rule).to_owned())))
            .collect()
    }

    /// What somebody is doing with a branch in any work tree. Moving it would pull it from under them.
    pub(super) fn use_of(&self, branch: &str) -> Result<Option<&'static str>> {
        let listed = self.git.run(&["worktree", "list", "--porcelain"])?;
        if listed.lines().any(|line| line.strip_prefix("branch refs/heads/") == Some(branch)) {
            return Ok(Some("is checked out"));
        }
        // Meanwhile HEAD is detached, and only these files name the branch. `git branch --force` reads the same.
        let states = [
            ("rebase-merge/head-name", "is being rebased"),
            ("rebase-merge/update-refs", "is being rebased"),
            ("rebase-apply/head-name", "is being rebased"),
            ("BISECT_START", "is being bisected"),
        ];
        let common = self.common_dir()?;
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|it| it.path());
        for git_dir in linked.chain([common]) {
            for (file, state) in states {
                let names = fs::read_to_string(git_dir.join(file)).unwrap_or_default();
                if names.lines().any(|name| name.trim_start_matches("refs/heads/") == branch) {
                    return Ok(Some(state));
                }
            }
        }
        Ok(None)
    }

    /// Each move is a branch, its new commit and the one that it must still have. All happen, or none does.
    pub(super) fn move_branches(&self, moves: &[(String, String, Option<String>)]) -> Result<()> {
        let line = |(name, new, old): &(String, String, Option<String>)| match old {
            Some(old) => format!("update refs/heads/{name} {new} {old}\n"),
            None => format!("create refs/heads/{name} {new}\n"),
        };
        // Without the closing `commit`, git drops what it has read so far.
        let input = format!("start\n{}commit\n", moves.iter().map(line).collect::<String>());
        self.git
            .given(&["update-ref", "--create-reflog", "-m", "readylint --fix", "--stdin"], input.as_bytes())
            .map(drop)
    }

    /// Takes the current branch, with its index and work tree, forward to a commit.
    pub(super) fn advance(&self, from: &str, to: &str) -> Result<()> {
        let git = self.git.without_filters().with("gc.auto", "0").with("maintenance.auto", "false");
        if self.has_work_tree {
            git.run(&[
                "merge",
                "--quiet",
                "--ff-only",
                "--no-squash",
                "--no-verify-signatures",
                "--no-overwrite-ignore",
                to,
            ])
            .map(drop)
        } else {
            git.run(&["update-ref", "HEAD", to, from]).map(drop)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ignored_path_has_its_own_rule() {
        let folder = tempfile::tempdir().unwrap();
        let repository = Repository { git: Git::at(folder.path()), has_work_tree: true };
        repository.git.run(&["init", "--quiet"]).unwrap();
        std::fs::create_dir_all(folder.path().join(".git/info")).unwrap();
        std::fs::write(folder.path().join(".git/info/exclude"), "*.till\n!/api/*.till\n/docs/\n").unwrap();
        let rules = repository.rules_ignoring(&["api/a.till", "docs/a b.md", "kept.md", "web/a.till"]);
        let rules: Vec<(&str, &str)> = rules.iter().map(|(path, rule)| (path.as_str(), rule.as_str())).collect();
        assert_eq!(rules, [("docs/a b.md", "/docs/"), ("web/a.till", "*.till")]);
    }
}
