use std::path::Path;

use folkmoot::forecast::{Evaluation, Forecaster, Settings};
use folkmoot::network::{Policy, Topology, Weighting};
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "found {found}, expected {expected} ± {tolerance}"
    );
}

pub fn policy(topology: &str, agents: usize, weighting: Weighting) -> Policy {
    weighting
        .policy(
            &topology
                .parse::<Topology>()
                .unwrap()
                .build(agents, false, 1)
                .unwrap(),
            1,
        )
        .unwrap()
}

pub fn directed_policy(agents: usize, weighting: Weighting, seed: u64) -> Policy {
    weighting
        .policy(
            &Topology::Random(0.5).build(agents, true, seed).unwrap(),
            seed,
        )
        .unwrap()
}

/// Each round's expert forecasts and outcome.
pub type Rounds = Vec<(Vec<f64>, f64)>;

/// Biased, noisy experts that follow a random walk, each asleep with the given chance.
pub fn random_rounds(experts: usize, rounds: usize, sleep: f64, seed: u64) -> Rounds {
    let rng = &mut rng(seed);
    let flaws: Vec<_> = (0..experts)
        .map(|_| (normal(rng), rng.random_range(0.5..2.0)))
        .collect();
    let mut outcome = 0.0;
    let mut round = || {
        outcome += normal(rng);
        let forecast = |&(bias, noise): &(f64, f64)| {
            if rng.random::<f64>() < sleep {
                f64::NAN
            } else {
                outcome + bias + noise * normal(rng)
            }
        };
        (flaws.iter().map(forecast).collect(), outcome)
    };
    (0..rounds).map(|_| round()).collect()
}

/// The rows of a plain CSV file without any `date` column, with NaN for an empty cell.
pub fn read_numbers(path: impl AsRef<Path>) -> Vec<Vec<f64>> {
    let text = std::fs::read_to_string(path).unwrap();
    let dates = usize::from(text.starts_with("date,"));
    let numbers = |line: &str| {
        let cells = line.split(',').skip(dates);
        cells.map(|cell| cell.parse().unwrap_or(f64::NAN)).collect()
    };
    text.lines().skip(1).map(numbers).collect()
}

/// The same for a table of the outcome and then the experts.
pub fn read_rounds(path: impl AsRef<Path>) -> Rounds {
    let rows = read_numbers(path).into_iter();
    rows.map(|row| (row[1..].to_vec(), row[0])).collect()
}

pub fn transformed(rounds: &Rounds, change: impl Fn(f64) -> f64) -> Rounds {
    rounds
        .iter()
        .map(|(forecasts, outcome)| {
            (
                forecasts.iter().map(|&x| change(x)).collect(),
                change(*outcome),
            )
        })
        .collect()
}

/// For comparison with a rule's bare formula. In a series around 0, the screen has no level to go
/// by, and may refuse the first outcome.
pub fn unscreened() -> Settings {
    Settings {
        keep_outliers: true,
        ..Settings::default()
    }
}

pub fn forecaster(settings: Settings, experts: usize, policy: Option<Policy>) -> Forecaster {
    let method = settings.method().unwrap();
    policy
        .map_or_else(
            || Forecaster::central(method, experts),
            |policy| Forecaster::networked(method, policy),
        )
        .unwrap()
}

/// Every agent's forecast in every round, and their evaluation.
pub fn replay(
    forecaster: &mut Forecaster,
    rounds: &[(Vec<f64>, f64)],
) -> (Vec<Vec<f64>>, Evaluation) {
    let mut evaluation = Evaluation::new(forecaster);
    let mut issued = Vec::new();
    for (forecasts, outcome) in rounds {
        let ticket = forecaster.predict(forecasts).unwrap();
        forecaster.observe(&ticket, *outcome).unwrap();
        evaluation.add(&ticket, *outcome);
        issued.push(ticket.forecasts().to_vec());
    }
    (issued, evaluation)
}

#[track_caller]
pub fn assert_same_forecasts(found: &[Vec<f64>], expected: &[Vec<f64>], tolerance: f64) {
    assert_eq!(found.concat().len(), expected.concat().len());
    for (found, expected) in found.concat().into_iter().zip(expected.concat()) {
        if !(found.is_nan() && expected.is_nan()) {
            assert_close(found, expected, tolerance * expected.abs().max(1.0));
        }
    }
}
