//! A forecaster with its running scores, whose agents are here or on hosts.

use folkmoot::forecast::{Evaluation, Forecaster, Ticket};

use super::book::RowError;
use crate::hosts::HostedForecaster;

pub(super) struct Scored {
    /// If the agents are on hosts, it only checks rows and learns nothing.
    pub forecaster: Forecaster,
    pub hosted: Option<Box<dyn HostedForecaster>>,
    pub evaluation: Evaluation,
}

impl Scored {
    pub fn predict(&mut self, round: u64, forecasts: &[f64]) -> Result<Ticket, RowError> {
        let ticket = self.forecaster.predict(forecasts)?;
        let Some(hosted) = &mut self.hosted else {
            return Ok(ticket);
        };
        Ok(self.forecaster.reissue(
            forecasts,
            hosted.predict(round, forecasts).map_err(RowError::Host)?,
        )?)
    }

    pub fn observe(
        &mut self,
        round: u64,
        ticket: &Ticket,
        outcome: f64,
    ) -> Result<Vec<usize>, RowError> {
        match &mut self.hosted {
            Some(hosted) => hosted.observe(round, outcome).map_err(RowError::Host),
            None => Ok(self.forecaster.observe(ticket, outcome)?),
        }
    }

    /// Each agent's weights among the experts marked. On hosts, every expert is.
    pub fn weights(&mut self, present: &[bool]) -> Vec<Vec<f64>> {
        self.hosted.as_ref().map_or_else(
            || self.forecaster.weights_among(present),
            |hosted| hosted.weights(),
        )
    }
}
