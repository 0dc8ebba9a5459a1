//! The `folkmoot` program: arguments in, a short table out.

mod print;
mod tables;

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use folkmoot_jobs::hosts::Hosts;
use folkmoot_jobs::{
    Error, Monitor, Progress, Result, analyze, deploy, design, detect, fit, forecast, network,
    simulate, tune,
};
use folkmoot_live::deploy::{Renewal, renew};
use folkmoot_live::{Loopback, agent};
use indicatif::{ProgressBar, ProgressStyle};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Networks of agents that reach decisions and forecasts by talking only to their neighbours
#[derive(Parser)]
#[command(name = "folkmoot", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print summary.json in place of the table
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Decide at every sensor which hypothesis holds, row by row
    Detect(Hosted<detect::Options>),
    /// Fit a likelihood model to labelled readings, for `detect --model`
    Fit(fit::Options),
    /// Find the weights and step size that do best on labelled rows
    Tune(tune::Options),
    /// Combine experts' forecasts, centrally or at each agent of a graph
    Forecast(Hosted<forecast::Options>),
    /// Give a graph's weights, Perron vector and mixing rate
    Network(network::Options),
    /// Predict each agent's error and the adaptation time of a study, without simulating
    Analyze(analyze::Options),
    /// Find the weights and step size that meet a target error or adaptation time
    Design(design::Options),
    /// Measure each agent's error in a study by Monte Carlo
    Simulate(simulate::Options),
    /// Write a folder for each agent, to run on real hosts
    #[command(subcommand)]
    Deploy(Deploy),
    /// Run one deployed agent on rows from standard input, or run the mixer
    Agent(agent::Options),
}

#[derive(Subcommand)]
enum Deploy {
    #[command(flatten)]
    New(Box<deploy::Options>),
    /// Give every agent a new certificate for the key that it has
    Renew(Renewal),
}

#[derive(Args)]
struct Hosted<Options: Args> {
    /// Run each agent as a process of its own, over loopback. The results are the same
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    options: Options,
}

impl<Options: Args> Hosted<Options> {
    fn run<'a, T>(
        &self,
        monitor: Monitor<'a>,
        job: fn(&Options, Monitor<'a>, Option<&dyn Hosts>) -> Result<T>,
    ) -> Result<T> {
        let program = self.live.then(std::env::current_exe).transpose();
        let hosts = program
            .map_err(|error| Error::system(format!("cannot find this program: {error}")))?
            .map(|program| Loopback { program });
        job(
            &self.options,
            monitor,
            hosts.as_ref().map(|hosts| hosts as &dyn Hosts),
        )
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // The bar draws only on a terminal, and only once a job has taken a moment.
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%, {eta} left");
    let bar =
        ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let began = std::time::Instant::now();
    let show = |Progress { done, total }: Progress| {
        if let Some(total) =
            total.filter(|_| !bar.is_hidden() && began.elapsed() > Duration::from_millis(200))
        {
            if bar.length() != Some(total) {
                bar.set_length(total);
            }
            bar.set_position(done);
        }
        if INTERRUPTED.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let output = run(&arguments, Monitor(&show));
    bar.finish_and_clear();
    match output.and_then(|text| print::to_standard_output(&text)) {
        Ok(()) => ExitCode::from(u8::from(INTERRUPTED.load(Ordering::Relaxed))),
        Err(error) => {
            print::error(&error);
            ExitCode::from(if matches!(error, Error::Input(_)) {
                2
            } else {
                1
            })
        }
    }
}

fn run(Arguments { command, json }: &Arguments, monitor: Monitor) -> Result<String> {
    match command {
        Command::Detect(job) => {
            print::render(&job.run(monitor, detect::run_on)?, *json, tables::detect)
        }
        Command::Fit(options) => print::render(&fit::run(options, monitor)?, *json, tables::fit),
        Command::Tune(options) => print::render(&tune::run(options, monitor)?, *json, tables::tune),
        Command::Network(options) => {
            print::render(&network::run(options, monitor)?, *json, tables::network)
        }
        Command::Analyze(options) => {
            print::render(&analyze::run(options, monitor)?, *json, tables::analyze)
        }
        Command::Design(options) => {
            print::render(&design::run(options, monitor)?, *json, tables::design)
        }
        Command::Simulate(options) => {
            // The first Ctrl-C keeps the trials done so far. Without a handler, it ends the program as usual.
            let _ = ctrlc::set_handler(|| {
                if INTERRUPTED.swap(true, Ordering::Relaxed) {
                    std::process::exit(1)
                }
            });
            print::render(&simulate::run(options, monitor)?, *json, tables::simulate)
        }
        Command::Forecast(job) => print::render(
            &job.run(monitor, forecast::run_on)?,
            *json,
            tables::forecast,
        ),
        Command::Deploy(Deploy::New(options)) => {
            print::render(&folkmoot_live::deploy::run(options)?, *json, tables::deploy)
        }
        Command::Deploy(Deploy::Renew(options)) => Ok(print::renewed(&renew(options)?, *json)),
        Command::Agent(options) => agent::run(options).map(|()| String::new()),
    }
}
