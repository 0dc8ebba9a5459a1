//! `--live`: a process per agent on this machine, fed one row at a time.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crossbeam_channel::{Receiver, Sender};
use folkmoot::detect::Agent;
use folkmoot_files::addresses::Address;
use folkmoot_files::{Error, Result};
use folkmoot_jobs::deploy::{Site, Span};
use folkmoot_jobs::hosts::{HostedDetector, HostedForecaster, Hosts, Plan, Task};
use serde::de::DeserializeOwned;
use serde_json::{Map, json};

use crate::certificates::Authority;
use crate::config::Config;
use crate::deploy::write_agent;
use crate::protocol::{Line, MOST_TICKETS};

const MOST_AGENTS: usize = 100;
/// The field that has the round. No column can have this name.
const KEY: &str = "";

/// Runs agents as child processes that talk over loopback, with throw-away certificates and no deadline.
pub struct Loopback {
    /// The `folkmoot` program.
    pub program: PathBuf,
}

impl Hosts for Loopback {
    fn detector(&self, plan: &Plan) -> Result<Box<dyn HostedDetector>> {
        let columns = |(number, name): (usize, &String)| match &plan.task {
            Task::Detect {
                model: Some(model), ..
            } => model.agents()[number]
                .columns()
                .iter()
                .map(|column| column.to_owned())
                .collect(),
            Task::Detect { hypotheses, .. } => hypotheses
                .iter()
                .map(|hypothesis| format!("{name}:{hypothesis}"))
                .collect(),
            Task::Forecast { .. } => Vec::new(),
        };
        let columns = plan.agents.iter().enumerate().map(columns).collect();
        Ok(Box::new(Detecting {
            processes: Processes::start(&self.program, plan)?,
            columns,
            round: 0,
        }))
    }

    fn forecaster(&self, plan: &Plan) -> Result<Box<dyn HostedForecaster>> {
        let weights =
            vec![vec![1.0 / plan.agents.len() as f64; plan.agents.len()]; plan.agents.len()];
        Ok(Box::new(Forecasting {
            processes: Processes::start(&self.program, plan)?,
            weights,
            latest: 0,
        }))
    }
}

/// Children that end when this is dropped, or when their input closes because this process has died.
struct Processes {
    /// The agents, and then any mixer.
    children: Vec<Option<Child>>,
    names: Vec<String>,
    /// Each child's lines, and `None` when it has ended.
    printed: Receiver<(usize, Option<String>)>,
}

impl Processes {
    /// Each starts after those that it dials, so that it can take any free port and tell the later ones.
    fn start(program: &Path, plan: &Plan) -> Result<Self> {
        let (agents, mixers) = (
            plan.agents.len(),
            usize::from(matches!(plan.task, Task::Forecast { .. })),
        );
        if agents > MOST_AGENTS {
            return Err(Error::input(format!(
                "--live would start {agents} agents, and the limit is {MOST_AGENTS}"
            )));
        }
        let folders = tempfile::tempdir()
            .map_err(|error| Error::io("write to", &std::env::temp_dir(), error))?;
        let (authority, (sender, printed)) =
            (Authority::generate()?, crossbeam_channel::unbounded());
        let mut places = vec![
            Address {
                host: "127.0.0.1".into(),
                port: 0
            };
            agents + mixers
        ];
        let mut all = Self {
            children: places.iter().map(|_| None).collect(),
            names: plan.agents.clone(),
            printed,
        };
        for number in (agents..agents + mixers).chain(0..agents) {
            let config = Config::of(
                plan,
                &authority.deployment,
                number,
                &places,
                (Span(None), Span(None)),
            );
            let folder = folders.path().join(number.to_string());
            write_agent(&folder, plan, &config, &authority, Site::DAYS)?;
            all.children[number] = Some(spawn(program, &folder, number, sender.clone())?);
            places[number].port = all.next()?.1;
        }
        Ok(all)
    }

    fn next<T: DeserializeOwned>(&mut self) -> Result<(usize, T)> {
        let (number, line) = self.printed.recv().unwrap_or_default();
        line.and_then(|line| Some((number, serde_json::from_str(&line).ok()?)))
            .ok_or_else(|| self.failure(number))
    }

    fn failure(&mut self, number: usize) -> Error {
        let mut said = String::new();
        if let Some(child) = &mut self.children[number] {
            let _ = child.kill();
            let _ = child
                .stderr
                .as_mut()
                .map(|stderr| stderr.read_to_string(&mut said));
        }
        let name = self
            .names
            .get(number)
            .map_or("the mixer".to_owned(), |name| format!("agent `{name}`"));
        let reason = said
            .trim()
            .lines()
            .next()
            .map_or("it was killed", |line| line.trim_start_matches("error: "));
        Error::system(format!("{name} stopped: {reason}"))
    }

    /// Gives each agent one row, and returns each one's result.
    fn ask<'a, Fields: IntoIterator<Item = (&'a str, f64)>>(
        &mut self,
        round: u64,
        mut fields: impl FnMut(usize) -> Fields,
    ) -> Result<Vec<Line>> {
        for number in 0..self.names.len() {
            // As text, since JSON has no NaN and no −∞.
            let cells = fields(number)
                .into_iter()
                .map(|(name, value)| (name.to_owned(), json!(format!("{value:?}"))));
            let row = format!(
                "{}\n",
                json!(
                    cells
                        .chain([(KEY.to_owned(), json!(round))])
                        .collect::<Map<_, _>>()
                )
            );
            let input = self.children[number]
                .as_mut()
                .and_then(|child| child.stdin.as_mut());
            if input.is_none_or(|input| input.write_all(row.as_bytes()).is_err()) {
                return Err(self.failure(number));
            }
        }
        let mut lines: Vec<(usize, Line)> = (0..self.names.len())
            .map(|_| self.next())
            .collect::<Result<_>>()?;
        lines.sort_by_key(|(number, _)| *number);
        Ok(lines.into_iter().map(|(_, line)| line).collect())
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.children
            .iter_mut()
            .flatten()
            .for_each(|child| drop(child.kill()));
        self.children
            .iter_mut()
            .flatten()
            .for_each(|child| drop(child.wait()));
    }
}

fn spawn(
    program: &Path,
    folder: &Path,
    number: usize,
    printed: Sender<(usize, Option<String>)>,
) -> Result<Child> {
    let mut command = Command::new(program);
    command
        .args(["agent", "--supervised", "--time", KEY])
        .arg(folder);
    let started = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = started
        .map_err(|error| Error::system(format!("cannot start {}: {error}", program.display())))?;
    let lines = child
        .stdout
        .take()
        .into_iter()
        .flat_map(|stdout| BufReader::new(stdout).lines().map_while(|line| line.ok()));
    std::thread::spawn(move || {
        lines
            .map(Some)
            .chain([None])
            .try_for_each(|line| printed.send((number, line)))
    });
    Ok(child)
}

fn unexpected() -> Error {
    Error::system("an agent answered out of turn")
}

struct Detecting {
    processes: Processes,
    columns: Vec<Vec<String>>,
    round: u64,
}

impl HostedDetector for Detecting {
    fn step(&mut self, mut cells: &[f64]) -> Result<Vec<Agent>> {
        self.round += 1;
        let fields = |number: usize| {
            let (names, own) = (
                &self.columns[number],
                cells.split_off(..self.columns[number].len()),
            );
            names
                .iter()
                .map(String::as_str)
                .zip(own.unwrap_or_default().iter().copied())
        };
        let agent = |line| {
            if let Line::Decided { agent, .. } = line {
                Ok(agent)
            } else {
                Err(unexpected())
            }
        };
        self.processes
            .ask(self.round, fields)?
            .into_iter()
            .map(agent)
            .collect()
    }
}

struct Forecasting {
    processes: Processes,
    weights: Vec<Vec<f64>>,
    latest: u64,
}

impl HostedForecaster for Forecasting {
    fn predict(&mut self, round: u64, forecasts: &[f64]) -> Result<Vec<f64>> {
        self.latest = round;
        let mix = |line| {
            if let Line::Mixed { forecast, .. } = line {
                Ok(forecast.unwrap_or(f64::NAN))
            } else {
                Err(unexpected())
            }
        };
        self.processes
            .ask(round, |number| [("forecast", forecasts[number])])?
            .into_iter()
            .map(mix)
            .collect()
    }

    fn observe(&mut self, round: u64, outcome: f64) -> Result<Vec<usize>> {
        let mut found_wild = Vec::new();
        if outcome.is_nan() {
            return Ok(found_wild);
        } else if self.latest - round >= MOST_TICKETS as u64 {
            return Err(Error::input(format!(
                "with --live, a --delay must be under {MOST_TICKETS} rounds"
            )));
        }
        for (number, line) in self
            .processes
            .ask(round, |_| [("outcome", outcome)])?
            .into_iter()
            .enumerate()
        {
            let Line::Learnt { wild, weights, .. } = line else {
                return Err(unexpected());
            };
            self.weights[number] = weights;
            found_wild.extend(wild.then_some(number));
        }
        Ok(found_wild)
    }

    fn weights(&self) -> Vec<Vec<f64>> {
        self.weights.clone()
    }
}
