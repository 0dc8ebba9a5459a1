//! Who the agents are, and how they make evidence of a row's cells.

use folkmoot::detect::{Detector, Model};
use folkmoot_files::{Error, Result};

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

        if let Some(order) = &self.hypothesis_order {
            let mut reordered = Vec::with_capacity(evidence.len());
            for own in evidence.chunks(order.len()) {
                reordered.extend(order.iter().map(|&hypothesis| own[hypothesis]));
            }
            *evidence = reordered;
        }
        Ok(())
    }
}

/// The items with these indices, in their order.
pub(super) fn picked<T: Clone>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index].clone()).collect()
}
