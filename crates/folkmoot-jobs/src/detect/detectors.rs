//! The detectors of a run: the network's, and those that it is compared with.

use folkmoot::detect::{Detector, Method, Readout, Step};
use folkmoot::network::Policy;
use folkmoot_files::{Error, Result};

use super::block::Block;
use super::sensors::Sensors;

/// The agents, which read for the baselines too.
pub(super) struct Network {
    pub detector: Detector,
    /// The log-likelihoods of the last row that they read.
    pub evidence: Vec<f64>,
    /// The same for agents that hear nobody.
    pub evidence_alone: Vec<f64>,
}

impl Network {
    pub fn new(policy: &Policy, hypotheses: usize, method: &Method) -> Result<Self> {
        Ok(Self {
            detector: method.detector(policy, hypotheses).map_err(Error::input)?,
            evidence: Vec::new(),
            evidence_alone: Vec::new(),
        })
    }

    /// Makes evidence of a new row. Only here does a row reach the agents' likelihoods.
    pub fn read(&mut self, sensors: &Sensors, cells: &[f64], with_alone: bool) -> Result<()> {
        sensors.read(&mut self.detector, cells, &mut self.evidence)?;
        if with_alone {
            sensors.read_alone(&self.detector, &self.evidence, &mut self.evidence_alone);
        }
        Ok(())
    }

    /// Has them learn from that evidence.
    pub fn step(&mut self) -> Result<()> {
        self.detector.step(&self.evidence).map_err(Error::input)
    }
}

/// Agents that only read, a block ahead of those that decide.
pub(crate) struct Readers(Detector);

impl Readers {
    /// They start where the agents of this detector are.
    pub fn like(detector: &Detector) -> Self {
        Self(detector.clone())
    }

    /// Gives a block its evidence and its faults.
    pub fn read(&mut self, sensors: &Sensors, block: &mut Block, with_alone: bool) -> Result<()> {
        sensors.read_rows(
            &mut self.0,
            block.rows.len(),
            &block.cells,
            with_alone,
            &mut block.sensed,
        )
    }
}

pub(super) struct Baselines {
    pub alone: Detector,
    /// The paper's recursion on the same evidence, beside a relay that filters.
    pub average: Option<Detector>,
}

impl Baselines {
    pub fn new(policy: &Policy, hypotheses: usize, method: &Method) -> Result<Self> {
        let mut average = None;
        if let Some(Readout::Filter { .. }) = method.relay().map(|relay| relay.readout) {
            let delta = Some(Step::DEFAULT_DELTA);
            let detector = Method::Average { delta }.detector(policy, hypotheses);
            average = Some(detector.map_err(Error::input)?);
        }
        let alone = method.alone(policy.agents(), hypotheses);
        Ok(Self {
            alone: alone.map_err(Error::input)?,
            average,
        })
    }

    pub fn step(&mut self, evidence: &[f64], evidence_alone: &[f64]) -> Result<()> {
        self.alone.step(evidence_alone).map_err(Error::input)?;
        match &mut self.average {
            Some(average) => average.step(evidence).map_err(Error::input),
            None => Ok(()),
        }
    }

    /// Adds their decisions to a block that has its evidence.
    pub fn decide(&mut self, block: &mut Block) -> Result<()> {
        let alone = self
            .alone
            .step_rows(&block.sensed.alone, &mut block.alone.0);
        alone.map_err(Error::input)?;
        if let Some(average) = &mut self.average {
            let averaged = average.step_rows(&block.sensed.evidence, &mut block.averaging.0);
            averaged.map_err(Error::input)?;
        }
        Ok(())
    }
}
