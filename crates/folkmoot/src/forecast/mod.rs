//! Forecast combination: agents that each own one expert learn whom to trust.
//!
//! A [`Forecaster`] is central, or has one agent per node of a graph. Each
//! round, [`predict`](Forecaster::predict) gives a [`Ticket`], and
//! [`observe`](Forecaster::observe) takes it back with the outcome, at once or later.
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
//!
//! - The [`rules`] turn what experts have earned into weights.
//! - A [`Session`] runs many series from events in time order, and a [`Replay`] makes those events
//!   from the rows of a table.
//! - A [`Backtest`] gives just the forecasts of many rounds, and is the fastest way to them.
//! - An [`Evaluation`] keeps the losses, regrets and baselines, and [`regret_bounds`] says what the
//!   theory promised.
//! - A [`RunningScore`] gives the [`Gain`] over the plain mean, with its interval.
//! - [`shared`] has one set of weights for many series, and mixes quantiles. A [`SharedLedger`]
//!   brings point forecasts to it.
//! - Where each agent runs by itself, it is a [`MemberForecaster`], or under the paper's gossip an
//!   [`Agent`] served by a [`Mixer`].

mod agent;
mod agreement;
mod backtest;
mod bands;
mod bounds;
mod central;
mod correction;
mod definition;
mod error;
mod evaluation;
mod experts;
mod fading;
mod first_format;
mod forecaster;
mod gain;
mod gossip;
mod history;
mod interval;
mod journal;
mod kernels;
mod learner;
mod learners;
mod ledger;
mod loss;
mod median;
mod member;
mod method;
mod mixer;
mod networked;
mod ordinary;
mod pages;
mod panel;
mod plan;
mod remembered;
mod replay;
mod revisiting;
mod ridge;
mod row;
pub mod rules;
mod running;
mod saved;
mod scorecard;
pub mod scores;
mod screen;
mod series;
mod session;
pub mod shared;
mod signal;
mod state;
mod stretches;
mod tally;
mod ticket;
mod timing;
mod waiting;
mod weights;

pub use agent::{Agent, Learnt};
pub use backtest::Backtest;
pub use bands::{BandCount, ExpertBands, MixedBand};
pub use bounds::{Bound, regret_bounds};
pub use error::{ForecastError, RemoteError, SessionError};
pub use evaluation::{AgentResult, Baselines, BestConvex, BestExpert, Evaluation, Performance};
pub use first_format::FirstFormatSeries;
pub use forecaster::Forecaster;
pub use gain::Gain;
pub use learner::{CloneLearner, Learner, Lesson, Stage, Tuning};
pub use learners::Issued;
pub use ledger::{LedgerRound, Pace, SeriesPlace, SharedLedger};
pub use loss::Loss;
pub use member::MemberForecaster;
pub use method::{Method, Settings};
pub use mixer::Mixer;
pub use pages::{Archive, LessonPage, PageChanges, RowPage};
pub use replay::Replay;
pub use row::{
    Answer, Findings, Outliers, ReplayCounts, Rescored, Revision, RowResult, Scored, TableRow,
};
pub use rules::Rule;
pub use running::{AcrossSeries, RoundScore, RunningScore, Verdict};
pub use saved::{Keeping, SavedSeries, Saving};
pub use scorecard::Scorecard;
pub use screen::{FarForecasts, Finding, Screened};
pub use series::{RemoteAgents, SeriesState};
pub use session::Session;
pub use signal::Signal;
pub use state::State;
pub use ticket::{Ticket, none_if_nan};
pub use timing::Timing;
pub use waiting::Origin;
pub use weights::shares_of;
