//! How good a claim one column has to be a table's time, by its name and its first rows.

use super::fields::{FieldOrder, Orders, Readings};
use super::format::DateFormat;
use super::naming::{Naming, is_standard, unit_of};
use super::numbers::Numbering;
use super::ranks::Form;
use super::reader::TimeReader;
use super::steps::Steps;
use super::value::Time;
use crate::table::sample::Sample;

/// What most of a column's cells are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Dates,
    /// Numbers that are epochs, or dates such as 20240610.
    NumericDates,
    TimesOfDay,
    Counts,
    Text,
}

/// The strength of a claim, from the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// It only counts as a time does, under a name such as `t` or `Day`.
    Suggested,
    /// Text that is not understood, under a time's name. Or times of day under any other.
    Faint,
    /// Dates on which the rows were made.
    Aside,
    /// Dates that do not change.
    Fixed,
    Step,
    /// A time's name on anything but dates, or numeric dates with less of a name.
    Named,
    Dates,
    NamedDates,
}

pub struct Candidate {
    pub column: usize,
    pub naming: Naming,
    pub content: Content,
    /// Those of the first rows.
    pub times: Vec<Option<Time>>,
    pub orders: Orders,
    pub steps: Steps,
}

impl Candidate {
    /// `None` for a column that is plainly no time.
    pub fn of(
        column: usize,
        name: &str,
        sample: &Sample,
        format: Option<&DateFormat>,
    ) -> Option<Self> {
        let naming = Naming::of(name);
        let numbers = sample.numbers(column);
        let first_number = numbers
            .clone()
            .find(|number| !number.is_some_and(f64::is_nan))
            .flatten();
        let may_count = is_standard(name) || naming.may_count();

        // Most columns hold readings, and are ruled out by the first.
        let could_be_a_date =
            |number| Numbering::of([number].into_iter(), None) != Some(Numbering::Count);
        if !may_count && first_number.is_some_and(|number| !could_be_a_date(number)) {
            return None;
        }

        // A format such as `%Y` would make dates of any readings that are near 2000.
        let mut times = match first_number {
            Some(_) if format.is_none() || !may_count => numeric_times(numbers.clone(), name),
            _ => {
                let reader = TimeReader::for_cells(sample.texts(column), format, unit_of(name));
                sample.texts(column).map(|text| reader.read(text)).collect()
            }
        };

        // Of weeks such as `2024-30`, the first twelve alone would pass for months.
        let form = Form::YearAndPart;
        if naming == Naming::Calendar
            && content_of(&times, numbers.clone()) == Content::Text
            && Form::of(sample.texts(column)).as_ref() == Some(&form)
        {
            let count = |text| form.rank(text).map(Time::Count);
            times = sample.texts(column).map(count).collect();
        }

        let mut readings = Readings::among(Orders::ALL);
        for fields in times.iter().flatten().filter_map(|time| time.fields()) {
            readings.narrow(fields);
        }
        let orders = readings.possible;
        let order = orders.iter().next().unwrap_or(FieldOrder::Year);
        let values = times.iter().flatten().filter_map(|time| time.value(order));
        Some(Self {
            column,
            naming,
            content: content_of(&times, numbers),
            steps: Steps::new(values.collect()),
            orders,
            times,
        })
    }

    /// `mixes_series` says that a time may come once for each of several series.
    pub fn claim(&self, name: &str, mixes_series: bool) -> Option<Claim> {
        use Naming::{Aside, Calendar, Loose, Other, Partly, Plain};

        let steps = &self.steps;
        let is_orderly = is_standard(name) || steps.mostly_run_one_way();
        let is_packed = self.times.iter().flatten().any(|time| time.day().is_some());
        let claim = match (self.content, self.naming) {
            (Content::Dates, Plain | Loose) => Claim::NamedDates,
            (Content::Dates, Aside) => Claim::Aside,
            (Content::Dates, _) if steps.never_move() => Claim::Fixed,
            (Content::Dates, _) => Claim::Dates,
            _ if name.eq_ignore_ascii_case("step") => Claim::Step,
            (Content::NumericDates, Plain | Loose) if is_orderly => Claim::NamedDates,
            (Content::NumericDates, Calendar | Partly) if is_orderly => Claim::Named,
            (Content::NumericDates, Aside) if is_orderly => Claim::Aside,
            (Content::NumericDates, Other) if is_packed && steps.rise(mixes_series, 3) => {
                Claim::Named
            }
            _ if is_standard(name) => Claim::Named,
            (Content::TimesOfDay, Plain | Loose) => Claim::Named,
            (Content::TimesOfDay, _) if steps.rise(mixes_series, 3) => Claim::Faint,
            (Content::Counts, Plain) if is_orderly => Claim::Named,
            (Content::Counts, Loose) if self.ticks(name, mixes_series) => Claim::Suggested,
            (Content::Counts, Calendar) if self.counts_periods(mixes_series) => Claim::Suggested,
            (Content::Text, Plain) => Claim::Faint,
            _ => return None,
        };
        Some(claim)
    }

    /// A temperature may rise for a while, but hardly in even steps from nothing.
    fn ticks(&self, name: &str, mixes_series: bool) -> bool {
        let reversed = self.steps.reversed();
        let steps = reversed.as_ref().unwrap_or(&self.steps);
        let Some(step) = steps.even_step() else {
            return false;
        };
        let counts_rows = self.column == 0 && step == 1.0 && steps.are_whole();
        let has_a_clock_s_start = steps.start_within(step) || unit_of(name).is_some();
        steps.rise(mixes_series, 3) && (has_a_clock_s_start || counts_rows)
    }

    fn counts_periods(&self, mixes_series: bool) -> bool {
        let reversed = self.steps.reversed();
        let steps = reversed.as_ref().unwrap_or(&self.steps);
        let is_even = steps.even_step().is_some();
        steps.rise(mixes_series, 1) && (steps.are_whole() || is_even || steps.are_years())
    }

    /// Whether it has dates, and no times of day in them.
    pub fn has_only_dates(&self) -> bool {
        let has_dates = matches!(self.content, Content::Dates | Content::NumericDates);
        has_dates && self.times.iter().flatten().all(|time| time.is_midnight())
    }

    /// Whether each row's time is less than a day from the other column's, so that the two are one
    /// time in two zones or to two precisions.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let is_instant = |time: &Time| matches!(time, Time::Dated(..) | Time::Epoch(_));
        let agree_in = |own_order, other_order| {
            let mut pairs = self.times.iter().zip(&other.times);
            pairs.all(|(own, others)| {
                let own = own
                    .filter(is_instant)
                    .and_then(|time| time.value(own_order));
                let others = others
                    .filter(is_instant)
                    .and_then(|time| time.value(other_order));
                own.zip(others)
                    .is_some_and(|(own, others)| (own - others).abs() < 86_400.0)
            })
        };
        let mut orders = self.orders.iter();
        orders.any(|own| other.orders.iter().any(|others| agree_in(own, others)))
    }
}

/// A typed column is not spelt out for this, which would take all its rows.
fn numeric_times(numbers: impl Iterator<Item = Option<f64>>, name: &str) -> Vec<Option<Time>> {
    let present: Vec<_> = numbers
        .map(|number| number.filter(|each| !each.is_nan()))
        .collect();
    let numbering = Numbering::of(present.iter().flatten().copied(), unit_of(name));
    let time_of = |number: Option<f64>| numbering?.read(number?, "");
    present.into_iter().map(time_of).collect()
}

/// `numbers` are the same cells as numbers, by which the missing ones are known.
fn content_of(times: &[Option<Time>], numbers: impl Iterator<Item = Option<f64>>) -> Content {
    let mut contents = Vec::new();
    for (time, number) in times.iter().zip(numbers) {
        contents.push(match (time, number) {
            (None, Some(_)) => continue,
            (None, None) => Content::Text,
            (Some(Time::Dated(..)), None) => Content::Dates,
            (Some(Time::Dated(..) | Time::Epoch(_)), _) => Content::NumericDates,
            (Some(Time::Undated(_)), _) => Content::TimesOfDay,
            (Some(Time::Count(_)), _) => Content::Counts,
        });
    }

    let is_most =
        |kind: &Content| 2 * contents.iter().filter(|each| *each == kind).count() > contents.len();
    let kinds = [
        Content::Dates,
        Content::NumericDates,
        Content::TimesOfDay,
        Content::Text,
    ];
    kinds.into_iter().find(is_most).unwrap_or(Content::Counts)
}
