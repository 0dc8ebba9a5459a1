//! Brings a source's events from the thread that waits for them to the driver's.

use std::collections::VecDeque;

use crossbeam_channel::Receiver;
use folkmoot_files::Result;

use crate::source::{RowSource, SourceEvent};

/// The channel is short, so that rows which the node has no room for stay in the source.
const CHANNEL_LENGTH: usize = 16;

pub(super) struct Intake {
    pub channel: Receiver<Result<SourceEvent>>,
    /// Events are taken off the channel in batches, so that the reader is not woken for each.
    pub batch: VecDeque<Result<SourceEvent>>,
}

impl Intake {
    /// One to which nothing ever comes, not even an end.
    pub fn none() -> Self {
        Self {
            channel: crossbeam_channel::never(),
            batch: VecDeque::new(),
        }
    }

    /// Starts the reader's thread. Nobody joins it, since a source may block for ever.
    pub fn start(mut source: impl RowSource) -> Self {
        let (sender, channel) = crossbeam_channel::bounded(CHANNEL_LENGTH);
        std::thread::spawn(move || {
            loop {
                let event = source.next_event();
                let is_last = matches!(event, Ok(SourceEvent::End) | Err(_));
                let driver_has_gone = sender.send(event).is_err();
                if is_last || driver_has_gone {
                    return;
                }
            }
        });
        Self {
            channel,
            batch: VecDeque::new(),
        }
    }

    /// Makes a batch of an event and those that are already behind it.
    pub fn fill_batch(&mut self, first: Result<SourceEvent>) {
        self.batch.push_back(first);
        let waiting = self.channel.len();
        self.batch.extend(self.channel.try_iter().take(waiting));
    }
}
