//! The outlier screen, on tables with known typos and with real surprises.

use folkmoot::forecast::{Loss, Rule, Settings};
use folkmoot::network::{Policy, Weighting};

use crate::support::*;

/// What a forecaster made of a table. Rows count from 0.
#[derive(Default)]
struct Run {
    /// By row, and then by agent.
    forecasts: Vec<Vec<f64>>,
    /// The row and the expert of each forecast that was an outlier.
    named: Vec<(usize, usize)>,
    refused: Vec<usize>,
}

impl Run {
    fn new(settings: Settings, policy: &Option<Policy>, rounds: &Rounds) -> Self {
        let mut forecaster = forecaster(settings, rounds[0].0.len(), policy.clone());
        let mut run = Self::default();
        for (row, (forecasts, outcome)) in rounds.iter().enumerate() {
            let ticket = forecaster.predict(forecasts).unwrap();
            let screened = forecaster.observe(&ticket, *outcome).unwrap();
            run.forecasts.push(ticket.forecasts().to_vec());
            for &expert in ticket.left_out().iter().chain(&screened.experts) {
                run.named.push((row, expert));
            }
            if screened.outcome {
                run.refused.push(row);
            }
        }
        run
    }

    /// Over all agents.
    fn rmse_from(&self, first_row: usize, rounds: &Rounds) -> f64 {
        let mut squares = Vec::new();
        for (forecasts, (_, outcome)) in self.forecasts.iter().zip(rounds).skip(first_row) {
            squares.extend(
                forecasts
                    .iter()
                    .map(|forecast| (forecast - outcome).powi(2)),
            );
        }
        (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
    }
}

fn with_rule(rule: Rule) -> Settings {
    Settings {
        rule,
        ..Settings::default()
    }
}

/// The default rules, centrally and on graphs. On a path, the agents' mixes differ.
fn defaults(experts: usize) -> [(Settings, Option<Policy>); 4] {
    let on = |graph| Some(policy(graph, experts, Weighting::Metropolis));
    [
        (with_rule(Rule::Auto), None),
        (with_rule(Rule::MlPol), None),
        (with_rule(Rule::MlPol), on("ring")),
        (with_rule(Rule::MlPol), on("path")),
    ]
}

fn table(name: &str) -> Rounds {
    read_rounds(format!("tests/fixtures/{name}.csv"))
}

#[test]
fn wild_forecasts_are_named_and_do_no_harm() {
    let clean = table("clean");
    for (settings, policy) in defaults(3) {
        let expected = Run::new(settings, &policy, &clean);
        assert!(expected.named.is_empty() && expected.refused.is_empty());

        for rows in [&[4][..], &[49, 50], &[399]] {
            let mut rounds = clean.clone();
            for &row in rows {
                rounds[row].0[0] = -999.0;
            }
            let run = Run::new(settings, &policy, &rounds);
            assert_eq!(run.named, Vec::from_iter(rows.iter().map(|&row| (row, 0))));
            assert!(run.rmse_from(100, &clean) < 1.02 * expected.rmse_from(100, &clean));
            assert_close(run.forecasts[399][0], 24.6, 0.6);
        }
    }
}

#[test]
fn wild_outcomes_are_named_and_do_no_harm() {
    let clean = table("clean");
    for (settings, policy) in defaults(3) {
        let expected = Run::new(settings, &policy, &clean).rmse_from(100, &clean);
        for (row, code) in [(4, 9999.0), (49, -999.0)] {
            let mut rounds = clean.clone();
            rounds[row].1 = code;
            let run = Run::new(settings, &policy, &rounds);
            assert_eq!(run.refused, [row]);
            assert!(run.rmse_from(100, &clean) < 1.02 * expected);
        }
    }
}

#[test]
fn a_row_in_which_most_experts_are_wild_is_named_and_does_no_lasting_harm() {
    let clean = table("clean");
    for (settings, policy) in defaults(3) {
        let expected = Run::new(settings, &policy, &clean).rmse_from(100, &clean);
        for wild in [2, 3] {
            let mut rounds = clean.clone();
            rounds[50].0[..wild].fill(-999.0);
            let run = Run::new(settings, &policy, &rounds);
            assert!(run.rmse_from(100, &clean) < 1.02 * expected);
            match policy {
                None => assert_eq!(run.named, Vec::from_iter((0..wild).map(|at| (50, at)))),
                Some(_) => assert_eq!(run.refused, [50]),
            }
        }
    }
}

#[test]
fn experts_that_stay_far_off_together_are_learnt_from_again() {
    let mut rounds = table("clean");
    for (forecasts, _) in &mut rounds[50..] {
        forecasts.iter_mut().for_each(|forecast| *forecast += 500.0);
    }
    let run = Run::new(with_rule(Rule::Auto), &None, &rounds);
    assert!(run.named.iter().all(|&(row, _)| row == 50));
    assert!(run.rmse_from(300, &rounds) < 50.0);
}

#[test]
fn a_repeated_error_code_never_gets_in() {
    let mut rounds = table("clean");
    for (_, outcome) in &mut rounds[30..70] {
        *outcome = -999.0;
    }
    for (settings, policy) in defaults(3) {
        let run = Run::new(settings, &policy, &rounds);
        assert_eq!(run.refused, Vec::from_iter(30..70));
    }
}

#[test]
fn an_expert_that_is_wild_every_20th_round_is_still_of_use() {
    let rounds = table("wild_every_20th");
    for (settings, policy) in defaults(3) {
        assert!(Run::new(settings, &policy, &rounds).rmse_from(0, &rounds) < 0.5);
    }
}

#[test]
fn rare_events_are_no_outliers() {
    let rounds = table("rare_events");
    for (settings, policy) in defaults(2) {
        let run = Run::new(settings, &policy, &rounds);
        assert!(run.refused.is_empty());
        assert!((0.015..0.05).contains(&run.forecasts[rounds.len() - 1][0]));
    }
}

#[test]
fn spikes_that_one_expert_foresees_are_learnt() {
    let rounds = table("recurring_spikes");
    for (settings, policy) in defaults(2) {
        let run = Run::new(settings, &policy, &rounds);
        assert!(run.refused.is_empty());
        assert!(run.rmse_from(100, &rounds) < 2.3);
    }
}

#[test]
fn a_real_shift_gets_in() {
    for (settings, policy) in defaults(3) {
        // The experts follow it, and so are all far at once.
        let mut rounds = table("clean");
        let shifted = transformed(&rounds, |value| value + 1000.0);
        rounds[200..].clone_from_slice(&shifted[200..]);
        let run = Run::new(settings, &policy, &rounds);
        assert!(run.named.is_empty() && run.refused.is_empty());

        // They miss it, in the middle of the table or from its first row.
        for start in [200, 0] {
            let mut rounds = table("clean");
            for (_, outcome) in &mut rounds[start..] {
                *outcome += 1000.0;
            }
            let run = Run::new(settings, &policy, &rounds);
            assert_eq!(run.refused[0], start);
            assert!(run.refused.iter().all(|&row| row < start + 6));
        }
    }
}

#[test]
fn some_settings_turn_the_screen_off() {
    let mut rounds = transformed(&table("clean"), |value| value / 1e4);
    rounds[50].0[0] = 0.9;
    rounds[30].1 = 0.9;
    let hedge = with_rule(Rule::Hedge);
    for (settings, is_on) in [
        (hedge, true),
        (
            Settings {
                keep_outliers: true,
                ..hedge
            },
            false,
        ),
        (
            Settings {
                eta: Some(0.1),
                ..hedge
            },
            false,
        ),
        (
            Settings {
                loss_bound: Some(1.0),
                ..hedge
            },
            false,
        ),
        (
            Settings {
                loss: Loss::Log,
                ..hedge
            },
            false,
        ),
    ] {
        let run = Run::new(settings, &None, &rounds);
        assert_eq!(
            [run.named.len(), run.refused.len()],
            [usize::from(is_on); 2]
        );
    }
}
