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

    /// The name, which training needs unless its rows are all normal. `who` is what trains.
    pub fn for_training(&self, who: impl Into<Message>, is_normal: bool) -> Result<Option<&str>> {
        if self.name.is_none() && !is_normal {
            return Err(Error::input(message!(
                who,
                " needs ",
                Setting::named("label"),
                ", the column of labels, or ",
                Setting::named("labels"),
                ", a table of intervals, or ",
                Setting::switch("normal"),
                " if every row is normal",
            )));
        }
        Ok(self.name.as_deref())
    }
}
