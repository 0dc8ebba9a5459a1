//! `forecast`: experts' forecasts combined, centrally or at each agent of a graph.

mod book;
mod chunk;
mod options;
mod results;
mod scored;
mod scores;
mod setup;

use folkmoot::short_list;
use folkmoot_files::results::TableWriter;
use folkmoot_files::table::Series;
use rayon::prelude::*;

use self::book::Book;
use self::chunk::{Chunk, Findings};
pub use self::options::{Learning, Options};
pub use self::results::{ChangedOutcome, Listed, Results, ResumedForecast, SeriesResult, WildRow};
pub use self::scores::{AgentResult, Baselines, BestConvex, BestExpert, Scores};
pub(crate) use self::setup::build;
use self::setup::{Delay, Saved, Setup};
use crate::context::Context;
use crate::hosts::{self, Hosts, Plan, Task};
use crate::phrases::counted;
use crate::resume::MOST_REMEMBERED;
use crate::run::Run;
use crate::{ByName, Error, Monitor, Result, Summary};
use folkmoot_files::results::{Field, Kind};

/// Above this many agents, averaging all their weights for a figure would cost as much as the run.
pub(crate) const AVERAGED_AGENTS: usize = 100;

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
    if hosts.is_some() && !options.network.is_given() {
        return Err(Error::input(
            "--live needs a --graph or --weights, since a central forecaster has no agents",
        ));
    } else if hosts.is_some() && (options.resuming.state.is_some() || !options.by.is_empty()) {
        return Err(Error::input(
            "--live starts its agents afresh, on one series; drop --state and --by",
        ));
    }
    // On one of the pool's threads, a large network's rounds start without a hand-over.
    let context = context.into();
    rayon::scope(|_| run_here(options, context, hosts))
}

fn run_here(
    options: &Options,
    context: Context,
    hosts: Option<&dyn Hosts>,
) -> Result<Summary<Results>> {
    let monitor = context.monitor;
    let method = options.learning.settings().method().map_err(Error::input)?;
    let state = options.resuming.lock("forecast")?;
    let saved: Option<Saved> = state
        .as_ref()
        .map(|file| file.load())
        .transpose()?
        .flatten();
    let (setup, mut series) = Setup::new(options, method, saved.as_ref().zip(state.as_ref()))?;
    let inputs = options.network.files().chain(options.table.path());
    let mut run = Run::start(
        "forecast",
        context,
        options.out.as_deref(),
        &["forecasts.csv", "weights.csv"],
        inputs,
    )?;
    run.keep_clear_of(state.as_ref())?;
    let (bounded, mut books) = (
        saved.is_none() && matches!(setup.delay, Delay::Rounds(0)),
        Vec::new(),
    );
    if let Some((saved, file)) = saved.zip(state.as_ref()) {
        for book in saved.series {
            if series.add_key(book.key.clone()) != books.len() {
                return Err(file.damaged("a series is there twice"));
            }
            books.push(
                Book::restore(
                    &setup.forecasters,
                    &setup.experts,
                    setup.header.remember,
                    book,
                )
                .map_err(|error| file.damaged(error))?,
            );
        }
    }

    if let Some((hosts, policy)) = hosts.zip(setup.forecasters[0].policy()) {
        run.notes.push(hosts::note(policy.agents()));
        let task = Task::Forecast {
            settings: method.settings(),
            outcome: "outcome".into(),
        };
        books.push(Book::new(&setup.forecasters, None));
        books[0].scored[0].hosted = Some(hosts.forecaster(&Plan {
            agents: setup.agents(),
            policy: policy.clone(),
            task,
        })?);
    }

    let agents = setup.agents();
    let mut table = run.table(
        "forecasts.csv",
        vec![
            Field::new("time", Kind::Text, [series.time_name()]),
            Field::new("series", Kind::Text, series.key_names()),
            Field::new("forecasts", Kind::Number, &agents),
        ],
    )?;
    let findings = replay(
        &mut series,
        &setup,
        &mut books,
        state.as_ref().map(|_| setup.header.remember),
        table.as_mut(),
        !options.no_report,
        monitor,
    )?;
    table.finish()?;
    write_weights(&mut run, &series, &setup, &mut books)?;

    let (keys, key_names) = (series.keys(), series.key_names());
    let describe = |(book, key): (&Book, &Vec<String>)| SeriesResult {
        key: ByName(key_names.iter().cloned().zip(key.iter().cloned()).collect()),
        scores: Scores::new(book, &agents, &setup.experts, bounded),
    };
    let each: Vec<SeriesResult> = books
        .par_iter()
        .zip(keys)
        .filter(|(book, _)| book.rows > 0)
        .map(describe)
        .collect();
    let mut results = Results {
        overall: Scores::pooled(&each.iter().map(|series| &series.scores).collect::<Vec<_>>()),
        experts: setup
            .experts
            .iter()
            .zip(&setup.columns)
            .filter_map(|(name, column)| column.and(Some(name.clone())))
            .collect(),
        series: if options.by.is_empty() {
            Vec::new()
        } else {
            each
        },
        wild: findings.wild,
        softened: findings.softened,
        state: None,
        method: method.settings(),
        network: setup.network,
        settings: options.clone(),
    };
    let mut used = serde_json::json!(results.method);
    results.network.iter().for_each(|network| {
        (used["weights"], used["seed"]) = (network.weights.clone().into(), network.seed.into())
    });
    run.report(options, used, || {
        let shown = books
            .iter()
            .zip(keys)
            .find_map(|(book, key)| Some((book.recorder.as_ref()?, key)));
        let figures = |(recorder, key): (&crate::figures::forecast::Recorder, &Vec<String>)| {
            let own = results
                .series
                .iter()
                .find(|series| series.key.0.iter().map(|(_, cell)| cell).eq(key));
            recorder.figures(
                &results,
                own.map_or(&results.overall, |own| &own.scores),
                &setup.experts,
                own.map(|_| key.join(", ")),
            )
        };
        shown.map(figures).unwrap_or_default()
    });
    if let Some(file) = state {
        let mut resumed = ResumedForecast {
            changed_outcomes: findings.changed,
            ..ResumedForecast::default()
        };
        let mut saved = Saved {
            header: setup.header,
            experts: setup.experts,
            series: Vec::new(),
        };
        for (book, key) in books.into_iter().zip(keys) {
            resumed.late_outcomes += book.late_outcomes;
            let (counts, abandoned, book) = book
                .save(key.clone(), &saved.experts)
                .map_err(Error::input)?;
            resumed.rows.add(counts);
            resumed.abandoned_rows += abandoned;
            saved.series.push(book);
        }
        run.notes.extend(resumed.rows.notes(series.has_time()));
        (run.state, results.state) = (Some(file.stage(&saved)?), Some(resumed));
    }
    run.notes.extend(series.table.notes.drain(..));
    run.notes.extend(setup.notes);
    run.notes.extend(notes(&results));
    run.finish(results.headline(), results)
}

/// Takes every row. While one chunk is worked out, the next is read.
fn replay(
    series: &mut Series,
    setup: &Setup,
    books: &mut Vec<Book>,
    remember: Option<usize>,
    table: &mut dyn TableWriter,
    mut record: bool,
    monitor: Monitor,
) -> Result<Findings> {
    let (mut chunk, mut findings) = (Chunk::read(series, setup, monitor)?, Findings::default());
    while !chunk.is_empty() {
        setup
            .check_memory(series.keys().len())
            .map_err(|message| series.table.error(message))?;
        books.resize_with(series.keys().len(), || {
            Book::new(&setup.forecasters, remember)
        });
        if std::mem::take(&mut record) {
            books[chunk.first_series()].recorder = Some(Default::default());
        }
        let (shown, next) = rayon::join(
            || chunk.work_out(books),
            || Chunk::read(series, setup, monitor),
        );
        chunk.write(shown, series, setup, table, &mut findings)?;
        if books.iter().map(Book::held).sum::<usize>() * (2 * setup.experts.len() + 8)
            > MOST_REMEMBERED
        {
            return Err(series.table.error(format!(
                "over {MOST_REMEMBERED} numbers would be kept; lower --remember or --delay"
            )));
        }
        chunk = next?;
    }
    Ok(findings)
}

fn write_weights(run: &mut Run, series: &Series, setup: &Setup, books: &mut [Book]) -> Result<()> {
    let agents = setup.agents();
    let mut table = run.table(
        "weights.csv",
        vec![
            Field::new("series", Kind::Text, series.key_names()),
            Field::text("agent"),
            Field::text("expert"),
            Field::number("weight"),
        ],
    )?;
    let present: Vec<bool> = setup.columns.iter().map(Option::is_some).collect();
    for (book, key) in books.iter_mut().zip(series.keys()) {
        for (agent, weights) in agents.iter().zip(book.scored[0].weights(&present)) {
            for ((expert, weight), _) in setup
                .experts
                .iter()
                .zip(weights)
                .zip(&present)
                .filter(|(_, present)| **present)
            {
                key.iter()
                    .chain([agent, expert])
                    .try_for_each(|name| table.text(name))?;
                table.number_row([weight])?;
            }
        }
    }
    table.finish()
}

fn notes(results: &Results) -> impl Iterator<Item = String> {
    let Results {
        overall:
            Scores {
                rows,
                scored_rows,
                bounds,
                ..
            },
        series,
        wild,
        softened,
        method,
        state,
        ..
    } = results;
    let ResumedForecast {
        rows: counts,
        late_outcomes,
        abandoned_rows,
        changed_outcomes: changed,
    } = state.clone().unwrap_or_default();
    let unscored = rows - scored_rows - counts.skipped_rows;
    let longest = series
        .iter()
        .map(|series| series.scores.scored_rows)
        .max()
        .unwrap_or(*scored_rows);
    let changes = short_list(changed.first.iter().map(|change| {
        format!(
            "row {} from {} to {}",
            change.row, change.learnt, change.now
        )
    }));
    [
        (unscored > 0).then(|| format!("Not learnt from, for want of an outcome or of any forecast: {}.", counted(unscored, "row"))),
        (late_outcomes > 0).then(|| format!("Outcomes have now come for {} forecast earlier.", counted(late_outcomes, "row"))),
        (abandoned_rows > 0).then(|| format!("Forgotten before any outcome came: {}.", counted(abandoned_rows, "row"))),
        (changed.rows > 0).then(|| format!("Outcomes changed after they were taken, and the first ones stand in what was learnt: {changes}.")),
        (wild.rows > 0).then(|| format!("Wild values were scored but not learnt from, at {}.", short_list(wild.first.iter().map(|wild| &wild.time)))),
        (*softened > 0).then(|| format!("Forecasts of exactly 0 or 1 were mixed as 0.01 or 0.99 in {}.", counted(*softened, "cell"))),
        method.horizon.filter(|&horizon| longest > horizon).map(|horizon| format!("There were {longest} rounds, past --horizon {horizon}, so the rate was too high.")),
        (method.loss_bound.is_some() && bounds.is_empty() && series.iter().all(|series| series.scores.bounds.is_empty())).then(|| {
            "No regret bound applies: they need --signal loss, one run with no delay or sleeping, and symmetric weights or a fixed rate.".to_owned()
        }),
    ]
    .into_iter()
    .flatten()
}
