//! What the eigensolvers return.

/// An eigenvalue, with how well it is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Eigenvalue {
    /// The eigenvalue, or its modulus if it is complex.
    pub value: f64,
    /// ‖Mv − λv‖ for the unit vector v found. A symmetric M has an eigenvalue within this of
    /// `value`.
    pub residual: f64,
    /// Whether the solver met its tolerance before its work ran out.
    pub converged: bool,
}

impl Eigenvalue {
    /// The result of a backward-stable dense solver on a matrix of the given order and norm.
    pub(crate) fn direct(value: f64, order: usize, norm: f64) -> Self {
        Self {
            value,
            residual: f64::EPSILON * order as f64 * norm,
            converged: true,
        }
    }
}
