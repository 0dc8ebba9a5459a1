//! From a training table to a model.

mod fitting;
mod normal_labels;
mod notes;
mod overlap;
mod pace;
mod rows;

pub use fitting::{Fitting, setting_for};
pub(crate) use fitting::{Trained, train};
pub(crate) use normal_labels::is_normal_label;
pub(crate) use notes::late_rate_note;
pub(crate) use overlap::Overlap;
pub(crate) use pace::Pace;
pub(crate) use rows::{Purpose, TrainingRows};
