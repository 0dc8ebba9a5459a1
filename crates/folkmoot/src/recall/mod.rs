//! The last rows of a series, by which a later run knows what it has seen.
//!
//! A user's table may hold the whole history or only the latest rows, and rows may have been
//! revised. A [`Recall`] says of each row whether it is new, remembered, or too old to tell, so
//! that none is learnt from twice. Its [`Memory`] is what is saved between runs.

mod issue_time;
mod memory;
mod placing;
#[cfg(test)]
mod tests;

pub use issue_time::IssueTime;
pub use memory::{Memory, Moment, ReadTime, Respelling, Times};
pub use placing::{
    CLOCK_CHANGE, Finished, Likeness, Place, Recall, RecallError, RecallSettings, Resumed,
};
