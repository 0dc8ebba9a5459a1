//! A detector for each fusion and setting, all run in one pass over the rows.

use std::path::Path;

use folkmoot::detect::{Detector, Method, Model, Readout, Scorer};
use folkmoot::network::Policy;
use folkmoot::{Setting, message};
use folkmoot_files::names::rejoined;
use folkmoot_files::weights::NamedWeights;
use folkmoot_files::{Error, Input, Result};
use rayon::prelude::*;

use super::options::Options;
use super::results::RunResult;
use crate::detect::block::{Block, Decisions};
use crate::detect::detectors::Readers;
use crate::detect::rows::SensorRows;
use crate::detect::sensors::Sensors;
use crate::detect::{Fusing, FusionName, FusionOptions};
use crate::flags;
use crate::monitor::Monitor;
use crate::network_builder::{NetworkBuilder, default_candidates};
use crate::pipeline;

/// The switching rates that are tried beside the model's, as multiples of it.
const RATE_FACTORS: [f64; 4] = [0.1, 0.3, 3.0, 10.0];

/// One policy at one step size, or the relay at one switching rate.
pub(super) struct Trial {
    /// The policy's name or file, or `relay`.
    name: String,
    /// The flags that give `detect` this network and fusion.
    pub flags: String,
    fusion: FusionName,
    delta: Option<f64>,
    switch_rate: Option<f64>,
    detector: Detector,
    scorer: Scorer,
}

impl Trial {
    fn new(
        name: String,
        flags: String,
        method: &Method,
        policy: &Policy,
        sensors: &Sensors,
    ) -> Result<Self> {
        let detector = method.detector(policy, sensors.hypotheses.len());
        Ok(Self {
            name,
            flags,
            fusion: FusionName::of(method),
            delta: method.delta(),
            switch_rate: method.relay().and_then(|relay| relay.readout.switch_rate()),
            detector: detector.map_err(Error::input)?,
            scorer: Scorer::new(sensors.agents.len()),
        })
    }

    /// Decides and scores the rows of a block that has its evidence.
    fn take(&mut self, block: &Block) -> Result<()> {
        let mut decisions = Decisions::default();
        let stepped = self
            .detector
            .step_rows(&block.sensed.evidence, &mut decisions.0);
        stepped.map_err(Error::input)?;

        let agents = self.detector.agents().len();
        for (index, row) in block.rows.iter().enumerate() {
            if let Some(label) = row.label {
                self.scorer.add(label, decisions.of_row(index, agents));
            }
        }
        Ok(())
    }

    /// The rows that it was scored on.
    pub fn labelled_rows(&self) -> u64 {
        self.scorer.rows()
    }

    /// How it did, or `None` if no row had a label.
    pub fn result(&self) -> Option<RunResult> {
        let agents = self.detector.agents().len();
        let mut accuracies = Vec::new();
        let mut delays = Vec::new();
        for agent in 0..agents {
            let score = self.scorer.score(agent)?;
            accuracies.push(score.balanced_accuracy);
            delays.extend(score.mean_delay);
        }

        let mean = |values: &[f64]| values.iter().sum::<f64>() / agents as f64;
        // If the label never changes, no agent has a delay.
        let mean_delay = if delays.is_empty() {
            None
        } else {
            Some(mean(&delays))
        };
        Some(RunResult {
            fusion: self.fusion,
            policy: self.name.clone(),
            delta: self.delta,
            switch_rate: self.switch_rate,
            worst_balanced_accuracy: accuracies.iter().copied().fold(1.0, f64::min),
            mean_balanced_accuracy: mean(&accuracies),
            mean_delay,
        })
    }
}

/// Fails unless each setting can be tried, before any table is read.
pub(super) fn check(options: &Options) -> Result<()> {
    for &delta in &options.delta {
        let fusing = Fusing {
            fusion: options.fusion,
            ..Fusing::default()
        };
        fusion_options(&fusing, Some(delta)).asked_for()?;
    }
    fusion_options(&fusing(options, options.switch_rate.first().copied()), None).asked_for()?;
    Ok(())
}

fn fusing(options: &Options, switch_rate: Option<f64>) -> Fusing {
    Fusing {
        fusion: options.fusion,
        exchanges: options.exchanges,
        switch_rate,
    }
}

fn fusion_options(fusing: &Fusing, delta: Option<f64>) -> FusionOptions<'_> {
    FusionOptions {
        fusing,
        delta,
        classic: false,
        has_weights: false,
    }
}

/// At least one trial: averaging by policy and then step size, and then the relay.
pub(super) fn set_up(options: &Options, sensors: &Sensors) -> Result<Vec<Trial>> {
    if sensors.model.as_ref().is_some_and(Model::is_alarm) {
        return Err(Error::input(message!(
            "an alarm has nothing to tune; choose its ",
            Setting::named("false_alarms"),
            " when you fit it"
        )));
    }

    let mut trials = Vec::new();
    if options.fusion != Some(FusionName::Relay) {
        for (weights, policy) in policies(options, &sensors.agents)? {
            for &delta in options.deltas() {
                let flags = format!("{} --delta {delta}", flags::of(&options.network(&weights)));
                let method = Method::Average { delta: Some(delta) };
                trials.push(Trial::new(
                    weights.to_string(),
                    flags,
                    &method,
                    &policy,
                    sensors,
                )?);
            }
        }
    }
    trials.extend(relay_trials(options, sensors)?);
    Ok(trials)
}

/// There are none unless the relay is asked for, or would be the default of `detect`.
fn relay_trials(options: &Options, sensors: &Sensors) -> Result<Vec<Trial>> {
    let first = fusing(options, options.switch_rate.first().copied());
    let is_asked_for = fusion_options(&first, None).asked_for()? == Some(FusionName::Relay);
    let is_for_averaging = !options.delta.is_empty() || !options.weights.is_empty();
    if is_for_averaging && !is_asked_for {
        return Ok(Vec::new());
    }

    let network = options.graph();
    let encoding = options.reading.format.encoding.as_deref();
    let (policy, _) = network.policy(&sensors.agents, encoding)?;
    let method = sensors.method(fusion_options(&first, None), &policy)?;
    let Some(Readout::Filter { switch_rate }) = method.relay().map(|relay| relay.readout) else {
        return Ok(Vec::new());
    };

    let mut rates = options.switch_rate.clone();
    if rates.is_empty() {
        rates = default_rates(switch_rate);
    }
    let mut trials = Vec::new();
    for rate in rates {
        let fusing = Fusing {
            fusion: Some(FusionName::Relay),
            ..fusing(options, Some(rate))
        };
        let method = sensors.method(fusion_options(&fusing, None), &policy)?;
        let flags = format!("{} {}", flags::of(&network), flags::of(&fusing));
        let name = FusionName::Relay.word().to_owned();
        trials.push(Trial::new(
            name,
            flags.trim().to_owned(),
            &method,
            &policy,
            sensors,
        )?);
    }
    Ok(trials)
}

/// Rates around the model's, short enough to type. Beyond a half the filter would have no memory.
fn default_rates(model_rate: f64) -> Vec<f64> {
    let mut rates = vec![model_rate];
    for factor in RATE_FACTORS {
        let two_digits = format!("{:.1e}", factor * model_rate).parse();
        rates.extend(two_digits.ok().filter(|&rate: &f64| rate <= 0.5));
    }
    rates
}

/// Takes every trial through the rows.
pub(super) fn run_all(
    trials: &mut [Trial],
    sensors: &Sensors,
    rows: &mut SensorRows,
    monitor: Monitor,
) -> Result<()> {
    // Evidence does not depend on the network, so one set of agents reads for all the trials.
    let mut readers = Readers::like(&trials[0].detector);
    let mut read = |block: &mut Block| readers.read(sensors, block, false);
    let mut try_all = |block: &mut Block| {
        trials
            .par_iter_mut()
            .try_for_each(|trial| trial.take(block))
    };

    let fill = |block: &mut Block| block.fill(rows, sensors, monitor);
    pipeline::run(fill, &mut [&mut read, &mut try_all])
}

/// Each policy to try, after the weights that give it.
fn policies(options: &Options, agents: &[String]) -> Result<Vec<(Input<NamedWeights>, Policy)>> {
    let encoding = options.reading.format.encoding.as_deref();
    let uses_defaults = options.weights.is_empty();
    let candidates = if uses_defaults {
        default_weights(options, NetworkBuilder::new(agents, encoding))?
    } else {
        listed_weights(&options.weights)
    };

    let mut policies: Vec<(Input<NamedWeights>, Policy)> = Vec::new();
    for weights in candidates {
        let (policy, _) = options.network(&weights).policy(agents, encoding)?;

        // On a regular graph, several of the usual rules give the same weights.
        let is_repeat =
            uses_defaults && policies.iter().any(|(_, other)| other.is_close_to(&policy));
        if !is_repeat {
            policies.push((weights, policy));
        }
    }
    Ok(policies)
}

/// The weights that the user listed, where a file's name may hold commas.
fn listed_weights(pieces: &[Input<NamedWeights>]) -> Vec<Input<NamedWeights>> {
    let word = |piece: &Input<NamedWeights>| piece.word().map(str::to_owned);
    let Some(words) = pieces.iter().map(word).collect::<Option<Vec<_>>>() else {
        return pieces.to_vec();
    };
    let names = rejoined(&words, |name| Path::new(name).is_file());
    names.into_iter().map(Input::from).collect()
}

/// The usual weights that suit the graph.
fn default_weights(options: &Options, builder: NetworkBuilder) -> Result<Vec<Input<NamedWeights>>> {
    let graph = options.graph.clone().unwrap_or("complete".into());
    let graph = builder.graph(&graph, options.directed, options.seed())?;

    let mut weights = Vec::new();
    for weighting in default_candidates(&graph) {
        weights.push(weighting.to_string().into());
    }
    if options.perron.is_some() {
        weights.push("hastings".into());
    }
    Ok(weights)
}
