//! Turning rows into columns.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use prefetch_index::prefetch_index;

/// Numbers are turned in square tiles with this side.
const TILE: usize = 8;
/// How many numbers ahead memory is asked for, at most.
const PREFETCH: usize = 64;

/// An 8 × 8 matrix with its rows and columns swapped, by three perfect shuffles.
#[inline(always)]
pub fn transposed<S: Simd>(mut rows: [f64x8<S>; 8]) -> [f64x8<S>; 8] {
    for _ in 0..3 {
        let before = rows;
        for pair in 0..4 {
            (rows[2 * pair], rows[2 * pair + 1]) = before[pair].interleave(before[pair + 4]);
        }
    }
    rows
}

/// Writes the first number of each line to `target`, then the second of each, and so on. The lines
/// must have one length.
pub fn transpose(lines: &[&[f64]], target: &mut [f64]) {
    let count = lines.len();
    let length = lines.first().map_or(0, |line| line.len());
    if count < TILE || length < TILE {
        for (place, line) in lines.iter().enumerate() {
            for (across, &value) in target.chunks_exact_mut(count).zip(*line) {
                across[place] = value;
            }
        }
        return;
    }

    dispatch!(Level::new(), simd => {
        for first in tile_starts(count) {
            let own = &lines[first..first + TILE];
            for start in tile_starts(length) {
                // The processor does not follow so many lines by itself. A short one is usually
                // part of a longer one, whose next part is wanted soon.
                for line in own {
                    prefetch_index(line, start + length.min(PREFETCH));
                }

                let mut tile = [f64x8::splat(simd, 0.0); TILE];
                for (lanes, line) in tile.iter_mut().zip(own) {
                    *lanes = f64x8::from_slice(simd, &line[start..start + TILE]);
                }
                for (index, lanes) in transposed(tile).into_iter().enumerate() {
                    let place = (start + index) * count + first;
                    lanes.store_slice(&mut target[place..place + TILE]);
                }
            }
        }
    });
}

/// Where the tiles along a side begin. The last may overlap the one before.
#[inline(always)]
fn tile_starts(side: usize) -> impl Iterator<Item = usize> {
    (0..side.div_ceil(TILE)).map(move |tile| (tile * TILE).min(side - TILE))
}

#[test]
fn every_number_goes_to_its_place() {
    for count in [0, 1, 7, 8, 9, 24, 29] {
        for length in [1, 7, 8, 13, 32] {
            let values: Vec<f64> = (0..count * length).map(|index| index as f64).collect();
            let mut target = vec![f64::NAN; values.len()];
            transpose(&Vec::from_iter(values.chunks(length)), &mut target);
            for (place, &found) in target.iter().enumerate() {
                assert_eq!(found, values[place % count * length + place / count]);
            }
        }
    }
}
