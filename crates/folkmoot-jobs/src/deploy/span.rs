//! A length of time, as a flag or a key of `agent.toml` gives it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use folkmoot_files::table::parse_duration;
use folkmoot_protocol::Micros;
use serde::{Deserialize, Serialize};

const MIN_LENGTH: Duration = Duration::from_millis(1);
const MAX_LENGTH: Duration = Duration::from_secs(366 * 86_400);

/// A length of time from a millisecond to a year, or `none`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Span(pub Option<Duration>);

impl Span {
    /// Its length in the protocol's unit, unless it is `none`.
    pub fn micros(self) -> Option<Micros> {
        self.0.map(|length| length.as_micros() as Micros)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self(None));
        }
        match parse_duration(text) {
            Some(length) if (MIN_LENGTH..=MAX_LENGTH).contains(&length) => Ok(Self(Some(length))),
            _ => Err(format!(
                "`{text}` is not `none` or a time from 1ms to 366days, such as 500ms, 10s or 15min"
            )),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(length) => humantime::format_duration(length).fmt(formatter),
            None => formatter.write_str("none"),
        }
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}
