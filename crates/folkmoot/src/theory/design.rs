//! The policy and step size that meet a target error, a limit on the adaptation time, or both.
//!
//! A smaller δ errs less and adapts more slowly. So a target error gives a largest δ, and a limit
//! on the time gives a smallest one.

use super::adaptation::{adaptation_time, step_size_for_adaptation};
use super::error::TheoryError;
use super::experiment::Experiment;
use super::exponent::Exponents;
use super::numerics::maximum;
use super::population::Population;
use super::step_size::{
    SteadyError, adaptive_step, largest_step_size, round_up_to_grid, smallest_step_size,
    steady_error,
};
use super::timeline::Timeline;
use crate::network::Policy;

/// Where some truth cannot be learnt, a smaller δ does not help, so the search stops at this one.
const MIN_UNLEARNABLE_STEP_SIZE: f64 = 1e-3;

/// What a design must do. With a target error, the quickest design that meets it is best. Without
/// one, the best errs least.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Goal {
    /// The most that any agent may err in the steady state, whichever hypothesis is true. It must
    /// be between 0 and 1.
    pub error: Option<f64>,
    /// The most steps that adapting may take, by [`adaptation_time`]. It must be at least 1.
    pub adapt_within: Option<f64>,
    /// The ε of the adaptation time.
    pub epsilon: f64,
}

/// The best design found, whether or not it meets its goal.
#[derive(Debug, Clone, PartialEq)]
pub struct Design {
    /// The index of the policy that errs least at the step size found, the first if several do.
    pub policy: usize,
    /// Every policy's worst steady error at that step size.
    pub errors: Vec<SteadyError>,
    /// Why the goal is not met, if it is not.
    pub shortfall: Option<Shortfall>,
}

impl Design {
    /// The chosen policy's worst steady error, with the step size.
    pub fn error(&self) -> SteadyError {
        self.errors[self.policy]
    }
}

/// Why no design meets a goal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shortfall {
    /// Every policy fails to learn some truth. This is the last policy's failure.
    Unlearnable(Unlearnable),
    /// The target error and the limit on the time conflict.
    TooSlow {
        /// The adaptation time that the error needs, at least.
        steps_needed: f64,
    },
    /// The target error needs a δ that would take too long to work out.
    StepSizeTooSmall {
        /// The smallest δ that was allowed.
        smallest: f64,
    },
    /// At so large a δ as the time allows, the limit on the error is 1.
    AlwaysErrs,
}

/// A truth that a network does not learn, however small δ is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unlearnable {
    /// The hypothesis that is true.
    pub truth: usize,
    /// The hypothesis that is not ruled out.
    pub rival: usize,
    /// Whether the rival wins. If not, the two tie.
    pub rival_wins: bool,
}

/// Chooses one of the policies, and a step size of three significant digits. `proceed` is as for
/// [`Experiment::errors`].
pub fn design(
    population: &Population,
    policies: &[&Policy],
    goal: Goal,
    proceed: &(dyn Fn() -> bool + Sync),
) -> Result<Design, TheoryError> {
    let fits = |policy: &&Policy| policy.agents() == population.agents();
    if policies.is_empty() || !policies.iter().all(fits) {
        return Err(TheoryError::Mismatch);
    }
    let search = Search::new(population, policies, proceed);
    let log_target = goal.error.map(f64::ln);

    let delta_for_error = match log_target {
        Some(log_target) => search.largest_step_size(log_target)?,
        None => search.smallest_step_size,
    };
    let delta_for_time = match goal.adapt_within {
        Some(steps) => round_up_to_grid(step_size_for_adaptation(steps, goal.epsilon)),
        None => 0.0,
    };
    // Where the two conflict, the time is kept and the error gives way.
    let mut design = search.best_at(delta_for_error.max(delta_for_time))?;

    let error = design.error();
    let meets_target = log_target.is_some_and(|log_target| error.meets(log_target));
    design.shortfall = if meets_target {
        None
    } else if let Some(unlearnable) = search.unlearnable {
        Some(Shortfall::Unlearnable(unlearnable))
    } else if log_target.is_some() && delta_for_time > delta_for_error {
        let steps_needed = adaptation_time(delta_for_error, goal.epsilon);
        Some(Shortfall::TooSlow { steps_needed })
    } else if log_target.is_some() {
        let smallest = search.smallest_step_size;
        Some(Shortfall::StepSizeTooSmall { smallest })
    } else if error.log_upper >= 0.0 {
        Some(Shortfall::AlwaysErrs)
    } else {
        None
    };
    Ok(design)
}

struct Search<'a> {
    population: &'a Population,
    policies: &'a [&'a Policy],
    proceed: &'a (dyn Fn() -> bool + Sync),
    /// Why no policy can learn every truth, if none can.
    unlearnable: Option<Unlearnable>,
    /// The smallest δ that is worth trying, and affordable for every policy.
    smallest_step_size: f64,
}

impl<'a> Search<'a> {
    fn new(
        population: &'a Population,
        policies: &'a [&'a Policy],
        proceed: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        let unlearnable = failure_of_every_policy(population, policies);
        let each = policies.iter();
        let mut smallest = maximum(each.map(|policy| smallest_step_size(population, policy)));
        if unlearnable.is_some() {
            smallest = smallest.max(MIN_UNLEARNABLE_STEP_SIZE);
        }
        Self {
            population,
            policies,
            proceed,
            unlearnable,
            smallest_step_size: smallest,
        }
    }

    /// The largest δ at which some policy meets the target, or else the one with the least error.
    fn largest_step_size(&self, log_target: f64) -> Result<f64, TheoryError> {
        let mut best = self.search_one(self.policies[0], log_target, self.smallest_step_size)?;
        for policy in &self.policies[1..] {
            if self.is_outclassed(policy, &best, log_target)? {
                continue;
            }
            if best.meets(log_target) {
                // Only a larger δ would be better.
                let found = self.search_one(policy, log_target, best.delta)?;
                if found.meets(log_target) && found.delta > best.delta {
                    best = found;
                }
            } else {
                let found = self.search_one(policy, log_target, self.smallest_step_size)?;
                if found.log_upper < best.log_upper {
                    best = found;
                }
            }
        }
        Ok(best.delta)
    }

    /// Whether one look at the best δ so far shows that a policy needs no search.
    fn is_outclassed(
        &self,
        policy: &Policy,
        best: &SteadyError,
        log_target: f64,
    ) -> Result<bool, TheoryError> {
        let smaller_may_help = !best.meets(log_target) && best.delta > self.smallest_step_size;
        if smaller_may_help {
            return Ok(false);
        }
        let error = steady_error(self.population, policy, best.delta, self.proceed)?;
        Ok(error.log_upper > best.log_upper.max(log_target))
    }

    fn search_one(
        &self,
        policy: &Policy,
        log_target: f64,
        least: f64,
    ) -> Result<SteadyError, TheoryError> {
        largest_step_size(self.population, policy, log_target, least, self.proceed)
    }

    fn best_at(&self, delta: f64) -> Result<Design, TheoryError> {
        let mut errors = Vec::new();
        for policy in self.policies {
            errors.push(steady_error(self.population, policy, delta, self.proceed)?);
        }
        let policy = (0..errors.len())
            .min_by(|&a, &b| errors[a].log_upper.total_cmp(&errors[b].log_upper))
            .expect("there is at least one policy");
        Ok(Design {
            policy,
            errors,
            shortfall: None,
        })
    }
}

/// The last policy's failure, unless some policy learns every truth.
fn failure_of_every_policy(population: &Population, policies: &[&Policy]) -> Option<Unlearnable> {
    let by_truth: Vec<Exponents> = (0..population.hypotheses())
        .map(|truth| Exponents::new(population, truth))
        .collect();
    let mut failure = None;
    for policy in policies {
        failure = Some(first_unlearnable(&by_truth, &policy.perron().shares)?);
    }
    failure
}

fn first_unlearnable(by_truth: &[Exponents], perron: &[f64]) -> Option<Unlearnable> {
    for (truth, exponents) in by_truth.iter().enumerate() {
        let limiting = exponents.limiting(perron);
        if limiting.exponent.value == 0.0 {
            return Some(Unlearnable {
                truth,
                rival: limiting.hypothesis,
                rival_wins: limiting.exponent.drift < 0.0,
            });
        }
    }
    None
}

/// The longest that the mean error takes to settle after a change to `truth` from any other
/// hypothesis. `None` if that would take too long to work out, or the steady error is 0 or 1.
pub fn adaptation_time_after_change(
    population: &Population,
    policy: &Policy,
    delta: f64,
    truth: usize,
    epsilon: f64,
    proceed: &(dyn Fn() -> bool + Sync),
) -> Result<Option<u64>, TheoryError> {
    let step = adaptive_step(delta)?;
    let agents: Vec<usize> = (0..population.agents()).collect();
    // The old truth settles first. The new one has three times as long, and time to cross a path.
    let settled = Experiment::default_steps(delta);
    let length = 4 * settled + 4 * agents.len() as u64;

    let mut longest = None;
    for before in population.others(truth) {
        let timeline = Timeline::new(vec![(1, before), (settled + 1, truth)])?;
        let experiment = Experiment::new(population, policy, step, &timeline, length)?;
        let mut steps = experiment.landmarks();
        steps.retain(|&step| step > settled);

        let errors = match experiment.errors(&agents, &steps, proceed) {
            Ok(errors) => errors,
            Err(TheoryError::TooMuchWork) => return Ok(None),
            Err(other) => return Err(other),
        };
        longest = longest.max(experiment.adaptation_time_of(&errors, epsilon));
    }
    Ok(longest)
}
