//! From a labelled table to a model.

use folkmoot::detect::{self, DetectError, FEW_ROWS, Fitted, TrainingColumn};
use folkmoot::{Message, Setting, limits, message, short_list};
use folkmoot_files::model::ModelFile;
use folkmoot_files::names::{Labels, quoted};
use folkmoot_files::table::{Series, is_missing};
use folkmoot_files::{Error, Result};

use crate::monitor::Monitor;
use crate::notes::Notes;
use crate::phrases::counted;

/// The numbers that training may hold in memory, at 8 bytes each.
const MAX_NUMBERS: usize = 500_000_000;

pub(crate) struct Trained {
    pub file: ModelFile,
    /// The labelled rows of each hypothesis.
    pub class_rows: Vec<usize>,
}

/// Fits a model to the labelled rows of a series that was opened with `label` reserved.
pub(crate) fn train(
    series: &mut Series,
    label: &str,
    group_by_prefix: Option<&str>,
    monitor: Monitor,
    notes: &mut Notes,
) -> Result<Trained> {
    let mut label_column = series.table.find(label);
    if !series.has_intervals() {
        let purpose = message!("for ", Setting::named("label"));
        label_column = Some(series.table.require(label, purpose)?);
    }
    let columns = empty_columns(series, group_by_prefix)?;
    let rows = LabelledRows::read(series, columns, label_column, monitor)?;

    let table = &series.table;
    let hypotheses = rows.hypotheses.list().to_vec();
    if hypotheses.len() < 2 {
        let found = counted(hypotheses.len(), "label");
        let whose = if series.has_intervals() {
            message!("by ", Setting::named("labels"), " the rows have")
        } else {
            message!("column `{label}` has")
        };
        return Err(table.error(message!(
            whose,
            " {found}, and training needs rows of at least two"
        )));
    }
    let fitted = detect::fit(&rows.columns, hypotheses, &rows.labels)
        .map_err(|error| table.error(with_advice(&error)))?;

    notes.extend(table.notes.iter().cloned());
    notes.extend(rows.hypotheses.respelling_note());
    let unlabelled = series.rows() - rows.labels.len() as u64;
    if unlabelled > 0 {
        let unlabelled = counted(unlabelled, "row");
        notes.push(format!("Training left out {unlabelled} with no label."));
    }
    note_findings(&fitted, notes);

    let label = label_column.map_or(label, |column| &table.columns()[column]);
    let file = ModelFile {
        model: fitted.model,
        label: Some(label.to_owned()),
        group_by_prefix: group_by_prefix.map(str::to_owned),
    };
    let class_rows = fitted.class_rows;
    Ok(Trained { file, class_rows })
}

fn with_advice(error: &DetectError) -> Message {
    let mut problem = error.message();

    // A number that was given as missing would be missing among the readings too.
    if let DetectError::RareClass { name, .. } = error
        && name.parse::<f64>().is_err()
    {
        let setting = Setting::text("missing", name);
        problem.push(message!(", or give ", setting, " if it means no label"));
    }
    problem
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

/// A table's labelled rows, held in memory.
struct LabelledRows {
    columns: Vec<TrainingColumn>,
    hypotheses: Labels,
    /// Each row's index into `hypotheses`.
    labels: Vec<usize>,
}

impl LabelledRows {
    fn read(
        series: &mut Series,
        columns: Vec<TrainingColumn>,
        label_column: Option<usize>,
        monitor: Monitor,
    ) -> Result<Self> {
        let sources = series.data().to_vec();
        let mut rows = Self {
            columns,
            hypotheses: Labels::default(),
            labels: Vec::new(),
        };

        while monitor.next_row(series)? {
            let Some(label) = series.label(label_column)? else {
                continue;
            };
            rows.labels.push(rows.hypotheses.intern(label));
            rows.check_limits(series, label_column)?;

            for (column, &source) in rows.columns.iter_mut().zip(&sources) {
                column.readings.push(series.table.number(source)?);
            }
        }
        Ok(rows)
    }

    fn check_limits(&self, series: &Series, label_column: Option<usize>) -> Result<()> {
        let hypotheses = self.hypotheses.list().len();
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
}

fn note_findings(fitted: &Fitted, notes: &mut Notes) {
    for name in fitted.model.hypotheses() {
        if is_missing(name) {
            notes.push(message!(
                "The label `{name}` was taken as a class; if it means that a row has no label, \
                 give ",
                Setting::text("missing", name),
                "."
            ));
        }
    }

    let mut rare = Vec::new();
    for (name, &rows) in fitted.model.hypotheses().iter().zip(&fitted.class_rows) {
        if rows < FEW_ROWS {
            rare.push(format!("`{name}` ({rows})"));
        }
    }
    if !rare.is_empty() {
        notes.push(format!(
            "Labels with under {FEW_ROWS} training rows are fitted poorly: {}.",
            short_list(rare)
        ));
    }

    let constant = &fitted.findings.constant_columns;
    if !constant.is_empty() {
        notes.push(format!(
            "Columns that never vary in training give no evidence: {}.",
            quoted(constant)
        ));
    }

    let outliers = &fitted.findings.outliers;
    if !outliers.is_empty() {
        let counts = outliers
            .iter()
            .map(|(column, count)| format!("{count} in `{column}`"));
        let counts = short_list(counts);
        notes.push(format!("Training left out outliers: {counts}."));
    }
}
