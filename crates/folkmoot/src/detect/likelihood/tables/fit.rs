//! Fitting tables to labelled rows: for all the agents together, and for each one alone.

use rayon::prelude::*;

use super::discriminant::Scatter;
use super::lookup::{TableLikelihood, Tables};
use super::ramps::{MAX_RAMPS, Ramps};
use crate::detect::error::DetectError;
use crate::detect::likelihood::family::FromLabels;
use crate::detect::training::{Findings, Training};

/// The most ramps that are fitted together, since each row costs their square.
const MAX_TOGETHER: usize = 3000;

impl FromLabels for TableLikelihood {
    fn fit(training: &Training, findings: &mut Findings) -> Result<Vec<Self>, DetectError> {
        let columns = ramps_by_column(training, findings);
        let ramps: usize = columns.iter().map(Ramps::len).sum();
        findings.is_too_wide = ramps > MAX_TOGETHER && !training.is_private;

        let mut alone = Vec::new();
        let scores = if training.is_private || ramps > MAX_TOGETHER {
            private_tables(&columns, training)?
        } else {
            let scatter = Scatter::of(&columns, training);
            if training.agents.len() > 1 {
                alone = tables_by_agent(&scatter, training)?;
            }
            scatter.tables(0..columns.len())?
        };

        let mut likelihoods = Vec::new();
        for agent in &training.agents {
            let name = agent.name.to_owned();
            let columns = Vec::new();
            likelihoods.push(Self { name, columns });
        }
        let mut alone = alone.into_iter();
        for (ramps, scores) in columns.into_iter().zip(scores) {
            let mut column = ramps.column;
            column.scores = scores;
            column.alone = alone.next();
            likelihoods[ramps.agent].columns.push(column);
        }
        Ok(likelihoods)
    }
}

/// Agent by agent.
fn ramps_by_column(training: &Training, findings: &mut Findings) -> Vec<Ramps> {
    let mut columns = Vec::new();
    for (index, agent) in training.agents.iter().enumerate() {
        columns.extend(agent.columns.iter().map(|&column| (index, column)));
    }
    let surveyed = columns.into_par_iter().map(|(agent, column)| {
        let mut found = Findings::default();
        (Ramps::of(agent, column, training, &mut found), found)
    });

    let mut all = Vec::new();
    for (ramps, found) in surveyed.collect::<Vec<_>>() {
        all.push(ramps);
        findings.extend(found);
    }
    all
}

/// Each agent's tables from its own part of the scatter of all the columns.
fn tables_by_agent(scatter: &Scatter, training: &Training) -> Result<Vec<Tables>, DetectError> {
    let mut tables = Vec::new();
    for agent in &training.agents {
        let start = tables.len();
        tables.extend(scatter.tables(start..start + agent.columns.len())?);
    }
    Ok(tables)
}

/// The same, with no scatter between agents ever worked out. A very wide agent is fitted in parts.
fn private_tables(columns: &[Ramps], training: &Training) -> Result<Vec<Tables>, DetectError> {
    let by_agent = columns.chunk_by(|first, second| first.agent == second.agent);
    let parts = by_agent.flat_map(|own| own.chunks(MAX_TOGETHER / MAX_RAMPS));
    let parts: Vec<&[Ramps]> = parts.collect();

    let fit_part = |part: &[Ramps]| Scatter::of(part, training).tables(0..part.len());
    let fits: Result<Vec<_>, _> = parts.into_par_iter().map(fit_part).collect();
    Ok(fits?.into_iter().flatten().collect())
}
