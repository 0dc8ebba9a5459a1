//! Time, as the driver tells it.

/// A time or a duration in microseconds.
pub type Micros = i64;

/// One second.
pub const SECOND: Micros = 1_000_000;

/// The present.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Now {
    /// By a clock that never jumps, for deadlines.
    pub steady: Micros,
    /// Since 1970, for periods.
    pub wall: Micros,
}
