//! Errors and notes in Python's terms.

use folkmoot::{Setting, SettingValue};
use folkmoot_jobs::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

pyo3::import_exception!(folkmoot._errors, InputError);
pyo3::import_exception!(folkmoot._errors, RunError);

/// A setting as a keyword argument, such as `eta=` or `rule="hedge"`.
pub(crate) fn as_keyword(setting: &Setting) -> String {
    let name = setting.name;
    match &setting.value {
        SettingValue::Any => format!("`{name}=`"),
        SettingValue::On => format!("`{name}=True`"),
        SettingValue::Text(text) => format!("`{name}={text:?}`"),
        SettingValue::Number(number) => format!("`{name}={number}`"),
    }
}

/// The exception for an error.
pub(crate) fn raise(error: Error) -> PyErr {
    let message = error.worded(as_keyword);
    match error {
        Error::Input(_) => InputError::new_err(message),
        Error::System(_) => RunError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}
