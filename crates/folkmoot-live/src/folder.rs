//! One agent's folder: its configuration, its keys, and its own part of the model.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use folkmoot::detect::{AgentModel, Model};
use folkmoot_files::model::ModelFile;
use folkmoot_files::{Error, Result};

use crate::certificates::{AUTHORITY_CERTIFICATE, Authority, CERTIFICATE, Credentials, KEY};
use crate::config::{Config, Job};

/// The name of an agent's part of the model.
const MODEL: &str = "model.toml";

/// What `deploy` gave an agent or the mixer, read and checked.
pub struct AgentFolder {
    /// Where it is.
    pub path: PathBuf,
    /// Its `agent.toml`.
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
        let config = Config::read(path)?;
        let (credentials, days_left) = Credentials::read(path, &config)?;
        let model = match config.job {
            Job::Detect { model: true, .. } => Some(read_model(&path.join(MODEL), &config)?),
            _ => None,
        };
        Ok(Self {
            path: path.to_owned(),
            config,
            credentials,
            days_left,
            model,
        })
    }

    /// Writes a new folder, with a new key that the authority admits for so many days. Of a
    /// `model` for the whole network, it gets nothing of any other agent's.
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

/// The agent's own part of a model. An operator may have put a whole network's in its place.
fn read_model(path: &Path, config: &Config) -> Result<AgentModel> {
    let model = ModelFile::read(path, None)?.model;
    let name = &config.name;
    match model.agents().iter().find(|agent| agent.name() == name) {
        Some(own) if model.hypotheses() == config.score_names() => Ok(own.clone()),
        _ => {
            let problem = format!(
                "the model needs an agent `{name}`, and the hypotheses of agent.toml in their order"
            );
            Err(Error::in_file(path, problem))
        }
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
