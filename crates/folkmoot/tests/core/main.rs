//! The mathematics against closed forms, naive statements and published figures.

mod auto;
mod bounds;
mod conformance;
mod design;
mod detect;
mod error_curves;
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
mod rules;
mod session;
mod simulate;
mod studies;
mod support;
mod verdict;
