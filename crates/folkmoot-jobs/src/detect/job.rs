//! `detect` from its options to its summary.

use folkmoot::detect::Method;
use folkmoot::network::Policy;
use folkmoot::{Setting, message};
use folkmoot_files::state::StateFile;
use folkmoot_files::table::Continuation;
use folkmoot_files::{Error, Result};
use serde_json::json;

use super::load::Inputs;
use super::options::Options;
use super::output::{Scores, Tables};
use super::replay::Replay;
use super::results::Results;
use super::rows::SensorRows;
use super::sensors::Sensors;
use super::state::{Choices, SavedDetection};
use crate::context::Context;
use crate::figures::detect::Recorder;
use crate::hosts::{self, Hosts, Plan, Task};
use crate::monitor::Monitor;
use crate::network_options::NetworkUsed;
use crate::resume::{self, Header};
use crate::run::{Outputs, Run};
use crate::summary::Summary;

/// Writes `decisions.csv`, and `beliefs.csv` if asked.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    run_on(options, context, None)
}

/// The same, with the agents on hosts if there are any.
pub fn run_on<'a>(
    options: &Options,
    context: impl Into<Context<'a>>,
    hosts: Option<&dyn Hosts>,
) -> Result<Summary<Results>> {
    options.fusion().asked_for()?;
    if hosts.is_some() && options.resuming.state.is_some() {
        return Err(Error::input(message!(
            Setting::switch("live"),
            " starts its agents afresh; drop ",
            Setting::named("state"),
            ", or use `deploy`"
        )));
    }

    let context = context.into();
    let monitor = context.monitor;
    let tables = Tables::names(options.beliefs);
    let outputs = Outputs {
        command: "detect",
        out: options.out.as_deref(),
        files: tables,
        no_report: options.no_report,
    };
    let mut run = Run::start(outputs, context, options.files())?;

    let mut detection = Detection::load(options, monitor, &mut run)?;
    if let Some(hosts) = hosts {
        run.notes.push(hosts::note(detection.sensors.agents.len()));
        detection.move_to(hosts)?;
    }
    let record = detection.decide_rows(monitor, &mut run)?;
    detection.present(record, run)
}

/// A run whose inputs are open and whose agents are ready.
struct Detection<'a> {
    options: &'a Options,
    method: Method,
    sensors: Sensors,
    rows: SensorRows,
    policy: Policy,
    network: NetworkUsed,
    replay: Replay,
    /// Where to save the state, and the settings to save with it.
    state: Option<(StateFile, Header, Choices)>,
}

/// What is kept of the rows once they have been written.
struct Record {
    scores: Scores,
    /// `None` if there is to be no report.
    figures: Option<Recorder>,
}

impl<'a> Detection<'a> {
    fn load(options: &'a Options, monitor: Monitor, run: &mut Run) -> Result<Self> {
        // The state comes first, so that a locked or damaged one is refused before any training.
        let state_file = options.resuming.lock("detect")?;
        run.check_state_is_not_a_result(state_file.as_ref())?;
        let mut saved: Option<SavedDetection> = match &state_file {
            Some(file) => file.load()?,
            None => None,
        };

        let completed = match (&saved, &state_file) {
            (Some(saved), Some(file)) => saved.completed(options, file)?,
            _ => options.clone(),
        };

        let log_end = saved.as_ref().and_then(|saved| saved.log_end.as_ref());
        let continuation = match (&state_file, log_end) {
            (None, _) => Continuation::Whole,
            (Some(_), None) => Continuation::First,
            (Some(_), Some(end)) => Continuation::After(end),
        };
        let times = saved.iter().map(|saved| saved.memory.times()).collect();
        let times = resume::saved_times(saved.as_ref().map(|saved| &saved.header), times);
        let inputs = Inputs {
            saved_times: state_file.is_some().then_some(&times),
            continuation,
            table: &options.table,
            likelihoods: &completed.likelihoods,
            reading: &options.reading,
            saved_agents: saved.as_ref().map_or(&[], |saved| &saved.agents),
        };
        let (mut sensors, mut rows) = inputs.load(monitor, &mut run.notes)?;
        if state_file.is_some() {
            rows.series.skip_blank_rows()?;
        }

        // A graph such as a ring links the agents in their order, so that must be settled first.
        if let (Some(saved), Some(file)) = (&mut saved, &state_file) {
            saved.align(&mut sensors, &mut rows, file)?;
        }
        let encoding = options.reading.format.encoding.as_deref();
        let (policy, network) = options.network.policy(&sensors.agents, encoding)?;
        let method = sensors.method(completed.fusion(), &policy)?;

        let mut detection = Self {
            replay: Replay::new(&policy, sensors.hypotheses.len(), &method)?,
            options,
            method,
            sensors,
            rows,
            policy,
            network,
            state: None,
        };
        if let Some(file) = state_file {
            detection.resume(file, saved, &completed)?;
        }
        Ok(detection)
    }

    /// Goes on from what a state file held, unless that was made with other settings.
    fn resume(
        &mut self,
        file: StateFile,
        saved: Option<SavedDetection>,
        completed: &Options,
    ) -> Result<()> {
        let exchanges = self.method.relay().map(|relay| relay.exchanges);
        let settings = [
            ("delta", json!(self.method.delta())),
            ("classic", json!(completed.classic)),
            ("exchanges", json!(exchanges)),
        ];
        let network = Some((&self.policy, &self.network));
        let saved_header = saved.as_ref().map(|saved| &saved.header);
        let resuming = &self.options.resuming;
        let header = Header::new(settings, network, &self.rows.series, resuming, saved_header);
        if let Some(saved_header) = saved_header {
            header.check(saved_header, &file)?;
        }

        self.replay
            .resume(saved, header.remember, &self.rows.series, &file)?;
        let choices = Choices::of(completed, &self.sensors, &self.method);
        self.state = Some((file, header, choices));
        Ok(())
    }

    /// Starts each agent on a host.
    fn move_to(&mut self, hosts: &dyn Hosts) -> Result<()> {
        let plan = Plan {
            agents: self.sensors.agents.clone(),
            policy: self.policy.clone(),
            task: Task::Detect {
                hypotheses: self.sensors.hypotheses.clone(),
                method: self.method.clone(),
                model: self.sensors.model.clone(),
            },
        };
        self.replay.run_on(hosts.detector(&plan)?);
        Ok(())
    }

    /// Takes the rows one at a time, and writes their decisions as it goes.
    fn decide_rows(&mut self, monitor: Monitor, run: &mut Run) -> Result<Record> {
        let Self {
            options,
            sensors,
            rows,
            replay,
            ..
        } = self;
        let mut tables = Tables::start(run, sensors, rows.series.time_name(), options.beliefs)?;
        let mut scores = Scores::new(sensors.agents.len());
        let mut figures = None;
        if !options.no_report {
            figures = Some(Recorder::new(&sensors.agents, &sensors.hypotheses));
        }

        while rows.advance(monitor)? {
            let is_decided = replay.take(sensors, rows)?;
            if !is_decided {
                continue;
            }
            tables.add(rows.series.time(), replay.agents(), &sensors.hypotheses)?;
            scores.add(rows, replay);
            if let Some(figures) = &mut figures {
                figures.add(replay.agents(), rows.label());
            }
        }

        tables.finish()?;
        Ok(Record { scores, figures })
    }

    /// Writes the report and the summary, and saves the state.
    fn present(self, record: Record, mut run: Run) -> Result<Summary<Results>> {
        let Record { scores, figures } = record;
        let results = Results {
            rows: self.rows.series.rows(),
            labelled_rows: scores.labelled_rows(),
            columns: self.rows.columns.clone(),
            hypotheses: self.sensors.hypotheses.clone(),
            agents: scores.by_agent(&self.sensors, self.replay.agents()),
            delta: self.method.delta(),
            network: self.network,
            state: self.replay.counts(&self.rows),
            settings: self.options.clone(),
        };

        self.rows.add_closing_notes(&mut run.notes);
        if let Some(counts) = results.state {
            resume::check_times_go_on(counts, &self.rows.series)?;
            resume::add_notes(&mut run.notes, counts, self.rows.series.has_time());
        }

        if let Some((file, header, choices)) = self.state {
            let log_end = self.rows.series.table.log_end().cloned();
            let saved = self
                .replay
                .into_saved(header, choices, &self.sensors, log_end);
            run.state = Some(file.stage(&saved)?);
        }

        if let Some(recorder) = figures {
            let mut used = json!(results.network);
            used["delta"] = json!(results.delta);
            run.report(self.options, used, || {
                recorder.figures(&results.accuracies(), self.rows.labels())
            });
        }
        run.finish(results.headline(), results)
    }
}
