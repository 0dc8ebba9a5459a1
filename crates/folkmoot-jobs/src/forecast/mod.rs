//! `forecast`: experts' forecasts combined, centrally or at each agent of a graph.

mod options;
mod results;

use std::collections::HashSet;

use folkmoot::forecast::{Evaluation, ForecastError, Forecaster, Method, Ticket, regret_bounds};
use folkmoot::short_list;
use folkmoot_files::table::Series;

pub use self::options::{Learning, Options};
pub use self::results::{AgentResult, Baselines, BestConvex, BestExpert, Results, Wild, WildRow};
use crate::summary::{Run, counted};
use crate::{Error, Monitor, NetworkUsed, Result, Summary};

/// The wild rows that the summary lists.
const WILD_LISTED: usize = 100;

/// Writes `forecasts.csv` and `weights.csv`.
pub fn run(options: &Options, monitor: Monitor) -> Result<Summary<Results>> {
    // On one of the pool's threads, a large network's rounds start without a hand-over.
    rayon::scope(|_| run_here(options, monitor))
}

fn run_here(options: &Options, monitor: Monitor) -> Result<Summary<Results>> {
    let method = options.learning.settings().method().map_err(Error::input)?;
    let mut series = Series::open(&options.table, &options.reading, &[&options.outcome], None)?;
    let outcome_column = series.table.require(&options.outcome, "for --outcome")?;
    let columns = expert_columns(&series, &options.experts)?;
    let experts = series.names(&columns);
    let (forecaster, network) = build(method, &experts, options)?;
    let agents = if network.is_some() { experts.clone() } else { vec!["forecast".to_owned()] };
    let mut main = Scored { evaluation: Evaluation::new(&forecaster), forecaster };
    let central = network
        .as_ref()
        .map(|_| Forecaster::central(method, experts.len()))
        .transpose()
        .map_err(Error::input)?;
    let mut central = central
        .map(|forecaster| Scored { evaluation: Evaluation::without_baselines(&forecaster), forecaster });

    let inputs = options.network.files().chain([options.table.as_path()]);
    let mut run = Run::start("forecast", options.out.as_deref(), &["forecasts.csv", "weights.csv"], inputs)?;
    let mut forecasts = run.folder.csv("forecasts.csv")?;
    forecasts.text(series.time_name())?;
    forecasts.text_row(&agents)?;
    let (mut values, mut wild, mut softened) = (Vec::new(), Wild::default(), 0);
    while monitor.next_row(&mut series)? {
        values.clear();
        for &column in &columns {
            values.push(series.table.number(column)?);
        }
        let outcome = series.table.number(outcome_column)?;
        let located = |error: ForecastError| {
            series.table.cell_error(error.expert().map_or(outcome_column, |expert| columns[expert]), error)
        };
        let (ticket, wild_experts) = main.round(&values, outcome).map_err(located)?;
        central.as_mut().map(|central| central.round(&values, outcome)).transpose().map_err(located)?;
        forecasts.text(series.time())?;
        forecasts.number_row(ticket.forecasts().iter().copied())?;
        softened += ticket.softened() as u64;
        wild.rows += u64::from(!wild_experts.is_empty());
        if !wild_experts.is_empty() && wild.first.len() < WILD_LISTED {
            let experts = wild_experts.iter().map(|&expert| experts[expert].clone()).collect();
            wild.first.push(WildRow { row: series.table.row(), time: series.time().to_owned(), experts });
        }
    }
    forecasts.finish()?;
    write_weights(&run, &mut main.forecaster, &agents, &experts)?;

    let baselines = Baselines::new(&main.evaluation, &central.as_ref().unwrap_or(&main).evaluation, &experts);
    let agents: Vec<_> = agents
        .into_iter()
        .enumerate()
        .map(|(agent, name)| AgentResult::new(name, &main.evaluation, agent))
        .collect();
    let results = Results {
        rows: series.rows(),
        scored_rows: main.evaluation.rounds(),
        worse_than_mean: agents.iter().any(|agent| agent.is_worse_than(baselines.mean)),
        bounds: regret_bounds(&main.forecaster, &main.evaluation),
        method: method.settings(),
        settings: options.clone(),
        experts,
        agents,
        baselines,
        wild,
        softened,
        network,
    };
    run.notes.append(&mut series.table.notes);
    run.notes.extend(notes(&results));
    run.finish(results.headline(), results)
}

struct Scored {
    forecaster: Forecaster,
    evaluation: Evaluation,
}

impl Scored {
    /// Forecasts, learns and scores a round. Returns its ticket and the experts with wild signals.
    fn round(
        &mut self,
        forecasts: &[f64],
        outcome: f64,
    ) -> std::result::Result<(Ticket, Vec<usize>), ForecastError> {
        let ticket = self.forecaster.predict(forecasts)?;
        let wild = self.forecaster.observe(&ticket, outcome)?;
        self.evaluation.add(&ticket, outcome);
        Ok((ticket, wild))
    }
}

fn expert_columns(series: &Series, named: &[String]) -> Result<Vec<usize>> {
    let table = &series.table;
    if series.data().is_empty() {
        return Err(table.error("there are no columns of forecasts beside the time and the outcome"));
    } else if named.is_empty() {
        return Ok(series.data().to_vec());
    }
    let mut available: HashSet<usize> = series.data().iter().copied().collect();
    let column =
        |name: &String| match table.require(name, "for --experts")? {
            column if available.remove(&column) => Ok(column),
            _ => Err(table
                .error(format!("--experts names `{name}` twice, or it is the outcome, the time or ignored"))),
        };
    named.iter().map(column).collect()
}

fn build(method: Method, experts: &[String], options: &Options) -> Result<(Forecaster, Option<NetworkUsed>)> {
    let named = |error: ForecastError| match error {
        ForecastError::Network(error) => Error::input(error.with_names(experts)),
        other => Error::input(other),
    };
    if options.network.is_given() {
        Forecaster::check_networked(&method, experts.len()).map_err(named)?;
        let (policy, network) =
            options.network.policy(experts, options.reading.format.encoding.as_deref())?;
        Ok((Forecaster::networked(method, policy).map_err(named)?, Some(network)))
    } else if options.network.directed {
        Err(Error::input("--directed needs a --graph"))
    } else {
        Ok((Forecaster::central(method, experts.len()).map_err(named)?, None))
    }
}

fn write_weights(
    run: &Run,
    forecaster: &mut Forecaster,
    agents: &[String],
    experts: &[String],
) -> Result<()> {
    let mut table = run.folder.csv("weights.csv")?;
    table.text_row(["agent", "expert", "weight"])?;
    for (agent, weights) in agents.iter().zip(forecaster.weights()) {
        for (expert, weight) in experts.iter().zip(weights) {
            table.text(agent)?;
            table.text(expert)?;
            table.number_row([weight])?;
        }
    }
    table.finish()
}

fn notes(results: &Results) -> impl Iterator<Item = String> {
    let Results { rows, scored_rows, wild, softened, method, .. } = results;
    let wild_rows = short_list(wild.first.iter().map(|wild| wild.row));
    [
        (rows > scored_rows).then(|| format!("Not learnt from, for want of an outcome or of any forecast: {}.", counted(rows - scored_rows, "row"))),
        (wild.rows > 0).then(|| format!("Wild values were scored but not learnt from in {}: row {wild_rows}.", counted(wild.rows, "place"))),
        (*softened > 0).then(|| format!("Forecasts of exactly 0 or 1 were mixed as 0.01 or 0.99 in {}.", counted(*softened, "cell"))),
        method.horizon.filter(|horizon| scored_rows > horizon).map(|horizon| format!("There were {scored_rows} rounds, past --horizon {horizon}, so the rate was too high.")),
        (method.loss_bound.is_some() && results.bounds.is_empty()).then(|| {
            "No regret bound applies: they need --signal loss, no sleeping expert, and symmetric weights or a fixed rate.".to_owned()
        }),
    ]
    .into_iter()
    .flatten()
}
