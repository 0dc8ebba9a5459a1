//! The graphs that have names.

use std::f64::consts::PI;
use std::{fmt, str::FromStr};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::graph::check_size;
use super::{Graph, NetworkError, random_graphs};
use crate::ParseError;
use crate::text::serde_as_text;

/// A family of graphs, with one member (or one per seed) for each number of agents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topology {
    /// `ring`: each agent is linked to the next, and the last to the first.
    Ring,
    /// `path`: a ring without its last link.
    Path,
    /// `star`: the first agent is linked to every other.
    Star,
    /// `complete`: everyone is linked to everyone.
    Complete,
    /// `grid`: rows of ⌈√N⌉ agents, each linked to those beside, above and below it.
    Grid,
    /// `regular:D`: a random graph in which every agent has D neighbours.
    Regular(usize),
    /// `random:P`: each link is present with probability P (Erdős and Rényi).
    Random(f64),
    /// `geometric:R`: random points in the unit square, linked when within R of each other.
    Geometric(f64),
    /// `small-world:D:P`: a ring with D/2 neighbours on each side, each link then moved with probability P
    /// (Watts and Strogatz).
    SmallWorld(usize, f64),
}

impl Topology {
    /// Builds the graph. A random one is drawn again until it is connected, and depends only on the seed.
    /// `Ring` and `Random` have `directed` forms, and `Complete` is its own.
    pub fn build(self, agents: usize, directed: bool, seed: u64) -> Result<Graph, NetworkError> {
        let impossible = |reason| NetworkError::Impossible {
            topology: self,
            agents,
            reason,
        };
        check_size(agents, 0.0)?;
        if let Some(reason) = self.obstacle(agents, directed) {
            return Err(impossible(reason));
        }
        let links = self.expected_degree(agents) * agents as f64;
        check_size(agents, links)?;
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        for _ in 0..(1e7 / (links + agents as f64)).clamp(3.0, 1000.0) as usize {
            match Graph::new(agents, self.edges(agents, directed, &mut rng), directed) {
                Err(NetworkError::Disconnected { .. }) => {}
                built => return built,
            }
        }
        Err(impossible("no draw was connected; ask for more links"))
    }

    fn obstacle(self, agents: usize, directed: bool) -> Option<&'static str> {
        Some(match self {
            _ if directed && !matches!(self, Self::Ring | Self::Complete | Self::Random(_)) => {
                "only `ring`, `complete`, `random:P` and graph files can be directed"
            }
            Self::Regular(degree) | Self::SmallWorld(degree, _) if degree >= agents => {
                "D must be less than the number of agents"
            }
            Self::Regular(degree) if degree * agents % 2 == 1 => {
                "D or the number of agents must be even"
            }
            Self::Regular(degree) if degree < 2 && agents > degree + 1 => "D must be at least 2",
            Self::SmallWorld(degree, _) if degree < 2 || degree % 2 == 1 => {
                "D must be even, and at least 2"
            }
            Self::Random(chance) | Self::SmallWorld(_, chance)
                if !(0.0..=1.0).contains(&chance) =>
            {
                "P must be between 0 and 1"
            }
            Self::Geometric(radius) if radius.is_nan() || radius <= 0.0 => "R must be above 0",
            _ => return None,
        })
    }

    fn expected_degree(self, agents: usize) -> f64 {
        let others = (agents - 1) as f64;
        match self {
            Self::Ring | Self::Path | Self::Star => 2.0,
            Self::Grid => 4.0,
            Self::Complete => others,
            Self::Regular(degree) | Self::SmallWorld(degree, _) => degree as f64,
            Self::Random(chance) => chance * others,
            Self::Geometric(radius) => (PI * radius * radius).min(1.0) * others,
        }
    }

    fn edges(self, agents: usize, directed: bool, rng: &mut ChaCha8Rng) -> Vec<(usize, usize)> {
        match self {
            Self::Ring => (0..agents).map(|k| (k, (k + 1) % agents)).collect(),
            Self::Path => (1..agents).map(|k| (k - 1, k)).collect(),
            Self::Star => (1..agents).map(|k| (0, k)).collect(),
            Self::Complete => random_graphs::independent(agents, 1.0, directed, rng),
            Self::Grid => {
                let width = (agents - 1).isqrt() + 1;
                let across = (1..agents).filter(|k| k % width != 0).map(|k| (k - 1, k));
                across
                    .chain((width..agents).map(|k| (k - width, k)))
                    .collect()
            }
            Self::Regular(degree) => random_graphs::regular(agents, degree, rng),
            Self::Random(chance) => random_graphs::independent(agents, chance, directed, rng),
            Self::Geometric(radius) => random_graphs::geometric(agents, radius, rng),
            Self::SmallWorld(degree, chance) => {
                random_graphs::small_world(agents, degree, chance, rng)
            }
        }
    }
}

impl FromStr for Topology {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_lowercase();
        let parsed = || match lower.split(':').collect::<Vec<_>>()[..] {
            ["ring"] => Some(Self::Ring),
            ["path"] => Some(Self::Path),
            ["star"] => Some(Self::Star),
            ["complete"] => Some(Self::Complete),
            ["grid"] => Some(Self::Grid),
            ["regular", degree] => Some(Self::Regular(degree.parse().ok()?)),
            ["random", chance] => Some(Self::Random(chance.parse().ok()?)),
            ["geometric", radius] => Some(Self::Geometric(radius.parse().ok()?)),
            ["small-world", degree, chance] => {
                Some(Self::SmallWorld(degree.parse().ok()?, chance.parse().ok()?))
            }
            _ => None,
        };
        let names = "one of ring, path, star, complete, grid, regular:D, random:P, geometric:R, small-world:D:P";
        parsed().ok_or_else(|| ParseError::new(text, names))
    }
}

impl fmt::Display for Topology {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ring => write!(formatter, "ring"),
            Self::Path => write!(formatter, "path"),
            Self::Star => write!(formatter, "star"),
            Self::Complete => write!(formatter, "complete"),
            Self::Grid => write!(formatter, "grid"),
            Self::Regular(degree) => write!(formatter, "regular:{degree}"),
            Self::Random(chance) => write!(formatter, "random:{chance}"),
            Self::Geometric(radius) => write!(formatter, "geometric:{radius}"),
            Self::SmallWorld(degree, chance) => write!(formatter, "small-world:{degree}:{chance}"),
        }
    }
}

serde_as_text!(Topology);
