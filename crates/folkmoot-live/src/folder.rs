//! One agent's folder: its configuration, its keys, and its own part of the model.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use folkmoot::detect::likelihood::gaussian::GaussianLikelihood;
use folkmoot::detect::{AgentModel, Family, Model};
use folkmoot::{Message, message};
use folkmoot_files::model::ModelFile;
use folkmoot_files::names::quoted;
use folkmoot_files::{Error, Result};
use folkmoot_jobs::training::setting_for;

use crate::certificates::{AUTHORITY_CERTIFICATE, Authority, CERTIFICATE, Credentials, KEY};
use crate::config::{Config, Job};
use crate::journal::note;

/// The name of an agent's part of the model.
const MODEL: &str = "model.toml";

/// What `deploy` gave an agent or the mixer, read and checked.
pub struct AgentFolder {
    /// Where it is.
    pub path: PathBuf,
    /// Its `agent.toml`, with any relay's guards and readout as `model.toml` has them now.
    pub config: Config,
    /// Its key and certificates.
    pub credentials: Credentials,
    /// The whole days until its certificate expires.
    pub days_left: i64,
    /// Its likelihood, if its rows hold readings.
    pub model: Option<AgentModel>,
}

impl AgentFolder {
    /// Reads everything but the store.
    pub fn read(path: &Path) -> Result<Self> {
        let mut config = Config::read(path)?;
        let (credentials, days_left) = Credentials::read(path, &config)?;
        let model = read_model(&path.join(MODEL), &mut config)?;
        Ok(Self {
            path: path.to_owned(),
            config,
            credentials,
            days_left,
            model,
        })
    }

    /// Writes a new folder, with a new key that the authority admits for so many days. Of a
    /// `model` for the whole network, it gets no other agent's likelihood.
    pub fn write(
        path: &Path,
        config: &Config,
        model: Option<&Model>,
        authority: &Authority,
        days: u16,
    ) -> Result<()> {
        let credentials = authority.admit(config, days)?;
        let mut files = vec![
            (Config::FILE, config.to_toml()?),
            (AUTHORITY_CERTIFICATE, credentials.authority),
            (CERTIFICATE, credentials.certificate),
            (KEY, credentials.key),
        ];
        if let Some(model) = model {
            let own_part = ModelFile::new(model.select(&[config.number]).map_err(Error::input)?);
            files.push((MODEL, own_part.to_toml()?));
        }
        write_private_folder(path, &files)
    }
}

/// The agent's own part of a model, with which its relay is brought up to date. An operator may
/// have put a refitted one in its place, or a whole network's.
fn read_model(path: &Path, config: &mut Config) -> Result<Option<AgentModel>> {
    let Job::Detect {
        model: true,
        hypotheses,
        likelihood,
        relay,
        ..
    } = &mut config.job
    else {
        return Ok(None);
    };
    let model = ModelFile::read(path, None)?.model;
    let family = likelihood.as_deref().unwrap_or(GaussianLikelihood::NAME);
    let own = own_part(&model, &config.name, family, hypotheses).map_err(|problem| {
        let advice = ", or put the earlier model back, or deploy anew";
        Error::in_file(path, message!(problem, advice))
    })?;

    if let Some(relay) = relay {
        relay.follow(&model).into_iter().for_each(note);
    }
    Ok(Some(own))
}

/// An agent's part of a model, if that is of the deployment's family and hypotheses.
fn own_part(
    model: &Model,
    name: &str,
    family: &str,
    hypotheses: &[String],
) -> std::result::Result<AgentModel, Message> {
    if model.family() != family {
        let found = model.family();
        return Err(message!(
            "the agent was deployed with a `{family}` model, and this one is `{found}`; \
             fit it with ",
            setting_for(family)
        ));
    }

    match model.agents().iter().find(|agent| agent.name() == name) {
        Some(own) if model.hypotheses() == hypotheses => Ok(own.clone()),
        _ => Err(message!(
            "the model needs an agent `{name}`, and the hypotheses of agent.toml in their order, ",
            format!("{}; fit one that has them", quoted(hypotheses))
        )),
    }
}

/// Writes a folder of new files, by name and text, which only their owner can read.
pub(crate) fn write_private_folder(path: &Path, files: &[(&str, String)]) -> Result<()> {
    let mut new_folder = DirBuilder::new();
    new_folder.recursive(true);
    let mut new_file = File::options();
    new_file.write(true).create_new(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        new_folder.mode(0o700);
        new_file.mode(0o600);
    }

    let failed = |error: io::Error| Error::io("write to", path, error);
    new_folder.create(path).map_err(failed)?;
    for (name, text) in files {
        let mut file = new_file.open(path.join(name)).map_err(failed)?;
        file.write_all(text.as_bytes()).map_err(failed)?;
    }
    Ok(())
}
