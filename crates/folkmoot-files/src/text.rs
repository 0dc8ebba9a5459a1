//! Bytes to text.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::{Error, Result};

/// What to do about bytes that are not UTF-8.
pub(crate) const NOT_UTF8: &str =
    "the text is not UTF-8; save it as UTF-8, or name its encoding, as in --encoding windows-1252";

/// Gives UTF-8 from a byte-order mark's encoding, or else the one named. With neither, bytes pass unchanged.
pub(crate) fn decoded<R: Read>(
    bytes: R,
    encoding: Option<&str>,
) -> Result<DecodeReaderBytes<R, Vec<u8>>> {
    let unknown = |label: &str| {
        Error::input(format!(
            "--encoding {label} is unknown; try windows-1252, utf-16le or shift_jis"
        ))
    };
    let encoding = encoding
        .map(|label| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| unknown(label))
        })
        .transpose()?
        .filter(|&encoding| encoding != encoding_rs::UTF_8);
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .strip_bom(true)
        .utf8_passthru(encoding.is_none())
        .build(bytes))
}

/// A whole file of at most `limit` bytes, with every line ending in `\n`.
pub(crate) fn read_whole(path: &Path, encoding: Option<&str>, limit: u64) -> Result<String> {
    let failed = |error: std::io::Error| Error::io("read", path, error);
    let too_large = || {
        Error::in_file(
            path,
            format!("the file is larger than the limit of {} MiB", limit >> 20),
        )
    };
    let file = File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > limit {
        return Err(too_large());
    }
    let mut text = String::new();
    match decoded(file, encoding)?
        .take(limit + 1)
        .read_to_string(&mut text)
    {
        Ok(length) if length as u64 > limit => Err(too_large()),
        Ok(_) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Ok(_) => Ok(text),
        Err(error) if error.kind() == ErrorKind::InvalidData => Err(Error::in_file(path, NOT_UTF8)),
        Err(error) => Err(failed(error)),
    }
}

/// The start of a user's text, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
