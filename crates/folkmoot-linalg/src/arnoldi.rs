//! The outer eigenvalues of an operator with no symmetry, by Arnoldi's method.

use faer::{Mat, c64};

use crate::vector::{add_scaled, dot, normalise};

/// The size of the Krylov space between restarts.
pub(crate) const KRYLOV_ORDER: usize = 60;
/// A new direction shorter than this is rounding: the operator maps the space into itself.
const BREAKDOWN: f64 = 1e-13;

/// Sets product = M · vector.
pub(crate) type Operator<'a> = dyn Fn(&[f64], &mut [f64]) + 'a;

/// An approximate eigenvalue.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RitzValue {
    pub value: c64,
    /// ‖Mv − λv‖ for its unit vector v.
    pub residual: f64,
}

impl RitzValue {
    pub fn modulus(&self) -> f64 {
        modulus(self.value)
    }
}

/// What one cycle found.
pub(crate) struct Cycle {
    pub values: Vec<RitzValue>,
    /// The one with the largest modulus.
    pub dominant: RitzValue,
    /// A real vector from the plane of the dominant value and its conjugate, to start again from.
    pub restart: Vec<f64>,
}

/// The eigenvalues of M within the span of v, Mv, M²v, …, for v = `start`.
pub(crate) fn cycle(apply: &Operator, start: Vec<f64>) -> Option<Cycle> {
    let order = start.len();
    let space = KrylovSpace::build(apply, start);
    let size = space.basis.len();
    let projected = space.hessenberg.as_ref().submatrix(0, 0, size, size);
    let eigen = projected.eigen().ok()?;

    // For an eigenvector y of H, M Qy − λ Qy has the length h[size, size − 1] · |y[size − 1]|.
    let leftover = space.hessenberg[(size, size - 1)];
    let mut values = Vec::with_capacity(size);
    for index in 0..size {
        let vector = eigen.U().col(index);
        values.push(RitzValue {
            value: eigen.S()[index],
            residual: leftover * modulus(vector[size - 1]) / vector.norm_l2(),
        });
    }
    let top = (0..size).max_by(|&a, &b| values[a].modulus().total_cmp(&values[b].modulus()))?;

    let mut restart = vec![0.0; order];
    for (direction, coordinate) in space.basis.iter().zip(eigen.U().col(top).iter()) {
        add_scaled(&mut restart, coordinate.re + coordinate.im, direction);
    }
    Some(Cycle {
        dominant: values[top],
        values,
        restart,
    })
}

pub(crate) fn modulus(number: c64) -> f64 {
    number.re.hypot(number.im)
}

struct KrylovSpace {
    /// The orthonormal columns of Q.
    basis: Vec<Vec<f64>>,
    /// H = QᵀMQ, and in one more row the length of the part of MQ that is outside the space.
    hessenberg: Mat<f64>,
}

impl KrylovSpace {
    fn build(apply: &Operator, mut next: Vec<f64>) -> Self {
        let order = next.len();
        let mut basis = Vec::new();
        let mut hessenberg = Mat::zeros(KRYLOV_ORDER + 1, KRYLOV_ORDER);
        normalise(&mut next);

        for column in 0..KRYLOV_ORDER {
            basis.push(next);
            next = vec![0.0; order];
            apply(&basis[column], &mut next);

            // A second pass of Gram–Schmidt restores the orthogonality that the first loses once
            // a pair has converged.
            for _pass in 0..2 {
                for (row, earlier) in basis.iter().enumerate() {
                    let along = dot(&next, earlier);
                    hessenberg[(row, column)] += along;
                    add_scaled(&mut next, -along, earlier);
                }
            }

            let length = normalise(&mut next);
            hessenberg[(column + 1, column)] = length;
            if length <= BREAKDOWN || length.is_nan() {
                break;
            }
        }
        Self { basis, hessenberg }
    }
}
