//! Many rounds of polynomial weights in one loop.
//!
//! It takes only *ordinary* rounds: the outcome is there, nothing is an outlier or out of range,
//! and the scale B does not grow. That is nearly all of them, and leaves every rare case to
//! [`Central`](super::central::Central). A test holds the two to the same bits.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use prefetch_index::prefetch_index;

use super::definition::Scale;
use super::kernels::{Block, LANES, Pair, Polynomial, Sums, as_blocks};
use super::loss::Loss;
use super::screen::Screen;

/// How many numbers ahead memory is asked for. Half of a round's are asked for while one is mixed,
/// and half while it is learnt, so that memory never rests.
const PREFETCH: usize = 2048;

/// What was issued in some ordinary rounds.
#[derive(Debug, Default)]
pub(super) struct Rounds {
    pub forecasts: Vec<f64>,
    /// The mixes that they were corrected from. It is empty under a method with no correction.
    pub uncorrected: Vec<f64>,
}

impl Rounds {
    pub fn len(&self) -> usize {
        self.forecasts.len()
    }
}

/// A central forecaster's weights, with all that they are learnt by.
pub(super) struct Weights<'a> {
    pub experts: usize,
    pub tally: &'a mut [Pair],
    pub screen: &'a mut Option<Screen>,
    pub polynomial: Polynomial,
    pub loss: Loss,
    /// B, and what it is the largest of.
    pub scale: f64,
    pub scale_of: Scale,
}

impl Weights<'_> {
    /// Mixes and learns rounds until one is not ordinary, and appends their mixes.
    pub fn take(self, forecasts: &[f64], outcomes: &[f64], mixes: &mut Vec<f64>) {
        dispatch!(Level::new(), simd => self.take_with(simd, forecasts, outcomes, mixes));
    }

    #[inline(always)]
    fn take_with<S: Simd>(
        self,
        simd: S,
        forecasts: &[f64],
        outcomes: &[f64],
        mixes: &mut Vec<f64>,
    ) {
        let Some((stored_last, others)) = self.tally.split_last_mut() else {
            return;
        };
        let whole = others.len() * LANES;
        let lanes = f64x8::from_slice(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        let is_expert = lanes.simd_lt(f64x8::splat(simd, (self.experts - whole) as f64));
        let asleep = f64x8::splat(simd, f64::NAN);
        let domain = self.loss.domain();

        // The last block stays in registers. With few experts it is the only one, and each round
        // would otherwise wait for memory.
        let mut last = load(simd, stored_last);
        let mut screen = *self.screen;
        for (start, &outcome) in (0..).step_by(self.experts).zip(outcomes) {
            let blocks = as_blocks(&forecasts[start..][..whole]);
            let rest = f64x8::from_slice(simd, &first_block(&forecasts[start + whole..]));
            let rest = is_expert.select(rest, asleep);
            let round = Round {
                simd,
                polynomial: self.polynomial,
                others,
                blocks,
                coming: &forecasts[start..],
                last,
                rest,
            };

            let Some(Mix { mixed, range }) = round.mix() else {
                break;
            };
            let [least, greatest] = range;
            let needs_softening = self.loss == Loss::Log && (least == 0.0 || greatest == 1.0);
            let is_allowed = domain.contains(&outcome)
                && least >= *domain.start()
                && greatest <= *domain.end()
                && !needs_softening;

            let slope = self.loss.slope(mixed, outcome);
            let farthest = match self.scale_of {
                Scale::Signals => range,
                Scale::OwnError => [outcome; 2],
            };
            let is_in_scale = |value: f64| (slope * (mixed - value)).abs() <= self.scale;
            if !(is_allowed && is_in_scale(farthest[0]) && is_in_scale(farthest[1])) {
                break;
            }
            if let Some(screen) = &mut screen
                && !screen.accepts_whole_round(range, mixed, outcome)
            {
                break;
            }

            for (index, (pair, block)) in others.iter_mut().zip(blocks).enumerate() {
                prefetch_index(
                    forecasts,
                    start + PREFETCH + (self.experts + index * LANES) / 2,
                );
                let values = f64x8::from_slice(simd, block);
                store(learnt(simd, load(simd, pair), values, mixed, slope), pair);
            }
            last = learnt(simd, last, rest, mixed, slope);
            mixes.push(mixed);
        }

        store(last, stored_last);
        *self.screen = screen;
    }
}

/// S and V of eight experts.
type Tallied<S> = [f64x8<S>; 2];

#[inline(always)]
fn load<S: Simd>(simd: S, [scores, squares]: &Pair) -> Tallied<S> {
    [
        f64x8::from_slice(simd, scores),
        f64x8::from_slice(simd, squares),
    ]
}

#[inline(always)]
fn store<S: Simd>([scores, squares]: Tallied<S>, pair: &mut Pair) {
    scores.store_slice(&mut pair[0]);
    squares.store_slice(&mut pair[1]);
}

/// The first eight values, or all that there are and then zeros.
#[inline(always)]
fn first_block(values: &[f64]) -> Block {
    if let Some(block) = values.first_chunk() {
        return *block;
    }
    std::hint::cold_path();
    std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0))
}

/// The sums after a round's gradient signals.
#[inline(always)]
fn learnt<S: Simd>(
    simd: S,
    [scores, squares]: Tallied<S>,
    values: f64x8<S>,
    mixed: f64,
    slope: f64,
) -> Tallied<S> {
    let earned = (f64x8::splat(simd, mixed) - values) * slope;
    let is_awake = values.simd_eq(values);
    let signals = is_awake.select(earned, f64x8::splat(simd, 0.0));
    [scores + signals, squares + signals * signals]
}

/// A round's forecasts beside the sums of their experts.
struct Round<'a, S: Simd> {
    simd: S,
    polynomial: Polynomial,
    others: &'a [Pair],
    blocks: &'a [Block],
    /// The forecasts of this round and all later ones.
    coming: &'a [f64],
    /// The sums and the forecasts of the last block, in which the spare lanes sleep.
    last: Tallied<S>,
    rest: f64x8<S>,
}

struct Mix {
    mixed: f64,
    /// The least and the greatest forecast.
    range: [f64; 2],
}

impl<S: Simd> Round<'_, S> {
    /// Gives `visit` the weights and the forecasts of each block in turn.
    #[inline(always)]
    fn each_block(&self, mut visit: impl FnMut(f64x8<S>, f64x8<S>)) {
        for (index, (pair, block)) in self.others.iter().zip(self.blocks).enumerate() {
            prefetch_index(self.coming, PREFETCH + index * LANES / 2);
            let [scores, squares] = load(self.simd, pair);
            let weights = self.polynomial.weights(scores, squares);
            visit(weights, f64x8::from_slice(self.simd, block));
        }
        let [scores, squares] = self.last;
        visit(self.polynomial.weights(scores, squares), self.rest);
    }

    /// `None` if everybody sleeps, or if rounding took the mix out of the forecasts' range.
    #[inline(always)]
    fn mix(&self) -> Option<Mix> {
        let mut sums = Sums::new(self.simd);
        let mut least = f64x8::splat(self.simd, f64::INFINITY);
        let mut greatest = -least;
        self.each_block(
            #[inline(always)]
            |weights, values| {
                sums.add_lanes(weights, values);
                let is_awake = values.simd_eq(values);
                least = is_awake.select(least.min(values), least);
                greatest = is_awake.select(greatest.max(values), greatest);
            },
        );

        let sums = sums.reduce();
        let mixed = if sums.total == 0.0 {
            self.mean()
        } else if sums.total == sums.largest {
            self.forecast_of_weight(sums.total)
        } else {
            sums.products / sums.total
        };
        let range = [least.reduce_min(), greatest.reduce_max()];
        (range[0] <= mixed && mixed <= range[1]).then_some(Mix { mixed, range })
    }

    #[inline(always)]
    fn mean(&self) -> f64 {
        let mut sums = Sums::new(self.simd);
        self.each_block(
            #[inline(always)]
            |_, values| sums.add_lanes(f64x8::splat(self.simd, 1.0), values),
        );
        let sums = sums.reduce();
        sums.products / sums.total
    }

    /// The forecast of the one expert awake that has this weight.
    #[inline(always)]
    fn forecast_of_weight(&self, weight: f64) -> f64 {
        let mut found = f64x8::splat(self.simd, f64::NEG_INFINITY);
        self.each_block(
            #[inline(always)]
            |weights, values| {
                let has_weight = weights.simd_eq(f64x8::splat(self.simd, weight));
                found = (has_weight & values.simd_eq(values)).select(values, found);
            },
        );
        found.reduce_max()
    }
}
