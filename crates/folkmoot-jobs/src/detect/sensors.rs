//! Who the agents are, and how they make evidence of a row's cells.

use folkmoot::detect::{Detector, Method, Model, Sensed};
use folkmoot::network::Policy;
use folkmoot_files::{Error, Result};

use super::fusing::FusionOptions;

/// The agents and hypotheses of a run, in the order of its results.
pub(crate) struct Sensors {
    pub agents: Vec<String>,
    pub hypotheses: Vec<String>,
    /// `None` if the cells are log-likelihoods already.
    pub model: Option<Model>,
    /// Each hypothesis's place in the model or the table, if it has been moved.
    hypothesis_order: Option<Vec<usize>>,
}

impl Sensors {
    pub(super) fn new(agents: Vec<String>, hypotheses: Vec<String>, model: Option<Model>) -> Self {
        Self {
            agents,
            hypotheses,
            model,
            hypothesis_order: None,
        }
    }

    /// The log-likelihoods in a row.
    pub fn evidence_len(&self) -> usize {
        self.agents.len() * self.hypotheses.len()
    }

    /// Puts the agents and the hypotheses in the order of these indices. It may be done just once.
    pub(super) fn reorder(&mut self, agents: &[usize], hypotheses: &[usize]) -> Result<()> {
        self.agents = picked(&self.agents, agents);
        if let Some(model) = &mut self.model {
            *model = model.select(agents).map_err(Error::input)?;
        }

        // The model keeps its order of hypotheses, so that no likelihood need know how to change
        // it. Its evidence is moved instead.
        if !hypotheses.is_sorted() {
            self.hypotheses = picked(&self.hypotheses, hypotheses);
            self.hypothesis_order = Some(hypotheses.to_vec());
        }
        Ok(())
    }

    /// Has the agents of `reader` take a row's cells, and writes their log-likelihoods by agent and
    /// then hypothesis. The agents may remember the row, so it must be new to them.
    pub fn read(
        &self,
        reader: &mut Detector,
        cells: &[f64],
        evidence: &mut Vec<f64>,
    ) -> Result<()> {
        match &self.model {
            Some(model) => reader.read(model, cells, evidence).map_err(Error::input)?,
            None => cells.clone_into(evidence),
        }
        self.put_in_order(evidence);
        Ok(())
    }

    /// Writes what each agent would go by if it heard nobody, given the evidence that `reader` has
    /// just read.
    pub fn read_alone(&self, reader: &Detector, evidence: &[f64], alone: &mut Vec<f64>) {
        evidence.clone_into(alone);
        let Some(model) = &self.model else {
            return;
        };
        if let Some(order) = &self.hypothesis_order {
            // The model takes the evidence in its own order.
            for (own, moved) in alone
                .chunks_mut(order.len())
                .zip(evidence.chunks(order.len()))
            {
                for (&hypothesis, &value) in order.iter().zip(moved) {
                    own[hypothesis] = value;
                }
            }
        }
        reader.make_private(model, alone);
        self.put_in_order(alone);
    }

    /// Both of those for many rows at once.
    pub fn read_rows(
        &self,
        reader: &mut Detector,
        rows: usize,
        cells: &[f64],
        with_alone: bool,
        sensed: &mut Sensed,
    ) -> Result<()> {
        if let Some(model) = &self.model {
            let read = reader.read_rows(model, rows, cells, with_alone, sensed);
            read.map_err(Error::input)?;
        } else {
            cells.clone_into(&mut sensed.evidence);
            if with_alone {
                cells.clone_into(&mut sensed.alone);
            }
        }
        self.put_in_order(&mut sensed.evidence);
        self.put_in_order(&mut sensed.alone);
        Ok(())
    }

    fn put_in_order(&self, evidence: &mut Vec<f64>) {
        if let Some(order) = &self.hypothesis_order {
            let by_agent = evidence.chunks(order.len());
            *evidence = by_agent.flat_map(|own| picked(own, order)).collect();
        }
    }

    /// The method that the options ask for, for these agents and hypotheses in their order.
    pub fn method(&self, options: FusionOptions, policy: &Policy) -> Result<Method> {
        let mut method = options.method(self.model.as_ref(), policy, self.hypotheses.len())?;
        if let (Method::Relay(relay), Some(order)) = (&mut method, &self.hypothesis_order) {
            for guard in &mut relay.guards {
                *guard = guard.reordered(order);
            }
        }
        Ok(method)
    }
}

/// The items with these indices, in their order.
pub(super) fn picked<T: Clone>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index].clone()).collect()
}
