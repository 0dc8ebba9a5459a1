//! `folkmoot._native`: the bindings under the Python package, whose types are in `_native.pyi`.

mod commands;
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
    match error {
        Error::Input(message) => exceptions::InputError::new_err(message),
        Error::System(message) => exceptions::RunError::new_err(message),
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
    use crate::tables::{read_table, save};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
