//! The colours of every figure.

/// Paul Tol's muted scheme, and black. People with any common colour blindness can tell them apart.
pub const PALETTE: [&str; 10] = [
    "#332288", "#cc6677", "#117733", "#88ccee", "#882255", "#ddcc77", "#44aa99", "#aa4499",
    "#999933", "#000000",
];
/// Text, and what really happened.
pub const INK: &str = "#222222";
/// Baselines, and whatever the palette has no colour left for.
pub const MUTED: &str = "#999999";

/// The colour of the hypothesis, policy or expert with this index.
pub fn colour(index: usize) -> &'static str {
    PALETTE.get(index).unwrap_or(&MUTED)
}

/// A colour from near white at 0 to the first of the palette at 1.
pub(crate) fn shade(darkness: f64) -> String {
    const LIGHT: f64 = 245.0;
    let channel = |dark: u8| (LIGHT + (f64::from(dark) - LIGHT) * darkness.clamp(0.0, 1.0)) as u8;
    let [red, green, blue] = [0x33, 0x22, 0x88].map(channel);
    format!("#{red:02x}{green:02x}{blue:02x}")
}
