//! Results out.

use std::path::{Path, PathBuf};

use folkmoot_files::results::{ResultFolder, Sink};
use folkmoot_jobs::Error;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::raise;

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
