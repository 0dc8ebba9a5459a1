//! A detector for each policy and step size, all run in one pass over the rows.

use std::path::Path;

use folkmoot::detect::{Agent, Detector, Scorer, Step};
use folkmoot::network::Policy;
use folkmoot_files::names::rejoined;
use folkmoot_files::weights::NamedWeights;
use folkmoot_files::{Error, Input, Result};

use super::options::Options;
use super::results::RunResult;
use crate::detect::rows::SensorRows;
use crate::detect::sensors::Sensors;
use crate::monitor::Monitor;
use crate::network_builder::{NetworkBuilder, default_candidates};

/// One policy at one step size.
pub(super) struct Trial {
    pub weights: Input<NamedWeights>,
    pub delta: f64,
    detector: Detector,
    scorer: Scorer,
}

impl Trial {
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
            policy: self.weights.to_string(),
            delta: self.delta,
            worst_balanced_accuracy: accuracies.iter().copied().fold(1.0, f64::min),
            mean_balanced_accuracy: mean(&accuracies),
            mean_delay,
        })
    }
}

/// At least one trial, by policy and then step size. `steps` has one for each of the options'
/// step sizes.
pub(super) fn set_up(options: &Options, steps: &[Step], sensors: &Sensors) -> Result<Vec<Trial>> {
    let hypotheses = sensors.hypotheses.len();
    let mut trials = Vec::new();
    for (weights, policy) in policies(options, &sensors.agents)? {
        for (&delta, &step) in options.deltas().iter().zip(steps) {
            trials.push(Trial {
                weights: weights.clone(),
                delta,
                detector: Detector::new(policy.clone(), hypotheses, step).map_err(Error::input)?,
                scorer: Scorer::new(sensors.agents.len()),
            });
        }
    }
    Ok(trials)
}

/// Takes every trial through the rows.
pub(super) fn run_all(
    trials: &mut [Trial],
    sensors: &Sensors,
    rows: &mut SensorRows,
    monitor: Monitor,
) -> Result<()> {
    let mut evidence = Vec::new();
    while rows.advance(monitor)? {
        // Evidence does not depend on the network, so the first trial's agents read for them all.
        sensors.read(&mut trials[0].detector, rows.cells(), &mut evidence)?;

        for trial in &mut *trials {
            trial.detector.step(&evidence).map_err(Error::input)?;
            if let Some(label) = rows.label() {
                let agents = trial.detector.agents().iter();
                trial.scorer.add(label, agents.map(Agent::decision));
            }
        }
    }
    Ok(())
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
