//! One task's forecast from the weights, without the experts that are outliers.

use super::learner::SeriesMemory;
use super::task::{Mix, Sharing, Task};
use crate::forecast::median::median;
use crate::forecast::screen::FarForecasts;

/// An expert is far from its peers if it is this many times further from them than is usual.
const FACTOR: f64 = 20.0;
/// Fewer experts have no majority to compare with.
const MIN_PEERS: usize = 3;
/// Levels that span less do not show how far apart two sound forecasts may be.
const MIN_SPAN: f64 = 0.5;

/// `weights` has one for every expert, whether or not it is in the task.
pub(super) fn mix(task: &Task, weights: &[f64], series: &SeriesMemory, sharing: Sharing) -> Mix {
    // Point forecasts are compared with their median elsewhere.
    let mut medians = Vec::new();
    if sharing.point_loss.is_none() {
        medians = task.medians();
    }
    let mut far = FarForecasts::default();
    if !sharing.keep_outliers {
        far = outliers(task, &medians, series);
    }

    let mut shares: Vec<f64> = task.experts.iter().map(|&each| weights[each]).collect();
    for &place in &far.left_out {
        shares[place] = 0.0;
    }
    let values = task.weighted_means(&shares);
    let total: f64 = shares.iter().sum();
    for share in &mut shares {
        *share /= total;
    }
    Mix {
        values,
        medians,
        weights: shares,
        left_out: far.left_out,
        any_far: far.any,
        last_outcome: series.last_outcome,
    }
}

/// The experts that are far from the last outcome or from their peers. Some are always left.
fn outliers(task: &Task, medians: &[f64], series: &SeriesMemory) -> FarForecasts {
    let middle = task.middle();
    let mut far = Vec::new();
    for (place, values) in task.forecasts().enumerate() {
        if series.screen.is_far(values[middle]) {
            far.push(place);
        }
    }

    // At most half are far from the last outcome, and fewer than half from their peers.
    let mut far = FarForecasts::among(far, task.experts.len());
    far.left_out.extend(far_from_peers(task, medians));
    far.left_out.sort_unstable();
    far.left_out.dedup();
    far
}

/// The last outcome says nothing in a first round, nor of a mistake in one tail. The peers do.
///
/// An expert's distance is its largest from the experts' median at any level. The usual one is the
/// median of those, or the width of the medians' own range if that is more.
fn far_from_peers(task: &Task, medians: &[f64]) -> Vec<usize> {
    let last = task.levels.len() - 1;
    if task.experts.len() < MIN_PEERS || task.levels[last] - task.levels[0] < MIN_SPAN {
        return Vec::new();
    }

    let distance = |values: &[f64]| {
        let gaps = values.iter().zip(medians).map(|(one, other)| one - other);
        gaps.map(f64::abs).fold(0.0, f64::max)
    };
    let distances: Vec<f64> = task.forecasts().map(distance).collect();
    let usual = median(&mut distances.clone()).max(medians[last] - medians[0]);

    let is_far = |place: &usize| usual > 0.0 && distances[*place] > FACTOR * usual;
    (0..distances.len()).filter(is_far).collect()
}
