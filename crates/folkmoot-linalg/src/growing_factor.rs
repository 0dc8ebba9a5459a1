//! The Cholesky factor of a matrix that gains and loses rows, for solving Hu = 1.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{MatMut, MatRef, Par};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::vector::dot;

/// A thread works on so many new rows at once, and reads L once for them all.
const ROWS_PER_TASK: usize = 16;

/// The lower triangular L with LLᵀ = H.
#[derive(Default)]
pub(crate) struct GrowingFactor {
    /// The rows that there is room for.
    room: usize,
    /// Column after column, each with that much room.
    entries: Vec<f64>,
    /// L⁻¹1, which is half of the solution.
    halfway: Vec<f64>,
}

/// A row that H may gain.
pub(crate) struct Candidate {
    /// Its index in the matrix that H is a part of.
    pub index: usize,
    /// It depends on the other rows if its pivot is under this share of its entry on the diagonal.
    pub min_pivot: f64,
}

/// An entry of the matrix that H is a part of.
pub(crate) type Entry<'a> = &'a (dyn Fn(usize, usize) -> f64 + Sync);

/// A column that L has lost, from its first row that is left, and its entry of L⁻¹1.
struct Spare {
    column: Vec<f64>,
    halfway: f64,
}

impl GrowingFactor {
    /// Makes room for so many rows, and some to spare.
    fn reserve(&mut self, rows: usize) {
        if rows <= self.room {
            return;
        }
        let room = rows + rows / 2;
        let mut entries = vec![0.0; room * room];
        for (index, column) in entries.chunks_mut(room).take(self.order()).enumerate() {
            column[index..self.order()].copy_from_slice(self.column(index));
        }
        self.entries = entries;
        self.room = room;
    }

    fn order(&self) -> usize {
        self.halfway.len()
    }

    /// A column from its diagonal down.
    fn column(&self, index: usize) -> &[f64] {
        &self.entries[index * self.room..][index..self.order()]
    }

    /// Adds the candidates that do not depend on the rows so far, whose indices are the `members`.
    /// It adds none if the first does.
    ///
    /// For a new row h of H, the new row of L is r = L⁻¹h, followed by √(H_ii − rᵀr).
    pub fn grow(&mut self, members: &mut Vec<usize>, candidates: &[Candidate], entry: Entry) {
        let earlier = members.len();
        self.reserve(earlier + candidates.len());
        let tasks = candidates.par_chunks(ROWS_PER_TASK);
        let started: Vec<_> = tasks.map(|own| self.start(members, own, entry)).collect();

        let mut added: Vec<Vec<f64>> = Vec::new();
        dispatch!(Level::new(), _ => {
            for (candidate, mut row) in candidates.iter().zip(started.into_iter().flatten()) {
                for (above, &member) in added.iter().zip(&members[earlier..]) {
                    let (known, root) = above.split_at(row.len());
                    row.push((entry(candidate.index, member) - dot(known, &row)) / root[0]);
                }

                let diagonal = entry(candidate.index, candidate.index);
                let pivot = diagonal - dot(&row, &row);
                if pivot > candidate.min_pivot * diagonal {
                    self.halfway.push((1.0 - dot(&row, &self.halfway)) / pivot.sqrt());
                    row.push(pivot.sqrt());
                    added.push(row);
                    members.push(candidate.index);
                } else if added.is_empty() {
                    break;
                }
            }
        });

        let columns = self.entries.chunks_mut(self.room).take(members.len());
        for (index, column) in columns.enumerate() {
            let first = earlier.max(index);
            for (place, row) in column[first..].iter_mut().zip(&added[first - earlier..]) {
                *place = row[index];
            }
        }
    }

    /// L⁻¹h for each candidate's row h.
    fn start(&self, members: &[usize], candidates: &[Candidate], entry: Entry) -> Vec<Vec<f64>> {
        let order = members.len();
        let count = candidates.len();
        let mut rows = Vec::with_capacity(order * count);
        for candidate in candidates {
            rows.extend(members.iter().map(|&member| entry(candidate.index, member)));
        }

        let whole = MatRef::from_column_major_slice(&self.entries, self.room, self.room);
        let sides = MatMut::from_column_major_slice_mut(&mut rows, order, count);
        solve_lower_triangular_in_place(whole.get(..order, ..order), sides, Par::Seq);

        let row = |index: usize| rows[index * order..][..order].to_vec();
        (0..count).map(row).collect()
    }

    /// Drops some rows of H with their columns. Their `positions` must be in order.
    ///
    /// Without those rows, L has a spare column for each. A Givens rotation with each later column
    /// clears one more entry of a spare one, and leaves LLᵀ as it is.
    pub fn remove(&mut self, positions: &[usize]) {
        let remaining = self.order() - positions.len();
        let mut spares: Vec<Spare> = Vec::new();
        dispatch!(Level::new(), _ => {
            for old in 0..self.order() {
                let mut halfway = self.halfway[old];
                let new = old - spares.len();
                let to_come = &positions[spares.len()..];
                self.move_column(old, new, to_come);
                let column = &mut self.entries[new * self.room..][new..remaining];
                if to_come.first() == Some(&old) {
                    let column = column.to_vec();
                    spares.push(Spare { column, halfway });
                    continue;
                }

                for spare in &mut spares {
                    spare.clear_entry(column, &mut halfway);
                }
                self.halfway[new] = halfway;
            }
        });
        self.halfway.truncate(remaining);
    }

    /// Moves a column from one place on the diagonal to another, without the `dropped` rows.
    #[inline(always)]
    fn move_column(&mut self, old: usize, new: usize, dropped: &[usize]) {
        let source = old * self.room;
        let mut target = new * self.room + new;
        let mut start = old;
        for &end in dropped.iter().chain([&self.order()]) {
            if target != source + start {
                let run = source + start..source + end;
                self.entries.copy_within(run, target);
            }
            target += end - start;
            start = end + 1;
        }
    }

    /// The u with Hu = 1.
    pub fn solution(&self) -> Vec<f64> {
        let mut solution = self.halfway.clone();
        dispatch!(Level::new(), _ => {
            for index in (0..self.order()).rev() {
                let column = self.column(index);
                let known = dot(&column[1..], &solution[index + 1..]);
                solution[index] = (solution[index] - known) / column[0];
            }
        });
        solution
    }
}

impl Spare {
    /// Turns it with a column of L, so that it has 0 in the row of that one's diagonal.
    #[inline(always)]
    fn clear_entry(&mut self, column: &mut [f64], halfway: &mut f64) {
        let cleared = self.column.len() - column.len();
        let spare = &mut self.column[cleared..];
        let length = (column[0].powi(2) + spare[0].powi(2)).sqrt();
        let cos = column[0] / length;
        let sin = spare[0] / length;
        let turn = |own: &mut f64, other: &mut f64| {
            (*own, *other) = (cos * *own + sin * *other, cos * *other - sin * *own);
        };
        for (own, other) in column.iter_mut().zip(spare) {
            turn(own, other);
        }
        turn(halfway, &mut self.halfway);
    }
}
