//! `folkmoot._native`: the bindings under the Python package, whose types are in `_native.pyi`.

mod commands;
mod inputs;
mod objects;
mod stepwise;
mod tables;
mod threads;

use folkmoot_jobs::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

mod exceptions {
    pyo3::import_exception!(folkmoot._errors, InputError);
    pyo3::import_exception!(folkmoot._errors, RunError);
}

fn raise(error: Error) -> PyErr {
    let message = error.worded(folkmoot_jobs::as_flag);
    match error {
        Error::Input(_) => exceptions::InputError::new_err(message),
        Error::System(_) => exceptions::RunError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::commands::{defaults, run, run_trials};
    #[pymodule_export]
    use crate::stepwise::{Detector, Forecaster, Ticket};
    #[pymodule_export]
    use crate::tables::save;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
