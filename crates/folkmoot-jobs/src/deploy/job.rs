//! The steps of `deploy`.

use std::path::{Path, PathBuf};

use folkmoot_files::Result;
use serde_json::json;

use super::options::{Options, Site};
use super::plan::{Planned, plan};
use super::results::{Placed, Results};
use crate::detect::FusionName;
use crate::figures;
use crate::hosts::{Addresses, MIXER_NAME, Plan, Task};
use crate::monitor::Monitor;
use crate::network::write_weights;
use crate::phrases::counted;
use crate::run::{Outputs, Run};
use crate::summary::Summary;

/// Writes `weights.csv`, and has `install` write the rest. That returns each agent's folder, and
/// then any mixer's.
pub fn run(
    options: &Options,
    install: impl FnOnce(&Plan, &Site, &Addresses) -> Result<Vec<PathBuf>>,
) -> Result<Summary<Results>> {
    let site = options.site();
    let Planned {
        plan,
        addresses,
        network,
        notes,
    } = plan(options)?;

    let outputs = Outputs {
        command: "deploy",
        out: Some(&site.out),
        files: &["weights.csv"],
        no_report: site.no_report,
    };
    let mut run = Run::start(outputs, Monitor::SILENT.into(), input_files(options))?;
    write_weights(&mut run, &plan.policy, &plan.agents)?;
    run.report(options, json!(network), || {
        let shares = plan.policy.perron().shares;
        vec![figures::network::graph(&plan.policy, &plan.agents, &shares)]
    });
    let folders = install(&plan, site, &addresses)?;

    run.notes.extend(notes);
    run.notes.push(format!(
        "The certificates last {}. Keep `authority` off the hosts: \
         `deploy renew` needs it, and it can admit anyone.",
        counted(site.days, "day")
    ));
    let fusion = match &plan.task {
        Task::Detect { method, .. } => Some(FusionName::of(method)),
        Task::Forecast { .. } => None,
    };
    let headline = headline(&addresses, fusion);
    let results = Results {
        agents: placed(&plan, addresses, folders),
        fusion,
        network,
        settings: options.clone(),
    };
    run.finish(headline, results)
}

fn input_files(options: &Options) -> Vec<&Path> {
    let site = options.site();
    let mut files: Vec<&Path> = site.network.files().collect();
    files.push(&site.addresses);
    if let Options::Detect { model, .. } = options {
        files.extend(model.as_deref());
    }
    files
}

fn headline(addresses: &Addresses, fusion: Option<FusionName>) -> String {
    let mut who = counted(addresses.agents.len(), "agent");
    if addresses.mixer.is_some() {
        who += " and their mixer";
    }
    let how = match fusion {
        Some(FusionName::Relay) => ", to relay their scores",
        Some(FusionName::Average) => ", to average their beliefs",
        None => "",
    };
    format!(
        "The folders of {who} are ready{how}. \
         Copy each to its host, and run `folkmoot agent FOLDER` there."
    )
}

fn placed(plan: &Plan, addresses: Addresses, folders: Vec<PathBuf>) -> Vec<Placed> {
    let names = plan.agents.iter().map(String::as_str);
    let mut processes: Vec<_> = names.zip(addresses.agents).collect();
    if let Some(mixer) = addresses.mixer {
        processes.push((MIXER_NAME, mixer));
    }

    let mut placed = Vec::new();
    for ((name, address), folder) in processes.into_iter().zip(folders) {
        placed.push(Placed {
            name: name.to_owned(),
            address,
            folder,
        });
    }
    placed
}
