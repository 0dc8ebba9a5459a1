//! `simulate`: each agent's error in a study, by Monte Carlo.

mod plain;
mod rare;
mod results;
mod workers;

use std::ops::Range;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use folkmoot::simulate::SimulateError;
use folkmoot_files::Input;
use folkmoot_files::study::Study;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::results::{PlainDetail, RareDetail, Results, RunResult};
use self::workers::Order;
pub use self::workers::{Deliver, Workers, run_trials};
use crate::context::Context;
use crate::figures::study::{Curves, StudyFigures, log10_mean, quick_theory};
use crate::run::Run;
use crate::study::{OpenStudy, StudyRun};
use crate::{Error, Monitor, Result, Summary};

const MOST_TRIALS: u64 = 1_000_000_000_000;
const MOST_THREADS: usize = 1024;
/// About the seconds between reports of progress, and so the wait for a run to stop.
const WAVE_SECONDS: f64 = 0.5;

/// How errors are estimated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Count errors at every step
    #[default]
    Plain,
    /// Importance sampling at the last step, for errors too small to count
    Rare,
}

/// The options of `simulate`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The study file
    pub study: Input<Study>,
    /// How errors are estimated (default plain)
    #[arg(long)]
    pub method: Option<Method>,
    /// The number of trials, in place of the study's
    #[arg(long, value_name = "N")]
    pub trials: Option<u64>,
    /// The seed of the trials, in place of the study's. Random graphs and weights keep theirs
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The number of threads, which does not change the result (default all cores)
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// Report on these agents only, which saves work and space on a large network
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub agents: Vec<String>,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The folder for the results (default results/simulate)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

/// Writes `errors.csv`. If the monitor cancels once some trials are done, they are written, and marked as partial.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    run_on(options, context, None)
}

/// The same, with the trials run by workers if there are any.
pub fn run_on<'a>(
    options: &Options,
    context: impl Into<Context<'a>>,
    workers: Option<&dyn Workers>,
) -> Result<Summary<Results>> {
    let context = context.into();
    let run = || run_here(options, context, workers);
    match options.threads {
        Some(threads) => on_threads(threads, run),
        None => run(),
    }
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if !(1..=MOST_THREADS).contains(&threads) {
        return Err(Error::input(format!(
            "--threads must be from 1 to {MOST_THREADS}, not {threads}"
        )));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::system(format!("cannot start {threads} threads: {error}")))?
        .install(work)
}

fn run_here(
    options: &Options,
    context: Context,
    workers: Option<&dyn Workers>,
) -> Result<Summary<Results>> {
    let monitor = context.monitor;
    let open = OpenStudy::read(&options.study, options.encoding.as_deref())?;
    let (trials, seed) = (
        options.trials.unwrap_or(open.study.trials),
        options.seed.unwrap_or(open.study.seed),
    );
    if !(1..=MOST_TRIALS).contains(&trials) {
        return Err(Error::input(format!(
            "there must be 1 to {MOST_TRIALS} trials, not {trials}"
        )));
    }
    let (chosen, policies) = (
        open.chosen_agents(&options.agents)?,
        open.policies(&[open.last_truth()?])?,
    );
    let runs = open.runs(&policies)?;
    let mut run = Run::start(
        "simulate",
        context,
        options.out.as_deref(),
        &["errors.csv"],
        open.files().iter().map(PathBuf::as_path),
    )?;
    let method = options.method.unwrap_or_default();
    let order = |workers| {
        let (study, policies) = (
            open.study.to_toml()?,
            policies.iter().map(|named| named.policy.clone()).collect(),
        );
        let order = Order {
            study,
            policies,
            chosen: chosen.clone(),
            seed,
            method,
            threads: options.threads.unwrap_or(1),
        };
        Ok((workers, order.encode()?))
    };
    let workers = workers.map(order).transpose()?;
    let job = Job {
        open: &open,
        runs: &runs,
        chosen: &chosen,
        trials,
        seed,
        monitor,
        workers,
    };
    let mut curves: Vec<Curves> = runs.iter().map(|_| Curves::default()).collect();
    let (done, results) = match method {
        Method::Plain => plain::run(&job, &mut run, &mut curves)?,
        Method::Rare => rare::run(&job, &mut run)?,
    };
    run.notes.extend(open.schedule_notes(&runs));
    let agents = chosen
        .iter()
        .map(|&agent| open.study.agents[agent].clone())
        .collect();
    let results = Results {
        method,
        seed,
        trials: done,
        partial: done < trials,
        agents,
        runs: results,
        settings: options.clone(),
    };
    run.report(
        options,
        serde_json::json!({ "method": method, "trials": done, "seed": seed }),
        || {
            let longest = runs.iter().map(|run| run.experiment.steps()).max();
            for ((curves, StudyRun { experiment, .. }), result) in
                curves.iter_mut().zip(&runs).zip(&results.runs)
            {
                let steps = if Some(experiment.steps()) == longest {
                    experiment.landmarks()
                } else {
                    vec![experiment.steps()]
                };
                curves.theory = quick_theory(experiment, &chosen, &steps, policies.len());
                let [error, spread] = [&result.log10_error, &result.log10_standard_error]
                    .map(|logs| log10_mean(logs.iter().copied()));
                curves
                    .simulated
                    .push((experiment.steps() as f64, error, spread));
            }
            StudyFigures {
                population: &open.study.population,
                policies: &policies,
                runs: &runs,
                curves: &curves,
                target: None,
            }
            .figures()
        },
    );
    run.finish(results.headline(trials), results)
}

/// What both estimators work from.
struct Job<'a> {
    open: &'a OpenStudy,
    runs: &'a [StudyRun<'a>],
    chosen: &'a [usize],
    trials: u64,
    seed: u64,
    monitor: Monitor<'a>,
    /// With the order that they get.
    workers: Option<(&'a dyn Workers, Vec<u8>)>,
}

impl Job<'_> {
    fn error(&self, error: SimulateError) -> Error {
        if let SimulateError::Theory(error) = error {
            self.open.theory_error(error)
        } else {
            self.open.error(error)
        }
    }

    /// Gathers each run's tally, until the trials are done or the monitor cancels, and says how many were.
    /// `tally` runs some trials of one run, in ranges that are multiples of `grain`. One trial of every run takes
    /// about `cost` seconds on one core.
    fn gather<Tally: DeserializeOwned>(
        &self,
        grain: u64,
        cost: f64,
        tally: impl Fn(usize, Range<u64>) -> Tally,
        merge: fn(&mut Tally, &Tally) -> std::result::Result<(), SimulateError>,
    ) -> Result<(u64, Vec<Tally>)> {
        let mut totals: Vec<Tally> = (0..self.runs.len()).map(|run| tally(run, 0..0)).collect();
        if let Some((workers, order)) = &self.workers {
            let (ranges, mut delivered) = (workers::ranges(self.trials, grain, cost), 0);
            workers.spread(order, &ranges, &mut |mut bytes| {
                for total in totals.iter_mut() {
                    let Some(rest) = &mut bytes else { break };
                    let part: Tally;
                    (part, *rest) = postcard::take_from_bytes(rest).map_err(workers::garbled)?;
                    merge(total, &part).map_err(|error| {
                        Error::system(format!("a worker's counts do not fit: {error}"))
                    })?;
                }
                delivered += usize::from(bytes.is_some());
                self.monitor
                    .report(delivered as u64, Some(ranges.len() as u64))
            })?;
            return if delivered == ranges.len() {
                Ok((self.trials, totals))
            } else {
                Err(Error::Cancelled)
            };
        }
        let size = ((WAVE_SECONDS * rayon::current_num_threads() as f64 / cost) as u64)
            .clamp(1, self.trials)
            .next_multiple_of(grain);
        let mut done = 0;
        while done < self.trials && self.monitor.report(done, Some(self.trials)).is_ok() {
            let wave = done..self.trials.min(done + size);
            for (run, total) in totals.iter_mut().enumerate() {
                merge(total, &tally(run, wave.clone())).map_err(|error| self.error(error))?;
            }
            done = wave.end;
        }
        if done == 0 {
            Err(Error::Cancelled)
        } else {
            Ok((done, totals))
        }
    }
}
