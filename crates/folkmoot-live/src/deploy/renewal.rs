//! `deploy renew`: new certificates for the keys that the agents have.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use folkmoot_files::{Error, Result};
use folkmoot_jobs::deploy::Site;

use super::layout::{AGENTS_FOLDER, AUTHORITY_FOLDER, MIXER_FOLDER};
use crate::certificates::{Authority, CERTIFICATE};

/// The options of `deploy renew`.
#[derive(Debug, Clone, Args)]
pub struct Renewal {
    /// The folder that `deploy` wrote
    pub folder: PathBuf,
    /// How long the new certificates last
    #[arg(
        long,
        value_name = "N",
        default_value_t = Site::DAYS,
        value_parser = clap::value_parser!(u16).range(1..=Site::MAX_DAYS)
    )]
    pub days: u16,
}

/// Replaces every certificate but the authority's, and returns their paths. It needs no agent's
/// key, and changes none.
pub fn renew(options: &Renewal) -> Result<Vec<PathBuf>> {
    let authority = Authority::read(&options.folder.join(AUTHORITY_FOLDER))?;

    // All are signed before any is written, so that one bad folder changes nothing.
    let mut renewed = Vec::new();
    for folder in member_folders(&options.folder)? {
        let certificate = authority.renew(&folder, options.days)?;
        renewed.push((folder.join(CERTIFICATE), certificate));
    }

    let mut paths = Vec::new();
    for (path, certificate) in renewed {
        replace_file(&path, &certificate).map_err(|error| Error::io("write", &path, error))?;
        paths.push(path);
    }
    Ok(paths)
}

/// The agents' folders by name, and then any mixer's.
fn member_folders(deployment: &Path) -> Result<Vec<PathBuf>> {
    let agents = deployment.join(AGENTS_FOLDER);
    let failed = |error| Error::io("read", &agents, error);
    let mut folders = Vec::new();
    for entry in fs::read_dir(&agents).map_err(failed)? {
        folders.push(entry.map_err(failed)?.path());
    }

    folders.sort();
    folders.push(deployment.join(MIXER_FOLDER));
    folders.retain(|folder| folder.is_dir());
    Ok(folders)
}

fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    // A link is followed, so that it stays a link.
    let path = fs::canonicalize(path)?;
    let partial = path.with_extension("folkmoot-partial");
    fs::write(&partial, text)?;
    fs::rename(&partial, path)
}
