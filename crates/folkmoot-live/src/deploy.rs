//! `deploy`: the folders of a deployment, and the renewal of their certificates.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use folkmoot::detect::Model;
use folkmoot_files::addresses::Address;
use folkmoot_files::model::ModelFile;
use folkmoot_files::{Error, Result};
use folkmoot_jobs::Summary;
use folkmoot_jobs::deploy::{self, Results, Site};
use folkmoot_jobs::hosts::{Plan, Task};

use crate::certificates::{AUTHORITY, AUTHORITY_KEY, Authority, CERTIFICATE, KEY};
use crate::config::Config;

/// The name of an agent's part of the model, in its folder.
pub(crate) const MODEL: &str = "model.toml";
const AGENTS_FOLDER: &str = "agents";
const MIXER_FOLDER: &str = "mixer";
const AUTHORITY_FOLDER: &str = "authority";

/// Writes `agents/NAME` for each agent, `mixer` for a forecast, and `authority`.
pub fn run(options: &deploy::Options) -> Result<Summary<Results>> {
    deploy::run(options, install)
}

fn install(plan: &Plan, site: &Site, places: &[Address]) -> Result<Vec<PathBuf>> {
    let (out, parts) = (&site.out, [AUTHORITY_FOLDER, AGENTS_FOLDER, MIXER_FOLDER]);
    if let Some(taken) = parts
        .iter()
        .map(|part| out.join(part))
        .find(|path| path.symlink_metadata().is_ok())
    {
        let remedy = "choose another --out, or run `deploy renew` for new certificates";
        return Err(Error::in_file(
            &taken,
            format!("this exists, and no key is ever overwritten; {remedy}"),
        ));
    }
    let failed = |error: io::Error| Error::io("write to", out, error);
    let (staging, authority) = (
        tempfile::tempdir_in(out).map_err(failed)?,
        Authority::generate()?,
    );
    let files = [
        (AUTHORITY, &authority.certificate),
        (AUTHORITY_KEY, &authority.key()),
    ];
    write_folder(&staging.path().join(AUTHORITY_FOLDER), &files)?;
    let mut folders: Vec<PathBuf> = folder_names(&plan.agents)
        .map(|name| Path::new(AGENTS_FOLDER).join(name))
        .collect();
    folders.resize(places.len(), MIXER_FOLDER.into());
    for (number, folder) in folders.iter().enumerate() {
        let config = Config::of(
            plan,
            &authority.deployment,
            number,
            places,
            (site.deadline, site.period),
        );
        write_agent(
            &staging.path().join(folder),
            plan,
            &config,
            &authority,
            site.days,
        )?;
    }
    for part in parts
        .into_iter()
        .filter(|part| staging.path().join(part).exists())
    {
        fs::rename(staging.path().join(part), out.join(part)).map_err(failed)?;
    }
    Ok(folders.into_iter().map(|folder| out.join(folder)).collect())
}

/// Names that are safe in a path, a shell and a systemd unit, and distinct in any letter case.
fn folder_names(agents: &[String]) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    agents.iter().map(move |agent| {
        let safe = |(place, letter): (usize, char)| {
            if letter.is_ascii_alphanumeric() || (letter == '-' && place > 0) {
                letter
            } else {
                '_'
            }
        };
        let plain: String = agent.chars().take(60).enumerate().map(safe).collect();
        let numbered = (2..).map(|count| format!("{plain}-{count}"));
        [plain.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| taken.insert(name.to_lowercase()))
            .unwrap_or_default()
    })
}

/// Writes one agent's folder, with nothing of any other agent's model.
pub(crate) fn write_agent(
    folder: &Path,
    plan: &Plan,
    config: &Config,
    authority: &Authority,
    days: u16,
) -> Result<()> {
    let (own, text) = (authority.admit(config, days)?, config.to_toml()?);
    let part = |model: &Model| {
        let model = model.select(&[config.number]);
        ModelFile {
            model: model.map_err(Error::input)?,
            label: None,
            group_by_prefix: None,
        }
        .to_toml()
    };
    let model = if let Task::Detect {
        model: Some(model), ..
    } = &plan.task
    {
        Some(part(model)?)
    } else {
        None
    };
    let mut files = vec![
        (Config::FILE, &text),
        (AUTHORITY, &own.authority),
        (CERTIFICATE, &own.certificate),
        (KEY, &own.key),
    ];
    files.extend(model.as_ref().map(|model| (MODEL, model)));
    write_folder(folder, &files)
}

/// A new folder of new files, which only their owner can read.
fn write_folder(folder: &Path, files: &[(&str, &String)]) -> Result<()> {
    let (mut builder, mut options) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        builder.mode(0o700);
        options.mode(0o600);
    }
    options.write(true).create_new(true);
    let write = |(name, text): &(&str, &String)| {
        options.open(folder.join(name))?.write_all(text.as_bytes())
    };
    let written = builder
        .recursive(true)
        .create(folder)
        .and_then(|()| files.iter().try_for_each(write));
    written.map_err(|error| Error::io("write to", folder, error))
}

/// The options of `deploy renew`.
#[derive(Debug, Clone, Args)]
pub struct Renewal {
    /// The folder that `deploy` wrote
    pub folder: PathBuf,
    /// How long the new certificates last
    #[arg(long, value_name = "N", default_value_t = Site::DAYS, value_parser = clap::value_parser!(u16).range(1..=3650))]
    pub days: u16,
}

/// Replaces every agent's certificate, and returns their paths. It needs no agent's key, and changes none.
pub fn renew(Renewal { folder, days }: &Renewal) -> Result<Vec<PathBuf>> {
    let (authority, agents) = (
        Authority::read(&folder.join(AUTHORITY_FOLDER))?,
        folder.join(AGENTS_FOLDER),
    );
    let listed =
        fs::read_dir(&agents).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut folders: Vec<PathBuf> = listed.map_err(|error| Error::io("read", &agents, error))?;
    folders.sort();
    folders.push(folder.join(MIXER_FOLDER));
    folders.retain(|folder| folder.is_dir());
    let renewed: Vec<String> = folders
        .iter()
        .map(|folder| authority.renew(folder, *days))
        .collect::<Result<_>>()?;
    let replace = |(folder, certificate): (&PathBuf, String)| {
        let (path, partial) = (
            folder.join(CERTIFICATE),
            folder.join(CERTIFICATE).with_extension("partial"),
        );
        let written = fs::write(&partial, certificate).and_then(|()| fs::rename(&partial, &path));
        written
            .map_err(|error| Error::io("write", &path, error))
            .map(|()| path)
    };
    folders.iter().zip(renewed).map(replace).collect()
}
