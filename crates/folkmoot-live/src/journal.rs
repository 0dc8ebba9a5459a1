//! What an agent tells its operator, on standard error.

use std::io::Write;

use folkmoot::Message;
use folkmoot_files::as_flag;

/// Writes a line. Control characters are spelt out, so that no input can drive a terminal or forge
/// another line.
pub(crate) fn note(message: impl Into<Message>) {
    let text = message.into().worded(as_flag);
    // An agent whose log has gone can still do its job.
    let _ = writeln!(std::io::stderr(), "{}", folkmoot::harmless(&text));
}

/// Whether to note the event that is this far along among its like. The first ten are noted, and
/// then the 100th, the 1,000th and so on, so that a flood fills no disk.
pub(crate) fn is_worth_noting(count: u64) -> bool {
    count <= 10 || 10_u64.pow(count.ilog10()) == count
}
