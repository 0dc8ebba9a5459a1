//! How a rule describes itself.

use super::gossip::Gossip;
use super::learner::{Learner, Tuning};
use super::signal::Signal;

/// What a rule makes of one of the settings in [`Tuning`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// Giving it is an error.
    Unused,
    Optional,
    Required,
    /// It has this value unless it is given.
    Default(f64),
}

/// Makes a learner for a number of experts.
pub(super) type Start = fn(&Tuning, usize) -> Box<dyn Learner>;

/// Where a rule can run.
#[derive(Debug, Clone, Copy)]
pub(super) enum Reach {
    /// Only at one forecaster that sees every signal.
    Central(Start),
    /// There, and at the agents of a graph.
    Gossip(&'static dyn Gossip),
}

/// What the scale B is the largest magnitude of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scale {
    /// The experts' signals.
    Signals,
    /// ℓ′(f, y)(f − y), which is what an expert that knew the outcome would earn.
    OwnError,
}

/// All that the rest of the crate knows of a rule.
#[derive(Debug, Clone, Copy)]
pub(super) struct Definition {
    /// What users call it, in lower case.
    pub name: &'static str,
    pub reach: Reach,
    /// The signals that it takes, the default first.
    pub signals: &'static [Signal],
    pub eta: Need,
    pub alpha: Need,
    /// Whether it takes a loss bound and a horizon.
    pub takes_bounds: bool,
    pub scale: Scale,
    /// Whether its mix is corrected before it is issued.
    pub has_correction: bool,
}

impl Definition {
    /// A rule that learns from regrets, and takes no setting.
    pub const fn new(name: &'static str, reach: Reach) -> Self {
        Self {
            name,
            reach,
            signals: &[Signal::Gradient, Signal::Regret],
            eta: Need::Unused,
            alpha: Need::Unused,
            takes_bounds: false,
            scale: Scale::Signals,
            has_correction: false,
        }
    }
}
