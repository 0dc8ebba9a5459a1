//! A pool of as many threads as the user asks for.

use folkmoot::{Setting, message};
use folkmoot_files::{Error, Result};

const MAX_THREADS: usize = 1024;

/// Does some work, with all that it does in parallel on this many threads.
pub(super) fn on_threads<T: Send>(
    threads: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(Error::input(message!(
            Setting::named("threads"),
            " must be from 1 to {MAX_THREADS}, not {threads}",
        )));
    }
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(|error| Error::system(format!("cannot start {threads} threads: {error}")))?;
    pool.install(work)
}
