//! Lengths of time, as people write them.

use std::time::Duration;

/// A length such as `500ms`, `15min` or `1h 30min`. A number with no unit is seconds.
pub fn parse_duration(text: &str) -> Option<Duration> {
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    }
}
