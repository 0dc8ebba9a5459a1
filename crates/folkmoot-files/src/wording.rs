//! How the command line spells a setting.

use folkmoot::{Setting, SettingValue};

const SHELL_SIGNS: &str = "!\"#$&'()*;<>?\\`|";

/// The [`Wording`](folkmoot::Wording) of the command line, as in `--loss-bound 1`.
pub fn as_flag(setting: &Setting) -> String {
    let flag = flag_of(setting.name);
    match &setting.value {
        SettingValue::Any | SettingValue::On => flag,
        SettingValue::Text(text) => format!("{flag} {}", shell_word(text)),
        SettingValue::Number(number) => format!("{flag} {number}"),
    }
}

/// Text in quotes, if a shell would otherwise change it.
fn shell_word(text: &str) -> String {
    let is_special = |letter: char| letter.is_whitespace() || SHELL_SIGNS.contains(letter);
    if text.contains(is_special) {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else {
        text.to_owned()
    }
}

/// The flag that sets a field of the options.
pub fn flag_of(field: &str) -> String {
    format!("--{}", field.replace('_', "-"))
}
