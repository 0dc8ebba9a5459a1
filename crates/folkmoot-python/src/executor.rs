//! A simulation's trials on a Python executor.

use std::ops::Range;
use std::sync::OnceLock;

use folkmoot_jobs::simulate::{self, Deliver, Workers};
use folkmoot_jobs::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::raise;

/// Workers that are reached through a generator function, such as `_executors.spread`.
pub(crate) struct Executor {
    spread: Py<PyAny>,
    failure: OnceLock<PyErr>,
}

impl Executor {
    pub fn new(spread: Py<PyAny>) -> Self {
        let failure = OnceLock::new();
        Self { spread, failure }
    }

    /// What the generator raised, if anything.
    pub fn failure(&self) -> Option<&PyErr> {
        self.failure.get()
    }

    /// The outer error is Python's, and the inner one the job's.
    fn gather(
        &self,
        py: Python<'_>,
        order: &[u8],
        ranges: &[Range<u64>],
        deliver: Deliver,
    ) -> PyResult<Result<()>> {
        let order = PyBytes::new(py, order);
        let ranges: Vec<_> = ranges.iter().map(|own| (own.start, own.end)).collect();
        let generator = self.spread.bind(py).call1((order, ranges))?;

        for counts in generator.try_iter()? {
            if let Err(error) = deliver(counts?.extract()?) {
                // Closing it cancels the tasks that are left.
                generator.call_method0("close")?;
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }
}

impl Workers for Executor {
    fn spread(&self, order: &[u8], ranges: &[Range<u64>], deliver: Deliver) -> Result<()> {
        match Python::attach(|py| self.gather(py, order, ranges, deliver)) {
            Ok(outcome) => outcome,
            Err(failure) => {
                self.failure.get_or_init(|| failure);
                Err(Error::Cancelled)
            }
        }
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
    let counts = py.detach(|| simulate::run_trials(order, start..end));
    Ok(PyBytes::new(py, &counts.map_err(raise)?))
}
