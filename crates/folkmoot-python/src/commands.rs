//! The commands, whose results go to a folder.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use folkmoot_jobs::simulate::{Deliver, Workers};
use folkmoot_jobs::{
    Error, Monitor, Result, analyze, design, detect, fit, forecast, network, simulate, tune,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::pythonize;
use serde_json::json;

use crate::inputs::Arguments;
use crate::raise;
use crate::threads::in_background;

fn unknown(command: &str) -> Error {
    Error::input(format!("there is no command `{command}`"))
}

/// A command's options when none is given, as a dict.
#[pyfunction]
pub(crate) fn defaults<'py>(py: Python<'py>, command: &str) -> PyResult<Bound<'py, PyAny>> {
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
    Ok(pythonize(py, &options)?)
}

fn dispatch(
    command: &str,
    arguments: Arguments,
    workers: Option<&dyn Workers>,
    monitor: Monitor,
) -> Result<()> {
    match command {
        "detect" => detect::run(&arguments.into_options()?, monitor).map(drop),
        "fit" => fit::run(&arguments.into_options()?, monitor).map(drop),
        "tune" => tune::run(&arguments.into_options()?, monitor).map(drop),
        "forecast" => forecast::run(&arguments.into_options()?, monitor).map(drop),
        "network" => network::run(&arguments.into_options()?, monitor).map(drop),
        "analyze" => analyze::run(&arguments.into_options()?, monitor).map(drop),
        "design" => design::run(&arguments.into_options()?, monitor).map(drop),
        "simulate" => simulate::run_on(&arguments.into_options()?, monitor, workers).map(drop),
        _ => Err(unknown(command)),
    }
}

/// Runs a command.
#[pyfunction]
pub(crate) fn run(
    py: Python<'_>,
    command: String,
    arguments: &Bound<'_, PyAny>,
    show: Option<Bound<'_, PyAny>>,
    spread: Option<Py<PyAny>>,
) -> PyResult<()> {
    let arguments = Arguments::from_python(arguments)?;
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
            arguments,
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
