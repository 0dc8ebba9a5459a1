//! The tables of `detect`, `fit` and `tune`.

use folkmoot::detect::likelihood::gaussian::GaussianLikelihood;
use folkmoot::detect::{Family, Score};
use folkmoot::short_list;
use folkmoot_jobs::held_out::Figures;
use folkmoot_jobs::{detect, fit, percent, tune};

use super::cells::{column_list, network_used, or_dash};
use crate::page::Page;

/// The best runs of `tune` that are shown.
const MAX_TUNING_RUNS: usize = 8;

pub fn detect(results: &detect::Results, page: &mut Page) {
    let agents = results.agents.iter();
    if results.labelled_rows == 0 {
        let rows = agents.map(|agent| {
            let decision = or_dash(agent.last_decision.clone(), |decision| decision);
            [agent.name.clone(), decision]
        });
        page.table(["agent", "last decision"], rows);
    } else if results.has_decisions {
        let header = ["agent", "balanced accuracy", "alone", "accuracy", "alone"];
        page.table(header, agents.map(score_row));
        against_labels(results, page);
    }

    let method = match (results.exchanges, results.delta) {
        (Some(1), _) => "relay".to_owned(),
        (Some(exchanges), _) => format!("relay with {exchanges} exchanges"),
        (None, Some(delta)) => format!("delta {delta}"),
        (None, None) => "classic".to_owned(),
    };
    let network = network_used(&results.network);
    page.line(&format!("Columns: {}", column_list(&results.columns)));
    page.line(&format!("Rows: {}; {method}, {network}", results.rows));
}

/// The worst agent's events, and the paper's recursion beside the relay.
fn against_labels(results: &detect::Results, page: &mut Page) {
    if let Some(events) = &results.events {
        let [caught, false_alarms] = events.lines();
        let agent = events.agent.as_deref().unwrap_or_default();
        page.line(&format!("At the agent that follows events worst, {agent}:"));
        page.line(&format!("  {caught}"));
        page.line(&format!("  {false_alarms}"));
    }

    if let Some(detect::Baselines { average }) = &results.baselines {
        let scores = results.agents.iter().flat_map(|agent| &agent.score);
        let worst = scores.fold(1.0, |worst, score| score.balanced_accuracy.min(worst));
        page.line(&format!(
            "Worst agent's balanced accuracy: {} by the relay, {} by averaging at delta {}",
            percent(worst),
            percent(average.worst_balanced_accuracy),
            average.delta
        ));
    }
}

fn score_row(agent: &detect::AgentResult) -> [String; 5] {
    let cell = |score: &Option<Score>, share: fn(&Score) -> f64| match score {
        Some(score) => percent(share(score)),
        None => String::new(),
    };
    [
        agent.name.clone(),
        cell(&agent.score, |score| score.balanced_accuracy),
        cell(&agent.alone, |score| score.balanced_accuracy),
        cell(&agent.score, |score| score.accuracy),
        cell(&agent.alone, |score| score.accuracy),
    ]
}

pub fn fit(results: &fit::Results, page: &mut Page) {
    let agents = results.agents.iter();
    if results.likelihood == GaussianLikelihood::NAME {
        let rows = agents.map(|agent| {
            let factor = format!("{:.3}", agent.factor);
            [agent.name.clone(), factor, short_list(&agent.columns)]
        });
        page.table(["agent", "factor", "columns"], rows);
    } else {
        let rows = agents.map(|agent| [agent.name.clone(), short_list(&agent.columns)]);
        page.table(["agent", "columns"], rows);
    }

    let hypotheses = results.hypotheses.iter().zip(&results.hypothesis_rows);
    let held_out = results.held_out.as_ref();
    if let Some(Figures::Classes { recalls, .. }) = held_out.map(|held_out| &held_out.figures) {
        let rows = hypotheses.zip(recalls).map(|((name, rows), held)| {
            [
                name.clone(),
                rows.to_string(),
                held.rows.to_string(),
                percent(held.recall),
            ]
        });
        page.table(["hypothesis", "rows", "held out", "recall"], rows);
    } else if !results.settings.fitting.normal {
        let rows = hypotheses.map(|(name, rows)| [name.clone(), rows.to_string()]);
        page.table(["hypothesis", "rows"], rows);
    }

    if let Some(held_out) = held_out {
        page.line(&format!("{}:", held_out.description()));
        for line in held_out.lines() {
            page.line(&format!("  {line}"));
        }
    }
}

pub fn tune(results: &tune::Results, page: &mut Page) {
    let mut best_first: Vec<_> = results.runs.iter().collect();
    best_first
        .sort_by(|a, b| f64::total_cmp(&b.worst_balanced_accuracy, &a.worst_balanced_accuracy));
    best_first.truncate(MAX_TUNING_RUNS);

    page.line(&format!(
        "Balanced accuracy, and rows of delay after a change, in the best of {} runs:",
        results.runs.len()
    ));
    let header = [
        "policy",
        "delta or rate",
        "worst agent",
        "mean agent",
        "delay",
    ];
    page.table(header, best_first.into_iter().map(tuning_row));

    page.line(&format!("Columns: {}", column_list(&results.columns)));
    page.line(&format!("To repeat the best: {}", results.best.command));
}

fn tuning_row(run: &tune::RunResult) -> [String; 5] {
    [
        run.policy.clone(),
        or_dash(run.delta.or(run.switch_rate), |pace| pace.to_string()),
        percent(run.worst_balanced_accuracy),
        percent(run.mean_balanced_accuracy),
        or_dash(run.mean_delay, |delay| format!("{delay:.1}")),
    ]
}
