//! What a likelihood must provide.

use std::any::Any;
use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::detect::error::DetectError;
use crate::detect::health::Fault;
use crate::detect::many_rows::OwnRows;
use crate::detect::training::{Findings, Training};

/// One agent's rule for turning its own readings into evidence.
///
/// It holds parameters and never changes. What it needs of earlier rows, such as a moving mean,
/// goes in a *memory*: a fixed count of numbers that start at 0, stay finite, and are kept in the
/// [`Agent`](crate::detect::Agent).
pub trait Likelihood: Any + Debug + Send + Sync {
    /// The name of the agent.
    fn agent(&self) -> &str;

    /// The names of the columns that it reads.
    fn columns(&self) -> Vec<String>;

    /// Fails unless the parameters, which a person may have edited, suit this many hypotheses.
    /// No method that takes a memory is called until this has passed.
    fn check(&self, hypotheses: usize) -> Result<(), DetectError>;

    /// The count of numbers in its memory. Each column has an equal part of it, in their order.
    fn memory_len(&self) -> usize {
        0
    }

    /// Takes a row's reading of each column, and writes a finite log-likelihood per hypothesis.
    ///
    /// It is called once for each row, in order. A missing reading is NaN, and any other is within
    /// [`limits::MAGNITUDE`](crate::limits::MAGNITUDE). Equal log-likelihoods are no evidence.
    fn evidence(&self, readings: &[f64], memory: &mut [f64], evidence: &mut [f64]);

    /// Turns the evidence of the last row into what the agent would go by if it heard nobody. They
    /// differ where a fit has allowed for what the other agents see.
    fn evidence_alone(&self, _memory: &[f64], _evidence: &mut [f64]) {}

    /// Adds what was wrong with its columns at the last row.
    fn faults(&self, _memory: &[f64], _faults: &mut Vec<Fault>) {}

    /// Those three for each of many rows in turn. A likelihood may replace it by a faster way to
    /// the same result.
    fn take_rows(&self, mut rows: OwnRows, memory: &mut [f64]) {
        let mut faults = Vec::new();
        for row in 0..rows.count {
            let readings = &rows.readings[row * rows.readings_width..][..rows.columns];
            let start = row * rows.evidence_width;
            let evidence = &mut rows.evidence[start..][..rows.hypotheses];
            self.evidence(readings, memory, evidence);

            if let Some(alone) = &mut rows.alone {
                let alone = &mut alone[start..][..rows.hypotheses];
                alone.copy_from_slice(evidence);
                self.evidence_alone(memory, alone);
            }
            self.faults(memory, &mut faults);
            for fault in faults.drain(..) {
                rows.note(row, fault);
            }
        }
    }

    /// Changes the memory as this many rows of missing readings would. There may be billions.
    fn idle(&self, _memory: &mut [f64], _rows: u64) {}

    /// The factor by which it tempers its log-likelihoods, which `fit` reports.
    fn factor(&self) -> f64 {
        1.0
    }
}

/// A kind of likelihood that can be stored. Its serde form is one `[[agents]]` table of
/// `model.toml`.
pub trait Family: Likelihood + Clone + PartialEq + Serialize + DeserializeOwned {
    /// Its name, as the key `likelihood` of `model.toml` gives it.
    const NAME: &'static str;

    /// What the parameters mean, for the comment at the top of `model.toml`.
    const DESCRIPTION: &'static str;
}

/// A family that is fitted to labelled rows.
pub trait FromLabels: Family {
    /// Fits a likelihood for each of the training's agents, in their order. It sees them all, so
    /// it may allow for what their columns have in common.
    fn fit(training: &Training, findings: &mut Findings) -> Result<Vec<Self>, DetectError>;
}

/// Work that needs a family's type, where only its name is known. It stands in for a generic
/// closure, which Rust lacks.
pub trait FamilyTask {
    /// What the work gives.
    type Output;

    /// Does the work.
    fn run<F: FromLabels>(self) -> Self::Output;
}
