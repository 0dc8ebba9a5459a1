//! From a table's rows to the result tables, block by block.

use folkmoot::detect::{Agent, Decided, Detector, Model};
use folkmoot_files::{Error, Result};

use super::alarms::{Alarms, Sounded};
use super::block::Block;
use super::detectors::Readers;
use super::health::Health;
use super::options::Options;
use super::output::{Scores, Tables};
use super::replay::Replay;
use super::rows::SensorRows;
use super::sensors::Sensors;
use crate::figures::detect::Recorder;
use crate::monitor::Monitor;
use crate::pipeline;
use crate::run::Run;

/// What is kept of the rows once they have been written.
pub(super) struct Record {
    pub scores: Scores,
    pub health: Health,
    /// Whether any agent decided any row.
    pub has_decided: bool,
    /// `None` unless the model is an alarm.
    pub alarm: Option<Sounded>,
    /// `None` if there is to be no report.
    pub figures: Option<Recorder>,
}

/// Takes every row, and writes the decisions as it goes.
pub(super) fn decide_rows(
    options: &Options,
    sensors: &Sensors,
    rows: &mut SensorRows,
    replay: &mut Replay,
    monitor: Monitor,
    run: &mut Run,
) -> Result<Record> {
    let mut output = Output {
        tables: Tables::start(run, sensors, rows.series.time_name(), options.beliefs)?,
        scores: Scores::new(sensors.agents.len()),
        figures: None,
        has_labels: rows.has_labels(),
        has_decided: false,
    };
    let mut watch = Watch {
        health: Health::default(),
        alarms: None,
        agents_shown: 0,
    };
    if sensors.model.as_ref().is_some_and(Model::is_alarm) {
        watch.alarms = Some(Alarms::start(run, &sensors.agents)?);
    }
    if !options.no_report {
        output.figures = Some(Recorder::new(&sensors.agents, &sensors.hypotheses));
        watch.agents_shown = 1;
    }
    if options.beliefs {
        watch.agents_shown = sensors.agents.len();
    }

    if replay.needs_each_row() {
        row_by_row(sensors, rows, replay, monitor, &mut watch, &mut output)?;
    } else {
        in_stages(sensors, rows, replay, monitor, &mut watch, &mut output)?;
    }

    output.tables.finish()?;
    Ok(Record {
        scores: output.scores,
        health: watch.health,
        has_decided: output.has_decided,
        alarm: watch.alarms.map(Alarms::finish).transpose()?,
        figures: output.figures,
    })
}

/// The table, the likelihoods, the network, the baselines and the results each have a thread.
fn in_stages(
    sensors: &Sensors,
    rows: &mut SensorRows,
    replay: &mut Replay,
    monitor: Monitor,
    watch: &mut Watch,
    output: &mut Output,
) -> Result<()> {
    let has_labels = rows.has_labels();
    let (network, baselines) = replay.parts();
    let mut readers = Readers::like(&network.detector);
    let mut read = |block: &mut Block| readers.read(sensors, block, has_labels);
    let mut decide = |block: &mut Block| watch.decide(&mut network.detector, block);
    let mut compare = |block: &mut Block| baselines.decide(block);
    let mut write = |block: &mut Block| output.add(block);

    let fill = |block: &mut Block| block.fill(rows, sensors, monitor);
    if has_labels {
        pipeline::run(
            fill,
            &mut [&mut read, &mut decide, &mut compare, &mut write],
        )
    } else {
        pipeline::run(fill, &mut [&mut read, &mut decide, &mut write])
    }
}

fn row_by_row(
    sensors: &Sensors,
    rows: &mut SensorRows,
    replay: &mut Replay,
    monitor: Monitor,
    watch: &mut Watch,
    output: &mut Output,
) -> Result<()> {
    let mut block = Block::default();
    while rows.advance(monitor)? {
        let is_decided = replay.take(sensors, rows)?;
        if !is_decided {
            continue;
        }
        let row = block.rows.len();
        block.push(rows);
        watch.add(&mut block, row, replay.agents())?;
        if rows.has_labels() {
            block.alone.extend(replay.decisions_alone());
            block
                .averaging
                .extend(replay.decisions_averaging().into_iter().flatten());
        }

        if block.is_full(sensors) {
            watch.health.end_block(&block);
            output.add(&block)?;
            block.clear();
        }
    }
    watch.health.end_block(&block);
    output.add(&block)
}

/// Takes what is wanted of the agents after each row.
struct Watch<'a> {
    health: Health,
    alarms: Option<Alarms<'a>>,
    /// How many have their beliefs kept.
    agents_shown: usize,
}

impl Watch<'_> {
    /// Has the network decide a block that has its evidence.
    fn decide(&mut self, detector: &mut Detector, block: &mut Block) -> Result<()> {
        if self.alarms.is_some() {
            for row in 0..block.rows.len() {
                let stepped = detector.step(block.part(&block.sensed.evidence, row));
                stepped.map_err(Error::input)?;
                self.add(block, row, detector.agents())?;
            }
        } else {
            let decided = Decided {
                codes: &mut block.together.0,
                agents_shown: self.agents_shown,
                scores: &mut block.scores,
            };
            let mut watch =
                |row, agents: &[Agent]| self.health.add(row, block.times.get(row), agents);
            let stepped = detector.step_rows_watched(&block.sensed.evidence, decided, &mut watch);
            stepped.map_err(Error::input)?;
        }
        self.health.end_block(block);
        Ok(())
    }

    /// Takes the agents as they are after a row of a block.
    fn add(&mut self, block: &mut Block, row: usize, agents: &[Agent]) -> Result<()> {
        block.decided(self.agents_shown).add(agents);

        let time = block.times.get(row);
        self.health.add(row, time, agents);
        match &mut self.alarms {
            Some(alarms) => alarms.add(time, agents),
            None => Ok(()),
        }
    }
}

/// Where a block goes once it is decided.
struct Output {
    tables: Tables,
    scores: Scores,
    figures: Option<Recorder>,
    has_labels: bool,
    has_decided: bool,
}

impl Output {
    fn add(&mut self, block: &Block) -> Result<()> {
        self.has_decided = self.has_decided || block.together.0.iter().any(|&code| code > 0);
        if self.has_labels {
            self.scores.add(block);
        }
        if let Some(figures) = &mut self.figures {
            figures.add(block);
        }
        self.tables.add(block)
    }
}
