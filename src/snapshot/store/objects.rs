//! Objects read with gitoxide, which inflates about twice as fast as libgit2.

use std::path::PathBuf;

use gix_hash::Kind::Sha1;
use gix_odb::loose;

use super::ObjectId;
use super::packs::{BrokenChain, Packs};
use crate::snapshot::MAX_FILE_BYTES;

pub(super) struct Objects {
    packs: Packs,
    loose: Vec<loose::Store>,
}

impl Objects {
    pub(super) fn at(folder: PathBuf) -> Option<Self> {
        let alternates = gix_odb::alternate::resolve(folder.clone(), &std::env::current_dir().ok()?).ok()?;
        let folders = [vec![folder], alternates].concat();
        let options = || loose::Options { alloc_limit_bytes: Some(MAX_FILE_BYTES), ..loose::Options::default() };
        let loose = folders.iter().map(|folder| loose::Store::at_opts(folder, Sha1, options())).collect();
        Some(Self { packs: Packs::of(&folders), loose })
    }

    /// `None` for what was packed since this was opened, and for trouble that libgit2 can name. It crashes on the rest.
    pub(super) fn read(&self, id: ObjectId) -> Result<Option<Vec<u8>>, BrokenChain> {
        let Ok(id) = gix_hash::oid::try_from_bytes(id.as_bytes()) else { return Ok(None) };
        let read_loose = |store: &loose::Store| {
            let mut buffer = Vec::new();
            let data = store.try_find(id, &mut buffer).ok()??.data.as_ptr_range();
            // The object is all of the buffer in all but odd cases, and then needs no copy.
            (data == buffer.as_ptr_range()).then_some(buffer)
        };
        match self.packs.read(id) {
            Ok(Some(bytes)) => Ok(Some(bytes)),
            miss => self.loose.iter().find_map(read_loose).map_or(miss, |bytes| Ok(Some(bytes))),
        }
    }
}
