//! Results as JSON lines on standard output.

use std::io::{self, Write};

use folkmoot_files::{Error, Result};
use folkmoot_protocol::Line;
use serde_json::Value;

use super::json::to_json;
use super::result_sink::ResultSink;
use crate::config::Config;

/// Prints each result as a line of JSON.
pub struct StandardOutput<'a> {
    config: &'a Config,
}

impl<'a> StandardOutput<'a> {
    /// For the agent with this configuration, which has the names.
    pub fn new(config: &'a Config) -> Self {
        Self { config }
    }
}

impl ResultSink for StandardOutput<'_> {
    fn publish(&mut self, line: &Line, repeated: bool) -> Result<()> {
        print_line(&to_json(self.config, line, repeated))
    }
}

/// Prints a line with one write, so that a crash does not leave half of it.
pub(crate) fn print_line(value: &Value) -> Result<()> {
    let failed = |error| Error::system(format!("cannot write to standard output: {error}"));
    let line = format!("{value}\n");
    let mut stdout = io::stdout().lock();
    stdout.write_all(line.as_bytes()).map_err(failed)?;
    stdout.flush().map_err(failed)
}
