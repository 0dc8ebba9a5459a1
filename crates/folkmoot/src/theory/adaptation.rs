//! How long a network takes to come within reach of its steady error.

/// 1 − √(1 − ε): the weight that old evidence may still have once the network has adapted.
fn memory_left(epsilon: f64) -> f64 {
    // The same, with no subtraction to lose the digits of a small ε.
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
/// `curve` holds `(steps since the last change, log of the mean error)` in order. Steps between its
/// points are interpolated. `None` if the curve ends above that level, or the steady error is 0
/// or 1.
pub fn measured_adaptation_time(
    curve: &[(u64, f64)],
    log_steady: f64,
    epsilon: f64,
) -> Option<u64> {
    let level = (1.0 - epsilon) * log_steady;
    if !level.is_finite() || level >= 0.0 {
        return None;
    }
    let Some(last_above) = curve.iter().rposition(|&(_, log_error)| log_error > level) else {
        let &(first_step, _) = curve.first()?;
        return Some(first_step);
    };

    // The crossing lies on the straight line from that point to the next.
    let (step_before, log_before) = curve[last_above];
    let &(step_after, log_after) = curve.get(last_above + 1)?;
    let width = (step_after - step_before) as f64;
    let crossing = width * (log_before - level) / (log_before - log_after);
    Some(step_before + crossing.ceil().max(1.0) as u64)
}
