//! The result tables of `forecast`.

use folkmoot::forecast::RowResult;
use folkmoot_files::Result;
use folkmoot_files::results::{Field, Kind, TableWriter};
use folkmoot_files::table::Series;

use super::line::Line;
use super::options::Options;
use super::setup::Setup;
use super::tracks::Tracks;
use crate::run::Run;

pub(super) const FORECASTS: &str = "forecasts.csv";
pub(super) const WEIGHTS: &str = "weights.csv";
pub(super) const HISTORY: &str = "weights_history.csv";
/// Stands for the agents where they all have the same weights, since a list each would take
/// N² rows.
const ALL_AGENTS: &str = "all";
/// The columns of an interval.
const ENDS: [&str; 2] = ["lower", "upper"];

/// The tables that a run with these options writes.
pub(super) fn names(options: &Options) -> &'static [&'static str] {
    if options.weights_history {
        &[FORECASTS, WEIGHTS, HISTORY]
    } else {
        &[FORECASTS, WEIGHTS]
    }
}

/// The columns that say which series a row belongs to. There are none without `by`.
fn series_field(table: &Series) -> Field {
    Field::new("series", Kind::Text, table.key_names())
}

/// The column of issue times, unless it is among the other columns that tell rows apart.
fn issue_column(table: &Series) -> Option<&str> {
    let name = table.issue_name()?;
    let is_there = name == table.time_name() || table.key_names().iter().any(|key| key == name);
    if is_there { None } else { Some(name) }
}

/// The tables that follow the input row by row.
pub(super) struct RowTables {
    forecasts: Box<dyn TableWriter>,
    history: Option<Box<dyn TableWriter>>,
    has_issue_column: bool,
    has_interval: bool,
}

impl RowTables {
    pub fn start(run: &mut Run, table: &Series, setup: &Setup) -> Result<Self> {
        let issue_column = issue_column(table);
        let mut keys = vec![
            Field::new("time", Kind::Text, [table.time_name()]),
            series_field(table),
        ];
        keys.extend(issue_column.map(|name| Field::new("issued", Kind::Text, [name])));

        let has_interval = setup.forecaster.method().settings().interval.is_some();
        let mut fields = keys.clone();
        fields.push(Field::new("forecasts", Kind::Number, setup.agents()));
        if has_interval {
            if let Some(name) = setup
                .agents()
                .iter()
                .find(|name| ENDS.contains(&name.as_str()))
            {
                return Err(table.table.error(format!(
                    "the agent `{name}` would have the same column as an end of the interval; \
                     rename that expert"
                )));
            }
            fields.extend(ENDS.map(Field::number));
        }
        if !setup.bands.levels.is_empty() {
            fields.push(Field::new("bands", Kind::Number, setup.bands.names()));
        }
        let forecasts = run.table(FORECASTS, fields)?;

        let mut history = None;
        if setup.gives_weights {
            let mut fields = keys;
            if setup.forecaster.gossips() {
                fields.push(Field::text("agent"));
            }
            fields.extend([Field::text("expert"), Field::number("weight")]);
            history = Some(run.table(HISTORY, fields)?);
        }
        Ok(Self {
            forecasts,
            history,
            has_issue_column: issue_column.is_some(),
            has_interval,
        })
    }

    /// Writes a row of the series with this key.
    pub fn write(
        &mut self,
        line: &Line,
        key: &[String],
        result: &RowResult,
        setup: &Setup,
    ) -> Result<()> {
        let write_keys = |writer: &mut dyn TableWriter| {
            writer.text(&line.time)?;
            for cell in key {
                writer.text(cell)?;
            }
            if self.has_issue_column {
                writer.text(line.issue_text())?;
            }
            Result::Ok(())
        };

        write_keys(&mut *self.forecasts)?;
        if setup.forecaster.is_joint() {
            for _agent in &setup.experts.names {
                self.forecasts.number(result.forecasts[0])?;
            }
        } else {
            for &forecast in &result.forecasts {
                self.forecasts.number(forecast)?;
            }
        }
        if self.has_interval {
            for end in result.interval.unwrap_or([f64::NAN; 2]) {
                self.forecasts.number(end)?;
            }
        }
        for end in setup.bands.cells(&result.bands) {
            self.forecasts.number(end)?;
        }
        self.forecasts.end_row()?;

        let Some(history) = &mut self.history else {
            return Ok(());
        };
        let experts = &setup.experts;
        for (agent, weights) in result.weights.iter().enumerate() {
            for expert in experts.indices_in_table() {
                write_keys(&mut **history)?;
                if setup.forecaster.gossips() {
                    history.text(&experts.names[agent])?;
                }
                history.text(&experts.names[expert])?;
                history.number_row([weights[expert]])?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.forecasts.finish()?;
        self.history.map_or(Ok(()), |history| history.finish())
    }
}

/// Writes the final weight that each agent gives each of the table's experts, in each series.
/// Returns each expert's mean over those.
pub(super) fn write_weights(
    run: &mut Run,
    table: &Series,
    setup: &Setup,
    tracks: &mut Tracks,
) -> Result<Vec<f64>> {
    let fields = vec![
        series_field(table),
        Field::text("agent"),
        Field::text("expert"),
        Field::number("weight"),
    ];
    let mut writer = run.table(WEIGHTS, fields)?;

    // An expert that has left the table sleeps, so the others share all the weight.
    let experts = &setup.experts;
    let in_table = &experts.in_table;
    let agents = if setup.forecaster.is_joint() {
        vec![ALL_AGENTS.to_owned()]
    } else {
        setup.agents()
    };
    let lists = (tracks.count() * agents.len()) as f64;
    let mut means = vec![0.0; in_table.len()];

    for series in 0..tracks.count() {
        let key = &table.keys()[series];
        for (agent, weights) in agents.iter().zip(tracks.weights(series, in_table)) {
            for expert in experts.indices_in_table() {
                for cell in key {
                    writer.text(cell)?;
                }
                writer.text(agent)?;
                writer.text(&experts.names[expert])?;
                writer.number_row([weights[expert]])?;
                means[expert] += weights[expert] / lists;
            }
        }
    }
    writer.finish()?;
    Ok(means)
}
