//! `detect`: every sensor's decision about the current state, reached by talking only to neighbours.

mod evidence;
mod options;
mod results;

use folkmoot::detect::{Agent, Detector, Scorer, Step};

pub(crate) use self::evidence::Evidence;
pub use self::options::{Likelihoods, Options};
pub use self::results::{AgentResult, Results};
use crate::summary::Run;
use crate::{Error, Monitor, Result, Summary};

/// Writes `decisions.csv`, and `beliefs.csv` if asked.
pub fn run(options: &Options, monitor: Monitor) -> Result<Summary<Results>> {
    let delta = match (options.classic, options.delta) {
        (true, Some(_)) => return Err(Error::input("--classic has no step size; drop it or --delta")),
        (classic, delta) => (!classic).then(|| delta.unwrap_or(Step::DEFAULT_DELTA)),
    };
    let step = delta.map_or(Ok(Step::CLASSIC), Step::adaptive).map_err(Error::input)?;
    let files = &["decisions.csv", "beliefs.csv"][..1 + usize::from(options.beliefs)];
    let inputs = options.likelihoods.files().chain(options.network.files()).chain([options.table.as_path()]);
    let mut run = Run::start("detect", options.out.as_deref(), files, inputs)?;
    let mut evidence =
        Evidence::open(&options.table, &options.likelihoods, &options.reading, monitor, &mut run.notes)?;
    let (agents, hypotheses) = (evidence.agents.clone(), evidence.hypotheses.clone());
    let (policy, network) = options.network.policy(&agents, options.reading.format.encoding.as_deref())?;
    let mut together = Detector::new(policy, hypotheses.len(), step).map_err(Error::input)?;
    let mut alone = Detector::alone(agents.len(), hypotheses.len(), step).map_err(Error::input)?;
    let [mut together_scores, mut alone_scores] = [(); 2].map(|()| Scorer::new(agents.len()));

    let mut decisions = run.folder.csv("decisions.csv")?;
    decisions.text(evidence.series.time_name())?;
    decisions.text_row(&agents)?;
    let mut beliefs = options.beliefs.then(|| run.folder.csv("beliefs.csv")).transpose()?;
    if let Some(beliefs) = &mut beliefs {
        beliefs.text(evidence.series.time_name())?;
        beliefs.text_row(
            agents
                .iter()
                .flat_map(|agent| hypotheses.iter().map(move |hypothesis| format!("{agent}:{hypothesis}"))),
        )?;
    }
    while evidence.advance(monitor)? {
        together.step(evidence.values()).map_err(Error::input)?;
        decisions.text(evidence.series.time())?;
        decisions.text_row(together.decisions().map(|decision| &hypotheses[decision]))?;
        if let Some(beliefs) = &mut beliefs {
            beliefs.text(evidence.series.time())?;
            beliefs.number_row(together.agents().iter().flat_map(Agent::log_beliefs))?;
        }
        if evidence.has_labels() {
            alone.step(evidence.values()).map_err(Error::input)?;
        }
        if let Some(label) = evidence.label() {
            together_scores.add(label, together.decisions());
            alone_scores.add(label, alone.decisions());
        }
    }
    decisions.finish()?;
    beliefs.map(|beliefs| beliefs.finish()).transpose()?;
    run.notes.extend(evidence.closing_notes());

    let result = |(index, (name, decision)): (usize, (String, usize))| AgentResult {
        name,
        last_decision: hypotheses[decision].clone(),
        score: together_scores.score(index),
        alone: alone_scores.score(index),
    };
    let results = Results {
        rows: evidence.series.rows(),
        labelled_rows: together_scores.rows(),
        agents: agents.into_iter().zip(together.decisions()).enumerate().map(result).collect(),
        columns: evidence.columns,
        hypotheses,
        delta,
        network,
        settings: options.clone(),
    };
    run.finish(results.headline(), results)
}
