//! Knowing training rows when they come again, whatever file they are in.
//!
//! A model keeps the hashes of some windows of its training rows. Model files hold them, so the
//! hash must not change.

use folkmoot::detect::TrainingColumn;

/// A hash is shifted this far at each row, so a row has left it a window later.
const SHIFT: usize = 2;
const WINDOW: usize = 64 / SHIFT;
/// The windows that are kept.
const KEPT: usize = 32;
/// A window with fewer distinct steps from row to row could come again by chance.
const MIN_STEPS: usize = WINDOW / 2;

/// A cell's part of its row's hash. That is a sum, so the order of the columns does not matter.
#[inline]
fn cell_hash(reading: f64) -> u64 {
    if reading.is_nan() {
        return 0;
    }
    // Adding 0 turns −0 into 0. Folding carries the high bits, where round numbers differ, down.
    let bits = (reading + 0.0).to_bits();
    let mixed = (bits ^ (bits >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 32)
}

/// The hash of a window, given that of a row earlier. It has 63 bits, as a TOML integer does.
#[inline]
fn rolled(window: u64, row: u64) -> u64 {
    (window << SHIFT).wrapping_add(row) & (u64::MAX >> 1)
}

/// The hashes of windows that are spread over the rows, in rising order.
pub(super) fn training_hashes(columns: &[TrainingColumn]) -> Vec<u64> {
    let mut rows = vec![0_u64; columns.first().map_or(0, |column| column.readings.len())];
    for column in columns {
        for (hash, &reading) in rows.iter_mut().zip(&column.readings) {
            *hash = hash.wrapping_add(cell_hash(reading));
        }
    }

    let windows: Vec<&[u64]> = rows
        .chunks_exact(WINDOW)
        .filter(|rows| is_telling(rows))
        .collect();
    let kept = windows.len().min(KEPT);
    let hash_of = |index: usize| {
        windows[index * windows.len() / kept]
            .iter()
            .copied()
            .fold(0, rolled)
    };
    let mut hashes: Vec<u64> = (0..kept).map(hash_of).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

fn is_telling(rows: &[u64]) -> bool {
    let mut steps: Vec<&[u64]> = rows.windows(2).collect();
    steps.sort_unstable();
    steps.dedup();
    steps.len() >= MIN_STEPS
}

/// Looks for a model's windows in a stream of rows.
pub(crate) struct Overlap {
    /// Those that have not come, in rising order.
    unseen: Vec<u64>,
    all: usize,
    window: u64,
}

impl Overlap {
    pub fn new(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        Self {
            all: hashes.len(),
            unseen: hashes,
            window: 0,
        }
    }

    pub fn add(&mut self, cells: &[f64]) {
        if self.unseen.is_empty() {
            return;
        }
        let row = cells
            .iter()
            .map(|&cell| cell_hash(cell))
            .fold(0, u64::wrapping_add);
        self.window = rolled(self.window, row);
        if let Ok(index) = self.unseen.binary_search(&self.window) {
            self.unseen.remove(index);
        }
    }

    /// A warning, if any of them came.
    pub fn note(&self) -> Option<String> {
        let share = match self.unseen.len() {
            unseen if unseen == self.all => return None,
            0 => "the",
            _ => "some of the",
        };
        Some(format!(
            "This table holds {share} training rows, so its scores are better than new rows would \
             get. Score on other rows, or see the held-out figures of `fit`."
        ))
    }
}
