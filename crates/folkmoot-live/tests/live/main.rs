//! The protocol under a virtual clock, and the transport on loopback.

mod faults;
mod guards;
mod rounds;
mod support;
mod transport;
mod world;
