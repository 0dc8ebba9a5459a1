//! One Folkmoot agent on a real network.
//!
//! [`deploy`] writes a folder per agent, and [`agent`] runs one. What an agent does is the [`protocol`], which has
//! no I/O; the [`store`] and the [`transport`] are at its edges. [`Loopback`] starts a whole network on one machine.

pub mod agent;
pub mod certificates;
pub mod config;
pub mod deploy;
mod journal;
mod loopback;
mod printer;
pub mod protocol;
mod rows;
pub mod store;
pub mod transport;

pub use loopback::Loopback;
