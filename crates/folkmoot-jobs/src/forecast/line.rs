//! A row of the table, apart from its forecasts.

use compact_str::CompactString;
use folkmoot::forecast::shared::Version;
use folkmoot::forecast::{ExpertBands, TableRow, Timing};
use folkmoot::recall::Moment;
use folkmoot_files::Result;
use folkmoot_files::table::{Series, Table};

use super::setup::Setup;
use super::table::Delay;

const MAX_DELAY: f64 = 1e9;

pub(super) struct Line {
    /// Its number in the file.
    pub row: u64,
    pub series: usize,
    pub time: CompactString,
    pub moment: Option<Moment>,
    pub outcome: f64,
    pub timing: Timing,
    /// `None` if they are [`NO_DETAILS`]. Lines go from core to core, so their size takes time.
    details: Option<Box<Details>>,
}

/// What most tables do not say of a row.
#[derive(PartialEq)]
struct Details {
    /// `None` unless a state spells it otherwise.
    time_in_state: Option<CompactString>,
    issue_text: CompactString,
    /// From when the outcome's value stood.
    as_of: f64,
    missing_code: Option<f64>,
}

static NO_DETAILS: Details = Details {
    time_in_state: None,
    issue_text: CompactString::const_new(""),
    as_of: f64::NEG_INFINITY,
    missing_code: None,
};

impl Line {
    /// The table's current row, with what a table of outcomes has for it.
    pub fn read(series: &mut Series, setup: &Setup, truth: Option<Version>) -> Result<Self> {
        let outcome = match setup.outcome {
            Some(column) => series.table.number(column)?,
            None => truth.map_or(f64::NAN, |version| version.value),
        };
        let mut missing_code = None;
        if let Some(column) = setup.outcome
            && setup.has_missing_codes
            && outcome.is_nan()
        {
            missing_code = series.table.text(column)?.parse().ok();
        }
        let needs_delay = !outcome.is_nan() || setup.keeps_delays;
        let timing = match (setup.delay, series.issue()) {
            (Some(delay), _) => Timing::Delay(read_delay(&mut series.table, delay, needs_delay)?),
            (None, Some(times)) => Timing::At(times),
            (None, None) if setup.expects_issue_times => Timing::Now,
            (None, None) => Timing::InTurn,
        };
        let details = Details {
            time_in_state: series.time_in_state().map(Into::into),
            issue_text: series.issue_text().into(),
            as_of: truth.map_or(f64::NEG_INFINITY, |version| version.as_of),
            missing_code,
        };
        Ok(Self {
            row: series.table.row(),
            series: series.key(),
            time: series.time().into(),
            moment: series.moment(),
            outcome,
            timing,
            details: (details != NO_DETAILS).then(|| Box::new(details)),
        })
    }

    fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }

    /// Its cell in the column of issue times, if there is one.
    pub fn issue_text(&self) -> &str {
        &self.details().issue_text
    }

    /// When it was issued, if it says.
    pub fn issued(&self) -> Option<f64> {
        match self.timing {
            Timing::At(times) => Some(times.issued),
            _ => None,
        }
    }

    /// Its time as a number, if that has an order.
    pub fn time_value(&self) -> Option<f64> {
        self.moment.map(|moment| moment.value)
    }

    pub fn with<'a>(&'a self, forecasts: &'a [f64], has_time: bool) -> TableRow<'a> {
        let time = has_time.then_some(self.time.as_str());
        let details = self.details();
        TableRow {
            number: Some(self.row),
            time,
            time_in_state: details.time_in_state.as_deref().or(time),
            moment: self.time_value(),
            forecasts,
            bands: ExpertBands::default(),
            weights: None,
            outcome: self.outcome,
            as_of: details.as_of,
            missing_code: details.missing_code,
            timing: self.timing,
        }
    }
}

/// The current row's delay. A row with no outcome, such as a gap in a grid, may lack one.
fn read_delay(table: &mut Table, delay: Delay, is_needed: bool) -> Result<u64> {
    let column = match delay {
        Delay::Rounds(rounds) => return Ok(rounds),
        Delay::Column(column) => column,
    };

    let rounds = table.number(column)?;
    if rounds.is_nan() && !is_needed {
        return Ok(0);
    }
    if rounds.fract() == 0.0 && (0.0..=MAX_DELAY).contains(&rounds) {
        return Ok(rounds as u64);
    }
    let message = "a delay must be a whole number of rounds, 0 or more";
    Err(table.cell_error(column, message))
}
