//! An agent's tables, and the evidence that they give.

use folkmoot_linalg::add_scaled;
use serde::{Deserialize, Serialize};

use super::table::Table;
use crate::detect::error::DetectError;
use crate::detect::features::{ColumnMemory, Features};
use crate::detect::health::Fault;
use crate::detect::likelihood::family::{Family, Likelihood};
use crate::detect::many_rows::OwnRows;
use crate::detect::watch::{Limits, SATURATED_SAY, check_range};
use crate::limits::MAGNITUDE;
use crate::vectors::unrolled::{fixed_or, unrolled};

/// The features of so many rows are kept while their scores are looked up.
const ROWS_AT_ONCE: usize = 128;

/// One agent's tables.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableLikelihood {
    /// The agent's name.
    pub name: String,
    /// The columns that the agent reads.
    pub columns: Vec<TableColumn>,
}

/// What one column says of each hypothesis.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableColumn {
    /// The column's name.
    pub name: String,
    /// The range to which a reading is clamped before it enters the features.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clamp: Option<[f64; 2]>,
    /// What its sensor does when it is sound.
    #[serde(default)]
    pub limits: Limits,
    /// Its scores, which may allow for what the other agents see.
    pub scores: Tables,
    /// Its scores for an agent that hears nobody, if they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alone: Option<Tables>,
}

/// A table for each feature of a column.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tables {
    /// For the reading itself.
    pub level: Table,
    /// For the moving mean of its distance from its own moving mean.
    pub spread: Table,
    /// For the moving mean of its distance from the reading before.
    pub change: Table,
}

impl Tables {
    /// Each table, after its key.
    pub fn named(&self) -> [(&'static str, &Table); 3] {
        [
            ("level", &self.level),
            ("spread", &self.spread),
            ("change", &self.change),
        ]
    }

    /// Adds nothing for a column that is silent or stuck, and little for one that is saturated.
    #[inline]
    fn add_scores(&self, features: &Features, limits: &Limits, sums: &mut [f64]) {
        if features.watch.is_live(limits) {
            unrolled!(sums.len(), self.add_all(features, sums));
        } else if features.watch.is_saturated(limits) {
            let mut scores = vec![0.0; sums.len()];
            self.level.add_scores(features.level, &mut scores);
            add_scaled(sums, SATURATED_SAY, &scores);
        }
    }

    #[inline(always)]
    fn add_all<const FIXED: usize>(&self, features: &Features, sums: &mut [f64]) {
        let hypotheses = fixed_or::<FIXED>(sums.len());
        let sums = &mut sums[..hypotheses];
        self.level.add_scores(features.level, sums);
        self.spread.add_scores(features.spread, sums);
        self.change.add_scores(features.change, sums);
    }
}

impl TableColumn {
    /// Takes a row's reading into the column's features.
    #[inline(always)]
    pub(super) fn take(&self, reading: f64, features: &mut Features) {
        if let Some(range) = self.limits.range
            && features.watch.take_repeated_code(reading, range)
        {
            return;
        }
        features.take(reading, &self.limits, self.clamp());
    }

    fn clamp(&self) -> [f64; 2] {
        self.clamp.unwrap_or([-MAGNITUDE, MAGNITUDE])
    }

    /// The scores for an agent that hears nobody.
    fn scores_alone(&self) -> &Tables {
        self.alone.as_ref().unwrap_or(&self.scores)
    }

    /// Takes many rows, as the column with this index. The features come first, and then the tables
    /// are read one at a time.
    fn take_rows(&self, column: usize, rows: &mut OwnRows, memory: &mut ColumnMemory) {
        let sound = self.limits.sound();
        let [low, high] = self.clamp();
        let mut features = Features::load(memory);
        for first in (0..rows.count).step_by(ROWS_AT_ONCE) {
            let count = ROWS_AT_ONCE.min(rows.count - first);

            // The level, the spread and the change, which stay NaN in rows that are not sound.
            let mut values = [[f64::NAN; ROWS_AT_ONCE]; 3];
            for (index, row) in (first..first + count).enumerate() {
                let reading = rows.readings[row * rows.readings_width + column];
                if sound.is_some_and(|sound| features.watch.take_if_sound(reading, sound)) {
                    features.follow(reading.clamp(low, high));
                    values[0][index] = features.level;
                    values[1][index] = features.spread;
                    values[2][index] = features.change;
                } else {
                    features = self.take_row(column, features, rows, row);
                }
            }

            let width = rows.evidence_width;
            let add = |tables: &Tables, sums: &mut [f64]| {
                for ((_, table), values) in tables.named().iter().zip(&values) {
                    table.add_to_rows(&values[..count], &mut sums[first * width..], width);
                }
            };
            add(&self.scores, rows.evidence);
            if let Some(alone) = &mut rows.alone {
                add(self.scores_alone(), alone);
            }
        }
        features.store(memory);
    }

    /// Takes one of those rows whatever its reading, and returns the features after it.
    #[cold]
    fn take_row(
        &self,
        column: usize,
        mut features: Features,
        rows: &mut OwnRows,
        row: usize,
    ) -> Features {
        self.take(
            rows.readings[row * rows.readings_width + column],
            &mut features,
        );
        if let Some(fault) = features.watch.fault(column, &self.limits) {
            rows.note(row, fault);
        }

        let start = row * rows.evidence_width;
        let own = start..start + rows.hypotheses;
        self.scores
            .add_scores(&features, &self.limits, &mut rows.evidence[own.clone()]);
        if let Some(alone) = &mut rows.alone {
            self.scores_alone()
                .add_scores(&features, &self.limits, &mut alone[own]);
        }
        features
    }

    fn check(&self, hypotheses: usize) -> Result<(), DetectError> {
        let name = &self.name;
        self.limits.check(name)?;
        if let Some(clamp) = self.clamp {
            check_range(name, "clamp", clamp)?;
        }

        let all = self.alone.iter().chain([&self.scores]);
        for (feature, table) in all.flat_map(Tables::named) {
            if !table.suits(hypotheses) {
                let problem = format!(
                    "column `{name}`, table `{feature}`: each row needs a knot and a score for \
                     each of the {hypotheses} hypotheses"
                );
                return Err(DetectError::Parameter(problem));
            }
        }
        Ok(())
    }
}

impl Likelihood for TableLikelihood {
    fn agent(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> Vec<String> {
        self.columns
            .iter()
            .map(|column| column.name.clone())
            .collect()
    }

    fn check(&self, hypotheses: usize) -> Result<(), DetectError> {
        for column in &self.columns {
            column.check(hypotheses)?;
        }
        Ok(())
    }

    fn memory_len(&self) -> usize {
        self.columns.len() * Features::NUMBERS
    }

    fn evidence(&self, readings: &[f64], memory: &mut [f64], evidence: &mut [f64]) {
        evidence.fill(0.0);
        let memories = memory.as_chunks_mut().0;
        for ((column, &reading), memory) in self.columns.iter().zip(readings).zip(memories) {
            let mut features = Features::load(memory);
            column.take(reading, &mut features);
            features.store(memory);
            column
                .scores
                .add_scores(&features, &column.limits, evidence);
        }
    }

    fn evidence_alone(&self, memory: &[f64], evidence: &mut [f64]) {
        evidence.fill(0.0);
        for (column, memory) in self.columns.iter().zip(memory.as_chunks().0) {
            let tables = column.scores_alone();
            tables.add_scores(&Features::load(memory), &column.limits, evidence);
        }
    }

    fn faults(&self, memory: &[f64], faults: &mut Vec<Fault>) {
        Features::faults(
            memory,
            self.columns.iter().map(|column| &column.limits),
            faults,
        );
    }

    fn take_rows(&self, mut rows: OwnRows, memory: &mut [f64]) {
        let memories = memory.as_chunks_mut().0;
        for (index, (column, memory)) in self.columns.iter().zip(memories).enumerate() {
            column.take_rows(index, &mut rows, memory);
        }
    }

    fn idle(&self, memory: &mut [f64], rows: u64) {
        Features::idle(memory, rows);
    }
}

impl Family for TableLikelihood {
    const NAME: &'static str = "tables";

    const DESCRIPTION: &'static str = "\
        Each column has tables for its reading (`level`), for how much that\n\
        varies (`spread`) and for how fast it moves (`change`). A row is a value and then a score\n\
        per hypothesis, in the order of `hypotheses`, and scores are linear between rows. An agent\n\
        adds up its `scores`. Those under `alone` serve only to show how it would do by itself.";
}
