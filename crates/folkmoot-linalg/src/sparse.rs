//! Square matrices in compressed rows.

use std::collections::VecDeque;

use faer::sparse::linalg::solvers::Llt;
use faer::sparse::{SparseColMat, Triplet};
use faer::{Mat, Side};

/// A square sparse matrix, stored by rows with the columns of each in increasing order.
#[derive(Debug, Clone, PartialEq)]
pub struct SparseMatrix {
    /// Row r is at `starts[r]..starts[r + 1]` in `columns` and `values`.
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl SparseMatrix {
    /// Builds a matrix from `(row, column, value)`. Of repeated positions, one is kept.
    pub fn from_entries(order: usize, mut entries: Vec<(u32, u32, f64)>) -> Self {
        // One integer compares faster than a pair.
        entries
            .sort_unstable_by_key(|&(row, column, _)| (u64::from(row) << 32) | u64::from(column));
        entries.dedup_by_key(|&mut (row, column, _)| (row, column));

        // The running total of the rows' lengths gives their starts.
        let mut starts = vec![0; order + 1];
        for &(row, _, _) in &entries {
            starts[row as usize + 1] += 1;
        }
        for row in 0..order {
            starts[row + 1] += starts[row];
        }

        let (columns, values) = entries
            .into_iter()
            .map(|(_, column, value)| (column, value))
            .unzip();
        Self {
            starts,
            columns,
            values,
        }
    }

    /// The number of rows.
    #[inline]
    pub fn order(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of stored entries.
    pub fn stored(&self) -> usize {
        self.values.len()
    }

    /// A row's `(column, value)` pairs.
    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + '_ {
        let span = self.starts[row]..self.starts[row + 1];
        let columns = &self.columns[span.clone()];
        let values = &self.values[span];
        let columns = columns.iter().map(|&column| column as usize);
        columns.zip(values.iter().copied())
    }

    /// Every `(row, column, value)`, by rows.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + '_ {
        (0..self.order()).flat_map(|row| {
            self.row(row)
                .map(move |(column, value)| (row, column, value))
        })
    }

    /// One entry, which is zero if it is not stored.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let start = self.starts[row];
        let end = self.starts[row + 1];
        match self.columns[start..end].binary_search(&(column as u32)) {
            Ok(offset) => self.values[start + offset],
            Err(_) => 0.0,
        }
    }

    /// The same pattern, each value replaced by `new_value(row, column, value)`, called by rows.
    pub fn map(&self, new_value: &mut dyn FnMut(usize, usize, f64) -> f64) -> Self {
        let values = self
            .entries()
            .map(|(row, column, value)| new_value(row, column, value))
            .collect();
        Self {
            starts: self.starts.clone(),
            columns: self.columns.clone(),
            values,
        }
    }

    /// Stops storing the entries that are zero.
    pub fn drop_zeros(&mut self) {
        if !self.values.contains(&0.0) {
            return;
        }
        let kept = self
            .entries()
            .filter(|&(_, _, value)| value != 0.0)
            .map(|(row, column, value)| (row as u32, column as u32, value))
            .collect();
        *self = Self::from_entries(self.order(), kept);
    }

    /// The transpose.
    pub fn transpose(&self) -> Self {
        let entries = self
            .entries()
            .map(|(row, column, value)| (column as u32, row as u32, value));
        Self::from_entries(self.order(), entries.collect())
    }

    /// product = M · vector.
    pub fn multiply(&self, vector: &[f64], product: &mut [f64]) {
        for (row, product) in product.iter_mut().enumerate() {
            *product = self
                .row(row)
                .map(|(column, value)| value * vector[column])
                .sum();
        }
    }

    /// product = Mᵀ · vector.
    pub fn multiply_transposed(&self, vector: &[f64], product: &mut [f64]) {
        product.fill(0.0);
        for (row, &factor) in vector.iter().enumerate() {
            for (column, value) in self.row(row) {
                product[column] += value * factor;
            }
        }
    }

    /// The sum of each row.
    pub fn row_sums(&self) -> Vec<f64> {
        (0..self.order())
            .map(|row| self.row(row).map(|(_, value)| value).sum())
            .collect()
    }

    /// The sum of each column.
    pub fn column_sums(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.order()];
        self.multiply_transposed(&vec![1.0; self.order()], &mut sums);
        sums
    }

    /// Each index's number of steps from `source` along stored entries, or `None` if it is out of
    /// reach.
    pub fn distances(&self, source: usize) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.order()];
        distances[source] = Some(0);
        let mut queue = VecDeque::from([(source, 0)]);
        while let Some((row, distance)) = queue.pop_front() {
            for (column, _) in self.row(row) {
                if distances[column].is_none() {
                    distances[column] = Some(distance + 1);
                    queue.push_back((column, distance + 1));
                }
            }
        }
        distances
    }

    /// Whether a factorisation should stay sparse. Graphs that fail this test mix quickly, so
    /// iterative solvers suit them.
    pub(crate) fn factorises_sparsely(&self) -> bool {
        // Breadth-first levels are separators, and the factor holds a dense block about as wide as
        // the widest: √N on a grid, but a share of N on a random graph.
        let mut widths = vec![0_usize; self.order()];
        for distance in self.distances(0).into_iter().flatten() {
            widths[distance as usize] += 1;
        }
        let widest = widths.into_iter().max().unwrap_or(0);
        widest * widest <= 50 * self.order()
    }

    pub(crate) fn to_dense(&self) -> Mat<f64> {
        let mut dense = Mat::zeros(self.order(), self.order());
        for (row, column, value) in self.entries() {
            dense[(row, column)] = value;
        }
        dense
    }
}

/// A `faer` matrix from `(row, column, value)`, with repeated positions summed.
pub(crate) fn to_faer(
    order: usize,
    entries: impl Iterator<Item = (usize, usize, f64)>,
) -> Option<SparseColMat<usize, f64>> {
    let triplets: Vec<_> = entries
        .map(|(row, column, value)| Triplet::new(row, column, value))
        .collect();
    SparseColMat::try_new_from_triplets(order, order, &triplets).ok()
}

/// The Cholesky factor of the symmetric matrix with these entries, if it is positive definite.
pub(crate) fn cholesky(
    order: usize,
    entries: impl Iterator<Item = (usize, usize, f64)>,
) -> Option<Llt<usize, f64>> {
    let lower = entries.filter(|(row, column, _)| row >= column);
    to_faer(order, lower)?.sp_cholesky(Side::Lower).ok()
}
