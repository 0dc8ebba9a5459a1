//! The order in which a series' rows were issued, which need not be the table's.

use std::collections::HashMap;

use folkmoot::recall::CLOCK_CHANGE;

use super::line::Line;
use super::table::Order;

/// The latest that a series has reached.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
struct Reached {
    issued: f64,
    time: f64,
}

impl Reached {
    const START: Self = Self {
        issued: f64::NEG_INFINITY,
        time: f64::NEG_INFINITY,
    };
}

/// Watches whether the rows come in their order, so that they can be taken as they come.
pub(super) struct Watch {
    order: Order,
    series: Vec<Reached>,
}

impl Watch {
    pub fn new(order: Order) -> Self {
        let series = Vec::new();
        Self { order, series }
    }

    /// Takes the next row, and says whether it surely comes after those above it.
    pub fn follows(&mut self, line: &Line) -> bool {
        if self.series.len() <= line.series {
            self.series.resize(line.series + 1, Reached::START);
        }
        let reached = &mut self.series[line.series];

        match (self.order, line.moment, line.issued()) {
            (Order::DatesTogether, Some(moment), _) if moment.is_date => {
                reached.time = reached.time.max(moment.value);
                moment.value >= reached.time - CLOCK_CHANGE
            }
            (Order::ByIssue, Some(moment), Some(issued)) => {
                let time = moment.value;
                let before = std::mem::replace(reached, Reached { issued, time });
                *reached >= before
            }
            // Whether a row with no issue time goes first or last depends on its forecasts.
            (Order::ByIssue, Some(_), None) => false,
            _ => true,
        }
    }
}

/// Puts the indices of one series' lines in an order.
pub(super) fn sort(
    order: Order,
    indices: &mut [usize],
    lines: &[Line],
    has_forecast: impl Fn(usize) -> bool,
) {
    match order {
        Order::AsWritten => {}
        Order::DatesTogether => gather_dates(indices, lines),
        Order::ByIssue => {
            // A row with no issue time only brings an outcome, or else is being issued now.
            let issued = |index: usize| match lines[index].issued() {
                Some(issued) => issued,
                None if has_forecast(index) => f64::INFINITY,
                None => f64::NEG_INFINITY,
            };
            let time = |index: usize| lines[index].time_value().unwrap_or(f64::INFINITY);
            indices.sort_by(|&one, &other| {
                let by_issue = issued(one).total_cmp(&issued(other));
                by_issue.then(time(one).total_cmp(&time(other)))
            });
        }
    }
}

/// Moves each row up to the first of its date, unless a clock that was set back explains it.
fn gather_dates(indices: &mut [usize], lines: &[Line]) {
    let mut first_of_date: HashMap<u64, usize> = HashMap::new();
    let mut latest = f64::NEG_INFINITY;
    let mut places = Vec::with_capacity(indices.len());
    for &index in indices.iter() {
        let mut place = index;
        if let Some(moment) = lines[index].moment.filter(|moment| moment.is_date) {
            let first = *first_of_date.entry(moment.value.to_bits()).or_insert(index);
            let has_stepped_back = moment.value < latest - CLOCK_CHANGE;
            // The rest of an overlap follows its first row, even where it nears the latest date.
            let goes_on_from_moved = places.last().is_some_and(|&(place, above)| place != above);
            if has_stepped_back || goes_on_from_moved {
                place = first;
            }
            latest = latest.max(moment.value);
        }
        places.push((place, index));
    }

    places.sort_unstable();
    for (index, (_, sorted)) in indices.iter_mut().zip(places) {
        *index = sorted;
    }
}
