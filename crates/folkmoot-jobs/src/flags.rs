//! Options written back as a command line.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

/// One word that a POSIX shell passes on unchanged.
fn quoted(word: &str) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(word)
        .map(Into::into)
        .unwrap_or_default()
}

/// A path as an argument that cannot be taken for a flag.
pub(crate) fn path(path: &Path) -> String {
    let text = path.display().to_string();
    quoted(&if text.len() > 1 && text.starts_with('-') {
        format!("./{text}")
    } else {
        text
    })
}

/// The flags that give these options. Each field is named as its flag is.
pub(crate) fn of(options: &impl Serialize) -> String {
    let Ok(Value::Object(fields)) = serde_json::to_value(options) else {
        return String::new();
    };
    let flag = |(key, value): (&String, &Value)| {
        let flag = format!("--{}", key.replace('_', "-"));
        let Some(word) = word(value)? else {
            return Some(flag);
        };
        Some(format!(
            "{flag}{}{}",
            if word.starts_with('-') { '=' } else { ' ' },
            quoted(&word)
        ))
    };
    fields.iter().filter_map(flag).collect::<Vec<_>>().join(" ")
}

/// `None` for an option that was not given, and otherwise its word, which a switch does not have.
pub(crate) fn word(value: &Value) -> Option<Option<String>> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    match value {
        Value::Null | Value::Bool(false) => None,
        Value::Bool(true) => Some(None),
        Value::Array(items) => items
            .iter()
            .map(text)
            .reduce(|list, item| format!("{list},{item}"))
            .map(Some),
        other => Some(Some(text(other))),
    }
}
