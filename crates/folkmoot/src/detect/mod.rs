//! Adaptive social learning: agents that each know too little track which hypothesis holds.
//!
//! With step size δ, agent k updates its belief μ_k from its own likelihood L_k and its
//! neighbours' ψ_l:
//!
//! ```text
//! log ψ_k = (1 − δ) log μ_k + δ log L_k        log μ_k = Σ_l a[l,k] log ψ_l, normalised
//! ```
//!
//! A row goes through two stages, and each is an extension point. A [`Likelihood`] turns an agent's
//! readings into evidence, which is a log-likelihood per hypothesis. A [`Fusion`] turns that
//! evidence and the neighbours' messages into a belief. [`Step`] is the update above, and [`Relay`]
//! passes every agent's newest evidence on, to be filtered. Both stages may remember earlier rows.
//! What they remember is in the [`Agent`], and is saved with it.
//!
//! A [`Detector`] drives one agent per node of a policy, and a [`Method`] makes one. [`fit()`]
//! makes a [`Model`], which has a likelihood for each agent, and [`fit_normal`] makes one from
//! normal rows alone. A [`Scorer`] compares decisions with labels, and an [`EventCounter`] does so
//! by spells.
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
mod alarm;
mod calibration;
mod detector;
mod error;
mod events;
mod features;
mod fit;
mod fusion;
mod health;
pub mod likelihood;
mod many_rows;
mod method;
mod model;
mod score;
mod statistics;
mod survey;
mod training;
mod watch;

pub use agent::{Agent, check_evidence, log_beliefs};
pub use alarm::{DEFAULT_FALSE_ALARMS, fit_normal};
pub use detector::Detector;
pub use error::DetectError;
pub use events::{Clock, EventCounter, Events, GAP_STEPS, per_day};
pub use fit::{FEW_ROWS, Fitted, MIN_TABLE_ROWS, Recipe, fit, fit_family};
pub(crate) use fusion::EVIDENCE_FLOOR;
pub use fusion::{Fusion, Guard, Heard, Readout, Relay, Sent, Step};
pub use health::{Condition, Fault};
pub use likelihood::{Family, FromLabels, Likelihood};
pub use many_rows::{Decided, OwnRows, RowFault, Sensed, make_log_beliefs};
pub use method::Method;
pub use model::{AgentModel, Model};
pub use score::{Score, Scorer};
pub(crate) use statistics::{is_flat, largest};
pub use training::{ErrorCode, Findings, LabelledRow, Training, TrainingAgent, TrainingColumn};
pub use watch::Limits;
