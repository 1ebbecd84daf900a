//! A repository read through libgit2.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};
use git2::{ErrorCode, Oid, Repository};
use jiff::civil::Date;

use super::history::Reader;
use super::objects::Objects;
use super::{ABSENT, Commit, DAMAGED, ObjectId, Places, Store, Tracked, date_at, index};
use crate::snapshot::{Entry, LastChange, MAX_FILE_BYTES, too_large};

type Question = (ObjectId, Vec<String>, Date);

pub(super) struct Library {
    places: Places,
    objects: Option<Objects>,
    /// The commits at which a shallow clone ends.
    boundary: Vec<ObjectId>,
    /// Both sides of a comparison usually ask the same.
    last_changes: Mutex<HashMap<Question, Arc<OnceLock<LastChange>>>>,
    /// A `Repository` serves one thread at a time, so each reader borrows its own.
    idle: Mutex<Vec<Repository>>,
}

fn oid(id: ObjectId) -> Result<Oid, git2::Error> {
    Oid::from_bytes(id.as_bytes())
}

fn dated(commit: &git2::Commit<'_>) -> Commit {
    Commit { id: commit.id().into(), date: date_at(commit.time().seconds()) }
}

impl Library {
    pub(super) fn discover(folder: &Path) -> Result<Self, git2::Error> {
        // Hashing every blob again costs more than reading it, and git itself does not.
        git2::opts::strict_hash_verification(false);
        let mut repository = Repository::discover(folder)?;
        // Without a `config` file, libgit2 takes a bare repository for the git directory of the folder above it.
        let git_dir = repository.path().to_owned();
        if !git_dir.ends_with(".git") && git_dir.canonicalize().is_ok_and(|git_dir| folder.starts_with(git_dir)) {
            repository = Repository::open_bare(&git_dir)?;
        }
        let places = Places { git_dir, work_tree: repository.workdir().map(Path::to_owned) };
        let shallow = std::fs::read_to_string(repository.commondir().join("shallow")).unwrap_or_default();
        Ok(Self {
            places,
            objects: Objects::at(repository.commondir().join("objects")),
            boundary: shallow.lines().filter_map(ObjectId::parse).collect(),
            last_changes: Mutex::default(),
            idle: Mutex::new(vec![repository]),
        })
    }

    fn with<T, E: From<git2::Error>>(&self, work: impl FnOnce(&Repository) -> Result<T, E>) -> Result<T, E> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let borrowed = idle().pop();
        let repository = borrowed.map_or_else(|| Repository::open(&self.places.git_dir), Ok)?;
        let result = work(&repository);
        idle().push(repository);
        result
    }

    /// Like `with`, for an error that people will read.
    fn ask<T>(&self, work: impl FnOnce(&Repository) -> Result<T, git2::Error>) -> Result<T> {
        self.with(work).map_err(|error| anyhow!("{}", error.message()))
    }
}

impl Store for Library {
    fn places(&self) -> &Places {
        &self.places
    }

    fn head(&self) -> Result<Option<Commit>> {
        self.ask(|repository| match repository.head().and_then(|head| head.peel_to_commit()) {
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
            found => Ok(Some(dated(&found?))),
        })
    }

    fn commit(&self, revision: &str) -> Result<Commit> {
        self.ask(|repository| Ok(dated(&repository.revparse_single(revision)?.peel_to_commit()?)))
    }

    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Option<Commit> {
        self.ask(|repository| Ok(dated(&repository.find_commit(repository.merge_base(oid(one)?, oid(other)?)?)?))).ok()
    }

    fn messages(&self, base: ObjectId, head: ObjectId) -> Result<Vec<(ObjectId, String)>> {
        self.ask(|repository| {
            let mut walk = repository.revwalk()?;
            walk.push(oid(head)?)?;
            walk.hide(oid(base)?)?;
            let message = |id: Oid| {
                Ok((id.into(), String::from_utf8_lossy(repository.find_commit(id)?.message_bytes()).into_owned()))
            };
            walk.map(|id| message(id?)).collect()
        })
    }

    fn first_parents(&self, head: ObjectId, since: Date) -> Result<Vec<(Commit, String)>> {
        self.ask(|repository| {
            let (mut line, mut next) = (Vec::new(), Some(oid(head)?));
            while let Some(id) = next {
                let commit = repository.find_commit(id)?;
                let is_last = dated(&commit).date <= since || self.boundary.contains(&id.into());
                next = commit.parent_id(0).ok().filter(|_| !is_last);
                let subject = String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned();
                line.push((dated(&commit), subject));
            }
            Ok(line)
        })
    }

    fn is_shallow(&self) -> bool {
        !self.boundary.is_empty()
    }

    fn tree(&self, commit: ObjectId) -> Result<(Vec<Entry>, Vec<ObjectId>)> {
        Reader(&|id| self.blob(id)).listing(commit)
    }

    fn read_index(&self, file: &Path) -> Result<Vec<Tracked>> {
        index::read(file).map_or_else(|| index::listed_by_git(&self.places, file), Ok)
    }

    fn blob(&self, id: ObjectId) -> Result<Vec<u8>, String> {
        if let Some(bytes) = self.objects.as_ref().map_or(Ok(None), |it| it.read(id)).map_err(|_| DAMAGED)? {
            return Ok(bytes);
        }
        let bytes = self.with(|repository| {
            let (objects, id) = (repository.odb()?, oid(id)?);
            // The size comes first, since a few kilobytes can inflate to gigabytes.
            let fits = objects.read_header(id)?.0 <= MAX_FILE_BYTES;
            fits.then(|| objects.read(id).map(|blob| blob.data().to_vec())).transpose()
        });
        let cause = |error: git2::Error| if error.code() == ErrorCode::NotFound { ABSENT } else { DAMAGED };
        bytes.map_err(cause)?.ok_or_else(too_large)
    }

    fn versions(&self, commit: ObjectId, paths: &[String]) -> Result<Vec<Option<ObjectId>>> {
        Reader(&|id| self.blob(id)).versions(commit, paths)
    }

    fn last_change(&self, commit: ObjectId, paths: &[String], since: Date) -> Result<LastChange> {
        let mut known = self.last_changes.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = Arc::clone(known.entry((commit, paths.to_vec(), since)).or_default());
        drop(known);
        let walk = || Reader(&|id| self.blob(id)).last_change(commit, paths, since, &self.boundary);
        Ok(cell.get_or_init(|| walk().unwrap_or(LastChange::Hidden)).clone())
    }
}
