//! Choosing the column or columns that hold a table's times.

use folkmoot::{Message, Setting, message};

use super::alone::date;
use super::calendar::{Calendar, clock_fields};
use super::candidate::{Candidate, Claim, Content};
use super::format::DateFormat;
use super::naming::{Naming, are_start_and_end, is_standard, names_hours};
use super::saved::SavedTimes;
use super::value::Time;
use crate::error::{Error, Result};
use crate::names::quoted;
use crate::table::reader::Table;
use crate::table::sample::Sample;

/// What a job knows that bears on which column is the time.
#[derive(Clone, Copy, Default)]
pub(in crate::table) struct Hints<'a> {
    /// A table that the same options apply to. They may name a column that only it has.
    pub other: Option<&'a Table>,
    /// Whether only named columns are data, so that the others may hold anything.
    pub reads_named_data: bool,
    /// Whether a time may come once for each of several series.
    pub mixes_series: bool,
    /// Whether the table cannot be read without a time.
    pub needs_time: bool,
    /// Whether the data are forecasts.
    pub is_forecast: bool,
    /// What a state knows of the times, if the run has one.
    pub saved: Option<&'a SavedTimes<'a>>,
}

impl Hints<'_> {
    /// For times that are compared with issue times, so that a date needs its hours even where the
    /// data are named. A state goes on knowing its rows as it did.
    pub fn for_issue_times(mut self) -> Self {
        self.reads_named_data &= self.had_no_time() || self.has_saved_rows();
        self
    }

    fn had_no_time(&self) -> bool {
        self.saved.is_some_and(SavedTimes::had_no_time)
    }

    fn has_saved_rows(&self) -> bool {
        self.saved.is_some_and(SavedTimes::has_rows)
    }

    /// Whether a state knows rows by a time whose columns it does not name.
    fn has_unnamed_time(&self) -> bool {
        let names_none = |saved: &SavedTimes| saved.habits.columns.is_empty();
        self.has_saved_rows() && self.saved.is_some_and(names_none)
    }

    /// Whether a column may be found to be the time. Where earlier runs had none, every row was new
    /// whatever an unread column said, and it may say the same in each table.
    pub(super) fn may_be_time(&self, column: usize, table: &Table, sample: &Sample) -> bool {
        if self.needs_time || !self.had_no_time() {
            return true;
        }
        if table.is_index(column) {
            // Only this kind would have been the time all along.
            let first_cell = sample.texts(column).next();
            let is_unnamed = table.columns()[column].is_empty();
            return is_unnamed && first_cell.and_then(Time::from_iso).is_some();
        }
        !self.reads_named_data || is_standard(&table.columns()[column])
    }
}

/// The outcome of a search.
#[derive(Default)]
pub(super) struct Found {
    /// None if the table has no time.
    pub columns: Vec<usize>,
    /// The other columns that would have been the time without them.
    pub passed_over: Vec<usize>,
    /// Whether only its name and its numbers suggest that the column is no data.
    pub is_a_guess: bool,
}

pub(super) struct Search<'a> {
    pub table: &'a Table,
    pub sample: &'a Sample,
    /// The columns that have no other use.
    pub free: &'a [usize],
    pub format: Option<&'a DateFormat>,
    pub hints: Hints<'a>,
    /// Whether the rows are to be sorted by their times.
    pub sorts: bool,
}

impl Search<'_> {
    /// The columns that the setting `time` names. The table may lack them if the other has them.
    pub fn named(&self, setting: &str) -> Result<Vec<usize>> {
        let other = self.hints.other;
        let mut names = vec![setting.to_owned()];
        if self.table.find(setting).is_none() {
            let pieces: Vec<String> = setting.split(',').map(String::from).collect();
            names = self.table.listed(&pieces, other);
        }

        let mut columns = Vec::new();
        for name in &names {
            match self.table.named_by("time", name, other)? {
                Some(column) if !columns.contains(&column) => columns.push(column),
                Some(_) => {}
                None => return Ok(Vec::new()),
            }
        }
        Ok(columns)
    }

    /// The column `ds` of statsforecast and its kin, if it has steps, which may start anywhere.
    pub fn numbered_ds(&self) -> Option<usize> {
        let column = self.table.find("ds").filter(|at| self.free.contains(at))?;
        let has = |name| self.table.find(name).is_some();
        let is_theirs = self.hints.is_forecast && (has("unique_id") || has("cutoff"));
        let has_steps = self.sample.is_whole_valued(column);
        (is_theirs && has_steps && !self.hints.had_no_time()).then_some(column)
    }

    /// `named` are the columns that the user chose, if any.
    pub fn find(&self, named: Vec<usize>) -> Result<Found> {
        let candidates = self.candidates();
        let mut found = Found {
            columns: named,
            ..Found::default()
        };
        if found.columns.is_empty() {
            found.columns = self.guess(&candidates)?;
            found
                .columns
                .extend(self.hours_of(&found.columns, &candidates));
            let is_a_count = |each: &&Candidate| each.content == Content::Counts;
            let mut counts = candidates.iter().filter(is_a_count);
            found.is_a_guess = counts
                .any(|each| found.columns == [each.column] && !is_standard(self.name(each.column)));
        }

        // Beside a year and a month, a rising `t` would have been the time.
        let is_joined = found.columns.len() > 1;
        for candidate in &candidates {
            let claim = self.claim(candidate);
            let is_a_time =
                claim >= Some(Claim::Aside) || (is_joined && claim == Some(Claim::Suggested));
            if is_a_time && !found.columns.contains(&candidate.column) {
                found.passed_over.push(candidate.column);
            }
        }
        Ok(found)
    }

    fn name(&self, column: usize) -> &str {
        &self.table.columns()[column]
    }

    fn candidates(&self) -> Vec<Candidate> {
        let candidate =
            |&column| Candidate::of(column, self.name(column), self.sample, self.format);
        self.free.iter().filter_map(candidate).collect()
    }

    fn claim(&self, candidate: &Candidate) -> Option<Claim> {
        let claim = candidate.claim(self.name(candidate.column), self.hints.mixes_series)?;

        // Earlier runs had no time, and a few rows that happen to rise do not give them one.
        (claim > Claim::Suggested || !self.hints.had_no_time()).then_some(claim)
    }

    fn guess(&self, candidates: &[Candidate]) -> Result<Vec<usize>> {
        if let Some(columns) = self.saved_columns() {
            return Ok(columns);
        }
        if let Some(column) = self.saved_column_of_frame(candidates) {
            return Ok(vec![column]);
        }
        if let Some(column) = self.standard_column(candidates) {
            return Ok(vec![column]);
        }

        let claims = candidates.iter().filter_map(|each| self.claim(each));
        let strongest = claims.max();
        if strongest < Some(Claim::Step)
            && !self.hints.had_no_time()
            && let Some(columns) = Calendar::find(self.free, self.table.columns(), self.sample)
        {
            return Ok(columns);
        }
        let Some(strongest) = strongest else {
            return Ok(Vec::new());
        };
        let is_strongest = |each: &&Candidate| self.claim(each) == Some(strongest);
        let tied: Vec<&Candidate> = candidates.iter().filter(is_strongest).collect();

        let best = match tied[..] {
            [only] => only,
            [start, end] | [end, start]
                if are_start_and_end(self.name(start.column), self.name(end.column)) =>
            {
                start
            }
            // Such as a round and a day, of which neither is the time.
            _ if strongest == Claim::Suggested && self.hints.mixes_series => return Ok(Vec::new()),
            _ if strongest == Claim::Suggested => tied[0],
            _ => finest(&tied).ok_or_else(|| self.cannot_choose(&tied))?,
        };
        self.completed(best, candidates)
    }

    /// The columns of hours and minutes that complete a column of dates, if any do.
    fn hours_of(&self, columns: &[usize], candidates: &[Candidate]) -> Vec<usize> {
        // A state goes on knowing its rows as it did. Where the data are named, results keep their
        // column of dates, unless the order of the rows depends on the hours.
        let is_settled =
            self.hints.has_saved_rows() || (self.hints.reads_named_data && !self.sorts);
        let has_dates = |each: &&Candidate| columns == [each.column] && each.has_only_dates();
        match candidates.iter().find(has_dates) {
            Some(dates) if !is_settled => {
                clock_fields(dates.column, self.free, self.table.columns(), self.sample)
            }
            _ => Vec::new(),
        }
    }

    /// The columns that the last run took, which a table of one row might not show to be the time.
    fn saved_columns(&self) -> Option<Vec<usize>> {
        let names = &self.hints.saved?.habits.columns;
        let find = |name: &String| {
            self.table
                .find(name)
                .filter(|each| self.free.contains(each))
        };
        let columns: Vec<usize> = names.iter().map(find).collect::<Option<_>>()?;
        (!columns.is_empty()).then_some(columns)
    }

    /// The column by which a state knows a frame's rows, if the state does not name it: one with a
    /// standard name, or else the first level of the index that has such a name or dates.
    fn saved_column_of_frame(&self, candidates: &[Candidate]) -> Option<usize> {
        if !self.table.is_frame() || !self.hints.has_unnamed_time() {
            return None;
        }

        let is_named = |column: usize| is_standard(self.name(column));
        let has_dates = |column: usize| {
            let mut own = candidates.iter().filter(|each| each.column == column);
            own.any(|each| each.content == Content::Dates)
        };
        let free = self.free.iter().copied();
        let (levels, columns): (Vec<_>, Vec<_>) = free.partition(|&at| self.table.is_index(at));
        let in_columns = columns.into_iter().find(|&column| is_named(column));
        in_columns.or(levels.into_iter().find(|&at| is_named(at) || has_dates(at)))
    }

    /// The one column with a standard name, or else an index of ISO dates, unless another column
    /// has dates or times that would otherwise be refused as data.
    fn standard_column(&self, candidates: &[Candidate]) -> Option<usize> {
        let is_named = |column: &usize| is_standard(self.name(*column));
        let named: Vec<usize> = self.free.iter().copied().filter(is_named).collect();
        let has_index_of_dates = || {
            // Version 0.1.0 knew rows by such an index even if it was ignored, and by a frame's
            // index of yearly periods, which look like plain numbers.
            let may_be_saved = self.hints.has_saved_rows();
            let has_dates = self.sample.texts(0).next().and_then(date).is_some();
            (self.free.contains(&0) || may_be_saved)
                && self.table.is_index(0)
                && (has_dates || (may_be_saved && self.table.is_frame()))
        };
        let column = match named[..] {
            [column] => column,
            [] if has_index_of_dates() => 0,
            _ => return None,
        };

        // A state knows its rows by this column.
        if self.hints.has_unnamed_time() {
            return Some(column);
        }

        let is_a_clock =
            |each: &Candidate| each.column == column && each.content == Content::TimesOfDay;
        if candidates.iter().any(is_a_clock) && self.best_dates(candidates).is_some() {
            return None;
        }

        let is_a_rival = |each: &Candidate| {
            let is_text = matches!(each.content, Content::Dates | Content::TimesOfDay);
            each.column != column && is_text && !self.table.is_index(each.column)
        };
        let stands_alone = self.hints.reads_named_data || !candidates.iter().any(is_a_rival);
        stands_alone.then_some(column)
    }

    /// Of the columns that have dates with no times of day, the first with the strongest claim.
    fn best_dates<'c>(&self, candidates: &'c [Candidate]) -> Option<&'c Candidate> {
        let is_fit = |each: &&Candidate| each.has_only_dates() && self.claim(each).is_some();
        let fit = candidates.iter().filter(is_fit);
        fit.rev().max_by_key(|each| self.claim(each))
    }

    /// The column, with the one that has the dates or the times of day that it lacks.
    fn completed(&self, best: &Candidate, candidates: &[Candidate]) -> Result<Vec<usize>> {
        if best.content == Content::TimesOfDay
            && let Some(dates) = self.best_dates(candidates)
        {
            return Ok(vec![dates.column, best.column]);
        }
        if !best.has_only_dates() {
            return Ok(vec![best.column]);
        }

        let mut clocks = Vec::new();
        let mut other_clocks = Vec::new();
        for each in candidates {
            let name = self.name(each.column);
            let is_named = matches!(each.naming, Naming::Plain | Naming::Loose);
            match each.content {
                Content::TimesOfDay if is_named || names_hours(name) => clocks.push(each),
                Content::TimesOfDay if each.naming == Naming::Partly => other_clocks.push(each),
                // It may be the hour, or it may be data.
                Content::Counts | Content::Text if name.eq_ignore_ascii_case("time") => {
                    return Err(self.cannot_choose(&[best, each]));
                }
                _ => {}
            }
        }

        // Of a start and an end, or of two zones, either tells the day's rows apart.
        let mut columns = vec![best.column];
        columns.extend(
            clocks
                .first()
                .or(other_clocks.first())
                .map(|clock| clock.column),
        );
        Ok(columns)
    }

    fn cannot_choose(&self, tied: &[&Candidate]) -> Error {
        let names: Vec<&str> = tied.iter().map(|each| self.name(each.column)).collect();
        let mut problem: Message = message!(
            quoted(&names),
            " could each be the time; choose with ",
            Setting::named("time"),
            ", and ",
            Setting::named("ignore"),
            " the rest",
        );
        let is_clock = |name: &&str| name.eq_ignore_ascii_case("time") || names_hours(name);
        if let [first, second] = tied
            && (names.iter().any(is_clock)
                || first.has_only_dates()
                    && matches!(second.content, Content::Counts | Content::Text))
        {
            problem.push(", or join the two with ");
            problem.push(Setting::text("time", names.join(",")));
        }
        self.table.error(problem)
    }
}

/// Of columns that all tell the same time, the first of those that tell it most closely.
fn finest<'a>(tied: &[&'a Candidate]) -> Option<&'a Candidate> {
    let fineness = |each: &&Candidate| {
        let changes = each.steps.forward + each.steps.back;
        (
            changes,
            !each.has_only_dates(),
            each.content == Content::Dates,
        )
    };
    let finest = tied.iter().copied().rev().max_by_key(fineness)?;
    tied.iter()
        .all(|each| each.agrees_with(finest))
        .then_some(finest)
}
