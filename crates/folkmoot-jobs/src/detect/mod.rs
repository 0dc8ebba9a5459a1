//! `detect`: every sensor's decision about the current state, reached by talking only to neighbours.

mod evidence;
mod options;
mod replay;
mod results;

use folkmoot::detect::{Agent, Scorer, Step};
use serde_json::json;

pub(crate) use self::evidence::Evidence;
pub use self::options::{Likelihoods, Options};
use self::replay::{Replay, Saved};
pub use self::results::{AgentResult, Results};
use crate::context::Context;
use crate::hosts::{self, Hosts, Plan, Task};
use crate::resume::{Header, same_names};
use crate::run::Run;
use crate::{Error, Result, Summary};
use folkmoot_files::results::{Field, Kind};

/// The step size that the flags ask for, which is `None` for classic social learning, and its factors.
pub fn step(delta: Option<f64>, classic: bool) -> Result<(Option<f64>, Step)> {
    if classic && delta.is_some() {
        return Err(Error::input(
            "--classic has no step size; drop it or --delta",
        ));
    }
    let delta = (!classic).then(|| delta.unwrap_or(Step::DEFAULT_DELTA));
    Ok((
        delta,
        delta
            .map_or(Ok(Step::CLASSIC), Step::adaptive)
            .map_err(Error::input)?,
    ))
}

/// Writes `decisions.csv`, and `beliefs.csv` if asked.
pub fn run<'a>(options: &Options, context: impl Into<Context<'a>>) -> Result<Summary<Results>> {
    run_on(options, context, None)
}

/// The same, with the agents on hosts if there are any.
pub fn run_on<'a>(
    options: &Options,
    context: impl Into<Context<'a>>,
    hosts: Option<&dyn Hosts>,
) -> Result<Summary<Results>> {
    let context = context.into();
    let monitor = context.monitor;
    let (delta, step) = step(options.delta, options.classic)?;
    if hosts.is_some() && options.resuming.state.is_some() {
        return Err(Error::input(
            "--live starts its agents afresh; drop --state, or use `deploy`",
        ));
    }
    let files = &["decisions.csv", "beliefs.csv"][..1 + usize::from(options.beliefs)];
    let inputs = options
        .likelihoods
        .files()
        .chain(options.network.files())
        .chain(options.table.path());
    let mut run = Run::start("detect", context, options.out.as_deref(), files, inputs)?;
    let state = options.resuming.lock("detect")?;
    run.keep_clear_of(state.as_ref())?;
    let saved: Option<Saved> = state
        .as_ref()
        .map(|file| file.load())
        .transpose()?
        .flatten();
    let mut evidence = Evidence::open(
        &options.table,
        &options.likelihoods,
        &options.reading,
        monitor,
        &mut run.notes,
    )?;
    if let Some((saved, file)) = saved.as_ref().zip(state.as_ref()) {
        let agents = same_names("agents", &saved.agents, &evidence.agents, file)?;
        evidence.reorder(
            &agents,
            &same_names("hypotheses", &saved.hypotheses, &evidence.hypotheses, file)?,
        );
    }
    let (agents, hypotheses) = (evidence.agents.clone(), evidence.hypotheses.clone());
    let (policy, network) = options
        .network
        .policy(&agents, options.reading.format.encoding.as_deref())?;
    let flags = [("delta", json!(delta)), ("classic", json!(options.classic))];
    let header = Header::new(
        flags,
        Some((&policy, &network)),
        &options.resuming,
        saved.as_ref().map(|saved| &saved.header),
    );
    saved
        .as_ref()
        .zip(state.as_ref())
        .map_or(Ok(()), |(saved, file)| header.check(&saved.header, file))?;
    let start = |hosts: &dyn Hosts| {
        run.notes.push(hosts::note(agents.len()));
        let task = Task::Detect {
            hypotheses: hypotheses.clone(),
            delta,
            model: evidence.model.clone(),
        };
        hosts.detector(&Plan {
            agents: agents.clone(),
            policy: policy.clone(),
            task,
        })
    };
    let hosted = hosts.map(start).transpose()?;
    let mut replay = Replay::new(
        policy,
        hosted,
        hypotheses.len(),
        step,
        state.as_ref().map(|file| (file, header.remember, saved)),
    )?;
    let [mut together_scores, mut alone_scores] = [(); 2].map(|()| Scorer::new(agents.len()));

    let time = Field::new("time", Kind::Text, [evidence.series.time_name()]);
    let fields = vec![time.clone(), Field::new("decisions", Kind::Text, &agents)];
    let mut decisions = run.table("decisions.csv", fields)?;
    let mut beliefs = None;
    if options.beliefs {
        let columns = agents.iter().flat_map(|agent| {
            hypotheses
                .iter()
                .map(move |hypothesis| format!("{agent}:{hypothesis}"))
        });
        let fields = vec![time, Field::new("log_beliefs", Kind::Number, columns)];
        beliefs = Some(run.table("beliefs.csv", fields)?);
    }
    let mut recorder = (!options.no_report).then(crate::figures::detect::Recorder::default);
    while evidence.advance(monitor)? {
        if !replay.step(&evidence)? {
            continue;
        }
        recorder
            .iter_mut()
            .for_each(|recorder| recorder.add(replay.agents(), evidence.label()));
        let decided = replay.agents().iter().map(Agent::decision);
        decisions.text(evidence.series.time())?;
        decisions.text_row(decided.clone().map(|decision| &hypotheses[decision]))?;
        if let Some(beliefs) = &mut beliefs {
            beliefs.text(evidence.series.time())?;
            beliefs.number_row(replay.agents().iter().flat_map(Agent::log_beliefs))?;
        }
        if let Some(label) = evidence.label() {
            together_scores.add(label, decided);
            alone_scores.add(label, replay.alone());
        }
    }
    decisions.finish()?;
    beliefs.map(|beliefs| beliefs.finish()).transpose()?;
    run.notes.extend(evidence.closing_notes());

    let last_decisions: Vec<usize> = replay.agents().iter().map(Agent::decision).collect();
    let (resumed, saved) = replay.finish(header, &evidence).unzip();
    run.notes.extend(
        resumed
            .into_iter()
            .flat_map(|resumed| resumed.notes(evidence.series.has_time())),
    );
    run.state = state
        .zip(saved)
        .map(|(file, saved)| file.stage(&saved))
        .transpose()?;

    let result = |(index, (name, decision)): (usize, (String, usize))| AgentResult {
        name,
        last_decision: hypotheses[decision].clone(),
        score: together_scores.score(index),
        alone: alone_scores.score(index),
    };
    let results = Results {
        rows: evidence.series.rows(),
        labelled_rows: together_scores.rows(),
        agents: agents
            .into_iter()
            .zip(last_decisions)
            .enumerate()
            .map(result)
            .collect(),
        columns: evidence.columns.clone(),
        hypotheses,
        delta,
        network,
        state: resumed,
        settings: options.clone(),
    };
    let mut used = json!(results.network);
    used["delta"] = json!(delta);
    run.report(options, used, || {
        recorder
            .map(|recorder| recorder.figures(&results, evidence.labels()))
            .unwrap_or_default()
    });
    run.finish(results.headline(), results)
}
