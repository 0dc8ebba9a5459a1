//! Writes a new deployment.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use folkmoot::{Setting, message};
use folkmoot_files::{Error, Result};
use folkmoot_jobs::Summary;
use folkmoot_jobs::deploy::{self, Options, Results, Site};
use folkmoot_jobs::hosts::{Addresses, Plan};

use super::layout::{AGENTS_FOLDER, AUTHORITY_FOLDER, MIXER_FOLDER, folder_names};
use crate::certificates::{AUTHORITY_CERTIFICATE, AUTHORITY_KEY, Authority};
use crate::config::Blueprint;
use crate::folder::{AgentFolder, write_private_folder};

/// The folders that have keys in them.
const PARTS: [&str; 3] = [AUTHORITY_FOLDER, AGENTS_FOLDER, MIXER_FOLDER];

/// Writes `agents/NAME` for each agent, `mixer` if there is one, and `authority`.
pub fn run(options: &Options) -> Result<Summary<Results>> {
    deploy::run(options, install)
}

/// Returns each agent's folder, and then any mixer's.
fn install(plan: &Plan, site: &Site, addresses: &Addresses) -> Result<Vec<PathBuf>> {
    let out = &site.out;
    check_holds_no_deployment(out)?;

    // Writing beside the final place first means that a failure leaves no part of a deployment.
    let failed = |error: io::Error| Error::io("write to", out, error);
    let staging = tempfile::tempdir_in(out).map_err(failed)?;
    let folders = write_deployment(staging.path(), plan, site, addresses)?;

    for part in PARTS {
        let staged = staging.path().join(part);
        if staged.exists() {
            fs::rename(staged, out.join(part)).map_err(failed)?;
        }
    }
    Ok(folders.iter().map(|folder| out.join(folder)).collect())
}

fn check_holds_no_deployment(out: &Path) -> Result<()> {
    for part in PARTS {
        let path = out.join(part);
        // Unlike `exists`, this sees a link that leads nowhere.
        if path.symlink_metadata().is_ok() {
            let problem = message!(
                "this exists, and no key is ever overwritten; choose another ",
                Setting::named("out"),
                ", or run `deploy renew` for new certificates",
            );
            return Err(Error::in_file(&path, problem));
        }
    }
    Ok(())
}

/// Returns the folders of the agents and any mixer, relative to `root`.
fn write_deployment(
    root: &Path,
    plan: &Plan,
    site: &Site,
    addresses: &Addresses,
) -> Result<Vec<PathBuf>> {
    let authority = Authority::generate()?;
    let files = [
        (AUTHORITY_CERTIFICATE, authority.certificate.clone()),
        (AUTHORITY_KEY, authority.key()),
    ];
    write_private_folder(&root.join(AUTHORITY_FOLDER), &files)?;

    let blueprint = Blueprint {
        plan,
        deployment: authority.deployment.clone(),
        addresses: addresses.clone(),
        deadline: site.deadline,
        period: site.period,
    };
    let model = plan.task.model();
    let mut folders = Vec::new();
    for (number, name) in folder_names(&plan.agents).iter().enumerate() {
        let folder = Path::new(AGENTS_FOLDER).join(name);
        let config = blueprint.agent(number);
        AgentFolder::write(&root.join(&folder), &config, model, &authority, site.days)?;
        folders.push(folder);
    }
    if let Some(config) = blueprint.mixer() {
        let folder = PathBuf::from(MIXER_FOLDER);
        AgentFolder::write(&root.join(&folder), &config, None, &authority, site.days)?;
        folders.push(folder);
    }
    Ok(folders)
}
