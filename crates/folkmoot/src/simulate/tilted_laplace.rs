//! A Laplace law under an exponential tilt, which is a mixture of truncated exponential laws.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::variates::{BIT_PATTERNS, minus_log_1p, uniform};
use crate::theory::Piece;

/// A draw picks a segment, and then inverts that segment's distribution.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct TiltedLaplace {
    segments: Vec<Segment>,
}

/// A truncated exponential law: `origin − scale · ln(1 − kept · u)` for a uniform u.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Segment {
    /// The least random bits for which it is chosen over the segments before it.
    threshold: u32,
    /// The end at which the density is highest.
    origin: f32,
    /// Negative if the segment lies to the left of its origin.
    scale: f32,
    /// The share of the whole exponential law that lies within the segment.
    kept: f32,
}

impl Segment {
    fn new(piece: &Piece, tilt: f64, threshold: u32) -> Self {
        // Along the piece, the tilted density goes as exp(−decay · distance).
        let decay = 1.0 - tilt * piece.slope;
        let mut origin = piece.origin;
        let mut side = piece.side;
        if decay < 0.0 {
            // A density that rises is drawn as one that falls from the far end.
            origin += side * piece.length;
            side = -side;
        }

        // A flat density is drawn as if it fell very slightly.
        let decay = decay.abs().max(1e-9 / piece.length);
        Self {
            threshold,
            origin: origin as f32,
            scale: (side / decay) as f32,
            kept: -(-decay * piece.length).exp_m1() as f32,
        }
    }
}

impl TiltedLaplace {
    /// `masses` are in proportion to the pieces' chances under the tilt.
    pub fn new(pieces: &[Piece], masses: &[f64], tilt: f64) -> Self {
        let scale = BIT_PATTERNS / masses.iter().sum::<f64>();
        let mut segments = Vec::new();
        let mut mass_before = 0.0;
        for (piece, mass) in pieces.iter().zip(masses) {
            // No bits reach 2³², so the pieces from there on are never chosen.
            let Ok(threshold) = u32::try_from((mass_before * scale).round() as u64) else {
                break;
            };
            segments.push(Segment::new(piece, tilt, threshold));
            mass_before += mass;
        }
        Self { segments }
    }

    /// A variate in each lane, from bits that choose its segment and bits that place it there.
    #[inline(always)]
    pub fn values<S: Simd>(&self, choice: u32x16<S>, place: u32x16<S>) -> f32x16<S> {
        let simd = choice.simd;
        let first = self.segments[0];
        let mut origin = f32x16::splat(simd, first.origin);
        let mut scale = f32x16::splat(simd, first.scale);
        let mut kept = f32x16::splat(simd, first.kept);

        // Each lane ends with the last segment whose threshold it passes.
        for segment in &self.segments[1..] {
            let chosen = choice.simd_ge(segment.threshold);
            origin = chosen.select(f32x16::splat(simd, segment.origin), origin);
            scale = chosen.select(f32x16::splat(simd, segment.scale), scale);
            kept = chosen.select(f32x16::splat(simd, segment.kept), kept);
        }
        minus_log_1p(-kept * uniform(place)).mul_add(scale, origin)
    }
}
