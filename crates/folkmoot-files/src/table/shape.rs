//! From a table as it was saved to one with a row for each time.

use folkmoot::{Setting, message};

use super::conditions::keep_matching_rows;
use super::log_end::Continuation;
use super::long::{Pace, reshape};
use super::options::TableOptions;
use super::reader::Table;
use super::roles::Uses;
use super::sorting::sorted;
use crate::error::{Error, Result};

impl Table {
    /// Applies the options' [`TableShape`](super::TableShape) to a table at its header, unless that
    /// has been done. A long table, or one for a grid, is read to its end here.
    pub fn shaped(mut self, options: &TableOptions, uses: Uses) -> Result<Self> {
        if self.is_shaped {
            return Ok(self);
        }
        let pace = Pace::of(&options.shape)?;
        check_continuation(pace, uses)?;
        keep_matching_rows(&mut self, &options.shape.conditions, uses.other)?;

        let mut table = reshape(self, options, pace, uses)?;
        if options.shape.sort && table.reshaped.is_none() {
            table = sorted(table, options, uses)?;
        }
        table.is_shaped = true;
        Ok(table)
    }

    /// The options as they apply to the table that [`shaped`](Self::shaped) gave.
    pub(super) fn options_as_shaped(&self, options: &TableOptions) -> TableOptions {
        let mut options = options.clone();
        if let Some(reshaped) = &self.reshaped {
            options.time = Some(reshaped.time.clone());
        }
        options
    }
}

fn check_continuation(pace: Option<Pace>, uses: Uses) -> Result<()> {
    if uses.is_forecast() && pace.is_some() && !matches!(uses.continuation, Continuation::Whole) {
        return Err(Error::input(message!(
            "a state of forecasts does not keep held values; drop ",
            Setting::named("period"),
            " or ",
            Setting::named("state"),
        )));
    }

    let Continuation::After(end) = uses.continuation else {
        return Ok(());
    };
    let saved = Pace::of_log(end);
    if pace == Some(saved) {
        return Ok(());
    }
    Err(Error::input(message!(
        "the state was made with ",
        saved.as_settings(),
        "; give the same, or start a new state file",
    )))
}
