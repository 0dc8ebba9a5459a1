//! Forecast combination: agents that each own one expert learn whom to trust.
//!
//! A [`Forecaster`] is central, or has one agent per node of a doubly stochastic policy. Each round,
//! [`predict`](Forecaster::predict) gives a [`Ticket`], and [`observe`](Forecaster::observe) takes it back
//! with the outcome, at once or later. An [`Evaluation`] keeps the losses, regrets and baselines, and
//! [`regret_bounds`] says what the theory promised. Where each agent runs by itself, it is an [`Agent`], served
//! by a [`Mixer`].
//!
//! ```
//! use folkmoot::forecast::{Forecaster, Settings};
//!
//! let mut forecaster = Forecaster::central(Settings::default().method()?, 2)?;
//! for outcome in [10.0, 12.0, 11.0] {
//!     // The first expert is always right. NaN would mean that an expert sleeps.
//!     let ticket = forecaster.predict(&[outcome, outcome + 4.0])?;
//!     forecaster.observe(&ticket, outcome)?;
//! }
//! assert_eq!(forecaster.predict(&[20.0, 24.0])?.forecasts(), [20.0]);
//! # Ok::<(), folkmoot::forecast::ForecastError>(())
//! ```

mod agent;
mod bounds;
mod central;
mod error;
mod evaluation;
mod forecaster;
mod guard;
mod kernels;
mod loss;
mod method;
mod networked;
mod panel;
mod plan;
mod round;
mod tally;

pub use agent::{Agent, Learnt, Mixer};
pub use bounds::{Bound, regret_bounds};
pub use error::ForecastError;
pub use evaluation::{AgentResult, Baselines, BestConvex, BestExpert, Evaluation, Performance};
pub use forecaster::{Forecaster, Ticket};
pub use loss::Loss;
pub use method::{Method, Rule, Settings, Signal};
pub use tally::State;
