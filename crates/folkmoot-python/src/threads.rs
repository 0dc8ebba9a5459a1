//! Running Rust code without the GIL, in a way that Ctrl-C can stop.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use folkmoot_jobs::{Error, Monitor, Progress, Result};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::raise;

const TICK: Duration = Duration::from_millis(50);
/// How long an interrupt waits for the job. One that is inside a solver is left to end by itself.
const GRACE: Duration = Duration::from_secs(1);

/// Rayon's global pool is never used: a process that was forked after its first use would wait for ever on it.
pub(crate) fn pool() -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().stack_size(8 << 20);
    builder
        .build()
        .map_err(|error| Error::system(format!("cannot start threads: {error}")))
}

#[derive(Default)]
struct Shared {
    done: AtomicU64,
    /// 0 if it is not known.
    total: AtomicU64,
    cancelled: AtomicBool,
}

/// Runs a job on other threads, while this one looks for signals and calls `show` with the progress.
pub(crate) fn in_background<T: Send + 'static>(
    py: Python<'_>,
    show: Option<&Bound<'_, PyAny>>,
    job: impl FnOnce(Monitor) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let ((sender, receiver), shared) = (mpsc::channel(), Arc::new(Shared::default()));
    let (pool, own) = (pool().map_err(raise)?, shared.clone());
    let worker = std::thread::spawn(move || {
        let report = |Progress { done, total }: Progress| {
            own.done.store(done, Relaxed);
            own.total.store(total.unwrap_or(0), Relaxed);
            if own.cancelled.load(Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let _ = sender.send(pool.install(|| job(Monitor(&report))));
    });
    let receiver = Mutex::new(receiver);
    let wait = |time: Duration| {
        py.detach(|| {
            receiver
                .lock()
                .map_or(Err(RecvTimeoutError::Disconnected), |receiver| {
                    receiver.recv_timeout(time)
                })
        })
    };
    loop {
        match wait(TICK) {
            Ok(result) => return result.map_err(raise),
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().err().unwrap_or(Box::new(())))
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        let progress = (
            shared.done.load(Relaxed),
            Some(shared.total.load(Relaxed)).filter(|&total| total > 0),
        );
        if let Err(error) = py
            .check_signals()
            .and_then(|()| show.map(|show| show.call1(progress)).transpose())
        {
            shared.cancelled.store(true, Relaxed);
            let _ = wait(GRACE);
            return Err(error);
        }
    }
}
