//! How long a network takes to come within reach of its steady error.

/// 1 − √(1 − ε): the weight that old evidence may still have once the network has adapted.
fn memory_left(epsilon: f64) -> f64 {
    epsilon / (1.0 + (1.0 - epsilon).sqrt())
}

/// The paper's estimate for weak signals and any policy: T = log(1 − √(1 − ε)) / log(1 − δ).
pub fn adaptation_time(delta: f64, epsilon: f64) -> f64 {
    memory_left(epsilon).ln() / (-delta).ln_1p()
}

/// The δ at which [`adaptation_time`] is `steps`.
pub fn step_size_for_adaptation(steps: f64, epsilon: f64) -> f64 {
    -(memory_left(epsilon).ln() / steps).exp_m1()
}

/// The first step after which an error curve stays below its steady value to the power 1 − ε.
///
/// `curve` holds `(steps since the last change, log of the mean error)` in order. Steps between its points are
/// interpolated. `None` if the curve ends above that level, or the steady error is 0 or 1.
pub fn measured_adaptation_time(
    curve: &[(u64, f64)],
    log_steady: f64,
    epsilon: f64,
) -> Option<u64> {
    let level =
        Some((1.0 - epsilon) * log_steady).filter(|level| level.is_finite() && *level < 0.0)?;
    let Some(above) = curve.iter().rposition(|&(_, log_error)| log_error > level) else {
        return Some(curve.first()?.0);
    };
    let ((before, high), &(after, low)) = (curve[above], curve.get(above + 1)?);
    Some(
        before
            + ((after - before) as f64 * (high - level) / (high - low))
                .ceil()
                .max(1.0) as u64,
    )
}
