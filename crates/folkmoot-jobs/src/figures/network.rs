//! The figures of `network`.

use std::collections::HashMap;

use folkmoot::network::Policy;
use folkmoot_report::{Axis, Chart, Figure, MUTED, Mark, PALETTE, Series, Trace, network};

use super::only;
use crate::network::Results;

const AGENTS_SHOWN: usize = 150;
const LINKS_SHOWN: usize = 4000;
/// The multiplications that tracing the disagreement may take.
const WORK: usize = 30_000_000;

pub(crate) fn figures(policy: &Policy, results: &Results) -> Vec<Option<Figure>> {
    vec![
        graph(policy, &results.names, &results.perron),
        Figure::new(
            "disagreement",
            "Disagreement against rounds",
            "How far the first agent's average is from the consensus, in total variation.",
            disagreement(policy, results),
        ),
    ]
}

pub(crate) fn graph(policy: &Policy, names: &[String], perron: &[f64]) -> Option<Figure> {
    let most =
        AGENTS_SHOWN.min((LINKS_SHOWN * names.len() / policy.links()).max(LINKS_SHOWN.isqrt()));
    let (mut shown, mut place_of, mut next) = (vec![0], HashMap::from([(0, 0)]), 0);
    while let Some(&agent) = shown.get(next) {
        for (from, _) in policy.heard_by(agent) {
            if shown.len() < most && !place_of.contains_key(&from) {
                place_of.insert(from, shown.len());
                shown.push(from);
            }
        }
        next += 1;
    }
    let nodes: Vec<_> = shown
        .iter()
        .map(|&agent| (names[agent].clone(), perron[agent]))
        .collect();
    let heard = shown.iter().flat_map(|&to| {
        policy
            .heard_by(to)
            .map(move |(from, weight)| (from, to, weight))
    });
    let links: Vec<_> = heard
        .filter(|(from, to, _)| from != to)
        .filter_map(|(from, to, weight)| Some((*place_of.get(&from)?, place_of[&to], weight)))
        .collect();
    let caption = format!(
        "A node's area is its Perron share, and a link's width its weight.{}",
        only(shown.len(), names.len(), "agents, those nearest the first")
    );
    Figure::new("graph", "The graph", &caption, network(&nodes, &links))
}

fn disagreement(policy: &Policy, results: &Results) -> Option<String> {
    let rounds = (results
        .rounds_per_decade
        .map_or(1.0, |rounds| 5.0 * rounds)
        .ceil() as usize)
        .min(WORK / policy.links())
        .max(1);
    let (mut shares, mut moved, mut trace) = (
        vec![0.0; results.agents],
        vec![0.0; results.agents],
        Trace::default(),
    );
    shares[0] = 1.0;
    for round in 0..=rounds {
        let distance = 0.5
            * shares
                .iter()
                .zip(&results.perron)
                .map(|(share, perron)| (share - perron).abs())
                .sum::<f64>();
        trace.add(
            round as f64,
            if distance > 1e-13 {
                distance.log10()
            } else {
                f64::NAN
            },
        );
        policy.multiply(&shares, &mut moved);
        std::mem::swap(&mut shares, &mut moved);
    }
    let rate = Series::new(
        "at the mixing rate",
        MUTED,
        Mark::Dashed,
        [0.0, rounds as f64].map(|round| (round, round * results.mixing_rate.log10())),
    );
    let series = [
        rate,
        Series::new("disagreement", PALETTE[0], Mark::Line, trace.points()),
    ];
    Chart::new(Axis::linear("round"), Axis::log10("disagreement"), series).svg()
}
