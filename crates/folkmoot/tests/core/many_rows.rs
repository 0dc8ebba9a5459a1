//! The loops over many rows give the same bits as one row at a time.

use std::collections::{BTreeSet, HashMap};

use folkmoot::detect::likelihood::tables::TableLikelihood;
use folkmoot::detect::{
    Agent, Decided, Detector, Guard, Method, Model, Readout, Recipe, Relay, RowFault, Sensed, Step,
    TrainingColumn, fit, log_beliefs, make_log_beliefs,
};
use folkmoot::forecast::{
    Backtest, Evaluation, Forecaster, Loss, Replay, Rule, Session, Settings, TableRow, Timing,
};
use folkmoot::network::Weighting;
use rand::RngExt;

use crate::support::{Rounds, assert_close, directed_policy, normal, policy, random_rounds, rng};

/// Rounds with sleepers, missing outcomes, outliers, ties and a shift.
fn rough_rounds(experts: usize, seed: u64) -> Rounds {
    let mut rng = rng(seed);
    let mut rounds = random_rounds(experts, 600, 0.1 * (seed % 2) as f64, seed);
    for (index, (forecasts, outcome)) in rounds.iter_mut().enumerate() {
        match rng.random_range(0..150) {
            0 => *outcome = f64::NAN,
            1 => *outcome += 1e4,
            2 => forecasts[0] -= 1e4,
            3 => forecasts.fill(f64::NAN),
            4 => forecasts.fill(*outcome),
            _ => {}
        }
        if index > 400 {
            *outcome *= 3.0;
        }
    }
    rounds
}

fn as_probabilities(rounds: Rounds) -> Rounds {
    let squashed = |value: f64| (0.5 + 0.03 * value).clamp(0.0, 1.0);
    let round = |(forecasts, outcome): (Vec<f64>, f64)| {
        let forecasts = forecasts.into_iter().map(squashed).collect();
        (forecasts, squashed(outcome).round())
    };
    rounds.into_iter().map(round).collect()
}

fn bits(values: &[f64]) -> Vec<Option<u64>> {
    let of = |value: &f64| (!value.is_nan()).then(|| value.to_bits());
    values.iter().map(of).collect()
}

fn check_backtest(settings: Settings, rounds: &Rounds) {
    let experts = rounds[0].0.len();
    let mut forecaster = Forecaster::central(settings.method().unwrap(), experts).unwrap();
    let mut backtest = Backtest::new(forecaster.clone());

    let mut expected = Vec::new();
    for (forecasts, outcome) in rounds {
        let ticket = forecaster.predict(forecasts).unwrap();
        forecaster.observe(&ticket, *outcome).unwrap();
        expected.push(ticket.forecasts()[0]);
    }

    let mut found = Vec::new();
    for block in rounds.chunks(173) {
        let (forecasts, outcomes): (Vec<_>, Vec<_>) = block.iter().cloned().unzip();
        backtest
            .take(&forecasts.concat(), &outcomes, &mut found)
            .unwrap();
    }
    assert_eq!(
        bits(&found),
        bits(&expected),
        "{experts} experts, {settings:?}"
    );
}

#[test]
fn a_backtest_issues_what_a_forecaster_does() {
    for (seed, experts) in (0..).zip([1, 2, 5, 5, 8, 9, 16, 37]) {
        for rule in [Rule::Auto, Rule::MlPol, Rule::Boa] {
            for loss in [Loss::Square, Loss::Absolute, Loss::Pinball(0.9), Loss::Log] {
                let mut rounds = rough_rounds(experts, seed);
                if loss == Loss::Log {
                    rounds = as_probabilities(rounds);
                }
                for keep_outliers in [false, true] {
                    let settings = Settings {
                        rule,
                        loss,
                        keep_outliers,
                        ..Settings::default()
                    };
                    check_backtest(settings, &rounds);
                }
            }
        }
    }
}

#[test]
fn a_backtest_refuses_what_a_forecaster_does() {
    let settings = Settings {
        keep_outliers: true,
        ..Settings::default()
    };
    for (forecast, outcome) in [(f64::INFINITY, 0.0), (-1e51, 0.0), (0.0, 1e51)] {
        let (forecasts, mut outcomes): (Vec<_>, Vec<_>) =
            random_rounds(3, 50, 0.0, 1).into_iter().unzip();
        let mut forecasts = forecasts.concat();
        forecasts[3 * 40] = forecast;
        outcomes[40] = outcome;

        let forecaster = Forecaster::central(settings.method().unwrap(), 3).unwrap();
        let mut issued = Vec::new();
        assert!(
            Backtest::new(forecaster)
                .take(&forecasts, &outcomes, &mut issued)
                .is_err()
        );
        assert_eq!(issued.len(), 40);
    }
}

/// Rows whose times sometimes repeat, and of which a few have a delay.
fn check_replay(settings: Settings, rounds: &Rounds, has_times: bool) {
    let times: Vec<usize> = (0..rounds.len())
        .map(|row| row - usize::from(row % 97 == 50))
        .collect();
    let texts: Vec<String> = times.iter().map(usize::to_string).collect();
    let mut rows = Vec::new();
    for (index, (forecasts, outcome)) in rounds.iter().enumerate() {
        let mut row = TableRow::new(forecasts, *outcome);
        if has_times {
            row.time = Some(&texts[index]);
            row.time_in_state = row.time;
            row.moment = (index < 300).then_some(times[index] as f64);
        }
        if index % 211 == 100 {
            row.timing = Timing::Delay(30);
        }
        rows.push(row);
    }

    let experts = rounds[0].0.len();
    let names: Vec<String> = (0..experts).map(|expert| expert.to_string()).collect();
    let forecaster = Forecaster::central(settings.method().unwrap(), experts).unwrap();
    let [expected, found] = [1, 147].map(|rows_at_once| {
        let mut session = Session::new(forecaster.clone()).unwrap();
        let series = session.series_mut(0);
        let mut replay = Replay::new(series);
        let mut seen = Vec::new();
        for some in rows.chunks(rows_at_once) {
            let mut note = |result| seen.push(format!("{result:?}"));
            match some {
                &[row] => note(replay.take(series, row).unwrap()),
                many => replay.take_all(series, many, &mut note).unwrap(),
            }
        }
        let scores = replay.scorecard().scores(&names[..1], &names, None);
        let weights = series.weights_among(&vec![true; experts]);
        let findings = replay.take_findings();
        seen.push(format!("{scores:?} {weights:?} {findings:?}"));
        seen
    });
    assert_eq!(found.len(), rows.len() + 1);
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found, expected, "{experts} experts, {settings:?}");
    }
}

#[test]
fn a_replay_of_many_rows_equals_one_of_single_rows() {
    for (seed, experts) in (0..).zip([1, 3, 8, 11]) {
        for rule in [Rule::Auto, Rule::MlPol, Rule::Boa] {
            for loss in [Loss::Square, Loss::Absolute, Loss::Log] {
                let mut rounds = rough_rounds(experts, seed);
                let mut settings = Settings {
                    rule,
                    loss,
                    ..Settings::default()
                };
                if loss == Loss::Log {
                    rounds = as_probabilities(rounds);
                } else {
                    settings.interval = Some(0.8);
                }
                check_replay(settings, &rounds, false);
                check_replay(settings, &rounds, true);
            }
        }
    }
}

#[test]
fn the_median_is_that_of_the_sorted_forecasts() {
    for experts in [1, 2, 3, 8, 9, 32, 33] {
        let method = Settings::default().method().unwrap();
        let mut forecaster = Forecaster::central(method, experts).unwrap();
        for (forecasts, _) in random_rounds(experts, 50, 0.2, 1) {
            let with_ties: Vec<f64> = forecasts.iter().map(|value| value.round()).collect();
            let mut awake = with_ties.clone();
            awake.retain(|value| !value.is_nan());
            awake.sort_by(f64::total_cmp);
            if awake.is_empty() {
                continue;
            }
            let median = awake[awake.len() / 2].midpoint(awake[(awake.len() - 1) / 2]);

            let mut evaluation = Evaluation::new(&forecaster);
            evaluation.add(&forecaster.predict(&with_ties).unwrap(), -100.0);
            let error = evaluation.baselines().unwrap().median.rmse;
            assert_close(error, median + 100.0, 1e-12);
        }
    }
}

/// Evidence with missing readings, vetoes, ties, and a silence in which beliefs may fade away.
fn rough_evidence(agents: usize, hypotheses: usize) -> Vec<f64> {
    let mut rng = rng(hypotheses as u64);
    let mut evidence = Vec::new();
    for row in 0..600 {
        for _ in 0..agents {
            let mut own: Vec<f64> = (0..hypotheses).map(|_| normal(&mut rng).round()).collect();
            match rng.random_range(0..40) {
                _ if row < 3 || (100..450).contains(&row) => own.fill(f64::NAN),
                0 => own[0] = f64::NAN,
                1 => own[1] = f64::NEG_INFINITY,
                2 => own.fill(f64::NEG_INFINITY),
                _ => {}
            }
            evidence.extend(own);
        }
    }
    evidence
}

#[test]
fn averaging_over_many_rows_equals_single_steps() {
    let policies = [
        policy("ring", 6, Weighting::Metropolis),
        policy("complete", 6, Weighting::Metropolis),
        directed_policy(6, Weighting::Uniform, 1),
    ];
    let steps = [0.1, 0.9, 1.0].map(|delta| Step::adaptive(delta).unwrap());
    for policy in policies {
        for step in steps.into_iter().chain([Step::CLASSIC]) {
            for hypotheses in [2, 3, 4, 5, 8, 9] {
                let evidence = rough_evidence(6, hypotheses);
                let detector = Detector::new(policy.clone(), hypotheses, step).unwrap();
                check_many_steps(detector, &evidence);
            }
        }
    }
}

/// Returns the number of rows that took the quick way, and whether any agent was ever muted.
fn check_many_steps(mut single: Detector, evidence: &[f64]) -> (usize, bool) {
    let agents = single.agents().len();
    let width = agents * single.agents()[0].scores.len();
    let mut many = single.clone();
    let mut quick_rows = 0;
    let mut was_muted = false;

    for block in evidence.chunks(91 * width) {
        let mut codes = Vec::new();
        let mut scores = Vec::new();
        let mut watched = HashMap::new();
        let decided = Decided {
            codes: &mut codes,
            agents_shown: agents,
            scores: &mut scores,
        };
        let mut watch = |row, agents: &[Agent]| drop(watched.insert(row, agents.to_vec()));
        many.step_rows_watched(block, decided, &mut watch).unwrap();

        for (row, own) in block.chunks(width).enumerate() {
            single.step(own).unwrap();
            let after = single.agents();
            let expected: Vec<u32> = after.iter().map(Agent::decision_code).collect();
            assert_eq!(codes[row * agents..][..agents], expected);
            let expected: Vec<f64> = after.iter().flat_map(|own| own.scores.clone()).collect();
            assert_eq!(scores[row * width..][..width], expected);

            if let Some(seen) = watched.get(&row) {
                assert_eq!(seen, after);
                was_muted |= seen[0].muted.is_some();
            } else {
                quick_rows += 1;
                assert!(after.iter().all(|own| own.informed && own.muted.is_none()));
            }
        }
        assert_eq!(many.agents(), single.agents());
    }
    (quick_rows, was_muted)
}

#[test]
fn relaying_over_many_rows_equals_single_steps() {
    for (agents, hypotheses) in [(2, 2), (6, 4), (8, 3), (19, 9)] {
        let mut rng = rng(agents as u64);
        let mut evidence = rough_evidence(agents, hypotheses);
        for row in 0..900 {
            // The second agent is odd for a while.
            let mut own: Vec<f64> = (0..agents * hypotheses).map(|_| normal(&mut rng)).collect();
            if (500..560).contains(&row) {
                own[hypotheses] = -1e6;
            }
            evidence.extend(own);
        }

        let typical = |class| Vec::from_iter((0..hypotheses).map(|own| f64::from(own == class)));
        let guard = Guard {
            least: vec![-9.0; hypotheses],
            greatest: vec![1.5; hypotheses],
            typical: (0..hypotheses).map(typical).collect(),
            usual: hypotheses as f64,
        };
        let mut times_muted = 0;
        for guards in [Vec::new(), vec![guard; agents]] {
            let readout = Readout::Filter { switch_rate: 0.02 };
            let method = Method::Relay(Relay {
                guards,
                ..Relay::new(agents, hypotheses, readout)
            });
            let on =
                |graph| method.detector(&policy(graph, agents, Weighting::Metropolis), hypotheses);
            for detector in [on("path"), on("complete"), method.alone(agents, hypotheses)] {
                let (quick_rows, was_muted) = check_many_steps(detector.unwrap(), &evidence);
                times_muted += usize::from(was_muted);
                assert!((400..1200).contains(&quick_rows), "{quick_rows}");
            }
        }
        assert_eq!(times_muted, if agents > 2 { 2 } else { 0 });
    }
}

#[test]
fn many_log_beliefs_are_those_of_each_list() {
    let mut rng = rng(5);
    for hypotheses in [2, 3, 9] {
        let score = |index: usize| normal(&mut rng) * [0.1, 1.0, 1000.0][index / hypotheses % 3];
        let scores: Vec<f64> = (0..31 * hypotheses).map(score).collect();
        let mut found = scores.clone();
        make_log_beliefs(&mut found, hypotheses);
        for (found, expected) in found
            .iter()
            .zip(scores.chunks(hypotheses).flat_map(log_beliefs))
        {
            assert!((found - expected).abs() <= 1e-15 * (1.0 - expected));
        }
    }
}

/// Columns that go silent, stick, saturate and give error codes, after 600 sound rows.
fn rough_readings(hypotheses: usize) -> (Vec<TrainingColumn>, Vec<Option<usize>>, Vec<f64>) {
    let mut rng = rng(3);
    let label = |row: usize| row / 30 % hypotheses;
    let mut readings = Vec::new();
    for row in 0..1500 {
        let shared = normal(&mut rng);
        for column in 0..3 {
            let sound = (label(row) * (column + 1) % 5) as f64 + shared + normal(&mut rng);
            readings.push(match (row, column) {
                (650..680, 0) | (700..703, _) => f64::NAN,
                (750..850, 1) => 2.0,
                (900..1000, 2) => 12.0,
                (1100..1130, 0) => -9999.0,
                _ => sound,
            });
        }
    }
    let column = |(index, agent): (usize, &str)| TrainingColumn {
        name: format!("c{index}"),
        agent: agent.into(),
        readings: (0..600).map(|row| readings[3 * row + index]).collect(),
    };
    let columns = ["a", "a", "b"].into_iter().enumerate().map(column);
    (
        columns.collect(),
        (0..600).map(label).map(Some).collect(),
        readings,
    )
}

#[test]
fn reading_many_rows_equals_reading_each() {
    for hypotheses in [2, 4, 5] {
        let (columns, labels, readings) = rough_readings(hypotheses);
        for family in ["tables", "gaussian"] {
            let names = (0..hypotheses).map(|index| index.to_string()).collect();
            let recipe = Recipe {
                family: Some(family),
                ..Recipe::default()
            };
            let model = fit(&columns, names, &labels, recipe).unwrap().model;
            let mut single = Detector::alone(2, hypotheses, Step::CLASSIC).unwrap();
            let mut many = single.clone();

            let mut conditions = BTreeSet::new();
            for block in readings.chunks(3 * 333) {
                let mut expected = Sensed::default();
                let mut evidence = Vec::new();
                for (row, own) in block.chunks(3).enumerate() {
                    single.read(&model, own, &mut evidence).unwrap();
                    expected.evidence.extend(&evidence);
                    single.make_private(&model, &mut evidence);
                    expected.alone.extend(&evidence);
                    for (agent, state) in single.agents().iter().enumerate() {
                        for &fault in &state.faults {
                            expected.faults.push(RowFault { row, agent, fault });
                            conditions.insert(fault.condition);
                        }
                    }
                }

                let mut found = Sensed::default();
                many.read_rows(&model, block.len() / 3, block, true, &mut found)
                    .unwrap();
                found.faults.sort_by_key(|each| (each.row, each.agent));
                assert_eq!(found.evidence, expected.evidence);
                assert_eq!(found.alone, expected.alone);
                assert_eq!(found.faults, expected.faults);
                assert_eq!(many.agents(), single.agents());
            }
            assert_eq!(conditions.len(), 3, "{family}: {conditions:?}");
        }
    }
}

#[test]
fn an_agent_with_no_columns_reads_rows_of_no_evidence() {
    let likelihood = TableLikelihood {
        name: "a".into(),
        columns: Vec::new(),
    };
    let model = Model::new(vec!["x".into(), "y".into()], vec![likelihood]).unwrap();
    let mut detector = Detector::alone(1, 2, Step::CLASSIC).unwrap();
    let mut sensed = Sensed::default();
    detector
        .read_rows(&model, 3, &[], false, &mut sensed)
        .unwrap();
    assert_eq!(sensed.evidence, [0.0; 6]);
}

#[test]
fn many_rows_refuse_infinite_evidence() {
    let ring = policy("ring", 3, Weighting::Metropolis);
    let mut detector = Detector::new(ring, 2, Step::CLASSIC).unwrap();
    let mut evidence = [0.0, -1.0].repeat(3 * 20);
    evidence[6 * 10] = f64::INFINITY;
    let mut codes = Vec::new();
    assert!(detector.step_rows(&evidence, &mut codes).is_err());
    assert_eq!(codes, [1; 30]);
}
