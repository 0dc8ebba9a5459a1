//! Roots, integrals and sums in logs.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// ln(eᵃ + eᵇ).
pub(crate) fn log_add(a: f64, b: f64) -> f64 {
    let (high, low) = (a.max(b), a.min(b));
    if low == f64::NEG_INFINITY {
        high
    } else {
        high + (low - high).exp().ln_1p()
    }
}

/// The log of the standard normal density.
pub(super) fn log_density(x: f64) -> f64 {
    -0.5 * (x * x + TAU.ln())
}

/// Mills' ratio P(Z > x) / density(x), for x ≥ 0.
pub(super) fn mills_ratio(x: f64) -> f64 {
    if x < 20.0 {
        0.5 * libm::erfc(x * FRAC_1_SQRT_2) / log_density(x).exp()
    } else {
        // Laplace's continued fraction, where both terms would underflow.
        (1..=10)
            .rev()
            .fold(x, |rest, depth| x + f64::from(depth) / rest)
            .recip()
    }
}

/// The root of an increasing function, by Newton's method kept inside a bracket.
///
/// `newton(x)` gives the value, which is ±∞ outside the domain, Newton's correction −value/slope, and whether x is
/// close enough. The root is below `high`. `unit` is the scale of x, which limits steps while one side is open.
pub(super) fn increasing_root(
    mut newton: impl FnMut(f64) -> (f64, f64, bool),
    start: f64,
    mut high: f64,
    unit: f64,
) -> f64 {
    let (mut point, mut low) = (start, f64::NEG_INFINITY);
    let mut earlier_steps = [f64::INFINITY; 2];
    for _ in 0..300 {
        let (value, correction, close) = newton(point);
        if close {
            break;
        }
        if value > 0.0 {
            high = point
        } else {
            low = point
        }
        let reach = 3.0 * point.abs() + unit;
        let converging = correction.abs() <= reach.min(0.5 * earlier_steps[0])
            && (low..=high).contains(&(point + correction));
        let next = match (converging, (high - low).is_finite()) {
            (true, _) => point + correction,
            (false, true) => 0.5 * (low + high),
            (false, false) => point - reach.copysign(value),
        };
        if (next - point).abs() <= 1e-15 * point.abs() {
            break;
        }
        (earlier_steps, point) = ([earlier_steps[1], (next - point).abs()], next);
    }
    point
}

/// ∫ f from a to b, by five-point Gauss–Legendre rules, halved until they agree to 1e-11 of ∫|f|.
pub(super) fn integrate(f: &dyn Fn(f64) -> f64, a: f64, b: f64) -> f64 {
    let (whole, size) = gauss_legendre(f, a, b);
    refine(f, a, b, whole, 1e-11 * size, &mut 400)
}

/// `splits` bounds the work where rounding in f keeps the rules from agreeing.
fn refine(
    f: &dyn Fn(f64) -> f64,
    a: f64,
    b: f64,
    whole: f64,
    tolerance: f64,
    splits: &mut u32,
) -> f64 {
    let middle = 0.5 * (a + b);
    let (left, right) = (
        gauss_legendre(f, a, middle).0,
        gauss_legendre(f, middle, b).0,
    );
    if *splits == 0 || (left + right - whole).abs() <= tolerance {
        return left + right;
    }
    *splits -= 1;
    refine(f, a, middle, left, tolerance, splits) + refine(f, middle, b, right, tolerance, splits)
}

/// Estimates of ∫ f and of ∫ |f|.
fn gauss_legendre(f: &dyn Fn(f64) -> f64, a: f64, b: f64) -> (f64, f64) {
    let node = |sign: f64| {
        (
            (5.0 + sign * 2.0 * (10.0_f64 / 7.0).sqrt()).sqrt() / 3.0,
            (322.0 - sign * 13.0 * 70_f64.sqrt()) / 900.0,
        )
    };
    let ((inner, inner_weight), (outer, outer_weight)) = (node(-1.0), node(1.0));
    let rule = [
        (-outer, outer_weight),
        (-inner, inner_weight),
        (0.0, 128.0 / 225.0),
        (inner, inner_weight),
        (outer, outer_weight),
    ];
    let terms = rule.map(|(x, weight)| 0.5 * (b - a) * weight * f(0.5 * (a + b + x * (b - a))));
    (
        terms.iter().sum(),
        terms.iter().map(|term| term.abs()).sum(),
    )
}
