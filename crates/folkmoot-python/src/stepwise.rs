//! The step-by-step classes. Each is made from its saved state, which is how it pickles.

use folkmoot_jobs::{Error, Result, stepwise};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::ThreadPool;

use crate::inputs::Arguments;
use crate::objects::to_vec;
use crate::raise;
use crate::threads::{in_background, pool};

type Numbers<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(module = "folkmoot._native")]
pub(crate) struct Detector(stepwise::Detector);

#[pymethods]
impl Detector {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        stepwise::Detector::load(state).map(Self).map_err(raise)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        Ok((PyBytes::new(py, &self.0.save().map_err(raise)?),))
    }

    #[staticmethod]
    fn start(
        py: Python<'_>,
        agents: Vec<String>,
        hypotheses: usize,
        arguments: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let arguments = Arguments::from_python(arguments)?;
        in_background(py, None, move |_| {
            stepwise::Detector::new(&agents, hypotheses, &arguments.into_options()?)
        })
        .map(Self)
    }

    fn step(&mut self, evidence: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
        self.0
            .network
            .step(&to_vec(evidence)?)
            .map_err(|error| raise(Error::input(error)))?;
        Ok(self.0.network.decisions().collect())
    }

    fn log_beliefs<'py>(&self, py: Python<'py>) -> Numbers<'py> {
        PyArray1::from_vec(
            py,
            self.0
                .network
                .agents()
                .iter()
                .flat_map(|agent| agent.log_beliefs())
                .collect(),
        )
    }
}

/// The forecasts that were issued in a round. It can be pickled until its outcome comes.
#[pyclass(module = "folkmoot")]
pub(crate) struct Ticket {
    experts: Vec<f64>,
    forecasts: Vec<f64>,
    observed: bool,
}

#[pymethods]
impl Ticket {
    #[new]
    fn new(experts: Vec<f64>, forecasts: Vec<f64>, observed: bool) -> Self {
        Self {
            experts,
            forecasts,
            observed,
        }
    }

    fn __getnewargs__(&self) -> (Vec<f64>, Vec<f64>, bool) {
        (self.experts.clone(), self.forecasts.clone(), self.observed)
    }

    fn __repr__(&self) -> String {
        format!("Ticket(forecasts={:?})", self.forecasts)
    }

    /// The forecast, if there is no graph. It is NaN if every expert slept.
    #[getter]
    fn forecast(&self) -> PyResult<f64> {
        let [only] = self.forecasts[..] else {
            return Err(raise(Error::input(
                "on a graph each agent has its own forecast; use `forecasts`",
            )));
        };
        Ok(only)
    }

    /// Each agent's forecast.
    #[getter]
    fn forecasts<'py>(&self, py: Python<'py>) -> Numbers<'py> {
        PyArray1::from_slice(py, &self.forecasts)
    }
}

#[pyclass(module = "folkmoot._native")]
pub(crate) struct Forecaster {
    inner: stepwise::Forecaster,
    /// With the process that has its threads.
    pool: Option<(u32, ThreadPool)>,
}

impl Forecaster {
    /// Only a large network uses threads, and takes long enough for the GIL to be worth giving up.
    fn with<T: Send>(
        &mut self,
        py: Python<'_>,
        act: impl FnOnce(&mut stepwise::Forecaster) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Self { inner, pool: held } = self;
        if !inner.network.uses_threads() {
            return act(inner).map_err(raise);
        }
        // A pool from before a fork has no threads to tell that it is over.
        std::mem::forget(held.take_if(|(process, _)| *process != std::process::id()));
        let (_, pool) = match held {
            Some(held) => held,
            None => held.insert((std::process::id(), pool().map_err(raise)?)),
        };
        py.detach(|| pool.install(|| act(inner))).map_err(raise)
    }
}

#[pymethods]
impl Forecaster {
    #[new]
    fn new(py: Python<'_>, state: Vec<u8>) -> PyResult<Self> {
        Ok(Self {
            inner: in_background(py, None, move |_| stepwise::Forecaster::load(&state))?,
            pool: None,
        })
    }

    fn __getnewargs__<'py>(&mut self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        Ok((PyBytes::new(
            py,
            &self.with(py, stepwise::Forecaster::save)?,
        ),))
    }

    #[staticmethod]
    fn start(py: Python<'_>, experts: Vec<String>, arguments: &Bound<'_, PyAny>) -> PyResult<Self> {
        let arguments = Arguments::from_python(arguments)?;
        let inner = in_background(py, None, move |_| {
            stepwise::Forecaster::new(experts, &arguments.into_options()?)
        })?;
        Ok(Self { inner, pool: None })
    }

    fn predict(&mut self, py: Python<'_>, forecasts: &Bound<'_, PyAny>) -> PyResult<Ticket> {
        let experts = to_vec(forecasts)?;
        let ticket = self.with(py, |inner| {
            inner
                .network
                .predict(&experts)
                .map_err(|error| inner.error(error))
        })?;
        Ok(Ticket {
            experts,
            forecasts: ticket.forecasts().to_vec(),
            observed: false,
        })
    }

    fn observe(
        &mut self,
        py: Python<'_>,
        ticket: &mut Ticket,
        outcome: f64,
    ) -> PyResult<Vec<usize>> {
        if ticket.observed {
            return Err(raise(Error::input(
                "this ticket's outcome has been learnt already",
            )));
        }
        let wild = self.with(py, |inner| {
            let issued = inner
                .network
                .reissue(&ticket.experts, ticket.forecasts.clone());
            issued
                .and_then(|issued| inner.network.observe(&issued, outcome))
                .map_err(|error| inner.error(error))
        })?;
        ticket.observed = !outcome.is_nan();
        Ok(wild)
    }

    fn weights<'py>(&mut self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        Ok(self
            .with(py, |inner| Ok(inner.network.weights().concat()))?
            .into_pyarray(py))
    }

    fn rounds(&self) -> u64 {
        self.inner.network.rounds()
    }
}
