//! A series' forecasts and outcomes, with one point for each time however its windows overlap.

use std::collections::VecDeque;

use folkmoot_report::Trace;

/// The latest points are kept whole, so that a later forecast of their times can replace them.
const MAX_RECENT: usize = 2048;

/// What a horizontal axis can show of a series.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Scale {
    /// Its times have no order.
    #[default]
    Rows,
    Numbers,
    Dates,
}

/// Where a point is on either kind of axis. Only the last row shows which kind it will be.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct Place {
    pub row: u64,
    pub time: f64,
}

/// What is drawn of a row. A value that it lacks is NaN.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Point {
    pub place: Place,
    pub outcome: f64,
    /// The agents' mean forecast.
    pub forecast: f64,
    /// Their highest forecast less their lowest.
    pub spread: f64,
    pub interval: (f64, f64),
}

impl Point {
    /// Takes what a later row of the same time has.
    fn update(&mut self, later: Self) {
        if !later.outcome.is_nan() {
            self.outcome = later.outcome;
        }
        if !later.forecast.is_nan() {
            self.forecast = later.forecast;
            self.spread = later.spread;
            self.interval = later.interval;
        }
    }
}

/// Any number of points, thinned.
#[derive(Clone, Default)]
pub(crate) struct Traces {
    pub outcomes: Trace<Place>,
    pub forecasts: Trace<Place>,
    pub spreads: Trace<Place>,
}

impl Traces {
    fn add(&mut self, point: &Point) {
        self.outcomes.add(point.place, point.outcome);
        self.forecasts.add(point.place, point.forecast);
        self.spreads.add(point.place, point.spread);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Course {
    pub scale: Scale,
    /// Whether some time has had several forecasts.
    pub overlaps: bool,
    /// The latest points, in order.
    pub recent: VecDeque<Point>,
    /// All before them.
    older: Traces,
}

impl Course {
    /// Adds a point, which was issued after all the others.
    pub fn add(&mut self, point: Point) {
        let time = point.place.time;
        let is_earlier = |other: &Point| other.place.time < time;
        if self.scale == Scale::Rows || self.recent.back().is_none_or(is_earlier) {
            self.recent.push_back(point);
        } else {
            let index = self.recent.partition_point(is_earlier);
            let is_too_old = index == 0 && self.recent.len() == MAX_RECENT;
            let found = &mut self.recent[index];
            if found.place.time == time {
                self.overlaps |= !found.forecast.is_nan() && !point.forecast.is_nan();
                found.update(point);
            } else if !is_too_old {
                self.recent.insert(index, point);
            }
        }

        if self.recent.len() > MAX_RECENT
            && let Some(oldest) = self.recent.pop_front()
        {
            self.older.add(&oldest);
        }
    }

    /// Whether a time goes back to where the recent points began, or further.
    pub fn starts_again_at(&self, time: f64) -> bool {
        let ends = self.recent.front().zip(self.recent.back());
        ends.is_some_and(|(first, last)| time < last.place.time && time <= first.place.time)
    }

    /// All the points.
    pub fn traces(&self) -> Traces {
        let mut traces = self.older.clone();
        for point in &self.recent {
            traces.add(point);
        }
        traces
    }
}
