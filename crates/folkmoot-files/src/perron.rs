//! Perron vectors for `hastings` weights: a list of numbers, or a table of agents and numbers.

use std::io::Cursor;
use std::path::Path;

use crate::agents::match_agents;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::limits;
use crate::results::unescape;
use crate::table::{Table, TableFormat};
use crate::text::read_whole;

/// A share per agent, as a user gives them. They need not sum to 1.
#[derive(Debug, Clone, PartialEq)]
pub enum PerronShares {
    /// In the agents' order.
    InOrder(Vec<f64>),
    /// Each with its agent's name.
    ByName(Vec<(String, f64)>),
}

impl PerronShares {
    /// The shares in the agents' order. `source` names them in an error.
    fn ordered(&self, source: &Path, agents: &[String]) -> Result<Vec<f64>> {
        let named = match self {
            Self::InOrder(shares) => return Ok(shares.clone()),
            Self::ByName(named) => named,
        };

        let names: Vec<String> = named.iter().map(|(name, _)| name.clone()).collect();
        let agent_of = match_agents(source, &names, agents)?;
        if named.len() != agents.len() {
            return Err(Error::in_file(source, "two shares are for the same agent"));
        }

        let mut shares = vec![0.0; agents.len()];
        for (agent, (_, share)) in agent_of.into_iter().zip(named) {
            shares[agent] = *share;
        }
        Ok(shares)
    }
}

/// The shares of a file or of a value in memory, in the agents' order.
pub fn load(
    input: &Input<PerronShares>,
    agents: &[String],
    encoding: Option<&str>,
) -> Result<Vec<f64>> {
    match input {
        Input::Named(path) => {
            let text = read_whole(path, encoding, limits::GRAPH_BYTES)?;
            parse(path, text, agents)
        }
        Input::Memory { name, value } => value.ordered(name, agents),
    }
}

/// The same for a file's text. `path` names it in messages.
pub fn parse(path: &Path, mut text: String, agents: &[String]) -> Result<Vec<f64>> {
    let lines: Vec<Vec<&str>> = content_lines(&text)
        .map(words)
        .filter(|words| !words.is_empty())
        .collect();

    // A bare list, as NumPy or JSON would write it, is in the agents' order. Several lines with
    // another count of numbers may be a table of agents that are named by numbers.
    let numbers: Option<Vec<f64>> = lines
        .iter()
        .flatten()
        .map(|word| word.parse().ok())
        .collect();
    if let Some(shares) = numbers
        && (shares.len() == agents.len() || lines.len() == 1)
    {
        return Ok(shares);
    }

    let mut format = TableFormat::with_encoding(None);
    let has_separators = text.contains(['\t', ';', ',']);
    if !has_separators && lines.iter().all(|words| words.len() == 2) {
        format.separator = Some(" ".into());
    }
    let lacks_header = lines.len() == agents.len();
    if lacks_header {
        text.insert_str(0, &made_up_header(&text));
    }

    let table = Table::from_reader(path, Cursor::new(text), &format)?;
    from_table(table, agents.len())?.ordered(path, agents)
}

/// The lines that are neither empty nor comments.
fn content_lines(text: &str) -> impl Iterator<Item = &str> {
    let has_content = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    text.lines().filter(has_content)
}

fn words(line: &str) -> Vec<&str> {
    let pieces = line.split([' ', '\t', ',', ';', '[', ']']);
    pieces.filter(|word| !word.is_empty()).collect()
}

/// A header line with the first row's own separator.
fn made_up_header(text: &str) -> String {
    let first_row = content_lines(text).next().unwrap_or_default().trim();
    for separator in ['\t', ';', ',', ' '] {
        if first_row.contains(separator) {
            return format!("agent{separator}share\n");
        }
    }
    "share\n".to_owned()
}

fn from_table(mut table: Table, agents: usize) -> Result<PerronShares> {
    let last_column = table.columns().len() - 1;
    let share_column = table.find("perron").or(table.find("share"));
    let share_column = share_column.unwrap_or(last_column);

    // A first column with no name is an index. It names the agents only if it holds words.
    let first_named = (0..share_column).find(|&column| !table.columns()[column].is_empty());
    let named_column = table.find("agent").or(first_named);
    let name_column = named_column.or((share_column > 0).then_some(0));

    let mut shares = Vec::new();
    let mut names = Vec::new();
    while table.advance()? {
        shares.push(table.number(share_column)?);
        if let Some(column) = name_column {
            names.push(unescape(table.text(column)?).to_owned());
        }
    }
    if shares.len() != agents {
        return Err(table.error(format!(
            "there must be one share for each of the {agents} agents, below any header"
        )));
    }

    let is_word = |name: &String| name.parse::<u64>().is_err();
    if named_column.is_none() && !names.iter().any(is_word) {
        return Ok(PerronShares::InOrder(shares));
    }
    Ok(PerronShares::ByName(
        names.into_iter().zip(shares).collect(),
    ))
}
