//! Packed objects. Many files are deltas of one base, which gitoxide's own reader would inflate again for each.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clru::{CLruCache, CLruCacheConfig, WeightScale};
use foldhash::fast::RandomState;
use gix_pack::Bundle;
use gix_pack::data::Entry;
use gix_pack::data::entry::Header;
use parking_lot::Mutex;

use super::delta;
use crate::snapshot::MAX_FILE_BYTES;

const CACHE_BYTES: NonZeroUsize = NonZeroUsize::new(16 << 20).unwrap();

/// Git writes no chain that is longer than this, and one that goes round in a circle must end somewhere.
const MAX_DELTAS: usize = 4095;

/// The number of a pack, and an offset in it.
type Place = (usize, u64);

pub(super) struct Packs {
    /// The largest first.
    all: Vec<Bundle>,
    bases: Mutex<CLruCache<Place, Arc<Vec<u8>>, RandomState, ByLength>>,
}

/// An index or a delta points at something that is no entry.
#[derive(Debug)]
pub(super) struct BrokenChain;

struct ByLength;

impl WeightScale<Place, Arc<Vec<u8>>> for ByLength {
    fn weight(&self, _: &Place, object: &Arc<Vec<u8>>) -> usize {
        object.len()
    }
}

impl Packs {
    /// Those that can be opened, of some object directories.
    pub(super) fn of(folders: &[PathBuf]) -> Self {
        let listed = folders.iter().flat_map(|folder| folder.join("pack").read_dir()).flatten().flatten();
        let indexes = listed.map(|file| file.path()).filter(|path| path.extension().is_some_and(|it| it == "idx"));
        let mut all: Vec<Bundle> = indexes.filter_map(|path| Bundle::at(path, gix_hash::Kind::Sha1).ok()).collect();
        all.sort_by_key(|bundle| Reverse(bundle.index.num_objects()));
        let config = CLruCacheConfig::new(CACHE_BYTES).with_hasher(RandomState::default()).with_scale(ByLength);
        Self { all, bases: Mutex::new(CLruCache::with_config(config)) }
    }

    /// `None` where it is in no pack, is too large or does not inflate.
    pub(super) fn read(&self, id: &gix_hash::oid) -> Result<Option<Vec<u8>>, BrokenChain> {
        let found = self.all.iter().enumerate().find_map(|(pack, it)| Some((pack, offset_of(it, id)?)));
        let Some((pack, mut offset)) = found else { return Ok(None) };
        let (bundle, mut deltas) = (&self.all[pack], Vec::new());
        let base = loop {
            if let Some(known) = self.bases.lock().get(&(pack, offset)) {
                break Some(Arc::clone(known));
            }
            let entry = bundle.pack.entry(offset).ok().filter(|_| deltas.len() <= MAX_DELTAS).ok_or(BrokenChain)?;
            let next = match entry.header {
                Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance),
                Header::RefDelta { base_id } => offset_of(bundle, &base_id),
                _ => break inflate(bundle, &entry).map(Arc::new),
            };
            offset = next.ok_or(BrokenChain)?;
            deltas.push((entry, offset));
        };
        Ok(base.and_then(|base| self.apply_all(pack, base, &deltas)))
    }

    /// Each delta comes with the offset of its base, and the last is applied first.
    fn apply_all(&self, pack: usize, mut object: Arc<Vec<u8>>, deltas: &[(Entry, u64)]) -> Option<Vec<u8>> {
        for (entry, base_offset) in deltas.iter().rev() {
            let next = delta::apply(&object, &inflate(&self.all[pack], entry)?)?;
            // One that is larger than the cache is refused, and inflated again when it is needed.
            _ = self.bases.lock().put_with_weight((pack, *base_offset), object);
            object = Arc::new(next);
        }
        Some(Arc::unwrap_or_clone(object))
    }
}

fn offset_of(bundle: &Bundle, id: &gix_hash::oid) -> Option<u64> {
    Some(bundle.index.pack_offset_at_index(bundle.index.lookup(id)?))
}

fn inflate(bundle: &Bundle, entry: &Entry) -> Option<Vec<u8>> {
    thread_local!(static STATE: RefCell<gix_zlib::Inflate> = RefCell::default());
    let mut bytes = vec![0; usize::try_from(entry.decompressed_size).ok().filter(|size| *size <= MAX_FILE_BYTES)?];
    STATE.with_borrow_mut(|state| bundle.pack.decompress_entry(entry, state, &mut bytes)).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Git;

    /// libgit2 would read whatever this cannot, so no scan shows whether it does.
    #[test]
    fn it_reads_chains_of_both_kinds_of_delta() {
        let folder = tempfile::tempdir().unwrap();
        let git = Git::at(folder.path());
        git.run(&["init", "--quiet", "--bare"]).unwrap();
        // Each is longer than what one instruction copies, and closest to the one before.
        let version =
            |at: usize| (at * 300..at * 300 + 20_000).map(|line| format!("line {line}\n")).collect::<String>();
        let texts: Vec<String> = (0..12).map(version).collect();
        let store = |text: &String| git.given(&["hash-object", "-w", "--stdin"], text.as_bytes()).unwrap();
        let ids: Vec<String> = texts.iter().map(|text| store(text).trim().to_owned()).collect();
        for flag in ["--delta-base-offset", "--no-delta-base-offset"] {
            let objects = folder.path().join(flag);
            std::fs::create_dir_all(objects.join("pack")).unwrap();
            let name = objects.join("pack/pack");
            git.given(&["pack-objects", "-q", flag, name.to_str().unwrap()], (ids.join("\n") + "\n").as_bytes())
                .unwrap();
            let packs = Packs::of(&[objects]);
            for (id, text) in ids.iter().zip(&texts).rev().chain(ids.iter().zip(&texts)) {
                let id = gix_hash::ObjectId::from_hex(id.as_bytes()).unwrap();
                assert!(packs.read(&id).unwrap().unwrap() == text.as_bytes(), "{flag}: {id}");
            }
            assert!(packs.bases.lock().len() > 1, "{flag} made no chain");
        }
    }
}
