//! The columns in which experts give intervals, such as statsforecast's `ETS-lo-80`.

use folkmoot::forecast::MixedBand;
use folkmoot_files::names::Names;
use folkmoot_files::table::{Bookkeeping, Series};

use super::experts::Experts;

/// What the names of the lower and the upper end have between the model and the level.
const SIDES: [&str; 2] = ["lo", "hi"];

/// The levels at which some expert has both ends. There are none in most tables.
#[derive(Default)]
pub(super) struct BandColumns {
    /// Rising.
    pub levels: Vec<f64>,
    /// For each level in turn, the columns of each expert's lower and upper end.
    pub columns: Vec<Option<usize>>,
}

/// A column with one end of an expert's interval.
struct End {
    column: usize,
    expert: usize,
    side: usize,
    level: f64,
}

impl End {
    fn of(column: usize, name: &str, experts: &Names) -> Option<Self> {
        let (rest, level) = name.rsplit_once('-')?;
        let (model, side) = rest.rsplit_once('-')?;
        // Beside its intervals, neuralforecast calls a model's point forecast its median.
        let as_median = || experts.find(&format!("{model}-median"));
        Some(Self {
            column,
            expert: experts.find(model).or_else(as_median)?,
            side: SIDES.iter().position(|&each| each == side)?,
            level: level.parse().ok().filter(|level: &f64| level.is_finite())?,
        })
    }
}

impl BandColumns {
    /// Looks among the columns that were left out for being ends of intervals.
    pub fn find(table: &Series, experts: &Experts) -> Self {
        let left_out = table.left_out().iter();
        let bounds = left_out.filter(|left| left.kind == Bookkeeping::Bound);
        if bounds.clone().next().is_none() {
            return Self::default();
        }

        let names = Names::new(experts.names.iter().cloned());
        let mut ends = Vec::new();
        for left in bounds {
            let name = &table.table.columns()[left.column];
            ends.extend(End::of(left.column, name, &names));
        }
        ends.sort_by(|one, other| one.level.total_cmp(&other.level));

        let mut found = Self::default();
        for of_level in ends.chunk_by(|one, next| one.level == next.level) {
            let mut pairs = vec![[None; 2]; experts.names.len()];
            for end in of_level {
                pairs[end.expert][end.side] = Some(end.column);
            }
            for pair in pairs.iter_mut().filter(|pair| pair.contains(&None)) {
                *pair = [None; 2];
            }
            if pairs.iter().any(|pair| pair[0].is_some()) {
                found.levels.push(of_level[0].level);
                found.columns.extend(pairs.as_flattened());
            }
        }
        found
    }

    /// The level and the side of each column of the results. As in statsforecast, they run from
    /// the lowest end to the highest.
    fn in_order(&self) -> impl Iterator<Item = (f64, usize)> {
        let lower = self.levels.iter().rev().map(|&level| (level, 0));
        lower.chain(self.levels.iter().map(|&level| (level, 1)))
    }

    /// The names of those columns.
    pub fn names(&self) -> Vec<String> {
        let name = |(level, side): (f64, usize)| format!("forecast-{}-{level}", SIDES[side]);
        self.in_order().map(name).collect()
    }

    /// A row's cells in them, or NaN where it was issued with no such band.
    pub fn cells(&self, bands: &[MixedBand]) -> impl Iterator<Item = f64> {
        self.in_order().map(|(level, side)| {
            let band = bands.iter().find(|band| band.level == level);
            let ends = band.and_then(|band| band.ends);
            ends.map_or(f64::NAN, |ends| ends[side])
        })
    }
}
