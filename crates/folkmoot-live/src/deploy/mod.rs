//! `deploy`: the folders of a deployment, and the renewal of their certificates.

mod install;
mod layout;
mod renewal;

pub use install::run;
pub use renewal::{Renewal, renew};
