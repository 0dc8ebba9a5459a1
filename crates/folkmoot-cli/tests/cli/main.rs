//! The program, run as a user runs it.

mod detect;
mod docs;
mod forecast;
mod limits;
mod reference;
mod reference_theory;
mod reports;
mod resume;
mod series;
mod simulate;
mod support;
mod theory;
