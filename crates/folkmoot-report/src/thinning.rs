//! Streams of any length in a few hundred buckets. When they are all full, neighbours merge.

use std::cmp::Reverse;
use std::ops::Range;

use crate::colours::PALETTE;

/// About one to a pixel of a panel. It is even, so that every bucket has a partner to merge with.
const MAX_BUCKETS: u64 = 400;

/// What is kept of a stretch of a stream.
trait Bucket: Copy {
    /// What is kept of this stretch and the one after it together.
    fn merged(self, later: Self) -> Self;
}

#[derive(Debug, Clone, Default)]
struct Buckets<T> {
    all: Vec<T>,
    /// A full bucket holds 2 to this power items.
    shift: u32,
    /// The number of items so far.
    length: u64,
}

impl<T: Bucket> Buckets<T> {
    /// Counts one more item, and returns its bucket, which starts as `first` if it is new.
    #[inline]
    fn bucket_of_next(&mut self, first: T) -> &mut T {
        self.bucket_of_many(first, 1).0
    }

    /// The same for as many of some items as fit in one bucket. Returns their number too.
    #[inline]
    fn bucket_of_many(&mut self, first: T, items: u64) -> (&mut T, u64) {
        if self.length >> self.shift == MAX_BUCKETS {
            self.merge_pairs();
        }
        let index = (self.length >> self.shift) as usize;
        if index == self.all.len() {
            self.all.push(first);
        }
        let size = 1 << self.shift;
        let taken = items.min(size - self.length % size);
        self.length += taken;
        (&mut self.all[index], taken)
    }

    #[cold]
    fn merge_pairs(&mut self) {
        let pairs = self.all.chunks(2);
        self.all = pairs.map(|pair| pair[0].merged(pair[1])).collect();
        self.shift += 1;
    }

    /// The items that a bucket holds.
    fn items_of(&self, bucket: usize) -> Range<u64> {
        let start = (bucket as u64) << self.shift;
        start..self.length.min(start + (1 << self.shift))
    }
}

/// The lowest and the highest point of a stretch of a curve.
#[derive(Debug, Clone, Copy, Default)]
struct Extremes<X> {
    lowest: (X, f64),
    highest: (X, f64),
}

impl<X: Copy> Extremes<X> {
    #[inline]
    fn of(x: X, y: f64) -> Self {
        Self {
            lowest: (x, y),
            highest: (x, y),
        }
    }
}

impl<X: Copy> Bucket for Extremes<X> {
    #[inline]
    fn merged(mut self, later: Self) -> Self {
        // A gap gives way to any point.
        let height = |(_, y): (X, f64)| y;
        if height(later.lowest) < height(self.lowest) || height(self.lowest).is_nan() {
            self.lowest = later.lowest;
        }
        if height(later.highest) > height(self.highest) || height(self.highest).is_nan() {
            self.highest = later.highest;
        }
        self
    }
}

/// A curve, of which each bucket keeps the lowest and the highest point, so that no spike is lost.
#[derive(Debug, Clone, Default)]
pub struct Trace<X = f64>(Buckets<Extremes<X>>);

impl<X: Copy + PartialOrd> Trace<X> {
    /// Adds a point to the right of the others. A NaN is a gap, which shows once it fills a bucket.
    #[inline]
    pub fn add(&mut self, x: X, y: f64) {
        let point = Extremes::of(x, y);
        let bucket = self.0.bucket_of_next(point);
        *bucket = bucket.merged(point);
    }

    /// The points kept, from left to right.
    pub fn points(&self) -> Vec<(X, f64)> {
        let mut points = Vec::new();
        for &Extremes { lowest, highest } in &self.0.all {
            let lowest_is_first = lowest.0 <= highest.0;
            if lowest_is_first {
                points.extend([lowest, highest]);
            } else {
                points.extend([highest, lowest]);
            }
        }
        // One point can be both extremes of its bucket.
        points.dedup();
        points
    }
}

impl Trace {
    /// Adds points at `first`, `first + 1` and so on. It is faster than adding each.
    pub fn add_steps(&mut self, first: u64, mut heights: impl ExactSizeIterator<Item = f64>) {
        let mut next = first as f64;
        while heights.len() > 0 {
            let gap = Extremes::of(next, f64::NAN);
            let (bucket, taken) = self.0.bucket_of_many(gap, heights.len() as u64);
            let mut extremes = *bucket;
            for height in heights.by_ref().take(taken as usize) {
                extremes = extremes.merged(Extremes::of(next, height));
                next += 1.0;
            }
            *bucket = extremes;
        }
    }
}

impl FromIterator<(f64, f64)> for Trace {
    fn from_iter<Points: IntoIterator<Item = (f64, f64)>>(points: Points) -> Self {
        let mut trace = Self::default();
        for (x, y) in points {
            trace.add(x, y);
        }
        trace
    }
}

/// The rows of each class in a stretch. The classes that have no colour share one count, and the
/// last is of the rows with no decision.
#[derive(Debug, Clone, Copy, Default)]
struct ClassCounts([u32; Ribbon::UNDECIDED + 1]);

impl ClassCounts {
    /// The class with this rank among those that occur, where the commonest has rank 0.
    fn ranked(&self, rank: usize) -> Option<usize> {
        let counts = &self.0;
        let mut classes: Vec<usize> = (0..counts.len()).collect();
        classes.retain(|&class| counts[class] > 0);
        classes.sort_by_key(|&class| Reverse(counts[class]));
        classes.get(rank).copied()
    }
}

impl Bucket for ClassCounts {
    #[inline]
    fn merged(self, later: Self) -> Self {
        let sum = |class: usize| self.0[class].saturating_add(later.0[class]);
        Self(std::array::from_fn(sum))
    }
}

/// A class at each row, of which each bucket keeps counts, so that no brief change is lost.
#[derive(Debug, Clone, Default)]
pub struct Ribbon(Buckets<ClassCounts>);

impl Ribbon {
    /// The class of the rows with no decision.
    pub const UNDECIDED: usize = PALETTE.len() + 1;

    /// Adds a row's class, if it has one.
    #[inline]
    pub fn add(&mut self, class: Option<usize>) {
        let ClassCounts(counts) = self.0.bucket_of_next(ClassCounts::default());
        if let Some(class) = class {
            let count = &mut counts[class.min(PALETTE.len())];
            *count = count.saturating_add(1);
        }
    }

    /// Adds the decision of so many rows. Unlike a row with no class, one with no decision is drawn.
    pub fn add_decisions(&mut self, decision: Option<usize>, mut rows: u64) {
        let class = decision.map_or(Self::UNDECIDED, |class| class.min(PALETTE.len()));
        while rows > 0 {
            let (ClassCounts(counts), taken) = self.0.bucket_of_many(ClassCounts::default(), rows);
            counts[class] = counts[class].saturating_add(taken.try_into().unwrap_or(u32::MAX));
            rows -= taken;
        }
    }

    pub(crate) fn length(&self) -> u64 {
        self.0.length
    }

    /// The stretches of rows that have one commonest class, each with that class.
    pub fn commonest_runs(&self) -> Vec<(Range<u64>, usize)> {
        self.runs(0)
    }

    /// The same for the second commonest class, where there is one.
    pub fn next_commonest_runs(&self) -> Vec<(Range<u64>, usize)> {
        self.runs(1)
    }

    fn runs(&self, rank: usize) -> Vec<(Range<u64>, usize)> {
        let mut runs: Vec<(Range<u64>, usize)> = Vec::new();
        for (bucket, counts) in self.0.all.iter().enumerate() {
            let Some(class) = counts.ranked(rank) else {
                continue;
            };
            let rows = self.0.items_of(bucket);
            match runs.last_mut() {
                Some((run, run_class)) if *run_class == class && run.end == rows.start => {
                    run.end = rows.end;
                }
                _ => runs.push((rows, class)),
            }
        }
        runs
    }
}
