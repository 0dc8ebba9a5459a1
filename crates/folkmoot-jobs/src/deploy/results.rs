//! The summary of `deploy`.

use std::path::PathBuf;

use folkmoot_files::addresses::Address;
use serde::Serialize;

use super::options::Options;
use crate::detect::FusionName;
use crate::network_options::NetworkUsed;

/// The results of `deploy`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// Each agent, and then any mixer.
    pub agents: Vec<Placed>,
    /// How detecting agents pool their evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fusion: Option<FusionName>,
    /// The network.
    pub network: NetworkUsed,
    /// The options as given.
    pub settings: Options,
}

/// Where one process runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Placed {
    /// Its name.
    pub name: String,
    /// Where it listens.
    pub address: Address,
    /// What to copy to that host.
    pub folder: PathBuf,
}
