//! The tables of `forecast`.

use folkmoot_jobs::forecast::{AgentResult, Results, SeriesResult};
use folkmoot_jobs::significant;

use super::cells::{column_list, network_used, number};
use crate::page::Page;

pub fn forecast(results: &Results, page: &mut Page) {
    let overall = &results.overall;
    if overall.scored_rows > 0 {
        let agents = overall.agents.iter().map(agent_row);
        page.table(["agent", "loss", "RMSE", "regret"], agents);
        page.table(["baseline", "loss", "RMSE"], baseline_rows(results));
    }
    if !results.series.is_empty() {
        let series = results.series.iter().map(series_row);
        page.table(["series", "rows", "loss", "plain mean's"], series);
    }
    if !overall.bounds.is_empty() {
        page.table(
            ["regret bound", "value", "worst regret"],
            bound_rows(results),
        );
    }

    let network = match &results.network {
        Some(used) => network_used(used),
        None => "central".to_owned(),
    };
    let names: Vec<String> = results
        .experts
        .iter()
        .map(|each| each.name.clone())
        .collect();
    page.line(&format!("Experts: {}", column_list(&names)));
    page.line(&format!(
        "Rows: {}; rule {}, {} loss, {network}",
        overall.rows, results.method.rule, results.method.loss
    ));
}

fn agent_row(agent: &AgentResult) -> [String; 4] {
    [
        agent.name.clone(),
        number(agent.loss),
        number(agent.rmse),
        number(agent.regret),
    ]
}

fn baseline_rows(results: &Results) -> Vec<[String; 3]> {
    let baselines = &results.overall.baselines;
    let mut named = Vec::new();
    // Without a network, the central forecaster is the one agent, which has been shown.
    if results.network.is_some() {
        named.push(("central".to_owned(), baselines.central));
    }
    named.push(("plain mean".to_owned(), baselines.mean));
    named.push(("median".to_owned(), baselines.median));
    if let Some(best) = &baselines.best_expert {
        let name = format!("best expert in hindsight ({})", best.name);
        named.push((name, Some(best.performance)));
    }
    if let Some(best) = &baselines.best_convex {
        let name = "best fixed mix in hindsight".to_owned();
        named.push((name, Some(best.performance)));
    }

    let mut rows = Vec::new();
    for (name, performance) in named {
        if let Some(found) = performance {
            rows.push([name, significant(found.loss), significant(found.rmse)]);
        }
    }
    rows
}

fn series_row(series: &SeriesResult) -> [String; 4] {
    let key: Vec<&str> = series.key.0.iter().map(|(_, cell)| cell.as_str()).collect();
    let scores = &series.scores;
    [
        key.join(", "),
        scores.rows.to_string(),
        number(worst(&scores.agents, |agent| agent.loss)),
        number(scores.baselines.mean.map(|mean| mean.loss)),
    ]
}

fn bound_rows(results: &Results) -> Vec<[String; 3]> {
    let worst_regret = worst(&results.overall.agents, |agent| agent.regret);
    let mut rows = Vec::new();
    for bound in &results.overall.bounds {
        let mut value = match bound.value {
            Some(value) => significant(value),
            None => "overflows".to_owned(),
        };
        if bound.vacuous {
            value += " (vacuous)";
        }
        rows.push([bound.name.replace('_', " "), value, number(worst_regret)]);
    }
    rows
}

/// The largest value of a score among the agents that have it.
fn worst(agents: &[AgentResult], score: fn(&AgentResult) -> Option<f64>) -> Option<f64> {
    agents.iter().filter_map(score).reduce(f64::max)
}
