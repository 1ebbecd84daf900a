//! The threads that scans run on.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// The readers recurse as deep as their stated limits allow, which is more than a main thread has on Windows.
const STACK_BYTES: usize = 64 << 20;

/// Each takes address space for its stack and keeps a repository open.
const MAX_THREADS: usize = 8;

/// By default one thread for each core, or as many as `RAYON_NUM_THREADS` says.
pub(crate) fn pool(threads: Option<usize>) -> Result<ThreadPool, ThreadPoolBuildError> {
    let asked = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok().filter(|it| *it > 0);
    let threads = threads.or_else(asked).unwrap_or_else(|| cores().min(MAX_THREADS));
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build()
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
