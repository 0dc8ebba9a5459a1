//! What the report shows, in order.

use folkmoot_report::Part;

use super::subject::Subject;
use super::{curves, latest, scores};

/// What comes next leads, then how it has gone, and then how it came about.
pub(crate) fn parts(subject: &Subject) -> Vec<Option<Part>> {
    let results = subject.results;
    vec![
        latest::figure(subject).map(Part::Figure),
        latest::table(subject).map(Part::Table),
        scores::losses(results).map(Part::Figure),
        scores::experts(results).map(Part::Table),
        scores::across_series(results).map(Part::Figure),
        curves::tracking(subject).map(Part::Figure),
        curves::weights(subject).map(Part::Figure),
        curves::regret(subject).map(Part::Figure),
        curves::spread(subject).map(Part::Figure),
    ]
}
