//! The times among a state's keys, which tell their series by the instant, however they are spelt.

use std::collections::HashMap;

use super::fields::FieldOrder;
use super::ticks::TimeUnit;
use super::value::Time;

/// Those of one key column.
#[derive(Default)]
pub(in crate::table) struct SavedKeys {
    /// `None` where the state has series for two spellings of one instant.
    by_instant: HashMap<u64, Option<String>>,
}

impl SavedKeys {
    pub fn add(&mut self, cell: &str) {
        let Some(instant) = instant_of(cell) else {
            return;
        };
        let entry = self.by_instant.entry(instant);
        let only = entry.or_insert_with(|| Some(cell.to_owned()));
        only.take_if(|other| other != cell);
    }

    /// A table's cell as the state spells it.
    pub fn as_saved<'a>(&'a self, cell: &'a str) -> &'a str {
        if self.by_instant.is_empty() {
            return cell;
        }
        let saved = instant_of(cell).and_then(|instant| self.by_instant.get(&instant));
        saved.and_then(Option::as_deref).unwrap_or(cell)
    }
}

/// Version 0.1.0 kept no more than the microseconds of a frame's times.
fn instant_of(cell: &str) -> Option<u64> {
    let time = Time::from_iso(cell)?.cut_to(TimeUnit::Microsecond);
    time.value(FieldOrder::Year).map(f64::to_bits)
}
