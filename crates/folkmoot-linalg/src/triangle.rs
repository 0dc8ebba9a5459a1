//! The lower triangle of a large symmetric matrix, which threads share out in panels of columns.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::vector::{add_scaled, dot};

/// The width of a panel is fixed, so that no sum depends on the number of threads.
const PANEL_COLUMNS: usize = 128;

/// A sum of products. It is blank, and takes no memory, until the first are added.
#[derive(Debug, Clone)]
pub(crate) struct Triangle {
    order: usize,
    /// The whole square, column after column. Nothing is written above the diagonal, so the
    /// system provides those pages only for a clone.
    entries: Vec<f64>,
}

impl Triangle {
    pub fn blank(order: usize) -> Self {
        Self {
            order,
            entries: Vec::new(),
        }
    }

    pub fn order(&self) -> usize {
        self.order
    }

    /// Whether nothing has been added. It cannot be read until something has.
    pub fn is_blank(&self) -> bool {
        self.entries.is_empty()
    }

    /// An entry on either side of the diagonal.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.entries[row.min(column) * self.order + row.max(column)]
    }

    /// Adds E Eᵀ, given the columns of E one after another.
    pub fn add_products(&mut self, columns: &[f64]) {
        let order = self.order;
        if order == 0 {
            return;
        }
        let mut accum = Accum::Add;
        if self.is_blank() {
            self.entries = vec![0.0; order * order];
            // To add would read each fresh page before writing it, which the system maps twice.
            accum = Accum::Replace;
        }

        let factor = MatRef::from_column_major_slice(columns, order, columns.len() / order);
        let panels = self.entries.par_chunks_mut(PANEL_COLUMNS * order);
        panels
            .with_max_len(1)
            .enumerate()
            .for_each(|(index, panel)| {
                let first = index * PANEL_COLUMNS;
                let width = panel.len() / order;
                let panel = MatMut::from_column_major_slice_mut(panel, order, width);
                let (square, below) = panel.get_mut(first.., ..).split_at_row_mut(width);
                let (own, later) = factor.get(first.., ..).split_at_row(width);
                multiply(square, BlockStructure::TriangularLower, accum, own, own);
                multiply(below, BlockStructure::Rectangular, accum, later, own);
            });
    }

    /// The whole matrix times a vector.
    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        let panels = self.entries.par_chunks(PANEL_COLUMNS * self.order);
        let share = |(index, panel)| self.share_of_product(index * PANEL_COLUMNS, panel, vector);
        let shares: Vec<_> = panels.with_max_len(1).enumerate().map(share).collect();

        let mut product = vec![0.0; self.order];
        for share in &shares {
            add_scaled(&mut product[self.order - share.len()..], 1.0, share);
        }
        product
    }

    /// What a panel adds to that product, from the index of its `first` column on.
    fn share_of_product(&self, first: usize, panel: &[f64], vector: &[f64]) -> Vec<f64> {
        let vector = &vector[first..];
        let mut share = vec![0.0; vector.len()];
        dispatch!(Level::new(), _ => {
            for (index, column) in panel.chunks(self.order).enumerate() {
                // A column stands for itself, and for the row that mirrors it.
                let column = &column[first + index..];
                share[index] += dot(column, &vector[index..]);
                if vector[index] != 0.0 {
                    add_scaled(&mut share[index + 1..], vector[index], &column[1..]);
                }
            }
        });
        share
    }
}

/// Puts A Bᵀ in some part of a target, or adds it there.
fn multiply(
    target: MatMut<f64>,
    part: BlockStructure,
    accum: Accum,
    a: MatRef<f64>,
    b: MatRef<f64>,
) {
    let whole = BlockStructure::Rectangular;
    matmul(
        target,
        part,
        accum,
        a,
        whole,
        b.transpose(),
        whole,
        1.0,
        Par::Seq,
    );
}
