//! `--live`: a process per agent on this machine, fed one row at a time.

mod hosts;
mod processes;

pub use hosts::Loopback;
