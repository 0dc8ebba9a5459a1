//! What a front gives a job besides its options.

use folkmoot::Wording;
use folkmoot_files::as_flag;
use folkmoot_files::results::Sink;

use crate::monitor::Monitor;

/// Where a job's progress and results go.
///
/// A [`Monitor`] converts to the program's context, so a job can be given one alone.
///
/// ```no_run
/// use folkmoot_files::results::MemorySink;
/// use folkmoot_jobs::{Context, Monitor, network};
///
/// let options = network::Options {
///     graph: Some("ring".into()),
///     agents: Some(5),
///     ..Default::default()
/// };
/// let (sink, results) = MemorySink::new();
/// let context = Context {
///     sink: Some(Box::new(sink)),
///     ..Monitor::SILENT.into()
/// };
/// network::run(&options, context)?;
/// println!("{:?}", results.try_recv());
/// # Ok::<(), folkmoot_jobs::Error>(())
/// ```
pub struct Context<'a> {
    /// Is told of progress, and may cancel.
    pub monitor: Monitor<'a>,
    /// Takes the results. They also go to any folder that the options name. With neither, they go
    /// to `results/COMMAND`.
    pub sink: Option<Box<dyn Sink>>,
    /// How the notes spell a setting.
    pub wording: Wording,
    /// The front's own notes, on how it made the inputs.
    pub notes: Vec<String>,
}

impl<'a> From<Monitor<'a>> for Context<'a> {
    fn from(monitor: Monitor<'a>) -> Self {
        Self {
            monitor,
            sink: None,
            wording: as_flag,
            notes: Vec::new(),
        }
    }
}
