//! Weight files: a table of `from,to,weight`, the weight that `to` gives `from`.

use std::path::{Path, PathBuf};

use folkmoot::network::Policy;

use crate::graph::match_agents;
use crate::names::Names;
use crate::results::unescape;
use crate::table::{Table, TableFormat};
use crate::{Error, Result};

/// Weights as a file gives them, before its names are matched with agents.
#[derive(Debug, Clone)]
pub struct WeightFile {
    path: PathBuf,
    nodes: Names,
    weights: Vec<(usize, usize, f64)>,
}

impl WeightFile {
    /// Reads a file.
    pub fn read(path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::from_table(Table::open(
            path,
            &TableFormat {
                encoding: encoding.map(Into::into),
                ..TableFormat::default()
            },
        )?)
    }

    /// Reads a table that is open at its header.
    pub fn from_table(mut table: Table) -> Result<Self> {
        let column = |name: &str| table.require(name, "in a file of from,to,weight");
        let (from, to, weight) = (column("from")?, column("to")?, column("weight")?);
        let (mut nodes, mut weights) = (Names::default(), Vec::new());
        while table.advance()? {
            let value = table.number(weight)?;
            if value.is_nan() || value < 0.0 {
                return Err(table.cell_error(weight, "a weight must be a number, 0 or more"));
            }
            let mut node = |column: usize| match table.text(column)? {
                "" => Err(table.cell_error(column, "the name is missing")),
                name => Ok(nodes.intern(unescape(name))),
            };
            weights.push((node(from)?, node(to)?, value));
        }
        Ok(Self {
            path: table.path().to_owned(),
            nodes,
            weights,
        })
    }

    /// The agents' names, in order of first appearance.
    pub fn nodes(&self) -> &[String] {
        self.nodes.list()
    }

    /// The policy over the agents given, who must be the file's in some order.
    pub fn policy(&self, agents: &[String]) -> Result<Policy> {
        let agent_of = match_agents(&self.path, self.nodes(), agents)?;
        let weights = self
            .weights
            .iter()
            .map(|&(from, to, weight)| (agent_of[from], agent_of[to], weight));
        Policy::new(agents.len(), weights)
            .map_err(|error| Error::in_file(&self.path, error.with_names(agents)))
    }
}
