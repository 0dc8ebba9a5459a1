//! `design`: the policy and step size that meet a target error, or a target adaptation time.

use std::f64::consts::LN_10;
use std::path::PathBuf;

use clap::Args;
use folkmoot::detect::Step;
use folkmoot::network::{Graph, Policy, Weighting};
use folkmoot::theory::{
    Experiment, Exponents, SteadyError, TheoryError, Timeline, adaptation_time, largest_step_size,
    optimal_perron, smallest_step_size, steady_error, step_size_for_adaptation,
};
use folkmoot_files::Input;
use folkmoot_files::study::{PolicyEntry, Study};
use folkmoot_report::Figure;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::figures::study::{Curves, StudyFigures, quick_theory};
use crate::network::write_weights;
use crate::network_builder::{default_candidates, hastings};
use crate::phrases::probability;
use crate::run::Run;
use crate::study::{NamedPolicy, OpenStudy, StudyRun};
use crate::{Error, Result, Summary};

/// The options of `design`.
#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The study file. Its delta, steps and truth are not used
    pub study: Input<Study>,
    /// Find the quickest design in which every agent's steady error is at most P, whichever hypothesis is true
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub error: Option<f64>,
    /// Find the design with the least error that adapts within this many steps
    #[arg(long, value_name = "STEPS", allow_negative_numbers = true)]
    pub adapt_within: Option<f64>,
    /// The encoding of files that are not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The folder for the results (default results/design)
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write no report.html and no figures
    #[arg(long)]
    pub no_report: bool,
}

/// What `design` found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// The design chosen.
    #[serde(flatten)]
    pub chosen: Candidate,
    /// The step size.
    pub delta: f64,
    /// The paper's estimate of the adaptation time.
    pub adaptation_time: f64,
    /// The longest that the error curve takes to settle after a change to the worst truth, where that can be had.
    pub measured_adaptation_time: Option<u64>,
    /// The agents.
    pub agents: Vec<String>,
    /// The policy's Perron vector.
    pub perron: Vec<f64>,
    /// Every policy that was tried, at the chosen step size.
    pub candidates: Vec<Candidate>,
    /// The options as they were given.
    pub settings: Options,
}

/// A policy's worst steady error.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Candidate {
    /// The policy's name.
    pub policy: String,
    /// The most that any agent errs, under any truth.
    pub error_upper: f64,
    /// Its log to base 10.
    pub log10_error_upper: f64,
    /// False if Chernoff's bound stood in for an approximation that was not to be trusted.
    pub reliable: bool,
    /// The agent that errs most.
    pub worst_agent: String,
    /// The truth under which it does.
    pub worst_truth: String,
}

/// Writes `weights.csv`, and a `study.toml` that uses it.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    let context = context.into();
    let monitor = context.monitor;
    let open = OpenStudy::read(&options.study, options.encoding.as_deref())?;
    let study = &open.study;
    match (options.error, options.adapt_within) {
        (None, None) => {
            return Err(Error::input(
                "give --error P, --adapt-within STEPS, or both",
            ));
        }
        (Some(error), _) if !(error > 0.0 && error < 1.0) => {
            return Err(Error::input(format!(
                "--error must be between 0 and 1, not {error}"
            )));
        }
        (_, Some(steps)) if !(1.0..=1e9).contains(&steps) => {
            return Err(Error::input(format!(
                "--adapt-within must be from 1 to 1e9, not {steps}"
            )));
        }
        _ if study.classic => {
            return Err(open.error("a classic network has no step size to design; drop `classic`"));
        }
        _ => {}
    }
    let mut run = Run::start(
        "design",
        context,
        options.out.as_deref(),
        &["weights.csv", "study.toml"],
        open.files().iter().map(PathBuf::as_path),
    )?;
    let search = Search {
        study,
        policies: candidates(&open)?,
        proceed: &monitor.counter(None),
    };
    let failed = |error: TheoryError| match error {
        TheoryError::TooMuchWork => open.error(
            "the network is too large to design for; try `analyze --agents` at a few step sizes",
        ),
        other => open.theory_error(other),
    };
    let slowest = options
        .adapt_within
        .map(|steps| round_up(step_size_for_adaptation(steps, study.epsilon)));
    let delta = match options.error {
        Some(target) => search.quickest(target.ln()).map_err(failed)?,
        None => slowest.unwrap_or(1.0).max(search.smallest_step_size()),
    };
    let too_slow = slowest.filter(|&slowest| slowest > delta);
    let (chosen, errors) = search.best_at(too_slow.unwrap_or(delta)).map_err(failed)?;
    let (NamedPolicy { name, policy }, worst) = (&search.policies[chosen], errors[chosen]);
    let (time, error) = (
        adaptation_time(worst.delta, study.epsilon),
        probability(worst.log_upper / LN_10),
    );
    let offer = format!(
        "`{name}` at delta {}, which errs at most {error} and adapts in about {time:.0} steps",
        worst.delta
    );
    if let Some(reason) = search.obstacle().filter(|_| {
        options
            .error
            .is_none_or(|target| worst.log_upper > target.ln())
    }) {
        return Err(open.error(format!(
            "no design can work, because {reason}. The best that can be had is {offer}"
        )));
    } else if options
        .error
        .is_some_and(|target| worst.log_upper > target.ln())
    {
        let reason = match too_slow {
            Some(_) => format!(
                "the error needs about {:.0} steps or more to adapt",
                adaptation_time(delta, study.epsilon)
            ),
            None => format!(
                "the error would need a delta below {}",
                search.smallest_step_size()
            ),
        };
        return Err(open.error(format!(
            "no design meets the request: {reason}. The best that can be had is {offer}"
        )));
    }

    if worst.log_upper >= 0.0 {
        return Err(open.error(format!("no design that quick keeps the error below 1; allow more steps. The best that can be had is {offer}")));
    }

    let measured = search.time_after_a_change(policy, worst).map_err(failed)?;
    run.notes.extend(measured.filter(|&steps| steps as f64 > 1.25 * time + 2.0).map(|steps| {
        format!("That time is the estimate for weak signals. After a change to `{}`, this network needs up to {steps} steps.", study.hypotheses[worst.truth])
    }));
    write_weights(&mut run, policy, &study.agents)?;
    let entry = PolicyEntry {
        name: Some(name.clone()),
        weights: Some("weights.csv".into()),
        ..PolicyEntry::default()
    };
    run.document(
        "study.toml",
        &study.to_toml_with(worst.delta, entry, worst.truth)?,
    )?;
    run.notes.push("The theory assumes independent readings, which real sensors do not give. With labelled rows, use `folkmoot tune`.");
    run.notes.extend((!worst.reliable).then(|| {
        "Few observations carry each decision, so the error is a safe bound; a larger delta may do."
    }));
    let describe = |(named, error): (&NamedPolicy, &SteadyError)| Candidate {
        policy: named.name.clone(),
        error_upper: error.log_upper.exp(),
        log10_error_upper: error.log_upper / LN_10,
        reliable: error.reliable,
        worst_agent: study.agents[error.agent].clone(),
        worst_truth: study.hypotheses[error.truth].clone(),
    };
    let candidates: Vec<Candidate> = search.policies.iter().zip(&errors).map(describe).collect();
    let results = Results {
        chosen: candidates[chosen].clone(),
        delta: worst.delta,
        adaptation_time: time,
        measured_adaptation_time: measured,
        agents: study.agents.clone(),
        perron: policy.perron().shares,
        settings: options.clone(),
        candidates,
    };
    run.report(options, serde_json::json!({ "seed": study.seed }), || {
        figures(&search, worst, options.error)
    });
    run.finish(format!("Use {offer}."), results)
}

/// Every candidate around the chosen step size, under the worst truth.
fn figures(search: &Search, worst: SteadyError, target: Option<f64>) -> Vec<Option<Figure>> {
    let (population, timeline) = (&search.study.population, Timeline::constant(worst.truth));
    let (agents, mut runs, mut curves): (Vec<usize>, _, _) =
        ((0..population.agents()).collect(), Vec::new(), Vec::new());
    for NamedPolicy { name, policy } in &search.policies {
        for (index, delta) in [1.0, 0.8, 1.4, 2.0, 4.0]
            .map(|factor| (factor * worst.delta).min(1.0))
            .into_iter()
            .enumerate()
        {
            let experiment = Step::adaptive(delta).ok().map(|step| {
                Experiment::new(
                    population,
                    policy,
                    step,
                    &timeline,
                    Experiment::default_steps(delta),
                )
            });
            let Some(Ok(experiment)) = experiment else {
                return Vec::new();
            };
            let steps = if index == 0 {
                experiment.landmarks()
            } else {
                vec![experiment.steps()]
            };
            curves.push(Curves {
                theory: quick_theory(&experiment, &agents, &steps, search.policies.len()),
                ..Curves::default()
            });
            runs.push(StudyRun {
                name,
                policy,
                delta: Some(delta),
                experiment,
            });
        }
    }
    StudyFigures {
        population,
        policies: &search.policies,
        runs: &runs,
        curves: &curves,
        target: target.map(f64::log10),
    }
    .figures()
}

/// Three significant digits, and no less.
fn round_up(delta: f64) -> f64 {
    let unit = 10_f64.powi(2 - delta.log10().floor() as i32);
    ((delta * unit).ceil() / unit).min(1.0)
}

/// The study's own policies, then the usual ones and the optimal one on its graph, without repeats. If there is no
/// graph, the first policy's links are it.
fn candidates(open: &OpenStudy) -> Result<Vec<NamedPolicy>> {
    let Study {
        population,
        agents,
        seed,
        ..
    } = &open.study;
    let truths: Vec<usize> = (0..population.hypotheses()).collect();
    let mut policies = open.policies(&truths)?;
    let links = policies[0].policy.weights().map(|(from, to, _)| (from, to));
    let graph = open.graph(&PolicyEntry::default())?.map_or_else(
        || Graph::new(agents.len(), links, true).map_err(Error::input),
        Ok,
    )?;
    let usual = |weighting: Weighting| {
        weighting
            .policy(&graph, *seed)
            .map(|policy| (weighting.to_string(), policy))
            .map_err(Error::input)
    };
    let optimal = hastings(&graph, &optimal_perron(population, &truths), agents)
        .map(|policy| ("optimal".to_owned(), policy));
    for built in default_candidates(&graph)
        .into_iter()
        .map(usual)
        .chain([optimal])
    {
        let (name, policy) = built?;
        if !policies
            .iter()
            .any(|earlier| earlier.policy.is_close_to(&policy))
        {
            let name = if policies.iter().any(|earlier| earlier.name == name) {
                format!("{name} (built in)")
            } else {
                name
            };
            policies.push(NamedPolicy { name, policy });
        }
    }
    Ok(policies)
}

struct Search<'a> {
    study: &'a Study,
    policies: Vec<NamedPolicy>,
    proceed: &'a (dyn Fn() -> bool + Sync),
}

impl Search<'_> {
    /// Without a positive exponent, a smaller δ does not help, so the search stops early.
    fn smallest_step_size(&self) -> f64 {
        let each = self
            .policies
            .iter()
            .map(|named| smallest_step_size(&self.study.population, &named.policy));
        each.fold(if self.obstacle().is_some() { 1e-3 } else { 0.0 }, f64::max)
    }

    /// Why no candidate can learn every truth, if none can.
    fn obstacle(&self) -> Option<String> {
        let Study {
            population,
            hypotheses,
            ..
        } = self.study;
        let all: Vec<Exponents> = (0..hypotheses.len())
            .map(|truth| Exponents::new(population, truth))
            .collect();
        let failure = |named: &NamedPolicy| {
            let perron = named.policy.perron().shares;
            let (truth, (other, exponent)) = all
                .iter()
                .map(|exponents| exponents.limiting(&perron))
                .map(|l| (l.hypothesis, l.exponent))
                .enumerate()
                .find(|(_, (_, exponent))| exponent.value == 0.0)?;
            let verb = if exponent.drift < 0.0 {
                "wins"
            } else {
                "ties with it"
            };
            Some(format!(
                "when `{}` is true, `{}` {verb}",
                hypotheses[truth], hypotheses[other]
            ))
        };
        self.policies
            .iter()
            .map(failure)
            .collect::<Option<Vec<_>>>()?
            .pop()
    }

    /// The largest δ at which some candidate meets the target, or else the one with the least error.
    fn quickest(&self, log_target: f64) -> std::result::Result<f64, TheoryError> {
        let (population, smallest) = (&self.study.population, self.smallest_step_size());
        let mut best: Option<SteadyError> = None;
        for NamedPolicy { policy, .. } in &self.policies {
            let meets = |error: &SteadyError| error.log_upper <= log_target;
            // A policy that errs more at the best δ so far needs no search, unless a smaller δ is yet to be tried.
            if let Some(best) = best.filter(|best| meets(best) || best.delta <= smallest)
                && steady_error(population, policy, best.delta, self.proceed)?.log_upper
                    > best.log_upper.max(log_target)
            {
                continue;
            }
            let found = largest_step_size(
                population,
                policy,
                log_target,
                best.filter(meets).map_or(smallest, |best| best.delta),
                self.proceed,
            )?;
            if best.is_none_or(|best| {
                if meets(&best) {
                    meets(&found) && found.delta > best.delta
                } else {
                    found.log_upper < best.log_upper
                }
            }) {
                best = Some(found);
            }
        }
        Ok(best.map_or(1.0, |best| best.delta))
    }

    /// The longest adaptation time after a change from any other hypothesis to the worst truth.
    fn time_after_a_change(
        &self,
        policy: &Policy,
        worst: SteadyError,
    ) -> std::result::Result<Option<u64>, TheoryError> {
        let (
            Study {
                population,
                epsilon,
                ..
            },
            settled,
        ) = (self.study, Experiment::default_steps(worst.delta));
        let (Ok(step), agents) = (
            Step::adaptive(worst.delta),
            (0..population.agents()).collect::<Vec<_>>(),
        ) else {
            return Ok(None);
        };
        let mut longest = None;
        for before in population.others(worst.truth) {
            let timeline = Timeline::new(vec![(1, before), (settled + 1, worst.truth)])?;
            let experiment = Experiment::new(
                population,
                policy,
                step,
                &timeline,
                4 * settled + 4 * agents.len() as u64,
            )?;
            let steps: Vec<u64> = experiment
                .landmarks()
                .into_iter()
                .filter(|&step| step > settled)
                .collect();
            match experiment.errors(&agents, &steps, self.proceed) {
                Err(TheoryError::TooMuchWork) => return Ok(None),
                errors => longest = longest.max(experiment.adaptation_time_of(&errors?, *epsilon)),
            }
        }
        Ok(longest)
    }

    /// The index of the candidate that errs least at δ, the first if several do, and every candidate's error.
    fn best_at(&self, delta: f64) -> std::result::Result<(usize, Vec<SteadyError>), TheoryError> {
        let each = self
            .policies
            .iter()
            .map(|named| steady_error(&self.study.population, &named.policy, delta, self.proceed));
        let errors: Vec<SteadyError> = each.collect::<std::result::Result<_, _>>()?;
        Ok((
            (0..errors.len())
                .min_by(|&a, &b| errors[a].log_upper.total_cmp(&errors[b].log_upper))
                .unwrap_or(0),
            errors,
        ))
    }
}
