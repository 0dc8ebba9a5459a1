//! Where the labels of a table's rows come from.

use std::sync::Arc;

use folkmoot::{Message, Setting, message};
use folkmoot_files::table::{Frame, Intervals, TableOptions};
use folkmoot_files::{Error, Input, Result};

/// What the settings `label` and `labels` say.
pub(crate) struct Labelling {
    /// A column of this name is never evidence. Without intervals, it holds the labels.
    pub name: Option<String>,
    pub intervals: Option<Arc<Intervals>>,
}

impl Labelling {
    /// Reads the intervals, if there are any.
    pub fn new(
        label: Option<&str>,
        labels: Option<&Input<Frame>>,
        reading: &TableOptions,
    ) -> Result<Self> {
        let mut intervals = None;
        if let Some(input) = labels {
            intervals = Some(Arc::new(Intervals::read(input, label, reading)?));
        }
        let name = label.or(intervals.as_deref().map(Intervals::name));
        Ok(Self {
            name: name.map(str::to_owned),
            intervals,
        })
    }

    /// The name, which training cannot do without. `who` is what needs it.
    pub fn required(&self, who: impl Into<Message>) -> Result<&str> {
        self.name.as_deref().ok_or_else(|| {
            Error::input(message!(
                who,
                " needs ",
                Setting::named("label"),
                ", the column of labels, or ",
                Setting::named("labels"),
                ", a table of intervals",
            ))
        })
    }
}
