//! From the named tuples of `_frames.py` and `_graphs.py` to the values that jobs take.
//!
//! Each function takes the name that messages give the object.

use std::path::Path;

use folkmoot_files::graph::NamedGraph;
use folkmoot_files::model::ModelFile;
use folkmoot_files::perron::PerronShares;
use folkmoot_files::table::{Clock, Frame, Texts, TimeUnit, Values};
use folkmoot_files::weights::{NamedWeights, WeightEntry};
use numpy::{Element, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::raise;

/// NumPy's times have no zone.
const NUMPY_CLOCK: Clock = Clock {
    unit: TimeUnit::Microsecond,
    utc: false,
};

/// A copy of an array, whatever its strides.
pub(crate) fn to_vec<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    Ok(array.extract::<PyReadonlyArray1<T>>()?.as_array().to_vec())
}

/// A list of `Column`.
pub(crate) fn frame(name: &Path, columns: &Bound<'_, PyAny>) -> PyResult<Frame> {
    let mut named_columns = Vec::new();
    for column in columns.try_iter()? {
        let column = column?;
        let kind: String = column.getattr("kind")?.extract()?;
        let cells = column.getattr("values")?;
        let values = match kind.as_str() {
            "numbers" => Values::Numbers(to_vec(&cells)?),
            "integers" => Values::Integers(to_vec(&cells)?),
            "times" => Values::Times(to_vec(&cells)?, NUMPY_CLOCK),
            _ => Values::Texts(texts(&cells)?),
        };
        named_columns.push((column.getattr("name")?.extract()?, values));
    }
    Frame::new(name, named_columns).map_err(raise)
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

/// A `GraphArrays`.
pub(crate) fn graph(name: &Path, arrays: &Bound<'_, PyAny>) -> PyResult<NamedGraph> {
    let nodes = arrays.getattr("nodes")?.extract()?;
    let directed = arrays.getattr("directed")?.extract()?;
    NamedGraph::new(name, nodes, edges(arrays)?, directed).map_err(raise)
}

/// A `WeightArrays`.
pub(crate) fn weights(name: &Path, arrays: &Bound<'_, PyAny>) -> PyResult<NamedWeights> {
    let nodes = arrays.getattr("nodes")?.extract()?;
    let weights: Vec<f64> = to_vec(&arrays.getattr("weights")?)?;
    let mut entries = Vec::with_capacity(weights.len());
    for ((from, to), weight) in edges(arrays)?.zip(weights) {
        entries.push(WeightEntry { from, to, weight });
    }
    NamedWeights::new(name, nodes, entries).map_err(raise)
}

fn edges(arrays: &Bound<'_, PyAny>) -> PyResult<impl Iterator<Item = (usize, usize)>> {
    let sources = to_vec(&arrays.getattr("sources")?)?;
    let targets = to_vec(&arrays.getattr("targets")?)?;
    Ok(sources.into_iter().zip(targets))
}

/// A `Shares`.
pub(crate) fn shares(_name: &Path, given: &Bound<'_, PyAny>) -> PyResult<PerronShares> {
    let nodes: Option<Vec<String>> = given.getattr("nodes")?.extract()?;
    let shares: Vec<f64> = given.getattr("shares")?.extract()?;
    Ok(match nodes {
        Some(nodes) => PerronShares::ByName(nodes.into_iter().zip(shares).collect()),
        None => PerronShares::InOrder(shares),
    })
}

/// The text of a model.
pub(crate) fn model(name: &Path, text: &Bound<'_, PyAny>) -> PyResult<ModelFile> {
    ModelFile::parse(name, text.cast::<PyString>()?.to_str()?).map_err(raise)
}
