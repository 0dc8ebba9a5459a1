//! Detectors whose likelihood remembers earlier rows, and whose rounds have two phases.

use std::sync::Arc;

use folkmoot::detect::{
    Agent, DetectError, Detector, Family, Fusion, Heard, Likelihood, Model, Step,
};
use folkmoot::network::Policy;
use folkmoot_protocol::{DetectJob, Job, Line, Micros, Setup};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::seeds::{each_seed, normal};
use crate::support::*;
use crate::world::{Arrival, Faults, PACE, World};

const AGENTS: usize = 4;
const ROUNDS: usize = 60;

/// Its evidence is the sum of all its readings, less 1 for each that was missing. So a row that is
/// read twice, or not at all, changes every later round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct RunningSum(String);

impl Likelihood for RunningSum {
    fn agent(&self) -> &str {
        &self.0
    }

    fn columns(&self) -> Vec<String> {
        vec![self.0.clone()]
    }

    fn check(&self, _: usize) -> Result<(), DetectError> {
        Ok(())
    }

    fn memory_len(&self) -> usize {
        1
    }

    fn evidence(&self, readings: &[f64], memory: &mut [f64], evidence: &mut [f64]) {
        let reading = readings[0];
        memory[0] += if reading.is_nan() { -1.0 } else { reading };
        evidence.copy_from_slice(&[0.0, memory[0]]);
    }
}

impl Family for RunningSum {
    const NAME: &'static str = "running-sum";
    const DESCRIPTION: &'static str = "";
}

/// Averages twice a round.
#[derive(Debug, Clone, Copy)]
struct AverageTwice(Step);

impl Fusion for AverageTwice {
    fn exchanges(&self) -> usize {
        2
    }

    fn adapt(&self, agent: &mut Agent, number: usize, evidence: &[f64]) {
        self.0.adapt(agent, number, evidence);
    }

    fn message(&self, agent: &Agent, from: usize, to: Option<usize>) -> Vec<f64> {
        self.0.message(agent, from, to)
    }

    fn is_plausible(&self, hypotheses: usize, message: &[f64]) -> bool {
        self.0.is_plausible(hypotheses, message)
    }

    fn combine(&self, agent: &mut Agent, heard: Heard) {
        self.0.combine(agent, heard);
    }

    fn idle(&self, agent: &mut Agent, rounds: u64) {
        self.0.idle(agent, rounds);
    }
}

fn setups(policy: &Policy, model: &Model, fusion: AverageTwice) -> Vec<Setup> {
    let mut setups = agents(policy, detecting(2, 1.0), None);
    for (setup, own) in setups.iter_mut().zip(model.agents()) {
        setup.job = Job::Detect(DetectJob {
            hypotheses: 2,
            fusion: Arc::new(fusion),
            model: Some(own.clone()),
        });
    }
    setups
}

/// By round, and then by agent. Each agent misses every seventh round, but not the first or last.
fn draw_readings(rng: &mut ChaCha8Rng) -> Vec<[f64; AGENTS]> {
    let mut readings = vec![[f64::NAN; AGENTS]; ROUNDS];
    for (round, row) in readings.iter_mut().enumerate() {
        for (agent, reading) in row.iter_mut().enumerate() {
            let is_missing = (round + agent) % 7 == 0 && (1..ROUNDS - 1).contains(&round);
            if !is_missing {
                *reading = normal(rng);
            }
        }
    }
    readings
}

/// An agent's rows. A round whose reading is missing has none.
fn arrivals(readings: &[[f64; AGENTS]], agent: usize) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    for (round, all) in readings.iter().enumerate() {
        if !all[agent].is_nan() {
            arrivals.push(Arrival {
                time: round as Micros * PACE,
                row: row(round as u64, &[all[agent]]),
            });
        }
    }
    arrivals
}

#[test]
fn without_a_deadline_each_row_is_read_once_and_each_phase_is_run_once() {
    let likelihoods = (0..AGENTS).map(|agent| RunningSum(format!("a{agent}")));
    let model = Model::new(vec!["x".into(), "y".into()], likelihoods.collect()).unwrap();
    let fusion = AverageTwice(Step::adaptive(0.2).unwrap());

    each_seed(|mut rng| {
        let policy = policy("ring", AGENTS, rng.random());
        let setups = setups(&policy, &model, fusion);
        let readings = draw_readings(&mut rng);
        let rows = Vec::from_iter((0..AGENTS).map(|agent| arrivals(&readings, agent)));

        // With no deadline, a host that crashes is fed all its rows again.
        let length = ROUNDS as Micros * PACE;
        let faults = Faults::draw(&mut rng, &setups, length / 2);
        let lines = World::run(&setups, &rows, faults, rng, length + 40 * PACE);

        let mut recorded = Detector::new(policy, 2, fusion).unwrap();
        let mut evidence = Vec::new();
        for (round, readings) in readings.iter().enumerate() {
            recorded.read(&model, readings, &mut evidence).unwrap();
            recorded.step(&evidence).unwrap();
            for (lines, expected) in lines.iter().zip(recorded.agents()) {
                let Line::Decided { agent, .. } = &lines[round] else {
                    panic!("{:?}", lines[round])
                };
                assert_eq!(agent.scores, expected.scores, "round {round}");
            }
        }
    });
}
