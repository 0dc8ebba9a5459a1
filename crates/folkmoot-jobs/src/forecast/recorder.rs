//! What the figures need of one series, gathered in memory that does not grow with its rows.

use folkmoot::forecast::{Evaluation, RowResult, SeriesState, TableRow, Ticket, Timing, shares_of};

use super::course::{Course, Place, Point, Scale};
use super::line::Line;
use crate::figures::selection::spread;

/// When there are this many samples, every other one is dropped.
const MAX_SAMPLES: usize = 256;
/// A regret costs N for each agent, so only this many of a network's agents are asked.
const MAX_SAMPLED_AGENTS: usize = 100;
/// Above this many agents, averaging all their weights would cost as much as the run.
pub(crate) const MAX_AVERAGED_AGENTS: usize = 100;

/// What is too costly to record at every row.
pub(crate) struct Sample {
    /// Its time is that of the issue.
    pub place: Place,
    pub least_regret: f64,
    pub greatest_regret: f64,
    /// A weight for each expert.
    pub weights: Vec<f64>,
}

#[derive(Default)]
// It changes with every row, so it must share no cache line with what another thread uses.
#[repr(align(128))]
pub(crate) struct Recorder {
    rows: u64,
    /// This run's rows.
    pub course: Course,
    /// The last rows of earlier runs.
    earlier: Course,
    /// When the last row was issued, or else the latest time so far.
    now: Option<f64>,
    pub samples: Vec<Sample>,
    /// How often the samples have been thinned. They are 2 to this power rows apart.
    thinnings: u32,
}

impl Recorder {
    /// A recorder for the series that begins with this row.
    pub(super) fn new(first: &Line) -> Self {
        // Times such as `week 3` are ordered by a number that nobody would recognise.
        let scale = match first.moment {
            Some(moment) if moment.is_date => Scale::Dates,
            Some(moment) if first.time.parse() == Ok(moment.value) => Scale::Numbers,
            _ => Scale::Rows,
        };
        let mut recorder = Self::default();
        recorder.course.scale = scale;
        recorder.earlier.scale = scale;
        recorder
    }

    /// Records a row of an earlier run.
    pub fn add_earlier(&mut self, time: f64, ticket: &Ticket, outcome: f64) {
        let place = Place { row: 0, time };
        let point = point(place, ticket.forecasts(), ticket.interval(), outcome);
        self.earlier.add(point);
    }

    /// The last points, which go back into earlier runs if the times have an order.
    pub fn latest(&self) -> Vec<Point> {
        let mut all = self.earlier.clone();
        if self.course.scale == Scale::Rows {
            all = Course::default();
        }
        for &point in &self.course.recent {
            all.add(point);
        }
        all.recent.into()
    }

    /// Records a row that the series has taken, and says whether a [`sample`](Self::sample) is due.
    pub fn add(&mut self, row: &TableRow, result: &RowResult) -> bool {
        self.rows += 1;
        let time = row.moment.unwrap_or_default();
        let mut is_ordered = row.moment.is_some();
        if let Timing::At(times) = row.timing {
            self.now = Some(times.issued);
        } else if row.has_forecast() {
            self.now = Some(self.now.map_or(time, |now| now.max(time)));
            is_ordered &= !self.course.starts_again_at(time);
        }
        if !is_ordered {
            self.course.scale = Scale::Rows;
        }

        let place = Place {
            row: self.rows,
            time,
        };
        let point = point(place, &result.forecasts, result.interval, row.outcome);
        self.course.add(point);

        self.rows.is_multiple_of(self.rows_per_sample())
    }

    /// The rows to go until a sample is due.
    pub fn rows_to_sample(&self) -> usize {
        ((self.rows + 1).next_multiple_of(self.rows_per_sample()) - self.rows) as usize
    }

    fn rows_per_sample(&self) -> u64 {
        1 << self.thinnings
    }

    /// Records the regrets and the weights, which are `shared` if all the series have the same.
    pub fn sample(
        &mut self,
        evaluation: &Evaluation,
        series: &mut SeriesState,
        shared: Option<&[f64]>,
    ) {
        let Some(time) = self.now else {
            return;
        };
        let agents = spread(series.forecaster().agents(), MAX_SAMPLED_AGENTS);
        let results = agents.filter_map(|agent| evaluation.agent(agent));
        let [least_regret, greatest_regret] = extremes(results.map(|result| result.regret));
        self.samples.push(Sample {
            place: Place {
                row: self.rows,
                time,
            },
            least_regret,
            greatest_regret,
            weights: match shared {
                Some(shared) => shares_of(shared, &vec![true; shared.len()]),
                None => typical_weights(series),
            },
        });

        if self.samples.len() == MAX_SAMPLES {
            self.thinnings += 1;
            let step = self.rows_per_sample();
            self.samples
                .retain(|sample| sample.place.row.is_multiple_of(step));
        }
    }
}

fn point(place: Place, forecasts: &[f64], interval: Option<[f64; 2]>, outcome: f64) -> Point {
    let [lowest, highest] = extremes(forecasts.iter().copied());
    Point {
        place,
        outcome,
        forecast: forecasts.iter().sum::<f64>() / forecasts.len() as f64,
        spread: highest - lowest,
        interval: interval.unwrap_or([f64::NAN; 2]).into(),
    }
}

/// The least and the greatest, or NaN if there are no values.
fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let mut least = f64::NAN;
    let mut greatest = f64::NAN;
    for value in values {
        least = least.min(value);
        greatest = greatest.max(value);
    }
    [least, greatest]
}

/// The agents' mean weights, or in a large network those of the central baseline.
fn typical_weights(series: &mut SeriesState) -> Vec<f64> {
    if series.forecaster().agents() > MAX_AVERAGED_AGENTS
        && let Some(weights) = series.baseline_weights()
    {
        return weights;
    }

    let experts = series.forecaster().experts();
    let by_agent = series.weights_among(&vec![true; experts]);
    let mean = |expert: usize| {
        let total: f64 = by_agent.iter().map(|weights| weights[expert]).sum();
        total / by_agent.len() as f64
    };
    (0..experts).map(mean).collect()
}
