//! One agent's [`Ticket`], which has one expert and one mix: the agent sees no other of either.
//!
//! A ticket marks a missing number by NaN. Messages and the store mark it by `None`.

use folkmoot::forecast::{FarForecasts, Ticket, none_if_nan};

pub(super) fn ticket_of(own_forecast: Option<f64>, mix: Option<f64>, any_far: bool) -> Ticket {
    let experts = [own_forecast.unwrap_or(f64::NAN)];
    let far = FarForecasts {
        any: any_far,
        left_out: Vec::new(),
    };
    Ticket::new(&experts, vec![mix.unwrap_or(f64::NAN)]).with_far(far)
}

/// `None` if the agent's own expert slept.
pub(super) fn own_forecast_of(ticket: &Ticket) -> Option<f64> {
    none_if_nan(ticket.experts()[0])
}

/// `None` if every expert slept.
pub(super) fn mix_of(ticket: &Ticket) -> Option<f64> {
    none_if_nan(ticket.forecasts()[0])
}
