//! The running score, and the interval around the gain.

use std::collections::VecDeque;

use folkmoot::forecast::{RoundScore, RunningScore, Settings, Verdict};
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::support::{assert_close, forecaster, normal, rng};

#[derive(Clone, Copy)]
struct Round {
    series: usize,
    time: f64,
    score: RoundScore,
}

fn round(series: usize, time: usize, loss: f64, mean: f64) -> Round {
    let score = RoundScore {
        loss,
        mean,
        screened_mean: mean,
        last_outcome: 2.0 * mean,
        is_covered: (time > 0).then_some(!time.is_multiple_of(10)),
    };
    let time = 86_400.0 * time as f64 - 1e7;
    Round {
        series,
        time,
        score,
    }
}

fn running(rounds: &[Round]) -> RunningScore {
    let mut running = RunningScore::default();
    for round in rounds {
        running.add(round.series, round.time, round.score);
    }
    running
}

fn verdict_on(losses: impl IntoIterator<Item = (f64, f64)>) -> Verdict {
    let numbered = losses.into_iter().enumerate();
    let rounds = numbered.map(|(time, (loss, mean))| round(0, time, loss, mean));
    running(&rounds.collect::<Vec<_>>()).verdict().unwrap()
}

#[track_caller]
fn assert_same(found: Verdict, expected: Verdict) {
    let figures = |verdict: Verdict| {
        [
            verdict.rounds as f64,
            verdict.loss,
            verdict.mean,
            verdict.last_outcome,
            verdict.gain.lower.unwrap(),
            verdict.gain.upper.unwrap(),
            verdict.coverage.unwrap(),
            verdict.across_series.unwrap().scale_free_gain,
        ]
    };
    for (found, expected) in figures(found).into_iter().zip(figures(expected)) {
        assert_close(found, expected, 1e-12);
    }
}

/// How errors behave over time.
#[derive(Debug, Clone, Copy)]
enum Errors {
    Independent,
    /// Each keeps 0.7 of the last.
    Autoregressive,
    /// Each is a sum over a window of so many shocks, as errors that many steps ahead are.
    Overlapping(usize),
    /// Student's t with 3 degrees of freedom.
    HeavyTailed,
    /// Five times as large in the middle tenth.
    Burst,
}

impl Errors {
    fn draw(self, times: usize, rng: &mut ChaCha8Rng) -> Vec<f64> {
        let mut shocks: Vec<f64> = (0..times + 20).map(|_| normal(rng)).collect();
        match self {
            Self::Independent => {}
            Self::Autoregressive => {
                for time in 1..shocks.len() {
                    shocks[time] += 0.7 * shocks[time - 1];
                }
            }
            Self::Overlapping(steps) => {
                let windows = shocks.windows(steps);
                shocks = windows.map(|window| window.iter().sum()).collect();
            }
            Self::HeavyTailed => {
                for shock in &mut shocks {
                    let squares: f64 = (0..3).map(|_| normal(rng).powi(2)).sum();
                    *shock /= (squares / 3.0).sqrt();
                }
            }
            Self::Burst => {
                for shock in &mut shocks[20 + times * 9 / 20..20 + times * 11 / 20] {
                    *shock *= 5.0;
                }
            }
        }
        shocks.split_off(shocks.len() - times)
    }
}

/// Rounds whose true gain is 1 − 1/1.25 = 0.2. The series differ in scale and share shocks.
fn simulated(errors: Errors, series: usize, times: usize, rng: &mut ChaCha8Rng) -> Vec<Round> {
    let common = [errors.draw(times, rng), errors.draw(times, rng)];
    let mut rounds = Vec::new();
    for number in 0..series {
        let mut shocks = common.clone();
        if series > 1 {
            for part in &mut shocks {
                for (shock, own) in part.iter_mut().zip(errors.draw(times, rng)) {
                    *shock = (*shock + own) * (number + 1) as f64;
                }
            }
        }
        for (time, (ours, extra)) in shocks[0].iter().zip(&shocks[1]).enumerate() {
            let mean = ours + 0.5 * extra;
            rounds.push(round(number, time, ours * ours, mean * mean));
        }
    }
    rounds
}

#[test]
fn the_interval_covers_the_true_gain() {
    const SEEDS: u32 = 1000;
    let designs = [
        (Errors::Independent, 1),
        (Errors::Autoregressive, 1),
        (Errors::Overlapping(4), 1),
        (Errors::Overlapping(12), 1),
        (Errors::HeavyTailed, 1),
        (Errors::Burst, 1),
        (Errors::Autoregressive, 5),
    ];
    let mut rng = rng(1);
    for (errors, series) in designs {
        for times in [10, 50, 200, 1000] {
            let mut covered = 0;
            let mut found = 0;
            for _ in 0..SEEDS {
                let rounds = simulated(errors, series, times, &mut rng);
                let gain = running(&rounds).verdict().unwrap().gain;
                let is_missed = gain.lower > Some(0.2) || gain.upper.is_some_and(|end| end < 0.2);
                covered += u32::from(!is_missed);
                found += u32::from(gain.is_clear_gain());
            }
            let coverage = f64::from(covered) / f64::from(SEEDS);
            let power = f64::from(found) / f64::from(SEEDS);
            let line = format!("{errors:?} × {series}, {times} times: {coverage}, found {power}");
            println!("{line}");
            assert!(coverage >= 0.91, "{line}");
            assert!(times < 1000 || (coverage < 0.98 && power > 0.45), "{line}");
        }
    }
}

/// The default rule's rounds with four experts who are alike, so that their mean is the best mix.
///
/// The outcome is a level that they see with noise, plus a shock that all the series share.
fn hopeless(errors: Errors, series: usize, times: usize, rng: &mut ChaCha8Rng) -> Vec<Round> {
    // Errors that overlap could be foreseen, if outcomes came before their windows had ended.
    let delay = match errors {
        Errors::Overlapping(steps) => steps - 1,
        _ => 0,
    };
    let shocks = errors.draw(times, rng);
    let mut rounds = Vec::new();
    for number in 0..series {
        let noises = [(); 4].map(|()| errors.draw(times, rng));
        let mut forecaster = forecaster(Settings::default(), 4, None);
        let mut waiting = VecDeque::new();
        for time in 0..times {
            let level = 100.0 * normal(rng);
            let experts = noises.each_ref().map(|noise| level + noise[time]);
            let outcome = level + shocks[time];
            let ticket = forecaster.predict(&experts).unwrap();
            let ours = ticket.forecasts()[0] - outcome;
            let mean = experts.iter().sum::<f64>() / 4.0 - outcome;
            rounds.push(round(number, time, ours * ours, mean * mean));

            waiting.push_back((ticket, outcome));
            if waiting.len() > delay {
                let (ticket, outcome) = waiting.pop_front().unwrap();
                forecaster.observe(&ticket, outcome).unwrap();
            }
        }
    }
    rounds
}

#[test]
fn a_gain_is_seldom_claimed_when_no_mix_can_beat_the_mean() {
    const SEEDS: usize = 200;
    let designs = [
        Errors::Independent,
        Errors::Overlapping(6),
        Errors::HeavyTailed,
        Errors::Burst,
    ];
    let mut rng = rng(5);
    for errors in designs {
        for (series, times) in [(1, 12), (1, 50), (1, 500), (10, 12), (10, 50)] {
            let mut claims = 0;
            for _ in 0..SEEDS {
                let rounds = hopeless(errors, series, times, &mut rng);
                claims += usize::from(running(&rounds).verdict().unwrap().gain.is_clear_gain());
            }
            let line = format!("{errors:?} × {series}, {times} times: {claims} of {SEEDS}");
            println!("{line}");
            assert!(20 * claims <= SEEDS, "{line}");
        }
    }
}

#[test]
fn the_interval_is_the_one_worked_out_by_hand() {
    // Three stretches of six times, with losses (6, 18), (12, 12) and (18, 18).
    let stretches = [(1.0, 3.0), (2.0, 2.0), (3.0, 3.0)];
    let verdict = verdict_on(stretches.into_iter().flat_map(|losses| [losses; 6]));
    assert_eq!(verdict.rounds, 18);
    assert_eq!((verdict.loss, verdict.gain.value), (2.0, 0.25));
    assert_close(verdict.last_outcome, 16.0 / 3.0, 1e-15);
    assert_eq!(verdict.coverage, Some(16.0 / 17.0));
    assert_eq!(verdict.across_series, None);

    // The weights are 2/7, 2/7 and 3/7, so there are 49/17 − 1 = 1 + 15/17 degrees of freedom.
    let deviations: [f64; 3] = [-7.0 / 24.0, 7.0 / 60.0, 7.0 / 32.0];
    let variance = 2.0 / 3.0 * deviations.map(|d| d * d).iter().sum::<f64>();
    let student = 17.0 / (2.0 / 12.706 + 15.0 / 4.303);
    let factor = (student * variance.sqrt()).exp();
    assert_close(verdict.gain.lower.unwrap(), 1.0 - 0.75 * factor, 1e-12);
    assert_close(verdict.gain.upper.unwrap(), 1.0 - 0.75 / factor, 1e-12);
}

#[test]
fn copies_of_a_series_add_no_confidence() {
    let one = simulated(Errors::Independent, 1, 100, &mut rng(2));
    let copy = |series| one.iter().map(move |&round| Round { series, ..round });
    let many: Vec<Round> = (0..50).flat_map(copy).collect();
    let lower = |rounds| running(rounds).verdict().unwrap().gain.lower.unwrap();
    assert_close(lower(&many), lower(&one), 1e-12);
}

#[test]
fn neither_order_nor_saving_changes_the_verdict() {
    let mut rng = rng(3);
    let mut rounds = simulated(Errors::Autoregressive, 3, 5000, &mut rng);
    let expected = running(&rounds).verdict().unwrap();

    rounds.shuffle(&mut rng);
    let saved = serde_json::to_string(&running(&rounds[..700])).unwrap();
    let mut resumed: RunningScore = serde_json::from_str(&saved).unwrap();
    for round in &rounds[700..] {
        resumed.add(round.series, round.time, round.score);
    }
    assert_same(resumed.verdict().unwrap(), expected);
    assert!(serde_json::to_string(&resumed).unwrap().len() < 100_000);
}

#[test]
fn a_retracted_typo_leaves_no_trace() {
    let rounds = simulated(Errors::Independent, 2, 2000, &mut rng(4));
    let typo = round(1, 30, 1e60, 1e60);
    let mut running_with_typo = running(&[&rounds[..99], &[typo], &rounds[99..]].concat());
    running_with_typo.retract(typo.series, typo.time, typo.score);
    let expected = running(&rounds).verdict().unwrap();
    assert_same(running_with_typo.verdict().unwrap(), expected);

    let mut emptied = running(&[typo]);
    emptied.retract(typo.series, typo.time, typo.score);
    assert_eq!(emptied.verdict(), None);
}

#[test]
fn few_times_ties_and_zero_losses_are_judged_sensibly() {
    assert_eq!(verdict_on([(1.0, 9.0); 7]).gain.lower, None);
    assert!(verdict_on([(1.0, 9.0); 8]).gain.is_clear_gain());
    assert!(verdict_on([(9.0, 1.0); 8]).gain.is_clear_loss());
    assert!(!verdict_on([(1.0 - 1e-15, 1.0); 99]).gain.is_clear_gain());
    assert_eq!(verdict_on([(0.0, 0.0); 99]).gain.value, 0.0);
    assert_eq!(verdict_on([(1.0, 0.0); 99]).gain.upper, None);
    assert!(verdict_on([(0.0, 1.0); 99]).gain.is_clear_gain());

    // A perfect expert is found after one round, so one stretch has all of our loss.
    let learnt_at_once = (0..60).map(|time| (f64::from(time == 0), 1.0));
    assert!(verdict_on(learnt_at_once).gain.is_clear_gain());
}

#[test]
fn each_series_counts_alike_in_the_scale_free_gain() {
    let losses = [(4e9, 1e9), (1.0, 4.0), (0.0, 1.0), (0.0, 0.0)];
    let mut rounds = Vec::new();
    for (series, (loss, mean)) in losses.into_iter().enumerate() {
        rounds.push(round(2 * series, 0, loss, mean));
    }
    let across = running(&rounds).verdict().unwrap().across_series.unwrap();
    assert_eq!((across.series, across.won, across.share_won), (4, 2, 0.5));
    assert_close(across.scale_free_gain, 1.0 - 0.01_f64.powf(0.25), 1e-15);
}
