//! The commands, whose options come as JSON and whose results go to a folder.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use folkmoot_files::table::Frame;
use folkmoot_jobs::simulate::{Deliver, Workers};
use folkmoot_jobs::{
    Error, Monitor, Result, analyze, design, detect, fit, forecast, network, simulate, tune,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::raise;
use crate::tables::{Column, frame};
use crate::threads::in_background;

fn unknown(command: &str) -> Error {
    Error::input(format!("there is no command `{command}`"))
}

/// A command's options when none is given, as JSON.
#[pyfunction]
pub(crate) fn defaults(command: &str) -> PyResult<String> {
    let options = match command {
        "detect" => json!(detect::Options::default()),
        "fit" => json!(fit::Options::default()),
        "tune" => json!(tune::Options::default()),
        "forecast" => json!(forecast::Options::default()),
        "network" => json!(network::Options::default()),
        "analyze" => json!(analyze::Options::default()),
        "design" => json!(design::Options::default()),
        "simulate" => json!(simulate::Options::default()),
        _ => return Err(raise(unknown(command))),
    };
    Ok(options.to_string())
}

/// Serde does not say which key is at fault, so each is tried alone first.
pub(crate) fn parse<Options: DeserializeOwned>(json: &str) -> Result<Options> {
    let given: Map<String, Value> =
        serde_json::from_str(json).map_err(|error| Error::input(error.to_string()))?;
    for (key, value) in &given {
        let alone = serde_json::from_value::<Options>(json!({ key: value }));
        alone.map_err(|error| Error::input(format!("`{key}`: {error}")))?;
    }
    serde_json::from_value(given.into()).map_err(|error| Error::input(error.to_string()))
}

fn dispatch(
    command: &str,
    json: &str,
    frames: Vec<folkmoot_jobs::Input<Frame>>,
    workers: Option<&dyn Workers>,
    monitor: Monitor,
) -> Result<()> {
    macro_rules! on_frames {
        ($job:ident) => {{
            let mut options: $job::Options = parse(json)?;
            if let Some(frame) = frames
                .into_iter()
                .find(|frame| frame.name() == options.table.name())
            {
                options.table = frame;
            }
            $job::run(&options, monitor).map(drop)
        }};
    }
    match command {
        "detect" => on_frames!(detect),
        "fit" => on_frames!(fit),
        "tune" => on_frames!(tune),
        "forecast" => on_frames!(forecast),
        "network" => network::run(&parse(json)?, monitor).map(drop),
        "analyze" => analyze::run(&parse(json)?, monitor).map(drop),
        "design" => design::run(&parse(json)?, monitor).map(drop),
        "simulate" => simulate::run_on(&parse(json)?, monitor, workers).map(drop),
        _ => Err(unknown(command)),
    }
}

/// Runs a command. Each of the `frames` has the name that stands for it in the options.
#[pyfunction]
pub(crate) fn run(
    py: Python<'_>,
    command: String,
    options: String,
    frames: Vec<(String, Vec<Column<'_>>)>,
    show: Option<Bound<'_, PyAny>>,
    spread: Option<Py<PyAny>>,
) -> PyResult<()> {
    let frames = frames
        .into_iter()
        .map(|(name, columns)| frame(name, columns))
        .collect::<PyResult<_>>()?;
    let executor = spread.map(|spread| {
        Arc::new(Executor {
            spread,
            failure: OnceLock::new(),
        })
    });
    let own = executor.clone();
    let result = in_background(py, show.as_ref(), move |monitor| {
        dispatch(
            &command,
            &options,
            frames,
            own.as_deref().map(|own| own as &dyn Workers),
            monitor,
        )
    });
    executor
        .as_ref()
        .and_then(|executor| executor.failure.get())
        .map_or(result, |failure| Err(failure.clone_ref(py)))
}

/// A generator function that runs ranges of trials, and what it raised.
struct Executor {
    spread: Py<PyAny>,
    failure: OnceLock<PyErr>,
}

impl Workers for Executor {
    fn spread(&self, order: &[u8], ranges: &[Range<u64>], deliver: Deliver) -> Result<()> {
        let gather = |py: Python<'_>| {
            let ranges: Vec<_> = ranges
                .iter()
                .map(|range| (range.start, range.end))
                .collect();
            let generator = self
                .spread
                .bind(py)
                .call1((PyBytes::new(py, order), ranges))?;
            for counts in generator.try_iter()? {
                if let Err(error) = deliver(counts?.extract()?) {
                    return generator.call_method0("close").map(|_| Err(error));
                }
            }
            Ok(Ok(()))
        };
        Python::attach(gather).unwrap_or_else(|failure| {
            let _ = self.failure.set(failure);
            Err(Error::Cancelled)
        })
    }
}

/// A worker's part of a simulation.
#[pyfunction]
pub(crate) fn run_trials<'py>(
    py: Python<'py>,
    order: &[u8],
    start: u64,
    end: u64,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(
        py,
        &py.detach(|| simulate::run_trials(order, start..end))
            .map_err(raise)?,
    ))
}
