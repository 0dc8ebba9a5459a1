//! What `forecast` reports.

use folkmoot::forecast::scores::Scores;
use folkmoot::forecast::{Gain, ReplayCounts, Settings, Verdict};
use rayon::prelude::*;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;

use super::newest::NewestRow;
use super::options::Options;
use crate::network_options::NetworkUsed;
use crate::summary::ByName;

/// The rows of one kind that a summary lists.
const MAX_LISTED: usize = 100;
/// So many series are spelt out at a time, and the next ones reuse their memory.
const LINES_AT_ONCE: usize = 2048;

/// What `forecast` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// Which outcomes each forecast was allowed to use, in one sentence.
    pub assumed: String,
    /// The comparison with the plain mean. With a state, it is over the rows of every run.
    pub verdict: Option<Verdict>,
    /// The verdict's gain.
    pub gain: Option<Gain>,
    /// The verdict's share of outcomes that fell in their intervals.
    pub coverage: Option<f64>,
    /// The mixes of the experts' own intervals, by rising level. With a state, over every run.
    pub bands: Vec<BandResult>,
    /// The scores over all series, whose keys stand beside these.
    #[serde(flatten)]
    pub overall: Scores,
    /// The table's experts.
    pub experts: Vec<ExpertResult>,
    /// The last rows that each series issued, up to a hundred in all.
    pub newest: Vec<NewestRow>,
    /// Under `by`, each series in the table.
    #[serde(
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "one_line_each"
    )]
    pub series: Vec<SeriesResult>,
    /// The rounds from which outliers were left out.
    #[serde(rename = "wild")]
    pub outliers: Listed<OutlierRow>,
    /// The probabilities of exactly 0 or 1 that were mixed as 0.01 or 0.99.
    pub softened: u64,
    /// The rows that repeat another in their time and all their values.
    pub copies: u64,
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

/// With a line for each of their numbers, many series would take twice the room.
fn one_line_each<S: Serializer>(all: &[SeriesResult], serializer: S) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(Some(all.len()))?;
    for some in all.chunks(LINES_AT_ONCE) {
        let lines: Result<Vec<_>, _> = some.par_iter().map(to_raw_value).collect();
        for line in lines.map_err(S::Error::custom)? {
            list.serialize_element(&line)?;
        }
    }
    list.end()
}

impl Results {
    /// Whether the run had agents that gossip, whose forecasts may differ.
    pub fn has_gossip(&self) -> bool {
        self.network.is_some() && self.method.rule.gossips()
    }
}

/// How the mixes of the experts' own intervals did at one level.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BandResult {
    /// As the columns' names have it, such as 80.
    pub level: f64,
    /// The share of the outcomes that fell in them, if there were any.
    pub coverage: Option<f64>,
}

/// How an expert did, on the scored rows in which it was awake.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ExpertResult {
    /// Its column's name.
    pub name: String,
    /// Its mean loss.
    pub loss: Option<f64>,
    /// Its root mean square error.
    pub rmse: Option<f64>,
    /// The number of those rows.
    pub rounds: u64,
    /// Its final weight, as a mean over the agents and the series.
    pub weight: f64,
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

impl SeriesResult {
    pub(crate) fn has_key(&self, key: &[String]) -> bool {
        let ByName(cells) = &self.key;
        cells.iter().map(|(_, cell)| cell).eq(key)
    }
}

/// What became of the rows and outcomes of a run with a state.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ResumedForecast {
    /// The counts, whose keys stand beside this one's.
    #[serde(flatten)]
    pub counts: ReplayCounts,
    /// Remembered rows that now have another outcome than the one taken.
    pub changed_outcomes: Listed<ChangedOutcome>,
}

/// An outcome that was revised.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ChangedOutcome {
    /// Its row in the file, unless it came from a table of outcomes.
    pub row: Option<u64>,
    /// Its time.
    pub time: String,
    /// The outcome that the state had.
    pub learnt: f64,
    /// The table's, which replaces it. It is NaN if that turned out to be a code for none.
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
    pub(super) fn extend(&mut self, rows: Vec<T>) {
        self.rows += rows.len() as u64;
        let room = MAX_LISTED - self.first.len();
        self.first.extend(rows.into_iter().take(room));
    }
}

/// A round with an outlier.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OutlierRow {
    /// Its row in the file, unless that was an earlier run's.
    pub row: Option<u64>,
    /// Its time.
    pub time: String,
    /// Its cell in each `by` column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<String>,
    /// The experts whose forecasts were left out.
    pub experts: Vec<String>,
    /// Those forecasts.
    pub values: Vec<f64>,
    /// The outcome, if that was left out.
    pub outcome: Option<f64>,
}
