//! What an agent tells its operator, on standard error.

use std::collections::BTreeMap;
use std::io::Write;

use crate::protocol::Reason;

/// Writes a line, with control characters spelt out so that no input can drive a terminal or forge another.
pub(crate) fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", folkmoot::harmless(text));
}

/// Of many like events, the first ten are noted, and then the 100th, the 1,000th and so on, so a flood fills no disk.
pub(crate) fn is_noted(count: u64) -> bool {
    count <= 10 || 10_u64.pow(count.ilog10()) == count
}

/// Counts what was dropped.
#[derive(Default)]
pub(crate) struct Drops(BTreeMap<Reason, u64>);

impl Drops {
    pub fn add(&mut self, reason: Reason, detail: &str) {
        let count = self.0.entry(reason).or_default();
        *count += 1;
        if is_noted(*count) {
            note(&format!("dropped {reason} ({count} so far): {detail}"));
        }
    }

    pub fn count(&self, reason: Reason) -> u64 {
        self.0.get(&reason).copied().unwrap_or(0)
    }

    pub fn note_totals(&self) {
        self.0
            .iter()
            .for_each(|(reason, count)| note(&format!("dropped in all: {count} × {reason}")));
    }
}
