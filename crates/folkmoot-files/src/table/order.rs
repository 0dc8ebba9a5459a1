//! Whether a series' times run forwards.

/// Counts the steps forwards and backwards among times that are numbers or ISO 8601.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TimeOrder {
    last_time: Option<f64>,
    steps_forward: u64,
    pub steps_back: u64,
    /// The row of the first step back.
    pub first_step_back: Option<u64>,
}

impl TimeOrder {
    /// Takes the next row's time.
    pub fn add(&mut self, time: f64, row: u64) {
        let Some(last_time) = self.last_time.replace(time) else {
            return;
        };

        if time > last_time {
            self.steps_forward += 1;
        } else if time < last_time {
            self.steps_back += 1;
            self.first_step_back.get_or_insert(row);
        }
    }

    /// Whether the rows are mostly newest first.
    pub fn is_reversed(&self) -> bool {
        self.steps_back > self.steps_forward
    }
}
