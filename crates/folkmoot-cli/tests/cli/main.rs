//! The program, run as a user runs it.

mod detect;
mod docs;
mod forecast;
mod reference;
mod reference_theory;
mod simulate;
mod support;
mod theory;
