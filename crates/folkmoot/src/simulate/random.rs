//! Random numbers for 64 trials at once, each trial in a lane of its own.

use std::f32::consts::{LN_2, PI};

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

/// The trials in a batch.
pub(super) const LANES: usize = 64;

/// One single-precision number per trial.
pub(super) type Variates<S> = [f32x16<S>; 4];

/// An array of four, written out so that nothing stands between the compiler and inlining it.
macro_rules! four {
    ($index:ident => $value:expr) => {
        [
            {
                let $index: usize = 0;
                $value
            },
            {
                let $index: usize = 1;
                $value
            },
            {
                let $index: usize = 2;
                $value
            },
            {
                let $index: usize = 3;
                $value
            },
        ]
    };
}
pub(super) use four;

/// The state of each trial's generator: Blackman and Vigna's xoshiro128++.
#[derive(Debug, Clone)]
pub(super) struct Streams {
    pub words: [[[u32; 16]; 4]; 4],
    /// Normal variates come in pairs, and the second waits here.
    spare: Option<[[f32; 16]; 4]>,
}

/// Steele, Lea and Flood's SplitMix64 at a position in its sequence.
fn split_mix(base: u64, position: u64) -> u64 {
    let mut mixed = base.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

impl Streams {
    /// The streams of the trials `first`, `first + stride`, and so on.
    pub fn new(seed: u64, first: u64, stride: u64) -> Self {
        let mut words = [[[0; 16]; 4]; 4];
        for lane in 0..LANES {
            let position = first.wrapping_add(lane as u64 * stride).wrapping_mul(2);
            let halves =
                [1, 2].map(|offset| split_mix(split_mix(seed, 1), position.wrapping_add(offset)));
            (0..4).for_each(|word| {
                words[lane / 16][word][lane % 16] = (halves[word / 2] >> (32 * (word % 2))) as u32
            });
        }
        Self { words, spare: None }
    }
}

/// [`Streams`] while they are in registers.
pub(super) struct Generator<S: Simd> {
    pub simd: S,
    words: [[u32x16<S>; 4]; 4],
    spare: Option<Variates<S>>,
}

#[inline(always)]
fn rotate<S: Simd>(word: u32x16<S>, bits: u32) -> u32x16<S> {
    (word << bits) | (word >> (32 - bits))
}

impl<S: Simd> Generator<S> {
    #[inline(always)]
    #[allow(
        clippy::manual_map,
        reason = "a closure would not be compiled for the vector instructions"
    )]
    pub fn load(simd: S, streams: &Streams) -> Self {
        let words =
            four!(part => four!(word => u32x16::from_slice(simd, &streams.words[part][word])));
        let spare = match &streams.spare {
            Some(spare) => Some(four!(part => f32x16::from_slice(simd, &spare[part]))),
            None => None,
        };
        Self { simd, words, spare }
    }

    #[inline(always)]
    pub fn store(&self, streams: &mut Streams) {
        streams.words = four!(part => four!(word => self.words[part][word].into()));
        streams.spare = self.spare.map(|spare| spare.map(Into::into));
    }

    /// 32 random bits for each trial in one quarter of the batch.
    #[inline(always)]
    pub fn bits(&mut self, part: usize) -> u32x16<S> {
        let [a, b, c, d] = self.words[part];
        self.words[part] = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 9), rotate(b ^ d, 11)];
        rotate(a + d, 7) + a
    }

    /// Standard normal variates, by Box and Muller's method.
    #[inline(always)]
    pub fn normal(&mut self) -> Variates<S> {
        if let Some(spare) = self.spare.take() {
            return spare;
        }
        let pairs = four!(part => normal_pair(self.bits(part), self.bits(part)));
        self.spare = Some(four!(part => pairs[part].1));
        four!(part => pairs[part].0)
    }
}

/// Σ cᵢ xⁱ.
#[inline(always)]
fn polynomial<S: Simd, const TERMS: usize>(x: f32x16<S>, coefficients: [f32; TERMS]) -> f32x16<S> {
    let mut sum = f32x16::splat(x.simd, coefficients[TERMS - 1]);
    for index in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x, coefficients[index]);
    }
    sum
}

/// −ln(x / 2^shift) for a positive normal x, to a relative error of 2e-6.
#[inline(always)]
fn minus_log<S: Simd>(x: f32x16<S>, shift: u32) -> f32x16<S> {
    // x = 2^e (1 + f) with 1 + f between 1/√2 and √2. The series is a Chebyshev fit of −ln(1 + f)/f there.
    const SERIES: [f32; 7] = [
        -1.000_001_1,
        0.500_008_76,
        -0.333_135_63,
        0.249_203_37,
        -0.205_254_44,
        0.185_738_4,
        -0.116_578_065,
    ];
    let root_half = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    let offset = x.to_bits() - (root_half + (shift << 23));
    let exponent: f32x16<S> = (offset.bitcast::<i32x16<S>>() >> 23).to_float();
    let fraction = f32x16::from_bits((offset & 0x007f_ffff) + root_half) - 1.0;
    polynomial(fraction, SERIES).mul_add(fraction, exponent * -LN_2)
}

/// −ln(1 + x), accurate for small x too.
#[inline(always)]
pub(super) fn minus_log_1p<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let sum = x + 1.0;
    minus_log(sum, 0) - (x - (sum - 1.0)) / sum
}

/// A uniform variate in (0, 1), from the top 23 bits.
#[inline(always)]
pub(super) fn uniform<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    f32x16::from_bits((bits >> 9) | 1_f32.to_bits()) - (1.0 - 0.5 * f32::EPSILON)
}

/// A unit exponential variate from the low 31 bits. Small uniforms keep every bit, so it reaches 22.
#[inline(always)]
pub(super) fn exponential<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    minus_log(
        (bits & 0x7fff_ffff)
            .bitcast::<i32x16<S>>()
            .to_float::<f32x16<S>>()
            + 0.5,
        31,
    )
}

/// A size with the sign of the top bit.
#[inline(always)]
fn signed<S: Simd>(size: f32x16<S>, bits: u32x16<S>) -> f32x16<S> {
    f32x16::from_bits(size.to_bits() ^ (bits & 0x8000_0000))
}

/// A unit Laplace variate.
#[inline(always)]
pub(super) fn laplace<S: Simd>(bits: u32x16<S>) -> f32x16<S> {
    signed(exponential(bits), bits)
}

/// Two standard normal variates, which reach 6.6.
#[inline(always)]
pub(super) fn normal_pair<S: Simd>(
    radial: u32x16<S>,
    angular: u32x16<S>,
) -> (f32x16<S>, f32x16<S>) {
    // The angle covers half a turn, where Taylor's series suffice, and the radius takes the other half as a sign.
    let radius = signed((exponential(radial) * 2.0).abs().sqrt(), radial);
    let angle = angular.bitcast::<i32x16<S>>().to_float::<f32x16<S>>() * (PI / 4_294_967_296.0);
    let square = angle * angle;
    let sine = polynomial(
        square,
        [
            1.0,
            -1.0 / 6.0,
            1.0 / 120.0,
            -1.0 / 5040.0,
            1.0 / 362_880.0,
            -1.0 / 39_916_800.0,
        ],
    );
    let cosine = polynomial(
        square,
        [
            1.0,
            -0.5,
            1.0 / 24.0,
            -1.0 / 720.0,
            1.0 / 40_320.0,
            -1.0 / 3_628_800.0,
        ],
    );
    (radius * angle * sine, radius * cosine)
}
