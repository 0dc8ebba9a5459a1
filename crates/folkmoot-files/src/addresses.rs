//! Where each agent runs: a table of `agent,address`.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::agents::match_agents;
use crate::error::{Error, Result};
use crate::limits;
use crate::names::Names;
use crate::results::unescape;
use crate::table::{Table, TableFormat};
use crate::text::excerpt;

/// DNS's limits on a name, and on each of its parts between dots.
const MAX_HOST_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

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
        let is_no_single_host = match self.host.parse::<IpAddr>() {
            Ok(ip) => ip.is_unspecified() || ip.is_multicast(),
            Err(_) => false,
        };
        if is_no_single_host || self.port == 0 {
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
        if let Ok(socket) = text.parse::<SocketAddr>() {
            return Ok(Self {
                host: socket.ip().to_string(),
                port: socket.port(),
            });
        }

        if let Some((host, port)) = text.rsplit_once(':')
            && is_host_name(host)
            && let Ok(port) = port.parse()
        {
            let host = host.to_ascii_lowercase();
            return Ok(Self { host, port });
        }

        Err(format!(
            "{} is not HOST:PORT, such as 10.0.0.7:7447 or pump.example:7447",
            excerpt(text)
        ))
    }
}

/// Whether DNS could hold this name.
fn is_host_name(host: &str) -> bool {
    let is_label = |label: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        (1..=MAX_LABEL_BYTES).contains(&label.len()) && label.bytes().all(is_allowed)
    };
    // A name that ends in a number, such as 10.0.0.256, is a mistyped IP address.
    let last_label = host.rsplit('.').next().unwrap_or(host);
    let ends_in_number = last_label.parse::<u64>().is_ok();

    host.len() <= MAX_HOST_BYTES && host.split('.').all(is_label) && !ends_in_number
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

/// Reads each agent's name and address, in the order of `agents` if they are known, and otherwise
/// in the file's.
pub fn read(
    path: &Path,
    agents: Option<&[String]>,
    encoding: Option<&str>,
) -> Result<Vec<(String, Address)>> {
    // With padding, the error for a row that has no address is about the address.
    let format = TableFormat {
        pad_short_rows: true,
        ..TableFormat::with_encoding(encoding)
    };
    let (names, addresses) = read_rows(Table::open(&path.into(), &format)?)?;
    if addresses.is_empty() {
        return Err(Error::in_file(path, "there are no rows below the header"));
    }

    let agents = agents.unwrap_or(names.list());
    let agent_of = match_agents(path, names.list(), agents)?;
    let mut placed: Vec<(usize, Address)> = agent_of.into_iter().zip(addresses).collect();
    placed.sort_by_key(|(agent, _)| *agent);

    let with_name = |(agent, address): (usize, Address)| (agents[agent].clone(), address);
    Ok(placed.into_iter().map(with_name).collect())
}

/// The names and the addresses in the file's order, with none of either repeated.
fn read_rows(mut table: Table) -> Result<(Names, Vec<Address>)> {
    let name_column = table.require("agent", "for the names")?;
    let address_column = table.require("address", "for HOST:PORT")?;

    let mut names = Names::default();
    let mut addresses = Vec::new();
    while table.advance()? {
        let name = unescape(table.text(name_column)?);
        let bad_address = |problem: String| table.cell_error(address_column, problem);
        let address: Address = table.text(address_column)?.parse().map_err(bad_address)?;
        address.check_reachable().map_err(bad_address)?;

        if addresses.len() == limits::DEPLOYED_AGENTS {
            let limit = limits::DEPLOYED_AGENTS;
            return Err(table.error(format!("there are over {limit} agents, the limit")));
        }
        let is_repeated = names.intern(name) < addresses.len();
        if name.is_empty() || is_repeated {
            return Err(table.cell_error(name_column, "each agent needs a name of its own"));
        }
        if addresses.contains(&address) {
            let problem = format!("another agent has `{address}`; choose another port");
            return Err(bad_address(problem));
        }
        addresses.push(address);
    }
    Ok((names, addresses))
}
