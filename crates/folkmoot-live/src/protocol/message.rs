//! What goes over the wire: a version byte, then the deployment and a body in the postcard format.

use serde::{Deserialize, Serialize};

use super::Reason;

const VERSION: u8 = 1;
/// The most bytes in a message. The scores of a thousand experts take half as many.
pub const MOST_BYTES: usize = 32 << 10;

/// What one peer says to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Body {
    /// The sender's scores in a round, after its own evidence.
    Scores { round: u64, scores: Vec<f64> },
    /// The sender waits for the scores of a round, and would take any later ones.
    Want { round: u64 },
    /// The sender has no scores, and will have none, for the rounds `from..until`.
    Absent { from: u64, until: u64 },
    /// The sender's input has ended, and `round` was its last.
    Leaving { round: u64 },
    /// The sender needs nothing more up to this round.
    Released { round: u64 },
    /// To the mixer: the forecast of the sender's expert unless it sleeps, and the sender's weights.
    Offer {
        round: u64,
        forecast: Option<f64>,
        trust: Vec<f64>,
    },
    /// From the mixer: the mix of so many experts' forecasts.
    Mix {
        round: u64,
        forecast: Option<f64>,
        experts: usize,
    },
}

impl Body {
    /// The message's bytes.
    pub fn encode(&self, deployment: &str) -> Vec<u8> {
        // Only a sequence of unknown length could fail, and there is none.
        postcard::to_extend(&(deployment, self), vec![VERSION]).unwrap_or_default()
    }

    pub(super) fn decode(bytes: &[u8], deployment: &str) -> Result<Self, Reason> {
        let rest = match bytes {
            _ if bytes.len() > MOST_BYTES => return Err(Reason::TooLarge),
            [VERSION, rest @ ..] => rest,
            _ => return Err(Reason::Version),
        };
        match postcard::take_from_bytes::<(&str, Self)>(rest) {
            Ok(((named, body), [])) if named == deployment => Ok(body),
            Ok((_, [])) => Err(Reason::Foreign),
            _ => Err(Reason::Shape),
        }
    }
}
