//! From the named tuples of `_frames.py` and `_graphs.py` to the values that jobs take.
//!
//! Each function takes the name that messages give the object.

use std::path::Path;

use folkmoot_files::graph::NamedGraph;
use folkmoot_files::model::ModelFile;
use folkmoot_files::perron::PerronShares;
use folkmoot_files::table::{Clock, CodedTexts, Frame, FrameColumn, Texts, TimeUnit, Values};
use folkmoot_files::weights::{NamedWeights, WeightEntry};
use numpy::{Element, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::raise;
use crate::results::Results;

/// A copy of an array, whatever its layout.
pub(crate) fn to_vec<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    let array = array.extract::<PyReadonlyArray1<T>>()?;
    if let Ok(items) = array.as_slice() {
        return Ok(items.to_vec());
    }

    // Rust's views count strides in whole, aligned items. A structured array's fields are neither.
    let packed = array.call_method0("copy")?;
    Ok(packed.extract::<PyReadonlyArray1<T>>()?.to_vec()?)
}

/// A list of `Column`.
pub(crate) fn frame(name: &Path, columns: &Bound<'_, PyAny>) -> PyResult<Frame> {
    Frame::of_columns(name, frame_columns(columns)?).map_err(raise)
}

/// The same, before they are put together.
pub(crate) fn frame_columns(columns: &Bound<'_, PyAny>) -> PyResult<Vec<FrameColumn>> {
    let mut converted = Vec::new();
    for column in columns.try_iter()? {
        let column = column?;
        let nulls: Option<Bound<'_, PyAny>> = column.getattr("nulls")?.extract()?;
        converted.push(FrameColumn {
            name: column.getattr("name")?.extract()?,
            values: values(&column)?,
            nulls: nulls.as_ref().map_or(Ok(Vec::new()), to_vec)?,
            is_index: column.getattr("is_index")?.extract()?,
            is_of_pandas: column.getattr("is_of_pandas")?.extract()?,
        });
    }
    Ok(converted)
}

fn values(column: &Bound<'_, PyAny>) -> PyResult<Values> {
    let kind: String = column.getattr("kind")?.extract()?;
    let cells = column.getattr("values")?;
    Ok(match kind.as_str() {
        "numbers" => Values::Numbers(to_vec(&cells)?),
        "integers" => Values::Integers(to_vec(&cells)?),
        "times" => Values::Times(to_vec(&cells)?, clock(column)?),
        "codes" => Values::Coded(coded_texts(&column.getattr("words")?, &cells)?),
        _ => Values::Texts(texts(&cells)?),
    })
}

/// NumPy's times have no zone.
fn clock(column: &Bound<'_, PyAny>) -> PyResult<Clock> {
    let unit = if column.getattr("unit")?.eq("ns")? {
        TimeUnit::Nanosecond
    } else {
        TimeUnit::Microsecond
    };
    Ok(Clock { unit, utc: false })
}

fn coded_texts(words: &Bound<'_, PyAny>, codes: &Bound<'_, PyAny>) -> PyResult<CodedTexts> {
    let coded = CodedTexts::new(texts(words)?, to_vec(codes)?);
    coded.ok_or_else(|| PyIndexError::new_err("a cell's code is past its column's words"))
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

/// The model in the results of a fit.
pub(crate) fn model(name: &Path, fit: &Bound<'_, PyAny>) -> PyResult<ModelFile> {
    let results = fit.cast::<Results>()?.get();
    results.model(name).cloned().map_err(raise)
}
