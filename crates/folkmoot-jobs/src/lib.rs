//! Folkmoot's commands as functions. Each loads its inputs, computes, writes its results, and
//! returns the [`Summary`] that it wrote with them.
//!
//! Each command's options are one struct, whose fields are its flags. What is left out takes its
//! default here, so that every caller gets the same result. An [`Input`] is a path or a value in
//! memory, and the results go to a folder unless the [`Context`] has another sink.
//!
//! ```no_run
//! use folkmoot_jobs::{Monitor, forecast};
//!
//! let options = forecast::Options {
//!     table: "polls.csv".into(),
//!     outcome: "average".into(),
//!     ..Default::default()
//! };
//! let summary = forecast::run(&options, Monitor::SILENT)?;
//! println!("{}", summary.headline);
//! # Ok::<(), folkmoot_jobs::Error>(())
//! ```

pub mod analyze;
mod context;
pub mod deploy;
pub mod design;
pub mod detect;
pub mod direct;
mod events;
mod figures;
pub mod fit;
mod flags;
pub mod forecast;
mod handed_list;
pub mod held_out;
pub mod hosts;
mod labelling;
mod monitor;
pub mod network;
mod network_builder;
mod network_options;
mod notes;
mod phrases;
mod pipeline;
mod resume;
mod run;
pub mod simulate;
pub mod stepwise;
mod study;
mod study_paces;
mod summary;
pub mod tickets;
pub mod training;
pub mod tune;

pub use context::Context;
pub use events::EventSummary;
pub use folkmoot::recall::Resumed;
pub use folkmoot_files::model::ModelFile;
pub use folkmoot_files::table::{Decimal, Percent, TableFormat, TableOptions};
pub use folkmoot_files::{Error, Input, Result, as_flag};
pub use monitor::{Monitor, Progress};
pub use network_options::{NetworkOptions, NetworkUsed};
pub use phrases::{percent, probability, significant, span};
pub use resume::StateOptions;
pub use summary::{ByName, Summary};
