//! The progress bar.

use std::time::{Duration, Instant};

use folkmoot_jobs::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// A job that is over sooner than this shows no bar, which would only flicker.
const DELAY: Duration = Duration::from_millis(200);

/// A bar that draws only on a terminal, and only once a job has taken a moment.
pub struct DelayedBar {
    bar: ProgressBar,
    began: Instant,
}

impl DelayedBar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self {
            bar: ProgressBar::no_length().with_style(style),
            began: Instant::now(),
        }
    }

    pub fn show(&self, progress: Progress) {
        let Some(total) = progress.total else {
            return;
        };
        if self.bar.is_hidden() || self.began.elapsed() <= DELAY {
            return;
        }

        // Each stage of a job has a total of its own.
        if self.bar.length() != Some(total) {
            self.bar.set_length(total);
        }
        self.bar.set_position(progress.done);
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}
