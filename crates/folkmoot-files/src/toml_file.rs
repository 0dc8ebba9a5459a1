//! TOML files that people edit.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::names::nearest;
use crate::text::read_whole;
use crate::{Error, Result, limits};

/// Reads a file whose key `format` is the one given. `what` names it in the error for another format.
pub fn read<T: DeserializeOwned>(path: &Path, what: &str, format: u32) -> Result<T> {
    parse_versioned(
        path,
        &read_whole(path, None, limits::TOML_BYTES)?,
        what,
        format,
    )
}

pub(crate) fn parse_versioned<T: DeserializeOwned>(
    path: &Path,
    text: &str,
    what: &str,
    known: u32,
) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Version {
        format: u32,
    }
    match parse(path, text)? {
        Version { format } if format == known => parse(path, text),
        Version { format } => Err(Error::in_file(
            path,
            format!(
                "the {what} has format {format}, and this version reads {known}; upgrade Folkmoot"
            ),
        )),
    }
}

/// Parses a file's text. An error gives the line, and for an unknown key the nearest known one.
pub(crate) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| {
            1 + text
                .bytes()
                .take(span.start)
                .filter(|&byte| byte == b'\n')
                .count()
        });
        let message = error
            .message()
            .trim()
            .replace("unknown field", "unknown key")
            .replace("missing field", "missing key");
        // The message quotes the unknown word and then each known one.
        let mut words = message.split('`').skip(1).step_by(2);
        let guess = words
            .next()
            .filter(|_| message.starts_with("unknown"))
            .and_then(|word| nearest(word, words));
        let guess = guess
            .map(|guess| format!("; did you mean `{guess}`?"))
            .unwrap_or_default();
        let hidden = text
            .lines()
            .nth(line - 1)
            .is_some_and(|line| line.contains('\u{a0}'));
        let hidden = if hidden {
            "; the line holds a no-break space"
        } else {
            ""
        };
        Error::in_file(path, format!("line {line}: {message}{guess}{hidden}"))
    })
}
