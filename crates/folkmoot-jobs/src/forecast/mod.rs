//! `forecast`: experts' forecasts combined, centrally or at each agent of a graph.

mod chunk;
mod experts;
mod job;
mod notes;
pub(crate) mod options;
pub(crate) mod recorder;
mod remote;
pub(crate) mod results;
mod scale;
pub(crate) mod setup;
mod state;
mod table;
mod tables;
mod tracks;

pub use folkmoot::forecast::BestConvex;
pub use folkmoot::forecast::scores::{AgentResult, Baselines, BestExpert, Scores};
pub use job::{run, run_on};
pub use options::{Learning, Options};
pub use results::{ChangedOutcome, Listed, OutlierRow, Results, ResumedForecast, SeriesResult};
