//! Cells that are each a number, but cannot all be read rightly beside each other.
//!
//! Beside `12%`, a bare `12` may be 100 times too large. Beside `997`, `1.039` may be 1,000 times
//! too small. Beside `21.5`, `open` is more likely a broken wire than 1.

use super::number::NumberError;
use super::options::{Decimal, TableFormat};
use super::spelling::Spelling;
use super::words::state_value;

/// A whole number this many times `1.039` is nearer in scale to 1,039. It is √1000.
const DOUBTFUL_RATIO: f64 = 31.6;

/// Whole numbers from here on say nothing: 999 is a usual code for no value, and larger ones would
/// have had a point if points grouped thousands.
const LEAST_UNTELLING_WHOLE: f64 = 999.0;

/// So many of a column's first numbers of one kind show their typical size.
const TELLING_CELLS: u32 = 64;

/// The sizes of some numbers.
#[derive(Debug, Clone, Copy)]
struct Sizes {
    count: u32,
    sum_of_logs: f64,
}

impl Sizes {
    const NONE: Self = Self {
        count: 0,
        sum_of_logs: 0.0,
    };

    fn of(size: f64) -> Self {
        Self {
            count: 1,
            sum_of_logs: size.ln(),
        }
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum_of_logs += other.sum_of_logs;
    }

    fn are_enough(self) -> bool {
        self.count >= TELLING_CELLS
    }

    /// Their geometric mean.
    fn typical(self) -> Option<f64> {
        (self.count > 0).then(|| (self.sum_of_logs / f64::from(self.count)).exp())
    }
}

/// The kinds of cell that a column has had, apart from zeros, which are the same in any unit.
#[derive(Debug, Clone, Copy)]
struct Seen {
    has_percentage: bool,
    /// A word for 1, such as `on`.
    has_word: bool,
    has_one: bool,
    /// A number other than 1, with no percent sign.
    has_other: bool,
    largest_whole: f64,
    /// Of the cells such as `1.039`, with the point taken for a decimal mark.
    least_dotted: f64,
    wholes: Sizes,
    dotted: Sizes,
    /// Whether it is one of the columns that have one unit.
    shares_unit: bool,
}

impl Seen {
    const NOTHING: Self = Self {
        has_percentage: false,
        has_word: false,
        has_one: false,
        has_other: false,
        largest_whole: 0.0,
        least_dotted: f64::INFINITY,
        wholes: Sizes::NONE,
        dotted: Sizes::NONE,
        shares_unit: false,
    };

    fn add(&mut self, other: &Self) {
        self.has_percentage |= other.has_percentage;
        self.has_word |= other.has_word;
        self.has_one |= other.has_one;
        self.has_other |= other.has_other;
        self.largest_whole = self.largest_whole.max(other.largest_whole);
        self.least_dotted = self.least_dotted.min(other.least_dotted);
        self.wholes.add(other.wholes);
        self.dotted.add(other.dotted);
    }

    /// Fails if the cells such as `1.039` would typically be nearer to `whole` as thousands.
    fn check_dotted_beside(&self, whole: f64) -> Result<(), NumberError> {
        match self.dotted.typical() {
            Some(dotted) if whole > DOUBTFUL_RATIO * dotted => Err(NumberError::MixedThousands {
                dotted: self.least_dotted,
                whole: self.largest_whole,
            }),
            _ => Ok(()),
        }
    }
}

/// Watches what each column of one table holds.
#[derive(Debug, Clone)]
pub(super) struct Mixtures {
    /// It grows as columns are met.
    columns: Vec<Seen>,
    /// What the columns that have one unit hold between them.
    shared: Seen,
    /// Whether no cell has shown that points mark decimals.
    doubts_points: bool,
    is_percent_stated: bool,
    /// Whether thousands are judged only by [`check_thousands`](Self::check_thousands), once
    /// every cell has had its say. A stream has no such end.
    pub waits_for_end: bool,
}

impl Mixtures {
    pub fn new(format: &TableFormat, doubts_points: bool) -> Self {
        Self {
            columns: Vec::new(),
            shared: Seen::NOTHING,
            doubts_points,
            is_percent_stated: format.percent.is_some(),
            waits_for_end: false,
        }
    }

    fn seen(&mut self, column: usize) -> &mut Seen {
        if column >= self.columns.len() {
            self.columns.resize(column + 1, Seen::NOTHING);
        }
        &mut self.columns[column]
    }

    /// Says that a column has the unit of all the others of which this is said.
    pub fn share_unit(&mut self, column: usize) {
        self.seen(column).shares_unit = true;
    }

    /// Holds a column to what one of another table had.
    pub fn continue_from(&mut self, column: usize, other: &Self, other_column: usize) {
        if let Some(earlier) = other.columns.get(other_column) {
            let seen = self.seen(column);
            seen.has_percentage |= earlier.has_percentage;
            seen.has_other |= earlier.has_other;
        }
    }

    pub fn has_percentages(&self) -> bool {
        self.columns.iter().any(|seen| seen.has_percentage)
    }

    /// A number such as 1.039, if nothing has shown that its point marks decimals.
    pub fn doubtful_number(&self) -> Option<f64> {
        let mut dotted = self.columns.iter().map(|seen| seen.least_dotted);
        dotted.find(|least| self.doubts_points && least.is_finite())
    }

    /// Whether no bare number can be news in this column. It soon holds of nearly every column.
    #[inline]
    pub fn is_settled(&self, column: usize) -> bool {
        let has_other = |seen: &Seen| seen.has_other;
        !self.doubts_points && self.columns.get(column).is_some_and(has_other)
    }

    /// Whether a bare number of this value has to be [added](Self::add).
    #[inline]
    pub fn is_news(&self, column: usize, value: f64) -> bool {
        let seen = self.columns.get(column).unwrap_or(&Seen::NOTHING);
        let size = value.abs();
        if !seen.has_other {
            return size > 0.0 && !(value == 1.0 && seen.has_one);
        }
        if !self.doubts_points || size >= LEAST_UNTELLING_WHOLE {
            return false;
        }

        let is_whole = size == f64::from(size as u32);
        if is_whole {
            size > seen.largest_whole || (size > 0.0 && !seen.wholes.are_enough())
        } else {
            size < seen.least_dotted || !seen.dotted.are_enough()
        }
    }

    /// Adds a cell, unless it clashes with earlier ones. It has no text if it is held as a number.
    #[inline(never)]
    pub fn add(
        &mut self,
        column: usize,
        cell: Option<&str>,
        value: f64,
    ) -> Result<(), NumberError> {
        if value == 0.0 || value.is_nan() {
            return Ok(());
        }
        let mut new = self.kind_of(cell, value);

        let mut own = *self.seen(column);
        if own.wholes.are_enough() {
            new.wholes = Sizes::NONE;
        }
        if own.dotted.are_enough() {
            new.dotted = Sizes::NONE;
        }
        own.add(&new);
        self.check(&own)?;

        let mut shared = self.shared;
        if own.shares_unit {
            // An outcome of `yes` or `no` is rightly forecast by numbers between them.
            new.has_word = false;
            shared.add(&new);
            self.check(&shared)?;
        }

        if !self.waits_for_end {
            self.check_thousands_in([&own], &shared)?;
        }

        self.columns[column] = own;
        self.shared = shared;
        Ok(())
    }

    /// What a column would have seen with this cell alone.
    fn kind_of(&mut self, cell: Option<&str>, value: f64) -> Seen {
        let mut kind = Seen::NOTHING;
        if let Some(word) = cell.filter(|cell| state_value(cell).is_some()) {
            // `true` is 1 among any numbers, as it is to a program.
            kind.has_word = !word.eq_ignore_ascii_case("true");
            return kind;
        }

        let spelling = Spelling::of(cell.unwrap_or_default());
        kind.has_percentage = spelling.is_percentage();
        kind.has_one = !kind.has_percentage && value == 1.0;
        kind.has_other = !kind.has_percentage && value != 1.0;

        // A program that holds numbers as numbers has written the text beside them.
        self.doubts_points &= cell.is_some();
        if self.doubts_points
            && let Some(cell) = cell
            && let Some(written) = spelling.value_under(Decimal::Point)
        {
            let size = written.abs();
            if cell.contains('.') && spelling.is_ambiguous() {
                kind.least_dotted = size;
                kind.dotted = Sizes::of(size);
            } else if cell.contains('.') {
                self.doubts_points = false;
            } else if size < LEAST_UNTELLING_WHOLE {
                kind.largest_whole = size;
                kind.wholes = Sizes::of(size);
            }
        }
        kind
    }

    fn check(&self, seen: &Seen) -> Result<(), NumberError> {
        let has_bare = seen.has_one || seen.has_other;
        if seen.has_percentage && has_bare && !self.is_percent_stated {
            return Err(NumberError::MixedPercentages);
        }
        if seen.has_word && seen.has_other {
            return Err(NumberError::MixedWords);
        }
        Ok(())
    }

    /// Fails if points are more likely to group thousands than to mark decimals.
    pub fn check_thousands(&self) -> Result<(), NumberError> {
        self.check_thousands_in(&self.columns, &self.shared)
    }

    fn check_thousands_in<'a>(
        &self,
        columns: impl IntoIterator<Item = &'a Seen>,
        shared: &Seen,
    ) -> Result<(), NumberError> {
        if !self.doubts_points {
            return Ok(());
        }
        // A column with three decimals has no whole numbers, so where the two do mix, the large
        // ones count however few they are.
        for seen in columns {
            seen.check_dotted_beside(seen.largest_whole)?;
        }
        shared.check_dotted_beside(shared.wholes.typical().unwrap_or(0.0))
    }
}
