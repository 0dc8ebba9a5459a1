//! A training table's rows, held in memory.

use folkmoot::detect::TrainingColumn;
use folkmoot::{Setting, limits, message};
use folkmoot_files::names::{Labels, quoted};
use folkmoot_files::table::Series;
use folkmoot_files::{Error, Result};

use super::normal_labels::is_normal_label;
use crate::monitor::Monitor;
use crate::notes::Notes;
use crate::phrases::counted;

/// The numbers that training may hold in memory.
const MAX_NUMBERS: usize = 500_000_000;
/// Rows are sorted by time if it steps back at more than this share of them. Recordings that are
/// joined end to end step back less often, and sorting would interleave them.
const SHUFFLED_SHARE: f64 = 0.1;
/// A column that rises this often, and never falls, is a running total.
const MIN_RISES: usize = 20;

/// What to make of a training table.
pub(crate) struct Purpose<'a> {
    /// The name of the label column, which the series was opened with reserved.
    pub label: Option<&'a str>,
    /// Whether that name may be meant only for another table, which is to be scored.
    pub may_lack_label: bool,
    pub group_by_prefix: Option<&'a str>,
    /// Whether the rows are to be all normal, so that they need no labels.
    pub is_normal: bool,
    pub keep_order: bool,
}

/// In order of time.
#[derive(Clone)]
pub(crate) struct TrainingRows {
    pub columns: Vec<TrainingColumn>,
    /// The labels, in order of first appearance.
    pub hypotheses: Vec<String>,
    /// Each row's index into those.
    pub labels: Vec<Option<usize>>,
    /// Each row's time as it is compared, or NaN.
    pub times: Vec<f64>,
    /// Whether those are dates, in seconds.
    pub has_dates: bool,
    /// The label column's name, as the table spells it.
    pub label: Option<String>,
    pub group_by_prefix: Option<String>,
}

impl TrainingRows {
    pub fn read(
        series: &mut Series,
        purpose: &Purpose,
        monitor: Monitor,
        notes: &mut Notes,
    ) -> Result<Self> {
        let mut label_column = purpose.label.and_then(|label| series.table.find(label));
        if let Some(label) = purpose.label
            && !series.has_intervals()
        {
            if !purpose.may_lack_label {
                let purpose = message!("for ", Setting::named("label"));
                label_column = Some(series.table.require(label, purpose)?);
            } else if label_column.is_none() {
                notes.push(format!(
                    "The training table has no column `{label}`, so all its rows were taken as \
                     normal."
                ));
            }
        }
        let as_spelt = label_column.map(|column| series.table.columns()[column].as_str());

        let mut rows = Self {
            label: as_spelt.or(purpose.label).map(str::to_owned),
            group_by_prefix: purpose.group_by_prefix.map(str::to_owned),
            columns: empty_columns(series, purpose.group_by_prefix)?,
            hypotheses: Vec::new(),
            labels: Vec::new(),
            times: Vec::new(),
            has_dates: false,
        };
        let labels = rows.add_all(series, label_column, purpose, monitor)?;
        rows.hypotheses = labels.list().to_vec();
        notes.extend(series.table.notes.iter().cloned());
        notes.extend(labels.respelling_note());

        if series.will_be_sorted {
            rows.sort();
            notes.push("The training rows were out of order, and were sorted by their times.");
        }
        if purpose.is_normal {
            rows.keep_normal(series, notes)?;
            rows.drop_meters(notes);
        } else {
            rows.check_labels(series, notes)?;
        }
        Ok(rows)
    }

    fn add_all(
        &mut self,
        series: &mut Series,
        label_column: Option<usize>,
        purpose: &Purpose,
        monitor: Monitor,
    ) -> Result<Labels> {
        let sources = series.data().to_vec();
        let mut labels = Labels::default();
        let mut steps_back = 0;
        while monitor.next_row(series)? {
            let label = series.label(label_column)?;
            self.labels.push(label.map(|label| labels.intern(label)));

            let time = series.moment().map_or(f64::NAN, |moment| moment.value);
            steps_back += usize::from(self.times.last().is_some_and(|&last| time < last));
            self.times.push(time);
            self.has_dates |= series.moment().is_some_and(|moment| moment.is_date);
            // The series checks the order when it comes to its end, so it must know by then.
            let is_shuffled = steps_back as f64 > SHUFFLED_SHARE * self.times.len() as f64;
            series.will_be_sorted = is_shuffled && !purpose.keep_order;

            self.check_limits(labels.list().len(), series, label_column)?;

            for (column, &source) in self.columns.iter_mut().zip(&sources) {
                column.readings.push(series.table.number(source)?);
            }
        }
        Ok(labels)
    }

    fn check_limits(
        &self,
        hypotheses: usize,
        series: &Series,
        label_column: Option<usize>,
    ) -> Result<()> {
        if hypotheses > limits::HYPOTHESES {
            let limit = limits::HYPOTHESES;
            let problem = message!(
                "there are more than {limit} labels; is this the right ",
                Setting::named("label"),
                "?"
            );
            return Err(series.label_error(label_column, problem));
        }

        // Beside its readings, a row gets a held-out score for each hypothesis.
        let numbers_per_row = self.columns.len() + hypotheses;
        if self.labels.len() * numbers_per_row > MAX_NUMBERS {
            return Err(series.table.row_error(format!(
                "training is limited to {MAX_NUMBERS} rows × (columns + labels); train on fewer \
                 rows"
            )));
        }
        Ok(())
    }

    fn check_labels(&self, series: &Series, notes: &mut Notes) -> Result<()> {
        if self.hypotheses.len() < 2 {
            let found = counted(self.hypotheses.len(), "label");
            let whose = match &self.label {
                Some(label) if !series.has_intervals() => message!("column `{label}` has"),
                _ => message!("by ", Setting::named("labels"), " the rows have"),
            };
            return Err(series.table.error(message!(
                whose,
                " {found}, and training needs rows of at least two; if all are normal, give ",
                Setting::switch("normal")
            )));
        }

        let unlabelled = self.labels.iter().filter(|label| label.is_none()).count();
        if unlabelled > 0 {
            let unlabelled = counted(unlabelled, "row");
            notes.push(format!("Training left out {unlabelled} with no label."));
        }

        let has_normal_class = self
            .hypotheses
            .iter()
            .any(|name| is_normal_label(name, &[]));
        if series.has_intervals() && 2 * unlabelled > self.labels.len() && !has_normal_class {
            let names = quoted(&self.hypotheses);
            notes.push(message!(
                "Most rows are in no interval, and every row will be decided as one of {names}. If \
                 those are all faults, add intervals for the normal times, or give ",
                Setting::switch("normal"),
                "."
            ));
        }
        Ok(())
    }

    fn sort(&mut self) {
        let times = &self.times;
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&first, &second| times[first].total_cmp(&times[second]));
        self.keep(&order);
    }

    /// Leaves out the faults: rows with other labels beside normal ones, or those in a log of
    /// faults.
    fn keep_normal(&mut self, series: &Series, notes: &mut Notes) -> Result<()> {
        let is_normal: Vec<bool> = self
            .hypotheses
            .iter()
            .map(|name| is_normal_label(name, &[]))
            .collect();
        let unlabelled = self.labels.iter().filter(|label| label.is_none()).count();
        let is_fault_log =
            2 * unlabelled > self.labels.len() || (series.has_intervals() && unlabelled > 0);
        let shows_faults = is_normal.contains(&true) || is_fault_log;
        if !shows_faults && self.hypotheses.len() > 1 {
            let names = quoted(&self.hypotheses);
            return Err(series.table.error(message!(
                "the rows have the labels {names}, and it is not clear which are normal; call \
                 those `normal`, or fit to one with ",
                Setting::named("where"),
                ", or if all are normal give their column to ",
                Setting::named("ignore"),
                " and not to ",
                Setting::named("label")
            )));
        }
        if !shows_faults || !is_normal.contains(&false) {
            return Ok(());
        }

        let is_kept = |&row: &usize| self.labels[row].is_none_or(|label| is_normal[label]);
        let kept: Vec<usize> = (0..self.labels.len()).filter(is_kept).collect();
        let left_out = counted(self.labels.len() - kept.len(), "row");
        self.keep(&kept);

        let (normal, faults): (Vec<_>, Vec<_>) = self
            .hypotheses
            .drain(..)
            .partition(|name| is_normal_label(name, &[]));
        self.hypotheses = normal;
        self.labels.fill(None);
        let faults = quoted(faults);
        notes.push(format!(
            "Training left out {left_out} whose labels are not normal: {faults}."
        ));
        Ok(())
    }

    /// A running total soon passes all its normal readings, and would then sound an alarm for good.
    fn drop_meters(&mut self, notes: &mut Notes) {
        if self.columns.iter().all(only_rises) {
            return;
        }
        let meters = self.columns.extract_if(.., |column| only_rises(column));
        let names: Vec<String> = meters.map(|column| column.name).collect();
        if !names.is_empty() {
            let names = quoted(names);
            notes.push(format!(
                "Columns that only rise, as a meter's total does, were left out of the alarm: \
                 {names}. Their steps from row to row would serve."
            ));
        }
    }

    /// Keeps the rows with these indices, in their order.
    pub fn keep(&mut self, rows: &[usize]) {
        for column in &mut self.columns {
            column.readings = rows.iter().map(|&row| column.readings[row]).collect();
        }
        self.labels = rows.iter().map(|&row| self.labels[row]).collect();
        self.times = rows.iter().map(|&row| self.times[row]).collect();
    }
}

fn only_rises(column: &TrainingColumn) -> bool {
    let readings = column.readings.iter().filter(|reading| !reading.is_nan());
    let pairs = readings.clone().zip(readings.skip(1));
    let never_falls = pairs.clone().all(|(before, after)| before <= after);
    never_falls && pairs.filter(|(before, after)| before < after).count() >= MIN_RISES
}

/// The series' columns of data, each with its agent and with no readings yet.
fn empty_columns(series: &Series, group_by_prefix: Option<&str>) -> Result<Vec<TrainingColumn>> {
    if group_by_prefix == Some("") {
        return Err(Error::input(message!(
            Setting::named("group_by_prefix"),
            " needs a separator, such as _"
        )));
    }
    if series.data().is_empty() {
        let problem = "there are no columns of readings beside the time and the label";
        return Err(series.no_data_error(problem));
    }

    let mut columns = Vec::new();
    for name in series.names(series.data()) {
        columns.push(TrainingColumn {
            agent: agent_of(&name, group_by_prefix).to_owned(),
            name,
            readings: Vec::new(),
        });
    }
    Ok(columns)
}

/// A column's prefix, or its whole name if it has none.
fn agent_of<'a>(column: &'a str, separator: Option<&str>) -> &'a str {
    if let Some(separator) = separator
        && let Some((prefix, _)) = column.split_once(separator)
        && !prefix.is_empty()
    {
        return prefix;
    }
    column
}
