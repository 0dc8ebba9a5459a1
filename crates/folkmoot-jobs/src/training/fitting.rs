//! The options that say how to fit, and the fit itself.

use clap::Args;
use folkmoot::detect::likelihood::FAMILIES;
use folkmoot::detect::likelihood::normal::NormalLikelihood;
use folkmoot::detect::{self, DEFAULT_FALSE_ALARMS, DetectError, Family, Findings, Fitted, Recipe};
use folkmoot::{Message, Setting, message};
use folkmoot_files::model::ModelFile;
use folkmoot_files::table::Series;
use folkmoot_files::{Error, Result};
use serde::{Deserialize, Serialize};

use super::notes::note_findings;
use super::overlap::training_hashes;
use super::pace::Pace;
use super::rows::TrainingRows;
use crate::notes::Notes;

/// How to fit a model.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Fitting {
    /// The kind of model to fit (default tables, or gaussian for shuffled or very few rows)
    #[arg(long, value_name = "NAME", value_parser = FAMILIES.to_vec())]
    pub likelihood: Option<String>,
    /// Fit each agent to its own columns alone. It is a little less accurate
    #[arg(long)]
    pub private: bool,
    /// The training rows are all normal: fit an alarm, which decides normal or abnormal
    #[arg(long)]
    pub normal: bool,
    /// With --normal, the share of normal rows on which the alarm may sound (default 0.01)
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub false_alarms: Option<f64>,
}

impl Fitting {
    /// Fails if the options conflict.
    pub(crate) fn check(&self) -> Result<()> {
        if self.normal && self.likelihood.is_some() {
            return Err(Error::input(message!(
                Setting::switch("normal"),
                " fits a model of its own kind; drop ",
                Setting::named("likelihood")
            )));
        }
        if !self.normal && self.false_alarms.is_some() {
            return Err(Error::input(message!(
                Setting::named("false_alarms"),
                " is for an alarm, which needs ",
                Setting::switch("normal")
            )));
        }
        Ok(())
    }

    /// The first option that is given, if any is.
    pub(crate) fn first_given(&self) -> Option<Setting> {
        let given = [
            (self.likelihood.is_some(), Setting::named("likelihood")),
            (self.private, Setting::switch("private")),
            (self.normal, Setting::switch("normal")),
            (self.false_alarms.is_some(), Setting::named("false_alarms")),
        ];
        given
            .into_iter()
            .find_map(|(is_given, setting)| is_given.then_some(setting))
    }

    /// The share of normal rows on which an alarm may sound.
    pub(crate) fn false_alarms(&self) -> f64 {
        self.false_alarms.unwrap_or(DEFAULT_FALSE_ALARMS)
    }

    /// Fits a model to some rows.
    pub(crate) fn fit(&self, rows: &TrainingRows) -> std::result::Result<Fitted, DetectError> {
        if self.normal {
            return detect::fit_normal(&rows.columns, self.false_alarms());
        }
        let recipe = Recipe {
            family: self.likelihood.as_deref(),
            is_private: self.private,
        };
        detect::fit(&rows.columns, rows.hypotheses.clone(), &rows.labels, recipe)
    }
}

/// The setting with which a model of this family is fitted.
pub fn setting_for(family: &str) -> Setting {
    if family == NormalLikelihood::NAME {
        Setting::switch("normal")
    } else {
        Setting::text("likelihood", family)
    }
}

pub(crate) struct Trained {
    pub file: ModelFile,
    /// The labelled rows of each hypothesis.
    pub class_rows: Vec<usize>,
    pub findings: Findings,
}

/// Fits a model to all the rows of a series, and notes what the user should know of them.
pub(crate) fn train(
    rows: &TrainingRows,
    series: &Series,
    fitting: &Fitting,
    notes: &mut Notes,
) -> Result<Trained> {
    let fitted = fitting.fit(rows);
    let fitted = fitted.map_err(|error| series.table.error(with_advice(&error)))?;
    note_findings(
        &fitted,
        fitting.likelihood.is_some(),
        fitting.false_alarms(),
        notes,
    );

    let mut file = ModelFile::new(fitted.model);
    file.label.clone_from(&rows.label);
    file.group_by_prefix.clone_from(&rows.group_by_prefix);
    file.training.hashes = training_hashes(&rows.columns);
    if rows.has_dates {
        let mut pace = Pace::default();
        for &time in &rows.times {
            pace.add(time);
        }
        file.training.step_seconds = pace.usual_step();
    }
    if fitting.normal {
        file.normal_labels.clone_from(&rows.hypotheses);
    }
    Ok(Trained {
        file,
        class_rows: fitted.class_rows,
        findings: fitted.findings,
    })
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
