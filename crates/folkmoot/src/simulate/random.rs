//! Random numbers for 64 trials at once, each trial in a lane of its own.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::variates::normal_pair;

/// The trials in a batch. They are held in four *parts*, each a vector of 16 lanes.
pub(super) const LANES: usize = 64;

/// One single-precision number per trial.
pub(super) type Variates<S> = [f32x16<S>; 4];

/// `std::array::from_fn` for four elements, written out so that no closure needs inlining.
macro_rules! four {
    ($index:ident => $value:expr) => {
        four!($index in [0, 1, 2, 3] => $value)
    };
    ($index:ident in [$($each:literal),*] => $value:expr) => {
        [$({
            let $index: usize = $each;
            $value
        }),*]
    };
}
pub(super) use four;

/// The state of each trial's generator: Blackman and Vigna's xoshiro128++.
#[derive(Debug, Clone)]
pub(super) struct Streams {
    /// By part, then word of the state, then lane.
    pub words: [[[u32; 16]; 4]; 4],
    /// Normal variates come in pairs, and the second waits here.
    spare: Option<[[f32; 16]; 4]>,
}

impl Streams {
    /// The streams of the trials `first`, `first + stride`, and so on.
    pub fn new(seed: u64, first: u64, stride: u64) -> Self {
        // The seed is mixed first, so that similar seeds start far apart in the sequence.
        let base = split_mix(seed, 1);

        let mut words = [[[0; 16]; 4]; 4];
        for lane in 0..LANES {
            // Trial t takes its 128 bits from the positions 2t + 1 and 2t + 2.
            let trial = first.wrapping_add(lane as u64 * stride);
            let position = trial.wrapping_mul(2);
            let low = split_mix(base, position.wrapping_add(1));
            let high = split_mix(base, position.wrapping_add(2));

            let state = [low, low >> 32, high, high >> 32];
            for (word, bits) in words[lane / 16].iter_mut().zip(state) {
                word[lane % 16] = bits as u32;
            }
        }
        Self { words, spare: None }
    }
}

/// Steele, Lea and Flood's SplitMix64 at a position in its sequence.
fn split_mix(base: u64, position: u64) -> u64 {
    let mut mixed = base.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

/// [`Streams`] while they are in registers.
pub(super) struct Generator<S: Simd> {
    pub simd: S,
    words: [[u32x16<S>; 4]; 4],
    spare: Option<Variates<S>>,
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

    /// 32 random bits for each trial in one part of the batch.
    #[inline(always)]
    pub fn bits(&mut self, part: usize) -> u32x16<S> {
        // The generator's six updates in place, solved for the new words in terms of the old.
        let [a, b, c, d] = self.words[part];
        self.words[part] = [
            a ^ b ^ d,
            a ^ b ^ c,
            a ^ c ^ (b << 9),
            rotate_left(b ^ d, 11),
        ];
        rotate_left(a + d, 7) + a
    }

    /// Standard normal variates.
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

#[inline(always)]
fn rotate_left<S: Simd>(word: u32x16<S>, bits: u32) -> u32x16<S> {
    (word << bits) | (word >> (32 - bits))
}
