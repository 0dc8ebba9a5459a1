//! How the command line spells a setting.

use folkmoot::{Setting, SettingValue};

/// The [`Wording`](folkmoot::Wording) of the command line, as in `--loss-bound 1`.
pub fn as_flag(setting: &Setting) -> String {
    let flag = flag_of(setting.name);
    match &setting.value {
        SettingValue::Any | SettingValue::On => flag,
        SettingValue::Text(value) | SettingValue::Number(value) => format!("{flag} {value}"),
    }
}

/// The flag that sets a field of the options.
pub fn flag_of(field: &str) -> String {
    format!("--{}", field.replace('_', "-"))
}
