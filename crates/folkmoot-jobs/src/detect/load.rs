//! Opening the inputs of `detect` and `tune`, and fitting or reading their model.

use folkmoot::detect::Model;
use folkmoot::{Setting, message};
use folkmoot_files::model::{ModelFile, TrainingMarks};
use folkmoot_files::table::{Continuation, Frame, SavedTimes, Series, Table, TableOptions, Uses};
use folkmoot_files::{Error, Input, Result};

use super::layout::Layout;
use super::options::{LikelihoodSource, Likelihoods};
use super::rows::SensorRows;
use super::sensors::Sensors;
use crate::labelling::Labelling;
use crate::monitor::Monitor;
use crate::notes::Notes;
use crate::training::{Purpose, Trained, TrainingRows, late_rate_note, train};

/// The options that say what to load.
pub(crate) struct Inputs<'a> {
    pub table: &'a Input<Frame>,
    pub likelihoods: &'a Likelihoods,
    pub reading: &'a TableOptions,
    /// The agents of a saved state, whose columns stay sensors.
    pub saved_agents: &'a [String],
    /// Whether other runs have other parts of the table.
    pub continuation: Continuation<'a>,
    /// What a state knows of the times, if the run has one.
    pub saved_times: Option<&'a SavedTimes<'a>>,
}

/// The table, before its first row, and what is known about its columns.
struct Opened {
    series: Series,
    /// `None` if the cells are log-likelihoods already.
    model: Option<Model>,
    /// The name of the label column, which the table need not have.
    label: Option<String>,
    /// For an alarm, the labels of its training rows.
    normal_labels: Vec<String>,
    marks: TrainingMarks,
}

impl Inputs<'_> {
    /// Who the agents are, and the rows that they will read.
    pub fn load(&self, monitor: Monitor, notes: &mut Notes) -> Result<(Sensors, SensorRows)> {
        let source = self.likelihoods.source()?;
        self.check_standard_input()?;
        let labelling = Labelling::new(
            self.likelihoods.label.as_deref(),
            self.likelihoods.labels.as_ref(),
            self.reading,
        )?;
        let Opened {
            mut series,
            model,
            label,
            normal_labels,
            marks,
        } = match source {
            LikelihoodSource::Training(table) => {
                self.open_with_training(table, &labelling, monitor, notes)?
            }
            LikelihoodSource::Model(model) => self.open_with_model(model, labelling, monitor)?,
            LikelihoodSource::Evidence => self.open(None, labelling, monitor)?,
        };

        // A model's own label is rightly absent from new data, so only a given one is missed.
        let label_column = label.and_then(|label| series.table.find(&label));
        if label_column.is_none()
            && !series.has_intervals()
            && let Some(label) = &self.likelihoods.label
        {
            let table = series.table.path().display();
            notes.push(format!(
                "{table} has no column `{label}`, so the decisions are not scored."
            ));
        }

        let layout = match &model {
            Some(model) => Layout::of_readings(model, &mut series, label_column)?,
            None => Layout::of_evidence(&series)?,
        };
        let sensors = Sensors::new(layout.agents, layout.hypotheses, model);
        let mut rows = SensorRows::new(series, &sensors, layout.sources, label_column, marks);
        if sensors.model.as_ref().is_some_and(Model::is_alarm) {
            rows.score_as_alarm(normal_labels);
        }
        Ok((sensors, rows))
    }

    fn check_standard_input(&self) -> Result<()> {
        let others = [&self.likelihoods.train, &self.likelihoods.labels];
        let tables = others.into_iter().flatten().chain([self.table]);
        if tables.filter(|table| table.is_word("-")).count() > 1 {
            return Err(Error::input(
                "only one of the two tables can come from standard input",
            ));
        }
        Ok(())
    }

    fn open_with_training(
        &self,
        training: &Input<Frame>,
        labelling: &Labelling,
        monitor: Monitor,
        notes: &mut Notes,
    ) -> Result<Opened> {
        let fitting = &self.likelihoods.fitting;
        let label = labelling.for_training(Setting::named("train"), fitting.normal)?;
        let uses = Uses {
            reserved: label.as_slice(),
            labels: labelling.intervals.as_ref(),
            on_progress: Some(&|done, total| monitor.report(done, total)),
            ..Uses::default()
        };

        // Each is shown the other, since an option may name a column that only one of them has.
        let mut table = Table::open_in_order(self.table, self.reading)?;
        let training = Table::open_in_order(training, self.reading)?;
        let for_deciding = Uses {
            continuation: self.continuation,
            saved_times: self.saved_times,
            other: Some(&training),
            ..uses
        };
        // A long table's sources are known only once it has been read.
        if !self.reading.shape.long.is_empty() {
            table = table.shaped(self.reading, for_deciding)?;
        }

        let for_training = Uses {
            saved_data: self.saved_agents,
            other: Some(&table),
            ..uses
        };
        let mut training = Series::new(training, self.reading, for_training)?;
        let for_deciding = Uses {
            data: &training.names(training.data()),
            continuation: self.continuation,
            saved_times: self.saved_times,
            other: Some(&training.table),
            ..uses
        };
        let mut series = Series::new(table, self.reading, for_deciding)?;

        let purpose = Purpose {
            label,
            may_lack_label: fitting.normal,
            group_by_prefix: self.likelihoods.group_by_prefix.as_deref(),
            is_normal: fitting.normal,
            keep_order: self.reading.format.keep_order,
        };
        let rows = TrainingRows::read(&mut training, &purpose, monitor, notes)?;
        let Trained { file, findings, .. } = train(&rows, &training, fitting, notes)?;
        notes.extend(late_rate_note(&findings));
        series.table.continue_from(&training.table);
        Ok(Opened {
            series,
            model: Some(file.model),
            label: label.map(str::to_owned),
            normal_labels: file.normal_labels,
            marks: file.training,
        })
    }

    fn open_with_model(
        &self,
        input: &Input<ModelFile>,
        mut labelling: Labelling,
        monitor: Monitor,
    ) -> Result<Opened> {
        let encoding = self.reading.format.encoding.as_deref();
        let file = input.load(|path| ModelFile::read(path, encoding))?;

        let grouping = &self.likelihoods.group_by_prefix;
        if grouping.is_some() && *grouping != file.group_by_prefix {
            let problem = message!(
                "the model has its own grouping; drop ",
                Setting::named("group_by_prefix"),
                ", or fit again"
            );
            return Err(Error::in_file(input.name(), problem));
        }

        if self.likelihoods.label.is_none() && file.label.is_some() {
            labelling.name = file.label.clone();
        }
        let mut opened = self.open(Some(file.model.clone()), labelling, monitor)?;
        opened.normal_labels.clone_from(&file.normal_labels);
        opened.marks.clone_from(&file.training);
        Ok(opened)
    }

    fn open(&self, model: Option<Model>, labelling: Labelling, monitor: Monitor) -> Result<Opened> {
        let label = labelling.name;
        let label_name = label.as_deref();
        let model_columns = model.iter().flat_map(Model::columns);
        let model_columns: Vec<String> = model_columns.map(str::to_owned).collect();
        let uses = Uses {
            reserved: label_name.as_slice(),
            data: &model_columns,
            saved_data: &model_columns,
            labels: labelling.intervals.as_ref(),
            continuation: self.continuation,
            saved_times: self.saved_times,
            on_progress: Some(&|done, total| monitor.report(done, total)),
            ..Uses::default()
        };
        let series = Series::open(self.table, self.reading, uses)?;
        Ok(Opened {
            series,
            model,
            label,
            normal_labels: Vec::new(),
            marks: TrainingMarks::default(),
        })
    }
}
