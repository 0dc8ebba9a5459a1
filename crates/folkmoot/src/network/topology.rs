//! The graphs that have names.

use std::f64::consts::PI;
use std::fmt;
use std::str::FromStr;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::error::NetworkError;
use super::graph::{Graph, check_agent_count, check_link_count};
use super::random_graphs::{self, Edge};
use crate::text::{ParseError, serde_as_text};

/// About the links and agents that all the draws of a random graph may add up to.
const MAX_WORK: f64 = 1e7;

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
    /// `small-world:D:P`: a ring with D/2 neighbours on each side, each link then moved with
    /// probability P (Watts and Strogatz).
    SmallWorld(usize, f64),
}

impl Topology {
    /// Builds the graph. A random one is drawn again until it is connected, and depends only on the
    /// seed. `Ring` and `Random` have `directed` forms, and `Complete` is its own.
    pub fn build(self, agents: usize, directed: bool, seed: u64) -> Result<Graph, NetworkError> {
        let impossible = |reason| NetworkError::Impossible {
            topology: self.to_string(),
            agents,
            reason,
        };
        check_agent_count(agents)?;
        self.check(agents, directed).map_err(impossible)?;
        let links = self.expected_degree(agents) * agents as f64;
        check_link_count(links)?;

        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let draws = (MAX_WORK / (links + agents as f64)).clamp(3.0, 1000.0) as usize;
        for _ in 0..draws {
            let edges = self.edges(agents, directed, &mut rng);
            match Graph::new(agents, edges, directed) {
                Err(NetworkError::Disconnected { .. }) => continue,
                built => return built,
            }
        }
        Err(impossible("no draw was connected; ask for more links"))
    }

    /// Fails with the reason, if the family has no such member.
    fn check(self, agents: usize, directed: bool) -> Result<(), &'static str> {
        let can_be_directed = matches!(self, Self::Ring | Self::Complete | Self::Random(_));
        if directed && !can_be_directed {
            return Err("only `ring`, `complete`, `random:P` and graph files can be directed");
        }

        match self {
            Self::Regular(degree) | Self::SmallWorld(degree, _) if degree >= agents => {
                Err("D must be less than the number of agents")
            }
            // Each edge has two ends, so the degrees add up to an even number.
            Self::Regular(degree) if degree * agents % 2 == 1 => {
                Err("D or the number of agents must be even")
            }
            // Degree 0 connects one agent, and degree 1 connects two.
            Self::Regular(degree) if degree < 2 && agents > degree + 1 => {
                Err("D must be at least 2")
            }
            Self::SmallWorld(degree, _) if degree < 2 || degree % 2 == 1 => {
                Err("D must be even, and at least 2")
            }
            Self::Random(chance) | Self::SmallWorld(_, chance)
                if !(0.0..=1.0).contains(&chance) =>
            {
                Err("P must be between 0 and 1")
            }
            Self::Geometric(radius) if radius.is_nan() || radius <= 0.0 => Err("R must be above 0"),
            _ => Ok(()),
        }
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

    fn edges(self, agents: usize, directed: bool, rng: &mut ChaCha8Rng) -> Vec<Edge> {
        match self {
            Self::Ring => (0..agents).map(|k| (k, (k + 1) % agents)).collect(),
            Self::Path => (1..agents).map(|k| (k - 1, k)).collect(),
            Self::Star => (1..agents).map(|k| (0, k)).collect(),
            Self::Complete => random_graphs::independent(agents, 1.0, directed, rng),
            Self::Grid => grid_edges(agents),
            Self::Regular(degree) => random_graphs::regular(agents, degree, rng),
            Self::Random(chance) => random_graphs::independent(agents, chance, directed, rng),
            Self::Geometric(radius) => random_graphs::geometric(agents, radius, rng),
            Self::SmallWorld(degree, chance) => {
                random_graphs::small_world(agents, degree, chance, rng)
            }
        }
    }

    fn parse_lowercase(text: &str) -> Option<Self> {
        let words: Vec<&str> = text.split(':').collect();
        let topology = match words[..] {
            ["ring"] => Self::Ring,
            ["path"] => Self::Path,
            ["star"] => Self::Star,
            ["complete"] => Self::Complete,
            ["grid"] => Self::Grid,
            ["regular", degree] => Self::Regular(degree.parse().ok()?),
            ["random", chance] => Self::Random(chance.parse().ok()?),
            ["geometric", radius] => Self::Geometric(radius.parse().ok()?),
            ["small-world", degree, chance] => {
                Self::SmallWorld(degree.parse().ok()?, chance.parse().ok()?)
            }
            _ => return None,
        };
        Some(topology)
    }
}

fn grid_edges(agents: usize) -> Vec<Edge> {
    // ⌈√N⌉, in integers.
    let width = (agents - 1).isqrt() + 1;
    let across = (1..agents).filter(|k| k % width != 0).map(|k| (k - 1, k));
    let down = (width..agents).map(|k| (k - width, k));
    across.chain(down).collect()
}

impl FromStr for Topology {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let expected = "one of ring, path, star, complete, grid, regular:D, random:P, \
                        geometric:R, small-world:D:P";
        Self::parse_lowercase(&text.to_lowercase()).ok_or_else(|| ParseError::new(text, expected))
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
