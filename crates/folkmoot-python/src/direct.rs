//! Forecasts and decisions straight from an array, for `_direct.py`.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use folkmoot_files::table::{Frame, FrameColumn, Matrix, Values};
use folkmoot_jobs::direct::Leading;
use folkmoot_jobs::{Input, Monitor, Progress, Result, detect, forecast};
use numpy::{
    PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::raise;
use crate::inputs::Arguments;
use crate::objects;
use crate::threads::{TICK, in_background};

/// What messages call the table.
const TABLE: &str = "<table>";
/// Copies are made in pieces of so many numbers, which `memcpy` moves faster than larger ones.
const PIECE: usize = 1 << 15;
/// A copy in fewer pieces is not worth a thread.
const MIN_PIECES: usize = 8;

/// The `Numbers` of `_direct.py`.
#[derive(FromPyObject)]
pub(crate) struct Numbers<'py> {
    values: PyReadonlyArray2<'py, f64>,
    copy: Option<Bound<'py, PyArray2<f64>>>,
    names: Vec<String>,
    times: Bound<'py, PyAny>,
}

impl Numbers<'_> {
    fn matrix(&self) -> PyResult<Matrix<'_>> {
        let values = &self.values;
        let width = values.shape()[1];
        Ok(Matrix::new(
            values.as_slice()?,
            width,
            values.is_c_contiguous(),
        ))
    }

    /// The table's first rows, with some more columns after the matrix's.
    fn head(&self, after: Vec<FrameColumn>) -> PyResult<(Input<Frame>, Leading)> {
        let index = objects::frame_columns(&self.times)?;
        let leading = Leading(index.len());
        let names = self.names.clone();
        let head = self.matrix()?.head(Path::new(TABLE), names, [index, after]);
        Ok((Input::memory(TABLE, head.map_err(raise)?), leading))
    }

    /// Does some work while another thread fills any copy, and that of some `more` numbers.
    fn while_copying<T>(
        &self,
        more: Option<(&[f64], &mut [f64])>,
        work: impl FnOnce() -> PyResult<T>,
    ) -> PyResult<T> {
        let mut copy = self.copy.as_ref().map(|copy| copy.readwrite());
        let mut pairs = Vec::from_iter(more);
        if let Some(copy) = &mut copy {
            pairs.push((self.values.as_slice()?, copy.as_slice_mut()?));
        }
        let mut pieces = Vec::new();
        for (from, to) in pairs {
            pieces.extend(from.chunks(PIECE).zip(to.chunks_mut(PIECE)));
        }

        let is_worth_a_thread = pieces.len() >= MIN_PIECES;
        let pieces = Mutex::new(pieces.into_iter());
        let next_piece = || pieces.lock().ok()?.next();
        let copy_pieces = || {
            while let Some((from, to)) = next_piece() {
                to.copy_from_slice(from);
            }
        };
        thread::scope(|scope| {
            if is_worth_a_thread {
                thread::Builder::new().spawn_scoped(scope, copy_pieces)?;
            }
            let done = work()?;
            self.values.py().detach(copy_pieces);
            Ok(done)
        })
    }
}

/// Does some work on this thread without the GIL, and looks for Ctrl-C as it reports its progress.
fn interruptibly<T: Send>(
    py: Python<'_>,
    show: Option<Py<PyAny>>,
    work: impl FnOnce(Monitor) -> Result<T> + Send,
) -> PyResult<T> {
    let last_look = Mutex::new(Instant::now());
    let interrupt = std::sync::OnceLock::new();
    let look = |py: Python<'_>, progress: Progress| {
        py.check_signals()?;
        if let Some(show) = &show {
            show.call1(py, (progress.done, progress.total))?;
        }
        PyResult::Ok(())
    };
    let report = |progress| {
        let mut last_look = last_look.lock().expect("only this thread takes it");
        if last_look.elapsed() >= TICK {
            *last_look = Instant::now();
            if let Err(error) = Python::attach(|py| look(py, progress)) {
                interrupt.get_or_init(|| error);
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    };

    let outcome = py.detach(|| work(Monitor(&report)));
    outcome.map_err(|error| interrupt.into_inner().unwrap_or_else(|| raise(error)))
}

/// The rows by which a table of so many columns is judged.
#[pyfunction]
pub(crate) fn head_rows(columns: usize) -> usize {
    Matrix::head_rows(columns)
}

/// Each row's forecast, or `None` if the table needs the whole job.
#[pyfunction]
pub(crate) fn forecast_directly<'py>(
    arguments: &Bound<'py, PyAny>,
    numbers: Numbers<'py>,
    outcomes: PyReadonlyArray1<'py, f64>,
    mut outcomes_copy: PyReadwriteArray1<'py, f64>,
    show: Option<Py<PyAny>>,
) -> PyResult<Option<Bound<'py, PyArray1<f64>>>> {
    let py = arguments.py();
    let matrix = numbers.matrix()?;
    let outcomes = outcomes.as_slice()?;
    let more = (outcomes, outcomes_copy.as_slice_mut()?);
    numbers.while_copying(Some(more), || {
        let options = Arguments::from_python(arguments)?.into_options();
        let mut options: forecast::Options = options.map_err(raise)?;

        let mut after = Vec::new();
        if !numbers.names.contains(&options.outcome) {
            let rows = head_rows(numbers.times.len()? + matrix.width() + 1);
            let first = outcomes.iter().copied().take(rows).collect();
            after.push((options.outcome.clone(), Values::Numbers(first)).into());
        }
        let leading;
        (options.table, leading) = numbers.head(after)?;

        // This is brief and has no parallel part, so it needs no threads of its own.
        let opened = py.detach(|| forecast::open_directly(&options, leading));
        let Some(forecasting) = opened.map_err(raise)? else {
            return Ok(None);
        };
        let issued = interruptibly(py, show, |monitor| {
            forecasting.run(matrix, outcomes, monitor)
        })?;
        Ok(Some(PyArray1::from_vec(py, issued)))
    })
}

/// The agents, and their decisions in each row in turn.
type Decided<'py> = (Vec<String>, Bound<'py, PyArray1<Py<PyAny>>>);

/// It is `None` if the table needs the whole job.
#[pyfunction]
pub(crate) fn detect_directly<'py>(
    arguments: &Bound<'py, PyAny>,
    numbers: Numbers<'py>,
    show: Option<Py<PyAny>>,
) -> PyResult<Option<Decided<'py>>> {
    let py = arguments.py();
    let matrix = numbers.matrix()?;
    numbers.while_copying(None, || {
        let options = Arguments::from_python(arguments)?.into_options();
        let mut options: detect::Options = options.map_err(raise)?;
        let leading;
        (options.table, leading) = numbers.head(Vec::new())?;

        let open = move |_: Monitor| detect::open_directly(&options, leading);
        let Some(detecting) = in_background(py, None, open)? else {
            return Ok(None);
        };
        let agents = detecting.agents().to_vec();
        let mut words = vec![py.None()];
        for hypothesis in detecting.hypotheses() {
            words.push(PyString::new(py, hypothesis).into_any().unbind());
        }

        let codes = interruptibly(py, show, |monitor| detecting.run(matrix, monitor))?;
        let decisions = codes.iter().map(|&code| words[code as usize].clone_ref(py));
        Ok(Some((agents, PyArray1::from_iter(py, decisions))))
    })
}
