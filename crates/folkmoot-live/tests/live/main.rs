//! The driver and the transport, on loopback.

mod driver;
mod support;
mod transport;
