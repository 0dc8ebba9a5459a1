//! Streams of any length in a few hundred buckets. When they are all full, neighbours merge.

use std::ops::Range;

use crate::PALETTE;

const BUCKETS: usize = 400;

#[derive(Debug, Clone, Default)]
struct Buckets<T> {
    all: Vec<T>,
    /// Each holds 2 to this power items.
    shift: u32,
    length: u64,
}

impl<T: Copy> Buckets<T> {
    #[inline]
    fn add(&mut self, item: T, merge: impl Fn(T, T) -> T) {
        if self.length >> self.shift == BUCKETS as u64 {
            self.all = self
                .all
                .chunks(2)
                .map(|pair| merge(pair[0], pair[1]))
                .collect();
            self.shift += 1;
        }
        match self.all.get_mut((self.length >> self.shift) as usize) {
            Some(last) => *last = merge(*last, item),
            None => self.all.push(item),
        }
        self.length += 1;
    }
}

/// A curve, of which each bucket keeps the lowest and the highest point, so that no spike is lost.
#[derive(Debug, Clone, Default)]
pub struct Trace(Buckets<[(f64, f64); 2]>);

impl Trace {
    /// Adds a point to the right of the others. A NaN is a gap, which shows once it fills a bucket.
    #[inline]
    pub fn add(&mut self, x: f64, y: f64) {
        self.0.add([(x, y); 2], |[low, high], [lower, higher]| {
            [
                if lower.1 < low.1 || low.1.is_nan() {
                    lower
                } else {
                    low
                },
                if higher.1 > high.1 || high.1.is_nan() {
                    higher
                } else {
                    high
                },
            ]
        });
    }

    /// The points kept, in order.
    pub fn points(&self) -> Vec<(f64, f64)> {
        let mut points: Vec<_> = self
            .0
            .all
            .iter()
            .flat_map(|&[a, b]| if a.0 <= b.0 { [a, b] } else { [b, a] })
            .collect();
        points.dedup();
        points
    }
}

impl FromIterator<(f64, f64)> for Trace {
    fn from_iter<Points: IntoIterator<Item = (f64, f64)>>(points: Points) -> Self {
        let mut trace = Self::default();
        points.into_iter().for_each(|(x, y)| trace.add(x, y));
        trace
    }
}

/// A class at each row, of which each bucket keeps counts, so that no brief change is lost.
#[derive(Debug, Clone, Default)]
pub struct Ribbon(Buckets<[u32; PALETTE.len() + 1]>);

impl Ribbon {
    /// Adds a row's class, if it has one.
    #[inline]
    pub fn add(&mut self, class: Option<usize>) {
        let counts = std::array::from_fn(|index| {
            u32::from(class.map(|class| class.min(PALETTE.len())) == Some(index))
        });
        self.0.add(counts, |a, b| {
            std::array::from_fn(|index| a[index].saturating_add(b[index]))
        });
    }

    pub(crate) fn length(&self) -> u64 {
        self.0.length
    }

    /// The stretches of rows with one commonest class, or if `rare`, with one second commonest.
    pub fn runs(&self, rare: bool) -> Vec<(Range<u64>, usize)> {
        let mut runs: Vec<(Range<u64>, usize)> = Vec::new();
        for (bucket, counts) in (0..).zip(&self.0.all) {
            let mut present: Vec<usize> = (0..counts.len())
                .filter(|&class| counts[class] > 0)
                .collect();
            present.sort_by_key(|&class| std::cmp::Reverse(counts[class]));
            let rows = bucket << self.0.shift..self.0.length.min((bucket + 1) << self.0.shift);
            match (present.get(usize::from(rare)), runs.last_mut()) {
                (Some(class), Some((run, last))) if last == class && run.end == rows.start => {
                    run.end = rows.end
                }
                (Some(&class), _) => runs.push((rows, class)),
                (None, _) => {}
            }
        }
        runs
    }
}
