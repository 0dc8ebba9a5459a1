//! `agent.toml`: all that one process knows of its deployment.

mod blueprint;
mod file;
mod relaying;
mod setup;
mod types;

pub use blueprint::Blueprint;
pub use relaying::Relaying;
pub(crate) use setup::setup_error;
pub use types::{Config, Contact, Job, MixerConfig, PeerConfig};
