//! The two precisions in which the kernel can keep its ratios.

use fearless_simd::{f32x16, f64x8, prelude::*};

use super::random::Variates;

/// The type in which ratios are kept. Observations are always drawn in `f32`.
pub(super) trait Real: fearless_simd::SimdFloatElement + Into<f64> + Sync {
    /// 64 bytes of them.
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    /// The nearest number of this type.
    fn round(value: f64) -> Self;

    /// The variates of the trials in one vector of a row.
    fn widen<S: Simd>(variates: &Variates<S>, vector: usize) -> Self::Vector<S>;
}

impl Real for f32 {
    type Vector<S: Simd> = f32x16<S>;

    fn round(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn widen<S: Simd>(variates: &Variates<S>, vector: usize) -> f32x16<S> {
        variates[vector]
    }
}

impl Real for f64 {
    type Vector<S: Simd> = f64x8<S>;

    fn round(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn widen<S: Simd>(variates: &Variates<S>, vector: usize) -> f64x8<S> {
        // Sixteen singles fill two vectors of doubles.
        let (low, high) = variates[vector / 2].widen();
        if vector.is_multiple_of(2) { low } else { high }
    }
}
