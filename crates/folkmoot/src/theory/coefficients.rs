//! The coefficients by which past observations enter an agent's log-belief ratio, in compressed form.
//!
//! The ratio's cumulant function is a sum of Λ(s c) over up to millions of coefficients c. Those that are close
//! enough for Λ to look like a cubic are replaced by the two-point Gauss rule of their first four moments.

use super::{Cumulants, Evidence};

/// Bins per factor of 2, as a number of leading mantissa bits.
const FINENESS: u32 = 4;
/// A coefficient under 2⁻⁴⁸ of the largest is dropped.
const BINS: usize = 48 << FINENESS;
/// Bins are merged while the tilts across them span less than this many of Λ's smoothness lengths.
const MERGE_WIDTH: f64 = 0.1;

/// Σ cᵖ for p from 0 to 3.
type Moments = [f64; 4];

/// A multiset of coefficients in [0, 1].
#[derive(Debug, Clone, Default)]
pub(super) struct Coefficients {
    /// From the largest coefficients down.
    bins: Vec<Moments>,
}

fn lower_edge(bin: usize) -> f64 {
    f64::from_bits(1_f64.to_bits() - ((bin as u64 + 1) << (52 - FINENESS)))
}

impl Coefficients {
    /// Adds a coefficient if `count` is 1, and takes one away if it is −1.
    #[inline]
    pub fn add(&mut self, coefficient: f64, count: f64) {
        let bin = ((1_f64.to_bits() - 1).saturating_sub(coefficient.to_bits()) >> (52 - FINENESS))
            as usize;
        if bin < BINS {
            if bin >= self.bins.len() {
                self.bins.resize(bin + 1, Moments::default());
            }
            let terms = [
                count,
                count * coefficient,
                count * coefficient.powi(2),
                count * coefficient.powi(3),
            ];
            self.bins[bin]
                .iter_mut()
                .zip(terms)
                .for_each(|(moment, term)| *moment += term);
        }
    }

    /// The bins in use, each with its lower and upper edge.
    /// Every coefficient then counts `unit` times what was added.
    pub fn occupied(&self, unit: f64) -> Occupied {
        let used = self
            .bins
            .iter()
            .enumerate()
            .filter(|(_, moments)| moments[0] > 0.0);
        let bins = used.map(|(bin, &moments)| {
            (
                lower_edge(bin),
                bin.checked_sub(1).map_or(1.0, lower_edge),
                moments,
            )
        });
        Occupied {
            bins: bins.collect(),
            unit,
        }
    }
}

/// The state of some [`Coefficients`] at one step.
#[derive(Debug, Clone)]
pub(super) struct Occupied {
    bins: Vec<(f64, f64, Moments)>,
    unit: f64,
}

impl Occupied {
    /// The number of coefficients, and their sum.
    pub fn totals(&self) -> (f64, f64) {
        self.bins
            .iter()
            .fold((0.0, 0.0), |(count, sum), (_, _, moments)| {
                (count + moments[0], sum + self.unit * moments[1])
            })
    }

    /// About the smallest coefficient, as a share of the largest.
    pub fn smallest(&self) -> f64 {
        self.bins.last().map_or(1.0, |&(low, _, _)| low)
    }

    /// Adds Σ Λ(s c) and its derivatives in s.
    pub fn add_cumulants(&self, evidence: &Evidence, tilt: f64, sum: &mut Cumulants) {
        let (mut rest, tilt) = (&self.bins[..], tilt * self.unit);
        while let [(low, high, first), later @ ..] = rest {
            let limit = high - MERGE_WIDTH / (tilt.abs() * evidence.roughness(tilt * high));
            let (mut low, mut moments, mut merged) = (*low, *first, 0);
            for (edge, _, more) in later.iter().take_while(|(edge, _, _)| *edge >= limit) {
                moments
                    .iter_mut()
                    .zip(more)
                    .for_each(|(moment, more)| *moment += more);
                (low, merged) = (*edge, merged + 1);
            }
            for (node, weight) in gauss_rule(moments)
                .into_iter()
                .filter(|(_, weight)| *weight > 0.0)
            {
                let node = node.clamp(low, *high);
                sum.add(weight, node * self.unit, evidence.at(tilt * node));
            }
            rest = &later[merged..];
        }
    }
}

/// The two nodes and weights that have the given moments.
fn gauss_rule([count, first, second, third]: Moments) -> [(f64, f64); 2] {
    let mean = first / count;
    let variance = second / count - mean * mean;
    if variance <= 1e-9 * mean * mean {
        return [(mean, count), (mean, 0.0)];
    }
    let skew = 0.5 * (third / count - mean * (3.0 * variance + mean * mean)) / variance;
    let radius = (skew * skew + variance).sqrt();
    [-1.0, 1.0].map(|side| {
        (
            mean + skew + side * radius,
            0.5 * count * (1.0 - side * skew / radius),
        )
    })
}
