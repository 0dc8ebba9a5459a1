//! The `folkmoot` program: arguments in, a short table out.

mod arguments;
mod deployments;
mod help;
mod interrupt;
mod keys;
mod page;
mod print;
mod progress;
mod status;
mod tables;

use std::mem::ManuallyDrop;
use std::ops::ControlFlow;
use std::process::ExitCode;

use clap::FromArgMatches;
use folkmoot_jobs::forecast::Forecasted;
use folkmoot_jobs::hosts::Hosts;
use folkmoot_jobs::{
    Error, Monitor, Progress, Result, analyze, design, detect, fit, forecast, network, simulate,
    tune,
};
use folkmoot_live::{Loopback, agent, deploy, health, key, rewind};

use crate::arguments::{Arguments, Command, Deploy, Key};
use crate::print::render;
use crate::progress::DelayedBar;

/// The exit code for bad input, which is also clap's for bad flags. Any other failure exits with 1.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    let matches = help::command().get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if arguments.command.stages_its_files() {
        interrupt::catch();
    }

    let bar = DelayedBar::new();
    let on_progress = |progress: Progress| {
        bar.show(progress);
        // Only a simulation has results worth keeping when it is stopped early.
        let has_counted = progress.done > 0 && progress.total.is_some();
        if has_counted && matches!(arguments.command, Command::Simulate(_)) {
            interrupt::spare_results();
        }
        if interrupt::has_come() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let mut exit_code = ExitCode::SUCCESS;
    let monitor = Monitor(&on_progress);
    let output = run(&arguments.command, arguments.json, monitor, &mut exit_code);
    bar.clear();
    if output.is_err() && interrupt::has_come() {
        // The error is only that the job was stopped, or that its files were taken away.
        interrupt::end();
    }

    match output.and_then(|text| print::to_standard_output(&text)) {
        // The results were written, but they are partial.
        Ok(()) if interrupt::has_come() => ExitCode::FAILURE,
        Ok(()) => exit_code,
        Err(error) => {
            print::error(&error);
            match error {
                Error::Input(_) => ExitCode::from(BAD_INPUT),
                _ => ExitCode::FAILURE,
            }
        }
    }
}

/// Runs a command, and returns what to print. One that succeeds with bad news sets `exit_code`.
fn run(
    command: &Command,
    json: bool,
    monitor: Monitor,
    exit_code: &mut ExitCode,
) -> Result<String> {
    match command {
        Command::Detect(job) => {
            let summary = detect::run_on(&job.options, monitor, hosts(job.live)?.as_deref())?;
            render(&summary, json, tables::detect)
        }
        Command::Forecast(job) => {
            match forecast::run_any(&job.options, monitor, hosts(job.live)?.as_deref())? {
                Forecasted::Points(summary) => {
                    // The program is about to end, which frees many series' scores far sooner.
                    render(&ManuallyDrop::new(summary), json, tables::forecast)
                }
                Forecasted::Quantiles(summary) => render(&summary, json, tables::quantiles),
            }
        }
        Command::Fit(options) => render(&fit::run(options, monitor)?, json, tables::fit),
        Command::Tune(options) => render(&tune::run(options, monitor)?, json, tables::tune),
        Command::Network(options) => {
            render(&network::run(options, monitor)?, json, tables::network)
        }
        Command::Analyze(options) => {
            render(&analyze::run(options, monitor)?, json, tables::analyze)
        }
        Command::Design(options) => render(&design::run(options, monitor)?, json, tables::design),
        Command::Simulate(options) => {
            render(&simulate::run(options, monitor)?, json, tables::simulate)
        }
        Command::Deploy(Deploy::New(options)) => {
            render(&deploy::run(options)?, json, tables::deploy)
        }
        Command::Deploy(Deploy::Renew(options)) => {
            Ok(print::renewed(&deploy::renew(options)?, json))
        }
        Command::Deploy(Deploy::Update(changes)) => {
            deployments::updated(&deploy::update(changes)?, json)
        }
        Command::Deploy(Deploy::Install(options)) => {
            deployments::installed(&deploy::install(options)?, json)
        }
        Command::Key(Key::New(options)) => Ok(keys::made(&key::make(options)?, json)),
        Command::Key(Key::Fingerprint { folder }) => {
            Ok(keys::fingerprinted(&key::fingerprint(folder)?, json))
        }
        Command::Status { folder } => {
            let found = health::status::read(folder)?;
            *exit_code = found.exit_code().into();
            status::render(&found, json)
        }
        Command::Rewind(options) => Ok(print::rewound(&rewind::run(options)?, json)),
        Command::Completions { shell } => Ok(help::completions(*shell)),
        Command::Agent(options) => {
            // An agent prints as it goes.
            agent::run(options)?;
            Ok(String::new())
        }
    }
}

/// Under `--live`, the means to run each agent as a copy of this program.
fn hosts(live: bool) -> Result<Option<Box<dyn Hosts>>> {
    if !live {
        return Ok(None);
    }
    let program = std::env::current_exe()
        .map_err(|error| Error::system(format!("cannot find this program: {error}")))?;
    Ok(Some(Box::new(Loopback { program })))
}
