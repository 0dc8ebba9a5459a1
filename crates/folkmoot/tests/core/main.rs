//! The mathematics against closed forms, naive statements and published figures.

mod alarm;
mod auto;
mod bounds;
mod conformance;
mod design;
mod detect;
mod error_curves;
mod events;
mod exponents;
mod fit;
mod forecast;
mod fusions;
mod graphs;
mod laws;
mod likelihoods;
mod moving_mean;
mod outliers;
mod policies;
mod relay;
mod rules;
mod session;
mod simulate;
mod studies;
mod support;
mod tables;
mod verdict;
