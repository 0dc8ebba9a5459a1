//! Perron vectors for `hastings` weights: a list of numbers, or a table of agents and numbers.

use std::io::Cursor;
use std::path::Path;

use crate::graph::match_agents;
use crate::results::unescape;
use crate::table::{Table, TableFormat};
use crate::text::read_whole;
use crate::{Error, Result, limits};

/// Reads a share per agent. They need not sum to 1.
pub fn read(path: &Path, agents: &[String], encoding: Option<&str>) -> Result<Vec<f64>> {
    parse(
        path,
        read_whole(path, encoding, limits::GRAPH_BYTES)?,
        agents,
    )
}

/// The same for text that has been read. `path` names it in messages.
pub fn parse(path: &Path, mut text: String, agents: &[String]) -> Result<Vec<f64>> {
    // A bare list, as NumPy or JSON would write it, is in the agents' order.
    let content = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let lines: Vec<Vec<&str>> = content
        .map(|line| {
            line.split([' ', '\t', ',', ';', '[', ']'])
                .filter(|word| !word.is_empty())
                .collect()
        })
        .collect();
    let numbers: Option<Vec<f64>> = lines
        .concat()
        .iter()
        .map(|word| word.parse().ok())
        .collect();
    if let Some(shares) = numbers.filter(|shares| {
        shares.len() == agents.len() || lines.iter().filter(|line| !line.is_empty()).count() == 1
    }) {
        return Ok(shares);
    }
    let rows = lines.iter().filter(|line| !line.is_empty()).count();
    let spaced =
        !text.contains(['\t', ';', ',']) && lines.iter().all(|line| matches!(line.len(), 0 | 2));
    if rows == agents.len() {
        // There is no header, so one is made of the first row's own separator.
        let first = text
            .lines()
            .find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
            .unwrap_or_default();
        let separator = ['\t', ';', ',', ' ']
            .into_iter()
            .find(|&separator| first.trim().contains(separator));
        text = format!(
            "{}share\n{text}",
            separator
                .map(|separator| format!("agent{separator}"))
                .unwrap_or_default()
        );
    }
    let format = TableFormat {
        separator: spaced.then(|| " ".into()),
        ..TableFormat::default()
    };
    let mut table = Table::from_reader(path, Cursor::new(text), &format)?;
    let last = table.columns().len() - 1;
    let column = ["perron", "share"]
        .iter()
        .find_map(|name| table.find(name))
        .unwrap_or(last);
    let name_column = table
        .find("agent")
        .or((column > 0 && !table.columns()[0].is_empty()).then_some(0));
    let (mut names, mut shares) = (Vec::new(), Vec::new());
    while table.advance()? {
        shares.push(table.number(column)?);
        names.extend(
            name_column
                .map(|column| table.text(column).map(|name| unescape(name).to_owned()))
                .transpose()?,
        );
    }
    if shares.len() != agents.len() {
        return Err(Error::in_file(
            path,
            format!(
                "there must be one share for each of the {} agents, below any header",
                agents.len()
            ),
        ));
    } else if name_column.is_none() {
        return Ok(shares);
    }
    let mut ordered = shares.clone();
    match_agents(path, &names, agents)?
        .into_iter()
        .zip(shares)
        .for_each(|(agent, share)| ordered[agent] = share);
    Ok(ordered)
}
