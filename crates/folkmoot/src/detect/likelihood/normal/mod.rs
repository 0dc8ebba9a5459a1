//! Distance from normal: how unlike the normal rows of training an agent's readings are.
//!
//! With z the standardised level, mean, spread and change of its columns, and R their correlation:
//!
//! ```text
//! distance = zᵀ (R + 0.001 I)⁻¹ z / scale + offset        evidence = [1, distance]
//! ```
//!
//! The scale and the offset make the distance 1 on average over normal rows that were held out.
//! These are no log-likelihoods, and only [`Readout::Alarm`](crate::detect::Readout::Alarm) can use
//! them.

mod distance;
mod fit;

pub use distance::{HYPOTHESES, NormalColumn, NormalLikelihood};
pub(crate) use fit::{NormalFit, fit_agent};
