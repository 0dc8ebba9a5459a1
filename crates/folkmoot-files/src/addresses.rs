//! Where each agent runs: a table of `agent,address`.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::graph::match_agents;
use crate::names::Names;
use crate::results::unescape;
use crate::table::{Table, TableFormat};
use crate::text::excerpt;
use crate::{Error, Result, limits};

/// A host's name or IP address, and a port.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    /// In lower case, and without an IPv6 address's brackets.
    pub host: String,
    /// The TCP port.
    pub port: u16,
}

impl Address {
    /// Fails unless another host could dial it.
    pub fn check_reachable(&self) -> std::result::Result<(), String> {
        let vague = self
            .host
            .parse()
            .is_ok_and(|ip: IpAddr| ip.is_unspecified() || ip.is_multicast());
        if vague || self.port == 0 {
            return Err(format!(
                "`{self}` cannot be dialled; give the host's own address, and a port above 0"
            ));
        }
        Ok(())
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let is_label = |label: &str| {
            (1..64).contains(&label.len())
                && label
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let is_name = |host: &str| {
            host.len() < 254
                && host.split('.').all(is_label)
                && host
                    .rsplit('.')
                    .next()
                    .is_some_and(|last| last.parse::<u64>().is_err())
        };
        let named = || {
            let (host, port) = text.rsplit_once(':').filter(|(host, _)| is_name(host))?;
            Some(Self {
                host: host.to_ascii_lowercase(),
                port: port.parse().ok()?,
            })
        };
        let numeric = text.parse().ok().map(|at: SocketAddr| Self {
            host: at.ip().to_string(),
            port: at.port(),
        });
        numeric.or_else(named).ok_or_else(|| {
            format!(
                "{} is not HOST:PORT, such as 10.0.0.7:7447 or pump.example:7447",
                excerpt(text)
            )
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(formatter, "[{host}]:{port}")
        } else {
            write!(formatter, "{host}:{port}")
        }
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

/// Reads each agent's name and address, in the order of `agents` if they are known, and else in the file's.
pub fn read(
    path: &Path,
    agents: Option<&[String]>,
    encoding: Option<&str>,
) -> Result<Vec<(String, Address)>> {
    let mut table = Table::open(
        path,
        &TableFormat {
            encoding: encoding.map(Into::into),
            pad_short_rows: true,
            ..Default::default()
        },
    )?;
    let columns = (
        table.require("agent", "for the names")?,
        table.require("address", "for HOST:PORT")?,
    );
    let (mut names, mut addresses) = (Names::default(), Vec::<Address>::new());
    while table.advance()? {
        let (name, cell_error) = (unescape(table.text(columns.0)?), |text| {
            table.cell_error(columns.1, text)
        });
        let address: Address = table.text(columns.1)?.parse().map_err(cell_error)?;
        address.check_reachable().map_err(cell_error)?;
        if addresses.len() == limits::DEPLOYED_AGENTS {
            return Err(table.error(format!(
                "there are over {} agents, the limit",
                limits::DEPLOYED_AGENTS
            )));
        } else if name.is_empty() || names.intern(name) < addresses.len() {
            return Err(table.cell_error(columns.0, "each agent needs a name of its own"));
        } else if addresses.contains(&address) {
            return Err(cell_error(format!(
                "another agent has `{address}`; choose another port"
            )));
        }
        addresses.push(address);
    }
    if addresses.is_empty() {
        return Err(Error::in_file(path, "there are no rows below the header"));
    }
    let agents = agents.unwrap_or(names.list());
    let mut placed: Vec<_> = match_agents(path, names.list(), agents)?
        .into_iter()
        .zip(addresses)
        .collect();
    placed.sort_by_key(|(agent, _)| *agent);
    Ok(placed
        .into_iter()
        .map(|(agent, address)| (agents[agent].clone(), address))
        .collect())
}
