//! A run's results, which stay in Rust until Python asks for an array or a file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use folkmoot_files::model::ModelFile;
use folkmoot_files::results::{Cells, Field, HeldFile, HeldResults, HeldTable, Kind};
use folkmoot_jobs::{Error, Result};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyString};

use crate::errors::raise;

/// A field's id, its kind, and its columns' names.
type FieldTuple = (String, String, Vec<String>);

/// The field in which an empty cell is no decision, and so `None`.
const DECISIONS: &str = "decisions";
const MODEL: &str = "model.toml";

#[pyclass(module = "folkmoot._native", frozen)]
pub(crate) struct Results {
    held: HeldResults,
    /// A fit's model, once a call has used it. To parse it again would double a short call.
    model: OnceLock<ModelFile>,
}

impl From<HeldResults> for Results {
    fn from(held: HeldResults) -> Self {
        Self {
            held,
            model: OnceLock::new(),
        }
    }
}

impl Results {
    /// The model of a fit. `name` is what messages call it.
    pub fn model(&self, name: &Path) -> Result<&ModelFile> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        let HeldFile::Document(text) = self.find(MODEL)? else {
            return Err(Error::input(format!("{MODEL} is not a document")));
        };
        let model = ModelFile::parse(name, text)?;
        Ok(self.model.get_or_init(|| model))
    }

    fn find(&self, name: &str) -> Result<&HeldFile> {
        match self.held.files.iter().find(|(own, _)| own == name) {
            Some((_, file)) => Ok(file),
            None => Err(Error::input(format!("the result has no {name}"))),
        }
    }

    fn table(&self, name: &str) -> Result<&HeldTable> {
        match self.find(name)? {
            HeldFile::Table(table) => Ok(table),
            HeldFile::Document(_) => Err(Error::input(format!("{name} is not a table"))),
        }
    }
}

#[pymethods]
impl Results {
    /// Results from their files, as a pickle holds them. Those that have `fields` are tables.
    #[new]
    fn new(
        files: Vec<(String, PyBackedBytes)>,
        summary: String,
        mut fields: HashMap<String, Vec<FieldTuple>>,
    ) -> PyResult<Self> {
        let mut held = Vec::new();
        for (name, bytes) in files {
            let file = read_file(&bytes, fields.remove(&name)).map_err(raise)?;
            held.push((name, file));
        }
        Ok(Self::from(HeldResults {
            files: held,
            summary,
        }))
    }

    /// The summary, as JSON.
    fn summary(&self) -> &str {
        &self.held.summary
    }

    /// The files' names.
    fn names(&self) -> Vec<&str> {
        self.held
            .files
            .iter()
            .map(|(name, _)| name.as_str())
            .collect()
    }

    /// A file as a folder would hold it.
    fn file<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyBytes>> {
        match self.find(name).map_err(raise)? {
            HeldFile::Document(text) => Ok(PyBytes::new(py, text.as_bytes())),
            HeldFile::Table(table) => {
                let csv = py.detach(|| table.to_csv()).map_err(raise)?;
                Ok(PyBytes::new(py, &csv))
            }
        }
    }

    /// The names of a table's columns, under the ids of their fields.
    fn columns(&self, name: &str) -> PyResult<Vec<(&str, &[String])>> {
        let fields = self.table(name).map_err(raise)?.fields().iter();
        Ok(fields.map(|own| (&own.id[..], &own.columns[..])).collect())
    }

    /// One field of a table, as an array of rows × its columns.
    fn array<'py>(&self, py: Python<'py>, name: &str, id: &str) -> PyResult<Bound<'py, PyAny>> {
        let table = self.table(name).map_err(raise)?;
        let Some(index) = table.fields().iter().position(|field| field.id == id) else {
            return Err(raise(Error::input(format!("{name} has no field `{id}`"))));
        };
        let width = table.fields()[index].columns.len();
        let shape = [table.rows(), width];

        Ok(match &table.cells()[index] {
            Cells::Numbers(values) => PyArray1::from_slice(py, values).reshape(shape)?.into_any(),
            Cells::Flags(values) => PyArray1::from_slice(py, values).reshape(shape)?.into_any(),
            Cells::Counts(values) => {
                // NumPy's arithmetic turns unsigned numbers into floats.
                let signed = values.iter().map(|&value| value as i64);
                PyArray1::from_iter(py, signed).reshape(shape)?.into_any()
            }
            Cells::Texts(texts) => {
                // Equal cells share one string.
                let (words, codes) = py.detach(|| texts.distinct(width));
                let to_python = |word: &&str| match *word {
                    "" if id == DECISIONS => py.None(),
                    word => PyString::new(py, word).into_any().unbind(),
                };
                let words: Vec<_> = words.iter().map(to_python).collect();
                let object = |&code: &u32| words[code as usize].clone_ref(py);
                let objects = PyArray1::from_iter(py, codes.iter().map(object));
                objects.reshape(shape)?.into_any()
            }
        })
    }

    /// Writes the files as a command does. None may replace one of the `inputs`.
    fn save(&self, py: Python<'_>, folder: PathBuf, inputs: Vec<String>) -> PyResult<()> {
        let write = || self.held.save(&folder, inputs.iter().map(Path::new));
        py.detach(write).map_err(raise)
    }
}

/// The names of the columns in a result's CSV file.
#[pyfunction]
pub(crate) fn csv_header(csv: &[u8]) -> PyResult<Vec<String>> {
    HeldTable::header_of_csv(csv).map_err(raise)
}

/// A table if there are fields, and otherwise a document.
fn read_file(bytes: &[u8], fields: Option<Vec<FieldTuple>>) -> Result<HeldFile> {
    let Some(fields) = fields else {
        let text = str::from_utf8(bytes).map_err(|error| Error::input(error.to_string()))?;
        return Ok(HeldFile::Document(text.to_owned()));
    };
    let fields = fields.into_iter().map(to_field).collect::<Result<_>>()?;
    let table = HeldTable::from_csv(bytes, fields)?;
    Ok(HeldFile::Table(Arc::new(table)))
}

fn to_field((id, kind, columns): FieldTuple) -> Result<Field> {
    let kind = match kind.as_str() {
        "text" => Kind::Text,
        "number" => Kind::Number,
        "count" => Kind::Count,
        "flag" => Kind::Flag,
        other => return Err(Error::input(format!("`{other}` is not a kind of field"))),
    };
    Ok(Field { id, kind, columns })
}
