//! What a state file holds for `forecast`.

use folkmoot::forecast::SavedSeries;
use folkmoot_files::Result;
use folkmoot_files::state::StateFile;
use serde::{Deserialize, Serialize};

use crate::resume::Header;

#[derive(Serialize, Deserialize)]
pub(super) struct SavedForecast {
    pub header: Header,
    /// Every expert so far, in order of joining.
    pub experts: Vec<String>,
    pub series: Vec<SavedSeries>,
}

/// What an earlier run saved, and the file that it came from.
pub(super) struct Earlier<'a> {
    pub saved: SavedForecast,
    pub file: &'a StateFile,
}

impl SavedForecast {
    /// `None` if the run has no state, or is the first with it.
    pub fn load(file: Option<&StateFile>) -> Result<Option<Earlier<'_>>> {
        let Some(file) = file else {
            return Ok(None);
        };
        Ok(file.load()?.map(|saved| Earlier { saved, file }))
    }
}
