//! What `forecast` reports.

use folkmoot::forecast::{Loss, Settings};
use serde::Serialize;

use super::{Options, Scores};
use crate::phrases::counted;
use crate::{ByName, NetworkUsed, Resumed, percent, significant, span};

/// What `forecast` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The scores over all series, whose keys stand beside these.
    #[serde(flatten)]
    pub overall: Scores,
    /// The experts' columns.
    pub experts: Vec<String>,
    /// Under `by`, each series in the table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<SeriesResult>,
    /// The rounds in which the guard left out a wild signal.
    pub wild: Listed<WildRow>,
    /// The probabilities of exactly 0 or 1 that were mixed as 0.01 or 0.99.
    pub softened: u64,
    /// With a state, what became of the rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<ResumedForecast>,
    /// The method, with its defaults filled in.
    pub method: Settings,
    /// The network, or `None` for a central forecaster.
    pub network: Option<NetworkUsed>,
    /// The options as they were given.
    pub settings: Options,
}

/// One of many series.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SeriesResult {
    /// Its cell in each `by` column.
    pub key: ByName<String>,
    /// Its scores.
    #[serde(flatten)]
    pub scores: Scores,
}

/// What became of the rows and outcomes of a run with a state.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ResumedForecast {
    /// The rows.
    #[serde(flatten)]
    pub rows: Resumed,
    /// Remembered rows whose outcome came in this run.
    pub late_outcomes: u64,
    /// Rows that were forgotten before any outcome came.
    pub abandoned_rows: u64,
    /// Remembered rows that now have another outcome than the one taken.
    pub changed_outcomes: Listed<ChangedOutcome>,
}

/// An outcome that was revised.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ChangedOutcome {
    /// Its row in the file.
    pub row: u64,
    /// Its time.
    pub time: String,
    /// The outcome that was taken.
    pub learnt: f64,
    /// The table's, which is scored but not learnt from.
    pub now: f64,
}

/// Rows of some kind.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Listed<T> {
    /// How many there were.
    pub rows: u64,
    /// The first hundred.
    pub first: Vec<T>,
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Self {
            rows: 0,
            first: Vec::new(),
        }
    }
}

impl<T> Listed<T> {
    pub(super) fn add(&mut self, row: T) {
        self.rows += 1;
        self.first.extend((self.rows <= 100).then_some(row));
    }
}

/// A round with a wild signal.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WildRow {
    /// Its row in the file, unless it was learnt from late.
    pub row: Option<u64>,
    /// Its time.
    pub time: String,
    /// Its cell in each `by` column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<String>,
    /// The experts whose signals were wild. When many are, the outcome or a trusted expert is at fault.
    pub experts: Vec<String>,
}

impl Results {
    pub(super) fn headline(&self) -> String {
        let Some(mean) = self.overall.baselines.mean else {
            return format!(
                "Read {}. None has both an outcome and a forecast, so there is no score.",
                counted(self.overall.rows, "row")
            );
        };
        let square = self.method.loss == Loss::Square;
        let (measure, plain) = if square {
            ("RMSE".to_owned(), mean.rmse)
        } else {
            (format!("mean {} loss", self.method.loss), mean.loss)
        };
        let values = self
            .overall
            .agents
            .iter()
            .filter_map(|agent| if square { agent.rmse } else { agent.loss });
        let (least, most) = (
            values.clone().fold(f64::INFINITY, f64::min),
            values.fold(0.0, f64::max),
        );
        let span = span([least, most].map(significant));
        let worse = self
            .overall
            .agents
            .iter()
            .filter(|agent| agent.is_worse_than(Some(mean)))
            .count();
        let verdict = match worse {
            0 if most >= plain * (1.0 - 1e-9) => {
                "Learning did as well as the plain mean".to_owned()
            }
            0 => format!(
                "Learning beat the plain mean by {}{}",
                if self.overall.agents.len() > 1 {
                    "at least "
                } else {
                    ""
                },
                percent(1.0 - most / plain)
            ),
            _ if worse == self.overall.agents.len() => {
                "Learning did worse than the plain mean".to_owned()
            }
            _ => format!(
                "Learning did worse than the plain mean at {worse} of {} agents",
                self.overall.agents.len()
            ),
        };
        format!(
            "{verdict}: the {measure} is {span}, against {}.",
            significant(plain)
        )
    }
}
