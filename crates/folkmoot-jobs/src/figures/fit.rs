//! The figures of `fit`.

use folkmoot::detect::{ColumnModel, Gaussian, Model};
use folkmoot_report::{Axis, Chart, Figure, Mark, PALETTE, Series, colour, grid};

use super::{only, spread};

const COLUMNS_SHOWN: usize = 24;

pub(crate) fn figures(model: &Model) -> Vec<Option<Figure>> {
    let columns: Vec<&ColumnModel> = model
        .columns()
        .filter(|column| !column.laws.is_empty())
        .collect();
    let laws = |index: usize| {
        let ColumnModel { name, laws } = columns[index];
        let density = |(class, (name, law)): (usize, (&String, &Gaussian))| {
            let at = |z: f64| {
                (
                    law.mean() + z * law.deviation(),
                    (-0.5 * z * z).exp() / (law.deviation() * std::f64::consts::TAU.sqrt()),
                )
            };
            Series::new(
                name,
                colour(class),
                Mark::Line,
                (-35..=35).map(|tenths| at(f64::from(tenths) / 10.0)),
            )
        };
        let chart = Chart::new(
            Axis::linear(name),
            Axis::linear("density"),
            model
                .hypotheses()
                .iter()
                .zip(laws)
                .take(PALETTE.len())
                .enumerate()
                .map(density),
        );
        let caption = format!(
            "Its fitted law in each class.{}",
            only(COLUMNS_SHOWN, columns.len(), "columns in all")
        );
        Figure::new(
            &format!("laws-{}", index + 1),
            &format!("Column {name}"),
            &caption,
            chart.svg(),
        )
    };
    [separation(model)]
        .into_iter()
        .chain(spread(columns.len(), COLUMNS_SHOWN).map(laws))
        .collect()
}

fn separation(model: &Model) -> Option<Figure> {
    let (classes, agents) = (model.hypotheses(), model.agents());
    let pairs: Vec<(usize, usize)> = (1..classes.len())
        .flat_map(|b| (0..b).map(move |a| (a, b)))
        .take(28)
        .collect();
    let shown: Vec<usize> = spread(agents.len(), 10).collect();
    let cell = |row: usize, column: usize| {
        let ((a, b), own) = (
            pairs[row],
            agents[shown[column]]
                .columns
                .iter()
                .filter(|column| !column.laws.is_empty()),
        );
        // Bhattacharyya's distance D between independent Gaussians, as the gap √(8D) that equal ones would need.
        let distance = |ColumnModel { laws, .. }: &ColumnModel| {
            let (first, second) = (laws[a].deviation(), laws[b].deviation());
            let squares = first * first + second * second;
            0.25 * (laws[a].mean() - laws[b].mean()).powi(2) / squares
                + 0.5 * (0.5 * squares / (first * second)).ln()
        };
        let gap = (8.0 * own.map(distance).sum::<f64>()).abs().sqrt();
        (
            gap / 4.0,
            if gap < 10.0 {
                format!("{gap:.1}")
            } else {
                format!("{:.0}", gap.min(999.0))
            },
        )
    };
    let rows: Vec<String> = pairs
        .iter()
        .map(|&(a, b)| format!("{} / {}", classes[a], classes[b]))
        .collect();
    let names: Vec<String> = shown
        .iter()
        .map(|&agent| agents[agent].name.clone())
        .collect();
    let rest = only(shown.len(), agents.len(), "agents")
        + &only(
            pairs.len(),
            classes.len() * (classes.len() - 1) / 2,
            "pairs",
        );
    let caption = format!(
        "The gap between two classes in one reading, in standard deviations. Near 0, the agent needs its neighbours.{rest}"
    );
    Figure::new(
        "separation",
        "Which classes each agent can tell apart",
        &caption,
        grid(["", "agent"], &rows, &names, cell),
    )
}
