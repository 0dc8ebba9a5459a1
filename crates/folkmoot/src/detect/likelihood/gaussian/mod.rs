//! Independent Gaussians, one per column and hypothesis. A row is judged by its own readings.
//!
//! With mean m and deviation σ for each column under hypothesis h, and readings x:
//!
//! ```text
//! s[h] = −Σ (½ ((x − m) / σ)² + ln σ)        evidence[h] = max(factor · (s[h] − max s), −5)
//! ```
//!
//! Real columns are neither Gaussian nor independent. The factor and the cap keep the sum from
//! being overconfident. An agent's fit depends on no other agent's columns.

mod fit;
mod laws;

pub use laws::{Gaussian, GaussianColumn, GaussianLikelihood};
