//! The flags that name a state.

use std::path::PathBuf;

use clap::Args;
use folkmoot::{Setting, message};
use folkmoot_files::state::StateFile;
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};

/// How a run goes on from an earlier one.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Resuming")]
pub struct StateOptions {
    /// Go on from this file if it exists, and save to it. Rows seen before are not learnt from
    /// twice
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// The rows of each series that the state remembers (default 10000)
    #[arg(long, value_name = "ROWS")]
    pub remember: Option<usize>,
}

impl StateOptions {
    /// Checks the options, and takes the state file for this run if there is one.
    pub(crate) fn lock(&self, command: &'static str) -> Result<Option<StateFile>> {
        let remember = Setting::named("remember");
        let Some(path) = &self.state else {
            if self.remember.is_some() {
                let message = message!(remember, " needs ", Setting::named("state"));
                return Err(Error::input(message));
            }
            return Ok(None);
        };

        if self.remember == Some(0) {
            return Err(Error::input(message!(remember, " must be 1 or more")));
        }
        Ok(Some(StateFile::lock(path, command)?))
    }
}
