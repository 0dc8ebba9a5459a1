//! Each cumulant function against plain quadrature or summation of the densities.

use folkmoot::theory::{Evidence, Law, Sensor};
use proptest::prelude::*;

use crate::studies::*;
use crate::support::{assert_close, rng, seeded};

fn evidence(a: &Law, b: &Law, data: &Law) -> Evidence {
    Sensor::new(vec![a.clone(), b.clone()], vec![data.clone(); 2])
        .unwrap()
        .evidence(0, 1, 0)
}

/// The points and weights of Simpson's rule from 0 to `length`.
fn simpson(length: f64) -> impl Iterator<Item = (f64, f64)> {
    (0..=4000).map(move |i| {
        let multiple = match i {
            0 | 4000 => 1.0,
            _ if i % 2 == 1 => 4.0,
            _ => 2.0,
        };
        (length * f64::from(i) / 4000.0, length / 12000.0 * multiple)
    })
}

/// The same on a half line, stretched by y = from ± sinh(u).
fn tail(from: f64, side: f64) -> impl Iterator<Item = (f64, f64)> {
    simpson(12.0).map(move |(u, weight)| (from + side * u.sinh(), weight * u.cosh()))
}

/// Points and weights that sum or integrate over the laws' range, and break at their kinks.
fn nodes(laws: [&Law; 3]) -> Vec<(f64, f64)> {
    let mut kinks = laws.map(|law| match law {
        Law::Gaussian { location, .. } | Law::Laplace { location, .. } => *location,
        _ => 0.0,
    });
    kinks.sort_by(f64::total_cmp);
    let between = kinks
        .windows(2)
        .flat_map(|pair| simpson(pair[1] - pair[0]).map(|(y, weight)| (pair[0] + y, weight)));
    match laws[0] {
        Law::Gaussian { .. } | Law::Laplace { .. } => between
            .chain(tail(kinks[0], -1.0))
            .chain(tail(kinks[2], 1.0))
            .collect(),
        Law::Exponential { .. } => tail(0.0, 1.0).collect(),
        Law::Poisson { .. } => (0..5000).map(|count| (f64::from(count), 1.0)).collect(),
        Law::Categorical { probabilities } => (0..probabilities.len())
            .map(|symbol| (symbol as f64, 1.0))
            .collect(),
    }
}

#[track_caller]
fn assert_matches_quadrature(a: &Law, b: &Law, data: &Law, tilt: f64) {
    let term = |(y, weight): (f64, f64)| {
        let x = a.log_likelihood(y) - b.log_likelihood(y);
        (x, weight * (data.log_likelihood(y) + tilt * x).exp())
    };
    let terms: Vec<_> = nodes([a, b, data]).into_iter().map(term).collect();
    let moment =
        |of: &dyn Fn(f64) -> f64| terms.iter().map(|&(x, weight)| of(x) * weight).sum::<f64>();
    let found = evidence(a, b, data).at(tilt);
    let mass = moment(&|_| 1.0);
    let mean = moment(&|x| x) / mass;
    let variance = moment(&|x| (x - mean).powi(2)) / mass;
    assert_close(found.value, mass.ln(), 1e-8);
    assert_close(found.slope, mean, 1e-7 * (mean.abs() + variance.sqrt()));
    assert_close(found.curvature, variance, 1e-6 * variance);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_family_matches_quadrature_up_to_the_edge_of_its_domain(
        family in 0..FAMILIES,
        spread in prop_oneof![Just(0.01), Just(1.0)],
        tilt in prop_oneof![-2.0..2.0, Just(1e-7)],
        seed: u64,
    ) {
        let mut rng = rng(seed);
        let [a, b, data] = [0; 3].map(|_| random_law(family, spread, &mut rng));
        let [low, high] = evidence(&a, &b, &data).domain();
        assert_matches_quadrature(&a, &b, &data, f64::clamp(tilt, 0.9 * low, 0.9 * high));
    }
}

#[test]
fn cumulants_are_infinite_just_past_the_edge() {
    let gaussian = |scale| Law::Gaussian {
        location: 0.3 * scale,
        scale,
    };
    let laplace = |scale| Law::Laplace {
        location: 0.3 * scale,
        scale,
    };
    // E (L_a/L_b)^t diverges where the exponent's leading coefficient changes sign.
    for (a, b, edge) in [
        (gaussian(1.0), gaussian(2.0), -4.0 / 3.0),
        (gaussian(2.0), gaussian(1.0), 1.0 / 3.0),
        (laplace(1.0), laplace(2.0), -2.0),
        (laplace(2.0), laplace(1.0), 1.0),
        (
            Law::Exponential { rate: 4.0 },
            Law::Exponential { rate: 1.0 },
            -4.0 / 3.0,
        ),
    ] {
        let found = evidence(&a, &b, &a);
        assert_close(found.domain()[usize::from(edge > 0.0)], edge, 1e-15);
        assert!(
            found.at(edge * (1.0 - 1e-9)).value.is_finite()
                && found.at(edge * (1.0 + 1e-9)).value == f64::INFINITY
        );
        assert_matches_quadrature(&a, &b, &a, 0.995 * edge);
    }
}

#[test]
fn equal_laplace_scales_match_the_closed_form() {
    let gap = 0.7_f64;
    let laplace = |location| Law::Laplace {
        location,
        scale: 1.0,
    };
    let found = evidence(&laplace(0.0), &laplace(gap), &laplace(0.0));
    for tilt in [-30.0, -1.0, -0.51, -0.5, -0.499_999, 0.4, 30.0] {
        let u: f64 = 2.0 * tilt + 1.0;
        let middle = if u == 0.0 {
            gap
        } else {
            -(-u * gap).exp_m1() / u
        };
        assert_close(
            found.at(tilt).value,
            tilt * gap + ((1.0 + middle + (-u * gap).exp()) / 2.0).ln(),
            1e-13,
        );
    }
}

#[test]
fn zero_probabilities_are_floored_as_the_detector_floors_them() {
    let laws = categoricals(&[
        &[0.5, 0.5, 0.0, 0.0],
        &[0.25, 0.0, 0.75, 0.0],
        &[0.4, 0.3, 0.1, 0.2],
    ]);
    // The symbols give ln 2, 700, −700 and, since both models rule out the last, 0.
    for tilt in [-0.5, -1e-3, 0.002] {
        let expected =
            0.4 * 2_f64.powf(tilt) + 0.3 * (700.0 * tilt).exp() + 0.1 * (-700.0 * tilt).exp() + 0.2;
        assert_close(
            evidence(&laws[0], &laws[1], &laws[2]).at(tilt).value,
            expected.ln(),
            1e-12,
        );
    }
    assert_close(
        evidence(&laws[0], &laws[1], &laws[0]).at(-1.0).value,
        0.25_f64.ln(),
        1e-14,
    );
}

#[test]
fn bad_laws_are_refused() {
    for (laws, message) in [
        (gaussians(&[0.0, 1.0], 0.0), "`scale` must be"),
        (gaussians(&[0.0, f64::NAN], 1.0), "`location` must be"),
        (gaussians(&[0.0, 1e30], 1.0), "overflow"),
        (gaussians(&[0.0], 1.0), "2 to 100 hypotheses"),
        (categoricals(&[&[0.5, 0.6], &[0.5, 0.5]]), "sum to 1.1"),
        (
            categoricals(&[&[1.0], &[0.5, 0.5]]),
            "one number of symbols",
        ),
    ] {
        assert!(
            Sensor::accurate(laws)
                .unwrap_err()
                .to_string()
                .contains(message),
            "{message}"
        );
    }
}
