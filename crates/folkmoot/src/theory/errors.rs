//! Each agent's error probability over time.
//!
//! Agent k's log-belief ratio after i steps is Σ_m Σ_l c\[m,l\] x_l(i − m), with c\[m,l\] = δ (1 − δ)^m (A^(m+1))\[l,k\].

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::coefficients::{Coefficients, Occupied};
use super::numerics::log_add;
use super::saddlepoint::Sum;
use super::{Evidence, Experiment, Tail, TheoryError, measured_adaptation_time};

/// About the nanoseconds on one core past which a request is refused.
const MOST_WORK: f64 = 1e12;
/// The numbers that one thread may hold.
const MOST_NUMBERS: f64 = 2.5e8;

/// One agent's chance of error at one step.
#[derive(Debug, Clone, PartialEq)]
pub struct StepError {
    /// The step.
    pub step: u64,
    /// The chance of preferring, or tying with, each wrong hypothesis in order.
    pub pairwise: Vec<Tail>,
}

impl StepError {
    /// The log of the largest pairwise error, which the error is at least.
    pub fn log_lower(&self) -> f64 {
        self.pairwise
            .iter()
            .map(|tail| tail.log_probability)
            .fold(f64::NEG_INFINITY, f64::max)
    }

    /// The log of their sum, or of 1, which the error is at most.
    pub fn log_upper(&self) -> f64 {
        self.log_sum(|tail| tail.log_probability)
    }

    /// The same with Chernoff's bound in place of each approximation that is not to be trusted.
    pub fn log_cautious_upper(&self) -> f64 {
        self.log_sum(|tail| {
            if tail.reliable {
                tail.log_probability
            } else {
                tail.log_bound
            }
        })
    }

    /// Whether the untrusted approximations could move the upper limit by under 1%.
    pub fn is_reliable(&self) -> bool {
        self.log_sum(|tail| {
            if tail.reliable {
                f64::NEG_INFINITY
            } else {
                tail.log_bound
            }
        }) <= self.log_upper() + 0.01_f64.ln()
    }

    fn log_sum(&self, term: impl Fn(&Tail) -> f64) -> f64 {
        self.pairwise
            .iter()
            .map(term)
            .fold(f64::NEG_INFINITY, log_add)
            .min(0.0)
    }
}

/// What is needed to judge one wrong hypothesis while another is true.
struct Contest {
    /// By agent.
    margins: Vec<f64>,
    /// By the hypothesis that held when it was observed, then by kind of agent.
    evidence: Vec<Evidence>,
}

impl Experiment<'_> {
    /// About the nanoseconds that [`errors`](Self::errors) takes on one core for each agent, at this many steps.
    pub fn work(&self, steps: usize) -> f64 {
        let (population, stretches) =
            (self.population, self.timeline.stretches(self.steps).count());
        let links = if self.policy.is_plain_average() {
            0
        } else {
            self.policy.links()
        };
        let sums = (steps
            * population.hypotheses()
            * population.kinds().len()
            * stretches.min(population.hypotheses())) as f64;
        self.horizon() as f64 * (links + 6 * population.agents() * stretches) as f64 + 5000.0 * sums
    }

    /// The errors of the given agents, each at the given steps, which must increase. `proceed` is called before
    /// each agent, and stops the work by returning false.
    pub fn errors(
        &self,
        agents: &[usize],
        steps: &[u64],
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Vec<StepError>>, TheoryError> {
        let population = self.population;
        let in_order =
            steps.is_sorted() && steps.iter().all(|step| (1..=self.steps).contains(step));
        self.check_agents(agents)?;
        if !in_order {
            return Err(TheoryError::Mismatch);
        }
        let mut held: Vec<usize> = self
            .timeline
            .stretches(self.steps)
            .map(|(_, _, truth)| truth)
            .collect();
        held.sort_unstable();
        held.dedup();
        let tails = agents.len() * steps.len() * population.hypotheses();
        let numbers = self.horizon() * population.agents()
            + held.len()
                * population.kinds().len()
                * (8000 + 30 * held.len() * population.hypotheses());
        if self.work(steps.len()) * agents.len() as f64 > MOST_WORK
            || (numbers + 6 * tails) as f64 > MOST_NUMBERS
        {
            return Err(TheoryError::TooMuchWork);
        }
        let contest = |truth: usize, other: usize| Contest {
            margins: self.tie_margins(truth, other),
            evidence: held
                .iter()
                .flat_map(|&then| {
                    population
                        .kinds()
                        .iter()
                        .map(move |sensor| sensor.evidence(truth, other, then))
                })
                .collect(),
        };
        let contests = held
            .iter()
            .map(|&truth| {
                (
                    truth,
                    population
                        .others(truth)
                        .map(|other| contest(truth, other))
                        .collect(),
                )
            })
            .collect();
        // With every weight 1/N, all agents hold the same beliefs.
        let distinct = if self.policy.is_plain_average() {
            &agents[..agents.len().min(1)]
        } else {
            agents
        };
        let one = |&agent: &usize| {
            proceed()
                .then(|| self.agent_errors(agent, steps, &held, &contests))
                .ok_or(TheoryError::Cancelled)
        };
        let mut errors: Vec<_> = distinct.par_iter().map(one).collect::<Result<_, _>>()?;
        errors.resize(agents.len(), errors.first().cloned().unwrap_or_default());
        Ok(errors)
    }

    /// The adaptation time of the mean of some agents' upper limits, as [`errors`](Self::errors) gave them up to
    /// the last step. `None` if the run is not steady.
    pub fn adaptation_time_of(&self, errors: &[Vec<StepError>], epsilon: f64) -> Option<u64> {
        let (since, first) = (
            self.steady_from().and(Some(self.last_truth().0))?,
            errors.first()?,
        );
        let log_mean = |index: usize| {
            errors
                .iter()
                .map(|curve| curve[index].log_upper())
                .fold(f64::NEG_INFINITY, log_add)
                - (errors.len() as f64).ln()
        };
        let since_change = first
            .iter()
            .enumerate()
            .filter(|(_, error)| error.step >= since);
        let curve: Vec<(u64, f64)> = since_change
            .map(|(index, error)| (error.step + 1 - since, log_mean(index)))
            .collect();
        measured_adaptation_time(&curve, curve.last()?.1, epsilon)
    }

    fn agent_errors(
        &self,
        agent: usize,
        steps: &[u64],
        held: &[usize],
        contests: &BTreeMap<usize, Vec<Contest>>,
    ) -> Vec<StepError> {
        let (table, kind_of, kinds) = (
            self.coefficients(agent),
            self.population.kind_of(),
            self.population.kinds().len(),
        );
        // Each kind's coefficients are kept as shares of its largest, which is tiny if it is far away.
        let mut units = vec![f64::MIN_POSITIVE; kinds];
        table
            .iter()
            .zip(kind_of.iter().cycle())
            .for_each(|(&coefficient, &kind)| units[kind] = units[kind].max(coefficient));
        let inverses: Vec<f64> = units.iter().map(|unit| unit.recip()).collect();
        let mut groups = vec![Coefficients::default(); held.len() * kinds];
        // Each stretch of one truth covers a window of ages m, which slides as the steps go by.
        let mut windows: Vec<_> = self
            .timeline
            .stretches(self.steps)
            .map(|stretch| (stretch, [0, 0]))
            .collect();
        let mut errors: Vec<StepError> = Vec::new();
        for &step in steps {
            for ((first, last, truth), window) in windows
                .iter_mut()
                .take_while(|((first, _, _), _)| *first <= step)
            {
                let groups = &mut groups[held.partition_point(|then| then < truth) * kinds..];
                for (edge, (age, count)) in window
                    .iter_mut()
                    .zip([(step + 1 - *first, 1.0), (step.saturating_sub(*last), -1.0)])
                {
                    let end = table.len().min(age as usize * kind_of.len());
                    for row in table[std::mem::replace(edge, end)..end].chunks(kind_of.len()) {
                        row.iter().zip(kind_of).for_each(|(&coefficient, &kind)| {
                            groups[kind].add(coefficient * inverses[kind], count)
                        });
                    }
                }
            }
            let occupied: Vec<Occupied> = groups
                .iter()
                .zip(units.iter().cycle())
                .map(|(group, &unit)| group.occupied(unit))
                .collect();
            let unfading =
                self.step.memory() == 0.0 || self.step.memory().powf(step as f64 - 1.0) > 0.7;
            let tail = |(index, contest): (usize, &Contest)| {
                let guess = errors
                    .last()
                    .map_or(0.0, |error| error.pairwise[index].tilt);
                Sum(contest.evidence.iter().zip(&occupied).collect()).lower_tail(
                    contest.margins[agent],
                    unfading,
                    guess,
                )
            };
            let pairwise = contests[&self.timeline.at(step).1]
                .iter()
                .enumerate()
                .map(tail)
                .collect();
            errors.push(StepError { step, pairwise });
        }
        errors
    }
}
