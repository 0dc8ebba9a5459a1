//! A run on point forecasts, from its options to its summary.

use folkmoot::forecast::{ReplayCounts, Rule};
use folkmoot::{Setting, message};
use folkmoot_files::state::StagedState;
use folkmoot_files::table::{Table, Truth};
use folkmoot_files::{Error, Input, Result};
use serde_json::json;

use super::gathering::{assumption, gather};
use super::headline::headline;
use super::kept_options::KeptOptions;
use super::methods::Methods;
use super::options::Options;
use super::pass::{Inputs, Pass};
use super::results::{Results, ResumedForecast};
use super::state::{Contents, Store, write_contents, write_ledger};
use super::truth::UnreadTruth;
use super::{notes, remote, tables};
use crate::context::Context;
use crate::figures::forecast::{Subject, parts};
use crate::hosts::{self, Hosts};
use crate::resume::check_times_go_on;
use crate::run::{Outputs, Run};
use crate::summary::Summary;

/// `table` is the options' table at its header.
pub(super) fn run(
    options: &Options,
    context: Context,
    hosts: Option<&dyn Hosts>,
    store: Option<Store>,
    table: Table,
) -> Result<Summary<Results>> {
    if hosts.is_some() {
        remote::check_options(options)?;
    }

    // On one of the pool's threads, a large network's rounds start without a hand-over.
    rayon::scope(|_| run_in_pool(options, context, hosts, store, table))
}

fn run_in_pool(
    given: &Options,
    context: Context,
    hosts: Option<&dyn Hosts>,
    store: Option<Store>,
    table: Table,
) -> Result<Summary<Results>> {
    // Check everything that can be checked before the first row.
    let monitor = context.monitor;
    let earlier = store.as_ref().map(Store::load).transpose()?.flatten();
    let mut options = match &earlier {
        Some(earlier) => earlier.saved.options.fill(given),
        None => given.clone(),
    };
    let mut truth = open_truth(&mut options)?;
    let options = &options;
    if options.outcome.is_empty() {
        let setting = Setting::named("outcome");
        return Err(Error::input(message!(
            setting,
            " must name a column, the one with the values that were forecast"
        )));
    }
    let methods = Methods::new(options).map_err(Error::input)?;
    check_sharing(options, &methods)?;
    let mut run = start_run(options, context)?;
    run.check_state_is_not_a_result(store.as_ref().map(|store| &store.file))?;

    // Forecast every row.
    let mut for_table = options.clone();
    if let Some(truth) = &mut truth {
        for_table.reading = options.reading.beside_truth(&table, &mut truth.table)?;
    }
    let inputs = Inputs {
        options: &for_table,
        methods: &methods,
        issued_is_saved: given.issue.issued.is_none(),
        store: store.as_ref(),
        hosts,
        monitor,
    };
    let mut pass = Pass::over_table(inputs, table, truth, earlier, &mut run)?;
    if hosts.is_some() {
        run.notes.push(hosts::note(pass.setup.forecaster.experts()));
    }

    // Stage the state, which `finish` commits after the results.
    let mut counts = None;
    if let Some(store) = store {
        let (staged, of_rows) = stage(store, &mut pass, options)?;
        run.state = Some(staged);
        counts = Some(of_rows);
    }

    let results = conclude(&mut run, &mut pass, options, counts)?;
    report(&mut run, &results, &pass);
    notes::add_all(&mut run.notes, &results, &pass);
    let summary = run.finish(headline(&results), results)?;
    let has_state = counts.is_some();
    if !has_state && hosts.is_none() {
        pass.tracks.drop_aside();
    }
    Ok(summary)
}

/// Opens the table of outcomes if there is one, and has the options name its column.
fn open_truth(options: &mut Options) -> Result<Option<UnreadTruth>> {
    let Some(input) = &options.truth else {
        return Ok(None);
    };
    let table = Truth::open(input, &options.reading)?;
    let named = Some(options.outcome.as_str()).filter(|name| !name.is_empty());
    let column = Truth::outcome_column(&table, named)?;
    options.outcome.clone_from(&table.columns()[column]);
    let reading = options.reading.clone();
    Ok(Some(UnreadTruth { table, reading }))
}

fn check_sharing(options: &Options, methods: &Methods) -> Result<()> {
    let rule = methods.own.settings().rule;
    if !options.share_weights || rule == Rule::Auto {
        return Ok(());
    }
    Err(Error::input(message!(
        Setting::switch("share_weights"),
        " works only with ",
        Setting::text("rule", Rule::Auto),
        ", and the rule is `{rule}`",
    )))
}

fn start_run(options: &Options, context: Context) -> Result<Run> {
    let truth = options.truth.as_ref().and_then(Input::path);
    let tables = options.table.path().into_iter().chain(truth);
    let inputs = options.network.files().chain(tables);
    let outputs = Outputs {
        command: "forecast",
        out: options.out.as_deref(),
        files: tables::names(options),
        no_report: options.no_report,
    };
    Run::start(outputs, context, inputs)
}

/// Writes the state, and says what became of the rows.
fn stage(store: Store, pass: &mut Pass, options: &Options) -> Result<(StagedState, ReplayCounts)> {
    let rule = pass.setup.forecaster.method().settings().rule;
    let contents = Contents {
        header: pass.setup.header.clone(),
        options: KeptOptions::new(options, rule, &pass.table),
        experts: pass.setup.experts.names.clone(),
        series: pass.tracks.count(),
    };
    store.file.stage_records(store.database, |database| {
        let counts = pass.tracks.save(database, pass.table.keys())?;
        check_times_go_on(counts.rows, &pass.table)?;
        write_contents(database, &contents, &pass.score)?;
        if let Some(ledger) = &pass.ledger {
            write_ledger(database, ledger)?;
        }
        Ok(counts)
    })
}

/// Learns the last outcomes, writes the final weights, and gathers the results.
fn conclude(
    run: &mut Run,
    pass: &mut Pass,
    options: &Options,
    counts: Option<ReplayCounts>,
) -> Result<Results> {
    pass.tracks.catch_up()?;
    let found = pass.tracks.take_findings(pass.table.keys());
    pass.findings.add(found, &pass.setup.experts.names);
    let weights = tables::write_weights(run, &pass.table, &pass.setup, &mut pass.tracks)?;

    let assumed = run.worded(&assumption(pass));
    let mut results = gather(pass, options, &weights, assumed);
    results.state = counts.map(|counts| ResumedForecast {
        counts,
        changed_outcomes: pass.findings.changed_outcomes.clone(),
    });
    Ok(results)
}

fn report(run: &mut Run, results: &Results, pass: &Pass) {
    let mut used = json!(results.method);
    if let Some(network) = &results.network {
        used["weights"] = json!(network.weights);
        used["seed"] = json!(network.seed);
    }

    run.assumed = Some(results.assumed.clone());
    run.report(&results.settings, used, || {
        let Some((series, recorder)) = pass.tracks.recorder() else {
            return Vec::new();
        };
        parts(&Subject {
            results,
            table: &pass.table,
            experts: &pass.setup.experts.names,
            key: &pass.table.keys()[series],
            recorder,
        })
    });
}
