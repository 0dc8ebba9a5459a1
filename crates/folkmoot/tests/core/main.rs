//! The mathematics against closed forms, naive statements and published figures.

mod bounds;
mod conformance;
mod detect;
mod fit;
mod forecast;
mod graphs;
mod policies;
mod support;
