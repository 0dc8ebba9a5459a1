//! The figures of `fit`.

use std::f64::consts::TAU;

use folkmoot::detect::Model;
use folkmoot::detect::likelihood::gaussian::{Gaussian, GaussianColumn, GaussianLikelihood};
use folkmoot_report::{Axis, Chart, Figure, Mark, PALETTE, Series, colour, grid};

use super::selection::{only, spread};

const COLUMNS_SHOWN: usize = 24;
const AGENTS_SHOWN: usize = 10;
/// Every pair of eight classes.
const PAIRS_SHOWN: usize = 28;
/// The gap between two classes, in deviations, whose cell has the full colour.
const CLEAR_GAP: f64 = 4.0;

/// The figures show a model's parameters, so a family has none until they are drawn here.
pub(crate) fn figures(model: &Model) -> Vec<Option<Figure>> {
    match model.likelihoods::<GaussianLikelihood>() {
        Some(agents) => gaussian_figures(model.hypotheses(), &agents),
        None => Vec::new(),
    }
}

fn gaussian_figures(classes: &[String], agents: &[&GaussianLikelihood]) -> Vec<Option<Figure>> {
    let mut figures = vec![separation(classes, agents)];

    let columns: Vec<&GaussianColumn> = agents.iter().copied().flat_map(fitted_columns).collect();
    let caption = format!(
        "Its fitted law in each class.{}",
        only(COLUMNS_SHOWN, columns.len(), "columns in all")
    );
    for index in spread(columns.len(), COLUMNS_SHOWN) {
        let column = columns[index];
        figures.push(Figure::new(
            &format!("laws-{}", index + 1),
            &format!("Column {}", column.name),
            &caption,
            densities(classes, column),
        ));
    }
    figures
}

/// An agent's columns, less those that give no evidence.
fn fitted_columns(agent: &GaussianLikelihood) -> impl Iterator<Item = &GaussianColumn> {
    let columns = agent.columns.iter();
    columns.filter(|column| !column.laws.is_empty())
}

fn densities(classes: &[String], column: &GaussianColumn) -> Option<String> {
    let mut curves = Vec::new();
    for (class, name) in classes.iter().enumerate().take(PALETTE.len()) {
        let points = density_curve(&column.laws[class]);
        curves.push(Series::new(name, colour(class), Mark::Line, points));
    }
    Chart::new(Axis::linear(&column.name), Axis::linear("density"), curves).svg()
}

/// The density out to 3.5 deviations on each side, where it meets the axis.
fn density_curve(law: &Gaussian) -> Vec<(f64, f64)> {
    let mut points = Vec::new();
    for tenths in -35..=35 {
        let deviations = f64::from(tenths) / 10.0;
        let reading = law.mean() + deviations * law.deviation();
        let density = (-0.5 * deviations * deviations).exp() / (law.deviation() * TAU.sqrt());
        points.push((reading, density));
    }
    points
}

/// A grid with a row per pair of classes and a column per agent.
fn separation(classes: &[String], agents: &[&GaussianLikelihood]) -> Option<Figure> {
    let all_pairs = (1..classes.len()).flat_map(|second| (0..second).map(move |at| (at, second)));
    let pairs: Vec<(usize, usize)> = all_pairs.take(PAIRS_SHOWN).collect();
    let pair_names: Vec<String> = pairs
        .iter()
        .map(|&(first, second)| format!("{} / {}", classes[first], classes[second]))
        .collect();

    let shown: Vec<&GaussianLikelihood> = spread(agents.len(), AGENTS_SHOWN)
        .map(|index| agents[index])
        .collect();
    let agent_names: Vec<String> = shown.iter().map(|agent| agent.name.clone()).collect();

    let cell = |row: usize, column: usize| {
        let (first, second) = pairs[row];
        let gap = gap(shown[column], first, second);
        // A cell has room for three characters.
        let text = if gap < 10.0 {
            format!("{gap:.1}")
        } else {
            format!("{:.0}", gap.min(999.0))
        };
        (gap / CLEAR_GAP, text)
    };

    let pair_count = classes.len() * (classes.len() - 1) / 2;
    let caption = format!(
        "The gap between two classes in one reading, in standard deviations. Near 0, the agent \
         needs its neighbours.{}{}",
        only(shown.len(), agents.len(), "agents"),
        only(pairs.len(), pair_count, "pairs")
    );
    Figure::new(
        "separation",
        "Which classes each agent can tell apart",
        &caption,
        grid(["", "agent"], &pair_names, &agent_names, cell),
    )
}

/// How far apart two unit Gaussians would be, if they were as easy to tell apart as these classes.
fn gap(agent: &GaussianLikelihood, first: usize, second: usize) -> f64 {
    // Bhattacharyya's distance D adds up over independent columns, and is gap²/8 for unit laws.
    let distance: f64 = fitted_columns(agent)
        .map(|column| bhattacharyya(&column.laws[first], &column.laws[second]))
        .sum();
    // Rounding can leave the distance between equal laws just below 0.
    (8.0 * distance).abs().sqrt()
}

fn bhattacharyya(first: &Gaussian, second: &Gaussian) -> f64 {
    let variances = first.deviation().powi(2) + second.deviation().powi(2);
    let from_means = 0.25 * (first.mean() - second.mean()).powi(2) / variances;
    let from_spreads = 0.5 * (0.5 * variances / (first.deviation() * second.deviation())).ln();
    from_means + from_spreads
}
