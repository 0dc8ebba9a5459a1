//! The symmetric weights that mix fastest (Boyd, Diaconis and Xiao's problem).
//!
//! Edge weights w give A = I − s L(w). The best scale s is 1/M, where M is the larger of the heaviest agent's
//! load Σw and (λ₂ + λ_N)/2, and then the spectral gap is λ₂/M. That ratio is maximised over log w with no
//! constraints, its min and max softened into p-norms of growing p.

use folkmoot_linalg::{Laplacian, Mode, ModeTracker, SparseMatrix, minimise};

use super::{Graph, NetworkError, Policy, Weighting};

const POWERS: [f64; 6] = [4.0, 16.0, 64.0, 256.0, 1024.0, 4096.0];
/// About the nanoseconds that each power may take.
const WORK: f64 = 1.5e9;

/// The fastest policy found, with a proof of how good it is.
#[derive(Debug, Clone, PartialEq)]
pub struct Fastest {
    /// Symmetric weights that mix no more slowly than `Metropolis` or `Laplacian` ones.
    pub policy: Policy,
    /// No symmetric weights on the graph have a spectral gap 1 − r above this.
    pub gap_bound: f64,
}

impl Fastest {
    /// Solves the problem on an undirected graph. Up to 200 agents it uses every eigenvector. Above that it
    /// follows the slowest twelve, which suits graphs with bottlenecks, and may stop well short on others.
    pub fn on(graph: &Graph) -> Result<Self, NetworkError> {
        if graph.is_directed() {
            return Err(NetworkError::NeedsUndirected {
                weighting: Weighting::Fastest,
            });
        }
        let metropolis = Weighting::Metropolis.policy(graph, 0)?;
        if metropolis.is_plain_average() {
            return Ok(Self {
                policy: metropolis,
                gap_bound: 1.0,
            });
        }
        let edges: Vec<_> = metropolis
            .weights()
            .filter(|(from, to, _)| from < to)
            .collect();
        let mut logs: Vec<f64> = edges.iter().map(|(_, _, weight)| weight.ln()).collect();
        let mut problem = Problem {
            agents: graph.agents(),
            edges: edges.iter().map(|&(from, to, _)| (from, to)).collect(),
            gap_bound: 1.0,
        };
        let mut candidates = vec![metropolis, Weighting::Laplacian.policy(graph, 0)?];
        if let Some(mut tracker) = ModeTracker::new(&graph.links) {
            let size = graph.agents() as f64;
            let cost = if tracker.is_complete() {
                size.powi(2) * (60.0 + 0.4 * size)
            } else {
                1500.0 * (size + edges.len() as f64)
            };
            let evaluations = (WORK / cost).clamp(4.0, 3000.0) as usize;
            for power in POWERS {
                minimise(
                    &mut |logs, gradient| problem.soft_cost(&mut tracker, power, logs, gradient),
                    &mut logs,
                    evaluations,
                    1e-10,
                );
            }
            candidates.push(problem.policy(&logs)?);
        }
        let rated = candidates
            .into_iter()
            .map(|policy| (policy.mixing_rate().value, policy));
        let (_, policy) = rated
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there are at least two candidates");
        Ok(Self {
            policy,
            gap_bound: problem.gap_bound,
        })
    }
}

struct Problem {
    agents: usize,
    edges: Vec<(usize, usize)>,
    gap_bound: f64,
}

impl Problem {
    /// L(w), whose diagonal holds the loads.
    fn laplacian(&self, weights: &[f64]) -> (SparseMatrix, Vec<f64>) {
        let (mut loads, mut entries) = (vec![0.0; self.agents], Vec::new());
        for (&(from, to), &weight) in self.edges.iter().zip(weights) {
            loads[from] += weight;
            loads[to] += weight;
            entries.extend([
                (from as u32, to as u32, -weight),
                (to as u32, from as u32, -weight),
            ]);
        }
        entries.extend((0..).zip(&loads).map(|(agent, &load)| (agent, agent, load)));
        (SparseMatrix::from_entries(self.agents, entries), loads)
    }

    /// Σ share · ∂λ/∂w for each edge, where ∂λ/∂w is the square of the mode's step across it.
    fn strain(&self, modes: &[Mode], shares: &[f64]) -> Vec<f64> {
        let mut strain = vec![0.0; self.edges.len()];
        for ((_, vector), share) in modes
            .iter()
            .zip(shares)
            .filter(|(_, share)| **share > 1e-14)
        {
            for (strain, &(from, to)) in strain.iter_mut().zip(&self.edges) {
                *strain += share * (vector[from] - vector[to]).powi(2);
            }
        }
        strain
    }

    /// log M − log λ₂, softened.
    fn soft_cost(
        &mut self,
        tracker: &mut ModeTracker,
        power: f64,
        logs: &[f64],
        gradient: &mut [f64],
    ) -> f64 {
        let weights: Vec<f64> = logs.iter().map(|log| log.exp()).collect();
        let (laplacian, loads) = self.laplacian(&weights);
        let Some(modes) = tracker.modes(&laplacian).filter(|modes| modes[0].0 > 0.0) else {
            return f64::INFINITY;
        };
        let values: Vec<f64> = modes.iter().map(|(value, _)| *value).collect();
        let (slowest, slow_shares) = soft_extreme(&values, -power);
        // λ_N is at most twice the largest load, so leaving it out costs little when the gap is small.
        let midpoints = values
            .iter()
            .filter(|_| tracker.is_complete())
            .map(|value| 0.5 * (slowest + value));
        let (ceiling, shares) = soft_extreme(
            &loads.into_iter().chain(midpoints).collect::<Vec<_>>(),
            power,
        );
        let (load_shares, fast_shares) = shares.split_at(self.agents);
        let fast_total: f64 = fast_shares.iter().sum();
        let (slow, fast) = (
            self.strain(&modes, &slow_shares),
            self.strain(&modes, fast_shares),
        );

        // Weak duality, with unit mixtures y of slow and u of fast modes: if z ≥ 0 and z_k + z_l ≥ y − βu on
        // every edge, then (1 + β) gap ≤ Σz + 2β. At the optimum, the gradient's own terms are such z and β.
        let (gap, slow_total) = (slowest / ceiling, slow_shares.iter().sum::<f64>());
        let unit = gap / (slow_total * (1.0 - 0.5 * gap * fast_total).max(1e-3));
        let mut prices: Vec<f64> = load_shares.iter().map(|share| unit * share).collect();
        for (edge, &(from, to)) in self.edges.iter().enumerate() {
            let ceiling_slope =
                load_shares[from] + load_shares[to] + 0.5 * (fast[edge] + fast_total * slow[edge]);
            gradient[edge] = weights[edge] * (ceiling_slope / ceiling - slow[edge] / slowest);
            let shortfall =
                (slow[edge] / slow_total - 0.5 * unit * fast[edge] - prices[from] - prices[to])
                    .max(0.0);
            prices[from] += 0.5 * shortfall;
            prices[to] += 0.5 * shortfall;
        }
        let beta = 0.5 * unit * fast_total;
        self.gap_bound = self
            .gap_bound
            .min((prices.iter().sum::<f64>() + 2.0 * beta) / (1.0 + beta));
        -gap.ln()
    }

    fn policy(&self, logs: &[f64]) -> Result<Policy, NetworkError> {
        let (matrix, loads) = self.laplacian(&logs.iter().map(|log| log.exp()).collect::<Vec<_>>());
        let heaviest = loads.into_iter().fold(0.0, f64::max);
        let spectrum = Laplacian::new(matrix.clone(), vec![1.0; self.agents], 2.0 * heaviest);
        let ceiling =
            heaviest.max(0.5 * (spectrum.second_smallest().value + spectrum.largest().value));
        Policy::new(
            self.agents,
            matrix
                .entries()
                .map(|(to, from, value)| (from, to, f64::from(from == to) - value / ceiling)),
        )
    }
}

/// (Σ xᵖ)^(1/p), which tends to the largest x, or for negative p the least, and its derivative in each x.
fn soft_extreme(values: &[f64], power: f64) -> (f64, Vec<f64>) {
    let extreme = values
        .iter()
        .copied()
        .reduce(if power > 0.0 { f64::max } else { f64::min })
        .unwrap_or(1.0);
    let terms: Vec<f64> = values
        .iter()
        .map(|value| (value / extreme).powf(power))
        .collect();
    let total: f64 = terms.iter().sum();
    let soft = extreme * total.powf(power.recip());
    (
        soft,
        terms
            .iter()
            .zip(values)
            .map(|(term, value)| term / total * soft / value)
            .collect(),
    )
}
