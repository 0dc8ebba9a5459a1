//! The figures of `fit`.

use std::f64::consts::TAU;

use folkmoot::detect::Model;
use folkmoot::detect::likelihood::gaussian::{Gaussian, GaussianColumn, GaussianLikelihood};
use folkmoot::detect::likelihood::tables::{TableColumn, TableLikelihood};
use folkmoot_report::{Axis, Chart, Figure, Mark, PALETTE, Part, Series, Table, colour, grid};

use super::selection::{only, spread};
use crate::held_out::{Figures, HeldOut};
use crate::phrases::percent;

const COLUMNS_SHOWN: usize = 24;
const AGENTS_SHOWN: usize = 10;
/// Every pair of eight classes.
const PAIRS_SHOWN: usize = 28;
const CLASSES_SHOWN: usize = 24;
/// The evidence in a row, in nats, whose cell has the full colour.
const CLEAR_EVIDENCE: f64 = 2.0;
/// The gap between two classes, in deviations, whose cell has the full colour.
const CLEAR_GAP: f64 = 4.0;

/// The figures show a model's parameters, so a family has none until they are drawn here.
pub(crate) fn parts(model: &Model, held_out: Option<&HeldOut>) -> Vec<Option<Part>> {
    let mut figures = Vec::new();
    if let Some(agents) = model.likelihoods::<TableLikelihood>() {
        figures = table_figures(model, &agents);
    } else if let Some(agents) = model.likelihoods::<GaussianLikelihood>() {
        figures = gaussian_figures(model, &agents);
    }

    let mut parts = vec![held_out.map(held_out_table).map(Part::Table)];
    parts.extend(figures.into_iter().map(|figure| figure.map(Part::Figure)));
    parts
}

fn held_out_table(held_out: &HeldOut) -> Table {
    let row =
        |name: &str, rows: usize, share| vec![name.to_owned(), rows.to_string(), percent(share)];
    let mut caption = format!(
        "{}. {}.",
        held_out.description(),
        held_out.lines().join(". ")
    );
    let mut rows = Vec::new();
    let share = match &held_out.figures {
        Figures::Classes {
            balanced_accuracy,
            recalls,
            ..
        } => {
            for class in recalls.iter().take(CLASSES_SHOWN) {
                rows.push(row(&class.name, class.rows, class.recall));
            }
            rows.push(row("all, balanced", held_out.rows, *balanced_accuracy));
            caption += &only(CLASSES_SHOWN, recalls.len(), "classes");
            "decided rightly"
        }
        Figures::Alarm {
            false_alarm_rate, ..
        } => {
            rows.push(row("normal", held_out.rows, *false_alarm_rate));
            "alarmed"
        }
    };
    Table {
        title: "On held-out rows".to_owned(),
        caption: caption.replace('`', ""),
        header: ["class", "rows", share].map(str::to_owned).to_vec(),
        keys: 1,
        rows,
    }
}

fn table_figures(model: &Model, agents: &[&TableLikelihood]) -> Vec<Option<Figure>> {
    let mut figures = Vec::new();
    if !model.guards().is_empty() {
        let evidence = |agent: usize, first: usize, second: usize| {
            let typical = &model.guards()[agent].typical;
            let lead = |truth: usize, other: usize| typical[truth][truth] - typical[truth][other];
            (0.5 * (lead(first, second) + lead(second, first))).max(0.0)
        };
        let meaning = "How far a training row puts its own class ahead of the other, on average, \
            in nats. Near 0, the agent adds little to what the others see.";
        figures.push(separation(model, meaning, CLEAR_EVIDENCE, evidence));
    }

    let columns = agents.iter().flat_map(|agent| &agent.columns);
    let columns: Vec<&TableColumn> = columns
        .filter(|column| !column.scores.level.knots().is_empty())
        .collect();
    let caption = format!(
        "What a reading adds to each class, allowing for the other columns. It is flat beyond \
         the ends. The column's spread and change add scores too.{}",
        only(COLUMNS_SHOWN, columns.len(), "columns in all")
    );
    for index in spread(columns.len(), COLUMNS_SHOWN) {
        let column = columns[index];
        figures.push(Figure::new(
            &format!("scores-{}", index + 1),
            &format!("Column {}", column.name),
            &caption,
            level_scores(model.hypotheses(), column),
        ));
    }
    figures
}

fn level_scores(classes: &[String], column: &TableColumn) -> Option<String> {
    let mut lines = Vec::new();
    for (class, name) in classes.iter().enumerate().take(PALETTE.len()) {
        let table = &column.scores.level;
        let knots = table.knots().iter().enumerate();
        let points = knots.map(|(index, &knot)| (knot, table.scores(index)[class]));
        lines.push(Series::new(name, colour(class), Mark::Line, points));
    }
    Chart::new(Axis::linear(&column.name), Axis::linear("score"), lines).svg()
}

fn gaussian_figures(model: &Model, agents: &[&GaussianLikelihood]) -> Vec<Option<Figure>> {
    let classes = model.hypotheses();
    let meaning = "The gap between two classes in one reading, in standard deviations. Near 0, \
                   the agent needs its neighbours.";
    let gap = |agent: usize, first, second| gap(agents[agent], first, second);
    let mut figures = vec![separation(model, meaning, CLEAR_GAP, gap)];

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

/// A grid with a row per pair of classes and a column per agent. `gap` takes an agent and two
/// classes, and a cell has the full colour when it is `clear`.
fn separation(
    model: &Model,
    meaning: &str,
    clear: f64,
    gap: impl Fn(usize, usize, usize) -> f64,
) -> Option<Figure> {
    let classes = model.hypotheses();
    let agents = model.agents();
    let all_pairs = (1..classes.len()).flat_map(|second| (0..second).map(move |at| (at, second)));
    let pairs: Vec<(usize, usize)> = all_pairs.take(PAIRS_SHOWN).collect();
    let pair_names: Vec<String> = pairs
        .iter()
        .map(|&(first, second)| format!("{} / {}", classes[first], classes[second]))
        .collect();

    let shown: Vec<usize> = spread(agents.len(), AGENTS_SHOWN).collect();
    let agent_names: Vec<String> = shown
        .iter()
        .map(|&agent| agents[agent].name().to_owned())
        .collect();

    let cell = |row: usize, column: usize| {
        let (first, second) = pairs[row];
        let gap = gap(shown[column], first, second);
        // A cell has room for three characters.
        let text = if gap < 10.0 {
            format!("{gap:.1}")
        } else {
            format!("{:.0}", gap.min(999.0))
        };
        (gap / clear, text)
    };

    let pair_count = classes.len() * (classes.len() - 1) / 2;
    let caption = format!(
        "{meaning}{}{}",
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
