//! Each command's results, for a person.

use folkmoot::detect::Score;
use folkmoot::{list_of_at_most, short_list};
use folkmoot_jobs::{
    NetworkUsed, analyze, deploy, design, detect, fit, forecast, network, percent, probability,
    significant, simulate, span, tune,
};

use crate::print::Page;

const COLUMNS_SHOWN: usize = 100;

fn figure(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), significant)
}

fn wiring(used: &NetworkUsed) -> String {
    let graph = used
        .graph
        .iter()
        .map(|graph| format!("graph {graph}, "))
        .collect::<String>();
    format!(
        "{graph}weights {}{}",
        used.weights,
        if used.directed { ", directed" } else { "" }
    )
}

pub fn detect(results: &detect::Results, page: &mut Page) {
    let agents = results.agents.iter();
    if results.labelled_rows == 0 {
        page.table(
            ["agent", "last decision"],
            agents.map(|agent| [agent.name.clone(), agent.last_decision.clone()]),
        );
    } else {
        let row = |agent: &detect::AgentResult| {
            let both = |share: fn(&Score) -> f64| {
                [&agent.score, &agent.alone]
                    .map(|score| score.as_ref().map(share).map(percent).unwrap_or_default())
            };
            let ([balanced, balanced_alone], [plain, plain_alone]) = (
                both(|score| score.balanced_accuracy),
                both(|score| score.accuracy),
            );
            [
                agent.name.clone(),
                balanced,
                balanced_alone,
                plain,
                plain_alone,
            ]
        };
        page.table(
            ["agent", "balanced accuracy", "alone", "accuracy", "alone"],
            agents.map(row),
        );
    }
    let step = results
        .delta
        .map_or("classic".to_owned(), |delta| format!("delta {delta}"));
    page.line(&format!(
        "Columns: {}",
        list_of_at_most(COLUMNS_SHOWN, &results.columns)
    ));
    page.line(&format!(
        "Rows: {}; {step}, {}",
        results.rows,
        wiring(&results.network)
    ));
}

pub fn fit(results: &fit::Results, page: &mut Page) {
    let agent = |agent: &fit::Agent| {
        [
            agent.name.clone(),
            format!("{:.3}", agent.factor),
            short_list(&agent.columns),
        ]
    };
    page.table(
        ["agent", "factor", "columns"],
        results.agents.iter().map(agent),
    );
    let hypotheses = results.hypotheses.iter().zip(&results.hypothesis_rows);
    page.table(
        ["hypothesis", "rows"],
        hypotheses.map(|(name, rows)| [name.clone(), rows.to_string()]),
    );
}

pub fn forecast(results: &forecast::Results, page: &mut Page) {
    let forecast::Baselines {
        mean,
        median,
        best_expert,
        best_convex,
        central,
    } = &results.overall.baselines;
    if results.overall.scored_rows > 0 {
        let agent = |agent: &forecast::AgentResult| {
            [
                agent.name.clone(),
                figure(agent.loss),
                figure(agent.rmse),
                figure(agent.regret),
            ]
        };
        page.table(
            ["agent", "loss", "RMSE", "regret"],
            results.overall.agents.iter().map(agent),
        );
        let baselines = [
            central
                .filter(|_| results.network.is_some())
                .map(|central| ("central".to_owned(), central)),
            mean.map(|mean| ("plain mean".to_owned(), mean)),
            median.map(|median| ("median".to_owned(), median)),
            best_expert.as_ref().map(|best| {
                (
                    format!("best expert in hindsight ({})", best.name),
                    best.performance,
                )
            }),
            best_convex
                .as_ref()
                .map(|best| ("best fixed mix in hindsight".to_owned(), best.performance)),
        ];
        let rows = baselines
            .into_iter()
            .flatten()
            .map(|(name, found)| [name, significant(found.loss), significant(found.rmse)]);
        page.table(["baseline", "loss", "RMSE"], rows);
    }
    if !results.series.is_empty() {
        let row = |forecast::SeriesResult { key, scores }: &forecast::SeriesResult| {
            let worst = scores
                .agents
                .iter()
                .filter_map(|agent| agent.loss)
                .reduce(f64::max);
            let name = key
                .0
                .iter()
                .map(|(_, cell)| cell.as_str())
                .collect::<Vec<_>>()
                .join(", ");
            [
                name,
                scores.rows.to_string(),
                figure(worst),
                figure(scores.baselines.mean.map(|mean| mean.loss)),
            ]
        };
        page.table(
            ["series", "rows", "loss", "plain mean's"],
            results.series.iter().map(row),
        );
    }
    if !results.overall.bounds.is_empty() {
        let regret = figure(
            results
                .overall
                .agents
                .iter()
                .filter_map(|agent| agent.regret)
                .reduce(f64::max),
        );
        let rows = results.overall.bounds.iter().map(|bound| {
            let value = bound.value.map_or("overflows".to_owned(), significant);
            [
                bound.name.replace('_', " "),
                if bound.vacuous {
                    format!("{value} (vacuous)")
                } else {
                    value
                },
                regret.clone(),
            ]
        });
        page.table(["regret bound", "value", "worst regret"], rows);
    }
    let (method, place) = (
        results.method,
        results
            .network
            .as_ref()
            .map_or("central".to_owned(), wiring),
    );
    page.line(&format!(
        "Experts: {}",
        list_of_at_most(COLUMNS_SHOWN, &results.experts)
    ));
    page.line(&format!(
        "Rows: {}; rule {}, {} loss, {place}",
        results.overall.rows, method.rule, method.loss
    ));
}

pub fn tune(results: &tune::Results, page: &mut Page) {
    let mut runs: Vec<_> = results.runs.iter().collect();
    runs.sort_by(|a, b| {
        b.worst_balanced_accuracy
            .total_cmp(&a.worst_balanced_accuracy)
    });
    let row = |run: &tune::RunResult| {
        let delay = run
            .mean_delay
            .map_or("-".to_owned(), |delay| format!("{delay:.1}"));
        [
            run.policy.clone(),
            run.delta.to_string(),
            percent(run.worst_balanced_accuracy),
            percent(run.mean_balanced_accuracy),
            delay,
        ]
    };
    page.line(&format!(
        "Balanced accuracy, and rows of delay after a change, in the best of {} runs:",
        runs.len()
    ));
    page.table(
        ["policy", "delta", "worst agent", "mean agent", "delay"],
        runs.into_iter().take(8).map(row),
    );
    page.line(&format!(
        "Columns: {}",
        list_of_at_most(COLUMNS_SHOWN, &results.columns)
    ));
    page.line(&format!("To repeat the best: {}", results.best.command));
}

pub fn network(results: &network::Results, page: &mut Page) {
    let shares = results.perron.iter().copied();
    let extremes = [
        shares.clone().fold(1.0, f64::min),
        shares.fold(0.0, f64::max),
    ];
    let rows = [
        (
            "mixing rate",
            format!(
                "{} (residual {:.0e})",
                significant(results.mixing_rate),
                results.mixing_rate_residual
            ),
        ),
        ("spectral gap", significant(1.0 - results.mixing_rate)),
        (
            "doubly stochastic",
            if results.doubly_stochastic {
                "yes"
            } else {
                "no"
            }
            .to_owned(),
        ),
        ("Perron shares", span(extremes.map(significant))),
    ];
    let bound = results
        .gap_bound
        .map(|bound| ("no symmetric gap exceeds", significant(bound)));
    page.table(
        ["property", "value"],
        rows.into_iter()
            .chain(bound)
            .map(|(name, value)| [name.to_owned(), value]),
    );
}

pub fn analyze(results: &analyze::Results, page: &mut Page) {
    let row = |run: &analyze::RunResult| {
        let doubt = if run.reliable.contains(&false) {
            "?"
        } else {
            ""
        };
        [
            run.policy.clone(),
            run.delta.map_or("classic".to_owned(), significant),
            significant(run.exponent),
            run.share_of_ceiling.map_or("-".to_owned(), percent),
            run.limiting_hypothesis.clone(),
            format!(
                "{}{doubt}{}",
                span(run.log10_worst().map(probability)),
                if run.steady { "" } else { " (not steady)" }
            ),
            figure(run.measured_adaptation_time.map(|steps| steps as f64)),
            figure(run.adaptation_time.map(f64::round)),
        ]
    };
    let header = [
        "policy",
        "delta",
        "exponent",
        "of ceiling",
        "limited by",
        "worst agent's error",
        "adapts in",
        "estimate",
    ];
    page.table(header, results.runs.iter().map(row));
    let shares = short_list(
        results
            .optimal_perron
            .iter()
            .map(|&share| probability(share.log10())),
    );
    page.line(&format!(
        "Exponent ceiling when `{}` holds: {}",
        results.truth,
        significant(results.exponent_ceiling)
    ));
    page.line(&format!("Best Perron vector for small delta: {shares}"));
}

pub fn design(results: &design::Results, page: &mut Page) {
    let row = |candidate: &design::Candidate| {
        let design::Candidate {
            policy,
            log10_error_upper,
            worst_agent,
            worst_truth,
            ..
        } = candidate.clone();
        [
            policy,
            probability(log10_error_upper),
            worst_agent,
            worst_truth,
        ]
    };
    page.table(
        [
            "policy",
            &format!("error at delta {}", results.delta),
            "worst agent",
            "worst truth",
        ],
        results.candidates.iter().map(row),
    );
}

pub fn simulate(results: &simulate::Results, page: &mut Page) {
    let row = |run: &simulate::RunResult| {
        let worst = run.worst_agent();
        [
            run.policy.clone(),
            run.delta.map_or("classic".to_owned(), significant),
            results.agents[worst].clone(),
            format!(
                "{}{}",
                run.describe(worst),
                if run.steady { "" } else { " (not steady)" }
            ),
            figure(run.measured_adaptation_time.map(|steps| steps as f64)),
        ]
    };
    page.table(
        ["policy", "delta", "worst agent", "its error", "adapts in"],
        results.runs.iter().map(row),
    );
    page.line(&format!("Seed: {}", results.seed));
}

pub fn deploy(results: &deploy::Results, page: &mut Page) {
    let row = |agent: &deploy::Placed| {
        [
            agent.name.clone(),
            agent.address.to_string(),
            agent.folder.display().to_string(),
        ]
    };
    page.table(
        ["agent", "address", "folder"],
        results.agents.iter().map(row),
    );
}
