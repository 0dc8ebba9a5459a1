//! Calls into decoders that panic on some damaged files.

use std::cell::Cell;
use std::error::Error;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::packed::invalid;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Does some decoding of `what`, such as a workbook. An error or a panic in it blames the file.
pub(super) fn guarded<T>(
    what: &str,
    decode: impl FnOnce() -> Result<T, Box<dyn Error>>,
) -> io::Result<T> {
    quieten_guarded_panics();
    let was_guarded = IS_GUARDED.replace(true);
    let decoded = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_GUARDED.set(was_guarded);

    let reason = match decoded {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it could not be decoded".to_owned(),
    };
    Err(invalid(format!(
        "the {what} is damaged or unsupported: {reason}"
    )))
}

/// Any other panic is reported as before.
fn quieten_guarded_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
}
