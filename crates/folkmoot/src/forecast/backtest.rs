//! The forecasts of many rounds whose outcomes are all at hand, with no scores and no tickets.

use super::error::{ForecastError, check_length};
use super::forecaster::Forecaster;
use super::ordinary::Rounds;

/// A forecaster that goes through rounds in order, and learns each outcome before the next round.
///
/// It gives the same bits as [`Forecaster::predict`] and [`Forecaster::observe`] in turn. Under
/// `auto` and `mlpol` it is about ten times as fast. It keeps nothing for intervals.
#[derive(Debug)]
pub struct Backtest {
    forecaster: Forecaster,
    rounds: Rounds,
}

impl Backtest {
    /// Goes on from what a forecaster has learnt.
    pub fn new(forecaster: Forecaster) -> Self {
        Self {
            forecaster,
            rounds: Rounds::default(),
        }
    }

    /// Takes a round for each outcome, and appends each agent's forecast in it to `issued`.
    /// `forecasts` has the experts' for each round in turn.
    pub fn take(
        &mut self,
        mut forecasts: &[f64],
        mut outcomes: &[f64],
        issued: &mut Vec<f64>,
    ) -> Result<(), ForecastError> {
        let forecaster = &mut self.forecaster;
        let experts = forecaster.experts();
        check_length("forecasts", experts * outcomes.len(), forecasts.len())?;

        loop {
            forecaster.take_ordinary(forecasts, outcomes, &mut self.rounds);
            issued.extend(&self.rounds.forecasts);
            let taken = self.rounds.len();
            let Some(&outcome) = outcomes.get(taken) else {
                return Ok(());
            };
            let (round, rest) = forecasts[taken * experts..].split_at(experts);
            let ticket = forecaster.predict(round)?;
            forecaster.observe(&ticket, outcome)?;
            issued.extend(ticket.forecasts());

            forecasts = rest;
            outcomes = &outcomes[taken + 1..];
        }
    }
}
