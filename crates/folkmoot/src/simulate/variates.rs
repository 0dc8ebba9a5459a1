//! From random bits to variates of the standard laws, with no branch and no table.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, PI};

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

/// The number of values that 32 bits can take.
pub(super) const BIT_PATTERNS: f64 = (1_u64 << 32) as f64;

/// 1 / 2³¹.
const LOW_BIT: f32 = 2.0 / BIT_PATTERNS as f32;
/// The reach of [`near_laplace`], which is a little under ln √2.
pub(super) const NEAR: f64 = 0.34;

// The layout of an `f32`.
const SIGN_BIT: u32 = 1 << 31;
const FRACTION_BITS: u32 = 23;
const FRACTION_MASK: u32 = (1 << FRACTION_BITS) - 1;

/// A Chebyshev fit of −ln(1 + f) / f, for 1 + f between 1/√2 and √2.
const MINUS_LOG_SERIES: [f32; 7] = [
    -1.000_001_1,
    0.500_008_76,
    -0.333_135_63,
    0.249_203_37,
    -0.205_254_44,
    0.185_738_4,
    -0.116_578_065,
];

/// Taylor's series of sin(x) / x, in powers of x².
const SINC_SERIES: [f32; 6] = [
    1.0,
    -1.0 / 6.0,
    1.0 / 120.0,
    -1.0 / 5040.0,
    1.0 / 362_880.0,
    -1.0 / 39_916_800.0,
];

/// Taylor's series of cos(x), in powers of x².
const COSINE_SERIES: [f32; 6] = [
    1.0,
    -0.5,
    1.0 / 24.0,
    -1.0 / 720.0,
    1.0 / 40_320.0,
    -1.0 / 3_628_800.0,
];

/// A uniform variate in (0, 1), from the top 23 bits.
#[inline(always)]
pub(super) fn uniform<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    let one_to_two = f32x16::from_bits((bits >> (32 - FRACTION_BITS)) | 1_f32.to_bits());
    // Taking off half a step less than 1 keeps the result away from 0.
    one_to_two - (1.0 - 0.5 * f32::EPSILON)
}

/// A unit exponential variate, from the low 31 bits. It reaches 22.
#[inline(always)]
pub(super) fn exponential<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    // −ln u, for u = (n + ½) / 2³¹. Unlike `uniform`, the conversion keeps every bit of a small n,
    // and those make up the tail.
    minus_log(low_bits(bits).mul_add(LOW_BIT, 0.5 * LOW_BIT))
}

#[inline(always)]
fn low_bits<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    (bits & !SIGN_BIT).bitcast::<i32x16<S>>().to_float()
}

/// A unit Laplace variate.
#[inline(always)]
pub(super) fn laplace<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    with_random_sign(exponential(bits), bits)
}

/// The same within ±[`NEAR`], to the bit. Any other only stays beyond that, on its own side.
#[inline(always)]
pub(super) fn near_laplace<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    // The series holds down to 1/√2, and goes on rising below that.
    let fraction = low_bits(bits).mul_add(LOW_BIT, -1.0);
    with_random_sign(polynomial(fraction, MINUS_LOG_SERIES) * fraction, bits)
}

/// Two standard normal variates, by Box and Muller's method. They reach 6.6.
#[inline(always)]
pub(super) fn normal_pair<S: Simd>(
    radial: u32x16<S>,
    angular: u32x16<S>,
) -> (f32x16<S>, f32x16<S>) {
    // The angle is within ±π/2, where short series suffice. The radius gets a sign, which covers
    // the other half of the turn.
    let radius = with_random_sign((exponential(radial) * 2.0).abs().sqrt(), radial);
    let whole: f32x16<S> = angular.bitcast::<i32x16<S>>().to_float();
    let angle = whole * (PI / BIT_PATTERNS as f32);

    let square = angle * angle;
    let sinc = polynomial(square, SINC_SERIES);
    let cosine = polynomial(square, COSINE_SERIES);
    (radius * angle * sinc, radius * cosine)
}

/// Takes the sign from the top bit, which [`exponential`] leaves unused.
#[inline(always)]
fn with_random_sign<S: Simd>(size: f32x16<S>, bits: u32x16<S>) -> f32x16<S> {
    f32x16::from_bits(size.to_bits() ^ (bits & SIGN_BIT))
}

/// −ln(1 + x), accurate for small x too.
#[inline(always)]
pub(super) fn minus_log_1p<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // What the sum rounds away is put back to first order: ln(s + e) ≈ ln s + e / s.
    let sum = x + 1.0;
    let rounded_away = x - (sum - 1.0);
    minus_log(sum) - rounded_away / sum
}

/// −ln x for a positive x that is not subnormal, to a relative error of 2e-6.
#[inline(always)]
fn minus_log<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // Split x into 2^e (1 + f), with 1 + f between 1/√2 and √2. Subtracting the bits of 1/√2 makes
    // the exponent's field carry there, and not at the powers of 2.
    let field = (x.to_bits() - FRAC_1_SQRT_2.to_bits()) & !FRACTION_MASK;
    let fraction = f32x16::from_bits(x.to_bits() - field) - 1.0;

    // −ln(1 + f) − e ln 2, where the field is e · 2²³.
    let field: f32x16<S> = field.bitcast::<i32x16<S>>().to_float();
    let whole_part = field * (-LN_2 / (1 << FRACTION_BITS) as f32);
    polynomial(fraction, MINUS_LOG_SERIES).mul_add(fraction, whole_part)
}

/// Σ cᵢ xⁱ, by Horner's rule.
#[inline(always)]
fn polynomial<S: Simd, const TERMS: usize>(x: f32x16<S>, coefficients: [f32; TERMS]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, coefficients[TERMS - 1]);
    for index in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x, coefficients[index]);
    }
    sum
}
