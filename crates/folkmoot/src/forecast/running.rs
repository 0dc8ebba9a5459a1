//! A score over all the rounds so far, in memory that does not grow with them.

use serde::{Deserialize, Serialize};

use super::gain::{Gain, Losses, ROUNDING};

/// The bins of time that are kept.
const MAX_BINS: usize = 512;
/// The width of a bin until there are too many.
const FIRST_WIDTH: f64 = 1.0 / (1u64 << 30) as f64;
/// In the scale-free mean, a series counts as at most this many times better or worse. Otherwise
/// one with no loss would decide it alone.
const MAX_RATIO: f64 = 100.0;

/// How one round went. The losses must be finite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RoundScore {
    /// Our loss, which on a graph is the agents' mean.
    pub loss: f64,
    /// The plain mean's loss.
    pub mean: f64,
    /// The same without the forecasts that were left out as outliers.
    pub screened_mean: f64,
    /// The loss of repeating the last known outcome.
    pub last_outcome: f64,
    /// Whether the interval covered the outcome, if there was one.
    pub is_covered: Option<bool>,
}

/// The scores of any number of rounds and series, which may come in any order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunningScore {
    series: Vec<Totals>,
    timeline: Timeline,
    screened_mean: Sum,
    last_outcome: Sum,
    intervals: i64,
    covered: i64,
}

/// What a running score comes to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Verdict {
    /// The rounds scored, over all series.
    pub rounds: u64,
    /// Our mean loss.
    pub loss: f64,
    /// The plain mean's.
    pub mean: f64,
    /// The same without the forecasts that were left out as outliers.
    pub screened_mean: f64,
    /// That of repeating the last known outcome.
    pub last_outcome: f64,
    /// The share of the plain mean's loss that was saved.
    pub gain: Gain,
    /// The share of the intervals that covered their outcome, if there were any.
    pub coverage: Option<f64>,
    /// How it went series by series, if several were scored.
    pub across_series: Option<AcrossSeries>,
}

/// The comparison with the plain mean when each series counts alike, whatever its scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct AcrossSeries {
    /// The series with a scored round.
    pub series: usize,
    /// Those in which our loss was below the plain mean's.
    pub won: usize,
    /// Their share.
    pub share_won: f64,
    /// 1 − the geometric mean of the series' loss ratios, each kept within 0.01 to 100.
    pub scale_free_gain: f64,
}

impl RunningScore {
    /// Counts a round. Series are numbered from 0, and `time` is finite and in any one unit.
    #[inline]
    pub fn add(&mut self, series: usize, time: f64, score: RoundScore) {
        self.count(series, time, score, 1);
    }

    /// Takes back a round that was added with these same values.
    pub fn retract(&mut self, series: usize, time: f64, score: RoundScore) {
        self.count(series, time, score, -1);
    }

    #[inline]
    fn count(&mut self, series: usize, time: f64, score: RoundScore, sign: i64) {
        if series >= self.series.len() {
            self.series.resize(series + 1, Totals::default());
        }
        self.series[series].count(score, sign);
        self.timeline.totals_at(time).count(score, sign);
        self.screened_mean.add(sign as f64 * score.screened_mean);
        self.last_outcome.add(sign as f64 * score.last_outcome);
        if let Some(is_covered) = score.is_covered {
            self.intervals += sign;
            self.covered += sign * i64::from(is_covered);
        }
    }

    /// The verdict, unless there are no rounds.
    pub fn verdict(&self) -> Option<Verdict> {
        let mut all = Totals::default();
        let mut times = Vec::new();
        for bin in &self.timeline.bins {
            all.merge(&bin.totals);
            times.extend(bin.totals.losses());
        }
        let losses = all.losses()?;
        let rounds = all.rounds as f64;
        Some(Verdict {
            rounds: all.rounds as u64,
            loss: losses.ours / rounds,
            mean: losses.mean / rounds,
            screened_mean: self.screened_mean.value() / rounds,
            last_outcome: self.last_outcome.value() / rounds,
            gain: Gain::over(&times),
            coverage: (self.intervals > 0).then(|| self.covered as f64 / self.intervals as f64),
            across_series: self.across_series(),
        })
    }

    fn across_series(&self) -> Option<AcrossSeries> {
        let mut series = 0;
        let mut won = 0;
        let mut logarithms = 0.0;
        for losses in self.series.iter().filter_map(Totals::losses) {
            let ratio = losses.ratio();
            series += 1;
            won += usize::from(ratio < 1.0 - ROUNDING);
            logarithms += libm::log(ratio.clamp(1.0 / MAX_RATIO, MAX_RATIO));
        }
        (series > 1).then(|| AcrossSeries {
            series,
            won,
            share_won: won as f64 / series as f64,
            scale_free_gain: 1.0 - libm::exp(logarithms / series as f64),
        })
    }
}

/// Totals over all series, in bins of time.
///
/// The width is the least power of two that leaves at most `MAX_BINS` in use, so the bins depend
/// on which times came and not on their order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Timeline {
    width: f64,
    /// In order of time.
    bins: Vec<Bin>,
    /// The bin used last. The next round is nearly always in it or in the one after.
    cursor: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Bin {
    start: f64,
    totals: Totals,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            width: FIRST_WIDTH,
            bins: Vec::new(),
            cursor: 0,
        }
    }
}

impl Timeline {
    #[inline]
    fn totals_at(&mut self, time: f64) -> &mut Totals {
        if !self.holds(self.cursor, time) {
            self.cursor += 1;
            if !self.holds(self.cursor, time) {
                self.cursor = self.find_or_insert(time);
            }
        }
        &mut self.bins[self.cursor].totals
    }

    #[inline]
    fn holds(&self, place: usize, time: f64) -> bool {
        let bin = self.bins.get(place);
        bin.is_some_and(|bin| (0.0..self.width).contains(&(time - bin.start)))
    }

    fn find_or_insert(&mut self, time: f64) -> usize {
        loop {
            let start = round_down(time, self.width);
            let place = self.bins.partition_point(|bin| bin.start < start);
            if self.bins.get(place).is_some_and(|bin| bin.start == start) {
                return place;
            }
            if self.bins.len() < MAX_BINS {
                let totals = Totals::default();
                self.bins.insert(place, Bin { start, totals });
                return place;
            }
            self.double_width();
        }
    }

    fn double_width(&mut self) {
        self.width *= 2.0;
        for bin in &mut self.bins {
            bin.start = round_down(bin.start, self.width);
        }
        self.bins.dedup_by(|later, earlier| {
            let is_same = later.start == earlier.start;
            if is_same {
                earlier.totals.merge(&later.totals);
            }
            is_same
        });
    }
}

/// The multiple of `width` at or below `time`, or 0 if there is none.
fn round_down(time: f64, width: f64) -> f64 {
    let start = (time / width).floor() * width;
    if start.is_finite() { start } else { 0.0 }
}

/// The rounds of a series or of a bin, and their two losses.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Totals {
    rounds: i64,
    ours: Sum,
    mean: Sum,
}

impl Totals {
    #[inline]
    fn count(&mut self, score: RoundScore, sign: i64) {
        self.rounds += sign;
        self.ours.add(sign as f64 * score.loss);
        self.mean.add(sign as f64 * score.mean);
    }

    fn merge(&mut self, other: &Self) {
        self.rounds += other.rounds;
        self.ours.merge(other.ours);
        self.mean.merge(other.mean);
    }

    fn losses(&self) -> Option<Losses> {
        (self.rounds > 0).then(|| Losses {
            ours: self.ours.value(),
            mean: self.mean.value(),
        })
    }
}

/// A sum of losses that keeps what rounding drops, so that taking back a huge one leaves the rest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Sum {
    rounded: f64,
    dropped: f64,
}

impl Sum {
    /// Knuth's two-sum.
    #[inline]
    fn add(&mut self, term: f64) {
        let rounded = self.rounded + term;
        let taken = rounded - self.rounded;
        self.dropped += (self.rounded - (rounded - taken)) + (term - taken);
        self.rounded = rounded;
    }

    fn merge(&mut self, other: Self) {
        self.add(other.rounded);
        self.dropped += other.dropped;
    }

    fn value(self) -> f64 {
        (self.rounded + self.dropped).max(0.0)
    }
}
