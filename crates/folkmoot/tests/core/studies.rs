//! Random and published populations, for the tests of theory and simulation.

use folkmoot::theory::{Law, Population, Sensor};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

pub const FAMILIES: usize = 5;

/// A law of one family. A larger `spread` makes two draws differ more.
pub fn random_law(family: usize, spread: f64, rng: &mut ChaCha8Rng) -> Law {
    let mut draw = || spread * rng.random_range(-1.0..1.0);
    match family {
        0 => Law::Gaussian {
            location: draw(),
            scale: (0.5 * draw()).exp(),
        },
        1 => Law::Laplace {
            location: draw(),
            scale: (0.5 * draw()).exp(),
        },
        2 => Law::Exponential { rate: draw().exp() },
        3 => Law::Poisson {
            rate: 3.0 * draw().exp(),
        },
        _ => {
            let weights = [0; 3].map(|_| draw().exp());
            Law::Categorical {
                probabilities: weights
                    .iter()
                    .map(|weight| weight / weights.iter().sum::<f64>())
                    .collect(),
            }
        }
    }
}

/// Agents of random families. Their data are drawn apart from their models unless `accurate`.
pub fn random_population(
    agents: usize,
    hypotheses: usize,
    spread: f64,
    accurate: bool,
    rng: &mut ChaCha8Rng,
) -> Population {
    let sensor = |_| {
        let family = rng.random_range(0..FAMILIES);
        let [model, data] = [0; 2].map(|_| {
            (0..hypotheses)
                .map(|_| random_law(family, spread, rng))
                .collect::<Vec<_>>()
        });
        (
            Sensor::new(model.clone(), if accurate { model } else { data }).unwrap(),
            1,
        )
    };
    Population::new((0..agents).map(sensor)).unwrap()
}

pub fn gaussians(locations: &[f64], scale: f64) -> Vec<Law> {
    locations
        .iter()
        .map(|&location| Law::Gaussian { location, scale })
        .collect()
}

pub fn categoricals(rows: &[&[f64]]) -> Vec<Law> {
    rows.iter()
        .map(|row| Law::Categorical {
            probabilities: row.to_vec(),
        })
        .collect()
}

pub fn accurate(laws: Vec<Law>, count: usize) -> Population {
    Population::new([(Sensor::accurate(laws).unwrap(), count)]).unwrap()
}

/// The ten agents of Hu, Bordignon, Vlaski and Sayed's experiment.
pub fn papers_population() -> Population {
    let sensor = |locations: [f64; 3]| {
        Sensor::accurate(
            locations
                .map(|location| Law::Laplace {
                    location,
                    scale: 1.0,
                })
                .to_vec(),
        )
        .unwrap()
    };
    Population::new([
        (sensor([0.0, 0.0, 0.1]), 3),
        (sensor([0.0, 0.2, 0.2]), 4),
        (sensor([0.0, 0.2, 0.0]), 3),
    ])
    .unwrap()
}

/// P(Z > z) for a standard normal Z.
pub fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / 2_f64.sqrt())
}
