//! Counting the rows of a series that repeat another, as when two exports overlap.

use std::collections::HashSet;

use folkmoot::forecast::{TableRow, Timing};

#[derive(Default)]
pub(super) struct Copies {
    pub count: u64,
    /// The time and the issue time of the latest rows.
    time: String,
    issued: Option<f64>,
    /// The bits of the first of those rows' values.
    first: Vec<u64>,
    /// The same of the others.
    others: HashSet<Vec<u64>>,
}

impl Copies {
    /// Takes the next row in order of issue, in which copies follow each other.
    pub fn add(&mut self, row: &TableRow) {
        let Some(time) = row.time.filter(|time| !time.is_empty()) else {
            return;
        };
        let issued = match row.timing {
            Timing::At(times) => Some(times.issued),
            _ => None,
        };
        let values = row.forecasts.iter().chain([&row.outcome]);
        let bits = values.map(|value| value.to_bits());

        if time == self.time && issued == self.issued {
            let bits: Vec<u64> = bits.collect();
            self.count += u64::from(bits == self.first || !self.others.insert(bits));
            return;
        }
        time.clone_into(&mut self.time);
        self.issued = issued;
        self.first.clear();
        self.first.extend(bits);
        self.others.clear();
    }
}
