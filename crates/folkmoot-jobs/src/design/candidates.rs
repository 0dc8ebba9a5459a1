//! The policies among which `design` chooses.

use folkmoot::network::{Graph, Policy};
use folkmoot::theory::optimal_perron;
use folkmoot_files::study::PolicyEntry;
use folkmoot_files::{Error, Result};

use crate::network_builder::{default_candidates, hastings};
use crate::study::{NamedPolicy, OpenStudy};

/// The study's own policies, then the usual ones and the optimal one on its graph, without repeats.
pub(super) fn candidates(open: &OpenStudy) -> Result<Vec<NamedPolicy>> {
    let study = &open.study;
    // A design must work whichever hypothesis is true.
    let truths: Vec<usize> = (0..study.population.hypotheses()).collect();
    let mut policies = open.policies(&truths)?;

    let graph = match open.graph(&PolicyEntry::default())? {
        Some(graph) => graph,
        // A study of weight files alone has no graph, so its first policy's links stand in.
        None => links_of(&policies[0].policy)?,
    };
    for weighting in default_candidates(&graph) {
        let policy = weighting.policy(&graph, study.seed).map_err(Error::input)?;
        add_if_new(&mut policies, weighting.to_string(), policy);
    }

    let shares = optimal_perron(&study.population, &truths);
    let optimal = hastings(&graph, &shares, &study.agents)?;
    add_if_new(&mut policies, "optimal".to_owned(), optimal);
    Ok(policies)
}

fn links_of(policy: &Policy) -> Result<Graph> {
    let links = policy.weights().map(|(from, to, _)| (from, to));
    Graph::new(policy.agents(), links, true).map_err(Error::input)
}

fn add_if_new(policies: &mut Vec<NamedPolicy>, mut name: String, policy: Policy) {
    let is_repeat = policies.iter().any(|old| old.policy.is_close_to(&policy));
    if is_repeat {
        return;
    }
    if policies.iter().any(|old| old.name == name) {
        name.push_str(" (built in)");
    }
    policies.push(NamedPolicy { name, policy });
}
