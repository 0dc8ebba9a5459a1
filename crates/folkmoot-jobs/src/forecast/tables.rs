//! The result tables of `forecast`.

use folkmoot_files::Result;
use folkmoot_files::results::{Field, Kind, TableWriter};
use folkmoot_files::table::Series;

use super::setup::Setup;
use super::tracks::Tracks;
use crate::run::Run;

const FORECASTS: &str = "forecasts.csv";
const WEIGHTS: &str = "weights.csv";
pub(super) const NAMES: [&str; 2] = [FORECASTS, WEIGHTS];

/// The columns that say which series a row belongs to. There are none without `by`.
fn series_field(table: &Series) -> Field {
    Field::new("series", Kind::Text, table.key_names())
}

/// Starts the table with a row for each of the input's.
pub(super) fn start_forecasts(
    run: &mut Run,
    table: &Series,
    setup: &Setup,
) -> Result<Box<dyn TableWriter>> {
    let fields = vec![
        Field::new("time", Kind::Text, [table.time_name()]),
        series_field(table),
        Field::new("forecasts", Kind::Number, setup.agents()),
    ];
    run.table(FORECASTS, fields)
}

/// Writes the final weight that each agent gives each of the table's experts, in each series.
pub(super) fn write_weights(
    run: &mut Run,
    table: &Series,
    setup: &Setup,
    tracks: &mut Tracks,
) -> Result<()> {
    let fields = vec![
        series_field(table),
        Field::text("agent"),
        Field::text("expert"),
        Field::number("weight"),
    ];
    let mut writer = run.table(WEIGHTS, fields)?;

    // An expert that has left the table sleeps, so the others share all the weight.
    let experts = &setup.experts;
    let in_table: Vec<bool> = experts.columns.iter().map(Option::is_some).collect();
    let agents = setup.agents();

    for series in 0..tracks.count() {
        let key = &table.keys()[series];
        for (agent, weights) in agents.iter().zip(tracks.weights(series, &in_table)) {
            for expert in (0..in_table.len()).filter(|&expert| in_table[expert]) {
                for cell in key {
                    writer.text(cell)?;
                }
                writer.text(agent)?;
                writer.text(&experts.names[expert])?;
                writer.number(weights[expert])?;
                writer.end_row()?;
            }
        }
    }
    writer.finish()
}
