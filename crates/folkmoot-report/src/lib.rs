//! Figures as SVG, and reports as one HTML page that needs nothing else.
//!
//! A figure's size does not depend on how much data it shows: [`Trace`] and [`Ribbon`] thin a
//! stream as it arrives, and keep its spikes and changes. All text is escaped where it is written.

mod axis;
mod calendar;
mod canvas;
mod chart;
mod colours;
mod layout;
mod network;
mod page;
mod rows;
mod table;
mod text;
mod thinning;
mod ticks;

pub use axis::Axis;
pub use chart::{Chart, Mark, Series};
pub use colours::{INK, MUTED, PALETTE, colour};
pub use network::{Link, network};
pub use page::{Figure, Page, Part};
pub use rows::{bars, grid, ribbons};
pub use table::Table;
pub use thinning::{Ribbon, Trace};
