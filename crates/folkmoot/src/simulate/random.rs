//! Random numbers for 64 trials at once, each trial in a lane of its own.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};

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

/// So many draws are made ahead of their use.
const DRAWS_AT_ONCE: usize = 16;

/// 32 bits for each trial, by part and then lane.
type Draw = [[u32; 16]; 4];

/// Each trial's generator: Blackman and Vigna's xoshiro128++.
#[derive(Debug, Clone)]
// The vectors come first, each on a cache line of its own.
#[repr(C, align(64))]
pub(super) struct Streams {
    /// The state, by part, then word, then lane.
    pub words: [[[u32; 16]; 4]; 4],
    draws: [Draw; DRAWS_AT_ONCE],
    /// Normal variates come in pairs, and the second waits here.
    spare: [[f32; 16]; 4],
    has_spare: bool,
    /// The first of `draws` that has not been used.
    next: usize,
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
        Self {
            words,
            draws: Default::default(),
            spare: Default::default(),
            has_spare: false,
            next: DRAWS_AT_ONCE,
        }
    }

    /// 32 random bits for each trial.
    #[inline(always)]
    pub fn bits<S: Simd>(&mut self, simd: S) -> [u32x16<S>; 4] {
        if self.next >= DRAWS_AT_ONCE {
            self.draw_more(simd.level());
        }
        let draw = &self.draws[self.next];
        self.next += 1;
        four!(part => u32x16::from_slice(simd, &draw[part]))
    }

    /// Standard normal variates.
    #[inline(always)]
    pub fn normal<S: Simd>(&mut self, simd: S) -> Variates<S> {
        if std::mem::take(&mut self.has_spare) {
            return four!(part => f32x16::from_slice(simd, &self.spare[part]));
        }
        let radial = self.bits(simd);
        let angular = self.bits(simd);
        let pairs = four!(part => normal_pair(radial[part], angular[part]));
        self.spare = four!(part => pairs[part].1.into());
        self.has_spare = true;
        four!(part => pairs[part].0)
    }

    /// Fills `draws` again. It is kept out of the kernels' loops, which have no registers to spare.
    #[cold]
    #[inline(never)]
    fn draw_more(&mut self, level: Level) {
        dispatch!(level, simd => {
            // Each step waits for the last, so the parts take turns if the registers hold them all.
            if is_one_register(simd) {
                self.draw_parts::<_, 4>(simd, 0);
            } else {
                for part in 0..4 {
                    self.draw_parts::<_, 1>(simd, part);
                }
            }
        });
        self.next = 0;
    }

    #[inline(always)]
    fn draw_parts<S: Simd, const COUNT: usize>(&mut self, simd: S, first: usize) {
        let stored = &mut self.words[first..first + COUNT];
        let mut parts = [[u32x16::splat(simd, 0); 4]; COUNT];
        for (words, stored) in parts.iter_mut().zip(&*stored) {
            *words = four!(word => u32x16::from_slice(simd, &stored[word]));
        }
        for draw in &mut self.draws {
            for (bits, words) in draw[first..].iter_mut().zip(&mut parts) {
                *bits = advance(words).into();
            }
        }
        for (words, stored) in parts.iter().zip(stored) {
            *stored = four!(word => words[word].into());
        }
    }
}

/// Whether a part fits in one of the processor's registers.
#[inline(always)]
fn is_one_register<S: Simd>(_: S) -> bool {
    size_of::<S::u32s>() == size_of::<u32x16<S>>()
}

/// One step of xoshiro128++ in each lane. Returns its 32 random bits.
#[inline(always)]
fn advance<S: Simd>(words: &mut [u32x16<S>; 4]) -> u32x16<S> {
    // The generator's six updates in place, solved for the new words in terms of the old.
    let [a, b, c, d] = *words;
    *words = [
        a ^ (b ^ d),
        b ^ (a ^ c),
        (a ^ c) ^ (b << 9),
        rotate_left(b ^ d, 11),
    ];
    rotate_left(a + d, 7) + a
}

/// Steele, Lea and Flood's SplitMix64 at a position in its sequence.
fn split_mix(base: u64, position: u64) -> u64 {
    let mut mixed = base.wrapping_add(position.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

#[inline(always)]
fn rotate_left<S: Simd>(word: u32x16<S>, bits: u32) -> u32x16<S> {
    (word << bits) | (word >> (32 - bits))
}
