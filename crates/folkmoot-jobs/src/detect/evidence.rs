//! A table's rows as log-likelihoods and labels.

use std::collections::{HashMap, HashSet};

use folkmoot::detect::Model;
use folkmoot::limits;
use folkmoot_files::model::ModelFile;
use folkmoot_files::names::{Labels, Names, quoted};
use folkmoot_files::table::{Series, Table};

use super::Likelihoods;
use crate::training::train;
use crate::{Error, Monitor, Result, TableOptions};

/// The hypotheses, and the labels that are none of them.
const MOST_LABELS: usize = 2 * limits::HYPOTHESES;

pub(crate) struct Evidence {
    pub series: Series,
    pub agents: Vec<String>,
    pub hypotheses: Vec<String>,
    /// The names of the columns read.
    pub columns: Vec<String>,
    /// `None` if the cells are log-likelihoods already.
    pub model: Option<Model>,
    /// The table's column for each of the model's, or for each agent and hypothesis. `None` is ignored.
    sources: Vec<Option<usize>>,
    label_column: Option<usize>,
    labels: Labels,
    label: Option<usize>,
    /// The row's cells, in the order of `sources`.
    pub cells: Vec<f64>,
    values: Vec<f64>,
    /// Where each value comes from, if a saved state has the agents or hypotheses in another order.
    order: Vec<usize>,
    reader: Option<folkmoot::detect::Detector>,
}

impl Evidence {
    pub fn open(
        path: &folkmoot_files::Input<folkmoot_files::table::Frame>,
        given: &Likelihoods,
        reading: &TableOptions,
        monitor: Monitor,
        notes: &mut crate::notes::Notes,
    ) -> Result<Self> {
        let grouping = given.group_by_prefix.as_deref();
        let (file, mut series) = match (&given.train, &given.model, given.evidence) {
            (Some(training), None, false) => {
                let label = given
                    .label
                    .as_deref()
                    .ok_or_else(|| Error::input("--train needs --label, the column of labels"))?;
                if training == path && path.is_word("-") {
                    return Err(Error::input(
                        "only one of the two tables can come from standard input",
                    ));
                }
                let table = Table::open(path, &reading.format)?;
                let training = Series::open(training, reading, &[label], Some(&table))?;
                let series = Series::new(table, reading, &[label], Some(&training.table))?;
                (
                    Some(train(training, label, grouping, monitor, notes)?.file),
                    series,
                )
            }
            (None, Some(model), false) => {
                let encoding = reading.format.encoding.as_deref();
                let mut file =
                    ModelFile::clone(&*model.load(|path| ModelFile::read(path, encoding))?);
                if grouping.is_some() && grouping != file.group_by_prefix.as_deref() {
                    return Err(Error::in_file(
                        model.name(),
                        "the model has its own grouping; drop --group-by-prefix, or fit again",
                    ));
                }
                file.label = given.label.clone().or(file.label);
                let series = Series::open(path, reading, file.label.as_deref().as_slice(), None)?;
                (Some(file), series)
            }
            (None, None, true) if grouping.is_some() => {
                return Err(Error::input(
                    "--evidence takes its agents from the column names; drop --group-by-prefix",
                ));
            }
            (None, None, true) => (
                None,
                Series::open(path, reading, given.label.as_deref().as_slice(), None)?,
            ),
            _ => {
                return Err(Error::input(
                    "give exactly one of --train TABLE, --model FILE and --evidence",
                ));
            }
        };
        let label = given
            .label
            .as_deref()
            .or(file.as_ref().and_then(|file| file.label.as_deref()));
        let label_column = label.and_then(|label| series.table.find(label));
        if let (Some(label), None) = (&given.label, label_column) {
            notes.push(format!(
                "{} has no column `{label}`, so the decisions are not scored.",
                series.table.path().display()
            ));
        }
        let model = file.map(|file| file.model);
        let (agents, hypotheses, sources) = match &model {
            Some(model) => {
                let agents = model
                    .agents()
                    .iter()
                    .map(|agent| agent.name().to_owned())
                    .collect();
                (
                    agents,
                    model.hypotheses().to_vec(),
                    model_sources(model, &mut series, label_column)?,
                )
            }
            None => evidence_sources(&series)?,
        };
        let columns = series.names(&sources.iter().flatten().copied().collect::<Vec<_>>());
        let (labels, cells, values) = (Labels::new(&hypotheses), Vec::new(), Vec::new());
        Ok(Self {
            series,
            agents,
            hypotheses,
            columns,
            model,
            sources,
            label_column,
            labels,
            label: None,
            cells,
            values,
            order: Vec::new(),
            reader: None,
        })
    }

    /// Moves to the next row, and says whether there is one.
    pub fn advance(&mut self, monitor: Monitor) -> Result<bool> {
        if !monitor.next_row(&mut self.series)? {
            return Ok(false);
        }
        let table = &mut self.series.table;
        let read = if self.model.is_some() {
            Table::number
        } else {
            Table::log_likelihood
        };
        self.cells.clear();
        for source in &self.sources {
            self.cells
                .push(source.map_or(Ok(f64::NAN), |column| read(table, column))?);
        }
        match &self.model {
            Some(model) => match &mut self.reader {
                Some(reader) => reader,
                none => none.insert(
                    folkmoot::detect::Detector::alone(
                        self.agents.len(),
                        self.hypotheses.len(),
                        folkmoot::detect::Step::CLASSIC,
                    )
                    .map_err(Error::input)?,
                ),
            }
            .read(model, &self.cells, &mut self.values)
            .map_err(Error::input)?,
            None => self.values.clone_from(&self.cells),
        }
        if !self.order.is_empty() {
            self.values = self.order.iter().map(|&from| self.values[from]).collect();
        }
        if let Some(column) = self.label_column {
            self.label = table.label(column)?.map(|label| self.labels.intern(label));
            if self.labels.list().len() > MOST_LABELS {
                return Err(table.cell_error(
                    column,
                    format!("there are more than {MOST_LABELS} labels; is this the right --label?"),
                ));
            }
        }
        Ok(true)
    }

    /// The row's log-likelihoods, by agent and then hypothesis.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Before the first row, puts the agents and the hypotheses in the order of these indices.
    pub fn reorder(&mut self, agents: &[usize], hypotheses: &[usize]) {
        self.order = agents
            .iter()
            .flat_map(|agent| {
                hypotheses
                    .iter()
                    .map(move |hypothesis| agent * hypotheses.len() + hypothesis)
            })
            .collect();
        self.agents = agents
            .iter()
            .map(|&agent| self.agents[agent].clone())
            .collect();
        self.hypotheses = hypotheses
            .iter()
            .map(|&hypothesis| self.hypotheses[hypothesis].clone())
            .collect();
        self.labels = Labels::new(&self.hypotheses);
    }

    /// A hash of the row's cells that does not depend on the order of its columns.
    pub fn fingerprint(&self) -> u32 {
        let read = self
            .cells
            .iter()
            .zip(&self.sources)
            .filter_map(|(cell, source)| source.and(Some(cell)));
        let hash = |(cell, name): (&f64, &String)| {
            let bytes = [name.to_lowercase().as_bytes(), &(cell + 0.0).to_le_bytes()].concat();
            if cell.is_nan() {
                0
            } else {
                crc32fast::hash(&bytes)
            }
        };
        read.zip(&self.columns).map(hash).fold(0, u32::wrapping_add)
    }

    /// The hypotheses, and then the other labels seen.
    pub fn labels(&self) -> &[String] {
        self.labels.list()
    }

    pub fn has_labels(&self) -> bool {
        self.label_column.is_some()
    }

    /// The row's label. One that is no hypothesis has an index after them.
    pub fn label(&self) -> Option<usize> {
        self.label
    }

    /// What there is to say once every row has been read.
    pub fn closing_notes(&self) -> Vec<folkmoot::Message> {
        let unseen = quoted(&self.labels.list()[self.hypotheses.len()..]);
        let unseen = (!unseen.is_empty()).then(|| {
            format!("Labels that are not among the hypotheses score zero recall: {unseen}.")
        });
        self.series
            .table
            .notes
            .iter()
            .cloned()
            .chain(self.labels.respelling_note().map(Into::into))
            .chain(unseen.map(Into::into))
            .collect()
    }
}

fn model_sources(
    model: &Model,
    series: &mut Series,
    label: Option<usize>,
) -> Result<Vec<Option<usize>>> {
    let find = |name: &str| {
        series.table.require(
            name,
            "for the model (a sensor that is down can have an empty column)",
        )
    };
    let found: Vec<usize> = model.columns().map(find).collect::<Result<_>>()?;
    if label.is_some_and(|label| found.contains(&label)) {
        return Err(Error::input(
            "the model reads the --label column, which must never be evidence",
        ));
    }
    let used: HashSet<usize> = found.iter().copied().collect();
    let unused: Vec<usize> = series
        .data()
        .iter()
        .copied()
        .filter(|column| !used.contains(column))
        .collect();
    let ignored: Vec<usize> = found
        .iter()
        .copied()
        .filter(|&column| series.is_ignored(column))
        .collect();
    for (opening, columns) in [
        ("Columns that the model lacks were not used", unused),
        ("Ignored columns of the model gave no evidence", ignored),
    ] {
        let note = (!columns.is_empty())
            .then(|| format!("{opening}: {}.", quoted(series.names(&columns))));
        series.table.notes.extend(note.map(Into::into));
    }
    Ok(found
        .into_iter()
        .map(|column| Some(column).filter(|&column| !series.is_ignored(column)))
        .collect())
}

type Layout = (Vec<String>, Vec<String>, Vec<Option<usize>>);

/// The agents, the hypotheses and the column of each pair, from names of the form AGENT:HYPOTHESIS.
fn evidence_sources(series: &Series) -> Result<Layout> {
    let table = &series.table;
    let (mut agents, mut hypotheses, mut columns) =
        (Names::default(), Labels::default(), HashMap::new());
    for &column in series.data() {
        let name = &table.columns()[column];
        let parts = name
            .rsplit_once(':')
            .map(|(agent, hypothesis)| (agent.trim(), hypothesis.trim()));
        let Some((agent, hypothesis)) =
            parts.filter(|(agent, hypothesis)| !agent.is_empty() && !hypothesis.is_empty())
        else {
            return Err(table.error(format!(
                "column `{name}` is not named AGENT:HYPOTHESIS; give it to --label, --time or --ignore"
            )));
        };
        if let Some(earlier) = columns.insert(
            (agents.intern(agent), hypotheses.intern(hypothesis)),
            column,
        ) {
            return Err(table.error(format!(
                "columns `{}` and `{name}` are the same agent and hypothesis",
                table.columns()[earlier]
            )));
        }
    }
    let (agents, hypotheses) = (agents.list().to_vec(), hypotheses.list().to_vec());
    if hypotheses.len() < 2 {
        return Err(table
            .error("--evidence needs columns named AGENT:HYPOTHESIS for at least two hypotheses"));
    }
    let pairs = (0..agents.len())
        .flat_map(|agent| (0..hypotheses.len()).map(move |hypothesis| (agent, hypothesis)));
    let source = |pair: (usize, usize)| {
        let missing = || {
            table.error(format!(
                "column `{}:{}` is missing; every agent needs every hypothesis",
                agents[pair.0], hypotheses[pair.1]
            ))
        };
        columns
            .get(&pair)
            .map(|&column| Some(column))
            .ok_or_else(missing)
    };
    let sources = pairs.map(source).collect::<Result<_>>()?;
    Ok((agents, hypotheses, sources))
}
