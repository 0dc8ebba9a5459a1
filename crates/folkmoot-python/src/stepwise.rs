//! The step-by-step classes. Each is made from its saved state, which is how it pickles.

use folkmoot::forecast;
use folkmoot_jobs::{Error, Result, stepwise};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::raise;
use crate::inputs::Arguments;
use crate::objects::to_vec;
use crate::threads::{KeptPool, in_background};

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
        let state = self.0.save().map_err(raise)?;
        Ok((PyBytes::new(py, &state),))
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
        let network = &mut self.0.network;
        let stepped = network.step(&to_vec(evidence)?);
        stepped.map_err(|error| raise(Error::input(error)))?;
        Ok(network.decisions().collect())
    }

    fn log_beliefs<'py>(&self, py: Python<'py>) -> Numbers<'py> {
        let agents = self.0.network.agents().iter();
        PyArray1::from_iter(py, agents.flat_map(|agent| agent.log_beliefs()))
    }
}

/// The forecasts that were issued in a round. It can be pickled until its outcome comes.
#[pyclass(module = "folkmoot")]
pub(crate) struct Ticket {
    inner: forecast::Ticket,
    /// Whether its outcome has been learnt, which must not happen twice.
    observed: bool,
}

#[pymethods]
impl Ticket {
    #[new]
    fn new(experts: Vec<f64>, forecasts: Vec<f64>, observed: bool) -> Self {
        let inner = forecast::Ticket::new(&experts, forecasts);
        Self { inner, observed }
    }

    fn __getnewargs__(&self) -> (Vec<f64>, Vec<f64>, bool) {
        let experts = self.inner.experts().to_vec();
        (experts, self.inner.forecasts().to_vec(), self.observed)
    }

    fn __repr__(&self) -> String {
        format!("Ticket(forecasts={:?})", self.inner.forecasts())
    }

    /// The forecast, if there is no graph. It is NaN if every expert slept.
    #[getter]
    fn forecast(&self) -> PyResult<f64> {
        let &[only] = self.inner.forecasts() else {
            return Err(raise(Error::input(
                "on a graph each agent has its own forecast; use `forecasts`",
            )));
        };
        Ok(only)
    }

    /// Each agent's forecast.
    #[getter]
    fn forecasts<'py>(&self, py: Python<'py>) -> Numbers<'py> {
        PyArray1::from_slice(py, self.inner.forecasts())
    }
}

#[pyclass(module = "folkmoot._native")]
pub(crate) struct Forecaster {
    inner: stepwise::Forecaster,
    threads: KeptPool,
}

impl Forecaster {
    fn holding(inner: stepwise::Forecaster) -> Self {
        let threads = KeptPool::default();
        Self { inner, threads }
    }

    /// Acts on the forecaster, on its own threads if it has a use for them.
    fn with<T: Send>(
        &mut self,
        py: Python<'_>,
        act: impl FnOnce(&mut stepwise::Forecaster) -> Result<T> + Send,
    ) -> PyResult<T> {
        // Only a large network takes long enough for the GIL to be worth giving up.
        if !self.inner.network.uses_threads() {
            return act(&mut self.inner).map_err(raise);
        }
        let pool = self.threads.get().map_err(raise)?;
        let inner = &mut self.inner;
        py.detach(|| pool.install(|| act(inner))).map_err(raise)
    }
}

#[pymethods]
impl Forecaster {
    #[new]
    fn new(py: Python<'_>, state: Vec<u8>) -> PyResult<Self> {
        let inner = in_background(py, None, move |_| stepwise::Forecaster::load(&state))?;
        Ok(Self::holding(inner))
    }

    fn __getnewargs__<'py>(&mut self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        let state = self.with(py, stepwise::Forecaster::save)?;
        Ok((PyBytes::new(py, &state),))
    }

    #[staticmethod]
    fn start(py: Python<'_>, experts: Vec<String>, arguments: &Bound<'_, PyAny>) -> PyResult<Self> {
        let arguments = Arguments::from_python(arguments)?;
        let inner = in_background(py, None, move |_| {
            stepwise::Forecaster::new(experts, &arguments.into_options()?)
        })?;
        Ok(Self::holding(inner))
    }

    fn predict(&mut self, py: Python<'_>, forecasts: &Bound<'_, PyAny>) -> PyResult<Ticket> {
        let experts = to_vec(forecasts)?;
        let inner = self.with(py, |forecaster| {
            let ticket = forecaster.network.predict(&experts);
            ticket.map_err(|error| forecaster.error(error))
        })?;
        let observed = false;
        Ok(Ticket { inner, observed })
    }

    fn observe(
        &mut self,
        py: Python<'_>,
        ticket: &mut Ticket,
        outcome: f64,
    ) -> PyResult<Vec<usize>> {
        if ticket.observed {
            let message = "this ticket's outcome has been learnt already";
            return Err(raise(Error::input(message)));
        }
        let outliers = self.with(py, |forecaster| {
            let outliers = forecaster.network.observe(&ticket.inner, outcome);
            outliers.map_err(|error| forecaster.error(error))
        })?;

        // A missing outcome taught nothing, so the real one may still come.
        ticket.observed = !outcome.is_nan();
        Ok(outliers)
    }

    fn weights<'py>(&mut self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        let by_agent = self.with(py, |forecaster| Ok(forecaster.network.weights()))?;
        Ok(by_agent.concat().into_pyarray(py))
    }

    fn rounds(&self) -> u64 {
        self.inner.network.rounds()
    }
}
