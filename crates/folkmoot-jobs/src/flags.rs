//! Options written back as a command line.

use std::path::Path;

use folkmoot_files::flag_of;
use serde::Serialize;
use serde_json::Value;

/// The lists whose flag is given once for each item, since joining two could make one.
const REPEATED: [&str; 2] = ["missing", "where"];

/// How an option appears on a command line.
pub(crate) enum Given {
    /// Not at all.
    No,
    /// As its flag alone.
    Switch,
    /// As its flag and this word.
    Word(String),
}

impl Given {
    /// From the option's value in JSON.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null | Value::Bool(false) => Self::No,
            Value::Bool(true) => Self::Switch,
            Value::Array(items) if items.is_empty() => Self::No,
            Value::Array(items) => {
                let words: Vec<String> = items.iter().map(word).collect();
                Self::Word(words.join(","))
            }
            other => Self::Word(word(other)),
        }
    }
}

/// A value without the quotes that JSON puts around text.
fn word(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// One word that a POSIX shell passes on unchanged.
fn quoted(word: &str) -> String {
    // Quoting fails only for a NUL, which is allowed here.
    let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
    quoted.unwrap_or_default().into_owned()
}

/// A path as an argument that cannot be taken for a flag.
pub(crate) fn path(path: &Path) -> String {
    let text = path.display().to_string();
    if text.starts_with('-') && text != "-" {
        quoted(&format!("./{text}"))
    } else {
        quoted(&text)
    }
}

/// The flags that give these options. Each field is named as its flag is.
pub(crate) fn of(options: &impl Serialize) -> String {
    let Ok(Value::Object(fields)) = serde_json::to_value(options) else {
        return String::new();
    };

    let mut flags = Vec::new();
    for (key, value) in &fields {
        match value {
            Value::Array(items) if REPEATED.contains(&key.as_str()) => {
                flags.extend(items.iter().filter_map(|item| flag(key, item)));
            }
            _ => flags.extend(flag(key, value)),
        }
    }
    flags.join(" ")
}

/// The flag that gives one field this value, if it needs one.
fn flag(key: &str, value: &Value) -> Option<String> {
    let flag = flag_of(key);
    match Given::of(value) {
        Given::No => None,
        Given::Switch => Some(flag),
        // Standing apart, such a word would be read as another flag.
        Given::Word(word) if word.starts_with('-') => Some(format!("{flag}={}", quoted(&word))),
        Given::Word(word) => Some(format!("{flag} {}", quoted(&word))),
    }
}
