//! `deploy`: from a job, a graph and addresses to a plan. The caller writes the agents' folders from it.

mod options;

use std::path::{Path, PathBuf};

use folkmoot::forecast::{Forecaster, Settings, Signal};
use folkmoot_files::addresses::{self, Address};
use folkmoot_files::model::ModelFile;
use folkmoot_files::names::Labels;
use serde::Serialize;

pub use self::options::{Options, Site, Span};
use crate::context::Context;
use crate::hosts::{Plan, Task};
use crate::phrases::counted;
use crate::run::Run;
use crate::{Error, NetworkUsed, Result, Summary};

/// The results of `deploy`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Results {
    /// Each agent, and then any mixer.
    pub agents: Vec<Placed>,
    /// The network.
    pub network: NetworkUsed,
    /// The options as given.
    pub settings: Options,
}

/// Where one process runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Placed {
    /// Its name.
    pub name: String,
    /// Where it listens.
    pub address: Address,
    /// What to copy to that host.
    pub folder: PathBuf,
}

/// Fails if absences could help or harm an expert.
pub fn check_signal(settings: &Settings, deadline: Span) -> Result<()> {
    if settings.signal == Some(Signal::Loss) && deadline.0.is_some() {
        return Err(Error::input(
            "under --signal loss, the default for hedge, an absent expert would gain by losing nothing; \
             give --signal regret, or --deadline none",
        ));
    }
    Ok(())
}

/// Writes `weights.csv`. `install` takes each agent's address and then any mixer's, and returns their folders.
pub fn run(
    options: &Options,
    install: impl FnOnce(&Plan, &Site, &[Address]) -> Result<Vec<PathBuf>>,
) -> Result<Summary<Results>> {
    let (Options::Detect { site, .. } | Options::Forecast { site, .. }) = options;
    let (encoding, task) = (site.encoding.as_deref(), task(options)?);
    let known: Option<Vec<String>> = match &task {
        Task::Detect {
            model: Some(model), ..
        } => Some(
            model
                .agents()
                .iter()
                .map(|agent| agent.name().to_owned())
                .collect(),
        ),
        _ => None,
    };
    let (agents, mut places): (Vec<_>, Vec<_>) =
        addresses::read(&site.addresses, known.as_deref(), encoding)?
            .into_iter()
            .unzip();
    let (policy, network) = site.network.policy(&agents, encoding)?;
    let mut inputs: Vec<&Path> = site
        .network
        .files()
        .chain([site.addresses.as_path()])
        .collect();
    match options {
        Options::Detect { model, .. } => inputs.extend(model.as_deref()),
        Options::Forecast { mixer, .. } => {
            policy
                .check_doubly_stochastic()
                .map_err(|error| Error::input(error.with_names(&agents)))?;
            mixer
                .check_reachable()
                .map_err(|message| Error::input(format!("--mixer {message}")))?;
            if places.contains(mixer) {
                return Err(Error::input(format!(
                    "an agent has `{mixer}`; give --mixer another port"
                )));
            }
            places.push(mixer.clone());
        }
    }
    let mut run = Run::start(
        "deploy",
        Context::from(crate::Monitor::SILENT),
        Some(&site.out),
        &["weights.csv"],
        inputs,
    )?;
    crate::network::write_weights(&mut run, &policy, &agents)?;
    run.report(options, serde_json::json!(network), || {
        vec![crate::figures::network::graph(
            &policy,
            &agents,
            &policy.perron().shares,
        )]
    });
    let plan = Plan {
        agents,
        policy,
        task,
    };
    let folders = install(&plan, site, &places)?;

    let mixer = if places.len() > plan.agents.len() {
        " and their mixer"
    } else {
        ""
    };
    let headline = format!(
        "The folders of {}{mixer} are ready. Copy each to its host, and run `folkmoot agent FOLDER` there.",
        counted(plan.agents.len(), "agent")
    );
    run.notes.push(format!(
        "The certificates last {}. Keep `authority` off the hosts: `deploy renew` needs it, and it can admit anyone.",
        counted(site.days, "day")
    ));
    let names = plan.agents.into_iter().chain(["mixer".to_owned()]);
    let agents = names
        .zip(places)
        .zip(folders)
        .map(|((name, address), folder)| Placed {
            name,
            address,
            folder,
        });
    run.finish(
        headline,
        Results {
            agents: agents.collect(),
            network,
            settings: options.clone(),
        },
    )
}

fn task(options: &Options) -> Result<Task> {
    match options {
        Options::Detect {
            model,
            hypotheses,
            delta,
            classic,
            site,
        } => {
            let model = model
                .as_ref()
                .map(|path| ModelFile::read(path, site.encoding.as_deref()))
                .transpose()?;
            let model = model.map(|file| file.model);
            let hypotheses = model
                .as_ref()
                .map_or(&hypotheses[..], |model| model.hypotheses())
                .to_vec();
            folkmoot::detect::Agent::new(hypotheses.len()).map_err(Error::input)?;
            let mut seen = Labels::default();
            if model.is_none()
                && !hypotheses
                    .iter()
                    .enumerate()
                    .all(|(index, name)| !name.is_empty() && seen.intern(name) == index)
            {
                return Err(Error::input("each of --hypotheses needs a name of its own"));
            }
            Ok(Task::Detect {
                hypotheses,
                delta: crate::detect::step(*delta, *classic)?.0,
                model,
            })
        }
        Options::Forecast {
            learning,
            outcome,
            site,
            ..
        } => {
            let method = learning.settings().method().map_err(Error::input)?;
            Forecaster::check_networked(&method, 1).map_err(Error::input)?;
            check_signal(&method.settings(), site.deadline)?;
            Ok(Task::Forecast {
                settings: method.settings(),
                outcome: outcome.clone(),
            })
        }
    }
}
