//! Each agent's error probability over time.
//!
//! Agent k's log-belief ratio after i steps is Σ_m Σ_l c\[m,l\] x_l(i − m), where m is the age of
//! agent l's evidence x_l, and c\[m,l\] = δ (1 − δ)^m (A^(m+1))\[l,k\].
//!
//! The law of an x depends only on its agent's kind and on the truth when it was observed. So the
//! terms fall into groups, which are numbered by that truth and then by kind.

use std::ops::Range;

use rayon::prelude::*;

use super::adaptation::measured_adaptation_time;
use super::coefficients::{Coefficients, Histogram};
use super::error::TheoryError;
use super::evidence::Evidence;
use super::experiment::Experiment;
use super::numerics::log_sum;
use super::saddlepoint::WeightedSum;
use super::step_error::StepError;
use super::timeline::Stretch;

/// About the nanoseconds on one core past which a request is refused.
const MAX_WORK: f64 = 1e12;
/// The numbers that one thread may hold.
const MAX_NUMBERS: f64 = 2.5e8;

impl Experiment<'_> {
    /// About the nanoseconds that [`errors`](Self::errors) takes on one core for each agent, at
    /// this many steps.
    pub fn work(&self, steps: usize) -> f64 {
        let population = self.population;
        let stretches = self.stretches().count();

        // Each age needs a product with A, and its coefficients pass through every stretch's bins.
        let links = if self.policy.is_plain_average() {
            0
        } else {
            self.policy.links()
        };
        let per_age = links + 6 * population.agents() * stretches;

        // Each step needs a saddlepoint for each hypothesis, which visits every group.
        let groups = population.kinds().len() * stretches.min(population.hypotheses());
        let visits = steps * population.hypotheses() * groups;
        self.horizon() as f64 * per_age as f64 + 5000.0 * visits as f64
    }

    /// The errors of the given agents, each at the given steps, which must increase. `proceed` is
    /// called before each agent, and stops the work by returning false.
    pub fn errors(
        &self,
        agents: &[usize],
        steps: &[u64],
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Vec<StepError>>, TheoryError> {
        self.check_agents(agents)?;
        let within_run = steps.iter().all(|step| (1..=self.steps).contains(step));
        if !steps.is_sorted() || !within_run {
            return Err(TheoryError::Mismatch);
        }
        let truths = Truths::of(self);
        self.check_affordable(agents.len(), steps.len(), truths.distinct.len())?;

        let contests = Contests::new(self, truths);
        let curve_of = |agent: usize| {
            if !proceed() {
                return Err(TheoryError::Cancelled);
            }
            Ok(self.error_curve(agent, steps, &contests))
        };
        if self.policy.is_plain_average() {
            // With every weight 1/N, all agents hold the same beliefs.
            return Ok(vec![curve_of(agents[0])?; agents.len()]);
        }
        agents.par_iter().map(|&agent| curve_of(agent)).collect()
    }

    /// The adaptation time of the mean of some agents' upper limits, as [`errors`](Self::errors)
    /// gave them up to the last step. `None` if the run is not steady.
    pub fn adaptation_time_of(&self, errors: &[Vec<StepError>], epsilon: f64) -> Option<u64> {
        self.steady_from()?;
        let last_change = self.last_stretch().first;

        let mut mean_curve = Vec::new();
        for (index, error) in errors.first()?.iter().enumerate() {
            if error.step >= last_change {
                let log_total = log_sum(errors.iter().map(|curve| curve[index].log_upper()));
                let log_mean = log_total - (errors.len() as f64).ln();
                mean_curve.push((error.step + 1 - last_change, log_mean));
            }
        }
        let &(_, log_steady) = mean_curve.last()?;
        measured_adaptation_time(&mean_curve, log_steady, epsilon)
    }

    /// The arguments are counts.
    fn check_affordable(
        &self,
        agents: usize,
        steps: usize,
        truths: usize,
    ) -> Result<(), TheoryError> {
        let hypotheses = self.population.hypotheses();
        let coefficients = self.horizon() * self.population.agents();
        // Each group has its bins, and a law in each contest.
        let groups = truths * self.population.kinds().len();
        let per_group = 8000 + 30 * truths * hypotheses;
        let results = 6 * agents * steps * hypotheses;
        let numbers = coefficients + groups * per_group + results;

        if self.work(steps) * agents as f64 > MAX_WORK || numbers as f64 > MAX_NUMBERS {
            return Err(TheoryError::TooMuchWork);
        }
        Ok(())
    }

    fn error_curve(&self, agent: usize, steps: &[u64], contests: &Contests) -> Vec<StepError> {
        let mut terms = SlidingTerms::new(self, agent, &contests.truths);
        let mut curve: Vec<StepError> = Vec::with_capacity(steps.len());
        for &step in steps {
            terms.advance_to(step);
            let coefficients = terms.coefficients();
            let unfaded = self.has_not_faded_by(step);

            let contests = contests.under(self.timeline.truth_at(step));
            let mut pairwise = Vec::with_capacity(contests.len());
            for (index, contest) in contests.iter().enumerate() {
                // The saddlepoint moves little from one step to the next.
                let guess = curve.last().map_or(0.0, |last| last.pairwise[index].tilt);
                let ratio = WeightedSum::new(&contest.laws, &coefficients, unfaded);
                pairwise.push(ratio.lower_tail(contest.margins[agent], guess));
            }
            curve.push(StepError { step, pairwise });
        }
        curve
    }

    /// Whether the oldest evidence that counts at a step weighs about as much as the newest.
    fn has_not_faded_by(&self, step: u64) -> bool {
        let memory = self.step.memory();
        // With no memory, only the newest counts.
        memory == 0.0 || memory.powf(step as f64 - 1.0) > 0.7
    }
}

/// The hypotheses that hold at some time in a run.
struct Truths {
    /// In increasing order.
    distinct: Vec<usize>,
}

impl Truths {
    fn of(experiment: &Experiment) -> Self {
        let stretches = experiment.stretches();
        let mut distinct: Vec<usize> = stretches.map(|stretch| stretch.truth).collect();
        distinct.sort_unstable();
        distinct.dedup();
        Self { distinct }
    }

    fn index_of(&self, truth: usize) -> usize {
        self.distinct.partition_point(|&earlier| earlier < truth)
    }
}

/// What is needed to judge one wrong hypothesis while another is true.
struct Contest {
    /// The tie margin, by agent.
    margins: Vec<f64>,
    /// The law of the evidence for the truth, by group.
    laws: Vec<Evidence>,
}

impl Contest {
    fn new(experiment: &Experiment, truths: &Truths, truth: usize, other: usize) -> Self {
        let mut laws = Vec::new();
        for &truth_then in &truths.distinct {
            for sensor in experiment.population.kinds() {
                laws.push(sensor.evidence(truth, other, truth_then));
            }
        }
        let margins = experiment.tie_margins(truth, other);
        Self { margins, laws }
    }
}

/// Every contest of a run, which all agents share.
struct Contests {
    truths: Truths,
    /// By truth and then by wrong hypothesis.
    by_truth: Vec<Vec<Contest>>,
}

impl Contests {
    fn new(experiment: &Experiment, truths: Truths) -> Self {
        let mut by_truth = Vec::new();
        for &truth in &truths.distinct {
            let others = experiment.population.others(truth);
            let contests = others.map(|other| Contest::new(experiment, &truths, truth, other));
            by_truth.push(contests.collect());
        }
        Self { truths, by_truth }
    }

    fn under(&self, truth: usize) -> &[Contest] {
        &self.by_truth[self.truths.index_of(truth)]
    }
}

/// One agent's coefficients, sorted into groups as the steps go by.
///
/// The evidence from one stretch of the timeline covers a window of ages. As time passes, the
/// window takes in older ages at one end, and once the stretch is over it drops the youngest.
struct SlidingTerms<'a> {
    table: CoefficientTable<'a>,
    windows: Vec<Window>,
    /// By group.
    histograms: Vec<Histogram>,
}

/// The ages `youngest..past_oldest` of the evidence from one stretch.
struct Window {
    stretch: Stretch,
    /// The first of the groups, one for each kind, that have the stretch's truth.
    first_group: usize,
    youngest: u64,
    past_oldest: u64,
}

impl<'a> SlidingTerms<'a> {
    fn new(experiment: &Experiment<'a>, agent: usize, truths: &Truths) -> Self {
        let kinds = experiment.population.kinds().len();
        let empty_window = |stretch: Stretch| Window {
            stretch,
            first_group: truths.index_of(stretch.truth) * kinds,
            youngest: 0,
            past_oldest: 0,
        };
        Self {
            table: CoefficientTable::new(experiment, agent),
            windows: experiment.stretches().map(empty_window).collect(),
            histograms: vec![Histogram::default(); truths.distinct.len() * kinds],
        }
    }

    fn advance_to(&mut self, step: u64) {
        for window in &mut self.windows {
            if window.stretch.first > step {
                break;
            }
            let by_kind = &mut self.histograms[window.first_group..];

            let past_oldest = step + 1 - window.stretch.first;
            self.table
                .add(window.past_oldest..past_oldest, 1.0, by_kind);
            window.past_oldest = past_oldest;

            let youngest = step.saturating_sub(window.stretch.last);
            self.table.add(window.youngest..youngest, -1.0, by_kind);
            window.youngest = youngest;
        }
    }

    /// By group.
    fn coefficients(&self) -> Vec<Coefficients> {
        let units = self.table.units.iter().cycle();
        self.histograms
            .iter()
            .zip(units)
            .map(|(histogram, &unit)| histogram.coefficients(unit))
            .collect()
    }
}

/// Every c/δ of one agent's ratio.
struct CoefficientTable<'a> {
    /// A row for each age up to the horizon, and a column for each agent.
    values: Vec<f64>,
    kind_of: &'a [usize],
    /// Each kind's largest coefficient. Its others are binned as shares of that, since those of a
    /// kind that is far away are all tiny.
    units: Vec<f64>,
    inverse_units: Vec<f64>,
}

impl<'a> CoefficientTable<'a> {
    fn new(experiment: &Experiment<'a>, agent: usize) -> Self {
        let values = experiment.coefficients(agent);
        let kind_of = experiment.population.kind_of();

        let mut units = vec![f64::MIN_POSITIVE; experiment.population.kinds().len()];
        for row in values.chunks(kind_of.len()) {
            for (&coefficient, &kind) in row.iter().zip(kind_of) {
                units[kind] = units[kind].max(coefficient);
            }
        }
        Self {
            values,
            kind_of,
            inverse_units: units.iter().map(|unit| unit.recip()).collect(),
            units,
        }
    }

    /// Adds each coefficient of these ages to its kind's histogram, `count` times.
    fn add(&self, ages: Range<u64>, count: f64, by_kind: &mut [Histogram]) {
        let agents = self.kind_of.len();
        // Ages past the horizon have no row.
        let offset = |age: u64| self.values.len().min(age as usize * agents);
        for row in self.values[offset(ages.start)..offset(ages.end)].chunks(agents) {
            for (&coefficient, &kind) in row.iter().zip(self.kind_of) {
                by_kind[kind].add(coefficient * self.inverse_units[kind], count);
            }
        }
    }
}
