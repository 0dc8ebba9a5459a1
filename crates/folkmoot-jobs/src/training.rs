//! From a labelled table to a model.

use folkmoot::detect::{self, FEW_ROWS, TrainingColumn};
use folkmoot::{limits, short_list};
use folkmoot_files::model::ModelFile;
use folkmoot_files::names::{Labels, quoted};
use folkmoot_files::table::Series;

use crate::phrases::counted;
use crate::{Error, Monitor, Result};

/// The readings in a training table, which is held in memory at 8 bytes each.
const MOST_READINGS: usize = 500_000_000;

pub(crate) struct Trained {
    pub file: ModelFile,
    /// The labelled rows of each hypothesis.
    pub class_rows: Vec<usize>,
}

/// Fits a model to the labelled rows of a series that was opened with `label` reserved.
pub(crate) fn train(
    mut series: Series,
    label: &str,
    group_by_prefix: Option<&str>,
    monitor: Monitor,
    notes: &mut crate::notes::Notes,
) -> Result<Trained> {
    let label_column = series.table.require(label, "for --label")?;
    if group_by_prefix == Some("") {
        return Err(Error::input(
            "--group-by-prefix needs a separator, such as _",
        ));
    }
    let data = series.data().to_vec();
    let training_column = |name: String| {
        let prefix = group_by_prefix
            .and_then(|separator| name.split_once(separator))
            .map(|(prefix, _)| prefix);
        TrainingColumn {
            agent: prefix
                .filter(|prefix| !prefix.is_empty())
                .unwrap_or(&name)
                .to_owned(),
            name,
            readings: Vec::new(),
        }
    };
    let mut columns: Vec<TrainingColumn> = series
        .names(&data)
        .into_iter()
        .map(training_column)
        .collect();
    if columns.is_empty() {
        return Err(series
            .table
            .error("there are no columns of readings beside the time and the label"));
    }

    let (mut hypotheses, mut labels) = (Labels::default(), Vec::new());
    while monitor.next_row(&mut series)? {
        let table = &mut series.table;
        let Some(label) = table.label(label_column)? else {
            continue;
        };
        labels.push(hypotheses.intern(label));
        if hypotheses.list().len() > limits::HYPOTHESES {
            return Err(table.cell_error(
                label_column,
                format!(
                    "there are more than {} labels; is this the right --label?",
                    limits::HYPOTHESES
                ),
            ));
        } else if labels.len() * (data.len() + hypotheses.list().len()) > MOST_READINGS {
            return Err(table.row_error(format!(
                "training is limited to {MOST_READINGS} rows × (columns + labels); train on fewer rows"
            )));
        }
        for (column, &index) in columns.iter_mut().zip(&data) {
            column.readings.push(table.number(index)?);
        }
    }
    let table = &series.table;
    if hypotheses.list().len() < 2 {
        let found = counted(hypotheses.list().len(), "label");
        return Err(table.error(format!(
            "column `{label}` has {found}, and training needs rows of at least two"
        )));
    }
    let fitted = detect::fit(&columns, hypotheses.list().to_vec(), &labels)
        .map_err(|error| table.error(error))?;

    let unlabelled = series.rows() - labels.len() as u64;
    let scarce = hypotheses
        .list()
        .iter()
        .zip(&fitted.class_rows)
        .filter(|(_, rows)| **rows < FEW_ROWS);
    let constant = &fitted.findings.constant_columns;
    let wild = fitted
        .findings
        .outliers
        .iter()
        .map(|(name, count)| format!("{count} in `{name}`"));
    notes.extend(
        table
            .notes
            .iter()
            .cloned()
            .chain(hypotheses.respelling_note().map(Into::into)),
    );
    notes.extend((unlabelled > 0).then(|| {
        format!(
            "Training left out {} with no label.",
            counted(unlabelled, "row")
        )
    }));
    for (opening, list) in [
        (
            format!("Labels with under {FEW_ROWS} training rows are fitted poorly"),
            short_list(scarce.map(|(name, rows)| format!("`{name}` ({rows})"))),
        ),
        (
            "Columns that never vary in training give no evidence".to_owned(),
            quoted(constant),
        ),
        (
            "Training left out wild readings".to_owned(),
            short_list(wild),
        ),
    ] {
        notes.extend((!list.is_empty()).then(|| format!("{opening}: {list}.")));
    }
    let (label, group_by_prefix) = (
        Some(table.columns()[label_column].clone()),
        group_by_prefix.map(Into::into),
    );
    Ok(Trained {
        file: ModelFile {
            model: fitted.model,
            label,
            group_by_prefix,
        },
        class_rows: fitted.class_rows,
    })
}
