//! Adaptive social learning: agents that each know too little track which hypothesis holds.
//!
//! With step size δ, agent k updates its belief μ_k from its own likelihood L_k and its neighbours' ψ_l:
//!
//! ```text
//! log ψ_k = (1 − δ) log μ_k + δ log L_k        log μ_k = Σ_l a[l,k] log ψ_l, normalised
//! ```
//!
//! An [`Agent`] is that update, and a [`Detector`] drives one per node of a policy. [`fit`] makes a
//! [`Model`], which turns readings into log-likelihoods, and a [`Scorer`] compares decisions with labels.
//!
//! ```
//! use folkmoot::detect::{Detector, Step};
//! use folkmoot::network::{Topology, Weighting};
//!
//! let policy = Weighting::Metropolis.policy(&Topology::Path.build(2, false, 1)?, 1)?;
//! let mut detector = Detector::new(policy, 3, Step::adaptive(0.1)?)?;
//! // The first agent can rule out only hypothesis 0, and the second only hypothesis 1.
//! detector.step(&[-2.0, 0.0, 0.0, 0.0, -2.0, 0.0])?;
//! assert_eq!(detector.decisions().collect::<Vec<_>>(), [2, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod detector;
mod error;
mod fit;
mod model;
mod score;

pub(crate) use agent::EVIDENCE_FLOOR;
pub use agent::{Agent, Step};
pub use detector::Detector;
pub use error::DetectError;
pub use fit::{FEW_ROWS, Fitted, TrainingColumn, fit};
pub use model::{AgentModel, ColumnModel, Gaussian, Model};
pub use score::{Score, Scorer};
