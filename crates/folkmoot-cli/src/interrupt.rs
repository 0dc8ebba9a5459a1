//! Ctrl-C as a request to stop.

use std::sync::atomic::{AtomicBool, Ordering};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From here on, the first Ctrl-C is only recorded. A second one ends the program.
pub fn catch_first() {
    // If no handler can be set, Ctrl-C ends the program as usual, which is no reason to fail.
    let _ = ctrlc::set_handler(|| {
        let is_second = INTERRUPTED.swap(true, Ordering::Relaxed);
        if is_second {
            std::process::exit(1);
        }
    });
}

/// Whether a Ctrl-C has been caught.
pub fn has_come() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
