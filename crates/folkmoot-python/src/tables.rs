//! Columns in, and result tables out.

use std::path::{Path, PathBuf};

use folkmoot_files::results::{ResultFolder, Sink};
use folkmoot_files::table::{Clock, Frame, Texts, TimeUnit, Values};
use folkmoot_jobs::{Error, Input};
use numpy::{Element, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyString;

use crate::raise;

/// A name, a kind and the values.
pub(crate) type Column<'py> = (String, String, Bound<'py, PyAny>);

/// A copy of an array, whatever its strides.
pub(crate) fn to_vec<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<T>>()?.as_array().to_vec())
}

fn texts(list: &Bound<'_, PyAny>) -> PyResult<Texts> {
    let mut texts = Texts::default();
    for cell in list.try_iter()? {
        let cell = cell?;
        match cell.cast::<PyString>() {
            Ok(text) => texts.push(text.to_str()?),
            Err(_) if cell.is_none() => texts.push(""),
            Err(_) => texts.push(cell.str()?.to_str()?),
        }
    }
    Ok(texts)
}

pub(crate) fn frame(name: String, columns: Vec<Column<'_>>) -> PyResult<Input<Frame>> {
    let convert = |(name, kind, values): Column| {
        let values = match kind.as_str() {
            "numbers" => Values::Numbers(to_vec(&values)?),
            "integers" => Values::Integers(to_vec(&values)?),
            "times" => Values::Times(
                to_vec(&values)?,
                Clock {
                    unit: TimeUnit::Microsecond,
                    utc: false,
                },
            ),
            _ => Values::Texts(texts(&values)?),
        };
        Ok((name, values))
    };
    Frame::new(
        Path::new(&name),
        columns.into_iter().map(convert).collect::<PyResult<_>>()?,
    )
    .map(|frame| Input::memory(&name, frame))
    .map_err(raise)
}

/// Writes results as a command does.
#[pyfunction]
pub(crate) fn save(
    py: Python<'_>,
    folder: PathBuf,
    files: Vec<(String, PyBackedBytes)>,
    summary: &str,
    inputs: Vec<String>,
) -> PyResult<()> {
    let write = || {
        let mut results = ResultFolder::open(&folder, &[], inputs.iter().map(Path::new))?;
        for (name, bytes) in &files {
            results.document(
                name,
                str::from_utf8(bytes).map_err(|error| Error::input(error.to_string()))?,
            )?;
        }
        Box::new(results).commit(summary)
    };
    py.detach(write).map_err(raise)
}
