//! TOML files that people edit.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::limits;
use crate::names::nearest;
use crate::text::read_whole;

/// Reads a file whose key `format` is from 1 to the one given. `what` names it in the error for
/// another.
pub fn read<T: DeserializeOwned>(path: &Path, what: &str, newest: u32) -> Result<T> {
    let text = read_whole(path, None, limits::TOML_BYTES)?;

    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }

    // The format is read alone first, since a later one may have keys that would be refused.
    let Version { format } = parse(path, &text)?;
    check_format(path, what, format, newest)?;
    parse(path, &text)
}

/// Fails unless a file's format is from 1 to the newest that this version knows.
pub(crate) fn check_format(path: &Path, what: &str, format: u32, newest: u32) -> Result<()> {
    if (1..=newest).contains(&format) {
        return Ok(());
    }
    let known = if newest > 1 {
        format!("1 to {newest}")
    } else {
        newest.to_string()
    };
    let problem =
        format!("the {what} has format {format}, and this version reads {known}; upgrade Folkmoot");
    Err(Error::in_file(path, problem))
}

/// Parses a file's text. An error gives the line, and for an unknown key the nearest known one.
pub(crate) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let before = text.bytes().take(offset);
        let line_index = before.filter(|&byte| byte == b'\n').count();
        let mut problem = format!("line {}: {}", line_index + 1, explain(error.message()));

        // Text that was pasted from a web page may have one, and nobody can see it.
        let line = text.lines().nth(line_index).unwrap_or_default();
        if line.contains('\u{a0}') {
            problem += "; the line holds a no-break space";
        }
        Error::in_file(path, problem)
    })
}

/// One of serde's errors in a user's terms: a field is a key, and a mistyped one gets a guess.
pub(crate) fn explain(serde_error: &str) -> String {
    let error = serde_error.trim();
    let mut explained = if let Some(rest) = error.strip_prefix("unknown field") {
        format!("unknown key{rest}")
    } else if let Some(rest) = error.strip_prefix("missing field") {
        format!("missing key{rest}")
    } else {
        error.to_owned()
    };

    // Such an error has the unknown word in backquotes, and then each known one.
    let mut words = error.split('`').skip(1).step_by(2);
    if error.starts_with("unknown")
        && let Some(unknown) = words.next()
        && let Some(guess) = nearest(unknown, words)
    {
        explained += &format!("; did you mean `{guess}`?");
    }
    explained
}
