//! A weighted ridge regression on six features, solved afresh after each example.

use std::ops::{Div, Mul, MulAssign, SubAssign};

use fearless_simd::{f64x8, prelude::*};
use folkmoot_linalg::transposed;
use serde::{Deserialize, Serialize};

use super::kernels::{Block, LANES};

const FEATURES: usize = 6;
/// The ridge is worth so many examples.
const STRENGTH: f64 = 10.0;
/// Coefficients are near 1. Larger ones than this come from underflow, and could overflow the sums.
const MAX_COEFFICIENT: f64 = 1e15;

pub(super) type Features = [f64; FEATURES];
type Matrix = [Features; FEATURES];

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Example {
    /// u.
    pub features: Features,
    /// What β·u should have been.
    pub target: f64,
    /// e, the error that there was to explain.
    pub error: f64,
    /// a.
    pub weight: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Ridge {
    /// G = Σ a u uᵀ.
    gram: Matrix,
    /// b = Σ a u · target.
    moments: Features,
    /// E = Σ a e².
    energy: f64,
    /// n.
    examples: u64,
    /// β.
    coefficients: Features,
}

impl Ridge {
    /// β·u.
    #[inline]
    pub fn fitted(&self, features: &Features) -> f64 {
        dot(&self.coefficients, features)
    }

    /// Adds an example, and solves (G + D) β = b with D_ii = 10 · caution · max(E, G_ii) / n.
    pub fn learn(&mut self, example: Example, caution: f64) {
        self.add(example);
        self.coefficients = if_sound(solve(self.system(caution), self.moments, 1.0));
    }

    #[inline(always)]
    fn add(&mut self, example: Example) {
        for (i, feature) in example.features.iter().enumerate() {
            let weighted = example.weight * feature;
            for (entry, other) in self.gram[i].iter_mut().zip(&example.features) {
                *entry += weighted * other;
            }
            self.moments[i] += weighted * example.target;
        }
        self.energy += example.weight * example.error * example.error;
        self.examples += 1;
    }

    /// G + D.
    #[inline(always)]
    fn system(&self, caution: f64) -> Matrix {
        let strength = STRENGTH * caution / self.examples as f64;
        let mut matrix = self.gram;
        for (i, row) in matrix.iter_mut().enumerate() {
            row[i] += strength * self.energy.max(row[i]);
        }
        matrix
    }
}

/// A [`Ridge`] that takes eight examples with a caution of 1, and then solves for all of them.
///
/// A solution waits for one division after another, so eight at once take the time of one.
pub(super) struct RidgeByEights<'a, S: Simd> {
    simd: S,
    ridge: &'a mut Ridge,
    /// Each row of G, with its entry of b in the next lane.
    rows: [f64x8<S>; FEATURES],
    /// Each of those after each of the eight examples.
    rows_after: [[f64x8<S>; LANES]; FEATURES],
    /// E after each.
    energies: Block,
    /// Each coefficient as it was before the last eight, and then after each of them.
    coefficients: [[f64; 1 + LANES]; FEATURES],
}

impl<'a, S: Simd> RidgeByEights<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, ridge: &'a mut Ridge) -> Self {
        let mut rows = [f64x8::splat(simd, 0.0); FEATURES];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = side_by_side(simd, ridge.gram[index], ridge.moments[index]);
        }
        Self {
            simd,
            rows,
            rows_after: [[rows[0]; LANES]; FEATURES],
            energies: [0.0; LANES],
            coefficients: ridge.coefficients.map(|value| [value; 1 + LANES]),
            ridge,
        }
    }

    /// Adds the example with this index among the eight.
    #[inline(always)]
    pub fn add(&mut self, index: usize, example: Example) {
        let values = side_by_side(self.simd, example.features, example.target);
        for (row, feature) in example.features.into_iter().enumerate() {
            self.rows[row] += values * (example.weight * feature);
            self.rows_after[row][index] = self.rows[row];
        }
        self.ridge.energy += example.weight * example.error * example.error;
        self.energies[index] = self.ridge.energy;
    }

    /// Solves the system after each of the eight, one to a lane.
    #[inline(always)]
    pub fn solve(&mut self) {
        let simd = self.simd;
        let counts = f64x8::from_slice(simd, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
        let strength = f64x8::splat(simd, STRENGTH) / (counts + self.ridge.examples as f64);
        let energy = f64x8::from_slice(simd, &self.energies);
        self.ridge.examples += LANES as u64;

        let one = f64x8::splat(simd, 1.0);
        let mut matrix = [[one; FEATURES]; FEATURES];
        let mut values = [one; FEATURES];
        for row in 0..FEATURES {
            let entries = transposed(self.rows_after[row]);
            matrix[row].copy_from_slice(&entries[..FEATURES]);
            matrix[row][row] += strength * energy.max(entries[row]);
            values[row] = entries[FEATURES];
        }
        let solutions = solve(matrix, values, one);

        let mut is_sound = one.simd_eq(one);
        for solution in solutions {
            is_sound &= solution.abs().simd_le(MAX_COEFFICIENT);
        }
        for (kept, solution) in self.coefficients.iter_mut().zip(solutions) {
            kept[0] = kept[LANES];
            is_sound
                .select(solution, f64x8::splat(simd, 0.0))
                .store_slice(&mut kept[1..]);
        }
    }

    /// β·u, for β as it was before the example with this index among the last eight.
    #[inline(always)]
    pub fn fitted_before(&self, index: usize, features: &Features) -> f64 {
        dot(
            &std::array::from_fn::<_, FEATURES, _>(|row| self.coefficients[row][index]),
            features,
        )
    }

    /// Leaves the regression as it is now.
    #[inline(always)]
    pub fn finish(self) {
        for (index, row) in self.rows.iter().enumerate() {
            self.ridge.gram[index].copy_from_slice(&row.as_slice()[..FEATURES]);
            self.ridge.moments[index] = row[FEATURES];
            self.ridge.coefficients[index] = self.coefficients[index][LANES];
        }
    }
}

#[inline(always)]
fn side_by_side<S: Simd>(simd: S, [a, b, c, d, e, f]: Features, next: f64) -> f64x8<S> {
    f64x8::from_slice(simd, &[a, b, c, d, e, f, next, 0.0])
}

#[inline(always)]
fn if_sound(solution: Features) -> Features {
    let is_sound = solution.iter().all(|value| value.abs() <= MAX_COEFFICIENT);
    if is_sound { solution } else { [0.0; FEATURES] }
}

#[inline]
fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

/// Solves a positive definite system by Cholesky's method in the form LDLᵀ, which takes no roots.
/// Only the upper triangle is read. `T` is a number, or a vector with a system in each lane.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "two rows are in use at once")]
fn solve<T>(
    mut matrix: [[T; FEATURES]; FEATURES],
    mut values: [T; FEATURES],
    one: T,
) -> [T; FEATURES]
where
    T: Copy + Mul<Output = T> + Div<Output = T> + SubAssign + MulAssign,
{
    let mut inverse_pivots = [one; FEATURES];
    for pivot in 0..FEATURES {
        inverse_pivots[pivot] = one / matrix[pivot][pivot];
        for row in pivot + 1..FEATURES {
            let factor = matrix[pivot][row] * inverse_pivots[pivot];
            for column in row..FEATURES {
                matrix[row][column] -= factor * matrix[pivot][column];
            }
            values[row] -= factor * values[pivot];
        }
    }

    for pivot in (0..FEATURES).rev() {
        values[pivot] *= inverse_pivots[pivot];
        for row in 0..pivot {
            values[row] -= matrix[row][pivot] * values[pivot];
        }
    }
    values
}
