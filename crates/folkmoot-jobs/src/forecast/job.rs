//! A run of `forecast`, from its options to its summary.

use folkmoot::forecast::scores::Scores;
use folkmoot::{Setting, message};
use folkmoot_files::results::TableWriter;
use folkmoot_files::table::{KeptRows, Series};
use folkmoot_files::{Error, Result};
use rayon::prelude::*;
use serde_json::json;

use super::chunk::{Chunk, Findings};
use super::options::Options;
use super::results::{Results, SeriesResult};
use super::setup::Setup;
use super::state::SavedForecast;
use super::table::Delay;
use super::tracks::Tracks;
use super::{notes, remote, tables};
use crate::context::Context;
use crate::figures::forecast::Figures;
use crate::hosts::{self, Hosts};
use crate::monitor::Monitor;
use crate::resume::{MAX_REMEMBERED, check_times_go_on};
use crate::run::{Outputs, Run};
use crate::summary::{ByName, Summary};

/// Writes `forecasts.csv` and `weights.csv`.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    run_on(options, context, None)
}

/// The same, with the agents on hosts if there are any.
pub fn run_on<'a>(
    options: &Options,
    context: impl Into<Context<'a>>,
    hosts: Option<&dyn Hosts>,
) -> Result<Summary<Results>> {
    if hosts.is_some() {
        remote::check_options(options)?;
    }

    // On one of the pool's threads, a large network's rounds start without a hand-over.
    let context = context.into();
    rayon::scope(|_| run_in_pool(options, context, hosts))
}

fn run_in_pool(
    options: &Options,
    context: Context,
    hosts: Option<&dyn Hosts>,
) -> Result<Summary<Results>> {
    // Check everything that can be checked before the first row.
    let monitor = context.monitor;
    let settings = options.learning.settings(options.network.is_given());
    let method = settings.method().map_err(Error::input)?;
    let state_file = options.resuming.lock("forecast")?;
    let earlier = SavedForecast::load(state_file.as_ref())?;

    let inputs = options.network.files().chain(options.table.path());
    let outputs = Outputs {
        command: "forecast",
        out: options.out.as_deref(),
        files: &tables::NAMES,
        no_report: options.no_report,
    };
    let mut run = Run::start(outputs, context, inputs)?;
    run.check_state_is_not_a_result(state_file.as_ref())?;
    let (setup, mut table) = Setup::open(options, method, earlier.as_ref(), monitor)?;

    // The theory's regret bounds assume a fresh start, and each outcome before the next forecast.
    let bounds_apply = earlier.is_none() && setup.delay == Delay::Rounds(0);

    // Each series has a track: what it has learnt, and the reader of its rows.
    let keeps_state = state_file.is_some();
    let mut tracks = Tracks::new(&setup, &table, keeps_state)?;
    if let Some(earlier) = earlier {
        tracks.resume(earlier, &setup, &mut table)?;
    }
    if let Some(hosts) = hosts {
        tracks.run_on(remote::start(hosts, &setup)?);
        run.notes.push(hosts::note(setup.forecaster.agents()));
    }

    // Forecast every row.
    let mut forecasts = tables::start_forecasts(&mut run, &table, &setup)?;
    let mut findings = replay(
        options,
        &setup,
        &mut table,
        &mut tracks,
        &mut *forecasts,
        monitor,
    )?;
    forecasts.finish()?;
    tables::write_weights(&mut run, &table, &setup, &mut tracks)?;

    // Score and report, and then stage the state, which `finish` commits after the results.
    let each_series = score_series(&setup, &table, &tracks, bounds_apply);
    let changed_outcomes = std::mem::take(&mut findings.changed_outcomes);
    notes::on_scales(&mut run.notes, &findings.scales, &setup.experts);
    let mut results = gather_results(options, &setup, each_series, findings);
    report(&mut run, &results, &setup, &table, &tracks);
    if let Some(file) = state_file {
        let (saved, mut row_summary) = tracks.save(&setup, table.keys())?;
        check_times_go_on(row_summary.rows, &table)?;
        row_summary.changed_outcomes = changed_outcomes;
        results.state = Some(row_summary);
        run.state = Some(file.stage(&saved)?);
    }

    notes::add_all(&mut run.notes, &results, &setup, &table);
    run.finish(results.headline(), results)
}

/// Takes every row, and writes its forecasts. While one chunk is worked out, the next is read.
fn replay(
    options: &Options,
    setup: &Setup,
    table: &mut Series,
    tracks: &mut Tracks,
    forecasts: &mut dyn TableWriter,
    monitor: Monitor,
) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut kept = KeptRows::default();
    let mut chunk = Chunk::read(table, &mut kept, setup, monitor)?;

    // The report shows the series of the first row.
    if !options.no_report {
        tracks.recorded = chunk.first_series();
    }

    while !chunk.is_empty() {
        setup.check_memory(table)?;
        tracks.start_up_to(table.keys().len());

        let (worked_out, next) = rayon::join(
            || chunk.work_out(tracks),
            || Chunk::read(table, &mut kept, setup, monitor),
        );

        // This chunk's errors come before any in reading the next.
        chunk.write(worked_out, table, setup, forecasts, &mut findings)?;
        check_rounds_held(tracks, setup, table)?;
        chunk = next?;
    }
    Ok(findings)
}

fn check_rounds_held(tracks: &Tracks, setup: &Setup, table: &Series) -> Result<()> {
    // A forecast for each expert and each agent, and a few numbers besides.
    let numbers_per_round = 2 * setup.experts.names.len() + 8;
    if tracks.rounds_held() * numbers_per_round <= MAX_REMEMBERED {
        return Ok(());
    }
    Err(table.table.error(message!(
        "over {MAX_REMEMBERED} numbers would be kept; lower ",
        Setting::named("remember"),
        " or ",
        Setting::named("delay")
    )))
}

/// The scores of each series that has rows in this table.
fn score_series(
    setup: &Setup,
    table: &Series,
    tracks: &Tracks,
    bounds_apply: bool,
) -> Vec<SeriesResult> {
    let agents = setup.agents();
    let key_names = table.key_names();
    let keys = table.keys();
    let bounded = if bounds_apply {
        Some(&setup.forecaster)
    } else {
        None
    };

    let score = |series: usize| {
        let scorecard = tracks.scorecard(series);
        if scorecard.rows() == 0 {
            return None;
        }
        let key = key_names.iter().cloned().zip(keys[series].iter().cloned());
        Some(SeriesResult {
            key: ByName(key.collect()),
            scores: scorecard.scores(&agents, &setup.experts.names, bounded),
        })
    };

    // The best convex combination takes a solver for each series.
    let all_series = (0..tracks.count()).into_par_iter();
    all_series.filter_map(score).collect()
}

fn report(run: &mut Run, results: &Results, setup: &Setup, table: &Series, tracks: &Tracks) {
    let mut used = json!(results.method);
    if let Some(network) = &results.network {
        used["weights"] = json!(network.weights);
        used["seed"] = json!(network.seed);
    }

    run.report(&results.settings, used, || {
        let Some((series, recorder)) = tracks.recorder() else {
            return Vec::new();
        };
        let key = &table.keys()[series];
        Figures::new(results, recorder, &setup.experts.names, key).all()
    });
}

/// The results, apart from what became of the state.
fn gather_results(
    options: &Options,
    setup: &Setup,
    mut each_series: Vec<SeriesResult>,
    findings: Findings,
) -> Results {
    let all: Vec<&Scores> = each_series.iter().map(|series| &series.scores).collect();
    let overall = Scores::pooled(&all);

    // Without `by`, the one series would only repeat the overall scores.
    if options.by.is_empty() {
        each_series.clear();
    }
    Results {
        overall,
        experts: setup.experts.in_table().map(str::to_owned).collect(),
        series: each_series,
        outliers: findings.outliers,
        softened: findings.softened,
        state: None,
        method: setup.forecaster.method().settings(),
        network: setup.network.clone(),
        settings: options.clone(),
    }
}
