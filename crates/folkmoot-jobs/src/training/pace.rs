//! Whether a table's rows come as often as a model's training rows did. Its features and its
//! switching rate count in rows, so they mean something else at another rate.

use folkmoot::{Message, Setting, message};

use crate::phrases::duration;

/// The usual step is the median of the first so many.
const STEPS: usize = 1001;
/// Steps that differ by less than this factor are alike.
const TOLERANCE: f64 = 2.0;

/// Finds the usual time from one row to the next.
#[derive(Default)]
pub(crate) struct Pace {
    last: Option<f64>,
    steps: Vec<f64>,
}

impl Pace {
    /// Takes a row's date in seconds.
    pub fn add(&mut self, seconds: f64) {
        if let Some(last) = self.last.replace(seconds)
            && seconds > last
            && self.steps.len() < STEPS
        {
            self.steps.push(seconds - last);
        }
    }

    pub fn usual_step(&self) -> Option<f64> {
        let mut steps = self.steps.clone();
        steps.sort_by(f64::total_cmp);
        steps.get(steps.len() / 2).copied()
    }

    /// A warning, if the usual step is not that of training.
    pub fn note(&self, training_step: f64) -> Option<Message> {
        let step = self.usual_step()?;
        if (1.0 / TOLERANCE..=TOLERANCE).contains(&(step / training_step)) {
            return None;
        }
        Some(message!(
            format!(
                "These rows are {} apart, and the training rows were {} apart, which can make the \
                 model much less accurate. Give both tables the same ",
                duration(step),
                duration(training_step)
            ),
            Setting::named("period"),
            "."
        ))
    }
}
